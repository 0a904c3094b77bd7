//! Turns a deployment's values into those of records, in which a late part is a symbol.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use willjoin_records::{Part, Symbol, Unknown, Value};

use crate::late::{self, Late, Marks};
use crate::term::Term;

/// Stands for a region that is not given, where nothing names a real one to compare it with.
pub(crate) const ANY_REGION: &str = "yourregion";
/// Every region's name holds one of these.
const REGION_WORDS: [&str; 6] = ["central", "east", "north", "south", "usgov", "west"];
/// The starts of the texts in which a region's name decides where traffic goes.
const REGIONAL: [&str; 5] =
    ["azurecloud.", "azurecontainerregistry.", "microsoftcontainerregistry.", "storage.", "privatelink."];

pub(crate) struct Renderer<'m> {
    pub(crate) marks: &'m Marks,
    pub(crate) is_any_region: bool,
    /// The address of each object that is written or asked about, and its id, by that id in lower case.
    pub(crate) addresses: RefCell<BTreeMap<String, (Arc<str>, String)>>,
    pub(crate) taken: RefCell<std::collections::HashSet<Arc<str>>>,
}

impl Renderer<'_> {
    /// What findings call an object: its id from the group on, with `*` for what is late.
    pub(crate) fn address(&self, id: &str) -> Arc<str> {
        if let Some((address, _)) = self.addresses.borrow().get(&id.to_lowercase()) {
            return address.clone();
        }
        let shown = |own: char| match self.marks.meaning(own) {
            Some(Late::Region) if self.is_any_region => ANY_REGION.to_owned(),
            Some(_) => "*".to_owned(),
            None => own.to_string(),
        };
        let path: String = id.splitn(5, '/').nth(4).unwrap_or(id).chars().map(shown).collect();
        let address = self.unique(path.replacen("/providers/", "/", 1).trim_start_matches("*/"));
        self.addresses.borrow_mut().insert(id.to_lowercase(), (address.clone(), id.to_owned()));
        address
    }

    pub(crate) fn unique(&self, wanted: &str) -> Arc<str> {
        let numbered = (2_usize..).map(|number| Arc::from(format!("{wanted}#{number}")));
        [Arc::<str>::from(wanted)]
            .into_iter()
            .chain(numbered)
            .find(|own| self.taken.borrow_mut().insert(own.clone()))
            .unwrap_or_default()
    }

    fn symbol(&self, late: Late) -> Part {
        let of_deployment = |name: &str| Symbol { resource: "deployment".into(), attribute: name.into() };
        Part::Symbol(match late {
            Late::Region if self.is_any_region => return Part::Text(ANY_REGION.into()),
            Late::Region => of_deployment("location"),
            Late::Opaque(name) => of_deployment(&name),
            Late::Parameter(name) => of_deployment(&format!("parameters.{name}")),
            Late::Answer(id, path) => Symbol { resource: self.address(&id), attribute: path.into() },
        })
    }

    fn parts(&self, text: &str) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for piece in text.split_inclusive(late::is_mark) {
            let late =
                piece.chars().next_back().and_then(|own| self.marks.meaning(own)).map(|own| self.symbol(own));
            let known = Some(piece.trim_end_matches(late::is_mark))
                .filter(|own| !own.is_empty())
                .map(|own| Part::Text(own.into()));
            for part in known.into_iter().chain(late) {
                match (parts.last_mut(), part) {
                    (Some(Part::Text(held)), Part::Text(more)) => *held = [&**held, &*more].concat().into(),
                    (_, part) => parts.push(part),
                }
            }
        }
        parts
    }

    /// An id or a key, with symbols in braces as Azure's readers spell them.
    pub(crate) fn spelt(&self, text: &str) -> String {
        let spell = |part| match part {
            Part::Text(text) => text.to_string(),
            Part::Symbol(symbol) => format!("{{{symbol}}}").replace('/', "|"),
            Part::Unknown(_) => String::new(),
        };
        self.parts(text).into_iter().map(spell).collect()
    }

    pub(crate) fn value(&self, term: &Term, is_name: bool) -> Value {
        match term {
            Term::Null => Value::Null,
            Term::Bool(flag) => Value::Bool(*flag),
            Term::Integer(number) => Value::Number(*number as f64),
            Term::Float(number) => Value::Number(*number),
            Term::Unknown(reason) => Value::Unknown(Unknown::because(reason.clone())),
            Term::List(_) => Value::List(
                term.items().unwrap_or_default().iter().map(|own| self.value(own, false)).collect(),
            ),
            // Null is the same as leaving a property out.
            Term::Object(object) => {
                let set = object.entries.iter().filter(|(_, own)| *own != Term::Null);
                Value::Object(
                    set.map(|(key, own)| (self.spelt(key), self.value(own, &**key == "name"))).collect(),
                )
            }
            Term::Text(text) if !late::is_in(text) => Value::String(text.clone()),
            Term::Text(text) => match (&self.parts(text)[..], self.advice(text).filter(|_| !is_name)) {
                ([Part::Text(known)], _) => Value::String(known.clone()),
                (_, Some(advice)) => Value::Unknown(Unknown::because(advice)),
                ([Part::Symbol(symbol)], _) => Value::Symbol(symbol.clone()),
                (parts, _) => Value::Template(parts.to_vec()),
            },
        }
    }

    /// An id is joined by its symbols, and anything else needs what the user left out.
    fn advice(&self, text: &str) -> Option<Arc<str>> {
        let marks = text.chars().filter(|_| !text.starts_with('/')).filter_map(|own| self.marks.meaning(own));
        marks.filter(|own| *own != Late::Region || !self.is_any_region).find_map(|own| own.advice())
    }
}

/// Whether a body names a real region, as a place or in a tag or a host.
pub(crate) fn names_a_region(value: &Term, key: &str) -> bool {
    match value {
        Term::Text(text) => {
            let text = text.to_lowercase();
            let is_regional = key.eq_ignore_ascii_case("location")
                || text.ends_with(".azmk8s.io")
                || REGIONAL.iter().any(|start| text.starts_with(start));
            is_regional && REGION_WORDS.iter().any(|word| text.contains(word))
        }
        Term::List(_) => value.items().unwrap_or_default().iter().any(|own| names_a_region(own, key)),
        _ => value.entries().iter().any(|(key, own)| names_a_region(own, key)),
    }
}
