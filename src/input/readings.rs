//! Turns what was read of the clouds into readings, and gives an account of it.

use jiff::{SignedDuration, Timestamp};
use willjoin_records::{Cloud, Reading, Scope, Source};

use crate::coverage::Coverage;

/// Each scope once, with its cloud, in the order of the clouds.
pub(super) fn merged<'c>(clouds: &[&'c dyn Cloud], scopes: Vec<Scope>) -> Vec<(&'c dyn Cloud, Scope)> {
    let mut scopes = willjoin_records::merge(scopes);
    let of_cloud = |&cloud: &&'c dyn Cloud| {
        Vec::from_iter(scopes.extract_if(.., |scope| scope.cloud == cloud.name()).map(|scope| (cloud, scope)))
    };
    clouds.iter().flat_map(of_cloud).collect()
}

/// The scopes that are fresh enough to use, and an account of them all.
pub(super) fn of(
    clouds: &[&dyn Cloud],
    scopes: Vec<Scope>,
    sources: &[Box<dyn Source>],
    now: Timestamp,
    max_age: SignedDuration,
) -> (Vec<Reading>, Vec<Coverage>) {
    let is_fresh = |scope: &Scope| scope.taken_at.is_none_or(|taken| now.duration_since(taken) <= max_age);
    let (fresh, stale): (Vec<_>, Vec<_>) = scopes.into_iter().partition(is_fresh);
    let (fresh, stale) = (merged(clouds, fresh), merged(clouds, stale));
    let coverage = fresh
        .iter()
        .chain(&stale)
        .map(|(cloud, scope)| Coverage::of(*cloud, scope, now, is_fresh(scope)))
        .collect();
    let planned_at = sources.iter().filter_map(|plan| plan.timestamp()?.parse::<Timestamp>().ok()).max();
    let reading = |(cloud, scope): (&dyn Cloud, Scope)| {
        let (objects, is_older_than_plan) = (cloud.objects_of(&scope), scope.taken_at < planned_at);
        Reading::new(scope, objects, is_older_than_plan)
    };
    (fresh.into_iter().map(reading).collect(), coverage)
}
