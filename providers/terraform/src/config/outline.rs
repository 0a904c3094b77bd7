//! Reads the `configuration` section of a plan's JSON.
//!
//! It shows each expression as a constant or as a list of references. It has no locals and no dynamic blocks.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use willjoin_records::{Fields, Value};

use super::Declarations;
use crate::syntax::{Argument, Block, Body, Expr, ExprKind, Name, Reference, native};

/// The members of the object at `key`.
pub(super) fn entries<'a>(
    parent: &'a Value,
    key: &str,
) -> impl Iterator<Item = (&'a Arc<str>, &'a Value)> + use<'a> {
    let object = if let Some(Value::Object(entries)) = parent.get(key) { Some(entries) } else { None };
    object.into_iter().flat_map(Fields::iter)
}

fn elements<'a>(parent: &'a Value, key: &str) -> &'a [Value] {
    parent.get(key).and_then(Value::as_list).unwrap_or_default()
}

/// What a module call passes, if it is a constant.
pub(super) fn constant_argument<'a>(call: &'a Value, name: &str) -> Option<&'a Value> {
    call.get("expressions")?.get(name)?.get("constant_value")
}

/// Turns outlines into declarations.
pub(super) struct Outline<'a> {
    configuration: &'a Value,
    /// The same few references recur throughout, and parsing one is slow.
    parsed: HashMap<&'a str, Option<Reference>>,
}

impl<'a> Outline<'a> {
    pub(super) fn new(configuration: &'a Value) -> Self {
        Self { configuration, parsed: HashMap::new() }
    }

    /// The declarations of the module whose calls from the root are `address`: `module.a.module.b`.
    pub(super) fn declarations(&mut self, module: &'a Value, address: &str) -> Declarations {
        let mut declarations = Declarations::default();
        for (name, variable) in entries(module, "variables") {
            let default = variable.get("default").map(|value| ("default".into(), argument(constant(value))));
            let body = Body { arguments: default.into_iter().collect(), blocks: Vec::new() };
            declarations.variables.insert(name.clone(), block("variable", body));
        }
        for (name, output) in entries(module, "outputs") {
            declarations.outputs.insert(name.clone(), self.top_level("output", output));
        }
        for (name, call) in entries(module, "module_calls") {
            declarations.calls.insert(name.clone(), self.top_level("module", call));
        }
        for resource in elements(module, "resources") {
            // Only OpenTofu lists ephemeral resources, and no plan holds their values.
            let address = resource.get("address").and_then(Value::as_str);
            if let Some(address) = address.filter(|address| !address.starts_with("ephemeral.")) {
                declarations.resources.insert(address.into(), self.top_level("resource", resource));
            }
        }
        for (key, provider) in entries(self.configuration, "provider_config") {
            let (module, name) = super::Configuration::provider_block(key);
            if module == address {
                declarations.providers.insert(name.into(), self.top_level("provider", provider));
            }
        }
        declarations
    }

    /// The key of the provider configuration of each resource block.
    pub(super) fn provider_keys(&self, module: &Value) -> BTreeMap<Name, Name> {
        let key_of = |resource: &Value| {
            let key = resource.get("provider_config_key")?.as_str()?;
            // Before 1.2, Terraform prefixed an inherited provider's key with the module that inherits it.
            let is_listed = self.configuration.get("provider_config").and_then(|all| all.get(key)).is_some();
            let key = if is_listed { key } else { super::Configuration::provider_block(key).1 };
            Some((resource.get("address")?.as_str()?.into(), key.into()))
        };
        elements(module, "resources").iter().filter_map(key_of).collect()
    }

    fn top_level(&mut self, kind: &str, outline: &'a Value) -> Block {
        let mut body =
            outline.get("expressions").map(|expressions| self.body(expressions)).unwrap_or_default();
        for (key, name) in
            [("count_expression", "count"), ("for_each_expression", "for_each"), ("expression", "value")]
        {
            if let Some(expression) = outline.get(key) {
                body.arguments.insert(name.into(), argument(self.expression(expression)));
            }
        }
        if let Some(targets) = outline.get("depends_on").and_then(Value::as_list) {
            body.arguments
                .insert("depends_on".into(), argument(self.hidden(targets.iter().filter_map(Value::as_str))));
        }
        block(kind, body)
    }

    fn body(&mut self, expressions: &'a Value) -> Body {
        let mut body = Body::default();
        let Value::Object(expressions) = expressions else { return body };
        for (name, outline) in expressions.iter() {
            match outline {
                Value::List(blocks) => {
                    body.blocks.extend(blocks.iter().map(|nested| block(name, self.body(nested))))
                }
                _ if is_expression(outline) => {
                    body.arguments.insert(name.clone(), argument(self.expression(outline)));
                }
                _ => body.blocks.push(block(name, self.body(outline))),
            }
        }
        body
    }

    fn expression(&mut self, outline: &'a Value) -> Expr {
        let mut listed = elements(outline, "references").iter().filter_map(Value::as_str).peekable();
        if let Some(value) = outline.get("constant_value").filter(|_| listed.peek().is_none()) {
            return constant(value);
        }
        // Each reference is followed by its own prefixes, which are not references in their own right.
        let mut previous = "";
        self.hidden(listed.filter(|text| !is_next_prefix(text, std::mem::replace(&mut previous, text))))
    }

    fn hidden(&mut self, texts: impl Iterator<Item = &'a str>) -> Expr {
        let references = texts.map(|text| {
            let parsed = self.parsed.entry(text).or_insert_with(|| match native::expression(text, 0) {
                Ok(Expr { kind: ExprKind::Reference(reference), .. }) => Some(reference),
                _ => None,
            });
            // One that we cannot read must still count as a reference to something.
            parsed.clone().unwrap_or_else(|| Reference { root: "local".into(), accesses: Vec::new() })
        });
        Expr::new(0, ExprKind::Hidden(references.collect()))
    }
}

fn is_expression(outline: &Value) -> bool {
    let Value::Object(fields) = outline else { return true };
    fields.keys().all(|key| matches!(&**key, "constant_value" | "references" | "sensitive" | "deprecated"))
}

fn is_next_prefix(text: &str, previous: &str) -> bool {
    previous.strip_prefix(text).is_some_and(|rest| rest.starts_with(['.', '[']))
}

fn constant(value: &Value) -> Expr {
    let kind = match value {
        Value::Bool(flag) => ExprKind::Bool(*flag),
        Value::Number(number) => ExprKind::Number(*number),
        Value::String(text) => ExprKind::String(text.clone()),
        Value::List(items) => ExprKind::Tuple(items.iter().map(constant).collect()),
        Value::Object(entries) => {
            let key = |key: &str| Expr::new(0, ExprKind::String(key.into()));
            ExprKind::Object(entries.iter().map(|(name, value)| (key(name), constant(value))).collect())
        }
        _ => ExprKind::Null,
    };
    Expr::new(0, kind)
}

fn argument(value: Expr) -> Argument {
    Argument { value, place: None }
}

fn block(kind: &str, body: Body) -> Block {
    Block { kind: kind.into(), labels: Vec::new(), body, place: None, span: Default::default() }
}
