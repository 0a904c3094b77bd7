# One healthy network for all the scenarios. Every subnet but the public ones is left on the main table.

provider "aws" {
  region = "us-east-1"
}

resource "aws_vpc" "this" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "this" {
  for_each = {
    a           = { cidr = "10.0.0.0/20", zone = "a" }
    b           = { cidr = "10.0.16.0/20", zone = "b" }
    also-a      = { cidr = "10.0.32.0/24", zone = "a" }
    tiny        = { cidr = "10.0.33.0/28", zone = "a" }
    public      = { cidr = "10.0.34.0/24", zone = "a" }
    by-id       = { cidr = "10.0.35.0/24", zone_id = "use1-az1" }
    without-eks = { cidr = "10.0.36.0/24", zone_id = "use1-az3" }
  }
  vpc_id               = aws_vpc.this.id
  cidr_block           = each.value.cidr
  availability_zone    = try("us-east-1${each.value.zone}", null)
  availability_zone_id = try(each.value.zone_id, null)
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.this.id

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.this.id
  }
}

resource "aws_route_table_association" "public" {
  subnet_id      = aws_subnet.this["public"].id
  route_table_id = aws_route_table.public.id
}

resource "aws_eip" "nat" {}

resource "aws_nat_gateway" "this" {
  subnet_id     = aws_subnet.this["public"].id
  allocation_id = aws_eip.nat.id
}

resource "aws_default_route_table" "this" {
  default_route_table_id = aws_vpc.this.default_route_table_id

  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = aws_nat_gateway.this.id
  }
}
