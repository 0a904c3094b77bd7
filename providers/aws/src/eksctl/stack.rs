//! The resources that are made up for one ClusterConfig, each at the line that asks for it.

use willjoin_model::Origin;
use willjoin_records::{Definition, Node, Symbol, Unknown, Value};

/// The version that eksctl gives a cluster which names none.
const DEFAULT_VERSION: &str = "1.34";

/// An object with these fields.
macro_rules! fields {
    ($($name:literal: $value:expr),* $(,)?) => {
        willjoin_records::Value::Object([$(($name, willjoin_records::Value::from($value))),*].into_iter().collect())
    };
}
pub(super) use fields;

pub(super) struct Stack<'a> {
    pub(super) config: Node<'a>,
    /// The cluster's name, or what stands for it.
    pub(super) name: String,
    pub(super) definitions: Vec<Definition>,
    /// That of the cluster. Each other resource's is this, a colon and its part.
    address: String,
}

/// The value at a node, as it is.
pub(super) fn value(node: &Node<'_>) -> Value {
    node.value().cloned().unwrap_or_else(|unread| Value::Unknown(Unknown::because(&*unread.gap().label)))
}

/// The same, or `default` when it is absent.
pub(super) fn value_or(node: &Node<'_>, default: impl Into<Value>) -> Value {
    if node.is_absent() { default.into() } else { value(node) }
}

pub(super) fn values(list: &Node<'_>) -> Vec<Value> {
    list.items().map_or_else(|_| vec![value(list)], |items| items.iter().map(value).collect())
}

pub(super) fn is_on(switch: &Node<'_>) -> bool {
    switch.flag_or(false) == Ok(true)
}

impl<'a> Stack<'a> {
    pub(super) fn new(address: &str, config: Node<'a>) -> Self {
        let name = config.at("metadata.name").known_text().unwrap_or_else(|| "cluster".to_owned());
        Self { config, name, definitions: Vec::new(), address: address.to_owned() }
    }

    pub(super) fn version(&self) -> Value {
        let given = self.config.at("metadata.version");
        let is_left = given.word_or("auto").is_ok_and(|word| ["auto", "default", "latest"].contains(&&*word));
        if is_left { DEFAULT_VERSION.into() } else { value(&given) }
    }

    fn address(&self, part: &str) -> String {
        if part.is_empty() { self.address.clone() } else { format!("{}:{part}", self.address) }
    }

    /// A part, as something to change at this line. The empty part is the cluster.
    pub(super) fn origin(&self, part: &str, at: &Node<'_>) -> Origin {
        Origin { id: self.address(part).into(), ..at.origin() }
    }

    /// A computed attribute of a part.
    pub(super) fn attribute(&self, part: &str, attribute: &str) -> Value {
        Value::Symbol(Symbol { resource: self.address(part).into(), attribute: attribute.into() })
    }

    pub(super) fn id(&self, part: &str) -> Value {
        self.attribute(part, "id")
    }

    /// Adds a resource that `at` asks for, and gives its id. eksctl puts the cluster's tags on all that it makes.
    pub(super) fn add(&mut self, part: &str, kind: &'static str, at: &Node<'_>, attributes: Value) -> Value {
        let mut definition = Definition::new(self.address(part), kind, serde_json::Value::Null);
        if let Value::Object(fields) = attributes {
            definition.attributes =
                fields.into_iter().map(|(name, value)| (name.to_string(), value)).collect();
        }
        let name = value(&self.config.at("metadata.name"));
        let defaults = fields! {"Name": part, "alpha.eksctl.io/cluster-name": name.clone(), "eksctl.cluster.k8s.io/v1alpha1/cluster-name": name};
        let layers = [
            Some(defaults),
            Some(value(&self.config.at("metadata.tags"))),
            definition.attributes.remove("tags"),
        ];
        let tags = layers
            .into_iter()
            .flatten()
            .filter_map(|layer| if let Value::Object(tags) = layer { Some(tags) } else { None });
        definition.attributes.insert("tags".to_owned(), Value::Object(tags.flatten().collect()));
        definition.attributes.insert("region".to_owned(), value(&self.config.at("metadata.region")));
        definition.places.extend(at.origin().location.map(|location| ("", location)));
        self.definitions.push(definition);
        self.id(part)
    }

    /// Says where one attribute of the last resource is written.
    pub(super) fn locate(&mut self, attribute: &'static str, at: &Node<'_>) {
        if let Some((last, location)) = self.definitions.last_mut().zip(at.origin().location) {
            last.places.push((attribute, location));
        }
    }

    /// Gives the last resource its fact.
    pub(super) fn note(&mut self, fact: impl std::any::Any + Send + Sync) {
        if let Some(last) = self.definitions.last_mut() {
            last.fact = Some(std::sync::Arc::new(fact));
        }
    }

    /// Adds a role that a service may assume, and gives its ARN.
    pub(super) fn role(
        &mut self,
        part: &str,
        at: &Node<'_>,
        service: &str,
        policies: Vec<Value>,
        inline: Vec<Value>,
    ) -> Value {
        let actions = vec!["sts:AssumeRole", "sts:TagSession", "sts:AssumeRoleWithWebIdentity"];
        let trust = fields! {"Statement": vec![fields! {"Effect": "Allow", "Action": actions, "Principal": fields! {"Service": service}}]};
        let inline = inline
            .into_iter()
            .enumerate()
            .map(|(number, policy)| fields! {"name": number.to_string(), "policy": policy});
        let role = fields! {"name": part, "assume_role_policy": trust, "managed_policy_arns": policies, "inline_policy": inline.collect::<Vec<_>>()};
        self.add(part, "aws_iam_role", at, role)
    }
}

pub(super) fn managed_policies(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| format!("arn:aws:iam::aws:policy/{name}").into()).collect()
}
