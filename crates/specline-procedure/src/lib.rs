//! Turns a case into a procedure: a list of typed instructions.
//!
//! This is the one place that decides what is saved, sent, expected, read back and put back. The runner carries a
//! procedure out, the exports print it, and a rehearsal plays it on the rules. Each of them matches [`Stage`] and
//! [`Instruction`] exhaustively.

mod answer;
mod closing_check;
mod dialogue;
mod effect;
mod excuse;
mod forwarding;
mod instruction;
mod line;
mod scoped;

use itertools::Itertools;
use specline_case::{Address, Enclosure, Expected, Flow, Operation, Phase, Step};
use specline_element::ModifyOperator;
use specline_gdmo::{Attribute, Id, Model};

pub use self::answer::{Answer, RefusalGrounds, RequiredOutcome};
pub use self::closing_check::has_decisive_check;
pub use self::dialogue::{LifeCheck, Listening, ListeningPeriod, MessageInstruction, ReplyCheck, UnwantedReplies};
pub use self::effect::{Change, Effect};
pub use self::excuse::{Excuse, OptionalFeature};
pub use self::forwarding::{Forwarding, discriminator_step, further_discriminator_step};
pub use self::instruction::{
    EventCheck, EventSource, IfMissing, Instruction, ObjectCheck, PresenceCheck, RestoreMethod, Save,
};
pub use self::line::instructions;
pub use self::scoped::{Listing, ScopedEffect, ScopedInstruction};

/// All that is done for one case.
#[derive(Clone, Debug)]
pub struct Procedure<'c> {
    /// The case's lines.
    pub steps: &'c [Step],
    /// The instructions of each line. A line ends at the first one that is not met.
    pub lines: Vec<Vec<Instruction<'c>>>,
    /// The order in which the lines run, and what is done between them.
    pub stages: Vec<Stage>,
}

/// One part of a [`Procedure`]. Lines are given by their indices.
///
/// Once a case that has begun has a verdict, only [`Stage::TearDown`] and the stages after it are carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Runs the opening check.
    Require(usize),
    /// Saves the attributes that these lines write, before other lines can change them. An attribute that cannot be
    /// read yet is saved later, by its own line.
    SaveEarly(Vec<usize>),
    /// Reads all attributes of these lines' objects, for [`Stage::Resurvey`]. The lines are actions that no TEARDOWN
    /// undoes.
    Survey(Vec<usize>),
    /// From here on, the TEARDOWN lines must be run. A case that already has a verdict ends here, because it has sent
    /// no trigger. Its TEARDOWN lines could undo another user's setup.
    Begin,
    /// Starts the forwarding of events for a whole block. The index is that of a line in the block which expects
    /// events. `None` ends the forwarding.
    ForwardForBlock(Option<usize>),
    /// Runs a line or a block.
    Run(Flow),
    /// Runs a TEARDOWN line. It is skipped if it has a [`creator`], and that line did not create the object.
    TearDown {
        /// The index of the line.
        line: usize,
        /// What a failure of the line means.
        role: TeardownRole,
    },
    /// Ends the forwarding of events, deletes what the case created, and writes back what was saved. The latest change
    /// is undone first.
    Restore,
    /// Reads the surveyed objects again, and reports which attributes differ. This does not affect the verdict.
    Resurvey,
}

/// What the failure of a TEARDOWN line means, after the case has done something that only a TEARDOWN can undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TeardownRole {
    /// The line undoes something. If the element does not carry it out, the element is left changed.
    Undo,
    /// The line is the closing check. If it fails, the element is left changed.
    Check,
    /// A failure does not mean that the element is left changed. Either the line changes nothing, or the closing check
    /// decides.
    Other,
}

/// For a TEARDOWN line that changes a named object, the index of the CREATE that is the case's first change to that
/// name.
///
/// If that CREATE did not make the object, then an object with that name belongs to somebody else, and must be left
/// alone.
pub fn creator(steps: &[Step], line: usize) -> Option<usize> {
    let own = &steps[line];
    if own.form.phase != Phase::Teardown || !own.is_change() || !matches!(own.at, Some(Address::Name(_))) {
        return None;
    }
    let first = steps[..line].iter().position(|step| step.is_change() && step.at == own.at)?;
    matches!(steps[first].form.operation, Operation::Create(_)).then_some(first)
}

