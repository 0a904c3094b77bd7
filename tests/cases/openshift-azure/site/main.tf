variable "name" { type = string }

variable "has_aro" {
  type    = bool
  default = false
}

variable "inbound_ports" {
  description = "The TCP ports that the control plane's group admits. With none, it has no group."
  type        = list(string)
  default     = []
}

resource "azurerm_resource_group" "this" {
  name     = "rg-${var.name}"
  location = "westeurope"
}

resource "azurerm_virtual_network" "this" {
  name                = "vnet-${var.name}"
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "this" {
  for_each = { masters = "10.0.0.0/24", workers = "10.0.1.0/24" }

  name                            = each.key
  resource_group_name             = azurerm_resource_group.this.name
  virtual_network_name            = azurerm_virtual_network.this.name
  address_prefixes                = [each.value]
  default_outbound_access_enabled = false
}

resource "azurerm_network_security_group" "masters" {
  count = length(var.inbound_ports) > 0 ? 1 : 0

  name                = "nsg-masters"
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name

  dynamic "security_rule" {
    for_each = concat(var.inbound_ports, ["*"])

    content {
      name                       = "tcp-${security_rule.key}"
      priority                   = 100 + security_rule.key
      direction                  = "Inbound"
      access                     = security_rule.key < length(var.inbound_ports) ? "Allow" : "Deny"
      protocol                   = "Tcp"
      source_address_prefix      = "*"
      source_port_range          = "*"
      destination_address_prefix = "*"
      destination_port_range     = security_rule.value
    }
  }
}

resource "azurerm_subnet_network_security_group_association" "masters" {
  count = length(azurerm_network_security_group.masters)

  subnet_id                 = azurerm_subnet.this["masters"].id
  network_security_group_id = azurerm_network_security_group.masters[0].id
}

resource "azurerm_redhat_openshift_cluster" "this" {
  count = var.has_aro ? 1 : 0

  name                = var.name
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name

  cluster_profile {
    domain  = "${var.name}.example.com"
    version = "4.17.27"
  }

  network_profile {
    pod_cidr     = "10.128.0.0/14"
    service_cidr = "172.30.0.0/16"
  }

  main_profile {
    vm_size   = "Standard_D8s_v5"
    subnet_id = azurerm_subnet.this["masters"].id
  }

  worker_profile {
    vm_size      = "Standard_D4s_v5"
    disk_size_gb = 128
    node_count   = 3
    subnet_id    = azurerm_subnet.this["workers"].id
  }

  api_server_profile {
    visibility = "Private"
  }

  ingress_profile {
    visibility = "Private"
  }

  service_principal {
    client_id     = "66666666-6666-6666-6666-666666666666"
    client_secret = "not-a-real-secret"
  }
}
