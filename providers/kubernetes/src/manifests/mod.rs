//! The Kubernetes objects that decide where and how nodes are launched, from files and from Terraform alike.

mod file;
mod helm;
mod text;

use willjoin_records::{Known, Node, Record, Side, Value};

pub use self::file::{ManifestFile, ManifestFiles, Written};
pub use self::helm::Release;
pub use self::text::decoded;

/// How deep in other documents a manifest is looked for.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ec2NodeClass,
    AutoModeNodeClass,
    AksNodeClass,
    NodePool,
    EniConfig,
    /// The Deployment of Karpenter's controller.
    Karpenter,
    /// The DaemonSet of the VPC CNI.
    VpcCni,
    AwsAuth,
    /// eksctl's.
    ClusterConfig,
}

impl Kind {
    fn of(api_version: &str, kind: &str, name: &str) -> Option<Self> {
        Some(match (api_version.split('/').next()?, kind) {
            ("karpenter.k8s.aws", "EC2NodeClass") => Self::Ec2NodeClass,
            ("eks.amazonaws.com", "NodeClass") => Self::AutoModeNodeClass,
            ("karpenter.azure.com", "AKSNodeClass") => Self::AksNodeClass,
            ("karpenter.sh", "NodePool") => Self::NodePool,
            ("crd.k8s.amazonaws.com", "ENIConfig") => Self::EniConfig,
            ("eksctl.io", "ClusterConfig") => Self::ClusterConfig,
            ("apps", "Deployment") if name.ends_with("karpenter") => Self::Karpenter,
            ("apps", "DaemonSet") if name == "aws-node" => Self::VpcCni,
            ("v1", "ConfigMap") if name == "aws-auth" => Self::AwsAuth,
            _ => return None,
        })
    }
}

/// One object of a kind that a cloud reads.
#[derive(Clone)]
pub struct Manifest<'a> {
    pub kind: Kind,
    /// `None` when it is filled in later.
    pub name: Option<String>,
    pub node: Node<'a>,
}

impl Manifest<'_> {
    /// The kind of class that a NodePool names, or `None` for that of another cloud.
    pub fn class_kind(&self) -> Known<Option<Kind>> {
        let reference = self.node.at("spec.template.spec.nodeClassRef");
        Ok(match &*reference.at("kind").word_or("ec2nodeclass")? {
            "ec2nodeclass" => Some(Kind::Ec2NodeClass),
            "nodeclass" if reference.at("group").word_or("")? == "eks.amazonaws.com" => {
                Some(Kind::AutoModeNodeClass)
            }
            "aksnodeclass" => Some(Kind::AksNodeClass),
            _ => None,
        })
    }
}

/// The manifests that a record applies.
pub fn of(record: Record<'_>, side: Side) -> Vec<Manifest<'_>> {
    let mut found = Vec::new();
    holders(record, side).iter().for_each(|holder| search(holder, MAX_DEPTH, &mut found));
    found
}

/// The values of a record that may be manifests or hold some.
fn holders(record: Record<'_>, side: Side) -> Vec<Node<'_>> {
    let node = || record.node(side);
    match record.kind() {
        _ if record.is_lookup() => Vec::new(),
        "kubectl_manifest" => vec![node().at("yaml_body")],
        "kubernetes_manifest" => vec![node().at("manifest")],
        "helm_release" => node().at("values").items().unwrap_or_default(),
        _ => Vec::new(),
    }
}

/// Charts take whole manifests among their values, as objects or as text.
fn search<'a>(node: &Node<'a>, depth: usize, found: &mut Vec<Manifest<'a>>) {
    let children = match node.value() {
        Ok(value) if !text::mentions(value, "apiVersion") => return,
        Ok(Value::Object(_)) => {
            let text = |path| node.at(path).known_text();
            let name = text("metadata.name");
            let header = text("apiVersion").zip(text("kind"));
            match header.and_then(|(api, kind)| Kind::of(&api, &kind, name.as_deref().unwrap_or_default())) {
                Some(kind) => return found.push(Manifest { kind, name, node: node.clone() }),
                None => node.entries().unwrap_or_default().into_iter().map(|(_, child)| child).collect(),
            }
        }
        Ok(Value::List(_)) => node.items().unwrap_or_default(),
        _ => text::documents(node).unwrap_or_default().into_iter().filter(is_collection).collect(),
    };
    if let Some(depth) = depth.checked_sub(1) {
        children.iter().for_each(|child| search(child, depth, found));
    }
}

fn is_collection(node: &Node<'_>) -> bool {
    matches!(node.value(), Ok(Value::Object(_) | Value::List(_)))
}
