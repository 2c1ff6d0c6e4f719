//! Sets of whole numbers as ranges, and the relations that compare two numbers.
//!
//! ASN.1 constraints, choice trees and rules each use their own type of number, so the sets here are generic.

mod ranges;
mod relation;

pub use ranges::{Ordinal, Ranges};
pub use relation::Relation;
