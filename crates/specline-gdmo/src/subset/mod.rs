//! Chooses the files of a folder that some of its definitions need.
//!
//! The chosen files are loaded on their own. For each problem that the whole folder does not have, the nearest file
//! that defines the missing name is added, and this repeats. At the end, files that make no difference are dropped.

mod fixes;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Nearness, Origin};
use specline_source::parse::undelimit;
use specline_source::{Diagnostic, SourceFile, Span};

use self::fixes::Part;
use crate::{Definitions, Model, Qualifier};

/// A set of files, as indexes into [`Definitions`].
type FileSet = BTreeSet<usize>;

/// A file that some definitions need.
pub struct NeededFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it is a FIX file.
    pub origin: Origin,
    /// If this is a FIX file that also corrects files which are not needed, its text without those corrections.
    pub excerpt: Option<String>,
}

impl Definitions {
    /// The files that contain `wanted`, and the files that those need in order to load as they do in `whole`, the model
    /// of all the files.
    ///
    /// `check` returns the caller's own problems with the model of some chosen files. If no choice satisfies it, every
    /// file is returned.
    pub fn needed_for(
        &self,
        whole: &Model,
        wanted: &[&Span],
        check: impl Fn(&Model) -> Vec<Diagnostic>,
    ) -> Vec<NeededFile> {
        let known = whole.problems.iter().flat_map(Diagnostic::places).map(|problem| place(&problem)).collect();
        let parts = self.files.iter().map(|(source, origin, file)| match origin {
            Origin::Fix => fixes::parts(source, file, whole),
            _ => vec![],
        });
        let built_in = Self::default().resolve();
        let built_in = built_in.schema.modules().map(|(_, module)| module.name().to_owned()).collect();
        let chooser = FileChooser { definitions: self, whole, parts: parts.collect(), built_in, known, check: &check };
        let seeds: FileSet = wanted.iter().filter_map(|span| chooser.index_of(span.file().path())).collect();
        let (grown, problems) = chooser.grow(seeds.clone());
        let mut chosen = chooser.prune(grown, &seeds, &problems.iter().map(place).collect());
        if !check(&chooser.load(&chosen)).is_empty() {
            chosen = (0..self.files.len()).collect();
        }
        let needed = |&index: &usize| NeededFile {
            path: chooser.source(index).path().to_owned(),
            origin: self.files[index].1,
            excerpt: chooser.excerpt(index, &chosen).as_deref().map(fixes::closed_up),
        };
        chosen.iter().map(needed).collect()
    }
}

struct FileChooser<'c> {
    definitions: &'c Definitions,
    whole: &'c Model,
    /// The parts of each file. Only FIX files have any.
    parts: Vec<Vec<Part>>,
    /// The names of the built-in modules.
    built_in: BTreeSet<String>,
    /// The places of the problems that the whole folder has.
    known: BTreeSet<(PathBuf, usize)>,
    check: &'c dyn Fn(&Model) -> Vec<Diagnostic>,
}

fn place(problem: &Diagnostic) -> (PathBuf, usize) {
    (problem.span.file().path().to_owned(), problem.span.range().start)
}

