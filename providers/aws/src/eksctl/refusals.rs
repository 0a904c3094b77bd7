//! What eksctl refuses before it makes anything, as its `validation.go` has it.

use willjoin_kubernetes::ImageFamily;
use willjoin_model::{Finding, Severity, Version};
use willjoin_records::{Node, Unread};

use super::cluster::addon;
use super::groups::{self, Group};
use super::network::Network;
use super::stack::{Stack, is_on};
use crate::registry::EKSCTL_REFUSED;

const CLUSTER_KEYS: &str = "accessConfig addons addonsConfig apiVersion autoModeConfig availabilityZones capabilities \
    cloudWatch controlPlaneScalingConfig fargateProfiles gitops iam iamIdentityMappings identityProviders karpenter kind \
    kubeAPIServerConfig kubeControllerManagerConfig kubeSchedulerConfig kubernetesNetworkConfig localZones \
    managedNodeGroups metadata nodeGroups outpost privateCluster remoteNetworkConfig secretsEncryption status \
    upgradePolicy vpc zonalShiftConfig";
const VPC_KEYS: &str = "autoAllocateIPv6 cidr clusterEndpoints controlPlaneEgressMode controlPlaneOnPrivateSubnets \
    controlPlaneSecurityGroupIDs controlPlaneSubnetIDs extraCIDRs extraIPv6CIDRs hostnameType id ipv6Cidr ipv6Pool \
    manageSharedNodeSecurityGroupRules nat publicAccessCIDRs securityGroup sharedNodeSecurityGroup subnets";
const GROUP_KEYS: &str = "additionalVolumes ami amiFamily asgSuspendProcesses availabilityZones bottlerocket \
    capacityReservation desiredCapacity disableIMDSv1 disablePodIMDS ebsOptimized efaEnabled enableDetailedMonitoring iam \
    instanceMarketOptions instanceName instancePrefix instanceSelector instanceType labels maxPodsPerNode maxSize minSize \
    name outpostARN overrideBootstrapCommand placement preBootstrapCommands privateNetworking propagateASGTags \
    securityGroups ssh subnets tags taints updateConfig volumeEncrypted volumeIOPS volumeKmsKeyID volumeName volumeSize \
    volumeThroughput volumeType";
const MANAGED_KEYS: &str = "instanceTypes launchTemplate nodeRepairConfig releaseVersion spot";
const SELF_MANAGED_KEYS: &str = "asgMetricsCollection classicLoadBalancerNames clusterDNS containerRuntime cpuCredits \
    enclaveEnabled instancesDistribution kubeletExtraConfig localZones maxInstanceLifetime targetGroupARNs";
const FURTHER_SERVICES: [&str; 3] = ["autoscaling", "cloudformation", "logs"];
/// What belongs in the launch template of a group that has one.
const TEMPLATE_KEYS: [&str; 8] = [
    "ami",
    "instanceType",
    "maxPodsPerNode",
    "overrideBootstrapCommand",
    "placement",
    "preBootstrapCommands",
    "securityGroups.attachIDs",
    "volumeSize",
];

fn refused(stack: &Stack<'_>, part: &str, at: &Node<'_>, label: &str) -> Finding {
    let message = format!("eksctl will refuse {}: {label}", if part.is_empty() { &stack.name } else { part });
    Finding::new(&EKSCTL_REFUSED, Severity::Error, message).cause(&stack.origin(part, at)).label(label)
}

fn other_keys(stack: &Stack<'_>, part: &str, object: &Node<'_>, known: &[&str]) -> Vec<Finding> {
    let is_known =
        |key: &str| known.iter().flat_map(|keys| keys.split(' ')).any(|own| own.eq_ignore_ascii_case(key));
    let finding = |(key, at): (String, Node<'_>)| {
        let message = format!("eksctl refuses the key {key} here, unless it is newer than willjoin");
        Finding::new(&EKSCTL_REFUSED, Severity::Warning, message)
            .cause(&stack.origin(part, &at))
            .fix("correct its name or its place")
    };
    object.entries().unwrap_or_default().into_iter().filter(|(key, _)| !is_known(key)).map(finding).collect()
}

