terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  region = "eu-west-1"
}

module "healthy" {
  source = "../site"
}

module "no_nat" {
  source  = "../site"
  has_nat = false
}

# The private subnets' ACL shuts out the port of the Ignition configuration.
module "no_ignition" {
  source      = "../site"
  denied_port = 22623
}

module "no_hostnames" {
  source        = "../site"
  has_hostnames = false
}
