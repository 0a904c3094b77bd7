//! Karpenter's and Auto Mode's classes and pools, and Karpenter's controller.

use willjoin_kubernetes::manifests::{Kind, Manifest, Release, Written};
use willjoin_kubernetes::{ImageFamily, Joiner};
use willjoin_model::dotted_numbers;
use willjoin_records::{Known, Node, Record, Value};

use super::cluster_objects::cluster_of;
use super::ids::{Ids, PROFILE, ROLE};
use super::loader::Loader;
use super::text::{spelt, to_json};
use super::{class_faults, compute, user_data};
use crate::inventory::{
    ClassSource, Controller, Generated, Image, ImageTerm, Launcher, NodeClass, NodePool, Script, Selector,
    Template, Term, ZoneRequirement,
};

const PUBLIC_REGISTRY: &str = "public.ecr.aws";

fn launcher(kind: Kind) -> Option<Launcher> {
    match kind {
        Kind::Ec2NodeClass => Some(Launcher::Karpenter),
        Kind::AutoModeNodeClass => Some(Launcher::AutoMode),
        _ => None,
    }
}

pub(super) fn class<'a>(loader: &mut Loader<'_, 'a>, manifest: &Manifest<'a>, name: &str) {
    let (record, Some(launcher)) = (loader.record, launcher(manifest.kind)) else { return };
    let source = match (record.reading, record.fact::<Written>()) {
        (Some(_), _) => ClassSource::Instances,
        (None, Some(_)) => ClassSource::File,
        (None, None) => ClassSource::Terraform,
    };
    loader.relaunch_unless(&super::relaunch::MANIFEST);
    loader.applied(|all| &mut all.templates, name, &manifest.node, |node, ids| template(node, record, ids));
    loader.applied(
        |all| &mut all.node_classes,
        name,
        &manifest.node,
        |node, ids| {
            let (spec, is_given) = (node.at("spec"), source != ClassSource::Instances);
            let kubelet =
                spec.at("kubelet").entries().unwrap_or_default().into_iter().filter_map(|(key, field)| {
                    let value = field.value().ok().filter(|value| value.is_known())?;
                    Some((key, to_json(value, &mut |_| String::new()), field.written()))
                });
            NodeClass {
                launcher,
                source,
                cluster: cluster_of(record, ids),
                subnets: selector(&spec.at("subnetSelectorTerms"), ids),
                groups: selector(&spec.at("securityGroupSelectorTerms"), ids),
                role: ids.optional(&spec.at("role"), ROLE),
                has_role: !spec.at("role").is_absent(),
                images: image_terms(&spec),
                images_at: spec.at("amiSelectorTerms").written(),
                kubelet: kubelet.collect(),
                faults: if is_given { class_faults::of_class(node, launcher, name, ids) } else { Vec::new() },
            }
        },
    );
}

fn selector<'a>(terms: &Node<'a>, ids: &Ids<'a>) -> Selector {
    let term = |term: &Node<'a>| {
        if let Some(id) = ids.optional(&term.at("id"), "")? {
            return Ok(Term::Id(id));
        }
        if !term.at("name").is_absent() {
            return spelt(&term.at("name")).map(Term::Name);
        }
        let value = |node: &Node<'_>| if node.is_absent() { Ok(String::new()) } else { spelt(node) };
        let tags = term.at("tags").entries()?.into_iter().map(|(key, node)| Ok((key, value(&node)?)));
        Ok(Term::Tags(tags.collect::<Known<_>>()?))
    };
    let read = if terms.is_absent() { Err(terms.because("has no value")) } else { terms.each(term) };
    Selector { terms: read, at: terms.written() }
}

pub(super) fn image_terms(spec: &Node<'_>) -> Vec<ImageTerm> {
    let term = |term: &Node<'_>| match (alias_of(term), term.at("name").known_text()) {
        (Some((family, _)), _) => ImageTerm::Alias(family),
        (None, Some(name)) => ImageTerm::Named(name),
        _ if !term.at("ssmParameter").is_absent() => {
            ImageTerm::Parameter(term.at("ssmParameter").known_text())
        }
        _ => ImageTerm::Other,
    };
    spec.at("amiSelectorTerms").items().unwrap_or_default().iter().map(term).collect()
}

