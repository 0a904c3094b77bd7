//! The control plane of a ClusterConfig, with its add-ons, its other compute and who may use it.

use willjoin_model::Finding;
use willjoin_records::{Node, Value};

use super::network::Network;
use super::stack::{Stack, fields, is_on, managed_policies, value, value_or, values};
use crate::inventory::IDENTITY_AGENT;
use crate::read::ByEksctl;

const AUTO_MODE_POLICIES: [&str; 4] = [
    "AmazonEKSComputePolicy",
    "AmazonEKSNetworkingPolicy",
    "AmazonEKSBlockStoragePolicy",
    "AmazonEKSLoadBalancingPolicy",
];
const NODE_POLICIES: [&str; 3] =
    ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly", "AmazonEKS_CNI_Policy"];

fn items<'a>(node: &Node<'a>, path: &str) -> Vec<Node<'a>> {
    node.at(path).items().unwrap_or_default()
}

pub(super) fn addon<'a>(config: &Node<'a>, name: &str) -> Option<Node<'a>> {
    items(config, "addons")
        .into_iter()
        .find(|addon| addon.at("name").word_or("").is_ok_and(|own| own == name))
}

fn has_plugin_identity(config: &Node<'_>) -> bool {
    addon(config, "vpc-cni").is_some_and(|own| {
        !own.at("podIdentityAssociations").is_absent()
            || is_on(&own.at("useDefaultPodIdentityAssociations"))
            || is_on(&config.at("addonsConfig.autoApplyPodIdentityAssociations"))
    })
}

pub(super) fn has_plugin_role(config: &Node<'_>) -> bool {
    is_on(&config.at("iam.withOIDC")) || has_plugin_identity(config)
}

pub(super) fn ipv6_policy() -> Value {
    let actions = vec!["ec2:AssignIpv6Addresses", "ec2:DescribeInstances", "ec2:DescribeNetworkInterfaces"];
    fields! {"Statement": vec![fields! {"Effect": "Allow", "Action": actions, "Resource": "*"}]}
}

/// The role that the file gives at `given`, or else one that eksctl makes.
fn role(stack: &mut Stack<'_>, part: &str, given: &Node<'_>, service: &str, policies: &[&str]) -> Value {
    if given.is_absent() {
        stack.role(part, given, service, managed_policies(policies), Vec::new())
    } else {
        value(given)
    }
}

