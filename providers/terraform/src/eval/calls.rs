//! Function calls, and the two that decide for themselves when to evaluate an argument.

use willjoin_records::Part;

use super::scope::Scope;
use super::{Doubt, Evaluator};
use crate::functions;
use crate::limits::{Limit, VALUE_ELEMENTS};
use crate::syntax::{Call, Expr, ExprKind};
use crate::term::{Outcome, Stop, Term};

/// Steps for a call that compiles a pattern or opens a file.
const SLOW_CALL: usize = 200;

/// Stands for the part of a key that is not known.
const LATE_KEY: &str = "\u{fffc}";

impl Evaluator {
    pub(super) fn call(&self, call: &Call, scope: &Scope<'_>) -> Outcome {
        match (&*call.name, call.arguments.as_slice(), call.expands) {
            ("try", attempts, false) => return self.first_success(attempts, scope),
            ("jsonencode", [document], false) if has_template_key(document) => {
                return functions::call("jsonencode", &[self.document(document, scope)?]);
            }
            ("can", [attempt], false) => return self.succeeds(attempt, scope).map(Term::Bool),
            _ => {}
        }
        let mut arguments = self.evaluate_all(&call.arguments, scope)?;
        if call.expands {
            let last = arguments.pop().unwrap_or(Term::Null);
            arguments.extend_from_slice(last.sequence()?.ordered()?);
        }
        let size: usize = arguments.iter().map(|argument| argument.extent().elements).sum();
        if size > VALUE_ELEMENTS {
            return Err(Stop::Over(Limit::ValueSize));
        }
        // These two only pick from a collection, and are called on large ones for each of their elements.
        let is_lookup = matches!(&*call.name, "lookup" | "element");
        let is_slow = call.name.contains("file") || call.name.starts_with("regex");
        self.spend(if is_lookup { 0 } else { size / 8 } + if is_slow { SLOW_CALL } else { 0 })?;

        let value = match self.file_function(&call.name, &arguments)? {
            Some(value) => value,
            None => functions::call(&call.name, &arguments)?,
        };
        if matches!(value, Term::Pending(_))
            && matches!(arguments.first(), Some(first @ Term::Pending(_)) if *first != value)
        {
            self.raise(Doubt::MayBeAbsent);
        }
        self.spend(value.extent().elements.saturating_sub(size)).map(|()| value)
    }

    /// A document that is only to be encoded, so that a key may be partly known, as the issuer in a trust policy's
    /// `"${issuer}:sub"` is. Its object gets an unknown entry too, and so never counts as known.
    fn document(&self, expr: &Expr, scope: &Scope<'_>) -> Outcome {
        let inner = |expr| self.nested(|| self.document(expr, scope));
        let entries = match &expr.kind {
            ExprKind::Tuple(items) => {
                return Ok(Term::tuple(items.iter().map(inner).collect::<Outcome<Vec<_>>>()?));
            }
            ExprKind::Object(entries) => entries,
            _ => return self.evaluate(expr, scope),
        };
        let mut object = Vec::new();
        for (key, value) in entries {
            let key = self.evaluate(key, scope)?;
            match (key.string(), &key) {
                (Ok(name), _) => object.push((name, inner(value)?)),
                (Err(_), Term::Template(parts)) => {
                    let name: String = parts
                        .iter()
                        .map(|part| if let Part::Text(text) = part { text } else { LATE_KEY })
                        .collect();
                    object.extend([(name.into(), inner(value)?), (LATE_KEY.into(), key.obstacle().into())]);
                }
                (Err(Stop::Unknown(unknown)), _) => return Ok(unknown.into()),
                (Err(stop), _) => return Err(stop),
            }
        }
        Ok(Term::object(object))
    }

    fn first_success(&self, attempts: &[Expr], scope: &Scope<'_>) -> Outcome {
        let Some((attempt, fallbacks)) = attempts.split_first() else {
            return Err(Stop::Error("no attempt succeeded"));
        };
        let fallback = || self.nested(|| self.first_success(fallbacks, scope));
        match self.observed(|| self.evaluate(attempt, scope)) {
            (Err(_), _) => fallback(),
            (Ok(value), Doubt::None) => Ok(value),
            // "That element, or nothing" is still that element's symbol.
            (Ok(value @ Term::Pending(_)), Doubt::MayBeAbsent)
                if fallback().is_ok_and(|other| is_empty(&other)) =>
            {
                Ok(value)
            }
            (Ok(value), _) => Err(undecided(&value)),
        }
    }

    fn succeeds(&self, attempt: &Expr, scope: &Scope<'_>) -> Outcome<bool> {
        match self.observed(|| self.evaluate(attempt, scope)) {
            (Err(_), _) => Ok(false),
            (Ok(_), Doubt::None) => Ok(true),
            (Ok(value), _) => Err(undecided(&value)),
        }
    }
}

fn has_template_key(document: &Expr) -> bool {
    match &document.kind {
        ExprKind::Tuple(items) => items.iter().any(has_template_key),
        ExprKind::Object(entries) => entries
            .iter()
            .any(|(key, value)| matches!(key.kind, ExprKind::Template(_)) || has_template_key(value)),
        _ => false,
    }
}

fn undecided(value: &Term) -> Stop {
    if value.is_known() {
        Stop::unknown("whether it fails depends on a value that is not known")
    } else {
        Stop::Unknown(value.obstacle())
    }
}

fn is_empty(value: &Term) -> bool {
    match value {
        Term::String(text) => text.is_empty(),
        Term::Sequence(sequence) => sequence.items().is_empty(),
        Term::Mapping(mapping) => mapping.entries().is_empty(),
        _ => *value == Term::Null,
    }
}
