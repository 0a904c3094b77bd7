variable "name" { type = string }

variable "with" {
  type = object({
    private          = optional(bool, false)
    inline           = optional(bool, false)
    routes           = optional(map(string), {})
    policies_enabled = optional(bool)
    enforce          = optional(bool)
    public_ips       = optional(bool, false)
    ranges           = optional(list(string))
    max_count        = optional(number, 3)
  })
}

locals {
  subnet_id = var.with.inline ? "${azurerm_virtual_network.this.id}/subnets/nodes" : azurerm_subnet.this[0].id
}

resource "azurerm_virtual_network" "this" {
  name                = "vnet"
  location            = "West Europe"
  resource_group_name = var.name
  address_space       = ["10.1.0.0/16"]

  dynamic "subnet" {
    for_each = var.with.inline ? ["nodes"] : []
    content {
      name           = subnet.value
      address_prefix = "10.1.0.0/22"
    }
  }
}

resource "azurerm_subnet" "this" {
  count                                          = var.with.inline ? 0 : 1
  name                                           = "nodes"
  resource_group_name                            = var.name
  virtual_network_name                           = azurerm_virtual_network.this.name
  address_prefixes                               = ["10.1.0.0/22"]
  private_endpoint_network_policies_enabled      = var.with.policies_enabled
  enforce_private_link_endpoint_network_policies = var.with.enforce
}

resource "azurerm_route_table" "this" {
  name                          = "rt"
  location                      = "West Europe"
  resource_group_name           = var.name
  disable_bgp_route_propagation = true

  route = [
    for prefix, hop in var.with.routes : { name = hop, address_prefix = prefix, next_hop_type = hop, next_hop_in_ip_address = null }
  ]
}

resource "azurerm_subnet_route_table_association" "this" {
  subnet_id      = local.subnet_id
  route_table_id = azurerm_route_table.this.id
}

resource "azurerm_kubernetes_cluster" "this" {
  name                            = var.name
  location                        = "West Europe"
  resource_group_name             = var.name
  dns_prefix                      = "aks"
  private_cluster_enabled         = var.with.private
  api_server_authorized_ip_ranges = var.with.ranges

  default_node_pool {
    name                  = "system"
    vm_size               = "Standard_D4s_v5"
    vnet_subnet_id        = local.subnet_id
    enable_auto_scaling   = true
    enable_node_public_ip = var.with.public_ips
    min_count             = 1
    max_count             = var.with.max_count
  }

  network_profile {
    network_plugin = "azure"
  }

  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_role_assignment" "this" {
  scope                = local.subnet_id
  role_definition_name = "Network Contributor"
  principal_id         = azurerm_kubernetes_cluster.this.identity[0].principal_id
}
