resource "aws_eks_cluster" "this" {
  name     = local.name
  version  = "1.34"
  role_arn = aws_iam_role.cluster.arn

  access_config {
    authentication_mode = "API"
  }

  vpc_config {
    subnet_ids              = aws_subnet.private[*].id
    endpoint_private_access = true
    endpoint_public_access  = true
  }

  depends_on = [aws_iam_role_policy_attachment.cluster]
}

data "aws_caller_identity" "current" {}

locals {
  account = "arn:aws:iam::${data.aws_caller_identity.current.account_id}"
  scaling = "${local.account}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
  root    = { Effect = "Allow", Principal = { AWS = "${local.account}:root" }, Action = "kms:*", Resource = "*" }
  anyone  = { Effect = "Allow", Principal = { AWS = "*" }, Action = "kms:*", Resource = "*" }
  policies = {
    via-ec2   = jsonencode({ Statement = [merge(local.anyone, { Condition = { StringLike = { "kms:ViaService" = "ec2.*.amazonaws.com" } } })] })
    via-s3    = jsonencode({ Statement = [merge(local.anyone, { Condition = { StringLike = { "kms:ViaService" = "s3.*.amazonaws.com" } } })] })
    tagged    = jsonencode({ Statement = [merge(local.anyone, { Condition = { StringEquals = { "aws:PrincipalTag/team" = "a" } } })] })
    denied    = jsonencode({ Statement = [local.anyone, merge(local.root, { Effect = "Deny", Action = "kms:CreateGrant" })] })
    granted   = jsonencode({ Statement = [local.root] })
    aliased   = jsonencode({ Statement = [local.root] })
    disabled  = jsonencode({ Statement = [local.anyone] })
    separate  = null
    account   = null
    unchecked = null
  }
  keys = merge({ for name, key in aws_kms_key.this : name => key.arn }, {
    aliased   = aws_kms_alias.this.arn
    account   = null
    unchecked = "alias/theirs"
    abroad    = "arn:aws:kms:ap-south-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
  })
}

resource "aws_kms_key" "this" {
  for_each   = local.policies
  policy     = each.value
  is_enabled = each.key != "disabled"
}

resource "aws_kms_key_policy" "this" {
  key_id = aws_kms_key.this["separate"].key_id
  policy = jsonencode({ Statement = [local.root, merge(local.root, { Principal = { AWS = local.scaling } })] })
}

resource "aws_kms_grant" "this" {
  key_id            = aws_kms_key.this["granted"].key_id
  grantee_principal = local.scaling
  operations        = ["CreateGrant", "Decrypt", "DescribeKey", "Encrypt", "GenerateDataKeyWithoutPlaintext", "ReEncryptFrom", "ReEncryptTo"]
}

resource "aws_kms_alias" "this" {
  name          = "alias/disks"
  target_key_id = aws_kms_key.this["aliased"].key_id
}

resource "aws_ebs_default_kms_key" "this" {
  key_arn = aws_kms_key.this["account"].arn
}

resource "aws_launch_template" "this" {
  for_each = toset(concat(keys(local.policies), ["abroad", "plain", "tags"]))
  name     = each.key

  block_device_mappings {
    device_name = "/dev/xvda"

    ebs {
      encrypted  = contains(keys(local.keys), each.key)
      kms_key_id = lookup(local.keys, each.key, null)
    }
  }

  metadata_options {
    instance_metadata_tags = each.key == "tags" ? "enabled" : "disabled"
  }
}

resource "aws_eks_node_group" "this" {
  for_each        = aws_launch_template.this
  cluster_name    = aws_eks_cluster.this.name
  node_group_name = each.key
  node_role_arn   = aws_iam_role.system.arn
  subnet_ids      = aws_subnet.private[*].id

  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 1
  }

  launch_template {
    id      = each.value.id
    version = each.value.latest_version
  }
}
