//! Takes out of an answer whatever may be a secret and is not read.

use serde_json::{Map, Value, json};
use willjoin_records::{Gap, Listing};

use super::{Fields, LEFT_OUT, calls, launch, user_data};
use crate::inventory::CNI_VARIABLES;
use crate::policy;

/// The starts of the keys of the tags that are read, besides `Name`.
const TAGS_READ: [&str; 6] =
    ["kubernetes.io/", "eks:", "karpenter.", "aws:autoscaling:", "aws:eks:", "alpha.eksctl.io/cluster-name"];
/// From this one on, listings keep the keys of the tags that classes select by, the roles and pools of Fargate and
/// Auto Mode, and the structure of user data.
const REVISION: u8 = 1;

/// The listing of an answer, which is safe to keep. `is_selected` picks further tags of subnets and groups to keep.
pub fn listing(
    call: &str,
    of: Option<String>,
    answer: Result<Vec<Value>, Gap>,
    is_selected: &dyn Fn(&str) -> bool,
) -> Listing {
    let (mut items, gap) = match answer {
        Ok(items) => (items, None),
        Err(gap) => (Vec::new(), Some(gap)),
    };
    if call == calls::RECORDS {
        items.retain(|record| record.is("Type", &["A", "CNAME"]));
    }
    for item in &mut items {
        match call {
            calls::SUBNETS | calls::GROUPS => blank_tags(item, is_selected),
            _ => reduce(call, item),
        }
    }
    Listing { call: call.to_owned(), of, revision: REVISION, gap, items }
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
        launch::KEY_POLICY => ("/Policy", blank_conditions),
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

fn is_read(key: &str) -> bool {
    key == "Name" || TAGS_READ.iter().any(|start| key.starts_with(start))
}

/// With its key kept, a selector on another tag is known not to match.
fn blank_tags(item: &mut Value, is_selected: &dyn Fn(&str) -> bool) {
    for tag in item.get_mut("Tags").into_iter().flat_map(elements) {
        if !tag.text("Key").is_some_and(|key| is_read(key) || is_selected(key)) {
            tag.get_mut("Value").into_iter().for_each(|value| *value = LEFT_OUT.into());
        }
    }
}

fn keep_tags_read(item: &mut Value) {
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
    let given: Value =
        settings.as_str().and_then(|text| serde_saphyr::from_str(text).ok()).unwrap_or_default();
    let variables = CNI_VARIABLES
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), given.get("env")?.get(name)?.clone())));
    let subnets = given.one("eniConfig.subnets").as_object().into_iter().flatten();
    let kept = json!({
        "env": Map::from_iter(variables),
        "eniConfig": {
            "create": given.one("eniConfig.create"),
            "subnets": Map::from_iter(subnets.map(|(zone, own)| (zone.clone(), json!({"id": own.text("id")})))),
        },
    });
    *settings = if kept.one("env") == &json!({}) { String::new() } else { kept.to_string() }.into();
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
            elements(values).fill(LEFT_OUT.into());
        }
    }
}
