//! Says which members of a type a value holds: the bit-maps of a record (X.691 19 and 21), and the index of an
//! alternative or an enumeration item (X.691 14 and 23).
//!
//! A member is known by its index in the type, in the order written.

use std::convert::Infallible;

use itertools::Itertools;

use super::BitWriter;
use super::length::{read_fragments, write_fragments};
use super::number::{Field, Natural, read_normally_small, write_normally_small};
use super::reader::{BitReader, Reading};
use crate::{Component, Kind, Members, Name, Presence, Schema, Tag, TypeId, Unencodable};

/// The layout of a `SEQUENCE` or `SET`. A value is written in this order:
///
/// 1. [`PerRecord::write_preamble`], and then the parts of the root that the value holds.
/// 2. If it holds an addition, [`PerRecord::write_addition_map`].
/// 3. For each addition that it holds, an open type with [`PerGroup::write_map`] and then the parts that it holds.
#[derive(Debug)]
pub struct PerRecord {
    /// Whether it has an extension bit.
    pub is_extensible: bool,
    /// The components of the root, including those after a second extension marker.
    pub root: PerGroup,
    /// The extension additions. One that is not in a `[[ ]]` group is a group of one required part.
    pub additions: Vec<PerGroup>,
}

/// Components that share one bit-map.
#[derive(Debug)]
pub struct PerGroup {
    /// The components, in the order of their encodings.
    pub parts: Vec<PerPart>,
}

/// A component in a [`PerGroup`].
#[derive(Debug)]
pub struct PerPart {
    /// Its index in the type.
    pub member: usize,
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: TypeId,
    /// Whether it has a bit in the bit-map.
    pub is_optional: bool,
}

impl PerRecord {
    pub(super) fn new(schema: &Schema, is_set: bool, components: &Members<Component>) -> Self {
        let part = |(member, component): (usize, &Component)| {
            let is_lone_addition = component.is_addition && component.group.is_none();
            let is_optional = component.presence != Presence::Required && !is_lone_addition;
            PerPart { member, name: component.name.clone(), ty: component.ty, is_optional }
        };
        let (additions, root): (Vec<_>, Vec<_>) =
            components.items.iter().enumerate().partition(|(_, component)| component.is_addition);
        let mut parts = root.into_iter().map(part).collect_vec();
        if is_set {
            parts.sort_by_cached_key(|part| least_tag(schema, part.ty));
        }
        let groups = additions.chunk_by(|(_, one), (_, next)| one.group.is_some() && one.group == next.group);
        let additions = groups.map(|group| PerGroup { parts: group.iter().copied().map(part).collect() }).collect_vec();
        Self { is_extensible: components.extensible || !additions.is_empty(), root: PerGroup { parts }, additions }
    }

    /// Writes the extension bit and the bit-map of the root. Returns whether the value holds an addition.
    #[inline]
    pub fn write_preamble(&self, is_held: impl Fn(usize) -> bool, out: &mut BitWriter) -> Result<bool, Unencodable> {
        let has_additions = self.additions.iter().any(|addition| addition.is_held(&is_held));
        if self.is_extensible {
            out.put_bit(has_additions);
        }
        self.root.write_map(is_held, out)?;
        Ok(has_additions)
    }

    /// Writes how many additions the type has, and which of them the value holds. It must hold one.
    pub fn write_addition_map(&self, is_held: impl Fn(usize) -> bool, out: &mut BitWriter) {
        let write_bits = |additions: &[PerGroup], out: &mut BitWriter| {
            additions.iter().for_each(|addition| out.put_bit(addition.is_held(&is_held)));
        };
        // X.691 11.9.3.4: a normally small length.
        let count = self.additions.len();
        if count <= 64 {
            out.put(count as u64 - 1, 7);
            return write_bits(&self.additions, out);
        }
        out.put_bit(true);
        let Ok(()) = write_fragments::<Infallible>(count, out, |range, out| {
            write_bits(&self.additions[range], out);
            Ok(())
        });
    }

    /// Reads which additions a value holds, as their indexes. The sender's type may have more or fewer than this one.
    pub(super) fn read_addition_map(input: &mut BitReader<'_>) -> Reading<Vec<usize>> {
        let mut map = vec![];
        let mut read_bits =
            |count: usize, input: &mut BitReader<'_>| (0..count).try_for_each(|_| input.bit().map(|bit| map.push(bit)));
        if input.bit()? {
            read_fragments(input, read_bits)?;
        } else {
            read_bits(input.take(6)? as usize + 1, input)?;
        }
        Ok(map.into_iter().positions(|is_held| is_held).collect())
    }
}

