//! Works out from a journal what a later process needs to resume a run: what is done, and what is still owed.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::record::{CaseDescription, Judgement, Purpose};
use crate::{Debt, Reason, Record, Symptom, Tally, Verdict};

/// The state of a run, as far as its records have been read.
#[derive(Clone, Debug, Default)]
pub struct ResumeState {
    /// The verdicts so far. Cases run in order, so their number says where to continue.
    pub tally: Tally,
    /// The debts that are not settled, by number.
    pub debts: BTreeMap<u64, Debt>,
    /// The name of the plan whose case began last.
    pub plan: String,
    /// The case that began and has no verdict.
    open_case: Option<OpenCase>,
    /// The branch to which the next record belongs.
    branch: String,
    /// For each branch, the trigger that it sent last, if that has no reply.
    unanswered: BTreeMap<String, String>,
    /// Whether the case that began last is an experiment. Those are not counted in the tally.
    is_experiment: bool,
}

#[derive(Clone, Debug)]
struct OpenCase {
    id: String,
    has_sent_trigger: bool,
}

impl ResumeState {
    /// Takes the next record.
    pub fn read(&mut self, record: &Record) {
        match record {
            Record::Case(CaseDescription { id, plan, is_experiment, .. }) => {
                self.plan.clone_from(plan);
                self.open_case = Some(OpenCase { id: id.clone(), has_sent_trigger: false });
                self.is_experiment = *is_experiment;
                self.branch.clear();
                self.unanswered.clear();
            }
            Record::Branch(branch) => self.branch.clone_from(branch),
            Record::Resume { .. } => self.branch.clear(),
            Record::Owed { number, debt } => {
                self.debts.insert(*number, debt.clone());
            }
            Record::Settled { number } => {
                self.debts.remove(number);
            }
            Record::Send { purpose: Purpose::Trigger, message } => {
                if let Some(case) = &mut self.open_case {
                    case.has_sent_trigger = true;
                }
                self.unanswered.insert(self.branch.clone(), message.text.clone());
            }
            Record::Gap {} => {
                // The TEARDOWN lines may have been sent while the journal could not be written.
                for debt in self.debts.values_mut() {
                    if let Debt::Teardown(line) = debt {
                        *debt = Debt::Unanswered(std::mem::take(line));
                    }
                }
            }
            Record::Reply { .. } => {
                self.unanswered.remove(&self.branch);
            }
            Record::Verdict(judgement) => {
                self.tally.add(judgement.verdict, (!self.is_experiment).into());
                self.open_case = None;
            }
            _ => {}
        }
    }

    /// Whether a debt is a TEARDOWN line of a case that had sent no trigger yet, and so has nothing to undo.
    pub fn is_premature(&self, debt: &Debt) -> bool {
        debt.awaits_trigger() && self.open_case.as_ref().is_some_and(|case| !case.has_sent_trigger)
    }

    /// The verdict for the case during which the run died. That case is not run again. `None` if there is no such case,
    /// or if it had sent no trigger, so that it can safely run again.
    pub fn unfinished_case(&self) -> Option<Judgement> {
        let case = self.open_case.as_ref().filter(|case| case.has_sent_trigger)?;
        let triggers = self.unanswered.values().join(" and of ");
        let actual = if triggers.is_empty() {
            "the run died in it".into()
        } else {
            format!("the run died, and it is not known what became of {triggers}")
        };
        let reasons = vec![Reason::new(Symptom::Interrupted, "the whole case", actual)];
        Some(Judgement::new(case.id.clone(), Verdict::Inconclusive, reasons))
    }
}
