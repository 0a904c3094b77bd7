//! What is asked of Resource Graph: children in bulk, and what no id leads to.
//!
//! It is a cache, so it stands in for a list only where the parent's own count agrees with it.

use std::collections::{BTreeSet, HashMap};

use futures_util::join;
use serde_json::Value;
use willjoin_records::Listing;

use crate::calls::{self, HUBS, RULESET_LINKS, ZONE_LINKS, ZONE_RECORDS, ZONES};
use crate::client::Client;
use crate::{Failure, id, pages};

/// What network managers have deployed to each VNet.
const EFFECTIVE: [&str; 2] = [
    "Microsoft.Network/effectiveSecurityAdminRules",
    "Microsoft.Network/effectiveConnectivityConfigurations",
];

const EXTENSIONS: &str = "Microsoft.KubernetesConfiguration/extensions";

const RECORD_TYPES: [&str; 8] = ["A", "AAAA", "CNAME", "MX", "PTR", "SOA", "SRV", "TXT"];

/// The `of` of the listing that holds the search for links to a subscription's VNets.
pub(crate) const LINKED: &str = "linked";

const LINKED_VNET: &str = "/properties/virtualNetwork/id";

type Rows = Result<Vec<Value>, Failure>;

/// The answers for several subscriptions at once, since Resource Graph allows few queries a second.
pub(crate) struct Graph {
    effective: Rows,
    extensions: Rows,
    zone_links: Rows,
    zone_records: Rows,
    /// From any subscription, the links of zones and rulesets to the VNets of these.
    inbound_links: Rows,
}

/// A zone's children, by their call and the zone's id.
pub(crate) struct ZoneChildren(HashMap<(&'static str, String), Vec<Value>>);

impl Graph {
    pub(crate) async fn read(client: &Client, subscriptions: &[String]) -> Self {
        let within = async |table, kinds: &[&str]| {
            pages::query(client, &query(table, kinds, None), Some(subscriptions)).await
        };
        let linking =
            async |table, kind| pages::query(client, &query(table, &[kind], Some(subscriptions)), None).await;
        let records = RECORD_TYPES.map(|kind| format!("{ZONES}/{kind}"));
        let records = records.each_ref().map(String::as_str);
        let (effective, extensions, zone_links, zone_records, of_zones, of_rulesets) = join!(
            within("networkresources", &EFFECTIVE),
            within("kubernetesconfigurationresources", &[EXTENSIONS]),
            within("resources", &[ZONE_LINKS]),
            within("dnsresources", &records),
            linking("resources", ZONE_LINKS),
            linking("dnsresources", RULESET_LINKS),
        );
        let inbound_links = of_zones.and_then(|of_zones| Ok([of_zones, of_rulesets?].concat()));
        Self { effective, extensions, zone_links, zone_records, inbound_links }
    }

    /// The types that Resource Manager lists only for one VNet or cluster at a time.
    pub(crate) fn lists(&self, subscription: &str) -> impl Iterator<Item = Listing> {
        let effective = EFFECTIVE.map(|kind| (kind, &self.effective));
        effective.into_iter().chain([(EXTENSIONS, &self.extensions)]).map(move |(kind, rows)| {
            let is_of_kind = |row: &Value| id::at(row, "/type").eq_ignore_ascii_case(kind);
            calls::listing(kind, None, pick(rows, |row| is_of_kind(row) && is_in(subscription, &id::of(row))))
        })
    }

    pub(crate) fn inbound_links(&self, subscription: &str) -> Listing {
        let rows = pick(&self.inbound_links, |row| is_in(subscription, &id::at(row, LINKED_VNET)));
        calls::listing(ZONE_LINKS, Some(LINKED), rows)
    }

    /// A query that failed gives none, which sends each zone to Resource Manager.
    pub(crate) fn zone_children(&self, subscription: &str) -> ZoneChildren {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for (kind, rows) in [(ZONE_LINKS, &self.zone_links), (ZONE_RECORDS, &self.zone_records)] {
            let rows = pick(rows, |row| is_in(subscription, &id::of(row)));
            for row in calls::listing(kind, None, rows).items {
                children.entry((kind, id::parent(&id::of(&row)).to_owned())).or_default().push(row);
            }
        }
        ZoneChildren(children)
    }
}

impl ZoneChildren {
    /// The answer to a call about a zone, if there are as many as the zone itself says, and each is whole.
    pub(crate) fn of(&self, kind: &'static str, zone: &Value) -> Option<Vec<Value>> {
        let count = match kind {
            ZONE_LINKS => zone.pointer("/properties/numberOfVirtualNetworkLinks"),
            ZONE_RECORDS => zone.pointer("/properties/numberOfRecordSets"),
            _ => None,
        };
        let count = usize::try_from(count?.as_u64()?).ok()?;
        let children = self.0.get(&(kind, id::of(zone))).map_or(&[][..], Vec::as_slice);
        (children.len() == count && children.iter().all(has_its_target)).then(|| children.to_vec())
    }
}

/// Resource Graph has shapes of its own, and a row in an unknown one would be read as pointing nowhere.
fn has_its_target(child: &Value) -> bool {
    match id::of(child).rsplit('/').nth(1) {
        Some("a") => child.pointer("/properties/aRecords/0/ipv4Address").is_some(),
        Some("virtualnetworklinks") => child.pointer(LINKED_VNET).is_some(),
        _ => true,
    }
}

/// The subscriptions that hold a Virtual WAN hub. A hub that is not found stays unread, and so unknown.
pub(crate) async fn hub_subscriptions(client: &Client) -> BTreeSet<String> {
    let hubs = pages::query(client, &query("resources", &[HUBS], None), None).await.unwrap_or_default();
    let hubs = hubs.iter().filter(|hub| calls::is_wan_hub(hub));
    hubs.filter_map(|hub| id::subscription(&id::of(hub)).map(str::to_owned)).collect()
}

/// Paging needs the ids among the columns, and a fixed order.
fn query(table: &str, kinds: &[&str], linked_to: Option<&[String]>) -> String {
    let linked = linked_to.map(|subscriptions| {
        let subscription = "tostring(split(tostring(properties.virtualNetwork.id), '/')[2])";
        format!(" | where {subscription} in~ ('{}')", subscriptions.join("', '"))
    });
    format!(
        "{table} | where type in~ ('{}'){} | project id, name, type, kind, location, properties | order by id asc",
        kinds.join("', '").to_ascii_lowercase(),
        linked.unwrap_or_default(),
    )
}

fn pick(rows: &Rows, is_wanted: impl Fn(&Value) -> bool) -> Rows {
    Ok(rows.as_ref().map_err(Failure::clone)?.iter().filter(|row| is_wanted(row)).cloned().collect())
}

fn is_in(subscription: &str, id: &str) -> bool {
    id::subscription(id) == Some(subscription)
}
