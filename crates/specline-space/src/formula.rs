//! Formulas over a case, in the form in which a caller writes them.

use std::ops::{Not, RangeInclusive};

use num_bigint::BigInt;
use specline_numbers::Relation;

use crate::{NodeId, Numbers};

/// A statement that is true or false of each case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The same for every case.
    Const(bool),
    /// The case holds the node.
    Held(NodeId),
    /// The case holds the leaf, choice or list, and its pick is in one of the ascending ranges.
    Picks(NodeId, Vec<RangeInclusive<u64>>),
    /// The case holds every leaf that the terms read, and the relation between the terms is true.
    Compare(Term, Relation, Term),
    /// The formula is false.
    Not(Box<Formula>),
    /// Every formula is true.
    And(Vec<Formula>),
    /// Some formula is true.
    Or(Vec<Formula>),
}

/// A number that is computed exactly from a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// A fixed number.
    Const(BigInt),
    /// The number that the node's pick stands for.
    Read(NodeId, Numbers),
    /// A sum.
    Add(Box<Term>, Box<Term>),
    /// A difference.
    Sub(Box<Term>, Box<Term>),
    /// A product.
    Mul(Box<Term>, Box<Term>),
}

impl Formula {
    /// The conjunction of `parts`, flattened and without constants.
    pub fn and(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(parts, true)
    }

    /// The disjunction of `parts`, flattened and without constants.
    pub fn or(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(parts, false)
    }

    fn join(parts: impl IntoIterator<Item = Formula>, all: bool) -> Formula {
        let mut kept = Vec::new();
        for part in parts {
            match part {
                Formula::Const(value) if value == all => {}
                Formula::Const(_) => return part,
                Formula::And(inner) if all => kept.extend(inner),
                Formula::Or(inner) if !all => kept.extend(inner),
                _ => kept.push(part),
            }
        }
        match kept.len() {
            0 => Formula::Const(all),
            1 => kept.remove(0),
            _ if all => Formula::And(kept),
            _ => Formula::Or(kept),
        }
    }
}

impl Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        match self {
            Formula::Const(value) => Formula::Const(!value),
            Formula::Not(inner) => *inner,
            _ => Formula::Not(Box::new(self)),
        }
    }
}
