locals {
  default = ["0.0.0.0/0", "firewall"]
  open    = { all = { type = "network", to = ["*"], ports = ["*"] } }
  hub     = { firewall = {}, rules = local.open, outbound = "userDefinedRouting", routes = { nodes = { default = local.default } } }
  private = merge(local.hub, { private = true, subnets = { nodes = { policies = "Enabled" } } })
  local   = { nodes = { default = local.default, local = ["10.1.0.0/16", "VnetLocal"] } }
  inspect = { nodes = { default = local.default, inspect = ["10.1.0.0/16", "firewall"] } }
  transit = { hub = { transit = true }, spoke = { remote_gateway = true } }
  wan     = { wan = {}, firewall = {}, rules = local.open }

  scenarios = {
    endpoint-default-route-only = local.private
    endpoint-local-route        = merge(local.private, { routes = local.local, registry = {}, subnets = { nodes = { policies = "Enabled" }, links = { policies = "Enabled" } } })
    endpoint-route-table-policy = merge(local.private, { routes = local.local, subnets = { nodes = { policies = "RouteTableEnabled" } } })
    endpoint-nsg-policy         = merge(local.private, { routes = local.local, subnets = { nodes = { policies = "NetworkSecurityGroupEnabled" } } })
    endpoint-policy-off         = merge(local.private, { routes = local.local, registry = {}, subnets = {} })
    endpoint-basic-vnet         = merge(local.private, { routes = local.local, basic_vnet = true })
    endpoint-subnet-route       = merge(local.private, { routes = { nodes = { default = local.default, local = ["10.1.0.0/22", "VnetLocal"] } } })
    endpoint-broader-route      = merge(local.private, { routes = { nodes = { default = local.default, wide = ["10.0.0.0/8", "None"] } } })
    endpoint-not-covered        = merge(local.private, { routes = { nodes = { default = local.default, local = ["10.1.13.0/24", "VnetLocal"] } } })
    endpoint-second-range       = merge(local.private, { spoke_space = ["10.1.0.0/22", "10.1.64.0/18"], routes = { nodes = { default = local.default, local = ["10.1.0.0/18", "VnetLocal"] } } })
    endpoint-host-route         = merge(local.private, { subnets = {}, routes = { nodes = { default = local.default, local = ["10.1.0.4/32", "VnetLocal"] } } })
    endpoint-none-route         = merge(local.private, { routes = { nodes = { default = local.default, drop = ["10.1.0.0/16", "None"] } } })
    endpoint-public-cluster     = merge(local.private, { routes = local.local, private = false })
    endpoint-integrated         = merge(local.private, { routes = local.local, integrated = true })
    endpoint-second-pool        = merge(local.private, { routes = { nodes = { default = local.default }, workers = local.local.nodes }, pools = { system = {}, user = { subnet = "workers" } } })
    endpoint-without-snat       = merge(local.private, { routes = local.inspect })
    endpoint-with-snat          = merge(local.private, { routes = local.inspect, firewall = { private_ranges = ["255.255.255.255/32"] } })

    longest-prefix       = { routes = { nodes = { default = ["0.0.0.0/0", "None"], low = ["0.0.0.0/1", "Internet"], high = ["128.0.0.0/1", "Internet"] } } }
    default-beats-egress = { routes = { nodes = { default = ["0.0.0.0/0", "None"] } }, nat = { nodes = "ip" } }
    user-beats-peering   = { resolver = true, dns_servers = ["resolver"], routes = { nodes = { drop = ["10.0.0.0/16", "None"] } } }
    reserved-range       = { dns_servers = ["192.168.7.7"] }
    reserved-removed     = merge(local.hub, { dns_servers = ["192.168.7.7"] })
    service-endpoint     = { routes = { nodes = { default = ["0.0.0.0/0", "None"] } }, subnets = { nodes = { endpoints = ["Microsoft.ContainerRegistry"] } } }
    local-to-a-peer      = { resolver = true, dns_servers = ["resolver"], routes = { nodes = { local = ["10.0.0.0/16", "VnetLocal"] } } }
    tag-dropped          = { routes = { nodes = { entra = ["AzureActiveDirectory", "None"] } } }
    tag-beats-cloud      = { routes = { nodes = { entra = ["AzureActiveDirectory", "None"], cloud = ["AzureCloud", "Internet"] } } }
    tag-bypass           = merge(local.hub, { routes = { nodes = { default = local.default, cloud = ["AzureCloud", "Internet"] } } })
    tag-bypass-private   = merge(local.hub, { routes = { nodes = { default = local.default, cloud = ["AzureCloud", "Internet"] } }, subnets = { nodes = { default_outbound = false } } })

    hop-first-address  = merge(local.hub, { routes = { nodes = { default = ["0.0.0.0/0", "10.0.0.4"] } } })
    hop-other-address  = merge(local.hub, { routes = { nodes = { default = ["0.0.0.0/0", "10.0.0.5"] } } })
    hop-unowned        = merge(local.hub, { routes = { nodes = { default = ["0.0.0.0/0", "10.0.9.4"] } } })
    hop-appliance      = { vm = { forwards = true }, routes = { nodes = { default = ["0.0.0.0/0", "nic"] } } }
    hop-not-forwarding = { vm = { address = "10.0.2.10" }, routes = { nodes = { default = ["0.0.0.0/0", "10.0.2.10"] } } }
    hop-loops          = merge(local.hub, { routes = { nodes = { default = local.default }, firewall = { default = local.default } } })

    peering-missing       = merge(local.hub, { peerings = {} })
    peering-one-sided     = merge(local.hub, { peerings = { hub = {} } })
    peering-overlaps      = merge(local.hub, { hub_space = ["10.0.0.0/15"] })
    peering-no-access     = merge(local.hub, { peerings = { hub = {}, spoke = { access = false } } })
    peering-no-forwarding = merge(local.hub, { peerings = { hub = {}, spoke = { forwarded = false } } })
    peering-hub-default   = merge(local.hub, { peerings = { hub = { forwarded = false }, spoke = {} } })
    peering-subnets       = { resolver = true, dns_servers = ["resolver"], peerings = { hub = { only = ["inbound", "nodes"] }, spoke = { only = ["nodes", "inbound"] } } }
    peering-other-subnets = { resolver = true, vm = {}, dns_servers = ["resolver"], peerings = { hub = { only = ["vm", "nodes"] }, spoke = { only = ["nodes", "vm"] } } }

    gateway-propagates     = { gateway = "ExpressRoute", peerings = local.transit }
    gateway-vpn-propagates = { gateway = "Vpn", peerings = local.transit }
    gateway-not-propagated = { gateway = "ExpressRoute", peerings = local.transit, routes = { nodes = {} }, propagate = false }
    gateway-not-used       = { gateway = "ExpressRoute" }
    gateway-overridden     = merge(local.hub, { gateway = "ExpressRoute", peerings = local.transit })
    gateway-next-hop       = { gateway = "Vpn", peerings = local.transit, outbound = "userDefinedRouting", routes = { nodes = { default = ["0.0.0.0/0", "VirtualNetworkGateway"] } } }
    gateway-out-of-reach   = { gateway = "Vpn", outbound = "userDefinedRouting", routes = { nodes = { default = ["0.0.0.0/0", "VirtualNetworkGateway"] } } }
    gateway-no-transit     = merge(local.hub, { gateway = "Vpn", peerings = { hub = {}, spoke = { remote_gateway = true } } })

    asymmetric-dns = merge(local.hub, { resolver = true, dns_servers = ["resolver"], routes = { nodes = { default = local.default, hub = ["10.0.0.0/16", "firewall"] } } })
    symmetric-dns  = merge(local.hub, { resolver = true, dns_servers = ["resolver"], routes = { nodes = { default = local.default, hub = ["10.0.0.0/16", "firewall"] }, inbound = { spoke = ["10.1.0.0/16", "firewall"] } } })

    wan-open            = local.wan
    wan-denied          = merge(local.wan, { rules = {} })
    wan-not-secured     = merge(local.wan, { rules = {}, wan = { internet_security = false } })
    wan-private-only    = merge(local.wan, { rules = {}, wan = { intent = ["PrivateTraffic"] } })
    wan-not-propagated  = merge(local.wan, { rules = {}, routes = { nodes = {} }, propagate = false })
    wan-private-denied  = merge(local.wan, { rules = {}, wan = { intent = ["PrivateTraffic"] }, peerings = {}, resolver = true, dns_servers = ["resolver"] })
    wan-private-allowed = merge(local.wan, { peerings = {}, resolver = true, dns_servers = ["resolver"] })
    wan-no-default      = merge(local.wan, { outbound = "userDefinedRouting", routes = { nodes = {} } })
    wan-no-table        = merge(local.wan, { outbound = "userDefinedRouting" })
    wan-route-to-hub    = merge(local.wan, local.hub)

    private-subnet-balancer = { subnets = { nodes = { default_outbound = false } } }
    private-subnet-firewall = merge(local.hub, { subnets = { nodes = { default_outbound = false } } })
    nat-without-address     = { nat = { nodes = "empty" }, outbound = "userAssignedNATGateway" }

    manager-connects = merge(local.hub, { location = "uksouth", peerings = {}, manager = { deploys = "Connectivity" } })
    manager-routes   = { location = "ukwest", manager = { deploys = "Routing" } }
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
