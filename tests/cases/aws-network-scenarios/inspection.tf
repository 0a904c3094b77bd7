# A spoke asks a DNS server in zone a of a third VPC, through an inspection VPC with a firewall endpoint in
# each zone. From zone b the two directions meet different endpoints, unless appliance mode is on.

locals {
  inspected = { appliance-mode = 21, appliance-mode-off = 22 }
  ends      = { for pair in setproduct(keys(local.inspected), ["spoke", "services"]) : join(" ", pair) => pair }
  in_zones  = { for pair in setproduct(keys(local.inspected), [0, 1]) : join(" ", pair) => { name = pair[0], index = pair[1] } }
}

module "inspected" {
  source      = "./modules/site"
  for_each    = local.ends
  name        = each.value[0]
  role        = local.role
  cidr        = "10.${local.inspected[each.value[0]] + (each.value[1] == "spoke" ? 0 : 10)}.0.0/16"
  has_cluster = each.value[1] == "spoke"
  egress      = each.value[1] == "spoke" ? "nat" : "none"
}

resource "aws_vpc" "inspection" {
  for_each   = local.inspected
  cidr_block = "100.64.0.0/16"
}

resource "aws_ec2_transit_gateway" "inspection" {
  for_each = local.inspected
}

resource "aws_ec2_transit_gateway_route_table" "to_inspection" {
  for_each           = local.inspected
  transit_gateway_id = aws_ec2_transit_gateway.inspection[each.key].id
}

resource "aws_ec2_transit_gateway_vpc_attachment" "inspection" {
  for_each               = local.inspected
  transit_gateway_id     = aws_ec2_transit_gateway.inspection[each.key].id
  vpc_id                 = aws_vpc.inspection[each.key].id
  subnet_ids             = [for index in [0, 1] : aws_subnet.inspection_entrance["${each.key} ${index}"].id]
  appliance_mode_support = each.key == "appliance-mode" ? "enable" : "disable"
}

resource "aws_ec2_transit_gateway_vpc_attachment" "inspected" {
  for_each                                        = local.ends
  transit_gateway_id                              = aws_ec2_transit_gateway.inspection[each.value[0]].id
  vpc_id                                          = module.inspected[each.key].vpc.id
  subnet_ids                                      = module.inspected[each.key].private_subnets
  transit_gateway_default_route_table_association = false
}

resource "aws_ec2_transit_gateway_route_table_association" "inspected" {
  for_each                       = local.ends
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.inspected[each.key].id
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.to_inspection[each.value[0]].id
}

resource "aws_ec2_transit_gateway_route" "to_inspection" {
  for_each                       = local.inspected
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.to_inspection[each.key].id
  destination_cidr_block         = "0.0.0.0/0"
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.inspection[each.key].id
}

resource "aws_route" "inspected" {
  for_each               = local.ends
  route_table_id         = module.inspected[each.key].table
  destination_cidr_block = "10.0.0.0/8"
  transit_gateway_id     = aws_ec2_transit_gateway.inspection[each.value[0]].id
}

# Left on the main table, which leads back to the gateway.
resource "aws_subnet" "inspection" {
  for_each          = local.in_zones
  vpc_id            = aws_vpc.inspection[each.value.name].id
  cidr_block        = "100.64.2${each.value.index}.0/28"
  availability_zone = "eu-west-1${["a", "b"][each.value.index]}"
}

resource "aws_route" "inspected_back" {
  for_each               = local.inspected
  route_table_id         = aws_vpc.inspection[each.key].main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  transit_gateway_id     = aws_ec2_transit_gateway.inspection[each.key].id
}

resource "aws_networkfirewall_firewall" "inspection" {
  for_each            = local.inspected
  name                = each.key
  vpc_id              = aws_vpc.inspection[each.key].id
  firewall_policy_arn = aws_networkfirewall_firewall_policy.this["deny-list"].arn

  dynamic "subnet_mapping" {
    for_each = [0, 1]
    content {
      subnet_id = aws_subnet.inspection["${each.key} ${subnet_mapping.value}"].id
    }
  }
}

resource "aws_subnet" "inspection_entrance" {
  for_each          = local.in_zones
  vpc_id            = aws_vpc.inspection[each.value.name].id
  cidr_block        = "100.64.3${each.value.index}.0/28"
  availability_zone = aws_subnet.inspection[each.key].availability_zone
}

resource "aws_route_table" "inspection_entrance" {
  for_each = local.in_zones
  vpc_id   = aws_vpc.inspection[each.value.name].id

  route {
    cidr_block = "0.0.0.0/0"
    vpc_endpoint_id = one([
      for state in aws_networkfirewall_firewall.inspection[each.value.name].firewall_status[0].sync_states :
      state.attachment[0].endpoint_id if state.availability_zone == aws_subnet.inspection[each.key].availability_zone
    ])
  }
}

resource "aws_route_table_association" "inspection_entrance" {
  for_each       = local.in_zones
  subnet_id      = aws_subnet.inspection_entrance[each.key].id
  route_table_id = aws_route_table.inspection_entrance[each.key].id
}

resource "aws_security_group" "services" {
  for_each = local.inspected
  vpc_id   = module.inspected["${each.key} services"].vpc.id

  ingress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_route53_resolver_endpoint" "services" {
  for_each           = local.inspected
  direction          = "INBOUND"
  security_group_ids = [aws_security_group.services[each.key].id]

  dynamic "ip_address" {
    for_each = [53, 54]
    content {
      subnet_id = module.inspected["${each.key} services"].private_subnets[0]
      ip        = "10.${each.value + 10}.0.${ip_address.value}"
    }
  }
}

resource "aws_vpc_dhcp_options" "services" {
  for_each            = local.inspected
  domain_name         = "eu-west-1.compute.internal"
  domain_name_servers = ["10.${each.value + 10}.0.53"]
}

resource "aws_vpc_dhcp_options_association" "inspected" {
  for_each        = local.inspected
  vpc_id          = module.inspected["${each.key} spoke"].vpc.id
  dhcp_options_id = aws_vpc_dhcp_options.services[each.key].id
}
