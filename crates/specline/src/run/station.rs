//! A runner at its element: takes the lock for each case, and brings a lost element back.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};
use specline_case::element::{Element, RigError};
use specline_case::{Case, Test};
use specline_run::record::{Heading, Judgement};
use specline_run::{Conclusion, Debt, Doubt, Halt, Journal, Reason, Record, Runner, Symptom, Waiver};
use specline_source::listing;

use crate::Failure;
use crate::cli::Home;
use crate::console::Console;
use crate::input::Input;
use crate::target::{Choice, Rig};

/// The time between two attempts to reach an element that is starting up.
const RETRY: Duration = Duration::from_secs(1);

/// Set by Ctrl-C. A second one ends the process at once, and leaves the rest to `--resume`.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::new(AtomicBool::new(false));
    // Where signals cannot be caught they end the process, which the journal provides for.
    let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&flag));
    let _ = [SIGINT, SIGTERM].map(|signal| signal_hook::flag::register(signal, Arc::clone(&flag)));
    flag
});

/// A case's verdict in words, for someone who has nothing else to go by.
pub(crate) fn explain(case: &Heading, judgement: &Judgement, place: impl std::fmt::Display) -> String {
    let ticket = judgement.ticket.as_ref().map(|ticket| format!(" under {ticket}")).unwrap_or_default();
    let (id, verdict) = (&case.id, judgement.verdict);
    let why = judgement.explain(case);
    specline_report::printable(&format!("case {id} of test {} on {place}: {verdict}{ticket}: {why}", case.test))
}

/// The failure for tests none of whose changes showed anything.
pub(crate) fn shows_nothing<'t>(tests: impl Iterator<Item = &'t str>) -> Failure {
    let tests = listing(tests, "and");
    let message = format!("no change in {tests} showed anything, so an element that ignores them would pass too");
    Failure::Failed(specline_report::printable(&message))
}

/// A runner at its element.
pub(crate) struct Station<'s> {
    input: &'s Input,
    choice: Choice,
    rig: Rig,
    element: Box<dyn Element>,
    runner: Runner,
    stop: Arc<AtomicBool>,
    /// The test of the last case.
    test: Option<Arc<Test>>,
    resets: u32,
    /// Whether the association ends with each case, so that another process can have it.
    hangs_up: bool,
}

impl<'s> Station<'s> {
    /// `rig` is what `choice` chose. CMIP traffic goes into `capture`.
    pub(crate) fn new(input: &'s Input, choice: &Choice, rig: Rig, capture: Option<&Path>) -> Result<Self, Failure> {
        let runner = Runner::new(Arc::clone(&input.model)).with_objects(rig.objects()?);
        let (element, choice, stop) = (rig.connect(capture)?, choice.clone(), Arc::default());
        Ok(Self { input, choice, rig, element, runner, stop, test: None, resets: 0, hangs_up: false })
    }

    /// From now on, Ctrl-C lets the running case be undone before the process ends.
    pub(crate) fn heeding_interrupts(self) -> Self {
        Self { runner: self.runner.with_stop(Arc::clone(&INTERRUPTED)), stop: Arc::clone(&INTERRUPTED), ..self }
    }

    pub(crate) fn hanging_up(self) -> Self {
        Self { hangs_up: true, ..self }
    }

    pub(crate) fn with_waivers(self, waivers: Vec<Waiver>) -> Self {
        Self { runner: self.runner.with_waivers(waivers), ..self }
    }

