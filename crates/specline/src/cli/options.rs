//! Options that several verbs take.

use std::path::PathBuf;

use clap::Args;
use specline_plan::Effort;
use specline_source::{Dialect, Phrase, SourceFile};

use super::Home;
use crate::Failure;
use crate::files::{Files, RULES, has_extension, tidy};

/// How hard to look for a small covering suite.
#[derive(Args, Clone, Copy)]
pub(crate) struct EffortOption {
    /// How hard to search for a small covering suite: low, default, high, or a number of steps
    #[arg(long, value_parser = effort, default_value = "default")]
    pub effort: Effort,
}

fn effort(text: &str) -> Result<Effort, &'static str> {
    match text {
        "low" => Ok(Effort::Low),
        "default" => Ok(Effort::Default),
        "high" => Ok(Effort::High),
        steps => steps.parse().map(Effort::Steps).map_err(|_| "write low, default, high, or a number of steps"),
    }
}

/// The tokens of a name on the command line.
pub(crate) fn argument(text: &str) -> Phrase {
    Phrase::lex(&SourceFile::new("(command line)", text), Dialect::Plan)
}

/// The definitions, for a verb that has no plan to name them.
#[derive(Args)]
pub(crate) struct DefinitionOptions {
    /// A file or folder of definitions [default: gdmo]
    #[arg(long = "use", value_name = "PATH")]
    pub used: Vec<PathBuf>,
    /// A file whose definitions add to or replace those
    #[arg(long = "fix", value_name = "FILE")]
    pub fixes: Vec<PathBuf>,
}

impl DefinitionOptions {
    pub(crate) fn files(&self, home: &Home) -> Result<Files, Failure> {
        let (rules, used): (Vec<_>, Vec<_>) = self.used.iter().cloned().partition(|path| has_extension(path, RULES));
        let definitions = if used.is_empty() { vec![home.join("gdmo")?] } else { used };
        match definitions.iter().chain(&self.fixes).chain(&rules).find(|path| !path.exists()) {
            Some(missing) => {
                Err(Failure::BadInput(format!("there is no {}; name the definitions with --use", missing.display())))
            }
            None => Ok(Files {
                definitions: definitions.iter().map(|path| tidy(path)).collect(),
                fixes: self.fixes.iter().map(|path| tidy(path)).collect(),
                rules,
                inventory: None,
            }),
        }
    }
}
