locals {
  name_servers = {
    public-resolver       = ["8.8.8.8"]
    own-dns-server        = ["10.0.0.53"]
    dns-server-nowhere    = ["10.0.99.53"]
    amazon-dns-by-address = ["10.0.0.2"]
    dhcp-without-domain   = ["AmazonProvidedDNS"]
  }
  forwarded = toset(["all-names-forwarded-nowhere", "aws-names-kept-from-forwarding"])
  dns_firewalls = {
    dns-firewall              = { domains = ["*.amazonaws.com"], redirection = "INSPECT_REDIRECTION_DOMAIN" }
    dns-firewall-lacks-s3     = { domains = local.exact_names, redirection = "TRUST_REDIRECTION_DOMAIN" }
    dns-firewall-exact-names  = { domains = concat(local.exact_names, ["*.s3.eu-west-1.amazonaws.com"]), redirection = "INSPECT_REDIRECTION_DOMAIN" }
    dns-firewall-trusts-alias = { domains = concat(local.exact_names, ["*.s3.eu-west-1.amazonaws.com"]), redirection = "TRUST_REDIRECTION_DOMAIN" }
  }
  exact_names = ["*.eks.amazonaws.com", "ec2.eu-west-1.amazonaws.com", "*.ecr.eu-west-1.amazonaws.com"]
  zones       = { zone-of-an-application = "shop.example.com", zone-hides-aws = "eu-west-1.amazonaws.com" }
}

module "dns" {
  source   = "./modules/site"
  for_each = toset(concat(keys(local.name_servers), tolist(local.forwarded), keys(local.dns_firewalls), keys(local.zones), ["host-names-off"]))
  name     = each.key
  role     = local.role

  has_dns_hostnames = each.key != "host-names-off"
  has_public_access = each.key == "host-names-off"
}

resource "aws_vpc_dhcp_options" "this" {
  for_each            = local.name_servers
  domain_name         = each.key == "dhcp-without-domain" ? null : "corp.example.com"
  domain_name_servers = each.value
}

resource "aws_vpc_dhcp_options_association" "this" {
  for_each        = local.name_servers
  vpc_id          = module.dns[each.key].vpc.id
  dhcp_options_id = aws_vpc_dhcp_options.this[each.key].id
}

resource "aws_route53_zone" "this" {
  for_each = local.zones
  name     = each.value

  vpc {
    vpc_id = module.dns[each.key].vpc.id
  }
}

resource "aws_route53_resolver_endpoint" "outbound" {
  for_each           = local.forwarded
  direction          = "OUTBOUND"
  security_group_ids = [module.dns[each.key].vpc.default_security_group_id]

  dynamic "ip_address" {
    for_each = [0, 1]
    content {
      subnet_id = module.dns[each.key].private_subnets[ip_address.value]
      ip        = "10.0.${ip_address.value}.10"
    }
  }
}

resource "aws_route53_resolver_rule" "forward" {
  for_each             = local.forwarded
  domain_name          = "."
  rule_type            = "FORWARD"
  resolver_endpoint_id = aws_route53_resolver_endpoint.outbound[each.key].id

  target_ip {
    ip = "192.168.0.53"
  }
}

resource "aws_route53_resolver_rule_association" "forward" {
  for_each         = local.forwarded
  resolver_rule_id = aws_route53_resolver_rule.forward[each.key].id
  vpc_id           = module.dns[each.key].vpc.id
}

resource "aws_route53_resolver_rule" "system" {
  domain_name = "amazonaws.com"
  rule_type   = "SYSTEM"
}

resource "aws_route53_resolver_rule_association" "system" {
  resolver_rule_id = aws_route53_resolver_rule.system.id
  vpc_id           = module.dns["aws-names-kept-from-forwarding"].vpc.id
}

resource "aws_route53_resolver_firewall_domain_list" "allowed" {
  for_each = local.dns_firewalls
  name     = each.key
  domains  = each.value.domains
}

resource "aws_route53_resolver_firewall_domain_list" "all" {
  name    = "all"
  domains = ["*"]
}

resource "aws_route53_resolver_firewall_rule_group" "this" {
  for_each = local.dns_firewalls
  name     = each.key
}

resource "aws_route53_resolver_firewall_rule" "allow" {
  for_each                           = local.dns_firewalls
  name                               = "allow"
  action                             = "ALLOW"
  priority                           = 20
  firewall_rule_group_id             = aws_route53_resolver_firewall_rule_group.this[each.key].id
  firewall_domain_list_id            = aws_route53_resolver_firewall_domain_list.allowed[each.key].id
  firewall_domain_redirection_action = each.value.redirection
}

resource "aws_route53_resolver_firewall_rule" "block" {
  for_each                = local.dns_firewalls
  name                    = "block"
  action                  = "BLOCK"
  block_response          = "NXDOMAIN"
  priority                = 100
  firewall_rule_group_id  = aws_route53_resolver_firewall_rule_group.this[each.key].id
  firewall_domain_list_id = aws_route53_resolver_firewall_domain_list.all.id
}

resource "aws_route53_resolver_firewall_rule_group_association" "this" {
  for_each               = local.dns_firewalls
  name                   = each.key
  priority               = 101
  vpc_id                 = module.dns[each.key].vpc.id
  firewall_rule_group_id = aws_route53_resolver_firewall_rule_group.this[each.key].id
}
