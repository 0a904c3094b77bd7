//! Remedies that change one setting of a VPC, a template, an add-on or a node class.

use regex::escape;
use willjoin_records::{Fault, Remedy, Side, body};

use super::{Proposals, command};
use crate::inventory::Inventory;

const TEMPLATE: &str = "aws_launch_template";

/// Takes the node groups out of an add-on's `depends_on`.
pub(super) fn install_before_nodes<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    const GROUP: &str = r"aws_eks_node_group\.[\w-]+";
    fault.cause_of_kind("aws_eks_addon")?;
    let patterns = [
        format!(r"(?:\r?\n)+[ \t]*depends_on\s*=\s*\[\s*{GROUP},?\s*\]"),
        format!(r"(?m)^[ \t]*{GROUP},\r?\n"),
        format!(r"{GROUP},[ \t]*|,[ \t]*{GROUP}"),
    ];
    Some(vec![Remedy::substitute(
        "install the add-on before the nodes",
        fault.cause()?,
        patterns.map(|own| (own, String::new())),
    )])
}

pub(super) fn add_plugin<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let cluster = fault.cluster().filter(|_| fault.cause_of_kind("aws_eks_addon").is_none())?;
    let addon = body!["cluster_name" => cluster.reference("name"), "addon_name" => "vpc-cni"];
    Some(vec![Remedy::edit("install the VPC CNI", [cluster.add("aws_eks_addon", "vpc-cni", addon)])])
}

/// Tokens are required, so that turning the service on does not bring its first version back.
pub(super) fn metadata<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let title = "turn instance metadata on";
    let of_class = Remedy::substitute(
        title,
        fault.cause()?,
        [(r#"(httpEndpoint["']?\s*[:=]\s*["']?)disabled"#.to_owned(), "${1}enabled".to_owned())],
    );
    let edits = fault.cause_of_kind(TEMPLATE).map(|own| {
        [
            own.set("metadata_options.http_endpoint", "enabled"),
            own.set("metadata_options.http_tokens", "required"),
        ]
    });
    Some(vec![Remedy::edit(title, edits.into_iter().flatten()), of_class])
}

pub(super) fn launch_template<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let (cause, template) = (fault.cause()?, fault.cause_of_kind(TEMPLATE));
    if let Some(state) = fault.wanted("metadata tags") {
        return Some(vec![Remedy::edit(
            "keep tags out of instance metadata",
            [template?.set("metadata_options.instance_metadata_tags", state)],
        )]);
    }
    let size: u32 = fault.wanted("size")?.parse().ok()?;
    let of_group = || {
        fault
            .cause_of_kind("aws_eks_node_group")
            .filter(|own| own.is_surely_new())
            .map(|own| own.set("disk_size", size))
    };
    let edit = template
        .map(|own| own.set("block_device_mappings.ebs.volume_size", size).at(cause))
        .or_else(of_group);
    Some(vec![Remedy::edit(format!("give the root disk {size} GiB"), edit)])
}

pub(super) fn vpc_dns<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let vpc = fault.causes_in(&inventory.vpcs).next()?;
    let record = fault.record_of(vpc)?;
    let setting =
        if vpc.data.has_dns_support == Ok(false) { "enable_dns_support" } else { "enable_dns_hostnames" };
    let live = command(
        record,
        &format!("aws ec2 modify-vpc-attribute --{}", setting.replace('_', "-")),
        &[("vpc-id", &vpc.id)],
    );
    let edits = [
        ("enable_dns_support", &vpc.data.has_dns_support),
        ("enable_dns_hostnames", &vpc.data.has_dns_hostnames),
    ]
    .into_iter()
    .filter(|(_, own)| **own == Ok(false));
    live.or(Some(vec![Remedy::edit("turn the VPC's DNS on", edits.map(|(name, _)| record.set(name, true)))]))
}

pub(super) fn public_address<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let subnet = fault.causes_in(&inventory.subnets).find(|own| own.data.assigns_public_ip == Ok(false))?;
    let mut remedy = Remedy::edit(
        format!("assign public addresses in {}", subnet.name),
        [fault.record_of(subnet)?.set("map_public_ip_on_launch", true)],
    );
    remedy.effects.push(format!("every new instance in {} gets a public address", subnet.name));
    Some(vec![remedy])
}

/// User data that only suits the old family then fails the proof.
pub(super) fn current_image<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let patterns = [(r"\bal2@latest\b", "al2023@latest"), (r"\bAmazonLinux2\b", "AmazonLinux2023")];
    Some(vec![Remedy::substitute(
        "use Amazon Linux 2023",
        fault.cause()?,
        patterns.map(|(old, new)| (old.to_owned(), new.to_owned())),
    )])
}

/// A selector that differs from a tag in letter case alone.
pub(super) fn tag_spelling<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let tagged = fault.records.iter().filter(|own| matches!(own.kind(), "aws_subnet" | "aws_security_group"));
    let tags = tagged.flat_map(|own| own.node(Side::After).at("tags").entries().unwrap_or_default());
    let tags: std::collections::BTreeSet<_> =
        tags.filter_map(|(key, value)| Some((key, value.known_text()?))).collect();
    let remedy = |(key, value): (String, String)| {
        let pattern = format!(r#"(?i){}(["']?\s*[:=]\s*["']?){}\b"#, escape(&key), escape(&value));
        let spelling = format!("{}${{1}}{}", key.replace('$', "$$"), value.replace('$', "$$"));
        Some(Remedy::substitute(
            format!("spell the tag {key} as the network has it"),
            fault.cause()?,
            [(pattern, spelling)],
        ))
    };
    Some(tags.into_iter().filter_map(remedy).collect())
}

/// A group of a private cluster has to say that it is private.
pub(super) fn private_group<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let patterns = [
        (r"(privateNetworking:\s*)false", "${1}true"),
        (r"(?m)^([ ]*)(- name: [^\r\n]*)", "$1$2\n$1  privateNetworking: true"),
    ];
    let remedy = Remedy::substitute(
        "put the group in private subnets",
        fault.cause()?,
        patterns.map(|(old, new)| (old.to_owned(), new.to_owned())),
    );
    fault.finding.label.as_ref()?.contains("privateNetworking").then(|| vec![remedy])
}
