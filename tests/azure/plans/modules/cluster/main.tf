variable "stage" { type = string }

resource "azurerm_kubernetes_cluster" "this" {
  name                = "aks-${var.stage}"
  location            = "westeurope"
  resource_group_name = "rg-${var.stage}"
  dns_prefix          = "aks"

  default_node_pool {
    name           = "system"
    vm_size        = "Standard_D4s_v5"
    vnet_subnet_id = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg-${var.stage}/providers/Microsoft.Network/virtualNetworks/vnet-spoke-${var.stage}/subnets/nodes-${var.stage}"
  }

  identity {
    type = "SystemAssigned"
  }
}
