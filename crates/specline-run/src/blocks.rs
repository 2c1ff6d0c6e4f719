//! Runs a case's lines in their order: one after another, in parallel branches, and under deadlines.

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use itertools::Itertools;
use specline_case::notation::time_text;
use specline_case::{Flow, Phase};
use specline_element::RigError;
use specline_procedure::Procedure;

use crate::association_pool::{AssociationPool, SlotGuard};
use crate::executor::{Executor, StepError, StepResult, micros};
use crate::record::TimerEvent;
use crate::state::lock;
use crate::{Journal, Record, Symptom, Verdict, describe};

/// The stack size of a branch's thread. Values can nest deeply, and a branch decodes them just as the main thread does.
const STACK_BYTES: usize = 16 << 20;

/// The earliest of the deadlines that a line is under.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    within: Duration,
    /// When it passes, on the clock of [`Executor::now`].
    pub end: Duration,
}

/// A branch that is about to begin.
struct Branch<'b> {
    name: String,
    parts: &'b [Flow],
    slot_guard: SlotGuard<'b>,
}

impl Executor<'_> {
    /// Runs a line or a block that is not inside any block. A failure is noted in the findings, and stops every branch
    /// at its next request.
    pub(crate) fn run_outermost(&mut self, procedure: &Procedure<'_>, part: &Flow) {
        let parts = std::slice::from_ref(part);
        match Flow::width(parts) {
            1 => self.run_sequence(procedure, parts, 0),
            width => {
                let outcome =
                    self.check_may_continue().and_then(|()| self.run_on_associations(procedure, parts, width));
                self.note(None, outcome);
            }
        }
    }

    /// Opens `width` associations and runs the parts on them. Meanwhile this thread journals the events.
    fn run_on_associations(&mut self, procedure: &Procedure<'_>, parts: &[Flow], width: usize) -> StepResult {
        let pool = AssociationPool::open(self.element, width)?;
        let whole = Branch { name: String::new(), parts, slot_guard: pool.add_branch(None, 0) };
        self.fork(procedure, vec![whole], 0, |own| {
            while let Some(unreported) = own.state.unlocked(|| pool.supervise(own.element)) {
                for arrival in unreported {
                    match arrival {
                        Ok(event) => own.record(Record::Event(describe::event(own.model, &event))),
                        Err(error) => own.note(None, Err(error.into())),
                    }
                }
            }
        });
        // A GET in one branch may have crossed a change in another, so no reading can be trusted.
        self.state.readings.forget();
        Ok(pool.close()?)
    }

    /// Runs parts one after another, until the case has a verdict. `deadlines` is the number of deadlines around them.
    fn run_sequence(&mut self, procedure: &Procedure<'_>, parts: &[Flow], deadlines: usize) {
        for part in parts {
            if self.state.findings.verdict.is_some() {
                return;
            }
            match part {
                Flow::Step(index) => self.run_and_note_line(procedure, *index),
                Flow::Deadline(within, body) => self.run_under_deadline(procedure, *within, body, deadlines + 1),
                Flow::Parallel(branches) => self.run_parallel(procedure, branches, deadlines),
            }
        }
    }

    /// Runs a line and notes its result. A SETUP line that fails makes the case `blocked`.
    fn run_and_note_line(&mut self, procedure: &Procedure<'_>, index: usize) {
        let is_setup = procedure.steps[index].form.phase == Phase::Setup;
        let result = match self.run_line(procedure, index).and_then(|()| self.check_deadline()) {
            Err(StepError::Judged(Verdict::Fail, reason)) if is_setup => {
                Err(StepError::Judged(Verdict::Blocked, reason))
            }
            other => other,
        };
        self.note(Some(index), result);
    }

    /// Notes a result in the findings. Once the case has a verdict, a stop or a missed deadline adds no further reason.
    fn note(&mut self, step: Option<usize>, result: StepResult) {
        let is_cut_short = match &result {
            Err(StepError::Judged(_, reason)) => reason.symptom == Symptom::Deadline,
            other => matches!(other, Err(StepError::Stopped)),
        };
        if !is_cut_short || self.state.findings.verdict.is_none() {
            self.state.findings.note(step, result);
        }
    }

    fn run_under_deadline(&mut self, procedure: &Procedure<'_>, within: Duration, body: &[Flow], depth: usize) {
        let outer = self.deadline;
        let name = format!("deadline_{depth}");
        self.record(Record::Timer { name: name.clone(), change: TimerEvent::Set(micros(within)) });
        let own = Deadline { within, end: self.now().saturating_add(within) };
        self.deadline = outer.filter(|outer| outer.end < own.end).or(Some(own));
        self.run_sequence(procedure, body, depth);
        self.deadline = outer;
        let change = if self.now() > own.end { TimerEvent::Expired } else { TimerEvent::Stopped };
        self.record(Record::Timer { name, change });
    }

    pub(crate) fn check_deadline(&self) -> StepResult {
        let Some(Deadline { within, end }) = self.deadline else { return Ok(()) };
        let late = self.now().saturating_sub(end);
        if late.is_zero() {
            return Ok(());
        }
        let taken = Duration::from_millis((within + late).as_millis() as u64);
        let actual = format!("it was still at this line after {}", time_text(taken.max(within)));
        Err(StepError::failure(Symptom::Deadline, format!("the block to end WITHIN {}", time_text(within)), actual))
    }

    fn run_parallel(&mut self, procedure: &Procedure<'_>, sequences: &[Vec<Flow>], deadlines: usize) {
        let link = self.link.expect("a block with branches runs on an association pool");
        let dot = if self.branch.is_empty() { "" } else { "." };
        let mut association = link.association;
        let mut branches = Vec::with_capacity(sequences.len());
        for (number, parts) in (1..).zip(sequences) {
            let slot_guard = link.pool.add_branch(Some(link), association);
            association += Flow::width(parts);
            branches.push(Branch { name: format!("{}{dot}{number}", self.branch), parts, slot_guard });
        }
        let names = branches.iter().map(|branch| branch.name.clone()).collect_vec();
        self.record(Record::Fork(names.clone()));
        self.fork(procedure, branches, deadlines, |own| own.state.unlocked(|| link.wait_for_children()));
        self.record(Record::Join(names));
    }

    /// Runs each branch in its own thread and `meanwhile` in this thread, until all have ended.
    fn fork(
        &mut self,
        procedure: &Procedure<'_>,
        branches: Vec<Branch<'_>>,
        deadlines: usize,
        meanwhile: impl FnOnce(&mut Executor<'_>),
    ) {
        let model = self.model;
        let epoch = self.epoch;
        let state = self.state.mutex;
        // Each association may have its own clock, so a branch is given the time that is left.
        let left = self.deadline.map(|deadline| (deadline.within, deadline.end.saturating_sub(self.now())));
        let journal = Mutex::new((&mut *self.journal as &mut dyn Journal, self.branch.clone()));
        let run = |Branch { name, parts, slot_guard }: Branch<'_>| {
            let mut link = slot_guard.enter();
            let mut journal = BranchJournal { shared: &journal, branch: name.clone() };
            let link_copy = link;
            let mut own = Executor::new(model, epoch, state, &mut link, &mut journal);
            own.link = Some(link_copy);
            own.branch = name;
            own.deadline = left.map(|(within, left)| Deadline { within, end: own.now().saturating_add(left) });
            own.run_sequence(procedure, parts, deadlines);
        };
        self.state.unlocked(|| {
            std::thread::scope(|scope| {
                let mut journal = BranchJournal { shared: &journal, branch: self.branch.clone() };
                let mut own = Executor::new(model, epoch, state, self.element, &mut journal);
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

/// One branch's handle on the journal that all branches share. It writes a [`Record::Branch`] whenever the previous
/// record came from another branch.
struct BranchJournal<'t, 'j> {
    /// The shared journal, and the name of the branch that wrote to it last.
    shared: &'t Mutex<(&'j mut (dyn Journal + 'j), String)>,
    /// The branch to which the next record belongs: this one, or one that it has forked.
    branch: String,
}

impl Journal for BranchJournal<'_, '_> {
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
