//! Matches the elements of a planned collection to those that the configuration writes.
//!
//! A plan reorders sets, and does not say which collections are sets. So elements are matched by their known
//! fields, and by position only among those that the plan cannot tell apart.

use willjoin_records::{Part, Value};

use crate::term::{MappingKind, Term};

/// Where a planned element comes from.
#[derive(Clone)]
pub(super) enum Source {
    /// Positions in the configuration. A placeholder stands for any number of them.
    These(Vec<usize>),
    Unclear,
}

/// Planned elements that are all alike.
struct Group<'a> {
    element: &'a Value,
    members: Vec<usize>,
    /// The written elements that do not contradict them.
    fitting: Vec<usize>,
    claimed: Option<Vec<usize>>,
}

/// Finds each planned element's source. `None` if even their number is in doubt.
///
/// `is_complete` says that `written` holds every element, which an outline does not.
pub(super) fn assign(planned: &[Value], written: &[Term], is_complete: bool) -> Option<Vec<Source>> {
    let mut groups = group(planned, written);
    // A placeholder fits anything, so it chooses last.
    groups.sort_by_key(|group| is_placeholder(group.element));
    let mut is_free = vec![true; written.len()];
    let free = |positions: &[usize], is_free: &[bool]| -> Vec<usize> {
        positions.iter().copied().filter(|position| is_free.get(*position) == Some(&true)).collect()
    };

    // Each claim narrows the others' choice, so go round until none is left to make.
    let mut progressed = true;
    while std::mem::take(&mut progressed) {
        for group in groups.iter_mut().filter(|group| group.claimed.is_none()) {
            let mut candidates = free(&group.fitting, &is_free);
            let first = candidates.first().and_then(|position| written.get(*position));
            if group.element.is_known() && candidates.iter().all(|position| written.get(*position) == first) {
                candidates.truncate(group.members.len());
            }
            if candidates.len() == group.members.len() {
                for position in &candidates {
                    is_free.get_mut(*position).into_iter().for_each(|slot| *slot = false);
                }
                group.claimed = Some(candidates);
                progressed = true;
            }
        }
    }

    let left = free(&(0..written.len()).collect::<Vec<_>>(), &is_free);
    let mut open: Vec<&mut Group<'_>> = groups.iter_mut().filter(|group| group.claimed.is_none()).collect();
    if let ([last], true) = (open.as_mut_slice(), is_complete) {
        // The provider respelled a field, or one element stands for several that differ only in their holes.
        let is_respelled = free(&last.fitting, &is_free) == last.fitting && left.len() == last.members.len();
        let is_merged = left.len() > last.members.len()
            && free(&last.fitting, &is_free) == left
            && !last.element.is_known();
        if is_respelled || is_merged || is_placeholder(last.element) {
            last.claimed = Some(left.clone());
            open.clear();
        }
    }

    let unmatched: usize = open.iter().map(|group| group.members.len()).sum();
    let has_open_holes = open.iter().any(|group| !group.element.is_known());
    // Two groups wanted the same element, so whichever came first may have been wrong to take it.
    let is_contested =
        open.iter().any(|group| !group.fitting.is_empty() && free(&group.fitting, &is_free).is_empty());
    let has_open_placeholder = open.iter().any(|group| is_placeholder(group.element))
        || (is_contested && planned.iter().any(is_placeholder));
    if has_open_placeholder || (has_open_holes && left.len() > unmatched) {
        return None;
    }
    Some(if is_contested { vec![Source::Unclear; planned.len()] } else { spread(&groups, planned.len()) })
}

fn group<'a>(planned: &'a [Value], written: &[Term]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group<'a>> = Vec::new();
    for (position, element) in planned.iter().enumerate() {
        if let Some(group) = groups.iter_mut().find(|group| is_alike(group.element, element)) {
            group.members.push(position);
            continue;
        }
        let fitting =
            written.iter().enumerate().filter(|(_, term)| fits(element, term)).map(|(index, _)| index);
        groups.push(Group { element, members: vec![position], fitting: fitting.collect(), claimed: None });
    }
    groups
}

/// Equality, with the field that most often differs tried first.
fn is_alike(a: &Value, b: &Value) -> bool {
    a.get("name") == b.get("name") && a == b
}

