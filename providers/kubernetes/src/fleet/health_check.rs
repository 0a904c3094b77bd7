//! Machine health checks, in the shapes of Cluster API v1beta1 and v1beta2, OpenShift and Tanzu.

use willjoin_model::{Finding, Severity};

use super::{of_kind, share_namespace};
use crate::document::Node;
use crate::kubelet::Word;
use crate::read::Object;
use crate::rules::HEALTH_CHECK_INVALID;
use crate::syntax::duration;

const PAUSED: &str = "cluster.x-k8s.io/paused";
const SKIP_REMEDIATION: &str = "cluster.x-k8s.io/skip-remediation";
const TANZU_DEFAULT_TIMEOUT: f64 = 300.0;
const LEAST_STARTUP_TIMEOUT: f64 = 30.0;

pub(super) struct HealthCheck<'o> {
    pub(super) object: &'o Object,
    /// The check's own settings, which in a topology lie deep in the object.
    spec: &'o Node,
    pub(super) is_for_control_plane: bool,
}

pub(super) fn all<'o>(objects: &[&'o Object]) -> Vec<HealthCheck<'o>> {
    let mut checks = Vec::new();
    for &object in objects {
        let spec = object.root.get("spec");
        let mut add = |spec: &'o Node, is_for_control_plane| {
            if !spec.entries().is_empty() {
                checks.push(HealthCheck { object, spec, is_for_control_plane });
            }
        };
        let embedded = |owner: &'o Node| owner.get("machineHealthCheck").or(owner.get("healthCheck"));
        match object.kind() {
            "MachineHealthCheck" => {
                let labels = spec.at("selector.matchLabels").entries();
                add(
                    spec,
                    labels
                        .iter()
                        .any(|(key, value)| key.ends_with("/control-plane") || value.text() == "master"),
                );
            }
            "Cluster" | "ClusterClass" => {
                let topology = spec.get("topology").or(spec);
                add(embedded(topology.get("controlPlane")), true);
                topology
                    .at("workers.machineDeployments")
                    .items()
                    .iter()
                    .for_each(|pool| add(embedded(pool), false));
            }
            _ if object.is_tanzu_config() => add(&object.root, false),
            _ => {}
        }
    }
    checks
}

/// Seconds from a duration such as `5m`, or from the whole seconds that v1beta2 uses.
fn seconds(owner: &Node, key: &str) -> Option<f64> {
    let whole = owner.get(&format!("{key}Seconds")).integer().and_then(|seconds| i32::try_from(seconds).ok());
    whole.map(f64::from).or_else(|| duration(owner.get(key).text()))
}

impl<'o> HealthCheck<'o> {
    fn conditions(&self) -> &'o [Node] {
        self.spec.get("unhealthyConditions").or(self.spec.at("checks.unhealthyNodeConditions")).items()
    }

    /// How long a node may be silent before it is rebuilt, and where that is set.
    pub(super) fn patience(&self) -> Option<(f64, Word)> {
        if self.object.is_tanzu_config() {
            const KEY: &str = "MHC_UNKNOWN_STATUS_TIMEOUT";
            let written = self.spec.get(KEY);
            let timeout = if written.is_null() { TANZU_DEFAULT_TIMEOUT } else { duration(written.text())? };
            return Some((timeout, Word::new(KEY, &written.place(&self.object.document))));
        }
        let on_silence = self.conditions().iter().filter(|condition| {
            condition.get("type").text() == "Ready" && condition.get("status").text() == "Unknown"
        });
        let timeouts = on_silence.filter_map(|condition| Some((seconds(condition, "timeout")?, condition)));
        let (timeout, condition) = timeouts.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((timeout, self.object.id_at(condition.get("timeout").or(condition.get("timeoutSeconds")))))
    }

    /// The limit on unhealthy machines past which it stops rebuilding, as written.
    pub(super) fn limit(&self) -> Option<String> {
        let paths = [
            "unhealthyRange",
            "remediation.triggerIf.unhealthyInRange",
            "maxUnhealthy",
            "remediation.triggerIf.unhealthyLessThanOrEqualTo",
        ];
        paths.iter().map(|path| self.spec.at(path).scalar()).find(|limit| !limit.is_empty())
    }

    /// Whether its selector takes a machine with these labels.
    pub(super) fn selects(&self, labels: &Node) -> bool {
        let wanted = self.spec.at("selector.matchLabels").entries();
        wanted
            .iter()
            .all(|(key, value)| labels.get(key).scalar() == value.scalar() && !labels.get(key).is_null())
    }

    /// Whether it rebuilds machines: it is on, nothing pauses it, and its limit is above zero.
    pub(super) fn is_active(&self, objects: &[&Object]) -> bool {
        let has = |object: &Object, annotation| {
            object.root.at("metadata.annotations").entries().iter().any(|(key, _)| key == annotation)
        };
        let is_paused =
            |object: &Object| has(object, PAUSED) || object.root.at("spec.paused").boolean() == Some(true);
        let beside = |kind| {
            of_kind(objects, kind).filter(|other| share_namespace(other.namespace(), self.object.namespace()))
        };
        let mut cluster =
            beside("Cluster").filter(|cluster| cluster.name() == self.spec.get("clusterName").text());
        let machines: Vec<_> =
            beside("Machine").filter(|machine| self.selects(machine.root.at("metadata.labels"))).collect();
        let are_spared = !machines.is_empty()
            && machines.iter().all(|machine| has(machine, PAUSED) || has(machine, SKIP_REMEDIATION));
        let switches = ["enable", "enabled", "ENABLE_MHC", "ENABLE_MHC_WORKER_NODE"];
        !(switches.iter().any(|key| self.spec.get(key).scalar() == "false")
            || self.limit().is_some_and(|limit| ["0", "0%", "[0-0]"].contains(&limit.as_str()))
            || is_paused(self.object)
            || cluster.any(is_paused)
            || are_spared)
    }

    /// What its API would refuse.
    pub(super) fn faults(&self) -> Vec<Finding> {
        let startup = self.spec.get("checks").or(self.spec);
        let too_short = seconds(startup, "nodeStartupTimeout")
            .filter(|timeout| *timeout > 0.0 && *timeout < LEAST_STARTUP_TIMEOUT)
            .map(|_| (startup.get("nodeStartupTimeout").or(startup), "its start-up timeout is below 30s"));
        let statuses = self.conditions().iter().map(|condition| condition.get("status"));
        let unquoted = statuses
            .filter(|status| status.boolean().is_some())
            .map(|status| (status, "a status lacks its quotes"));
        let finding = |(node, why): (&Node, &str)| {
            let id = self.object.id_at(node);
            let message = format!("{} will be refused, because {why}", id.text);
            Finding::new(&HEALTH_CHECK_INVALID, Severity::Warning, message).cause(&id.origin())
        };
        unquoted.chain(too_short).map(finding).collect()
    }
}
