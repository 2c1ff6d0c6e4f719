//! Compares two runs, for example on two versions of the firmware.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;
use specline_run::Verdict;
use specline_run::record::Header;

use crate::test_id::TestId;
use crate::timing::format_time;
use crate::{CaseLog, Log, ResponseTimes, planned, printable};

/// A kind of trigger counts as slower if its median time grows by at least half, and by at least this many
/// microseconds.
const LEAST_SLOWDOWN: u64 = 5000;
/// How many cases of each kind are listed.
const MOST_LISTED: usize = 10;

/// What changed between two runs. Cases are matched by plan, test and id, so the plans may have grown.
#[derive(Default)]
pub struct Difference {
    /// How many cases passed before and now do not, for whatever reason.
    pub lost_passes: u64,
    /// How many cases have a verdict in both runs.
    pub compared: u64,
    /// Whether the runs have a case in common. A case also counts if the new run selected it but stopped before it.
    pub are_related: bool,
    /// Whether the new run could not put the element back. If that happens after a series, no case's verdict shows it.
    pub is_left_changed: bool,
    changes: BTreeMap<VerdictChange, Listing>,
    /// The kinds of trigger that are answered more slowly.
    slower: Vec<String>,
    /// A description of the old run and of the new one.
    places: [String; 2],
}

/// How the verdict of a case changed. The output lists the variants in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum VerdictChange {
    NewFailure,
    /// The case passed, and now has this verdict, which is neither pass nor fail.
    PassedBefore(Verdict),
    /// The case passed, and is not among those that the new run selected.
    Missing,
    /// The case failed, and the new run does not show whether it still does.
    FailedBefore,
    /// The case is new, or neither passed nor failed before. Now it is a rig error, blocked or inconclusive.
    NewError,
    Fixed,
}

/// How many cases had one kind of change, and a line of text for each of the first few.
#[derive(Default)]
struct Listing {
    count: u64,
    lines: Vec<String>,
}

/// The verdicts of the old run that are not yet matched with a case of the new run, by test and case id.
///
/// Each entry is a queue, because a script may have the same case twice. The flag with each verdict says whether it may
/// have depended on the earlier cases of its series.
type Unmatched = FxHashMap<(TestId, String), VecDeque<(Verdict, bool)>>;

impl Difference {
    /// Compares two journals.
    pub fn between(old: &Path, new: &Path) -> io::Result<Self> {
        let mut old = Log::open(old)?;
        let mut new = Log::open(new)?;
        let mut unmatched = Unmatched::default();
        let mut old_tests = BTreeSet::new();
        let timings_before = read(&mut old, |header, log| {
            let test = TestId::of(header, &log.case);
            old_tests.insert(test.clone());
            let needs_series = log.judgement.needed_series(&log.case).is_some();
            unmatched.entry((test, log.case.id)).or_default().push_back((log.judgement.verdict, needs_series));
        })?;
        let matcher = TestMatcher { old: &old.header, old_tests, new: new.header.clone() };
        let mut not_run: BTreeMap<_, _> =
            planned::of_one(&new.header).into_iter().map(|(test, cases)| (matcher.in_old_run(test), cases)).collect();
        let mut difference = Self::default();
        let timings = read(&mut new, |header, log| {
            let test = TestId::of(header, &log.case);
            let key = (matcher.in_old_run(test.clone()), log.case.id.clone());
            take_one(&mut not_run, &key.0);
            let before = unmatched.get_mut(&key).and_then(VecDeque::pop_front);
            difference.compare(before, &log, || describe_case(&log, &test.label(matcher.show_plans())));
        })?;
        let is_same_selection = !old.header.selection.is_empty() && old.header.selection == new.header.selection;
        difference.are_related = difference.compared > 0 || is_same_selection && !unmatched.is_empty();
        difference.is_left_changed = !new.remains.debts.is_empty();
        difference.add_absent(&old, unmatched, not_run, matcher.show_plans())?;
        let slower = timings.iter().filter_map(|(subject, timing)| {
            let was = timings_before.get(subject)?.percentile(50);
            let is = timing.percentile(50);
            (is.saturating_sub(was) >= LEAST_SLOWDOWN.max(was / 2))
                .then(|| format!("{subject}: median {}, was {}", format_time(is), format_time(was)))
        });
        let places = [&old.header, &new.header].map(|run| format!("{} on {}, {}", run.input, run.target, run.time));
        Ok(Self { slower: slower.collect(), places, ..difference })
    }

    /// How many cases fail now and did not before.
    pub fn new_failures(&self) -> u64 {
        self.changes.get(&VerdictChange::NewFailure).map_or(0, |listing| listing.count)
    }

