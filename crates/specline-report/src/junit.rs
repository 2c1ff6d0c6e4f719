//! JUnit XML: a suite for each journal, with the cases whose verdicts count, written as a stream.

use std::io::{self, Write};

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use specline_run::{Tally, Verdict};

use crate::{CaseLog, Log, Summary, printable};

/// Something other than a case's verdict that must keep a CI server from taking the report for a success.
struct Problem {
    name: &'static str,
    classname: String,
    message: String,
    details: String,
}

/// Writes the report.
pub fn write(summary: &Summary, out: impl Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let of_runs = summary.runs.iter().map(|run| problems_of_run(summary, run)).collect_vec();
    let others =
        [("cases that were not run", left_by_all_runs(summary)), ("tests that showed nothing", idle_tests(summary))];
    let mut all = Tally::default();
    summary.shares.iter().flat_map(|share| share.tally.iter()).for_each(|(verdict, cases)| all.add(verdict, cases));
    let problems = of_runs.iter().chain(others.iter().map(|(_, problems)| problems)).map(Vec::len).sum();
    element(&mut xml, "testsuites", &counts("specline", &all, problems), |xml| {
        of_runs.iter().enumerate().try_for_each(|(run, problems)| suite(xml, summary, run, problems))?;
        others.iter().filter(|(_, problems)| !problems.is_empty()).try_for_each(|(name, problems)| {
            element(xml, "testsuite", &counts(name, &Tally::default(), problems.len()), |xml| errors(xml, problems))
        })
    })?;
    xml.get_mut().write_all(b"\n")
}

/// The passes of a test that showed nothing are no evidence.
fn idle_tests(summary: &Summary) -> Vec<Problem> {
    let idle = summary.tests.values().filter(|test| test.changes.show_nothing());
    idle.map(|test| Problem {
        name: "its changes",
        classname: test.label.clone(),
        message: "none of its changes showed anything".into(),
        details: test.changes.idle_lines().join("\n"),
    })
    .collect()
}

/// In a report of several runs, the cases that none of them ran stand as one error.
fn left_by_all_runs(summary: &Summary) -> Vec<Problem> {
    let not_run = summary.tally.of(Verdict::NotRun);
    if !summary.is_merged() || not_run == 0 && summary.missing_shards.is_empty() {
        return vec![];
    }
    let stops = summary.runs.iter().filter_map(|run| run.stopped.clone()).unique();
    let tests = summary.tests.values().filter(|test| test.tally.of(Verdict::NotRun) > 0);
    let tests = tests.map(|test| format!("{}: {} not run", test.label, test.tally.of(Verdict::NotRun)));
    vec![Problem {
        name: "the rest of the runs",
        classname: summary.runs.iter().map(|run| &run.header.input).unique().join(", "),
        message: [&format!("{not_run} not run")].into_iter().chain(&summary.missing_shards).join("; "),
        details: stops.chain(tests).join("\n"),
    }]
}

/// The cases that a run left, or else its early end, stand as one error. What it left changed stands as another.
fn problems_of_run(summary: &Summary, run: &Log) -> Vec<Problem> {
    let problem = |name, message, details: &str| Problem {
        name,
        classname: run.header.input.clone(),
        message,
        details: details.into(),
    };
    let not_run = if summary.is_merged() { run.not_run() } else { summary.tally.of(Verdict::NotRun) };
    let debts = run.remains.debts.len();
    let stopped = run.stopped.as_deref();
    let mut problems = vec![];
    if not_run > 0 && !summary.is_merged() {
        let why = stopped.unwrap_or("the run has not ended");
        problems.push(problem("the rest of the run", format!("{not_run} not run"), why));
    } else if let Some(why) = stopped.filter(|_| not_run == 0 && debts == 0) {
        problems.push(problem("the end of the run", "the run stopped early".into(), why));
    }
    // A run that is still going has debts for the case that it is in. The error for the rest of it covers those.
    if debts > 0 && (run.ended.is_some() || not_run == 0 || summary.is_merged()) {
        let message = format!("changes on {} that are not put back: {debts}", run.header.target);
        problems.push(problem("putting the element back", message, stopped.unwrap_or_default()));
    }
    problems
}

