//! What the `aws` CLI printed, saved as files. The files of one directory are one region of one account.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use willjoin_records::{Export, Gap, Listing, Provenance, Scope};

use super::calls::{self, About, Call, Items};
use super::{Fields, NOT_SHOWN};

/// The keys by which an output says that the CLI stopped before the last page.
const MORE: [&str; 4] = ["NextToken", "nextToken", "Marker", "AdditionalRoutesAvailable"];
/// The keys that may stand beside a call's own. Any other shows that the file is something else.
const BESIDE: [&str; 5] = ["MaxItems", "MaxResults", "IsTruncated", "ResponseMetadata", "NextRecordName"];

/// Whether the JSON is what the `aws` CLI prints for one of the calls that willjoin reads.
pub fn is_export(json: &Value) -> bool {
    is_identity(json) || call_of(json).is_some()
}

/// The output of `aws sts get-caller-identity`.
fn is_identity(json: &Value) -> bool {
    ["UserId", "Account", "Arn"].iter().all(|key| json.text(key).is_some())
}

fn call_of(json: &Value) -> Option<&'static Call> {
    let fields = json.as_object()?;
    let fits = |call: &&Call| match call.items {
        Items::Whole if call.action == calls::INSTANCE_USER_DATA => {
            fields.contains_key(call.key) && fields.get("UserData").is_some_and(Value::is_object)
        }
        Items::Whole => call.key.split('|').any(|key| fields.contains_key(key)),
        Items::UnderKey => {
            let is_expected =
                |key: &String| key == call.key || MORE.contains(&&**key) || BESIDE.contains(&&**key);
            fields.get(call.key).is_some_and(|own| own.is_array() || own.is_object())
                && fields.keys().all(is_expected)
        }
    };
    calls::ALL.iter().find(fits)
}

/// The scopes that exported files add up to.
pub fn from_exports(exports: Vec<Export>) -> Vec<Scope> {
    let mut directories: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for export in &exports {
        directories.entry(Path::new(&export.name).parent()).or_default().push(export);
    }
    directories.values().map(|exports| scope(exports)).collect()
}

fn scope(exports: &[&Export]) -> Scope {
    let mut listings: BTreeMap<_, Listing> = BTreeMap::new();
    for mut next in exports.iter().filter_map(|export| listing_of(export)) {
        if let Some(held) = listings.remove(&(next.call.clone(), next.of.clone())) {
            next = Listing { gap: held.gap.or(next.gap), items: [held.items, next.items].concat(), ..next };
        }
        listings.insert((next.call.clone(), next.of.clone()), next);
    }
    let first = |paths: &[&str]| {
        paths.iter().find_map(|path| exports.iter().find_map(|export| export.json.text(path)))
    };
    let arn = first(&["cluster.arn", "nodegroup.nodegroupArn", "SecurityGroups.SecurityGroupArn"]);
    let of_arn = |index| arn.and_then(|arn| arn.split(':').nth(index));
    let account = first(&["Account"]).or(of_arn(4)).or_else(|| first(&["SecurityGroups.OwnerId"]));
    let region = of_arn(3).or_else(|| first(&["Subnets.SubnetArn"])?.split(':').nth(3));
    Scope {
        cloud: crate::NAME.to_owned(),
        name: format!("{}/{}", account.unwrap_or(NOT_SHOWN), region.unwrap_or(NOT_SHOWN)),
        taken_at: None,
        source: Provenance::Export,
        listings: listings.into_values().collect(),
    }
}

fn listing_of(Export { name, json }: &Export) -> Option<Listing> {
    let call = call_of(json)?;
    let items: Vec<Value> = match call.items {
        Items::UnderKey => json.all(call.key).into_iter().cloned().collect(),
        Items::Whole => vec![json.clone()],
    };
    let subject = match call.about {
        About::Region => Some(None),
        About::Content(paths) => {
            let parts: Option<Vec<_>> = paths.iter().map(|path| items.text(path)).collect();
            parts.map(|parts| Some(parts.join("/")))
        }
        About::FileName => subject_of(name).map(|subject| Some(subject.to_owned())),
    };
    let gap = |reason: &str| Some(Gap { permission: call.action.to_owned(), reason: reason.to_owned() });
    // Nothing of an export is written anywhere, so it keeps every tag.
    let listing = |call, of, answer| super::listing(call, of, answer, &|_| true);
    let has_more = MORE.iter().any(|key| json.text(key).is_some() || *json.one(key) == true);
    Some(match subject {
        Some(subject) if has_more || *json.one("IsTruncated") == true => Listing {
            gap: gap("the export stops before the last page"),
            ..listing(call.action, subject, Ok(items))
        },
        Some(subject) => listing(call.action, subject, Ok(items)),
        None => Listing {
            gap: gap("an export does not say what it is about, so its file must be named COMMAND@ID.json"),
            ..listing(call.action, Some(NOT_SHOWN.to_owned()), Ok(Vec::new()))
        },
    })
}

/// The `ID` of a file named `COMMAND@ID.json`.
fn subject_of(file: &str) -> Option<&str> {
    let (_, rest) = Path::new(file).file_name()?.to_str()?.split_once('@')?;
    Some(rest.trim_end_matches(".gz").trim_end_matches(".json"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listings(files: &[(&str, Value)]) -> Vec<Listing> {
        let export = |(name, json): &(&str, Value)| Export { name: (*name).to_owned(), json: json.clone() };
        from_exports(files.iter().map(export).collect()).remove(0).listings
    }

    #[test]
    fn other_json_with_one_of_the_keys_is_no_export() {
        assert!(is_export(&json!({"clusters": ["a"]})));
        assert!(!is_export(&json!({"kind": "Config", "clusters": []})));
        assert!(!is_export(&json!({"Role": "worker"})));
    }

    #[test]
    fn a_list_that_was_cut_short_is_a_gap() {
        let cut = listings(&[("vpcs.json", json!({"Vpcs": [{"VpcId": "vpc-1"}], "NextToken": "t"}))]);
        assert_eq!((cut[0].items.len(), cut[0].gap.is_some()), (1, true));
        assert_eq!(listings(&[("vpcs.json", json!({"Vpcs": [], "NextToken": null}))])[0].gap, None);
    }

    #[test]
    fn the_file_name_says_what_the_output_does_not() {
        let named = listings(&[("policies@a@b.json", json!({"PolicyNames": ["p"]}))]);
        assert_eq!((named[0].of.as_deref(), &named[0].gap), (Some("a@b"), &None));
        assert!(listings(&[("policies.json", json!({"PolicyNames": []}))])[0].gap.is_some());
    }
}
