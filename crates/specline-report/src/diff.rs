//! What changed between two runs, as between two versions of the firmware.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;
use specline_run::Verdict;
use specline_run::record::Header;

use crate::test_id::TestId;
use crate::timing::in_words;
use crate::{CaseLog, Log, Timing, planned, printable};

/// A median must grow by half, and by this many microseconds, to count as slower.
const LEAST_SLOWDOWN: u64 = 5000;
/// How many cases of each kind are listed.
const MOST_LISTED: usize = 10;

/// What changed between two runs. Cases are matched by plan, test and id, so the plans may have grown.
#[derive(Default)]
pub struct Difference {
    /// How many cases passed before and now do not, for whatever reason.
    pub lost_passes: u64,
    /// How many cases have a verdict in both.
    pub compared: u64,
    /// Whether the runs have a case in common, if only one that the new run did not come to.
    pub are_related: bool,
    /// Whether the new run could not put the element back. After a series, that is no case's failure.
    pub is_left_changed: bool,
    changes: BTreeMap<Change, Listing>,
    /// The kinds of trigger that are answered more slowly.
    slower: Vec<String>,
    places: [String; 2],
}

/// What became of a case, in the order of the output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    NewFailure,
    /// It passed, and now has this verdict, which is no failure.
    PassedBefore(Verdict),
    /// It passed, and the new run was not to have it.
    Missing,
    /// It failed, and the new run does not show whether it still does.
    FailedBefore,
    /// It is new or showed nothing before, and now it is a rig error, blocked or inconclusive.
    NewError,
    Fixed,
}

/// How many cases there are of one kind, and the first few, each in a line.
#[derive(Default)]
struct Listing {
    count: u64,
    lines: Vec<String>,
}

/// The verdicts of the old run that no case of the new one has been compared with. A script may hold a case twice.
/// Each comes with whether it may have taken the cases before it in a series.
type Unmatched = FxHashMap<(TestId, String), VecDeque<(Verdict, bool)>>;

impl Difference {
    /// Compares two journals.
    pub fn between(old: &Path, new: &Path) -> io::Result<Self> {
        let (mut old, mut new) = (Log::open(old)?, Log::open(new)?);
        let (mut unmatched, mut old_tests) = (Unmatched::default(), BTreeSet::new());
        let timings_before = read(&mut old, |header, log| {
            let test = TestId::of(header, &log.case);
            old_tests.insert(test.clone());
            let needs_series = log.judgement.needed_series(&log.case).is_some();
            unmatched.entry((test, log.case.id)).or_default().push_back((log.judgement.verdict, needs_series));
        })?;
        let names = Names { old: &old.header, old_tests, new: new.header.clone() };
        let mut not_run: BTreeMap<_, _> =
            planned::of_one(&new.header).into_iter().map(|(test, cases)| (names.in_old_run(test), cases)).collect();
        let mut difference = Self::default();
        let timings = read(&mut new, |header, log| {
            let test = TestId::of(header, &log.case);
            let key = (names.in_old_run(test.clone()), log.case.id.clone());
            take_one(&mut not_run, &key.0);
            let before = unmatched.get_mut(&key).and_then(VecDeque::pop_front);
            difference.compare(before, &log, || in_a_line(&log, &test.label(names.show_plans())));
        })?;
        let is_same_selection = !old.header.selection.is_empty() && old.header.selection == new.header.selection;
        difference.are_related = difference.compared > 0 || is_same_selection && !unmatched.is_empty();
        difference.is_left_changed = !new.remains.debts.is_empty();
        difference.add_absent(&old, unmatched, not_run, names.show_plans())?;
        let slower = timings.iter().filter_map(|(subject, timing)| {
            let (was, is) = (timings_before.get(subject)?.percentile(50), timing.percentile(50));
            (is.saturating_sub(was) >= LEAST_SLOWDOWN.max(was / 2))
                .then(|| format!("{subject}: median {}, was {}", in_words(is), in_words(was)))
        });
        let places = [&old.header, &new.header].map(|run| format!("{} on {}, {}", run.input, run.target, run.time));
        Ok(Self { slower: slower.collect(), places, ..difference })
    }

    /// How many cases fail now and did not before.
    pub fn new_failures(&self) -> u64 {
        self.changes.get(&Change::NewFailure).map_or(0, |listing| listing.count)
    }

    fn compare(&mut self, before: Option<(Verdict, bool)>, log: &CaseLog, line: impl FnOnce() -> String) {
        use Verdict::{Fail, Pass, Waived};
        let lacks_series = before.is_some_and(|(_, needs_series)| needs_series) && log.case.series.is_none();
        let (before, now) = (before.map(|(verdict, _)| verdict), log.judgement.verdict);
        self.compared += u64::from(before.is_some());
        self.lost_passes += u64::from(before == Some(Pass) && now != Pass);
        match (before, now) {
            (Some(Pass), Pass) | (Some(Fail | Waived), Fail | Waived) => {}
            (Some(Pass), Fail) => self.add(Change::NewFailure, line),
            (Some(Pass), _) => self.add(Change::PassedBefore(now), line),
            (Some(Fail | Waived), Pass) if !lacks_series => self.add(Change::Fixed, line),
            (Some(Fail | Waived), _) => self.add(Change::FailedBefore, line),
            (_, Fail | Waived) => self.add(Change::NewFailure, || format!("{} (not judged before)", line())),
            _ if !now.is_acceptable() && before != Some(now) => self.add(Change::NewError, line),
            _ => {}
        }
    }

