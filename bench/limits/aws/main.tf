# One healthy cluster behind a Network Firewall. No variable bears on the verdict.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  region = "eu-west-1"
}

variable "stateful_rules" { default = 0 }
variable "pools" { default = 0 }

locals {
  subnets = {
    a        = { range = "10.0.64.0/18", zone = "a", table = "nodes" }
    b        = { range = "10.0.128.0/18", zone = "b", table = "nodes" }
    firewall = { range = "10.0.1.0/28", zone = "a", table = "firewall" }
    public   = { range = "10.0.0.0/24", zone = "a", table = "public" }
  }
  nodes    = [aws_subnet.main["a"].id, aws_subnet.main["b"].id]
  endpoint = one(aws_networkfirewall_firewall.main.firewall_status[0].sync_states).attachment[0].endpoint_id

  # `range` stops at 1,024.
  numbers = [for pair in setproduct(range(ceil(var.stateful_rules / 100)), range(100)) : pair[0] * 100 + pair[1]]
  rules   = [for n in local.numbers : "pass tcp 10.0.0.0/16 any -> ${cidrsubnet("20.0.0.0/8", 16, n * 2)} 443 (sid:${n + 2};)"]
}

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "main" {
  for_each = local.subnets

  vpc_id            = aws_vpc.main.id
  cidr_block        = each.value.range
  availability_zone = "eu-west-1${each.value.zone}"
}

resource "aws_route_table" "main" {
  for_each = toset(["nodes", "firewall", "public"])

  vpc_id = aws_vpc.main.id
}

resource "aws_route_table_association" "main" {
  for_each = local.subnets

  subnet_id      = aws_subnet.main[each.key].id
  route_table_id = aws_route_table.main[each.value.table].id
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_eip" "nat" {
  domain = "vpc"
}

resource "aws_nat_gateway" "main" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.main["public"].id
}

resource "aws_route" "default" {
  for_each = aws_route_table.main

  route_table_id         = each.value.id
  destination_cidr_block = "0.0.0.0/0"
  vpc_endpoint_id        = each.key == "nodes" ? local.endpoint : null
  nat_gateway_id         = each.key == "firewall" ? aws_nat_gateway.main.id : null
  gateway_id             = each.key == "public" ? aws_internet_gateway.main.id : null
}

resource "aws_route" "replies" {
  for_each = toset(["a", "b"])

  route_table_id         = aws_route_table.main["public"].id
  destination_cidr_block = local.subnets[each.key].range
  vpc_endpoint_id        = local.endpoint
}

resource "aws_networkfirewall_rule_group" "main" {
  name     = "egress"
  type     = "STATEFUL"
  capacity = 30000

  rule_group {
    rules_source {
      rules_string = join("\n", concat(local.rules, ["pass tcp 10.0.0.0/16 any -> any 443 (sid:1;)"]))
    }

    stateful_rule_options {
      rule_order = "STRICT_ORDER"
    }
  }
}

resource "aws_networkfirewall_firewall_policy" "main" {
  name = "limits"

  firewall_policy {
    stateless_default_actions          = ["aws:forward_to_sfe"]
    stateless_fragment_default_actions = ["aws:forward_to_sfe"]
    stateful_default_actions           = ["aws:drop_strict"]

    stateful_engine_options {
      rule_order = "STRICT_ORDER"
    }

    stateful_rule_group_reference {
      priority     = 1
      resource_arn = aws_networkfirewall_rule_group.main.arn
    }
  }
}

resource "aws_networkfirewall_firewall" "main" {
  name                = "limits"
  firewall_policy_arn = aws_networkfirewall_firewall_policy.main.arn
  vpc_id              = aws_vpc.main.id

  subnet_mapping {
    subnet_id = aws_subnet.main["firewall"].id
  }
}

resource "aws_iam_role" "main" {
  for_each = toset(["eks", "ec2"])

  name = "limits-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${each.key}.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "main" {
  for_each = {
    AmazonEKSClusterPolicy             = "eks"
    AmazonEKSWorkerNodePolicy          = "ec2"
    AmazonEKS_CNI_Policy               = "ec2"
    AmazonEC2ContainerRegistryReadOnly = "ec2"
  }

  role       = aws_iam_role.main[each.value].name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_eks_cluster" "main" {
  name     = "limits"
  role_arn = aws_iam_role.main["eks"].arn

  vpc_config {
    subnet_ids              = local.nodes
    endpoint_private_access = true
  }

  depends_on = [aws_iam_role_policy_attachment.main]
}

resource "aws_eks_node_group" "main" {
  count = 1 + var.pools

  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "pool-${count.index}"
  node_role_arn   = aws_iam_role.main["ec2"].arn
  subnet_ids      = local.nodes

  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 2
  }

  depends_on = [aws_route.default, aws_route.replies, aws_route_table_association.main]
}
