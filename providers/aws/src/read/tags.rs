//! The tags and names by which node classes select subnets and security groups.

use willjoin_records::{Known, Node, Value};

use super::ids::Ids;
use super::loader::Loader;
use super::text::spelt;
use crate::inventory::Tags;

pub(super) fn load(loader: &mut Loader<'_, '_>) {
    match loader.record.kind() {
        "aws_subnet" | "aws_security_group" | "aws_default_security_group" => {
            loader.object(|all| &mut all.tags, read)
        }
        "aws_ec2_tag" => {
            let node = loader.node.clone();
            let tag = spelt(&node.at("key")).map(|key| (key, value(&node.at("value"))));
            let key = tag.as_ref().ok().map(|(key, _)| key.clone());
            loader.child(|all| &mut all.added_tags, &loader.link("resource_id"), key, &node, tag);
        }
        _ => {}
    }
}

fn value(node: &Node<'_>) -> Known<String> {
    if node.is_absent() { Ok(String::new()) } else { spelt(node) }
}

fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Tags {
    let (own, all) = (node.at("tags").entries(), node.at("tags_all"));
    // A plan leaves `tags_all` open whenever one value is. Only a cloud's answer can lack some keys.
    let rest = match (all.value(), node.record()) {
        (Ok(Value::Unknown(_)), Some(record)) if record.reading.is_some() => Err(all.not_known()),
        _ => own.as_ref().map(drop).map_err(Clone::clone),
    };
    let entries = own.into_iter().chain(all.entries()).flatten();
    let name = node.at("name");
    Tags {
        tags: entries.map(|(key, node)| (key, value(&node))).collect(),
        rest,
        name: match node.at("name_prefix").known_text().filter(|_| name.is_absent()) {
            Some(prefix) => Ok(format!("{prefix}{}", "0".repeat(26))),
            None => value(&name),
        },
        vpc: ids.optional(&node.at("vpc_id"), "").ok().flatten(),
    }
}
