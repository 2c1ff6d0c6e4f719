//! `discover`: walks an element and saves its inventory.

mod earlier;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use specline_command::{Console, Failure, Home, output};
use specline_element::{Element, Inventory, actual_class};
use specline_gdmo::{Class, Definitions, Model, ObjectName, grammar};
use specline_lab::{Connection, Discovery, discover};
use specline_load::write_inventory;
use specline_runtime::target;
use specline_source::parse::whole;
use specline_source::{Diagnostic, Dialect, Disk, Phrase, SourceFile};

use self::earlier::EarlierInventory;

/// How many of the objects that could not be read are named.
const MOST_SHOWN: usize = 10;
const NO_SCOPES: &str = "has not agreed to the functional units multipleObjectSelection and multipleReply";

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
    /// The object to begin at, such as /managedElementId=1 [default: the root]
    #[arg(long, value_name = "NAME")]
    at: Option<String>,
    /// That object's class, for an element that does not take actualClass
    #[arg(long, value_name = "CLASS", requires = "at")]
    on: Option<String>,
    /// The definitions by which to name what is found [default: gdmo]
    #[arg(long = "use", value_name = "PATH")]
    definitions: Vec<PathBuf>,
    /// A file that mends those definitions
    #[arg(long = "fix", value_name = "FILE")]
    fixes: Vec<PathBuf>,
    /// The file of targets [default: plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
}

impl Discover {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let target = target::find(&self.target, self.lab.as_deref(), None, home)?;
        let model = Arc::new(self.model(home)?);
        let lex = |option, text: &String| Phrase::lex(&SourceFile::new(option, text.as_str()), Dialect::Plan);
        let base = match &self.at {
            Some(name) if name.trim() != "/" => whole(&lex("--at", name), |input| model.read_name(input))?,
            _ => ObjectName::default(),
        };
        let class = match &self.on {
            Some(label) => {
                let label = whole(&lex("--on", label), grammar::label)?;
                model[model.find::<Class>(&label)?].head.oid()?.clone()
            }
            None => actual_class(),
        };
        let stem = if self.target.contains(':') { "element" } else { &self.target };
        let out = self.out.clone().unwrap_or_else(|| home.join(&format!("plans/{stem}.{}", Inventory::EXTENSION)));

        target.check(&model)?;
        let earlier = EarlierInventory::at(&out, &model, self.force)?;
        if !base.0.is_empty() {
            earlier.check_reach(|name| base.contains(name))?;
        }

        // Holding the lock makes sure that no other run is in the middle of a case while the element is read.
        let turn = target.lock().take(&|| false)?;
        let mut element = Connection::new(target.clone(), Arc::clone(&model), None);
        let permission = match (element.takes_scopes()?, &self.at) {
            (true, _) => Ok(()),
            (false, Some(_)) => earlier.check_reach(|name| *name == base),
            (false, None) => Err(Failure::Rig(format!(
                "{target} {NO_SCOPES}, so it cannot list its objects; read one with `--at` and `--on`, \
                 and name those that plans use with `AT`, or under `objects` in lab.toml"
            ))),
        };
        let discovery = permission.and_then(|()| Ok(discover(&mut element, &class, &base)?));
        if let Err(error) = element.close() {
            Console::say(format_args!("warning: {error}"));
        }
        drop(turn);

        let discovery = discovery?;
        let Discovery { inventory, refused, is_base_only } = &discovery;
        if inventory.objects.is_empty() {
            let why = refused.first().map_or("it reports none".into(), |(_, refusal)| format!("it answered {refusal}"));
            return Err(Failure::Rig(format!(
                "{target} gave no object: {why}; name its top object with `--at` and `--on`"
            )));
        }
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

    fn model(&self, home: &Home) -> Result<Model, Failure> {
        if let Some(missing) = self.definitions.iter().chain(&self.fixes).find(|path| !path.exists()) {
            return Err(Diagnostic::in_file(missing, "there is no such file or folder").into());
        }
        let paths = if self.definitions.is_empty() { vec![home.join("gdmo")] } else { self.definitions.clone() };
        Ok(Definitions::read(&Disk, &paths, &self.fixes).resolve())
    }
}

/// An unused name for a partial inventory beside the one at `path`.
fn unused_name(path: &Path) -> PathBuf {
    let numbered = |number: u64| path.with_extension(format!("partial-{number}.{}", Inventory::EXTENSION));
    (1..=u64::MAX).map(numbered).find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}
