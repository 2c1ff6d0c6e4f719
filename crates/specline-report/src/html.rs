//! One page, with no script and nothing to fetch. Its size does not grow with the number of cases.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use minijinja::{AutoEscape, Environment, Value, context};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use specline_run::record::{Header, Message, Timer};
use specline_run::{Reason, Record, Tally, Verdict};

use crate::timing::in_words;
use crate::{CaseLog, Cause, IdleLine, Log, Summary, printable};

/// Longer text is cut; the journal has it whole.
const LONGEST_TEXT: usize = 2000;
const MOST_MESSAGES: usize = 60;
const MOST_CAUSES: usize = 200;

/// Writes the report.
pub fn write(summary: &Summary, mut out: impl Write) -> io::Result<()> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    let kept = summary.kept.iter().sorted_by_key(|(_, log)| log.judgement.verdict.is_acceptable());
    let cases = kept.map(|(run, log)| case(&summary.runs[*run].header, log)).collect_vec();
    let unpassed = summary.tally.iter().filter(|(verdict, _)| !matches!(verdict, Verdict::Pass | Verdict::NotRun));
    let tickets = summary.tickets.iter().map(|(ticket, tally)| {
        context! { ticket, waived => tally.of(Verdict::Waived), passed => tally.of(Verdict::Pass) }
    });
    let page = context! {
        style => Value::from_safe_string(include_str!("report.css").into()),
        title => summary.runs.iter().map(|run| &run.header.input).unique().join(", "),
        places => summary.runs.iter().map(|run| &run.header.target).unique().join("; "),
        all => verdicts(&summary.tally, false),
        idle_tests => summary.idle_tests().collect_vec(),
        idle_lines => summary.idle_lines().take(MOST_CAUSES).map(idle_line).collect_vec(),
        more_idle_lines => summary.idle_lines().skip(MOST_CAUSES).count(),
        runs => summary.runs.iter().map(run).collect_vec(),
        causes => summary.causes.iter().take(MOST_CAUSES).map(cause).collect_vec(),
        more_causes => summary.causes.len().saturating_sub(MOST_CAUSES),
        unpassed => unpassed.map(|(_, cases)| cases).sum::<u64>(),
        cases,
        tickets => tickets.collect_vec(),
        requirements => requirements(summary),
        tests => summary.tests.iter().map(|(name, test)| context! { name, ..verdicts(&test.tally, test.changes.show_nothing()) }).collect_vec(),
        plot => plot(summary),
    };
    let html = environment.render_str(include_str!("report.html"), page).map_err(io::Error::other)?;
    writeln!(out, "{}", printable(&html.replace('\r', "")))
}

fn class(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Blocked | Verdict::Inconclusive | Verdict::RigError => "doubt",
        Verdict::Waived | Verdict::Skip | Verdict::NotRun => "idle",
    }
}

fn idle_line(line: &IdleLine) -> Value {
    context! { test => line.test, subject => line.subject, place => line.place, cases => line.cases, advice => line.advice() }
}

/// `is_idle` says that the cases are those of a test that showed nothing, or include such.
fn verdicts(tally: &Tally, is_idle: bool) -> Value {
    let parts = tally.iter().map(|(own, count)| context! { count, word => own.to_string(), class => class(own) });
    let judged = tally.of(Verdict::Pass) + tally.of(Verdict::Fail) + tally.of(Verdict::Waived);
    let standing = match judged {
        _ if tally.of(Verdict::Fail) + tally.of(Verdict::Waived) > 0 => ("fail", "failed"),
        1.. if !is_idle && judged + tally.of(Verdict::Skip) == tally.total() => ("pass", "passed"),
        _ => ("doubt", "not shown"),
    };
    let percent = u128::from(judged) * 100 / u128::from(tally.total().max(1));
    context! { parts => parts.collect_vec(), planned => tally.total(), judged, percent, standing }
}

fn run(log: &Log) -> Value {
    let Log { header, notes, doubts, stopped, ended, .. } = log;
    context! { header, notes, doubts, stopped, ended, debts => log.remains.debts.len() }
}

fn cause(cause: &Cause) -> Value {
    context! {
        test => cause.test,
        line => cause.line,
        condition => abridged(&cause.condition()),
        meaning => cause.symptom.meaning(),
        extent => cause.extent(),
        standing => cause.standing(),
        example => cause.example,
        shortest => cause.shortest,
    }
}

