//! Reads subscriptions, then those that their objects lead to, until no new one turns up.

use std::collections::{BTreeSet, HashSet};

use futures_util::future::{join, join_all};
use serde_json::Value;
use willjoin_azure::observed::CLUSTER_CALL;
use willjoin_records::{Listing, Provenance, Scope};

use crate::calls::{self, CALLS, Call, DNS_POLICY, RULESETS, ZONES};
use crate::client::Client;
use crate::graph::{self, Graph, LINKED, ZoneChildren};
use crate::references::References;
use crate::rights::Rights;
use crate::{id, pages};

/// The most subscriptions that one Resource Graph query is asked about.
const BATCH: usize = 200;

pub(crate) async fn read(
    client: &Client,
    start: BTreeSet<String>,
    wants_clusters: impl Fn(&str) -> bool,
) -> Vec<Scope> {
    let (mut scopes, mut waiting, mut seen) = (Vec::new(), Vec::from_iter(start.clone()), start);
    let mut has_searched_hubs = false;
    while !waiting.is_empty() {
        let batch: Vec<_> = waiting.drain(..waiting.len().min(BATCH)).collect();
        let lists = batch.iter().map(|id| Subscription::list(client, id, wants_clusters(id)));
        let (subscriptions, graph) = join(join_all(lists), Graph::read(client, &batch)).await;
        let read = join_all(subscriptions.into_iter().map(|one| one.complete(client, &graph))).await;

        let mut references = References::of(&read);
        if references.has_hidden_hub && !std::mem::replace(&mut has_searched_hubs, true) {
            references.subscriptions.extend(graph::hub_subscriptions(client).await);
        }
        waiting.extend(references.subscriptions.into_iter().filter(|id| seen.insert(id.clone())));
        scopes.extend(read);
    }
    drop_settled_links(&mut scopes);
    scopes
}

/// A subscription's top-level objects.
struct Subscription<'s> {
    id: &'s str,
    rights: Rights,
    lists: Vec<(&'static Call, Listing)>,
}

impl<'s> Subscription<'s> {
    async fn list(client: &Client, id: &'s str, wants_clusters: bool) -> Self {
        let list = async |call: &'static Call| {
            let path = format!("/subscriptions/{id}/providers/{}", call.kind);
            let answer = match pages::list(client, &path, call.versions).await {
                Err(failure) if failure.is_unregistered() => Ok(Vec::new()),
                // Not every cloud has them.
                Err(failure) if call.versions == DNS_POLICY && failure.is_unknown_version() => Ok(Vec::new()),
                answer => answer,
            };
            (call, calls::listing(call.kind, None, answer))
        };
        let calls = CALLS.iter().filter(|call| wants_clusters || call.kind != CLUSTER_CALL);
        let (lists, rights) = join(join_all(calls.map(list)), Rights::read(client, id)).await;
        Self { id, rights, lists }
    }

    async fn complete(self, client: &Client, graph: &Graph) -> Scope {
        let clusters = self.lists.iter().filter(|(call, _)| call.kind == CLUSTER_CALL);
        let clusters = clusters.flat_map(|(_, listing)| &listing.items);
        let children = Children {
            client,
            of_zones: graph.zone_children(self.id),
            node_groups: clusters.map(|cluster| id::at(cluster, "/properties/nodeResourceGroup")).collect(),
        };
        let children = join_all(self.lists.iter().map(|(call, listing)| children.below(call, listing))).await;

        let own = self.lists.into_iter().map(|(_, listing)| listing);
        let mut listings: Vec<_> = own.chain(graph.lists(self.id)).collect();
        listings.iter_mut().for_each(|listing| self.rights.doubt(listing));
        listings.extend(children.into_iter().flatten().chain([graph.inbound_links(self.id)]));
        Scope {
            cloud: willjoin_azure::NAME.to_owned(),
            name: self.id.to_owned(),
            taken_at: None,
            source: Provenance::Live,
            listings,
        }
    }
}

/// Reads the children that take a call of their own.
struct Children<'c> {
    client: &'c Client,
    of_zones: ZoneChildren,
    node_groups: HashSet<String>,
}

impl Children<'_> {
    /// The descendants of each item of a listing.
    async fn below(&self, call: &'static Call, listing: &Listing) -> Vec<Listing> {
        let parents = listing.items.iter().filter(|item| (call.has_children)(item) && !self.is_of_aks(item));
        let lists =
            parents.flat_map(|parent| call.children.iter().map(move |child| self.list(child, parent)));
        join_all(lists).await.into_iter().flatten().collect()
    }

    /// AKS looks after a registry or an endpoint that it makes, and may make one for each cluster.
    fn is_of_aks(&self, item: &Value) -> bool {
        let id = id::of(item);
        matches!(id::top_level(&id).0, "registries" | "privateendpoints")
            && self.node_groups.contains(id::resource_group(&id))
    }

    async fn list(&self, call: &'static Call, parent: &Value) -> Vec<Listing> {
        let parent_id = parent.get("id").and_then(Value::as_str).unwrap_or_default();
        let answer = match self.of_zones.of(call.kind, parent) {
            Some(children) => Ok(children),
            None => {
                let last_step = call.kind.rsplit('/').next().unwrap_or_default();
                pages::list(self.client, &format!("{parent_id}/{last_step}"), call.versions).await
            }
        };
        let listing = calls::listing(call.kind, Some(&id::of(parent)), answer);
        let descendants = Box::pin(self.below(call, &listing)).await;
        std::iter::once(listing).chain(descendants).collect()
    }
}

/// A link that the search found stays only where its zone or ruleset may not have been read with its own links.
fn drop_settled_links(scopes: &mut [Scope]) {
    let mut whole = HashSet::new();
    for scope in &*scopes {
        let is_whole = |kind: &&str| scope.listing(kind, None).is_some_and(|listing| listing.gap.is_none());
        whole.extend([ZONES, RULESETS].into_iter().filter(is_whole).map(|kind| (scope.name.clone(), kind)));
    }
    let is_settled = |link: &Value| {
        let id = id::of(link);
        let kind = if id::top_level(&id).0 == "privatednszones" { ZONES } else { RULESETS };
        id::subscription(&id).is_some_and(|subscription| whole.contains(&(subscription.to_owned(), kind)))
    };
    let listings = scopes.iter_mut().flat_map(|scope| &mut scope.listings);
    for search in listings.filter(|listing| listing.of.as_deref() == Some(LINKED)) {
        search.items.retain(|link| !is_settled(link));
    }
}
