# Planned with tests/tools/plan-azure. Each resource holds one construct whose result the plan does not show.

provider "azurerm" {
  features {}
}

provider "azurerm" {
  alias       = "hub"
  environment = local.environment
  features {}
}
