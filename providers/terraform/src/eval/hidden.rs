//! Expressions of which only the references are known, for want of sources.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_records::{Part, Symbol};

use super::Evaluator;
use super::scope::Scope;
use crate::syntax::Reference;
use crate::term::{Outcome, Stop, Term};

impl Evaluator {
    /// The one symbol that the expression must have been computed from, if its references leave only one.
    pub(super) fn hidden(&self, references: &[Reference], scope: &Scope<'_>) -> Outcome {
        let unseen =
            |what: &str| Stop::unknown(format!("its expression {what}, and only the sources show it"));
        let (mut candidates, mut joins_a_list) = (BTreeSet::new(), false);
        for reference in references {
            let value =
                self.reference(reference, scope).map_err(|stop| Stop::Unknown(stop.into_unknown()))?;
            if is_list_input(reference, &value) {
                joins_a_list = true;
            } else if may_switch(reference, &value) {
                return Err(unseen("may choose between values"));
            }
            self.spend_on(&value)?;
            collect_symbols(&value, &mut candidates)?;
        }
        match (candidates.pop_first(), candidates.is_empty()) {
            // As in `concat(var.ranges, [address])`: the symbol is one element, and the rest stays unknown.
            (Some(only), true) if joins_a_list => {
                let rest = unseen("takes elements from a variable").into_unknown();
                Ok(Term::tuple(vec![rest.into(), Term::Derived(Arc::new(only))]))
            }
            (Some(only), true) => Ok(Term::Derived(Arc::new(only))),
            (Some(_), false) => Err(unseen("refers to several values that are known only after apply")),
            (None, _) => Err(unseen("is not a constant")),
        }
    }
}

fn is_list_input(reference: &Reference, value: &Term) -> bool {
    let is_text = |item: &Term| matches!(item, Term::String(_));
    &*reference.root == "var"
        && matches!(value, Term::Sequence(list) if !list.items().is_empty() && list.items().iter().all(is_text))
}

/// Whether a known value could be the condition of `flag ? symbol : null`. In a plan, a null that leaves an
/// attribute to the provider looks just like the symbol.
fn may_switch(reference: &Reference, value: &Term) -> bool {
    let is_input = &*reference.root == "var"
        || reference.static_path().iter().map(|step| &**step).take(2).eq(["each", "value"]);
    matches!(value, Term::Null | Term::Bool(_)) || (is_input && value.is_known())
}

fn collect_symbols(value: &Term, found: &mut BTreeSet<Symbol>) -> Outcome<()> {
    match value {
        _ if value.is_known() => {}
        Term::Pending(pending) => found.extend([pending.symbol.clone()]),
        Term::Derived(symbol) => found.extend([Symbol::clone(symbol)]),
        Term::Encoded(_, inner) => collect_symbols(inner, found)?,
        Term::Sequence(sequence) => {
            sequence.items().iter().try_for_each(|item| collect_symbols(item, found))?
        }
        Term::Mapping(mapping) => {
            mapping.entries().values().try_for_each(|entry| collect_symbols(entry, found))?
        }
        Term::Template(parts) => {
            for part in parts.iter() {
                match part {
                    Part::Text(_) => {}
                    Part::Symbol(symbol) => found.extend([symbol.clone()]),
                    Part::Unknown(unknown) => return Err(Stop::Unknown(unknown.clone())),
                }
            }
        }
        _ => return Err(Stop::Unknown(value.obstacle())),
    }
    Ok(())
}
