//! `for` expressions.

use std::collections::BTreeMap;

use willjoin_records::Unknown;

use super::scope::Scope;
use super::{Doubt, Evaluator};
use crate::syntax::{BinaryOperator, Expr, ExprKind, For, Loop, Name};
use crate::term::{Order, Outcome, SequenceKind, Stop, Term};

/// The key of each element, and the scope of its turn.
type Turns<'a> = Vec<(Term, Scope<'a>)>;

impl Evaluator {
    pub(super) fn turns<'a>(
        &self,
        head: &Loop,
        over: &Term,
        scope: &Scope<'a>,
    ) -> Outcome<(Turns<'a>, Order)> {
        let (elements, order) = over.elements()?;
        self.spend(elements.len())?;
        let turns = elements.into_iter().map(|(key, value)| {
            let of_key = head.key.clone().map(|name| (name, key.clone()));
            (key, scope.with(of_key.into_iter().chain([(head.value.clone(), value)])))
        });
        Ok((turns.collect(), order))
    }

    pub(super) fn comprehension(&self, each: &For, scope: &Scope<'_>) -> Outcome {
        let over = self.evaluate(&each.head.collection, scope)?;
        if let (Some(key), false) = (&each.key, each.groups) {
            return self.object_for(each, key, &over, scope);
        }
        let (turns, order) = self.turns(&each.head, &over, scope)?;
        let mut items = Vec::new();
        let mut groups: BTreeMap<Name, Vec<Term>> = BTreeMap::new();
        for (_, turn) in turns {
            if self.is_kept(each, &turn)? {
                let group = match &each.key {
                    Some(key) => groups.entry(self.evaluate(key, &turn)?.string()?).or_default(),
                    None => &mut items,
                };
                group.push(self.evaluate(&each.value, &turn)?);
            }
        }
        let tuple = |items| Term::sequence_of(SequenceKind::Tuple, order, items);
        Ok(match each.key {
            None => tuple(items),
            Some(_) => Term::object(groups.into_iter().map(|(key, group)| (key, tuple(group)))),
        })
    }

    fn is_kept(&self, each: &For, turn: &Scope<'_>) -> Outcome<bool> {
        each.condition.as_ref().map_or(Ok(true), |condition| self.evaluate(condition, turn)?.boolean())
    }

    /// A key that may be absent does not hide the others.
    fn object_for(&self, each: &For, key: &Expr, over: &Term, scope: &Scope<'_>) -> Outcome {
        let (mut entries, mut doubts) = (BTreeMap::new(), BTreeMap::new());
        for (own_key, turn) in self.turns(&each.head, over.whole(), scope)?.0 {
            let (is_kept, doubt) = self.observed(|| self.is_kept(each, &turn));
            // A test for null cannot fail, so `try` need not doubt it.
            if doubt != Doubt::None && !self.keeps_unless_null(each, &turn) {
                self.raise(doubt);
            }
            let why = match (is_kept, over.doubt_of(&own_key)) {
                (Ok(false), _) => continue,
                (Ok(true), inherited) => inherited.cloned(),
                (Err(Stop::Unknown(why)), _) => Some(why),
                (Err(_), Some(why)) => Some(why.clone()),
                (Err(error), None) => return Err(error),
            };
            // An error in a turn that may not be taken is no error yet.
            let or_doubt = |stop| why.clone().map_or(stop, Stop::Unknown);
            let name = self.evaluate(key, &turn).and_then(|name| name.string()).map_err(or_doubt)?;
            let value = match &why {
                Some(why) if !self.keeps_unless_null(each, &turn) => self.doubtful(why),
                _ => self.evaluate(&each.value, &turn).map_err(or_doubt)?,
            };
            if entries.insert(name.clone(), value).is_some() {
                let why = why.as_ref().or(doubts.get(&name)).cloned();
                return Err(why.map_or(Stop::Error("two elements have the same key"), Stop::Unknown));
            }
            doubts.extend(why.map(|why| (name, why)));
        }
        Ok(Term::sparse(Term::object(entries), doubts))
    }

    fn doubtful(&self, why: &Unknown) -> Term {
        self.raise(Doubt::Unknown);
        why.clone().into()
    }

    /// Whether the turn gives its own value, and is left out only if that is null.
    fn keeps_unless_null(&self, each: &For, turn: &Scope<'_>) -> bool {
        let is_own = |expr: &Expr| matches!(&expr.kind, ExprKind::Reference(own) if own.root == each.head.value && own.accesses.is_empty());
        let mut tests: Vec<&Expr> = each.condition.iter().collect();
        while let Some(test) = tests.pop().filter(|_| is_own(&each.value)) {
            match &test.kind {
                ExprKind::Binary(BinaryOperator::And, operands) => tests.extend(operands.iter()),
                ExprKind::Binary(BinaryOperator::NotEq, operands) if matches!(&**operands, [left, Expr { kind: ExprKind::Null, .. }] if is_own(left)) =>
                    {}
                _ => match self.observed(|| self.evaluate(test, turn)) {
                    (Ok(Term::Bool(true)), Doubt::None) => {}
                    _ => return false,
                },
            }
        }
        is_own(&each.value)
    }
}
