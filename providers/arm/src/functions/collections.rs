//! Functions of arrays and objects. Some of them take strings too.

use std::sync::Arc;

use crate::term::{Outcome, Term};

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    let lists =
        || Ok::<_, Arc<str>>(arguments.iter().map(Term::items).collect::<Outcome<Vec<_>>>()?.concat());
    Ok(Some(match (name, arguments) {
        ("createarray", _) => Term::list(arguments.to_vec()),
        ("createobject", _) => {
            let entry = |pair: &[Term]| match pair {
                [key, value] => Ok((key.text()?.to_owned(), value.clone())),
                _ => Err("a key has no value".into()),
            };
            Term::object(arguments.chunks(2).map(entry).collect::<Outcome<Vec<_>>>()?)
        }
        ("array", [list @ Term::List(_)]) => list.clone(),
        ("array", [one]) => Term::list([one.clone().usable()?]),
        ("coalesce", _) => arguments.iter().find(|own| **own != Term::Null).cloned().unwrap_or_default(),
        ("concat", [Term::List(_), ..]) => Term::list(lists()?),
        ("flatten", [all]) => {
            Term::list(all.items()?.iter().map(Term::items).collect::<Outcome<Vec<_>>>()?.concat())
        }
        ("empty", [Term::Null]) => true.into(),
        ("empty", [Term::Text(text)]) => text.is_empty().into(),
        ("empty", [Term::Object(own)]) if own.answer.is_some() => false.into(),
        ("empty", [value]) => (length(value)? == 0).into(),
        ("length", [value]) => length(value)?.into(),
        ("first" | "last", [Term::Text(text)]) => {
            String::from_iter(if name == "first" { text.chars().next() } else { text.chars().last() }).into()
        }
        ("first", [list]) => list.items()?.first().cloned().unwrap_or_default(),
        ("last", [list]) => list.items()?.last().cloned().unwrap_or_default(),
        ("take" | "skip", [value, count]) => {
            let count = usize::try_from(count.integer()?).unwrap_or(0);
            let (skipped, taken) = if name == "skip" { (count, usize::MAX) } else { (0, count) };
            match value {
                Term::Text(text) => String::from_iter(text.chars().skip(skipped).take(taken)).into(),
                list => Term::list(list.items()?.iter().skip(skipped).take(taken).cloned()),
            }
        }
        ("contains", [list @ Term::List(_), item]) => holds(list.items()?, item)?.into(),
        ("contains", [Term::Object(object), key]) => match object.get(key.text()?) {
            None if object.answer.is_some() => return Err("it tests what only the deployment settles".into()),
            found => found.is_some().into(),
        },
        ("indexof" | "lastindexof", [list @ Term::List(_), item]) => {
            let found = list.items()?.iter().map(|own| own.equals(item)).collect::<Outcome<Vec<_>>>()?;
            let position = if name == "indexof" {
                found.iter().position(|own| *own)
            } else {
                found.iter().rposition(|own| *own)
            };
            position.map_or(Term::Integer(-1), Term::from)
        }
        ("indexfromend" | "tryindexfromend", [list, back]) => {
            let back = usize::try_from(back.integer()?).ok().and_then(|own| own.checked_sub(1));
            let found = back
                .and_then(|own| list.items().map(|all| all.iter().rev().nth(own)).transpose())
                .transpose()?;
            found
                .cloned()
                .or((name == "tryindexfromend").then_some(Term::Null))
                .ok_or("its index is out of range")?
        }
        ("union" | "distinct", [Term::List(_), ..]) => distinct(lists()?),
        ("union", _) => merged(arguments, true)?,
        ("shallowmerge", [all]) => merged(all.items()?, false)?,
        ("intersection", [first @ Term::List(_), others @ ..]) => {
            let is_shared = |item: &Term| {
                others.iter().try_fold(true, |all, own| Ok::<_, Arc<str>>(all && holds(own.items()?, item)?))
            };
            let shared = first.items()?.iter().map(|item| Ok(is_shared(item)?.then(|| item.clone())));
            distinct(shared.collect::<Outcome<Vec<_>>>()?.into_iter().flatten().collect())
        }
        ("intersection", [first, others @ ..]) => {
            let others = others.iter().map(Term::fields).collect::<Outcome<Vec<_>>>()?;
            Term::object(
                first
                    .fields()?
                    .entries
                    .iter()
                    .filter(|(key, value)| others.iter().all(|own| own.get(key) == Some(value)))
                    .cloned(),
            )
        }
        ("items", [object]) => Term::list(
            sorted(object)?
                .into_iter()
                .map(|(key, value)| Term::object([("key", Term::Text(key)), ("value", value)])),
        ),
        ("objectkeys", [object]) => Term::list(sorted(object)?.into_iter().map(|(key, _)| Term::Text(key))),
        _ => return Ok(None),
    }))
}

