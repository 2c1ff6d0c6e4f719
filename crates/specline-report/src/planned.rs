//! Works out how many cases were planned for a set of runs, and which of their shards are missing.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use specline_run::record::Header;

use crate::Log;
use crate::test_id::TestId;

/// How many missing shards of a run are named.
const MOST_NAMED: usize = 20;

/// For each test, how many cases were planned for this run alone.
pub(crate) fn of_one(header: &Header) -> BTreeMap<TestId, u64> {
    let mut planned = BTreeMap::<_, u64>::new();
    for test in &header.tests {
        let cases = planned.entry(TestId::new(header, &test.plan, &test.name)).or_default();
        *cases = cases.saturating_add(test.cases);
    }
    planned
}

/// For each test, how many cases were planned for the runs together.
///
/// The journal of a shard records how many cases all shards have together. Other runs count once if they repeat one
/// another, and otherwise their cases add up.
///
/// `overlaps` has the pairs of runs with a case in common. `has_begun` says whether a run has any verdict in a test.
/// `is_wanted` says whether to include a run in the count for a test.
pub(crate) fn of_several(
    runs: &[Log],
    overlaps: &BTreeSet<(usize, usize)>,
    has_begun: impl Fn(usize, &TestId) -> bool,
    is_wanted: impl Fn(usize, &TestId) -> bool,
) -> BTreeMap<TestId, u64> {
    let mut wholes = BTreeMap::<TestId, u64>::new();
    // For each test, the groups of runs that repeat one another, each with its number of planned cases.
    let mut repeats = BTreeMap::<TestId, Vec<(Vec<usize>, u64)>>::new();
    for (run, Log { header, .. }) in runs.iter().enumerate() {
        for test in &header.tests {
            let id = TestId::new(header, &test.plan, &test.name);
            if is_wanted(run, &id) {
                let whole = wholes.entry(id).or_default();
                *whole = test.whole.unwrap_or_default().max(*whole);
            }
        }
        if header.tests.iter().any(|test| test.whole.is_some()) {
            continue;
        }
        for (test, cases) in of_one(header).into_iter().filter(|(test, _)| is_wanted(run, test)) {
            let is_repeated = |&earlier: &usize| {
                let have_both_begun = has_begun(earlier, &test) && has_begun(run, &test);
                overlaps.contains(&(earlier, run)) || !are_parts(&runs[earlier].header, header, have_both_begun)
            };
            let groups = repeats.entry(test.clone()).or_default();
            // This run joins all the groups that it repeats into one.
            let mut members = vec![run];
            let mut before = 0_u64;
            for (earlier, cases) in groups.extract_if(.., |(members, _)| members.iter().any(is_repeated)) {
                members.extend(earlier);
                before = before.saturating_add(cases);
            }
            groups.push((members, cases.max(before)));
        }
    }
    for (test, whole) in &mut wholes {
        let parts = repeats.get(test).into_iter().flatten().map(|(_, cases)| *cases);
        *whole = parts.fold(0, u64::saturating_add).max(*whole);
    }
    wholes
}

/// For each run, the names of its plans that are up to date. A plan is up to date if the last run of that plan had the
/// same version of it, or selected the same cases.
pub(crate) fn latest_versions(runs: &[Log]) -> Vec<BTreeSet<String>> {
    let plans = runs.iter().flat_map(|run| run.header.plans.iter().map(move |plan| (&plan.name, (plan, &run.header))));
    let latest: BTreeMap<_, _> = plans.collect();
    let of_run = |Log { header, .. }: &Log| {
        let current = header.plans.iter().filter(|plan| {
            let (newest, run) = latest[&plan.name];
            newest.digest == plan.digest || !run.selection.is_empty() && run.selection == header.selection
        });
        current.map(|plan| plan.name.clone()).collect()
    };
    runs.iter().map(of_run).collect()
}

/// Whether two runs with no case in common seem to be different parts of a test, and not repeats.
///
/// A journal does not list the cases that were not run. So unless both runs have begun the test, this guesses from
/// their sizes: shards differ in size by at most one case.
fn are_parts(one: &Header, other: &Header, have_both_begun: bool) -> bool {
    let are_equal = || total(one).abs_diff(total(other)) <= 1;
    one.digest == other.digest && one.selection != other.selection && (have_both_begun || are_equal())
}

/// How many cases were planned for this run alone.
pub(crate) fn total(header: &Header) -> u64 {
    header.tests.iter().map(|test| test.cases).fold(0, u64::saturating_add)
}

/// A sentence for each sharded run that has shards missing.
///
/// Other runs may have covered the cases of a missing shard. So a shard is not reported if no case is left to run, and
/// either all runs had the same plans or an unsharded run had the shard's plans.
pub(crate) fn missing_shards(runs: &[Log], is_any_case_left: bool) -> Vec<String> {
    let mut present = BTreeMap::<(&str, u64), (&str, BTreeSet<u64>)>::new();
    for Log { header, .. } in runs {
        if let Some((index, count)) = header.shard.as_deref().and_then(shard) {
            let (_, indexes) = present.entry((&header.digest, count)).or_insert((&header.input, BTreeSet::new()));
            indexes.insert(index);
        }
    }
    let is_one_version = runs.iter().map(|run| &run.header.digest).all_equal();
    let has_whole_run = |digest: &str| runs.iter().any(|run| run.header.digest == digest && run.header.shard.is_none());
    present.retain(|(digest, _), _| is_any_case_left || !is_one_version && !has_whole_run(digest));
    let sentences = present.into_iter().filter_map(|((_, count), (input, present))| {
        let missing = (1..=count).filter(|index| !present.contains(index));
        let named = missing.take(MOST_NAMED).map(|index| format!("{index}/{count}")).join(", ");
        match count - present.len() as u64 {
            0 => None,
            1 => Some(format!("shard {named} of {input} is missing")),
            all if all <= MOST_NAMED as u64 => Some(format!("shards {named} of {input} are missing")),
            all => Some(format!("shards {named} and {} more of {input} are missing", all - MOST_NAMED as u64)),
        }
    });
    sentences.collect()
}

/// Parses a shard such as `2/3`.
fn shard(text: &str) -> Option<(u64, u64)> {
    let (index, count) = text.split_once('/')?;
    Some((index.parse().ok()?, count.parse().ok()?)).filter(|(index, count)| (1..=*count).contains(index))
}
