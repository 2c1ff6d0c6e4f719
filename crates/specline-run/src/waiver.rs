//! Waivers: known faults that have a ticket, and do not fail a run.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::record::{CaseDescription, Judgement};
use crate::{Reason, Symptom, Verdict};

/// A known fault. It covers a failure only if all the keys that it has match.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// Where the fault is tracked.
    pub ticket: String,
    /// The symptom of the fault.
    pub symptom: Symptom,
    /// The test in which the fault shows.
    pub test: Option<String>,
    /// The ids of the cases in which the fault shows.
    pub cases: Option<Vec<String>>,
    /// Text that the failing trigger must contain, as whole words and values.
    pub trigger: Option<String>,
    /// Text that the actual result must contain, as whole words and values.
    pub actual: Option<String>,
}

impl Waiver {
    /// Whether the waiver matches this case and its line at `step`, or any of its lines for `None`. The symptom and the
    /// actual result are not compared.
    pub fn is_about(&self, case: &CaseDescription, step: Option<usize>) -> bool {
        let mut lines = case.lines.iter().enumerate().filter(|(index, _)| step.is_none_or(|step| step == *index));
        self.test.as_ref().is_none_or(|test| *test == case.test)
            && self.cases.as_ref().is_none_or(|ids| ids.contains(&case.id))
            && self.trigger.as_ref().is_none_or(|part| lines.any(|(_, line)| contains_whole_words(&line.text, part)))
    }

    /// Whether the symptom can be waived at all. A rig error cannot, and nor can an element that is left changed.
    fn can_waive(&self) -> bool {
        !matches!(self.symptom, Symptom::NotRestored | Symptom::Link | Symptom::Lab)
    }

    /// Whether this reason for a failure is the known fault.
    pub fn covers(&self, case: &CaseDescription, reason: &Reason) -> bool {
        self.symptom == reason.symptom
            && self.can_waive()
            && self.is_about(case, reason.step)
            && self.actual.as_ref().is_none_or(|part| contains_whole_words(&reason.actual, part))
    }

    /// Describes the waiver's keys, other than its ticket.
    pub fn keys(&self) -> impl fmt::Display {
        let keys = [
            Some(self.symptom.name().to_owned()),
            self.test.as_ref().map(|test| format!("test {test}")),
            self.cases.as_ref().map(|ids| format!("case ids: {}", ids.len())),
            self.trigger.as_ref().map(|part| format!("trigger `{part}`")),
            self.actual.as_ref().map(|part| format!("actual `{part}`")),
        ];
        keys.into_iter().flatten().join(", ")
    }
}

/// Whether `text` contains `part` as whole words and values. So `sN 1` is in `{ sN 1 }`, but not in `{ sN 10 }`. Any
/// run of white space equals any other.
fn contains_whole_words(text: &str, part: &str) -> bool {
    let [text, part] = [text, part].map(|own| own.split_whitespace().join(" "));
    let is_boundary = |index: usize| !is_inside_a_word(&text[..index], &text[index..]);
    let mut starts = text.char_indices().map(|(index, _)| index).filter(|&index| text[index..].starts_with(&part));
    part.is_empty() || starts.any(|start| is_boundary(start) && is_boundary(start + part.len()))
}

/// Whether the place between these two texts is inside a word or a value, such as `line10`, `vc-4`, `-1` or `1.5`.
fn is_inside_a_word(before: &str, after: &str) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let is_digit = |c: Option<char>| c.is_some_and(|c| c.is_ascii_digit());
    let (mut before, mut after) = (before.chars().rev(), after.chars());
    match (before.next(), after.next()) {
        (Some('.'), right) => is_digit(right) && is_digit(before.next()),
        (left, Some('.')) => is_digit(left) && is_digit(after.next()),
        // Inside a string, two quotation marks stand for one.
        (Some('"'), Some('"')) => true,
        (Some(left), Some(right)) => is_letter(left) && is_letter(right),
        _ => false,
    }
}

impl Judgement {
    /// Waives a failure if waivers cover all its reasons. A pass gets the ticket of a waiver that expected it to fail.
    pub(crate) fn waive(&mut self, case: &CaseDescription, waivers: &[Waiver]) {
        let covering = |reason| waivers.iter().find(|waiver| waiver.covers(case, reason));
        let waiver = match self.verdict {
            Verdict::Pass => waivers.iter().find(|waiver| waiver.can_waive() && waiver.is_about(case, None)),
            Verdict::Fail if self.reasons.iter().all(|reason| covering(reason).is_some()) => {
                self.verdict = Verdict::Waived;
                self.reasons.first().and_then(covering)
            }
            _ => None,
        };
        self.ticket = waiver.map(|waiver| waiver.ticket.clone());
    }
}
