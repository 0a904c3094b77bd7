//! YAML and JSON documents, each handed to the reader of its kind.

use serde_json::value::RawValue;
use willjoin_text::json;

use super::encoding::from_base64;
use super::format::file_name;
use super::{Contents, Piece, Reader, Role, aks_windows, installers, kubelet_config, network};
use crate::document::{Node, parse_yaml};
use crate::error::Problem;
use crate::kubelet::{Distribution, Word};
use crate::place::{Place, TEMPLATE_BRACKETS, UNKNOWN_TEXT, mask};
use crate::setup::given;

/// The kinds that are kept whole, for the checks that look across objects.
const FLEET_KINDS: [&str; 12] = [
    "Cluster",
    "ClusterClass",
    "ClusterServiceVersion",
    "DaemonSet",
    "KubeadmConfigTemplate",
    "KubeadmControlPlane",
    "Machine",
    "MachineDeployment",
    "MachineHealthCheck",
    "MachinePool",
    "MachineSet",
    "Node",
];
/// A document that does not parse is an error if it has one of these, and otherwise none of ours.
const MARKS: [&str; 10] = [
    "\"ignition\"",
    "\"bip\"",
    "ConfigArgs",
    "DaemonSet",
    "KubeletConfig",
    "cluster.x-k8s.io",
    "kubeadm.k8s.io",
    "kubeletVersion",
    "node.eks.aws",
    "openshift.io",
];
/// The keys under which a Secret holds a machine's user data.
const USER_DATA_KEYS: [&str; 4] = ["userData", "userdata", "user-data", "value"];

/// A manifest, and where its document starts.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) root: Node,
    pub(crate) document: Place,
}

impl Object {
    pub(crate) fn kind(&self) -> &str {
        self.root.get("kind").text()
    }

    pub(crate) fn name(&self) -> &str {
        self.root.at("metadata.name").text()
    }

    pub(crate) fn namespace(&self) -> &str {
        self.root.at("metadata.namespace").text()
    }

    /// `Kind/name`, written at `node`.
    pub(crate) fn id_at(&self, node: &Node) -> Word {
        Word::new(format!("{}/{}", self.kind(), self.name()), &node.place(&self.document))
    }

    pub(crate) fn id(&self) -> Word {
        self.id_at(self.root.at("metadata.name").or(&self.root))
    }

    pub(crate) fn group(&self) -> &str {
        self.root.get("apiVersion").text().split('/').next().unwrap_or_default()
    }

    /// Whether it is the flat file of variables from which Tanzu builds a cluster.
    pub(crate) fn is_tanzu_config(&self) -> bool {
        self.root.entries().iter().any(|(key, _)| key == "CLUSTER_PLAN" || key.contains("MHC"))
    }
}

pub(super) fn has_mark(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
}

/// Parses YAML or JSON that may be a template, or lie between the lines that a pipeline logs.
pub(crate) fn parse_documents(text: &str) -> Result<Vec<Node>, Problem> {
    let parsed = parse_yaml(text);
    if parsed.as_ref().map_or_else(
        |problem| !matches!(problem, Problem::Syntax { .. }),
        |roots| roots.iter().all(|root| root.text().is_empty()),
    ) {
        return parsed;
    }
    let masked = mask(text, &TEMPLATE_BRACKETS);
    let is_directive = |line: &str| line.trim() == UNKNOWN_TEXT.to_string();
    let filled: Vec<&str> = masked.lines().map(|line| if is_directive(line) { "" } else { line }).collect();
    let repaired =
        logged_json(text).into_iter().chain([filled.join("\n")]).filter_map(|text| parse_yaml(&text).ok());
    repaired
        .into_iter()
        .find(|roots| roots.iter().any(|root| !root.entries().is_empty() || !root.items().is_empty()))
        .map_or(parsed, Ok)
}

/// The JSON of a log as a YAML stream, each document on the lines that it had.
fn logged_json(text: &str) -> Option<String> {
    let (mut stream, mut end) = (String::new(), 0);
    for document in json::documents(text).filter(|document| document.stands_alone()) {
        let json = document.parse::<&RawValue>().ok()?.get();
        stream.extend(document.before.get(end..)?.matches('\n').chain(["--- ", json]));
        end = document.before.len() + json.len();
    }
    Some(stream)
}

fn is_glued_entry(line: &str) -> bool {
    line.split_once(":\u{a0}")
        .is_some_and(|(key, _)| key.trim_start().chars().all(|c| c.is_ascii_alphanumeric()))
}

