//! Runs cases on an element, and looks after that element between them.
//!
//! The [`Runner`] sends and judges one case. Around that, a [`Supervisor`] takes turns with other runs (`turns`), and
//! recovers from a lost link or a dead process (`recovery`).

mod recovery;
mod turns;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use specline_case::{Case, Test};
use specline_cmip::Capture;
use specline_command::Failure;
use specline_lab::Route;
use specline_load::LoadedInput;
use specline_report::printable;
use specline_run::record::Header;
use specline_run::{Conclusion, Halt, Journal, Runner, Symptom, Waiver};

use self::recovery::halt_on_strays;
use self::turns::SharedEquipment;
use crate::leftovers::{advice, listed, restore_command};
use crate::target::{Destination, OpenElement};
use crate::{folder, interrupt};

/// A runner with its element, and with the lock and the debt file if that element is equipment.
pub struct Supervisor<'s> {
    input: &'s LoadedInput,
    destination: Destination,
    opened: OpenElement,
    runner: Runner,
    /// `None` on the built-in simulator.
    shared: Option<SharedEquipment>,
    capture: Option<Capture>,
    /// Set when the user interrupts the run.
    stop: Arc<AtomicBool>,
    /// The test of the last case.
    test: Option<Arc<Test>>,
    /// How often the lab's reset command has been run.
    resets: u32,
    /// When the link was last lost in a case.
    link_lost_at: Option<Instant>,
    /// Whether the association ends with each turn, so that another process can have it.
    hangs_up: bool,
}

impl<'s> Supervisor<'s> {
    /// Prepares to run the cases of `input`. Equipment needs `run`: the header of the run's journal, and its folder.
    pub fn new(
        input: &'s LoadedInput,
        destination: Destination,
        run: Option<(&Header, &Path)>,
    ) -> Result<Self, Failure> {
        let mut shared = None;
        let mut capture = None;
        if let Some(target) = destination.equipment() {
            let (header, folder) = run.ok_or_else(|| Failure::BadInput(format!("{target} needs a journal")))?;
            shared = Some(SharedEquipment::new(target, input, header, folder)?);
            if let Route::Cmip(..) = target.route
                && let Some(path) = folder::next_capture(folder)
            {
                capture = Some(Capture::create(&path).map_err(|error| Failure::cannot_write(&path, &error))?);
            }
        }
        Ok(Self {
            input,
            opened: destination.open(input, capture.clone())?,
            runner: Runner::new(Arc::clone(&input.model)).with_objects(destination.objects()?),
            destination,
            shared,
            capture,
            stop: Arc::default(),
            test: None,
            resets: 0,
            link_lost_at: None,
            hangs_up: false,
        })
    }

    /// From now on, Ctrl-C lets the running case be undone before the process ends.
    pub fn heeding_interrupts(self) -> Self {
        Self { runner: self.runner.with_stop(interrupt::flag()), stop: interrupt::flag(), ..self }
    }

    /// From now on, the association is released after each turn.
    pub(crate) fn hanging_up(self) -> Self {
        Self { hangs_up: true, ..self }
    }

    /// Switches to one of the run's plans, which the journal calls `name`. The `destination` must be the same element.
    pub fn turn_to(
        &mut self,
        input: &'s LoadedInput,
        destination: &Destination,
        name: &str,
        waivers: Vec<Waiver>,
    ) -> Result<(), Failure> {
        let runner = Runner::new(Arc::clone(&input.model)).with_objects(destination.objects()?).with_waivers(waivers);
        self.runner = runner.with_stop(Arc::clone(&self.stop)).after(&mut self.runner, name);
        if self.test.take().is_none() && std::ptr::eq(self.input, input) {
            return Ok(());
        }
        self.opened.associate_anew();
        self.input = input;
        self.destination = destination.clone();
        if let Some((shared, target)) = self.shared.as_mut().zip(destination.equipment()) {
            shared.debtor = shared.debtor.at(input, target);
            shared.lock = target.lock();
            self.opened = destination.open(input, self.capture.clone())?;
        }
        self.renew_simulator()
    }

    /// Where the triggers go.
    pub fn destination(&self) -> &Destination {
        &self.destination
    }

