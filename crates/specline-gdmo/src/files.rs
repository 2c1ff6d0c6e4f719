//! Finds and reads the files of definitions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use specline_asn1::Origin;
use specline_source::{Diagnostic, SourceFile, Sources, Topic, paths};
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
    pub fn read(sources: &dyn Sources, paths: &[PathBuf], fixes: &[PathBuf]) -> Self {
        let mut definitions = Self::default();
        for (paths, origin) in [(fixes, Origin::Fix), (paths, Origin::Folder)] {
            for path in paths {
                definitions.read_all_under(sources, path, origin);
            }
        }
        definitions.follow_includes(sources);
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
    fn read_all_under(&mut self, sources: &dyn Sources, path: &Path, origin: Origin) {
        if sources.is_file(path) {
            return self.read_file(sources, path, origin);
        }
        for file in sources.files_under(path) {
            match file {
                Ok(file) if is_definition_file(&file) => self.read_file(sources, &file, origin),
                Ok(_) => {}
                Err(problem) => self.problems.push(problem),
            }
        }
    }

    fn read_file(&mut self, sources: &dyn Sources, path: &Path, origin: Origin) {
        if self.seen.insert(paths::real(path)) {
            match sources.read(path) {
                Ok(source) => self.add(source, origin),
                Err(problem) => self.problems.push(problem),
            }
        }
    }

    fn follow_includes(&mut self, sources: &dyn Sources) {
        let mut next = 0;
        while let Some((source, _, file)) = self.files.get(next) {
            let folder = source.path().parent().unwrap_or(Path::new("")).to_owned();
            for (name, directive) in file.includes.clone() {
                let path = folder.join(&name);
                if sources.is_file(&path) {
                    self.read_file(sources, &path, Origin::Folder);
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
