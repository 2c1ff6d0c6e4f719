//! Results go to standard output, and all that is said about them to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use specline_plan::Progress;
use specline_source::Diagnostic;

use crate::Failure;

/// A number with its noun: "1 case", "2 cases".
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!(
        "{count} {noun}{}",
        if count == "1" {
            ""
        } else if noun.ends_with('s') {
            "es"
        } else {
            "s"
        }
    )
}

/// Shows a long search for a covering suite: as a bar on a terminal, else as a line for each tenth of the way.
#[derive(Default)]
pub(crate) struct Search {
    bar: Option<ProgressBar>,
    tenth: u64,
}

impl Search {
    /// A search with a smaller budget is over before anyone could wonder.
    const LEAST_LOGGED: u64 = 1_000_000_000;

    pub(crate) fn show(&mut self, test: &str, Progress { spent, budget, rows }: Progress) {
        let style = || {
            ProgressStyle::with_template("{msg} {wide_bar} {percent}%").unwrap_or_else(|_| ProgressStyle::default_bar())
        };
        let bar = self
            .bar
            .get_or_insert_with(|| ProgressBar::no_length().with_style(style()).with_finish(ProgressFinish::AndClear));
        let (message, tenth) =
            (format!("{test}: {} so far", counted(rows, "case")), spent / budget.div_ceil(10).max(1));
        if bar.is_hidden() && budget >= Self::LEAST_LOGGED && std::mem::replace(&mut self.tenth, tenth) != tenth {
            Console::say(format_args!("{message}, at {}0% of the effort", tenth));
        }
        bar.set_length(budget);
        bar.set_position(spent);
        bar.set_message(message);
    }
}

/// The two standard streams. Colours are dropped where they would not be shown.
pub(crate) struct Console;

impl Console {
    /// Writes a result.
    pub(crate) fn print(text: impl Display) -> Result<(), Failure> {
        writeln!(io::stdout(), "{text}").map_err(Failure::of_output)
    }

    /// Writes a result that has colours.
    pub(crate) fn print_styled(text: impl Display) -> Result<(), Failure> {
        writeln!(anstream::stdout(), "{text}").map_err(Failure::of_output)
    }

    /// Says something. If nobody listens, the work goes on.
    pub(crate) fn say(text: impl Display) {
        let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
    }

    pub(crate) fn problems<'a>(problems: impl IntoIterator<Item = &'a Diagnostic>) {
        problems.into_iter().for_each(|problem| Self::say(format_args!("{}\n", problem.render(true))));
    }

    pub(crate) fn failure(failure: &Failure) {
        match failure {
            Failure::Problems(problems) => Self::problems(problems),
            Failure::OutputClosed => {}
            other => Self::say(format_args!("\x1B[1;91merror\x1B[0m: {other}")),
        }
    }
}
