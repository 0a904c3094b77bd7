//! A symbol, and the little that is certain about its value.

use std::sync::Arc;

use willjoin_records::Symbol;

use super::{Outcome, Term};
use crate::plan::Instance;

/// Computed attributes that their providers always fill in, which settles `x != null` and `coalesce(x, y)`.
///
/// A suffix rule would be wrong: `aws_eks_cluster.cluster_id`, for one, stays null.
const ALWAYS_FILLED: [&str; 20] = [
    "endpoint_id",
    "id",
    "arn",
    "name",
    "endpoint",
    "client_id",
    "object_id",
    "principal_id",
    "tenant_id",
    "ip_address",
    "private_ip_address",
    "private_ip",
    "public_ip",
    "cluster_security_group_id",
    "default_network_acl_id",
    "default_route_table_id",
    "default_security_group_id",
    "main_route_table_id",
    "default_version",
    "latest_version",
];

/// The same for data sources, which may find nothing for any other attribute.
const ALWAYS_READ: [&str; 3] = ["id", "json", "rendered"];

/// A computed attribute that is known only after apply.
#[derive(Debug, PartialEq)]
pub(crate) struct Pending {
    pub symbol: Symbol,
    /// It will be neither null nor empty.
    is_filled: bool,
    /// The resource type among whose instances it is unique.
    identifies: Option<Arc<str>>,
}

/// A place in an instance, whose attributes the provider fills in unless they are written.
#[derive(Debug, PartialEq)]
pub(crate) struct Computed {
    address: Arc<str>,
    kind: Arc<str>,
    is_data: bool,
    /// Empty, or ends with a dot.
    prefix: String,
}

impl Computed {
    pub(crate) fn within(instance: &Instance, prefix: String) -> Self {
        Self {
            address: instance.address.clone(),
            kind: instance.kind.clone(),
            is_data: instance.is_data(),
            prefix,
        }
    }

    pub(super) fn attribute(&self, name: &str) -> Term {
        let path = [&self.prefix, name].concat();
        let name = path.rsplit('.').next().unwrap_or(&path);
        let is_filled =
            if self.is_data { ALWAYS_READ.contains(&&*path) } else { ALWAYS_FILLED.contains(&name) };
        let identifies = (!self.is_data && matches!(&*path, "id" | "arn")).then(|| self.kind.clone());
        let symbol = Symbol { resource: self.address.clone(), attribute: path.into() };
        Term::Pending(Arc::new(Pending { symbol, is_filled, identifies }))
    }
}

impl Pending {
    /// The hole at `path` in a planned instance.
    pub(crate) fn at(instance: &Instance, path: &str) -> Term {
        Computed::within(instance, String::new()).attribute(path)
    }

    /// A symbol of whose value nothing is certain.
    pub(super) fn bare(symbol: Symbol) -> Term {
        Term::Pending(Arc::new(Self { symbol, is_filled: false, identifies: None }))
    }

    /// An element of the value, which may turn out not to exist.
    pub(super) fn step(&self, key: &Term) -> Outcome {
        let Symbol { resource, attribute } = &self.symbol;
        let attribute = match key {
            Term::Number(_) => format!("{attribute}[{}]", key.natural()?),
            _ => format!("{attribute}.{}", key.string()?),
        };
        Ok(Self::bare(Symbol { resource: resource.clone(), attribute: attribute.into() }))
    }

    pub(super) fn equals(&self, other: &Term) -> Option<bool> {
        let differs = match other {
            Term::Pending(other) if other.symbol == self.symbol => return Some(true),
            Term::Pending(other) => self.identifies.is_some() && self.identifies == other.identifies,
            Term::String(text) => self.is_filled && text.is_empty(),
            Term::Null | Term::Sequence(_) | Term::Mapping(_) => self.is_filled,
            _ => false,
        };
        differs.then_some(false)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::functions;
    use crate::plan::Plan;

    fn coalesced(mode: &str, attribute: &str) -> Option<bool> {
        let change =
            json!({"address": "x_y.z", "mode": mode, "type": "x_y", "name": "z", "change": {"actions": []}});
        let plan =
            Plan::parse(json!({"format_version": "1.2", "resource_changes": [change]}).to_string()).unwrap();
        let symbol = Pending::at(&plan.instances()[0], attribute);
        functions::call("coalesce", &[symbol.clone(), "fallback".into()]).ok().map(|chosen| chosen == symbol)
    }

    #[test]
    fn only_an_attribute_that_is_always_filled_wins_a_coalesce() {
        assert_eq!(coalesced("managed", "identity[0].principal_id"), Some(true));
        assert_eq!(coalesced("managed", "cluster_id"), None);
        assert_eq!(coalesced("data", "rendered"), Some(true));
        assert_eq!(coalesced("data", "public_ip"), None);
    }
}
