//! What a journal says is done, and left to do: all that a later process needs to go on with a run.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::record::{Heading, Judgement, Purpose};
use crate::{Debt, Reason, Record, Symptom, Tally, Verdict};

/// How a run stands after some of its records.
#[derive(Clone, Debug, Default)]
pub struct Remains {
    /// The verdicts so far. Cases run in order, so their number says where to go on.
    pub tally: Tally,
    /// What is changed and not put back.
    pub debts: BTreeMap<u64, Debt>,
    /// The name of the plan whose case began last.
    pub plan: String,
    /// The id of the case that began and has no verdict, and whether any of its triggers was sent.
    open_case: Option<(String, bool)>,
    /// The branch whose records these are.
    branch: String,
    /// For each branch, the trigger that it sent last, if that has no answer.
    unanswered: BTreeMap<String, String>,
    is_experiment: bool,
}

impl Remains {
    /// Takes the next record.
    pub fn read(&mut self, record: &Record) {
        match record {
            Record::Case(Heading { id, plan, is_experiment, .. }) => {
                self.plan.clone_from(plan);
                (self.open_case, self.is_experiment) = (Some((id.clone(), false)), *is_experiment);
                self.branch.clear();
                self.unanswered.clear();
            }
            Record::Branch(branch) => self.branch.clone_from(branch),
            Record::Resume { .. } => self.branch.clear(),
            Record::Owed { number, debt } => drop(self.debts.insert(*number, debt.clone())),
            Record::Settled { number } => drop(self.debts.remove(number)),
            Record::Send { purpose: Purpose::Trigger, message } => {
                self.open_case.iter_mut().for_each(|(_, has_sent)| *has_sent = true);
                self.unanswered.insert(self.branch.clone(), message.text.clone());
            }
            Record::Gap {} => self.debts.values_mut().for_each(|debt| {
                if let Debt::Teardown(line) = debt {
                    *debt = Debt::Unanswered(std::mem::take(line));
                }
            }),
            Record::Reply { .. } => drop(self.unanswered.remove(&self.branch)),
            Record::Verdict(judgement) => {
                self.tally.add(judgement.verdict, (!self.is_experiment).into());
                self.open_case = None;
            }
            _ => {}
        }
    }

    /// Whether a debt is the TEARDOWN of a case that had sent no trigger yet, and so has nothing to undo.
    pub fn is_premature(&self, debt: &Debt) -> bool {
        debt.awaits_trigger() && matches!(self.open_case, Some((_, false)))
    }

    /// The verdict for a case that the run died in, which is not run again. One that had sent no trigger is.
    pub fn unfinished_case(&self) -> Option<Judgement> {
        let (id, _) = self.open_case.clone().filter(|&(_, has_sent)| has_sent)?;
        let actual = match self.unanswered.values().join(" and of ") {
            triggers if triggers.is_empty() => "the run died in it".into(),
            triggers => format!("the run died, and it is not known what became of {triggers}"),
        };
        let reasons = vec![Reason::new(Symptom::Interrupted, "the whole case", actual)];
        Some(Judgement::new(id, Verdict::Inconclusive, reasons))
    }
}
