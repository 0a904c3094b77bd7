# Has the shape and the defaults of the Azure Verified Module for virtual networks.

terraform {
  required_providers {
    azapi = { source = "Azure/azapi" }
  }
}

variable "name" { type = string }
variable "parent_id" { type = string }
variable "address_space" { type = set(string) }

variable "dns_servers" {
  type    = object({ dns_servers = list(string) })
  default = null
}

variable "subnets" {
  type = map(object({
    name                              = string
    address_prefix                    = optional(string)
    address_prefixes                  = optional(list(string))
    default_outbound_access_enabled   = optional(bool, false)
    private_endpoint_network_policies = optional(string, "Enabled")
    route_table                       = optional(object({ id = optional(string) }))
    network_security_group            = optional(object({ id = string }))
  }))
}

resource "azapi_resource" "vnet" {
  type      = "Microsoft.Network/virtualNetworks@2024-07-01"
  name      = var.name
  parent_id = var.parent_id
  location  = "westeurope"
  body = {
    properties = {
      addressSpace = { addressPrefixes = var.address_space }
      dhcpOptions  = var.dns_servers == null ? null : { dnsServers = var.dns_servers.dns_servers }
      encryption   = null
    }
  }
}

resource "azapi_resource" "subnet" {
  for_each  = var.subnets
  type      = "Microsoft.Network/virtualNetworks/subnets@2024-07-01"
  name      = each.value.name
  parent_id = azapi_resource.vnet.id
  locks     = [azapi_resource.vnet.id]
  body = {
    properties = merge({
      addressPrefix         = each.value.address_prefix
      addressPrefixes       = each.value.address_prefixes
      defaultOutboundAccess = each.value.default_outbound_access_enabled
      delegations           = []
      natGateway            = null
      networkSecurityGroup  = each.value.network_security_group == null ? null : { id = each.value.network_security_group.id }
      routeTable            = each.value.route_table == null ? null : { id = each.value.route_table.id }
    }, { privateEndpointNetworkPolicies = each.value.private_endpoint_network_policies })
  }
}

output "resource_id" { value = azapi_resource.vnet.id }

output "subnets" {
  value = { for key, subnet in azapi_resource.subnet : key => { resource_id = subnet.id } }
}
