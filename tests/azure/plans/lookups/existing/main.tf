# Other teams' networks and clusters.
locals {
  route = { default = ["0.0.0.0/0", "firewall"] }
  hub   = { cluster = false, roles = [], firewall = {}, rules = { all = { type = "network", from = "*", to = ["*"], ports = ["*"] } }, routes = { nodes = local.route } }
  plain = { cluster = false, roles = [] }
  trap  = merge(local.hub, { subnets = { nodes = { policies = "Enabled" } }, routes = { nodes = merge(local.route, { local = ["10.1.0.0/16", "VnetLocal"] }) } })
  aks   = { version = "1.32", subnets = { workers = { prefix = "10.1.4.0/28" } } }

  scenarios = {
    id-open        = local.hub
    id-denied      = merge(local.hub, { rules = {} })
    id-local-route = local.trap
    id-placeholder = local.plain
    data-plain     = local.plain
    data-route     = local.trap
    data-nsg       = merge(local.plain, { nsg = { nodes = { deny = { priority = 100, to = "Internet" } } } })
    data-firewall  = local.hub
    pool-fits      = local.aks
    pool-private   = merge(local.aks, { private = true })
    pool-too-many  = local.aks
    pool-newer     = local.aks
  }
}

provider "azurerm" {
  features {}
}

module "case" {
  source   = "../../modules/scenario"
  for_each = local.scenarios
  name     = each.key
  with     = each.value
}