impl FileChooser<'_> {
    /// Adds files until no further file could solve a problem. Also returns the problems that remain.
    fn grow(&self, mut chosen: FileSet) -> (FileSet, Vec<Diagnostic>) {
        loop {
            chosen = self.with_companions(chosen);
            let problems = self.new_problems(&chosen);
            let remedies = problems.iter().filter_map(|problem| self.remedy(problem, &chosen)).collect_vec();
            if remedies.is_empty() {
                return (chosen, problems);
            }
            chosen.extend(remedies);
        }
    }

    /// Drops each file, other than the `seeds`, whose absence causes no problem except at the `tolerated` places.
    fn prune(&self, mut chosen: FileSet, seeds: &FileSet, tolerated: &BTreeSet<(PathBuf, usize)>) -> FileSet {
        loop {
            let before = chosen.len();
            for index in &chosen - seeds {
                let fewer = self.with_companions(&chosen - &FileSet::from([index]));
                if fewer.len() < chosen.len()
                    && self.new_problems(&fewer).iter().all(|problem| tolerated.contains(&place(problem)))
                {
                    chosen = fewer;
                }
            }
            if chosen.len() == before {
                return chosen;
            }
        }
    }

    fn load(&self, chosen: &FileSet) -> Model {
        let mut part = Definitions::default();
        for &index in chosen {
            let (source, origin, _) = &self.definitions.files[index];
            let excerpt = self.excerpt(index, chosen).map(|text| SourceFile::new(source.path(), text));
            part.add(excerpt.unwrap_or_else(|| Arc::clone(source)), *origin);
        }
        part.resolve()
    }

    fn new_problems(&self, chosen: &FileSet) -> Vec<Diagnostic> {
        let model = self.load(chosen);
        let is_new = |problem: &Diagnostic| !self.known.contains(&place(problem));
        let new = model.problems.iter().filter_map(|problem| problem.places().find(is_new));
        new.chain((self.check)(&model)).collect()
    }

    /// The text of a FIX file, with the parts that correct no chosen file blanked out. `None` if it has no such part.
    fn excerpt(&self, index: usize, chosen: &FileSet) -> Option<String> {
        let is_idle = |part: &&Part| !part.targets.is_empty() && !self.mends(part, chosen);
        let mut idle = self.parts[index].iter().filter(is_idle).peekable();
        idle.peek().is_some().then(|| fixes::blanked(self.source(index).text(), idle))
    }

    /// Whether a part of a FIX file mends a chosen file, or the built-in definitions.
    fn mends(&self, part: &Part, chosen: &FileSet) -> bool {
        part.targets.iter().any(|copy| self.index_of(copy.file().path()).is_none_or(|own| chosen.contains(&own)))
    }

    /// Adds the files that are needed although their absence would cause no error. These are included files, FIX files
    /// that correct a chosen file, and the user's own copies of the built-in modules that a chosen file mentions.
    fn with_companions(&self, mut chosen: FileSet) -> FileSet {
        loop {
            let named = chosen.iter().flat_map(|&index| self.included_by(index).chain(self.overrides_for(index)));
            let fixes = self.parts.iter().positions(|parts| parts.iter().any(|part| self.mends(part, &chosen)));
            let more = named.chain(fixes).filter(|index| !chosen.contains(index)).collect_vec();
            if more.is_empty() {
                return chosen;
            }
            chosen.extend(more);
        }
    }

    /// The user's copies of the built-in modules that a file mentions.
    fn overrides_for(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_folders = |index: &usize| self.definitions.files[*index].1 == Origin::Folder;
        let source = self.source(index);
        let named = self.built_in.iter().filter(move |name| is_folders(&index) && source.text().contains(*name));
        named.filter_map(move |name| {
            let namesakes = self.whole.schema.modules().filter(|(_, module)| module.name() == name);
            self.nearest(source, namesakes.flat_map(|(_, module)| &module.copies).collect(), is_folders)
        })
    }

    fn included_by(&self, index: usize) -> impl Iterator<Item = usize> {
        let (source, _, file) = &self.definitions.files[index];
        let paths = file.includes.iter().filter_map(|(name, _)| source.path().with_file_name(name).canonicalize().ok());
        paths.filter_map(|included| {
            let mut sources = self.definitions.files.iter().map(|(source, ..)| source.path());
            sources.position(|path| path.canonicalize().is_ok_and(|path| path == included))
        })
    }

    /// The nearest file that is not yet chosen and that defines a name in the problem's span.
    fn remedy(&self, problem: &Diagnostic, chosen: &FileSet) -> Option<usize> {
        let directory = &self.whole.directory;
        let text = problem.span.text();
        let names = text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').collect::<BTreeSet<_>>();
        let quoted = text.split_inclusive('"').take(2).join("");
        let documents = if text.starts_with('"') {
            directory.index.matches(&Qualifier::Name(undelimit(&quoted).to_string()))
        } else {
            vec![]
        };
        // Try the text as a document's name first, then as a module's name, then as the name of a definition.
        let mut groups =
            documents.iter().map(|ids| ids.iter().flat_map(|&id| &self.whole[id].copies).collect_vec()).collect_vec();
        let modules = || self.whole.schema.modules().map(|(_, module)| module);
        groups
            .push(modules().filter(|module| names.contains(module.name())).flat_map(|module| &module.copies).collect());
        // A definition in a FIX file also needs the document or module that it is added to.
        let heads = self.whole.heads().map(|(_, head)| head).filter(|head| names.contains(head.name()));
        let templates = heads.flat_map(|head| self.whole[head.document].copies.iter().take(1).chain([&head.label]));
        let definitions = modules().flat_map(|module| {
            let own = module.definitions.iter().map(|(name, _)| name).filter(|name| names.contains(name.text()));
            own.flat_map(|name| [&module.copies[0], name])
        });
        groups.push(templates.chain(definitions).collect());
        groups.into_iter().find_map(|group| self.nearest(problem.span.file(), group, |index| !chosen.contains(index)))
    }

    /// The nearest file to `from` that contains one of `places` and for which `is_wanted` is true.
    fn nearest(&self, from: &SourceFile, places: Vec<&Span>, is_wanted: impl Fn(&usize) -> bool) -> Option<usize> {
        let files = places.into_iter().filter_map(|span| self.index_of(span.file().path())).filter(is_wanted);
        files.min_by_key(|&index| self.whole.directory.distances.distance(from, self.source(index)))
    }

    fn source(&self, index: usize) -> &Arc<SourceFile> {
        &self.definitions.files[index].0
    }

    fn index_of(&self, path: &Path) -> Option<usize> {
        self.definitions.files.iter().position(|(source, ..)| source.path() == path)
    }
}
