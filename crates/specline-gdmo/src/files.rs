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

/// Whether a folder's file is read as definitions. A `.mo` or `.txt` file, or one with no extension, may be anything. So
/// its text decides.
pub fn is_definition_file(sources: &dyn Sources, path: &Path) -> bool {
    let has_any = |extensions: &[&str]| extensions.iter().any(|extension| paths::has_extension(path, extension));
    let may_be_anything = has_any(&["mo", "txt"]) || path.extension().is_none();
    has_any(&["gdmo", "gdm", "asn", "asn1", "mib", "my", "mi2", "smi"])
        || may_be_anything && sources.read(path).is_ok_and(|source| grammar::has_definitions(&source))
}

/// Definitions that have been read but not yet resolved.
#[derive(Default)]
pub struct Definitions {
    pub(crate) files: Vec<(Arc<SourceFile>, Origin, ast::File)>,
    pub(crate) problems: Vec<Diagnostic>,
    pub(crate) passed_over: Vec<PathBuf>,
    seen: FxHashSet<PathBuf>,
}

/// What [`Definitions::check`] found.
pub struct CheckResult(Model);

impl CheckResult {
    /// The same problems as [`Model::problems`].
    pub fn problems(&self) -> &[Diagnostic] {
        &self.0.problems
    }

    /// The same files as [`Model::passed_over`].
    pub fn passed_over(&self) -> &[PathBuf] {
        &self.0.passed_over
    }

    /// The same counts as [`Model::counts`].
    pub fn counts(&self) -> Counts {
        self.0.counts()
    }
}

impl Definitions {
    /// Reads `paths` and `fixes`, and every file that they include. A folder stands for all the definition files under
    /// it. A file in `fixes` is read as a FIX file, even if it also lies in a folder of `paths`.
    pub fn read(sources: &dyn Sources, paths: &[PathBuf], fixes: &[PathBuf]) -> Self {
        let mut definitions = Self::default();
        for (paths, origin) in [(fixes, Origin::Fix), (paths, Origin::Folder)] {
            for path in paths {
                definitions.read_all_under(sources, path, origin);
            }
        }
        definitions.follow_includes(sources);
        // A file may have been read after all, by its own name. Two folders may also hold the same file.
        definitions.passed_over.retain(|path| definitions.seen.insert(paths::real(path)));
        definitions
    }

    /// Parses and adds a file whose text is already in memory.
    pub fn add(&mut self, source: Arc<SourceFile>, origin: Origin) {
        let file = grammar::file(&source, origin);
        self.files.push((source, origin, file));
    }

    /// Resolves all that was added, together with the built-in definitions.
    pub fn resolve(mut self) -> Model {
        for (path, text) in &BUILT_IN {
            self.add(SourceFile::new(path, *text), Origin::BuiltIn);
        }
        crate::resolve::resolve(self)
    }

    /// Finds the same problems and counts as [`Self::resolve`], but faster for plain ASN.1.
    ///
    /// Plain ASN.1 seldom needs the built-in definitions, which take as long to load as a small protocol. So it is
    /// first resolved without them, and again with them only if that gave a problem.
    pub fn check(self) -> CheckResult {
        let is_plain = |(_, origin, file): &(_, Origin, ast::File)| {
            *origin == Origin::Folder
                && !file.modules.iter().any(|module| module.is_mib)
                && file.documents.iter().all(|document| document.templates.is_empty())
        };
        if !self.problems.is_empty() || !self.files.iter().all(is_plain) {
            return CheckResult(self.resolve());
        }
        let sources: Vec<_> = self.files.iter().map(|(source, ..)| Arc::clone(source)).collect();
        let alone = crate::resolve::resolve(self);
        if alone.problems.is_empty() {
            return CheckResult(alone);
        }
        let mut again = Self { passed_over: alone.passed_over, ..Self::default() };
        for source in sources {
            again.add(source, Origin::Folder);
        }
        CheckResult(again.resolve())
    }

    /// Reads the definition files under a folder. If `path` is a file, it is read whatever its extension.
    fn read_all_under(&mut self, sources: &dyn Sources, path: &Path, origin: Origin) {
        if sources.is_file(path) {
            return self.read_file(sources, path, origin);
        }
        for file in sources.files_under(path) {
            match file {
                Ok(file) if is_definition_file(sources, &file) => self.read_file(sources, &file, origin),
                Ok(file) => self.passed_over.push(file),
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
                    // This is only a warning: each name that was needed from the file gets an error of its own.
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

    /// A digest of the user's files. It does not depend on line endings or on where the files lie.
    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        for (source, origin, _) in &self.files {
            if *origin != Origin::BuiltIn {
                hasher.update(&source.digest().to_le_bytes());
            }
        }
        hasher.digest()
    }
}
