# The incident's hub and spoke in Resource Manager's own words. The cluster has the shape of the Azure
# Verified Module for AKS, whose body ignores changes to the version and the pools.

terraform {
  required_providers {
    azapi = { source = "Azure/azapi" }
  }
}

variable "name" { type = string }

variable "with" {
  type = object({
    routes        = optional(map(string), {})
    hub_link      = optional(bool, true)
    proxy         = optional(bool, true)
    fqdn_tags     = optional(list(string), ["AzureKubernetesService"])
    denied        = optional(string, "Sql")
    subnet_patch  = optional(string)
    node_prefix   = optional(string, "10.1.0.0/22")
    version       = optional(string, "1.32")
    node_count    = optional(number, 3)
    second_subnet = optional(bool, false)
    pod_blocks    = optional(string)
  })
}

locals {
  group    = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/rg-${var.name}"
  network  = "Microsoft.Network"
  firewall = azapi_resource.firewall.output.properties.ipConfigurations[0].properties.privateIPAddress
  vnets    = { hub = module.hub.resource_id, spoke = module.spoke.resource_id }
  pool = {
    name                = "system"
    count               = var.with.node_count
    vmSize              = "Standard_D4s_v5"
    enableAutoScaling   = null
    podIPAllocationMode = var.with.pod_blocks
    podSubnetID         = var.with.pod_blocks == null ? null : module.spoke.subnets["apps"].resource_id
    orchestratorVersion = var.with.version
    vnetSubnetID        = module.spoke.subnets["nodes"].resource_id
  }
  second_pool = merge(local.pool, { name = "apps", vnetSubnetID = module.spoke.subnets["apps"].resource_id })
}

module "hub" {
  source        = "./vnet"
  name          = "vnet-hub"
  parent_id     = local.group
  address_space = ["10.0.0.0/16"]
  subnets       = { firewall = { name = "AzureFirewallSubnet", address_prefix = "10.0.0.0/26" } }
}

module "spoke" {
  source        = "./vnet"
  name          = "vnet-spoke"
  parent_id     = local.group
  address_space = ["10.1.0.0/16"]
  dns_servers   = { dns_servers = [local.firewall] }
  subnets = {
    nodes = {
      name                   = "snet-nodes"
      address_prefixes       = [var.with.node_prefix]
      route_table            = { id = azapi_resource.routes.id }
      network_security_group = { id = azapi_resource.nsg.id }
    }
    apps = {
      name                              = "snet-apps"
      address_prefix                    = "10.1.4.0/22"
      private_endpoint_network_policies = "Disabled"
      route_table                       = { id = var.with.second_subnet ? azapi_resource.routes.id : null }
    }
  }
}

resource "azapi_update_resource" "subnet" {
  count       = var.with.subnet_patch == null ? 0 : 1
  type        = "${local.network}/virtualNetworks/subnets@2024-07-01"
  resource_id = module.spoke.subnets["nodes"].resource_id
  body        = jsonencode({ properties = { privateEndpointNetworkPolicies = var.with.subnet_patch } })
}

resource "azapi_resource" "peering" {
  for_each  = { hub = "spoke", spoke = "hub" }
  type      = "${local.network}/virtualNetworks/virtualNetworkPeerings@2024-07-01"
  name      = "to-${each.value}"
  parent_id = local.vnets[each.key]
  body = {
    properties = { remoteVirtualNetwork = { id = local.vnets[each.value] }, allowForwardedTraffic = true, peerCompleteVnets = true }
  }
}

# A body as azapi 1 wants it: a JSON string, here with a part that only apply knows.
resource "azapi_resource" "routes" {
  type      = "${local.network}/routeTables@2024-07-01"
  name      = "rt-nodes"
  parent_id = local.group
  location  = "westeurope"
  body = jsonencode({
    properties = {
      disableBgpRoutePropagation = true
      routes = concat(
        [{ name = "default", properties = { addressPrefix = "0.0.0.0/0", nextHopType = "VirtualAppliance", nextHopIpAddress = local.firewall } }],
        [for prefix, hop in var.with.routes : { name = lower(hop), properties = { addressPrefix = prefix, nextHopType = hop, nextHopIpAddress = null } }],
      )
    }
  })
}

resource "azapi_resource" "nsg" {
  type      = "${local.network}/networkSecurityGroups@2024-07-01"
  name      = "nsg-nodes"
  parent_id = local.group
  location  = "westeurope"
  body = jsonencode({
    properties = {
      securityRules = [{
        name = "deny"
        properties = {
          priority            = 100, direction = "Outbound", access = "Deny", protocol = "*"
          sourceAddressPrefix = "*", sourcePortRange = "*", destinationAddressPrefix = var.with.denied, destinationPortRange = "*"
        }
      }]
    }
  })
}

