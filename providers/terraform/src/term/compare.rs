//! Equality, which may be undecided, and the order of a set's elements.

use std::cmp::Ordering;

use willjoin_records::{Encoding, Part};

use super::{Mapping, MappingKind, Order, Sequence, SequenceKind, Term};

/// Terraform's `==`. `None` when the answer awaits apply.
pub(crate) fn equals(a: &Term, b: &Term) -> Option<bool> {
    match (a, b) {
        (Term::Unknown(_) | Term::Derived(_), _) | (_, Term::Unknown(_) | Term::Derived(_)) => None,
        (Term::Sparse(_), other) | (other, Term::Sparse(_)) => (*other == Term::Null).then_some(false),
        (Term::Pending(pending), other) | (other, Term::Pending(pending)) => pending.equals(other),
        (Term::Template(parts), other) | (other, Term::Template(parts)) if other.is_settled() => {
            if let Term::String(text) = other {
                could_spell(parts, text)
            } else {
                Some(false)
            }
        }
        (Term::Template(a), Term::Template(b)) => {
            (a == b && !a.iter().any(|part| matches!(part, Part::Unknown(_)))).then_some(true)
        }
        (Term::Encoded(encoding, inner), other) | (other, Term::Encoded(encoding, inner)) => match other {
            Term::String(text) if text.is_empty() && *encoding == Encoding::Base64 => equals(inner, other),
            Term::String(text) => text.is_empty().then_some(false),
            _ => other.is_settled().then_some(false),
        },
        (Term::Sequence(a), Term::Sequence(b)) => sequences(a, b),
        (Term::Mapping(a), Term::Mapping(b)) => mappings(a, b),
        _ => Some(a == b),
    }
}

/// `Some(false)` if the template's own text rules the string out.
fn could_spell(parts: &[Part], text: &str) -> Option<bool> {
    let fits = parts.iter().enumerate().all(|(position, part)| match part {
        Part::Text(known) if position == 0 => text.starts_with(&**known),
        Part::Text(known) if position + 1 == parts.len() => text.ends_with(&**known),
        Part::Text(known) => text.contains(&**known),
        _ => true,
    });
    (!fits).then_some(false)
}

/// Collections of different types are never equal, so `var.list == []` is false even for an empty list.
fn sequences(a: &Sequence, b: &Sequence) -> Option<bool> {
    let kinds_agree = match (a.kind, b.kind) {
        (x, y) if x == y => Some(true),
        (SequenceKind::Untyped, _) | (_, SequenceKind::Untyped) => None,
        _ => return Some(false),
    };
    if a.items().is_empty() != b.items().is_empty() || a.len().ok()? != b.len().ok()? {
        return Some(false);
    }
    // Known sets are sorted alike, even where that is not Terraform's order.
    let is_sorted = |set: &Sequence| set.kind == SequenceKind::Set && set.items().iter().all(Term::is_known);
    let lines_up = |sequence: &Sequence| sequence.order == Order::Exact || is_sorted(sequence);
    if !lines_up(a) || !lines_up(b) {
        return None;
    }
    all(a.items().iter().zip(b.items()).map(|(a, b)| equals(a, b)).chain([kinds_agree]))
}

fn mappings(a: &Mapping, b: &Mapping) -> Option<bool> {
    let kinds_agree = match (a.kind, b.kind) {
        (MappingKind::Block, _) | (_, MappingKind::Block) => return None,
        (x, y) if x == y => Some(true),
        (MappingKind::Untyped, _) | (_, MappingKind::Untyped) => None,
        _ => return Some(false),
    };
    if !a.entries().keys().eq(b.entries().keys()) {
        return Some(false);
    }
    all(a.entries().values().zip(b.entries().values()).map(|(a, b)| equals(a, b)).chain([kinds_agree]))
}

fn all(mut verdicts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut is_decided = true;
    let differs = verdicts.any(|verdict| {
        is_decided &= verdict.is_some();
        verdict == Some(false)
    });
    if differs { Some(false) } else { is_decided.then_some(true) }
}

/// A total order that agrees with Terraform's for strings, numbers and booleans. Unknown leaves all tie.
pub(super) fn set_order(a: &Term, b: &Term) -> Ordering {
    let rank = |term: &Term| match term {
        Term::Bool(_) => 0,
        Term::Number(_) => 1,
        Term::String(_) => 2,
        Term::Sequence(_) => 3,
        Term::Mapping(_) => 4,
        Term::Null => 6,
        _ => 5,
    };
    match (a, b) {
        (Term::Bool(a), Term::Bool(b)) => a.cmp(b),
        (Term::Number(a), Term::Number(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
        (Term::String(a), Term::String(b)) => a.cmp(b),
        (Term::Sequence(a), Term::Sequence(b)) => {
            let (a, b) = (a.items(), b.items());
            a.len().cmp(&b.len()).then_with(|| first_difference(a.iter().zip(b)))
        }
        (Term::Mapping(a), Term::Mapping(b)) => {
            let (a, b) = (a.entries(), b.entries());
            a.keys().cmp(b.keys()).then_with(|| first_difference(a.values().zip(b.values())))
        }
        _ => rank(a).cmp(&rank(b)),
    }
}

fn first_difference<'a>(pairs: impl Iterator<Item = (&'a Term, &'a Term)>) -> Ordering {
    pairs.map(|(a, b)| set_order(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}