pub(super) fn add(stack: &mut Stack<'_>, network: &Network, findings: Vec<Finding>) {
    let (config, vpc, auto) =
        (stack.config.clone(), stack.config.at("vpc"), stack.config.at("autoModeConfig"));
    let is_auto = is_on(&auto.at("enabled"));
    let mut policies = vec!["AmazonEKSClusterPolicy"];
    policies.extend(
        (config.at("iam.vpcResourceControllerPolicy").flag_or(true) != Ok(false))
            .then_some("AmazonEKSVPCResourceController"),
    );
    policies.extend(AUTO_MODE_POLICIES.iter().filter(|_| is_auto));
    let service_role =
        role(stack, "ServiceRole", &config.at("iam.serviceRoleARN"), "eks.amazonaws.com", &policies);
    // An empty list, unlike none, turns the built-in pools off.
    let pools = match value(&auto.at("nodePools")) {
        Value::Null if is_auto => vec!["general-purpose", "system"].into(),
        given => given,
    };
    let node_role = pools.as_list().is_some_and(|pools| !pools.is_empty()).then(|| {
        let policies = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];
        role(stack, "AutoModeNodeRole", &auto.at("nodeRoleARN"), "ec2.amazonaws.com", &policies)
    });
    let endpoints = vpc.at("clusterEndpoints");
    let access = |name, if_private: bool, default: bool| {
        if network.is_private { if_private.into() } else { value_or(&endpoints.at(name), default) }
    };
    let remote = |path| {
        items(&config, path).iter().map(|own| fields! {"cidrs": value(&own.at("cidrs"))}).collect::<Vec<_>>()
    };
    let takes_only_entries =
        config.at("accessConfig.authenticationMode").word_or("").is_ok_and(|mode| mode == "api");
    let cluster = fields! {
        "name": value(&config.at("metadata.name")),
        "version": stack.version(),
        "role_arn": service_role,
        "bootstrap_self_managed_addons": false,
        // eksctl maps the roles of its own groups in any mode.
        "access_config": fields! {"authentication_mode": if takes_only_entries { "API" } else { "API_AND_CONFIG_MAP" }},
        "compute_config": fields! {"enabled": is_auto, "node_pools": pools, "node_role_arn": node_role},
        "kubernetes_network_config": fields! {
            "ip_family": if network.is_ipv6 { "ipv6" } else { "ipv4" },
            "service_ipv4_cidr": value(&config.at("kubernetesNetworkConfig.serviceIPv4CIDR")),
        },
        "outpost_config": fields! {"control_plane_instance_type": (!config.at("outpost").is_absent()).then_some("any")},
        "remote_network_config": fields! {
            "remote_node_networks": remote("remoteNetworkConfig.remoteNodeNetworks"),
            "remote_pod_networks": remote("remoteNetworkConfig.remotePodNetworks"),
        },
        "vpc_config": fields! {
            "subnet_ids": value_or(&vpc.at("controlPlaneSubnetIDs"), network.ids(|_| true)),
            "security_group_ids": value_or(&vpc.at("controlPlaneSecurityGroupIDs"), vec![network.control_plane_group.clone()]),
            "endpoint_private_access": access("privateAccess", true, false),
            "endpoint_public_access": access("publicAccess", false, true),
            "public_access_cidrs": value(&vpc.at("publicAccessCIDRs")),
        },
    };
    stack.add("", "aws_eks_cluster", &config, cluster);
    stack.note(ByEksctl(findings));
    stack.locate("version", &config.at("metadata.version"));
    stack.locate("public_access_cidrs", &vpc.at("publicAccessCIDRs"));
    stack.locate("service_ipv4_cidr", &config.at("kubernetesNetworkConfig.serviceIPv4CIDR"));
    add_addons(stack, network, is_auto);
    add_fargate(stack, network);
    add_karpenter(stack);
    add_access(stack);
}

fn add_addons(stack: &mut Stack<'_>, network: &Network, is_auto: bool) {
    let config = stack.config.clone();
    if let Some(agent) = addon(&config, IDENTITY_AGENT) {
        let settings = fields! {"cluster_name": stack.id(""), "addon_name": IDENTITY_AGENT};
        stack.add("addons/agent", "aws_eks_addon", &agent, settings);
    }
    // Turning the default add-ons off without naming this one is refused, which is a finding of its own.
    let Some(plugin) = addon(&config, "vpc-cni").or((!is_auto).then(|| config.at("addonsConfig"))) else {
        return;
    };
    let (by_identity, association) = (has_plugin_identity(&config), plugin.at("podIdentityAssociations"));
    let (given, attached) = match by_identity {
        true => (association.at("roleARN"), association.at("permissionPolicyARNs")),
        false => (plugin.at("serviceAccountRoleARN"), plugin.at("attachPolicyARNs")),
    };
    let mut inline =
        [values(&plugin.at("attachPolicy")), values(&association.at("permissionPolicy"))].concat();
    let mut policies = values(&attached);
    if policies.is_empty() && inline.is_empty() {
        policies = managed_policies(&["AmazonEKS_CNI_Policy"]);
        inline.extend(network.is_ipv6.then(ipv6_policy));
    }
    let role = match given.is_absent() {
        true => has_plugin_role(&config)
            .then(|| stack.role("addons/vpc-cni/Role", &attached, "*", policies, inline)),
        false => Some(value(&given)),
    };
    let settings = fields! {
        "cluster_name": stack.id(""),
        "addon_name": "vpc-cni",
        "configuration_values": value(&plugin.at("configurationValues")),
        "service_account_role_arn": role.clone().filter(|_| !by_identity),
        "pod_identity_association": fields! {"role_arn": role.filter(|_| by_identity)},
    };
    stack.add("addons/vpc-cni", "aws_eks_addon", &plugin, settings);
    stack.locate("configuration_values", &plugin.at("configurationValues"));
}

