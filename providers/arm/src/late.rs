//! Text that only the deployment settles.
//!
//! Each such value is one private-use character within a string. Joining, formatting and splitting on `/` then
//! work as they do on known text, so ids can be taken apart though their subscription is not known.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use crate::term::{Outcome, Term};

const FIRST_MARK: u32 = 0xF_0000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Late {
    /// A name for something that is equal only to itself, such as a hash of the group's id.
    Opaque(String),
    /// The region of the deployment.
    Region,
    /// A parameter that was not given.
    Parameter(String),
    /// A path in Azure's answer about the object with this id.
    Answer(Arc<str>, String),
}

#[derive(Default)]
pub(crate) struct Marks {
    all: RefCell<Vec<Late>>,
    positions: RefCell<HashMap<Late, usize>>,
}

impl Marks {
    pub(crate) fn mark(&self, late: Late) -> Term {
        let mut all = self.all.borrow_mut();
        let position = *self.positions.borrow_mut().entry(late).or_insert_with_key(|late| {
            all.push(late.clone());
            all.len() - 1
        });
        let mark = u32::try_from(position)
            .ok()
            .and_then(|position| char::from_u32(FIRST_MARK.checked_add(position)?));
        mark.map_or_else(
            || Term::Unknown("the deployment has too many late values".into()),
            |own| own.to_string().into(),
        )
    }

    pub(crate) fn opaque(&self, name: impl Into<String>) -> Term {
        self.mark(Late::Opaque(name.into()))
    }

    pub(crate) fn meaning(&self, mark: char) -> Option<Late> {
        self.all.borrow().get(usize::try_from(u32::from(mark).checked_sub(FIRST_MARK)?).ok()?).cloned()
    }

    /// What the text stands for, if it is one mark alone.
    pub(crate) fn whole(&self, text: &str) -> Option<Late> {
        self.meaning(text.chars().next().filter(|_| is_whole(text))?)
    }

    /// The text with each mark spelt out, which is the same in every deployment of a run.
    pub(crate) fn spelt(&self, text: &str) -> String {
        let spell = |own: char| match self.meaning(own) {
            Some(Late::Answer(id, path)) => format!("<{} {path}>", self.spelt(&id)),
            Some(other) => format!("{other:?}"),
            None => own.to_string(),
        };
        text.chars().map(spell).collect()
    }
}

pub(crate) fn is_mark(own: char) -> bool {
    u32::from(own) >= FIRST_MARK
}

pub(crate) fn is_in(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_mark)
}

pub(crate) fn is_whole(text: &str) -> bool {
    text.chars().count() == 1 && is_in(text)
}

/// A late value is taken not to be empty, and may be anything else.
pub(crate) fn equals(a: &str, b: &str) -> Outcome<bool> {
    if a == b || !is_in(a) && !is_in(b) || a.is_empty() || b.is_empty() {
        return Ok(a == b);
    }
    let differ = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|(a, b)| a == b || !is_mark(*a) && !is_mark(*b)).any(|(a, b)| a != b)
    };
    let is_other = differ(&mut a.chars().zip(b.chars())) || differ(&mut a.chars().rev().zip(b.chars().rev()));
    if is_other { Ok(false) } else { Err("it compares a value that only the deployment settles".into()) }
}

impl Late {
    /// How the user can settle it.
    pub(crate) fn advice(&self) -> Option<Arc<str>> {
        match self {
            Self::Region => Some("the deployment's region is not given; add --location".into()),
            Self::Parameter(name) => Some(
                format!("the parameter {name} has no value; give it with --parameter or a parameters file")
                    .into(),
            ),
            Self::Opaque(_) | Self::Answer(..) => None,
        }
    }
}