/// The family and the version. The version is often a variable.
pub(super) fn alias_of(term: &Node<'_>) -> Option<(String, String)> {
    let text = super::text::render(term.at("alias").value().ok()?, &mut |_| "?".to_owned());
    let (family, version) = text.split_once('@').unwrap_or((&text, ""));
    (!family.is_empty() && !family.contains('?')).then(|| (family.to_lowercase(), version.to_owned()))
}

/// Reads the first part of an alias, or an `amiFamily`.
pub(crate) fn family_named(word: &str) -> Option<ImageFamily> {
    match &*word.to_lowercase() {
        "al2" => Some(ImageFamily::AmazonLinux2),
        "al2023" => Some(ImageFamily::AmazonLinux2023),
        "bottlerocket" => Some(ImageFamily::Bottlerocket),
        other => other.starts_with("windows").then_some(ImageFamily::Windows),
    }
}

/// The launch template that the controller writes for the class. Selectors give its subnets and groups.
fn template<'a>(node: &Node<'a>, record: Record<'a>, ids: &Ids<'a>) -> Template {
    let (spec, terms) = (node.at("spec"), image_terms(&node.at("spec")));
    let alias = terms
        .iter()
        .find_map(|term| if let ImageTerm::Alias(family) = term { family_named(family) } else { None });
    let name = terms.iter().find_map(|term| match term {
        ImageTerm::Named(name) | ImageTerm::Parameter(Some(name)) => Some(name.clone()),
        _ => None,
    });
    let by_id = || compute::image(&spec.at("amiSelectorTerms.id"), ids).ok()??.name;
    let family = spec.at("amiFamily").word_or("").unwrap_or_default();
    let joiner = if family == "custom" { Joiner::User } else { Joiner::Karpenter };
    let written = record.fact::<Written>().and_then(|own| own.user_data.first());
    let options = spec.at("metadataOptions");
    Template {
        image: Ok(Some(Image { name: name.or_else(by_id) })),
        instance_type: None,
        user_data: match written {
            Some(own) => Ok(Some(Script { user_data: own.clone(), clusters: Vec::new() })),
            None => user_data::read(&spec.at("userData"), ids, joiner),
        },
        generated: Some(Generated { joiner, family: alias.or(family_named(&family)) }),
        instance_groups: Ok(Vec::new()),
        interface_groups: Ok(Vec::new()),
        subnet: Ok(None),
        assigns_public_ip: spec
            .at("associatePublicIPAddress|advancedNetworking.associatePublicIPAddress")
            .optional(|text| text.parse().ok()),
        profile: ids.optional(&spec.at("instanceProfile"), PROFILE),
        metadata: compute::metadata(&options).map(|own| crate::inventory::Metadata {
            is_enabled: own.is_enabled.or(Some(true)),
            requires_tokens: own.requires_tokens.or(Some(true)),
            hop_limit: own.hop_limit.or(Some(1)),
            serves_tags: Some(false),
        }),
        metadata_at: options.at("httpEndpoint").written(),
        disks: super::keys::disks(&spec, ids),
        tags: Vec::new(),
        is_spot: false,
        latest_version: None,
        default_version: None,
    }
}

pub(super) fn pool<'a>(loader: &mut Loader<'_, 'a>, manifest: &Manifest<'a>, name: &str) {
    let record = loader.record;
    let Some(launcher) = manifest.class_kind().unwrap_or(Some(Kind::Ec2NodeClass)).and_then(launcher) else {
        return;
    };
    loader.applied(
        |all| &mut all.node_pools,
        name,
        &manifest.node,
        |node, ids| {
            let template = node.at("spec.template");
            let class = template.at("spec.nodeClassRef.name");
            let labels = template.at("metadata.labels").entries().unwrap_or_default();
            NodePool {
                cluster: cluster_of(record, ids),
                launcher,
                class: class.required(|name| Some(name.to_owned())),
                class_at: class.written(),
                zones: template
                    .at("spec.requirements")
                    .items()
                    .iter()
                    .flatten()
                    .filter_map(zone_requirement)
                    .collect(),
                labels: labels
                    .into_iter()
                    .filter_map(|(key, value)| Some((key, value.known_text()?)))
                    .collect(),
                faults: class_faults::of_pool(&template, name),
            }
        },
    );
}

