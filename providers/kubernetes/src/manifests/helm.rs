//! The values of a `helm_release`.

use willjoin_records::{Node, Record, Side};

use super::text::decoded;

pub struct Release<'a> {
    /// The last part of the chart's name or path, in lower case.
    pub chart: String,
    node: Node<'a>,
}

impl<'a> Release<'a> {
    pub fn of(record: Record<'a>, side: Side) -> Option<Self> {
        let node =
            Some(record).filter(|record| record.kind() == "helm_release" && !record.is_lookup())?.node(side);
        let chart = node.at("chart").known_text()?.to_lowercase();
        Some(Self { chart: chart.trim_end_matches('/').rsplit('/').next()?.to_owned(), node })
    }

    /// One of the resource's own arguments.
    pub fn argument(&self, name: &str) -> Node<'a> {
        self.node.at(name)
    }

    /// The value at a path of keys. A `set` overrides the `values`, and a later one of those an earlier.
    pub fn value(&self, path: &[&str]) -> Node<'a> {
        let name = path.iter().map(|key| key.replace('.', "\\.")).collect::<Vec<_>>().join(".");
        let all = |list: &str| self.node.at(list).items().unwrap_or_else(|unread| vec![Node::unread(unread)]);
        let written =
            all("values").into_iter().map(|text| path.iter().fold(decoded(&text), |node, key| node.get(key)));
        let sets = [all("set"), all("set_sensitive")].concat().into_iter();
        let set = sets
            .filter(|set| set.at("name").known_text().is_none_or(|own| own == name))
            .map(|set| set.at("value"));
        written
            .chain(set)
            .rfind(|value| !value.is_absent())
            .unwrap_or_else(|| self.node.holding(willjoin_records::Value::Null))
    }
}
