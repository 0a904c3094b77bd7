# Names that only apply knows. The two VNets have one name and one group's name, in two subscriptions.

terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", configuration_aliases = [azurerm.hub] }
  }
}

variable "name" { type = string }

variable "with" {
  type = object({ cut = optional(bool, false), local_route = optional(bool, false), late_link = optional(bool, false) })
}

resource "terraform_data" "random" {}

locals {
  # Naming modules cut a name to its type's limit, which leaves nothing of it known.
  suffix = var.with.cut ? substr("${var.name}-${terraform_data.random.id}", 0, 40) : "${var.name}-${terraform_data.random.id}"
}

resource "azurerm_resource_group" "this" {
  name     = "rg-${local.suffix}"
  location = "westeurope"
}

resource "azurerm_virtual_network" "hub" {
  provider            = azurerm.hub
  name                = "vnet-${local.suffix}"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.this.name
  address_space       = ["10.0.0.0/16"]

  subnet {
    name             = "dns"
    address_prefixes = ["10.0.0.0/24"]
  }
}

resource "azurerm_network_interface" "dns" {
  provider            = azurerm.hub
  name                = "nic-${local.suffix}"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.this.name

  ip_configuration {
    name                          = "primary"
    subnet_id                     = one(azurerm_virtual_network.hub.subnet[*].id)
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_virtual_network" "spoke" {
  name                = "vnet-${local.suffix}"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.this.name
  address_space       = ["10.1.0.0/16"]
  dns_servers         = var.with.late_link ? azurerm_network_interface.dns.private_ip_addresses : null
}

resource "azurerm_virtual_network_peering" "hub" {
  provider                  = azurerm.hub
  name                      = "to-spoke"
  resource_group_name       = azurerm_virtual_network.hub.resource_group_name
  virtual_network_name      = azurerm_virtual_network.hub.name
  remote_virtual_network_id = azurerm_virtual_network.spoke.id
}

resource "azurerm_virtual_network_peering" "spoke" {
  name                      = "to-hub"
  resource_group_name       = azurerm_virtual_network.spoke.resource_group_name
  virtual_network_name      = azurerm_virtual_network.spoke.name
  remote_virtual_network_id = azurerm_virtual_network.hub.id
}

resource "azurerm_subnet" "nodes" {
  name                              = "snet-${local.suffix}"
  resource_group_name               = azurerm_resource_group.this.name
  virtual_network_name              = azurerm_virtual_network.spoke.name
  address_prefixes                  = ["10.1.0.0/22"]
  private_endpoint_network_policies = "Enabled"
}

data "azurerm_subnet" "nodes" {
  name                 = azurerm_subnet.nodes.name
  virtual_network_name = azurerm_virtual_network.spoke.name
  resource_group_name  = azurerm_resource_group.this.name
}

data "azurerm_resource_group" "this" {
  name = azurerm_resource_group.this.name
}

resource "azurerm_route_table" "this" {
  name                = "rt-${local.suffix}"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.this.name
}

resource "azurerm_route" "local" {
  count               = var.with.local_route ? 1 : 0
  name                = "local"
  resource_group_name = azurerm_resource_group.this.name
  route_table_name    = azurerm_route_table.this.name
  address_prefix      = one(azurerm_virtual_network.spoke.address_space)
  next_hop_type       = "VnetLocal"
}

resource "azurerm_subnet_route_table_association" "this" {
  subnet_id      = azurerm_subnet.nodes.id
  route_table_id = azurerm_route_table.this.id
}

resource "azurerm_kubernetes_cluster" "this" {
  name                    = "aks-${local.suffix}"
  location                = data.azurerm_resource_group.this.location
  resource_group_name     = data.azurerm_resource_group.this.name
  dns_prefix              = "aks"
  private_cluster_enabled = true

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4s_v5"
    vnet_subnet_id = data.azurerm_subnet.nodes.id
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

resource "azurerm_role_assignment" "this" {
  scope                = azurerm_resource_group.this.id
  role_definition_name = "Network Contributor"
  principal_id         = azurerm_kubernetes_cluster.this.identity[0].principal_id
}

resource "azurerm_private_dns_zone_virtual_network_link" "hub" {
  count                 = var.with.late_link ? 1 : 0
  name                  = "hub"
  resource_group_name   = azurerm_kubernetes_cluster.this.node_resource_group
  private_dns_zone_name = regex("^[^.]+\\.(.+)$", azurerm_kubernetes_cluster.this.private_fqdn)[0]
  virtual_network_id    = azurerm_virtual_network.hub.id
}
