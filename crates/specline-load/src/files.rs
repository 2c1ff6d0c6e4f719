//! Finds the files that a plan or script names.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_case::script::quote;
use specline_element::Inventory;
use specline_gdmo::{Definitions, Model, is_definition_file};
use specline_source::paths::{beside, has_extension, real, spelled, tidy};
use specline_source::{Diagnostic, Outcome, Sources, Span, Topic, listing};

use crate::header::Dependencies;
use crate::{HEADER, Problems};

/// The extension of a file of behaviour rules.
pub const RULES: &str = "rules";

/// What a folder without definitions lacks.
pub const NO_DEFINITIONS: &str = "no .gdmo, .gdm, .asn or .asn1 file, nor a .mo or .txt file with definitions";

/// The files that are of none of Specline's own kinds, which nobody would expect to be read as definitions.
pub fn foreign_files(files: &[PathBuf]) -> impl Iterator<Item = &Path> {
    const OWN: [&str; 6] = ["plan", "trig", "toml", RULES, HEADER, Inventory::EXTENSION];
    files.iter().map(PathBuf::as_path).filter(|file| !OWN.iter().any(|extension| has_extension(file, extension)))
}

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
    /// The files that a header names.
    pub fn of_header(sources: &dyn Sources, path: &Path) -> Result<Self, Problems> {
        Ok(Dependencies::of_headers(sources, &[path.to_owned()])?.files)
    }

    /// The same files, with the default definitions of the file at `path` if they include no others.
    pub(crate) fn or_default_definitions(mut self, sources: &dyn Sources, path: &Path) -> Outcome<Self> {
        if self.definitions.is_empty() {
            let default = beside(path, "../gdmo");
            if !sources.is_folder(&default) {
                let message = format!("no `USE` names the definitions, and there is no {}", default.display());
                return Err(Diagnostic::in_file(path, message).hint("begin with `USE \"folder\"`"));
            }
            self.definitions.push(tidy(&default));
        }
        Ok(self)
    }

    /// Adds what a `USE` at `span` names. The extension says what kind of file it is.
    pub(crate) fn add(&mut self, sources: &dyn Sources, used: PathBuf, span: &Span) -> Outcome<()> {
        let has_definitions =
            |folder| sources.files_under(folder).iter().flatten().any(|file| is_definition_file(sources, file));
        if has_extension(&used, RULES) {
            self.add_rules(used);
        } else if has_extension(&used, Inventory::EXTENSION) {
            if self.inventory.replace(used.clone()).is_some_and(|other| real(&other) != real(&used)) {
                return Err(Diagnostic::error(Topic::File, span, "a plan can use only one inventory"));
            }
        } else if sources.is_folder(&used) && !has_definitions(&used) {
            let error = Diagnostic::error(Topic::File, span, format!("this folder holds {NO_DEFINITIONS}"));
            let files = sources.files_under(&used).into_iter().flatten().map(|file| spelled(&file)).collect_vec();
            let passed_over = (!files.is_empty()).then(|| format!("passed over: {}", listing(files, "and")));
            return Err(passed_over.into_iter().fold(error, Diagnostic::hint));
        } else {
            self.definitions.push(used);
        }
        Ok(())
    }

    /// Adds a file of rules, unless it is there already.
    pub(crate) fn add_rules(&mut self, path: PathBuf) {
        if self.rules.iter().all(|known| real(known) != real(&path)) {
            self.rules.push(path);
        }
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
pub(crate) fn find(sources: &dyn Sources, path: &Path, name: &str, span: &Span) -> Outcome<PathBuf> {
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
