locals {
  scenarios = {
    id-open        = {}
    id-denied      = {}
    id-local-route = {}
    id-placeholder = { subscription = "00000000-0000-0000-0000-000000000000" }
    data-plain     = { reads = ["spoke"] }
    data-route     = { reads = ["spoke", "routes"] }
    data-nsg       = { reads = ["spoke", "nsg"] }
    data-firewall  = { reads = ["spoke", "routes", "hub"] }
    pool-fits      = { reads = ["spoke", "cluster"] }
    pool-private   = { reads = ["spoke", "cluster"] }
    pool-too-many  = { reads = ["spoke", "cluster"], nodes = 12 }
    pool-newer     = { reads = ["spoke", "cluster"], version = "1.33" }
  }
}

provider "azurerm" {
  features {}
}

module "case" {
  source   = "./case"
  for_each = local.scenarios
  name     = each.key
  with     = each.value
}
