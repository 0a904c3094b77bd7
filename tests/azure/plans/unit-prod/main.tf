provider "azurerm" {
  features {}
}

module "cluster" {
  source = "../modules/cluster"
  stage  = "prod"
}
