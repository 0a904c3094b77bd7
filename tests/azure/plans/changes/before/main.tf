locals {
  open  = { all = { type = "network", to = ["*"], ports = ["*"] } }
  route = { default = ["0.0.0.0/0", "firewall"] }
  hub   = { firewall = {}, rules = local.open, outbound = "userDefinedRouting", routes = { nodes = local.route } }
  zone  = { name = "privatelink.westeurope.azmk8s.io", links = ["hub"] }
  named = merge(local.hub, { private = true, firewall = { proxy = true }, dns_servers = ["firewall"], zones = { aks = local.zone } })
  local = merge(local.hub, { private = true, routes = { nodes = merge(local.route, { local = ["10.1.0.0/16", "VnetLocal"] }) } })
  on    = { subnets = { nodes = { policies = "Enabled" } } }
  tight = { plugin = "azure", subnets = { nodes = { prefix = "10.1.0.0/25" } } }

  scenarios = {
    untouched       = local.named
    link-deleted    = local.named
    peering-deleted = local.hub
    route-deleted   = merge(local.hub, { subnets = { nodes = { default_outbound = false } } })
    rules-deleted   = local.hub
    address-added   = merge(local.hub, { authorized = ["firewall0"] })
    policy-enabled  = local.local
    route-mended    = merge(local.local, local.on)
    deny-deleted    = { nsg = { nodes = { deny = { priority = 100, to = "Internet" } } } }
    servers-deleted = { dns_servers = ["10.1.0.99"], private = true }
    nat-deleted     = { nat = { nodes = "ip" }, outbound = "userAssignedNATGateway" }
    replaced        = merge(local.named, { private = false, zones = {} })
    scaled-up       = local.tight
    upgrade-fits    = { version = "1.32", pools = { system = { version = "1.32" } } }
    upgrade-no-room = merge(local.tight, { version = "1.32" })
    upgrade-skips   = { version = "1.31" }
    upgrade-strands = { version = "1.33", pools = { system = {}, user = { version = "1.30" } } }
    upgrade-windows = { version = "1.21.7", pools = { system = {}, win = { os = "Windows", version = "1.21.7" } } }
    spoke-only      = { cluster = false, routes = { nodes = {} }, nsg = { nodes = {} } }
    hub-only        = { cluster = false, firewall = {}, rules = { all = { from = "10.77.0.0/16", fqdns = ["*"] } } }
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
