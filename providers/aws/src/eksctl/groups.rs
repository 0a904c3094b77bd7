//! eksctl's node groups, managed or not, each with its template and its role.

use willjoin_kubernetes::{ImageFamily, Joiner, UserData};
use willjoin_records::{Node, Value};

use super::cluster::{has_plugin_role, ipv6_policy};
use super::network::{CLUSTER_GROUP, Network, admit};
use super::stack::{Stack, fields, is_on, managed_policies, value, value_or, values};
use crate::inventory::Generated;
use crate::read::GroupTemplate;

const PULL_POLICY: &str = "AmazonEC2ContainerRegistryPullOnly";

pub(super) struct Group<'a> {
    pub(super) node: Node<'a>,
    pub(super) name: String,
    pub(super) is_managed: bool,
}

/// In the order of their user data.
pub(super) fn all<'a>(config: &Node<'a>) -> Vec<Group<'a>> {
    let lists = [("nodeGroups", false), ("managedNodeGroups", true)].into_iter();
    let nodes = lists.flat_map(|(key, is_managed)| {
        config.at(key).items().unwrap_or_default().into_iter().map(move |node| (node, is_managed))
    });
    let group = |(number, (node, is_managed)): (usize, (Node<'a>, bool))| Group {
        name: node.at("name").known_text().unwrap_or_else(|| format!("group-{}", number + 1)),
        node,
        is_managed,
    };
    nodes.enumerate().map(group).collect()
}

impl Group<'_> {
    pub(super) fn has(&self, path: &str) -> bool {
        !self.node.at(path).is_absent()
    }

    /// `None` for Ubuntu, and where it is not known.
    pub(super) fn family(&self) -> Option<ImageFamily> {
        match &*self.node.at("amiFamily").word_or("amazonlinux2023").ok()? {
            "amazonlinux2023" => Some(ImageFamily::AmazonLinux2023),
            "amazonlinux2" => Some(ImageFamily::AmazonLinux2),
            other if other.starts_with("bottlerocket") => Some(ImageFamily::Bottlerocket),
            other => other.starts_with("windows").then_some(ImageFamily::Windows),
        }
    }

    /// Whether `ami` is an id, and not the way to look one up.
    pub(super) fn has_own_image(&self) -> bool {
        self.node.at("ami").word_or("auto").map_or(true, |word| word.starts_with("ami-"))
    }

    pub(super) fn subnets(&self, network: &Network) -> Vec<Value> {
        let (named, zones) = (values(&self.node.at("subnets")), values(&self.node.at("availabilityZones")));
        let Ok(is_private) = self.node.at("privateNetworking").flag_or(false) else {
            return vec![value(&self.node.at("privateNetworking"))];
        };
        if !named.is_empty() {
            let by_key = |own: &Value| {
                network
                    .ids(|subnet| own.as_str() == Some(&subnet.name) && subnet.is_private == is_private)
                    .pop()
            };
            return named.iter().map(|own| by_key(own).unwrap_or_else(|| own.clone())).collect();
        }
        let is_in_zone = |zone: &str| zones.iter().any(|own| own.as_str().is_none_or(|own| own == zone));
        network.ids(|subnet| {
            subnet.is_private == is_private
                && (zones.is_empty() || subnet.zone.as_deref().is_none_or(is_in_zone))
        })
    }
}

pub(super) fn add(stack: &mut Stack<'_>, network: &Network, group: &Group<'_>, user_data: &UserData) {
    let Group { node, name, is_managed } = group;
    let (role, subnets) = (role(stack, network, group), group.subnets(network));
    let count = value_or(&node.at("desiredCapacity|minSize"), "2");
    let template = match group.has("launchTemplate") {
        true => {
            fields! {"id": value(&node.at("launchTemplate.id")), "version": value(&node.at("launchTemplate.version"))}
        }
        false => fields! {"id": template(stack, network, group, user_data, &role), "version": "$Latest"},
    };
    if *is_managed {
        let settings = fields! {
            "node_group_name": name.as_str(),
            "cluster_name": stack.id(""),
            "node_role_arn": role,
            "subnet_ids": subnets,
            "scaling_config": fields! {"desired_size": count, "max_size": value(&node.at("maxSize"))},
            "instance_types": value(&node.at("instanceTypes|instanceType")),
            "capacity_type": is_on(&node.at("spot")).then_some("SPOT"),
            "launch_template": template,
        };
        stack.add(name, "aws_eks_node_group", node, settings);
        return;
    }
    let settings = fields! {
        "name": name.as_str(),
        "vpc_zone_identifier": subnets,
        "desired_capacity": count,
        "launch_template": template,
        "tag": vec![fields! {"key": "eks:cluster-name", "value": stack.id("")}],
    };
    stack.add(name, "aws_autoscaling_group", node, settings);
    let kind = if group.family() == Some(ImageFamily::Windows) { "EC2_WINDOWS" } else { "EC2_LINUX" };
    let entry = fields! {"cluster_name": stack.id(""), "principal_arn": role, "type": kind};
    stack.add(&format!("{name}/AccessEntry"), "aws_eks_access_entry", node, entry);
}

