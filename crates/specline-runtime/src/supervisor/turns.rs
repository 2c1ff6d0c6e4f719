//! Takes turns with other runs on the same equipment. A turn holds the element's lock for one case or one series.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use specline_case::Case;
use specline_command::Failure;
use specline_element::Element;
use specline_lab::{Lock, Target, Turn};
use specline_load::LoadedInput;
use specline_run::record::Header;
use specline_run::{Halt, Journal, Runner};
use specline_source::paths::{real, spelled};

use super::Supervisor;
use crate::debt_file::{DebtFile, Debtor, user_name};
use crate::leftovers;

/// What a run needs in order to share equipment with other runs.
pub(super) struct SharedEquipment {
    pub lock: Lock,
    /// `Some` while this run holds the lock.
    pub turn: Option<Turn>,
    pub debt_file: DebtFile,
    /// This run, as the debt file names it.
    pub debtor: Debtor,
}

impl SharedEquipment {
    /// `header` and `folder` are those of the run. The lock is not taken yet.
    pub(super) fn new(target: &Target, input: &LoadedInput, header: &Header, folder: &Path) -> Result<Self, Failure> {
        let run = Debtor {
            id: header.id.clone(),
            time: header.time.clone(),
            user: user_name(),
            folder: spelled(&real(folder)),
            ..Debtor::default()
        };
        Ok(Self {
            lock: target.lock(),
            turn: None,
            debt_file: DebtFile::open(&target.route)?,
            debtor: run.at(input, target),
        })
    }
}

impl Supervisor<'_> {
    /// Takes the lock, makes sure that the element is not left changed, and makes sure that there is an association
    /// or a connection for the case.
    pub(super) fn begin_turn(&mut self, case: &Case, journal: &mut dyn Journal) -> Result<(), Failure> {
        if let Some(SharedEquipment { lock, turn: Some(turn), .. }) = &mut self.shared {
            lock.renew(turn)?;
        } else {
            self.take_lock()?;
            self.require_unchanged()?;
        }
        if self.destination.sends_messages_of(case) {
            let reached = self.runner.reach_device(case, &mut *self.opened.element, journal);
            return reached.map_err(|halt| self.failure(&halt));
        }
        if let Err(error) = self.opened.element.next_event(Duration::ZERO) {
            self.runner.forget_readings();
            // Try one new association, but no reset. If the element never answered, its address is probably wrong.
            let element = &mut self.opened.element;
            element.close().and_then(|()| element.next_event(Duration::ZERO)).map_err(|_| error)?;
        }
        Ok(())
    }

    /// Waits for the lock, and reads the debt file.
    pub(super) fn take_lock(&mut self) -> Result<(), Failure> {
        let Some(shared) = &mut self.shared else { return Ok(()) };
        let turn = shared.lock.take(&|| self.stop.load(Ordering::Relaxed))?;
        if !turn.follows_own {
            // Another run has had the element since the last turn, and may have changed it.
            self.runner.forget_readings();
        }
        shared.turn = Some(turn);
        shared.debt_file.read()
    }

    /// Fails if the element is left changed. The run's own doubts do not count, because it has reported them.
    pub(super) fn require_unchanged(&mut self) -> Result<(), Failure> {
        let Some((SharedEquipment { debt_file, debtor, .. }, target)) =
            self.shared.as_mut().zip(self.destination.equipment())
        else {
            return Ok(());
        };
        if debt_file.debts.is_empty() && (debt_file.is_empty() || debt_file.is_owed_by(&debtor.id)) {
            return Ok(());
        }
        // Reviewing the debts opens its own association, and the element may accept only one.
        self.opened.associate_anew();
        leftovers::require_none(target, debt_file, &self.input.model)
    }

    /// Releases the lock.
    pub(super) fn end_turn(&mut self) -> Result<(), Halt> {
        let closed = if self.hangs_up { self.opened.element.close() } else { Ok(()) };
        if let Some(shared) = &mut self.shared {
            shared.turn = None;
        }
        closed.map_err(Halt::Link)
    }

    /// Lets the runner `work`. On equipment, the debts that it records also go into the element's debt file.
    pub(super) fn keeping_debts<T>(
        &mut self,
        journal: &mut dyn Journal,
        work: impl FnOnce(&mut Runner, &mut dyn Element, &mut dyn Journal) -> T,
    ) -> T {
        let element = &mut *self.opened.element;
        match &mut self.shared {
            Some(SharedEquipment { debt_file, debtor, .. }) => {
                work(&mut self.runner, element, &mut debt_file.mirroring(journal, debtor, &self.input.model))
            }
            None => work(&mut self.runner, element, journal),
        }
    }
}
