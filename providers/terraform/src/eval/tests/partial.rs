//! Knowing less may make an answer unknown, but never different.
//!
//! Each recorded expression is evaluated again with one of its parts unknown, for every part in turn.

use willjoin_records::{Part, Value};

use super::console::{answers, evaluator, expression};
use crate::eval::scope::Scope;
use crate::syntax::{Access, Expr, ExprKind, Segment, native};
use crate::term::{Order, Term};

/// Makes the part at `position`, counted in preorder, unknown. False if there are fewer parts.
fn hide(expr: &mut Expr, position: &mut usize) -> bool {
    let Some(rest) = position.checked_sub(1) else {
        expr.kind = ExprKind::Hidden(Vec::new());
        return true;
    };
    *position = rest;
    parts(expr).into_iter().any(|part| hide(part, position))
}

fn parts(expr: &mut Expr) -> Vec<&mut Expr> {
    fn keys(accesses: &mut [Access]) -> impl Iterator<Item = &mut Expr> {
        accesses
            .iter_mut()
            .filter_map(|access| if let Access::Index(key) = access { Some(key) } else { None })
    }
    match &mut expr.kind {
        ExprKind::Tuple(items) => items.iter_mut().collect(),
        ExprKind::Object(entries) => entries.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
        ExprKind::Reference(reference) => keys(&mut reference.accesses).collect(),
        ExprKind::Traversal(subject, accesses) => keys(accesses).chain([&mut **subject]).collect(),
        ExprKind::Call(call) => call.arguments.iter_mut().collect(),
        ExprKind::Conditional(operands) => operands.iter_mut().collect(),
        ExprKind::Unary(_, operand) => vec![operand],
        ExprKind::Binary(_, operands) => operands.iter_mut().collect(),
        ExprKind::For(each) => {
            let each = &mut **each;
            each.key
                .iter_mut()
                .chain(&mut each.condition)
                .chain([&mut each.value, &mut each.head.collection])
                .collect()
        }
        ExprKind::Template(segments) => segments
            .iter_mut()
            .filter_map(|segment| match segment {
                Segment::Text(_) => None,
                Segment::Interpolation(value) | Segment::If(value, ..) => Some(value),
                Segment::For(head, _) => Some(&mut head.collection),
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether the true value is one that the partial one allows. The unknown part's type may have converted others.
fn allows(partial: &Term, truth: &Value) -> bool {
    match (partial, truth) {
        (Term::Unknown(_), _) | (Term::Encoded(..), Value::String(_)) | (Term::Null, Value::Null) => true,
        (Term::Template(parts), Value::String(text)) => {
            parts.iter().all(|part| !matches!(part, Part::Text(known) if !text.contains(&**known)))
        }
        (Term::Sequence(list), Value::List(items)) if list.order == Order::Exact => {
            list.items().len() == items.len() && list.items().iter().zip(items).all(|(a, b)| allows(a, b))
        }
        (Term::Sequence(list), Value::List(items)) => {
            list.len().map_or(true, |length| length == items.len())
                && list.items().iter().all(|a| items.iter().any(|b| allows(a, b)))
                && items.iter().all(|b| list.items().iter().any(|a| allows(a, b)))
        }
        (Term::Mapping(map), Value::Object(entries)) => {
            map.entries().len() == entries.keys().count()
                && map.entries().iter().all(|(key, a)| entries.get(key).is_some_and(|b| allows(a, b)))
        }
        _ => partial
            .string()
            .is_ok_and(|text| Term::from_json(truth).string().is_ok_and(|truth| truth == text)),
    }
}

#[test]
fn an_unknown_part_never_changes_an_answer() {
    let evaluator = evaluator();
    let root = evaluator.frame("").unwrap();
    let (mut tried, mut wrong) = (0, Vec::new());
    for answer in answers() {
        let Some(truth) = answer.get("value") else { continue };
        let whole = native::expression(expression(&answer), 1).unwrap();
        for position in 1.. {
            let mut partial = whole.clone();
            if !hide(&mut partial, &mut { position }) {
                break;
            }
            tried += 1;
            match evaluator.evaluate(&partial, &Scope::of(&root)) {
                Ok(value) if allows(&value, truth) => {}
                other => wrong.push(format!(
                    "{}, part {position}: {:?}",
                    expression(&answer),
                    other.map(|value| value.to_value(None))
                )),
            }
        }
    }
    println!("{tried} partly unknown expressions");
    assert!(tried > 1000 && wrong.is_empty(), "{}", wrong.join("\n"));
}
