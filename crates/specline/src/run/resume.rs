//! Takes up a run that stopped or died.

use std::collections::BTreeMap;
use std::path::Path;

use specline_report::Log;
use specline_run::journal::{Durability, Writer};
use specline_run::record::Header;
use specline_run::{Debt, Journal, Record, Tally};

use super::{Station, folder};
use crate::Failure;
use crate::console::Console;
use crate::target::Rig;

/// Refuses a journal that is not there, or is of another target, before anything is opened or written.
pub(crate) fn check_target(path: &Path, header: &Header, rig: &Rig) -> Result<(), Failure> {
    let begun = Log::open(path).map_err(folder::unreadable)?.header.target;
    if begun != header.target && begun != rig.to_string() {
        return Err(Failure::BadInput(format!("that run was on {begun}, and cannot go on on {}", header.target)));
    }
    Ok(())
}

/// Closes the case that the run died in and puts the element back. Then, if the journal is of the run that `header`
/// would begin, gives it with the verdicts so far.
pub(crate) fn resume(
    path: &Path,
    header: &Header,
    durability: Durability,
    station: &mut Station<'_>,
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
    // What was changed on the built-in simulator died with the process.
    let is_void = |(_, debt): &(u64, Debt)| station.rig().is_simulator() || remains.is_premature(debt);
    let (void, due): (BTreeMap<_, _>, _) = remains.debts.clone().into_iter().partition(is_void);
    void.into_keys().try_for_each(|number| journal.record(Record::Settled { number })).map_err(unwritten)?;
    if !due.is_empty() {
        station.mend(due, &mut journal)?;
        Console::say("note: what that run left changed is put back");
    }
    let refusal = match () {
        () if log.header.selection.is_empty() => "that journal is of generated tests, which `cargo test` runs again",
        () if log.header.digest != header.digest => "the plan or its definitions changed after that run began",
        () if log.header.selection != header.selection => "that run is of other cases: select them as it did",
        () => return Ok((journal, remains.tally)),
    };
    journal.record(Record::End { time: folder::now(), stopped: Some(refusal.into()) }).map_err(unwritten)?;
    journal.flush().map_err(unwritten)?;
    Err(Failure::BadInput(format!("cannot resume: {refusal}")))
}
