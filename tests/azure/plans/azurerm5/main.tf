locals {
  scenarios = {
    healthy          = {}
    write-only-table = { policies = "Enabled" }
    zone-by-id       = { zone = "microsoft.com" }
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
