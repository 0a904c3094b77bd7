//! Lowers HCL's JSON syntax, the `.tf.json` files.
//!
//! Only a provider's schema tells a nested block from an object, so nested blocks are read as arguments,
//! unless they hold a `dynamic` block.

use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use willjoin_records::Value;
use willjoin_text::json;

use super::{Argument, Block, Body, Expr, ExprKind, Name, SourceFile, SourceLine, SyntaxError, native};
use crate::limits::{Limit, with_parser_stack};

type Result<T> = std::result::Result<T, SyntaxError>;

/// The top-level blocks that matter to us, and how many labels each has.
const BLOCKS: [(&str, usize); 7] = [
    ("resource", 2),
    ("data", 2),
    ("module", 1),
    ("variable", 1),
    ("output", 1),
    ("provider", 1),
    ("locals", 0),
];

const COMMENT: &str = "//";

/// Parses a `.tf.json` file.
pub(crate) fn body(file: &Arc<SourceFile>) -> Result<Body> {
    let fault = |error: serde_json::Error| SyntaxError {
        line: u32::try_from(error.line()).unwrap_or(u32::MAX),
        limit: (json::Error::of(&error, "") == json::Error::TooDeep).then_some(Limit::JsonDepth),
    };
    with_parser_stack(|| {
        // Raw values are not held to serde's depth limit, on which the recursion below relies.
        serde_json::from_str::<Value>(&file.text).map_err(fault)?;
        let lowering = Lowering { file };
        let mut body = Body::default();
        for (kind, value) in lowering.members(serde_json::from_str(&file.text).map_err(fault)?)? {
            if let Some((_, labels)) = BLOCKS.iter().find(|(known, _)| *known == &*kind) {
                lowering.blocks(&kind, &[], *labels, value, &mut body.blocks)?;
            }
        }
        Ok(body)
    })
}

/// What a JSON string stands for.
#[derive(Clone, Copy)]
enum Strings {
    Templates,
    Expressions,
    Literals,
}

struct Lowering<'a> {
    file: &'a Arc<SourceFile>,
}

impl<'a> Lowering<'a> {
    fn line(&self, raw: &RawValue) -> u32 {
        self.file.line_at(raw.get().as_ptr().addr() - self.file.text.as_ptr().addr())
    }

    fn place(&self, raw: &RawValue) -> Option<SourceLine> {
        Some(SourceLine { file: self.file.clone(), line: self.line(raw) })
    }

    fn parse<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T> {
        serde_json::from_str(raw.get()).map_err(|_| SyntaxError { line: self.line(raw), limit: None })
    }

    /// An array's elements, or else the value itself.
    fn elements(&self, raw: &'a RawValue) -> Result<Vec<&'a RawValue>> {
        if raw.get().starts_with('[') { self.parse(raw) } else { Ok(vec![raw]) }
    }

    /// The members of an object, or of every object in an array.
    fn members(&self, raw: &'a RawValue) -> Result<Vec<(Name, &'a RawValue)>> {
        let mut members = Vec::new();
        for object in self.elements(raw)? {
            members.extend(
                self.parse::<Members<'a>>(object)?.0.into_iter().filter(|(key, _)| &**key != COMMENT),
            );
        }
        Ok(members)
    }

    fn blocks(
        &self,
        kind: &Name,
        labels: &[Name],
        missing: usize,
        raw: &'a RawValue,
        out: &mut Vec<Block>,
    ) -> Result<()> {
        if missing > 0 {
            return self.members(raw)?.into_iter().try_for_each(|(label, inner)| {
                self.blocks(kind, &[labels, &[label]].concat(), missing - 1, inner, out)
            });
        }
        for raw in self.elements(raw)? {
            let body = self.body(kind, raw)?;
            out.push(Block {
                kind: kind.clone(),
                labels: labels.to_vec(),
                body,
                place: self.place(raw),
                span: Default::default(),
            });
        }
        Ok(())
    }

    fn body(&self, kind: &str, raw: &'a RawValue) -> Result<Body> {
        let may_nest = !matches!(kind, "module" | "variable" | "output" | "locals");
        let mut body = Body::default();
        for (name, value) in self.members(raw)? {
            if may_nest && &*name == "dynamic" {
                self.blocks(&name, &[], 1, value, &mut body.blocks)?;
            } else if may_nest && ((kind, &*name) == ("dynamic", "content") || self.holds_dynamic(value)) {
                self.blocks(&name, &[], 0, value, &mut body.blocks)?;
            } else {
                let strings = match (kind, &*name) {
                    ("variable", "type") | ("resource" | "data" | "module" | "output", "depends_on") => {
                        Strings::Expressions
                    }
                    ("variable", _) => Strings::Literals,
                    _ => Strings::Templates,
                };
                body.arguments
                    .insert(name, Argument { value: self.expr(value, strings)?, place: self.place(value) });
            }
        }
        Ok(body)
    }

    fn holds_dynamic(&self, raw: &'a RawValue) -> bool {
        raw.get().contains("\"for_each\"")
            && self.members(raw).is_ok_and(|members| {
                members.into_iter().any(|(name, inner)| &*name == "dynamic" || self.holds_dynamic(inner))
            })
    }

    fn expr(&self, raw: &'a RawValue, strings: Strings) -> Result<Expr> {
        let line = self.line(raw);
        let kind = match raw.get().as_bytes().first() {
            Some(b'"') => return string(self.parse(raw)?, line, strings),
            Some(b'[') => {
                let items = self.elements(raw)?.into_iter().map(|item| self.expr(item, strings));
                ExprKind::Tuple(items.collect::<Result<_>>()?)
            }
            Some(b'{') => {
                let entries = self.parse::<Members<'a>>(raw)?.0.into_iter().map(|(key, value)| {
                    Ok((string(key, self.line(value), strings)?, self.expr(value, strings)?))
                });
                ExprKind::Object(entries.collect::<Result<_>>()?)
            }
            Some(b'n') => ExprKind::Null,
            Some(b't' | b'f') => ExprKind::Bool(self.parse(raw)?),
            _ => ExprKind::Number(self.parse(raw)?),
        };
        Ok(Expr::new(line, kind))
    }
}

fn string(text: Name, line: u32, strings: Strings) -> Result<Expr> {
    match strings {
        Strings::Expressions => native::expression(&text, line),
        Strings::Templates if text.contains('{') => native::template(&text, line),
        _ => Ok(Expr::new(line, ExprKind::String(text))),
    }
}

/// An object's members in order. A block type may occur more than once.
struct Members<'a>(Vec<(Name, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> std::result::Result<Self, A::Error> {
        while let Some(member) = access.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