    fn compare(&mut self, before: Option<(Verdict, bool)>, log: &CaseLog, line: impl FnOnce() -> String) {
        use Verdict::{Fail, Pass, Waived};
        // If the old failure needed the cases before it, a pass without those cases does not show that it is fixed.
        let lacks_series = before.is_some_and(|(_, needs_series)| needs_series) && log.case.series.is_none();
        let before = before.map(|(verdict, _)| verdict);
        let now = log.judgement.verdict;
        self.compared += u64::from(before.is_some());
        self.lost_passes += u64::from(before == Some(Pass) && now != Pass);
        match (before, now) {
            (Some(Pass), Pass) | (Some(Fail | Waived), Fail | Waived) => {}
            (Some(Pass), Fail) => self.add(VerdictChange::NewFailure, line),
            (Some(Pass), _) => self.add(VerdictChange::PassedBefore(now), line),
            (Some(Fail | Waived), Pass) if !lacks_series => self.add(VerdictChange::Fixed, line),
            (Some(Fail | Waived), _) => self.add(VerdictChange::FailedBefore, line),
            (_, Fail | Waived) => self.add(VerdictChange::NewFailure, || format!("{} (not judged before)", line())),
            _ if !now.is_acceptable() && before != Some(now) => self.add(VerdictChange::NewError, line),
            _ => {}
        }
    }

    /// Adds the cases of the old run that have no verdict in the new one. `not_run` says, for each test, how many cases
    /// the new run selected but did not reach.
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
                Verdict::Pass if was_planned => VerdictChange::PassedBefore(Verdict::NotRun),
                Verdict::Pass => VerdictChange::Missing,
                Verdict::Fail | Verdict::Waived => VerdictChange::FailedBefore,
                _ => continue,
            };
            self.lost_passes += u64::from(before == Verdict::Pass);
            self.add(change, || describe_case(&log, &key.0.label(shows_plans)));
        }
        Ok(())
    }

    fn add(&mut self, change: VerdictChange, line: impl FnOnce() -> String) {
        let listing = self.changes.entry(change).or_default();
        listing.count += 1;
        if listing.lines.len() < MOST_LISTED {
            listing.lines.push(line());
        }
    }
}

/// Subtracts one from the count for a test. Returns false if the count was already zero.
fn take_one(cases: &mut BTreeMap<TestId, u64>, test: &TestId) -> bool {
    let Some(left @ 1..) = cases.get_mut(test) else { return false };
    *left -= 1;
    true
}

/// Matches the tests of the new run with those of the old.
struct TestMatcher<'h> {
    old: &'h Header,
    old_tests: BTreeSet<TestId>,
    new: Header,
}

impl TestMatcher<'_> {
    fn show_plans(&self) -> bool {
        self.old.plans.len() > 1 || self.new.plans.len() > 1
    }

    /// The id that a test of the new run has in the old run.
    ///
    /// If each run has a single plan, the two plans are matched even if their names differ. A test with no `TEST` line
    /// is named after its plan, and `EVERY` adds a suffix. So `new-alarm` of new.plan matches `old-alarm` of old.plan,
    /// unless the old run has a test `new-alarm` too.
    fn in_old_run(&self, test: TestId) -> TestId {
        let ([old], [new]) = (&self.old.plans[..], &self.new.plans[..]) else { return test };
        let suffix = test.name.strip_prefix(new.stem()).filter(|rest| rest.is_empty() || rest.starts_with('-'));
        let renamed = suffix.map(|suffix| TestId { plan: old.name.clone(), name: format!("{}{suffix}", old.stem()) });
        let namesake = TestId { plan: old.name.clone(), name: test.name };
        renamed.filter(|_| !self.old_tests.contains(&namesake)).unwrap_or(namesake)
    }
}

/// Calls `visit` for each case that is not an experiment. Returns the response times of the cases that passed or
/// failed.
fn read(run: &mut Log, mut visit: impl FnMut(&Header, CaseLog)) -> io::Result<BTreeMap<String, ResponseTimes>> {
    let mut timings = BTreeMap::<String, ResponseTimes>::new();
    while let Some(log) = run.next().transpose()? {
        if log.case.is_experiment {
            continue;
        }
        if matches!(log.judgement.verdict, Verdict::Pass | Verdict::Fail | Verdict::Waived) {
            for (subject, micros) in log.response_times() {
                timings.entry(subject.into()).or_default().add(micros);
            }
        }
        visit(&run.header, log);
    }
    Ok(timings)
}

fn describe_case(log: &CaseLog, test: &str) -> String {
    let reason = log.judgement.reasons.first();
    let symptom = reason.map(|reason| format!(" [{}]", reason.symptom.name())).unwrap_or_default();
    format!("{} {test}: {}{symptom}", log.case.id, log.deciding_trigger())
}

impl fmt::Display for VerdictChange {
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
        let shown: BTreeSet<_> =
            self.changes.keys().chain(&[VerdictChange::NewFailure, VerdictChange::Fixed]).collect();
        let none = Listing::default();
        for change in shown {
            let Listing { count, lines } = self.changes.get(change).unwrap_or(&none);
            write!(f, "\n{change}: {count}")?;
            for line in lines {
                write!(f, "\n  {}", printable(line))?;
            }
            if let more @ 1.. = count - lines.len() as u64 {
                write!(f, "\n  and {more} more")?;
            }
        }
        write!(f, "\nslower: {}", self.slower.len())?;
        for line in &self.slower {
            write!(f, "\n  {}", printable(line))?;
        }
        Ok(())
    }
}
