//! Summarises one or more journals for the reports. With one journal, memory use does not grow with the number of
//! cases.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use specline_run::{Reason, Symptom, Tally, Verdict};

use crate::aftereffects::Aftereffects;
use crate::evidence::Evidence;
use crate::merge::{UnsteadyCase, VerdictHistory, in_time_order};
use crate::test_id::TestId;
use crate::waivers::Waivers;
use crate::{CaseLog, Cause, ChangeTracker, IdleLine, Log, ResponseTimes, planned};

/// How many cases that did not pass are kept with all their messages, for the HTML report.
const MOST_KEPT: usize = 200;
/// How many of the kept cases may have the same test, verdict and symptom.
const MOST_ALIKE: usize = 10;

/// The totals, causes and example cases of one or more journals. A case that is in several journals counts once.
#[derive(Default)]
pub struct Summary {
    /// The journals, read to their ends, the earliest run first.
    pub runs: Vec<Log>,
    /// The verdicts of all cases, with those that were planned and not run.
    pub tally: Tally,
    /// Why cases failed: first the causes of link failures, and then the commonest.
    pub causes: Vec<Cause>,
    /// For each run, the cases whose verdicts count.
    pub(crate) counted: Vec<CountedCases>,
    /// Response times, by the trigger's verb and name.
    pub(crate) timings: BTreeMap<String, ResponseTimes>,
    pub(crate) tests: IndexMap<TestId, TestSummary>,
    pub(crate) waivers: Waivers,
    pub(crate) aftereffects: Aftereffects,
    /// Some cases that did not pass, each with the index of its run.
    pub(crate) kept: Vec<(usize, CaseLog)>,
    /// Some of the cases whose verdicts differ between runs.
    pub(crate) unsteady: Vec<UnsteadyCase>,
    /// How many such cases there are in all.
    pub(crate) unsteady_count: u64,
    /// A sentence for each sharded run that has shards missing.
    pub(crate) missing_shards: Vec<String>,
    /// Some of the experiments that lost the link: the test of each, and its trigger.
    lost_in_experiments: Vec<(TestId, String)>,
    has_several_plans: bool,
}

#[derive(Default)]
pub(crate) struct TestSummary {
    /// The name of the test in reports.
    pub label: String,
    pub requirements: Vec<String>,
    pub tally: Tally,
    pub changes: ChangeTracker,
    first_skip: Option<Reason>,
    /// How many cases of this test are in [`Summary::kept`], for each verdict and symptom.
    kept: BTreeMap<(Verdict, Option<Symptom>), usize>,
}

/// The cases of a run whose verdicts count.
#[derive(Default)]
pub(crate) struct CountedCases {
    /// The positions of those cases in the journal, or `None` if all its cases count.
    positions: Option<FixedBitSet>,
    pub tally: Tally,
    /// The indexes of the tests in which one of those cases failed, or lost the link after a trigger. Causes are sought
    /// only in these tests.
    failing_tests: BTreeSet<usize>,
}

impl CountedCases {
    /// Whether the verdict of the case at this position in the journal counts.
    pub(crate) fn has(&self, position: usize, log: &CaseLog) -> bool {
        !log.case.is_experiment && self.positions.as_ref().is_none_or(|own| own.contains(position))
    }
}

impl Summary {
    /// Reads journals.
    pub fn of(journals: &[PathBuf]) -> io::Result<Self> {
        let mut summary = Self::default();
        let planned = match journals {
            [only] => summary.read_one(Log::open(only)?)?,
            several => summary.read_several(several)?,
        };
        summary.has_several_plans = !summary.tests.keys().map(|id| &id.plan).all_equal()
            || summary.runs.iter().any(|run| run.header.plans.len() > 1);
        for (id, test) in &mut summary.tests {
            test.label = id.label(summary.has_several_plans);
            let planned = planned.get(id).copied().unwrap_or_default();
            test.tally.add(Verdict::NotRun, planned.saturating_sub(test.tally.total()));
            for (verdict, cases) in test.tally.iter() {
                summary.tally.add(verdict, cases);
            }
        }
        if summary.is_merged() {
            summary.missing_shards = planned::missing_shards(&summary.runs, summary.tally.of(Verdict::NotRun) > 0);
        }
        if summary.counted.iter().any(|counted| !counted.failing_tests.is_empty()) {
            summary.find_causes()?;
            summary.keep_examples()?;
        }
        Ok(summary)
    }

    /// The lines that changed nothing in any of their cases.
    pub fn idle_lines(&self) -> impl Iterator<Item = &IdleLine> {
        self.tests.values().flat_map(|test| test.changes.idle_lines())
    }

    /// The tests whose lines all changed nothing. Their passes prove nothing.
    pub fn idle_tests(&self) -> impl Iterator<Item = &str> {
        self.tests.values().filter(|test| test.changes.show_nothing()).map(|test| &*test.label)
    }

