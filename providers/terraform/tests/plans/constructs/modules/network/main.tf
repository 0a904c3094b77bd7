terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm" }
  }
}

variable "name" {
  type = string
}

variable "subnets" {
  type = map(object({ route_table_id = optional(string), bits = optional(number, 8) }))
}

variable "address_space" {
  default  = "10.8.0.0/16"
  nullable = false
}

resource "azurerm_subnet" "this" {
  for_each = var.subnets

  name                 = each.key
  resource_group_name  = "rg"
  virtual_network_name = var.name
  address_prefixes     = [cidrsubnet(var.address_space, each.value.bits, index(keys(var.subnets), each.key))]
}

resource "azurerm_subnet_route_table_association" "this" {
  for_each = { aks = var.subnets.aks }

  subnet_id      = azurerm_subnet.this[each.key].id
  route_table_id = each.value.route_table_id
}

output "subnet_ids" {
  value = { for name, subnet in azurerm_subnet.this : name => subnet.id }
}
