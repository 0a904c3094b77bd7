# One healthy cluster. Each variable grows one kind of entry, and none but `public_denies` bears on the verdict.

terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "~> 4.0" }
  }
}

variable "firewall_destinations" { default = 0 }
variable "firewall_sources" { default = 0 }
variable "security_rules" { default = 0 }
variable "public_denies" { default = 0 }
variable "routes" { default = 0 }
variable "subnets" { default = 0 }
variable "pools" { default = 0 }

locals {
  location = "westeurope"
  group    = "rg-limits"
  nodes    = "10.1.0.0/17"

  # `range` stops at 1,024.
  counts  = { destinations = var.firewall_destinations, sources = var.firewall_sources }
  numbers = { for key, count in local.counts : key => [for pair in setproduct(range(ceil(count / 100)), range(100)) : pair[0] * 100 + pair[1]] }
}

resource "azurerm_virtual_network" "main" {
  name                = "vnet-limits"
  location            = local.location
  resource_group_name = local.group
  address_space       = ["10.1.0.0/16", "10.2.0.0/16"]
}

resource "azurerm_subnet" "main" {
  for_each = { nodes = local.nodes, AzureFirewallSubnet = "10.1.128.0/26" }

  name                 = each.key
  resource_group_name  = local.group
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = [each.value]
}

resource "azurerm_subnet" "other" {
  count = var.subnets

  name                 = "other-${count.index}"
  resource_group_name  = local.group
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = [cidrsubnet("10.2.0.0/16", 12, count.index)]
}

resource "azurerm_public_ip" "firewall" {
  name                = "pip-limits"
  location            = local.location
  resource_group_name = local.group
  allocation_method   = "Static"
}

resource "azurerm_firewall_policy" "main" {
  name                = "afwp-limits"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_firewall_policy_rule_collection_group" "main" {
  name               = "egress"
  firewall_policy_id = azurerm_firewall_policy.main.id
  priority           = 100

  network_rule_collection {
    name     = "allowed"
    priority = 100
    action   = "Allow"

    dynamic "rule" {
      for_each = local.numbers.destinations
      content {
        name                  = "to-${rule.value}"
        protocols             = ["TCP"]
        source_addresses      = ["10.0.0.0/8"]
        destination_addresses = [cidrsubnet("20.0.0.0/8", 16, rule.value * 2)]
        destination_ports     = ["443"]
      }
    }

    dynamic "rule" {
      for_each = local.numbers.sources
      content {
        name                  = "from-${rule.value}"
        protocols             = ["TCP"]
        source_addresses      = [cidrhost(local.nodes, 4 + rule.value * 2)]
        destination_addresses = ["*"]
        destination_ports     = ["443"]
      }
    }

    rule {
      name                  = "nodes"
      protocols             = ["Any"]
      source_addresses      = [local.nodes]
      destination_addresses = ["*"]
      destination_ports     = ["*"]
    }
  }
}

resource "azurerm_firewall" "main" {
  name                = "afw-limits"
  location            = local.location
  resource_group_name = local.group
  sku_name            = "AZFW_VNet"
  sku_tier            = "Standard"
  firewall_policy_id  = azurerm_firewall_policy.main.id

  ip_configuration {
    name                 = "primary"
    subnet_id            = azurerm_subnet.main["AzureFirewallSubnet"].id
    public_ip_address_id = azurerm_public_ip.firewall.id
  }
}

resource "azurerm_route_table" "nodes" {
  name                = "rt-limits"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_route" "to_firewall" {
  count = 1 + var.routes

  name                   = "route-${count.index}"
  resource_group_name    = local.group
  route_table_name       = azurerm_route_table.nodes.name
  address_prefix         = count.index == 0 ? "0.0.0.0/0" : cidrsubnet("20.0.0.0/8", 16, count.index * 2)
  next_hop_type          = "VirtualAppliance"
  next_hop_in_ip_address = azurerm_firewall.main.ip_configuration[0].private_ip_address
}

resource "azurerm_network_security_group" "nodes" {
  name                = "nsg-limits"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_network_security_rule" "nodes" {
  count = var.security_rules + var.public_denies

  name                        = "rule-${count.index}"
  resource_group_name         = local.group
  network_security_group_name = azurerm_network_security_group.nodes.name
  priority                    = 100 + count.index
  direction                   = "Outbound"
  access                      = count.index < var.public_denies ? "Deny" : "Allow"
  protocol                    = "Tcp"
  source_address_prefix       = count.index < var.public_denies ? "*" : cidrhost(local.nodes, 4 + count.index)
  source_port_range           = "*"
  destination_address_prefix  = count.index < var.public_denies ? cidrsubnet("20.0.0.0/8", 12, count.index * 2) : "*"
  destination_port_range      = "443"
}

resource "azurerm_subnet_route_table_association" "nodes" {
  subnet_id      = azurerm_subnet.main["nodes"].id
  route_table_id = azurerm_route_table.nodes.id
}

resource "azurerm_subnet_network_security_group_association" "nodes" {
  subnet_id                 = azurerm_subnet.main["nodes"].id
  network_security_group_id = azurerm_network_security_group.nodes.id
}

resource "azurerm_kubernetes_cluster" "main" {
  name                    = "aks-limits"
  location                = local.location
  resource_group_name     = local.group
  dns_prefix              = "limits"
  private_cluster_enabled = true

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4ds_v5"
    node_count     = 3
    vnet_subnet_id = azurerm_subnet.main["nodes"].id
  }

  identity {
    type = "SystemAssigned"
  }

  network_profile {
    network_plugin = "azure"
    outbound_type  = "userDefinedRouting"
  }

  depends_on = [
    azurerm_firewall_policy_rule_collection_group.main,
    azurerm_route.to_firewall,
    azurerm_subnet_route_table_association.nodes,
  ]
}

resource "azurerm_kubernetes_cluster_node_pool" "more" {
  count = var.pools

  name                  = "pool${count.index}"
  kubernetes_cluster_id = azurerm_kubernetes_cluster.main.id
  vm_size               = "Standard_D4ds_v5"
  node_count            = 3
  vnet_subnet_id        = azurerm_subnet.main["nodes"].id
}
