provider "aws" {
  region = "eu-west-1"
}

resource "aws_ec2_transit_gateway" "hub" {
  description = "central egress"
}

resource "aws_vpc" "egress" {
  cidr_block = "10.255.0.0/16"
  tags       = { Name = "egress" }
}

resource "aws_subnet" "egress" {
  for_each          = { transit = "10.255.0.0/28", public = "10.255.1.0/24" }
  vpc_id            = aws_vpc.egress.id
  cidr_block        = each.value
  availability_zone = "eu-west-1a"
}

resource "aws_route_table" "egress" {
  for_each = aws_subnet.egress
  vpc_id   = aws_vpc.egress.id
}

resource "aws_route_table_association" "egress" {
  for_each       = aws_subnet.egress
  subnet_id      = each.value.id
  route_table_id = aws_route_table.egress[each.key].id
}

resource "aws_internet_gateway" "egress" {
  vpc_id = aws_vpc.egress.id
}

resource "aws_eip" "nat" {
  tags = { Name = "egress" }
}

resource "aws_nat_gateway" "egress" {
  subnet_id     = aws_subnet.egress["public"].id
  allocation_id = aws_eip.nat.id
}

resource "aws_ec2_transit_gateway_vpc_attachment" "egress" {
  transit_gateway_id = aws_ec2_transit_gateway.hub.id
  vpc_id             = aws_vpc.egress.id
  subnet_ids         = [aws_subnet.egress["transit"].id]
}

# The spoke belongs to another team.
data "aws_vpc" "spoke" {
  tags = { Name = "spoke" }
}

data "aws_subnet" "spoke" {
  vpc_id = data.aws_vpc.spoke.id
}

resource "aws_ec2_transit_gateway_vpc_attachment" "spoke" {
  transit_gateway_id = aws_ec2_transit_gateway.hub.id
  vpc_id             = data.aws_vpc.spoke.id
  subnet_ids         = [data.aws_subnet.spoke.id]
}

resource "aws_route" "to_nat" {
  route_table_id         = aws_route_table.egress["transit"].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.egress.id
}

resource "aws_route" "to_internet" {
  route_table_id         = aws_route_table.egress["public"].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.egress.id
}

resource "aws_route" "to_spokes" {
  route_table_id         = aws_route_table.egress["public"].id
  destination_cidr_block = "10.0.0.0/8"
  transit_gateway_id     = aws_ec2_transit_gateway.hub.id
  depends_on             = [aws_ec2_transit_gateway_vpc_attachment.egress]
}
