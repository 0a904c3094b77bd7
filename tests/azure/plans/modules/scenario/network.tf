locals {
  layout = {
    nodes    = { vnet = "spoke", name = "nodes-${var.name}", prefix = "10.1.0.0/22" }
    workers  = { vnet = "spoke", name = "workers-${var.name}", prefix = "10.1.4.0/22" }
    pods     = { vnet = "spoke", name = "pods-${var.name}", prefix = "10.1.8.0/22", delegation = local.aks }
    api      = { vnet = "spoke", name = "api-${var.name}", prefix = "10.1.12.0/28", delegation = local.aks }
    links    = { vnet = "spoke", name = "links-${var.name}", prefix = "10.1.13.0/24" }
    firewall = { vnet = "hub", name = "AzureFirewallSubnet", prefix = "10.0.0.0/26" }
    gateway  = { vnet = "hub", name = "GatewaySubnet", prefix = "10.0.1.0/27" }
    vm       = { vnet = "hub", name = "vm-${var.name}", prefix = "10.0.2.0/24" }
    inbound  = { vnet = "hub", name = "in-${var.name}", prefix = "10.0.3.0/28", delegation = local.resolvers }
    outbound = { vnet = "hub", name = "out-${var.name}", prefix = "10.0.3.16/28", delegation = local.resolvers }
  }
  aks       = "Microsoft.ContainerService/managedClusters"
  resolvers = "Microsoft.Network/dnsResolvers"

  used = concat(keys(var.with.subnets), [for pool in var.with.pools : pool.subnet], compact([
    "nodes",
    var.with.integrated ? "api" : "",
    var.with.registry != null ? "links" : "",
    var.with.firewall != null && var.with.wan == null ? "firewall" : "",
    var.with.gateway != null ? "gateway" : "",
    var.with.vm != null ? "vm" : "",
    var.with.resolver ? "inbound" : "",
    var.with.ruleset != null ? "outbound" : "",
  ]))
  subnets = {
    for key in toset(local.used) : key => merge(
      local.layout[key],
      { for name, value in try(var.with.subnets[key], {}) : name => value if value != null },
    )
  }
  vnets = toset([for subnet in local.subnets : subnet.vnet])
  other = { hub = "spoke", spoke = "hub" }
  routes = merge([
    for subnet, routes in var.with.routes : {
      for name, route in routes : "${subnet}.${name}" => { subnet = subnet, name = name, prefix = route[0], hop = route[1] }
    }
  ]...)
  hop_types = ["Internet", "None", "VnetLocal", "VirtualNetworkGateway"]

  servers = merge(
    { for endpoint in azurerm_private_dns_resolver_inbound_endpoint.this : "resolver" => endpoint.ip_configurations[0].private_ip_address },
    { for nic in azurerm_network_interface.this : "nic" => nic.private_ip_address },
    { for vm in azurerm_linux_virtual_machine.this : "vm" => vm.private_ip_address },
  )
  addresses = merge(local.servers, {
    for firewall in azurerm_firewall.this : "firewall" => (
      var.with.wan == null ? firewall.ip_configuration[0].private_ip_address : firewall.virtual_hub[0].private_ip_address
    )
  })

  group    = azurerm_resource_group.this.name
  location = azurerm_resource_group.this.location
}

resource "azurerm_resource_group" "this" {
  name     = "rg-${var.name}"
  location = var.with.location
}

resource "azurerm_virtual_network" "this" {
  for_each                       = local.vnets
  name                           = "vnet-${each.key}-${var.name}"
  location                       = local.location
  resource_group_name            = local.group
  address_space                  = each.key == "hub" ? var.with.hub_space : var.with.spoke_space
  private_endpoint_vnet_policies = var.with.basic_vnet ? "Basic" : null

  dynamic "encryption" {
    for_each = var.with.encrypted ? [1] : []
    content {
      enforcement = "AllowUnencrypted"
    }
  }
}

resource "azurerm_subnet" "this" {
  for_each                          = local.subnets
  name                              = each.value.name
  resource_group_name               = local.group
  virtual_network_name              = azurerm_virtual_network.this[each.value.vnet].name
  address_prefixes                  = [each.value.prefix]
  private_endpoint_network_policies = try(each.value.policies, null)
  default_outbound_access_enabled   = try(each.value.default_outbound, null)
  service_endpoints                 = try(each.value.endpoints, null)

  dynamic "delegation" {
    for_each = compact([try(each.value.delegation, "")])
    content {
      name = "delegation"
      service_delegation {
        name = delegation.value
      }
    }
  }
}

resource "azurerm_virtual_network_peering" "this" {
  for_each                     = { for vnet, half in var.with.peerings : vnet => half if length(local.vnets) == 2 }
  name                         = "to-${local.other[each.key]}"
  resource_group_name          = local.group
  virtual_network_name         = azurerm_virtual_network.this[each.key].name
  remote_virtual_network_id    = azurerm_virtual_network.this[local.other[each.key]].id
  allow_virtual_network_access = each.value.access
  allow_forwarded_traffic      = each.value.forwarded
  allow_gateway_transit        = each.value.transit
  use_remote_gateways          = each.value.remote_gateway

  peer_complete_virtual_networks_enabled = each.value.only == null
  local_subnet_names                     = try([azurerm_subnet.this[each.value.only[0]].name], null)
  remote_subnet_names                    = try([azurerm_subnet.this[each.value.only[1]].name], null)
}

