//! The health issues of an EKS managed node group, as the API, Terraform or the console gives them.

use willjoin_model::NeedKind;
use willjoin_records::{Clue, Failure, Log, Reporter};

const ACCESS: Clue = Clue::Topic(&["eks-node-role"]);
const TEMPLATE: Clue =
    Clue::Topic(&["eks-setting", "eks-user-data", "eks-bootstrap", "launch-refused", "size", "key"]);

/// Each code, what it means, and what could explain it.
const ISSUES: [(&str, &str, Clue); 15] = [
    ("NodeCreationFailure", "its instances started, and did not join the cluster in time", Clue::Anything),
    ("ClusterUnreachable", "its nodes cannot talk to the API server", Clue::Need(NeedKind::ApiServer)),
    ("AccessDenied", "its nodes are not let into the cluster", ACCESS),
    ("IamNodeRoleNotFound", "its node role does not exist", ACCESS),
    ("IamInstanceProfileNotFound", "its instance profile does not exist", ACCESS),
    (
        "Ec2SubnetInvalidConfiguration",
        "a public subnet gives its instances no public address",
        Clue::Topic(&["eks-subnet", "no-outbound"]),
    ),
    ("Ec2SubnetNotFound", "one of its subnets does not exist", Clue::Topic(&["subnet"])),
    (
        "InsufficientFreeAddresses",
        "a subnet has run out of addresses",
        Clue::Topic(&["eks-subnet-exhausted"]),
    ),
    (
        "Ec2SecurityGroupNotFound",
        "one of its security groups does not exist",
        Clue::Topic(&["security-group"]),
    ),
    ("Ec2LaunchTemplateInvalidConfiguration", "EKS refuses its launch template", TEMPLATE),
    ("Ec2LaunchTemplateNotFound", "its launch template does not exist", TEMPLATE),
    ("Ec2LaunchTemplateVersionMismatch", "its launch template was changed outside EKS", TEMPLATE),
    ("AsgInstanceLaunchFailures", "its instances could not be launched", TEMPLATE),
    ("InstanceLimitExceeded", "the account may run no more instances of that type", Clue::Topic(&["quota"])),
    ("PodEvictionFailure", "pods could not be moved off an old node", Clue::Topic(&["eviction"])),
];

/// The words with which EC2 or EKS refuses a request, what they mean, and words of the rules that could explain them.
#[rustfmt::skip]
const REFUSALS: [(&str, &str, &[&str]); 6] = [
    // EC2 hides a key that Auto Scaling may not use behind its internal error.
    ("Client.InternalError", "instances end at once, as the key of their disks cannot be used", &["key"]),
    ("VcpuLimitExceeded", "the account has too little vCPU quota", &["quota"]),
    ("InvalidBlockDeviceMapping", "a disk does not fit the image", &["launch-refused"]),
    ("is not a valid tag key", "a tag's key cannot be served as instance metadata", &["launch-refused"]),
    ("is not supported in your requested Availability Zone", "the zone does not offer that instance type", &["size"]),
    ("nsupported Kubernetes version", "EKS does not offer that version", &["version"]),
];

pub(crate) fn failure(log: &Log) -> Option<Failure> {
    let refusal = REFUSALS.into_iter().find(|(words, ..)| log.has(words));
    let refusal = refusal.map(|(_, why, topics)| Failure {
        reporter: Reporter::Service,
        what: "AWS refuses a launch".to_owned(),
        why: why.to_owned(),
        clue: Clue::Topic(topics),
    });
    match (health_issue(log), refusal) {
        (Some(issue), Some(refusal)) => Some(Failure { what: issue.what, ..refusal }),
        (issue, refusal) => issue.or(refusal),
    }
}

fn health_issue(log: &Log) -> Option<Failure> {
    // Other services use some of these codes too.
    let is_eks = ["odegroup", "ode Group", "ode group", "node_group", "esourceIds"]
        .iter()
        .any(|marker| log.has(marker));
    let did_not_join = log.has("nstances failed to join the");
    let mut issues = ISSUES.into_iter();
    let (code, meaning, clue) = issues.find(|(code, ..)| match *code {
        "NodeCreationFailure" => did_not_join || log.has(code),
        "AccessDenied" | "InstanceLimitExceeded" => is_eks && log.has(code),
        _ => log.has(code),
    })?;
    let mut resources: Vec<&str> =
        log.matches("-", r"\b((?:i|lt|sg|subnet)-[0-9a-f]{8,17})\b").flatten().collect();
    resources.sort_unstable();
    resources.dedup();
    let concerned = if resources.is_empty() { String::new() } else { format!(" ({})", resources.join(", ")) };
    let unready = log.has("Unhealthy nodes").then_some("its nodes joined, and did not turn Ready");
    let (why, clue) = match log.find("Client.", r"\b(Client\.[A-Z][\w.]*\w)") {
        Some(reason) if reason.contains("KMS") => {
            (format!("{meaning}, as the key of their disks cannot be used ({reason})"), Clue::Topic(&["key"]))
        }
        Some(reason) => (format!("{meaning} ({reason})"), clue),
        None => (unready.unwrap_or(meaning).to_owned(), clue),
    };
    Some(Failure {
        reporter: Reporter::Service,
        what: format!("an EKS node group reports {code}{concerned}"),
        why,
        clue,
    })
}
