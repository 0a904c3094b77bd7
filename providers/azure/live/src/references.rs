//! The other subscriptions that a subscription's objects lead to.

use std::collections::BTreeSet;

use serde_json::Value;
use willjoin_azure::observed::CLUSTER_CALL;
use willjoin_records::Scope;

use crate::calls::ROLE_ASSIGNMENTS;
use crate::id;

/// The types that can decide a node's traffic from another subscription.
const FOLLOWED: [&str; 9] = [
    "azurefirewalls",
    "dnsforwardingrulesets",
    "dnsresolvers",
    "firewallpolicies",
    "ipgroups",
    "networkmanagers",
    "privatednszones",
    "virtualhubs",
    "virtualnetworks",
];

#[derive(Default)]
pub(crate) struct References {
    pub(crate) subscriptions: BTreeSet<String>,
    /// Whether a VNet is connected to a Virtual WAN hub. Its peering names only a subscription of Microsoft's.
    pub(crate) has_hidden_hub: bool,
}

impl References {
    pub(crate) fn of(scopes: &[Scope]) -> Self {
        let mut references = Self::default();
        let listings = scopes.iter().flat_map(|scope| &scope.listings);
        for listing in listings.filter(|listing| listing.call != ROLE_ASSIGNMENTS) {
            listing.items.iter().for_each(|item| references.add(item, listing.call == CLUSTER_CALL));
        }
        references
    }

    fn add(&mut self, value: &Value, is_in_cluster: bool) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add(item, is_in_cluster)),
            Value::Object(fields) => fields.values().for_each(|field| self.add(field, is_in_cluster)),
            Value::String(text) if text.starts_with('/') => {
                self.add_id(&text.to_ascii_lowercase(), is_in_cluster)
            }
            _ => {}
        }
    }

    fn add_id(&mut self, id: &str, is_in_cluster: bool) {
        let (kind, name) = id::top_level(id);
        if kind == "virtualnetworks" && name.starts_with("hv_") && id::resource_group(id).starts_with("rg_") {
            self.has_hidden_hub = true;
        } else if FOLLOWED.contains(&kind) || is_in_cluster && kind == "registries" {
            self.subscriptions.extend(id::subscription(id).map(str::to_owned));
        }
    }
}
