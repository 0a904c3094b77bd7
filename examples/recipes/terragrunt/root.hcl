# Include this in each unit. `terragrunt plan` then saves and checks its plan, and `terragrunt apply`
# applies that plan and no other. A plan that does not pass is deleted.
terraform {
  extra_arguments "save_plan" {
    commands  = ["plan"]
    arguments = ["-out=willjoin.tfplan"]
  }

  after_hook "willjoin" {
    commands = ["plan"]
    execute  = ["sh", "-c", "willjoin check willjoin.tfplan --only-new || { code=$?; rm willjoin.tfplan; exit $code; }"]
  }

  extra_arguments "apply_plan" {
    commands  = ["apply"]
    arguments = ["willjoin.tfplan"]
  }
}
