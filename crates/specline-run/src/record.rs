//! The records of a journal. docs/running.md describes them for other programs to read.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Debt, Reason, Verdict, Waiver};

/// The version of the format. It changes when a reader of the old format would misread the new one.
pub const FORMAT: u32 = 1;

/// One thing that happened in a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    /// The run began. This is the first record.
    Run(Header),
    /// The journal could not be written at this point. The element was restored, but that is not recorded.
    Gap {},
    /// A later process resumed the run.
    Resume {
        /// When, in the format of RFC 3339.
        time: String,
    },
    /// The experiments of `--confirm` confirmed a cause of failures.
    Confirmed {
        /// The cause, as reports name it.
        cause: String,
        /// The shortest list of script lines that was seen to fail for this cause.
        shortest: Vec<String>,
    },
    /// A case began.
    Case(CaseDescription),
    /// The element is about to be changed. This replaces an earlier debt of the same number.
    Owed {
        /// The number by which [`Record::Settled`] refers to the debt.
        number: u64,
        /// What must be done to undo the change.
        debt: Debt,
    },
    /// A debt was carried out, or turned out not to be needed.
    Settled {
        /// The debt's number.
        number: u64,
    },
    /// A request is about to be sent. If the next message of its branch is not a reply, its outcome is unknown.
    Send {
        /// Why it is sent.
        purpose: Purpose,
        /// The request.
        message: Message,
    },
    /// The element answered. Each linked reply from one object has a record of its own.
    Reply {
        /// The response time in microseconds.
        micros: u64,
        /// The answer.
        message: Message,
    },
    /// The element reported an event.
    Event(Message),
    /// The following records belong to this branch, such as `2.1`. An empty name means that they are outside all
    /// branches.
    Branch(String),
    /// These branches begin.
    Fork(Vec<String>),
    /// These branches have all ended.
    Join(Vec<String>),
    /// Something happened to the timer of a WAIT or a deadline.
    Timer {
        /// The timer's name, which differs from those of the branch's other running timers.
        name: String,
        /// What happened.
        change: TimerEvent,
    },
    /// Something that helps to understand the records around it.
    Note(String),
    /// Something about the element that a person must look into, because the runner cannot know it.
    Doubt(String),
    /// The case ended.
    Verdict(Judgement),
    /// The process ended normally.
    End {
        /// When, in the format of RFC 3339.
        time: String,
        /// The reason, if it did not run every case.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stopped: Option<String>,
    },
}

/// What happens to a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TimerEvent {
    /// The timer starts, and will run for this many microseconds.
    Set(u64),
    /// The timer is no longer needed.
    Stopped,
    /// Its time is up.
    Expired,
}

/// The first record of a journal: which cases the run has, and where it runs them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// The [`FORMAT`] of the journal.
    pub format: u32,
    /// The release of Specline that began the run.
    pub release: String,
    /// What the user types before a verb: `specline` or `cargo xtask`. It is empty in a journal of release 0.1.
    pub command: String,
    /// When the run began, in the format of RFC 3339.
    pub time: String,
    /// An id that is unique to the run. Only a run on equipment has one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The plans, scripts and folders that the command named, with spaces between them.
    pub input: String,
    /// A digest of the plans and their definitions.
    pub digest: String,
    /// The plans and scripts, in order. If a journal lists none, the reader makes one entry from `input`.
    pub plans: Vec<PlanRecord>,
    /// A description of the target.
    pub target: String,
    /// The command-line options that select the same target again.
    pub options: Vec<String>,
    /// Which shard of the cases this run has, such as `2/3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// A digest of the cases that were selected, in order.
    pub selection: String,
    /// The tests to which the selected cases belong.
    pub tests: Vec<PlannedTest>,
    /// The waivers with which the run began.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
}

impl Header {
    /// What to type before a verb. A journal can come from anywhere, so this returns only one of the two known
    /// commands.
    pub fn command(&self) -> &'static str {
        if self.command == "cargo xtask" { "cargo xtask" } else { "specline" }
    }

    /// The plan that a [`CaseDescription`] or a [`PlannedTest`] names. In a run of one plan, the name is empty.
    pub fn plan(&self, name: &str) -> Option<&PlanRecord> {
        self.plans.iter().find(|plan| name.is_empty() || plan.name == name)
    }
}

/// A plan or script of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanRecord {
    /// The name from [`PlanRecord::name_for`], or the path if another plan of the run has the same name.
    pub name: String,
    /// Its path.
    pub input: String,
    /// A digest of that file and its definitions.
    pub digest: String,
}

impl PlanRecord {
    /// The name of the plan at this path, which is the same in every checkout. It is the path without `.plan`, and
    /// without all up to the last folder named `plans`. So `/lab/plans/sdh/msi.plan` is named `sdh/msi`.
    pub fn name_for(path: &str) -> String {
        let parts: Vec<_> = path.split('/').filter(|&part| part != ".").collect();
        let under_plans = parts.rsplit(|&part| part == "plans").next().filter(|rest| !rest.is_empty());
        let name = under_plans.unwrap_or(&parts).join("/");
        name.strip_suffix(".plan").unwrap_or(&name).to_owned()
    }

    /// The file's name without its extension. A test with no `TEST` line has this name.
    pub fn stem(&self) -> &str {
        Path::new(&self.input).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }
}

