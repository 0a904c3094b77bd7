//! What Resource Manager itself reports: live, in a snapshot or in an export.
//!
//! Each object becomes the `azapi_resource` that an import would make of it, so one reader serves both.

pub(crate) mod arm;
mod children;
mod export;
mod inferred;
pub mod launch;
mod policy_questions;
mod reduce;
mod wanted;

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde_json::Value as Json;
use willjoin_records::{Definition, Scope, Value, from_json};

pub(crate) use self::arm::type_of;
pub use self::export::{from_exports, is_export};
pub use self::policy_questions::PolicyQuestion;
pub(crate) use self::policy_questions::policy_questions;
pub use self::reduce::reduce;
pub use self::wanted::{Launch, Wanted};

/// The call whose items are a scope's clusters.
pub const CLUSTER_CALL: &str = "Microsoft.ContainerService/managedClusters";

/// The name of the child that stands for those which could not be listed.
const UNLISTED: &str = "#";

/// The fact that every occupant of a subnet was read, so that any other address in it is nobody's.
pub(crate) struct AllOccupantsRead;

/// A private endpoint's addresses, which Azure gives only on its interface.
pub(crate) struct EndpointAddresses(pub(crate) Vec<IpAddr>);

/// One object: its JSON, or the hole where that should be.
struct Object {
    id: String,
    body: Result<Json, Value>,
}

/// The objects of a scope, by id in lower case.
type Objects = BTreeMap<String, Object>;

/// A scope's objects as resources.
pub fn objects(scope: &Scope) -> Vec<Definition> {
    let mut objects = children::flatten(scope);
    let mut facts = inferred::add(&mut objects, scope);
    let resource = |Object { id, body }| {
        let text = |text: &str| Value::String(text.into());
        let attributes = [
            ("id", text(&id)),
            ("type", text(&type_of(&id))),
            ("body", body.map_or_else(|hole| hole, from_json)),
        ];
        let attributes = attributes.map(|(name, value)| (name.to_owned(), value)).into();
        Definition {
            fact: facts.remove(&id.to_ascii_lowercase()),
            address: id,
            kind: "azapi_resource",
            attributes,
            places: Vec::new(),
        }
    };
    // A deployment has the address of the row that it was made from, and only one of the two would be kept.
    let deployments: Vec<_> = inferred::deployments(scope).collect();
    for deployment in &deployments {
        objects.remove(&deployment.address.to_ascii_lowercase());
    }
    objects.into_values().map(resource).chain(deployments).collect()
}
