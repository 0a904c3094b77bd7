//! The calls that foretell launches, which list no objects of the estate's.

use serde_json::json;

use super::arm::{Arm, subscription};
use super::https::{Reply, Request};

/// How the path of each ends, and the type whose `read` it needs.
const CALLS: [(&str, &str); 7] = [
    ("/usages", "microsoft.compute/locations/usages"),
    ("/skus", "microsoft.compute/skus"),
    ("/kubernetesversions", "microsoft.containerservice/locations/kubernetesversions"),
    ("/upgradeprofiles/default", "microsoft.containerservice/managedclusters/upgradeprofiles"),
    ("/providers/microsoft.containerservice", "microsoft.resources/subscriptions/providers"),
    ("/locks", "microsoft.authorization/locks"),
    ("/checkpolicyrestrictions", "microsoft.policyinsights/checkpolicyrestrictions"),
];

impl Arm {
    pub(super) fn launch(&self, request: &Request) -> Option<Reply> {
        let (end, kind) = CALLS.iter().find(|(end, _)| request.path.ends_with(end))?;
        Some(match self.may_read(subscription(&request.path), kind) {
            true => {
                Reply::json(200, self.launch_answers.get(end).unwrap_or(&json!({"value": [], "values": []})))
            }
            false => Reply::error(request, 403, "AuthorizationFailed"),
        })
    }
}
