//! Which element the triggers go to, and on what terms.
//!
//! A run resolves the user's [`TargetChoice`] into a [`Destination`], checks that its cases are allowed there, and
//! then opens the element.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specline_case::{Case, Flow};
use specline_cmip::Capture;
use specline_command::{Failure, Home};
use specline_element::Element;
use specline_gdmo::{Class, Id, Model, ObjectName};
use specline_lab::{Connection, Lab, Protocol, Risks, Target};
use specline_load::LoadedInput;
use specline_rules::Rules;
use specline_sim::{Fault, Simulator};
use specline_source::{Diagnostic, Outcome, Topic};

/// The name of the default target.
pub const SIMULATOR: &str = "simulator";

/// Where the user wants the triggers to go.
#[derive(Clone, Debug, Default)]
pub struct TargetChoice {
    /// A name in lab.toml, or an address. `None` means the built-in simulator.
    pub target: Option<String>,
    /// What the user consents to, beyond what lab.toml allows.
    pub allow: Vec<Risks>,
    /// Faults to put into the simulator.
    pub faults: Vec<String>,
    /// The file of targets, if the user has named one.
    pub lab: Option<PathBuf>,
    /// Rules for the simulator to follow instead of the plan's.
    pub mutant: Option<Arc<Rules>>,
}

/// Finds the equipment with this name or address. The file of targets is `lab` if that is given, else the lab.toml
/// beside `plan`, else plans/lab.toml.
pub fn find(name: &str, lab: Option<&Path>, plan: Option<&Path>, home: &Home) -> Result<Target, Failure> {
    let beside = plan.map(|plan| plan.with_file_name(Lab::FILE_NAME)).filter(|path| path.exists());
    let path = match lab.map(Path::to_owned).or(beside) {
        Some(path) if !path.exists() => {
            return Err(Diagnostic::in_file(&path, "there is no such file of targets").into());
        }
        Some(path) => path,
        None => home.join("plans").join(Lab::FILE_NAME),
    };
    Ok(Lab::read(&path)?.target(name)?)
}

/// Builds a simulator of the input's model, with these faults. It has the objects of the input's inventory and follows
/// the input's rules, if there are any.
pub fn simulator(input: &LoadedInput, faults: &[String]) -> Outcome<Simulator> {
    let simulator = Simulator::new(Arc::clone(&input.model));
    if let Some(inventory) = &input.inventory {
        simulator.load(inventory);
    }
    if let Some(rules) = &input.rules {
        simulator.follow(Arc::clone(rules));
    }
    for text in faults {
        simulator.add_fault(Fault::parse(&input.model, text)?);
    }
    Ok(simulator)
}

/// Where the triggers of a run or of a generated test go: to the built-in simulator, or to equipment.
#[derive(Clone)]
pub struct Destination {
    model: Arc<Model>,
    kind: DestinationKind,
}

#[derive(Clone)]
enum DestinationKind {
    Simulator { faults: Vec<String>, mutant: Option<Arc<Rules>> },
    Equipment { target: Box<Target> },
}

impl Destination {
    /// Resolves the user's choice. Nothing is connected yet.
    pub fn choose(choice: &TargetChoice, input: &LoadedInput, home: &Home) -> Result<Self, Failure> {
        let kind = match choice.target.as_deref() {
            None | Some(SIMULATOR) => {
                for text in &choice.faults {
                    Fault::parse(&input.model, text)?;
                }
                DestinationKind::Simulator { faults: choice.faults.clone(), mutant: choice.mutant.clone() }
            }
            Some(_) if !choice.faults.is_empty() => {
                return Err(Failure::BadInput(
                    "a fault goes only into the simulator: give it to `simulate`, or name no target".into(),
                ));
            }
            Some(name) => {
                let mut target = find(name, choice.lab.as_deref(), Some(&input.path), home)?;
                target.allowed = choice.allow.iter().copied().fold(target.allowed, Risks::and);
                DestinationKind::Equipment { target: Box::new(target) }
            }
        };
        Ok(Self { model: Arc::clone(&input.model), kind })
    }

    /// Whether it is the built-in simulator, on which a pass says nothing about equipment.
    pub fn is_simulator(&self) -> bool {
        matches!(self.kind, DestinationKind::Simulator { .. })
    }

    /// The equipment, unless it is the simulator.
    pub fn equipment(&self) -> Option<&Target> {
        if let DestinationKind::Equipment { target, .. } = &self.kind { Some(target) } else { None }
    }

    /// The object that the lab has named for each class, for lines with no `AT`.
    pub(crate) fn objects(&self) -> Outcome<Vec<(Id<Class>, ObjectName)>> {
        if let DestinationKind::Equipment { target, .. } = &self.kind {
            target.objects(&self.model)
        } else {
            Ok(vec![])
        }
    }

    /// Whether the case's VALUE lines go to a device here.
    pub fn sends_messages_of(&self, case: &Case) -> bool {
        self.equipment().is_some_and(Target::takes_messages) && case.is_dialogue()
    }

