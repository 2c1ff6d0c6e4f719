//! Collects the verdicts of one test function's cases, and turns them into the function's outcome.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use itertools::Itertools;
use specline_command::{Console, Failure, counted};
use specline_report::printable;
use specline_run::{Conclusion, Halt, Verdict};

use super::{Loaded, Suite, stale};
use crate::{explain, shows_nothing};

/// How many failures of a batch are given in full. The others are only named.
const MOST_EXPLAINED: usize = 10;

/// The results of the cases of one test function.
pub(super) struct CaseResults<'s> {
    suite: &'s Suite,
    /// Where the cases ran, in words.
    pub place: String,
    /// Whether any case sent a request.
    pub involves_element: bool,
    /// The plan's tests that these cases belong to. Each has the number of its cases that the process had run when this
    /// function last ran one.
    tests: BTreeMap<String, u64>,
    cases: u64,
    /// The first failures, in full.
    explained: Vec<String>,
    /// A line for each further failure.
    named: Vec<String>,
}

impl<'s> CaseResults<'s> {
    pub(super) fn new(suite: &'s Suite, place: String) -> Self {
        Self {
            suite,
            place,
            involves_element: false,
            tests: BTreeMap::new(),
            cases: 0,
            explained: vec![],
            named: vec![],
        }
    }

    /// Records a case, and returns why the run must halt, if it must.
    pub(super) fn add(&mut self, Conclusion { case, judgement, halt }: Conclusion) -> Option<Halt> {
        self.cases += 1;
        let mut seen = self.suite.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let (count, changes) = seen.entry(case.test.clone()).or_default();
        *count += 1;
        changes.add(&case, &judgement);
        self.tests.insert(case.test.clone(), *count);
        drop(seen);
        for effect in &judgement.aftereffects {
            // The test harness hides what a passing test prints, but it does not capture the console.
            Console::say(printable(&format!("warning: after case {} of test {}, {effect}", case.id, case.test)));
        }
        let explanation = || explain(&case, &judgement, &self.place);
        match judgement.verdict {
            Verdict::Pass => {}
            // The test harness has no way to skip a test that has begun.
            Verdict::Skip => println!("{}", explanation()),
            _ if self.explained.len() < MOST_EXPLAINED => {
                let lines = case.script().lines().map(|line| format!("\n    {line}")).join("");
                self.explained.push(format!("{}\n  the whole case:{lines}", explanation()));
            }
            verdict => self.named.push(format!("\ncase {} of test {}: {verdict}", case.id, case.test)),
        }
        halt
    }

    /// Fails if this function ran the last case of a test, and none of that test's changes had a visible effect.
    fn check_evidence(&self, loaded: &Loaded) -> Result<(), Failure> {
        let seen = self.suite.seen.lock().unwrap_or_else(PoisonError::into_inner);
        for (test, &count) in &self.tests {
            let Some((_, changes)) = seen.get(test).filter(|(_, changes)| changes.show_nothing()) else { continue };
            if self.suite.sizes(loaded)?.get(test) == Some(&count) {
                let failure = shows_nothing([test.as_str()].into_iter());
                return Err(Failure::Failed(format!("{failure}\n{}", changes.idle_lines().join("\n"))));
            }
        }
        Ok(())
    }

    /// The outcome of the test function, which should have run `due` cases.
    pub(super) fn verdict(self, loaded: &Loaded, due: u64) -> Result<(), Failure> {
        let input = &loaded.input;
        let failed = self.explained.len() + self.named.len();
        let cases = counted(self.cases, "case");
        if self.cases < due {
            return Err(stale(&format!("found {cases} where there should be {due}"), input, " --force"));
        } else if failed == 0 {
            println!("{cases} ran on {}", self.place);
            return self.check_evidence(loaded);
        }
        let total = if self.cases > 1 { format!("\n\n{failed} of {cases} did not pass") } else { String::new() };
        Err(Failure::Failed(format!("{}{}{total}", self.explained.join("\n\n"), self.named.concat())))
    }
}
