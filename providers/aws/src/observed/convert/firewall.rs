//! Network Firewall: firewalls, policies and rule groups.

use serde_json::{Value as Json, json};

use super::{Resource, block, marked};
use crate::observed::answers::Answers;
use crate::observed::{Fields, calls};

const RULES: &str = "network-firewall:DescribeRuleGroup>RuleGroup>RulesSource";

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all: Vec<_> = answers.items(calls::FIREWALL).into_iter().filter_map(firewall).collect();
    all.extend(answers.items(calls::FIREWALL_POLICY).into_iter().filter_map(policy));
    all.extend(answers.items(calls::RULE_GROUP).into_iter().filter_map(rule_group));
    all
}

fn firewall(item: &Json) -> Option<Resource> {
    let mapping = [
        ("name", "Firewall.FirewallName"),
        ("vpc_id", "Firewall.VpcId"),
        ("firewall_policy_arn", "Firewall.FirewallPolicyArn"),
        ("subnet_mapping", "Firewall.SubnetMappings"),
    ];
    let zones = item.one("FirewallStatus.SyncStates").as_object();
    let states: Vec<_> = zones.into_iter().flat_map(|zones| zones.values()).collect();
    let firewall = Resource::of("aws_networkfirewall_firewall", item, "Firewall.FirewallArn")?;
    Some(firewall.copy(item, &mapping).set("firewall_status", json!({"sync_states": states})))
}

/// A map of variables as the provider's blocks, which hold each value under `field`.
fn keyed(map: &Json, field: &str) -> Vec<Json> {
    map.as_object().into_iter().flatten().map(|(key, value)| json!({"key": key, field: value})).collect()
}

fn policy(item: &Json) -> Option<Resource> {
    let own = item.one("FirewallPolicy");
    let policy = json!({
        "stateless_default_actions": own.all("StatelessDefaultActions"),
        "stateful_default_actions": own.all("StatefulDefaultActions"),
        "stateless_rule_group_reference": own.all("StatelessRuleGroupReferences"),
        "stateful_rule_group_reference": own.all("StatefulRuleGroupReferences"),
        "stateful_engine_options": own.one("StatefulEngineOptions"),
        "tls_inspection_configuration_arn": own.one("TLSInspectionConfigurationArn"),
        "policy_variables": {"rule_variables": keyed(own.one("PolicyVariables.RuleVariables"), "ip_set")},
    });
    let about = item.one("FirewallPolicyResponse");
    let resource = Resource::of("aws_networkfirewall_firewall_policy", about, "FirewallPolicyArn")?;
    Some(resource.copy(about, &[("name", "FirewallPolicyName")]).set("firewall_policy", policy))
}

fn rule_group(item: &Json) -> Option<Resource> {
    let own = item.get("RuleGroup")?;
    let source = own.one("RulesSource");
    let stateful = [("action", "Action"), ("header", "Header"), ("rule_option", "RuleOptions")];
    let stateful = |rule| marked(block(rule, &stateful), &format!("{RULES}>StatefulRules"), rule);
    let stateful: Vec<_> = source.all("StatefulRules").into_iter().map(stateful).collect();
    let stateless = source.all("StatelessRulesAndCustomActions.StatelessRules");
    let stateless: Vec<_> = stateless.into_iter().map(stateless_rule).collect();
    let references = keyed(own.one("ReferenceSets.IPSetReferences"), "ip_set_reference");
    let group = json!({
        "rule_variables": {
            "ip_sets": keyed(own.one("RuleVariables.IPSets"), "ip_set"),
            "port_sets": keyed(own.one("RuleVariables.PortSets"), "port_set"),
        },
        "reference_sets": {"ip_set_references": references},
        "rules_source": {
            "rules_string": source.one("RulesString"),
            "rules_source_list": source.one("RulesSourceList"),
            "stateful_rule": stateful,
            "stateless_rules_and_custom_actions": {"stateless_rule": stateless},
        },
    });
    let about = item.one("RuleGroupResponse");
    let resource = Resource::of("aws_networkfirewall_rule_group", about, "RuleGroupArn")?;
    Some(resource.copy(about, &[("name", "RuleGroupName"), ("type", "Type")]).set("rule_group", group))
}

fn stateless_rule(rule: &Json) -> Json {
    let when = [
        ("source", "Sources"),
        ("destination", "Destinations"),
        ("source_port", "SourcePorts"),
        ("destination_port", "DestinationPorts"),
        ("protocols", "Protocols"),
        ("tcp_flag", "TCPFlags"),
    ];
    let converted = json!({
        "priority": rule.one("Priority"),
        "rule_definition": {
            "actions": rule.all("RuleDefinition.Actions"),
            "match_attributes": block(rule.one("RuleDefinition.MatchAttributes"), &when),
        },
    });
    marked(converted, &format!("{RULES}>StatelessRulesAndCustomActions>StatelessRules"), rule)
}
