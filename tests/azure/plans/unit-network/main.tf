locals {
  scenarios = {
    dev  = { cluster = false }
    prod = { cluster = false, nsg = { nodes = { deny = { priority = 100, to = "Internet" } } } }
  }
}

provider "azurerm" {
  features {}
}

module "case" {
  source   = "../modules/scenario"
  for_each = local.scenarios
  name     = each.key
  with     = each.value
}