fn length(value: &Term) -> Outcome<usize> {
    match value {
        Term::Text(_) => Ok(value.known_text()?.chars().count()),
        Term::Object(object) if object.answer.is_none() => Ok(object.entries.len()),
        list => Ok(list.items()?.len()),
    }
}

fn holds(list: &[Term], item: &Term) -> Outcome<bool> {
    let answers: Vec<_> = list.iter().map(|own| own.equals(item)).collect();
    if answers.contains(&Ok(true)) { Ok(true) } else { answers.into_iter().try_fold(false, |_, own| own) }
}

/// Late values that may turn out equal are both kept.
fn distinct(all: Vec<Term>) -> Term {
    let mut seen = std::collections::HashSet::new();
    Term::list(all.into_iter().filter(|item| crate::json::print(item).map_or(true, |text| seen.insert(text))))
}

fn sorted(object: &Term) -> Outcome<Vec<(Arc<str>, Term)>> {
    let mut entries = object.fields()?.entries.clone();
    entries.sort_by_cached_key(|(key, _)| key.to_uppercase());
    Ok(entries)
}

/// A deep merge joins objects within objects, replaces arrays, and ignores a later null.
fn merged(objects: &[Term], is_deep: bool) -> Outcome {
    let mut all: Vec<(Arc<str>, Term)> = Vec::new();
    for object in objects.iter().filter(|own| **own != Term::Null) {
        for (key, value) in &object.fields()?.entries {
            let Some(held) = all.iter_mut().find(|(own, _)| own.eq_ignore_ascii_case(key)) else {
                all.push((key.clone(), value.clone()));
                continue;
            };
            *held = match (&held.1, value) {
                (_, Term::Null) if is_deep => continue,
                (Term::Object(_) | Term::Unknown(_), Term::Object(_)) if is_deep => {
                    (key.clone(), Term::settled(merged(&[held.1.clone(), value.clone()], true)))
                }
                _ => (key.clone(), value.clone()),
            };
        }
    }
    Ok(Term::object(all))
}

/// `apply` calls the lambda at a position among the function's arguments.
pub(crate) fn with_lambda(name: &str, values: &[Term], apply: &dyn Fn(usize, &[Term]) -> Outcome) -> Outcome {
    let (subject, second) = (values.first().unwrap_or(&Term::Null), values.get(1));
    if name == "mapvalues" {
        let entries = subject.fields()?.entries.iter();
        return Ok(Term::object(
            entries.map(|(key, value)| (key.clone(), Term::settled(apply(1, std::slice::from_ref(value))))),
        ));
    }
    let items = subject.items()?;
    let each = |position| {
        items
            .iter()
            .enumerate()
            .map(move |(index, item)| (item, apply(position, &[item.clone(), index.into()])))
    };
    Ok(match name {
        "map" => Term::list(each(1).map(|(_, result)| Term::settled(result))),
        "filter" => {
            let kept = each(1).map(|(item, test)| Ok(test?.flag()?.then(|| item.clone())));
            Term::list(kept.collect::<Outcome<Vec<_>>>()?.into_iter().flatten())
        }
        "reduce" => {
            let mut steps = items.iter().enumerate();
            steps.try_fold(second.cloned().unwrap_or_default(), |so_far, (index, item)| {
                apply(2, &[so_far, item.clone(), index.into()])
            })?
        }
        "sort" => {
            let mut sorted: Vec<Term> = Vec::new();
            for item in items {
                let later = sorted
                    .iter()
                    .map(|own| apply(1, &[item.clone(), own.clone()])?.flag())
                    .collect::<Outcome<Vec<_>>>()?;
                sorted.insert(later.iter().position(|own| *own).unwrap_or(sorted.len()), item.clone());
            }
            Term::list(sorted)
        }
        _ => {
            let mut groups: Vec<(String, Vec<Term>)> = Vec::new();
            for (item, key) in each(1) {
                let key = key?.text()?.to_owned();
                let value = if values.len() > 2 {
                    Term::settled(apply(2, std::slice::from_ref(item)))
                } else {
                    item.clone()
                };
                match groups.iter_mut().find(|(own, _)| own.eq_ignore_ascii_case(&key)) {
                    Some((_, group)) if name == "groupby" => group.push(value),
                    Some(_) => return Err("it gives a key twice".into()),
                    None => groups.push((key, vec![value])),
                }
            }
            let value = |mut group: Vec<Term>| {
                if name == "groupby" { Term::list(group) } else { group.pop().unwrap_or_default() }
            };
            Term::object(groups.into_iter().map(|(key, group)| (key, value(group))))
        }
    })
}
