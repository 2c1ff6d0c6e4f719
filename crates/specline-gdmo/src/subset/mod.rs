//! Chooses the files of a folder that some of its definitions need.
//!
//! The resolver is the judge. The chosen files are loaded, and for each problem that the whole folder does not have,
//! the nearest file that defines the missing name is added. Files that turn out to make no difference are dropped again.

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

/// Files, by their places in [`Definitions`].
type Choice = BTreeSet<usize>;

/// A file that some definitions need.
pub struct NeededFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it is a FIX file.
    pub origin: Origin,
    /// For a FIX file that also mends files which are not needed, its text without those parts.
    pub excerpt: Option<String>,
}

impl Definitions {
    /// The files that hold `wanted`, and those that they need in order to load as they do in `whole`, which is the
    /// model of all the files. `object` gives the caller's own problems with the model of a choice. If no choice
    /// satisfies it, the answer is every file.
    pub fn needed_for(
        &self,
        whole: &Model,
        wanted: &[&Span],
        object: impl Fn(&Model) -> Vec<Diagnostic>,
    ) -> Vec<NeededFile> {
        let known = whole.problems.iter().map(place).collect();
        let parts = self.files.iter().map(|(source, origin, file)| match origin {
            Origin::Fix => fixes::parts(source, file, whole),
            _ => vec![],
        });
        let built_in = Self::default().resolve();
        let built_in = built_in.schema.modules().map(|(_, module)| module.name().to_owned()).collect();
        let chooser = Chooser { definitions: self, whole, parts: parts.collect(), built_in, known, object: &object };
        let seeds: Choice = wanted.iter().filter_map(|span| chooser.index_of(span.file().path())).collect();
        let (grown, problems) = chooser.grow(seeds.clone());
        let mut chosen = chooser.prune(grown, &seeds, &problems.iter().map(place).collect());
        if !object(&chooser.load(&chosen)).is_empty() {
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

struct Chooser<'c> {
    definitions: &'c Definitions,
    whole: &'c Model,
    /// By file, its parts if it is a FIX file.
    parts: Vec<Vec<Part>>,
    /// The names of the built-in modules.
    built_in: BTreeSet<String>,
    /// The places of the problems that the whole folder has.
    known: BTreeSet<(PathBuf, usize)>,
    object: &'c dyn Fn(&Model) -> Vec<Diagnostic>,
}

fn place(problem: &Diagnostic) -> (PathBuf, usize) {
    (problem.span.file().path().to_owned(), problem.span.range().start)
}

impl Chooser<'_> {
    /// Adds files until none is left that could mend a problem. Gives the problems that remain too.
    fn grow(&self, mut chosen: Choice) -> (Choice, Vec<Diagnostic>) {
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

    /// Drops each file without which there is no problem beyond those at the places `tolerated`.
    fn prune(&self, mut chosen: Choice, seeds: &Choice, tolerated: &BTreeSet<(PathBuf, usize)>) -> Choice {
        loop {
            let before = chosen.len();
            for index in &chosen - seeds {
                let fewer = self.with_companions(&chosen - &Choice::from([index]));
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

    fn load(&self, chosen: &Choice) -> Model {
        let mut part = Definitions::default();
        for &index in chosen {
            let (source, origin, _) = &self.definitions.files[index];
            let excerpt = self.excerpt(index, chosen).map(|text| SourceFile::new(source.path(), text));
            part.add(excerpt.unwrap_or_else(|| Arc::clone(source)), *origin);
        }
        part.resolve()
    }

    fn new_problems(&self, chosen: &Choice) -> Vec<Diagnostic> {
        let model = self.load(chosen);
        let new = model.problems.iter().filter(|problem| !self.known.contains(&place(problem)));
        new.cloned().chain((self.object)(&model)).collect()
    }

    /// The text of a FIX file with blanks for the parts that mend no chosen file, if it has any such.
    fn excerpt(&self, index: usize, chosen: &Choice) -> Option<String> {
        let is_idle = |part: &&Part| !part.targets.is_empty() && !self.mends(part, chosen);
        let mut idle = self.parts[index].iter().filter(is_idle).peekable();
        idle.peek().is_some().then(|| fixes::blanked(self.source(index).text(), idle))
    }

    /// Whether a part of a FIX file mends a chosen file, or the built-in definitions.
    fn mends(&self, part: &Part, chosen: &Choice) -> bool {
        part.targets.iter().any(|copy| self.index_of(copy.file().path()).is_none_or(|own| chosen.contains(&own)))
    }

    /// Adds the files whose absence nothing would report: those that the chosen ones include, the fixes for them, and
    /// the user's copies of built-in modules that they name.
    fn with_companions(&self, mut chosen: Choice) -> Choice {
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

    /// The nearest file, not yet chosen, that defines a name at the place of a problem.
    fn remedy(&self, problem: &Diagnostic, chosen: &Choice) -> Option<usize> {
        let directory = &self.whole.directory;
        let text = problem.span.text();
        let names = text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').collect::<BTreeSet<_>>();
        let quoted = text.split_inclusive('"').take(2).join("");
        let documents = match text.starts_with('"') {
            true => directory.index.matches(&Qualifier::Name(undelimit(&quoted).to_string())),
            false => vec![],
        };
        // The closest match of a document's name comes first, then a module's name, then the name of a definition.
        let mut groups =
            documents.iter().map(|ids| ids.iter().flat_map(|&id| &self.whole[id].copies).collect_vec()).collect_vec();
        let modules = || self.whole.schema.modules().map(|(_, module)| module);
        groups
            .push(modules().filter(|module| names.contains(module.name())).flat_map(|module| &module.copies).collect());
        // A definition may stand in a FIX file, and then needs the document or module that it is part of.
        let heads = self.whole.heads().map(|(_, head)| head).filter(|head| names.contains(head.name()));
        let templates = heads.flat_map(|head| self.whole[head.document].copies.iter().take(1).chain([&head.label]));
        let definitions = modules().flat_map(|module| {
            let own = module.definitions.iter().map(|(name, _)| name).filter(|name| names.contains(name.text()));
            own.flat_map(|name| [&module.copies[0], name])
        });
        groups.push(templates.chain(definitions).collect());
        groups.into_iter().find_map(|group| self.nearest(problem.span.file(), group, |index| !chosen.contains(index)))
    }

    /// Among the files that hold these places and are wanted, the nearest.
    fn nearest(&self, from: &SourceFile, places: Vec<&Span>, is_wanted: impl Fn(&usize) -> bool) -> Option<usize> {
        let files = places.into_iter().filter_map(|span| self.index_of(span.file().path())).filter(is_wanted);
        files.min_by_key(|&index| self.whole.directory.neighbourhood.distance(from, self.source(index)))
    }

    fn source(&self, index: usize) -> &Arc<SourceFile> {
        &self.definitions.files[index].0
    }

    fn index_of(&self, path: &Path) -> Option<usize> {
        self.definitions.files.iter().position(|(source, ..)| source.path() == path)
    }
}
