# Nodes leave through a firewall and then a NAT gateway, or in the two `edge` scenarios the other way round.

locals {
  established = ["aws:drop_established"]
  firewalls = {
    allow-list                  = { allowed = [".amazonaws.com"] }
    allow-list-of-the-apex      = { allowed = ["amazonaws.com"] }
    allow-list-lacks-s3         = { allowed = ["ec2.eu-west-1.amazonaws.com", ".ecr.eu-west-1.amazonaws.com"] }
    deny-list                   = { denied = [".example.com"] }
    deny-list-has-ecr           = { denied = [".ecr.eu-west-1.amazonaws.com"] }
    drop-established            = { allowed = [".amazonaws.com"], defaults = local.established }
    drop-strict                 = { allowed = [".amazonaws.com"], defaults = ["aws:drop_strict"] }
    home-net-lacks-nodes        = { allowed = [".amazonaws.com"], defaults = local.established, home = "10.0.20.0/28" }
    five-tuple                  = { port = "443", defaults = ["aws:drop_strict"] }
    five-tuple-other-port       = { port = "80", defaults = ["aws:drop_strict"] }
    suricata                    = { text = "${local.pass_aws}\ndrop tcp any any -> any any (flow:established; sid:2;)" }
    suricata-drops-handshake    = { text = "${local.pass_aws}\ndrop tcp any any -> any any (sid:2;)" }
    suricata-pattern            = { text = "pass tls any any -> any 443 (tls.sni; pcre:\"/aws/\"; sid:1;)", defaults = local.established }
    managed-rule-group          = { managed = "arn:aws:network-firewall:eu-west-1:aws-managed:stateful-rulegroup/ThreatSignaturesBotnetActionOrder" }
    stateless-both-ways         = { stateless = ["0.0.0.0/0"] }
    stateless-requests-only     = { stateless = ["10.0.0.0/16"] }
    firewall-skipped-by-replies = { allowed = [".amazonaws.com"] }
    edge-table                  = { allowed = [".amazonaws.com"] }
    edge-table-missing          = { allowed = [".amazonaws.com"] }
  }
  pass_aws = "pass tls $HOME_NET any -> $EXTERNAL_NET 443 (tls.sni; dotprefix; content:\".amazonaws.com\"; endswith; sid:1;)"
  at_edge  = { for name, _ in local.firewalls : name => startswith(name, "edge") }
  firewall_endpoints = {
    for name, firewall in aws_networkfirewall_firewall.this :
    name => one([for state in firewall.firewall_status[0].sync_states : state.attachment[0].endpoint_id])
  }
}

module "firewalls" {
  source               = "./modules/site"
  for_each             = local.at_edge
  name                 = each.key
  role                 = local.role
  egress               = each.value ? "nat" : "gateway"
  routes_public_subnet = !each.value
}

resource "aws_networkfirewall_rule_group" "this" {
  for_each = { for name, firewall in local.firewalls : name => firewall if !can(firewall.managed) }
  name     = each.key
  capacity = 10
  type     = can(each.value.stateless) ? "STATELESS" : "STATEFUL"

  rule_group {
    dynamic "stateful_rule_options" {
      for_each = can(each.value.defaults) ? [1] : []
      content {
        rule_order = "STRICT_ORDER"
      }
    }

    rules_source {
      rules_string = try(each.value.text, null)

      dynamic "rules_source_list" {
        for_each = try({ ALLOWLIST = each.value.allowed }, { DENYLIST = each.value.denied }, {})
        content {
          generated_rules_type = rules_source_list.key
          target_types         = ["TLS_SNI"]
          targets              = rules_source_list.value
        }
      }

      dynamic "stateful_rule" {
        for_each = try([each.value.port], [])
        content {
          action = "PASS"

          header {
            protocol         = "TCP"
            direction        = "FORWARD"
            source           = "10.0.0.0/16"
            source_port      = "ANY"
            destination      = "ANY"
            destination_port = stateful_rule.value
          }

          rule_option {
            keyword  = "sid"
            settings = ["1"]
          }
        }
      }

      dynamic "stateless_rules_and_custom_actions" {
        for_each = try(each.value.stateless, [])
        iterator = source
        content {
          stateless_rule {
            priority = 1

            rule_definition {
              actions = ["aws:pass"]

              match_attributes {
                protocols = [6]

                source {
                  address_definition = source.value
                }
              }
            }
          }
        }
      }
    }
  }
}

