//! Runs a case's lines in their order: one after another, in parallel branches, and under deadlines.

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use itertools::Itertools;
use specline_case::notation::time_text;
use specline_case::{Flow, Phase};
use specline_element::RigError;
use specline_procedure::Procedure;

use crate::conversation::{Attempt, Conversation, Setback, micros};
use crate::exchange::{Admission, Exchange};
use crate::record::Timer;
use crate::state::lock;
use crate::{Journal, Record, Symptom, Verdict, describe};

/// Values nest deep, and a branch decodes them as the main thread does.
const STACK_BYTES: usize = 16 << 20;

/// The earliest of the deadlines that a line is under.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    within: Duration,
    /// On the clock of the conversation.
    pub end: Duration,
}

/// A branch that is about to begin.
struct Branch<'b> {
    name: String,
    parts: &'b [Flow],
    admission: Admission<'b>,
}

impl Conversation<'_> {
    /// Runs a part that stands in no block. What goes wrong is noted, and stops every branch at its next request.
    pub(crate) fn outermost(&mut self, procedure: &Procedure<'_>, part: &Flow) {
        let parts = std::slice::from_ref(part);
        match Flow::width(parts) {
            1 => self.sequence(procedure, parts, 0),
            width => {
                let outcome = self.may_go_on().and_then(|()| self.on_associations(procedure, parts, width));
                self.note(None, outcome);
            }
        }
    }

    fn on_associations(&mut self, procedure: &Procedure<'_>, parts: &[Flow], width: usize) -> Attempt {
        let exchange = Exchange::open(self.element, width)?;
        let whole = Branch { name: String::new(), parts, admission: exchange.admit(None, 0) };
        self.fork(procedure, vec![whole], 0, |own| {
            while let Some(news) = own.state.released(|| exchange.tend(own.element)) {
                for heard in news {
                    match heard {
                        Ok(event) => own.record(Record::Event(describe::event(own.model, &event))),
                        Err(error) => own.note(None, Err(error.into())),
                    }
                }
            }
        });
        // A reading in one branch may have crossed a change in another.
        self.state.readings.forget();
        Ok(exchange.close()?)
    }

    /// The parts stand under so many `deadlines`.
    fn sequence(&mut self, procedure: &Procedure<'_>, parts: &[Flow], deadlines: usize) {
        for part in parts {
            match part {
                _ if self.state.findings.verdict.is_some() => return,
                Flow::Step(index) => self.line(procedure, *index),
                Flow::Deadline(within, body) => self.under_deadline(procedure, *within, body, deadlines + 1),
                Flow::Parallel(branches) => self.parallel(procedure, branches, deadlines),
            }
        }
    }

    fn line(&mut self, procedure: &Procedure<'_>, index: usize) {
        let attempt =
            self.step(procedure, index).and_then(|()| self.keeps_deadline()).map_err(|setback| match setback {
                Setback::Judged(Verdict::Fail, reason) if procedure.steps[index].form.phase == Phase::Setup => {
                    Setback::Judged(Verdict::Blocked, reason)
                }
                other => other,
            });
        self.note(Some(index), attempt);
    }

    /// That a branch was cut short is no news once the case has a verdict.
    fn note(&mut self, step: Option<usize>, attempt: Attempt) {
        let is_cut_short = match &attempt {
            Err(Setback::Judged(_, reason)) => reason.symptom == Symptom::Deadline,
            other => matches!(other, Err(Setback::Stopped)),
        };
        if !is_cut_short || self.state.findings.verdict.is_none() {
            self.state.findings.note(step, attempt);
        }
    }

    fn under_deadline(&mut self, procedure: &Procedure<'_>, within: Duration, body: &[Flow], depth: usize) {
        let (outer, name) = (self.deadline, format!("deadline_{depth}"));
        self.record(Record::Timer { name: name.clone(), change: Timer::Set(micros(within)) });
        let own = Deadline { within, end: self.now().saturating_add(within) };
        self.deadline = outer.filter(|outer| outer.end < own.end).or(Some(own));
        self.sequence(procedure, body, depth);
        self.deadline = outer;
        self.record(Record::Timer { name, change: if self.now() > own.end { Timer::Expired } else { Timer::Stopped } });
    }

    pub(crate) fn keeps_deadline(&self) -> Attempt {
        let Some(Deadline { within, end }) = self.deadline else { return Ok(()) };
        let late = self.now().saturating_sub(end);
        if late.is_zero() {
            return Ok(());
        }
        let taken = Duration::from_millis((within + late).as_millis() as u64);
        let actual = format!("it was still at this line after {}", time_text(taken.max(within)));
        Err(Setback::failure(Symptom::Deadline, format!("the block to end WITHIN {}", time_text(within)), actual))
    }

    fn parallel(&mut self, procedure: &Procedure<'_>, sequences: &[Vec<Flow>], deadlines: usize) {
        let lane = self.lane.expect("a block with branches runs on an exchange");
        let (mut association, dot) = (lane.association, if self.branch.is_empty() { "" } else { "." });
        let branches = (1..).zip(sequences).map(|(number, parts)| {
            let admission = lane.exchange.admit(Some(lane), association);
            association += Flow::width(parts);
            Branch { name: format!("{}{dot}{number}", self.branch), parts, admission }
        });
        let branches = branches.collect_vec();
        let names = branches.iter().map(|branch| branch.name.clone()).collect_vec();
        self.record(Record::Fork(names.clone()));
        self.fork(procedure, branches, deadlines, |own| own.state.released(|| lane.give_way()));
        self.record(Record::Join(names));
    }

    /// Runs each branch in a thread, and `meanwhile` in this one, until all have ended.
    fn fork(
        &mut self,
        procedure: &Procedure<'_>,
        branches: Vec<Branch<'_>>,
        deadlines: usize,
        meanwhile: impl FnOnce(&mut Conversation<'_>),
    ) {
        let (model, epoch, state) = (self.model, self.epoch, self.state.mutex);
        let left = self.deadline.map(|deadline| (deadline.within, deadline.end.saturating_sub(self.now())));
        let journal = Mutex::new((&mut *self.journal as &mut dyn Journal, self.branch.clone()));
        let run = |Branch { name, parts, admission }: Branch<'_>| {
            let (mut lane, mut journal) = (admission.enter(), Tagged { shared: &journal, branch: name.clone() });
            let place = Some(lane);
            let mut own = Conversation::new(model, epoch, state, &mut lane, &mut journal);
            (own.lane, own.branch) = (place, name);
            own.deadline = left.map(|(within, left)| Deadline { within, end: own.now().saturating_add(left) });
            own.sequence(procedure, parts, deadlines);
        };
        self.state.released(|| {
            std::thread::scope(|scope| {
                let mut journal = Tagged { shared: &journal, branch: self.branch.clone() };
                let mut own = Conversation::new(model, epoch, state, self.element, &mut journal);
                for branch in branches {
                    let spawned =
                        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || run(branch));
                    let failure = |error| RigError::own(format!("cannot start a thread for a branch: {error}")).into();
                    own.note(None, spawned.map(drop).map_err(failure));
                }
                meanwhile(&mut own);
            });
        });
        if lock(&journal).1 != self.branch {
            self.record(Record::Branch(self.branch.clone()));
        }
    }
}

/// One branch's way into a journal that several write, which says whose records follow whenever that changes.
struct Tagged<'t, 'j> {
    /// With the branch that wrote last.
    shared: &'t Mutex<(&'j mut (dyn Journal + 'j), String)>,
    /// This one, or one that it has forked.
    branch: String,
}

impl Journal for Tagged<'_, '_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        if let Record::Branch(branch) = record {
            self.branch = branch;
            return Ok(());
        }
        let (journal, last) = &mut *lock(self.shared);
        if *last != self.branch {
            last.clone_from(&self.branch);
            journal.record(Record::Branch(self.branch.clone()))?;
        }
        journal.record(record)
    }

    fn commit(&mut self) -> io::Result<()> {
        lock(self.shared).0.commit()
    }
}
