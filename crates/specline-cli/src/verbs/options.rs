//! Options that several verbs take.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use specline_command::{Failure, Home};
use specline_element::Inventory;
use specline_lab::Risks;
use specline_load::{Files, HEADER, RULES};
use specline_runtime::target::TargetChoice;
use specline_source::paths::{has_extension, tidy};
use specline_source::{Dialect, Disk, Phrase, SourceFile};

/// The tokens of a name on the command line.
pub(crate) fn argument(text: &str) -> Phrase {
    Phrase::lex(&SourceFile::new("(command line)", text), Dialect::Plan)
}

/// Prints what `--json` asks for.
pub(crate) fn print_json(result: &impl serde::Serialize) -> Result<(), Failure> {
    let text = serde_json::to_string_pretty(result).map_err(|error| Failure::of_output(error.into()))?;
    specline_command::Console::print(text)
}

/// The definitions, for a verb that has no plan to name them.
#[derive(Args)]
pub(crate) struct DefinitionOptions {
    /// A file or folder of definitions, or a header that names them [default: gdmo]
    #[arg(long = "use", value_name = "PATH")]
    pub used: Vec<PathBuf>,
    /// A file whose definitions add to or replace those
    #[arg(long = "fix", value_name = "FILE")]
    pub fixes: Vec<PathBuf>,
}

impl DefinitionOptions {
    pub(crate) fn files(&self, home: &Home) -> Result<Files, Failure> {
        let mut used = vec![];
        let mut fixes = vec![];
        for path in &self.used {
            if has_extension(path, HEADER) {
                let named = Files::of_header(&Disk, path)?;
                used.extend(named.definitions.into_iter().chain(named.rules).chain(named.inventory));
                fixes.extend(named.fixes);
            } else {
                used.push(path.clone());
            }
        }
        fixes.extend_from_slice(&self.fixes);
        let (rules, mut used): (Vec<_>, Vec<_>) = used.into_iter().partition(|path| has_extension(path, RULES));
        let inventories = used.extract_if(.., |path| has_extension(path, Inventory::EXTENSION)).unique();
        let inventory =
            inventories.at_most_one().map_err(|_| Failure::BadInput("only one inventory can be used".into()))?;
        let definitions = if used.is_empty() { vec![home.join("gdmo")] } else { used };
        match definitions.iter().chain(&self.fixes).chain(&rules).find(|path| !path.exists()) {
            Some(missing) => {
                Err(Failure::BadInput(format!("there is no {}; name the definitions with --use", missing.display())))
            }
            None => Ok(Files {
                definitions: definitions.iter().map(|path| tidy(path)).collect(),
                fixes: fixes.iter().map(|path| tidy(path)).collect(),
                rules,
                inventory,
            }),
        }
    }
}

/// Where the user wants the triggers to go.
#[derive(Args)]
pub(crate) struct TargetOptions {
    /// A name in plans/lab.toml, or an address with cmip://, tcp:// or udp:// [default: the built-in simulator]
    #[arg(long, value_name = "TARGET")]
    target: Option<String>,
    /// Consent to what cannot be undone: action, create, delete, invalid, unreadable, value
    #[arg(long, value_name = "KINDS")]
    allow: Vec<Risks>,
    /// A fault for the simulator, such as "ignore SET connectionChoice"
    #[arg(long = "fault", value_name = "FAULT")]
    faults: Vec<String>,
    /// The file of targets [default: lab.toml beside the plan, else plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
}

impl TargetOptions {
    pub(crate) fn choice(&self) -> TargetChoice {
        let Self { target, allow, faults, lab } = self;
        TargetChoice {
            target: target.clone(),
            allow: allow.clone(),
            faults: faults.clone(),
            lab: lab.clone(),
            mutant: None,
        }
    }
}
