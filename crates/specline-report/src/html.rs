//! The HTML report. It is one page, with no script and no external files. Its size does not grow with the number of
//! cases.
//!
//! The functions here build the values that the template, report.html, shows.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use minijinja::{AutoEscape, Environment, Value, context};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use specline_run::record::{Aftereffect, Header, Message, TimerEvent};
use specline_run::{Reason, Record, Tally, Verdict};

use crate::merge::UnsteadyCase;
use crate::summary::TestSummary;
use crate::test_id::TestId;
use crate::timing::format_time;
use crate::waivers::WaiverUse;
use crate::{CaseLog, Cause, IdleLine, Log, Summary, printable};

/// Text with more characters than this is cut. The journal has the full text.
const LONGEST_TEXT: usize = 2000;
const MOST_MESSAGES: usize = 60;
const MOST_CAUSES: usize = 200;

/// Writes a page in the style of the report. The template gets `values`, and the style sheet as `style`.
pub fn write_page(template: &str, values: Value, mut out: impl Write) -> io::Result<()> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_global("style", Value::from_safe_string(include_str!("report.css").into()));
    let html = environment.render_str(template, values).map_err(io::Error::other)?;
    writeln!(out, "{}", printable(&html.replace('\r', "")))
}

/// Writes the report.
pub fn write(summary: &Summary, out: impl Write) -> io::Result<()> {
    let kept = summary.kept.iter().sorted_by_key(|(_, log)| log.judgement.verdict.is_acceptable());
    let cases = kept.map(|(run, log)| case(summary, &summary.runs[*run], log)).collect_vec();
    let unpassed = summary.tally.iter().filter(|(verdict, _)| !matches!(verdict, Verdict::Pass | Verdict::NotRun));
    let waivers = summary.waivers.0.iter().map(|WaiverUse { ticket, waiver, waived, passed }| {
        context! { ticket, keys => waiver.as_ref().map(|waiver| waiver.keys().to_string()), waived, passed }
    });
    let aftereffects = summary.aftereffects.iter().map(|(target, change)| aftereffect(target, change));
    let tests = listed_tests(summary)
        .map(|test| context! { name => test.label, ..verdicts(&test.tally, test.changes.show_nothing()) });
    let page = context! {
        title => summary.runs.iter().map(|run| &run.header.input).unique().join(", "),
        places => summary.runs.iter().map(|run| &run.header.target).unique().join("; "),
        all => verdicts(&summary.tally, false),
        crashing_experiments => summary.crashing_experiments().collect_vec(),
        idle_tests => summary.idle_tests().collect_vec(),
        skipped_tests => summary.skipped_tests().map(|(test, why)| (test, abridged(&why))).collect_vec(),
        missing_shards => summary.missing_shards,
        aftereffects => aftereffects.collect_vec(),
        more_aftereffects => summary.aftereffects.left_out,
        unsteady => summary.unsteady.iter().map(|case| unsteady(summary, case)).collect_vec(),
        unsteady_count => summary.unsteady_count,
        idle_lines => summary.idle_lines().take(MOST_CAUSES).map(idle_line).collect_vec(),
        more_idle_lines => summary.idle_lines().skip(MOST_CAUSES).count(),
        runs => summary.runs.iter().map(run).collect_vec(),
        causes => summary.causes.iter().take(MOST_CAUSES).map(|own| cause(summary, own)).collect_vec(),
        more_causes => summary.causes.len().saturating_sub(MOST_CAUSES),
        unpassed => unpassed.map(|(_, cases)| cases).sum::<u64>(),
        cases,
        waivers => waivers.collect_vec(),
        requirements => requirements(summary),
        tests => tests.collect_vec(),
        plot => plot(summary),
    };
    write_page(include_str!("report.html"), page, out)
}

/// The tests that have cases. The journal of a shard also names tests whose cases are all in other shards.
fn listed_tests(summary: &Summary) -> impl Iterator<Item = &TestSummary> {
    summary.tests.values().filter(|test| test.tally.total() > 0)
}

/// The CSS class for a verdict.
fn class(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Blocked | Verdict::Inconclusive | Verdict::RigError => "doubt",
        Verdict::Waived | Verdict::Skip | Verdict::NotRun => "idle",
    }
}

fn idle_line(line: &IdleLine) -> Value {
    let IdleLine { test, subject, place, cases } = line;
    context! { test, subject, place, cases, advice => line.advice() }
}

