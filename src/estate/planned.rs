//! What a plan does that a probe, which ran before it, cannot have met.

use willjoin_analyzer::probe::Planned;
use willjoin_model::Origin;
use willjoin_records::{Change, Record};

use super::Estate;
use crate::input::records;

/// Providers that manage no device. Any other than these and the clouds' own may manage an appliance.
const HARMLESS_PROVIDERS: &str =
    "azuread cloudinit helm kubectl kubernetes local modtm null random rhcs terraform time tls";
/// Words in the type of a resource that carries, filters or answers traffic.
const CARRYING: &str = "dhcp dns eip endpoint firewall gateway hub instance ip lb machine network \
    networkfirewall prefix registry resolver route route53 route53profiles security subnet vpc vpn";
/// Words in the type of one that takes effect as soon as it is made. The others wait to be attached.
const TAKING_EFFECT: &str = "accepter acl association attachment block cidr connection default deployment \
    endpoint extension gateway intent link listener member peering propagation record registry route rule \
    servers zone";
/// Words in the name of a cluster's setting that moves its API server, or changes who may call it.
const PLACING_API_SERVER: &str = "api body dns private public vpc";

impl Estate {
    pub(crate) fn planned(&self) -> Planned {
        let is_new = |id: &&Origin| {
            self.record(&id.id)
                .is_some_and(|record| matches!(record.change(), Change::Create | Change::Replace))
        };
        let is_kept = |cluster: &&Origin| match self.record(&cluster.id) {
            Some(record) if record.change() == Change::Update => {
                !record.changed().iter().any(|setting| has_word(setting, PLACING_API_SERVER))
            }
            Some(record) => record.change() == Change::None,
            None => self.is_observed(&cluster.id),
        };
        let subnets =
            self.models.iter().flat_map(|model| &model.segments).map(|segment| &segment.source.origin);
        let clusters = self.models.iter().flat_map(|model| &model.clusters).map(|cluster| &cluster.origin);
        Planned {
            network_change: records(&self.sources, &[])
                .into_iter()
                .find(changes_network)
                .map(|record| record.origin()),
            new_subnets: subnets
                .filter(|_| !self.probes.is_empty())
                .filter(is_new)
                .map(|subnet| subnet.id.clone())
                .collect(),
            kept_api_servers: clusters.filter(is_kept).map(|cluster| cluster.id.clone()).collect(),
        }
    }
}

fn changes_network(resource: &Record<'_>) -> bool {
    let is_new = match resource.change() {
        Change::None => return false,
        Change::Update if resource.changed().iter().all(|name| name.starts_with("tags")) => return false,
        action => action == Change::Create,
    };
    if !resource.kind().starts_with("azapi_") {
        return is_felt(resource.kind(), is_new);
    }
    let arm_type = [resource.after("type"), resource.before("type")];
    arm_type.iter().find_map(|value| value.as_str()).is_none_or(|arm_type| {
        let namespace = arm_type.split('/').next().unwrap_or_default().to_ascii_lowercase();
        ["microsoft.network", "microsoft.compute", "microsoft.containerregistry"].contains(&&*namespace)
    })
}

/// Whether traffic may fare differently once a resource of this type is made, or else changed or deleted.
fn is_felt(kind: &str, is_new: bool) -> bool {
    match kind.split_once('_').unwrap_or((kind, "")) {
        ("aws" | "azurerm", rest) if rest.starts_with("iam_") || !has_word(rest, CARRYING) => false,
        // AWS's groups only ever allow.
        ("aws", rest) if is_new && rest.trim_start_matches("vpc_").starts_with("security_group") => false,
        ("aws" | "azurerm", rest) => !is_new || rest != "route_table" && has_word(rest, TAKING_EFFECT),
        (provider, _) => !has_word(provider, HARMLESS_PROVIDERS),
    }
}

fn has_word(name: &str, words: &str) -> bool {
    name.split('_').any(|part| words.split_whitespace().any(|word| word == part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn making_a_cluster_and_what_it_is_usually_made_with_changes_no_path() {
        let kinds = "azurerm_kubernetes_cluster azurerm_role_assignment azurerm_subnet azurerm_route_table \
            azurerm_monitor_data_collection_rule aws_eks_cluster aws_eks_access_policy_association \
            aws_iam_role_policy_attachment aws_iam_instance_profile aws_launch_template aws_security_group \
            aws_vpc_security_group_ingress_rule time_sleep helm_release";
        for kind in kinds.split_whitespace() {
            assert!(!is_felt(kind, true), "{kind}");
        }
    }

    #[test]
    fn what_redirects_filters_or_answers_is_felt_even_when_new() {
        let kinds = "azurerm_route azurerm_subnet_route_table_association azurerm_virtual_network_peering \
            azurerm_private_endpoint azurerm_private_dns_zone_virtual_network_link azurerm_network_security_rule \
            aws_ec2_transit_gateway_route aws_vpc_dhcp_options_association aws_default_network_acl \
            aws_route53_resolver_rule_association panos_security_policy";
        for kind in kinds.split_whitespace() {
            assert!(is_felt(kind, true), "{kind}");
        }
    }

    #[test]
    fn a_change_to_what_may_be_an_appliance_is_felt() {
        for kind in ["aws_instance", "azurerm_linux_virtual_machine", "azurerm_lb", "aws_security_group_rule"]
        {
            assert!(is_felt(kind, false), "{kind}");
        }
    }
}
