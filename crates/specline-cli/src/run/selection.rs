//! Selects the cases of a run, and measures them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_asn1::Encoding;
use specline_case::{Case, Flow, Operation, Test};
use specline_command::{Console, Failure, Home, counted};
use specline_expand::{CaseOption, selects_no_case};
use specline_load::Cases;
use specline_plan::Shard;
use specline_report::{CaseLog, Log};
use specline_run::record::{Header, PlannedTest};
use specline_runtime::folder;
use specline_source::Outcome;
use xxhash_rust::xxh3::Xxh3;

use super::plans::PreparedPlan;

/// How a journal's header names the option that overrides the encoding.
pub(crate) const ENCODING_OPTION: &str = "--encoding";

/// The options that select cases. A case must fit each kind that is given.
#[derive(Args)]
#[command(next_help_heading = "Selecting cases")]
pub(crate) struct SelectionOptions {
    #[command(flatten)]
    cases: CaseOption,
    /// Only this test
    #[arg(long = "test", value_name = "NAME")]
    tests: Vec<String>,
    /// Only the tests of this requirement
    #[arg(long = "requirement", value_name = "ID")]
    requirements: Vec<String>,
    /// Only the cases that went wrong in this run [default: the latest of these plans]
    #[arg(long, value_name = "RUN")]
    failed: Option<Option<PathBuf>>,
    /// Only part i of n of each plan
    #[arg(long, value_name = "i/n")]
    pub shard: Option<Shard>,
    /// Refuse to go through more cases
    #[arg(long, value_name = "CASES", default_value_t = 10_000_000)]
    limit: u64,
}

/// The cases that a run takes from one plan or script.
pub(crate) struct Selection<'s> {
    options: &'s SelectionOptions,
    pub prepared: &'s PreparedPlan,
    pub cases: &'s Cases<'s>,
    ranks: Range<u64>,
    /// The ids of the cases that went wrong before.
    failed: Option<BTreeSet<String>>,
}

/// The totals of a run's selected cases.
#[derive(Default)]
pub(crate) struct Workload {
    pub tests: Vec<PlannedTest>,
    pub cases: u64,
    pub triggers: u64,
    /// Whether any of them sends a request.
    pub involves_element: bool,
    /// The least time that their WAIT lines take.
    pub waiting: Duration,
    /// A digest of the cases and of what is expected of them.
    pub digest: String,
}

