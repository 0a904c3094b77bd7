//! YAML and JSON, read as Kubernetes reads them: by the rules of YAML 1.1.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{Node, Value};
use crate::error::{MAX_DOCUMENT_DEPTH, MAX_EXPANSION, Problem};
use crate::place::UNKNOWN_TEXT;

/// Every document of a stream that is not empty.
pub(crate) fn parse_yaml(text: &str) -> Result<Vec<Node>, Problem> {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(text) {
        match event {
            Ok((event, span)) => builder.take(event, u32::try_from(span.start.line()).unwrap_or(u32::MAX))?,
            Err(error) => {
                // A little JSON is not YAML, such as a character escaped as two surrogates.
                let json = serde_json::from_str::<serde_json::Value>(text);
                return json.map(|json| vec![Node::from(&json)]).map_err(|_| Problem::Syntax {
                    format: "YAML or JSON",
                    line: error.marker().line(),
                    detail: error.info().to_owned(),
                });
            }
        }
    }
    Ok(builder.documents)
}

struct Open {
    is_map: bool,
    line: u32,
    anchor: usize,
    children: Vec<Node>,
}

#[derive(Default)]
struct Builder {
    documents: Vec<Node>,
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, line: u32) -> Result<(), Problem> {
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let expects_key =
                    self.open.last().is_some_and(|open| open.is_map && open.children.len() % 2 == 0);
                let is_text = style != ScalarStyle::Plain || tag.is_some() || expects_key;
                let value = if is_text { Value::Text(text.into_owned()) } else { resolve(&text) };
                let block_line = (style == ScalarStyle::Literal).then_some(line.saturating_add(1));
                self.add(Node { value, line, block_line }, anchor)
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned().unwrap_or_default();
                self.charge(&node)?;
                self.add(node, 0)
            }
            Event::SequenceStart(anchor, _) => self.begin(false, line, anchor),
            Event::MappingStart(anchor, _) => self.begin(true, line, anchor),
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { is_map, line, anchor, children }) = self.open.pop() else { return Ok(()) };
                let value = if is_map { mapping(children) } else { Value::List(children) };
                self.add(Node { value, line, block_line: None }, anchor)
            }
            _ => Ok(()),
        }
    }

    fn begin(&mut self, is_map: bool, line: u32, anchor: usize) -> Result<(), Problem> {
        self.open.push(Open { is_map, line, anchor, children: Vec::new() });
        if self.open.len() > MAX_DOCUMENT_DEPTH { Err(Problem::DocumentDepth) } else { Ok(()) }
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), Problem> {
        if anchor != 0 {
            self.charge(&node)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.is_null() => {}
            None => self.documents.push(node),
        }
        Ok(())
    }

    /// Counts a copy of the node against the limits, since aliases multiply both size and depth.
    fn charge(&mut self, node: &Node) -> Result<(), Problem> {
        let mut pending = vec![(node, self.open.len())];
        while let Some((node, depth)) = pending.pop() {
            if depth > MAX_DOCUMENT_DEPTH {
                return Err(Problem::DocumentDepth);
            }
            let keys: usize = node.entries().iter().map(|(key, _)| key.len()).sum();
            self.copied += size_of::<Node>() + node.text().len() + keys;
            let children = node.items().iter().chain(node.entries().iter().map(|(_, child)| child));
            pending.extend(children.map(|child| (child, depth + 1)));
        }
        if self.copied > MAX_EXPANSION { Err(Problem::Expansion) } else { Ok(()) }
    }
}

fn mapping(children: Vec<Node>) -> Value {
    let (mut merged, mut entries) = (Vec::new(), Vec::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(node)) = (children.next(), children.next()) {
        match key.value {
            Value::Text(name) if name == "<<" => {
                let sources = node.items().iter().rev().chain([&node]);
                merged.extend(sources.flat_map(Node::entries).cloned());
            }
            Value::Text(name) => entries.push((name, Node { line: key.line, ..node })),
            // YAML reads a template's unquoted `{{ name }}` as a mapping whose key is a mapping.
            _ => return Value::Text(UNKNOWN_TEXT.to_string()),
        }
    }
    merged.retain(|(name, _)| entries.iter().all(|(own, _)| own != name));
    merged.extend(entries);
    Value::Map(merged)
}

fn resolve(plain: &str) -> Value {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => {
            Value::Bool(true)
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => {
            Value::Bool(false)
        }
        _ => match crate::syntax::integer(plain) {
            Some(integer) => Value::Integer(integer),
            None if plain.parse::<f64>().is_ok_and(f64::is_finite) => Value::Decimal(plain.to_owned()),
            None => Value::Text(plain.to_owned()),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one(text: &str) -> Node {
        parse_yaml(text).unwrap().remove(0)
    }

    #[test]
    fn scalars_follow_yaml_1_1() {
        let node = one("a: yes\nb: 'yes'\nc: 1.30\nd: 0x10\non: 1\n");
        assert_eq!(node.get("a").boolean(), Some(true));
        assert_eq!(node.get("b").text(), "yes");
        assert_eq!(node.get("c").scalar(), "1.30");
        assert_eq!(node.get("d").integer(), Some(16));
        assert_eq!(node.get("on").integer(), Some(1));
    }

    #[test]
    fn a_block_knows_the_line_of_its_key_and_of_its_text() {
        let node = one("a: 1\nb: |\n  first\n  second\n");
        assert_eq!((node.get("b").line, node.get("b").block_line), (2, Some(3)));
    }

    #[test]
    fn own_keys_beat_merged_ones() {
        let node = one("base: &base {a: 1, b: 2}\nuse:\n  b: 3\n  <<: *base\n");
        assert_eq!((node.at("use.a").integer(), node.at("use.b").integer()), (Some(1), Some(3)));
    }

    #[test]
    fn json_with_tabs_and_surrogates_is_read() {
        assert_eq!(one("{\n\t\"a\":\t\"\\ud83d\\ude00\"\n}").get("a").text(), "\u{1f600}");
    }

    #[test]
    fn aliases_cannot_expand_without_limit() {
        let levels = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
        let bomb = format!("a0: &a0 [x]\n{}", levels.collect::<String>());
        assert!(matches!(parse_yaml(&bomb), Err(Problem::Expansion)));
    }

    #[test]
    fn nesting_has_a_limit() {
        assert!(matches!(parse_yaml(&"- ".repeat(5000)), Err(Problem::DocumentDepth)));
    }
}
