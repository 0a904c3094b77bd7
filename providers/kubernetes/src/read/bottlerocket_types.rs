//! The types of Bottlerocket's settings. One that does not fit fails the whole of the user data.

use willjoin_model::{Finding, Severity};

use crate::document::{Node, Shape};
use crate::kubelet::Word;
use crate::place::{Place, is_known};
use crate::rules::USER_DATA_REFUSED;
use crate::setup::Setup;

/// A table's path, then its keys of a type. `*` is any key.
const TYPES: [(&str, Shape, &str); 22] = [
    (
        "",
        Shape::Map,
        "bootstrap-containers container-runtime dns host-containers kernel kubernetes network ntp",
    ),
    ("", Shape::Text, "motd"),
    ("bootstrap-containers.*", Shape::Bool, "essential"),
    ("bootstrap-containers.*", Shape::Text, "mode source user-data"),
    ("container-runtime", Shape::Bool, "enable-unprivileged-icmp enable-unprivileged-ports"),
    ("container-runtime", Shape::Integer, "max-concurrent-downloads max-container-log-line-size"),
    ("dns", Shape::List, "name-servers search-list"),
    ("host-containers.*", Shape::Bool, "enabled superpowered"),
    ("host-containers.*", Shape::Text, "source user-data"),
    ("kernel", Shape::Text, "lockdown"),
    ("kernel.sysctl", Shape::Text, "*"),
    (
        "kubernetes",
        Shape::Bool,
        "cpu-cfs-quota-enforced device-ownership-from-security-context fail-cgroup-v1 fail-cgroupv1 \
        seccomp-default server-tls-bootstrap single-process-oom-kill standalone-mode static-pods-enabled",
    ),
    (
        "kubernetes",
        Shape::Integer,
        "container-log-max-files container-log-max-workers event-burst event-qps \
        eviction-max-pod-grace-period ids-per-pod kube-api-burst kube-api-qps log-level max-parallel-image-pulls max-pods \
        pod-pids-limit registry-burst registry-qps",
    ),
    ("kubernetes", Shape::List, "allowed-unsafe-sysctls cpu-manager-policy-options"),
    (
        "kubernetes",
        Shape::Map,
        "credential-providers device-plugins eviction-hard eviction-soft eviction-soft-grace-period kube-reserved \
        memory-manager-reserved-memory node-labels node-taints static-pods system-reserved",
    ),
    (
        "kubernetes",
        Shape::Text,
        "api-server authentication-mode bootstrap-token cloud-provider cluster-certificate \
        cluster-domain cluster-name container-log-max-size container-log-monitor-interval cpu-manager-policy \
        cpu-manager-reconcile-period hostname-override hostname-override-source image-maximum-gc-age image-minimum-gc-age \
        memory-manager-policy memory-swap-behavior node-ip pod-infra-container-image provider-id reserved-cpus \
        server-certificate server-key shutdown-grace-period shutdown-grace-period-for-critical-pods \
        topology-manager-policy topology-manager-scope",
    ),
    ("kubernetes.eviction-hard", Shape::Text, "*"),
    ("kubernetes.kube-reserved", Shape::Text, "*"),
    ("kubernetes.node-labels", Shape::Text, "*"),
    ("network", Shape::List, "hosts no-proxy"),
    ("network", Shape::Text, "hostname https-proxy"),
    ("ntp", Shape::List, "options time-servers"),
];
/// The keys of `settings.kubernetes` that take more than one type.
const UNTYPED: [&str; 3] =
    ["cluster-dns-ip", "image-gc-high-threshold-percent", "image-gc-low-threshold-percent"];

/// Says whether Bottlerocket takes the settings.
pub(super) fn check(settings: &Node, document: &Place, setup: &mut Setup) -> bool {
    let mut is_taken = true;
    for (path, shape, keys) in TYPES {
        let tables = path.split('.').filter(|step| !step.is_empty()).fold(vec![settings], |tables, step| {
            tables.into_iter().flat_map(|table| entries(table, step)).map(|(_, node)| node).collect()
        });
        for (key, node) in
            tables.into_iter().flat_map(|table| entries(table, keys)).filter(|(_, node)| !node.fits(shape))
        {
            let hint = if keys == "*" && !node.entries().is_empty() {
                ", and so must a key with a dot in it"
            } else {
                ""
            };
            let table = format!("settings.{path}");
            let reason = format!("{key} in {} must be {shape}{hint}", table.trim_end_matches('.'));
            setup.refuse("Bottlerocket", &Word::new(key, &node.place(document)), &reason);
            is_taken = false;
        }
    }
    let listed =
        TYPES.iter().filter(|(path, ..)| *path == "kubernetes").flat_map(|(.., keys)| keys.split(' '));
    let listed: Vec<_> = listed.chain(UNTYPED).collect();
    for (key, node) in settings
        .get("kubernetes")
        .entries()
        .iter()
        .filter(|(key, _)| is_known(key) && !listed.contains(&key.as_str()))
    {
        let message = format!(
            "Bottlerocket refuses the user data, unless {key} is a newer setting than willjoin knows"
        );
        let finding = Finding::new(&USER_DATA_REFUSED, Severity::Warning, message)
            .fix("correct the name, or remove it");
        setup.findings.push(node.place(document).blame(key, finding));
    }
    is_taken
}

fn entries<'n>(table: &'n Node, keys: &'n str) -> impl Iterator<Item = &'n (String, Node)> {
    table.entries().iter().filter(move |(key, _)| keys == "*" || keys.split(' ').any(|own| own == key))
}
