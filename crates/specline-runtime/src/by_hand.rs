//! Looks after an element while a person sends lines to it.
//!
//! Lines are sent in *turns*. A turn holds the element's lock, so no case of any run is under way during it. What the
//! lines change is no debt: it is the new starting state, which runs then find and keep.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use specline_case::{Address, Case, Expected, LineHistory, Step};
use specline_command::{Console, Failure};
use specline_gdmo::{Class, Id, ObjectName};
use specline_lab::{Lock, Target, Turn};
use specline_load::LoadedInput;
use specline_report::printable;
use specline_run::{HandOutcome, Runner, Subscription};

use crate::debt_file::DebtFile;
use crate::leftovers::{Leftovers, describe, listed, restore_command};
use crate::target::{Destination, OpenElement};
use crate::watches::WatchDiscriminator;
use crate::{interrupt, watches};

/// An element to which lines are sent by hand.
pub struct HandSession<'s> {
    input: &'s LoadedInput,
    destination: &'s Destination,
    opened: OpenElement,
    runner: Runner,
    /// `None` on the built-in simulator.
    lock: Option<Lock>,
    turn: Option<Turn>,
    /// What the user was last told about another run's debts.
    last_warning: String,
    /// The objects that lines have gone to so far. The simulator makes each of them up at most once.
    addressed: BTreeSet<(Option<Id<Class>>, Option<ObjectName>)>,
}

impl<'s> HandSession<'s> {
    /// Gets the element ready, and connects to nothing yet.
    pub fn new(input: &'s LoadedInput, destination: &'s Destination) -> Result<Self, Failure> {
        Ok(Self {
            input,
            destination,
            opened: destination.open(input, None)?,
            runner: Runner::new(Arc::clone(&input.model))
                .with_objects(destination.objects()?)
                .with_stop(interrupt::flag()),
            lock: destination.equipment().map(Target::lock),
            turn: None,
            last_warning: String::new(),
            addressed: BTreeSet::new(),
        })
    }

    /// Lets `work` send these steps in one turn. Events are forwarded during it, if a step expects any.
    pub fn take_turn(
        &mut self,
        steps: &[Step],
        work: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let is_about_events = |what: Expected| matches!(what, Expected::Event(_) | Expected::NoEvent(_));
        let watcher = steps.iter().find(|step| step.form.expectations.iter().any(|own| is_about_events(own.what)));
        self.provide(steps);
        let outcome = self.begin_turn().and_then(|()| {
            let outcome = match watcher {
                Some(step) => self.with_events(step, work),
                None => work(self),
            };
            if steps.iter().any(Step::is_change) && !matches!(outcome, Err(Failure::Rig(_))) {
                self.review_debts();
            }
            outcome
        });
        self.turn = None;
        outcome
    }

    /// Sends the first step of `case` that is not among the `earlier` lines. Call it during a turn.
    pub fn send(&mut self, case: &Case, earlier: &[LineHistory]) -> Result<HandOutcome, Failure> {
        if let Some((lock, turn)) = self.lock.as_mut().zip(self.turn.as_mut()) {
            lock.renew(turn)?;
        }
        let outcome = self.runner.send_by_hand(case, earlier, &mut *self.opened.element);
        if self.opened.simulator.is_some() {
            // The element may have chosen the name.
            self.note_addressed(outcome.history.form.operation.class(), outcome.history.object.clone());
        }
        if outcome.halt.is_some() {
            self.opened.associate_anew();
        }
        Ok(outcome)
    }

    /// Makes the next VALUE line go on a new connection to the device. If `is_continued`, opens that connection now.
    pub fn renew_connection(&mut self, is_continued: bool) -> Result<(), Failure> {
        let Some(device) = self.opened.element.device() else { return Ok(()) };
        device.hang_up();
        if is_continued { Ok(device.connect()?) } else { Ok(()) }
    }

    /// Releases the association. The next line makes a new one.
    pub fn hang_up(&mut self) {
        if self.opened.simulator.is_none() {
            self.opened.associate_anew();
        }
    }

    /// Gives the simulator the objects that no earlier line went to. So an object that was deleted stays deleted.
    fn provide(&mut self, steps: &[Step]) {
        if self.opened.simulator.is_none() {
            return;
        }
        let is_first = self.addressed.is_empty();
        let mut unmet = vec![];
        for step in steps {
            let name = if let Some(Address::Name(name)) = &step.at { Some(name.clone()) } else { None };
            if self.note_addressed(step.form.operation.class(), name) {
                unmet.push(step.clone());
            }
        }
        match &self.opened.simulator {
            Some(simulator) if is_first => simulator.provide(steps),
            Some(simulator) => simulator.provide_more(&unmet),
            None => {}
        }
        self.runner.start_afresh();
    }

