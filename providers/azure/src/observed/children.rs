//! Gives every child an object of its own, and a hole where a parent's children could not be listed.

use std::collections::HashMap;

use serde_json::Value as Json;
use willjoin_records::{Listing, Provenance, Reading, Scope, Unknown, Value};

use super::arm::{self, type_of};
use super::{Object, Objects, UNLISTED};
use crate::id;

/// The children that a parent of each type holds in its own JSON.
const INLINE: &[(&str, &[&str])] = &[
    ("virtualnetworks", &["subnets", "virtualNetworkPeerings"]),
    ("routetables", &["routes"]),
    ("networksecuritygroups", &["securityRules"]),
    ("azurefirewalls", &["networkRuleCollections", "applicationRuleCollections"]),
];

/// Settings that Azure always gives. One of each `|`-separated set is there, unless the output was filtered.
const ALWAYS_GIVEN: &[(&str, &[&str])] = &[
    ("virtualnetworks", &["addressSpace", "subnets"]),
    ("subnets", &["addressPrefix|addressPrefixes"]),
    ("routetables", &["routes"]),
    ("networksecuritygroups", &["securityRules"]),
    ("azurefirewalls", &["ipConfigurations|virtualHub"]),
    ("rulecollectiongroups", &["ruleCollections"]),
    ("managedclusters", &["agentPoolProfiles|hostedSystemProfile"]),
];

/// The children that take a call of their own.
struct Listed {
    parent: &'static str,
    /// The last step of the call.
    call: &'static str,
    /// The type of the child that stands for those that are missing.
    child: &'static str,
    /// The parent's own count or list of them.
    count: &'static str,
}

const fn listed(parent: &'static str, call: &'static str, count: &'static str) -> Listed {
    Listed { parent, call, child: call, count }
}

const LISTED: &[Listed] = &[
    listed("Microsoft.Network/firewallPolicies", "ruleCollectionGroups", "ruleCollectionGroups"),
    listed("Microsoft.Network/virtualHubs", "hubVirtualNetworkConnections", ""),
    listed("Microsoft.Network/virtualHubs", "routingIntent", ""),
    listed("Microsoft.Network/virtualHubs", "hubRouteTables", ""),
    listed("Microsoft.Network/privateDnsZones", "virtualNetworkLinks", "numberOfVirtualNetworkLinks"),
    Listed { child: "A", ..listed("Microsoft.Network/privateDnsZones", "ALL", "numberOfRecordSets") },
    listed("Microsoft.Network/dnsForwardingRulesets", "forwardingRules", ""),
    listed("Microsoft.Network/dnsForwardingRulesets", "virtualNetworkLinks", ""),
    listed("Microsoft.Network/dnsResolverPolicies", "virtualNetworkLinks", ""),
    listed("Microsoft.Network/dnsResolverPolicies", "dnsSecurityRules", ""),
    listed("Microsoft.ContainerRegistry/registries", "cacheRules", ""),
    listed("Microsoft.Network/networkManagers/securityAdminConfigurations/ruleCollections", "rules", ""),
];

pub(super) fn flatten(scope: &Scope) -> Objects {
    let calls = Calls::new(scope);
    let mut objects = Objects::new();
    for listing in scope.listings.iter().filter(|listing| !super::launch::is_call(&listing.call)) {
        for item in &listing.items {
            let id = arm::text(item, "id");
            // A parent's own list is fresher than the subscription's, which comes from a cache.
            let is_outdated = listing.of.is_none() && calls.own(&listing.call, id::parent(id)).is_some();
            if !is_outdated {
                add(&mut objects, id.to_owned(), item.clone());
            }
        }
    }
    let holes: Vec<_> = LISTED.iter().flat_map(|listed| calls.holes(listed, &objects)).collect();
    objects.extend(holes.into_iter().map(|hole| (hole.id.to_ascii_lowercase(), hole)));
    objects
}

fn add(objects: &mut Objects, id: String, mut json: Json) {
    let key = id.to_ascii_lowercase();
    let of_type = |table: &[(&str, &'static [&str])]| {
        table.iter().find(|(kind, _)| *kind == id::kind(&key)).map_or(&[][..], |(_, names)| names)
    };
    let is_given = |names: &&str| names.split('|').any(|name| !arm::at(&json, name).is_null());
    let is_bare = json.get("properties").is_some_and(Json::is_null);
    if is_bare || !of_type(ALWAYS_GIVEN).iter().all(is_given) {
        let hole = Value::Unknown(Unknown::because("its settings were left out of the export"));
        objects.entry(key).or_insert(Object { id, body: Err(hole) });
        return;
    }
    for list in of_type(INLINE) {
        let Some(Json::Array(children)) = arm::take(&mut json, list) else { continue };
        for (position, child) in children.into_iter().enumerate() {
            let name = match (arm::text(&child, "name"), arm::text(&child, "id")) {
                ("", "") => position.to_string(),
                ("", own) => id::name(own).to_owned(),
                (name, _) => name.replace('/', "|"),
            };
            add(objects, format!("{id}/{list}/{name}"), child);
        }
    }
    objects.insert(key, Object { id, body: Ok(json) });
}

/// A scope's listings, by call and parent in lower case.
struct Calls<'s> {
    listings: HashMap<(String, Option<String>), &'s Listing>,
    is_export: bool,
}

impl<'s> Calls<'s> {
    fn new(scope: &'s Scope) -> Self {
        let key = |listing: &Listing| {
            (listing.call.to_ascii_lowercase(), listing.of.as_deref().map(str::to_ascii_lowercase))
        };
        let listings = scope.listings.iter().map(|listing| (key(listing), listing)).collect();
        Self { listings, is_export: scope.source == Provenance::Export }
    }

    fn own(&self, call: &str, parent: &str) -> Option<&'s Listing> {
        self.listings.get(&(call.to_ascii_lowercase(), Some(parent.to_ascii_lowercase()))).copied()
    }

    /// A stand-in for the children of each parent whose list is not known to be whole.
    fn holes(&self, listed: &Listed, objects: &Objects) -> Vec<Object> {
        let call = format!("{}/{}", listed.parent, listed.call);
        let shared = self.listings.get(&(call.to_ascii_lowercase(), None)).copied();
        let hole = |(key, parent): (&String, &Object)| {
            let listing = self.own(&call, key).or(shared);
            let count = parent.body.as_ref().ok().and_then(|parent| match arm::at(parent, listed.count) {
                Json::Array(children) => Some(children.len()),
                count => count.as_u64()?.try_into().ok(),
            });
            // An empty export does not say whose children it lists, and a filtered one looks whole.
            let is_whole = match (listing, count) {
                (_, Some(0)) if self.is_export => true,
                (Some(listing), Some(count)) if self.is_export => listing.items.len() >= count,
                (listing, _) => listing.is_some_and(|listing| listing.gap.is_none()),
            };
            let body = Err(Reading::hole(&call, listing.and_then(|listing| listing.gap.as_ref())));
            (!is_whole).then(|| Object { id: format!("{}/{}/{UNLISTED}", parent.id, listed.child), body })
        };
        let kind = id::name(listed.parent);
        let is_parent = |(key, _): &(&String, &Object)| {
            id::kind(key).eq_ignore_ascii_case(kind) && type_of(key).eq_ignore_ascii_case(listed.parent)
        };
        objects.iter().filter(is_parent).filter_map(hole).collect()
    }
}
