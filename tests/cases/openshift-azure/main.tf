terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "~> 4.0" }
  }
}

provider "azurerm" {
  features {}
}

module "healthy" {
  source = "./site"
  name   = "healthy"
}

# The control plane's group admits only the API port, not Ignition's.
module "no_ignition" {
  source        = "./site"
  name          = "no-ignition"
  inbound_ports = ["6443", "2379-2380", "10250"]
}

module "aro" {
  source  = "./site"
  name    = "aro"
  has_aro = true
}

# ARO refuses subnets that have a group unless it is told to keep them.
module "aro_with_group" {
  source        = "./site"
  name          = "aro-with-group"
  has_aro       = true
  inbound_ports = ["*"]
}
