//! `audit`: the messages in a capture that are not allowed, by frame number.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;

use itertools::Itertools;
use specline_audit::{AuditFinding, AuditSummary, RulesChecker, audit, link_type_name};
use specline_command::{Console, Failure, Home, counted, restart};
use specline_search::Prior;

use super::options::DefinitionOptions;

/// How many unknown classes, attributes and so on are named in the summary.
const MOST_NAMED: usize = 10;

/// Reads a capture of any manager and agent, and lists each message that is not allowed
#[derive(clap::Args)]
#[command(after_help = "Example: specline audit night.pcapng --use vendor/gdmo")]
pub(crate) struct Audit {
    /// A pcap or pcapng file; `-` reads it from standard input
    capture: PathBuf,
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Take the definitions and the rules from this plan
    #[arg(long, conflicts_with_all = ["used", "fixes"])]
    plan: Option<PathBuf>,
    /// Print one JSON object, with the findings and the counts
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        restart::decide(restart::is_large_file(&self.capture));
        let name = self.capture.display();
        let unreadable = |why: &dyn std::fmt::Display| Failure::BadInput(format!("cannot read {name}: {why}"));
        let capture: Box<dyn Read> = match self.capture.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ => Box::new(File::open(&self.capture).map_err(|error| unreadable(&error))?),
        };
        let (model, rules) = match &self.plan {
            Some(plan) => specline_command::load(plan).map(|input| (input.model, input.rules))?,
            None => specline_command::loader().model(&self.definitions.files(home)?).into_parts()?,
        };
        let prior = rules.as_deref().map(Prior::new);
        let mut checker = prior.as_ref().map(RulesChecker::new);
        let mut listing = FindingWriter::new(self.json);
        let outcome =
            audit(capture, &model, checker.as_mut().map(|own| own as _), &mut |finding| listing.add(&finding));
        // The verdict stands even if nobody read the list to its end.
        match listing.finish(outcome.as_ref().ok()).map_err(Failure::of_output) {
            Ok(()) | Err(Failure::OutputClosed) => {}
            Err(failure) => return Err(failure),
        }
        let summary = outcome.map_err(|why| unreadable(&why))?;
        describe(&summary);
        match summary {
            AuditSummary { connections: 0, findings: 0, frames_of_unknown_links: 1.., .. } => {
                Err(unreadable(&format_args!("it has {}", unknown_links(&summary))))
            }
            AuditSummary { connections: 0, findings: 0, .. } => {
                Err(Failure::BadInput(format!("{name} holds no CMIP over TCP")))
            }
            AuditSummary { findings: 0, .. } => Ok(()),
            AuditSummary { findings, .. } => {
                Err(Failure::Failed(format!("{} in {name}", counted(findings, "finding"))))
            }
        }
    }
}

/// Writes findings as they come, so that none has to be kept in memory.
struct FindingWriter {
    /// The output, or the first error in writing to it.
    out: io::Result<BufWriter<io::Stdout>>,
    is_json: bool,
    is_empty: bool,
}

impl FindingWriter {
    fn new(is_json: bool) -> Self {
        let mut listing = Self { out: Ok(BufWriter::new(Console::stdout())), is_json, is_empty: true };
        if is_json {
            listing.write(|out| write!(out, r#"{{"findings":["#));
        }
        listing
    }

    fn add(&mut self, finding: &AuditFinding) {
        let separator = if std::mem::take(&mut self.is_empty) { "" } else { "," };
        if self.is_json {
            self.write(|out| {
                writeln!(out, "{separator}")?;
                Ok(serde_json::to_writer(out, finding)?)
            });
        } else {
            self.write(|out| writeln!(out, "{finding}"));
        }
    }

    fn finish(mut self, summary: Option<&AuditSummary>) -> io::Result<()> {
        if self.is_json {
            self.write(|out| writeln!(out, "],\n\"summary\":{}}}", serde_json::to_string(&summary)?));
        }
        self.out?.flush()
    }

    fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        if let Ok(out) = &mut self.out
            && let Err(error) = write(out)
        {
            self.out = Err(error);
        }
    }
}

fn unknown_links(summary: &AuditSummary) -> String {
    let names = summary.unknown_link_types.iter().take(MOST_NAMED).map(|&link| link_type_name(link)).join(" or ");
    format!("frames of link type {names}, which is not read")
}

/// Says what was judged, and what could not be.
fn describe(summary: &AuditSummary) {
    let replies = if summary.replies == 1 { "reply" } else { "replies" };
    Console::say(format_args!(
        "{}, {}: {}, {} {replies}, {}; {} checked, {}",
        counted(summary.frames, "frame"),
        counted(summary.connections, "CMIP connection"),
        counted(summary.requests, "request"),
        summary.replies,
        counted(summary.events, "event"),
        counted(summary.values, "value"),
        counted(summary.findings, "finding"),
    ));
    let links = unknown_links(summary);
    let unjudged = [
        (summary.is_cut_off.into(), "frames that the end of the file cuts off"),
        (summary.frames_of_unknown_links, &*links),
        (summary.truncated_frames, "frames that were not captured whole"),
        (summary.ip_fragments, "IP fragments"),
        (summary.gaps, "gaps in the capture"),
        (summary.unpaired_replies, "replies whose requests are not in the capture"),
        (summary.unsettled_requests, "requests that were rejected, or lack a whole answer"),
        (summary.unknown_uses, "uses of what the definitions lack, or have broken"),
    ];
    for (count, what) in unjudged.into_iter().filter(|(count, _)| *count > 0) {
        Console::say(format_args!("not judged: {what}: {count}"));
    }
    for unknown in summary.unknown.iter().sorted_by_key(|unknown| Reverse(unknown.count)).take(MOST_NAMED) {
        let times = counted(unknown.count, "time");
        Console::say(format_args!("  {} {}: {times}, first in frame {}", unknown.kind, unknown.id, unknown.frame));
    }
    if let Some(more @ 1..) = summary.unknown.len().checked_sub(MOST_NAMED) {
        Console::say(format_args!("  and {more} more, which --json lists"));
    }
}