    /// The tests in which every case that ran was skipped, each with the reason for its first case.
    pub fn skipped_tests(&self) -> impl Iterator<Item = (&str, String)> {
        let is_skipped = |test: &&TestSummary| {
            let mut verdicts = test.tally.iter().map(|(verdict, _)| verdict);
            test.tally.of(Verdict::Skip) > 0 && verdicts.all(|own| matches!(own, Verdict::Skip | Verdict::NotRun))
        };
        let why = |reason: &Reason| format!("{} ({})", reason.symptom.meaning(), reason.actual);
        self.tests
            .values()
            .filter(is_skipped)
            .map(move |test| (&*test.label, test.first_skip.as_ref().map_or("no reason is recorded".into(), why)))
    }

    /// A sentence for each experiment that lost the link, unless a cause of link failures is already reported for its
    /// test.
    pub(crate) fn crashing_experiments(&self) -> impl Iterator<Item = String> {
        let has_cause =
            |test: &TestId| self.causes.iter().any(|own| own.is_of_link_failures() && own.test_id() == *test);
        self.lost_in_experiments.iter().filter(move |(test, _)| !has_cause(test)).map(|(test, trigger)| {
            format!("an experiment for test {} lost the link at {trigger}", test.label(self.has_several_plans))
        })
    }

    pub(crate) fn is_merged(&self) -> bool {
        self.runs.len() > 1
    }

    /// The name in reports of the test that a case belongs to.
    pub(crate) fn label(&self, run: &Log, log: &CaseLog) -> String {
        TestId::of(&run.header, &log.case).label(self.has_several_plans)
    }

    /// Reads a single journal. Returns how many cases were planned for each test.
    fn read_one(&mut self, mut run: Log) -> io::Result<BTreeMap<TestId, u64>> {
        self.declare(&run);
        while let Some(log) = run.next().transpose()? {
            self.observe(&run, &log);
            if !log.case.is_experiment {
                self.count(0, &run, log);
            }
        }
        let planned = planned::of_one(&run.header);
        self.runs.push(run);
        Ok(planned)
    }

    /// Reads each journal twice: first to decide which verdicts count, and then to count them. Returns how many cases
    /// were planned for each test.
    fn read_several(&mut self, journals: &[PathBuf]) -> io::Result<BTreeMap<TestId, u64>> {
        let mut history = VerdictHistory::default();
        let mut runs = vec![];
        for (index, path) in in_time_order(journals)?.into_iter().enumerate() {
            let mut run = Log::open(path)?;
            self.declare(&run);
            for position in 0.. {
                let Some(log) = run.next().transpose()? else { break };
                self.observe(&run, &log);
                if !log.case.is_experiment {
                    history.add(index, &run, position, self.test_index(&run, &log), &log);
                }
            }
            runs.push(run);
        }
        (self.unsteady_count, self.unsteady) = history.unsteady();
        for (index, (run, positions)) in runs.iter().zip(history.counted(&runs)).enumerate() {
            self.counted[index].positions = Some(positions);
            for (position, log) in run.again()?.enumerate() {
                let log = log?;
                if self.counted[index].has(position, &log) {
                    self.count(index, run, log);
                }
            }
        }
        self.runs = runs;
        Ok(self.planned_cases(&history))
    }

    /// How many cases were planned for each test in all runs together.
    fn planned_cases(&self, history: &VerdictHistory) -> BTreeMap<TestId, u64> {
        let has_begun =
            |run, test: &TestId| self.tests.get_index_of(test).is_some_and(|test| history.has_begun(run, test));
        let overlaps = history.overlaps();
        let mut planned = planned::of_several(&self.runs, &overlaps, has_begun, |_, _| true);
        // A plan may have been edited between runs. Verdicts of its old cases must not hide that some of its current
        // cases were never run.
        let versions = planned::latest_versions(&self.runs);
        let is_current = |run: usize, test: &TestId| versions[run].contains(&test.plan);
        let judged = history.judged(|run, test| self.tests.get_index(test).is_some_and(|(id, _)| is_current(run, id)));
        for (id, due) in planned::of_several(&self.runs, &overlaps, has_begun, is_current) {
            let Some((index, _, test)) = self.tests.get_full(&id) else { continue };
            let left = due.saturating_sub(judged.get(&index).copied().unwrap_or_default());
            planned.entry(id).and_modify(|cases| *cases = test.tally.total().saturating_add(left).max(*cases));
        }
        planned
    }

    /// Records the tests and waivers in the header of the next run.
    fn declare(&mut self, Log { header, .. }: &Log) {
        for planned in &header.tests {
            let test = self.tests.entry(TestId::new(header, &planned.plan, &planned.name)).or_default();
            test.requirements.clone_from(&planned.requirements);
        }
        for waiver in &header.waivers {
            self.waivers.declare(waiver);
        }
        self.counted.push(CountedCases::default());
    }

