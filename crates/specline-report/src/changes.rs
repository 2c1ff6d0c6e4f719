//! Tracks which lines of a test were seen to change the element.
//!
//! A line that never changed anything is called idle. An example is a SET to the value that the attribute already has.
//! Its passes prove nothing, because an element that ignores the line would pass too.

use std::fmt;

use indexmap::IndexMap;
use specline_run::Verdict;
use specline_run::record::{CaseDescription, Judgement};

/// Which lines of one test have changed the element, in all its cases so far.
#[derive(Debug, Default)]
pub struct ChangeTracker {
    /// The key is a line's verb and name, and the number of earlier lines in its case with the same verb and name. The
    /// value becomes `None` once the line has changed something or failed.
    lines: IndexMap<(String, usize), Option<IdleLine>>,
}

/// A line that changed nothing in any of its cases.
#[derive(Clone, Debug)]
pub struct IdleLine {
    /// The name of the line's test.
    pub test: String,
    /// Its verb and attribute.
    pub subject: String,
    /// The file and line that it comes from.
    pub place: String,
    /// How many cases it was in.
    pub cases: u64,
}

impl ChangeTracker {
    /// Records a case of the test.
    pub fn add(&mut self, case: &CaseDescription, judgement: &Judgement) {
        let key = |index: usize| {
            let subject = &case.lines.get(index)?.subject;
            Some((subject.clone(), case.lines[..index].iter().filter(|line| line.subject == *subject).count()))
        };
        // A line that failed has found a fault, so it is not idle.
        let has_failed = matches!(judgement.verdict, Verdict::Fail | Verdict::Waived);
        let failed = judgement.reasons.first().and_then(|reason| reason.step).filter(|_| has_failed);
        for key in judgement.shown.iter().copied().chain(failed).filter_map(key) {
            self.lines.insert(key, None);
        }
        for (index, key) in judgement.idle.iter().filter_map(|&index| Some((index, key(index)?))) {
            let line = &case.lines[index];
            let first = || {
                Some(IdleLine {
                    test: case.test.clone(),
                    subject: line.subject.clone(),
                    place: line.place.clone(),
                    cases: 0,
                })
            };
            if let Some(idle) = self.lines.entry(key).or_insert_with(first) {
                idle.cases += 1;
            }
        }
    }

    /// The lines that changed nothing in any of their cases.
    pub fn idle_lines(&self) -> impl Iterator<Item = &IdleLine> {
        self.lines.values().flatten()
    }

    /// Whether the test has lines that should change the element, and all of them are idle.
    pub fn show_nothing(&self) -> bool {
        !self.lines.is_empty() && self.lines.values().all(Option::is_some)
    }
}

impl IdleLine {
    /// Says why the line changed nothing, and how to fix the plan.
    pub fn advice(&self) -> &'static str {
        match self.subject.split(' ').next() {
            Some("RESET") => "the attribute was at its default already; SET another value before it",
            Some("ADD") => "the set had those members already; REMOVE them before it, or add others",
            Some("REMOVE") => "the set did not have those members; ADD them before it",
            _ => "the attribute held that value already; give the line two values, or SET another before it",
        }
    }
}

impl fmt::Display for IdleLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { test, subject, place, cases } = self;
        let cases = if *cases == 1 { "its only case".into() } else { format!("any of its {cases} cases") };
        write!(f, "{place}: in test {test}, {subject} changed nothing in {cases}: {}", self.advice())
    }
}
