//! Azure's refusals, and the failures of vmssCSE, the script that sets an AKS node up, by the codes of Azure/AgentBaker.

use willjoin_model::NeedKind::{self, ApiServer, Egress, Imds};
use willjoin_records::{Clue, Failure, HOST, Log, Reporter};

/// Exit codes, what the script was doing, and the flow that this needed.
type Step = (&'static [u16], &'static str, Option<NeedKind>);

const LINUX_STEPS: [Step; 10] = [
    (&[31, 41, 207], "it could not download Kubernetes or its network plug-in", Some(Egress)),
    (&[34], "the kubelet did not start", None),
    (&[35, 36, 37], "it could not pull an image", Some(Egress)),
    (&[50], "it has no outbound connection", Some(Egress)),
    (&[51], "it could not connect to the API server", Some(ApiServer)),
    (&[52, 53], "it could not resolve the API server's name", Some(ApiServer)),
    (&[99], "it could not reach the package archive", Some(Egress)),
    (&[124], "it ran out of time", None),
    (&[210, 234], "it could not reach instance metadata", Some(Imds)),
    (&[211, 212], "it could not log in to the private registry", Some(Egress)),
];
const WINDOWS_STEPS: [Step; 2] = [
    (&[2], "it could not download a file", Some(Egress)),
    (&[5], "it could not connect to the API server", Some(ApiServer)),
];
/// The names that newer errors give in place of a code.
const NAMED_CODES: [(&str, u16); 5] = [
    ("OutboundConnFail", 50),
    ("K8SAPIServerConnFail", 51),
    ("K8SAPIServerDNSLookupFail", 52),
    ("CniDownloadTimeout", 41),
    ("K8SDownloadTimeout", 31),
];

/// The codes with which Azure refuses a request, what each means, and words of the rules that could explain it.
#[rustfmt::skip]
const REFUSALS: [(&[&str], &str, &[&str]); 15] = [
    (&["KeyVaultNotPurgeProtectionEnabled", "KeyVaultAccessForbidden", "KeyVaultAndDiskInDifferentRegions"], "the key of the disks cannot be used", &["key"]),
    (&["InsufficientVCPUQuota", "QuotaExceeded"], "the subscription has too little quota", &["quota"]),
    (&["InsufficientSubnetSize", "SubnetIsFull"], "a subnet or the pod range has too few addresses", &["addresses-exhausted"]),
    (&["CustomPrivateDNSZoneMissingPermissionError"], "the cluster's identity may not write to the private zone", &["lacks-role", "too-early"]),
    (&["LinkedAuthorizationFailed", "ResourceMissingPermissionError"], "an identity lacks a role on an object that the cluster names", &["lacks-role"]),
    (&["CidrOverlapExistingSubnetsCidr", "CidrOverlapServiceCidr"], "the service or pod range overlaps another", &["range-conflict"]),
    (&["ExistingRouteTableNotAssociatedWithSubnet"], "the node subnet has no route table", &["outbound-type", "too-early"]),
    (&["RouteTableMissingDefaultRouteError", "RouteTableInvalidNextHop"], "the table has no default route to an appliance or a gateway", &["outbound-type", "too-early"]),
    (&["SubnetNotAssociatedWithNATGateway"], "the node subnet has no NAT gateway", &["outbound-type", "too-early"]),
    (&["InvalidLoadBalancerProfileAllocatedOutboundPorts"], "the load balancer has too few outbound ports for the nodes", &["ports"]),
    (&["NetcfgSubnetRange", "NetcfgInvalidSubnet"], "a subnet lies outside its VNet, or over another", &["subnet-range"]),
    (&["K8sVersionNotSupported", "NodePoolMcVersionIncompatible"], "AKS does not offer that version here", &["version"]),
    (&["VMSizeNotSupported", "SkuNotAvailable", "AvailabilityZoneNotSupported", "VMCannotFitEphemeralOSDisk"], "that size or zone is not offered here", &["size"]),
    (&["RequestDisallowedByPolicy", "ScopeLocked"], "a policy or a lock forbids it", &["azure-policy", "locked"]),
    (&["MissingSubscriptionRegistration"], "the subscription has not registered a resource provider", &["unregistered"]),
];

pub(crate) fn failure(log: &Log) -> Option<Failure> {
    of_script(log).or_else(|| refusal(log))
}

fn refusal(log: &Log) -> Option<Failure> {
    let found = REFUSALS.iter().find_map(|(codes, why, topics)| {
        Some((*codes.iter().find(|code| log.has(code))?, *why, Clue::Topic(topics)))
    });
    let without_code = (
        "VMExtensionProvisioningError",
        "a node's set-up script failed, and the log has no exit code",
        Clue::Anything,
    );
    let (code, why, clue) = found.or(Some(without_code).filter(|(code, ..)| log.has(code)))?;
    Some(Failure {
        reporter: Reporter::Service,
        what: format!("Azure reports {code}"),
        why: why.to_owned(),
        clue,
    })
}

fn of_script(log: &Log) -> Option<Failure> {
    if !["vmssCSE", "VMExtension", "cse-agent", "ExecDuration"].iter().any(|marker| log.has(marker)) {
        return None;
    }
    let written = log
        .find("ExitCode", r"ExitCode\W+(\d+)")
        .or_else(|| log.find("exit ", r"exit (?:status|code)\W+(\d+)"));
    let named = || NAMED_CODES.iter().find(|(name, _)| log.has(name)).map(|(_, code)| *code);
    let code = written.and_then(|code| code.parse().ok()).filter(|code| *code != 0).or_else(named)?;
    let is_windows =
        ["CustomScriptExtension", "WINDOWS_CSE", "powershell"].iter().any(|marker| log.has(marker));
    let steps = if is_windows { WINDOWS_STEPS.as_slice() } else { &LINUX_STEPS };
    let step = steps.iter().find(|(codes, ..)| codes.contains(&code));
    let need = step.and_then(|(.., need)| *need);

    let meaning = step.map_or("willjoin does not know that code", |(_, meaning, _)| meaning);
    // After any other failure, the last request in the output is one that worked.
    let request = last_request(log).filter(|_| need.is_some() || code == 124);
    let (why, clue) = match request {
        Some((host, port)) if matches!(code, 52 | 53) => {
            (format!("it was looking up {host}"), Clue::connection(host, port))
        }
        Some((host, port)) => {
            (format!("it was trying to reach {host}, port {port}"), Clue::connection(host, port))
        }
        None => ("the log names no host".to_owned(), need.map_or(Clue::Anything, Clue::Need)),
    };
    Some(Failure {
        reporter: Reporter::SetupScript,
        what: format!("an AKS node's set-up script (vmssCSE) ended with exit code {code}: {meaning}"),
        why,
        clue,
    })
}

/// The last host that the script's trace shows it trying. The output's start is cut off mid-word.
fn last_request(log: &Log) -> Option<(&str, u16)> {
    let command =
        format!(r"(?:\bnc (?:-\w+ )+|\bcurl .*?https?://|\bnslookup (?:-\S+ )*){HOST}(?:[: ](\d+)\b)?");
    log.endpoint("", &command, 443).or_else(|| {
        log.endpoint("onnect", &format!(r"onnect to (?:API server )?{HOST}(?: port (\d+))?"), 443)
    })
}