    /// Whether the user has asked the run to stop.
    pub fn is_interrupted(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Runs a case. An error means that the case did not begin. Call [`Supervisor::leave`] after the last case.
    pub fn run(&mut self, case: &Case, journal: &mut dyn Journal) -> Result<Conclusion, Failure> {
        if !self.runner.may_follow(case) {
            self.end_series(journal)?;
        }
        // The objects that the simulator made up for one test must not get in the way of the next.
        let previous_test = self.test.replace(Arc::clone(&case.test));
        let is_new_test = previous_test.is_some_and(|test| test != case.test);
        if is_new_test && self.input.inventory.is_none() && !self.runner.is_in_series() {
            self.renew_simulator()?;
        }
        if !self.destination.is_simulator() {
            self.destination.check_cases(std::iter::once(Ok(case.clone())))?;
        }
        self.opened.provide(case);
        let conclusion = self.begin_turn(case, journal).map(|()| {
            let mut conclusion =
                self.keeping_debts(journal, |runner, element, journal| runner.run(case, element, journal));
            if let Some(Halt::Link(_)) = conclusion.halt {
                self.link_lost_at = Some(Instant::now());
                conclusion.halt = self.recover(journal).and_then(halt_on_strays).err();
            }
            let has_killed = conclusion.judgement.reasons.iter().any(|reason| reason.symptom == Symptom::Dead);
            if let Some(Halt::Link(error)) = conclusion.halt.clone().filter(|_| has_killed) {
                conclusion.halt = Some(Halt::Killed(conclusion.case.id.clone(), error));
            }
            conclusion
        });
        let ended = if self.runner.is_in_series() { Ok(()) } else { self.end_turn() };
        conclusion.map(|conclusion| Conclusion { halt: conclusion.halt.or(ended.err()), ..conclusion })
    }

    /// Puts back what the cases so far have left changed.
    pub fn leave(&mut self, journal: &mut dyn Journal) -> Result<(), Failure> {
        self.end_series(journal)?;
        let overdue = self.runner.take_overdue();
        if overdue.is_empty() || self.shared.is_none() || !self.runner.left_changed().is_empty() {
            return Ok(());
        }
        let outcome = self.take_lock().and_then(|()| self.undo_overdue(&overdue, journal));
        let ended = self.end_turn();
        outcome.and(ended.map_err(|halt| self.failure(&halt)))
    }

    /// Puts the element back, if it still holds the changes of a series.
    fn end_series(&mut self, journal: &mut dyn Journal) -> Result<(), Failure> {
        if !self.runner.is_in_series() {
            return Ok(());
        }
        let mut outcome = self.keeping_debts(journal, Runner::end_series);
        if let Err(Halt::Link(_)) = outcome {
            outcome = self.recover(journal).map(drop);
        }
        outcome.and(self.end_turn()).map_err(|halt| self.failure(&halt))
    }

    /// Replaces the built-in simulator with a new one. On equipment this does nothing.
    pub fn renew_simulator(&mut self) -> Result<(), Failure> {
        if self.destination.is_simulator() {
            self.opened = self.destination.open(self.input, None)?;
            self.runner.start_afresh();
        }
        Ok(())
    }

    /// The failure for a run that halts. It says why, and what may be left changed on the element.
    pub fn failure(&self, halt: &Halt) -> Failure {
        let advice = self.destination.equipment().map(|target| format!("\n{}", advice(target))).unwrap_or_default();
        let left = if self.runner.is_in_series() { String::new() } else { listed(self.runner.left_changed()) };
        match halt {
            Halt::NotRestored(_) => Failure::Failed(format!("on {}, {halt}{advice}", self.destination)),
            Halt::Killed(..) => Failure::Failed(printable(&format!("on {}, {halt}", self.destination))),
            _ if left.is_empty() => Failure::Rig(printable(&format!("on {}: {halt}", self.destination))),
            _ => Failure::Rig(format!(
                "on {}: {halt}\nthe element may be left changed; still to do:{left}{advice}",
                self.destination
            )),
        }
    }

    /// Describes the possible changes of this run that a person must check, if there are any.
    pub fn doubts(&self) -> Option<String> {
        let (SharedEquipment { debt_file, debtor, .. }, target) =
            self.shared.as_ref().zip(self.destination.equipment())?;
        let restore = restore_command(target);
        if !debt_file.is_owed_by(&debtor.id) || debt_file.doubts.is_empty() {
            return None;
        }
        let tasks = printable(&listed(debt_file.doubts.clone()));
        Some(format!(
            "no other run starts on {target} until you have seen to this, and said so with `{restore} --settled`:{tasks}"
        ))
    }

    /// Releases the association.
    pub fn close(&mut self) -> Result<(), Failure> {
        Ok(self.opened.element.close()?)
    }
}