fn is_action(step: &Step) -> bool {
    matches!(step.form.operation, Operation::Action(..))
}

/// Whether a line's object surely exists from the start: no earlier line creates or deletes an object that may be the
/// same.
fn has_object_from_start(model: &Model, steps: &[Step], line: usize) -> bool {
    let own = &steps[line];
    let may_be_own = |other: &Step| match (&other.at, &own.at) {
        // The objects that a scoped line selects are saved early as far as they exist, and again by the line itself.
        _ if own.form.scoping.is_some() => false,
        (Some(Address::Name(theirs)), Some(Address::Name(ours))) => theirs.contains(ours),
        _ => {
            let classes = own.form.operation.class().zip(other.form.operation.class());
            classes.is_some_and(|(ours, theirs)| model.is_a(ours, theirs) || model.is_a(theirs, ours))
        }
    };
    !steps[..line].iter().any(|other| other.form.operation.creates_or_deletes() && may_be_own(other))
}

/// The indices of the actions that nothing undoes. That is all of them if the TEARDOWN lines only read and write
/// attributes, and otherwise none.
fn actions_without_teardown(steps: &[Step]) -> Vec<usize> {
    let undoes = |step: &Step| is_action(step) || step.form.operation.creates_or_deletes() || step.form.is_check();
    let has_teardown = steps.iter().any(|step| step.form.phase == Phase::Teardown && undoes(step));
    let has_one_object = |step: &Step| is_action(step) && step.form.scoping.is_none();
    steps.iter().positions(has_one_object).filter(|_| !has_teardown).collect()
}

impl<'c> Procedure<'c> {
    /// Works out the procedure for a case's steps.
    pub fn new(model: &'c Model, steps: &'c [Step]) -> Self {
        let lines = steps.iter().map(|step| instructions(model, step)).collect();
        let mut procedure = Self { steps, lines, stages: vec![] };
        let teardown = steps.partition_point(|step| step.form.phase != Phase::Teardown);
        let mut parts = Flow::of(steps[..teardown].iter().map(|step| &step.form)).into_iter();
        if steps.first().is_some_and(|first| first.form.is_precondition()) {
            parts.next();
            procedure.stages.push(Stage::Require(0));
        }
        // A line may change a later line's attribute as a side effect, so attributes are saved as early as possible.
        let has_check = steps.iter().any(|step| step.form.is_check());
        let has_several_changes = steps[..teardown].iter().filter(|step| step.is_change()).count() > 1;
        let is_early = |&line: &usize| {
            has_check || line >= teardown || has_several_changes && has_object_from_start(model, steps, line)
        };
        procedure.save_early((0..steps.len()).filter(is_early));
        let surveyed = actions_without_teardown(steps);
        let has_survey = !surveyed.is_empty();
        if has_survey {
            procedure.stages.push(Stage::Survey(surveyed));
        }
        procedure.stages.push(Stage::Begin);
        for part in parts {
            if !matches!(part, Flow::Step(_)) {
                procedure.prepare_block(&part);
            }
            procedure.stages.push(Stage::Run(part));
        }
        procedure.tear_down(teardown);
        procedure.stages.push(Stage::Restore);
        if has_survey {
            procedure.stages.push(Stage::Resurvey);
        }
        procedure
    }

    /// The attribute that the line `next` will save, if the read-back of `line` can read it too. That saves a request.
    pub fn read_ahead(&self, model: &Model, line: usize, next: usize) -> Option<Id<Attribute>> {
        let own = &self.steps[line];
        let other = self.steps.get(next)?;
        let (Operation::Modify(class, attribute, _), Operation::Modify(next_class, ahead, _)) =
            (own.form.operation, other.form.operation)
        else {
            return None;
        };
        let is_same_object = class == next_class && own.at == other.at;
        let is_outside_blocks = own.form.nest.is_empty() && other.form.nest.is_empty();
        // An attribute that may be missing would make the element refuse the request.
        let is_due = self.save(next)?.is_compared && model.mandatory_access(class, ahead).get;
        (is_same_object && is_outside_blocks && is_due && ahead != attribute).then_some(ahead)
    }

