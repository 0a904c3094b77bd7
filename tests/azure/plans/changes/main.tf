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
    link-deleted    = merge(local.named, { zones = { aks = merge(local.zone, { links = [] }) } })
    peering-deleted = merge(local.hub, { peerings = { spoke = {} } })
    route-deleted   = merge(local.hub, { subnets = { nodes = { default_outbound = false } }, routes = { nodes = {} } })
    rules-deleted   = merge(local.hub, { rules = {} })
    address-added   = merge(local.hub, { authorized = ["firewall0"], firewall = { public_ips = 2 } })
    policy-enabled  = merge(local.local, local.on)
    route-mended    = merge(local.hub, local.on, { private = true })
    deny-deleted    = { nsg = { nodes = {} } }
    servers-deleted = { private = true }
    nat-deleted     = { outbound = "userAssignedNATGateway" }
    replaced        = merge(local.named, { zones = {} })
    scaled-up       = merge(local.tight, { pools = { system = { count = 4 } } })
    upgrade-fits    = { version = "1.33", pools = { system = { version = "1.33" } } }
    upgrade-no-room = merge(local.tight, { version = "1.33" })
    upgrade-skips   = { version = "1.33" }
    upgrade-strands = { version = "1.34", pools = { system = {}, user = { version = "1.30" } } }
    upgrade-windows = { version = "1.22.4", pools = { system = {}, win = { os = "Windows", version = "1.22.4" } } }
    spoke-only      = { cluster = false, routes = { nodes = { lab = ["10.9.0.0/16", "None"] } }, nsg = { nodes = { deny = { priority = 100, ports = ["22"] } } } }
    hub-only        = { cluster = false, firewall = {}, rules = { all = { from = "10.77.0.0/16", fqdns = ["example.com"] } } }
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
