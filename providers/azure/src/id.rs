//! Resource Manager ids. They are kept in lower case, since Azure ignores case in them.

use std::sync::Arc;

/// `/subscriptions/S/resourcegroups/G/providers/NAMESPACE/TYPE/NAME`,
/// and a type and name for each level of child.
pub(crate) type Id = Arc<str>;

/// The last name.
pub(crate) fn name(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

/// The last type, such as `subnets`.
pub(crate) fn kind(id: &str) -> &str {
    id.rsplit('/').nth(1).unwrap_or_default()
}

/// The id without its last type and name.
pub(crate) fn parent(id: &str) -> &str {
    id.rsplitn(3, '/').nth(2).unwrap_or_default()
}

pub(crate) fn child(parent: &str, kind: &str, name: &str) -> Id {
    let mut id = [parent, "/", kind, "/", name].concat();
    id.make_ascii_lowercase();
    id.into()
}

/// The subscription and the rest, which starts with a slash or is empty.
pub(crate) fn split_subscription(id: &str) -> Option<(&str, &str)> {
    let rest = id.strip_prefix("/subscriptions/")?;
    rest.split_at_checked(rest.find('/').unwrap_or(rest.len()))
}

/// The id of the top-level object, or the resource group, that an id is in.
pub(crate) fn top_level(id: &str) -> &str {
    id.match_indices('/').nth(8).and_then(|(end, _)| id.get(..end)).unwrap_or(id)
}

/// The id, and then each of its parents' up to the top-level object's.
pub(crate) fn lineage(id: &str) -> impl Iterator<Item = &str> {
    let top = top_level(id).len();
    std::iter::successors(Some(id), move |id| Some(parent(id)).filter(|parent| parent.len() >= top.max(1)))
}

pub(crate) fn resource_group(id: &str) -> &str {
    id.split('/').nth(4).unwrap_or_default()
}

/// Stands in for the subscription of a new object when the plan does not give it.
pub(crate) const UNKNOWN_SUBSCRIPTION: char = '?';

/// Whether a grant on `scope` may reach `id`.
pub(crate) fn may_cover(scope: &str, id: &str) -> bool {
    let (Some((scope_subscription, scope)), Some((subscription, id))) =
        (split_subscription(scope), split_subscription(id))
    else {
        // A management group.
        return true;
    };
    let is_unknown = |subscription: &str| subscription.starts_with(UNKNOWN_SUBSCRIPTION);
    (scope_subscription == subscription || is_unknown(scope_subscription) || is_unknown(subscription))
        && id.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A name for a message, with `*` for each part that only apply settles.
pub(crate) fn readable(name: &str) -> String {
    let mut pieces = name.split('{');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |name, piece| name + "*" + piece.split_once('}').map_or("", |(_, rest)| rest))
}