fn case(header: &Header, CaseLog { case, records, judgement }: &CaseLog) -> Value {
    let reason = |reason: &Reason| {
        let [expected, actual] = marked(&abridged(&reason.expected), &abridged(&reason.actual));
        context! { meaning => reason.symptom.meaning(), expected, actual }
    };
    let lines = case.lines.iter().enumerate().map(|(index, line)| {
        let is_at_fault = judgement.reasons.iter().any(|reason| reason.step == Some(index));
        let (before, after) = (&line.before, line.after.trim_start_matches('\n'));
        context! { before, text => abridged(&line.text), after, place => line.place, is_at_fault }
    });
    let options = header.options.iter().map(String::as_str);
    let words = ["specline", "run", &header.input, "--case", &case.id].into_iter().chain(options);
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
        test => case.test,
        verdict => judgement.verdict.to_string(),
        class => class(judgement.verdict),
        ticket => judgement.ticket,
        target => header.target,
        headline => first.map(|reason| reason.symptom.meaning()),
        reasons => judgement.reasons.iter().map(reason).collect_vec(),
        lines => lines.collect_vec(),
        messages => messages.by_ref().take(MOST_MESSAGES).collect_vec(),
        is_cut => messages.next().is_some(),
        command => shlex::try_join(words).ok(),
    }
}

fn message(record: &Record) -> Option<Value> {
    let shown = |message: &Message| context! { text => abridged(&message.text), ber => abridged(&message.ber) };
    Some(match record {
        Record::Send { purpose, message } => context! { way => "out", aside => purpose, ..shown(message) },
        Record::Reply { micros, message } => context! { way => "in", aside => in_words(*micros), ..shown(message) },
        Record::Event(message) => context! { way => "in", aside => "event", ..shown(message) },
        Record::Note(note) => context! { way => "note", text => abridged(note) },
        Record::Fork(branches) => context! { way => "flow", text => format!("branches {} begin", branches.join(", ")) },
        Record::Join(branches) => {
            context! { way => "flow", text => format!("branches {} have ended", branches.join(", ")) }
        }
        Record::Timer { name, change } => {
            let what = match change {
                Timer::Set(micros) => format!("is set to {}", in_words(*micros)),
                Timer::Stopped => "is stopped".into(),
                Timer::Expired => "runs out".into(),
            };
            context! { way => "flow", aside => "timer", text => format!("{name} {what}") }
        }
        _ => return None,
    })
}

fn abridged(text: &str) -> String {
    text.char_indices().nth(LONGEST_TEXT).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Each text in pieces, with whether the other lacks that piece.
fn marked(expected: &str, actual: &str) -> [Vec<(bool, String)>; 2] {
    let words = |text: &str| {
        let runs = text.chars().chunk_by(|c| c.is_alphanumeric());
        runs.into_iter().map(|(_, run)| run.collect::<String>()).collect_vec()
    };
    let (expected, actual) = (words(expected), words(actual));
    let mut pieces = [vec![], vec![]];
    for change in capture_diff_slices(Algorithm::Myers, &expected, &actual) {
        let (tag, old, new) = change.as_tag_tuple();
        for (pieces, words) in pieces.iter_mut().zip([&expected[old], &actual[new]]) {
            pieces.extend((!words.is_empty()).then(|| (tag != DiffTag::Equal, words.concat())));
        }
    }
    pieces
}

fn requirements(summary: &Summary) -> Vec<Value> {
    let mut all: BTreeMap<&str, (Vec<&str>, Tally)> = BTreeMap::new();
    for (name, test) in &summary.tests {
        for requirement in test.requirements.iter().unique() {
            let (tests, tally) = all.entry(requirement).or_default();
            tests.push(name);
            test.tally.iter().for_each(|(verdict, cases)| tally.add(verdict, cases));
        }
    }
    let row = |(name, (tests, tally)): (&str, (Vec<&str>, Tally))| {
        let is_idle = tests.iter().any(|&test| summary.tests[test].changes.show_nothing());
        context! { name, tests, ..verdicts(&tally, is_idle) }
    };
    all.into_iter().map(row).collect()
}

/// Response times, on a scale of powers of ten.
fn plot(summary: &Summary) -> Option<Value> {
    let timings = &summary.timings;
    let low = timings.values().map(|timing| timing.percentile(0)).min()?.max(1).ilog10();
    let high = timings.values().map(|timing| timing.longest).max()?.max(1).ilog10() + 1;
    let place = |micros: u64| {
        format!("{:.1}", ((micros.max(1) as f64).log10() - f64::from(low)) / f64::from(high - low) * 100.0)
    };
    let rows = timings.iter().map(|(subject, timing)| {
        let times = [timing.percentile(0), timing.percentile(50), timing.percentile(95), timing.longest];
        context! { subject, count => timing.count(), at => times.map(place), times => times.map(in_words) }
    });
    let ticks = (low..=high).map(|power| 10_u64.saturating_pow(power)).map(|micros| (place(micros), in_words(micros)));
    Some(context! { rows => rows.collect_vec(), ticks => ticks.collect_vec() })
}

#[cfg(test)]
mod tests {
    use super::marked;

    #[test]
    fn only_the_words_that_differ_are_marked() {
        let differing = marked("{ sN 5, inst 2 }", "{ sN 15, inst 2 }")
            .map(|pieces| pieces.into_iter().filter(|(differs, _)| *differs).map(|(_, text)| text).collect::<Vec<_>>());
        assert_eq!(differing, [["5"], ["15"]]);
    }
}
