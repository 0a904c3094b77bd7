locals {
  scenarios = {
    healthy        = {}
    not-transitive = { routed = [] }
    no-way-back    = { routed = ["spoke"] }
    not-forwarded  = { forwarded = false }
    unread-parent  = { parent = "firewallPolicies/corporate" }
    unread-group   = { group = "ipGroups/corporate" }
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
