//! Looks into Resource Manager's JSON. `az` flattens `properties` and changes the case of acronyms.

use serde_json::{Map, Value};

/// The value at a dotted path, or null.
pub(crate) fn at<'v>(value: &'v Value, path: &str) -> &'v Value {
    path.split('.').fold(value, |value, key| {
        let within = || field(field(value, "properties")?, key);
        field(value, key).filter(|found| !found.is_null()).or_else(within).unwrap_or(&Value::Null)
    })
}

fn field<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    value.as_object()?.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value)
}

pub(crate) fn text<'v>(value: &'v Value, path: &str) -> &'v str {
    at(value, path).as_str().unwrap_or_default()
}

pub(crate) fn items<'v>(value: &'v Value, path: &str) -> &'v [Value] {
    at(value, path).as_array().map_or(&[], Vec::as_slice)
}

/// The object that holds a resource's settings.
pub(super) fn settings(value: &mut Value) -> Option<&mut Map<String, Value>> {
    let is_nested = value.get("properties").is_some_and(Value::is_object);
    if is_nested { value.get_mut("properties")? } else { value }.as_object_mut()
}

/// Removes a setting, and returns it.
pub(super) fn take(value: &mut Value, key: &str) -> Option<Value> {
    let settings = settings(value)?;
    let key = settings.keys().find(|own| own.eq_ignore_ascii_case(key))?.clone();
    settings.remove(&key)
}

pub(super) fn set(value: &mut Value, key: &str, new: impl Into<Value>) {
    take(value, key);
    settings(value).map(|settings| settings.insert(key.to_owned(), new.into()));
}

/// The namespace and each level's type, in lower case, as the id spells them.
pub(crate) fn type_of(id: &str) -> String {
    let id = id.to_ascii_lowercase();
    let path = id.rsplit_once("/providers/").map_or("", |(_, path)| path);
    let (namespace, rest) = path.split_once('/').unwrap_or_default();
    std::iter::once(namespace).chain(rest.split('/').step_by(2)).collect::<Vec<_>>().join("/")
}
