//! The records of a journal. docs/running.md describes them for other programs to read.

use serde::{Deserialize, Serialize};

use crate::{Debt, Reason, Verdict};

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
    /// When, as RFC 3339 writes it.
    pub time: String,
    /// The path of the plan or script.
    pub input: String,
    /// A digest of that file and its definitions.
    pub digest: String,
    /// Where the cases run, in words.
    pub target: String,
    /// The options that send a case to the same place again.
    pub options: Vec<String>,
    /// A digest of the cases that were selected, in order.
    pub selection: String,
    /// The tests that those belong to.
    pub tests: Vec<Planned>,
}

/// A test, as far as a run is to cover it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Planned {
    /// Its name.
    pub name: String,
    /// The requirements that it checks.
    pub requirements: Vec<String>,
    /// How many of its cases are to run.
    pub cases: u64,
}

/// A case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading {
    /// Its id.
    pub id: String,
    /// The name of its test.
    pub test: String,
    /// Its triggers.
    pub lines: Vec<Line>,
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
}

impl Judgement {
    /// Its reasons in words, each after the trigger that it is about.
    pub fn explain(&self, case: &Heading) -> String {
        let explain = |reason: &Reason| match reason.step.and_then(|step| case.lines.get(step)) {
            Some(line) => format!("{reason}\n  trigger:  {}\n  from:     {}", line.text, line.place),
            None => reason.to_string(),
        };
        self.reasons.iter().map(explain).collect::<Vec<_>>().join("\n")
    }
}