/// The objects of a text, with lists opened.
pub(crate) fn objects(text: &Word) -> Result<Vec<Object>, Problem> {
    // Pasted from a web page, a no-break space makes one word of a key and its value.
    if let Some(at) = text.text.lines().position(is_glued_entry).filter(|_| has_mark(&text.text)) {
        let detail = "a no-break space follows the colon".to_owned();
        return Err(Problem::Syntax { format: "YAML", line: at + 1, detail });
    }
    let mut pending = match parse_documents(&text.text) {
        Ok(roots) => roots,
        Err(problem) if has_mark(&text.text) => return Err(problem),
        Err(_) => Vec::new(),
    };
    pending.reverse();
    let mut objects = Vec::new();
    while let Some(root) = pending.pop() {
        let kind = root.get("kind").text();
        let list = if kind.ends_with("List") || kind == "Template" {
            root.get("items").or(root.get("objects"))
        } else {
            &root
        };
        if list.items().is_empty() {
            objects.push(Object { root, document: text.place.clone() });
            continue;
        }
        // The API server's own lists, such as NodeList, leave the kind out of their items.
        let item_kind = kind.strip_suffix("List").unwrap_or_default();
        pending.extend(list.items().iter().rev().map(|item| item.clone().with_default("kind", item_kind)));
    }
    Ok(objects)
}

impl Reader {
    /// Reads documents that are part of one node's setup.
    pub(super) fn documents(&mut self, text: &Word, path: &str) -> Result<bool, Problem> {
        let mut is_ours = false;
        let Some(objects) = self.unless_refused(text)? else { return Ok(true) };
        for object in objects {
            is_ours |= self.object(&object, path, 0)?.is_some();
            self.kubeconfig(&object.root);
        }
        Ok(is_ours)
    }

    /// The objects of a text, or `None` for a NodeConfig that does not parse.
    fn unless_refused(&mut self, text: &Word) -> Result<Option<Vec<Object>>, Problem> {
        let is_node_config = text.text.lines().any(|line| line.starts_with("apiVersion: node.eks.aws"));
        match objects(text) {
            Err(problem) if is_node_config => {
                self.setup.refuse_syntax("nodeadm", "NodeConfig", text, problem).map(|()| None)
            }
            parsed => parsed.map(Some),
        }
    }

    /// A kubeconfig that the node is given names its API server.
    fn kubeconfig(&mut self, root: &Node) {
        if let Some(cluster) = root.get("clusters").items().first() {
            let endpoint = &mut self.setup.join.endpoint;
            *endpoint = endpoint.take().or(given(cluster.at("cluster.server").text()));
        }
    }

    /// Reads a file whose documents each stand alone.
    pub(super) fn loose_documents(
        &mut self,
        text: &Word,
        file: &Word,
        contents: &mut Contents,
    ) -> Result<bool, Problem> {
        let mut is_ours = false;
        let Some(objects) = self.unless_refused(text)? else {
            let setup = self.finish()?;
            contents.pieces.push(Piece {
                role: Role::Whole,
                name: file.clone(),
                namespace: String::new(),
                setup,
            });
            return Ok(true);
        };
        for object in objects {
            let name = if object.name().is_empty() {
                Word::new(&file.text, &object.id().place)
            } else {
                object.id()
            };
            let namespace = object.namespace().to_owned();
            for variant in 0.. {
                let role = self.object(&object, &file.text, variant)?;
                let setup = self.finish()?;
                let Some(role) = role else { break };
                is_ours = true;
                contents.pieces.push(Piece { role, name: name.clone(), namespace: namespace.clone(), setup });
            }
            is_ours |= !object.kind().is_empty() && !object.group().is_empty();

            let is_wmco_map = object.kind() == "ConfigMap" && object.name().starts_with("windows-services-");
            if FLEET_KINDS.contains(&object.kind()) || is_wmco_map || object.is_tanzu_config() {
                is_ours = true;
                contents.objects.push(object);
            }
        }
        Ok(is_ours)
    }