    /// Says where results were obtained. Cases that send nothing are said to have run on "no element". Equipment takes
    /// no such case.
    pub fn place(&self, involves_element: bool) -> String {
        if involves_element || !self.is_simulator() { self.to_string() } else { "no element".into() }
    }

    /// On equipment, refuses cases that need consent which the user has not given. It also refuses cases that send
    /// nothing, since their pass would be credited to the equipment. Call it before the first trigger.
    pub fn check_cases(&self, cases: impl Iterator<Item = Outcome<Case>>) -> Result<(), Failure> {
        let DestinationKind::Equipment { target, .. } = &self.kind else { return Ok(()) };
        let mut lacking = Risks::default();
        let mut problems = vec![];
        for case in cases {
            let case = case?;
            let is_dialogue = self.sends_messages_of(&case);
            if is_dialogue {
                check_dialogue(&case)?
            } else {
                check_requests(&case, target)?
            }
            for step in &case.steps {
                let risks = if is_dialogue { Risks::in_dialogue(step) } else { Risks::of(&self.model, step) };
                let risks = risks.without(target.allowed.and(lacking));
                if !risks.is_empty() {
                    let message = format!("this cannot be undone, and `{risks}` is not allowed on {target}");
                    problems.push(Diagnostic::error(Topic::Meaning, &step.form.span, message));
                    lacking = lacking.and(risks);
                }
            }
        }
        let Some(last) = problems.pop() else { return Ok(()) };
        let hint = format!(
            "to consent, give `--allow {lacking}` (for `cargo test`, SPECLINE_ALLOW), or list that under `allow` in lab.toml"
        );
        problems.push(last.hint(hint));
        Err(problems.into())
    }

    /// Gets the element ready for this input. The simulator is a new one each time. CMIP is recorded in `capture`.
    pub(crate) fn open(&self, input: &LoadedInput, capture: Option<Capture>) -> Outcome<OpenElement> {
        match &self.kind {
            DestinationKind::Simulator { faults, mutant } => {
                let simulator = simulator(input, faults)?;
                if let Some(mutant) = mutant {
                    simulator.follow(Arc::clone(mutant));
                }
                Ok(OpenElement { element: Box::new(simulator.connect()), simulator: Some(simulator) })
            }
            DestinationKind::Equipment { target } => {
                let connection = Connection::new(Target::clone(target), Arc::clone(&self.model), capture);
                Ok(OpenElement { element: Box::new(connection), simulator: None })
            }
        }
    }
}

/// Checks that a device can be sent a case whose lines are messages.
fn check_dialogue(case: &Case) -> Outcome<()> {
    match case.steps.iter().find(|step| !step.form.nest.is_empty()) {
        Some(step) if Flow::width(&case.flow()) > 1 => {
            let message = "the messages of a case share one connection, so they cannot be sent in `PARALLEL`";
            Err(Diagnostic::error(Topic::Meaning, &step.form.span, message))
        }
        _ => Ok(()),
    }
}

/// Checks that a case which sends no messages sends requests, and that the target takes those.
fn check_requests(case: &Case, target: &Target) -> Outcome<()> {
    let Some(first) = case.steps.first() else { return Ok(()) };
    let refuse =
        |message: String, hint: &str| Err(Diagnostic::error(Topic::Meaning, &first.form.span, message).hint(hint));
    let test = &case.test.name;
    if case.is_dialogue() {
        let message = format!("the test `{test}` sends nothing, so its result would say nothing of {target}");
        refuse(message, "VALUE lines reach a device at `tcp://` or `udp://`, or through an adapter, but not by CMIP")
    } else if !case.involves_element() {
        let message = format!("the test `{test}` sends nothing, so its result would say nothing of {target}");
        refuse(message, "run it with no target, and select the other tests for this one with `--test`")
    } else if target.messages.protocol == Some(Protocol::Bare) {
        let message = format!("the test `{test}` works on managed objects, and {target} takes only bare messages");
        refuse(message, "select the other tests for this target with `--test`")
    } else {
        Ok(())
    }
}

/// An element that is ready for requests. Equipment is connected only at the first request, when the lock is held.
pub(crate) struct OpenElement {
    pub element: Box<dyn Element>,
    pub simulator: Option<Simulator>,
}

impl OpenElement {
    /// Gives the simulator the objects that a case needs.
    pub(crate) fn provide(&self, case: &Case) {
        if let Some(simulator) = &self.simulator {
            simulator.provide(&case.steps);
        }
    }

    /// Gives up the association, so that the next request has a new one.
    pub(crate) fn associate_anew(&mut self) {
        match &self.simulator {
            Some(simulator) => self.element = Box::new(simulator.connect()),
            // The association ends whether or not the element agrees to release it.
            None => drop(self.element.close()),
        }
    }
}

/// The simulator with its faults, or the target's name and address.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            DestinationKind::Simulator { faults, .. } if faults.is_empty() => f.write_str("the simulator"),
            DestinationKind::Simulator { faults, .. } => write!(f, "the simulator, with `{}`", faults.join("`, `")),
            DestinationKind::Equipment { target, .. } => write!(f, "{target}"),
        }
    }
}
