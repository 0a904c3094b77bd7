//! Finds objects by what they refer to.

use std::collections::HashMap;

use willjoin_records::{Known, Object, Table};

use super::Attachment;
use crate::id::Id;

/// The objects of a table, by the ids that they name.
pub(crate) struct Referrers<'i, T> {
    by_target: HashMap<Id, Vec<&'i Object<T>>>,
    /// Those whose targets are not known.
    unplaced: Vec<&'i Object<T>>,
}

impl<'i, T> Referrers<'i, T> {
    pub(crate) fn new<I>(table: &'i Table<T>, targets: impl Fn(&T) -> Known<I>) -> Self
    where
        I: IntoIterator<Item = Id>,
    {
        let mut index = Self { by_target: HashMap::new(), unplaced: Vec::new() };
        for object in table.iter() {
            match targets(&object.data) {
                Ok(targets) => targets
                    .into_iter()
                    .for_each(|target| index.by_target.entry(target).or_default().push(object)),
                Err(_) => index.unplaced.push(object),
            }
        }
        index
    }

    /// The objects that name `target`.
    pub(crate) fn of(&self, target: &str) -> impl Iterator<Item = &'i Object<T>> + use<'_, 'i, T> {
        self.by_target.get(target).into_iter().flatten().copied()
    }

    /// The same, and then those that may.
    pub(crate) fn possibly_of(&self, target: &str) -> impl Iterator<Item = &'i Object<T>> + use<'_, 'i, T> {
        self.of(target).chain(self.unplaced.iter().copied())
    }
}

impl<'i> Referrers<'i, Attachment> {
    pub(crate) fn by_target(links: &'i Table<Attachment>) -> Self {
        Self::new(links, |link| link.target.clone().map(Some))
    }
}
