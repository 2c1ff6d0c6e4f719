//! The context tags of X.711's `CMISFilter`, on which all editions agree.

/// `item`, which holds one of the assertions below.
pub const ITEM: u32 = 8;
/// `and`
pub const AND: u32 = 9;
/// `or`
pub const OR: u32 = 10;
/// `not`
pub const NOT: u32 = 11;

/// `equality`
pub const EQUALITY: u32 = 0;
/// `substrings`
pub const SUBSTRINGS: u32 = 1;
/// `greaterOrEqual`
pub const GREATER_OR_EQUAL: u32 = 2;
/// `lessOrEqual`
pub const LESS_OR_EQUAL: u32 = 3;
/// `present`
pub const PRESENT: u32 = 4;
/// `subsetOf`
pub const SUBSET_OF: u32 = 5;
/// `supersetOf`
pub const SUPERSET_OF: u32 = 6;
/// `nonNullSetIntersection`
pub const INTERSECTION: u32 = 7;
