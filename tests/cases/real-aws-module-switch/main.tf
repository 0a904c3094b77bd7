variable "nat" {
  default = true
}

module "network" {
  source     = "./network"
  enable_nat = var.nat
}
