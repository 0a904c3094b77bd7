//! TOML.

use toml_span::value::ValueInner;

use super::{Node, Value};
use crate::error::{MAX_DOCUMENT_DEPTH, Problem};

pub(crate) fn parse_toml(text: &str) -> Result<Node, Problem> {
    if may_nest_too_deeply(text) {
        return Err(Problem::DocumentDepth);
    }
    let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let line_of = |offset: usize| breaks.partition_point(|&end| end < offset) + 1;
    match toml_span::parse(text) {
        Ok(root) => Ok(convert(&root, 0, &line_of)),
        Err(error) => Err(Problem::Syntax {
            format: "TOML",
            line: line_of(error.span.start),
            // The parser's own message quotes the text, which may be a secret.
            detail: error.kind.to_string().replace('-', " "),
        }),
    }
}

/// The parser recurses, so brackets and the dots of a key are counted before it runs.
fn may_nest_too_deeply(text: &str) -> bool {
    let mut depth = 0_usize;
    let brackets = text.chars().any(|c| {
        depth = (depth + usize::from("[{".contains(c))).saturating_sub(usize::from("]}".contains(c)));
        depth > MAX_DOCUMENT_DEPTH
    });
    brackets || text.split(['\n', '=', ',']).any(|key| key.matches('.').count() > MAX_DOCUMENT_DEPTH)
}

fn convert(item: &toml_span::Value<'_>, offset: usize, line_of: &impl Fn(usize) -> usize) -> Node {
    let value = match item.as_ref() {
        ValueInner::String(text) => Value::Text(text.to_string()),
        ValueInner::Integer(integer) => Value::Integer(*integer),
        ValueInner::Float(float) => Value::Decimal(float.to_string()),
        ValueInner::Boolean(value) => Value::Bool(*value),
        ValueInner::Array(items) => {
            Value::List(items.iter().map(|item| convert(item, item.span.start, line_of)).collect())
        }
        ValueInner::Table(table) => Value::Map(
            table
                .iter()
                .map(|(key, item)| (key.name.to_string(), convert(item, key.span.start, line_of)))
                .collect(),
        ),
    };
    Node { value, line: u32::try_from(line_of(offset)).unwrap_or(u32::MAX), block_line: None }
}