fn zone_requirement(requirement: &Node<'_>) -> Option<ZoneRequirement> {
    let is_by_id = match &*requirement.at("key").known_text()? {
        "topology.kubernetes.io/zone" => false,
        "topology.k8s.aws/zone-id" => true,
        _ => return None,
    };
    let operator = requirement.at("operator").known_text().filter(|word| word == "In" || word == "NotIn")?;
    let zones = requirement.at("values").items().ok()?.iter().map(Node::known_text).collect::<Option<_>>()?;
    Some(ZoneRequirement { is_by_id, is_negated: operator == "NotIn", zones, at: requirement.written() })
}

fn is_set(node: &Node<'_>) -> bool {
    !node.is_absent() && node.value().is_ok_and(|value| !matches!(value, Value::Unknown(_)))
}

pub(super) fn release<'a>(loader: &mut Loader<'_, 'a>, release: &Release<'a>) {
    let (record, node) = (loader.record, loader.node.clone());
    let setting = |name| release.value(&["settings", name]);
    let image = release.value(&["controller", "image", "repository"]);
    loader.applied(
        |all| &mut all.controllers,
        "karpenter",
        &node,
        |_, ids| Controller {
            cluster: cluster_of(record, ids),
            namespace: release.argument("namespace").known_text(),
            service_account: match release.value(&["serviceAccount", "name"]) {
                own if own.is_absent() => {
                    release.argument("name").known_text().filter(|name| name.contains("karpenter"))
                }
                own => own.known_text(),
            },
            version: release
                .argument("version")
                .known_text()
                .as_deref()
                .map(dotted_numbers)
                .unwrap_or_default(),
            describes_cluster: setting("clusterEndpoint").is_absent()
                || setting("eksControlPlane").flag_or(false) == Ok(true),
            uses_cluster_dns: release
                .value(&["dnsPolicy"])
                .word_or("clusterfirst")
                .is_ok_and(|word| word == "clusterfirst"),
            has_public_image: image
                .word_or(PUBLIC_REGISTRY)
                .is_ok_and(|name| name.starts_with(PUBLIC_REGISTRY)),
            has_queue: is_set(&setting("interruptionQueue")),
            role: ids.optional(
                &release.value(&["serviceAccount", "annotations", "eks.amazonaws.com/role-arn"]),
                ROLE,
            ),
        },
    );
}

/// The value of a variable of a workload's first container.
pub(super) fn variable<'a>(workload: &Node<'a>, name: &str) -> Option<Node<'a>> {
    let all = workload.at("spec.template.spec.containers.env").items().unwrap_or_default();
    all.into_iter()
        .rfind(|own| own.at("name").known_text().is_some_and(|own| own == name))
        .map(|own| own.at("value"))
}

pub(super) fn deployment<'a>(loader: &mut Loader<'_, 'a>, manifest: &Manifest<'a>) {
    let record = loader.record;
    loader.applied(
        |all| &mut all.controllers,
        "karpenter",
        &manifest.node,
        |node, ids| {
            let (pod, has) =
                (node.at("spec.template.spec"), |name| variable(node, name).is_some_and(|own| is_set(&own)));
            let version = node.at("metadata.labels").get("app.kubernetes.io/version").known_text();
            Controller {
                cluster: cluster_of(record, ids),
                namespace: node.at("metadata.namespace").known_text(),
                service_account: pod.at("serviceAccountName").known_text(),
                version: version.as_deref().map(dotted_numbers).unwrap_or_default(),
                describes_cluster: !has("CLUSTER_ENDPOINT")
                    || variable(node, "EKS_CONTROL_PLANE").is_some_and(|own| own.flag_or(false) == Ok(true)),
                uses_cluster_dns: pod
                    .at("dnsPolicy")
                    .word_or("clusterfirst")
                    .is_ok_and(|word| word == "clusterfirst"),
                has_public_image: pod
                    .at("containers.image")
                    .known_text()
                    .is_some_and(|name| name.starts_with(PUBLIC_REGISTRY)),
                has_queue: has("INTERRUPTION_QUEUE"),
                role: Ok(None),
            }
        },
    );
}
