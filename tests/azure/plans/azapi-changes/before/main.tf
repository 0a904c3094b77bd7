locals {
  scenarios = {
    untouched       = {}
    route-added     = {}
    route-removed   = { routes = { "10.1.0.0/16" = "VnetLocal" } }
    policy-patched  = { routes = { "10.1.0.0/16" = "VnetLocal" }, subnet_patch = "Disabled" }
    upgrade-fits    = {}
    upgrade-skips   = {}
    upgrade-no-room = { node_prefix = "10.1.0.0/25" }
    scaled-up       = { node_prefix = "10.1.0.0/25" }
  }
}

module "case" {
  source   = "../../modules/verified"
  for_each = local.scenarios
  name     = each.key
  with     = each.value
}
