//! A scope's listings, by call and by what each was about.

use std::collections::HashMap;

use serde_json::Value as Json;
use willjoin_records::{Listing, Reading, Scope, Unknown, Value};

use super::account_and_region;

/// An answer, or the unknown value that stands for it and says why.
pub(super) type Answer<T> = Result<T, Value>;

pub(super) struct Answers<'s> {
    pub(super) account: Option<&'s str>,
    pub(super) region: Option<&'s str>,
    scope: &'s Scope,
    by_subject: HashMap<&'s str, HashMap<&'s str, &'s Listing>>,
}

impl<'s> Answers<'s> {
    pub(super) fn new(scope: &'s Scope) -> Self {
        let (account, region) = account_and_region(&scope.name);
        let mut by_subject: HashMap<_, HashMap<_, _>> = HashMap::new();
        for listing in &scope.listings {
            by_subject
                .entry(&*listing.call)
                .or_default()
                .insert(listing.of.as_deref().unwrap_or_default(), listing);
        }
        Self { account, region, scope, by_subject }
    }

    /// `ACCOUNT/REGION`.
    pub(super) fn name(&self) -> &'s str {
        &self.scope.name
    }

    /// Whatever a call gave, about anything, even if that is not all there is.
    pub(super) fn items(&self, call: &str) -> Vec<&'s Json> {
        self.scope.answers(call).flat_map(|listing| &listing.items).collect()
    }

    /// Whether the answers to a call were reduced by a release that kept less of them.
    pub(super) fn is_abridged(&self, call: &str) -> bool {
        self.scope.answers(call).any(|listing| listing.revision == 0)
    }

    /// The objects that a call was made about.
    pub(super) fn subjects(&self, call: &str) -> Vec<&'s str> {
        self.scope.answers(call).filter_map(|listing| listing.of.as_deref()).collect()
    }

    /// The whole answer to a call about the region.
    pub(super) fn whole(&self, call: &str) -> Answer<&'s [Json]> {
        self.about(call, "")
    }

    /// The whole answer to a call about an object.
    pub(super) fn about(&self, call: &str, subject: &str) -> Answer<&'s [Json]> {
        match self.by_subject.get(call).and_then(|answers| answers.get(subject)).copied() {
            Some(Listing { gap: None, items, .. }) => Ok(items),
            listing => Err(Reading::hole(call, listing.and_then(|listing| listing.gap.as_ref()))),
        }
    }

    /// The one object that a call describes.
    pub(super) fn described(&self, call: &str, subject: &str) -> Answer<&'s Json> {
        self.about(call, subject)?.first().ok_or_else(|| not_given(call, subject))
    }

    /// The hole that a call leaves if it was made and failed.
    pub(super) fn failure(&self, call: &str) -> Option<Value> {
        let gap = self.scope.answers(call).find_map(|listing| listing.gap.as_ref())?;
        Some(Reading::hole(call, Some(gap)))
    }
}

/// The hole where a call was answered, but without what it was to give.
pub(super) fn not_given(call: &str, what: &str) -> Value {
    Value::Unknown(Unknown::because(format!("the answer to {call} does not hold {what}")))
}
