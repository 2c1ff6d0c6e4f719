//! The layout of each type: all that its encodings depend on, worked out once.

use std::sync::OnceLock;

use itertools::Itertools;

use super::members::least_tag;
use super::visible::{self, Aspect};
use super::{PerIndex, PerInteger, PerRecord, PerSize, PerText};
use crate::{Kind, Schema, StringKind, TypeId};

/// Where a schema keeps the layout of one type.
pub(crate) type LayoutCache = OnceLock<Box<PerLayout>>;

/// How the values of a type are written, in both variants.
#[derive(Debug)]
pub enum PerLayout {
    /// `INTEGER`
    Integer(PerInteger),
    /// `ENUMERATED` or `CHOICE`
    Indexed(PerIndex),
    /// `SEQUENCE OF`, `SET OF`, `BIT STRING` or `OCTET STRING`
    Sized(PerSize),
    /// A string whose characters all have one width.
    Text(PerText),
    /// `SEQUENCE` or `SET`
    Record(PerRecord),
    /// Any other type. Its kind says all.
    Plain,
}

impl PerLayout {
    /// The layout of a type.
    #[inline]
    pub fn of(schema: &Schema, ty: TypeId) -> &Self {
        schema.per_layouts[ty.0 as usize].get_or_init(|| Box::new(Self::new(schema, ty)))
    }

    fn new(schema: &Schema, ty: TypeId) -> Self {
        let size = || PerSize::new(visible::of_type(schema, ty, Aspect::Size));
        match schema.kind(ty) {
            Kind::Integer(_) => Self::Integer(PerInteger::new(visible::of_type(schema, ty, Aspect::Number))),
            Kind::Enumerated(members) => {
                let keys = members.items.iter().map(|item| (item.is_addition, &item.number));
                Self::Indexed(PerIndex::new(members.extensible, &keys.collect_vec()))
            }
            Kind::Choice(members) => {
                let keys = members.items.iter().map(|item| (item.is_addition, least_tag(schema, item.ty)));
                Self::Indexed(PerIndex::new(members.extensible, &keys.collect_vec()))
            }
            Kind::Bits(_) | Kind::Octets | Kind::List { .. } => Self::Sized(size()),
            Kind::Record { is_set, components } => Self::Record(PerRecord::new(schema, *is_set, components)),
            // X.691 10.3.16: these are a VisibleString, whose constraints are not visible.
            Kind::Text(StringKind::UtcTime | StringKind::GeneralizedTime) => {
                let alphabet = visible::characters_of(StringKind::Visible).unwrap_or_default();
                Self::Text(PerText::new(PerSize::new(None), &alphabet))
            }
            &Kind::Text(kind) if visible::characters_of(kind).is_some() => {
                let alphabet = visible::of_type(schema, ty, Aspect::Alphabet).map(|alphabet| alphabet.root);
                Self::Text(PerText::new(size(), &alphabet.unwrap_or_default()))
            }
            _ => Self::Plain,
        }
    }
}
