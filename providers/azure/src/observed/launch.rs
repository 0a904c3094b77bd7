//! The calls that foretell whether machines will be launched. None is needed for a verdict.

use serde_json::{Map, Value as Json, json};

use super::arm::{at, items, text};

pub struct Call {
    /// With `/read` after it, this is its permission.
    pub name: &'static str,
    /// What goes unchecked without it.
    pub(crate) subject: &'static str,
    /// The fields that are kept of an item.
    kept: &'static [&'static str],
}

pub const USAGES: Call = Call {
    name: "Microsoft.Compute/locations/usages",
    subject: "vCPU quota",
    kept: &["name.value", "currentValue", "limit"],
};
pub const SIZES: Call = Call {
    name: "Microsoft.Compute/skus",
    subject: "machine sizes and their quota",
    kept: &[
        "name",
        "family",
        "locationInfo.zones",
        "restrictions.type",
        "restrictions.restrictionInfo.zones",
        "capabilities",
    ],
};
pub const VERSIONS: Call = Call {
    name: "Microsoft.ContainerService/locations/kubernetesVersions",
    subject: "the versions on offer",
    kept: &["version", "capabilities.supportPlan", "patchVersions"],
};
pub const UPGRADES: Call = Call {
    name: "Microsoft.ContainerService/managedClusters/upgradeProfiles",
    subject: "the upgrades on offer",
    kept: &["properties.controlPlaneProfile.upgrades.kubernetesVersion"],
};
pub const REGISTRATION: Call = Call {
    name: "Microsoft.Resources/subscriptions/providers",
    subject: "provider registration",
    kept: &["registrationState"],
};
pub const LOCKS: Call =
    Call { name: "Microsoft.Authorization/locks", subject: "locks", kept: &["id", "properties.level"] };
pub const POLICY: Call = Call {
    name: "Microsoft.PolicyInsights/checkPolicyRestrictions",
    subject: "Azure Policy",
    kept: &[
        "evaluationResult",
        "effectDetails.policyEffect",
        "policyInfo.policyAssignmentId",
        "evaluationDetails.evaluatedExpressions.path",
    ],
};

const CAPABILITIES: [&str; 6] = [
    "vCPUs",
    "MemoryGB",
    "EphemeralOSDiskSupported",
    "CachedDiskBytes",
    "MaxResourceVolumeMB",
    "NvmeDiskSizeInMiB",
];

pub(crate) fn is_call(name: &str) -> bool {
    [USAGES, SIZES, VERSIONS, UPGRADES, REGISTRATION, LOCKS, POLICY].iter().any(|call| call.name == name)
}

pub(crate) fn capability<'j>(sku: &'j Json, name: &str) -> Option<&'j str> {
    items(sku, "capabilities").iter().find(|own| text(own, "name") == name).map(|own| text(own, "value"))
}

impl Call {
    /// The items of an answer, with only the fields that are read.
    pub fn reduce(&self, mut all: Vec<Json>) -> Vec<Json> {
        if self.name == POLICY.name {
            all = all
                .iter()
                .flat_map(|own| items(own, "contentEvaluationResult.policyEvaluations"))
                .cloned()
                .collect();
        } else if self.name == SIZES.name {
            all.retain(|sku| at(sku, "resourceType") == "virtualMachines");
            let capabilities = all.iter_mut().filter_map(|sku| sku.get_mut("capabilities")?.as_array_mut());
            capabilities.for_each(|list| list.retain(|own| CAPABILITIES.contains(&text(own, "name"))));
        }
        all.iter().map(|item| picked(item, self.kept)).collect()
    }
}

fn picked(value: &Json, paths: &[&str]) -> Json {
    match value {
        _ if paths.contains(&"") => value.clone(),
        Json::Array(all) => all.iter().map(|own| picked(own, paths)).collect(),
        Json::Object(fields) => {
            let field = |(key, own): (&String, &Json)| {
                let steps = paths.iter().map(|path| path.split_once('.').unwrap_or((path, "")));
                let inside: Vec<_> = steps.filter(|(first, _)| first == key).map(|(_, rest)| rest).collect();
                (!inside.is_empty()).then(|| (key.clone(), picked(own, &inside)))
            };
            Json::Object(fields.iter().filter_map(field).collect::<Map<_, _>>())
        }
        _ => json!(null),
    }
}
