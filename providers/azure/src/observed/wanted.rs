//! The subscriptions that `--live` must read for a plan.

use std::collections::BTreeSet;

use willjoin_records::Record;

use super::{PolicyQuestion, policy_questions};
use crate::aks::Aks;
use crate::id::{self, UNKNOWN_SUBSCRIPTION};
use crate::inventory::Inventory;

/// What plans refer to.
#[derive(Debug, Default)]
pub struct Wanted {
    /// Their ids, in lower case.
    pub subscriptions: BTreeSet<String>,
    /// Whether a plan makes objects in the subscription that its provider takes from the environment.
    pub default_subscription: bool,
    pub launches: Vec<Launch>,
}

/// A cluster that a plan holds, or holds a pool of.
#[derive(Debug)]
pub struct Launch {
    /// `None` for the one that the environment picks.
    pub subscription: Option<String>,
    pub region: Option<String>,
    /// Its id, if the plan changes its version.
    pub upgraded: Option<String>,
    pub questions: Vec<PolicyQuestion>,
}

impl Wanted {
    /// What the entries refer to, and the cluster with this id, if it is one of Azure's.
    pub fn of(records: &[Record<'_>], cluster: Option<&str>) -> Self {
        let mut named = crate::read::subscriptions(records);
        let cluster = cluster.unwrap_or_default().to_ascii_lowercase();
        named.extend(id::split_subscription(&cluster).map(|(subscription, _)| subscription.to_owned()));
        // The nil id is what mock outputs hold.
        let is_real = |name: &String| {
            name.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
                && name.contains(|c| !matches!(c, '0' | '-'))
        };
        let inventory = Inventory::read(records, &[]);
        let launch = |aks: &Aks<'_>| Launch {
            subscription: id::split_subscription(&aks.cluster.id)
                .map(|(own, _)| own.to_owned())
                .filter(is_real),
            region: aks.region().ok().map(str::to_owned),
            upgraded: aks.upgrade().map(|_| aks.cluster.id.to_string()),
            questions: policy_questions(&inventory, aks),
        };
        Self {
            launches: Aks::all(&inventory, None).iter().map(launch).collect(),
            default_subscription: named.iter().any(|name| name.starts_with([UNKNOWN_SUBSCRIPTION, '{'])),
            subscriptions: named.into_iter().filter(is_real).collect(),
        }
    }

    /// Whether there is nothing to read.
    pub fn is_empty(&self) -> bool {
        self.subscriptions.is_empty() && !self.default_subscription
    }
}
