//! Sets of whole numbers as ranges, and the relations that compare two numbers.
//!
//! ASN.1 constraints, the choice trees and the rules each have their own type of number. They share this code.

mod ranges;
mod relation;

pub use ranges::{Ordinal, Ranges};
pub use relation::Relation;
