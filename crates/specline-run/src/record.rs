//! The records of a journal. docs/running.md describes them for other programs to read.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Debt, Reason, Verdict, Waiver};

/// The version of the format. It changes when a reader of the old one would misread the new.
pub const FORMAT: u32 = 1;

/// One thing that happened in a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    /// The run began. This is the first record.
    Run(Header),
    /// Here the journal could not be written, and the element was put back without it.
    Gap {},
    /// A later process took it up.
    Resume {
        /// When, as RFC 3339 writes it.
        time: String,
    },
    /// Experiments bore a cause out.
    Confirmed {
        /// The cause, as reports name it.
        cause: String,
        /// The fewest lines of a script that were seen to fail for it.
        shortest: Vec<String>,
    },
    /// A case began.
    Case(Heading),
    /// Something is about to be changed, and must be put back.
    Owed {
        /// What the record that settles it will call it.
        number: u64,
        /// What must be done.
        debt: Debt,
    },
    /// A debt is paid, or turned out not to be due.
    Settled {
        /// Which.
        number: u64,
    },
    /// A request is about to be sent. Without a reply as the next message of its branch, its outcome is unknown.
    Send {
        /// Why.
        purpose: Purpose,
        /// The request.
        message: Message,
    },
    /// The element answered. Each linked reply from one object has a record of its own.
    Reply {
        /// After how many microseconds.
        micros: u64,
        /// The answer.
        message: Message,
    },
    /// The element reported an event.
    Event(Message),
    /// The records that follow are those of this branch, such as `2.1`; or with no name, the case's own again.
    Branch(String),
    /// These branches begin.
    Fork(Vec<String>),
    /// They have all ended.
    Join(Vec<String>),
    /// Something happened to the timer of a WAIT or a deadline.
    Timer {
        /// Tells it from the others that its branch has running.
        name: String,
        /// What.
        change: Timer,
    },
    /// Something that helps to understand the records around it.
    Note(String),
    /// Something about the element that a person must look into, because the runner cannot know it.
    Doubt(String),
    /// The case ended.
    Verdict(Judgement),
    /// The process ended in good order.
    End {
        /// When, as RFC 3339 writes it.
        time: String,
        /// Why it did not run every case.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stopped: Option<String>,
    },
}

/// What happens to a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timer {
    /// It begins, for so many microseconds.
    Set(u64),
    /// It is no longer needed.
    Stopped,
    /// Its time is up.
    Expired,
}

/// What a run is of, and where it is made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// The [`FORMAT`] of the journal.
    pub format: u32,
    /// The release of Specline that began it.
    pub release: String,
    /// What its user types before a verb: `specline` or `cargo xtask`. Release 0.1 left it empty.
    pub command: String,
    /// When, as RFC 3339 writes it.
    pub time: String,
    /// What tells it from every other run. Only a run on equipment has one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The plans, scripts and folders that it was given, with spaces between them.
    pub input: String,
    /// A digest of its plans and their definitions.
    pub digest: String,
    /// Those plans or scripts, in order. A journal's reader supplies the one plan of a journal that lists none.
    pub plans: Vec<Plan>,
    /// Where the cases run, in words.
    pub target: String,
    /// The options that send a case to the same place again.
    pub options: Vec<String>,
    /// Which part of the cases it is of, such as `2/3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// A digest of the cases that were selected, in order.
    pub selection: String,
    /// The tests that those belong to.
    pub tests: Vec<Planned>,
    /// The known faults that it began with.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
}

impl Header {
    /// What to type before a verb. A journal can come from anywhere, so only the two known commands are passed on.
    pub fn command(&self) -> &'static str {
        if self.command == "cargo xtask" { "cargo xtask" } else { "specline" }
    }

    /// The plan that a [`Heading`] or a [`Planned`] test names. In a run of one plan they leave the name out.
    pub fn plan(&self, name: &str) -> Option<&Plan> {
        self.plans.iter().find(|plan| name.is_empty() || plan.name == name)
    }
}

