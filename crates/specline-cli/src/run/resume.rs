//! `--resume`: continues a run that stopped or died.

use std::path::Path;

use specline_command::{Console, Failure};
use specline_report::Log;
use specline_run::journal::{Durability, Writer};
use specline_run::record::Header;
use specline_run::{Journal, Record, Tally};
use specline_runtime::target::Destination;
use specline_runtime::{Supervisor, folder};

use super::plans::PreparedPlan;

/// Reads the header of the journal to continue. A journal that is missing or is for another target is refused here,
/// before anything is opened or written.
pub(crate) fn original_header(path: &Path, header: &Header, destination: &Destination) -> Result<Header, Failure> {
    let mut begun = Log::open(path).map_err(folder::unreadable)?.header;
    if begun.target != header.target && begun.target != destination.to_string() {
        return Err(Failure::BadInput(format!(
            "that run was on {}, and cannot go on on {}",
            begun.target, header.target
        )));
    }
    if begun.id.is_empty() {
        // Release 0.1 gave its runs no id.
        begun.id = format!("{}/{}", begun.time, begun.digest);
    }
    Ok(begun)
}

/// Gives a verdict to the case in which the run died, and puts the element back. Then it returns the journal and the
/// verdicts so far. It fails if the journal has other plans or cases than `header` describes.
pub(crate) fn resume<'s>(
    path: &Path,
    header: &Header,
    durability: Durability,
    prepared_plans: &'s [PreparedPlan],
    supervisor: &mut Supervisor<'s>,
) -> Result<(Writer, Tally), Failure> {
    let unwritten = |error| Failure::cannot_write(path, &error);
    let mut journal = Writer::append(path, durability).map_err(unwritten)?;
    // Only now that the journal is locked is it sure to hold all that was done.
    let mut log = Log::open(path).map_err(folder::unreadable)?;
    log.try_for_each(|case| case.map(drop)).map_err(folder::unreadable)?;
    let mut remains = log.remains;
    journal.record(Record::Resume { time: folder::now() }).map_err(unwritten)?;
    if let Some(judgement) = remains.unfinished_case() {
        let why = judgement.reasons.first().map_or("", |reason| &reason.actual);
        Console::say(format_args!("warning: case {} is inconclusive, and is not sent again: {why}", judgement.id));
        let record = Record::Verdict(judgement);
        remains.read(&record);
        journal.record(record).map_err(unwritten)?;
    }
    // The debts refer to the definitions of the plan that ran last.
    let last = log.header.plan(&remains.plan).map(|plan| &plan.name);
    if let Some(prepared) = prepared_plans.iter().find(|prepared| Some(&prepared.entry.name) == last) {
        supervisor.turn_to(&prepared.input, &prepared.destination, &prepared.tag, vec![])?;
    }
    if supervisor.mend(&remains, &mut journal)? {
        Console::say("note: what that run left changed is put back");
    }
    let refusal = if log.header.selection.is_empty() {
        "that journal is of generated tests, which `cargo test` runs again"
    } else if log.header.digest != header.digest {
        "a plan or its definitions changed after that run began"
    } else if log.header.selection != header.selection {
        "that run is of other cases: select them, and their encoding, as it did"
    } else {
        return Ok((journal, remains.tally));
    };
    journal.record(Record::End { time: folder::now(), stopped: Some(refusal.into()) }).map_err(unwritten)?;
    journal.flush().map_err(unwritten)?;
    Err(Failure::BadInput(format!("cannot resume: {refusal}")))
}
