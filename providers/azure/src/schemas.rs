//! Which of Azure's types and fields are read, and which have no bearing on a join.

use std::sync::LazyLock;

use willjoin_records::{GenericResource, Record, Schemas};

/// Changes part of an object that something else defines.
pub(crate) const PATCH: &str = "azapi_update_resource";

pub(crate) static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| {
    let azapi = GenericResource { type_of: |record| is_arm(record).then(|| arm_type(record))?, body: "body" };
    Schemas::new(&[include_str!("../schemas/terraform.txt"), include_str!("../schemas/api.txt")], Some(azapi))
});

/// Whether the resource is written as Resource Manager JSON.
pub(crate) fn is_arm(record: Record<'_>) -> bool {
    matches!(record.kind(), "azapi_resource" | PATCH)
}

/// The type of an azapi resource, without its API version.
pub(crate) fn arm_type(record: Record<'_>) -> Option<String> {
    let value = Some(record.after("type")).filter(|value| value.as_str().is_some());
    let value = value.unwrap_or_else(|| record.before("type"));
    Some(value.as_str()?.split('@').next()?.to_ascii_lowercase())
}
