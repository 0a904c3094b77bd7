variable "token" {
  default   = "canary-in-a-variable"
  sensitive = true
}

variable "use_firewall" {
  default = false
}

locals {
  environment = "public"
  addresses   = azurerm_public_ip.this[*].ip_address
}

resource "azurerm_public_ip" "this" {
  count = length(["a", "b"])

  name                = "pip-${count.index}"
  location            = "westeurope"
  resource_group_name = "rg"
  allocation_method   = "Static"
}

resource "azurerm_virtual_network" "lost_list" {
  name                = "lost-list"
  location            = "westeurope"
  resource_group_name = "rg"
  address_space       = ["10.0.0.0/16"]
  dns_servers         = ["10.0.0.4", azurerm_public_ip.this[1].ip_address]
}

resource "azurerm_virtual_network" "switched_off" {
  name                = "switched-off"
  location            = "westeurope"
  resource_group_name = "rg"
  address_space       = ["10.1.0.0/16"]
  dns_servers         = var.use_firewall ? [azurerm_public_ip.this[0].ip_address] : null
}

resource "azurerm_route_table" "reordered" {
  name                = "reordered"
  location            = "westeurope"
  resource_group_name = "rg"

  route {
    name           = "z-first"
    address_prefix = "${local.addresses[0]}/32"
    next_hop_type  = "Internet"
  }

  dynamic "route" {
    for_each = { a-second = local.addresses[1] }
    iterator = each_route

    content {
      name           = each_route.key
      address_prefix = format("%s/32", each_route.value)
      next_hop_type  = "Internet"
    }
  }
}

# Terraform cannot count these blocks, and neither can we.
resource "azurerm_route_table" "uncounted" {
  name                = "uncounted"
  location            = "westeurope"
  resource_group_name = "rg"

  dynamic "route" {
    for_each = split(",", local.addresses[0])

    content {
      name           = "route-${route.key}"
      address_prefix = route.value
      next_hop_type  = "Internet"
    }
  }
}

# Terraform cannot count these, but we can.
resource "azurerm_route_table" "counted" {
  name                = "counted"
  location            = "westeurope"
  resource_group_name = "rg"

  route {
    name           = "default"
    address_prefix = "0.0.0.0/0"
    next_hop_type  = "None"
  }

  dynamic "route" {
    for_each = compact(local.addresses)

    content {
      name           = "route-${route.key}"
      address_prefix = "${route.value}/32"
      next_hop_type  = "Internet"
    }
  }
}

resource "terraform_data" "echo" {
  input = { address = local.addresses[0] }
}

resource "terraform_data" "values" {
  input = {
    echoed    = terraform_data.echo.output.address
    body      = jsonencode({ properties = { id = azurerm_public_ip.this[0].id } })
    user_data = base64encode(templatefile("${path.module}/boot.tftpl", { server = local.addresses[0], now = timestamp() }))
    embedded  = "config: ${jsonencode([local.addresses[1]])}"
    chosen    = coalesce(azurerm_public_ip.this[0].id, "fallback")
    unsure    = coalesce(azurerm_public_ip.this[0].fqdn, "fallback")
    guarded   = try(split(".", local.addresses[0])[9], "fallback")
    absent    = try(azurerm_public_ip.this[2].id, local.addresses[1])
    sorted    = sort(local.addresses)[0]
    in_set    = tolist(azurerm_route_table.reordered.route)[0].address_prefix
    in_list   = azurerm_virtual_network.lost_list.dns_servers[1]
    from_pair = [module.left.theirs, module.right.theirs]
    subnets   = [for network in module.network : network.subnet_ids["aks"]]
  }
}

resource "terraform_data" "secret" {
  input = "${local.addresses[0]} ${var.token} ${sensitive("canary-in-the-sources")}"
}

resource "terraform_data" "overridden" {
  input = local.addresses[0]
}

module "network" {
  source   = "./modules/network"
  for_each = toset(["east.1", "west"])

  providers = { azurerm = azurerm.hub }

  name    = replace(each.key, ".", "-")
  subnets = { aks = { route_table_id = azurerm_route_table.reordered.id }, data = {} }

  depends_on = [terraform_data.echo]
}

# Each uses an output of the other.
module "left" {
  source = "./modules/pair"
  theirs = module.right.own
}

module "right" {
  source = "./modules/pair"
  theirs = module.left.own
}
