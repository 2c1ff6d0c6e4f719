//! Follows the headers that a file names, to all the files and constants that it can use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specline_case::constant::{Constant, Constants, Declarations, ObjectSets};
use specline_case::script::Uses;
use specline_gdmo::Model;
use specline_source::paths::{has_extension, real};
use specline_source::{Diagnostic, MAX_NESTING, SourceFile, Sources, Span, Topic};

use crate::files::find;
use crate::{Files, Problems};

/// The extension of a header, which holds the `USE`, `FIX` and `LET` lines that several plans share.
pub const HEADER: &str = "header";

/// What a file names, directly or through headers.
#[derive(Default)]
pub(crate) struct Dependencies {
    pub files: Files,
    /// The constants of the headers.
    constants: Vec<Constant>,
    /// The digest of each header.
    pub digests: Vec<u64>,
    /// A header counts once, however often it is named.
    headers: BTreeSet<PathBuf>,
}

impl Dependencies {
    /// Finds what the file at `path` names with `uses`.
    pub(crate) fn of(sources: &dyn Sources, path: &Path, uses: &Uses) -> Result<Self, Problems> {
        let mut dependencies = Self::default();
        dependencies.add(sources, path, uses, 0)?;
        Ok(dependencies)
    }

    /// Finds what these headers name.
    pub(crate) fn of_headers(sources: &dyn Sources, paths: &[PathBuf]) -> Result<Self, Problems> {
        let mut dependencies = Self::default();
        for path in paths {
            dependencies.add_header(sources, path, 0)?;
        }
        Ok(dependencies)
    }

    /// Finds what a file of rules names. That may only be headers.
    pub(crate) fn of_rules(sources: &dyn Sources, path: &Path, rules: &Declarations) -> Result<Self, Problems> {
        let is_other = |(name, _): &&(String, Span)| !has_extension(name.as_ref(), HEADER);
        if let Some((_, span)) = rules.uses.used.iter().find(is_other).or(rules.uses.fixes.first()) {
            let error = Diagnostic::error(Topic::File, span, "a file of rules can name only a header");
            return Err(error.hint("name this in the plan, or in a `.header` file").into());
        }
        Self::of(sources, path, &rules.uses)
    }

    /// The constants of the headers, together with those of the file itself.
    pub(crate) fn constants(&self, own: &[Constant]) -> Result<Constants, Problems> {
        Constants::new([&self.constants, own].concat())
    }

    fn add(&mut self, sources: &dyn Sources, path: &Path, uses: &Uses, depth: usize) -> Result<(), Problems> {
        let fixes: Vec<_> =
            uses.fixes.iter().map(|(name, span)| find(sources, path, name, span)).collect::<Result<_, _>>()?;
        for (name, span) in &uses.used {
            let used = find(sources, path, name, span)?;
            if !has_extension(&used, HEADER) {
                self.files.add(sources, used, span)?;
            } else if depth < MAX_NESTING {
                self.add_header(sources, &used, depth + 1)?;
            } else {
                let message = format!("headers name each other more deeply than the limit of {MAX_NESTING}");
                return Err(Diagnostic::error(Topic::Limit, span, message).into());
            }
        }
        // A later FIX replaces an earlier one, so a file's own come after those of its headers.
        self.files.fixes.extend(fixes);
        Ok(())
    }

    fn add_header(&mut self, sources: &dyn Sources, path: &Path, depth: usize) -> Result<(), Problems> {
        if !self.headers.insert(real(path)) {
            return Ok(());
        }
        let source = sources.read(path)?;
        let header = Declarations::read(&source)?;
        if let Some(error) = header.first_other {
            return Err(error.hint("a header holds only `USE`, `FIX` and `LET` lines").into());
        }
        self.digests.push(source.digest());
        self.add(sources, path, &header.uses, depth)?;
        self.constants.extend(header.constants);
        Ok(())
    }
}

/// The text of a file of rules with its constants written out, and the digests of that file and its headers.
pub(crate) fn read_rules(
    sources: &dyn Sources,
    path: &Path,
    model: &Model,
) -> Result<(Arc<SourceFile>, Vec<u64>), Problems> {
    let source = sources.read(path)?;
    let declarations = Declarations::read(&source)?;
    let dependencies = Dependencies::of_rules(sources, path, &declarations)?;
    let constants = dependencies.constants(&declarations.constants)?;
    check_clashes(&constants, model)?;
    let text = constants.write_out(&declarations, &declarations.use_lines)?;
    if let Some(set) = ObjectSets::find(&text)?.all.first() {
        let message = "only a plan can range over the inventory";
        return Err(Diagnostic::error(Topic::Meaning, &set.span, message).hint("write out the names").into());
    }
    Ok((text, [vec![source.digest()], dependencies.digests].concat()))
}

/// Fails if a constant has one of the model's names.
pub(crate) fn check_clashes(constants: &Constants, model: &Model) -> Result<(), Problems> {
    let clashes = constants.clashes(model);
    if clashes.is_empty() { Ok(()) } else { Err(clashes) }
}