fn add_fargate(stack: &mut Stack<'_>, network: &Network) {
    let config = stack.config.clone();
    for (number, profile) in items(&config, "fargateProfiles").iter().enumerate() {
        let name = profile.at("name").known_text().unwrap_or_else(|| format!("profile-{}", number + 1));
        let given = Some(profile.at("podExecutionRoleARN")).filter(|own| !own.is_absent());
        let given = given.unwrap_or_else(|| config.at("iam.fargatePodExecutionRoleARN"));
        let policies = ["AmazonEKSFargatePodExecutionRolePolicy"];
        let settings = fields! {
            "fargate_profile_name": name.as_str(),
            "cluster_name": stack.id(""),
            "pod_execution_role_arn": role(stack, "FargatePodExecutionRole", &given, "eks-fargate-pods.amazonaws.com", &policies),
            "subnet_ids": value_or(&profile.at("subnets"), network.ids(|subnet| subnet.is_private)),
            "selector": value(&profile.at("selectors")),
        };
        stack.add(&format!("fargateProfiles/{name}"), "aws_eks_fargate_profile", profile, settings);
    }
}

fn add_karpenter(stack: &mut Stack<'_>) {
    let at = stack.config.at("karpenter");
    if at.is_absent() {
        return;
    }
    let [role, profile] =
        ["Role", "InstanceProfile"].map(|kind| format!("eksctl-KarpenterNode{kind}-{}", stack.name));
    let role = stack.role(&role, &at, "ec2.amazonaws.com", managed_policies(&NODE_POLICIES), Vec::new());
    stack.add(
        &profile,
        "aws_iam_instance_profile",
        &at,
        fields! {"name": profile.as_str(), "role": role.clone()},
    );
    let entry = fields! {"cluster_name": stack.id(""), "principal_arn": role, "type": "EC2_LINUX"};
    stack.add("karpenter/AccessEntry", "aws_eks_access_entry", &at, entry);
    let release =
        fields! {"chart": "karpenter", "namespace": "karpenter", "version": value(&at.at("version"))};
    stack.add("karpenter", "helm_release", &at, release);
}

fn add_access(stack: &mut Stack<'_>) {
    let config = stack.config.clone();
    // People's entries have no type, and often a placeholder for their account.
    let is_for_nodes =
        |entry: &&Node<'_>| !entry.at("type").is_absent() || entry.at("principalARN").known_text().is_some();
    for (number, entry) in
        items(&config, "accessConfig.accessEntries").iter().filter(is_for_nodes).enumerate()
    {
        let (part, role) = (format!("accessEntries/{number}"), value(&entry.at("principalARN")));
        let settings = fields! {"cluster_name": stack.id(""), "principal_arn": role.clone(), "type": value(&entry.at("type"))};
        stack.add(&part, "aws_eks_access_entry", entry, settings);
        for (number, policy) in items(entry, "accessPolicies").iter().enumerate() {
            let link = fields! {"cluster_name": stack.id(""), "principal_arn": role.clone(), "policy_arn": value(&policy.at("policyARN"))};
            stack.add(&format!("{part}/{number}"), "aws_eks_access_policy_association", policy, link);
        }
    }
    let mappings = items(&config, "iamIdentityMappings");
    let row = |own: &Node<'_>| fields! {"rolearn": value(&own.at("arn")), "username": value_or(&own.at("username"), ""), "groups": value(&own.at("groups"))};
    let rows: Vec<_> = mappings.iter().filter(|own| !own.at("arn").is_absent()).map(row).collect();
    if !rows.is_empty() {
        let map = fields! {"metadata": fields! {"name": "aws-auth"}, "data": fields! {"mapRoles": rows}};
        stack.add("iamIdentityMappings", "kubernetes_config_map", &config.at("iamIdentityMappings"), map);
    }
}
