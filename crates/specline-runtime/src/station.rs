//! A runner at its element: takes turns with other runs, and brings a lost element back.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use specline_case::{Case, Test};
use specline_cmip::Capture;
use specline_command::{Console, Failure};
use specline_element::{Element, RigError};
use specline_lab::{Lock, Route, Turn};
use specline_load::Input;
use specline_run::record::{CaseDescription, Header, Judgement};
use specline_run::{Conclusion, Debt, Doubt, Halt, Journal, Reason, Record, ResumeState, Runner, Symptom, Waiver};
use specline_source::listing;
use specline_source::paths::{real, spelled};

use crate::leftovers::{self, advice, listed, restore_command};
use crate::owed::{Debtor, Owed};
use crate::target::{Rig, Site};
use crate::{folder, interrupt};

/// The time between two attempts to reach an element that is starting up.
const RETRY: Duration = Duration::from_secs(1);

/// For how long after its timeout an element is thought able to carry out a trigger still.
const LONGEST_OVERDUE: Duration = Duration::from_secs(600);

/// A case's verdict in words, for someone who has nothing else to go by.
pub fn explain(case: &CaseDescription, judgement: &Judgement, place: impl std::fmt::Display) -> String {
    let ticket = judgement.ticket.as_ref().map(|ticket| format!(" under {ticket}")).unwrap_or_default();
    let (id, verdict) = (&case.id, judgement.verdict);
    let why = judgement.explain(case);
    specline_report::printable(&format!("case {id} of test {} on {place}: {verdict}{ticket}: {why}", case.test))
}

/// The failure for tests none of whose changes showed anything.
pub fn shows_nothing<'t>(tests: impl Iterator<Item = &'t str>) -> Failure {
    let tests = listing(tests, "and");
    let message = format!("no change in {tests} showed anything, so an element that ignores them would pass too");
    Failure::Failed(specline_report::printable(&message))
}

/// A runner at its element.
pub struct Station<'s> {
    input: &'s Input,
    rig: Rig,
    site: Site,
    runner: Runner,
    /// None on the built-in simulator.
    share: Option<Share>,
    capture: Option<Capture>,
    stop: Arc<AtomicBool>,
    /// The test of the last case.
    test: Option<Arc<Test>>,
    resets: u32,
    /// When the link was last lost in a case.
    lost: Option<Instant>,
    /// Whether the association ends with each turn, so that another process can have it.
    hangs_up: bool,
}

/// A run's share in equipment that other runs use too.
struct Share {
    lock: Lock,
    /// Held for a case, or for a series of them.
    turn: Option<Turn>,
    owed: Owed,
    debtor: Debtor,
}

impl<'s> Station<'s> {
    /// On equipment, `run` gives the header of the run's journal, and its folder.
    pub fn new(input: &'s Input, rig: Rig, run: Option<(&Header, &Path)>) -> Result<Self, Failure> {
        let (mut share, mut capture) = (None, None);
        if let Some(target) = rig.equipment() {
            let (header, folder) = run.ok_or_else(|| Failure::BadInput(format!("{target} needs a journal")))?;
            let user = ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default();
            let (id, time) = (header.id.clone(), header.time.clone());
            let debtor =
                Debtor { id, time, user, folder: spelled(&real(folder)), ..Debtor::default() }.at(input, target);
            share = Some(Share { lock: target.lock(), turn: None, owed: Owed::open(&target.route)?, debtor });
            let path = folder::next_capture(folder).filter(|_| matches!(target.route, Route::Cmip(..)));
            let create = |path| Capture::create(path).map_err(|error| Failure::cannot_write(path, &error));
            capture = path.as_deref().map(create).transpose()?;
        }
        Ok(Self {
            input,
            site: rig.open(input, capture.clone())?,
            runner: Runner::new(Arc::clone(&input.model)).with_objects(rig.objects()?),
            rig,
            share,
            capture,
            stop: Arc::default(),
            test: None,
            resets: 0,
            lost: None,
            hangs_up: false,
        })
    }

    /// From now on, Ctrl-C lets the running case be undone before the process ends.
    pub fn heeding_interrupts(self) -> Self {
        Self { runner: self.runner.with_stop(interrupt::flag()), stop: interrupt::flag(), ..self }
    }

    pub(crate) fn hanging_up(self) -> Self {
        Self { hangs_up: true, ..self }
    }

