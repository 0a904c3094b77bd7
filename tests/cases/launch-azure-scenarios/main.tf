terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.0"
    }
  }
}

provider "azurerm" {
  features {}
}

locals {
  location = "swedencentral"
  group    = "rg-launch"
  # Each cluster's size, outbound ports, and vault.
  plain = {
    tiny          = { size = "Standard_B1ms" }
    burstable     = { size = "Standard_B4ms" }
    odd-ports     = { ports = 1001 }
    prefix-ports  = { ports = 32000, prefix = true }
    key           = { vault = { purge = true, location = local.location, granted = true } }
    key-purgeable = { vault = { purge = false, location = local.location, granted = true } }
    key-abroad    = { vault = { purge = true, location = "uksouth", granted = true } }
    key-withheld  = { vault = { purge = true, location = local.location, granted = false } }
  }
  vaults = { for name, own in local.plain : name => own.vault if can(own.vault) }
  routed = { together = 1, ordered = 2, late-rules = 3 }
}

resource "azurerm_public_ip_prefix" "out" {
  name                = "out"
  location            = local.location
  resource_group_name = local.group
  prefix_length       = 30
}

resource "azurerm_key_vault" "this" {
  for_each                 = local.vaults
  name                     = "kv-${each.key}"
  location                 = each.value.location
  resource_group_name      = local.group
  tenant_id                = "22222222-2222-2222-2222-222222222222"
  sku_name                 = "standard"
  purge_protection_enabled = each.value.purge
}

resource "azurerm_key_vault_key" "this" {
  for_each     = local.vaults
  name         = "disks"
  key_vault_id = azurerm_key_vault.this[each.key].id
  key_type     = "RSA"
  key_size     = 2048
  key_opts     = ["wrapKey", "unwrapKey"]
}

resource "azurerm_disk_encryption_set" "this" {
  for_each            = local.vaults
  name                = each.key
  location            = local.location
  resource_group_name = local.group
  key_vault_key_id    = azurerm_key_vault_key.this[each.key].id

  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_role_assignment" "key" {
  for_each             = { for name, own in local.vaults : name => own if own.granted }
  scope                = azurerm_key_vault.this[each.key].id
  role_definition_name = "Key Vault Crypto Service Encryption User"
  principal_id         = azurerm_disk_encryption_set.this[each.key].identity[0].principal_id
}

resource "azurerm_kubernetes_cluster" "plain" {
  for_each               = local.plain
  name                   = each.key
  location               = local.location
  resource_group_name    = local.group
  dns_prefix             = each.key
  disk_encryption_set_id = can(each.value.vault) ? azurerm_disk_encryption_set.this[each.key].id : null

  default_node_pool {
    name       = "system"
    vm_size    = try(each.value.size, "Standard_D4ds_v5")
    node_count = 7
  }

  network_profile {
    network_plugin      = "azure"
    network_plugin_mode = "overlay"

    load_balancer_profile {
      outbound_ports_allocated = try(each.value.ports, 0)
      outbound_ip_prefix_ids   = can(each.value.prefix) ? [azurerm_public_ip_prefix.out.id] : null
    }
  }

  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_virtual_network" "main" {
  name                = "main"
  location            = local.location
  resource_group_name = local.group
  address_space       = ["10.40.0.0/16"]
}

resource "azurerm_subnet" "this" {
  for_each             = merge({ for name, n in local.routed : name => "10.40.${n}.0/24" }, { AzureFirewallSubnet = "10.40.0.0/26" })
  name                 = each.key
  resource_group_name  = local.group
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = [each.value]
}

resource "azurerm_public_ip" "firewall" {
  name                = "firewall"
  location            = local.location
  resource_group_name = local.group
  allocation_method   = "Static"
}

resource "azurerm_firewall" "main" {
  name                = "main"
  location            = local.location
  resource_group_name = local.group
  sku_name            = "AZFW_VNet"
  sku_tier            = "Standard"

  ip_configuration {
    name                 = "main"
    subnet_id            = azurerm_subnet.this["AzureFirewallSubnet"].id
    public_ip_address_id = azurerm_public_ip.firewall.id
  }
}

resource "azurerm_route_table" "nodes" {
  name                = "nodes"
  location            = local.location
  resource_group_name = local.group

  route {
    name                   = "default"
    address_prefix         = "0.0.0.0/0"
    next_hop_type          = "VirtualAppliance"
    next_hop_in_ip_address = azurerm_firewall.main.ip_configuration[0].private_ip_address
  }
}

resource "azurerm_subnet_route_table_association" "nodes" {
  for_each       = local.routed
  subnet_id      = azurerm_subnet.this[each.key].id
  route_table_id = azurerm_route_table.nodes.id
}

resource "azurerm_firewall_network_rule_collection" "early" {
  name                = "early"
  azure_firewall_name = azurerm_firewall.main.name
  resource_group_name = local.group
  priority            = 100
  action              = "Allow"

  rule {
    name                  = "out"
    source_addresses      = ["10.40.1.0/24", "10.40.2.0/24"]
    destination_addresses = ["*"]
    destination_ports     = ["*"]
    protocols             = ["Any"]
  }
}

resource "azurerm_firewall_network_rule_collection" "late" {
  name                = "late"
  azure_firewall_name = azurerm_firewall.main.name
  resource_group_name = local.group
  priority            = 200
  action              = "Allow"

  rule {
    name                  = "out"
    source_addresses      = ["10.40.3.0/24"]
    destination_addresses = ["*"]
    destination_ports     = ["*"]
    protocols             = ["Any"]
  }

  depends_on = [azurerm_kubernetes_cluster.late-rules]
}

resource "azurerm_kubernetes_cluster" "together" {
  name                = "together"
  location            = local.location
  resource_group_name = local.group
  dns_prefix          = "together"
  depends_on          = [azurerm_firewall.main]

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4ds_v5"
    node_count     = 2
    vnet_subnet_id = azurerm_subnet.this["together"].id
  }

  network_profile {
    network_plugin      = "azure"
    network_plugin_mode = "overlay"
    outbound_type       = "userDefinedRouting"
  }

  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_kubernetes_cluster" "ordered" {
  name                = "ordered"
  location            = local.location
  resource_group_name = local.group
  dns_prefix          = "ordered"
  depends_on          = [azurerm_subnet_route_table_association.nodes]

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4ds_v5"
    node_count     = 2
    vnet_subnet_id = azurerm_subnet.this["ordered"].id
  }

  network_profile {
    network_plugin      = "azure"
    network_plugin_mode = "overlay"
    outbound_type       = "userDefinedRouting"
  }

  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_kubernetes_cluster" "late-rules" {
  name                = "late-rules"
  location            = local.location
  resource_group_name = local.group
  dns_prefix          = "late-rules"
  depends_on          = [azurerm_subnet_route_table_association.nodes]

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4ds_v5"
    node_count     = 2
    vnet_subnet_id = azurerm_subnet.this["late-rules"].id
  }

  network_profile {
    network_plugin      = "azure"
    network_plugin_mode = "overlay"
    outbound_type       = "userDefinedRouting"
  }

  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_virtual_network" "crowded" {
  name                = "crowded"
  location            = local.location
  resource_group_name = local.group
  address_space       = ["10.50.0.0/16"]
}

resource "azurerm_subnet" "crowded" {
  for_each             = { wide = "10.50.8.0/22", within = "10.50.9.0/24", beside = "10.50.12.0/24" }
  name                 = each.key
  resource_group_name  = local.group
  virtual_network_name = azurerm_virtual_network.crowded.name
  address_prefixes     = [each.value]
}
