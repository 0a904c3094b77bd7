locals {
  zone_links = merge([
    for key, zone in var.with.zones : { for vnet in zone.links : "${key}.${vnet}" => { zone = key, vnet = vnet } }
  ]...)
  records = merge([
    for key, zone in var.with.zones : { for name, address in zone.records : name => { zone = key, address = address } }
  ]...)
}

resource "azurerm_virtual_network_dns_servers" "this" {
  count              = var.with.dns_servers == null ? 0 : 1
  virtual_network_id = azurerm_virtual_network.this["spoke"].id
  dns_servers        = [for server in var.with.dns_servers : lookup(local.addresses, server, server)]
}

resource "azurerm_private_dns_zone" "this" {
  for_each            = var.with.zones
  name                = each.value.name
  resource_group_name = each.key == "twin" ? "${local.group}-twin" : local.group
}

resource "azurerm_private_dns_zone_virtual_network_link" "this" {
  for_each              = local.zone_links
  name                  = each.value.vnet
  resource_group_name   = azurerm_private_dns_zone.this[each.value.zone].resource_group_name
  private_dns_zone_name = azurerm_private_dns_zone.this[each.value.zone].name
  virtual_network_id    = azurerm_virtual_network.this[each.value.vnet].id
  resolution_policy     = var.with.zones[each.value.zone].fallback ? "NxDomainRedirect" : null
}

resource "azurerm_private_dns_a_record" "this" {
  for_each            = local.records
  name                = each.key
  zone_name           = azurerm_private_dns_zone.this[each.value.zone].name
  resource_group_name = local.group
  ttl                 = 300
  records             = [lookup(local.servers, each.value.address, each.value.address)]
}

resource "azurerm_private_dns_resolver" "this" {
  count               = var.with.resolver ? 1 : 0
  name                = "dnspr"
  location            = local.location
  resource_group_name = local.group
  virtual_network_id  = azurerm_virtual_network.this["hub"].id
}

resource "azurerm_private_dns_resolver_inbound_endpoint" "this" {
  count                   = length(azurerm_private_dns_resolver.this)
  name                    = "in"
  location                = local.location
  private_dns_resolver_id = azurerm_private_dns_resolver.this[0].id

  ip_configurations {
    subnet_id = azurerm_subnet.this["inbound"].id
  }
}

resource "azurerm_private_dns_resolver_outbound_endpoint" "this" {
  count                   = var.with.ruleset == null ? 0 : 1
  name                    = "out"
  location                = local.location
  private_dns_resolver_id = azurerm_private_dns_resolver.this[0].id
  subnet_id               = azurerm_subnet.this["outbound"].id
}

resource "azurerm_private_dns_resolver_dns_forwarding_ruleset" "this" {
  count                                      = var.with.ruleset == null ? 0 : 1
  name                                       = "ruleset"
  location                                   = local.location
  resource_group_name                        = local.group
  private_dns_resolver_outbound_endpoint_ids = azurerm_private_dns_resolver_outbound_endpoint.this[*].id
}

resource "azurerm_private_dns_resolver_forwarding_rule" "this" {
  for_each                  = try(var.with.ruleset.rules, {})
  name                      = each.key
  dns_forwarding_ruleset_id = azurerm_private_dns_resolver_dns_forwarding_ruleset.this[0].id
  domain_name               = each.value.domain
  enabled                   = each.value.enabled

  target_dns_servers {
    ip_address = lookup(local.servers, each.value.to, each.value.to)
    port       = 53
  }
}

resource "azurerm_private_dns_resolver_virtual_network_link" "this" {
  for_each                  = toset(try(var.with.ruleset.links, []))
  name                      = each.key
  dns_forwarding_ruleset_id = azurerm_private_dns_resolver_dns_forwarding_ruleset.this[0].id
  virtual_network_id        = azurerm_virtual_network.this[each.key].id
}
