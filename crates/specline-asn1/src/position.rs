//! Positions in lists, such as the `[2]` of `legs[2].sN`.
//!
//! In a selector and in a path, a position is a segment of its own, spelled with its brackets. A path has positions only
//! while it is compared with a selector that has some. It then has one for every list on the way.

use crate::{Kind, Name, ResolvedSelector, Schema, TypeId};

/// The segment for an element of a list. `number` counts from 1, and is `None` for an element that no selector can name.
pub fn position_segment(number: Option<usize>) -> Name {
    number.map_or_else(|| "[]".into(), |number| format!("[{number}]").into())
}

/// Whether a segment is a position, and not a name.
pub fn is_position(segment: &str) -> bool {
    segment.starts_with('[')
}

/// The number in a position's brackets.
pub fn position_number(segment: &str) -> Option<usize> {
    segment.strip_prefix('[')?.strip_suffix(']')?.trim().parse().ok()
}

/// Segments as they are written, with a dot before each name but the first.
pub fn path_text(segments: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for segment in segments {
        match segment.as_ref() {
            "[]" => {}
            name if !is_position(name) && !text.is_empty() => text.extend([".", name]),
            other => text.push_str(other),
        }
    }
    text
}

/// Splits segments before the positions with which they end.
pub(crate) fn split_positions(segments: &[Name]) -> (&[Name], &[Name]) {
    segments.split_at(segments.iter().rposition(|segment| !is_position(segment)).map_or(0, |name| name + 1))
}

impl Schema {
    /// The type of a list's elements, if they have positions. Those of a SET OF have no order, and information elements
    /// have names.
    pub fn positioned_element(&self, list: TypeId) -> Option<TypeId> {
        match *self.kind(list) {
            Kind::List { is_set: false, element } if self.information_elements(list).is_none() => Some(element),
            _ => None,
        }
    }

    /// The segment that the part at `index` of a value of `ty` adds to a path with positions, if `ty` is a list.
    pub fn element_segment(&self, ty: TypeId, index: usize) -> Option<Name> {
        self.kind(ty).element()?;
        Some(position_segment(self.positioned_element(ty).map(|_| index + 1)))
    }
}

impl ResolvedSelector {
    /// Whether it names a position in any list.
    pub fn has_positions(&self) -> bool {
        self.segments.iter().any(|segment| is_position(segment))
    }

    /// The same selector for the elements at all positions.
    pub fn without_positions(&self) -> Self {
        Self {
            segments: self.segments.iter().filter(|segment| !is_position(segment)).cloned().collect(),
            ..self.clone()
        }
    }

    /// Whether it ends with a position, and matches the element at the end of `path` itself and not one inside it.
    pub fn matches_element(&self, path: &[Name]) -> bool {
        let positions = split_positions(&self.segments).1;
        !positions.is_empty() && positions == split_positions(path).1 && self.matches(path)
    }

    /// The positions that it names in the list at the end of `path`. Each comes with the segments from that position on.
    pub fn positions_in(&self, path: &[Name]) -> impl Iterator<Item = (usize, &[Name])> {
        self.segments.iter().enumerate().filter_map(move |(index, segment)| {
            let number = position_number(segment)?;
            let before = &self.segments[..index];
            let is_here = split_positions(before).1 == split_positions(path).1 && self.path_ends_with(path, before);
            is_here.then(|| (number, &self.segments[index..]))
        })
    }
}
