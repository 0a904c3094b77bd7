//! Files of manifests, as records of the type that applies one in Terraform.

use std::sync::Arc;

use willjoin_model::Origin;
use willjoin_records::{
    Change, Claim, Contents, Fact, File, FileKind, Format, Header, Side, Source, Step, Value,
};

use super::text::{unless_placeholder, value_of};
use super::{Kind, MAX_DEPTH};
use crate::document::Node;
use crate::error::Problem;
use crate::kubelet::Word;
use crate::place::Place;
use crate::read::{self, Object};
use crate::{Error, UserData};

/// A file without one of these holds none of the kinds.
const MARKS: [&str; 6] =
    ["karpenter", "eks.amazonaws.com/v1", "ENIConfig", "aws-node", "aws-auth", "eksctl.io/v1"];
/// The API groups of the kinds that make nodes. A file that has one, and does not parse, is an error.
const NODE_APIS: [&str; 6] = [
    "karpenter.sh/v1",
    "karpenter.k8s.aws/v1",
    "karpenter.azure.com/v1",
    "eks.amazonaws.com/v1",
    "crd.k8s.amazonaws.com/v1",
    "eksctl.io/v1",
];

/// The fact of a manifest that is written in a file.
pub struct Written {
    /// That of a node class, or of each of eksctl's `nodeGroups` and then `managedNodeGroups`. Its findings name
    /// the file's own lines.
    pub user_data: Vec<UserData>,
}

/// The manifests of one file.
#[derive(Clone)]
pub struct ManifestFile {
    name: String,
    headers: Vec<Header>,
    manifests: Vec<(Object, Value, Fact)>,
    is_qualified: bool,
}

impl ManifestFile {
    /// Those of the kinds that are picked, or `None` if there are none.
    pub fn parse(name: &str, text: &str, is_picked: fn(Kind) -> bool) -> Result<Option<Self>, Error> {
        if !MARKS.iter().any(|mark| text.contains(mark)) {
            return Ok(None);
        }
        let text = read::normalised(text);
        let text = Word { place: Place::start_of(name, &text), text };
        let mut found = Vec::new();
        for object in read::objects(&text).map_err(Error)? {
            search(&object.root, &object.document, MAX_DEPTH, &mut found);
        }
        if found.is_empty() {
            refuse_damaged(&text.text)?;
        }
        found.retain(|(kind, _)| is_picked(*kind));
        found.sort_by_key(|(_, object)| object.id().text);
        let mut file =
            Self { name: name.to_owned(), headers: Vec::new(), manifests: Vec::new(), is_qualified: false };
        found.into_iter().try_for_each(|(kind, object)| file.add(kind, object))?;
        Ok(Some(file).filter(|file| !file.headers.is_empty()))
    }

    fn add(&mut self, kind: Kind, object: Object) -> Result<(), Error> {
        let origin = object.id().origin();
        // What `kubectl get` prints is in the cluster already.
        let exists = !object.root.at("metadata.uid").is_null();
        self.headers.push(Header {
            address: origin.id,
            kind: "kubernetes_manifest".into(),
            change: if exists { Change::None } else { Change::Create },
            is_lookup: false,
            is_deferred: false,
        });
        let (value, user_data) = (value_of(&object.root, &unless_placeholder), user_data(kind, &object)?);
        self.manifests.push((object, value, Arc::new(Written { user_data })));
        Ok(())
    }
}

/// Passing over such a file would leave its nodes unchecked.
fn refuse_damaged(text: &str) -> Result<(), Error> {
    let declares = |line: &str| {
        line.trim_start_matches(['"', ' ']).starts_with("apiVersion")
            && NODE_APIS.iter().any(|api| line.contains(api))
    };
    let is_yaml = text.lines().any(|line| line.starts_with("apiVersion:"))
        && !text.starts_with("#!")
        && !text.contains("<<");
    match read::parse_documents(text) {
        Err(problem) if is_yaml && text.lines().any(declares) => Err(Error(problem)),
        _ => Ok(()),
    }
}

