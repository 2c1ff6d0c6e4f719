//! What the lines of a running case have sent and got so far.

use specline_asn1::Value;
use specline_case::{LineHistory, Operation, Step};
use specline_gdmo::ObjectName;
use specline_procedure::creator;

use crate::Object;
use crate::record::Aftereffect;

/// How far a case has come.
#[derive(Default)]
pub(crate) struct CaseProgress {
    /// For each line, what it sent and got.
    pub history: Vec<LineHistory>,
    /// For each line, whether the element carried it out.
    pub carried_out: Vec<bool>,
    /// The lines that were seen to change the element.
    pub shown: Vec<usize>,
    /// The lines that changed nothing, because their attribute already held that value.
    pub idle: Vec<usize>,
    /// What the case's actions with no TEARDOWN have changed.
    pub aftereffects: Vec<Aftereffect>,
    /// Whether the case has left its attributes changed for the next case of a series.
    pub continues_series: bool,
    /// Whether any trigger has been sent.
    pub has_sent: bool,
    /// The triggers that lines inside blocks have sent: the line's index, its object and its value.
    pub sent_in_blocks: Vec<(usize, ObjectName, Option<Value>)>,
    /// For each TEARDOWN line, the number of the debt to send it.
    pub teardown_debts: Vec<Option<u64>>,
    /// The number of the debt to delete the runner's discriminator, while that exists.
    pub forwarding: Option<u64>,
    /// Whether the case has created its own discriminator to the runner. The runner then adds none, since it would mask
    /// the case's filter.
    pub has_own_forwarding: bool,
    /// Whether the element carried out something that only a TEARDOWN can undo.
    pub has_lasting_effect: bool,
}

impl CaseProgress {
    pub(crate) fn new(steps: &[Step]) -> Self {
        Self {
            history: steps.iter().map(|step| LineHistory::new(&step.form)).collect(),
            carried_out: vec![false; steps.len()],
            teardown_debts: vec![None; steps.len()],
            ..Self::default()
        }
    }

    /// Notes where a line went, what it sent and what it got.
    pub(crate) fn note(&mut self, index: usize, object: Option<&Object>, value: Option<Value>, reply: Option<Value>) {
        let line = &mut self.history[index];
        line.object = object.map(|object| object.name.clone());
        line.value = value;
        line.reply = reply;
    }

    /// Whether a TEARDOWN line is for an object that the case should have created, but did not.
    pub(crate) fn lacks_object(&self, steps: &[Step], line: usize) -> bool {
        creator(steps, line).is_some_and(|creator| !self.carried_out[creator])
    }

    /// Whether a line is a CREATE whose name is still held by an object that an earlier line of the case created.
    pub(crate) fn has_taken_name(&self, steps: &[Step], line: usize) -> bool {
        let creates = |index: usize| matches!(steps[index].form.operation, Operation::Create(_));
        let is_on_name = |&index: &usize| {
            let step = &steps[index];
            let is_same_name = step.at.is_some() && step.at == steps[line].at;
            is_same_name && step.form.operation.creates_or_deletes() && self.carried_out[index]
        };
        creates(line) && (0..line).rfind(is_on_name).is_some_and(creates)
    }

    /// Forgets the lines that were not carried out. They need no undoing, so a TEARDOWN line that refers to one is
    /// skipped.
    pub(crate) fn forget_refused(&mut self) {
        for (line, &is_done) in self.history.iter_mut().zip(&self.carried_out) {
            if !is_done {
                *line = LineHistory::new(&line.form);
            }
        }
    }
}