resource "azurerm_route_table" "this" {
  for_each                      = var.with.routes
  name                          = "rt-${each.key}-${var.name}"
  location                      = local.location
  resource_group_name           = local.group
  bgp_route_propagation_enabled = var.with.propagate
}

resource "azurerm_route" "this" {
  for_each               = local.routes
  name                   = each.value.name
  resource_group_name    = local.group
  route_table_name       = azurerm_route_table.this[each.value.subnet].name
  address_prefix         = each.value.prefix
  next_hop_type          = contains(local.hop_types, each.value.hop) ? each.value.hop : "VirtualAppliance"
  next_hop_in_ip_address = contains(local.hop_types, each.value.hop) ? null : lookup(local.addresses, each.value.hop, each.value.hop)
}

resource "azurerm_subnet_route_table_association" "this" {
  for_each       = azurerm_route_table.this
  subnet_id      = azurerm_subnet.this[each.key].id
  route_table_id = each.value.id
}

resource "azurerm_public_ip" "this" {
  for_each = toset(concat(
    [for index in range(var.with.wan == null ? try(var.with.firewall.public_ips, 0) : 0) : "firewall${index}"],
    contains(values(var.with.nat), "ip") ? ["nat"] : [],
    var.with.gateway != null ? ["gateway"] : [],
  ))
  name                = "pip-${each.key}"
  location            = local.location
  resource_group_name = local.group
  allocation_method   = "Static"
}

resource "azurerm_public_ip_prefix" "this" {
  count               = contains(values(var.with.nat), "prefix") || anytrue(values(var.with.pools)[*].public_ips) ? 1 : 0
  name                = "ippre"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_nat_gateway" "this" {
  for_each            = var.with.nat
  name                = "ng-${each.key}"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_nat_gateway_public_ip_association" "this" {
  for_each             = { for subnet, kind in var.with.nat : subnet => kind if kind == "ip" }
  nat_gateway_id       = azurerm_nat_gateway.this[each.key].id
  public_ip_address_id = azurerm_public_ip.this["nat"].id
}

resource "azurerm_nat_gateway_public_ip_prefix_association" "this" {
  for_each            = { for subnet, kind in var.with.nat : subnet => kind if kind == "prefix" }
  nat_gateway_id      = azurerm_nat_gateway.this[each.key].id
  public_ip_prefix_id = one(azurerm_public_ip_prefix.this[*].id)
}

resource "azurerm_subnet_nat_gateway_association" "this" {
  for_each       = azurerm_nat_gateway.this
  subnet_id      = azurerm_subnet.this[each.key].id
  nat_gateway_id = each.value.id
}

resource "azurerm_virtual_network_gateway" "this" {
  count               = var.with.gateway == null ? 0 : 1
  name                = "vgw"
  location            = local.location
  resource_group_name = local.group
  type                = var.with.gateway
  sku                 = var.with.gateway == "Vpn" ? "VpnGw1AZ" : "ErGw1AZ"

  ip_configuration {
    subnet_id            = azurerm_subnet.this["gateway"].id
    public_ip_address_id = var.with.gateway == "Vpn" ? azurerm_public_ip.this["gateway"].id : null
  }
}

resource "azurerm_network_interface" "this" {
  count                 = var.with.vm == null ? 0 : 1
  name                  = "nic"
  location              = local.location
  resource_group_name   = local.group
  ip_forwarding_enabled = var.with.vm.forwards

  ip_configuration {
    name                          = "primary"
    subnet_id                     = azurerm_subnet.this["vm"].id
    private_ip_address_allocation = var.with.vm.address == null ? "Dynamic" : "Static"
    private_ip_address            = var.with.vm.address
  }
}

resource "azurerm_linux_virtual_machine" "this" {
  count                           = contains(coalesce(var.with.dns_servers, []), "vm") ? 1 : 0
  name                            = "vm"
  location                        = local.location
  resource_group_name             = local.group
  size                            = "Standard_B2s"
  network_interface_ids           = azurerm_network_interface.this[*].id
  admin_username                  = "operator"
  admin_password                  = "Not-a-real-secret-1"
  disable_password_authentication = false

  os_disk {
    caching              = "None"
    storage_account_type = "Standard_LRS"
  }

  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = "latest"
  }
}

resource "azurerm_virtual_wan" "this" {
  count               = var.with.wan == null ? 0 : 1
  name                = "vwan"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_virtual_hub" "this" {
  count               = length(azurerm_virtual_wan.this)
  name                = "vhub"
  location            = local.location
  resource_group_name = local.group
  virtual_wan_id      = azurerm_virtual_wan.this[0].id
  address_prefix      = "10.100.0.0/23"
}

resource "azurerm_virtual_hub_connection" "this" {
  for_each                  = { for key, vnet in azurerm_virtual_network.this : key => vnet if var.with.wan != null }
  name                      = each.key
  virtual_hub_id            = azurerm_virtual_hub.this[0].id
  remote_virtual_network_id = each.value.id
  internet_security_enabled = var.with.wan.internet_security
}

resource "azurerm_virtual_hub_routing_intent" "this" {
  count          = length(try(var.with.wan.intent, [])) > 0 ? 1 : 0
  name           = "intent"
  virtual_hub_id = azurerm_virtual_hub.this[0].id

  dynamic "routing_policy" {
    for_each = var.with.wan.intent
    content {
      name         = routing_policy.value
      destinations = [routing_policy.value]
      next_hop     = azurerm_firewall.this[0].id
    }
  }
}
