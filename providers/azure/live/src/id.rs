//! Resource Manager ids, in lower case.

use serde_json::Value;

/// The id of an object, or nothing.
pub(crate) fn of(object: &Value) -> String {
    at(object, "/id")
}

/// The id at a JSON pointer, or nothing.
pub(crate) fn at(object: &Value, pointer: &str) -> String {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_ascii_lowercase()
}

pub(crate) fn is_guid(text: &str) -> bool {
    let is_hex = |group: &str| group.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex)
}

pub(crate) fn subscription(id: &str) -> Option<&str> {
    id.strip_prefix("/subscriptions/")?.split('/').next().filter(|subscription| is_guid(subscription))
}

pub(crate) fn resource_group(id: &str) -> &str {
    id.split('/').nth(4).unwrap_or_default()
}

/// The type of the top-level object that an id is in, without its namespace, and that object's name.
pub(crate) fn top_level(id: &str) -> (&str, &str) {
    let mut parts = id.split('/').skip(7);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

/// The id without its last type and name.
pub(crate) fn parent(id: &str) -> &str {
    id.rsplitn(3, '/').nth(2).unwrap_or_default()
}