impl PerGroup {
    /// Whether the value holds any of its parts.
    #[inline]
    pub fn is_held(&self, is_held: impl Fn(usize) -> bool) -> bool {
        self.parts.iter().any(|part| is_held(part.member))
    }

    /// Writes a bit for each optional part. It fails if a required part is missing.
    #[inline]
    pub fn write_map(&self, is_held: impl Fn(usize) -> bool, out: &mut BitWriter) -> Result<(), Unencodable> {
        for part in &self.parts {
            if part.is_optional {
                out.put_bit(is_held(part.member));
            } else if !is_held(part.member) {
                return Err(Unencodable(format!("the encoding cannot leave out the required `{}`", part.name)));
            }
        }
        Ok(())
    }
}

/// The layout of a `CHOICE` or `ENUMERATED`.
#[derive(Debug)]
pub struct PerIndex {
    is_extensible: bool,
    /// The members of the root in the order of their indexes, and then the additions in theirs.
    order: Vec<usize>,
    /// The place of each member in `order`.
    places: Vec<usize>,
    root_count: usize,
}

/// The member that an index stands for.
pub(super) enum Pick {
    Root(usize),
    Addition(usize),
    /// One that the type lacks.
    Unknown {
        /// How far past the known members it is. It is zero for the first.
        beyond: usize,
        /// Its index among the additions, if it was sent as one.
        addition: Option<u32>,
    },
}

impl PerIndex {
    /// `keys` says of each member whether it is an addition, and what it is sorted by.
    pub(super) fn new<K: Ord>(is_extensible: bool, keys: &[(bool, K)]) -> Self {
        let order = (0..keys.len()).sorted_by_key(|&member| &keys[member]).collect_vec();
        let places = (0..keys.len()).sorted_by_key(|&place| order[place]).collect();
        let root_count = keys.iter().filter(|(is_addition, _)| !is_addition).count();
        Self { is_extensible: is_extensible || root_count < keys.len(), order, places, root_count }
    }

    /// Writes the index of a member. Returns whether it is an addition. The value of such an alternative is then
    /// written as an open type.
    #[inline]
    pub fn write(&self, member: usize, out: &mut BitWriter) -> bool {
        let place = self.places[member];
        self.write_place(place, out).expect("the field has room for every member");
        place >= self.root_count
    }

    /// Writes the index of a member that the type lacks, unless there is no room. `beyond` is zero for the first one.
    pub(super) fn write_unknown(&self, beyond: usize, out: &mut BitWriter) -> Option<()> {
        self.write_place(self.order.len().checked_add(beyond)?, out)
    }

    /// Writes the index of an addition that the type lacks. `addition` counts the known ones too.
    pub(super) fn write_unknown_addition(&self, addition: u32, out: &mut BitWriter) -> Option<()> {
        let beyond = (self.root_count + addition as usize).checked_sub(self.order.len());
        self.write_unknown(beyond.filter(|_| self.is_extensible)?, out)
    }

    pub(super) fn read(&self, input: &mut BitReader<'_>) -> Reading<Pick> {
        if self.is_extensible && input.bit()? {
            let addition = read_normally_small(input)?;
            let place = self.root_count + addition as usize;
            return Ok(match self.order.get(place) {
                Some(&member) => Pick::Addition(member),
                None => Pick::Unknown { beyond: place - self.order.len(), addition: Some(addition) },
            });
        }
        let place = self.field().read(input)?;
        match self.order[..self.root_count].get(place) {
            Some(&member) => Ok(Pick::Root(member)),
            // As a value, it would pass for an addition of a later version.
            None if self.is_extensible => Err(input.fault(format!("the index {place} is past the type's root"))),
            None => Ok(Pick::Unknown { beyond: place - self.root_count, addition: None }),
        }
    }

    #[inline]
    fn write_place(&self, place: usize, out: &mut BitWriter) -> Option<()> {
        if self.is_extensible {
            out.put_bit(place >= self.root_count);
            if let Some(addition) = place.checked_sub(self.root_count) {
                write_normally_small(addition as u64, out);
                return Some(());
            }
        }
        self.field().write(&Natural::Small(place as u64), out)
    }

    #[inline]
    fn field(&self) -> Field {
        Field::up_to(self.root_count.saturating_sub(1) as u64)
    }
}

/// The tag by which a member is sorted. For an untagged CHOICE it is the least tag of its root (X.691 21 and 23.3).
pub(super) fn least_tag(schema: &Schema, ty: TypeId) -> Option<Tag> {
    match (schema[ty].outer_tag(), schema.kind(ty)) {
        (None, Kind::Choice(alternatives)) => {
            let root = alternatives.items.iter().filter(|alternative| !alternative.is_addition);
            root.filter_map(|alternative| least_tag(schema, alternative.ty)).min()
        }
        (tag, _) => tag,
    }
}
