//! New code as HCL, with references in the names that its module can see.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_records::{Body, Code, Record, Value};
use willjoin_text::enclosed;

use crate::eval::Evaluator;
use crate::eval::scope::{Frame, Scope};
use crate::plan::address::{escaped, within};
use crate::plan::{Instance, Key};
use crate::syntax::{aligned, native};
use crate::term::Term;

/// A longer list has a line for each element.
const LONGEST_LIST: usize = 72;
/// How far into an output or a variable an attribute is sought.
const SEARCH_DEPTH: usize = 3;

pub(super) struct Writer<'a> {
    evaluator: &'a Evaluator,
    source: &'a str,
    /// `None` where no reference is allowed.
    frame: Option<&'a Arc<Frame>>,
    /// The existing instance that the code becomes a part of. What depends on it cannot be referred to.
    owner: Option<&'a Instance>,
    /// Whether a known value may stand for a reference that cannot be written.
    is_lenient: bool,
    /// The declarations of the data sources that it has referred to, and that the module lacks.
    pub lookups: BTreeSet<String>,
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|own| own.is_ascii_alphanumeric() || matches!(own, '_' | '-'))
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        evaluator: &'a Evaluator,
        source: &'a str,
        frame: Option<&'a Arc<Frame>>,
        owner: Option<&'a Instance>,
    ) -> Self {
        Self { evaluator, source, frame, owner, is_lenient: true, lookups: BTreeSet::new() }
    }

    pub(super) fn strict(self) -> Self {
        Self { is_lenient: false, ..self }
    }

    /// An argument, a nested block or an object's entry.
    pub(super) fn entry(&mut self, key: &str, value: &Code<'_>) -> Option<String> {
        Some(match value {
            Code::Block(body) => enclosed(&format!("{key} {{"), &self.body(body)?, "}"),
            _ if is_identifier(key) => format!("{key} = {}", self.expression(value)?),
            _ => format!("\"{}\" = {}", escaped(key), self.expression(value)?),
        })
    }

    pub(super) fn body(&mut self, body: &Body<'_>) -> Option<String> {
        let mut lines = Vec::new();
        for (key, value) in body {
            lines.extend((matches!(value, Code::Block(_)) && !lines.is_empty()).then(String::new));
            lines.push(self.entry(key, value)?);
        }
        Some(aligned(&lines.join("\n")))
    }

    pub(super) fn expression(&mut self, code: &Code<'_>) -> Option<String> {
        Some(match code {
            Code::Text(text) => format!("\"{}\"", escaped(text)),
            Code::Number(number) => number.to_string(),
            Code::Bool(flag) => flag.to_string(),
            Code::List(items) => {
                let items = items.iter().map(|item| self.expression(item)).collect::<Option<Vec<_>>>()?;
                match items.join(", ") {
                    line if line.len() <= LONGEST_LIST && !line.contains('\n') => format!("[{line}]"),
                    _ => enclosed("[", &format!("{},", items.join(",\n")), "]"),
                }
            }
            Code::Object(body) | Code::Block(body) => match self.body(body)? {
                lines if lines.contains('\n') => enclosed("{", &lines, "}"),
                line => format!("{{ {line} }}"),
            },
            Code::Json(inner) => format!("jsonencode({})", self.expression(inner)?),
            Code::Joined(parts) => {
                let part = |part| {
                    let text = self.expression(part)?;
                    let plain =
                        text.strip_prefix('"').and_then(|own| own.strip_suffix('"')).map(str::to_owned);
                    Some(plain.unwrap_or_else(|| format!("${{{text}}}")))
                };
                format!("\"{}\"", parts.iter().map(part).collect::<Option<String>>()?)
            }
            Code::Reference(record, attribute) => match self.reference(*record, attribute) {
                Some(text) => text,
                None => self.expression(&known(record.after(attribute)).filter(|_| self.is_lenient)?)?,
            },
            Code::Lookup(kind, attribute) => {
                let (prefix, declared) =
                    (format!("data.{kind}."), &self.frame?.module.declarations.resources);
                let is_single = |block: &crate::syntax::Block| block.body.arguments.is_empty();
                match declared.iter().find(|(name, block)| name.starts_with(&prefix) && is_single(block)) {
                    Some((name, _)) => format!("{name}.{attribute}"),
                    None => {
                        declared.get(&*format!("{prefix}current")).is_none().then_some(())?;
                        self.lookups.insert(format!("data \"{kind}\" \"current\" {{}}"));
                        format!("{prefix}current.{attribute}")
                    }
                }
            }
        })
    }

    fn reference(&self, record: Record<'_>, attribute: &str) -> Option<String> {
        let (evaluator, frame) = (self.evaluator, self.frame?);
        let instance =
            evaluator.plan.find(record.address()).filter(|_| record.source.name() == self.source)?;
        let makes_cycle = |owner: &Instance| {
            (&owner.module, &owner.block) == (&instance.module, &instance.block)
                || evaluator.configuration.depends_on(instance, owner) == Some(true)
        };
        if self.owner.is_some_and(makes_cycle) {
            return None;
        }
        let direct = format!("{}.{attribute}", within("", &instance.block, instance.key.as_ref()));
        if instance.module == frame.address {
            return Some(direct);
        }
        let wanted = self
            .value_of(&direct, &evaluator.frame(&instance.module)?)
            .filter(|own| !matches!(own, Term::Null | Term::Unknown(_)))?;
        let declared = &frame.module.declarations;
        let outputs = declared.calls.keys().map(|name| format!("module.{name}"));
        let names = outputs.chain(declared.variables.keys().map(|name| format!("var.{name}")));
        names.into_iter().find_map(|name| {
            Some(format!("{name}{}", path_to(&wanted, &self.value_of(&name, frame)?, SEARCH_DEPTH)?))
        })
    }

    fn value_of(&self, text: &str, frame: &Arc<Frame>) -> Option<Term> {
        self.evaluator.evaluate(&native::expression(text, 0).ok()?, &Scope::of(frame)).ok()
    }
}

/// The shortest accesses that lead from one value to another within it.
fn path_to(wanted: &Term, within: &Term, depth: usize) -> Option<String> {
    if wanted == within {
        return Some(String::new());
    }
    let below = |step: String, part| Some(step + &path_to(wanted, part, depth.checked_sub(1)?)?);
    let paths: Vec<_> = match within {
        Term::Mapping(own) => {
            let step = |key: &Arc<str>| {
                if is_identifier(key) { format!(".{key}") } else { Key::Name(key.clone()).to_string() }
            };
            own.entries().iter().filter_map(|(key, part)| below(step(key), part)).collect()
        }
        Term::Sequence(own) => own
            .indexed()
            .ok()?
            .iter()
            .enumerate()
            .filter_map(|(index, part)| below(format!("[{index}]"), part))
            .collect(),
        _ => return None,
    };
    paths.into_iter().min_by_key(String::len)
}

fn known<'c>(value: &Value) -> Option<Code<'c>> {
    match value {
        Value::List(items) => items.iter().map(known).collect::<Option<_>>().map(Code::List),
        _ => value.as_str().map(Code::from),
    }
}