    /// Reads one kind of node that an object describes, counted from 0, or gives `None` if it has no such.
    fn object(&mut self, object: &Object, path: &str, variant: usize) -> Result<Option<Role>, Problem> {
        let Object { root, document } = object;
        match object.kind() {
            "KubeadmControlPlane"
            | "KubeadmControlPlaneTemplate"
            | "KubeadmConfig"
            | "KubeadmConfigTemplate" => {
                let Some(node) = ["joinConfiguration", "initConfiguration"].get(variant) else {
                    return Ok(None);
                };
                self.kubeadm_config(root, document, node)?;
            }

            _ if variant > 0 => return Ok(None),
            _ if kubelet_config::is_one(root, path) => {
                kubelet_config::read(root, document, path, &mut self.setup);
                let name = if kubelet_config::is_drop_in(path) { file_name(path) } else { "config" };
                return Ok(part(name));
            }
            "InitConfiguration" | "JoinConfiguration" => self.kubeadm_node(root, document),
            "ClusterConfiguration" if object.group() == "kubeadm.k8s.io" => {
                self.kubeadm_cluster(root);
                return Ok(part("cluster"));
            }
            "MachineConfig" => self.machine_config(root, document)?,
            "KubeletConfig" => self.kubelet_config_patch(root, document),
            "NodeConfig" if object.group() == "node.eks.aws" => {
                installers::read_nodeadm(root, document, &mut self.setup)
            }
            "EKSConfig" | "EKSConfigTemplate" => self.eks_config(root, document)?,
            "Cluster" | "InstanceGroup" if object.group() == "kops.k8s.io" => {
                installers::read_kops(root, document, &mut self.setup);
                return Ok(if object.kind() == "Cluster" { part("cluster") } else { Some(Role::Whole) });
            }
            "Cluster" if object.group() == "kind.x-k8s.io" => self.kind_cluster(root, document)?,
            "Config" if !root.get("clusters").is_null() => {
                self.kubeconfig(root);
                return Ok(part("kubeconfig").filter(|_| root.get("clusters").items().len() == 1));
            }

            "Node" if root.at("spec.cgroupMode").text() == "v1" => {
                self.setup.cgroup_v1 =
                    Some(Word::new("cgroupMode", &root.at("spec.cgroupMode").place(document)));
                return Ok(part("cgroups"));
            }
            "ConfigMap" => return self.config_map(root, document),
            "Secret" => self.secret(root, document)?,
            "" => return self.without_kind(root, document),
            _ => return Ok(None),
        }
        Ok(Some(Role::Whole))
    }

    fn without_kind(&mut self, root: &Node, document: &Place) -> Result<Option<Role>, Problem> {
        let has = |path| !root.at(path).is_null();
        if has("ignition.version") || (has("variant") && (has("storage") || has("systemd"))) {
            if root.get("variant").text() == "openshift" {
                self.setup.made_by(Distribution::OpenShift);
            }
            self.ignition(root, document)?;
        } else if has("Kubernetes.Kubelet") {
            aks_windows::read(root, document, &mut self.setup);
        } else if has("write_files") || has("runcmd") || has("bootcmd") {
            self.cloud_config_object(root, document)?;
        } else if has("kubelet-arg") || has("node-label") || has("node-taint") {
            installers::read_k3s(root, document, &mut self.setup);
        } else if has("machine.kubelet") {
            self.talos(root.at("machine.kubelet"), document);
        } else if has("tasks") && has("version") {
            // EC2Launch v2 takes its scripts in YAML.
            let scripts = root.get("tasks").items().iter().flat_map(|task| task.get("inputs").items());
            for script in scripts.map(|input| input.get("content")).filter(|script| !script.is_null()) {
                super::powershell::read(
                    &Word::new(script.text(), &script.text_place(document)),
                    &mut self.setup,
                );
            }
        } else if has("kubeletconfig") {
            kubelet_config::read_partial(root.get("kubeletconfig"), document, &mut self.setup);
            return Ok(part("config"));
        } else {
            return Ok(network::read(root, document, &mut self.setup.host).and_then(part));
        }
        Ok(Some(Role::Whole))
    }

    /// The maps in which kubeadm keeps a cluster's configuration.
    fn config_map(&mut self, root: &Node, document: &Place) -> Result<Option<Role>, Problem> {
        let mut role = None;
        for (key, value) in root.get("data").entries() {
            let name = match key.as_str() {
                "ClusterConfiguration" => "cluster",
                _ if key == "kubelet" || value.text().contains("kind: KubeletConfiguration") => "config",
                _ => continue,
            };
            if self.embedded(value, document, "").map_err(|problem| problem.inside(key))? {
                role = part(name);
            }
        }
        Ok(role)
    }

    fn secret(&mut self, root: &Node, document: &Place) -> Result<(), Problem> {
        for key in USER_DATA_KEYS {
            let encoded = root.get("data").get(key);
            let bytes = from_base64(encoded.text().as_bytes());
            // Any Secret may have a `value`.
            if bytes.is_none() && key != "value" {
                self.setup.misshapen(encoded, key, "base64", document);
            }
            let bytes = bytes.unwrap_or_default();
            self.bytes(&bytes, &encoded.place(document), "")
                .and_then(|_| self.embedded(root.get("stringData").get(key), document, ""))
                .map_err(|problem| problem.inside(key))?;
        }
        Ok(())
    }
}

fn part(name: &str) -> Option<Role> {
    Some(Role::Part(name.to_owned()))
}
