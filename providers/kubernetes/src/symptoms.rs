//! The logs of a node itself: the kubelet's, kubeadm's, and that of OpenShift's Windows daemon.

use willjoin_records::{Clue, Failure, HOST, Log, Reporter};

/// Words that mark a message, a pattern whose group is the setting, and what is wrong with it.
const REFUSALS: [(&str, &str, &str); 21] = [
    ("unknown flag", r"unknown flag: (--[\w-]+)", "is a flag that this version does not have"),
    ("must be enabled in order to use", r"to use the (--[\w-]+) flag", "needs a feature gate that is off"),
    // OpenShift's kubelet logs this as a warning, on a line marked W and the date, and goes on.
    (
        "unrecognized feature gate",
        r"^(?:[^W]|W+[^W\d])*?unrecognized feature gate: (\w+)",
        "is a feature gate that this version does not have",
    ),
    (
        "feature is locked",
        r"cannot set feature gate (\w+) to",
        "is a feature gate that is locked to the other value",
    ),
    ("depends on features", r"(\w+) is enabled, but depends", "is a feature gate that needs another"),
    (
        "labels specified with --node-labels",
        r"--node-labels: \[([^\]]+)\]",
        "is a label that a node may not give itself",
    ),
    ("invalid node labels", r"(invalid) node labels", "holds a malformed label"),
    ("invalid argument", r#"for "(?:-\w, )?(--[\w-]+)" flag"#, "has a value that the kubelet cannot parse"),
    (
        "not supported on Windows",
        r"invalid configuration: (\w+) \((--[\w-]+)\)",
        "is not supported on Windows",
    ),
    (
        "invalid configuration: ",
        // The setting is the first word in camel case, or the first that is followed by its flag.
        r"invalid configuration: (?:FeatureGate )?.*?\b(?:(\w+) \((--[\w-]+)\)|([A-Za-z]+[a-z][A-Z]\w*)\b[^{:])",
        "has a value that the kubelet refuses",
    ),
    ("cannot unmarshal", r"field KubeletConfiguration\.([\w.]+)", "has a value of the wrong type"),
    ("a host using cgroup v1", r"(cgroup v1)", "is true, and the host uses cgroup v1"),
    ("swap on is not supported", r"(?i)running with (swap) on", "is true, and the host has swap"),
    ("unknown cloud provider", r"(unknown cloud provider)", "names a provider that is not built in"),
    ("unsupported CRI runtime", r"(unsupported CRI runtime)", "names a runtime that is not built in"),
    ("eviction signal", r"unsupported (eviction signal) ([\w.]+)", "names a signal that does not exist"),
    (
        "soft eviction",
        r"specified for the (soft eviction) threshold ([\w.]+)",
        "has a threshold with no grace period",
    ),
    ("for static policy", r"(reserved CPU) resources", "is static, and no CPU is reserved"),
    (
        "Node Allocatable feature",
        r"(total amount)",
        "is Static, and reservedMemory does not add up to the reservations",
    ),
    ("is missing in", r"Object '(Kind|apiVersion)' is missing", "is missing from the configuration file"),
    ("different from docker", r"kubelet (cgroup driver)", "is not the one that Docker uses"),
];
/// The setting behind each message that does not name it.
const IMPLIED: [(&str, &str); 10] = [
    ("invalid", "--node-labels"),
    ("cgroup v1", "failCgroupV1"),
    ("swap", "failSwapOn"),
    ("eviction signal", "an eviction threshold"),
    ("soft eviction", "evictionSoft"),
    ("reserved CPU", "cpuManagerPolicy"),
    ("total amount", "memoryManagerPolicy"),
    ("cgroup driver", "cgroupDriver"),
    ("unknown cloud provider", "--cloud-provider"),
    ("unsupported CRI runtime", "--container-runtime"),
];

/// What the log says went wrong, in each of the ways that it may be read.
pub fn failures(log: &Log) -> impl Iterator<Item = Failure> {
    [refused_setting, failed_request, stopped_kubelet, crate::troubles::failure]
        .into_iter()
        .filter_map(|read| read(log))
}

fn refused_setting(log: &Log) -> Option<Failure> {
    // Other Go programs word their complaints alike.
    if !["ubelet", "server.go:", "hyperkube"].iter().any(|marker| log.has(marker)) {
        return None;
    }
    REFUSALS.iter().find_map(|(marker, pattern, complaint)| {
        let groups = log.matches(marker, pattern).next()?;
        let implied = IMPLIED.iter().find(|(words, _)| groups.first() == Some(words)).map(|(_, name)| *name);
        let written =
            groups.iter().skip(usize::from(implied.is_some())).flat_map(|group| group.split_whitespace());
        let mut names: Vec<String> = implied.into_iter().chain(written).map(str::to_owned).collect();
        let why = format!("{} {complaint}", names.first()?);
        // Older kubelets write a field's name with a capital.
        let fields = names
            .iter()
            .filter_map(|name| name.split_at_checked(1))
            .map(|(first, rest)| first.to_lowercase() + rest);
        names.extend(fields.collect::<Vec<_>>());
        Some(Failure {
            reporter: Reporter::KubeletSetting,
            what: "the kubelet exited as it started".to_owned(),
            why,
            clue: Clue::Settings(names),
        })
    })
}

/// Words of a kubelet that stops without naming a setting, why it does, and the rules that would explain it.
const STOPS: [(&str, &str, &[&str]); 8] = [
    ("Unauthorized", "the API server does not accept its credentials", &["role-not-mapped", "eks-bootstrap"]),
    (
        "invalid kernel flag",
        "a kernel parameter is not as protectKernelDefaults demands",
        &["kernel-parameter"],
    ),
    ("metadata.labels: Invalid value", "the API server refuses one of its labels", &["node-label"]),
    ("unknown command", "one of its arguments is no flag", &["kubelet-argument"]),
    ("invalid kubeconfig", "it cannot load its kubeconfig", &["kubeconfig"]),
    ("config file, ", "it cannot load its configuration file", &["kubelet-config"]),
    ("invalid configuration: ", "it refuses its configuration", &["kubelet-setting", "feature-gate"]),
    ("validate service connection", "it cannot use the container runtime", &["runtime"]),
];

fn stopped_kubelet(log: &Log) -> Option<Failure> {
    let (_, why, topics) = STOPS.iter().find(|(marker, ..)| log.has("ubelet") && log.has(marker))?;
    Some(Failure {
        reporter: Reporter::Kubelet,
        what: "the kubelet did not register its node".to_owned(),
        why: (*why).to_owned(),
        clue: Clue::Topic(topics),
    })
}

fn failed_request(log: &Log) -> Option<Failure> {
    if log.has("could not resolve PowerShell variable HOSTNAME_OVERRIDE") {
        return Some(Failure {
            reporter: Reporter::Request,
            what: "the Windows node's daemon cannot start the kubelet, for want of HOSTNAME_OVERRIDE"
                .to_owned(),
            why: "it reads that name from instance metadata at 169.254.169.254, port 80".to_owned(),
            clue: Clue::connection("169.254.169.254", 80),
        });
    }
    if !["ubelet", "kubeadm", "nodeadm", "bootstrap.sh"].iter().any(|marker| log.has(marker)) {
        return None;
    }
    let outcomes = [
        ("no such host", "its name does not resolve"),
        ("no route to host", "there is no route to it"),
        ("network is unreachable", "there is no route to it"),
        ("i/o timeout", "the connection timed out"),
        ("Client.Timeout exceeded", "the connection timed out"),
        ("context deadline exceeded", "the connection timed out"),
        ("connection refused", "the connection was refused"),
        ("Failed to connect", "the connection failed"),
    ];
    outcomes.into_iter().find_map(|(marker, outcome)| {
        let (host, port) = log
            .endpoint(marker, &format!(r"https://{HOST}(?::(\d+))?"), 443)
            .or_else(|| {
                log.endpoint(
                    marker,
                    &format!(r"(?:http://|dial tcp |connect to ){HOST}(?:(?::| port )(\d+))?"),
                    80,
                )
            })
            .filter(|(host, _)| !host.starts_with("127."))?;
        Some(Failure {
            reporter: Reporter::Request,
            what: "a node could not make a request that it needs in order to join".to_owned(),
            why: format!("it was trying to reach {host}, port {port}, and {outcome}"),
            clue: Clue::connection(host, port),
        })
    })
}
