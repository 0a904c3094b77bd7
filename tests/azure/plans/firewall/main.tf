locals {
  hub = { firewall = {}, private = true, outbound = "userDefinedRouting", routes = { nodes = { default = ["0.0.0.0/0", "firewall"] } } }

  tag      = { tags = ["AzureKubernetesService"] }
  open     = { type = "network", to = ["*"], ports = ["*"] }
  registry = ["mcr.microsoft.com", "*.data.mcr.microsoft.com", "mcr-0001.mcr-msedge.net"]
  apis     = ["management.azure.com", "login.microsoftonline.com"]
  packages = ["packages.microsoft.com", "packages.aks.azure.com"]
  hosts    = concat(local.registry, local.apis, local.packages)
  listed   = { aks = { fqdns = local.hosts } }
  no_mcr   = { action = "Deny", fqdns = ["mcr.microsoft.com"] }
  by_name  = { aks = { fqdns = concat(local.registry, local.packages) }, apis = { type = "network", priority = 400, fqdns = local.apis } }
  public   = merge(local.hub, { private = false, rules = { all = local.open } })
  inspect = merge(local.hub, {
    subnets = { nodes = { policies = "Enabled" } }
    routes  = { nodes = { default = ["0.0.0.0/0", "firewall"], inspect = ["10.1.0.0/16", "firewall"] } }
  })
  zone  = { name = "privatelink.westeurope.azmk8s.io", links = ["hub"] }
  nodes = { type = "network", priority = 300, to = ["*"], ports = ["10250"] }

  scenarios = {
    no-rules            = local.hub
    listed              = merge(local.hub, { rules = local.listed })
    no-layers           = merge(local.hub, { rules = { aks = { fqdns = setsubtract(local.hosts, ["*.data.mcr.microsoft.com"]) } } })
    no-entra            = merge(local.hub, { rules = { aks = { fqdns = setsubtract(local.hosts, ["login.microsoftonline.com"]) } } })
    old-mirror-only     = merge(local.hub, { rules = { aks = { fqdns = concat(local.registry, local.apis, ["packages.microsoft.com", "acs-mirror.azureedge.net"]) } } })
    http-only           = merge(local.hub, { rules = { aks = { fqdns = local.hosts, ports = ["80"] } } })
    other-source        = merge(local.hub, { rules = { aks = merge(local.tag, { from = "10.2.0.0/16" }) } })
    other-tag           = merge(local.hub, { rules = { aks = { tags = ["WindowsUpdate"] } } })
    wildcard-skips-apex = merge(local.hub, { rules = { aks = { fqdns = concat(["*.mcr.microsoft.com", "*.mcr-msedge.net"], local.apis, local.packages) } } })
    wildcard-no-dot     = merge(local.hub, { rules = { aks = { fqdns = concat(["*MCR.microsoft.com", "*.mcr-msedge.net"], local.apis, local.packages) } } })
    wildcard-alone      = merge(local.hub, { rules = { aks = { fqdns = ["*"] } } })

    network-deny-first  = merge(local.hub, { rules = { aks = merge(local.tag, { priority = 100 }), deny = merge(local.open, { action = "Deny", priority = 60000 }) } })
    network-allow-first = merge(local.hub, { rules = { deny = merge(local.no_mcr, { priority = 100 }), all = local.open } })
    deny-earlier        = merge(local.hub, { rules = { aks = local.tag, deny = merge(local.no_mcr, { priority = 400 }) } })
    deny-later          = merge(local.hub, { rules = { aks = local.tag, deny = merge(local.no_mcr, { priority = 600 }) } })
    parent-denies       = merge(local.hub, { rules = { aks = local.tag, deny = merge(local.no_mcr, { priority = 60000, parent = true }) } })
    parent-allows       = merge(local.hub, { rules = { aks = merge(local.tag, { priority = 60000, parent = true }), deny = local.no_mcr } })

    classic-tag    = merge(local.hub, { firewall = { classic = true }, rules = { aks = local.tag } })
    classic-listed = merge(local.hub, { firewall = { classic = true, proxy = true }, dns_servers = ["firewall"], zones = { aks = local.zone }, rules = local.listed })
    classic-short  = merge(local.hub, { firewall = { classic = true }, rules = { aks = { fqdns = local.registry } } })
    classic-denies = merge(local.hub, { firewall = { classic = true }, rules = { all = local.open, deny = merge(local.open, { action = "Deny", priority = 200 }) } })

    group-holds-nodes = merge(local.hub, { firewall = { ip_group = ["10.1.0.0/22"] }, rules = { aks = merge(local.tag, { from = "group" }) } })
    group-lacks-nodes = merge(local.hub, { firewall = { ip_group = ["10.2.0.0/22"] }, rules = { aks = merge(local.tag, { from = "group" }) } })

    fqdn-through-proxy = merge(local.hub, { firewall = { proxy = true }, dns_servers = ["firewall"], zones = { aks = local.zone }, rules = local.by_name })
    fqdn-other-dns     = merge(local.hub, { firewall = { proxy = true }, rules = local.by_name })
    fqdn-without-proxy = merge(local.hub, { rules = local.by_name })
    fqdn-wildcard      = merge(local.hub, { firewall = { proxy = true }, dns_servers = ["firewall"], zones = { aks = local.zone }, rules = { aks = { type = "network", fqdns = local.hosts } } })
    dns-needs-network  = merge(local.public, { dns_servers = ["8.8.8.8"], rules = { aks = { fqdns = ["*"] } } })

    private-name-resolved   = merge(local.inspect, { zones = { aks = local.zone }, rules = { aks = { fqdns = ["*"] }, nodes = local.nodes } })
    private-name-unresolved = merge(local.inspect, { rules = { aks = { fqdns = ["*"] }, nodes = local.nodes } })
    private-name-by-tag     = merge(local.inspect, { zones = { aks = local.zone }, rules = { aks = local.tag, nodes = local.nodes } })

    public-by-name     = merge(local.public, { rules = { aks = local.tag } })
    public-by-address  = merge(local.public, { rules = { aks = local.tag, api = { type = "network", priority = 400, to = ["AzureCloud.westeurope"], ports = ["443"] } } })
    public-wrong-place = merge(local.public, { rules = { aks = { fqdns = concat(local.hosts, ["*.hcp.eastus.azmk8s.io"]) } } })

    never-snat        = merge(local.public, { firewall = { private_ranges = ["0.0.0.0/0"] } })
    never-snat-proxy  = merge(local.hub, { firewall = { private_ranges = ["0.0.0.0/0"] }, rules = { aks = local.tag } })
    own-subnet-drops  = merge(local.public, { routes = { nodes = { default = ["0.0.0.0/0", "firewall"] }, firewall = { default = ["0.0.0.0/0", "None"] } } })
    basic-tag         = merge(local.hub, { firewall = { tier = "Basic" }, rules = { aks = local.tag } })
    basic-as-resolver = merge(local.public, { firewall = { tier = "Basic" }, dns_servers = ["firewall"] })

    tls-api-server = merge(local.public, { firewall = { tier = "Premium" }, rules = { aks = { fqdns = ["*"], tls = true } } })
    tls-registry   = merge(local.hub, { firewall = { tier = "Premium" }, rules = { aks = { fqdns = ["*"], tls = true } } })
    tls-exempted   = merge(local.hub, { firewall = { tier = "Premium" }, rules = { aks = local.tag, web = { priority = 600, fqdns = ["*"], tls = true } } })

    ranges-every-address = merge(local.public, { firewall = { public_ips = 2 }, authorized = ["firewall0", "firewall1"] })
    ranges-one-address   = merge(local.public, { firewall = { public_ips = 2 }, authorized = ["firewall0"] })
    ranges-behind-nat    = merge(local.public, { nat = { firewall = "ip" }, authorized = ["firewall0"] })
    ranges-nat-listed    = merge(local.public, { nat = { firewall = "ip" }, authorized = ["nat"] })

    add-on-listed  = merge(local.hub, { policy_add_on = true, rules = local.listed })
    add-on-by-tag  = merge(local.hub, { policy_add_on = true, rules = { aks = local.tag } })
    ubuntu-patches = merge(local.hub, { os_channel = "Unmanaged", rules = local.listed })
    windows-pool   = merge(local.hub, { pools = { system = {}, win = { os = "Windows" } }, rules = local.listed })
    gpu-pool       = merge(local.hub, { pools = { system = {}, gpu = { size = "Standard_NC6s_v3" } }, rules = local.listed })

    government-global-hosts = merge(local.hub, { location = "usgovvirginia", rules = local.listed })
    government-own-hosts    = merge(local.hub, { location = "usgovvirginia", rules = { aks = { fqdns = concat(local.registry, local.packages, ["management.usgovcloudapi.net", "login.microsoftonline.us"]) } } })
    government-tunnel       = merge(local.public, { location = "usgovvirginia", rules = { web = merge(local.open, { ports = ["443"] }) } })
    china-global-hosts      = merge(local.hub, { location = "chinanorth3", rules = local.listed })
    china-tag               = merge(local.hub, { location = "chinanorth3", rules = { aks = local.tag } })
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
