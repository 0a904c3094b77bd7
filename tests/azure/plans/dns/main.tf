locals {
  name     = "privatelink.westeurope.azmk8s.io"
  linked   = { aks = { name = local.name, links = ["hub"] } }
  unlinked = { aks = { name = local.name } }
  open     = { all = { type = "network", from = "*", to = ["*"], ports = ["*"] } }
  firewall = { private = true, firewall = { proxy = true }, dns_servers = ["firewall"], zones = local.linked }
  resolver = { private = true, resolver = true, dns_servers = ["resolver"], zones = local.linked }
  to_hub   = { all = { domain = ".", to = "resolver" } }
  acr      = { registry = { name = "privatelink.azurecr.io", links = ["spoke"] } }
  isolated = { private = true, cache = true, outbound = "none", registry = {}, zones = local.acr, subnets = { nodes = { default_outbound = false } } }

  scenarios = {
    system-zone          = { private = true }
    supplied-zone        = { private = true, zones = local.unlinked }
    supplied-subzone     = { private = true, zones = { aks = { name = "team.${local.name}" } } }
    supplied-misnamed    = { private = true, zones = { aks = { name = "privatelink.eastus.azmk8s.io" } } }
    supplied-no-identity = { private = true, zones = local.unlinked, system_identity = true }
    no-zone              = merge(local.firewall, { zones = {}, zone = "None", public_fqdn = true })
    no-zone-no-name      = { private = true, zone = "None" }

    proxy-linked         = local.firewall
    proxy-by-address     = merge(local.firewall, { dns_servers = ["10.0.0.4"] })
    proxy-spoke-link     = merge(local.firewall, { zones = { aks = { name = local.name, links = ["spoke"] } } })
    proxy-system-zone    = merge(local.firewall, { zones = {} })
    proxy-off            = merge(local.firewall, { firewall = {} })
    proxy-inherited      = merge(local.firewall, { firewall = { parent_proxy = true } })
    proxy-overridden     = merge(local.firewall, { firewall = { parent_proxy = true, proxy = false } })
    proxy-to-resolver    = merge(local.firewall, { resolver = true, firewall = { proxy = true, upstreams = ["resolver"] } })
    proxy-to-public      = merge(local.firewall, { firewall = { proxy = true, upstreams = ["8.8.8.8"] } })
    proxy-to-either      = merge(local.firewall, { resolver = true, firewall = { proxy = true, upstreams = ["resolver", "8.8.8.8"] } })
    proxy-classic        = merge(local.firewall, { resolver = true, firewall = { classic = true, upstreams = ["resolver"] } })
    proxy-in-wan         = merge(local.firewall, { wan = {}, rules = local.open, zones = local.unlinked })
    proxy-in-wan-forward = merge(local.firewall, { wan = {}, rules = local.open, peerings = {}, resolver = true, firewall = { proxy = true, upstreams = ["resolver"] } })

    resolver-linked      = local.resolver
    resolver-unlinked    = merge(local.resolver, { zones = local.unlinked })
    resolver-fallback    = merge(local.resolver, { zones = { other = { name = local.name, links = ["hub"], fallback = true } } })
    resolver-not-peered  = merge(local.resolver, { peerings = {} })
    resolver-undelegated = merge(local.resolver, { subnets = { inbound = { delegation = "" } } })
    machine-linked       = { private = true, vm = {}, dns_servers = ["vm"], zones = local.linked }
    machine-unlinked     = { private = true, vm = {}, dns_servers = ["vm"], zones = local.unlinked }
    on-premises          = { gateway = "Vpn", peerings = { hub = { transit = true }, spoke = { remote_gateway = true } }, dns_servers = ["192.168.0.53"] }
    public-resolver      = { dns_servers = ["1.1.1.1"] }
    public-resolver-zone = { private = true, dns_servers = ["1.1.1.1"], zones = local.unlinked }
    second-server-dead   = merge(local.resolver, { dns_servers = ["resolver", "10.0.9.9"] })
    integrated           = merge(local.firewall, { integrated = true, zones = {} })

    zone-hides-registry = { zones = { corp = { name = "microsoft.com", links = ["spoke"] } } }
    zone-hides-in-hub   = merge(local.resolver, { private = false, zones = { corp = { name = "azure.com", links = ["hub"] } } })
    zone-not-consulted  = merge(local.resolver, { private = false, zones = { corp = { name = "azure.com", links = ["spoke"] } } })
    zone-of-a-peer      = { vm = {}, zones = { corp = { name = "microsoft.com", links = ["hub"] } } }
    zone-unrelated      = { zones = { corp = { name = "corp.example", links = ["spoke"] }, blob = { name = "privatelink.blob.core.windows.net", links = ["spoke"] } } }
    zone-twins          = { private = true, zones = { aks = { name = local.name }, twin = { name = local.name, links = ["spoke"] } } }

    ruleset-to-hub      = { resolver = true, ruleset = { links = ["spoke"], rules = local.to_hub } }
    ruleset-loops       = { resolver = true, ruleset = { links = ["spoke", "hub"], rules = local.to_hub } }
    ruleset-disabled    = { resolver = true, ruleset = { links = ["spoke", "hub"], rules = { all = { domain = ".", to = "resolver", enabled = false } } } }
    ruleset-other-names = { resolver = true, ruleset = { links = ["spoke"], rules = { corp = { domain = "corp.example.", to = "192.168.0.53" } } } }
    ruleset-dead-target = { resolver = true, ruleset = { links = ["spoke"], rules = { all = { domain = ".", to = "8.8.8.8" }, mcr = { domain = "microsoft.com.", to = "10.0.9.9" } } } }
    ruleset-filtered    = { resolver = true, ruleset = { links = ["spoke"], rules = local.to_hub }, nsg = { outbound = { deny = { priority = 100 } } } }
    ruleset-after-zones = merge(local.resolver, { ruleset = { links = ["hub"], rules = { aks = { domain = "${local.name}.", to = "8.8.8.8" } } } })

    isolated             = local.isolated
    isolated-managed     = merge(local.isolated, { registry = null, zones = {} })
    isolated-public      = merge(local.isolated, { private = false })
    isolated-old         = merge(local.isolated, { version = "1.29" })
    isolated-standard    = merge(local.isolated, { registry = { sku = "Standard" } })
    isolated-no-rule     = merge(local.isolated, { registry = { cache_rule = false } })
    isolated-no-endpoint = merge(local.isolated, { registry = { endpoint = false } })
    isolated-no-link     = merge(local.isolated, { zones = { registry = { name = "privatelink.azurecr.io" } } })
    isolated-local-route = merge(local.isolated, { subnets = { links = { policies = "Enabled" } }, routes = { nodes = { local = ["10.1.13.0/24", "VnetLocal"] } } })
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

resource "azurerm_virtual_network_gateway_connection" "office" {
  for_each                   = { for name, with in local.scenarios : name => with if can(with.gateway) }
  name                       = "office"
  location                   = "westeurope"
  resource_group_name        = "rg-${each.key}"
  type                       = each.value.gateway == "Vpn" ? "IPsec" : "ExpressRoute"
  virtual_network_gateway_id = "${local.groups}/rg-${each.key}/providers/Microsoft.Network/virtualNetworkGateways/vgw"
  local_network_gateway_id   = each.value.gateway == "Vpn" ? "${local.groups}/rg-office/providers/Microsoft.Network/localNetworkGateways/office" : null
  express_route_circuit_id   = each.value.gateway == "Vpn" ? null : "${local.groups}/rg-office/providers/Microsoft.Network/expressRouteCircuits/office"
  depends_on                 = [module.case]
}

locals {
  groups = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups"
}
