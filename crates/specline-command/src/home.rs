//! The lab's folder, which holds gdmo/, plans/ and generated/.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_source::paths::{has_extension, real, relative};
use specline_source::{Disk, Sources};

use crate::{Failure, seal};

/// The name of the file of tests in a plan's folder under generated/.
pub const TESTS_FILE: &str = "tests.rs";

/// Where the lab's folder is, and what the user types to work in it. The default is `specline` in the current folder.
#[derive(Default)]
pub struct Home {
    /// The root of Specline's own checkout, if the user works there through `cargo xtask`.
    checkout: Option<PathBuf>,
}

impl Home {
    /// The home of `cargo xtask` in the checkout at `root`.
    pub fn in_checkout(root: PathBuf) -> Self {
        Self { checkout: Some(root) }
    }

    /// Whether the user works through `cargo xtask`.
    pub fn is_checkout(&self) -> bool {
        self.checkout.is_some()
    }

    /// What the user types before a verb.
    pub fn command(&self) -> &'static str {
        if self.is_checkout() { "cargo xtask" } else { "specline" }
    }

    /// The path of something in the lab's folder, from the current folder.
    pub fn join(&self, name: &str) -> PathBuf {
        let root = self.checkout.clone().unwrap_or_default();
        relative(&root.join(name), ".".as_ref()).into()
    }

    /// Whether this is a lab's folder that has no plan, and not just some other folder.
    pub fn is_lab_without_plans(&self) -> bool {
        let plans = self.join("plans");
        if plans.is_dir() {
            // A part of the folder that cannot be read may hold plans.
            return Disk
                .files_under(&plans)
                .iter()
                .all(|file| file.as_ref().is_ok_and(|path| !has_extension(path, "plan")));
        }
        // Other tools write folders named `generated` too.
        let generated = self.join("generated");
        let is_own = seal::is_sealed(&generated.join("mod.rs"))
            || !generated_plans(&generated).is_empty()
            || fs::read_dir(&generated).is_ok_and(|mut entries| entries.next().is_none());
        plans.symlink_metadata().is_err() && (is_own || self.join("tests/generated.rs").is_file())
    }

    /// Lists the `given` files, with each folder replaced by the plans under it. If nothing is given, it lists the
    /// plans in plans/.
    pub fn plans(&self, given: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        if given.is_empty() {
            return plans_under(&self.join("plans")).map(distinct);
        }
        let mut plans = vec![];
        for path in given {
            if path.is_dir() {
                plans.extend(plans_under(path)?);
            } else {
                plans.push(path.clone());
            }
        }
        Ok(distinct(plans))
    }
}

fn plans_under(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let plans = Disk.files_under(folder).into_iter().flatten().filter(|path| has_extension(path, "plan")).collect_vec();
    if plans.is_empty() {
        return Err(Failure::BadInput(format!("there is no plan in {}", folder.display())));
    }
    Ok(plans)
}

/// Leaves out each path that leads to the same file as an earlier one.
fn distinct(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().unique_by(|path| real(path)).collect()
}

/// The names of the plans that have tests in a generated folder.
pub fn generated_plans(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.path().join(TESTS_FILE).is_file());
    folders.filter_map(|entry| entry.file_name().into_string().ok()).sorted().collect()
}
