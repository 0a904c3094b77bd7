//! What the identity may read across a whole subscription.
//!
//! Azure trims a list to what the caller may see, and gives no sign of it. So a list counts as whole only
//! when a role on the subscription, or above it, covers its type.

use serde_json::Value;
use wildmatch::WildMatch;
use willjoin_records::{Gap, Listing};

use crate::calls::{self, AUTHORIZATION};
use crate::client::Client;
use crate::{Failure, pages};

const CALL: &str = "Microsoft.Authorization/permissions";

/// One entry for each role that the identity holds.
pub(crate) struct Rights(Result<Vec<Value>, Failure>);

impl Rights {
    pub(crate) async fn read(client: &Client, subscription: &str) -> Self {
        let path = format!("/subscriptions/{subscription}/providers/{CALL}");
        Self(pages::list(client, &path, AUTHORIZATION).await)
    }

    /// Gives a gap to a list of the whole subscription that may have been trimmed.
    pub(crate) fn doubt(&self, listing: &mut Listing) {
        let permission = calls::permission(&listing.call);
        let gap = match &self.0 {
            Ok(roles) if roles.iter().any(|role| allows(role, &permission)) => return,
            Ok(_) => Gap { permission, reason: "no role grants it on the whole subscription".to_owned() },
            Err(failure) => Gap { permission: calls::permission(CALL), reason: failure.to_string() },
        };
        listing.gap.get_or_insert(gap);
    }
}

fn allows(role: &Value, action: &str) -> bool {
    let holds = |list| {
        let patterns = role.get(list).and_then(Value::as_array).into_iter().flatten();
        patterns
            .filter_map(Value::as_str)
            .any(|pattern| WildMatch::new_case_insensitive(pattern).matches(action))
    };
    holds("actions") && !holds("notActions")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_exception_narrows_only_its_own_role() {
        let is_whole = |roles: &[&Value]| {
            let mut listing = calls::listing("Microsoft.Network/routeTables", None, Ok(Vec::new()));
            Rights(Ok(roles.iter().copied().cloned().collect())).doubt(&mut listing);
            listing.gap.is_none()
        };
        let narrowed = json!({"actions": ["*"], "notActions": ["microsoft.network/*"]});
        let reader = json!({"actions": ["*/read"]});
        assert!(!is_whole(&[]) && !is_whole(&[&narrowed]));
        assert!(is_whole(&[&narrowed, &reader]));
    }
}
