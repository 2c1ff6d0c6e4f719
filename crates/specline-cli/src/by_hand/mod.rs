//! What `send` and `watch` are made of.

pub(crate) mod completion;
mod history;
pub(crate) mod prompt;
pub(crate) mod sender;

use std::path::PathBuf;

use itertools::Itertools;
use specline_command::{Failure, Home};
use specline_load::{HEADER, LoadedInput};
use specline_source::paths::has_extension;

use crate::verbs::options::DefinitionOptions;

/// The definitions, with any rules and inventory. They are named directly, or by a plan.
#[derive(clap::Args)]
pub(crate) struct ModelOptions {
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Take the definitions, the rules, the inventory and the encoding from this plan
    #[arg(long, conflicts_with_all = ["used", "fixes"])]
    plan: Option<PathBuf>,
}

impl ModelOptions {
    pub(crate) fn load(self, home: &Home) -> Result<LoadedInput, Failure> {
        if let Some(plan) = &self.plan {
            return specline_command::load(plan);
        }
        let headers = self.definitions.used.iter().filter(|path| has_extension(path, HEADER)).cloned().collect_vec();
        let files = self.definitions.files(home)?;
        // The lines count as a plan in plans/, so they have the lab.toml that is there.
        Ok(specline_command::loader().load_files(&home.join("plans/by-hand"), files, &headers)?)
    }
}
