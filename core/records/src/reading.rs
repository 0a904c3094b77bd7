//! What was read from a cloud, ready to be laid under the plans.

use willjoin_model::Origin;

use crate::{Definition, Definitions, Gap, Provenance, Rank, Scope, Unknown, Unread, Value};

/// One subscription or region, with its objects as resources.
pub struct Reading {
    /// The calls that were made, and those that failed.
    pub scope: Scope,
    /// How far to trust it against a plan or a state.
    pub rank: Rank,
    /// Its objects.
    pub objects: Definitions,
}

impl Reading {
    /// `is_older_than_plan` puts a snapshot below the prior state that the plan has refreshed since.
    pub fn new(scope: Scope, objects: Vec<Definition>, is_older_than_plan: bool) -> Self {
        let rank = match scope.source {
            Provenance::Live => Rank::Live,
            Provenance::Snapshot if is_older_than_plan => Rank::OldSnapshot,
            Provenance::Snapshot => Rank::Snapshot,
            Provenance::Export => Rank::Export,
        };
        Self { objects: Definitions::existing(&scope.name, objects), scope, rank }
    }

    /// Why the answer to a call about the whole scope may lack some objects, unless it is whole.
    pub fn gap_in(&self, call: &str) -> Option<Unread> {
        let listing = self.scope.listing(call, None);
        if listing.is_some_and(|listing| listing.gap.is_none()) {
            return None;
        }
        let reason = Self::reason(call, listing.and_then(|listing| listing.gap.as_ref()));
        Some(Unread::failed_read(&Origin::new(self.scope.name.as_str()), reason))
    }

    /// The same for a call that was made and failed. One that was not made gives `None`.
    pub fn failure_of(&self, call: &str, of: Option<&str>) -> Option<Unread> {
        let gap = self.scope.listing(call, of)?.gap.as_ref()?;
        Some(Unread::failed_read(&Origin::new(self.scope.name.as_str()), Self::reason(call, Some(gap))))
    }

    /// The value of an attribute that a call would have given. With no `gap`, the call was never made.
    pub fn hole(call: &str, gap: Option<&Gap>) -> Value {
        Value::Unknown(Unknown::because(Self::reason(call, gap)))
    }

    /// Why a call gave no whole answer, in words.
    pub fn reason(call: &str, gap: Option<&Gap>) -> String {
        match gap {
            Some(Gap { permission, reason }) => format!("the read that needs {permission} failed: {reason}"),
            None => format!("the inputs hold no answer to {call}"),
        }
    }
}
