//! Merges several runs into one report. It puts the runs in order, decides which verdict of each case counts, and finds
//! the cases whose verdicts differ between runs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxBuildHasher;
use specline_run::Verdict;

use crate::{CaseLog, Log};

/// How many of the cases whose verdicts differ between runs are listed.
const MOST_UNSTEADY: usize = 200;

/// Sorts journals by when their runs began. That time is in whole seconds, so the file's modification time breaks ties.
pub(crate) fn in_time_order(journals: &[PathBuf]) -> io::Result<Vec<&PathBuf>> {
    let mut dated = vec![];
    for path in journals {
        let began = Log::open(path)?.header.time.parse::<Timestamp>().ok();
        dated.push((began, path.metadata().and_then(|file| file.modified()).ok(), path));
    }
    Ok(dated.into_iter().sorted().map(|(.., path)| path).collect())
}

/// The verdicts that each case got, in all runs.
#[derive(Default)]
pub(crate) struct VerdictHistory {
    /// The key is the index of the test, the case's id, and how many times the same case came earlier in its journal.
    cases: IndexMap<(usize, Box<str>, usize), Vec<CaseResult>, FxBuildHasher>,
    /// How many times a run has repeated a case. The key is the run, and the index in `cases` of the first occurrence.
    repetitions: BTreeMap<(usize, usize), usize>,
    /// The pairs of a run and a test in which that run has a verdict.
    begun: BTreeSet<(usize, usize)>,
}

/// What became of a case in one run.
#[derive(Clone, Copy)]
struct CaseResult {
    run: usize,
    /// The position of the case in that run's journal.
    position: usize,
    /// When the run began or was last resumed before this case. The cases of a resumed run may be more recent than
    /// those of a run that began later.
    time: Option<Timestamp>,
    verdict: Verdict,
    /// Whether the case followed other cases in a series.
    is_in_series: bool,
    /// Whether the case may have gone wrong only because of those earlier cases.
    needs_series: bool,
}

/// A case whose verdict differs between runs.
pub(crate) struct UnsteadyCase {
    /// The index of its test.
    pub test: usize,
    pub id: String,
    /// The trigger that decided the verdict, or else the first one.
    pub trigger: String,
    /// Its verdict in each run that had it, with the index of that run.
    pub verdicts: Vec<(usize, Verdict)>,
}

impl VerdictHistory {
    /// Records the case at this `position` in the journal of a run. All cases of one run must be added before those of
    /// the next.
    pub(crate) fn add(&mut self, run: usize, log: &Log, position: usize, test: usize, case: &CaseLog) {
        let time = log.resumed.as_ref().unwrap_or(&log.header.time).parse().ok();
        self.begun.insert((run, test));
        let mut key = (test, case.case.id.as_str().into(), 0);
        // A script may hold one case twice, and then it counts twice, as it does in the report of that run alone.
        if let Some((first, _, outcomes)) = self.cases.get_full(&key)
            && outcomes.last().is_some_and(|last| last.run == run)
        {
            let repetitions = self.repetitions.entry((run, first)).or_default();
            *repetitions += 1;
            key.2 = *repetitions;
        }
        let outcomes = self.cases.entry(key).or_default();
        outcomes.reserve_exact(1);
        let is_in_series = case.case.series.is_some();
        let needs_series = case.judgement.needed_series(&case.case).is_some();
        outcomes.push(CaseResult { run, position, time, verdict: case.judgement.verdict, is_in_series, needs_series });
    }

    /// For each run, the positions of the cases whose verdicts count. On each target, a case's latest verdict counts,
    /// with the exceptions in [`result_that_counts`]. Among targets, the worst verdict counts.
    pub(crate) fn counted(&self, runs: &[Log]) -> Vec<FixedBitSet> {
        let mut counted = vec![FixedBitSet::new(); runs.len()];
        let target = |outcome: &CaseResult| &runs[outcome.run].header.target;
        for outcomes in self.cases.values() {
            let in_order = outcomes.iter().copied().sorted_by_key(|own| (target(own), own.time, own.run)).collect_vec();
            let on_targets = in_order.chunk_by(|a, b| target(a) == target(b));
            let standing = on_targets.filter_map(|outcomes| outcomes.iter().copied().reduce(result_that_counts));
            if let Some(worst) = standing.max_by_key(|own| (severity(own.verdict), own.time, own.run)) {
                counted[worst.run].grow_and_insert(worst.position);
            }
        }
        counted
    }

    pub(crate) fn has_begun(&self, run: usize, test: usize) -> bool {
        self.begun.contains(&(run, test))
    }

    /// For each test, how many of its cases have a verdict. Only the runs for which `is_wanted(run, test)` is true are
    /// counted.
    pub(crate) fn judged(&self, is_wanted: impl Fn(usize, usize) -> bool) -> BTreeMap<usize, u64> {
        let mut counts = BTreeMap::new();
        for (&(test, ..), outcomes) in &self.cases {
            *counts.entry(test).or_default() += u64::from(outcomes.iter().any(|own| is_wanted(own.run, test)));
        }
        counts
    }

    /// Pairs of runs that have a case in common, the earlier first.
    pub(crate) fn overlaps(&self) -> BTreeSet<(usize, usize)> {
        let pairs = self.cases.values().flat_map(|outcomes| outcomes.iter().map(|own| own.run).tuple_windows());
        pairs.collect()
    }

    /// How many cases have different verdicts in different runs, and a list of the worst. The caller fills in their
    /// triggers.
    pub(crate) fn unsteady(&self) -> (u64, Vec<UnsteadyCase>) {
        let all = || self.cases.iter().filter(|(_, outcomes)| !outcomes.iter().map(|own| own.verdict).all_equal());
        let worst = |outcomes: &[CaseResult]| outcomes.iter().map(|own| severity(own.verdict)).max();
        let listed = all()
            .enumerate()
            .k_smallest_by_key(MOST_UNSTEADY, |(index, (_, outcomes))| (std::cmp::Reverse(worst(outcomes)), *index));
        let listed = listed.map(|(_, ((test, id, _), outcomes))| UnsteadyCase {
            test: *test,
            id: id.to_string(),
            trigger: String::new(),
            verdicts: outcomes.iter().map(|own| (own.run, own.verdict)).collect(),
        });
        (all().count() as u64, listed.collect())
    }
}

/// Chooses between two outcomes of a case on the same target. The later one counts, unless it proves nothing and would
/// hide an earlier failure.
fn result_that_counts(earlier: CaseResult, later: CaseResult) -> CaseResult {
    match (earlier.verdict, later.verdict) {
        // The case failed after other cases of a series. Passing without them does not show that the fault is gone.
        (Verdict::Fail, Verdict::Pass) if earlier.needs_series && !later.is_in_series => earlier,
        (_, Verdict::Pass | Verdict::Fail | Verdict::Waived) => later,
        // A waived failure must not hide a later rig error, which is not acceptable.
        (Verdict::Fail, _) | (Verdict::Waived, Verdict::Skip) => earlier,
        _ => later,
    }
}

fn severity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Pass => 0,
        Verdict::Skip => 1,
        Verdict::Waived => 2,
        Verdict::NotRun => 3,
        Verdict::Blocked => 4,
        Verdict::Inconclusive => 5,
        Verdict::RigError => 6,
        Verdict::Fail => 7,
    }
}
