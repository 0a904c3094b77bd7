//! Conditionals, and unary and binary operators.

use super::scope::Scope;
use super::{Doubt, Evaluator};
use crate::syntax::{BinaryOperator, Expr, UnaryOperator};
use crate::term::{Outcome, Stop, Term, equals, exact, unify};

impl Evaluator {
    pub(super) fn conditional(&self, [condition, yes, no]: &[Expr; 3], scope: &Scope<'_>) -> Outcome {
        let (chosen, other) = match self.evaluate(condition, scope)?.boolean() {
            Ok(true) => (yes, no),
            Ok(false) => (no, yes),
            Err(Stop::Unknown(unknown)) => {
                self.raise(Doubt::Unknown);
                return match (self.evaluate(yes, scope), self.evaluate(no, scope)) {
                    (Ok(yes), Ok(no)) if equals(&yes, &no) == Some(true) => Ok(yes),
                    _ => Err(Stop::Unknown(unknown)),
                };
            }
            Err(error) => return Err(error),
        };
        let value = self.evaluate(chosen, scope)?;
        if !matches!(value, Term::Bool(_) | Term::Number(_) | Term::Sequence(_) | Term::Mapping(_)) {
            return Ok(value);
        }
        // The other result counts only for its type: `true ? 1 : "a"` is a string. Its errors are ignored.
        let (Ok(other), _) = self.observed(|| self.evaluate(other, scope)) else { return Ok(value) };
        self.spend_on(&value).and(self.spend_on(&other))?;
        if !other.is_settled() {
            return Ok(value.retyped());
        }
        Ok(unify(vec![other, value.clone()]).ok().and_then(|mut both| both.pop()).unwrap_or(value))
    }

    pub(super) fn unary(&self, operator: UnaryOperator, operand: &Expr, scope: &Scope<'_>) -> Outcome {
        let operand = self.evaluate(operand, scope)?;
        Ok(match operator {
            UnaryOperator::Neg => Term::Number(-operand.number()?),
            UnaryOperator::Not => Term::Bool(!operand.boolean()?),
        })
    }

    pub(super) fn binary(
        &self,
        operator: BinaryOperator,
        operands: &[Expr; 2],
        scope: &Scope<'_>,
    ) -> Outcome {
        use BinaryOperator::{
            And, Div, Eq, Greater, GreaterEq, Less, LessEq, Minus, Mod, Mul, NotEq, Or, Plus,
        };
        let both = || Ok((self.evaluate(&operands[0], scope)?, self.evaluate(&operands[1], scope)?));
        let numbers = || both().and_then(|(a, b): (Term, Term)| Ok((a.number()?, b.number()?)));
        let arithmetic =
            |apply: fn(f64, f64) -> f64| numbers().and_then(|(a, b)| exact(apply(exact(a)?, exact(b)?)));
        let comparison = |apply: fn(&f64, &f64) -> bool| numbers().map(|(a, b)| apply(&a, &b));
        match operator {
            And => self.logic(false, operands, scope).map(Term::Bool),
            Or => self.logic(true, operands, scope).map(Term::Bool),
            Eq | NotEq => {
                let (a, b) = both()?;
                self.spend(a.extent().elements.min(b.extent().elements) / 8)?;
                let undecided = || Stop::Unknown(if a.is_known() { &b } else { &a }.obstacle());
                Ok(Term::Bool(equals(&a, &b).ok_or_else(undecided)? == (operator == Eq)))
            }
            Less => comparison(f64::lt).map(Term::Bool),
            LessEq => comparison(f64::le).map(Term::Bool),
            Greater => comparison(f64::gt).map(Term::Bool),
            GreaterEq => comparison(f64::ge).map(Term::Bool),
            Plus => arithmetic(|a, b| a + b).map(Term::Number),
            Minus => arithmetic(|a, b| a - b).map(Term::Number),
            Mul => arithmetic(|a, b| a * b).map(Term::Number),
            Div => arithmetic(|a, b| a / b).map(Term::Number),
            Mod => arithmetic(|a, b| if b == 0.0 { a } else { a % b }).map(Term::Number),
        }
    }

    /// `&&` and `||`. Either operand settles the result by being `decisive`, whatever the other is.
    fn logic(&self, decisive: bool, operands: &[Expr; 2], scope: &Scope<'_>) -> Outcome<bool> {
        let mut stop = None;
        for operand in operands {
            match self.evaluate(operand, scope).and_then(|value| value.boolean()) {
                Ok(value) if value == decisive => return Ok(decisive),
                Ok(_) => {}
                // An unknown operand could be the decisive one, and so hide the other's error.
                Err(found) if !matches!(stop, Some(Stop::Unknown(_))) => stop = Some(found),
                Err(_) => {}
            }
        }
        stop.map_or(Ok(!decisive), Err)
    }
}