    /// Notes that a line goes to this object, or with no name to any object of the class. Returns whether it is the
    /// first line to do so.
    fn note_addressed(&mut self, class: Option<Id<Class>>, name: Option<ObjectName>) -> bool {
        let is_new_class = self.addressed.insert((class, None));
        if name.is_some() { self.addressed.insert((class, name)) } else { is_new_class }
    }

    fn begin_turn(&mut self) -> Result<(), Failure> {
        let Some((lock, target)) = self.lock.as_mut().zip(self.destination.equipment()) else { return Ok(()) };
        let turn = lock.take(&|| interrupt::flag().load(Ordering::Relaxed))?;
        if !turn.follows_own {
            self.runner.start_afresh();
            if !watches::abandoned(&target.route)?.is_empty() {
                self.hang_up();
                watches::tidy_or_warn(target, &self.input.model);
            }
        }
        self.turn = Some(turn);
        self.warn_of_debts(target)
    }

    /// Says that a run has left the element changed. Lines are still sent, because that is how a person mends it.
    fn warn_of_debts(&mut self, target: &Target) -> Result<(), Failure> {
        let mut debt_file = DebtFile::open(&target.route)?;
        let warning = match debt_file.read() {
            Ok(()) if debt_file.is_empty() => String::new(),
            Ok(()) => format!(
                "{}\n`{}` will do that, even over a change that you make now",
                describe(target, &debt_file),
                restore_command(target)
            ),
            Err(failure) => failure.to_string(),
        };
        if !warning.is_empty() && warning != self.last_warning {
            Console::say(format_args!("warning: {warning}"));
        }
        self.last_warning = warning;
        Ok(())
    }

    /// Drops the debts of another run that the lines have made needless.
    fn review_debts(&mut self) {
        let Some(target) = self.destination.equipment().filter(|_| !self.last_warning.is_empty()) else { return };
        // The review opens its own association, and the element may accept only one.
        self.hang_up();
        let review = || {
            let mut debt_file = DebtFile::open(&target.route)?;
            debt_file.read()?;
            let mut leftovers = Leftovers::new(target, &mut debt_file, &self.input.model)?;
            let dropped = leftovers.review()?;
            Ok::<_, Failure>((dropped, leftovers.end().is_none()))
        };
        // If the review fails, the debts stay as they are, and the user has been warned of them.
        let Ok((dropped, is_clear)) = review() else { return };
        if !dropped.is_empty() {
            Console::say(printable(&format!("note: this is no longer needed:{}", listed(dropped))));
        }
        if is_clear {
            Console::say(format_args!("note: {target} is no longer left changed"));
        }
    }

    /// Lets `work` go on while a discriminator forwards every event. `watcher` is the first step that expects any.
    fn with_events(
        &mut self,
        watcher: &Step,
        work: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let element = &mut *self.opened.element;
        let superior = if let Some(Address::Name(name)) = &watcher.at { Some(element.top_object(name)) } else { None };
        let subscription = Subscription { filter: None, superior };
        let refused =
            |why: String| Failure::Failed(format!("the element creates no discriminator: {}", printable(&why)));
        let Some(target) = self.destination.equipment() else {
            let mut runner = Runner::new(Arc::clone(&self.input.model));
            let halted = |halt| Failure::Rig(format!("{halt}"));
            runner.subscribe(&subscription, 1, element, &mut io::sink()).map_err(halted)?.map_err(refused)?;
            let outcome = work(self);
            return outcome.and(runner.unsubscribe(&mut *self.opened.element, &mut io::sink()).map_err(halted));
        };
        // No run can be under way during the turn, so the title need not differ from theirs.
        let mut discriminator = WatchDiscriminator::claim(target, self.input, true)?;
        let created = discriminator.create(&subscription, element).and_then(|answer| answer.map_err(refused));
        let outcome = created.and_then(|()| work(self));
        after_cleaning_up(outcome, discriminator.delete(&mut *self.opened.element))
    }
}

/// The outcome of some work and of the clean-up after it. If both failed, the first failure is shown at once.
pub fn after_cleaning_up(outcome: Result<(), Failure>, cleaned: Result<(), Failure>) -> Result<(), Failure> {
    if let (Err(failure), Err(_)) = (&outcome, &cleaned) {
        Console::failure(failure);
    }
    cleaned.and(outcome)
}
