//! Text of which parts are known only after apply.

use serde_json::Value as Json;
use willjoin_records::{Encoding, Known, Node, Part, Record, Side, Symbol, Value};

/// The text, with `${symbol}` for each computed attribute, so that equal values are spelt alike.
/// `None` when a part is not known at all, or is still to be looked up.
pub(super) fn spell(value: &Value, record: Record<'_>) -> Option<String> {
    let mut is_spelt = true;
    let text = render(value, &mut |symbol| {
        let is_made =
            |symbol: &&Symbol| record.sibling(&symbol.resource).is_some_and(|owner| !owner.is_lookup());
        let text = symbol.and_then(|symbol| foreseen(record, symbol));
        let text = text.or_else(|| symbol.filter(is_made).map(|symbol| format!("${{{symbol}}}")));
        is_spelt &= text.is_some();
        text.unwrap_or_default()
    });
    (is_spelt && !matches!(value, Value::Null | Value::Unset | Value::Derived(_))).then_some(text)
}

/// The same for a node, with the reason when it fails.
pub(super) fn spelt(node: &Node<'_>) -> Known<String> {
    let value = node.value()?;
    node.record().and_then(|record| spell(value, record)).ok_or_else(|| node.not_known())
}

/// The text, with what `fill` gives for each symbol or, given `None`, for each stretch that is not known.
/// An encoded document becomes JSON, which is YAML too.
pub(super) fn render(value: &Value, fill: &mut dyn FnMut(Option<&Symbol>) -> String) -> String {
    match value {
        Value::Null | Value::Unset => String::new(),
        Value::String(text) => text.to_string(),
        Value::Symbol(symbol) => fill(Some(symbol)),
        Value::Template(parts) => parts
            .iter()
            .map(|part| match part {
                Part::Text(text) => text.to_string(),
                Part::Symbol(symbol) => fill(Some(symbol)),
                Part::Unknown(_) => fill(None),
            })
            .collect(),
        Value::Encoded(Encoding::Json | Encoding::Yaml, document) => to_json(document, fill).to_string(),
        Value::Bool(_) | Value::Number(_) | Value::List(_) | Value::Object(_) => {
            to_json(value, fill).to_string()
        }
        Value::Encoded(..) | Value::Derived(_) | Value::Unknown(_) => fill(None),
    }
}

pub(super) fn to_json(value: &Value, fill: &mut dyn FnMut(Option<&Symbol>) -> String) -> Json {
    match value {
        Value::Null | Value::Unset => Json::Null,
        Value::Bool(flag) => Json::Bool(*flag),
        // Parsing keeps a whole number from gaining a fraction.
        Value::Number(number) => number.to_string().parse().unwrap_or_default(),
        Value::List(items) => items.iter().map(|item| to_json(item, fill)).collect(),
        Value::Object(records) => {
            records.iter().map(|(key, item)| (key.to_string(), to_json(item, fill))).collect()
        }
        text => Json::String(render(text, fill)),
    }
}

/// What a look-up that waits for apply is going to say. A module with `depends_on` defers all of its own.
pub(super) fn foreseen(record: Record<'_>, symbol: &Symbol) -> Option<String> {
    let source = record.sibling(&symbol.resource)?;
    let argument = |name| source.node(Side::After).at(name).text().ok().flatten();
    match (source.kind(), &*symbol.attribute) {
        ("aws_partition", "partition" | "id") => Some("aws".to_owned()),
        ("aws_partition", "dns_suffix") => Some("amazonaws.com".to_owned()),
        ("aws_region", "name" | "region" | "id") => region(source),
        ("aws_service_principal", "name") => Some(format!("{}.amazonaws.com", argument("service_name")?)),
        ("aws_vpc_endpoint_service", "service_name") => {
            Some(format!("com.amazonaws.{}.{}", region(source)?, argument("service")?))
        }
        ("aws_iam_policy", "arn") if source.is_lookup() => argument("name")
            .filter(|name| name.starts_with("Amazon"))
            .map(|name| format!("arn:aws:iam::aws:policy/{name}")),
        ("aws_eks_cluster", "id") => argument("name"),
        _ => None,
    }
}

/// A resource's own region, else that of its ARN, else its provider's.
pub(crate) fn region(record: Record<'_>) -> Option<String> {
    let known = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let of_arn = || {
        Some(known(record.after("arn"))?.split(':').nth(3)?.to_owned()).filter(|region| !region.is_empty())
    };
    known(record.after("region")).or_else(of_arn).or_else(|| known(&record.provider_setting("region")))
}