/// The counts and the overall result for some cases. `is_idle` says that they include a test whose lines all changed
/// nothing. Such cases are never reported as passed overall.
fn verdicts(tally: &Tally, is_idle: bool) -> Value {
    let parts = tally.iter().map(|(own, count)| context! { count, word => own.to_string(), class => class(own) });
    let failed = tally.of(Verdict::Fail) + tally.of(Verdict::Waived);
    let judged = tally.of(Verdict::Pass) + failed;
    let standing = if failed > 0 {
        ("fail", "failed")
    } else if judged > 0 && !is_idle && judged + tally.of(Verdict::Skip) == tally.total() {
        ("pass", "passed")
    } else {
        ("doubt", "not shown")
    };
    let percent = u128::from(judged) * 100 / u128::from(tally.total().max(1));
    context! { parts => parts.collect_vec(), planned => tally.total(), judged, percent, standing }
}

fn run(log: &Log) -> Value {
    let Log { header, notes, doubts, stopped, ended, .. } = log;
    let debts = log.remains.debts.len();
    context! { header, command => header.command(), notes, doubts, stopped, ended, debts, ..verdicts(&log.tally(), false) }
}

fn aftereffect(target: &str, Aftereffect { object, attribute, before, after }: &Aftereffect) -> Value {
    context! { target, object, attribute, before => abridged(before), after => abridged(after) }
}

fn unsteady(summary: &Summary, case: &UnsteadyCase) -> Value {
    let verdicts = case.verdicts.iter().map(|&(run, verdict)| {
        context! { run => run + 1, word => verdict.to_string(), class => class(verdict) }
    });
    context! {
        id => case.id,
        test => summary.tests[case.test].label,
        trigger => abridged(&case.trigger),
        verdicts => verdicts.collect_vec(),
    }
}

/// The HTML id of a case. It includes the test, because cases of different tests may have the same case id.
fn anchor(summary: &Summary, test: &TestId, id: &str) -> String {
    format!("case-{id}-{}", summary.tests.get_index_of(test).unwrap_or_default())
}

fn cause(summary: &Summary, cause: &Cause) -> Value {
    let test = cause.test_id();
    context! {
        test => summary.tests.get(&test).map(|test| &test.label),
        anchor => anchor(summary, &test, &cause.example),
        line => cause.line,
        condition => abridged(&cause.condition()),
        meaning => cause.symptom.meaning(),
        extent => cause.extent(),
        standing => cause.standing(),
        example => cause.example,
        shortest => cause.shortest,
    }
}

fn case(summary: &Summary, run: &Log, log: &CaseLog) -> Value {
    let header = &run.header;
    let CaseLog { case, records, judgement } = log;
    let reason = |reason: &Reason| {
        let [expected, actual] = mark_differences(&abridged(&reason.expected), &abridged(&reason.actual));
        context! { meaning => reason.symptom.meaning(), expected, actual }
    };
    let lines = case.lines.iter().enumerate().map(|(index, line)| {
        let is_at_fault = judgement.reasons.iter().any(|reason| reason.step == Some(index));
        let after = line.after.trim_start_matches('\n');
        context! { before => line.before, text => abridged(&line.text), after, place => line.place, is_at_fault }
    });
    let first = judgement.reasons.first();
    let mut branch = "";
    let mut messages = records.iter().filter_map(|record| {
        if let Record::Branch(name) = record {
            branch = name;
        }
        Some(context! { branch, ..message(record)? })
    });
    context! {
        id => case.id,
        anchor => anchor(summary, &TestId::of(header, case), &case.id),
        test => summary.label(run, log),
        retry => judgement.retry.as_ref().map(ToString::to_string),
        verdict => judgement.verdict.to_string(),
        class => class(judgement.verdict),
        ticket => judgement.ticket,
        target => header.target,
        headline => first.map(|reason| reason.symptom.meaning()),
        reasons => judgement.reasons.iter().map(reason).collect_vec(),
        lines => lines.collect_vec(),
        messages => messages.by_ref().take(MOST_MESSAGES).collect_vec(),
        is_cut => messages.next().is_some(),
        command => repeat_command(header, log),
    }
}