    pub(crate) fn rig(&self) -> &Rig {
        &self.rig
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Runs a case. An error means that it did not begin.
    pub(crate) fn run(&mut self, case: &Case, journal: &mut dyn Journal) -> Result<Conclusion, Failure> {
        // The objects that were made up for one test must not stand in the way of the next.
        let is_new_test = self.test.replace(Arc::clone(&case.test)).is_some_and(|test| test != case.test);
        if is_new_test && self.input.inventory.is_none() {
            self.renew_simulator()?;
        }
        let _turn = self.rig.begin(case, &|| self.stop.load(Ordering::Relaxed))?;
        if let Err(error) = self.element.next_event(Duration::ZERO) {
            // An element that was never there is not reset: more likely its address is wrong.
            self.element.close().and_then(|()| self.element.next_event(Duration::ZERO)).map_err(|_| error)?;
        }
        let mut conclusion = self.runner.run(case, &mut *self.element, journal);
        if let Some(Halt::Link(_)) = conclusion.halt {
            conclusion.halt = self.recover(journal).and_then(halt_on_strays).err();
        }
        if self.hangs_up {
            conclusion.halt = conclusion.halt.or(self.element.close().err().map(Halt::Link));
        }
        Ok(conclusion)
    }

    /// Puts back what a dead run left changed.
    pub(crate) fn mend(&mut self, debts: BTreeMap<u64, Debt>, journal: &mut dyn Journal) -> Result<(), Failure> {
        let nothing = Case { test: Arc::default(), steps: vec![] };
        let _turn = self.rig.begin(&nothing, &|| self.stop.load(Ordering::Relaxed))?;
        self.runner.inherit(debts);
        self.recover(journal).map_err(|halt| self.failure(&halt))?.iter().for_each(warn);
        Ok(())
    }

    /// If the element is the simulator, replaces it with one that is as good as new.
    pub(crate) fn renew_simulator(&mut self) -> Result<(), Failure> {
        if self.rig.is_simulator() {
            self.rig = Rig::choose(&self.choice, self.input, &Home::default())?;
            self.element = self.rig.connect(None)?;
            self.runner.inherit(BTreeMap::new());
        }
        Ok(())
    }

    /// Associates again, with the lab's help if need be, and puts the element back.
    fn recover(&mut self, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        let mut outcome = self.try_mending(journal);
        let recovery = self.rig.equipment().map(|target| target.recovery.clone()).unwrap_or_default();
        let Some(Halt::Link(error)) = outcome.as_ref().err().filter(|_| !self.is_interrupted()) else { return outcome };
        let lost = |why: String| Halt::Link(RigError(format!("{error}; {why}")));
        if let Some(reset) = &recovery.reset {
            if self.resets == recovery.limit {
                return Err(lost(format!("the limit of resets, {}, is reached", recovery.limit)));
            }
            self.resets += 1;
            let note = format!("{error}; resetting the element ({} of {})", self.resets, recovery.limit);
            Console::say(format_args!("note: {note}"));
            journal.record(Record::Note(note)).map_err(|error| Halt::Journal(error.to_string()))?;
            reset.run(&[], recovery.wait).map_err(|why| lost(why.0))?;
            outcome = self.try_mending(journal);
        }
        let since = Instant::now();
        while matches!(outcome, Err(Halt::Link(_))) && since.elapsed() < recovery.wait && !self.is_interrupted() {
            std::thread::sleep(RETRY);
            outcome = self.try_mending(journal);
        }
        outcome
    }

    fn try_mending(&mut self, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        if self.rig.is_simulator() {
            self.element = self.rig.connect(None).map_err(|failure| Halt::Link(RigError(failure.to_string())))?;
        }
        self.runner.mend(&mut *self.element, journal)
    }

    /// Why the run stops, and how that leaves the element.
    pub(crate) fn failure(&self, halt: &Halt) -> Failure {
        let left = self.runner.left_changed().iter().map(|task| format!("\n  {task}")).join("");
        match halt {
            Halt::NotRestored(_) => Failure::Failed(format!("on {}, {halt}", self.rig)),
            _ if left.is_empty() => Failure::Rig(format!("on {}: {halt}", self.rig)),
            _ => Failure::Rig(format!("on {}: {halt}\nthe element may be left changed; still to do:{left}", self.rig)),
        }
    }

    /// Ends the conversation in good order.
    pub(crate) fn close(&mut self) -> Result<(), Failure> {
        Ok(self.element.close()?)
    }
}

/// Each further case might leave one more stray behind. Other doubts only get a warning.
fn halt_on_strays(doubts: Vec<Doubt>) -> Result<(), Halt> {
    let (strays, others): (Vec<_>, Vec<_>) = doubts.into_iter().partition(|doubt| doubt.is_stray);
    others.iter().for_each(warn);
    let reason = |Doubt { task, .. }| {
        let actual = format!("the reply with its name was lost; {task}");
        Reason::new(Symptom::NotRestored, "to delete what the case created", actual)
    };
    if strays.is_empty() { Ok(()) } else { Err(Halt::NotRestored(strays.into_iter().map(reason).collect())) }
}

fn warn(doubt: &Doubt) {
    Console::say(format_args!("warning: check the element by hand: {}", doubt.task));
}