    /// Whether a case can be part of a series under `RESTORE AFTER TEST`. It must not matter that attributes still hold
    /// what the previous case wrote, or that this case's own changes are not undone at once.
    pub fn suits_series(steps: &[Step]) -> bool {
        let needs_starting_state = |step: &Step| {
            let is_reading = matches!(step.form.operation, Operation::Get(..));
            let is_about_state = |what: Expected| what.is_about_object() || matches!(what, Expected::NoEvent(_));
            step.form.operation.creates_or_deletes()
                || step.form.scoping.is_some()
                || matches!(step.form.operation, Operation::Modify(.., ModifyOperator::AddValues | ModifyOperator::RemoveValues))
                || matches!(step.at, Some(Address::Deferred(_)))
                || step.form.expectations.iter().any(|own| is_reading || is_about_state(own.what))
                // If the element wrongly stores the value, that is invisible when the previous case left the same
                // value.
                || step.must_be_refused()
        };
        !steps.iter().any(needs_starting_state) && actions_without_teardown(steps).is_empty()
    }

    /// What a line saves.
    pub fn save(&self, line: usize) -> Option<&Save<'c>> {
        self.lines[line].iter().find_map(|own| if let Instruction::Save(save) = own { Some(save) } else { None })
    }

    /// How a scoped line lists its objects.
    pub fn listing(&self, line: usize) -> Option<&Listing<'c>> {
        let mut scoped = self.lines[line].iter().filter_map(Instruction::scoped);
        scoped.find_map(|own| if let ScopedInstruction::Select(listing) = own { Some(listing) } else { None })
    }

    /// Whether a line reads attributes before its trigger, so that they can be put back.
    pub fn saves(&self, line: usize) -> bool {
        self.save(line).is_some() || self.listing(line).is_some_and(|listing| listing.saved.is_some())
    }

    /// Whether a line expects or forbids events.
    pub fn watches_events(&self, line: usize) -> bool {
        self.lines[line].iter().any(|own| matches!(own, Instruction::Events(checks) if !checks.is_empty()))
    }

    /// The lines in parallel branches that may change the same attribute of the same object as this line.
    pub fn rivals(&self, line: usize) -> Vec<usize> {
        let own = &self.steps[line];
        if own.form.nest.is_empty() {
            return vec![];
        }
        let is_rival = |other: &Step| {
            let is_elsewhere =
                matches!((&own.at, &other.at), (Some(Address::Name(a)), Some(Address::Name(b))) if a != b);
            // A refused action must leave all of its object's settings as they were.
            let is_same_attribute =
                own.form.operation.attribute().is_none_or(|id| other.form.operation.attribute() == Some(id));
            matches!(other.form.operation, Operation::Modify(..))
                && is_same_attribute
                && !is_elsewhere
                && !other.must_be_refused()
                && Enclosure::are_concurrent(&own.form.nest, &other.form.nest)
        };
        self.steps.iter().positions(is_rival).collect()
    }

    fn save_early(&mut self, lines: impl Iterator<Item = usize>) {
        let writes = |&line: &usize| {
            let step = &self.steps[line];
            matches!(step.form.operation, Operation::Modify(..)) && self.saves(line)
        };
        let lines = lines.filter(writes).collect_vec();
        if !lines.is_empty() {
            self.stages.push(Stage::SaveEarly(lines));
        }
    }

    /// Adds the stages that a block needs before it begins, so that its branches start together and lose no time.
    fn prepare_block(&mut self, block: &Flow) {
        let watcher = block.steps().find(|&line| self.watches_events(line));
        self.stages.push(Stage::ForwardForBlock(watcher));
        let contested = block.steps().filter(|&line| !self.rivals(line).is_empty()).collect_vec();
        self.save_early(contested.into_iter());
    }

    fn tear_down(&mut self, first: usize) {
        let steps = self.steps;
        let closing_check = (first..steps.len()).last().filter(|&last| steps[last].form.is_check());
        let is_decisive = has_decisive_check(steps);
        for (line, step) in steps.iter().enumerate().skip(first) {
            let role = match closing_check {
                Some(check) if check == line => TeardownRole::Check,
                None if step.is_change() => TeardownRole::Undo,
                Some(_) if !is_decisive && is_action(step) && step.is_change() => TeardownRole::Undo,
                _ => TeardownRole::Other,
            };
            self.stages.push(Stage::TearDown { line, role });
        }
    }
}
