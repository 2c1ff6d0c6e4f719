//! Shows a run as it goes: a bar on a terminal, else plain lines.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use specline_command::Console;
use specline_report::printable;
use specline_run::record::{CaseDescription, Judgement};
use specline_run::{Conclusion, Symptom, Tally, Verdict};
use specline_runtime::explain;

/// How many cases of one kind are explained. Later ones are only counted.
const MOST_ALIKE: u64 = 3;
/// How many cases that go wrong are explained in all.
const MOST_EXPLAINED: u64 = 30;
/// Skipped cases have their own bound, so that they leave room for failures.
const MOST_SKIPS: u64 = 6;
/// Without a terminal, how often a line says how far the run has come.
const LINE_EVERY: Duration = Duration::from_secs(30);

/// A run's progress, on standard error.
pub(crate) struct RunProgress {
    bar: ProgressBar,
    place: String,
    tally: Tally,
    /// How many cases there have been of each kind: the plan, the test, the verdict and the symptom.
    kinds: BTreeMap<(String, String, Verdict, Option<Symptom>), u64>,
    /// How many skipped cases have been explained.
    skips: u64,
    /// How many other cases have been explained.
    others: u64,
    last_line: Instant,
}

impl RunProgress {
    /// Begins to show a run with this many `cases`. Those in `tally` are done already.
    pub(crate) fn new(cases: u64, tally: Tally, place: String) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left: {wide_msg}");
        let bar = ProgressBar::new(cases).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let bar = bar.with_position(tally.total()).with_finish(ProgressFinish::AndClear);
        bar.reset_eta();
        Self { bar, place, tally, kinds: BTreeMap::new(), skips: 0, others: 0, last_line: Instant::now() }
    }

    pub(crate) fn show(&mut self, Conclusion { case, judgement, .. }: &Conclusion) {
        self.tally.add(judgement.verdict, 1);
        self.bar.inc(1);
        if let Some(text) = self.news(case, judgement) {
            self.bar.suspend(|| Console::say(text));
        }
        if !self.bar.is_hidden() {
            self.bar.set_message(self.tally.to_string());
        } else if self.last_line.elapsed() >= LINE_EVERY {
            self.last_line = Instant::now();
            let done = self.bar.position();
            let all = self.bar.length().unwrap_or_default();
            Console::say(format_args!("{done} of {all}, {} left: {}", HumanDuration(self.bar.eta()), self.tally));
        }
    }

    /// The message for a case, if any: its explanation, or a note that such cases are only counted from now on.
    fn news(&mut self, case: &CaseDescription, judgement: &Judgement) -> Option<String> {
        let verdict = judgement.verdict;
        let (explained, most, what) = match verdict {
            Verdict::Pass | Verdict::Waived => return None,
            Verdict::Skip => (&mut self.skips, MOST_SKIPS, "skipped cases"),
            _ => (&mut self.others, MOST_EXPLAINED, "cases that go wrong"),
        };
        if *explained > most {
            return None;
        }
        let symptom = judgement.reasons.first().map(|reason| reason.symptom);
        let alike = self.kinds.entry((case.plan.clone(), case.test.clone(), verdict, symptom)).or_default();
        *alike += 1;
        let plan = if case.plan.is_empty() { String::new() } else { printable(&format!("in plan {}, ", case.plan)) };
        if *alike > MOST_ALIKE {
            let symptom = symptom.map(|symptom| format!(", {}", symptom.name())).unwrap_or_default();
            let note = || {
                format!("note: {plan}further such cases of test {} ({verdict}{symptom}) are only counted", case.test)
            };
            return (*alike == MOST_ALIKE + 1).then(|| printable(&note()));
        }
        *explained += 1;
        if *explained > most {
            Some(format!("note: all further {what} are only counted; the report has them"))
        } else {
            Some(format!("{plan}{}", explain(case, judgement, &self.place)))
        }
    }
}
