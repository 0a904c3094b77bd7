# Each cluster is one scenario. It lists how it differs from a healthy cluster with one managed group.

locals {
  self = { kind = "self", image = "al2023", user_data = "nodeadm", entry = "EC2_LINUX" }
  scenarios = {
    healthy = {}

    one-zone                = { subnets = ["a", "also-a"] }
    zone-without-eks        = { subnets = ["by-id", "without-eks"] }
    no-endpoint-access      = { is_private = false }
    private-range-as-public = { public_ranges = ["10.0.0.0/8"] }
    service-range           = { services = "172.16.0.0/16" }
    service-range-in-vpc    = { services = "10.0.128.0/20" }
    hybrid                  = { remote = "192.168.0.0/16" }
    hybrid-range-in-vpc     = { remote = "10.0.128.0/20" }
    too-few-addresses       = { node_subnets = ["tiny"], count = 12 }
    too-few-for-pods        = { node_subnets = ["tiny"] }

    role-untrusted         = { role = "untrusted" }
    role-without-ec2       = { role = "without-ec2" }
    role-without-ecr       = { role = "without-ecr" }
    role-without-cni       = { role = "without-cni" }
    role-with-own-policies = { role = "own-policies" }
    cni-with-own-role      = { role = "without-cni" }
    standard-entry         = { entry = "STANDARD" }

    cni-before-nodes = { has_addons = false }
    cni-after-nodes  = { has_addons = false }
    cni-missing      = { has_addons = false }
    cni-too-old      = {}

    al2-on-1-32      = { version = "1.32", ami_type = "AL2_x86_64" }
    al2-on-1-33      = { ami_type = "AL2_x86_64" }
    group-is-older   = { group_version = "1.32" }
    arm-image-on-x86 = { ami_type = "AL2023_ARM_64_STANDARD" }
    reserved-label   = { labels = { "node-role.kubernetes.io/worker" = "" } }
    windows-alone    = { ami_type = "WINDOWS_CORE_2022_x86_64" }

    template-with-profile   = { user_data = "multipart", has_profile = true }
    image-and-type          = { image = "al2023", user_data = "nodeadm", ami_type = "AL2023_x86_64_STANDARD" }
    ebs-driver-without-role = { user_data = "multipart" }

    multipart                = { user_data = "multipart" }
    plain-script             = { user_data = "script" }
    script-for-bottlerocket  = { user_data = "multipart", ami_type = "BOTTLEROCKET_x86_64" }
    bootstrapped-twice       = { user_data = "bootstrap", ami_type = "AL2_x86_64", version = "1.32" }
    own-image                = { image = "al2023", user_data = "nodeadm" }
    own-image-by-cloudinit   = { image = "bare", user_data = "cloudinit" }
    own-image-bottlerocket   = { image = "bare", user_data = "bottlerocket" }
    own-image-no-user-data   = { image = "bare" }
    own-image-no-bootstrap   = { image = "bare", user_data = "script" }
    own-image-fetches-script = { image = "bare", user_data = "fetch" }
    own-image-too-old        = { image = "old", user_data = "bootstrap" }
    bootstrap-sh-on-al2023   = { image = "al2023", user_data = "bootstrap" }
    node-config-without-cidr = { image = "al2023", user_data = "no-cidr" }
    node-config-for-another  = { image = "al2023", user_data = "other-name" }
    removed-flag-among-gaps  = { image = "al2023", user_data = "removed-flag" }
    proxy                    = { image = "bare", user_data = "proxy" }
    proxy-nowhere            = { image = "bare", user_data = "proxy-nowhere" }
    proxy-for-others         = { image = "bare", user_data = "proxy-for-others" }

    self-managed                  = local.self
    self-managed-without-entry    = merge(local.self, { entry = null })
    self-managed-untyped-entry    = merge(local.self, { entry = "STANDARD" })
    self-managed-on-default-group = merge(local.self, { on_default_group = true })
    self-managed-by-instance-id   = merge(local.self, { user_data = "instance-id", entry = "EC2" })
    instance-id-with-linux-entry  = merge(local.self, { user_data = "instance-id" })

    fargate                  = { kind = "fargate" }
    fargate-in-public-subnet = { kind = "fargate", node_subnets = ["public"] }
    auto-mode                = { kind = "auto", has_addons = false }
  }

  kinds     = { for name, scenario in local.scenarios : name => try(scenario.kind, "managed") }
  templated = { for name, scenario in local.scenarios : name => scenario if can(scenario.image) || can(scenario.user_data) }
  node_subnets = {
    for name, scenario in local.scenarios : name => [for key in try(scenario.node_subnets, ["a", "b"]) : aws_subnet.this[key].id]
  }
}
