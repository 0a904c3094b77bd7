//! Network Firewall.

use aws_sdk_networkfirewall::operation::{describe_firewall, describe_firewall_policy, describe_rule_group};
use aws_sdk_networkfirewall::{Client, types};
use futures_util::future::join_all;
use willjoin_aws::observed::{Fields, Kind, Wanted, calls};

use crate::printed::{Printed, shapes};
use crate::reader::{Reader, pages};

pub(super) async fn read(reader: &Reader<'_>, wanted: &Wanted) {
    let client = &Client::new(&reader.config);
    let firewalls =
        reader.list(calls::FIREWALLS, pages!(client.list_firewalls().max_results(100), firewalls)).await;
    join_all(firewalls.texts("FirewallArn").into_iter().map(|arn| {
        let request = client.describe_firewall().firewall_arn(arn);
        reader.describe(calls::FIREWALL, arn, pages!(once request, |output| output.printed()))
    }))
    .await;

    let mut policies = reader.texts(&[(calls::FIREWALL, "Firewall.FirewallPolicyArn")]);
    policies.extend(wanted.named(Kind::FirewallPolicy).filter(|arn| reader.owns(arn)).map(str::to_owned));
    join_all(policies.iter().map(|arn| {
        let request = client.describe_firewall_policy().firewall_policy_arn(arn);
        reader.describe(calls::FIREWALL_POLICY, arn, pages!(once request, |output| output.printed()))
    }))
    .await;

    let mut groups = reader.texts(&[
        (calls::FIREWALL_POLICY, "FirewallPolicy.StatelessRuleGroupReferences.ResourceArn"),
        (calls::FIREWALL_POLICY, "FirewallPolicy.StatefulRuleGroupReferences.ResourceArn"),
    ]);
    groups.extend(wanted.named(Kind::RuleGroup).filter(|arn| reader.owns(arn)).map(str::to_owned));
    // The rules of AWS's and its partners' groups are not modelled.
    join_all(groups.iter().filter(|arn| !arn.contains("-managed:")).map(|arn| {
        let request = client.describe_rule_group().rule_group_arn(arn);
        reader.describe(calls::RULE_GROUP, arn, pages!(once request, |output| output.printed()))
    }))
    .await;
}

/// The ARNs of the prefix lists that rule groups refer to.
pub(super) fn references(reader: &Reader<'_>) -> Vec<String> {
    let groups = reader.items(calls::RULE_GROUP);
    let sets =
        groups.all("RuleGroup.ReferenceSets.IPSetReferences").into_iter().filter_map(|sets| sets.as_object());
    sets.flat_map(|sets| sets.values()).filter_map(|set| Some(set.text("ReferenceArn")?.to_owned())).collect()
}

shapes! { describe_firewall, Pascal; DescribeFirewallOutput { firewall, firewall_status }; }
shapes! { describe_firewall_policy, Pascal; DescribeFirewallPolicyOutput { firewall_policy_response, firewall_policy }; }
shapes! { describe_rule_group, Pascal; DescribeRuleGroupOutput { rule_group_response, rule_group }; }

shapes! {
    types, Pascal;
    FirewallMetadata { firewall_arn }
    Firewall { firewall_arn, firewall_name, firewall_policy_arn, vpc_id, subnet_mappings, transit_gateway_id }
    SubnetMapping { subnet_id }
    FirewallStatus { sync_states }
    SyncState { attachment }
    Attachment { subnet_id, endpoint_id }
    FirewallPolicyResponse { firewall_policy_arn, firewall_policy_name }
    FirewallPolicy {
        stateless_default_actions, stateless_rule_group_references, stateful_default_actions,
        stateful_rule_group_references, stateful_engine_options, policy_variables,
        tls_inspection_configuration_arn as "TLSInspectionConfigurationArn"
    }
    StatelessRuleGroupReference { resource_arn, priority }
    StatefulRuleGroupReference { resource_arn, priority, r#override }
    StatefulRuleGroupOverride { action }
    StatefulEngineOptions { rule_order }
    PolicyVariables { rule_variables }
    RuleGroupResponse { rule_group_arn, rule_group_name, r#type }
    RuleGroup { rule_variables, reference_sets, rules_source }
    RuleVariables { ip_sets as "IPSets", port_sets }
    IpSet { definition }
    PortSet { definition }
    ReferenceSets { ip_set_references as "IPSetReferences" }
    IpSetReference { reference_arn }
    RulesSource { rules_string, rules_source_list, stateful_rules, stateless_rules_and_custom_actions }
    RulesSourceList { targets, target_types, generated_rules_type }
    StatefulRule { action, header, rule_options }
    Header { protocol, source, source_port, direction, destination, destination_port }
    RuleOption { keyword, settings }
    StatelessRulesAndCustomActions { stateless_rules }
    StatelessRule { priority, rule_definition }
    RuleDefinition { actions, match_attributes }
    MatchAttributes { sources, destinations, source_ports, destination_ports, protocols, tcp_flags as "TCPFlags" }
    Address { address_definition }
    PortRange { from_port, to_port }
    TcpFlagField { flags };

    RuleOrder, RuleGroupType, TargetType, GeneratedRulesType, StatefulAction, StatefulRuleProtocol,
    StatefulRuleDirection, TcpFlag, OverrideAction
}
