//! Which lines of a test were seen to change the element. One that changed nothing would pass on an element that
//! ignores it.

use std::fmt;

use indexmap::IndexMap;
use specline_run::Verdict;
use specline_run::record::{CaseDescription, Judgement};

/// What the changes of one test have shown, over all of its cases so far.
#[derive(Debug, Default)]
pub struct Changes {
    /// A line is known by its verb and name, and by how many lines before it in its case have the same.
    /// Its entry is empty once it has shown something.
    lines: IndexMap<(String, usize), Option<IdleLine>>,
}

/// A line that changed nothing in any of its cases.
#[derive(Clone, Debug)]
pub struct IdleLine {
    /// Its test.
    pub test: String,
    /// Its verb and attribute.
    pub subject: String,
    /// The file and line that it comes from.
    pub place: String,
    /// How many cases it was in.
    pub cases: u64,
}

impl Changes {
    /// Takes a case of the test.
    pub fn add(&mut self, case: &CaseDescription, judgement: &Judgement) {
        let key = |index: usize| {
            let subject = &case.lines.get(index)?.subject;
            Some((subject.clone(), case.lines[..index].iter().filter(|line| line.subject == *subject).count()))
        };
        // A line that fails has shown what it is there to show.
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

    /// Whether the test has changes, and none of them showed anything.
    pub fn show_nothing(&self) -> bool {
        !self.lines.is_empty() && self.lines.values().all(Option::is_some)
    }
}

impl IdleLine {
    /// How to make it show something.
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
