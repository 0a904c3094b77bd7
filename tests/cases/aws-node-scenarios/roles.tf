locals {
  worker = "AmazonEKSWorkerNodePolicy"
  pull   = "AmazonEC2ContainerRegistryPullOnly"
  cni    = "AmazonEKS_CNI_Policy"
  roles = {
    cluster      = ["AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController", "AmazonEKSComputePolicy", "AmazonEKSNetworkingPolicy"]
    nodes        = [local.worker, local.pull, local.cni]
    untrusted    = [local.worker, local.pull, local.cni]
    without-ec2  = [local.pull]
    without-ecr  = [local.worker, local.cni, "AmazonSSMManagedInstanceCore"]
    without-cni  = [local.worker, local.pull]
    own-policies = []
    cni          = [local.cni]
    fargate      = ["AmazonEKSFargatePodExecutionRolePolicy"]
  }
  trusted = { cluster = "eks", untrusted = "eks", cni = "pods.eks", fargate = "eks-fargate-pods" }
}

resource "aws_iam_role" "this" {
  for_each    = local.roles
  name_prefix = each.key
  assume_role_policy = jsonencode({
    Statement = { Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "${lookup(local.trusted, each.key, "ec2")}.amazonaws.com" } }
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = merge([for role, names in local.roles : { for name in names : "${role} ${name}" => [role, name] }]...)
  role       = aws_iam_role.this[each.value[0]].name
  policy_arn = "arn:aws:iam::aws:policy/${each.value[1]}"
}

# It is read during apply, since it names a new VPC.
data "aws_iam_policy_document" "own" {
  statement {
    actions   = ["ec2:Describe*", "ec2:Assign*", "ecr:*"]
    resources = ["*"]
  }

  statement {
    effect    = "Deny"
    actions   = ["ec2:DeleteVpc"]
    resources = [aws_vpc.this.arn]
  }
}

resource "aws_iam_policy" "own" {
  policy = data.aws_iam_policy_document.own.json
}

resource "aws_iam_role_policy_attachment" "own" {
  role       = aws_iam_role.this["own-policies"].name
  policy_arn = aws_iam_policy.own.arn
}

resource "aws_iam_instance_profile" "nodes" {
  role = aws_iam_role.this["nodes"].name
}
