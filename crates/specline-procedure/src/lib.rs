//! What a case means, as a list of typed instructions.
//!
//! This is the one place that decides what is saved, sent, expected, read back and put back. The runner carries a
//! procedure out, the exports print it, and a rehearsal plays it on the rules. Each matches [`Stage`] and
//! [`Instruction`] exhaustively.

mod answer;
mod closing_check;
mod effect;
mod excuse;
mod forwarding;
mod instruction;
mod line;

use itertools::Itertools;
use specline_case::{Address, Enclosure, Expected, Flow, Operation, Phase, Step};
use specline_element::Operator;
use specline_gdmo::{Attribute, Id, Model};

pub use self::answer::{Answer, RefusalGrounds, RequiredOutcome};
pub use self::closing_check::has_decisive_check;
pub use self::effect::{Change, Effect};
pub use self::excuse::{Excuse, OptionalFeature};
pub use self::forwarding::{Forwarding, discriminator_step};
pub use self::instruction::{
    EventCheck, EventSource, IfMissing, Instruction, ObjectCheck, PresenceCheck, RestoreMethod, Save,
};
pub use self::line::instructions;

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
    /// Saves the attributes that these lines write, before other lines can change them. If one cannot be read yet,
    /// its own line deals with that.
    SaveEarly(Vec<usize>),
    /// Reads all attributes of the objects of these lines. They are actions, and no TEARDOWN undoes them.
    Survey(Vec<usize>),
    /// From here on, the TEARDOWN lines are due. A case that has a verdict already ends here: it has sent no trigger,
    /// and a TEARDOWN could undo another user's setup.
    Begin,
    /// Has events forwarded for a whole block, if this line of it expects some. With no line, ends the forwarding.
    ForwardForBlock(Option<usize>),
    /// Runs a line or a block.
    Run(Flow),
    /// Runs a TEARDOWN line, unless it has a [`creator`] that did not make its object.
    TearDown {
        /// Which line.
        line: usize,
        /// What its failure says about the element.
        role: TeardownRole,
    },
    /// Ends the forwarding of events, deletes what the case created and writes back what was saved, the last first.
    Restore,
    /// Reads the surveyed objects again, and says which attributes differ. That changes no verdict.
    Resurvey,
}

/// What the failure of a TEARDOWN line means, after the case has done something that only a TEARDOWN can undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TeardownRole {
    /// It undoes something. If the element does not carry it out, the element is left changed.
    Undo,
    /// It is the closing check. If it fails, the element is left changed.
    Check,
    /// Nothing: it changes nothing, or the closing check speaks for it.
    Other,
}

/// For a TEARDOWN line that changes an object, the CREATE by which the case first touches that name. If that has not
/// made the object, then one that stands there is somebody else's, and must be left alone.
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

/// Whether no earlier line creates or deletes what may be this line's object.
fn has_object_from_start(model: &Model, steps: &[Step], line: usize) -> bool {
    let own = &steps[line];
    let may_be_own = |other: &Step| match (&other.at, &own.at) {
        (Some(Address::Name(theirs)), Some(Address::Name(ours))) => theirs.contains(ours),
        _ => {
            let classes = own.form.operation.class().zip(other.form.operation.class());
            classes.is_some_and(|(ours, theirs)| model.is_a(ours, theirs) || model.is_a(theirs, ours))
        }
    };
    !steps[..line].iter().any(|other| other.form.operation.creates_or_deletes() && may_be_own(other))
}

/// The actions of a case whose TEARDOWN lines, if it has any, only read and write attributes.
fn actions_without_teardown(steps: &[Step]) -> Vec<usize> {
    let undoes = |step: &Step| is_action(step) || step.form.operation.creates_or_deletes() || step.form.is_check();
    let has_teardown = steps.iter().any(|step| step.form.phase == Phase::Teardown && undoes(step));
    steps.iter().positions(is_action).filter(|_| !has_teardown).collect()
}

impl<'c> Procedure<'c> {
    /// Lowers a case.
    pub fn new(model: &'c Model, steps: &'c [Step]) -> Self {
        let lines = steps.iter().map(|step| instructions(model, step)).collect();
        let mut procedure = Self { steps, lines, stages: vec![] };
        let teardown = steps.partition_point(|step| step.form.phase != Phase::Teardown);
        let mut parts = Flow::of(steps[..teardown].iter().map(|step| &step.form)).into_iter();
        if steps.first().is_some_and(|first| first.form.is_precondition()) {
            parts.next();
            procedure.stages.push(Stage::Require(0));
        }
        // Any line may change what a later one writes.
        let has_check = steps.iter().any(|step| step.form.is_check());
        let has_several_changes = steps[..teardown].iter().filter(|step| step.is_change()).count() > 1;
        let is_early = |&line: &usize| {
            has_check || line >= teardown || has_several_changes && has_object_from_start(model, steps, line)
        };
        procedure.save_early((0..steps.len()).filter(is_early));
        let surveyed = actions_without_teardown(steps);
        let has_survey = !surveyed.is_empty();
        procedure.stages.extend(has_survey.then_some(Stage::Survey(surveyed)));
        procedure.stages.push(Stage::Begin);
        for part in parts {
            if !matches!(part, Flow::Step(_)) {
                procedure.prepare_block(&part);
            }
            procedure.stages.push(Stage::Run(part));
        }
        procedure.tear_down(teardown);
        procedure.stages.push(Stage::Restore);
        procedure.stages.extend(has_survey.then_some(Stage::Resurvey));
        procedure
    }

    /// The attribute that the line `next` will save, if the read-back of `line` can read it in the same request.
    pub fn read_ahead(&self, model: &Model, line: usize, next: usize) -> Option<Id<Attribute>> {
        let (own, other) = (&self.steps[line], self.steps.get(next)?);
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

    /// Whether the case can begin while attributes still hold what the case before it wrote, and leave its own so.
    pub fn suits_series(steps: &[Step]) -> bool {
        let needs_starting_state = |step: &Step| {
            let is_reading = matches!(step.form.operation, Operation::Get(..));
            let is_about_state = |what: Expected| what.is_about_object() || matches!(what, Expected::NoEvent(_));
            step.form.operation.creates_or_deletes()
                || matches!(step.form.operation, Operation::Modify(.., Operator::AddValues | Operator::RemoveValues))
                || matches!(step.at, Some(Address::Deferred(_)))
                || step.form.expectations.iter().any(|own| is_reading || is_about_state(own.what))
                // What an element wrongly stores may be just what the case before has left.
                || step.must_be_refused()
        };
        !steps.iter().any(needs_starting_state) && actions_without_teardown(steps).is_empty()
    }

    /// What a line saves.
    pub fn save(&self, line: usize) -> Option<&Save<'c>> {
        self.lines[line].iter().find_map(|own| if let Instruction::Save(save) = own { Some(save) } else { None })
    }

    /// Whether a line expects or forbids events.
    pub fn watches_events(&self, line: usize) -> bool {
        self.lines[line].iter().any(|own| matches!(own, Instruction::Events(checks) if !checks.is_empty()))
    }

    /// The lines that run beside this one, and may change the same attribute of the same object.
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
            matches!(step.form.operation, Operation::Modify(..)) && self.save(line).is_some()
        };
        let lines = lines.filter(writes).collect_vec();
        if !lines.is_empty() {
            self.stages.push(Stage::SaveEarly(lines));
        }
    }

    /// What a block needs is arranged before it, so that its branches begin together and lose no time.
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
