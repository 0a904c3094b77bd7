//! What plans refer to, and so what `--live` must read.

use std::collections::BTreeSet;

use willjoin_kubernetes::manifests::{self, Release};
use willjoin_records::{Node, Record, Side};

use crate::read::{is_for_eks, is_modelled, region};

/// The regions to read, and what to read there even if nothing that exists leads to it.
#[derive(Debug, Default)]
pub struct Wanted {
    /// The regions that the plans name.
    pub regions: BTreeSet<String>,
    /// Whether some resource leaves its region to the environment.
    pub has_default_region: bool,
    /// Launch templates by id or name, each with the number of a version or with none.
    pub templates: BTreeSet<(String, Option<u32>)>,
    /// The keys of the tags that node classes select by.
    pub tag_keys: BTreeSet<String>,
    named: BTreeSet<(Kind, String)>,
}

/// What is read one by one, and not as a list of the whole region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An IAM role, by name or ARN.
    Role,
    /// An instance profile, by name or ARN.
    InstanceProfile,
    /// An IAM policy, by ARN.
    Policy,
    /// A prefix list, by id.
    PrefixList,
    /// A Network Firewall policy, by ARN.
    FirewallPolicy,
    /// A Network Firewall rule group, by ARN.
    RuleGroup,
    /// A DNS Firewall rule group, by id.
    DnsRuleGroup,
    /// A DNS Firewall domain list, by id.
    DomainList,
    /// A KMS key, by id, alias or ARN.
    Key,
    InstanceType,
}

/// The start of a resource type, and the path in it to something of a kind.
const REFERENCES: [(&str, &str, Kind); 31] = [
    ("aws_eks_cluster", "role_arn", Kind::Role),
    ("aws_iam_role", "permissions_boundary", Kind::Policy),
    ("aws_launch_template", "block_device_mappings.ebs.kms_key_id", Kind::Key),
    ("aws_ebs_default_kms_key", "key_arn", Kind::Key),
    ("aws_kms_alias", "target_key_id", Kind::Key),
    ("aws_eks_node_group", "instance_types", Kind::InstanceType),
    ("aws_launch_", "instance_type", Kind::InstanceType),
    ("aws_instance", "instance_type", Kind::InstanceType),
    (
        "aws_autoscaling_group",
        "mixed_instances_policy.launch_template.override.instance_type",
        Kind::InstanceType,
    ),
    ("aws_eks_cluster", "compute_config.node_role_arn", Kind::Role),
    ("aws_eks_fargate_profile", "pod_execution_role_arn", Kind::Role),
    ("aws_eks_node_group", "node_role_arn", Kind::Role),
    ("aws_eks_addon", "service_account_role_arn", Kind::Role),
    ("aws_eks_addon", "pod_identity_association.role_arn", Kind::Role),
    ("aws_eks_pod_identity_association", "role_arn", Kind::Role),
    ("aws_iam_instance_profile", "role", Kind::Role),
    ("aws_launch_template", "iam_instance_profile.arn|iam_instance_profile.name", Kind::InstanceProfile),
    ("aws_launch_configuration", "iam_instance_profile", Kind::InstanceProfile),
    ("aws_instance", "iam_instance_profile", Kind::InstanceProfile),
    ("aws_iam_role", "policy_arn|policy_arns|managed_policy_arns", Kind::Policy),
    ("aws_iam_policy_attachment", "policy_arn", Kind::Policy),
    ("aws_route", "destination_prefix_list_id", Kind::PrefixList),
    ("aws_route_table", "route.destination_prefix_list_id", Kind::PrefixList),
    ("aws_security_group", "prefix_list_ids", Kind::PrefixList),
    ("aws_security_group", "ingress.prefix_list_ids", Kind::PrefixList),
    ("aws_security_group", "egress.prefix_list_ids", Kind::PrefixList),
    ("aws_", "prefix_list_id", Kind::PrefixList),
    ("aws_networkfirewall_firewall", "firewall_policy_arn", Kind::FirewallPolicy),
    ("aws_networkfirewall_firewall_policy", RULE_GROUPS, Kind::RuleGroup),
    ("aws_route53_resolver_firewall_rule", "firewall_rule_group_id", Kind::DnsRuleGroup),
    ("aws_route53_resolver_firewall_rule", "firewall_domain_list_id", Kind::DomainList),
];
const RULE_GROUPS: &str = "firewall_policy.stateful_rule_group_reference.resource_arn|\
    firewall_policy.stateless_rule_group_reference.resource_arn";
