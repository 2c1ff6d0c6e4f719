//! X.711's `CMISFilter` as a typed value.
//!
//! Editions of X.711 name the parts of a filter differently, but encode them alike. So a filter is converted to and
//! from a model's own type by way of BER.

mod encoding;
mod evaluate;
mod matching;
mod write;

use itertools::Itertools;
use specline_asn1::Oid;

pub use self::evaluate::{Lookup, is_member};
pub use self::matching::{Filtered, UnsupportedTest};
use crate::{AttributeValue, global_form, object_class};

/// A condition on the attributes of an object or an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filter {
    /// All of these hold. With none, it is true.
    And(Vec<Filter>),
    /// One of these holds. With none, it is false.
    Or(Vec<Filter>),
    /// This does not hold.
    Not(Box<Filter>),
    /// The attribute is there.
    Present(Oid),
    /// The given value has this relation to the attribute's.
    Compare(FilterRelation, AttributeValue),
    /// These pieces occur in the attribute's text, in this order.
    Substrings(Vec<(Position, AttributeValue)>),
}

impl Filter {
    /// The filter that selects the objects of these classes.
    pub fn of_classes(classes: &[Oid]) -> Self {
        let is_of = |class| {
            let assertion = AttributeValue { attribute: object_class(), value: global_form(class) };
            Self::Compare(FilterRelation::Equality, assertion)
        };
        classes.iter().unique().map(is_of).exactly_one().unwrap_or_else(|several| Self::Or(several.collect()))
    }

    /// The attributes that it tests. One may be listed several times.
    pub fn attributes(&self) -> Vec<&Oid> {
        match self {
            Self::And(operands) | Self::Or(operands) => operands.iter().flat_map(Self::attributes).collect(),
            Self::Not(operand) => operand.attributes(),
            Self::Present(attribute) => vec![attribute],
            Self::Compare(_, assertion) => vec![&assertion.attribute],
            Self::Substrings(pieces) => pieces.iter().map(|(_, piece)| &piece.attribute).collect(),
        }
    }

    /// Lets `change` rewrite each value that an encoded filter compares with. Octets that are no filter are left alone.
    pub fn rewrite_values(encoded: &mut Vec<u8>, change: &mut dyn FnMut(&mut AttributeValue)) {
        let Ok(original) = Self::decode(encoded) else { return };
        let mut filter = original.clone();
        filter.visit_values(change);
        if filter != original {
            *encoded = filter.encode();
        }
    }

    fn visit_values(&mut self, change: &mut dyn FnMut(&mut AttributeValue)) {
        match self {
            Self::And(operands) | Self::Or(operands) => {
                for operand in operands {
                    operand.visit_values(change);
                }
            }
            Self::Not(operand) => operand.visit_values(change),
            Self::Compare(_, assertion) => change(assertion),
            Self::Present(_) | Self::Substrings(_) => {}
        }
    }
}

/// How the value in a filter must relate to the attribute's value. The filter's value is the left operand (X.710
/// 8.3.1), so `attribute <= value` is `GreaterOrEqual`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the filter item of that name")]
pub enum FilterRelation {
    Equality,
    GreaterOrEqual,
    LessOrEqual,
    SubsetOf,
    SupersetOf,
    NonNullSetIntersection,
}

impl FilterRelation {
    /// Each of them.
    pub const ALL: [Self; 6] = [
        Self::Equality,
        Self::GreaterOrEqual,
        Self::LessOrEqual,
        Self::SubsetOf,
        Self::SupersetOf,
        Self::NonNullSetIntersection,
    ];

    /// What a plan writes between the attribute and the value.
    pub fn operator(self) -> &'static str {
        match self {
            Self::Equality => "=",
            Self::GreaterOrEqual => "<=",
            Self::LessOrEqual => ">=",
            Self::SubsetOf => "SUPERSET-OF",
            Self::SupersetOf => "SUBSET-OF",
            Self::NonNullSetIntersection => "INTERSECTS",
        }
    }
}

/// Where in a text a piece must stand. The numbers are X.711's tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// At its start.
    Initial = 0,
    /// Anywhere.
    Any = 1,
    /// At its end.
    Final = 2,
}

impl Position {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Initial, Self::Any, Self::Final];

    /// What a plan writes before the piece.
    pub fn operator(self) -> &'static str {
        match self {
            Self::Initial => "STARTS-WITH",
            Self::Any => "CONTAINS",
            Self::Final => "ENDS-WITH",
        }
    }
}
