//! Clusters and nodes of kinds that no provider models, and what else of the inputs goes unchecked.

use base64::prelude::{BASE64_STANDARD, Engine};
use willjoin_model::{Finding, Model, Severity};
use willjoin_records::{Cloud, Harmless, Part, Platform, Record, Side, Value};

use crate::manifests::{self, Kind};
use crate::rules::NOT_MODELLED;
use crate::{cluster_kinds, platform};

const TAGS: Harmless = Harmless {
    settings: &[&[
        "description",
        "effective_labels",
        "resource_labels",
        "tags",
        "tags_all",
        "terraform_labels",
        "timeouts",
    ]],
    counts: &[],
};

/// The resources that deploy a template, by the end of their type, and where each holds it.
const TEMPLATES: [(&str, &str); 5] = [
    ("_cloudformation_stack", "template_body"),
    ("_cloudformation_stack_set", "template_body"),
    ("_template_deployment", "template_content|template_body"),
    ("_deployment_stack", "template_content"),
    ("_servicecatalog_provisioned_product", "template_body"),
];
/// A template with one of these deploys another that it does not hold.
const TEMPLATE_LINKS: [&str; 2] = ["aws::cloudformation::stack", "\"templatelink\""];

/// The API groups whose objects make nodes, and the kinds whose manifests name them.
const NODE_APIS: [(&str, &str, &[Kind]); 6] = [
    ("karpenter.sh/v1", "Karpenter", &[Kind::NodePool]),
    ("karpenter.k8s.aws/v1", "Karpenter", &[Kind::Ec2NodeClass, Kind::NodePool]),
    ("karpenter.azure.com/v1", "node auto-provisioning", &[Kind::AksNodeClass, Kind::NodePool]),
    ("eks.amazonaws.com/v1\nkind: nodeclass", "Auto Mode", &[Kind::AutoModeNodeClass]),
    ("cluster.x-k8s.io/v1", "Cluster API", &[]),
    ("machine.openshift.io/v1", "OpenShift's machine API", &[]),
];
const USER_DATA: [&str; 4] = ["user_data", "user_data_base64", "custom_data", "metadata_startup_script"];
const JOIN_COMMANDS: [&str; 6] =
    ["kubeadm join", "kubeadm init", "get.k3s.io", "get.rke2.io", "k0s install", "microk8s join"];
/// What only EKS's nodes are given. The AWS provider reads it in its own resources.
const EKS_BOOTSTRAPS: [&str; 2] = ["/etc/eks/bootstrap.sh", "node.eks.aws"];

/// An unknown for each that the plans make or change, or that is in a state when there is no plan.
pub struct Unmodelled(pub &'static [&'static dyn Cloud]);

