//! Takes out of an answer whatever may be a secret and is not read.

use serde_json::Value;
use willjoin_records::{Gap, Listing};

use super::{Fields, calls, user_data};
use crate::inventory::ADDRESSING_SETTINGS;
use crate::policy;

/// The starts of the keys of the tags that are read, besides `Name`.
const TAGS_READ: [&str; 4] = ["kubernetes.io/", "eks:", "karpenter.sh/nodepool", "aws:autoscaling:"];

/// The listing of an answer, which is safe to keep.
pub fn listing(call: &str, of: Option<String>, answer: Result<Vec<Value>, Gap>) -> Listing {
    let (mut items, gap) = match answer {
        Ok(items) => (items, None),
        Err(gap) => (Vec::new(), Some(gap)),
    };
    if call == calls::RECORDS {
        items.retain(|record| record.is("Type", &["A", "CNAME"]));
    }
    items.iter_mut().for_each(|item| reduce(call, item));
    Listing { call: call.to_owned(), of, gap, items }
}

fn reduce(call: &str, item: &mut Value) {
    keep_tags_read(item);
    let (pointer, edit): (&str, fn(&mut Value)) = match call {
        calls::TEMPLATE_VERSIONS => ("/LaunchTemplateData/UserData", keep_settings_read),
        calls::LAUNCH_CONFIGURATIONS => ("/UserData", keep_settings_read),
        calls::INSTANCE_USER_DATA => ("/UserData/Value", keep_settings_read),
        calls::INSTANCES => ("/Instances", |all| elements(all).iter_mut().for_each(keep_tags_read)),
        calls::ROLE => ("/AssumeRolePolicyDocument", blank_conditions),
        calls::INLINE_POLICY | calls::ENDPOINTS => ("/PolicyDocument", blank_conditions),
        calls::POLICY_VERSION => ("/Document", blank_conditions),
        calls::ADDON => ("/configurationValues", keep_addressing),
        _ => return,
    };
    item.pointer_mut(pointer).into_iter().for_each(edit);
}

fn elements(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        one => std::slice::from_mut(one),
    }
}

fn keep_tags_read(item: &mut Value) {
    let is_read = |key: &str| key == "Name" || TAGS_READ.iter().any(|start| key.starts_with(start));
    if let Some(Value::Array(tags)) = item.get_mut("Tags") {
        tags.retain(|tag| tag.text("Key").is_some_and(is_read));
    }
}

/// User data that cannot be reduced becomes `false`.
fn keep_settings_read(user_data: &mut Value) {
    if let Value::String(encoded) = user_data {
        *user_data = user_data::reduce(encoded).map_or(Value::Bool(false), Value::String);
    }
}

fn keep_addressing(settings: &mut Value) {
    let text = settings.as_str().unwrap_or_default();
    let found: Vec<_> = ADDRESSING_SETTINGS.into_iter().filter(|key| text.contains(key)).collect();
    *settings = found.join(" ").into();
}

/// A condition may hold an external id or a shared token. Of most keys only the number of values is read.
fn blank_conditions(document: &mut Value) {
    if let Value::String(text) = document {
        *document = serde_json::from_str(text).unwrap_or_else(|_| (!text.is_empty()).then_some("?").into());
    }
    for statement in document.get_mut("Statement").into_iter().flat_map(elements) {
        let operators = statement.get_mut("Condition").and_then(Value::as_object_mut);
        let tests = operators.into_iter().flat_map(|all| all.values_mut()).filter_map(Value::as_object_mut);
        for (_, values) in tests.flatten().filter(|(key, _)| !policy::reads_values_of(key)) {
            elements(values).fill("?".into());
        }
    }
}
