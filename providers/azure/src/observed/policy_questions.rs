//! What Azure Policy is asked about the objects that a plan makes or changes.

use serde_json::{Value as Json, json};
use willjoin_records::Change;

use super::arm;
use crate::aks::Aks;
use crate::id;
use crate::inventory::{Inventory, Outbound};

/// A part of an object's body. It holds no tag and nothing else that could be a secret.
#[derive(Clone, Debug)]
pub struct PolicyQuestion {
    /// `None` asks at the subscription, as for a group that does not exist yet.
    pub resource_group: Option<String>,
    pub content: Json,
    pub api_version: &'static str,
    /// Whether AKS writes the real body.
    pub(crate) is_guess: bool,
}

impl PolicyQuestion {
    /// What its answer is kept under, so that a snapshot answers only the same question.
    pub fn key(&self) -> String {
        format!("{} {}", self.resource_group.as_deref().unwrap_or("-"), self.content)
    }

    /// Whether the content has a value at a path such as `properties.agentPoolProfiles[*].vmSize`.
    pub(crate) fn holds(&self, path: &str) -> bool {
        let (lists, last) = path.rsplit_once("[*].").unwrap_or(("", path));
        lists
            .split("[*].")
            .filter(|list| !list.is_empty())
            .try_fold(&self.content, |value, list| arm::items(value, list).first())
            .is_some_and(|value| !arm::at(value, last).is_null())
    }
}

pub(crate) fn policy_questions(inventory: &Inventory, aks: &Aks<'_>) -> Vec<PolicyQuestion> {
    let (Ok(location), cluster, settings) = (aks.region(), aks.cluster, aks.settings()) else {
        return Vec::new();
    };
    let mut sizes: Vec<_> =
        aks.pools.iter().filter(|pool| pool.change != Change::None).map(|pool| &*pool.data.vm_size).collect();
    sizes.retain(|size| !size.is_empty());
    sizes.sort_unstable();
    sizes.dedup();
    let guess =
        |api_version, content| PolicyQuestion { resource_group: None, content, api_version, is_guess: true };
    let scale_set = |size| {
        guess(
            "2024-07-01",
            json!({"type": "Microsoft.Compute/virtualMachineScaleSets", "location": location, "sku": {"name": size}}),
        )
    };
    let mut all: Vec<_> = sizes.iter().map(scale_set).collect();
    let made: &[&str] = match settings.network.outbound {
        Ok(Outbound::LoadBalancer) if cluster.is_new() => &["publicIPAddresses", "loadBalancers"],
        Ok(Outbound::ManagedNatGateway) if cluster.is_new() => &["publicIPAddresses", "natGateways"],
        _ => &[],
    };
    all.extend(made.iter().map(|kind| {
        guess("2024-05-01", json!({"type": format!("Microsoft.Network/{kind}"), "location": location}))
    }));
    if cluster.change != Change::None {
        let group = cluster
            .id
            .split_once("/providers/")
            .map(|(group, _)| group)
            .filter(|own| !inventory.made_or_deleted.contains_key(*own));
        let mut content = json!({
            "type": "Microsoft.ContainerService/managedClusters",
            "name": Some(id::name(&cluster.id)).filter(|name| !name.contains('{')),
            "location": location,
            "properties": {
                "kubernetesVersion": settings.version.map(|own| own.to_string()),
                "apiServerAccessProfile": {"enablePrivateCluster": settings.api.is_private.clone().ok()},
                "agentPoolProfiles": sizes.iter().map(|size| json!({"vmSize": size})).collect::<Vec<_>>(),
            },
        });
        super::reduce::clean(&mut content);
        let resource_group = group.map(id::name).filter(|name| !name.contains('{')).map(str::to_owned);
        all.push(PolicyQuestion { resource_group, content, api_version: "2025-01-01", is_guess: false });
    }
    all
}
