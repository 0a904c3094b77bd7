//! YAML and JSON in an attribute's text, of which parts may be known only after apply.

use willjoin_records::{Encoding, Known, Node, Part, Unknown, Value};

use crate::document::{self, parse_yaml};
use crate::place::is_known;

/// While a template is parsed, each part that is not text stands between these as its number.
const OPEN: char = '\u{f8f0}';
const CLOSE: char = '\u{f8f1}';

/// The first document that the text at a node holds, or the node itself if it is absent.
pub fn decoded<'a>(node: &Node<'a>) -> Node<'a> {
    match documents(node) {
        Ok(all) => all.into_iter().next().unwrap_or_else(|| node.holding(Value::Null)),
        Err(unread) => Node::unread(unread),
    }
}

pub(super) fn documents<'a>(node: &Node<'a>) -> Known<Vec<Node<'a>>> {
    let parts = match node.value()? {
        Value::Null | Value::Unset => return Ok(Vec::new()),
        Value::Encoded(Encoding::Json | Encoding::Yaml, document) => {
            return Ok(vec![node.holding(Value::clone(document))]);
        }
        Value::String(text) => &[Part::Text(text.clone())][..],
        Value::Template(parts) => parts,
        _ => return Err(node.not_known()),
    };
    let marked = |(number, part): (usize, &Part)| match part {
        Part::Text(text) => text.to_string(),
        _ => format!("{OPEN}{number}{CLOSE}"),
    };
    let text: String = parts.iter().enumerate().map(marked).collect();
    let roots = parse_yaml(&text).map_err(|_| match parts.len() {
        1 => node.because("is not valid YAML"),
        _ => node.because("has whole lines that are known only after apply"),
    })?;
    Ok(roots.iter().map(|root| node.holding(value_of(root, &|text| restored(text, parts)))).collect())
}

pub(super) fn value_of(node: &document::Node, text: &impl Fn(&str) -> Value) -> Value {
    use document::Value as Parsed;
    match &node.value {
        Parsed::Null => Value::Null,
        Parsed::Bool(flag) => Value::Bool(*flag),
        Parsed::Integer(number) => Value::Number(*number as f64),
        Parsed::Decimal(number) => number.as_str().into(),
        Parsed::Text(own) => text(own),
        Parsed::List(items) => Value::List(items.iter().map(|item| value_of(item, text)).collect()),
        Parsed::Map(entries) => match entries.iter().find(|(key, _)| !text(key).is_known()) {
            Some(_) => Value::Unknown(Unknown::because("one of its keys is filled in later")),
            None => Value::Object(
                entries.iter().map(|(key, item)| (key.as_str(), value_of(item, text))).collect(),
            ),
        },
    }
}

/// A file's text, unless a template engine or `envsubst` has yet to fill it in.
pub(super) fn unless_placeholder(text: &str) -> Value {
    // Scripts, and the rows of aws-auth, have such brackets of their own.
    match is_known(text) || text.contains('\n') || text.starts_with("system:node:{{") {
        true => text.into(),
        false => {
            Value::Unknown(Unknown::because("it holds a placeholder; give the file with that filled in"))
        }
    }
}

fn restored(text: &str, parts: &[Part]) -> Value {
    let pieces = text.split([OPEN, CLOSE]).enumerate().filter(|(_, piece)| !piece.is_empty());
    let part = |(position, piece): (usize, &str)| {
        let marked =
            piece.parse::<usize>().ok().filter(|_| position % 2 == 1).and_then(|number| parts.get(number));
        marked.cloned().unwrap_or_else(|| Part::Text(piece.into()))
    };
    let own: Vec<Part> = pieces.map(part).collect();
    match own.as_slice() {
        [] | [Part::Text(_)] => text.into(),
        [Part::Symbol(symbol)] => Value::Symbol(symbol.clone()),
        [Part::Unknown(unknown)] => Value::Unknown(unknown.clone()),
        _ => Value::Template(own),
    }
}

/// Whether a key or some known text of the value holds the word.
pub(super) fn mentions(value: &Value, word: &str) -> bool {
    match value {
        Value::String(text) => text.contains(word),
        Value::List(items) => items.iter().any(|item| mentions(item, word)),
        Value::Object(fields) => {
            fields.iter().any(|(key, field)| key.contains(word) || mentions(field, word))
        }
        Value::Encoded(_, inner) => mentions(inner, word),
        Value::Template(parts) => {
            parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains(word)))
        }
        _ => false,
    }
}
