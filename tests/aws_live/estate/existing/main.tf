# The spokes, which another team manages. Between them they use every call that willjoin makes.

provider "aws" {
  region = "eu-west-1"
}

locals {
  spokes  = { orders = "10.1.0.0/16", search = "10.2.0.0/16" }
  subnets = { for pair in setproduct(keys(local.spokes), [0, 1]) : join("-", pair) => { spoke = pair[0], zone = pair[1] } }
  in      = { for spoke in keys(local.spokes) : spoke => [for zone in [0, 1] : aws_subnet.nodes["${spoke}-${zone}"].id] }
}

resource "aws_vpc" "spoke" {
  for_each             = local.spokes
  cidr_block           = each.value
  enable_dns_hostnames = true
  tags                 = { Name = each.key, Password = "CANARY-in-a-tag" }
}

resource "aws_subnet" "nodes" {
  for_each          = local.subnets
  vpc_id            = aws_vpc.spoke[each.value.spoke].id
  cidr_block        = cidrsubnet(local.spokes[each.value.spoke], 4, each.value.zone)
  availability_zone = "eu-west-1${["a", "b"][each.value.zone]}"
  tags              = { Name = each.key }
}

resource "aws_iam_role" "nodes" {
  name = "nodes"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = ["ec2.amazonaws.com", "eks.amazonaws.com", "eks-fargate-pods.amazonaws.com"] } },
      {
        Effect    = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "arn:aws:iam::111111111111:root" },
        Condition = { StringEquals = { "sts:ExternalId" = "CANARY-in-a-trust-policy" } }
      },
    ]
  })
}

resource "aws_iam_policy" "describe" {
  name   = "describe"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:Describe*", Resource = "*" }] })
}

