locals {
  hub = {
    firewall = {}, outbound = "userDefinedRouting"
    rules    = { all = { type = "network", to = ["*"], ports = ["*"] } }
    routes   = { nodes = { default = ["0.0.0.0/0", "firewall"] } }
  }
  flat     = { plugin = "azure" }
  deny     = { priority = 4000 }
  deny_in  = { priority = 4000, direction = "Inbound" }
  internet = { priority = 4000, to = "Internet" }
  vnet     = { priority = 110, access = "Allow", to = "VirtualNetwork" }
  https    = { priority = 100, access = "Allow", protocol = "Tcp", to = "Internet", ports = ["443"] }
  vnet_in  = { priority = 110, access = "Allow", direction = "Inbound", from = "VirtualNetwork" }
  dns      = { resolver = true, dns_servers = ["resolver"] }

  scenarios = {
    default-rules     = { nsg = { nodes = {} } }
    allow-first       = { nsg = { nodes = { allow = local.https, deny = local.internet } } }
    deny-first        = { nsg = { nodes = { allow = merge(local.https, { priority = 4001 }), deny = local.internet } } }
    allow-udp         = { nsg = { nodes = { allow = merge(local.https, { protocol = "Udp" }), deny = local.internet } } }
    allow-some-nodes  = { nsg = { nodes = { allow = merge(local.https, { from = "10.1.0.0/24" }), deny = local.internet } } }
    allow-source-port = { nsg = { nodes = { allow = merge(local.https, { source_ports = "443" }), deny = local.internet } } }
    stateful          = merge(local.flat, { nsg = { nodes = { vnet = local.vnet_in, deny = local.deny_in } } })
    within-subnet     = merge(local.flat, { nsg = { nodes = { deny = local.deny_in } } })
    only-next-hop     = merge(local.hub, local.flat, { nsg = { nodes = { allow = { priority = 100, access = "Allow", to = "firewall" }, deny = local.deny } } })
    internet-via-hub  = merge(local.hub, { nsg = { nodes = { deny = local.internet } } })
    vnet-tag-allows   = merge(local.hub, local.flat, { nsg = { nodes = { vnet = local.vnet, deny = local.deny } } })
    vnet-tag-denies   = merge(local.hub, { nsg = { nodes = { deny = { priority = 100, to = "VirtualNetwork", ports = ["443"] } } } })
    vnet-tag-narrow   = { nsg = { nodes = { deny = { priority = 100, to = "VirtualNetwork", ports = ["443"] } } } }
    only-azure-cloud  = { nsg = { nodes = { allow = merge(local.https, { to = "AzureCloud" }), deny = local.internet } } }
    deny-region       = { nsg = { nodes = { deny = { priority = 100, to = "AzureCloud.westeurope" } } } }
    deny-other-tag    = { nsg = { nodes = { deny = { priority = 100, to = "Sql" } } } }
    asg-member        = { pools = { system = { in_asg = true } }, nsg = { nodes = { allow = merge(local.https, { from = "asg" }), deny = local.internet } } }
    asg-stranger      = { nsg = { nodes = { allow = merge(local.https, { from = "asg" }), deny = local.internet } } }

    endpoint-filtered    = merge(local.flat, { private = true, subnets = { nodes = { policies = "NetworkSecurityGroupEnabled" } }, nsg = { nodes = { deny = merge(local.deny_in, { ports = ["443"] }) } } })
    endpoint-unfiltered  = merge(local.flat, { private = true, nsg = { nodes = { deny = merge(local.deny_in, { ports = ["443"] }) } } })
    endpoint-outbound    = merge(local.flat, { private = true, nsg = { nodes = { deny = { priority = 100, to = "10.1.0.0/16", ports = ["443"] } } } })
    endpoint-source-port = merge(local.flat, { private = true, subnets = { nodes = { policies = "Enabled" } }, nsg = { nodes = { allow = merge(local.vnet_in, { source_ports = "443" }), deny = merge(local.deny_in, { ports = ["443"] }) } } })
    overlay-pods         = { nsg = { nodes = { vnet = local.vnet_in, deny = local.deny_in } } }

    integrated-open     = { integrated = true, nsg = { api = {} } }
    integrated-no-4443  = { integrated = true, nsg = { api = { deny = merge(local.deny_in, { ports = ["4443"] }) } } }
    integrated-no-probe = { integrated = true, nsg = { api = { deny = merge(local.deny_in, { from = "AzureLoadBalancer" }) } } }

    platform-deny-all = merge(local.flat, { nsg = { nodes = { allow = local.https, vnet = local.vnet, deny = local.deny } } })
    platform-dns      = { nsg = { nodes = { deny = { priority = 100, to = "AzurePlatformDNS" } } } }
    platform-dns-idle = merge(local.dns, { nsg = { nodes = { deny = { priority = 100, to = "AzurePlatformDNS" } } } })
    platform-imds     = { nsg = { nodes = { deny = { priority = 100, to = "AzurePlatformIMDS" } } } }
    platform-literal  = { nsg = { nodes = { deny = { priority = 100, to = "169.254.169.254/32" } } } }
    platform-shielded = { nsg = { nodes = { allow = { priority = 100, access = "Allow" }, deny = { priority = 200, to = "AzurePlatformIMDS" } } } }

    dns-subnet-denies = merge(local.dns, { nsg = { inbound = { deny = local.deny_in } } })
    dns-tcp-denied    = merge(local.dns, { nsg = { inbound = { deny = merge(local.deny_in, { protocol = "Tcp" }) } } })
    dns-nic-denies    = { vm = {}, dns_servers = ["nic"], nsg = { vm = { vnet = local.vnet_in }, nic = { deny = local.deny_in } } }

    admin-denies        = { manager = { rules = { deny = { action = "Deny" } } }, nsg = { nodes = { allow = local.https } } }
    admin-allows        = { manager = { rules = { allow = { action = "Allow" } } }, nsg = { nodes = { deny = local.internet } } }
    admin-always-allows = { manager = { rules = { allow = { action = "AlwaysAllow" } } }, nsg = { nodes = { deny = local.internet } } }
    admin-other-region  = { manager = { region = "eastus", rules = { deny = { action = "Deny" } } } }
    admin-skips-hub     = merge(local.hub, { manager = { member = "hub", rules = { deny = { action = "Deny" } } } })
    admin-skips-sql     = { manager = { rules = { deny = { action = "Deny" } } }, subnets = { links = { delegation = "Microsoft.Sql/managedInstances" } } }
    admin-platform      = { manager = { rules = { deny = { action = "Deny", to = "169.254.169.254/32" } } } }
  }
}

provider "azurerm" {
  features {}
}

module "case" {
  source   = "../modules/scenario"
  for_each = local.scenarios
  name     = each.key
  with     = each.value
}
