//! TOML.

use toml::de::{DeTable, DeValue};

use super::{Node, Value};
use crate::error::{MAX_DOCUMENT_DEPTH, Problem};

pub(crate) fn parse_toml(text: &str) -> Result<Node, Problem> {
    if may_nest_too_deeply(text) {
        return Err(Problem::DocumentDepth);
    }
    let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let line_of = |offset: usize| breaks.partition_point(|&end| end < offset) + 1;
    match DeTable::parse(text) {
        Ok(root) => Ok(convert(&DeValue::Table(root.into_inner()), 0, &line_of)),
        // In full, the error quotes the text, which may be a secret.
        Err(error) => Err(Problem::Syntax {
            format: "TOML",
            line: line_of(error.span().unwrap_or_default().start),
            detail: error.message().to_owned(),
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

fn convert(item: &DeValue<'_>, offset: usize, line_of: &impl Fn(usize) -> usize) -> Node {
    let value = match item {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Datetime(time) => Value::Text(time.to_string()),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| Value::Decimal(number.to_string()), Value::Integer),
        DeValue::Float(float) => Value::Decimal(float.to_string()),
        DeValue::Boolean(value) => Value::Bool(*value),
        DeValue::Array(items) => Value::List(
            items.iter().map(|item| convert(item.get_ref(), item.span().start, line_of)).collect(),
        ),
        DeValue::Table(table) => Value::Map(
            table
                .iter()
                .map(|(key, item)| {
                    (key.get_ref().to_string(), convert(item.get_ref(), key.span().start, line_of))
                })
                .collect(),
        ),
    };
    Node { value, line: u32::try_from(line_of(offset)).unwrap_or(u32::MAX), block_line: None }
}