impl Platform for Unmodelled {
    fn add_to(&self, models: &mut Vec<Model>, records: &[Record<'_>]) {
        let has_plan = records.iter().any(|record| record.source.is_plan());
        let mut model = Model::default();
        let is_managed = |record: &&Record<'_>| record.reading.is_none() && record.is_kept();
        // A template that a resource deploys is a source of its own, under that resource's address.
        let sources: std::collections::HashSet<_> =
            records.iter().map(|record| record.source.name()).collect();
        for &record in records.iter().filter(is_managed).filter(|record| !sources.contains(record.address()))
        {
            let is_read =
                self.0.iter().any(|cloud| cloud.reads(record)) || platform::is_installed(record, records);
            let address = record.address();
            match nodes_of(record, is_read) {
                Some(label) if !has_plan || !TAGS.covers(record) => {
                    let finding = Finding::new(
                        &NOT_MODELLED,
                        Severity::Unknown,
                        format!("cannot tell whether nodes of {address} can join"),
                    );
                    model.findings.push(finding.cause(&record.origin()).label(label).hiding_nodes());
                }
                Some(label) => {
                    model.not_checked.push(format!("{address}, which the plan leaves as it is: {label}"))
                }
                None if is_read => {}
                None => self
                    .0
                    .iter()
                    .filter_map(|cloud| cloud.schemas())
                    .for_each(|own| own.account_for_type(record, &mut model)),
            }
        }

        models.push(model);
    }
}

/// Says what makes the resource a cluster or nodes that are not checked, if anything does.
fn nodes_of(record: Record<'_>, is_read: bool) -> Option<String> {
    let (kind, node) = (record.kind(), record.node(Side::After));
    let is_generic = kind.starts_with("azapi_") || kind == "aws_cloudcontrolapi_resource";
    let api_type =
        is_generic.then(|| node.at("type|type_name").word_or("").ok()).flatten().unwrap_or_default();
    if is_read {
        return joined_by(record, &JOIN_COMMANDS);
    }
    let has_version =
        ["kubernetes_version", "k8s_version", "kube_version"].iter().any(|name| record.has(name));
    if cluster_kinds::is_type(kind) || kind.contains("cluster") && has_version {
        return Some(format!("the type {kind} is not modelled"));
    }
    if cluster_kinds::is_api_type(&api_type) && kind != "azapi_resource_action" {
        return Some(format!("the type {api_type} is not modelled in {kind}"));
    }
    let is_deployment = ["deployments@", "deploymentstacks@"]
        .iter()
        .any(|own| api_type.starts_with(&format!("microsoft.resources/{own}")));
    let template = TEMPLATES.iter().find(|(end, _)| kind.ends_with(end)).map(|(_, path)| *path);
    if let Some(path) = template.or(is_deployment.then_some("body")) {
        return of_template(node.at(path).value().unwrap_or(&Value::Null));
    }
    if kind == "helm_release" || kind.ends_with("_manifest") {
        return of_manifests(record);
    }
    joined_by(record, &[&JOIN_COMMANDS[..], &EKS_BOOTSTRAPS].concat())
}

/// Each mention of an API that makes nodes must be a manifest that a cloud has read.
fn of_manifests(record: Record<'_>) -> Option<String> {
    let read = manifests::of(record, Side::After);
    if read.iter().any(|own| own.kind == Kind::NodePool && own.class_kind() == Ok(None)) {
        return Some("its NodePool names a kind of class that is not modelled".to_owned());
    }
    let held = record.node(Side::After).at("yaml_body|manifest|values");
    let text = known_text(held.value().ok().filter(|_| record.fact::<manifests::Written>().is_none())?);
    let text = text.replace(['"', '\r'], "\n");
    let (_, maker, _) = NODE_APIS.iter().find(|(group, _, kinds)| {
        text.contains(group) && !read.iter().any(|own| kinds.contains(&own.kind))
    })?;
    Some(format!("it has a manifest of {maker} that is not modelled, or cannot be read"))
}

fn of_template(template: &Value) -> Option<String> {
    let text = known_text(template);
    let holds = |name: &&str| match name.starts_with("microsoft.") {
        // Expressions name types too, in single quotes.
        true => text.contains(&format!("\"{name}\"")),
        false => text.contains(*name),
    };
    let mut marks = cluster_kinds::API_TYPES.into_iter().chain(JOIN_COMMANDS).chain(EKS_BOOTSTRAPS);
    if let Some(mark) = marks.find(holds) {
        return Some(format!("its template holds {mark}, and is not read"));
    }
    let is_unseen = !text.contains("resources") || TEMPLATE_LINKS.iter().any(|link| text.contains(link));
    is_unseen.then(|| "its template is not all in the plan, and may hold a cluster".to_owned())
}

fn joined_by(record: Record<'_>, commands: &[&str]) -> Option<String> {
    let given = USER_DATA.iter().filter(|name| record.has(name));
    let text: String = given.map(|name| user_data(record.after(name))).collect();
    let command = commands.iter().find(|command| text.contains(*command))?;
    Some(format!("its user data has `{command}`, and such nodes are not modelled in a plan"))
}

fn user_data(value: &Value) -> String {
    let bytes = value.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    let unpacked = bytes.and_then(|bytes| willjoin_text::read(&*bytes, 4 << 20).ok());
    unpacked
        .and_then(|bytes| Some(willjoin_text::decode(&bytes).ok()?.into_owned()))
        .unwrap_or_else(|| known_text(value))
}

/// Every key and known string of a value, in lower case, and each in quotes.
fn known_text(value: &Value) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.to_lowercase());
    match value {
        Value::String(text) => quoted(text),
        Value::List(items) => items.iter().map(known_text).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| quoted(key) + &known_text(value)).collect(),
        Value::Encoded(_, inner) => known_text(inner),
        Value::Template(parts) => parts
            .iter()
            .filter_map(|part| if let Part::Text(text) = part { Some(quoted(text)) } else { None })
            .collect(),
        _ => String::new(),
    }
}