/// Hands each group's claim to its members in order. The last member takes any surplus.
fn spread(groups: &[Group<'_>], count: usize) -> Vec<Source> {
    let mut sources = vec![Source::Unclear; count];
    for (group, claimed) in groups.iter().filter_map(|group| Some((group, group.claimed.as_ref()?))) {
        for (turn, member) in group.members.iter().enumerate() {
            let share = if turn + 1 == group.members.len() { usize::MAX } else { 1 };
            if let Some(source) = sources.get_mut(*member) {
                *source = Source::These(claimed.iter().copied().skip(turn).take(share).collect());
            }
        }
    }
    sources
}

/// Whether it may be the one element that a plan shows for a dynamic block over an unknown collection. All that
/// such a block sets is a hole, and the rest is empty or a default.
pub(super) fn is_placeholder(element: &Value) -> bool {
    let Value::Object(fields) = element else { return false };
    let has_text = fields.values().any(|field| field.as_str().is_some_and(|text| !text.is_empty()));
    matches!(fields.get("name"), Some(Value::Unknown(_))) || (!has_text && !element.is_known())
}

/// A lone block is an object in some plans, and a list of one in others.
pub(super) fn sole_block(written: &Term) -> &Term {
    match written {
        Term::Sequence(sequence) => match sequence.items() {
            [only @ Term::Mapping(block)] if block.kind == MappingKind::Block => only,
            _ => written,
        },
        _ => written,
    }
}

/// Whether a planned value could have come from a written one. Null leaves the provider free to choose.
pub(super) fn fits(planned: &Value, written: &Term) -> bool {
    match (planned, written) {
        (Value::Unknown(_), _) | (_, Term::Null | Term::Sparse(_) | Term::Unknown(_) | Term::Derived(_)) => {
            true
        }
        (_, Term::Pending(_)) => false,
        (_, Term::Template(parts)) => !parts.iter().any(|part| matches!(part, Part::Symbol(_))),
        (_, Term::Encoded(..)) => true,
        (Value::Object(fields), _) => {
            let Term::Mapping(mapping) = sole_block(written) else { return false };
            let field_fits =
                |(name, value): (&str, &Term)| fits(fields.get(name).unwrap_or(&Value::Null), value);
            let mut entries = mapping.entries().iter().map(|(name, value)| (&**name, value));
            mapping.entries().get("name").is_none_or(|name| field_fits(("name", name)))
                && entries.all(field_fits)
        }
        (Value::List(items), Term::Sequence(sequence)) => {
            let written = sequence.items();
            let is_in_step =
                items.len() == written.len() && items.iter().zip(written).all(|(a, b)| fits(a, b));
            is_in_step
                || (written.iter().all(|term| items.iter().any(|item| fits(item, term)))
                    && items
                        .iter()
                        .all(|item| !item.is_known() || written.iter().any(|term| fits(item, term))))
        }
        (Value::List(items), Term::Mapping(_)) => matches!(items.as_slice(), [only] if fits(only, written)),
        (Value::Null, Term::Sequence(sequence)) => sequence.items().is_empty(),
        (Value::Null, Term::Mapping(mapping)) => mapping.entries().is_empty(),
        (Value::Null, _) => *written == "".into(),
        (Value::Number(number), _) => written.number().is_ok_and(|written| written == *number),
        (Value::Bool(flag), _) => written.boolean().is_ok_and(|written| written == *flag),
        (Value::String(text), _) => written.string().is_ok_and(|written| written == *text),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use willjoin_records::Unknown;

    /// `"?"` stands for a hole in the plan, or for something unknown in the configuration.
    fn value(json: &serde_json::Value) -> Value {
        match json {
            serde_json::Value::Object(fields) => {
                Value::Object(fields.iter().map(|(k, v)| (k.clone(), value(v))).collect())
            }
            _ if json == "?" => Value::Unknown(Unknown::because("hole")),
            _ => serde_json::from_value(json.clone()).unwrap(),
        }
    }

    fn matched(
        planned: serde_json::Value,
        written: serde_json::Value,
        is_complete: bool,
    ) -> Option<Vec<Option<Vec<usize>>>> {
        let values =
            |list: &serde_json::Value| list.as_array().unwrap().iter().map(value).collect::<Vec<_>>();
        let written: Vec<_> = values(&written).iter().map(Term::from_json).collect();
        let sources = assign(&values(&planned), &written, is_complete)?;
        Some(
            sources
                .into_iter()
                .map(|source| if let Source::These(these) = source { Some(these) } else { None })
                .collect(),
        )
    }

    #[test]
    fn a_default_is_told_from_a_written_field_by_elimination() {
        let planned = json!([{"note": "x", "to": "?"}, {"note": "default", "to": "?"}]);
        let written = json!([{"to": "?"}, {"note": "x", "to": "?"}]);
        assert_eq!(matched(planned, written, true).unwrap(), [Some(vec![1]), Some(vec![0])]);
    }

    #[test]
    fn the_last_element_is_matched_though_its_provider_respelled_it() {
        let planned = json!([{"protocol": "tcp", "to": "?"}, {"protocol": "udp", "to": "?"}]);
        let written = json!([{"protocol": "udp", "to": "?"}, {"protocol": "6", "to": "?"}]);
        assert_eq!(matched(planned, written, true).unwrap(), [Some(vec![1]), Some(vec![0])]);
    }

    #[test]
    fn two_respelled_elements_are_not_guessed_by_position() {
        let planned = json!([{"protocol": "tcp", "to": "?"}, {"protocol": "udp", "to": "?"}]);
        let written = json!([{"protocol": "17", "to": "?"}, {"protocol": "6", "to": "?"}]);
        assert_eq!(matched(planned, written, true).unwrap(), [None, None]);
    }

    #[test]
    fn a_contested_element_goes_to_neither() {
        let planned = json!([{"protocol": "tcp", "to": "?"}, {"protocol": "udp", "to": "?"}]);
        let written = json!([{"protocol": "6", "to": "?"}, {"to": "?"}]);
        assert_eq!(matched(planned, written, true).unwrap(), [None, None]);
    }

    #[test]
    fn a_placeholder_is_not_taken_for_a_block_of_the_outline() {
        let planned = json!([{"name": "?"}, {"name": "static"}]);
        assert_eq!(matched(planned, json!([{"name": "static"}]), false), None);
    }
}