/// The command that runs a case again. If the case may depend on the earlier cases of its series, it runs those too.
fn repeat_command(header: &Header, CaseLog { case, judgement, .. }: &CaseLog) -> Option<String> {
    let input = &header.plan(&case.plan)?.input;
    // A word that begins with a hyphen would be taken for an option.
    let option = |name: &str, value: &str| {
        if value.starts_with('-') { vec![format!("{name}={value}")] } else { vec![name.to_owned(), value.to_owned()] }
    };
    let mut words: Vec<String> = header.command().split(' ').chain(["run"]).map(Into::into).collect();
    words.push(if input.starts_with('-') { format!("./{input}") } else { input.clone() });
    words.extend(option("--test", &case.test));
    let ids = judgement.needed_series(case).into_iter().chain([&*case.id]).join("..");
    words.extend(option("--case", &ids));
    shlex::try_join(words.iter().chain(&header.options).map(String::as_str)).ok()
}

fn message(record: &Record) -> Option<Value> {
    let shown = |message: &Message| context! { text => abridged(&message.text), ber => abridged(&message.ber) };
    Some(match record {
        Record::Send { purpose, message } => context! { way => "out", aside => purpose, ..shown(message) },
        Record::Reply { micros, message } => context! { way => "in", aside => format_time(*micros), ..shown(message) },
        Record::Event(message) => context! { way => "in", aside => "event", ..shown(message) },
        Record::Note(note) => context! { way => "note", text => abridged(note) },
        Record::Fork(branches) => context! { way => "flow", text => format!("branches {} begin", branches.join(", ")) },
        Record::Join(branches) => {
            context! { way => "flow", text => format!("branches {} have ended", branches.join(", ")) }
        }
        Record::Timer { name, change } => {
            let what = match change {
                TimerEvent::Set(micros) => format!("is set to {}", format_time(*micros)),
                TimerEvent::Stopped => "is stopped".into(),
                TimerEvent::Expired => "runs out".into(),
            };
            context! { way => "flow", aside => "timer", text => format!("{name} {what}") }
        }
        _ => return None,
    })
}

fn abridged(text: &str) -> String {
    text.char_indices().nth(LONGEST_TEXT).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Compares two texts word by word. Returns the pieces of each text, with `true` for a piece that the other text lacks.
fn mark_differences(expected: &str, actual: &str) -> [Vec<(bool, String)>; 2] {
    let words = |text: &str| {
        let runs = text.chars().chunk_by(|c| c.is_alphanumeric());
        runs.into_iter().map(|(_, run)| run.collect::<String>()).collect_vec()
    };
    let expected = words(expected);
    let actual = words(actual);
    let mut pieces = [vec![], vec![]];
    for change in capture_diff_slices(Algorithm::Myers, &expected, &actual) {
        let (tag, old, new) = change.as_tag_tuple();
        for (pieces, words) in pieces.iter_mut().zip([&expected[old], &actual[new]]) {
            if !words.is_empty() {
                pieces.push((tag != DiffTag::Equal, words.concat()));
            }
        }
    }
    pieces
}

fn requirements(summary: &Summary) -> Vec<Value> {
    let mut all: BTreeMap<&str, Vec<&TestSummary>> = BTreeMap::new();
    for test in listed_tests(summary) {
        for requirement in test.requirements.iter().unique() {
            all.entry(requirement).or_default().push(test);
        }
    }
    let row = |(name, tests): (&str, Vec<&TestSummary>)| {
        let mut tally = Tally::default();
        for (verdict, cases) in tests.iter().flat_map(|test| test.tally.iter()) {
            tally.add(verdict, cases);
        }
        let is_idle = tests.iter().any(|test| test.changes.show_nothing());
        context! { name, tests => tests.iter().map(|test| &test.label).collect_vec(), ..verdicts(&tally, is_idle) }
    };
    all.into_iter().map(row).collect()
}

/// The plot of response times, on a logarithmic scale.
fn plot(summary: &Summary) -> Option<Value> {
    let timings = &summary.timings;
    let low = timings.values().map(|timing| timing.percentile(0)).min()?.max(1).ilog10();
    let high = timings.values().map(|timing| timing.longest).max()?.max(1).ilog10() + 1;
    let place = |micros: u64| {
        format!("{:.1}", ((micros.max(1) as f64).log10() - f64::from(low)) / f64::from(high - low) * 100.0)
    };
    let rows = timings.iter().map(|(subject, timing)| {
        let times = [timing.percentile(0), timing.percentile(50), timing.percentile(95), timing.longest];
        context! { subject, count => timing.count(), at => times.map(place), times => times.map(format_time) }
    });
    let ticks =
        (low..=high).map(|power| 10_u64.saturating_pow(power)).map(|micros| (place(micros), format_time(micros)));
    Some(context! { rows => rows.collect_vec(), ticks => ticks.collect_vec() })
}