resource "aws_networkfirewall_firewall_policy" "this" {
  for_each = local.firewalls
  name     = each.key

  firewall_policy {
    stateless_default_actions          = [can(each.value.stateless) ? "aws:drop" : "aws:forward_to_sfe"]
    stateless_fragment_default_actions = ["aws:drop"]
    stateful_default_actions           = try(each.value.defaults, null)

    stateful_engine_options {
      rule_order = can(each.value.defaults) ? "STRICT_ORDER" : "DEFAULT_ACTION_ORDER"
    }

    dynamic "policy_variables" {
      for_each = try([each.value.home], [])
      content {
        rule_variables {
          key = "HOME_NET"

          ip_set {
            definition = [policy_variables.value]
          }
        }
      }
    }

    dynamic "stateful_rule_group_reference" {
      for_each = can(each.value.stateless) ? [] : [1]
      content {
        priority     = can(each.value.defaults) ? 1 : null
        resource_arn = try(each.value.managed, aws_networkfirewall_rule_group.this[each.key].arn)
      }
    }

    dynamic "stateless_rule_group_reference" {
      for_each = can(each.value.stateless) ? [1] : []
      content {
        priority     = 1
        resource_arn = aws_networkfirewall_rule_group.this[each.key].arn
      }
    }
  }
}

resource "aws_subnet" "firewall" {
  for_each          = local.firewalls
  vpc_id            = module.firewalls[each.key].vpc.id
  cidr_block        = "10.0.20.0/28"
  availability_zone = "eu-west-1a"
}

resource "aws_route_table" "firewall" {
  for_each = local.at_edge
  vpc_id   = module.firewalls[each.key].vpc.id

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = each.value ? module.firewalls[each.key].internet_gateway : module.firewalls[each.key].nat_gateway
  }
}

resource "aws_route_table_association" "firewall" {
  for_each       = local.firewalls
  subnet_id      = aws_subnet.firewall[each.key].id
  route_table_id = aws_route_table.firewall[each.key].id
}

resource "aws_networkfirewall_firewall" "this" {
  for_each            = local.firewalls
  name                = each.key
  vpc_id              = module.firewalls[each.key].vpc.id
  firewall_policy_arn = aws_networkfirewall_firewall_policy.this[each.key].arn

  subnet_mapping {
    subnet_id = aws_subnet.firewall[each.key].id
  }
}

resource "aws_route" "to_firewall" {
  for_each               = local.at_edge
  route_table_id         = each.value ? module.firewalls[each.key].vpc.main_route_table_id : module.firewalls[each.key].table
  destination_cidr_block = "0.0.0.0/0"
  vpc_endpoint_id        = local.firewall_endpoints[each.key]
}

resource "aws_route" "back_to_firewall" {
  for_each = {
    for pair in setproduct(keys(local.firewalls), ["10.0.0.0/24", "10.0.1.0/24"]) : join(" ", pair) => pair
    if !local.at_edge[pair[0]] && pair[0] != "firewall-skipped-by-replies"
  }
  route_table_id         = module.firewalls[each.value[0]].vpc.main_route_table_id
  destination_cidr_block = each.value[1]
  vpc_endpoint_id        = local.firewall_endpoints[each.value[0]]
}

resource "aws_route_table" "edge" {
  vpc_id = module.firewalls["edge-table"].vpc.id

  route {
    cidr_block      = "10.0.10.0/24"
    vpc_endpoint_id = local.firewall_endpoints["edge-table"]
  }
}

resource "aws_route_table_association" "edge" {
  gateway_id     = module.firewalls["edge-table"].internet_gateway
  route_table_id = aws_route_table.edge.id
}
