resource "aws_eks_cluster" "this" {
  for_each                      = local.scenarios
  name                          = each.key
  version                       = try(each.value.version, "1.33")
  role_arn                      = aws_iam_role.this["cluster"].arn
  bootstrap_self_managed_addons = try(each.value.has_addons, true)

  access_config {
    authentication_mode = "API"
  }

  vpc_config {
    subnet_ids              = [for key in try(each.value.subnets, ["a", "b"]) : aws_subnet.this[key].id]
    endpoint_private_access = try(each.value.is_private, true)
    endpoint_public_access  = can(each.value.public_ranges)
    public_access_cidrs     = try(each.value.public_ranges, null)
  }

  kubernetes_network_config {
    service_ipv4_cidr = try(each.value.services, null)

    dynamic "elastic_load_balancing" {
      for_each = local.kinds[each.key] == "auto" ? [1] : []
      content {
        enabled = true
      }
    }
  }

  dynamic "compute_config" {
    for_each = local.kinds[each.key] == "auto" ? [1] : []
    content {
      enabled       = true
      node_pools    = ["general-purpose"]
      node_role_arn = aws_iam_role.this["nodes"].arn
    }
  }

  dynamic "storage_config" {
    for_each = local.kinds[each.key] == "auto" ? [1] : []
    content {
      block_storage {
        enabled = true
      }
    }
  }

  dynamic "remote_network_config" {
    for_each = try([each.value.remote], [])
    content {
      remote_node_networks {
        cidrs = [remote_network_config.value]
      }
    }
  }
}

resource "aws_launch_template" "this" {
  for_each  = local.templated
  image_id  = try(local.images[each.value.image], null)
  user_data = can(each.value.user_data) ? local.user_data[each.key][each.value.user_data] : null
  vpc_security_group_ids = local.kinds[each.key] == "self" && !can(each.value.on_default_group) ? [
    aws_eks_cluster.this[each.key].vpc_config[0].cluster_security_group_id
  ] : null

  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  dynamic "iam_instance_profile" {
    for_each = local.kinds[each.key] == "self" || can(each.value.has_profile) ? [1] : []
    content {
      arn = aws_iam_instance_profile.nodes.arn
    }
  }
}

resource "aws_eks_node_group" "this" {
  for_each      = { for name, scenario in local.scenarios : name => scenario if local.kinds[name] == "managed" }
  cluster_name  = aws_eks_cluster.this[each.key].id
  node_role_arn = aws_iam_role.this[try(each.value.role, "nodes")].arn
  subnet_ids    = local.node_subnets[each.key]
  ami_type      = try(each.value.ami_type, null)
  version       = try(each.value.group_version, null)
  labels        = try(each.value.labels, null)

  instance_types = ["m6i.large"]

  scaling_config {
    min_size     = 1
    desired_size = try(each.value.count, 2)
    max_size     = 20
  }

  dynamic "launch_template" {
    for_each = contains(keys(local.templated), each.key) ? [aws_launch_template.this[each.key]] : []
    content {
      id      = launch_template.value.id
      version = launch_template.value.latest_version
    }
  }
}

resource "aws_autoscaling_group" "this" {
  for_each            = toset([for name, kind in local.kinds : name if kind == "self"])
  vpc_zone_identifier = local.node_subnets[each.key]
  min_size            = 2
  max_size            = 4

  launch_template {
    id      = aws_launch_template.this[each.key].id
    version = "$Latest"
  }
}

resource "aws_eks_fargate_profile" "this" {
  for_each               = toset([for name, kind in local.kinds : name if kind == "fargate"])
  cluster_name           = aws_eks_cluster.this[each.key].name
  fargate_profile_name   = "default"
  pod_execution_role_arn = aws_iam_role.this["fargate"].arn
  subnet_ids             = local.node_subnets[each.key]

  selector {
    namespace = "default"
  }
}

resource "aws_eks_access_entry" "this" {
  for_each      = { for name, scenario in local.scenarios : name => scenario.entry if try(scenario.entry, null) != null }
  cluster_name  = aws_eks_cluster.this[each.key].name
  principal_arn = aws_iam_role.this["nodes"].arn
  type          = each.value == "STANDARD" ? null : each.value
}

resource "aws_eks_addon" "before_nodes" {
  for_each      = { cni-before-nodes = "v1.19.5-eksbuild.1", cni-too-old = "v1.15.1-eksbuild.1" }
  cluster_name  = aws_eks_cluster.this[each.key].name
  addon_name    = "vpc-cni"
  addon_version = each.value
}

resource "aws_eks_addon" "after_nodes" {
  for_each     = { cni-after-nodes = "vpc-cni", ebs-driver-without-role = "aws-ebs-csi-driver" }
  cluster_name = aws_eks_cluster.this[each.key].name
  addon_name   = each.value
  depends_on   = [aws_eks_node_group.this]
}

resource "aws_eks_addon" "agent" {
  cluster_name = aws_eks_cluster.this["cni-with-own-role"].name
  addon_name   = "eks-pod-identity-agent"
}

resource "aws_eks_pod_identity_association" "cni" {
  cluster_name    = aws_eks_cluster.this["cni-with-own-role"].name
  namespace       = "kube-system"
  service_account = "aws-node"
  role_arn        = aws_iam_role.this["cni"].arn
}
