variable "theirs" {}

resource "terraform_data" "this" {}

output "own" {
  value = terraform_data.this.id
}

output "theirs" {
  value = var.theirs
}
