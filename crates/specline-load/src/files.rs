//! Finds the files that a plan or script names.

use std::path::{Path, PathBuf};

use specline_case::script::{Uses, quote};
use specline_element::Inventory;
use specline_gdmo::{Definitions, Model, is_definition_file};
use specline_source::paths::{beside, has_extension, tidy};
use specline_source::{Diagnostic, Outcome, Sources, Span, Topic};

/// The extension of a file of behaviour rules.
pub const RULES: &str = "rules";

/// The files that a plan or script depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files {
    /// Files and folders of GDMO and ASN.1.
    pub definitions: Vec<PathBuf>,
    /// Files whose definitions add to those or replace them.
    pub fixes: Vec<PathBuf>,
    /// The saved element.
    pub inventory: Option<PathBuf>,
    /// Files of behaviour rules.
    pub rules: Vec<PathBuf>,
}

impl Files {
    /// Finds what the file at `path` names with `USE` and `FIX`.
    pub(crate) fn named(sources: &dyn Sources, path: &Path, uses: &Uses) -> Outcome<Self> {
        let mut files = Self::default();
        for (name, span) in &uses.fixes {
            files.fixes.push(find(sources, path, name, span)?);
        }
        for (name, span) in &uses.used {
            files.add(sources, find(sources, path, name, span)?, span)?;
        }
        Ok(files)
    }

    /// Like [`Files::named`], with the default definitions if the file names none.
    pub(crate) fn of(sources: &dyn Sources, path: &Path, uses: &Uses) -> Outcome<Self> {
        let mut files = Self::named(sources, path, uses)?;
        if files.definitions.is_empty() {
            let default = beside(path, "../gdmo");
            if !sources.is_folder(&default) {
                let message = format!("no `USE` names the definitions, and there is no {}", default.display());
                return Err(Diagnostic::in_file(path, message).hint("begin with `USE \"folder\"`"));
            }
            files.definitions.push(tidy(&default));
        }
        Ok(files)
    }

    /// Adds what a `USE` at `span` names. The extension says what kind of file it is.
    fn add(&mut self, sources: &dyn Sources, used: PathBuf, span: &Span) -> Outcome<()> {
        let has_definitions =
            |folder| sources.files_under(folder).iter().flatten().any(|file| is_definition_file(file));
        if has_extension(&used, RULES) {
            if !self.rules.contains(&used) {
                self.rules.push(used);
            }
        } else if has_extension(&used, Inventory::EXTENSION) {
            if self.inventory.replace(used).is_some() {
                return Err(Diagnostic::error(Topic::File, span, "a plan can use only one inventory"));
            }
        } else if sources.is_folder(&used) && !has_definitions(&used) {
            return Err(Diagnostic::error(Topic::File, span, "this folder holds no .gdmo, .gdm, .asn or .asn1 file"));
        } else {
            self.definitions.push(used);
        }
        Ok(())
    }

    /// Reads and resolves the definitions.
    pub fn model(&self, sources: &dyn Sources) -> Model {
        Definitions::read(sources, &self.definitions, &self.fixes).resolve()
    }

    /// The `USE` and `FIX` lines that name them, with each path as `spell` gives it.
    pub fn header(&self, spell: impl Fn(&Path) -> String) -> String {
        let used = self.definitions.iter().chain(&self.inventory).chain(&self.rules).map(|path| ("USE", path));
        used.chain(self.fixes.iter().map(|path| ("FIX", path)))
            .map(|(keyword, path)| format!("{keyword} {}\n", quote(&spell(path))))
            .collect()
    }
}

/// The file that `name` means in the file at `path`. A script may also name files from the current folder, because one
/// that was printed does so.
fn find(sources: &dyn Sources, path: &Path, name: &str, span: &Span) -> Outcome<PathBuf> {
    let beside = beside(path, name);
    if sources.exists(&beside) {
        return Ok(tidy(&beside));
    }
    if has_extension(path, "trig") && sources.exists(name.as_ref()) {
        return Ok(tidy(name.as_ref()));
    }
    let error = Diagnostic::error(Topic::File, span, format!("there is no {}", beside.display()));
    Err(error.hint("a path is taken from the folder of the file that names it"))
}
