//! Takes up a run that stopped or died.

use std::path::Path;

use specline_command::{Console, Failure};
use specline_report::Log;
use specline_run::journal::{Durability, Writer};
use specline_run::record::Header;
use specline_run::{Journal, Record, Tally};
use specline_runtime::target::Rig;
use specline_runtime::{Station, folder};

use super::part::Part;

/// The header of the journal to go on with. One that is not there, or is of another target, is refused before
/// anything is opened or written.
pub(crate) fn begun(path: &Path, header: &Header, rig: &Rig) -> Result<Header, Failure> {
    let mut begun = Log::open(path).map_err(folder::unreadable)?.header;
    if begun.target != header.target && begun.target != rig.to_string() {
        return Err(Failure::BadInput(format!(
            "that run was on {}, and cannot go on on {}",
            begun.target, header.target
        )));
    }
    if begun.id.is_empty() {
        // Release 0.1 gave its runs none.
        begun.id = format!("{}/{}", begun.time, begun.digest);
    }
    Ok(begun)
}

/// Closes the case that the run died in and puts the element back. Then, if the journal is of the run that `header`
/// would begin, gives it with the verdicts so far.
pub(crate) fn resume<'s>(
    path: &Path,
    header: &Header,
    durability: Durability,
    parts: &'s [Part],
    station: &mut Station<'s>,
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
    // The debts are in the words of the plan that ran last.
    let last = log.header.plan(&remains.plan).map(|plan| &plan.name);
    if let Some(part) = parts.iter().find(|part| Some(&part.plan.name) == last) {
        station.turn_to(&part.input, &part.rig, &part.tag, vec![])?;
    }
    if station.mend(&remains, &mut journal)? {
        Console::say("note: what that run left changed is put back");
    }
    let refusal = match () {
        () if log.header.selection.is_empty() => "that journal is of generated tests, which `cargo test` runs again",
        () if log.header.digest != header.digest => "a plan or its definitions changed after that run began",
        () if log.header.selection != header.selection => "that run is of other cases: select them as it did",
        () => return Ok((journal, remains.tally)),
    };
    journal.record(Record::End { time: folder::now(), stopped: Some(refusal.into()) }).map_err(unwritten)?;
    journal.flush().map_err(unwritten)?;
    Err(Failure::BadInput(format!("cannot resume: {refusal}")))
}
