//! JUnit XML: a suite for each journal, written as a stream.

use std::io::{self, Write};

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use specline_run::{Tally, Verdict};

use crate::{CaseLog, Log, Summary, printable};

/// Writes the report.
pub fn write(summary: &Summary, out: impl Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let mut all = Tally::default();
    summary.runs.iter().for_each(|run| reported(run).iter().for_each(|(verdict, cases)| all.add(verdict, cases)));
    all.add(Verdict::Inconclusive, summary.idle_tests().count() as u64);
    element(&mut xml, "testsuites", &counts("specline", &all), |xml| {
        summary.runs.iter().try_for_each(|run| suite(xml, run))?;
        idle_tests(xml, summary)
    })?;
    xml.get_mut().write_all(b"\n")
}

/// Each test that showed nothing stands as an error, so that no CI server takes its passes for evidence.
fn idle_tests<W: Write>(xml: &mut Writer<W>, summary: &Summary) -> io::Result<()> {
    let mut tally = Tally::default();
    tally.add(Verdict::Inconclusive, summary.idle_tests().count() as u64);
    if tally.total() == 0 {
        return Ok(());
    }
    element(xml, "testsuite", &counts("tests that showed nothing", &tally), |xml| {
        summary.idle_tests().try_for_each(|test| {
            let lines = summary.tests[test].changes.idle_lines().join("\n");
            let attributes = [("name", "its changes".into()), ("classname", test.into())];
            let message = [("message", "none of its changes showed anything".into())];
            element(xml, "testcase", &attributes, |xml| leaf(xml, "error", &message, &lines))
        })
    })
}

fn not_run(run: &Log) -> u64 {
    let planned = run.header.tests.iter().map(|test| test.cases).fold(0, u64::saturating_add);
    planned.saturating_sub(run.remains.tally.total())
}

/// The cases that were not run stand as one error, so that no CI server takes half a run for a whole one.
fn reported(run: &Log) -> Tally {
    let mut tally = run.remains.tally.clone();
    tally.add(Verdict::NotRun, not_run(run).min(1));
    tally
}

fn tag(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Pass => None,
        Verdict::Fail => Some("failure"),
        Verdict::Waived | Verdict::Skip => Some("skipped"),
        Verdict::Blocked | Verdict::Inconclusive | Verdict::RigError | Verdict::NotRun => Some("error"),
    }
}

fn counts(name: &str, tally: &Tally) -> Vec<(&'static str, String)> {
    let count = |wanted| tally.iter().filter(|(own, _)| tag(*own) == Some(wanted)).map(|(_, n)| n).sum::<u64>();
    let counts = [
        ("tests", tally.total()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    [("name", name.into())].into_iter().chain(counts.map(|(key, count)| (key, count.to_string()))).collect()
}

fn suite<W: Write>(xml: &mut Writer<W>, run: &Log) -> io::Result<()> {
    let header = &run.header;
    let mut attributes = counts(&format!("{} on {}", header.input, header.target), &reported(run));
    attributes.push(("timestamp", header.time.clone()));
    element(xml, "testsuite", &attributes, |xml| {
        element(xml, "properties", &[], |xml| {
            [("target", &header.target), ("digest", &header.digest)].iter().try_for_each(|&(name, value)| {
                leaf(xml, "property", &[("name", name.into()), ("value", value.clone())], "")
            })
        })?;
        run.verdicts()?
            .filter_ok(|log| !log.case.is_experiment)
            .try_for_each(|log| case(xml, &log?, &header.target))?;
        if not_run(run) == 0 {
            return Ok(());
        }
        element(
            xml,
            "testcase",
            &[("name", "the rest of the run".into()), ("classname", header.input.clone())],
            |xml| {
                let message = [("message", format!("{} not run", not_run(run)))];
                leaf(xml, "error", &message, run.stopped.as_deref().unwrap_or("the run has not ended"))
            },
        )
    })
}

fn case<W: Write>(xml: &mut Writer<W>, CaseLog { case, judgement, .. }: &CaseLog, target: &str) -> io::Result<()> {
    let seconds = format!("{:.6}", judgement.micros as f64 / 1e6);
    let attributes = [("name", case.id.clone()), ("classname", case.test.clone()), ("time", seconds)];
    let Some(tag) = tag(judgement.verdict) else { return leaf(xml, "testcase", &attributes, "") };
    let (kind, meaning) =
        judgement.reasons.first().map(|reason| (reason.symptom.name(), reason.symptom.meaning())).unwrap_or_default();
    let ticket = judgement.ticket.as_ref().map(|ticket| format!(" under {ticket}")).unwrap_or_default();
    let mut outcome = vec![("message", format!("{}{ticket} on {target}: {meaning}", judgement.verdict))];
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
