//! Clusters and nodes of kinds that no provider models, and what else of the inputs goes unchecked.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use willjoin_inventory::{Change, Entry, Harmless, Side};
use willjoin_model::{Finding, Model, Severity};
use willjoin_terraform::{Part, Value};

use super::{cluster_kinds, resources};

willjoin_model::rules! {
    pub(crate) const;

    NOT_MODELLED: "cluster-kind-not-modelled",
    "A plan makes or changes a cluster or nodes of a kind that willjoin does not model",
    "willjoin checks AKS, EKS, ROSA and ARO as their own Terraform resources describe them. It does not check other \
    vendors' clusters, those inside a CloudFormation or ARM template, or nodes that a manifest or user data adds. A \
    template that the plan does not show may hold a cluster too.",
    "check these nodes by other means; for an AWS or Azure subnet, --platform tries a cluster in it";
}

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

/// The API groups whose objects make nodes.
const NODE_APIS: [(&str, &str); 6] = [
    ("karpenter.sh/v1", "Karpenter"),
    ("karpenter.k8s.aws/v1", "Karpenter"),
    ("karpenter.azure.com/v1", "node auto-provisioning"),
    ("eks.amazonaws.com/v1\n", "Auto Mode"),
    ("cluster.x-k8s.io/v1", "Cluster API"),
    ("machine.openshift.io/v1", "OpenShift's machine API"),
];
const USER_DATA: [&str; 4] = ["user_data", "user_data_base64", "custom_data", "metadata_startup_script"];
const JOIN_COMMANDS: [&str; 6] =
    ["kubeadm join", "kubeadm init", "get.k3s.io", "get.rke2.io", "k0s install", "microk8s join"];
/// What only EKS's nodes are given. The AWS provider reads it in its own resources.
const EKS_BOOTSTRAPS: [&str; 2] = ["/etc/eks/bootstrap.sh", "node.eks.aws"];

/// Words of the types that could bear on a node's way.
const NETWORK_WORDS: [&str; 13] = [
    "dx",
    "eks",
    "firewall",
    "kubernetes",
    "nat",
    "network",
    "networkfirewall",
    "networkmanager",
    "resolver",
    "route",
    "transit",
    "vpc",
    "vpn",
];

/// An unknown for each that the plans make or change, or that is in a state when there is no plan.
pub(crate) fn account(entries: &[Entry<'_>]) -> Model {
    let has_plan = entries.iter().any(|entry| entry.document.is_plan());
    let (mut model, mut unread_types) = (Model::default(), BTreeSet::new());
    let is_managed = |entry: &&Entry<'_>| {
        entry.reading.is_none() && !entry.resource.is_data() && entry.change() != Change::Delete
    };
    for &entry in entries.iter().filter(is_managed) {
        let is_read = willjoin_aws::is_modelled(entry.resource)
            || willjoin_azure::is_modelled(entry)
            || resources::is_installed(entry, entries);
        let address = entry.resource.address();
        match nodes_of(entry, is_read) {
            Some(label) if !has_plan || !TAGS.covers(entry) => {
                let finding = Finding::new(
                    &NOT_MODELLED,
                    Severity::Unknown,
                    format!("cannot tell whether nodes of {address} can join"),
                );
                model.findings.push(finding.cause(&entry.resource.origin()).label(label).hiding_nodes());
            }
            Some(label) => {
                model.not_checked.push(format!("{address}, which the plan leaves as it is: {label}"))
            }
            None => unread_types
                .extend(Some(entry.resource.kind()).filter(|kind| !is_read && is_of_network(kind))),
        }
        model.not_checked.extend(autoscaler(entry).map(|name| format!("the nodes that {name} launches")));
    }
    model
        .not_checked
        .extend(unread_types.iter().map(|kind| format!("what {kind} does, as that type is not read")));
    model
}

/// Says what makes the resource a cluster or nodes that are not checked, if anything does.
fn nodes_of(entry: Entry<'_>, is_read: bool) -> Option<String> {
    let (kind, node) = (entry.resource.kind(), entry.node(Side::After));
    let is_generic = kind.starts_with("azapi_") || kind == "aws_cloudcontrolapi_resource";
    let api_type =
        is_generic.then(|| node.at("type|type_name").word_or("").ok()).flatten().unwrap_or_default();
    if is_read {
        let has_hosted_pools =
            is_generic && !node.at("body").decoded().at("hosted_system_profile").is_absent();
        if has_hosted_pools && cluster_kinds::is_api_type(&api_type) {
            return Some("the system nodes that AKS Automatic hosts are not modelled".to_owned());
        }
        return joined_by(entry, &JOIN_COMMANDS);
    }
    let has_version =
        ["kubernetes_version", "k8s_version", "kube_version"].iter().any(|name| entry.resource.has(name));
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
    let manifests = match kind {
        "helm_release" => "values",
        _ if kind.ends_with("_manifest") => "yaml_body|manifest",
        _ => return joined_by(entry, &[&JOIN_COMMANDS[..], &EKS_BOOTSTRAPS].concat()),
    };
    let text = known_text(node.at(manifests).value().ok()?).replace(['"', '\r'], "\n");
    let (_, maker) = NODE_APIS.iter().find(|(group, _)| text.contains(group))?;
    Some(format!("the nodes of {maker} are not modelled"))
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
        return Some(format!("its template holds {mark}, and templates are not read"));
    }
    let is_unseen = !text.contains("resources") || TEMPLATE_LINKS.iter().any(|link| text.contains(link));
    is_unseen.then(|| "its template is not all in the plan, and may hold a cluster".to_owned())
}

fn joined_by(entry: Entry<'_>, commands: &[&str]) -> Option<String> {
    let given = USER_DATA.iter().filter(|name| entry.resource.has(name));
    let text: String = given.map(|name| user_data(entry.resource.after(name))).collect();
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

/// The controller that the resource installs or prepares for, which launches nodes that are in no plan.
fn autoscaler(entry: Entry<'_>) -> Option<&'static str> {
    let (kind, node) = (entry.resource.kind(), entry.node(Side::After));
    let is_karpenter = entry.resource.address().contains("karpenter")
        || kind == "helm_release"
            && node.at("chart").word_or("").is_ok_and(|chart| chart.contains("karpenter"))
        || entry.resource.has("tags")
            && kind.starts_with("aws_")
            && entry.resource.after("tags").get("karpenter.sh/discovery").is_some();
    let settings = match kind {
        _ if is_karpenter => return Some("Karpenter"),
        "azurerm_kubernetes_cluster" => node,
        "azapi_resource" | "azapi_update_resource" => node.at("body").decoded(),
        _ => return None,
    };
    let is = |path, word| settings.at(path).word_or("").is_ok_and(|own| own == word);
    (is("node_provisioning_profile.mode", "auto") || is("sku.name", "automatic"))
        .then_some("node auto-provisioning")
}

fn is_of_network(kind: &str) -> bool {
    ["aws_", "awscc_", "azurerm_"].iter().any(|provider| kind.starts_with(provider))
        && kind.split('_').any(|word| NETWORK_WORDS.contains(&word))
}