    /// Adds the cases of the old run that the new one lacks. `not_run` has how many of each test it did not come to.
    fn add_absent(
        &mut self,
        old: &Log,
        mut unmatched: Unmatched,
        mut not_run: BTreeMap<TestId, u64>,
        shows_plans: bool,
    ) -> io::Result<()> {
        for log in old.verdicts()? {
            let log = log?;
            let key = (TestId::of(&old.header, &log.case), log.case.id.clone());
            let verdicts = unmatched.get_mut(&key).filter(|_| !log.case.is_experiment);
            let Some((before, _)) = verdicts.and_then(VecDeque::pop_front) else { continue };
            let was_planned = take_one(&mut not_run, &key.0);
            let change = match before {
                Verdict::Pass if was_planned => Change::PassedBefore(Verdict::NotRun),
                Verdict::Pass => Change::Missing,
                Verdict::Fail | Verdict::Waived => Change::FailedBefore,
                _ => continue,
            };
            self.lost_passes += u64::from(before == Verdict::Pass);
            self.add(change, || in_a_line(&log, &key.0.label(shows_plans)));
        }
        Ok(())
    }

    fn add(&mut self, change: Change, line: impl FnOnce() -> String) {
        let listing = self.changes.entry(change).or_default();
        listing.count += 1;
        listing.lines.extend((listing.lines.len() < MOST_LISTED).then(line));
    }
}

/// Counts one case of a test off, and says whether there was one.
fn take_one(cases: &mut BTreeMap<TestId, u64>, test: &TestId) -> bool {
    cases.get_mut(test).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}

/// Matches the tests of the new run with those of the old.
struct Names<'h> {
    old: &'h Header,
    old_tests: BTreeSet<TestId>,
    new: Header,
}

impl Names<'_> {
    fn show_plans(&self) -> bool {
        self.old.plans.len() > 1 || self.new.plans.len() > 1
    }

    /// Where each run is of one plan, the plans' names do not matter. A test with no `TEST` line has its plan's name,
    /// and `EVERY` puts more after that.
    fn in_old_run(&self, test: TestId) -> TestId {
        let ([old], [new]) = (&self.old.plans[..], &self.new.plans[..]) else { return test };
        let suffix = test.name.strip_prefix(new.stem()).filter(|rest| rest.is_empty() || rest.starts_with('-'));
        let renamed = suffix.map(|suffix| TestId { plan: old.name.clone(), name: format!("{}{suffix}", old.stem()) });
        let namesake = TestId { plan: old.name.clone(), name: test.name };
        renamed.filter(|_| !self.old_tests.contains(&namesake)).unwrap_or(namesake)
    }
}

/// Visits each case but the experiments. Gives the response times of those that passed or failed.
fn read(run: &mut Log, mut visit: impl FnMut(&Header, CaseLog)) -> io::Result<BTreeMap<String, Timing>> {
    let mut timings = BTreeMap::<String, Timing>::new();
    while let Some(log) = run.next().transpose()? {
        if log.case.is_experiment {
            continue;
        }
        if matches!(log.judgement.verdict, Verdict::Pass | Verdict::Fail | Verdict::Waived) {
            log.response_times().for_each(|(subject, micros)| timings.entry(subject.into()).or_default().add(micros));
        }
        visit(&run.header, log);
    }
    Ok(timings)
}

fn in_a_line(log: &CaseLog, test: &str) -> String {
    let reason = log.judgement.reasons.first();
    let symptom = reason.map(|reason| format!(" [{}]", reason.symptom.name())).unwrap_or_default();
    format!("{} {test}: {}{symptom}", log.case.id, log.deciding_trigger())
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewFailure => write!(f, "new failures"),
            Self::PassedBefore(verdict) => write!(f, "passed before, now {verdict}"),
            Self::Missing => write!(f, "passed before, now missing (not selected, or no longer in the plan)"),
            Self::FailedBefore => write!(f, "failed before, now not judged"),
            Self::NewError => write!(f, "not judged before, now a rig error, blocked or inconclusive"),
            Self::Fixed => write!(f, "fixed"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [old, new] = self.places.each_ref().map(|place| printable(place));
        write!(f, "old: {old}\nnew: {new}\ncases compared: {}", self.compared)?;
        write!(f, "\npassed before and not now: {}", self.lost_passes)?;
        let shown: BTreeSet<_> = self.changes.keys().chain(&[Change::NewFailure, Change::Fixed]).collect();
        let none = Listing::default();
        for change in shown {
            let Listing { count, lines } = self.changes.get(change).unwrap_or(&none);
            write!(f, "\n{change}: {count}")?;
            lines.iter().try_for_each(|line| write!(f, "\n  {}", printable(line)))?;
            if let more @ 1.. = count - lines.len() as u64 {
                write!(f, "\n  and {more} more")?;
            }
        }
        write!(f, "\nslower: {}", self.slower.len())?;
        self.slower.iter().try_for_each(|line| write!(f, "\n  {}", printable(line)))
    }
}
