//! The JSON that `az`, Resource Graph and Resource Manager print.

use std::collections::BTreeMap;

use serde_json::Value;
use willjoin_records::{Export, Gap, Listing, Provenance, Scope};

use super::arm::{self, type_of};
use super::reduce;
use crate::id;

const ZONE: &str = "microsoft.network/privatednszones/";

/// Where a page says that more follow.
const CONTINUATIONS: [&str; 3] = ["nextLink", "skip_token", "$skipToken"];

/// Whether the JSON is an Azure object, or a list or a page of them.
pub fn is_export(json: &Value) -> bool {
    let is_object = |item: &Value| subscription(item).is_some();
    rows(json).iter().all(is_object)
}

fn rows(json: &Value) -> &[Value] {
    let list =
        [Some(json), json.get("value"), json.get("data")].into_iter().flatten().find_map(Value::as_array);
    list.map_or(std::slice::from_ref(json), Vec::as_slice)
}

fn subscription(item: &Value) -> Option<String> {
    let id = item.get("id")?.as_str()?.to_ascii_lowercase();
    Some(id::split_subscription(&id)?.0.to_owned())
}

/// One scope for each subscription that the files hold objects of.
pub fn from_exports(exports: Vec<Export>) -> Vec<Scope> {
    let mut scopes: BTreeMap<String, BTreeMap<_, Listing>> = BTreeMap::new();
    // The last page is the one that settles a list, and no page says which list it is of.
    let is_cut = |export: &Export| match total(export) {
        Some(_) => lacks_rows(export, &exports),
        None => CONTINUATIONS.iter().any(|key| !arm::text(&export.json, key).is_empty()),
    };
    let is_page = |export: &Export| export.json.is_object() && export.json.get("id").is_none();
    let gap = |export: &Export, call: &str| Gap {
        permission: format!("{call}/read"),
        reason: format!("{} is one page of several", export.name),
    };
    for export in &exports {
        let is_cut = is_cut(export);
        for item in rows(&export.json) {
            let Some(subscription) = subscription(item) else { continue };
            let (call, of) = call_of(arm::text(item, "id"));
            let listing = scopes.entry(subscription).or_default().entry((call.clone(), of.clone()));
            let listing = listing.or_insert_with(|| {
                let gap = is_cut.then(|| gap(export, &call));
                Listing { call, of, revision: 0, gap, items: Vec::new() }
            });
            if is_page(export) && !is_cut {
                listing.gap = None;
            }
            let mut item = item.clone();
            reduce(&mut item);
            listing.items.push(item);
        }
    }
    // One query may give objects of every type, so the rows that it lacks may be of any.
    if let Some(export) = exports.iter().find(|export| lacks_rows(export, &exports)) {
        for listing in scopes.values_mut().flat_map(BTreeMap::values_mut) {
            listing.gap = Some(gap(export, &listing.call));
        }
    }
    // Files that hold nothing must not pass for an audit that found no fault.
    if scopes.is_empty() && !exports.is_empty() {
        scopes.insert("unknown".to_owned(), BTreeMap::new());
    }
    let scope = |(name, listings): (String, BTreeMap<_, Listing>)| Scope {
        cloud: crate::NAME.to_owned(),
        name,
        taken_at: None,
        source: Provenance::Export,
        listings: listings.into_values().map(without_repeats).collect(),
    };
    scopes.into_iter().map(scope).collect()
}

/// How many rows a query of Resource Graph has in all its pages.
fn total(export: &Export) -> Option<u64> {
    ["total_records", "totalRecords"].iter().find_map(|key| export.json.get(key)?.as_u64())
}

fn lacks_rows(page: &Export, all: &[Export]) -> bool {
    let given =
        || all.iter().filter(|other| total(other) == total(page)).map(|other| rows(&other.json).len() as u64);
    total(page).is_some_and(|total| given().sum::<u64>() < total)
}

/// The call that lists an object, and the parent that it is asked of.
fn call_of(id: &str) -> (String, Option<String>) {
    let kind = type_of(id);
    let parent = (kind.matches('/').count() > 1).then(|| id::parent(id).to_ascii_lowercase());
    let is_record = kind.starts_with(ZONE) && !kind.ends_with("/virtualnetworklinks");
    (if is_record { format!("{ZONE}all") } else { kind }, parent)
}

/// Of two files that hold one object, the one with more of its settings counts.
fn without_repeats(mut listing: Listing) -> Listing {
    let id = |item: &Value| arm::text(item, "id").to_ascii_lowercase();
    listing.items.sort_by_cached_key(|item| (id(item), std::cmp::Reverse(item.to_string().len())));
    listing.items.dedup_by_key(|item| id(item));
    listing
}
