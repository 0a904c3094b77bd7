//! What is left of a deployment's writes: each replaces its object whole, and the later one wins.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use crate::lines::Place;
use crate::term::{Outcome, Term};

/// The children that a type may hold inline, and whether leaving the list out deletes them.
pub(crate) const INLINE: [(&str, &str, bool); 4] = [
    ("Microsoft.Network/virtualNetworks", "subnets", false),
    ("Microsoft.Network/virtualNetworks", "virtualNetworkPeerings", false),
    ("Microsoft.Network/routeTables", "routes", true),
    ("Microsoft.Network/networkSecurityGroups", "securityRules", true),
];

#[derive(Clone)]
pub(crate) struct Write {
    pub(crate) id: Outcome<String>,
    pub(crate) kind: String,
    pub(crate) api_version: String,
    pub(crate) body: Term,
    pub(crate) place: Place,
    pub(crate) order: Order,
}

/// Each resource and module of a deployment has a serial number.
#[derive(Clone, Default)]
pub(crate) struct Order {
    /// Those of the modules around it, and then its own.
    pub(crate) within: Vec<usize>,
    /// Those that are finished before it begins.
    pub(crate) after: Rc<HashSet<usize>>,
}

impl Order {
    pub(crate) fn follows(&self, other: &Self) -> bool {
        other.within.iter().any(|own| self.after.contains(own))
    }
}

#[derive(Default)]
pub(crate) struct Objects {
    /// By id in lower case. An inline child is one of its own.
    pub(crate) named: BTreeMap<String, Write>,
    /// Those whose id is not known.
    pub(crate) nameless: Vec<Write>,
    /// The starts of the ids of children that are gone unless they are among the others.
    pub(crate) replaced_lists: Vec<String>,
}

impl Objects {
    pub(crate) fn of(writes: Vec<Write>) -> Self {
        let mut objects = Self::default();
        writes.into_iter().for_each(|write| objects.add(write));
        objects
    }

    fn add(&mut self, mut write: Write) {
        let Ok(id) = write.id.clone() else { return self.nameless.push(write) };
        for (_, list, is_whole) in INLINE.iter().filter(|(kind, ..)| write.kind.eq_ignore_ascii_case(kind)) {
            let listed = write.body.at("properties").at(list).clone();
            let names: Option<Vec<_>> = listed
                .items()
                .ok()
                .and_then(|all| all.iter().map(|own| own.at("name").text().ok()).collect());
            let is_silent = listed == Term::Null
                && write.body.at("properties").clone().usable().is_ok()
                && write.body.fields().is_ok();
            // Azure keeps a VNet's peerings, whatever it lists.
            if (names.is_some() || *is_whole && is_silent) && *list != "virtualNetworkPeerings" {
                let start = format!("{id}/{list}/").to_lowercase();
                self.named
                    .retain(|own, earlier| !(own.starts_with(&start) && write.order.follows(&earlier.order)));
                self.replaced_lists.push(start);
            }
            let Some(names) = names else { continue };
            for (name, child) in names.iter().zip(listed.items().unwrap_or_default()) {
                let (kind, place) = (format!("{}/{list}", write.kind), write.place.of_child(list, name));
                self.put(Write {
                    id: Ok(format!("{id}/{list}/{name}")),
                    kind,
                    body: child.with("id", None).with("type", None),
                    place,
                    ..write.clone()
                });
            }
            write.body = write.body.with("properties", Some(write.body.at("properties").with(list, None)));
        }
        self.put(write);
    }

    fn put(&mut self, mut write: Write) {
        let Ok(key) = write.id.as_ref().map(|id| id.to_lowercase()) else { return };
        let is_rival = |earlier: &&Write| {
            !write.order.follows(&earlier.order)
                && earlier.body.at("properties") != write.body.at("properties")
        };
        if self.named.get(&key).filter(is_rival).is_some() {
            write.body = Term::Unknown(
                "it is written twice with different settings, and nothing says which comes last".into(),
            );
        }
        self.named.insert(key, write);
    }
}
