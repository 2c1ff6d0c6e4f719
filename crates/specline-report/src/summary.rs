//! What one or more journals come to, in memory that does not grow with the number of cases.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use indexmap::IndexMap;
use specline_run::record::Planned;
use specline_run::{Symptom, Tally, Verdict};

use crate::evidence::Evidence;
use crate::{CaseLog, Cause, Changes, IdleLine, Log, Timing};

/// How many cases that did not pass are kept whole: in all, and of those alike.
const MOST_KEPT: usize = 200;
const MOST_ALIKE: usize = 10;

/// What one or more journals come to.
#[derive(Default)]
pub struct Summary {
    /// The journals, read to their ends.
    pub runs: Vec<Log>,
    /// The verdicts of all cases, with those that were planned and not run.
    pub tally: Tally,
    /// Why cases failed, the commonest cause first.
    pub causes: Vec<Cause>,
    /// Response times, by the trigger's verb and name.
    pub(crate) timings: BTreeMap<String, Timing>,
    pub(crate) tests: IndexMap<String, TestSummary>,
    /// For each ticket, the verdicts of the cases that it is about.
    pub(crate) tickets: BTreeMap<String, Tally>,
    /// Some cases that did not pass, each with the index of its run.
    pub(crate) kept: Vec<(usize, CaseLog)>,
}

#[derive(Default)]
pub(crate) struct TestSummary {
    pub requirements: Vec<String>,
    planned: u64,
    pub tally: Tally,
    pub changes: Changes,
    kept: BTreeMap<(Verdict, Option<Symptom>), usize>,
}

impl Summary {
    /// Reads journals.
    pub fn of(journals: &[PathBuf]) -> io::Result<Self> {
        let mut summary = Self::default();
        for path in journals {
            let mut log = Log::open(path)?;
            for Planned { name, requirements, cases, .. } in log.header.tests.clone() {
                let test = summary.tests.entry(name).or_default();
                (test.requirements, test.planned) = (requirements, test.planned.saturating_add(cases));
            }
            log.try_for_each(|case| case.map(|case| summary.add(case)))?;
            summary.runs.push(log);
        }
        for test in summary.tests.values_mut() {
            test.tally.add(Verdict::NotRun, test.planned.saturating_sub(test.tally.total()));
            test.tally.iter().for_each(|(verdict, cases)| summary.tally.add(verdict, cases));
        }
        if summary.tally.of(Verdict::Fail) > 0 {
            summary.find_causes()?;
        }
        Ok(summary)
    }

    /// The tickets whose cases ran and no longer fail.
    pub fn needless_waivers(&self) -> impl Iterator<Item = &str> {
        self.tickets.iter().filter(|(_, tally)| tally.of(Verdict::Waived) == 0).map(|(ticket, _)| &**ticket)
    }

    /// The lines that changed nothing in any of their cases.
    pub fn idle_lines(&self) -> impl Iterator<Item = &IdleLine> {
        self.tests.values().flat_map(|test| test.changes.idle_lines())
    }

    /// The tests none of whose changes showed anything. Their passes are no evidence.
    pub fn idle_tests(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().filter(|(_, test)| test.changes.show_nothing()).map(|(name, _)| &**name)
    }

    fn add(&mut self, log: CaseLog) {
        if log.case.is_experiment {
            return;
        }
        for (subject, micros) in log.response_times() {
            self.timings.entry(subject.into()).or_default().add(micros);
        }
        let (test, verdict) = (self.tests.entry(log.case.test.clone()).or_default(), log.judgement.verdict);
        test.tally.add(verdict, 1);
        test.changes.add(&log.case, &log.judgement);
        log.judgement.ticket.iter().for_each(|ticket| self.tickets.entry(ticket.clone()).or_default().add(verdict, 1));
        let alike = test.kept.entry((verdict, log.judgement.reasons.first().map(|reason| reason.symptom))).or_default();
        let room = if verdict.is_acceptable() { MOST_KEPT / 4 } else { MOST_KEPT };
        if verdict != Verdict::Pass && *alike < MOST_ALIKE && self.kept.len() < room {
            *alike += 1;
            self.kept.push((self.runs.len(), log));
        }
    }

    /// Each case again, with the index of its run.
    fn revisit(&self, reopen: fn(&Log) -> io::Result<Log>, mut visit: impl FnMut(usize, CaseLog)) -> io::Result<()> {
        let mut runs = self.runs.iter().enumerate();
        runs.try_for_each(|(run, log)| reopen(log)?.try_for_each(|case| case.map(|case| visit(run, case))))
    }

    fn find_causes(&mut self) -> io::Result<()> {
        let failing = self.tests.iter().filter(|(_, test)| test.tally.of(Verdict::Fail) > 0);
        let mut evidence: IndexMap<_, _> = failing.map(|(name, test)| (&**name, Evidence::new(&test.tally))).collect();
        self.revisit(Log::verdicts, |_, log| {
            evidence.get_mut(&*log.case.test).into_iter().for_each(|own| own.add(&log))
        })?;
        self.causes = evidence.iter().flat_map(|(test, evidence)| evidence.causes(test)).collect();
        self.causes.sort_by_key(|cause| std::cmp::Reverse(cause.cases));
        for cause in &mut self.causes {
            let (name, mut confirmed) = (cause.name(), self.runs.iter().flat_map(|log| &log.confirmed));
            cause.shortest = confirmed.find(|(own, _)| *own == name).map(|(_, lines)| lines.clone());
        }
        let is_kept = |id: &str| self.kept.iter().any(|(_, log)| log.case.id == id);
        let mut wanted: Vec<&str> =
            self.causes.iter().take(MOST_KEPT).map(|cause| &*cause.example).filter(|id| !is_kept(id)).collect();
        let mut examples = vec![];
        if !wanted.is_empty() {
            self.revisit(Log::again, |run, log| {
                if log.judgement.verdict == Verdict::Fail && wanted.contains(&&*log.case.id) {
                    wanted.retain(|id| *id != log.case.id);
                    examples.push((run, log));
                }
            })?;
        }
        self.kept.extend(examples);
        Ok(())
    }
}
