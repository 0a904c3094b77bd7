locals {
  nsg_rules = merge([
    for group, rules in var.with.nsg : { for name, rule in rules : name => merge(rule, { group = group }) }
  ]...)
  has_asg     = anytrue(concat(values(var.with.pools)[*].in_asg, [for rule in local.nsg_rules : rule.from == "asg"]))
  has_manager = var.with.manager == null ? 0 : 1
}

resource "azurerm_application_security_group" "this" {
  count               = local.has_asg ? 1 : 0
  name                = "asg"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_network_security_group" "this" {
  for_each            = var.with.nsg
  name                = "nsg-${each.key}-${var.name}"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_network_security_rule" "this" {
  for_each                              = local.nsg_rules
  name                                  = each.key
  resource_group_name                   = local.group
  network_security_group_name           = azurerm_network_security_group.this[each.value.group].name
  priority                              = each.value.priority
  direction                             = each.value.direction
  access                                = each.value.access
  protocol                              = each.value.protocol
  source_address_prefix                 = each.value.from == "asg" ? null : each.value.from
  source_application_security_group_ids = each.value.from == "asg" ? azurerm_application_security_group.this[*].id : null
  source_port_range                     = each.value.source_ports
  destination_address_prefix            = lookup(local.addresses, each.value.to, each.value.to)
  destination_port_range                = each.value.ports == null ? "*" : null
  destination_port_ranges               = each.value.ports
}

resource "azurerm_subnet_network_security_group_association" "this" {
  for_each                  = setsubtract(keys(var.with.nsg), ["nic"])
  subnet_id                 = azurerm_subnet.this[each.key].id
  network_security_group_id = azurerm_network_security_group.this[each.key].id
}

resource "azurerm_network_interface_security_group_association" "this" {
  count                     = can(var.with.nsg.nic) ? 1 : 0
  network_interface_id      = azurerm_network_interface.this[0].id
  network_security_group_id = azurerm_network_security_group.this["nic"].id
}

resource "azurerm_network_manager" "this" {
  count               = local.has_manager
  name                = "avnm"
  location            = local.location
  resource_group_name = local.group
  scope_accesses      = [var.with.manager.deploys]

  scope {
    subscription_ids = ["/subscriptions/11111111-1111-1111-1111-111111111111"]
  }
}

resource "azurerm_network_manager_network_group" "this" {
  count              = local.has_manager
  name               = "spokes"
  network_manager_id = azurerm_network_manager.this[0].id
}

resource "azurerm_network_manager_static_member" "this" {
  count                     = local.has_manager
  name                      = "member"
  network_group_id          = azurerm_network_manager_network_group.this[0].id
  target_virtual_network_id = azurerm_virtual_network.this[var.with.manager.member].id
}

resource "azurerm_network_manager_security_admin_configuration" "this" {
  count              = local.has_manager
  name               = "baseline"
  network_manager_id = azurerm_network_manager.this[0].id
}

resource "azurerm_network_manager_admin_rule_collection" "this" {
  count                           = local.has_manager
  name                            = "baseline"
  security_admin_configuration_id = azurerm_network_manager_security_admin_configuration.this[0].id
  network_group_ids               = azurerm_network_manager_network_group.this[*].id
}

resource "azurerm_network_manager_admin_rule" "this" {
  for_each                 = try(var.with.manager.rules, {})
  name                     = each.key
  admin_rule_collection_id = azurerm_network_manager_admin_rule_collection.this[0].id
  action                   = each.value.action
  direction                = each.value.direction
  priority                 = 1 + index(keys(var.with.manager.rules), each.key)
  protocol                 = "Any"

  destination {
    address_prefix_type = can(cidrhost(each.value.to, 0)) ? "IPPrefix" : "ServiceTag"
    address_prefix      = each.value.to
  }
}

resource "azurerm_network_manager_deployment" "this" {
  count              = local.has_manager
  network_manager_id = azurerm_network_manager.this[0].id
  location           = coalesce(var.with.manager.region, local.location)
  scope_access       = var.with.manager.deploys
  configuration_ids  = azurerm_network_manager_security_admin_configuration.this[*].id
}