/// Helm values, and the objects of Flux and Argo CD, hold manifests among their own fields.
fn search(node: &Node, document: &Place, depth: usize, found: &mut Vec<(Kind, Object)>) {
    let kind =
        Kind::of(node.get("apiVersion").text(), node.get("kind").text(), node.at("metadata.name").text());
    // A reference to an object has its header too.
    let has_body = !node.get("spec").or(node.get("data")).or(node.at("metadata.name")).is_null();
    match (kind.filter(|_| has_body), depth.checked_sub(1)) {
        (Some(kind), _) => found.push((kind, Object { root: node.clone(), document: document.clone() })),
        (None, Some(depth)) => {
            let children = node
                .items()
                .iter()
                .chain(node.entries().iter().filter(|(key, _)| key != "metadata").map(|(_, child)| child));
            children.for_each(|child| search(child, document, depth, found));
            if NODE_APIS.iter().any(|api| node.text().contains(api)) && depth + 1 < MAX_DEPTH {
                let place = node.text_place(document);
                read::parse_documents(node.text())
                    .iter()
                    .flatten()
                    .for_each(|root| search(root, &place, depth, found));
            }
        }
        (None, None) => {}
    }
}

fn user_data(kind: Kind, object: &Object) -> Result<Vec<UserData>, Error> {
    let Object { root, document } = object;
    match (kind, root.at("spec.userData")) {
        (Kind::Ec2NodeClass, own) if !own.text().trim().is_empty() => {
            let text = Word::new(own.text(), &own.text_place(document));
            let inside = |Error(problem): Error| Error(problem.inside("userData"));
            Ok(vec![UserData::read(&text, &own.place(document).origin("userData"), true).map_err(inside)?])
        }
        (Kind::ClusterConfig, _) => {
            let of_group = |group: &Node| -> Result<UserData, Problem> {
                let (name, command) = (group.get("name").text(), group.get("overrideBootstrapCommand"));
                let origin =
                    command.or(group).place(document).origin(&format!("{}:{name}", object.id().text));
                Ok(UserData::new(
                    read::eksctl_group(group, document).map_err(|problem| problem.inside(name))?,
                    &origin,
                    name,
                ))
            };
            let groups =
                ["nodeGroups", "managedNodeGroups"].into_iter().flat_map(|key| root.get(key).items());
            groups.map(of_group).collect::<Result<_, _>>().map_err(Error)
        }
        _ => Ok(Vec::new()),
    }
}

impl Source for ManifestFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_plan(&self) -> bool {
        false
    }

    fn headers(&self) -> &[Header] {
        &self.headers
    }

    fn attribute(&self, of: usize, _: Side, name: &str) -> Option<&Value> {
        self.manifests.get(of).filter(|_| name == "manifest").map(|(_, value, _)| value)
    }

    fn attribute_names(&self, _: usize, _: Side) -> Vec<&str> {
        vec!["manifest"]
    }

    fn fact(&self, of: usize) -> Option<&Fact> {
        self.manifests.get(of).map(|(.., fact)| fact)
    }

    fn locate(&self, of: usize, path: &[Step<'_>]) -> Option<Origin> {
        let (object, ..) = self.manifests.get(of)?;
        let (mut node, mut shown) = (&object.root, object.root.at("metadata.name").or(&object.root));
        for step in path.iter().skip(1) {
            let next = match step {
                Step::Key(key) => node.entries().iter().rfind(|(own, _)| own == key).map(|(_, child)| child),
                Step::Index(index) => node.items().get(*index),
                Step::Named(name) => node.items().iter().find(|item| item.get("name").text() == *name),
            };
            let Some(next) = next else { break };
            (node, shown) = (next, next);
        }
        let origin = shown.place(&object.document).setting(&self.headers.get(of)?.address);
        Some(if self.is_qualified { origin.qualified(&self.name) } else { origin })
    }

    fn before(&self) -> anyhow::Result<Box<dyn Source>> {
        let all = self.headers.iter().cloned().zip(self.manifests.iter().cloned());
        let (headers, manifests) = all.filter(|(header, _)| header.change == Change::None).unzip();
        Ok(Box::new(Self { name: self.name.clone(), headers, manifests, ..*self }))
    }

    fn qualify(&mut self) {
        self.is_qualified = true;
    }
}

/// The format of such files. eksctl's make a whole estate, and are AWS's to read.
#[derive(Default)]
pub struct ManifestFiles(Vec<(ManifestFile, File)>);

impl Format for ManifestFiles {
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        if file.only_quotes() {
            return Ok(None);
        }
        let manifests = ManifestFile::parse(&file.name, text, |kind| kind != Kind::ClusterConfig)?;
        Ok(manifests.map(|manifests| {
            self.0.push((manifests, file.clone()));
            Claim::Part(FileKind::NodeFile)
        }))
    }

    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()> {
        self.0.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        for (manifests, file) in self.0.drain(..) {
            contents.origins.push((file.name.clone(), file));
            contents.sources.push(Box::new(manifests));
        }
        Ok(())
    }
}
