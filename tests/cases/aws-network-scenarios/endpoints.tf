locals {
  endpoint_sites = toset([
    "endpoints", "endpoint-without-private-dns", "endpoints-on-default-group", "closed-endpoint-beside-nat",
    "endpoints-without-host-names", "policy-with-layer-bucket", "policy-for-own-buckets", "egress-to-s3-list",
    "egress-to-vpc-only", "cni-role-with-sts", "cni-role-without-sts",
  ])
  endpoints = merge(
    { for pair in setproduct(local.endpoint_sites, local.services) : "${pair[0]} ${pair[1]}" => { site = pair[0], service = pair[1] } },
    { "cni-role-with-sts sts" = { site = "cni-role-with-sts", service = "sts" } },
  )
  tight   = toset(["egress-to-s3-list", "egress-to-vpc-only"])
  buckets = { policy-with-layer-bucket = ["ours", "prod-eu-west-1-starport-layer-bucket"], policy-for-own-buckets = ["ours"] }
}

module "endpoints" {
  source            = "./modules/site"
  for_each          = local.endpoint_sites
  name              = each.key
  role              = local.role
  egress            = each.key == "closed-endpoint-beside-nat" ? "nat" : "none"
  has_dns_hostnames = each.key != "endpoints-without-host-names"

  has_node_security_group = contains(local.tight, each.key)
}

# It is read during apply, as in a module that is given only a VPC's id.
data "aws_vpc" "new" {
  id = module.endpoints["endpoints"].vpc.id
}

resource "aws_security_group" "endpoints" {
  for_each = local.endpoint_sites
  vpc_id   = module.endpoints[each.key].vpc.id

  ingress {
    protocol    = "tcp"
    from_port   = each.key == "closed-endpoint-beside-nat" ? 80 : 443
    to_port     = each.key == "closed-endpoint-beside-nat" ? 80 : 443
    cidr_blocks = [each.key == "endpoints" ? data.aws_vpc.new.cidr_block : "10.0.0.0/16"]
  }
}

resource "aws_vpc_endpoint" "interface" {
  for_each            = local.endpoints
  vpc_id              = module.endpoints[each.value.site].vpc.id
  service_name        = "com.amazonaws.eu-west-1.${each.value.service}"
  vpc_endpoint_type   = "Interface"
  subnet_ids          = slice(module.endpoints[each.value.site].private_subnets, 0, 1)
  private_dns_enabled = each.key != "endpoint-without-private-dns ecr.api"
  security_group_ids  = each.value.site == "endpoints-on-default-group" ? null : [aws_security_group.endpoints[each.value.site].id]
}

resource "aws_vpc_endpoint" "s3" {
  for_each     = local.endpoint_sites
  vpc_id       = module.endpoints[each.key].vpc.id
  service_name = "com.amazonaws.eu-west-1.s3"
  policy = !contains(keys(local.buckets), each.key) ? null : jsonencode({
    Statement = [{ Effect = "Allow", Principal = "*", Action = "s3:Get*", Resource = formatlist("arn:aws:s3:::%s/*", local.buckets[each.key]) }]
  })
}

resource "aws_vpc_endpoint_route_table_association" "s3" {
  for_each        = local.endpoint_sites
  vpc_endpoint_id = aws_vpc_endpoint.s3[each.key].id
  route_table_id  = module.endpoints[each.key].table
}

# With all protocols, the ports do not count.
resource "aws_security_group_rule" "within_vpc" {
  for_each          = { for pair in setproduct(local.tight, ["ingress", "egress"]) : join(" ", pair) => pair }
  security_group_id = module.endpoints[each.value[0]].node_security_group
  type              = each.value[1]
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["10.0.0.0/16"]
}

resource "aws_vpc_security_group_egress_rule" "s3" {
  security_group_id = module.endpoints["egress-to-s3-list"].node_security_group
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
  prefix_list_id    = aws_vpc_endpoint.s3["egress-to-s3-list"].prefix_list_id
}

resource "aws_vpc_security_group_ingress_rule" "nodes" {
  for_each                     = local.tight
  security_group_id            = module.endpoints[each.key].cluster_group
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
  referenced_security_group_id = module.endpoints[each.key].node_security_group
}

resource "aws_eks_addon" "cni" {
  for_each                 = toset(["cni-role-with-sts", "cni-role-without-sts"])
  cluster_name             = module.endpoints[each.key].cluster
  addon_name               = "vpc-cni"
  service_account_role_arn = local.role
}
