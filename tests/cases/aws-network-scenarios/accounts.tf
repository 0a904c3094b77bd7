# These settings hold for a whole region, so each has a region of its own.

provider "aws" {
  alias  = "ingress"
  region = "eu-west-2"
}

provider "aws" {
  alias  = "both"
  region = "eu-west-3"
}

provider "aws" {
  alias  = "metadata"
  region = "eu-north-1"
}

resource "aws_vpc_block_public_access_options" "ingress" {
  provider                    = aws.ingress
  internet_gateway_block_mode = "block-ingress"
}

module "ingress_blocked" {
  source            = "./modules/site"
  providers         = { aws = aws.ingress }
  for_each          = { ingress-blocked-nat = "nat", ingress-blocked-public-nodes = "internet" }
  name              = each.key
  role              = local.role
  region            = "eu-west-2"
  egress            = each.value
  assigns_public_ip = each.value == "internet"
}

resource "aws_vpc_block_public_access_options" "both" {
  provider                    = aws.both
  internet_gateway_block_mode = "block-bidirectional"
}

module "all_blocked" {
  source    = "./modules/site"
  providers = { aws = aws.both }
  for_each  = toset(["all-blocked", "all-blocked-but-excluded"])
  name      = each.key
  role      = local.role
  region    = "eu-west-3"
}

resource "aws_vpc_block_public_access_exclusion" "nat" {
  provider                        = aws.both
  subnet_id                       = module.all_blocked["all-blocked-but-excluded"].public_subnet
  internet_gateway_exclusion_mode = "allow-egress"
}

resource "aws_ec2_instance_metadata_defaults" "off" {
  provider      = aws.metadata
  http_endpoint = "disabled"
}

resource "aws_launch_template" "metadata_on" {
  provider = aws.metadata

  metadata_options {
    http_endpoint = "enabled"
  }
}

module "metadata" {
  source           = "./modules/site"
  providers        = { aws = aws.metadata }
  for_each         = { metadata-off-by-default = [], metadata-on-by-template = [aws_launch_template.metadata_on.id] }
  name             = each.key
  role             = local.role
  region           = "eu-north-1"
  launch_templates = each.value
}
