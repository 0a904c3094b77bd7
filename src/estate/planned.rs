//! What a plan does that a probe, which ran before it, cannot have met.

use willjoin_analyzer::probe::Planned;
use willjoin_model::Origin;
use willjoin_records::{Change, Record};

use super::Estate;
use crate::input::records;
use crate::providers::Providers;

/// Providers that manage no device. Any other than these and the clouds' own may manage an appliance.
const HARMLESS_PROVIDERS: &str =
    "azuread cloudinit helm kubectl kubernetes local modtm null random rhcs terraform time tls";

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
                .find(|record| alters_traffic(self.providers, *record))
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

fn alters_traffic(providers: &Providers, record: Record<'_>) -> bool {
    let is_same = record.change() == Change::None
        || record.change() == Change::Update && record.changed().iter().all(|name| name.starts_with("tags"));
    let provider = record.kind().split('_').next().unwrap_or_default();
    let of_cloud = || providers.clouds.iter().find_map(|cloud| cloud.alters_traffic(record));
    !is_same && of_cloud().unwrap_or_else(|| !has_word(provider, HARMLESS_PROVIDERS))
}

fn has_word(name: &str, words: &str) -> bool {
    name.split('_').any(|part| words.split_whitespace().any(|word| word == part))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use willjoin_terraform::{Document, Sources};

    use super::*;
    use crate::providers::BUILT_IN;

    fn alters(action: &str, kind: &str) -> bool {
        let change = json!({"actions": [action], "before": {"size": 1}, "after": {"size": 2}});
        let resource = json!({"address": format!("{kind}.a"), "mode": "managed", "type": kind, "name": "a", "change": change});
        let plan = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [resource]});
        let plan = Document::parse("plan", plan.to_string(), Sources::None).unwrap();
        Record::of(&plan).any(|record| alters_traffic(&BUILT_IN, record))
    }

    #[test]
    fn making_a_cluster_and_what_it_is_usually_made_with_changes_no_path() {
        let kinds = "azurerm_kubernetes_cluster azurerm_role_assignment azurerm_subnet azurerm_route_table \
            azurerm_monitor_data_collection_rule aws_eks_cluster aws_eks_access_policy_association \
            aws_iam_role_policy_attachment aws_iam_instance_profile aws_launch_template aws_security_group \
            aws_vpc_security_group_ingress_rule time_sleep helm_release";
        for kind in kinds.split_whitespace() {
            assert!(!alters("create", kind), "{kind}");
        }
    }

    #[test]
    fn what_redirects_filters_or_answers_alters_traffic_even_when_new() {
        let kinds = "azurerm_route azurerm_subnet_route_table_association azurerm_virtual_network_peering \
            azurerm_private_endpoint azurerm_private_dns_zone_virtual_network_link azurerm_network_security_rule \
            aws_ec2_transit_gateway_route aws_vpc_dhcp_options_association aws_default_network_acl \
            aws_route53_resolver_rule_association panos_security_policy";
        for kind in kinds.split_whitespace() {
            assert!(alters("create", kind), "{kind}");
        }
    }

    #[test]
    fn a_change_to_what_may_be_an_appliance_alters_traffic() {
        for kind in ["aws_instance", "azurerm_linux_virtual_machine", "azurerm_lb", "aws_security_group_rule"]
        {
            assert!(alters("update", kind), "{kind}");
        }
    }
}
