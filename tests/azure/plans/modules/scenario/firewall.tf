locals {
  has_firewall = var.with.firewall == null ? 0 : 1
  is_classic   = try(var.with.firewall.classic, false)
  has_policy   = local.is_classic ? 0 : local.has_firewall
  has_parent   = anytrue(concat(values(var.with.rules)[*].parent, [try(var.with.firewall.parent_proxy, false)]))
  upstreams    = try([for server in var.with.firewall.upstreams : lookup(local.servers, server, server)], null)

  rules = {
    for name, rule in var.with.rules : name => merge(rule, {
      addresses = rule.from == "group" ? null : [rule.from]
      groups    = rule.from == "group" ? azurerm_ip_group.this[*].id : null
    })
  }
}

resource "azurerm_ip_group" "this" {
  count               = contains(values(var.with.rules)[*].from, "group") ? 1 : 0
  name                = "ipg"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_ip_group_cidr" "this" {
  for_each    = toset(try(var.with.firewall.ip_group, []))
  ip_group_id = azurerm_ip_group.this[0].id
  cidr        = each.key
}

resource "azurerm_firewall_policy" "parent" {
  count               = local.has_parent ? 1 : 0
  name                = "afwp-parent"
  location            = local.location
  resource_group_name = local.group

  dns {
    proxy_enabled = var.with.firewall.parent_proxy
  }
}

resource "azurerm_firewall_policy" "this" {
  count               = local.has_policy
  name                = "afwp-${var.name}"
  location            = local.location
  resource_group_name = local.group
  sku                 = var.with.firewall.tier
  base_policy_id      = one(azurerm_firewall_policy.parent[*].id)
  private_ip_ranges   = var.with.firewall.private_ranges

  dynamic "dns" {
    for_each = var.with.firewall.proxy == null ? [] : [1]
    content {
      proxy_enabled = var.with.firewall.proxy
      servers       = local.upstreams
    }
  }
}

resource "azurerm_firewall" "this" {
  count               = local.has_firewall
  name                = "afw-${var.name}"
  location            = local.location
  resource_group_name = local.group
  sku_name            = var.with.wan == null ? "AZFW_VNet" : "AZFW_Hub"
  sku_tier            = var.with.firewall.tier
  firewall_policy_id  = one(azurerm_firewall_policy.this[*].id)
  dns_proxy_enabled   = local.is_classic ? var.with.firewall.proxy : null
  dns_servers         = local.is_classic ? local.upstreams : null
  private_ip_ranges   = local.is_classic ? var.with.firewall.private_ranges : null

  dynamic "ip_configuration" {
    for_each = range(var.with.wan == null ? var.with.firewall.public_ips : 0)
    content {
      name                 = "ip${ip_configuration.value}"
      subnet_id            = ip_configuration.value == 0 ? azurerm_subnet.this["firewall"].id : null
      public_ip_address_id = azurerm_public_ip.this["firewall${ip_configuration.value}"].id
    }
  }

  dynamic "virtual_hub" {
    for_each = azurerm_virtual_hub.this
    content {
      virtual_hub_id = virtual_hub.value.id
    }
  }
}

resource "azurerm_firewall_policy_rule_collection_group" "this" {
  for_each           = { for name, rule in local.rules : name => rule if !local.is_classic }
  name               = each.key
  firewall_policy_id = each.value.parent ? azurerm_firewall_policy.parent[0].id : azurerm_firewall_policy.this[0].id
  priority           = each.value.priority

  dynamic "network_rule_collection" {
    for_each = each.value.type == "network" ? [1] : []
    content {
      name     = each.key
      priority = 100
      action   = each.value.action

      rule {
        name                  = each.key
        protocols             = [each.value.protocol]
        source_addresses      = each.value.addresses
        source_ip_groups      = each.value.groups
        destination_addresses = each.value.to
        destination_fqdns     = each.value.fqdns
        destination_ports     = each.value.ports
      }
    }
  }

  dynamic "application_rule_collection" {
    for_each = each.value.type == "application" ? [1] : []
    content {
      name     = each.key
      priority = 200
      action   = each.value.action

      rule {
        name                  = each.key
        source_addresses      = each.value.addresses
        source_ip_groups      = each.value.groups
        destination_fqdns     = each.value.fqdns
        destination_fqdn_tags = each.value.tags
        terminate_tls         = each.value.tls

        dynamic "protocols" {
          for_each = each.value.ports
          content {
            type = protocols.value == "443" ? "Https" : "Http"
            port = protocols.value
          }
        }
      }
    }
  }
}

resource "azurerm_firewall_network_rule_collection" "this" {
  for_each            = { for name, rule in local.rules : name => rule if local.is_classic && rule.type == "network" }
  name                = each.key
  azure_firewall_name = azurerm_firewall.this[0].name
  resource_group_name = local.group
  priority            = each.value.priority
  action              = each.value.action

  rule {
    name                  = each.key
    protocols             = [each.value.protocol]
    source_addresses      = each.value.addresses
    destination_addresses = each.value.to
    destination_ports     = each.value.ports
  }
}

resource "azurerm_firewall_application_rule_collection" "this" {
  for_each            = { for name, rule in local.rules : name => rule if local.is_classic && rule.type == "application" }
  name                = each.key
  azure_firewall_name = azurerm_firewall.this[0].name
  resource_group_name = local.group
  priority            = each.value.priority
  action              = each.value.action

  rule {
    name             = each.key
    source_addresses = each.value.addresses
    target_fqdns     = each.value.fqdns
    fqdn_tags        = each.value.tags

    dynamic "protocol" {
      for_each = each.value.tags == null ? [443] : []
      content {
        type = "Https"
        port = protocol.value
      }
    }
  }
}
