//! Writes the JUnit XML report as a stream. Each journal becomes a test suite. A case that is in several journals
//! appears only once, in the run whose verdict counts.

use std::io::{self, Write};

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use specline_run::{Tally, Verdict};

use crate::{CaseLog, Log, Summary, printable};

/// A problem that is not the verdict of a case, such as a run that stopped early. It is written as a test case with an
/// error, so that a CI server does not take the report for a success.
struct RunProblem {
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
    for (verdict, cases) in summary.counted.iter().flat_map(|counted| counted.tally.iter()) {
        all.add(verdict, cases);
    }
    let problems = of_runs.iter().chain(others.iter().map(|(_, problems)| problems)).map(Vec::len).sum();
    element(&mut xml, "testsuites", &counts("specline", &all, problems), |xml| {
        for (run, problems) in of_runs.iter().enumerate() {
            suite(xml, summary, run, problems)?;
        }
        for (name, problems) in others.iter().filter(|(_, problems)| !problems.is_empty()) {
            element(xml, "testsuite", &counts(name, &Tally::default(), problems.len()), |xml| errors(xml, problems))?;
        }
        Ok(())
    })?;
    xml.get_mut().write_all(b"\n")
}

/// A problem for each test whose lines all changed nothing, because its passes prove nothing.
fn idle_tests(summary: &Summary) -> Vec<RunProblem> {
    let idle = summary.tests.values().filter(|test| test.changes.show_nothing());
    idle.map(|test| RunProblem {
        name: "its changes",
        classname: test.label.clone(),
        message: "none of its changes showed anything".into(),
        details: test.changes.idle_lines().join("\n"),
    })
    .collect()
}

/// In a report of several runs, one problem for all the cases that no run reached.
fn left_by_all_runs(summary: &Summary) -> Vec<RunProblem> {
    let not_run = summary.tally.of(Verdict::NotRun);
    if !summary.is_merged() || not_run == 0 && summary.missing_shards.is_empty() {
        return vec![];
    }
    let stops = summary.runs.iter().filter_map(|run| run.stopped.clone()).unique();
    let tests = summary.tests.values().filter(|test| test.tally.of(Verdict::NotRun) > 0);
    let tests = tests.map(|test| format!("{}: {} not run", test.label, test.tally.of(Verdict::NotRun)));
    vec![RunProblem {
        name: "the rest of the runs",
        classname: summary.runs.iter().map(|run| &run.header.input).unique().join(", "),
        message: [&format!("{not_run} not run")].into_iter().chain(&summary.missing_shards).join("; "),
        details: stops.chain(tests).join("\n"),
    }]
}

/// The problems of one run. There is one for the cases that it did not reach, or else for stopping early. There is
/// another if it left the element changed.
fn problems_of_run(summary: &Summary, run: &Log) -> Vec<RunProblem> {
    let problem = |name, message, details: &str| RunProblem {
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
    // A run that is still going has debts for its current case. They need no problem of their own, since the cases that
    // are not yet run already give one.
    if debts > 0 && (run.ended.is_some() || not_run == 0 || summary.is_merged()) {
        let message = format!("changes on {} that are not put back: {debts}", run.header.target);
        problems.push(problem("putting the element back", message, stopped.unwrap_or_default()));
    }
    problems
}

fn errors<W: Write>(xml: &mut Writer<W>, problems: &[RunProblem]) -> io::Result<()> {
    for RunProblem { name, classname, message, details } in problems {
        let attributes = [("name", name.to_string()), ("classname", classname.clone())];
        element(xml, "testcase", &attributes, |xml| leaf(xml, "error", &[("message", message.clone())], details))?;
    }
    Ok(())
}

/// The child element that marks a test case with this verdict. A pass has none.
fn tag(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Pass => None,
        Verdict::Fail => Some("failure"),
        Verdict::Waived | Verdict::Skip => Some("skipped"),
        Verdict::Blocked | Verdict::Inconclusive | Verdict::RigError | Verdict::NotRun => Some("error"),
    }
}

/// The attributes of a `testsuite` or `testsuites` element.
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

fn suite<W: Write>(xml: &mut Writer<W>, summary: &Summary, index: usize, problems: &[RunProblem]) -> io::Result<()> {
    let run = &summary.runs[index];
    let counted = &summary.counted[index];
    let header = &run.header;
    let mut attributes = counts(&format!("{} on {}", header.input, header.target), &counted.tally, problems.len());
    attributes.push(("timestamp", header.time.clone()));
    element(xml, "testsuite", &attributes, |xml| {
        element(xml, "properties", &[], |xml| {
            let shard = header.shard.iter().map(|shard| ("shard", shard));
            for (name, value) in [("target", &header.target), ("digest", &header.digest)].into_iter().chain(shard) {
                leaf(xml, "property", &[("name", name.into()), ("value", value.clone())], "")?;
            }
            Ok(())
        })?;
        for (position, log) in run.verdicts()?.enumerate() {
            let log = log?;
            if counted.has(position, &log) {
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
    if tag != "skipped" {
        outcome.push(("type", kind.into()));
    }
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
    if text.is_empty() {
        start.write_empty()?;
    } else {
        start.write_text_content(BytesText::new(&printable(text)))?;
    }
    Ok(())
}