resource "azapi_resource" "address" {
  type      = "${local.network}/publicIPAddresses@2024-07-01"
  name      = "pip"
  parent_id = local.group
  location  = "westeurope"
  body      = { sku = { name = "Standard" }, properties = { publicIPAllocationMethod = "Static" } }
}

resource "azapi_resource" "policy" {
  type      = "${local.network}/firewallPolicies@2024-07-01"
  name      = "afwp"
  parent_id = local.group
  location  = "westeurope"
  body      = { properties = { sku = { tier = "Standard" }, dnsSettings = { enableProxy = var.with.proxy } } }
}

resource "azapi_resource" "rules" {
  type      = "${local.network}/firewallPolicies/ruleCollectionGroups@2024-07-01"
  name      = "egress"
  parent_id = azapi_resource.policy.id
  body = {
    properties = {
      priority = 100
      ruleCollections = [
        {
          name  = "time", priority = 100, ruleCollectionType = "FirewallPolicyFilterRuleCollection", action = { type = "Allow" }
          rules = [{ name = "ntp", ruleType = "NetworkRule", ipProtocols = ["UDP"], sourceAddresses = ["*"], destinationAddresses = ["*"], destinationPorts = ["123"] }]
        },
        {
          name  = "aks", priority = 200, ruleCollectionType = "FirewallPolicyFilterRuleCollection", action = { type = "Allow" }
          rules = [{ name = "tag", ruleType = "ApplicationRule", protocols = [{ protocolType = "Https", port = 443 }], sourceAddresses = ["*"], fqdnTags = var.with.fqdn_tags }]
        },
      ]
    }
  }
}

resource "azapi_resource" "firewall" {
  type                   = "${local.network}/azureFirewalls@2024-07-01"
  name                   = "afw"
  parent_id              = local.group
  location               = "westeurope"
  response_export_values = ["properties.ipConfigurations"]
  body = {
    properties = {
      sku            = { name = "AZFW_VNet", tier = "Standard" }
      firewallPolicy = { id = azapi_resource.policy.id }
      ipConfigurations = [{
        name       = "primary"
        properties = { subnet = { id = module.hub.subnets["firewall"].resource_id }, publicIPAddress = { id = azapi_resource.address.id } }
      }]
    }
  }
}

resource "azapi_resource" "zone" {
  type      = "${local.network}/privateDnsZones@2024-06-01"
  name      = "privatelink.westeurope.azmk8s.io"
  parent_id = local.group
  location  = "global"
}

resource "azapi_resource" "link" {
  count     = var.with.hub_link ? 1 : 0
  type      = "${local.network}/privateDnsZones/virtualNetworkLinks@2024-06-01"
  name      = "hub"
  parent_id = azapi_resource.zone.id
  location  = "global"
  body      = { properties = { registrationEnabled = false, virtualNetwork = { id = local.vnets.hub } } }
}

resource "azapi_resource" "identity" {
  type      = "Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31"
  name      = "id-aks"
  parent_id = local.group
  location  = "westeurope"
}

resource "azapi_resource" "role" {
  type      = "Microsoft.Authorization/roleAssignments@2022-04-01"
  name      = uuidv5("url", local.group)
  parent_id = local.group
  body = {
    properties = {
      principalId      = try(azapi_resource.identity.output.properties.principalId, null)
      roleDefinitionId = "/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c"
    }
  }
}

resource "azapi_resource" "cluster" {
  type                 = "Microsoft.ContainerService/managedClusters@2026-03-01"
  name                 = var.name
  parent_id            = local.group
  location             = "westeurope"
  ignore_null_property = true
  body = {
    properties = {
      for key, value in {
        kubernetesVersion      = var.with.version
        agentPoolProfiles      = concat([local.pool], var.with.second_subnet ? [local.second_pool] : [])
        apiServerAccessProfile = { enablePrivateCluster = true, privateDNSZone = azapi_resource.zone.id, authorizedIPRanges = null }
        networkProfile         = { networkPlugin = "azure", outboundType = "userDefinedRouting", serviceCidr = "172.20.0.0/16", dnsServiceIP = "172.20.0.10" }
        httpProxyConfig        = null
      } : key => value if value != null
    }
  }

  identity {
    type         = "UserAssigned"
    identity_ids = [azapi_resource.identity.id]
  }

  lifecycle {
    ignore_changes = [body.properties.agentPoolProfiles, body.properties.kubernetesVersion]
  }
}

resource "azapi_update_resource" "version" {
  type      = azapi_resource.cluster.type
  name      = var.name
  parent_id = local.group
  body      = { properties = { kubernetesVersion = var.with.version } }
  locks     = [azapi_resource.cluster.id]
}

resource "azapi_update_resource" "default_pool" {
  type      = "Microsoft.ContainerService/managedClusters/agentpools@2026-01-02-preview"
  name      = local.pool.name
  parent_id = azapi_resource.cluster.id
  body      = { properties = { for key, value in local.pool : key => value if value != null && key != "name" } }
}