impl SelectionOptions {
    /// Makes a selection for each plan. `run` is the header of the run that the cases are for, and `own` is its folder.
    pub(crate) fn select<'s>(
        &'s self,
        prepared_plans: impl Iterator<Item = (&'s PreparedPlan, &'s Cases<'s>)>,
        run: &Header,
        home: &Home,
        own: Option<&Path>,
    ) -> Result<Vec<Selection<'s>>, Failure> {
        let latest = || {
            let runs = home.join(folder::RUNS);
            // Only a run on equipment has an id. The simulator counts as one target, whatever its faults.
            let is_on_target = |one: &Header, other: &Header| {
                let are_simulated = one.id.is_empty() && other.id.is_empty();
                (are_simulated || one.target == other.target) && folder::share_a_plan(one, other)
            };
            let found = folder::latest(&runs, run, is_on_target, own)
                .or_else(|_| folder::latest(&runs, run, folder::share_a_plan, own));
            let found = found?;
            Console::say(format_args!("note: taking the cases that went wrong in {}", found.display()));
            Ok::<_, Failure>(found)
        };
        let failed = match &self.failed {
            Some(Some(named)) => Some(EarlierFailures::read(named, run)?),
            Some(None) => Some(EarlierFailures::read(&latest()?, run)?),
            None => None,
        };
        let mut selections = vec![];
        let mut total = 0_u64;
        for (prepared, cases) in prepared_plans {
            let Range { start, end } = self.shard.unwrap_or(Shard::WHOLE).of(&cases.count()?.into());
            let ranks = start.to_u64().unwrap_or(u64::MAX)..end.to_u64().unwrap_or(u64::MAX);
            total = total.saturating_add(ranks.end - ranks.start);
            let failed = failed.as_ref().map(|failed| failed.of(prepared));
            selections.push(Selection { options: self, prepared, cases, ranks, failed });
        }
        if total > self.limit {
            return Err(Failure::BadInput(format!(
                "{} has {total} cases, more than the limit of {}; `count` says how to have fewer, and --limit raises it",
                run.input, self.limit
            )));
        }
        Ok(selections)
    }

    /// Goes through the cases and adds them up. An id, test or requirement that selects no case is an error, so that a
    /// typing mistake cannot look like a success.
    pub(crate) fn workload(&self, selections: &[Selection<'_>]) -> Result<Workload, Failure> {
        let mut workload = Workload::default();
        let mut digest = Xxh3::new();
        let mut unseen = self.cases.unseen();
        let mut unseen_tests = self.tests.iter().collect_vec();
        let mut unseen_failures: BTreeSet<_> = selections.iter().flat_map(|own| own.failed.iter().flatten()).collect();
        for selection in selections {
            let mut tests = vec![];
            for case in selection.iter()? {
                let case = case?;
                let id = case.id(&selection.prepared.input.model).to_string();
                selection.entry(&mut tests, &case.test).cases += 1;
                workload.cases += 1;
                workload.triggers += case.steps.len() as u64;
                workload.involves_element |= case.involves_element();
                workload.waiting = workload.waiting.saturating_add(waiting(&case, &case.flow()));
                unseen.see(&id);
                unseen_failures.remove(&id);
                digest.update(id.as_bytes());
                if case.test.encoding != Encoding::Ber {
                    digest.update(case.test.encoding.word().as_bytes());
                }
                for step in &case.steps {
                    digest.update(step.invalid.clone().unwrap_or_else(|| step.form.closing()).as_bytes());
                }
            }
            if self.shard.is_some() {
                selection.count_all_shards(&mut tests)?;
            }
            let plan = &selection.prepared.entry;
            unseen_tests.retain(|name| !tests.iter().any(|test| is_called(name, &plan.name, &test.name)));
            workload.tests.extend(tests);
        }
        if !unseen_failures.is_empty() {
            let left_out = counted(unseen_failures.len() as u64, "case");
            Console::say(format_args!(
                "warning: this run leaves out {left_out} that went wrong; the plan has changed, or other options select less"
            ));
        }
        let is_checked = |id: &String| workload.tests.iter().any(|test| test.requirements.contains(id));
        let requirements = self.requirements.iter().filter(|id| !is_checked(id));
        // Another shard may have the case.
        if self.shard.is_none() {
            unseen.check()?;
        }
        if let Some(name) = unseen_tests.into_iter().chain(requirements).next() {
            return Err(selects_no_case(name));
        } else if workload.cases == 0 {
            return Err(Failure::BadInput("there is no case to run".into()));
        }
        Ok(Workload { digest: format!("{:016x}", digest.digest()), ..workload })
    }
}

/// The ids of the cases that went wrong in a run, by the name of their plan.
struct EarlierFailures(BTreeMap<String, BTreeSet<String>>);

impl EarlierFailures {
    /// `next` is the header of the run that is to repeat them.
    fn read(run: &Path, next: &Header) -> Result<Self, Failure> {
        let mut log = Log::open(&folder::journal(run)).map_err(folder::unreadable)?;
        let encoding =
            |header: &Header| header.options.iter().skip_while(|word| *word != ENCODING_OPTION).nth(1).cloned();
        if let (Some(word), None) = (encoding(&log.header), encoding(next)) {
            let message = format!("that run had `{ENCODING_OPTION} {word}`; give it again, or name another encoding");
            return Err(Failure::BadInput(message));
        }
        let mut plans = BTreeMap::<_, BTreeSet<_>>::new();
        let is_of_one_plan = log.header.plans.len() == 1;
        // The ids of the cases since the element was last put back.
        let mut series = vec![];
        for case in &mut log {
            let CaseLog { case, judgement, .. } = case.map_err(folder::unreadable)?;
            if case.series.as_ref().is_none_or(|first| series.first() != Some(first)) {
                series = case.series.iter().cloned().collect();
            }
            series.push(case.id.clone());
            if !judgement.verdict.is_acceptable() && !case.is_experiment {
                let needed =
                    if judgement.needed_series(&case).is_some() { &series[..] } else { &series[series.len() - 1..] };
                let plan = if is_of_one_plan { String::new() } else { case.plan };
                plans.entry(plan).or_default().extend(needed.iter().cloned());
            }
        }
        Ok(Self(plans))
    }