/// `attachPolicyARNs` takes the place of the default policies.
fn role(stack: &mut Stack<'_>, network: &Network, group: &Group<'_>) -> Value {
    let iam = group.node.at("iam");
    if !iam.at("instanceRoleARN").is_absent() {
        return value(&iam.at("instanceRoleARN"));
    }
    let (attached, mut inline) = (iam.at("attachPolicyARNs"), values(&iam.at("attachPolicy")));
    let mut policies = values(&attached);
    if policies.is_empty() {
        policies = managed_policies(&["AmazonEKSWorkerNodePolicy", PULL_POLICY]);
        if !has_plugin_role(&stack.config) {
            policies.extend(managed_policies(&["AmazonEKS_CNI_Policy"]));
            inline.extend(network.is_ipv6.then(ipv6_policy));
        }
    } else if !group.is_managed || is_on(&iam.at("withAddonPolicies.imageBuilder")) {
        policies.extend(managed_policies(&[PULL_POLICY]));
    }
    stack.role(&format!("{}/NodeInstanceRole", group.name), &attached, "ec2.amazonaws.com", policies, inline)
}

fn template(
    stack: &mut Stack<'_>,
    network: &Network,
    group: &Group<'_>,
    user_data: &UserData,
    role: &Value,
) -> Value {
    let Group { node, name, is_managed } = group;
    let given = node.at("securityGroups");
    let mut groups = values(&given.at("attachIDs"));
    let mut profile = Value::Null;
    if *is_managed {
        groups.push(stack.attribute("", CLUSTER_GROUP));
    } else {
        groups.extend(
            (given.at("withShared").flag_or(true) != Ok(false)).then(|| network.shared_group.clone()),
        );
        if given.at("withLocal").flag_or(true) != Ok(false) {
            let local = network.group(stack, &format!("{name}/SG"), &given, Vec::new());
            admit(
                stack,
                &format!("{name}/IngressInterCluster"),
                &given,
                local.clone(),
                network.control_plane_group.clone(),
            );
            admit(
                stack,
                &format!("{name}/IngressInterClusterCP"),
                &given,
                network.control_plane_group.clone(),
                local.clone(),
            );
            groups.push(local);
        }
        profile = match node.at("iam.instanceProfileARN") {
            own if own.is_absent() || group.has("iam.instanceRoleARN") => stack.add(
                &format!("{name}/NodeInstanceProfile"),
                "aws_iam_instance_profile",
                node,
                fields! {"role": role.clone()},
            ),
            own => value(&own),
        };
    }
    // On Amazon Linux 2023 the override is one more NodeConfig.
    let joins_itself =
        group.has("overrideBootstrapCommand") && group.family() != Some(ImageFamily::AmazonLinux2023);
    let generated = Generated {
        joiner: if joins_itself { Joiner::User } else { Joiner::Eksctl },
        family: group.family(),
    };
    let hop_limit = if is_on(&node.at("disablePodIMDS")) { "1" } else { "2" };
    let settings = fields! {
        "image_id": group.has_own_image().then_some("ami-own"),
        "vpc_security_group_ids": groups,
        "iam_instance_profile": profile,
        "block_device_mappings": vec![fields! {"ebs": fields! {
            // Bottlerocket's size is that of its data disk.
            "volume_size": (group.family() != Some(ImageFamily::Bottlerocket)).then(|| value(&node.at("volumeSize"))),
            "encrypted": value(&node.at("volumeEncrypted")),
            "kms_key_id": value(&node.at("volumeKmsKeyID")),
        }}],
        "metadata_options": fields! {"http_tokens": "required", "http_put_response_hop_limit": hop_limit},
    };
    let id = stack.add(&format!("{name}/LaunchTemplate"), "aws_launch_template", &given, settings);
    stack.note(GroupTemplate { user_data: user_data.clone(), generated });
    id
}
