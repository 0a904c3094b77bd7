//! Sets of integers, kept as sorted ranges. Nearly all have one range, so a slice beats a tree.

use std::ops::RangeInclusive;
use std::sync::Arc;

/// An integer that a [`Set`] can hold.
pub trait Member: Ord + Copy {
    /// The next greater one. The greatest is its own.
    fn above(self) -> Self;

    /// The next smaller one. The least is its own.
    fn below(self) -> Self;
}

impl Member for u16 {
    fn above(self) -> Self {
        self.saturating_add(1)
    }

    fn below(self) -> Self {
        self.saturating_sub(1)
    }
}

impl Member for u128 {
    fn above(self) -> Self {
        self.saturating_add(1)
    }

    fn below(self) -> Self {
        self.saturating_sub(1)
    }
}

/// An immutable set of integers that is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Set<T> {
    /// The first and last member of each maximal range, in order.
    ranges: Arc<[(T, T)]>,
}

impl<T: Member> Set<T> {
    /// The union of the ranges. A range that ends before it starts is empty.
    pub fn from_ranges(ranges: impl IntoIterator<Item = RangeInclusive<T>>) -> Self {
        Self::merged(
            ranges.into_iter().filter(|range| !range.is_empty()).map(RangeInclusive::into_inner).collect(),
        )
    }

    fn merged(mut ranges: Vec<(T, T)>) -> Self {
        ranges.sort_unstable();
        ranges.dedup_by(|(first, last), (_, kept_last)| {
            let is_joined = *first <= kept_last.above();
            if is_joined {
                *kept_last = (*kept_last).max(*last);
            }
            is_joined
        });
        Self { ranges: ranges.into() }
    }

    /// Its maximal ranges, in order.
    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<T>> {
        self.ranges.iter().map(|&(first, last)| first..=last)
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Its one member, if it has exactly one.
    pub(crate) fn only(&self) -> Option<T> {
        match *self.ranges {
            [(first, last)] if first == last => Some(first),
            _ => None,
        }
    }

    /// Whether the two share a member.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.ranges.len() <= other.ranges.len() { (self, other) } else { (other, self) };
        few.ranges.iter().any(|&range| many.within(range).next().is_some())
    }

    /// Whether it holds every member of `other`.
    pub fn covers(&self, other: &Self) -> bool {
        other.ranges.iter().all(|&range| self.within(range).next() == Some(range))
    }

    /// The members of either.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::merged([&*self.ranges, &*other.ranges].concat())
    }

    /// The members of both.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        Self { ranges: self.ranges.iter().flat_map(|&range| other.within(range)).collect() }
    }

    /// The members that `other` lacks.
    #[must_use]
    pub fn minus(&self, other: &Self) -> Self {
        let mut kept = Vec::new();
        for &(first, last) in &*self.ranges {
            let mut rest = Some(first);
            for (cut_first, cut_last) in other.within((first, last)) {
                kept.extend(rest.filter(|rest| *rest < cut_first).map(|rest| (rest, cut_first.below())));
                rest = (cut_last < last).then(|| cut_last.above());
            }
            kept.extend(rest.map(|rest| (rest, last)));
        }
        Self { ranges: kept.into() }
    }

    /// The parts of its ranges that lie within another range.
    fn within(&self, (first, last): (T, T)) -> impl Iterator<Item = (T, T)> {
        let below = self.ranges.partition_point(|own| own.1 < first);
        let meeting = self.ranges.iter().skip(below).take_while(move |own| own.0 <= last);
        meeting.map(move |own| (own.0.max(first), own.1.min(last)))
    }
}

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self { ranges: Arc::default() }
    }
}

impl<T: Member> FromIterator<Self> for Set<T> {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        let mut ranges = Vec::new();
        sets.into_iter().for_each(|set| ranges.extend_from_slice(&set.ranges));
        Self::merged(ranges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The set of those of six numbers from `base` on whose bit is on.
    fn set(base: u16, bits: u8) -> Set<u16> {
        Set::from_ranges((0..6).rev().filter(|bit| bits >> bit & 1 == 1).map(|bit| base + bit..=base + bit))
    }

    #[test]
    fn every_operation_agrees_with_bit_masks_at_both_ends_of_the_numbers() {
        for base in [0, u16::MAX - 5] {
            for (a, b) in (0..64).flat_map(|a| (0..64).map(move |b| (a, b))) {
                let (left, right) = (set(base, a), set(base, b));
                assert_eq!(left.ranges().flatten().map(|member| 1 << (member - base)).sum::<u8>(), a);
                assert_eq!(left.union(&right), set(base, a | b));
                assert_eq!(left.intersection(&right), set(base, a & b));
                assert_eq!(left.minus(&right), set(base, a & !b));
                assert_eq!((left.overlaps(&right), left.covers(&right)), (a & b != 0, a & b == b));
            }
        }
    }
}
