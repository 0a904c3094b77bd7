//! The members of an object. A large plan holds a million of them, so they are packed.

use std::sync::Arc;

use crate::Value;

/// Up to this many, a scan beats a binary search: it passes over most names by their length alone.
const FEW: usize = 48;

/// Values by name, in order of name. It is collected from pairs, and the last of a name counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields<T = Value>(Box<[(Arc<str>, T)]>);

impl<T> Fields<T> {
    /// The value with exactly this name.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.get_key_value(name).map(|(_, value)| value)
    }

    /// The same, with the name as it is kept here.
    pub fn get_key_value(&self, name: &str) -> Option<(&Arc<str>, &T)> {
        self.0.get(self.position(name)?).map(|(name, value)| (name, value))
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.0.get_mut(self.position(name)?).map(|(_, value)| value)
    }

    /// Every name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &T)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    /// Every name.
    pub fn keys(&self) -> impl Iterator<Item = &Arc<str>> {
        self.0.iter().map(|(name, _)| name)
    }

    /// Every value.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, value)| value)
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Fields<U> {
        Fields(self.into_iter().map(|(name, value)| (name, convert(value))).collect())
    }

    fn position(&self, name: &str) -> Option<usize> {
        match self.0.len() {
            ..=FEW => self.keys().position(|key| **key == *name),
            _ => self.0.binary_search_by(|(key, _)| (**key).cmp(name)).ok(),
        }
    }
}

impl<T> Default for Fields<T> {
    fn default() -> Self {
        Self(Box::default())
    }
}

impl<T> IntoIterator for Fields<T> {
    type Item = (Arc<str>, T);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<N: Into<Arc<str>>, T> FromIterator<(N, T)> for Fields<T> {
    fn from_iter<I: IntoIterator<Item = (N, T)>>(pairs: I) -> Self {
        let mut pairs: Vec<(Arc<str>, T)> =
            pairs.into_iter().map(|(name, value)| (name.into(), value)).collect();
        // Terraform writes them in order.
        if !pairs.is_sorted_by(|a, b| a.0 < b.0) {
            pairs.reverse();
            pairs.sort_by(|a, b| a.0.cmp(&b.0));
            pairs.dedup_by(|earlier, last| earlier.0 == last.0);
        }
        Self(pairs.into())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_holds_what_a_map_would(pairs in prop::collection::vec(("[a-e]{0,3}", any::<u8>()), 0..4 * FEW)) {
            let fields: Fields<u8> = pairs.iter().cloned().collect();
            let map: BTreeMap<_, _> = pairs.into_iter().collect();
            prop_assert!(fields.iter().map(|(name, value)| (&**name, value)).eq(map.iter().map(|(name, value)| (&**name, value))));
            for name in map.keys().map(String::as_str).chain(["absent"]) {
                prop_assert_eq!(fields.get(name), map.get(name));
            }
        }
    }
}
