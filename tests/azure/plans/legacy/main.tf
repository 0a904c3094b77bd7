locals {
  local = { "10.1.0.0/16" = "VnetLocal" }

  scenarios = {
    healthy          = { private = true }
    policy-unset     = { private = true, routes = local.local }
    policy-off       = { private = true, routes = local.local, policies_enabled = false }
    policy-enforced  = { private = true, routes = local.local, enforce = true }
    not-enforced     = { private = true, routes = local.local, enforce = false }
    inline-subnet    = { private = true, routes = local.local, inline = true }
    ranges-unlisted  = { public_ips = true, ranges = ["198.51.100.0/24"] }
    autoscaler-limit = { max_count = 40 }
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