pub(super) fn of_cluster(stack: &Stack<'_>, network: &Network) -> Vec<Finding> {
    let (config, vpc) = (&stack.config, stack.config.at("vpc"));
    let mut findings =
        [other_keys(stack, "", config, &[CLUSTER_KEYS]), other_keys(stack, "", &vpc, &[VPC_KEYS])].concat();
    let mut refuse = |at: &Node<'_>, label: &str| findings.push(refused(stack, "", at, label));
    for service in config.at("privateCluster.additionalEndpointServices").items().unwrap_or_default() {
        if service.known_text().is_some_and(|name| !FURTHER_SERVICES.contains(&&*name)) {
            refuse(&service, "the further endpoints may be only autoscaling, cloudformation and logs");
        }
    }
    for kind in ["private", "public"].map(|key| vpc.at("subnets").at(key)) {
        if kind.entries().is_ok_and(|subnets| subnets.len() == 1) && config.at("outpost").is_absent() {
            refuse(&kind, "each kind of subnet that is given needs two");
        }
    }
    if network.is_private
        && !vpc.at("clusterEndpoints").is_absent()
        && !is_on(&vpc.at("clusterEndpoints.privateAccess"))
    {
        refuse(&vpc.at("clusterEndpoints"), "a private cluster needs its private endpoint");
    }
    let switch = config.at("addonsConfig.disableDefaultAddons");
    let needs_plugin = !groups::all(config).is_empty() && !is_on(&config.at("autoModeConfig.enabled"));
    if is_on(&switch) && needs_plugin && addon(config, "vpc-cni").is_none() {
        refuse(&switch, "node groups need the vpc-cni add-on, and the default add-ons are off");
    }
    let lists = ["nodeGroups", "managedNodeGroups", "fargateProfiles"].map(|key| config.at(key));
    let unread = lists.iter().filter(|list| list.items().is_err() || list.known_text().is_some());
    findings.extend(unread.map(|list| {
        Unread::value(&stack.origin("", list), "is not a list that can be read")
            .finding(format!("cannot tell which nodes {} has", stack.name))
            .hiding_nodes()
    }));
    findings
}

pub(super) fn of_group(stack: &Stack<'_>, network: &Network, group: &Group<'_>) -> Vec<Finding> {
    let own_keys = if group.is_managed { MANAGED_KEYS } else { SELF_MANAGED_KEYS };
    let refusal = of_place(network, group).or_else(|| of_image(stack, group));
    let refusal = refusal.map(|(key, label)| refused(stack, &group.name, &group.node.at(key), &label));
    other_keys(stack, &group.name, &group.node, &[GROUP_KEYS, own_keys]).into_iter().chain(refusal).collect()
}

/// The key at fault, and why.
type Refusal = Option<(&'static str, String)>;

fn of_place(network: &Network, group: &Group<'_>) -> Refusal {
    let is_private = group.node.at("privateNetworking").flag_or(false);
    let (key, label) = if network.is_private && is_private == Ok(false) {
        ("privateNetworking", "a group of a private cluster needs privateNetworking: true")
    } else if group.has("availabilityZones") && group.has("subnets") {
        ("subnets", "it has both availabilityZones and subnets")
    } else if group.subnets(network).is_empty() && !network.subnets.is_empty() && !group.has("localZones") {
        let label = if is_private == Ok(true) {
            "no private subnet is in its zones"
        } else {
            "no public subnet is in its zones, and privateNetworking is off"
        };
        (if group.has("availabilityZones") { "availabilityZones" } else { "privateNetworking" }, label)
    } else {
        return None;
    };
    Some((key, label.to_owned()))
}

fn of_image(stack: &Stack<'_>, group: &Group<'_>) -> Refusal {
    use ImageFamily::{AmazonLinux2, AmazonLinux2023, Bottlerocket, Windows};
    const OVERRIDE: &str = "overrideBootstrapCommand";
    if group.has("launchTemplate") {
        return TEMPLATE_KEYS
            .into_iter()
            .find(|key| group.has(key))
            .map(|key| (key, format!("{key} belongs in its launch template")));
    }
    let (family, has_image, command) = (group.family(), group.has_own_image(), group.node.at(OVERRIDE));
    let is_ubuntu = group.node.at("amiFamily").word_or("").is_ok_and(|word| word.starts_with("ubuntu"));
    let has_script = family == Some(AmazonLinux2) || is_ubuntu;
    let version = stack.version().as_str().and_then(Version::parse);
    let (key, label) = match family {
        _ if has_image && !group.has("amiFamily") => ("ami", "a group with its own ami needs an amiFamily"),
        Some(AmazonLinux2)
            if version.is_some() && !AmazonLinux2.serves(version) && !(group.is_managed && has_image) =>
        {
            ("amiFamily", "Amazon Linux 2 has no image after 1.32")
        }
        Some(Bottlerocket) if group.has("preBootstrapCommands") => {
            ("preBootstrapCommands", "Bottlerocket runs no commands")
        }
        Some(family @ (Bottlerocket | Windows))
            if group.has(OVERRIDE) && (group.is_managed || family == Bottlerocket) =>
        {
            (OVERRIDE, "its amiFamily takes no overrideBootstrapCommand")
        }
        Some(Windows) if has_image && group.is_managed => ("ami", "a managed Windows group takes no ami"),
        Some(AmazonLinux2023) if command.known_text().is_some_and(|text| !text.contains("spec")) => {
            (OVERRIDE, "on Amazon Linux 2023, overrideBootstrapCommand must be a NodeConfig")
        }
        _ if has_script && has_image && !group.has(OVERRIDE) => {
            ("ami", "its own ami of this family needs an overrideBootstrapCommand")
        }
        _ if has_script && group.is_managed && !has_image && group.has(OVERRIDE) => {
            (OVERRIDE, "a managed group needs its own ami for that")
        }
        _ => return None,
    };
    Some((key, label.to_owned()))
}