    /// The ids for one plan. If the earlier run had only one plan, its ids apply whatever the plan is now called.
    fn of(&self, prepared: &PreparedPlan) -> BTreeSet<String> {
        self.0.get("").or(self.0.get(&prepared.entry.name)).cloned().unwrap_or_default()
    }
}

impl Selection<'_> {
    pub(crate) fn iter(&self) -> Result<impl Iterator<Item = Outcome<Case>>, Failure> {
        self.among(self.ranks.clone())
    }

    /// The selected cases among those of these ranks.
    fn among(&self, ranks: Range<u64>) -> Result<impl Iterator<Item = Outcome<Case>>, Failure> {
        let mut is_selected = self.options.cases.matcher();
        Ok(self.cases.part(ranks)?.filter_ok(move |case| {
            let id = LazyCell::new(|| case.id(&self.prepared.input.model).to_string());
            let requirements = &self.options.requirements;
            self.holds_test(&case.test)
                && (requirements.is_empty() || case.test.requirements.iter().any(|own| requirements.contains(own)))
                && (!self.options.cases.is_given() || is_selected(&id))
                && self.failed.as_ref().is_none_or(|failed| failed.contains(&*id))
        }))
    }

    fn holds_test(&self, test: &Test) -> bool {
        let names = &self.options.tests;
        names.is_empty() || names.iter().any(|name| is_called(name, &self.prepared.entry.name, &test.name))
    }

    /// Finds or adds the entry for a test, and merges in its requirements. Cases that a search found each have their
    /// own.
    fn entry<'t>(&self, tests: &'t mut Vec<PlannedTest>, test: &Test) -> &'t mut PlannedTest {
        let index = tests.iter().rposition(|own| own.name == test.name).unwrap_or_else(|| {
            tests.push(PlannedTest {
                plan: self.prepared.tag.clone(),
                name: test.name.clone(),
                encoding: (test.encoding != Encoding::Ber).then(|| test.encoding.to_string()),
                ..PlannedTest::default()
            });
            tests.len() - 1
        });
        let entry = &mut tests[index];
        for id in &test.requirements {
            if !entry.requirements.contains(id) {
                entry.requirements.push(id.clone());
            }
        }
        entry
    }

    /// Notes how many cases each test has in all shards together, so that a merged report can tell what is missing.
    fn count_all_shards(&self, tests: &mut Vec<PlannedTest>) -> Result<(), Failure> {
        let mut add = |test: &Test, cases| *self.entry(tests, test).whole.get_or_insert_default() += cases;
        if !self.options.cases.is_given() && self.options.requirements.is_empty() && self.failed.is_none() {
            for (test, cases) in &self.cases.sizes()? {
                if self.holds_test(test) {
                    add(test, *cases);
                }
            }
            return Ok(());
        }
        for case in self.among(0..self.options.limit)? {
            add(&case?.test, 1);
        }
        Ok(())
    }
}

/// Whether `name` means this test. It may be `TEST`, or `PLAN/TEST` as in the reports of several plans.
fn is_called(name: &str, plan: &str, test: &str) -> bool {
    name == test || name.strip_prefix(plan).and_then(|rest| rest.strip_prefix('/')) == Some(test)
}

/// The least time that the WAIT lines of a sequence take.
fn waiting(case: &Case, sequence: &[Flow]) -> Duration {
    let time_of = |flow: &Flow| match flow {
        Flow::Step(index) if let Operation::Wait(_, time) = case.steps[*index].form.operation => time,
        Flow::Step(_) => Duration::ZERO,
        Flow::Parallel(branches) => branches.iter().map(|branch| waiting(case, branch)).max().unwrap_or_default(),
        Flow::Deadline(_, body) => waiting(case, body),
    };
    sequence.iter().map(time_of).sum()
}
