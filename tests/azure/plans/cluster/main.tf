locals {
  flat    = { plugin = "azure", subnets = { nodes = { prefix = "10.1.0.0/25" } } }
  small   = { subnets = { nodes = { prefix = "10.1.0.0/28" } } }
  office  = "198.51.100.0/24"
  nat     = { nat = { nodes = "prefix" }, outbound = "userAssignedNATGateway" }
  public  = { system = { public_ips = true } }
  zone    = { private = true, zones = { aks = { name = "privatelink.westeurope.azmk8s.io" } } }
  proxy   = { vm = {}, proxy = { host = "nic" } }
  kubenet = { plugin = "kubenet", routes = { nodes = {} } }

  scenarios = {
    managed-nat          = { own_vnet = true, outbound = "managedNATGateway" }
    managed-nat-in-yours = { outbound = "managedNATGateway" }
    your-nat             = local.nat
    your-nat-missing     = { outbound = "userAssignedNATGateway" }
    your-nat-one-pool    = merge(local.nat, { pools = { system = {}, user = { subnet = "workers" } } })
    routing-no-table     = { outbound = "userDefinedRouting" }
    routing-no-default   = { outbound = "userDefinedRouting", routes = { nodes = {} }, subnets = { nodes = { default_outbound = false } } }
    routing-to-internet  = { outbound = "userDefinedRouting", routes = { nodes = { default = ["0.0.0.0/0", "Internet"] } } }

    ranges-balancer        = { authorized = ["0.0.0.0/32"] }
    ranges-nat-prefix      = merge(local.nat, { authorized = [local.office, "prefix"] })
    ranges-nat-unlisted    = merge(local.nat, { authorized = [local.office] })
    ranges-nat-wins        = { nat = { nodes = "ip" }, authorized = [local.office] }
    ranges-node-addresses  = { pools = local.public, authorized = [local.office] }
    ranges-node-prefix     = { pools = local.public, authorized = ["prefix"] }
    ranges-in-managed-vnet = { own_vnet = true, pools = local.public, authorized = [local.office] }
    ranges-too-many        = { authorized = [for host in range(201) : "198.51.100.${host}/32"] }
    ranges-integrated      = merge(local.nat, { integrated = true, authorized = [local.office] })

    proxy-reached     = local.proxy
    proxy-by-name     = { vm = {}, proxy = { host = "proxy.corp.example" }, zones = { corp = { name = "corp.example", links = ["spoke"], records = { proxy = "nic" } } } }
    proxy-denied      = merge(local.proxy, { nsg = { vm = { deny = { priority = 100, direction = "Inbound", ports = ["3128"] } } } })
    proxy-api-direct  = merge(local.proxy, { routes = { nodes = { default = ["0.0.0.0/0", "None"] } } })
    proxy-https       = merge(local.proxy, { proxy = { scheme = "https://", host = "nic" } })
    proxy-password    = merge(local.proxy, { proxy = { scheme = "http://user:secret@", host = "nic" } })
    proxy-wildcard    = merge(local.proxy, { proxy = { host = "nic", no_proxy = ["*.corp.example"] } })
    proxy-for-windows = merge(local.proxy, { pools = { system = {}, win = { os = "Windows" } } })

    service-reserved     = { service_cidr = "172.30.0.0/24" }
    service-largest      = { service_cidr = "10.96.0.0/12" }
    service-too-large    = { service_cidr = "10.96.0.0/11" }
    service-public       = { service_cidr = "11.0.0.0/16" }
    service-in-subnet    = { service_cidr = "10.1.2.0/24" }
    service-in-peer      = { service_cidr = "", vm = {} }
    service-hides-dns    = { service_cidr = "10.0.0.0/15", spoke_space = ["10.1.0.0/16", "10.8.0.0/16"], subnets = { nodes = { prefix = "10.8.0.0/22" } }, resolver = true, dns_servers = ["resolver"] }
    dns-address-outside  = { dns_ip = "172.21.0.10" }
    dns-address-first    = { dns_ip = "172.20.0.1" }
    pods-reserved        = { pod_cidr = "172.16.0.0/12", service_cidr = "10.2.0.0/16" }
    pods-in-subnet       = { pod_cidr = "10.1.0.0/16" }
    pods-in-services     = { pod_cidr = "172.20.0.0/16" }
    pods-default-overlap = { spoke_space = ["10.244.0.0/16"], subnets = { nodes = { prefix = "10.244.0.0/22" } } }
    pods-shared          = { twin = true }
    vnet-reserved        = { spoke_space = ["10.1.0.0/16", "172.31.0.0/24"] }

    flat-fits           = merge(local.flat, { pools = { system = { count = 2 } } })
    flat-no-surge       = local.flat
    flat-full           = merge(local.flat, { pools = { system = { count = 4 } } })
    flat-two-pools      = merge(local.flat, { pools = { system = { count = 2 }, user = { count = 2 } } })
    flat-autoscaled     = merge(local.flat, { pools = { system = { count = 1, max_count = 9 } } })
    overlay-fits        = merge(local.small, { pools = { system = { count = 10, surge = "1" } } })
    overlay-endpoint    = merge(local.small, { private = true, pools = { system = { count = 11 } } })
    overlay-autoscaled  = merge(local.small, { pools = { system = { count = 1, max_count = 12 } } })
    overlay-surge-share = merge(local.small, { pools = { system = { count = 9, surge = "33%" } } })
    overlay-pod-range   = { pod_cidr = "192.168.0.0/23" }
    pod-subnet-fits     = { plugin = "azure", subnets = { pods = { prefix = "10.1.8.0/25" } }, pools = { system = { pod_subnet = "pods" } } }
    pod-subnet-full     = { plugin = "azure", subnets = { pods = { prefix = "10.1.8.0/27" } }, pools = { system = { pod_subnet = "pods" } } }
    too-few-pods        = { pools = { system = { max_pods = 5 } } }

    kubenet             = local.kubenet
    kubenet-too-many    = merge(local.kubenet, { pod_cidr = "10.128.0.0/12", pools = { system = { count = 401 } } })
    kubenet-shared      = merge(local.kubenet, { twin = true })
    kubenet-no-identity = merge(local.kubenet, { system_identity = true })
    kubenet-windows     = merge(local.kubenet, { pools = { system = {}, win = { os = "Windows" } } })

    nodes-delegated      = { subnets = { nodes = { delegation = "Microsoft.Web/serverFarms" } } }
    pool-in-other-vnet   = { pools = { system = {}, user = { subnet = "vm" } } }
    api-undelegated      = { integrated = true, subnets = { api = { delegation = "" } } }
    api-too-small        = { integrated = true, subnets = { api = { prefix = "10.1.12.0/29" } } }
    api-shared-too-small = { integrated = true, twin = true }
    api-encrypted        = { integrated = true, encrypted = true }

    role-on-subnet     = { roles = ["nodes"] }
    role-missing       = { roles = [] }
    role-zone-and-vnet = merge(local.zone, { roles = ["zone", "spoke"] })
    role-no-zone       = merge(local.zone, { roles = ["spoke"] })
    role-cannot-link   = merge(local.zone, { roles = ["zone", "nodes"] })

    pool-newer       = { version = "1.32", pools = { system = {}, user = { version = "1.33" } } }
    pool-newer-patch = { version = "1.32.3", pools = { system = {}, user = { version = "1.32.5" } } }
    pool-trails      = { version = "1.33", pools = { system = {}, user = { version = "1.30" } } }
    pool-too-old     = { version = "1.34", pools = { system = {}, user = { version = "1.30" } } }
    kubelet-sound    = { pools = { system = {}, user = { labels = { team = "a" }, taints = ["team=a:NoSchedule"], image_gc = [70, 85] } } }
    kubelet-label    = { pools = { system = {}, user = { labels = { "node-role.kubernetes.io/worker" = "true" } } } }
    kubelet-taint    = { pools = { system = {}, user = { taints = ["team=a:Never"] } } }
    kubelet-config   = { pools = { system = {}, user = { image_gc = [90, 80] } } }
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
