//! What the lines of a running case have sent and got so far.

use std::sync::Arc;

use specline_asn1::Value;
use specline_case::{Form, History, Step};
use specline_gdmo::ObjectName;

/// How far a case has come.
#[derive(Default)]
pub(crate) struct Progress {
    pub forms: Vec<Arc<Form>>,
    /// For each line, what it sent and got.
    pub history: Vec<History>,
    /// For each line, whether the element carried it out.
    pub carried_out: Vec<bool>,
    /// Each change to an attribute that a line in a block has sent: the line, the object and the value.
    pub changes_in_blocks: Vec<(usize, ObjectName, Option<Value>)>,
    /// For each TEARDOWN line, the debt that stands for it.
    pub teardown_debts: Vec<Option<u64>>,
    /// The debt to delete the runner's discriminator.
    pub forwarding: Option<u64>,
    /// Whether the case has events forwarded itself, which the runner's discriminator would mask.
    pub has_own_forwarding: bool,
    /// Whether the element carried out something that only a TEARDOWN can undo.
    pub has_lasting_effect: bool,
}

impl Progress {
    pub(crate) fn new(steps: &[Step]) -> Self {
        Self {
            forms: steps.iter().map(|step| Arc::clone(&step.form)).collect(),
            history: steps.iter().map(|step| History::new(&step.form)).collect(),
            carried_out: vec![false; steps.len()],
            teardown_debts: vec![None; steps.len()],
            ..Self::default()
        }
    }

    /// What was never done needs no undoing, so a TEARDOWN line cannot refer to it.
    pub(crate) fn forget_refused(&mut self) {
        let refused = self.history.iter_mut().zip(&self.carried_out).filter(|(_, is_done)| !**is_done);
        refused.for_each(|(past, _)| *past = History::new(&past.form));
    }
}
