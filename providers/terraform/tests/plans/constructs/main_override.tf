resource "terraform_data" "overridden" {
  input = local.addresses[1]
}