    /// Goes on with a plan of the run, which journals know by `name`. Its `rig` leads to the same element.
    pub fn turn_to(&mut self, input: &'s Input, rig: &Rig, name: &str, waivers: Vec<Waiver>) -> Result<(), Failure> {
        let runner = Runner::new(Arc::clone(&input.model)).with_objects(rig.objects()?).with_waivers(waivers);
        self.runner = runner.with_stop(Arc::clone(&self.stop)).after(&mut self.runner, name);
        if self.test.take().is_none() && std::ptr::eq(self.input, input) {
            return Ok(());
        }
        self.site.associate_anew();
        self.input = input;
        self.rig = rig.clone();
        if let Some((share, target)) = self.share.as_mut().zip(rig.equipment()) {
            share.debtor = share.debtor.at(input, target);
            share.lock = target.lock();
            self.site = rig.open(input, self.capture.clone())?;
        }
        self.renew_simulator()
    }

    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    pub fn is_interrupted(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Runs a case. An error means that it did not begin. After the last, [`Station::leave`] is due.
    pub fn run(&mut self, case: &Case, journal: &mut dyn Journal) -> Result<Conclusion, Failure> {
        if !self.runner.may_follow(case) {
            self.end_series(journal)?;
        }
        // The objects that were made up for one test must not stand in the way of the next.
        let is_new_test = self.test.replace(Arc::clone(&case.test)).is_some_and(|test| test != case.test);
        if is_new_test && self.input.inventory.is_none() && !self.runner.is_in_series() {
            self.renew_simulator()?;
        }
        if !self.rig.is_simulator() {
            self.rig.check_cases(std::iter::once(Ok(case.clone())))?;
        }
        self.site.provide(case);
        let conclusion = self.begin_turn().map(|()| {
            let mut conclusion =
                self.keeping_debts(journal, |runner, element, journal| runner.run(case, element, journal));
            if let Some(Halt::Link(_)) = conclusion.halt {
                self.lost = Some(Instant::now());
                conclusion.halt = self.recover(journal).and_then(halt_on_strays).err();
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
        if overdue.is_empty() || self.share.is_none() || !self.runner.left_changed().is_empty() {
            return Ok(());
        }
        let outcome = self.take_lock().and_then(|()| self.look_again(&overdue, journal));
        let ended = self.end_turn();
        outcome.and(ended.map_err(|halt| self.failure(&halt)))
    }

    /// Undoes the triggers that were carried out after their timeout. If it is too early to tell, the next run looks.
    fn look_again(&mut self, overdue: &BTreeMap<u64, Debt>, journal: &mut dyn Journal) -> Result<(), Failure> {
        self.require_unchanged()?;
        self.pay(overdue.clone(), journal)?;
        let is_recent = self.lost.is_some_and(|lost| lost.elapsed() < LONGEST_OVERDUE);
        if is_recent { self.record(owing(overdue), &mut io::sink()) } else { Ok(()) }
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

    /// Takes the lock, makes sure that the element is not left changed, and that there is an association.
    fn begin_turn(&mut self) -> Result<(), Failure> {
        if let Some(Share { lock, turn: Some(turn), .. }) = &mut self.share {
            lock.renew(turn)?;
        } else {
            self.take_lock()?;
            self.require_unchanged()?;
        }
        if let Err(error) = self.site.element.next_event(Duration::ZERO) {
            self.runner.forget_readings();
            // An element that was never there is not reset: more likely its address is wrong.
            self.site.element.close().and_then(|()| self.site.element.next_event(Duration::ZERO)).map_err(|_| error)?;
        }
        Ok(())
    }

    fn take_lock(&mut self) -> Result<(), Failure> {
        let Some(share) = &mut self.share else { return Ok(()) };
        if !share.turn.insert(share.lock.take(&|| self.stop.load(Ordering::Relaxed))?).follows_own {
            self.runner.forget_readings();
        }
        share.owed.read()
    }

    /// A run goes on past its own doubts, which it has reported. It does not go on past anything else.
    fn require_unchanged(&mut self) -> Result<(), Failure> {
        let Some((Share { owed, debtor, .. }, target)) = self.share.as_mut().zip(self.rig.equipment()) else {
            return Ok(());
        };
        if owed.debts.is_empty() && (owed.is_empty() || owed.is_owed_by(&debtor.id)) {
            return Ok(());
        }
        // The element may take only one association.
        self.site.associate_anew();
        leftovers::require_none(target, owed, &self.input.model)
    }

    fn end_turn(&mut self) -> Result<(), Halt> {
        let closed = if self.hangs_up { self.site.element.close() } else { Ok(()) };
        if let Some(share) = &mut self.share {
            share.turn = None;
        }
        closed.map_err(Halt::Link)
    }

    /// Lets the runner work with a journal that also keeps its debts with the element.
    fn keeping_debts<T>(
        &mut self,
        journal: &mut dyn Journal,
        work: impl FnOnce(&mut Runner, &mut dyn Element, &mut dyn Journal) -> T,
    ) -> T {
        match &mut self.share {
            Some(Share { owed, debtor, .. }) => {
                work(&mut self.runner, &mut *self.site.element, &mut owed.beside(journal, debtor, &self.input.model))
            }
            None => work(&mut self.runner, &mut *self.site.element, journal),
        }
    }

    /// Puts back what an earlier process of this run left changed, and says whether there was anything.
    /// `remains` is what its journal says.
    pub fn mend(&mut self, remains: &ResumeState, journal: &mut dyn Journal) -> Result<bool, Failure> {
        let outcome = self.take_lock().and_then(|()| self.mend_in_turn(remains, journal));
        let ended = self.end_turn();
        outcome.and_then(|has_mended| ended.map(|()| has_mended).map_err(|halt| self.failure(&halt)))
    }

    fn mend_in_turn(&mut self, remains: &ResumeState, journal: &mut dyn Journal) -> Result<bool, Failure> {
        let mut due = match &self.share {
            // What was changed on the built-in simulator died with the process.
            None => BTreeMap::new(),
            Some(Share { owed, debtor, .. }) if owed.is_owed_by(&debtor.id) => owed.to_pay(),
            Some(Share { owed, debtor, .. }) => {
                // Otherwise the element's file is lost, or the run began on another machine.
                let due = if owed.overrules_journal(&debtor.id) { BTreeMap::new() } else { remains.debts.clone() };
                self.require_unchanged()?;
                due
            }
        };
        let known: BTreeSet<u64> = remains.debts.keys().chain(due.keys()).copied().collect();
        due.retain(|_, debt| !remains.is_premature(debt));
        let void =
            known.into_iter().filter(|number| !due.contains_key(number)).map(|number| Record::Settled { number });
        self.record(void, journal)?;
        if due.is_empty() { Ok(false) } else { self.pay(due, journal).map(|()| true) }
    }

    /// Takes debts on, and pays them.
    fn pay(&mut self, debts: BTreeMap<u64, Debt>, journal: &mut dyn Journal) -> Result<(), Failure> {
        self.record(owing(&debts), journal)?;
        self.runner.inherit(debts);
        self.recover(journal).map_err(|halt| self.failure(&halt))?.iter().for_each(warn);
        Ok(())
    }

    fn record(&mut self, mut records: impl Iterator<Item = Record>, journal: &mut dyn Journal) -> Result<(), Failure> {
        let recorded =
            self.keeping_debts(journal, |_, _, journal| records.try_for_each(|record| journal.record(record)));
        recorded.map_err(|error| self.failure(&Halt::Journal(error.to_string())))
    }

    /// If the element is the simulator, replaces it with one that is as good as new.
    pub fn renew_simulator(&mut self) -> Result<(), Failure> {
        if self.rig.is_simulator() {
            self.site = self.rig.open(self.input, None)?;
            self.runner.start_afresh();
        }
        Ok(())
    }

    /// Associates again, with the lab's help if need be, and puts the element back.
    fn recover(&mut self, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        let mut outcome = self.try_mending(journal);
        let recovery = self.rig.equipment().map(|target| target.recovery.clone()).unwrap_or_default();
        let Some(Halt::Link(error)) = outcome.as_ref().err().filter(|_| !self.is_interrupted()) else { return outcome };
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

    /// Each attempt has a new association, since the old one may be all that is stuck.
    fn try_mending(&mut self, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        self.site.associate_anew();
        self.keeping_debts(journal, Runner::carry_out_debts)
    }

    /// Why the run stops, and how that leaves the element.
    pub fn failure(&self, halt: &Halt) -> Failure {
        let advice = self.rig.equipment().map(|target| format!("\n{}", advice(target))).unwrap_or_default();
        let left = if self.runner.is_in_series() { String::new() } else { listed(self.runner.left_changed()) };
        match halt {
            Halt::NotRestored(_) => Failure::Failed(format!("on {}, {halt}{advice}", self.rig)),
            _ if left.is_empty() => Failure::Rig(format!("on {}: {halt}", self.rig)),
            _ => Failure::Rig(format!(
                "on {}: {halt}\nthe element may be left changed; still to do:{left}{advice}",
                self.rig
            )),
        }
    }

    /// What this run has left for a person to look into, in words.
    pub fn doubts(&self) -> Option<String> {
        let (Share { owed, debtor, .. }, target) = self.share.as_ref().zip(self.rig.equipment())?;
        let restore = restore_command(target);
        (owed.is_owed_by(&debtor.id) && !owed.doubts.is_empty()).then(|| {
            let tasks = specline_report::printable(&listed(owed.doubts.clone()));
            format!("no other run starts on {target} until you have seen to this, and said so with `{restore} --settled`:{tasks}")
        })
    }

    /// Ends the conversation in good order.
    pub fn close(&mut self) -> Result<(), Failure> {
        Ok(self.site.element.close()?)
    }
}

fn owing(debts: &BTreeMap<u64, Debt>) -> impl Iterator<Item = Record> {
    debts.iter().map(|(&number, debt)| Record::Owed { number, debt: debt.clone() })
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
