//! Results go to standard output. Notes, warnings, errors and progress go to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use specline_load::{Observer, SearchProgress};
use specline_plan::Progress;
use specline_source::Diagnostic;

use crate::{Failure, restart};

/// A number with its noun: "1 case", "2 cases", "2 classes".
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let ending = match &*count {
        "1" => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// Writes to standard output and standard error. Colours are dropped where they would not be shown.
pub struct Console;

impl Console {
    /// Standard output, for a verb that streams its results. Taking it forbids a [`restart`].
    pub fn stdout() -> io::Stdout {
        restart::forbid();
        io::stdout()
    }

    /// Writes a line of results to standard output.
    pub fn print(text: impl Display) -> Result<(), Failure> {
        writeln!(Self::stdout(), "{text}").map_err(Failure::of_output)
    }

    /// Writes a result that has colours.
    pub fn print_styled(text: impl Display) -> Result<(), Failure> {
        restart::forbid();
        writeln!(anstream::stdout(), "{text}").map_err(Failure::of_output)
    }

    /// Writes a line to standard error. While a [`restart`] is possible, the line is held back.
    pub fn say(text: impl Display) {
        if let Some(line) = restart::hold_back(format!("{text}\n")) {
            write_to_stderr(&line);
        }
    }

    /// Shows each problem in its source line.
    pub fn problems<'a>(problems: impl IntoIterator<Item = &'a Diagnostic>) {
        for problem in problems {
            Self::say(format_args!("{}\n", problem.render(true)));
        }
    }

    /// Says why a command did not succeed.
    pub fn failure(failure: &Failure) {
        match failure {
            Failure::Problems(problems) => Self::problems(&Diagnostic::merge_repeats(problems)),
            Failure::OutputClosed => {}
            other => Self::say(format_args!("\x1B[1;91merror\x1B[0m: {other}")),
        }
    }
}

/// Errors are ignored, so that the work goes on if standard error is closed.
pub(crate) fn write_to_stderr(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

impl Observer for Console {
    fn warn(&self, warnings: &[Diagnostic]) {
        Self::problems(warnings);
    }

    fn note(&self, note: &str) {
        Self::say(format_args!("note: {note}"));
    }

    fn begin_search(&self) -> SearchProgress {
        let mut display = SearchDisplay::default();
        Box::new(move |test, progress| display.show(test, progress))
    }
}

/// Shows the progress of a long search for a covering suite. A terminal gets a bar, and a log gets a line every 10%.
#[derive(Default)]
struct SearchDisplay {
    bar: Option<ProgressBar>,
    tenth: u64,
}

impl SearchDisplay {
    /// A search with a smaller budget of steps ends too soon to need lines in a log.
    const LEAST_LOGGED_BUDGET: u64 = 1_000_000_000;

    fn show(&mut self, test: &str, Progress { spent, budget, rows }: Progress) {
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is valid");
            ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        let message = format!("{test}: {} so far", counted(rows, "case"));
        let tenth = spent / budget.div_ceil(10).max(1);
        if bar.is_hidden() && budget >= Self::LEAST_LOGGED_BUDGET && tenth != self.tenth {
            Console::say(format_args!("{message}, at {tenth}0% of the effort"));
        }
        self.tenth = tenth;
        bar.set_length(budget);
        bar.set_position(spent);
        bar.set_message(message);
    }
}
