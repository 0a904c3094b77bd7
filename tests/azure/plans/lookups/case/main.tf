# A cluster, or a pool of an existing one, in a network that ../existing manages.

variable "name" { type = string }

variable "with" {
  type = object({
    reads        = optional(set(string), [])
    subscription = optional(string, "11111111-1111-1111-1111-111111111111")
    nodes        = optional(number, 3)
    version      = optional(string)
  })
}

locals {
  group     = "rg-${var.name}"
  read      = { for what in ["spoke", "routes", "nsg", "hub", "cluster"] : what => contains(var.with.reads, what) ? 1 : 0 }
  vnet_id   = "/subscriptions/${var.with.subscription}/resourceGroups/${local.group}/providers/Microsoft.Network/virtualNetworks/vnet-spoke-${var.name}"
  subnet_id = try(data.azurerm_subnet.nodes[0].id, "${local.vnet_id}/subnets/nodes-${var.name}")
}

data "azurerm_virtual_network" "this" {
  for_each            = setintersection(var.with.reads, ["spoke", "hub"])
  name                = "vnet-${each.key}-${var.name}"
  resource_group_name = local.group
}

data "azurerm_subnet" "nodes" {
  count                = local.read.spoke
  name                 = "nodes-${var.name}"
  virtual_network_name = "vnet-spoke-${var.name}"
  resource_group_name  = local.group
}

data "azurerm_subnet" "other" {
  for_each             = { for what, name in { cluster = "workers-${var.name}", hub = "AzureFirewallSubnet" } : what => name if local.read[what] == 1 }
  name                 = each.value
  virtual_network_name = each.key == "hub" ? "vnet-hub-${var.name}" : "vnet-spoke-${var.name}"
  resource_group_name  = local.group
}

data "azurerm_route_table" "this" {
  count               = local.read.routes
  name                = "rt-nodes-${var.name}"
  resource_group_name = local.group
}

data "azurerm_network_security_group" "this" {
  count               = local.read.nsg
  name                = "nsg-nodes-${var.name}"
  resource_group_name = local.group
}

data "azurerm_firewall" "this" {
  count               = local.read.hub
  name                = "afw-${var.name}"
  resource_group_name = local.group
}

data "azurerm_firewall_policy" "this" {
  count               = local.read.hub
  name                = "afwp-${var.name}"
  resource_group_name = local.group
}

data "azurerm_kubernetes_cluster" "this" {
  count               = local.read.cluster
  name                = var.name
  resource_group_name = local.group
}

resource "azurerm_kubernetes_cluster_node_pool" "this" {
  count                 = local.read.cluster
  name                  = "user"
  kubernetes_cluster_id = data.azurerm_kubernetes_cluster.this[0].id
  vm_size               = "Standard_D4s_v5"
  node_count            = var.with.nodes
  orchestrator_version  = var.with.version
  vnet_subnet_id        = data.azurerm_subnet.other["cluster"].id
}

resource "azurerm_kubernetes_cluster" "this" {
  count                   = 1 - local.read.cluster
  name                    = var.name
  location                = "westeurope"
  resource_group_name     = local.group
  dns_prefix              = "aks"
  private_cluster_enabled = true

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4s_v5"
    vnet_subnet_id = local.subnet_id
  }

  network_profile {
    network_plugin = "azure"
    service_cidr   = "172.20.0.0/16"
    dns_service_ip = "172.20.0.10"
  }

  identity {
    type = "SystemAssigned"
  }
}
