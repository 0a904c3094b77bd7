locals {
  # The ports that each ACL lets in besides those of the VPC, and whether it is on the NAT gateway's subnet.
  acls = {
    acl-linux-ports         = { from = 32768, to = 60999, on_nat = false }
    acl-some-ports          = { from = 49152, to = 65535, on_nat = false }
    acl-windows-ports       = { from = 49152, to = 65535, on_nat = false }
    acl-nat-ports           = { from = 1024, to = 65535, on_nat = true }
    acl-nat-linux-ports     = { from = 32768, to = 65535, on_nat = true }
    acl-deny-before-allow   = { from = 1024, to = 65535, on_nat = false }
    acl-deny-after-allow    = { from = 1024, to = 65535, on_nat = false }
    acl-denies-link-local   = { from = 1024, to = 65535, on_nat = false }
    acl-cuts-off-other-zone = { from = 1024, to = 65535, on_nat = false }
  }
  denies = {
    acl-deny-before-allow   = { number = 90, cidr = "0.0.0.0/0" }
    acl-deny-after-allow    = { number = 110, cidr = "0.0.0.0/0" }
    acl-denies-link-local   = { number = 90, cidr = "169.254.0.0/16" }
    acl-cuts-off-other-zone = { number = 90, cidr = "10.0.1.0/24" }
  }
}

module "acls" {
  source   = "./modules/site"
  for_each = toset(concat(keys(local.acls), ["default-acl-wiped"]))
  name     = each.key
  role     = local.role
  ami_type = each.key == "acl-windows-ports" ? "WINDOWS_CORE_2022_x86_64" : "AL2023_x86_64_STANDARD"
}

resource "aws_network_acl" "this" {
  for_each   = local.acls
  vpc_id     = module.acls[each.key].vpc.id
  subnet_ids = each.value.on_nat ? [module.acls[each.key].public_subnet] : module.acls[each.key].private_subnets
}

resource "aws_network_acl_rule" "from_vpc" {
  for_each       = local.acls
  network_acl_id = aws_network_acl.this[each.key].id
  rule_number    = 100
  rule_action    = "allow"
  protocol       = "-1"
  cidr_block     = "10.0.0.0/16"
}

resource "aws_network_acl_rule" "replies" {
  for_each       = local.acls
  network_acl_id = aws_network_acl.this[each.key].id
  rule_number    = 110
  rule_action    = "allow"
  protocol       = "6"
  cidr_block     = "0.0.0.0/0"
  from_port      = each.value.from
  to_port        = each.value.to
}

resource "aws_network_acl_rule" "allow" {
  for_each       = local.acls
  network_acl_id = aws_network_acl.this[each.key].id
  egress         = true
  rule_number    = 100
  rule_action    = "allow"
  protocol       = "-1"
  cidr_block     = "0.0.0.0/0"
}

resource "aws_network_acl_rule" "deny" {
  for_each       = local.denies
  network_acl_id = aws_network_acl.this[each.key].id
  egress         = true
  rule_number    = each.value.number
  rule_action    = "deny"
  protocol       = "-1"
  cidr_block     = each.value.cidr
}

resource "aws_default_network_acl" "wiped" {
  default_network_acl_id = module.acls["default-acl-wiped"].vpc.default_network_acl_id
}
