//! `discover`: walks an element and saves its inventory.

mod earlier;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use specline_command::{Console, Failure, Home, output};
use specline_element::Inventory;
use specline_lab::Discovery;
use specline_load::{Files, write_inventory};
use specline_runtime::target;
use specline_source::Disk;

use self::earlier::EarlierInventory;
use super::options::DefinitionOptions;
use super::walk::{NO_SCOPES, WalkOptions};

/// How many of the objects that could not be read are named.
const MOST_SHOWN: usize = 10;

/// Reads every object of an element, and saves them for a plan to USE
#[derive(clap::Args)]
#[command(after_help = "Example: specline discover desk --out plans/desk.inventory")]
pub(crate) struct Discover {
    /// A name in plans/lab.toml, or cmip://host:port
    target: String,
    /// Where to save them [default: plans/<TARGET>.inventory, or plans/element.inventory for an address]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file even if it is a symbolic link, is no discovered inventory, or holds more than this walk reads
    #[arg(long)]
    force: bool,
    /// Write identifiers and BER (INVENTORY 1), which can be read with any definitions
    #[arg(long)]
    numeric: bool,
    #[command(flatten)]
    start: WalkOptions,
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// The file of targets [default: plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
}

impl Discover {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let target = target::find(&self.target, self.lab.as_deref(), None, home)?;
        // An element can be saved before its definitions have arrived.
        let has_definitions =
            !self.definitions.used.is_empty() || !self.definitions.fixes.is_empty() || home.join("gdmo").exists();
        let files = if has_definitions { self.definitions.files(home)? } else { Files::default() };
        let model = Arc::new(files.model(&Disk));
        let walk = self.start.resolve(&model)?;
        let base = &walk.base;
        let stem = if self.target.contains(':') { "element" } else { &self.target };
        let out = self.out.clone().unwrap_or_else(|| home.join(&format!("plans/{stem}.{}", Inventory::EXTENSION)));

        target.check(&model)?;
        let earlier = EarlierInventory::at(&out, &model, self.force)?;
        if !base.0.is_empty() {
            earlier.check_reach(|name| base.contains(name))?;
        }

        let discovery = walk.read(&target, &model, || earlier.check_reach(|name| name == base))?;
        let Discovery { inventory, refused, is_base_only, .. } = &discovery;
        // A walk that may not replace the earlier inventory has still cost rack time, so it is saved beside that.
        let replacement = earlier.check_refusals(&discovery);
        let path = if replacement.is_ok() { out.clone() } else { unused_name(&out) };
        output::write(&path, |file| {
            if self.numeric {
                inventory.write_version_1(&model, file)
            } else {
                write_inventory(inventory, &model, file)
            }
        })
        .map_err(|error| Failure::cannot_write(&path, &error))?;
        if *is_base_only {
            Console::say(format_args!("warning: {target} {NO_SCOPES}, so no object under that one was read"));
        }
        for (name, refusal) in refused.iter().take(MOST_SHOWN) {
            Console::say(format_args!("warning: {} answered {refusal}", model.name_to_string(name)));
        }
        if refused.len() > MOST_SHOWN {
            Console::say(format_args!("warning: so did {} more objects", refused.len() - MOST_SHOWN));
        }
        let classes = inventory.objects.iter().map(|object| &object.class).unique().count();
        let summary =
            format!("{} objects of {classes} classes from {target} are in {}", inventory.objects.len(), path.display());
        if replacement.is_ok() && !output::is_stream(&path) {
            return Console::print(summary);
        }
        Console::say(summary);
        replacement
    }
}

/// An unused name for a partial inventory beside the one at `path`.
fn unused_name(path: &Path) -> PathBuf {
    let numbered = |number: u64| path.with_extension(format!("partial-{number}.{}", Inventory::EXTENSION));
    (1..=u64::MAX).map(numbered).find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}
