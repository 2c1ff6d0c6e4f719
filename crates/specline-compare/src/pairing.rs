//! Pairs the things of one release with their counterparts in the other.

use std::collections::BTreeMap;

/// One thing of each release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Both<T> {
    pub old: T,
    pub new: T,
}

impl<T> Both<T> {
    pub(crate) fn map<U>(self, mut change: impl FnMut(T) -> U) -> Both<U> {
        Both { old: change(self.old), new: change(self.new) }
    }

    pub(crate) fn zip<U>(self, other: Both<U>) -> Both<(T, U)> {
        Both { old: (self.old, other.old), new: (self.new, other.new) }
    }

    pub(crate) fn as_ref(&self) -> Both<&T> {
        Both { old: &self.old, new: &self.new }
    }

    pub(crate) fn swapped(self) -> Self {
        Self { old: self.new, new: self.old }
    }

    pub(crate) fn any(&self, test: impl Fn(&T) -> bool) -> bool {
        test(&self.old) || test(&self.new)
    }

    pub(crate) fn differ(&self) -> bool
    where
        T: PartialEq,
    {
        self.old != self.new
    }
}

impl<T> Both<Option<T>> {
    /// Both things, if neither is missing.
    pub(crate) fn complete(self) -> Option<Both<T>> {
        Some(Both { old: self.old?, new: self.new? })
    }
}

/// A pairing that is made in rounds, from the surest sign that two things are counterparts to the least sure.
pub(crate) struct Pairing<T> {
    pub pairs: Vec<Both<T>>,
    /// The things that have no counterpart so far.
    pub single: Both<Vec<T>>,
}

impl<T> Pairing<T> {
    pub(crate) fn new(things: Both<impl IntoIterator<Item = T>>) -> Self {
        Self { pairs: vec![], single: things.map(Vec::from_iter) }
    }

    /// Pairs two things if they have the same key, and no other single thing has it.
    pub(crate) fn by_unique<K: Ord>(self, key: impl Fn(&T) -> Option<K>) -> Self {
        self.round(key, |group| group.old.len() == 1 && group.new.len() == 1)
    }

    /// Pairs the things that have the same key, in their order.
    pub(crate) fn by<K: Ord>(self, key: impl Fn(&T) -> K) -> Self {
        self.round(|thing| Some(key(thing)), |_| true)
    }

    fn round<K: Ord>(mut self, key: impl Fn(&T) -> Option<K>, is_sure: impl Fn(&Both<Vec<usize>>) -> bool) -> Self {
        if self.single.any(Vec::is_empty) {
            return self;
        }
        let mut groups = BTreeMap::<K, Both<Vec<usize>>>::new();
        for (index, key) in self.single.old.iter().enumerate().filter_map(|(index, old)| Some((index, key(old)?))) {
            groups.entry(key).or_default().old.push(index);
        }
        for (index, key) in self.single.new.iter().enumerate().filter_map(|(index, new)| Some((index, key(new)?))) {
            groups.entry(key).or_default().new.push(index);
        }
        let mut left = self.single.map(|things| things.into_iter().map(Some).collect::<Vec<_>>());
        for group in groups.into_values().filter(is_sure) {
            for (old, new) in group.old.into_iter().zip(group.new) {
                self.pairs.extend(Both { old: left.old[old].take(), new: left.new[new].take() }.complete());
            }
        }
        Self { pairs: self.pairs, single: left.map(|things| things.into_iter().flatten().collect()) }
    }
}
