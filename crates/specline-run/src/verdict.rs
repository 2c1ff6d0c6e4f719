//! Verdicts, and the reasons and symptoms that explain them.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The result of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The element did all that was expected.
    Pass,
    /// The element did not do what was expected.
    Fail,
    /// The case failed, and a waiver lists that failure as known.
    Waived,
    /// The case needs something that the object need not have, such as a conditional package.
    Skip,
    /// A SETUP line failed, the object was not found, or events could not be forwarded.
    Blocked,
    /// The case was cut short, or events were dropped, so it proves nothing.
    Inconclusive,
    /// The link or a lab command failed.
    RigError,
    /// The run ended before the case began.
    NotRun,
}

impl Verdict {
    /// Whether a run that has this verdict can still succeed.
    pub fn is_acceptable(self) -> bool {
        matches!(self, Self::Pass | Self::Waived | Self::Skip)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "passed",
            Self::Fail => "failed",
            Self::Waived => "waived",
            Self::Skip => "skipped",
            Self::Blocked => "blocked",
            Self::Inconclusive => "inconclusive",
            Self::RigError => "rig error",
            Self::NotRun => "not run",
        })
    }
}

macro_rules! symptoms {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        /// The kind of a [`Reason`], by which failures are grouped and waived.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Symptom {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Symptom {
            /// Its name in journals and waivers.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What it means, in a few words.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$variant => $meaning,)*
                }
            }
        }
    };
}

symptoms! {
    Refused "refused" "the element refused the trigger",
    Accepted "accepted" "the element accepted what it must refuse",
    WrongError "wrong-error" "the element refused with another error",
    Malformed "malformed" "a value does not conform to its syntax",
    WrongReply "wrong-reply" "the reply is not the expected one",
    WrongValue "wrong-value" "what was read back is not what it should be",
    Unreadable "unreadable" "what must be readable could not be read",
    Late "late" "the answer came too late",
    Deadline "deadline" "a block missed its deadline",
    NoEvent "no-event" "the expected event did not come",
    UnwantedEvent "unwanted-event" "an event came that must not",
    NoReply "no-reply" "the expected reply did not come",
    UnwantedReply "unwanted-reply" "a reply came that must not",
    Dead "dead" "after this message, the device no longer answers the probe",
    Unconfirmed "unconfirmed" "nothing shows that the device received and survived the message",
    NoDevice "no-device" "nothing could answer the message; name a device as the target",
    NotRestored "not-restored" "the element could not be put back as it was",
    AbsentPackage "absent-package" "the object lacks a conditional package",
    AbsentUnit "absent-unit" "the target takes no scopes or no filters",
    WrongSelection "wrong-selection" "a scope or a filter selected the wrong objects",
    OptionalValue "optional-value" "the element does not take a value that the model does not require",
    EventsLost "events-lost" "not every event was seen",
    NoObject "no-object" "the object was not found",
    Unresolved "unresolved" "a reference has no value",
    NoForwarding "no-forwarding" "event forwarding could not be set up",
    Link "link" "the link to the element failed",
    Lab "lab" "the tester or a command of the lab failed",
    Interrupted "interrupted" "the case was cut short",
}

/// One reason why a case did not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    /// The line of the case that the reason is about, counted from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// What went wrong, in one word.
    pub symptom: Symptom,
    /// What was expected.
    pub expected: String,
    /// What was found.
    pub actual: String,
}

impl Reason {
    /// A reason that is about no particular line.
    pub fn new(symptom: Symptom, expected: impl ToString, actual: impl ToString) -> Self {
        Self { step: None, symptom, expected: expected.to_string(), actual: actual.to_string() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  expected: {}\n  actual:   {}", self.symptom.meaning(), self.expected, self.actual)
    }
}

/// How many cases have each verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally(BTreeMap<Verdict, u64>);

impl Tally {
    /// Counts more cases.
    pub fn add(&mut self, verdict: Verdict, cases: u64) {
        if cases > 0 {
            let count = self.0.entry(verdict).or_default();
            *count = count.saturating_add(cases);
        }
    }

    /// How many cases have this verdict.
    pub fn of(&self, verdict: Verdict) -> u64 {
        self.0.get(&verdict).copied().unwrap_or_default()
    }

    /// How many cases there are in all.
    pub fn total(&self) -> u64 {
        self.0.values().copied().fold(0, u64::saturating_add)
    }

    /// Each verdict that any case has, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (Verdict, u64)> {
        self.0.iter().map(|(&verdict, &count)| (verdict, count))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.iter().map(|(verdict, count)| format!("{count} {verdict}")).join(", ");
        f.write_str(if counts.is_empty() { "no cases" } else { &counts })
    }
}
