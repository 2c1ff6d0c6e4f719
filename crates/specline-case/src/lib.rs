//! The words that Specline's stages share: triggers and cases, the notation that writes them, trigger scripts, and
//! the one trait behind which every element stands.

mod bind;
pub mod block;
mod case;
pub mod element;
mod expectation;
mod failed;
mod filter;
mod flow;
mod form;
mod inventory;
pub mod notation;
mod operation;
mod pattern;
mod reference;
mod scope;
pub mod script;
mod select;
mod set;

pub use bind::{Defaults, bind};
pub use case::{Address, Case, CaseId, Step, Test};
pub use expectation::{Expectation, Expected};
pub use failed::{FAILED, failed_part};
pub use flow::{Enclosure, Flow, Layout, in_branch};
pub use form::{Form, Phase, attribute_record};
pub use inventory::{Inventory, InventoryObject};
pub use operation::{Operation, Verb};
pub use pattern::{Mismatch, Pattern};
pub use reference::{History, Reference, fit};
pub use scope::{LineScope, TESTER};
pub use select::{Match, Resolved, Selection, matches_in_type, may_hold, part_type, typed_parts};
pub use set::{Range, Term, ValueSet};
