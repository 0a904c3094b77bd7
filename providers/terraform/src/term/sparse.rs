//! An object of which some keys may turn out to be absent, as after `{ for k, v in x : k => v if v != null }`.

use std::collections::BTreeMap;
use std::sync::Arc;

use willjoin_records::Unknown;

use super::{Outcome, Stop, Term};
use crate::syntax::Name;

/// To any operation that does not know better, it is an unknown.
#[derive(Debug, PartialEq)]
pub(crate) struct Sparse {
    /// The object with all its keys. A doubtful one has the value that stands for it, null if it is absent.
    pub whole: Term,
    /// Why each doubtful key may be absent.
    pub doubts: BTreeMap<Name, Unknown>,
}

impl Term {
    /// The object itself, if no key is in doubt.
    pub(crate) fn sparse(whole: Self, doubts: BTreeMap<Name, Unknown>) -> Self {
        if doubts.is_empty() { whole } else { Self::Sparse(Arc::new(Sparse { whole, doubts })) }
    }

    /// The value with all the keys that it may have.
    pub(crate) fn whole(&self) -> &Self {
        if let Self::Sparse(sparse) = self { &sparse.whole } else { self }
    }

    /// Why a key may be absent.
    pub(crate) fn doubt_of(&self, key: &Self) -> Option<&Unknown> {
        match (self, key) {
            (Self::Sparse(sparse), Self::String(key)) => sparse.doubts.get(key),
            _ => None,
        }
    }

    /// The same as [`whole`](Self::whole), for an operation that reads only this key.
    pub(crate) fn at_least(&self, key: &Self) -> Outcome<&Self> {
        let key = if matches!(self, Self::Sparse(_)) { &key.string()?.into() } else { key };
        self.doubt_of(key).map_or(Ok(self.whole()), |why| Err(Stop::Unknown(why.clone())))
    }
}