fn errors<W: Write>(xml: &mut Writer<W>, problems: &[Problem]) -> io::Result<()> {
    problems.iter().try_for_each(|Problem { name, classname, message, details }| {
        let attributes = [("name", name.to_string()), ("classname", classname.clone())];
        element(xml, "testcase", &attributes, |xml| leaf(xml, "error", &[("message", message.clone())], details))
    })
}

fn tag(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Pass => None,
        Verdict::Fail => Some("failure"),
        Verdict::Waived | Verdict::Skip => Some("skipped"),
        Verdict::Blocked | Verdict::Inconclusive | Verdict::RigError | Verdict::NotRun => Some("error"),
    }
}

fn counts(name: &str, tally: &Tally, problems: usize) -> Vec<(&'static str, String)> {
    let count = |wanted| tally.iter().filter(|(own, _)| tag(*own) == Some(wanted)).map(|(_, n)| n).sum::<u64>();
    let counts = [
        ("tests", tally.total() + problems as u64),
        ("failures", count("failure")),
        ("errors", count("error") + problems as u64),
        ("skipped", count("skipped")),
    ];
    [("name", name.into())].into_iter().chain(counts.map(|(key, count)| (key, count.to_string()))).collect()
}

fn suite<W: Write>(xml: &mut Writer<W>, summary: &Summary, index: usize, problems: &[Problem]) -> io::Result<()> {
    let (run, share) = (&summary.runs[index], &summary.shares[index]);
    let header = &run.header;
    let mut attributes = counts(&format!("{} on {}", header.input, header.target), &share.tally, problems.len());
    attributes.push(("timestamp", header.time.clone()));
    element(xml, "testsuite", &attributes, |xml| {
        element(xml, "properties", &[], |xml| {
            let shard = header.shard.iter().map(|shard| ("shard", shard));
            [("target", &header.target), ("digest", &header.digest)].into_iter().chain(shard).try_for_each(
                |(name, value)| leaf(xml, "property", &[("name", name.into()), ("value", value.clone())], ""),
            )
        })?;
        for (position, log) in run.verdicts()?.enumerate() {
            let log = log?;
            if share.has(position, &log) {
                case(xml, &log, summary.label(run, &log), &header.target)?;
            }
        }
        errors(xml, problems)
    })
}

fn case<W: Write>(xml: &mut Writer<W>, log: &CaseLog, test: String, target: &str) -> io::Result<()> {
    let CaseLog { case, judgement, .. } = log;
    let seconds = format!("{:.6}", judgement.micros as f64 / 1e6);
    let attributes = [("name", case.id.clone()), ("classname", test), ("time", seconds)];
    let Some(tag) = tag(judgement.verdict) else { return leaf(xml, "testcase", &attributes, "") };
    let (kind, meaning) =
        judgement.reasons.first().map(|reason| (reason.symptom.name(), reason.symptom.meaning())).unwrap_or_default();
    let ticket = judgement.ticket.as_ref().map(|ticket| format!(" under {ticket}")).unwrap_or_default();
    let retry = judgement.retry.as_ref().map(|retry| format!("; {retry}")).unwrap_or_default();
    let mut outcome = vec![("message", format!("{}{ticket} on {target}: {meaning}{retry}", judgement.verdict))];
    outcome.extend((tag != "skipped").then(|| ("type", kind.into())));
    element(xml, "testcase", &attributes, |xml| {
        leaf(xml, tag, &outcome, &judgement.explain(case))?;
        leaf(xml, "system-out", &[], &case.script())
    })
}

fn start<'x, W: Write>(
    xml: &'x mut Writer<W>,
    name: &'static str,
    attributes: &[(&str, String)],
) -> quick_xml::ElementWriter<'x, W> {
    attributes.iter().fold(xml.create_element(name), |own, (key, value)| own.with_attribute((*key, &*printable(value))))
}

fn element<W: Write>(
    xml: &mut Writer<W>,
    name: &'static str,
    attributes: &[(&str, String)],
    content: impl FnOnce(&mut Writer<W>) -> io::Result<()>,
) -> io::Result<()> {
    start(xml, name, attributes).write_inner_content(content).map(drop)
}

fn leaf<W: Write>(
    xml: &mut Writer<W>,
    name: &'static str,
    attributes: &[(&str, String)],
    text: &str,
) -> io::Result<()> {
    let start = start(xml, name, attributes);
    if text.is_empty() { start.write_empty() } else { start.write_text_content(BytesText::new(&printable(text))) }
        .map(drop)
}