/// A test, and how many of its cases a run selected.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedTest {
    /// The name of its plan. It is empty unless the run has several plans.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub plan: String,
    /// Its name.
    pub name: String,
    /// The requirements that it checks.
    pub requirements: Vec<String>,
    /// The word for the encoding of its VALUE lines, unless that is BER.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// How many of its cases are to run.
    pub cases: u64,
    /// If the run is one of several shards or processes, the test's number of cases in all of them together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<u64>,
}

/// A case as the journal describes it, before it runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseDescription {
    /// Its id.
    pub id: String,
    /// The name of its plan. It is empty unless the run has several plans.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub plan: String,
    /// The name of its test.
    pub test: String,
    /// Its triggers.
    pub lines: Vec<TriggerRecord>,
    /// Its test's probe, as a script writes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alive: Option<String>,
    /// In a series, the id of the first case whose changes the element still holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    /// Whether `--confirm` made the case up to test a suspected cause, so that it is not one of the plan's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_experiment: bool,
}

impl CaseDescription {
    /// The case's lines as a script writes them, with the brackets of their blocks.
    pub fn script(&self) -> String {
        self.lines
            .iter()
            .map(|line| format!("{}{}{}", line.before, line.text, line.after))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// A trigger of a case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TriggerRecord {
    /// The line in script notation.
    pub text: String,
    /// Its verb, and its attribute, action, class or type.
    pub subject: String,
    /// The file and line that it comes from.
    pub place: String,
    /// The leaves of its value, each with its dotted path.
    pub leaves: Vec<(String, String)>,
    /// The brackets that a script opens before it, and its indentation.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub before: String,
    /// The brackets that a script closes after it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub after: String,
}

impl TriggerRecord {
    /// The path of the leaf that holds the object's name.
    pub const OBJECT: &str = "AT";
    /// The path of the leaf that says what is wrong with an invalid value.
    pub const INVALID: &str = "INVALID";
}

/// Why a request is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// It is a line of the case.
    Trigger,
    /// To find an object, or to learn whether the element answers.
    Probe,
    /// To learn what a trigger is about to change.
    Save,
    /// To learn what a trigger did.
    Check,
    /// To have events forwarded.
    Forward,
    /// To restore the element.
    Restore,
}

/// A request, a reply or an event.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// A description, with values in value notation.
    pub text: String,
    /// The encodings of the values in it, end to end, in hexadecimal. A device's message is in its test's encoding.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub ber: String,
}

/// A case's verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    /// The case's id.
    pub id: String,
    /// The verdict.
    pub verdict: Verdict,
    /// Why the case did not pass. The first reason decided the verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
    /// The ticket of the waiver that covers the failure. On a pass, the ticket of a waiver that may no longer be
    /// needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket: Option<String>,
    /// How many microseconds the case took, including the restore.
    pub micros: u64,
    /// The lines, counted from 0, that changed the element and met their expectations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<usize>,
    /// The lines that met their expectations only because their attribute already held that value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub idle: Vec<usize>,
    /// If the case failed in a series, the result of trying it again from the starting state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    /// What the case's actions with no TEARDOWN changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aftereffects: Vec<Aftereffect>,
}

/// The second try of a case that failed while the element still held its predecessor's changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    /// The id of the case before it.
    pub predecessor: String,
    /// Whether it failed from the starting state too.
    pub fails_alone: bool,
}

impl fmt::Display for Retry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.fails_alone {
            write!(f, "it fails alone too")
        } else {
            write!(f, "it fails only after case {}", self.predecessor)
        }
    }
}

/// An attribute of an action's object that held another value after the case than before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aftereffect {
    /// The object's name.
    pub object: String,
    /// The attribute's label. Empty if the object as a whole could not be read.
    pub attribute: String,
    /// What it held before, in value notation, or why that is not known.
    pub before: String,
    /// What it held afterwards, in the same form.
    pub after: String,
}

impl fmt::Display for Aftereffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { object, attribute, before, after } = self;
        let of = if attribute.is_empty() { "" } else { " of " };
        write!(f, "{attribute}{of}{object} is now {after}, and was {before}")
    }
}

impl Judgement {
    /// A judgement that has only a verdict and its reasons.
    pub fn new(id: String, verdict: Verdict, reasons: Vec<Reason>) -> Self {
        Self {
            id,
            verdict,
            reasons,
            ticket: None,
            micros: 0,
            shown: vec![],
            idle: vec![],
            retry: None,
            aftereffects: vec![],
        }
    }

    /// The id of the first case of the series, if the earlier cases may be needed to reproduce what went wrong.
    pub fn needed_series<'c>(&self, case: &'c CaseDescription) -> Option<&'c str> {
        let is_known_alone = self.retry.as_ref().is_some_and(|retry| retry.fails_alone);
        case.series.as_deref().filter(|_| !is_known_alone && !matches!(self.verdict, Verdict::Pass | Verdict::Skip))
    }

    /// Describes the reasons, each with the trigger that it is about.
    pub fn explain(&self, case: &CaseDescription) -> String {
        let explain = |reason: &Reason| match reason.step.and_then(|step| case.lines.get(step)) {
            Some(line) => format!("{reason}\n  trigger:  {}\n  from:     {}", line.text, line.place),
            None => reason.to_string(),
        };
        let retry = self.retry.iter().map(|retry| format!("  tried again: {retry}"));
        self.reasons.iter().map(explain).chain(retry).collect::<Vec<_>>().join("\n")
    }
}
