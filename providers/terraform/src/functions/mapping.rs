//! Functions of maps and objects.

use std::collections::BTreeMap;

use crate::syntax::Name;
use crate::term::{Mapping, MappingKind, Outcome, SequenceKind, Stop, Term, unify};

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    Ok(Some(match (name, arguments) {
        ("keys", [map]) => column(map.mapping()?, |(key, _)| key.clone().into())?,
        ("values", [map]) => column(map.mapping()?, |(_, value)| value.clone())?,
        ("lookup", [map, key]) => map.mapping().and_then(|_| map.index(key))?,
        ("lookup", [map, key, default]) => lookup(map.at_least(key)?.mapping()?, &key.string()?, default)?,
        ("merge", _) => merge(arguments)?,
        ("transpose", [map]) => transpose(map.mapping()?)?,
        ("zipmap", [keys, values]) => {
            let (keys, values) = (keys.sequence()?, values.sequence()?);
            if keys.len()? != values.len()? {
                return Err(Stop::Error("the keys and the values differ in number"));
            }
            let keys = keys.ordered()?.iter().map(Term::string).collect::<Outcome<Vec<_>>>()?;
            let kind =
                if values.kind == SequenceKind::Tuple { MappingKind::Object } else { MappingKind::Map };
            Term::mapping_of(
                kind,
                keys.into_iter().zip(values.indexed()?.iter().cloned()).collect::<BTreeMap<_, _>>(),
            )
        }
        _ => return Ok(None),
    }))
}

fn column(map: &Mapping, pick: impl Fn((&Name, &Term)) -> Term) -> Outcome {
    let items = map.entries().iter().map(pick);
    match map.kind {
        MappingKind::Object => Ok(Term::tuple(items)),
        MappingKind::Map | MappingKind::Untyped => Ok(Term::list(items)),
        MappingKind::Block => Err(Stop::unknown("the provider completes the block during apply")),
    }
}

fn lookup(map: &Mapping, key: &str, default: &Term) -> Outcome {
    if let Some(found) = map.get(key)? {
        return Ok(found.clone());
    }
    // A map's default takes the type of its elements.
    Ok(match (map.kind, map.entries().values().next(), default) {
        (MappingKind::Map, Some(Term::String(_)), Term::Number(_) | Term::Bool(_)) => {
            default.string()?.into()
        }
        (MappingKind::Map, Some(Term::Number(_)), Term::String(_)) => Term::Number(default.number()?),
        (MappingKind::Map, Some(model @ (Term::Sequence(_) | Term::Mapping(_))), _) => {
            unify(vec![model.clone(), default.clone()])
                .ok()
                .and_then(|mut both| both.pop())
                .unwrap_or(default.clone())
        }
        _ => default.clone(),
    })
}

fn merge(given: &[Term]) -> Outcome {
    let given: Vec<_> = given.iter().filter(|map| **map != Term::Null).collect();
    let maps = given.iter().map(|map| map.whole().mapping()).collect::<Outcome<Vec<_>>>()?;
    let kind = if maps.iter().any(|map| map.kind == MappingKind::Block) {
        MappingKind::Block
    } else if !maps.is_empty() && maps.iter().all(|map| map.kind == MappingKind::Map) {
        MappingKind::Map
    } else {
        MappingKind::Object
    };
    let (mut merged, mut doubts) = (BTreeMap::new(), BTreeMap::new());
    for (term, map) in given.iter().zip(maps) {
        for (key, value) in map.entries() {
            let (earlier, was_sure) =
                (merged.insert(key.clone(), value.clone()), doubts.remove(key).is_none());
            let Some(why) = term.doubt_of(&key.clone().into()) else { continue };
            // If the key is absent here, the earlier value stays.
            if earlier.as_ref().is_some_and(|earlier| *earlier != Term::Null) {
                merged.insert(key.clone(), why.clone().into());
            }
            if earlier.is_none() || !was_sure {
                doubts.insert(key.clone(), why.clone());
            }
        }
    }
    Ok(Term::sparse(Term::mapping_of(kind, merged), doubts))
}

fn transpose(map: &Mapping) -> Outcome {
    let mut transposed: BTreeMap<Name, Vec<Term>> = BTreeMap::new();
    for (key, list) in map.entries() {
        for item in list.sequence()?.items() {
            transposed.entry(item.string()?).or_default().push(key.clone().into());
        }
    }
    Ok(Term::mapping_of(MappingKind::Map, transposed.into_iter().map(|(key, list)| (key, Term::list(list)))))
}
