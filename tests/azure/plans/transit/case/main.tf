# The DNS server lives in a second spoke, so queries cross the hub's firewall.

variable "name" { type = string }

variable "with" {
  type = object({
    routed    = optional(set(string), ["spoke", "shared"])
    forwarded = optional(bool, true)
    parent    = optional(string)
    group     = optional(string)
  })
}

locals {
  spaces    = { hub = "10.0.0.0/16", spoke = "10.1.0.0/16", shared = "10.2.0.0/16" }
  peerings  = [["hub", "spoke"], ["spoke", "hub"], ["hub", "shared"], ["shared", "hub"]]
  elsewhere = "/subscriptions/55555555-5555-5555-5555-555555555555/resourceGroups/security/providers/Microsoft.Network"
}

resource "azurerm_virtual_network" "this" {
  for_each            = local.spaces
  name                = each.key
  location            = "westeurope"
  resource_group_name = var.name
  address_space       = [each.value]
}

resource "azurerm_virtual_network_dns_servers" "this" {
  virtual_network_id = azurerm_virtual_network.this["spoke"].id
  dns_servers        = [azurerm_network_interface.dns.private_ip_address]
}

resource "azurerm_subnet" "this" {
  for_each             = azurerm_virtual_network.this
  name                 = each.key == "hub" ? "AzureFirewallSubnet" : "default"
  resource_group_name  = var.name
  virtual_network_name = each.value.name
  address_prefixes     = [cidrsubnet(local.spaces[each.key], 6, 0)]
}

resource "azurerm_virtual_network_peering" "this" {
  for_each                  = { for pair in local.peerings : join("-", pair) => pair }
  name                      = each.key
  resource_group_name       = var.name
  virtual_network_name      = each.value[0]
  remote_virtual_network_id = azurerm_virtual_network.this[each.value[1]].id
  allow_forwarded_traffic   = each.value[0] != "shared" || var.with.forwarded
}

resource "azurerm_route_table" "this" {
  name                = "rt"
  location            = "westeurope"
  resource_group_name = var.name

  route {
    name                   = "default"
    address_prefix         = "0.0.0.0/0"
    next_hop_type          = "VirtualAppliance"
    next_hop_in_ip_address = azurerm_firewall.this.ip_configuration[0].private_ip_address
  }
}

resource "azurerm_subnet_route_table_association" "this" {
  for_each       = var.with.routed
  subnet_id      = azurerm_subnet.this[each.key].id
  route_table_id = azurerm_route_table.this.id
}

resource "azurerm_network_interface" "dns" {
  name                = "dns"
  location            = "westeurope"
  resource_group_name = var.name

  ip_configuration {
    name                          = "primary"
    subnet_id                     = azurerm_subnet.this["shared"].id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_public_ip" "this" {
  name                = "pip"
  location            = "westeurope"
  resource_group_name = var.name
  allocation_method   = "Static"
}

resource "azurerm_firewall_policy" "this" {
  name                = "afwp"
  location            = "westeurope"
  resource_group_name = var.name
  base_policy_id      = var.with.parent == null ? null : "${local.elsewhere}/${var.with.parent}"
}

resource "azurerm_firewall_policy_rule_collection_group" "this" {
  name               = "egress"
  firewall_policy_id = azurerm_firewall_policy.this.id
  priority           = 100

  network_rule_collection {
    name     = "spokes"
    priority = 100
    action   = "Allow"

    rule {
      name                  = "dns-and-web"
      protocols             = ["TCP", "UDP"]
      source_addresses      = var.with.group == null ? [local.spaces.spoke] : null
      source_ip_groups      = [for group in var.with.group[*] : "${local.elsewhere}/${group}"]
      destination_addresses = ["*"]
      destination_ports     = ["53", "443"]
    }
  }
}

resource "azurerm_firewall" "this" {
  name                = "afw"
  location            = "westeurope"
  resource_group_name = var.name
  sku_name            = "AZFW_VNet"
  sku_tier            = "Standard"
  firewall_policy_id  = azurerm_firewall_policy.this.id

  ip_configuration {
    name                 = "primary"
    subnet_id            = azurerm_subnet.this["hub"].id
    public_ip_address_id = azurerm_public_ip.this.id
  }
}

resource "azurerm_kubernetes_cluster" "this" {
  name                = var.name
  location            = "westeurope"
  resource_group_name = var.name
  dns_prefix          = "aks"

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4s_v5"
    vnet_subnet_id = azurerm_subnet.this["spoke"].id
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
