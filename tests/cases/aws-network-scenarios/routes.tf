module "routes" {
  source = "./modules/site"
  for_each = toset([
    "prefix-list", "prefix-list-too-narrow", "prefix-lists-disagree", "prefix-beats-list", "private-nat", "regional-nat",
    "nat-instance", "nat-instance-checks-source", "vpn-gateway", "vpn-propagation-unused", "load-balancer-endpoint",
  ])
  name   = each.key
  role   = local.role
  egress = each.key == "vpn-propagation-unused" ? "nat" : "gateway"
}

locals {
  lists = {
    prefix-list            = { site = "prefix-list", cidr = "0.0.0.0/0", to_nat = true }
    prefix-list-too-narrow = { site = "prefix-list-too-narrow", cidr = "192.168.0.0/16", to_nat = true }
    first                  = { site = "prefix-lists-disagree", cidr = "0.0.0.0/0", to_nat = true }
    second                 = { site = "prefix-lists-disagree", cidr = "0.0.0.0/0", to_nat = false }
    beaten                 = { site = "prefix-beats-list", cidr = "0.0.0.0/0", to_nat = false }
  }
}

resource "aws_ec2_managed_prefix_list" "this" {
  for_each       = local.lists
  name           = each.key
  address_family = "IPv4"
  max_entries    = 1

  entry {
    cidr = each.value.cidr
  }
}

resource "aws_route" "listed" {
  for_each                   = local.lists
  route_table_id             = module.routes[each.value.site].table
  destination_prefix_list_id = aws_ec2_managed_prefix_list.this[each.key].id
  nat_gateway_id             = each.value.to_nat ? module.routes[each.value.site].nat_gateway : null
  gateway_id                 = each.value.to_nat ? null : module.routes[each.value.site].internet_gateway
}

resource "aws_nat_gateway" "private" {
  connectivity_type = "private"
  subnet_id         = module.routes["private-nat"].public_subnet
}

resource "aws_nat_gateway" "regional" {
  availability_mode = "regional"
  vpc_id            = module.routes["regional-nat"].vpc.id
}

resource "aws_route" "to_nat" {
  for_each = {
    prefix-beats-list = module.routes["prefix-beats-list"].nat_gateway
    private-nat       = aws_nat_gateway.private.id
    regional-nat      = aws_nat_gateway.regional.id
  }
  route_table_id         = module.routes[each.key].table
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = each.value
}

resource "aws_network_interface" "nat" {
  for_each          = { nat-instance = false, nat-instance-checks-source = true }
  subnet_id         = module.routes[each.key].public_subnet
  source_dest_check = each.value
}

resource "aws_route" "to_instance" {
  for_each               = aws_network_interface.nat
  route_table_id         = module.routes[each.key].table
  destination_cidr_block = "0.0.0.0/0"
  network_interface_id   = each.value.id
}

resource "aws_vpn_gateway" "this" {
  for_each = toset(["vpn-gateway", "vpn-propagation-unused"])
  vpc_id   = module.routes[each.key].vpc.id
}

resource "aws_vpn_gateway_route_propagation" "this" {
  for_each       = aws_vpn_gateway.this
  route_table_id = module.routes[each.key].table
  vpn_gateway_id = each.value.id
}

resource "aws_vpc_endpoint" "appliances" {
  vpc_id            = module.routes["load-balancer-endpoint"].vpc.id
  service_name      = "com.amazonaws.vpce.eu-west-1.vpce-svc-0123456789abcdef0"
  vpc_endpoint_type = "GatewayLoadBalancer"
  subnet_ids        = [aws_subnet.appliances.id]
}

resource "aws_subnet" "appliances" {
  vpc_id            = module.routes["load-balancer-endpoint"].vpc.id
  cidr_block        = "10.0.20.0/28"
  availability_zone = "eu-west-1a"
}

resource "aws_route_table" "appliances" {
  vpc_id = module.routes["load-balancer-endpoint"].vpc.id

  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = module.routes["load-balancer-endpoint"].nat_gateway
  }
}

resource "aws_route_table_association" "appliances" {
  subnet_id      = aws_subnet.appliances.id
  route_table_id = aws_route_table.appliances.id
}

resource "aws_route" "to_appliances" {
  route_table_id         = module.routes["load-balancer-endpoint"].table
  destination_cidr_block = "0.0.0.0/0"
  vpc_endpoint_id        = aws_vpc_endpoint.appliances.id
}

module "public_range" {
  source = "./modules/site"
  name   = "vpc-in-public-range"
  role   = local.role
  cidr   = "20.0.0.0/16"
}

module "detached" {
  source            = "./modules/site"
  for_each          = toset(["gateway-attached-apart", "gateway-detached"])
  name              = each.key
  role              = local.role
  egress            = "none"
  assigns_public_ip = true
}

resource "aws_internet_gateway" "apart" {
  for_each = module.detached
}

resource "aws_internet_gateway_attachment" "apart" {
  internet_gateway_id = aws_internet_gateway.apart["gateway-attached-apart"].id
  vpc_id              = module.detached["gateway-attached-apart"].vpc.id
}

resource "aws_route" "to_gateway" {
  for_each               = module.detached
  route_table_id         = each.value.table
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.apart[each.key].id
}

resource "aws_eip" "second" {
  for_each = toset(["second-address-listed", "second-address-unlisted"])
}

module "addresses" {
  source              = "./modules/site"
  for_each            = aws_eip.second
  name                = each.key
  role                = local.role
  has_private_access  = false
  has_public_access   = true
  public_access_cidrs = each.key == "second-address-listed" ? ["${each.value.public_ip}/32"] : ["198.51.100.7/32"]
}

resource "aws_nat_gateway_eip_association" "second" {
  for_each       = aws_eip.second
  nat_gateway_id = module.addresses[each.key].nat_gateway
  allocation_id  = each.value.id
}

module "ipv6" {
  source       = "./modules/site"
  for_each     = toset(["ipv6", "ipv6-not-assigned", "ipv6-without-route", "ipv6-acl-for-ipv4-only"])
  name         = each.key
  role         = local.role
  is_ipv6      = true
  assigns_ipv6 = each.key != "ipv6-not-assigned"
}

resource "aws_egress_only_internet_gateway" "this" {
  vpc_id = module.ipv6["ipv6"].vpc.id
}

resource "aws_route" "ipv6" {
  route_table_id              = module.ipv6["ipv6"].table
  destination_ipv6_cidr_block = "::/0"
  egress_only_gateway_id      = aws_egress_only_internet_gateway.this.id
}

resource "aws_network_acl" "ipv4_only" {
  vpc_id     = module.ipv6["ipv6-acl-for-ipv4-only"].vpc.id
  subnet_ids = module.ipv6["ipv6-acl-for-ipv4-only"].private_subnets
}

resource "aws_network_acl_rule" "ipv4_only" {
  for_each       = { ingress = false, egress = true }
  network_acl_id = aws_network_acl.ipv4_only.id
  egress         = each.value
  rule_number    = 100
  rule_action    = "allow"
  protocol       = "-1"
  cidr_block     = "0.0.0.0/0"
}
