//! One subscription or region, as the answers to the calls that read it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How a scope reached this run, least trusted first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provenance {
    /// A CLI's output. Its lists may have been filtered, and it has no time.
    Export,
    /// An earlier live read.
    #[default]
    Snapshot,
    /// Read just now.
    Live,
}

/// What was read of one Azure subscription, or of one region of an AWS account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// The [name](crate::Cloud::name) of its cloud.
    pub cloud: String,
    /// A subscription id in lower case, or `ACCOUNT/REGION`.
    pub name: String,
    /// When the read began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_at: Option<Timestamp>,
    /// How it reached this run.
    #[serde(skip)]
    pub source: Provenance,
    /// What is not among these was not asked for, and so is not known.
    pub listings: Vec<Listing>,
}

/// The answer to one call, with all its pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// A Resource Manager type, or an IAM action such as `ec2:DescribeSubnets`.
    pub call: String,
    /// The object that the call was about. `None` for the whole scope.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    /// Goes up when its cloud's reader starts to keep more of an answer, so that what an earlier one left out is
    /// not taken to be absent.
    #[serde(default, skip_serializing_if = "is_first")]
    pub revision: u8,
    /// Why `items` may lack some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// The objects, as Resource Manager or the AWS CLI spells them.
    #[serde(default)]
    pub items: Vec<Value>,
}

fn is_first(revision: &u8) -> bool {
    *revision == 0
}

/// A read that was denied or failed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    /// The Azure or IAM action that the call needs.
    pub permission: String,
    /// Such as `HTTP 403 AuthorizationFailed`. Never a server's free text, which may quote a credential.
    pub reason: String,
}

/// One file that a cloud's CLI printed.
#[derive(Debug)]
pub struct Export {
    /// The file's name, which may be all that says what the command was about.
    pub name: String,
    /// Its content.
    pub json: Value,
}

impl Scope {
    /// The answer to a call, if it was made. `call` and `of` match in any letter case.
    pub fn listing(&self, call: &str, of: Option<&str>) -> Option<&Listing> {
        let is_of = |listing: &&Listing| match (&listing.of, of) {
            (Some(own), Some(wanted)) => own.eq_ignore_ascii_case(wanted),
            (own, wanted) => own.is_none() && wanted.is_none(),
        };
        self.answers(call).find(is_of)
    }

    /// The items of a call that was made and did not fail.
    pub fn whole(&self, call: &str, of: Option<&str>) -> Option<&[Value]> {
        self.listing(call, of).filter(|listing| listing.gap.is_none()).map(|listing| &*listing.items)
    }

    /// The answers to a call, whatever each was about.
    pub fn answers<'s>(&'s self, call: &str) -> impl Iterator<Item = &'s Listing> {
        self.listings.iter().filter(move |listing| listing.call.eq_ignore_ascii_case(call))
    }

    /// The distinct reads that failed, in order, among the calls that `counts` picks.
    pub fn gaps(&self, counts: impl Fn(&str) -> bool) -> Vec<&Gap> {
        let mut gaps: Vec<_> = self
            .listings
            .iter()
            .filter(|listing| counts(&listing.call))
            .filter_map(|listing| listing.gap.as_ref())
            .collect();
        gaps.sort();
        gaps.dedup();
        gaps
    }
}

/// Puts scopes in order, and makes one of those that were read more than once.
///
/// The best and newest read counts. Others add only the calls that it lacks or that failed in it, and the
/// result is as old as its oldest part. An export stays apart, since its lists may not be whole.
pub fn merge(mut scopes: Vec<Scope>) -> Vec<Scope> {
    scopes.sort_by(|a, b| {
        (&a.cloud, &a.name, b.source, b.taken_at).cmp(&(&b.cloud, &b.name, a.source, a.taken_at))
    });
    scopes.dedup_by(|other, best| {
        let is_same =
            (&other.cloud, &other.name) == (&best.cloud, &best.name) && other.source != Provenance::Export;
        if is_same {
            best.fill_from(other);
        }
        is_same
    });
    scopes
}

impl Scope {
    fn fill_from(&mut self, other: &mut Self) {
        let key =
            |listing: &Listing| (listing.call.to_lowercase(), listing.of.as_deref().map(str::to_lowercase));
        let mut held: std::collections::BTreeMap<_, _> =
            self.listings.drain(..).map(|listing| (key(&listing), listing)).collect();
        for listing in other.listings.drain(..) {
            if held.get(&key(&listing)).is_none_or(|held| held.gap.is_some() && listing.gap.is_none()) {
                (self.taken_at, self.source) = (self.taken_at.min(other.taken_at), other.source);
                held.insert(key(&listing), listing);
            }
        }
        self.listings = held.into_values().collect();
    }
}

/// Told of each request that a live reader makes.
pub trait Progress: Send + Sync {
    /// A request is queued.
    fn asked(&self);
    /// A request has its answer, or has failed for good.
    fn answered(&self);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(second: i64, calls: &[(&str, Option<u8>)]) -> Scope {
        let listing = |(call, item): &(&str, Option<u8>)| Listing {
            revision: 0,
            call: (*call).to_owned(),
            of: None,
            gap: item.is_none().then(|| Gap { permission: (*call).to_owned(), reason: "403".to_owned() }),
            items: item.iter().map(|item| (*item).into()).collect(),
        };
        Scope {
            cloud: "toy".to_owned(),
            name: "1/eu-west-1".to_owned(),
            taken_at: Timestamp::from_second(second).ok(),
            source: Provenance::Snapshot,
            listings: calls.iter().map(listing).collect(),
        }
    }

    #[test]
    fn the_newer_read_wins_in_either_order() {
        let (old, new) = (scope(1, &[("a", Some(1))]), scope(2, &[("a", Some(2))]));
        assert_eq!(merge(vec![old.clone(), new.clone()]), std::slice::from_ref(&new));
        assert_eq!(merge(vec![new.clone(), old]), [new]);
    }

    #[test]
    fn an_older_read_fills_a_gap_and_ages_the_result() {
        let old = scope(1, &[("a", Some(1)), ("b", Some(1))]);
        let new = scope(2, &[("a", Some(2)), ("b", None)]);
        assert_eq!(merge(vec![old, new]), [scope(1, &[("a", Some(2)), ("b", Some(1))])]);
    }
}
