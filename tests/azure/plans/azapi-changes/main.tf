locals {
  scenarios = {
    untouched       = {}
    route-added     = { routes = { "10.1.0.0/16" = "VnetLocal" } }
    route-removed   = {}
    policy-patched  = { routes = { "10.1.0.0/16" = "VnetLocal" }, subnet_patch = "Enabled" }
    upgrade-fits    = { version = "1.33" }
    upgrade-skips   = { version = "1.34" }
    upgrade-no-room = { node_prefix = "10.1.0.0/25", version = "1.33" }
    scaled-up       = { node_prefix = "10.1.0.0/25", node_count = 4 }
  }
}

module "case" {
  source   = "../modules/verified"
  for_each = local.scenarios
  name     = each.key
  with     = each.value
}
