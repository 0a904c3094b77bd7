# Spokes without a way out of their own. They leave through the hub's NAT gateway, and some ask its
# inbound Resolver endpoint.

locals {
  spokes = {
    transit                       = 11
    transit-lacks-a-zone          = 12
    transit-not-associated        = 13
    transit-not-propagated        = 14
    transit-blackhole             = 15
    transit-not-attached          = 16
    transit-without-references    = 17
    transit-reference-at-endpoint = 18
  }
  attached = { for name, number in local.spokes : name => number if name != "transit-not-attached" }
}

module "spokes" {
  source   = "./modules/site"
  for_each = local.spokes
  name     = each.key
  role     = local.role
  cidr     = "10.${each.value}.0.0/16"
  egress   = "none"
}

module "hub" {
  source      = "./modules/site"
  name        = "hub"
  role        = local.role
  cidr        = "10.10.0.0/16"
  has_cluster = false
}

resource "aws_ec2_transit_gateway" "this" {
  default_route_table_association    = "disable"
  default_route_table_propagation    = "disable"
  security_group_referencing_support = "enable"
}

resource "aws_ec2_transit_gateway_route_table" "this" {
  for_each           = toset(["spokes", "hub"])
  transit_gateway_id = aws_ec2_transit_gateway.this.id
}

resource "aws_ec2_transit_gateway_vpc_attachment" "hub" {
  transit_gateway_id = aws_ec2_transit_gateway.this.id
  vpc_id             = module.hub.vpc.id
  subnet_ids         = module.hub.private_subnets
}

resource "aws_ec2_transit_gateway_vpc_attachment" "spoke" {
  for_each                           = local.attached
  transit_gateway_id                 = aws_ec2_transit_gateway.this.id
  vpc_id                             = module.spokes[each.key].vpc.id
  subnet_ids                         = slice(module.spokes[each.key].private_subnets, 0, each.key == "transit-lacks-a-zone" ? 1 : 2)
  security_group_referencing_support = each.key == "transit-without-references" ? "disable" : "enable"
}

resource "aws_ec2_transit_gateway_route_table_association" "hub" {
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.hub.id
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.this["hub"].id
}

resource "aws_ec2_transit_gateway_route_table_association" "spoke" {
  for_each                       = setsubtract(keys(local.attached), ["transit-not-associated"])
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.spoke[each.key].id
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.this["spokes"].id
}

resource "aws_ec2_transit_gateway_route_table_propagation" "spoke" {
  for_each                       = setsubtract(keys(local.attached), ["transit-not-propagated"])
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.spoke[each.key].id
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.this["hub"].id
}

resource "aws_ec2_transit_gateway_route" "default" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.this["spokes"].id
  destination_cidr_block         = "0.0.0.0/0"
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.hub.id
}

# As long as the propagated route, which a static one beats.
resource "aws_ec2_transit_gateway_route" "blackhole" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.this["hub"].id
  destination_cidr_block         = "10.15.0.0/16"
  blackhole                      = true
}

resource "aws_route" "to_hub" {
  for_each               = local.spokes
  route_table_id         = module.spokes[each.key].table
  destination_cidr_block = "0.0.0.0/0"
  transit_gateway_id     = aws_ec2_transit_gateway.this.id
}

resource "aws_route" "to_spokes" {
  for_each               = { private = module.hub.table, public = module.hub.vpc.main_route_table_id }
  route_table_id         = each.value
  destination_cidr_block = "10.0.0.0/8"
  transit_gateway_id     = aws_ec2_transit_gateway.this.id
}

resource "aws_security_group" "hub" {
  vpc_id = module.hub.vpc.id

  ingress {
    protocol        = "-1"
    from_port       = 0
    to_port         = 0
    security_groups = [for spoke in module.spokes : spoke.cluster_group]
  }
}

resource "aws_route53_resolver_endpoint" "inbound" {
  direction          = "INBOUND"
  security_group_ids = [aws_security_group.hub.id]

  dynamic "ip_address" {
    for_each = [0, 1]
    content {
      subnet_id = module.hub.private_subnets[ip_address.value]
      ip        = "10.10.${ip_address.value}.53"
    }
  }
}

resource "aws_vpc_dhcp_options" "hub" {
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["10.10.0.53", "10.10.1.53"]
}

resource "aws_vpc_dhcp_options_association" "spoke" {
  for_each        = toset(["transit", "transit-without-references"])
  vpc_id          = module.spokes[each.key].vpc.id
  dhcp_options_id = aws_vpc_dhcp_options.hub.id
}

resource "aws_vpc_endpoint" "hub" {
  vpc_id             = module.hub.vpc.id
  service_name       = "com.amazonaws.eu-west-1.ec2"
  vpc_endpoint_type  = "Interface"
  subnet_ids         = module.hub.private_subnets
  security_group_ids = [aws_security_group.hub.id]
}

resource "aws_route53_zone" "hub" {
  name = "ec2.eu-west-1.amazonaws.com"

  vpc {
    vpc_id = module.spokes["transit-reference-at-endpoint"].vpc.id
  }
}

resource "aws_route53_record" "hub" {
  zone_id = aws_route53_zone.hub.zone_id
  name    = ""
  type    = "A"

  alias {
    name                   = aws_vpc_endpoint.hub.dns_entry[0]["dns_name"]
    zone_id                = aws_vpc_endpoint.hub.dns_entry[0]["hosted_zone_id"]
    evaluate_target_health = false
  }
}
