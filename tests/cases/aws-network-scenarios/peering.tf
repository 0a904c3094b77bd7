# The cluster's VPC takes the EC2 API from an endpoint in a peer, and all else through its own NAT gateway.

locals {
  peered = toset(["peering", "peering-not-accepted", "peering-without-return-route", "peer-s-nat-gateway"])
}

module "peered" {
  source   = "./modules/site"
  for_each = local.peered
  name     = each.key
  role     = local.role
  egress   = each.key == "peer-s-nat-gateway" ? "none" : "nat"
}

module "peer" {
  source      = "./modules/site"
  for_each    = local.peered
  name        = each.key
  role        = local.role
  cidr        = "10.1.0.0/16"
  has_cluster = false
  egress      = each.key == "peer-s-nat-gateway" ? "nat" : "none"
}

resource "aws_vpc_peering_connection" "this" {
  for_each    = local.peered
  vpc_id      = module.peered[each.key].vpc.id
  peer_vpc_id = module.peer[each.key].vpc.id
  auto_accept = each.key != "peering-not-accepted"
}

resource "aws_route" "to_peer" {
  for_each                  = local.peered
  route_table_id            = module.peered[each.key].table
  destination_cidr_block    = each.key == "peer-s-nat-gateway" ? "0.0.0.0/0" : "10.1.0.0/16"
  vpc_peering_connection_id = aws_vpc_peering_connection.this[each.key].id
}

resource "aws_route" "from_peer" {
  for_each                  = setsubtract(local.peered, ["peering-without-return-route"])
  route_table_id            = module.peer[each.key].table
  destination_cidr_block    = "10.0.0.0/16"
  vpc_peering_connection_id = aws_vpc_peering_connection.this[each.key].id
}

resource "aws_security_group" "peer" {
  for_each = local.peered
  vpc_id   = module.peer[each.key].vpc.id

  ingress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    security_groups = [module.peered[each.key].cluster_group]
  }
}

resource "aws_vpc_endpoint" "peer" {
  for_each           = local.peered
  vpc_id             = module.peer[each.key].vpc.id
  service_name       = "com.amazonaws.eu-west-1.ec2"
  vpc_endpoint_type  = "Interface"
  subnet_ids         = module.peer[each.key].private_subnets
  security_group_ids = [aws_security_group.peer[each.key].id]
}

resource "aws_route53_zone" "peer" {
  for_each = local.peered
  name     = "ec2.eu-west-1.amazonaws.com"

  vpc {
    vpc_id = module.peer[each.key].vpc.id
  }
}

resource "aws_route53_zone_association" "peered" {
  for_each = local.peered
  zone_id  = aws_route53_zone.peer[each.key].zone_id
  vpc_id   = module.peered[each.key].vpc.id
}

resource "aws_route53_record" "peer" {
  for_each = local.peered
  zone_id  = aws_route53_zone.peer[each.key].zone_id
  name     = "ec2.eu-west-1.amazonaws.com"
  type     = "A"

  alias {
    name                   = aws_vpc_endpoint.peer[each.key].dns_entry[0].dns_name
    zone_id                = aws_vpc_endpoint.peer[each.key].dns_entry[0].hosted_zone_id
    evaluate_target_health = false
  }
}
