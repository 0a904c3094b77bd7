variable "name" { type = string }

variable "with" {
  type = object({ policies = optional(string, "Disabled"), zone = optional(string, "corp.example") })
}

resource "azurerm_virtual_network" "this" {
  name                = "vnet"
  location            = "westeurope"
  resource_group_name = var.name
  address_space       = ["10.1.0.0/16"]
}

resource "azurerm_route_table" "this" {
  name                = "rt"
  location            = "westeurope"
  resource_group_name = var.name
}

resource "azurerm_route" "local" {
  name                = "local"
  resource_group_name = var.name
  route_table_name    = azurerm_route_table.this.name
  address_prefix      = "10.1.0.0/16"
  next_hop_type       = "VnetLocal"
}

resource "azurerm_subnet" "this" {
  name                              = "nodes"
  resource_group_name               = var.name
  virtual_network_name              = azurerm_virtual_network.this.name
  address_prefixes                  = ["10.1.0.0/22"]
  private_endpoint_network_policies = var.with.policies
  route_table_id_wo                 = azurerm_route_table.this.id
  route_table_id_wo_version         = 1

  service_endpoint {
    service = "Microsoft.KeyVault"
  }
}

resource "azurerm_private_dns_zone" "this" {
  name                = var.with.zone
  resource_group_name = var.name
}

resource "azurerm_private_dns_zone_virtual_network_link" "this" {
  name                = "link"
  private_dns_zone_id = azurerm_private_dns_zone.this.id
  virtual_network_id  = azurerm_virtual_network.this.id
}

resource "azurerm_private_dns_a_record" "this" {
  name                = "intranet"
  private_dns_zone_id = azurerm_private_dns_zone.this.id
  ttl                 = 300
  records             = ["10.1.9.9"]
}

resource "azurerm_kubernetes_cluster" "this" {
  name                    = var.name
  location                = "westeurope"
  resource_group_name     = var.name
  dns_prefix              = "aks"
  private_cluster_enabled = var.with.policies == "Enabled"

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4s_v5"
    vnet_subnet_id = azurerm_subnet.this.id
  }

  identity {
    type = "SystemAssigned"
  }
}
