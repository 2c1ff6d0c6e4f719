//! Checks the objects that were read from an element against its model, and writes a conformance statement.
//!
//! | Step | Module |
//! |---|---|
//! | Go through the objects | `check` |
//! | Decide as which class an object is judged | `identity` |
//! | Compare its attributes with its packages | `packages` |
//! | Compare its values with their types | `values` |
//! | Compare its name with the name bindings | `naming` |
//! | Group what is wrong, and what could not be judged | `findings` |
//! | Add it all up in tables like those of X.724 | `tables`, `statement` |
//! | Write them | [`csv`], [`page`] |
//!
//! An element has many objects that differ only in their values. So each rule that does not depend on values is applied
//! once for all like objects.

mod check;
pub mod csv;
mod findings;
mod identity;
mod naming;
mod packages;
pub mod page;
mod statement;
mod tables;
mod values;

pub use check::{ElementReading, conform};
pub use findings::{ConformanceFinding, ConformanceTopic, FindingClass, FindingExample};
pub use statement::{
    ClassStatement, ConformanceResult, ConformanceStatement, ItemStatus, ItemSupport, OperationSupport,
    StatementHeading, StatementRow,
};
