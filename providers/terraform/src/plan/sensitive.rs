//! Finds the values that a plan or a state marks as sensitive.

use std::collections::BTreeSet;

use willjoin_records::{Part, Value};

use super::mask::Mask;
use super::{Instance, Plan, Snapshot};
use crate::limits::VALUE_DEPTH;

/// Shorter text between symbols is punctuation such as `/32`, and hiding it everywhere would garble a report.
const SHORTEST_SECRET_FRAGMENT: usize = 9;

impl Plan {
    /// Adds the text of every marked leaf of every output and instance.
    ///
    /// `resolve` gives the value of an attribute that has holes, since the sources may fill them.
    pub(crate) fn collect_secrets(
        &self,
        resolve: impl Fn(&Instance, &str) -> Value,
        found: &mut BTreeSet<String>,
    ) {
        for output in &self.outputs {
            let value = || serde_json::from_str(self.slice(&output.values)?).ok();
            if let Some((mask, value)) = self.mask(output).and_then(|mask| Some((mask, value()?))) {
                collect_marked(&value, mask, found);
            }
        }
        for instance in &self.instances {
            for snapshot in [&instance.before, &instance.after] {
                let Some(mask) = self.mask(snapshot) else { continue };
                for (name, value) in self.attributes(snapshot).iter() {
                    let Some(mask) = mask.of_entry(name) else { continue };
                    collect_marked(value, mask, found);
                    if !value.is_known() {
                        collect_marked(&resolve(instance, name), mask, found);
                    }
                }
            }
        }
    }

    /// Whether any part of the attribute is marked.
    pub(crate) fn is_sensitive(&self, instance: &Instance, attribute: &str) -> bool {
        let mut masks =
            [&instance.before, &instance.after].into_iter().filter_map(|snapshot| self.mask(snapshot));
        masks.any(|mask| mask.of_entry(attribute).is_some())
    }

    /// The mask of sensitive leaves, if it marks any.
    fn mask<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Mask> {
        let parse = || {
            let json = self.slice(&snapshot.sensitive).unwrap_or_default();
            let is_path_list = json.starts_with('[') && json.contains("get_attr");
            let mask = if is_path_list { mask_from_paths(json) } else { Mask::parse(json) };
            // A mask that cannot be read hides everything.
            mask.unwrap_or(Mask::Marked)
        };
        Some(snapshot.secrecy.get_or_init(parse)).filter(|mask| **mask != Mask::Clear)
    }
}

/// A state file lists paths where a plan has a mask. Positions are dropped, so a mark covers every element.
fn mask_from_paths(json: &str) -> serde_json::Result<Mask> {
    let mut root = Mask::Clear;
    for path in serde_json::from_str::<Vec<Value>>(json)? {
        let names = path.as_list().unwrap_or_default().iter().filter_map(|step| {
            let step = step.get("value")?;
            step.get("value").unwrap_or(step).as_str()
        });
        root.mark(&names.take(VALUE_DEPTH).collect::<Vec<_>>());
    }
    Ok(root)
}

fn collect_marked(value: &Value, mask: &Mask, found: &mut BTreeSet<String>) {
    match (value, mask) {
        (_, Mask::Clear) => {}
        (Value::List(items), Mask::List(masks)) if items.len() == masks.len() => {
            items.iter().zip(masks).for_each(|(item, mask)| collect_marked(item, mask, found));
        }
        (Value::List(items), Mask::Object(_)) => {
            items.iter().for_each(|item| collect_marked(item, mask, found))
        }
        (Value::Object(entries), Mask::Object(masks)) => {
            for (value, mask) in masks.iter().filter_map(|(name, mask)| Some((entries.get(name)?, mask))) {
                collect_marked(value, mask, found);
            }
        }
        _ => collect_text(value, found),
    }
}

/// Adds the text of every string and number in the value.
pub(crate) fn collect_text(value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if !text.is_empty() => found.extend([text.to_string()]),
        Value::Number(number) => found.extend([number.to_string()]),
        Value::List(items) => items.iter().for_each(|item| collect_text(item, found)),
        Value::Object(entries) => entries.values().for_each(|entry| collect_text(entry, found)),
        Value::Encoded(_, value) => collect_text(value, found),
        Value::Template(parts) => found.extend(parts.iter().filter_map(|part| match part {
            Part::Text(text) if text.len() >= SHORTEST_SECRET_FRAGMENT => Some(text.to_string()),
            _ => None,
        })),
        _ => {}
    }
}
