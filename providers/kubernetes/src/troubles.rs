//! What a cluster shows of nodes and pods that do not work: in conditions, events and logs, or in a report's own words.

use willjoin_model::NeedKind::{Cluster, Egress, Imds};
use willjoin_records::Clue::{Anything, NeedOrTopic, Topic};
use willjoin_records::{Clue, Failure, Log, Reporter};

/// The words that show it, what happened, why, and what could explain it. The most exact come first.
#[rustfmt::skip]
const TROUBLES: [(&[&str], &str, &str, Clue); 15] = [
    (&["failed to get sandbox image"], "a node cannot start pods", "it lacks the pause image", NeedOrTopic(Egress, &["pause-image"])),
    (&["cni plugin not initialized", "NetworkPluginNotReady", "aws-node unable to start"], "a node registered, and is not Ready",
        "its network plugin has not started", NeedOrTopic(Egress, &["cni", "role-lacks"])),
    (&["SubnetsNotFound", "SecurityGroupsNotFound"], "a node class is not Ready", "a selector finds nothing", Topic(&["node-class-selects"])),
    (&["UnsupportedAlias", "AMIsNotFound"], "a node class is not Ready", "it finds no image", Topic(&["node-class-image"])),
    (&["Karpenter launches no node", "Karpenter misses"], "Karpenter does not do its work", "its controller lacks something that it needs",
        NeedOrTopic(Egress, &["karpenter", "role-lacks"])),
    (&["failed to assign an IP address", "stay in ContainerCreating"], "pods do not start", "they get no address", Topic(&["exhausted", "cni"])),
    (&["ErrImagePull", "ImagePullBackOff", "images from ECR do not start", "no pod starts"], "pods do not start",
        "their images cannot be pulled", NeedOrTopic(Egress, &["role-lacks"])),
    (&[":10250: i/o timeout", "logs and exec time out"], "logs and exec do not work", "the control plane cannot reach the kubelet", Clue::Need(Cluster)),
    (&[":53: i/o timeout", "pods cannot resolve names", "cluster DNS fails"], "pods cannot resolve names",
        "cluster DNS, or the server behind it, does not answer", NeedOrTopic(Cluster, &["range-conflict"])),
    (&["time out on the kubernetes service"], "pods cannot call the API server", "they dial its address, and not its name", Clue::Need(Cluster)),
    (&["Using lenient decoding"], "the kubelet ignores a part of its configuration", "it does not know a field", Topic(&["kubelet-field"])),
    (&["operators stay degraded"], "OpenShift's operators are degraded", "they cannot reach the cluster's own routes", Anything),
    (&["deleted and made again"], "machines are replaced again and again", "a health check gives up before they are Ready", Topic(&["rebuild-loop", "health-check"])),
    (&["the node cannot learn its name", "the node cannot read its own identity"], "a node did not join", "it cannot use instance metadata", Clue::Need(Imds)),
    (&["never registers", "Node not registered", "never leave their first boot", "the join times out", "0/0 nodes ready"],
        "a machine started, and no node registered", "the log does not say why; the node's own log of the kubelet may", Anything),
];

pub(crate) fn failure(log: &Log) -> Option<Failure> {
    let (_, what, why, clue) =
        TROUBLES.into_iter().find(|(words, ..)| words.iter().any(|own| log.has(own)))?;
    Some(Failure { reporter: Reporter::Kubelet, what: what.to_owned(), why: why.to_owned(), clue })
}
