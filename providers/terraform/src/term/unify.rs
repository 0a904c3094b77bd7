//! Brings several values to one type.

use super::{MappingKind, Order, Outcome, SequenceKind, Stop, Term, Type};

/// Converts values as Terraform does the elements of a list, or the results of a conditional.
///
/// It works on the values rather than on their types, since we do not know the types of all.
pub(crate) fn unify(mut values: Vec<Term>) -> Outcome<Vec<Term>> {
    let mut typed: Vec<&mut Term> = values
        .iter_mut()
        .filter(|value| {
            !matches!(
                value,
                Term::Null | Term::Sparse(_) | Term::Pending(_) | Term::Derived(_) | Term::Unknown(_)
            )
        })
        .collect();
    let all = |fits: fn(&Term) -> bool| typed.iter().all(|value| fits(value));
    let unified = if typed.len() < 2
        || all(|value| matches!(value, Term::Number(_)))
        || all(|value| matches!(value, Term::Bool(_)))
    {
        return Ok(values);
    } else if all(|value| matches!(value, Term::Sequence(_))) {
        unify_sequences(&typed)?
    } else if all(|value| matches!(value, Term::Mapping(_))) {
        unify_mappings(&typed)?
    } else if all(|value| matches!(value, Term::Number(_) | Term::Bool(_))) {
        // Only a string would unite numbers with booleans, and one of the unknown values may be that.
        let unknown = values.iter().find(|value| !value.is_known());
        return Err(unknown.map_or(Stop::Error("the values have no type in common"), |value| {
            Stop::Unknown(value.obstacle())
        }));
    } else {
        typed.iter().map(|value| Type::String.convert(value)).collect::<Outcome<_>>()?
    };
    typed.iter_mut().zip(unified).for_each(|(value, unified)| **value = unified);
    Ok(values)
}

fn unify_sequences(values: &[&mut Term]) -> Outcome<Vec<Term>> {
    let sequences = values.iter().map(|value| value.sequence()).collect::<Outcome<Vec<_>>>()?;
    let has = |kind| sequences.iter().any(|sequence| sequence.kind == kind);
    let is_list = has(SequenceKind::List) || has(SequenceKind::Untyped);
    let rows: Vec<Vec<Term>> = sequences.iter().map(|sequence| sequence.items().to_vec()).collect();
    let is_tuple = !is_list
        && !has(SequenceKind::Set)
        && rows.windows(2).all(|pair| matches!(pair, [a, b] if a.len() == b.len()));
    let is_set = !is_list && has(SequenceKind::Set);

    let rows = if is_tuple && sequences.iter().all(|sequence| sequence.order == Order::Exact) {
        unify_columns(rows)?
    } else {
        unify_cells(rows)?
    };
    let kind = if is_tuple { SequenceKind::Tuple } else { SequenceKind::List };
    let rebuilt = sequences.iter().zip(rows).map(|(sequence, items)| {
        if is_set { Term::set(items) } else { Term::sequence_of(kind, sequence.order, items) }
    });
    Ok(rebuilt.collect())
}

fn unify_mappings(values: &[&mut Term]) -> Outcome<Vec<Term>> {
    let mappings = values.iter().map(|value| value.mapping()).collect::<Outcome<Vec<_>>>()?;
    // What comes from a provider has a type that we cannot see, and converting it could only go wrong.
    if mappings.iter().any(|mapping| matches!(mapping.kind, MappingKind::Untyped | MappingKind::Block)) {
        return Ok(values.iter().map(|value| Term::clone(value)).collect());
    }
    let is_object = mappings.iter().all(|mapping| mapping.kind == MappingKind::Object)
        && mappings
            .windows(2)
            .all(|pair| matches!(pair, [a, b] if a.entries().keys().eq(b.entries().keys())));
    let rows = mappings.iter().map(|mapping| mapping.entries().values().cloned().collect()).collect();
    let (kind, rows) = if is_object {
        (MappingKind::Object, unify_columns(rows)?)
    } else {
        (MappingKind::Map, unify_cells(rows)?)
    };
    let rebuilt = mappings
        .iter()
        .zip(rows)
        .map(|(old, row)| Term::mapping_of(kind, old.entries().keys().cloned().zip(row)));
    Ok(rebuilt.collect())
}

/// Gives each position of equally long rows a type of its own.
fn unify_columns(mut rows: Vec<Vec<Term>>) -> Outcome<Vec<Vec<Term>>> {
    for position in 0..rows.first().map_or(0, Vec::len) {
        let column = unify(rows.iter().filter_map(|row| row.get(position).cloned()).collect())?;
        rows.iter_mut()
            .filter_map(|row| row.get_mut(position))
            .zip(column)
            .for_each(|(cell, value)| *cell = value);
    }
    Ok(rows)
}

/// Gives every cell of every row the same type.
fn unify_cells(mut rows: Vec<Vec<Term>>) -> Outcome<Vec<Vec<Term>>> {
    let cells = unify(rows.concat())?;
    rows.iter_mut().flatten().zip(cells).for_each(|(cell, value)| *cell = value);
    Ok(rows)
}
