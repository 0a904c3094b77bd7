//! An impatient health check over nodes that run a security agent.

use std::collections::BTreeSet;

use willjoin_model::{Finding, Severity};

use super::daemon_set::{DaemonSet, Taint};
use super::health_check::{self, HealthCheck};
use super::{is_control_plane, of_kind};
use crate::read::Object;
use crate::rules::REBUILD_LOOP;
use crate::syntax::comma_list;

/// An agent has been seen to stall a kubelet for longer than this many seconds.
const STALL: f64 = 300.0;

pub(super) fn check(objects: &[&Object]) -> Vec<Finding> {
    let checks = health_check::all(objects);
    let mut findings: Vec<Finding> = checks.iter().flat_map(HealthCheck::faults).collect();
    for check in checks.iter().filter(|check| check.is_active(objects)) {
        let agents = of_kind(objects, "DaemonSet").map(DaemonSet);
        findings.extend(agents.filter_map(|agent| judge(objects, check, agent)));
    }
    findings
}

fn judge(objects: &[&Object], check: &HealthCheck<'_>, agent: DaemonSet<'_>) -> Option<Finding> {
    let product = agent.security_agent()?;
    let (timeout, written) = check.patience().filter(|(timeout, _)| *timeout <= STALL)?;
    let nodes: Vec<_> = of_kind(objects, "Node")
        .filter(|node| is_control_plane(node) == check.is_for_control_plane)
        .collect();
    let pools = lasting_taints(objects, check);
    let runs_there = pools.iter().any(|taints| taints.iter().all(|taint| agent.tolerates(taint)))
        && (nodes.is_empty() || nodes.iter().any(|node| agent.selects(node)))
        && agent.0.root.at("status.desiredNumberScheduled").integer() != Some(0);
    runs_there.then_some(())?;

    let agent_id = agent.0.id();
    let message = format!("{} rebuilds any node that {product} stalls for {timeout} seconds", written.text);
    let mut finding = Finding::new(&REBUILD_LOOP, Severity::Warning, message)
        .cause(&written.origin())
        .cause(&agent_id.origin())
        .symptom("machines are deleted and made again every few minutes");
    if check.limit().is_none_or(|limit| limit == "100%") {
        finding = finding.note("nothing limits how many machines it rebuilds at once");
    }
    let present = nodes.iter().flat_map(|node| node.root.at("spec.taints").items()).map(Taint::of);
    let taints: BTreeSet<Taint> = present.chain(pools.into_iter().flatten()).filter(Taint::repels).collect();
    finding.notes.extend(taints.iter().map(|taint| isolation_note(agent, &agent_id.text, taint)));
    finding.notes.extend(log_note(objects, &taints));
    Some(finding)
}

/// For each pool under the check, the taints that a rebuilt node has again.
fn lasting_taints(objects: &[&Object], check: &HealthCheck<'_>) -> Vec<Vec<Taint>> {
    if check.is_for_control_plane {
        let plane = of_kind(objects, "KubeadmControlPlane").next();
        let taints = plane
            .map(|plane| plane.root.at("spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.taints"));
        let written = taints
            .filter(|taints| !taints.is_null())
            .map(|taints| taints.items().iter().map(Taint::of).collect());
        return vec![written.unwrap_or_else(|| vec![Taint::control_plane()])];
    }
    let pools = objects.iter().filter(|pool| ["MachineDeployment", "MachineSet"].contains(&pool.kind()));
    let covered = pools.filter(|pool| check.selects(pool.root.at("spec.template.metadata.labels")));
    let taints: Vec<_> = covered.map(|pool| pool_taints(objects, pool)).collect();
    if taints.is_empty() { vec![Vec::new()] } else { taints }
}

fn pool_taints(objects: &[&Object], pool: &Object) -> Vec<Taint> {
    let machine = pool.root.at("spec.template.spec");
    let mut taints: Vec<Taint> = machine.get("taints").items().iter().map(Taint::of).collect();
    let template = machine.at("bootstrap.configRef.name").text();
    for config in of_kind(objects, "KubeadmConfigTemplate").filter(|config| config.name() == template) {
        let registration = config.root.at("spec.template.spec.joinConfiguration.nodeRegistration");
        let arguments = registration.get("kubeletExtraArgs");
        let listed = arguments.items().iter().find(|item| item.get("name").text() == "register-with-taints");
        let flag = listed.map_or(arguments.get("register-with-taints"), |item| item.get("value"));
        taints.extend(
            registration
                .get("taints")
                .items()
                .iter()
                .map(Taint::of)
                .chain(comma_list(flag.text()).map(Taint::parse)),
        );
    }
    taints
}

/// Why a taint does not keep the agent off for good.
fn isolation_note(agent: DaemonSet<'_>, name: &str, taint: &Taint) -> String {
    match (agent.tolerates(taint), taint.evicts()) {
        (true, _) => {
            format!("{name} tolerates {taint}; that toleration belongs on the workload to be isolated")
        }
        (false, true) => format!(
            "{taint} keeps {name} off only the nodes that have it, and a rebuilt node loses a hand-made taint"
        ),
        (false, false) => format!(
            "{taint} leaves a running pod of {name} alone, and a rebuilt node loses a hand-made taint"
        ),
    }
}

fn log_note(objects: &[&Object], taints: &BTreeSet<Taint>) -> Option<String> {
    let shippers: Vec<_> =
        of_kind(objects, "DaemonSet").map(DaemonSet).filter(DaemonSet::ships_logs).collect();
    if shippers.is_empty() {
        return Some("no log shipper is among the inputs, so a node's logs go with its machine".to_owned());
    }
    let uncovered = taints.iter().find(|taint| !shippers.iter().any(|shipper| shipper.tolerates(taint)))?;
    Some(format!("no log shipper tolerates {uncovered}, so those nodes' logs go with their machines"))
}
