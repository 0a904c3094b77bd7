//! Checks that look across a cluster's manifests.

mod daemon_set;
mod health_check;
mod rebuild_loop;
mod versions;
mod wmco;

use willjoin_model::{Finding, Version};

pub(crate) use self::versions::{cgroup_v1_everywhere, machines_using};
pub(crate) use self::wmco::{has_windows_on_aws, has_windows_on_premises};
use crate::host::Host;
use crate::read::Object;

/// `version` is the control plane's target, and `hosts` what the other inputs show of the machines.
pub(crate) fn check(objects: &[&Object], hosts: &[&Host], version: Option<Version>) -> Vec<Finding> {
    [versions::check(objects, version), wmco::check(objects, hosts, version), rebuild_loop::check(objects)]
        .concat()
}

fn of_kind<'o>(objects: &[&'o Object], kind: &str) -> impl Iterator<Item = &'o Object> {
    objects.iter().copied().filter(move |object| object.kind() == kind)
}

/// Whether two objects may be in one namespace. A manifest often leaves its own to the command line.
fn share_namespace(first: &str, second: &str) -> bool {
    first == second || first.is_empty() || second.is_empty()
}

fn is_control_plane(node: &Object) -> bool {
    let labels = node.root.at("metadata.labels").entries();
    labels.iter().any(|(key, _)| {
        key == "node-role.kubernetes.io/control-plane" || key == "node-role.kubernetes.io/master"
    })
}
