# Each cluster is one scenario, in a network of its own. All share one role that may do everything.

provider "aws" {
  region = "eu-west-1"
}

resource "aws_iam_role" "all" {
  name = "all"
  assume_role_policy = jsonencode({
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = ["ec2.amazonaws.com", "eks.amazonaws.com"] } }]
  })
}

resource "aws_iam_role_policy_attachment" "all" {
  role       = aws_iam_role.all.name
  policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
}

locals {
  role     = aws_iam_role.all.arn
  services = ["ec2", "ecr.api", "ecr.dkr"]
}
