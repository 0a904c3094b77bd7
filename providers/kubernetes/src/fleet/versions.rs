//! The versions that Nodes and Cluster API's machines run.

use willjoin_model::{Finding, Severity, Version};

use super::{is_control_plane, of_kind, share_namespace};
use crate::kubelet::{CGROUP_V1_REFUSED_FROM, Word};
use crate::read::Object;
use crate::rules::CGROUP_V1_REFUSED;
use crate::{skipped_minor, version_skew};

/// A MachineDeployment or the like.
pub(crate) struct Machines {
    pub(crate) id: Word,
    pub(crate) version: Option<Version>,
}

/// The machines that bootstrap from the object whose `Kind/name` is `config`.
pub(crate) fn machines_using(objects: &[&Object], config: &str, namespace: &str) -> Vec<Machines> {
    let users = objects.iter().filter_map(|object| {
        let spec = object.root.at("spec.template.spec").or(object.root.get("spec"));
        let reference = spec.at("bootstrap.configRef");
        let (kind, name) = config.split_once('/')?;
        let is_user = reference.get("name").text() == name
            && ["", kind].contains(&reference.get("kind").text())
            && share_namespace(object.namespace(), namespace);
        is_user.then(|| Machines { id: object.id(), version: Version::parse(&spec.get("version").scalar()) })
    });
    users.collect()
}

/// Where a Node is shown to run Amazon Linux 2, which uses cgroup v1.
fn amazon_linux_2(node: &Object) -> Option<Word> {
    let image = node.root.at("status.nodeInfo.osImage");
    (image.text() == "Amazon Linux 2").then(|| node.id_at(image))
}

/// What shows that every Node uses cgroup v1, and so whichever of them the other files describe.
pub(crate) fn cgroup_v1_everywhere(objects: &[&Object]) -> Option<Word> {
    of_kind(objects, "Node").map(amazon_linux_2).collect::<Option<Vec<_>>>()?.into_iter().next()
}

pub(super) fn check(objects: &[&Object], target: Option<Version>) -> Vec<Finding> {
    let mut findings = nodes(objects, target);
    // With a target, every pool is judged as if it had moved there.
    if target.is_none() {
        findings.extend(
            of_kind(objects, "MachineDeployment").filter_map(|machines| deployment(objects, machines)),
        );
    }
    findings
}

fn nodes(objects: &[&Object], target: Option<Version>) -> Vec<Finding> {
    let versioned = of_kind(objects, "Node").filter_map(|node| {
        let written = node.root.at("status.nodeInfo.kubeletVersion");
        Some((node, node.id_at(written).origin(), Version::parse(written.text())?))
    });
    let nodes: Vec<_> = versioned.collect();
    let oldest_server =
        nodes.iter().filter(|(node, ..)| is_control_plane(node)).min_by_key(|(.., version)| *version);
    let Some(control_plane) = target.or(oldest_server.map(|(.., version)| *version)) else {
        return Vec::new();
    };

    let mut findings: Vec<_> = nodes
        .iter()
        .filter_map(|(_, origin, kubelet)| version_skew(control_plane, *kubelet, origin))
        .collect();
    // A list of Nodes does not say that the move is made in one step.
    let skip = oldest_server.and_then(|(_, origin, version)| skipped_minor(*version, control_plane, origin));
    findings.extend(skip.map(|finding| Finding { severity: Severity::Warning, ..finding }));
    if control_plane.minor() >= CGROUP_V1_REFUSED_FROM {
        findings.extend(nodes.iter().filter_map(|(node, ..)| amazon_linux_2(node)).map(|id| {
            let message =
                format!("{} runs Amazon Linux 2, whose cgroup v1 kubelet {control_plane} refuses", id.text);
            Finding::new(&CGROUP_V1_REFUSED, Severity::Warning, message).cause(&id.origin())
        }));
    }
    findings
}

fn deployment(objects: &[&Object], machines: &Object) -> Option<Finding> {
    let beside = |kind| {
        of_kind(objects, kind).filter(|other| share_namespace(other.namespace(), machines.namespace()))
    };
    let cluster =
        beside("Cluster").find(|cluster| cluster.name() == machines.root.at("spec.clusterName").text());
    let named = cluster.map(|cluster| cluster.root.at("spec.controlPlaneRef.name").text());
    let planes: Vec<_> =
        beside("KubeadmControlPlane").filter(|plane| named.is_none_or(|name| plane.name() == name)).collect();
    let [plane] = planes.as_slice() else { return None };
    let written = machines.root.at("spec.template.spec.version");
    let control_plane = Version::parse(plane.root.at("spec.version").text())?;
    version_skew(control_plane, Version::parse(written.text())?, &machines.id_at(written).origin())
}
