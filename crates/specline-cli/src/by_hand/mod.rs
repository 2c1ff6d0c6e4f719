//! What `send` and `watch` are made of.

pub(crate) mod completion;
mod history;
pub(crate) mod prompt;
pub(crate) mod sender;

use std::path::{Path, PathBuf};

use specline_command::{Failure, Home};
use specline_element::Inventory;
use specline_load::{Files, LoadedInput};
use specline_source::paths::has_extension;

use crate::verbs::options::DefinitionOptions;

/// The definitions, with any rules and inventory. They are named directly, or by a plan.
#[derive(clap::Args)]
pub(crate) struct ModelOptions {
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Take the definitions, the rules and the inventory from this plan
    #[arg(long, conflicts_with_all = ["used", "fixes"])]
    plan: Option<PathBuf>,
}

impl ModelOptions {
    pub(crate) fn load(self, home: &Home) -> Result<LoadedInput, Failure> {
        if let Some(plan) = &self.plan {
            return specline_command::load(plan);
        }
        let mut definitions = self.definitions;
        let is_inventory = |path: &mut PathBuf| has_extension(Path::new(path), Inventory::EXTENSION);
        let mut inventories: Vec<PathBuf> = definitions.used.extract_if(.., is_inventory).collect();
        if inventories.len() > 1 {
            return Err(Failure::BadInput("only one inventory can be used".into()));
        }
        let files = Files { inventory: inventories.pop(), ..definitions.files(home)? };
        // The lines count as a plan in plans/, so they have the lab.toml that is there.
        Ok(specline_command::loader().load_files(&home.join("plans/by-hand"), files)?)
    }
}
