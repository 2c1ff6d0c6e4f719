//! Known faults, which fail no run while they have a ticket.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::record::{Heading, Judgement};
use crate::{Reason, Symptom, Verdict};

/// A known fault. It covers a failure only if every part that it has fits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// Where the fault is tracked.
    pub ticket: String,
    /// How it shows.
    pub symptom: Symptom,
    /// The test in which it shows.
    pub test: Option<String>,
    /// The ids of the cases in which it shows.
    pub cases: Option<Vec<String>>,
    /// Whole words and values that the failing trigger holds.
    pub trigger: Option<String>,
    /// Whole words and values that the actual result holds.
    pub actual: Option<String>,
}

impl Waiver {
    /// Whether it names this case, and the line at `step` or else any line. The verdict does not matter.
    pub fn is_about(&self, case: &Heading, step: Option<usize>) -> bool {
        let mut lines = case.lines.iter().enumerate().filter(|(index, _)| step.is_none_or(|step| step == *index));
        self.test.as_ref().is_none_or(|test| *test == case.test)
            && self.cases.as_ref().is_none_or(|ids| ids.contains(&case.id))
            && self.trigger.as_ref().is_none_or(|part| lines.any(|(_, line)| holds_whole(&line.text, part)))
    }

    /// No ticket excuses a rig error, or an element that is left changed.
    fn can_waive(&self) -> bool {
        !matches!(self.symptom, Symptom::NotRestored | Symptom::Link | Symptom::Lab)
    }

    /// Whether this reason for a failure is the known fault.
    pub fn covers(&self, case: &Heading, reason: &Reason) -> bool {
        self.symptom == reason.symptom
            && self.can_waive()
            && self.is_about(case, reason.step)
            && self.actual.as_ref().is_none_or(|part| holds_whole(&reason.actual, part))
    }

    /// Its keys other than the ticket, in words.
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

/// Whether `part` is in `text` without cutting a word or a value. Any run of white space equals any other.
fn holds_whole(text: &str, part: &str) -> bool {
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
    /// Waives a failure if all its reasons are known. A pass gets the ticket under which it was expected to fail.
    pub(crate) fn waive(&mut self, case: &Heading, waivers: &[Waiver]) {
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

#[cfg(test)]
mod tests {
    use super::holds_whole;

    #[test]
    fn a_part_of_a_word_or_value_does_not_match() {
        for (text, part) in [
            ("{ sN 10 }", "sN 1"),
            ("{ tsN 1 }", "sN 1"),
            ("(-1)", "1"),
            ("(1.5)", "1"),
            ("(1.5)", "5"),
            ("(1.5)", "1."),
            ("(\"line10\")", "line1"),
            ("(\"line1-b\")", "line1"),
            ("(\"a\"\"b\")", "\"a\""),
            ("AT /unitId=10 (1)", "/unitId=1"),
            ("(unlocked)", "locked"),
            ("(\"é1\")", "1"),
        ] {
            assert!(!holds_whole(text, part), "{part} in {text}");
        }
    }

    #[test]
    fn whole_words_and_values_match_with_any_white_space() {
        for (text, part) in [
            ("{ sN 10, sN 1 }", "sN 1"),
            ("{ sN 1, inst 2 }", " sN\t 1,\n inst "),
            ("{ 11 1 1 }", "1 1"),
            ("(-1)", "-1"),
            ("(1.5)", "(1.5)"),
            ("it was 1.", "1"),
            ("(c.REPLY.xCon)", "xCon"),
            ("AT /shelfId=1/unitId=1 (2)", "unitId=1"),
            ("", ""),
        ] {
            assert!(holds_whole(text, part), "{part} in {text}");
        }
    }
}
