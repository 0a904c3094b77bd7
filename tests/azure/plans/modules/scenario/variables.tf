# One cluster in a spoke (10.1.0.0/16), with a hub (10.0.0.0/16) when something lives there.
#
# Wherever an address is expected, "firewall", "resolver", "vm" and "nic" stand for a reference to that
# object's. Subnets are named by their key in local.layout.

variable "name" {
  type = string
}

variable "with" {
  type = object({
    location    = optional(string, "westeurope")
    spoke_space = optional(list(string), ["10.1.0.0/16"])
    hub_space   = optional(list(string), ["10.0.0.0/16"])
    dns_servers = optional(list(string))
    basic_vnet  = optional(bool, false)
    encrypted   = optional(bool, false)

    subnets = optional(map(object({
      prefix           = optional(string)
      policies         = optional(string)
      default_outbound = optional(bool)
      delegation       = optional(string)
      endpoints        = optional(list(string))
    })), {})

    # By subnet and name: the prefix, and the next hop's type or address.
    routes    = optional(map(map(list(string))), {})
    propagate = optional(bool, true)
    # By subnet: "ip", "prefix" or "empty".
    nat = optional(map(string), {})

    # By the VNet that holds the half.
    peerings = optional(map(object({
      access         = optional(bool, true)
      forwarded      = optional(bool, true)
      transit        = optional(bool, false)
      remote_gateway = optional(bool, false)
      only           = optional(list(string))
    })), { hub = {}, spoke = {} })
    gateway = optional(string)

    # By subnet, or "nic" for the machine's interface, and name.
    nsg = optional(map(map(object({
      priority     = number
      direction    = optional(string, "Outbound")
      access       = optional(string, "Deny")
      protocol     = optional(string, "*")
      from         = optional(string, "*")
      to           = optional(string, "*")
      source_ports = optional(string, "*")
      ports        = optional(list(string))
    }))), {})

    manager = optional(object({
      deploys = optional(string, "SecurityAdmin")
      region  = optional(string)
      member  = optional(string, "spoke")
      rules = optional(map(object({
        action    = string
        direction = optional(string, "Outbound")
        to        = optional(string, "Internet")
      })), {})
    }))

    firewall = optional(object({
      tier           = optional(string, "Standard")
      classic        = optional(bool, false)
      public_ips     = optional(number, 1)
      proxy          = optional(bool)
      upstreams      = optional(list(string))
      parent_proxy   = optional(bool, false)
      private_ranges = optional(list(string))
      ip_group       = optional(list(string), [])
    }))
    # Each is a collection of one rule, in a group of its own.
    rules = optional(map(object({
      type     = optional(string, "application")
      priority = optional(number, 500)
      action   = optional(string, "Allow")
      parent   = optional(bool, false)
      from     = optional(string, "10.1.0.0/16")
      to       = optional(list(string))
      fqdns    = optional(list(string))
      tags     = optional(list(string))
      protocol = optional(string, "Any")
      ports    = optional(list(string), ["80", "443"])
      tls      = optional(bool, false)
    })), {})

    wan = optional(object({
      intent            = optional(list(string), ["Internet", "PrivateTraffic"])
      internet_security = optional(bool, true)
    }))

    vm       = optional(object({ forwards = optional(bool, false), address = optional(string) }))
    resolver = optional(bool, false)
    ruleset = optional(object({
      links = list(string)
      rules = map(object({ domain = string, to = string, enabled = optional(bool, true) }))
    }))
    zones = optional(map(object({
      name     = string
      links    = optional(list(string), [])
      records  = optional(map(string), {})
      fallback = optional(bool, false)
    })), {})

    registry = optional(object({
      sku        = optional(string, "Premium")
      endpoint   = optional(bool, true)
      cache_rule = optional(bool, true)
    }))

    cluster       = optional(bool, true)
    twin          = optional(bool, false)
    own_vnet      = optional(bool, false)
    version       = optional(string)
    private       = optional(bool, false)
    zone          = optional(string)
    public_fqdn   = optional(bool, false)
    integrated    = optional(bool, false)
    authorized    = optional(list(string))
    plugin        = optional(string, "overlay")
    outbound      = optional(string, "loadBalancer")
    service_cidr  = optional(string, "172.20.0.0/16")
    dns_ip        = optional(string)
    pod_cidr      = optional(string)
    cache         = optional(bool, false)
    policy_add_on = optional(bool, false)
    os_channel    = optional(string)
    proxy = optional(object({
      scheme   = optional(string, "http://")
      host     = string
      no_proxy = optional(list(string))
    }))
    system_identity = optional(bool, false)
    roles           = optional(list(string), ["group"])

    # "system" is the default pool.
    pools = optional(map(object({
      subnet     = optional(string, "nodes")
      pod_subnet = optional(string)
      count      = optional(number, 3)
      max_count  = optional(number)
      max_pods   = optional(number)
      surge      = optional(string)
      version    = optional(string)
      size       = optional(string, "Standard_D4s_v5")
      os         = optional(string, "Linux")
      public_ips = optional(bool, false)
      in_asg     = optional(bool, false)
      labels     = optional(map(string))
      taints     = optional(list(string))
      image_gc   = optional(list(number))
    })), { system = {} })
  })
}
