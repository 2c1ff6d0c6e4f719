//! Cases and their steps, the spec-line notation that writes them, and the trigger scripts that store them.

mod bind;
pub mod block;
mod case;
pub mod constant;
mod dialogue;
mod expectation;
mod failed;
mod filter;
mod flow;
mod form;
mod history;
pub mod notation;
mod operation;
mod pattern;
mod reference;
mod scope;
mod scoping;
pub mod script;
mod select;
mod set;

pub use bind::{Defaults, bind};
pub use case::{Address, Case, CaseId, Step, Test};
pub use dialogue::Probe;
pub use expectation::{Expectation, Expected, OtherObject};
pub use failed::{asks_for_failure, has_wholly_failed, holds_failure, is_failure_at};
pub use filter::event_filter;
pub use flow::{Enclosure, Flow, Layout, in_branch};
pub use form::{Form, Phase, attribute_record};
pub use history::{LineHistory, Past, Unresolved};
pub use operation::{Operation, Verb};
pub use pattern::{Criterion, Demand, Mismatch, Pattern, Sets};
pub use reference::{Reference, fit};
pub use scope::LineScope;
pub use scoping::{Quantity, Scoping};
pub use select::{SelectedNode, Selection, is_of_type, leads_to_node, matches_in_type, may_hold, node_types};
pub use set::{Range, SetTerm, ValueSet};
