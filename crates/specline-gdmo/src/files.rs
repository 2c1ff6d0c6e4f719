//! Finds and reads the files of definitions. Nothing after this touches a disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use specline_asn1::Origin;
use specline_source::{Diagnostic, SourceFile, Topic};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::Xxh3Default;

use crate::{Counts, Model, ast, grammar};

const BUILT_IN: [(&str, &str); 3] = [
    ("(built in)/upper-layers.asn", include_str!("built_in/upper-layers.asn")),
    ("(built in)/X.721.asn", include_str!("built_in/X.721.asn")),
    ("(built in)/X.721.gdmo", include_str!("built_in/X.721.gdmo")),
];

/// Whether a folder's file of this name is read as definitions.
pub fn is_definition_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["gdmo", "gdm", "asn", "asn1"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// Definitions that have been read but not yet resolved.
#[derive(Default)]
pub struct Definitions {
    pub(crate) files: Vec<(Arc<SourceFile>, Origin, ast::File)>,
    pub(crate) problems: Vec<Diagnostic>,
    seen: FxHashSet<PathBuf>,
}

/// What [`Definitions::check`] found.
pub struct Checked(Model);

impl Checked {
    /// As [`Model::problems`].
    pub fn problems(&self) -> &[Diagnostic] {
        &self.0.problems
    }

    /// As [`Model::counts`].
    pub fn counts(&self) -> Counts {
        self.0.counts()
    }
}

impl Definitions {
    /// Reads files, the definition files anywhere under folders, and all that those include. A file in `fixes` is a
    /// fix, even where a folder holds it.
    pub fn read(paths: &[PathBuf], fixes: &[PathBuf]) -> Self {
        let mut definitions = Self::default();
        for (paths, origin) in [(fixes, Origin::Fix), (paths, Origin::Folder)] {
            paths.iter().for_each(|path| definitions.read_all_under(path, origin));
        }
        definitions.follow_includes();
        definitions
    }

    /// Adds text that is already at hand.
    pub fn add(&mut self, source: Arc<SourceFile>, origin: Origin) {
        let file = grammar::file(&source, origin);
        self.files.push((source, origin, file));
    }

    /// Resolves all that was added, together with the built-in definitions.
    pub fn resolve(mut self) -> Model {
        BUILT_IN.iter().for_each(|(path, text)| self.add(SourceFile::new(path, *text), Origin::BuiltIn));
        crate::resolve::resolve(self)
    }

    /// Finds the problems and counts that [`Self::resolve`] would. Plain ASN.1 is tried without the built-in
    /// definitions first, since it seldom needs them and they take as long to load as a small protocol.
    pub fn check(self) -> Checked {
        let is_plain = |(_, origin, file): &(_, Origin, ast::File)| {
            *origin == Origin::Folder && file.documents.iter().all(|document| document.templates.is_empty())
        };
        if !self.problems.is_empty() || !self.files.iter().all(is_plain) {
            return Checked(self.resolve());
        }
        let sources: Vec<_> = self.files.iter().map(|(source, ..)| Arc::clone(source)).collect();
        let alone = crate::resolve::resolve(self);
        if alone.problems.is_empty() {
            return Checked(alone);
        }
        let mut again = Self::default();
        sources.into_iter().for_each(|source| again.add(source, Origin::Folder));
        Checked(again.resolve())
    }

    /// A file that is named itself is read whatever it is called.
    fn read_all_under(&mut self, path: &Path, origin: Origin) {
        let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_wanted =
            |entry: &DirEntry| entry.file_type().is_file() && (entry.depth() == 0 || is_definition_file(entry.path()));
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
            match entry {
                Ok(entry) if is_wanted(&entry) => self.read_file(entry.path(), origin),
                Err(error) if error.loop_ancestor().is_none() => {
                    let place = error.path().unwrap_or(path);
                    self.problems.extend(error.io_error().map(|error| Diagnostic::unreadable(place, error)));
                }
                _ => {}
            }
        }
    }

    fn read_file(&mut self, path: &Path, origin: Origin) {
        if self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            match SourceFile::read(path) {
                Ok(source) => self.add(source, origin),
                Err(problem) => self.problems.push(problem),
            }
        }
    }

    fn follow_includes(&mut self) {
        let mut next = 0;
        while let Some((source, _, file)) = self.files.get(next) {
            let folder = source.path().parent().unwrap_or(Path::new("")).to_owned();
            for (name, directive) in file.includes.clone() {
                let path = folder.join(&name);
                if path.is_file() {
                    self.read_file(&path, Origin::Folder);
                } else {
                    // Whatever was needed from it gets its own error.
                    self.problems.push(Diagnostic::warning(
                        Topic::Missing,
                        &directive,
                        format!("the included file \"{name}\" is not there"),
                    ));
                }
            }
            next += 1;
        }
    }

    /// A digest of the text, which line endings and the files' places do not change.
    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        let users = self.files.iter().filter(|(_, origin, _)| *origin != Origin::BuiltIn);
        users.for_each(|(source, ..)| hasher.update(&source.digest().to_le_bytes()));
        hasher.digest()
    }
}
