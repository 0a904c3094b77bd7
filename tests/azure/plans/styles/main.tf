provider "azurerm" {
  features {}
}

provider "azurerm" {
  alias           = "connectivity"
  subscription_id = "55555555-5555-5555-5555-555555555555"
  features {}
}

locals {
  scenarios = {
    suffix-healthy  = {}
    suffix-incident = { local_route = true }
    cut-healthy     = { cut = true }
    cut-incident    = { cut = true, local_route = true }
    link-too-late   = { late_link = true }
  }
}

module "case" {
  source    = "./case"
  for_each  = local.scenarios
  name      = each.key
  with      = each.value
  providers = { azurerm = azurerm, azurerm.hub = azurerm.connectivity }
}
