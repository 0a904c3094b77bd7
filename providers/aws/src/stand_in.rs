//! The clusters that could be running in an existing subnet, for all that the inputs show.

use std::collections::BTreeSet;

use serde_json::json;
use willjoin_model::Segment;
use willjoin_records::Definition;

use crate::inventory::{Address, GroupRule, Inventory, is_made_up};
use crate::service::cluster_domain;

/// One cluster with a private API server and one with a public one. Their addresses start with `name`.
///
/// Each has nodes in no security group of the inputs, and nodes in every group that a rule admits.
pub(crate) fn stand_ins(
    inventory: &Inventory,
    all: &[Segment],
    subnet: &Segment,
    name: &str,
) -> Vec<Definition> {
    // EKS needs a second zone, and its interfaces usually lie in subnets like the nodes'.
    let neighbour = all.iter().find(|other| {
        (&other.network, other.is_public) == (&subnet.network, subnet.is_public)
            && other.zone != subnet.zone
            && !is_made_up(&other.id)
    });
    let control_plane: Vec<_> = [subnet].into_iter().chain(neighbour).map(|own| &own.id).collect();
    let admitted = inventory.group_rules.iter().chain(inventory.group_rules.deleted());
    let admitted: BTreeSet<&str> = admitted
        .filter_map(|rule| match &rule.data {
            Ok(GroupRule { peer: Address::Members(group), .. }) if !is_made_up(group) => Some(&**group),
            _ => None,
        })
        .collect();
    let cluster = |(kind, is_private): (&str, bool)| {
        let name = format!("{name} {kind}");
        let (own_group, template) = (format!("{name} group"), format!("{name} template"));
        // Any name of the region may be the API server's.
        let host = subnet.region.as_ref().filter(|_| !is_private).map(|region| cluster_domain(region, false));
        let cluster = json!({
            "arn": name, "name": name, "region": subnet.region, "endpoint": host.map(|domain| format!("*.{domain}")),
            "vpc_config": [{
                "subnet_ids": control_plane, "cluster_security_group_id": own_group,
                "endpoint_private_access": is_private, "endpoint_public_access": !is_private,
            }],
        });
        let nodes = |pool: &str, template: Option<&str>| {
            let group = json!({
                "id": pool, "node_group_name": pool, "cluster_name": name, "subnet_ids": [subnet.id],
                "launch_template": {"id": template, "version": "$Latest"},
            });
            Definition::new(format!("{name} {pool}"), "aws_eks_node_group", group)
        };
        let groups: Vec<_> = admitted.iter().copied().chain([&*own_group]).collect();
        // Between them, the two have both ways for the VPC CNI to get a role.
        let plugin = match is_private {
            true => json!({"cluster_name": name, "addon_name": "vpc-cni", "service_account_role_arn": name}),
            false => {
                json!({"cluster_name": name, "addon_name": "vpc-cni", "pod_identity_association": {"role_arn": name}})
            }
        };
        [
            nodes("plain", None),
            nodes("admitted", Some(&template)),
            Definition::new(format!("{name} plugin"), "aws_eks_addon", plugin),
            Definition::new(
                template.clone(),
                "aws_launch_template",
                json!({"id": template, "vpc_security_group_ids": groups}),
            ),
            Definition::new(name.clone(), "aws_eks_cluster", cluster),
        ]
    };
    [("private", true), ("public", false)].into_iter().flat_map(cluster).collect()
}
