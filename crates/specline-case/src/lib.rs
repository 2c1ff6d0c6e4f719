//! The words that Specline's stages share: triggers and cases, the notation that writes them, trigger scripts, and
//! the one trait behind which every element stands.

mod bind;
pub mod block;
mod case;
pub mod element;
mod expectation;
mod failed;
pub mod filter;
mod flow;
mod form;
mod history;
mod inventory;
pub mod notation;
mod operation;
mod pattern;
pub mod procedure;
mod reference;
mod scope;
pub mod script;
mod select;
mod set;

pub use bind::{Defaults, bind};
pub use case::{Address, Case, CaseId, Step, Test};
pub use expectation::{Expectation, Expected, OtherObject};
pub use failed::{FAILED, failed_part, has_wholly_failed};
pub use flow::{Enclosure, Flow, Layout, in_branch};
pub use form::{Form, Phase, attribute_record};
pub use history::{History, Past, Unresolved};
pub use inventory::{Inventory, InventoryObject};
pub use operation::{Operation, Verb};
pub use pattern::{Criterion, Demand, Mismatch, Pattern, Sets};
pub use reference::{Reference, fit};
pub use scope::LineScope;
pub use select::{Match, Selection, matches_in_type, may_hold};
pub use set::{Range, Term, ValueSet};
