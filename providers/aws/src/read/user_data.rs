//! Gets at the text of user data, which is encoded and often only partly known.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use willjoin_kubernetes::{Joiner, UNKNOWN_TEXT, UserData};
use willjoin_records::{Encoding, Known, Node, Record, Side, Unread, Value};

use super::ids::{CLUSTER, Ids};
use super::text::{foreseen, render};
use crate::inventory::{Id, Script};
use crate::observed::Abridged;

/// EC2 takes 16 kB, so no real user data unpacks to more than this.
const MAX_UNPACKED: u64 = 4 << 20;
const BOUNDARY: &str = "willjoin-part-boundary";

pub(super) fn read<'a>(node: &Node<'a>, ids: &Ids<'a>, joiner: Joiner) -> Known<Option<Script>> {
    let mut value = node.value()?;
    let Some(record) = node.record().filter(|_| !node.is_absent()) else { return Ok(None) };
    while let Value::Encoded(Encoding::Base64 | Encoding::Base64Gzip, inner) = value {
        value = inner;
    }
    let mut writer = Writer { record, ids, clusters: Vec::new() };
    let text = match value {
        // Version 5 of the provider keeps only a SHA-1 of an instance's user data.
        Value::String(text) if text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) => None,
        Value::String(text) if joiner == Joiner::Karpenter => Some(text.to_string()),
        Value::String(text) => match decode(text) {
            Err(limit @ willjoin_text::Error::Expansion(_)) => {
                return Err(Unread::over_limit(&node.origin(), format!("in the user data: {limit}")));
            }
            text => text.ok(),
        },
        Value::Template(_) | Value::Encoded(..) => Some(writer.write(value)),
        Value::Symbol(symbol) | Value::Derived(symbol) => {
            let source =
                record.sibling(&symbol.resource).filter(|source| source.kind().ends_with("cloudinit_config"));
            Some(writer.multipart(&source.ok_or_else(|| node.not_known())?.node(Side::After))?)
        }
        _ => return Err(node.not_known()),
    };
    let text = text.ok_or_else(|| node.because("is not there as text"))?;
    if text.trim().is_empty() {
        return Ok(None);
    }
    let parse = match joiner {
        Joiner::Karpenter => UserData::parse_wrapped,
        _ if record.fact::<Abridged>().is_some() => UserData::parse_remains,
        _ => UserData::parse,
    };
    // The parser's own message could quote the text.
    let user_data = parse(&text, &node.origin()).map_err(|error| match error.limit() {
        Some(limit) => Unread::over_limit(&node.origin(), format!("in the user data: {limit}")),
        None => Unread::value(&node.origin(), "the user data is not valid MIME, YAML or TOML"),
    })?;
    Ok(Some(Script { user_data, clusters: writer.clusters }))
}

/// Takes off base64 and gzip where they are present.
pub(crate) fn decode(text: &str) -> Result<String, willjoin_text::Error> {
    let compact: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let Ok(mut bytes) = STANDARD.decode(compact) else { return Ok(text.to_owned()) };
    if willjoin_text::is_gzip(&bytes) {
        bytes = willjoin_text::gunzip(&bytes, MAX_UNPACKED)?;
    }
    Ok(willjoin_text::decode(&bytes)?.into_owned())
}

struct Writer<'l, 'a> {
    record: Record<'a>,
    ids: &'l Ids<'a>,
    clusters: Vec<Id>,
}

impl Writer<'_, '_> {
    fn write(&mut self, value: &Value) -> String {
        render(value, &mut |symbol| {
            let is_cluster =
                |address: &str| self.record.sibling(address).is_some_and(|owner| owner.kind() == CLUSTER);
            let of_cluster = symbol.filter(|symbol| is_cluster(&symbol.resource));
            self.clusters.extend(of_cluster.and_then(|symbol| self.ids.owner(self.record, symbol)));
            symbol
                .and_then(|symbol| foreseen(self.record, symbol))
                .unwrap_or_else(|| UNKNOWN_TEXT.to_string())
        })
    }

    /// The message that a `cloudinit_config` will render.
    fn multipart(&mut self, config: &Node<'_>) -> Known<String> {
        let mut message =
            format!("Content-Type: multipart/mixed; boundary=\"{BOUNDARY}\"\nMIME-Version: 1.0\n\n");
        for part in config.at("part").items()? {
            let media_type = part.at("content_type").word_or("text/plain")?;
            let content = self.write(part.at("content").value()?);
            message += &format!("--{BOUNDARY}\nContent-Type: {media_type}; charset=utf-8\n\n{content}\n");
        }
        Ok(format!("{message}--{BOUNDARY}--\n"))
    }
}