    /// Records what matters even if a case's verdict does not count: aftereffects, lost links and response times.
    fn observe(&mut self, run: &Log, log: &CaseLog) {
        for change in &log.judgement.aftereffects {
            self.aftereffects.add(&run.header.target, change);
        }
        if log.case.is_experiment && log.has_lost_link_after_a_trigger() && self.lost_in_experiments.len() < MOST_KEPT {
            self.lost_in_experiments.push((TestId::of(&run.header, &log.case), log.deciding_trigger().into()));
        }
        for (subject, micros) in log.response_times().filter(|_| !log.case.is_experiment) {
            self.timings.entry(subject.into()).or_default().add(micros);
        }
    }

    fn test_index(&mut self, run: &Log, log: &CaseLog) -> usize {
        let entry = self.tests.entry(TestId::of(&run.header, &log.case));
        let index = entry.index();
        entry.or_default();
        index
    }

    /// Records a case whose verdict counts. `index` is the index of its run.
    fn count(&mut self, index: usize, run: &Log, log: CaseLog) {
        let test_index = self.test_index(run, &log);
        let test = &mut self.tests[test_index];
        let counted = &mut self.counted[index];
        let verdict = log.judgement.verdict;
        let reason = log.judgement.reasons.first();
        test.tally.add(verdict, 1);
        counted.tally.add(verdict, 1);
        test.changes.add(&log.case, &log.judgement);
        self.waivers.add(&run.header.waivers, &log.case, &log.judgement);
        if verdict == Verdict::Fail || verdict == Verdict::RigError && log.has_lost_link_after_a_trigger() {
            counted.failing_tests.insert(test_index);
        } else if verdict == Verdict::Skip && test.first_skip.is_none() {
            test.first_skip = reason.cloned();
        }
        for unsteady in self.unsteady.iter_mut().filter(|own| own.test == test_index && own.id == log.case.id) {
            unsteady.trigger = log.deciding_trigger().into();
        }
        let alike = test.kept.entry((verdict, reason.map(|reason| reason.symptom))).or_default();
        let room = if verdict.is_acceptable() { MOST_KEPT / 4 } else { MOST_KEPT };
        if verdict != Verdict::Pass && *alike < MOST_ALIKE && self.kept.len() < room {
            *alike += 1;
            self.kept.push((index, log));
        }
    }

    /// Reads the journals again. Calls `visit` for each case that counts, and for the experiments of the tests that
    /// have failures. Its first two arguments are the indexes of the run and of the test.
    fn revisit(&self, with_messages: bool, mut visit: impl FnMut(usize, usize, CaseLog)) -> io::Result<()> {
        for (index, (run, counted)) in self.runs.iter().zip(&self.counted).enumerate() {
            let cases = if with_messages { run.again()? } else { run.verdicts()? };
            for (position, log) in cases.enumerate() {
                let log = log?;
                let Some(test) = self.tests.get_index_of(&TestId::of(&run.header, &log.case)) else { continue };
                if counted.has(position, &log) || log.case.is_experiment && counted.failing_tests.contains(&test) {
                    visit(index, test, log);
                }
            }
        }
        Ok(())
    }

    fn find_causes(&mut self) -> io::Result<()> {
        let failing = self.counted.iter().flat_map(|counted| &counted.failing_tests);
        let mut evidence: BTreeMap<_, _> =
            failing.map(|&test| (test, Evidence::new(&self.tests[test].tally))).collect();
        // Only its messages show whether a case lost the link before its trigger or after it.
        self.revisit(self.tally.of(Verdict::RigError) > 0, |_, test, log| {
            if let Some(evidence) = evidence.get_mut(&test) {
                evidence.add(&log);
            }
        })?;
        for (test, (id, _)) in self.tests.iter().enumerate() {
            let runs = self.runs.iter().zip(&self.counted).filter(|(_, counted)| counted.failing_tests.contains(&test));
            for mut cause in evidence.get(&test).map(|own| own.causes(id, self.has_several_plans)).unwrap_or_default() {
                cause.shortest = runs.clone().find_map(|(run, _)| cause.confirmation_in(run));
                self.causes.push(cause);
            }
        }
        self.causes.sort_by_key(|cause| Reverse((cause.is_of_link_failures(), cause.cases)));
        Ok(())
    }

    /// Adds the example case of each cause to [`Self::kept`], so that the report can link to it.
    fn keep_examples(&mut self) -> io::Result<()> {
        let example = |cause: &Cause| Some((self.tests.get_index_of(&cause.test_id())?, cause.example.clone()));
        let mut wanted: BTreeSet<_> = self.causes.iter().take(MOST_KEPT).filter_map(example).collect();
        for (run, log) in &self.kept {
            let test = self.tests.get_index_of(&TestId::of(&self.runs[*run].header, &log.case));
            wanted.retain(|(own, id)| Some(*own) != test || *id != log.case.id);
        }
        let mut examples = vec![];
        if !wanted.is_empty() {
            self.revisit(true, |run, test, log| {
                let is_candidate = !log.case.is_experiment && !log.judgement.verdict.is_acceptable();
                if is_candidate && wanted.remove(&(test, log.case.id.clone())) {
                    examples.push((run, log));
                }
            })?;
        }
        self.kept.extend(examples);
        Ok(())
    }
}
