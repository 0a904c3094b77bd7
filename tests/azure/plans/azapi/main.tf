locals {
  local = { "10.1.0.0/16" = "VnetLocal" }

  scenarios = {
    healthy          = {}
    incident         = { routes = local.local }
    incident-patched = { routes = local.local, subnet_patch = "Disabled" }
    first-pool-hosts = { routes = local.local, second_subnet = true }
    zone-not-linked  = { hub_link = false }
    proxy-off        = { proxy = false }
    wrong-tag        = { fqdn_tags = ["WindowsUpdate"] }
    imds-denied      = { denied = "AzurePlatformIMDS" }
    pods-dynamic     = { node_count = 10, pod_blocks = "DynamicIndividual" }
    pods-static      = { node_count = 10, pod_blocks = "StaticBlock" }
    subnet-too-small = { node_prefix = "10.1.0.0/26" }
  }
}

module "case" {
  source   = "../modules/verified"
  for_each = local.scenarios
  name     = each.key
  with     = each.value
}
