//! Evaluates expressions and templates.

use std::collections::BTreeMap;

use willjoin_records::Unknown;

use super::scope::Scope;
use super::{Doubt, Evaluator};
use crate::syntax::{Access, Argument, Expr, ExprKind, Segment};
use crate::term::{Order, Outcome, SequenceKind, Stop, Term, Text};

impl Evaluator {
    /// The value of an argument. Nothing outside it can catch an error, so one makes it unknown.
    pub(super) fn argument<'a>(&self, argument: &'a Argument, scope: &Scope<'a>) -> Term {
        let scope = scope.in_file(argument.place.as_ref().map(|place| &*place.file));
        let outcome = self.evaluate(&argument.value, &scope);
        outcome.unwrap_or_else(|stop| self.located(self.settle(stop), &argument.value, &scope))
    }

    /// Fails only as Terraform would. What we cannot tell comes back as an unknown term, so that it spoils
    /// no more than its own place in a collection.
    pub(super) fn evaluate(&self, expr: &Expr, scope: &Scope<'_>) -> Outcome {
        let value = match self.nested(|| self.dispatch(expr, scope)?.within_limits()) {
            Ok(Term::Unknown(unknown)) if unknown.location.is_none() => {
                self.located(Unknown::clone(&unknown), expr, scope)
            }
            Err(Stop::Unknown(unknown)) => self.located(unknown, expr, scope),
            outcome => outcome?,
        };
        if matches!(value, Term::Unknown(_) | Term::Derived(_)) {
            self.raise(Doubt::Unknown);
        }
        Ok(value)
    }

    fn dispatch(&self, expr: &Expr, scope: &Scope<'_>) -> Outcome {
        match &expr.kind {
            ExprKind::Null => Ok(Term::Null),
            ExprKind::Bool(flag) => Ok(Term::Bool(*flag)),
            ExprKind::Number(number) => Ok(Term::Number(*number)),
            ExprKind::String(text) => Ok(Term::String(text.clone())),
            ExprKind::Tuple(items) => Ok(Term::tuple(self.evaluate_all(items, scope)?)),
            ExprKind::Object(entries) => self.object(entries, scope),
            ExprKind::Template(segments) => {
                let mut text = Text::default();
                self.render(segments, scope, &mut text)?;
                let value = text.finish();
                self.spend(value.extent().elements).map(|()| value)
            }
            ExprKind::Reference(reference) => self.reference(reference, scope),
            ExprKind::Traversal(subject, accesses) => {
                self.traverse(self.evaluate(subject, scope)?, accesses, scope)
            }
            ExprKind::Call(call) => self.call(call, scope),
            ExprKind::Conditional(operands) => self.conditional(operands, scope),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, scope),
            ExprKind::Binary(operator, operands) => self.binary(*operator, operands, scope),
            ExprKind::For(each) => self.comprehension(each, scope),
            ExprKind::Hidden(references) => self.hidden(references, scope),
        }
    }

    pub(super) fn evaluate_all(&self, exprs: &[Expr], scope: &Scope<'_>) -> Outcome<Vec<Term>> {
        exprs.iter().map(|expr| self.evaluate(expr, scope)).collect()
    }

    fn object(&self, entries: &[(Expr, Expr)], scope: &Scope<'_>) -> Outcome {
        let mut object = BTreeMap::new();
        for (key, value) in entries {
            object.insert(self.evaluate(key, scope)?.string()?, self.evaluate(value, scope)?);
        }
        Ok(Term::object(object))
    }

    pub(super) fn traverse(&self, mut value: Term, mut accesses: &[Access], scope: &Scope<'_>) -> Outcome {
        while let Some((access, rest)) = accesses.split_first() {
            accesses = rest;
            if matches!(value, Term::Pending(_)) {
                self.raise(Doubt::MayBeAbsent);
            }
            value = match access {
                Access::Attribute(name) => value.index(&name.clone().into())?,
                Access::Index(key) => value.index(&self.evaluate(key, scope)?)?,
                Access::Splat { reach } => {
                    let (each, after) = rest.split_at_checked(*reach).unwrap_or((rest, &[]));
                    accesses = after;
                    self.splat(value, each, scope)?
                }
            };
        }
        Ok(value)
    }

    fn splat(&self, value: Term, each: &[Access], scope: &Scope<'_>) -> Outcome {
        let (kind, order, items) = match &value {
            Term::Sequence(sequence) if sequence.kind == SequenceKind::Tuple => {
                (SequenceKind::Tuple, sequence.order, sequence.items())
            }
            Term::Sequence(sequence) => (SequenceKind::List, sequence.order, sequence.items()),
            _ if value.is_null()? => return Ok(Term::tuple([])),
            _ => (SequenceKind::Tuple, Order::Exact, std::slice::from_ref(&value)),
        };
        let results = items.iter().map(|item| self.nested(|| self.traverse(item.clone(), each, scope)));
        Ok(Term::sequence_of(kind, order, results.collect::<Outcome<_>>()?))
    }

    fn render(&self, segments: &[Segment], scope: &Scope<'_>, text: &mut Text) -> Outcome<()> {
        for segment in segments {
            match self.nested(|| self.render_segment(segment, scope, text)) {
                // A directive that cannot be decided loses only its own stretch.
                Err(Stop::Unknown(unknown)) if matches!(segment, Segment::If(..) | Segment::For(..)) => {
                    self.raise(Doubt::Unknown);
                    text.push(&unknown.into())?;
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn render_segment(&self, segment: &Segment, scope: &Scope<'_>, text: &mut Text) -> Outcome<()> {
        match segment {
            Segment::Text(literal) => text.push_str(literal),
            Segment::Interpolation(value) => text.push(&self.evaluate(value, scope)?),
            Segment::If(condition, then, otherwise) => self.render(
                if self.evaluate(condition, scope)?.boolean()? { then } else { otherwise },
                scope,
                text,
            ),
            Segment::For(head, body) => {
                match self.turns(head, &self.evaluate(&head.collection, scope)?, scope)? {
                    (turns, Order::Exact) => {
                        turns.into_iter().try_for_each(|(_, turn)| self.render(body, &turn, text))
                    }
                    _ => Err(Stop::unknown("it loops in an order that is settled only during apply")),
                }
            }
        }
    }

    fn located(&self, mut unknown: Unknown, expr: &Expr, scope: &Scope<'_>) -> Term {
        let here = || Some(scope.file?.location(expr.line));
        if let Some((_, place)) = self.passed.get()
            && let Some(here) = here()
        {
            place.get_or_init(|| here);
        }
        unknown.location = unknown.location.or_else(|| here().map(Box::new));
        unknown.into()
    }
}