/// A plan or script of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// What [`Plan::name_for`] gives, or its path if another of the run has that name too.
    pub name: String,
    /// Its path.
    pub input: String,
    /// A digest of that file and its definitions.
    pub digest: String,
}

impl Plan {
    /// The name by which runs in any checkout know the plan at this path: what follows the folder `plans`, if it is
    /// under one, without the extension `.plan`.
    pub fn name_for(path: &str) -> String {
        let parts: Vec<_> = path.split('/').filter(|&part| part != ".").collect();
        let name =
            parts.rsplit(|&part| part == "plans").next().filter(|rest| !rest.is_empty()).unwrap_or(&parts).join("/");
        name.strip_suffix(".plan").unwrap_or(&name).to_owned()
    }

    /// The name of its test that has no `TEST` line.
    pub fn stem(&self) -> &str {
        Path::new(&self.input).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }
}

/// A test, as far as a run is to cover it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Planned {
    /// The name of its plan, in a run of several.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub plan: String,
    /// Its name.
    pub name: String,
    /// The requirements that it checks.
    pub requirements: Vec<String>,
    /// How many of its cases are to run.
    pub cases: u64,
    /// Where the run is one of several shards or processes, how many cases they have together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<u64>,
}

/// A case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading {
    /// Its id.
    pub id: String,
    /// The name of its plan, in a run of several.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub plan: String,
    /// The name of its test.
    pub test: String,
    /// Its triggers.
    pub lines: Vec<Line>,
    /// If it began with the changes of the cases before it, the id of the first of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    /// Whether it is not one of the plan's, but is made up to test a suspected cause.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_experiment: bool,
}

impl Heading {
    /// Its lines as a script writes them, in their blocks.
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
pub struct Line {
    /// As a script writes it.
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
    /// The brackets that it closes after it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub after: String,
}

impl Line {
    /// The path of the leaf that holds the object's name.
    pub const OBJECT: &str = "AT";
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
    /// To put the element back as it was.
    Restore,
}

/// What crossed the link.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// In words and value notation.
    pub text: String,
    /// The encodings of the values in it, end to end, in hexadecimal.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub ber: String,
}

/// A case's verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    /// The case's id.
    pub id: String,
    /// What became of it.
    pub verdict: Verdict,
    /// Why, the first reason being the one that decided.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
    /// The ticket under which its failure is waived. On a pass, a waiver that may no longer be needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket: Option<String>,
    /// How many microseconds it took, with putting the element back.
    pub micros: u64,
    /// The lines, from 0, that changed the element and met their expectations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<usize>,
    /// The lines that met theirs only because their attribute held that value already.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub idle: Vec<usize>,
    /// If it failed right after another case, what came of trying it again from the starting state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    /// What differed afterwards, where it had an action and no TEARDOWN.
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
        match self.fails_alone {
            true => write!(f, "it fails alone too"),
            false => write!(f, "it fails only after case {}", self.predecessor),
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
    /// The same for afterwards.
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
    /// A verdict with nothing more to say than its reasons.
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

    /// If it may take the cases before this one to repeat what went wrong, the id of the first of those.
    pub fn needed_series<'c>(&self, case: &'c Heading) -> Option<&'c str> {
        let is_known_alone = self.retry.as_ref().is_some_and(|retry| retry.fails_alone);
        case.series.as_deref().filter(|_| !is_known_alone && !matches!(self.verdict, Verdict::Pass | Verdict::Skip))
    }

    /// Its reasons in words, each after the trigger that it is about.
    pub fn explain(&self, case: &Heading) -> String {
        let explain = |reason: &Reason| match reason.step.and_then(|step| case.lines.get(step)) {
            Some(line) => format!("{reason}\n  trigger:  {}\n  from:     {}", line.text, line.place),
            None => reason.to_string(),
        };
        let retry = self.retry.iter().map(|retry| format!("  tried again: {retry}"));
        self.reasons.iter().map(explain).chain(retry).collect::<Vec<_>>().join("\n")
    }
}
