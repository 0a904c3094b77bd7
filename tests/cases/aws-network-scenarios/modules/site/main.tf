# A VPC with two private subnets and a public one, and a cluster in the private ones.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "name" { type = string }
variable "role" { type = string }
variable "region" { default = "eu-west-1" }
variable "cidr" { default = "10.0.0.0/16" }
variable "has_cluster" { default = true }
variable "has_dns_hostnames" { default = true }
variable "has_private_access" { default = true }
variable "has_public_access" { default = false }
variable "public_access_cidrs" { default = null }
variable "is_ipv6" { default = false }
variable "assigns_ipv6" { default = true }
variable "assigns_public_ip" { default = false }
variable "ami_type" { default = "AL2023_x86_64_STANDARD" }
variable "launch_templates" { default = [] }
variable "has_node_security_group" { default = false }

variable "egress" {
  description = "nat, gateway (a NAT gateway that nothing routes to), internet or none"
  default     = "nat"
}

variable "routes_public_subnet" { default = true }

locals {
  has_nat = contains(["nat", "gateway"], var.egress)
}

resource "aws_vpc" "this" {
  cidr_block                       = var.cidr
  enable_dns_hostnames             = var.has_dns_hostnames
  assign_generated_ipv6_cidr_block = var.is_ipv6
}

resource "aws_subnet" "private" {
  count                           = 2
  vpc_id                          = aws_vpc.this.id
  cidr_block                      = cidrsubnet(var.cidr, 8, count.index)
  ipv6_cidr_block                 = var.is_ipv6 ? cidrsubnet(aws_vpc.this.ipv6_cidr_block, 8, count.index) : null
  assign_ipv6_address_on_creation = var.is_ipv6 && var.assigns_ipv6
  availability_zone               = "${var.region}${["a", "b"][count.index]}"
  map_public_ip_on_launch         = var.assigns_public_ip
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.this.id
}

resource "aws_route_table_association" "private" {
  count          = 2
  subnet_id      = aws_subnet.private[count.index].id
  route_table_id = aws_route_table.private.id
}

resource "aws_internet_gateway" "this" {
  count  = var.egress == "none" ? 0 : 1
  vpc_id = aws_vpc.this.id
}

# The public subnet is left on the main table.
resource "aws_subnet" "public" {
  count             = local.has_nat ? 1 : 0
  vpc_id            = aws_vpc.this.id
  cidr_block        = cidrsubnet(var.cidr, 8, 10)
  availability_zone = "${var.region}a"
}

resource "aws_route" "public" {
  count                  = local.has_nat && var.routes_public_subnet ? 1 : 0
  route_table_id         = aws_vpc.this.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this[0].id
}

resource "aws_eip" "nat" {
  count = local.has_nat ? 1 : 0
}

resource "aws_nat_gateway" "this" {
  count         = local.has_nat ? 1 : 0
  subnet_id     = aws_subnet.public[0].id
  allocation_id = aws_eip.nat[0].id
}

resource "aws_route" "default" {
  count                  = contains(["nat", "internet"], var.egress) ? 1 : 0
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = one(aws_nat_gateway.this[*].id)
  gateway_id             = local.has_nat ? null : aws_internet_gateway.this[0].id
}

resource "aws_eks_cluster" "this" {
  count    = var.has_cluster ? 1 : 0
  name     = var.name
  version  = "1.33"
  role_arn = var.role

  vpc_config {
    subnet_ids              = aws_subnet.private[*].id
    endpoint_private_access = var.has_private_access
    endpoint_public_access  = var.has_public_access
    public_access_cidrs     = var.public_access_cidrs == null ? null : concat(var.public_access_cidrs, ["${aws_eip.nat[0].public_ip}/32"])
  }

  kubernetes_network_config {
    ip_family = var.is_ipv6 ? "ipv6" : "ipv4"
  }
}

resource "aws_security_group" "nodes" {
  count  = var.has_node_security_group ? 1 : 0
  vpc_id = aws_vpc.this.id
}

resource "aws_launch_template" "this" {
  count                  = var.has_node_security_group ? 1 : 0
  vpc_security_group_ids = aws_security_group.nodes[*].id
}

resource "aws_eks_node_group" "this" {
  count         = var.has_cluster ? 1 : 0
  cluster_name  = aws_eks_cluster.this[0].name
  node_role_arn = var.role
  subnet_ids    = aws_subnet.private[*].id
  ami_type      = var.ami_type

  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 3
  }

  dynamic "launch_template" {
    for_each = concat(var.launch_templates, aws_launch_template.this[*].id)
    content {
      id      = launch_template.value
      version = "$Latest"
    }
  }
}

output "vpc" { value = aws_vpc.this }
output "private_subnets" { value = aws_subnet.private[*].id }
output "public_subnet" { value = one(aws_subnet.public[*].id) }
output "table" { value = aws_route_table.private.id }
output "internet_gateway" { value = one(aws_internet_gateway.this[*].id) }
output "nat_gateway" { value = one(aws_nat_gateway.this[*].id) }
output "cluster" { value = one(aws_eks_cluster.this[*].name) }
output "cluster_group" { value = var.has_cluster ? aws_eks_cluster.this[0].vpc_config[0].cluster_security_group_id : null }
output "node_security_group" { value = one(aws_security_group.nodes[*].id) }
