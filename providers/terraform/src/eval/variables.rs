//! Input variables: their types, their defaults, and what callers pass.

use std::sync::Arc;

use super::scope::{Frame, Scope};
use super::{Evaluator, Slot};
use crate::syntax::{Body, Expr, ExprKind, Name};
use crate::term::{Field, Outcome, Stop, Term, Type};

impl Evaluator {
    pub(super) fn variable(&self, frame: &Arc<Frame>, name: &Name) -> Term {
        self.memoised(&frame.address, Slot::Variable(name.clone()), || {
            let undeclared = || Stop::unknown(format!("var.{name} is not declared"));
            let body = &frame.module.declarations.variables.get(name).ok_or_else(undeclared)?.body;
            let default =
                || body.arguments.get("default").map(|default| self.argument(default, &Scope::EMPTY));
            let value = match self.given(frame, name)? {
                Some(Term::Null) if body.flag("nullable") == Some(false) => default(),
                None => default(),
                given => given,
            };
            self.constrained(value.ok_or(Stop::Error("a required variable has no value"))?, body)
        })
    }

    /// Converts a value to the `type` of its variable or output.
    pub(super) fn constrained(&self, value: Term, declaration: &Body) -> Outcome {
        let Some(constraint) = declaration.arguments.get("type") else { return Ok(value) };
        self.spend_on(&value)?;
        self.constraint(&constraint.value)?.convert(&value)
    }

    fn given(&self, frame: &Frame, name: &Name) -> Outcome<Option<Term>> {
        let Some(caller) = &frame.caller else {
            if let Some(unplanned) = &self.unplanned {
                let has_default = frame
                    .module
                    .declarations
                    .variables
                    .get(name)
                    .is_some_and(|own| own.body.arguments.contains_key("default"));
                let missing =
                    || Stop::unknown(format!("var.{name} has no value; give it with --var or --var-file"));
                let given = unplanned.variables.get(name).cloned();
                return if given.is_some() || has_default { Ok(given) } else { Err(missing()) };
            }
            // A plan lists every root variable, defaults too, unless it is ephemeral.
            let unrecorded = || Stop::unknown(format!("the plan does not record var.{name}"));
            return Ok(Some(Term::from_json(self.plan.variables.get(&**name).ok_or_else(unrecorded)?)));
        };
        let (block, scope) = Self::call_scope(caller)?;
        Ok(block.body.arguments.get(name).map(|argument| self.argument(argument, &scope)))
    }

    fn constraint(&self, expr: &Expr) -> Outcome<Type> {
        let unreadable = || Stop::unknown("its variable has a type that we do not know");
        let (name, arguments) = match &expr.kind {
            ExprKind::Reference(reference) => (&reference.root, &[][..]),
            ExprKind::String(name) => (name, &[][..]),
            ExprKind::Call(call) => (&call.name, call.arguments.as_slice()),
            _ => return Err(unreadable()),
        };
        let element =
            || arguments.first().map_or(Ok(Type::Any), |element| self.constraint(element)).map(Box::new);
        Ok(match (&**name, arguments.first().map(|argument| &argument.kind)) {
            ("any", None) => Type::Any,
            ("string", None) => Type::String,
            ("number", None) => Type::Number,
            ("bool", None) => Type::Bool,
            ("list", _) => Type::List(element()?),
            ("set", _) => Type::Set(element()?),
            ("map", _) => Type::Map(element()?),
            ("tuple", Some(ExprKind::Tuple(elements))) => {
                Type::Tuple(elements.iter().map(|element| self.constraint(element)).collect::<Outcome<_>>()?)
            }
            ("object", Some(ExprKind::Object(fields))) => {
                let fields = fields.iter().map(|(name, of)| {
                    Ok((name.as_string().ok_or_else(unreadable)?.clone(), self.field(of)?))
                });
                Type::Object(fields.collect::<Outcome<_>>()?)
            }
            _ => return Err(unreadable()),
        })
    }

    fn field(&self, expr: &Expr) -> Outcome<Field> {
        let optional = match &expr.kind {
            ExprKind::Call(call) if &*call.name == "optional" => call.arguments.split_first(),
            _ => None,
        };
        let Some((of, default)) = optional else {
            return Ok(Field { of: self.constraint(expr)?, default: None });
        };
        let default =
            default.first().map_or(Ok(Term::Null), |default| self.evaluate(default, &Scope::EMPTY))?;
        Ok(Field { of: self.constraint(of)?, default: Some(default) })
    }
}
