//! Puts the element back after a lost link, a timeout, or the death of an earlier process of the run.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Duration, Instant};

use specline_command::{Console, Failure};
use specline_element::RigError;
use specline_run::{Debt, Doubt, Halt, Journal, Reason, Record, ResumeState, Runner, Symptom};

use super::{SharedEquipment, Supervisor};

/// The time between two attempts to reach an element that is starting up.
const RETRY: Duration = Duration::from_secs(1);

/// An element may still carry out a trigger for this long after the trigger timed out.
const LONGEST_OVERDUE: Duration = Duration::from_secs(600);

impl Supervisor<'_> {
    /// Puts back what an earlier process of this run left changed, and returns whether there was anything. `remains` is
    /// what that process's journal says.
    pub fn mend(&mut self, remains: &ResumeState, journal: &mut dyn Journal) -> Result<bool, Failure> {
        let outcome = self.take_lock().and_then(|()| self.mend_in_turn(remains, journal));
        let ended = self.end_turn();
        let has_mended = outcome?;
        ended.map_err(|halt| self.failure(&halt))?;
        Ok(has_mended)
    }

    fn mend_in_turn(&mut self, remains: &ResumeState, journal: &mut dyn Journal) -> Result<bool, Failure> {
        let mut due = match &self.shared {
            // The built-in simulator ended with the process, so nothing is left changed.
            None => BTreeMap::new(),
            Some(SharedEquipment { debt_file, debtor, .. }) if debt_file.is_owed_by(&debtor.id) => debt_file.to_pay(),
            Some(SharedEquipment { debt_file, debtor, .. }) => {
                // Unless the journal is overruled, any debts in it are still due: the debt file was lost, or the run
                // began on another machine.
                let due = if debt_file.overrules_journal(&debtor.id) { BTreeMap::new() } else { remains.debts.clone() };
                self.require_unchanged()?;
                due
            }
        };
        let known: BTreeSet<u64> = remains.debts.keys().chain(due.keys()).copied().collect();
        due.retain(|_, debt| !remains.is_premature(debt));
        let not_due = known.into_iter().filter(|number| !due.contains_key(number));
        self.record(not_due.map(|number| Record::Settled { number }), journal)?;
        if due.is_empty() {
            return Ok(false);
        }
        self.pay(due, journal)?;
        Ok(true)
    }

    /// Undoes the triggers that the element carried out after their timeout. If it could still carry them out, their
    /// debts stay in the debt file for the next run to check.
    pub(super) fn undo_overdue(
        &mut self,
        overdue: &BTreeMap<u64, Debt>,
        journal: &mut dyn Journal,
    ) -> Result<(), Failure> {
        self.require_unchanged()?;
        self.pay(overdue.clone(), journal)?;
        if self.link_lost_at.is_some_and(|time| time.elapsed() < LONGEST_OVERDUE) {
            self.record(owing(overdue), &mut io::sink())?;
        }
        Ok(())
    }

    /// Records debts as this run's, and pays them.
    fn pay(&mut self, debts: BTreeMap<u64, Debt>, journal: &mut dyn Journal) -> Result<(), Failure> {
        self.record(owing(&debts), journal)?;
        self.runner.inherit(debts);
        for doubt in self.recover(journal).map_err(|halt| self.failure(&halt))? {
            warn(&doubt);
        }
        Ok(())
    }

    fn record(&mut self, mut records: impl Iterator<Item = Record>, journal: &mut dyn Journal) -> Result<(), Failure> {
        let recorded =
            self.keeping_debts(journal, |_, _, journal| records.try_for_each(|record| journal.record(record)));
        recorded.map_err(|error| self.failure(&Halt::Journal(error.to_string())))
    }

    /// Associates again and puts the element back. If the element does not answer, this runs the lab's reset command,
    /// if there is one, and retries for as long as lab.toml says.
    pub(super) fn recover(&mut self, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        let mut outcome = self.try_mending(journal);
        let recovery = self.destination.equipment().map(|target| target.recovery.clone()).unwrap_or_default();
        let Err(Halt::Link(error)) = &outcome else { return outcome };
        if self.is_interrupted() {
            return outcome;
        }
        let lost = |why: String| Halt::Link(RigError::link(format!("{error}; {why}")));
        if let Some(reset) = &recovery.reset {
            if self.resets == recovery.limit {
                return Err(lost(format!("the limit of resets, {}, is reached", recovery.limit)));
            }
            self.resets += 1;
            let note = format!("{error}; resetting the element ({} of {})", self.resets, recovery.limit);
            Console::say(format_args!("note: {note}"));
            journal.record(Record::Note(note)).map_err(|error| Halt::Journal(error.to_string()))?;
            reset.run(&[], recovery.wait).map_err(|why| lost(why.message))?;
            outcome = self.try_mending(journal);
        }
        let since = Instant::now();
        while matches!(outcome, Err(Halt::Link(_))) && since.elapsed() < recovery.wait && !self.is_interrupted() {
            std::thread::sleep(RETRY);
            outcome = self.try_mending(journal);
        }
        outcome
    }

    /// Each attempt has a new association, because the old one may be all that is stuck.
    fn try_mending(&mut self, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        self.opened.associate_anew();
        self.keeping_debts(journal, Runner::carry_out_debts)
    }
}

fn owing(debts: &BTreeMap<u64, Debt>) -> impl Iterator<Item = Record> {
    debts.iter().map(|(&number, debt)| Record::Owed { number, debt: debt.clone() })
}

/// Halts the run if a case may have created an object whose name is unknown, because each further case could leave
/// another behind. Other doubts only get a warning.
pub(super) fn halt_on_strays(doubts: Vec<Doubt>) -> Result<(), Halt> {
    let (strays, others): (Vec<_>, Vec<_>) = doubts.into_iter().partition(|doubt| doubt.is_stray);
    for doubt in &others {
        warn(doubt);
    }
    let reason = |Doubt { task, .. }| {
        let actual = format!("the reply with its name was lost; {task}");
        Reason::new(Symptom::NotRestored, "to delete what the case created", actual)
    };
    if strays.is_empty() { Ok(()) } else { Err(Halt::NotRestored(strays.into_iter().map(reason).collect())) }
}

fn warn(doubt: &Doubt) {
    Console::say(format_args!("warning: check the element by hand: {}", doubt.task));
}
