//! Logic, comparison and arithmetic.

use std::cmp::Ordering;

use crate::term::{Outcome, Term};

const LONGEST_RANGE: i64 = 10_000;

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    let arithmetic = |a: &Term, b: &Term, work: fn(i64, i64) -> Option<i64>| -> Outcome {
        work(a.integer()?, b.integer()?)
            .map(Term::Integer)
            .ok_or_else(|| "it overflows, or divides by zero".into())
    };
    Ok(Some(match (name, arguments) {
        ("true" | "false", []) => (name == "true").into(),
        ("null", []) => Term::Null,
        ("not", [flag]) => (!flag.flag()?).into(),
        ("equals", [a, b]) => a.equals(b)?.into(),
        ("less", [a, b]) => compare(a, b)?.is_lt().into(),
        ("lessorequals", [a, b]) => compare(a, b)?.is_le().into(),
        ("greater", [a, b]) => compare(a, b)?.is_gt().into(),
        ("greaterorequals", [a, b]) => compare(a, b)?.is_ge().into(),
        ("bool", [Term::Integer(number)]) => (*number != 0).into(),
        ("bool", [text @ Term::Text(_)]) => {
            Term::Bool(text.text()?.to_lowercase().parse().map_err(|_| text.unfit("a boolean"))?)
        }
        ("bool", [flag]) => flag.flag()?.into(),
        ("int", [text @ Term::Text(_)]) => {
            Term::Integer(text.text()?.trim().parse().map_err(|_| text.unfit("an integer"))?)
        }
        ("int", [number]) => Term::Integer(number.integer()?),
        ("float", [number]) => {
            Term::Float(super::text::plain(number)?.parse().map_err(|_| number.unfit("a number"))?)
        }
        ("add", [a, b]) => arithmetic(a, b, i64::checked_add)?,
        ("sub", [a, b]) => arithmetic(a, b, i64::checked_sub)?,
        ("mul", [a, b]) => arithmetic(a, b, i64::checked_mul)?,
        ("div", [a, b]) => arithmetic(a, b, i64::checked_div)?,
        ("mod", [a, b]) => arithmetic(a, b, i64::checked_rem)?,
        ("min" | "max", [first, ..]) => {
            let all = first
                .items()
                .unwrap_or(arguments)
                .iter()
                .map(Term::integer)
                .collect::<Outcome<Vec<_>>>()?
                .into_iter();
            Term::Integer(if name == "min" { all.min() } else { all.max() }.ok_or("it is given no number")?)
        }
        ("range", [start, count]) => match (start.integer()?, count.integer()?) {
            (start, count @ 0..=LONGEST_RANGE) => {
                Term::list((start..start.saturating_add(count)).map(Term::Integer))
            }
            _ => return Err("its range is too long".into()),
        },
        _ => return Ok(None),
    }))
}

/// Strings compare as in a dictionary, where a small letter comes just before its capital.
fn compare(a: &Term, b: &Term) -> Outcome<Ordering> {
    if let Term::Text(_) = a {
        let (a, b) = (a.known_text()?, b.known_text()?);
        return Ok(a.to_lowercase().cmp(&b.to_lowercase()).then_with(|| b.cmp(a)));
    }
    Ok(a.integer()?.cmp(&b.integer()?))
}
