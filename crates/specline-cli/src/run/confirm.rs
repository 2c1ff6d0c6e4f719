//! `--confirm`: tests suspected causes with further cases, and shrinks the sequences that fail.
//!
//! The verdict of each experiment joins the evidence. A cause is confirmed if it still is the best explanation after
//! all of them.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use specline_case::{Case, Test};
use specline_command::Failure;
use specline_gdmo::Model;
use specline_plan::Plan;
use specline_report::{Cause, Summary, has_lost_link};
use specline_run::journal::Writer;
use specline_run::record::CaseDescription;
use specline_run::{Conclusion, Journal, Record, Verdict};
use specline_runtime::{Supervisor, folder};

use super::experiments::{ExperimentDesign, Variations};
use super::selection::Selection;

/// Sends experiments until every cause in one plan is tried, or the budget is spent.
pub(crate) struct Confirmer<'i, 's> {
    pub model: &'i Model,
    /// `None` for a script.
    pub plan: Option<&'i Plan<'i>>,
    /// What the journal's header calls the plan or script.
    pub plan_name: &'i str,
    pub selection: &'i Selection<'i>,
    pub supervisor: &'i mut Supervisor<'s>,
    pub journal: &'i mut Writer,
    /// The path of the journal.
    pub path: &'i Path,
    /// How many more triggers may be sent.
    pub budget: usize,
    pub is_time_up: &'i dyn Fn() -> bool,
}

/// A journal that marks each case as an experiment.
struct ExperimentJournal<'j>(&'j mut Writer);

impl Journal for ExperimentJournal<'_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        self.0.record(match record {
            Record::Case(heading) => Record::Case(CaseDescription { is_experiment: true, ..heading }),
            other => other,
        })
    }

    fn commit(&mut self) -> io::Result<()> {
        self.0.commit()
    }
}

impl Confirmer<'_, '_> {
    /// Sends the experiments, and returns how much of the budget is left.
    pub(crate) fn run(mut self) -> Result<usize, Failure> {
        let mut tried = BTreeSet::new();
        let mut causes = self.causes()?;
        while self.budget > 0
            && let Some(cause) = causes.into_iter().find(|own| own.awaits_confirmation() && tried.insert(own.name()))
        {
            let shortest = self.try_out(&cause)?;
            causes = self.causes()?;
            if let Some(case) = shortest.filter(|_| causes.iter().any(|own| own.name() == cause.name())) {
                let shortest = case.lines(self.model);
                let recorded = self.journal.record(Record::Confirmed { cause: cause.name(), shortest });
                recorded.map_err(|error| Failure::cannot_write(self.path, &error))?;
            }
        }
        Ok(self.budget)
    }

    /// Works out this plan's causes of failure from the journal as it is now.
    fn causes(&mut self) -> Result<Vec<Cause>, Failure> {
        self.journal.flush().map_err(|error| Failure::cannot_write(self.path, &error))?;
        let mut causes = Summary::of(&[self.path.to_owned()]).map_err(folder::unreadable)?.causes;
        causes.retain(|cause| cause.plan == self.plan_name);
        Ok(causes)
    }

    /// Sends the experiments for one cause. If all could be sent, returns the shortest case that still fails.
    fn try_out(&mut self, cause: &Cause) -> Result<Option<Case>, Failure> {
        let Some(design) = ExperimentDesign::new(self.model, self.plan, self.selection, cause)? else {
            return Ok(None);
        };
        let Some(repeated) = self.send(&design.example, cause)?.filter(|own| shows(own, cause)) else {
            return Ok(None);
        };
        let Variations { cases, is_complete } = design.variations(&repeated.case)?;
        for case in cases {
            if self.send(&case, cause)?.is_none() {
                return Ok(None);
            }
        }
        if !is_complete {
            return Ok(None);
        }
        self.shrink(&design, &repeated, cause).map(Some)
    }

    /// Leaves out each line that the failure does not need.
    fn shrink(&mut self, design: &ExperimentDesign<'_>, failure: &Conclusion, cause: &Cause) -> Result<Case, Failure> {
        let mut case = design.example.clone();
        let failing = failure.judgement.reasons.first().and_then(|reason| reason.step);
        for line in (0..case.steps.len()).rev().filter(|&line| failing.is_some_and(|failing| line != failing)) {
            if let Some(shorter) = design.without_line(&case, line)
                && self.send(&shorter, cause)?.is_some_and(|own| shows(&own, cause))
            {
                case = shorter;
            }
        }
        Ok(case)
    }

    /// Sends one experiment. Returns `None` if the budget or the time is spent, or the verdict says nothing about the
    /// cause.
    fn send(&mut self, case: &Case, cause: &Cause) -> Result<Option<Conclusion>, Failure> {
        let Some(left) = self.budget.checked_sub(case.steps.len()).filter(|_| !(self.is_time_up)()) else {
            self.budget = 0;
            return Ok(None);
        };
        self.budget = left;
        // Each experiment must begin from the starting state, even under `RESTORE AFTER TEST`.
        let test = Arc::new(Test { restores_once: false, ..Test::clone(&case.test) });
        let conclusion = self.supervisor.run(&Case { test, ..case.clone() }, &mut ExperimentJournal(self.journal))?;
        match &conclusion.halt {
            Some(halt) => Err(self.supervisor.failure(halt)),
            None => Ok(Some(conclusion).filter(|own| is_judged(own) || shows(own, cause))),
        }
    }
}

/// Whether the case passed or failed. A waived case counts as failed: an experiment may be a case of the plan that has
/// a waiver.
fn is_judged(conclusion: &Conclusion) -> bool {
    matches!(conclusion.judgement.verdict, Verdict::Pass | Verdict::Fail | Verdict::Waived)
}

/// Whether the case failed with the cause's symptom.
fn shows(Conclusion { judgement, .. }: &Conclusion, cause: &Cause) -> bool {
    (judgement.verdict == Verdict::Fail || has_lost_link(judgement))
        && judgement.reasons.first().is_some_and(|reason| reason.symptom == cause.symptom)
}