resource "aws_iam_role_policy_attachment" "nodes" {
  for_each   = { own = aws_iam_policy.describe.arn, cni = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy" }
  role       = aws_iam_role.nodes.name
  policy_arn = each.value
}

resource "aws_iam_role_policy" "pull" {
  name   = "pull"
  role   = aws_iam_role.nodes.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ecr:*", Resource = "*" }] })
}

resource "aws_iam_instance_profile" "nodes" {
  name = "nodes"
  role = aws_iam_role.nodes.name
}

resource "aws_eks_cluster" "spoke" {
  for_each = local.spokes
  name     = each.key
  version  = "1.32"
  role_arn = aws_iam_role.nodes.arn

  access_config {
    authentication_mode = "API"
  }

  vpc_config {
    subnet_ids              = local.in[each.key]
    endpoint_private_access = true
    endpoint_public_access  = false
  }
}

resource "aws_launch_template" "orders" {
  name = "orders"
  user_data = base64encode(<<-EOT
    MIME-Version: 1.0
    Content-Type: multipart/mixed; boundary="part"

    --part
    Content-Type: text/x-shellscript

    #!/bin/bash
    export DATABASE_PASSWORD=CANARY-in-user-data
    --part--
  EOT
  )
}

resource "aws_eks_node_group" "orders" {
  cluster_name    = aws_eks_cluster.spoke["orders"].name
  node_group_name = "general"
  node_role_arn   = aws_iam_role.nodes.arn
  subnet_ids      = local.in.orders

  launch_template {
    id      = aws_launch_template.orders.id
    version = "1"
  }

  scaling_config {
    desired_size = 2
    min_size     = 1
    max_size     = 3
  }
}

resource "aws_eks_addon" "cni" {
  cluster_name         = aws_eks_cluster.spoke["orders"].name
  addon_name           = "vpc-cni"
  configuration_values = jsonencode({ env = { WARM_IP_TARGET = "2", TOKEN = "CANARY-in-an-add-on" } })
}

resource "aws_eks_pod_identity_association" "storage" {
  cluster_name    = aws_eks_cluster.spoke["orders"].name
  namespace       = "kube-system"
  service_account = "ebs-csi-controller-sa"
  role_arn        = aws_iam_role.nodes.arn
}

resource "aws_eks_fargate_profile" "jobs" {
  cluster_name           = aws_eks_cluster.spoke["search"].name
  fargate_profile_name   = "jobs"
  pod_execution_role_arn = aws_iam_role.nodes.arn
  subnet_ids             = local.in.search

  selector {
    namespace = "jobs"
  }
}

resource "aws_eks_access_entry" "search" {
  cluster_name  = aws_eks_cluster.spoke["search"].name
  principal_arn = aws_iam_role.nodes.arn
  type          = "EC2_LINUX"
}

data "aws_ami" "any" {
  most_recent = true
  owners      = ["amazon"]

  filter {
    name   = "name"
    values = ["amzn2-ami-hvm-*"]
  }
}

locals {
  search_group = aws_eks_cluster.spoke["search"].vpc_config[0].cluster_security_group_id
  search_boot  = <<-EOT
    #!/bin/bash
    AGENT_KEY=CANARY-beside-the-bootstrap /etc/eks/bootstrap.sh search --b64-cluster-ca CANARYcertificate \
      --apiserver-endpoint ${aws_eks_cluster.spoke["search"].endpoint}
  EOT
}

resource "aws_launch_configuration" "search" {
  name                 = "search"
  image_id             = data.aws_ami.any.id
  instance_type        = "t3.medium"
  iam_instance_profile = aws_iam_instance_profile.nodes.name
  security_groups      = [local.search_group]
  user_data            = local.search_boot
}

resource "aws_autoscaling_group" "search" {
  name                      = "search"
  min_size                  = 1
  max_size                  = 1
  launch_configuration      = aws_launch_configuration.search.name
  vpc_zone_identifier       = local.in.search
  wait_for_capacity_timeout = "0"
}

resource "aws_instance" "search" {
  ami                    = data.aws_ami.any.id
  instance_type          = "t3.medium"
  subnet_id              = local.in.search[0]
  iam_instance_profile   = aws_iam_instance_profile.nodes.name
  vpc_security_group_ids = [local.search_group]
  user_data              = local.search_boot
  tags                   = { Name = "single", "kubernetes.io/cluster/search" = "owned" }
}

resource "aws_ec2_managed_prefix_list" "offices" {
  name           = "offices"
  address_family = "IPv4"
  max_entries    = 1

  entry {
    cidr = "192.168.0.0/24"
  }
}

resource "aws_vpc_security_group_ingress_rule" "offices" {
  security_group_id = local.search_group
  prefix_list_id    = aws_ec2_managed_prefix_list.offices.id
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

resource "aws_route53_zone" "internal" {
  name = "orders.internal"

  vpc {
    vpc_id = aws_vpc.spoke["orders"].id
  }
}

resource "aws_route53_record" "internal" {
  for_each = { A = "10.1.0.10", TXT = "CANARY-in-a-record" }
  zone_id  = aws_route53_zone.internal.zone_id
  name     = "registry"
  type     = each.key
  ttl      = 60
  records  = [each.value]
}

resource "aws_route53_resolver_endpoint" "out" {
  name               = "out"
  direction          = "OUTBOUND"
  security_group_ids = [local.search_group]

  dynamic "ip_address" {
    for_each = local.in.search
    content {
      subnet_id = ip_address.value
    }
  }
}

resource "aws_route53_resolver_rule" "office" {
  name                 = "office"
  domain_name          = "office.example"
  rule_type            = "FORWARD"
  resolver_endpoint_id = aws_route53_resolver_endpoint.out.id

  target_ip {
    ip = "192.168.0.53"
  }
}

resource "aws_route53_resolver_rule_association" "office" {
  resolver_rule_id = aws_route53_resolver_rule.office.id
  vpc_id           = aws_vpc.spoke["search"].id
}

resource "aws_route53_resolver_firewall_domain_list" "bad" {
  name    = "bad"
  domains = ["*.bad.example."]
}

resource "aws_route53_resolver_firewall_rule_group" "bad" {
  name = "bad"
}

resource "aws_route53_resolver_firewall_rule" "bad" {
  name                    = "bad"
  action                  = "BLOCK"
  block_response          = "NXDOMAIN"
  priority                = 100
  firewall_domain_list_id = aws_route53_resolver_firewall_domain_list.bad.id
  firewall_rule_group_id  = aws_route53_resolver_firewall_rule_group.bad.id
}

resource "aws_route53_resolver_firewall_rule_group_association" "bad" {
  name                   = "bad"
  priority               = 200
  firewall_rule_group_id = aws_route53_resolver_firewall_rule_group.bad.id
  vpc_id                 = aws_vpc.spoke["orders"].id
}