const TEMPLATE_BLOCKS: &str =
    "launch_template|mixed_instances_policy.launch_template.launch_template_specification";

impl Wanted {
    /// What the entries refer to, and the cluster with this id, if it is one of this cloud's.
    pub fn of(records: &[Record<'_>], cluster: Option<&str>) -> Self {
        let mut wanted = Self::default();
        let arn: Vec<_> = cluster.unwrap_or_default().split(':').collect();
        if let ["arn", _, "eks", region, ..] = arn.as_slice() {
            wanted.regions.insert((*region).to_owned());
        }
        for record in records.iter().filter(|record| is_modelled(**record)) {
            match region(*record) {
                Some(region) => drop(wanted.regions.insert(region)),
                // IAM and Route 53 have no region, so they ask for none.
                None if record.kind().starts_with("aws_iam_") => {}
                None if record.kind().starts_with("aws_route53_") => {}
                None => wanted.has_default_region = true,
            }
            record.sides().iter().for_each(|side| wanted.add(record.kind(), &record.node(*side)));
        }
        let manifests: Vec<_> = records
            .iter()
            .flat_map(|record| manifests::of(*record, Side::After))
            .filter(is_for_eks)
            .collect();
        manifests.iter().for_each(|manifest| wanted.add_class(&manifest.node.at("spec")));
        let releases = records
            .iter()
            .filter_map(|record| Release::of(*record, Side::After))
            .filter(|own| own.chart == "karpenter");
        let roles = releases.filter_map(|own| {
            own.value(&["serviceAccount", "annotations", "eks.amazonaws.com/role-arn"]).known_text()
        });
        wanted.named.extend(roles.map(|role| (Kind::Role, role)));
        wanted.has_default_region |= wanted.regions.is_empty()
            && (!manifests.is_empty() || records.iter().any(|record| is_modelled(*record)));
        wanted
    }

    fn add(&mut self, resource_kind: &str, node: &Node<'_>) {
        for (_, paths, kind) in REFERENCES.iter().filter(|(start, ..)| resource_kind.starts_with(start)) {
            let names = paths.split('|').flat_map(|path| texts(node, path));
            self.named.extend(names.map(|name| (*kind, name)));
        }
        let block = node.at(TEMPLATE_BLOCKS);
        if let Ok(Some(template)) = block.at("id|name|launch_template_id|launch_template_name").text() {
            self.templates.insert((template, block.at("version").number().ok().flatten()));
        }
    }

    fn add_class(&mut self, spec: &Node<'_>) {
        self.named.extend(spec.at("role").known_text().map(|name| (Kind::Role, name)));
        self.named.extend(spec.at("instanceProfile").known_text().map(|name| (Kind::InstanceProfile, name)));
        self.named
            .extend(texts(spec, "blockDeviceMappings.ebs.kmsKeyID").into_iter().map(|key| (Kind::Key, key)));
        let terms = ["subnetSelectorTerms", "securityGroupSelectorTerms"]
            .into_iter()
            .flat_map(|key| spec.at(key).items().unwrap_or_default());
        self.tag_keys
            .extend(terms.flat_map(|term| term.at("tags").entries().unwrap_or_default()).map(|(key, _)| key));
    }

    /// The names or ids of a kind.
    pub fn named(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.named.iter().filter(move |(own, _)| *own == kind).map(|(_, name)| name.as_str())
    }

    /// Whether there is nothing to read.
    pub fn is_empty(&self) -> bool {
        self.regions.is_empty() && !self.has_default_region
    }
}

/// The known texts at a path, through every element of each list on the way.
fn texts(node: &Node<'_>, path: &str) -> Vec<String> {
    let found = path.split('.').fold(vec![node.clone()], |found, key| {
        found.iter().flat_map(|node| node.at(key).items().unwrap_or_default()).collect()
    });
    found.iter().filter_map(|node| node.text().ok()?).collect()
}
