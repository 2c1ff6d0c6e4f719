//! The summary of a run for the console. It shows the first few items of each list, and refers to the HTML report for
//! the rest.

use itertools::Itertools;

use crate::{Summary, printable};

/// How many causes are listed. The limit applies separately to link failures and to other failures.
const MOST_CAUSES: usize = 10;
/// How many lines that changed nothing are listed, and how many skipped tests.
const MOST_IDLE: usize = 25;
const MOST_AFTEREFFECTS: usize = 10;
const MOST_UNSTEADY: usize = 10;
/// The trend shows at most this many of the latest runs.
const MOST_RUNS: usize = 30;

/// A line for each problem that the reader must know of, even if no case failed.
pub fn warnings(summary: &Summary) -> Vec<String> {
    let mut lines = summary.missing_shards.clone();
    // With several runs, the trend shows which of them left the element changed.
    if !summary.is_merged() && summary.runs.iter().any(|run| !run.remains.debts.is_empty()) {
        lines.push("the run has not put everything back; the report lists what is left changed".into());
    }
    lines.extend(summary.crashing_experiments());
    lines.extend(summary.waivers.needless().map(|ticket| format!("the fault waived under {ticket} no longer shows")));
    lines.extend(first_few(summary.idle_lines(), MOST_IDLE, |more| format!("{more} more lines changed nothing")));
    let skipped = summary.skipped_tests().map(|(test, why)| format!("test {test} was wholly skipped: {why}"));
    lines.extend(first_few(skipped, MOST_IDLE, |more| format!("{more} more tests were wholly skipped")));
    let changes = summary.aftereffects.iter().map(|(target, change)| {
        let place = if summary.is_merged() { format!(" on {target}") } else { String::new() };
        format!("after an action with no TEARDOWN{place}, {change}")
    });
    lines.extend(first_few(changes, MOST_AFTEREFFECTS, |more| format!("actions left {more} more attributes changed")));
    if let more @ 1.. = summary.aftereffects.left_out {
        lines.push(format!("actions made {more} further changes, which only the journal has"));
    }
    lines.iter().map(|line| printable(line)).collect()
}

/// The trend of several runs, the waivers, the causes, and last the verdicts.
pub fn outcome(summary: &Summary) -> String {
    let mut lines = vec![];
    if summary.is_merged() {
        lines.extend(trend(summary));
        lines.extend(unsteady_cases(summary));
    }
    lines.extend(summary.waivers.0.iter().map(ToString::to_string));
    let (of_link, others): (Vec<_>, Vec<_>) = summary.causes.iter().partition(|cause| cause.is_of_link_failures());
    lines.extend(first_few(of_link, MOST_CAUSES, |more| format!("{} of link failures", more_causes(more))));
    lines.extend(first_few(others, MOST_CAUSES, more_causes));
    let places = summary.runs.iter().map(|run| &run.header.target).unique().join("; ");
    lines.push(format!("{} on {places}", summary.tally));
    printable(&lines.join("\n"))
}

fn more_causes(count: usize) -> String {
    if count == 1 { "1 more cause".into() } else { format!("{count} more causes") }
}

/// The first `most` items, and a line that says how many more there are.
fn first_few(items: impl IntoIterator<Item: ToString>, most: usize, more: impl Fn(usize) -> String) -> Vec<String> {
    let mut items = items.into_iter();
    let mut lines = items.by_ref().take(most).map(|item| item.to_string()).collect_vec();
    if let count @ 1.. = items.count() {
        lines.push(format!("{}; the report lists them", more(count)));
    }
    lines
}

fn trend(summary: &Summary) -> Vec<String> {
    let earlier = summary.runs.len().saturating_sub(MOST_RUNS);
    let title = if earlier == 0 { "trend:".into() } else { format!("trend, without the first {earlier} runs:") };
    let rows = (1..).zip(&summary.runs).skip(earlier).map(|(number, run)| {
        let header = &run.header;
        let shard = header.shard.as_ref().map(|shard| format!(", shard {shard},")).unwrap_or_default();
        let stop = if run.stopped.is_some() { "; it stopped early" } else { "" };
        let debts = if run.remains.debts.is_empty() { "" } else { "; it left the element changed" };
        let what = format!("{}{shard} on {}", header.input, header.target);
        format!("  run {number}, {}, {what}: {}{stop}{debts}", header.time, run.tally())
    });
    [title].into_iter().chain(rows).collect()
}

fn unsteady_cases(summary: &Summary) -> Vec<String> {
    if summary.unsteady_count == 0 {
        return vec![];
    }
    let mut lines = vec![format!("cases that come and go: {}", summary.unsteady_count)];
    for case in summary.unsteady.iter().take(MOST_UNSTEADY) {
        let verdicts = case.verdicts.iter().map(|(run, verdict)| format!("{verdict} in run {}", run + 1)).join(", ");
        lines.push(format!("  {} {}: {}: {verdicts}", case.id, summary.tests[case.test].label, case.trigger));
    }
    if let more @ 1.. = summary.unsteady_count.saturating_sub(MOST_UNSTEADY as u64) {
        lines.push(format!("  and {more} more"));
    }
    lines
}
