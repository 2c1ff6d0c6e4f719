//! Collects all modules and indexes the names that each defines. Identical copies are merged, and FIX files are
//! applied.

use std::cell::Cell;
use std::ops::Index;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::parse::whole;
use specline_source::{
    Diagnostic, Dialect, Input, MAX_SUGGESTIONS, Outcome, Phrase, Severity, SourceFile, Span, Topic, nearest,
};

use super::imports::plain_oid;
use crate::ast::{Assignment, Body};
use crate::{MissingName, Module, ModuleId, Name, Oid, Origin, grammar};

/// Measures how near one file is to another, to choose between definitions of the same name.
pub trait Nearness {
    /// A smaller distance is nearer. Files that are equally near must get the same distance.
    fn distance(&self, from: &SourceFile, to: &SourceFile) -> u64;
}

/// Those of `candidates` that have a copy nearest to `from`.
pub fn nearest_of<'a, T>(
    nearness: &dyn Nearness,
    from: &Span,
    candidates: Vec<T>,
    copies: impl Fn(&T) -> &'a [Span],
) -> Vec<T> {
    if candidates.len() < 2 {
        return candidates;
    }
    let distance =
        |candidate: &T| copies(candidate).iter().map(|copy| nearness.distance(from.file(), copy.file())).min();
    candidates.into_iter().min_set_by_key(distance)
}

/// The error for a name that several modules have.
pub fn ambiguous_module<'a>(name: &Span, places: impl ExactSizeIterator<Item = &'a Span>) -> Diagnostic {
    let message = format!("{} different modules could be `{}`", places.len(), name.text());
    let error = Diagnostic::error(Topic::Ambiguous, name, message)
        .hint("keep one edition in the folder, or `USE` only the files that you mean");
    places.take(8).fold(error, |error, place| error.hint(format!("one is at {place}")))
}

/// Where a definition is: its module, and the index of its assignment there.
pub(super) type Place = (ModuleId, usize);

pub(super) struct Entry {
    pub module: Module,
    /// The module's name, in each file that holds a copy of it.
    pub copies: Vec<Span>,
    pub oid: Option<Oid>,
    /// Every name that the module defines or imports, and where it is defined.
    pub visible: FxHashMap<Name, Outcome<Place>>,
    /// The module that each import clause names.
    pub sources: Vec<Outcome<ModuleId>>,
}

#[derive(Default)]
pub(super) struct Library {
    pub entries: Vec<Entry>,
    by_name: FxHashMap<String, Vec<ModuleId>>,
    pub problems: Vec<Diagnostic>,
    /// The module of `smi.asn`. It is there only if a MIB is.
    smi: Option<ModuleId>,
    searches: Cell<usize>,
}

/// The module of `prelude.asn`, whose names are visible in every module.
pub(super) const PRELUDE: ModuleId = ModuleId(0);

impl Library {
    pub(super) fn new(modules: Vec<Module>, nearness: &dyn Nearness) -> Self {
        let mut library = Self::default();
        let built_in = |path: &str, text: &str| {
            let tokens = Phrase::lex(&SourceFile::new(path, text), Dialect::Definitions);
            whole(&tokens, grammar::module).map(|module| Module { origin: Origin::BuiltIn, ..module })
        };
        let has_mib = modules.iter().any(|module| module.is_mib);
        let (fixes, modules): (Vec<_>, Vec<_>) = modules.into_iter().partition(|module| module.origin == Origin::Fix);
        for module in built_in("(built in) prelude.asn", include_str!("prelude.asn")).into_iter().chain(modules) {
            library.add(module);
        }
        if has_mib && let Ok(smi) = built_in("(built in)/smi.asn", include_str!("smi.asn")) {
            library.smi = Some(ModuleId(library.entries.len() as u32));
            library.add(Module { is_mib: true, ..smi });
        }
        for fix in fixes {
            library.apply(fix);
        }
        for index in 0..library.entries.len() {
            library.index_definitions(index);
        }
        library.find_sources(nearness);
        library.link_imports();
        library
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (ModuleId, &Entry)> {
        (0..).map(ModuleId).zip(&self.entries)
    }

    pub(super) fn assignment(&self, (module, index): Place) -> &Assignment {
        &self[module].module.assignments[index]
    }

    /// Where SMI itself defines a name. `None` if it does not, or if no MIB was read.
    pub(super) fn in_smi(&self, name: &str) -> Option<Place> {
        self[self.smi?].visible.get(name)?.as_ref().ok().copied()
    }

    /// Where a MIB defines a name. If several do, they must give it the same identifier, in the same words.
    pub(super) fn in_any_mib(&self, name: &str) -> Option<Place> {
        let mibs = self.entries().filter(|(_, entry)| entry.module.is_mib);
        let mut places = mibs.filter_map(|(id, entry)| entry.visible.get(name)?.clone().ok().filter(|own| own.0 == id));
        let first = places.next()?;
        let is_alike = |other| match (&self.assignment(first).body, &self.assignment(other).body) {
            (Body::MacroValue(one), Body::MacroValue(another)) => is_same(one, another),
            _ => false,
        };
        places.all(is_alike).then_some(first)
    }

    /// The modules of this name. The user's modules hide the built-in one, except that a built-in `asker` prefers the
    /// built-in one.
    pub(super) fn named(&self, name: &str, asker: Origin) -> Vec<ModuleId> {
        self.preferred(self.by_name.get(name).cloned().unwrap_or_default(), asker)
    }

    pub(super) fn preferred(&self, candidates: Vec<ModuleId>, asker: Origin) -> Vec<ModuleId> {
        let is_foreign = |id: &ModuleId| (self[*id].module.origin == Origin::BuiltIn) != (asker == Origin::BuiltIn);
        candidates.into_iter().min_set_by_key(is_foreign)
    }

    fn add(&mut self, module: Module) {
        let namesakes = self.by_name.entry(module.name.text().to_owned()).or_default();
        let is_copy = |other: &Module| other.origin == module.origin && is_same(&other.text, &module.text);
        match namesakes.iter().find(|id| is_copy(&self.entries[id.0 as usize].module)) {
            Some(original) => self.entries[original.0 as usize].copies.push(module.name),
            None => {
                namesakes.push(ModuleId(self.entries.len() as u32));
                let copies = vec![module.name.clone()];
                let oid = module.oid.as_ref().and_then(plain_oid);
                self.entries.push(Entry { module, copies, oid, visible: FxHashMap::default(), sources: vec![] });
            }
        }
    }

    /// Applies a module from a FIX file to the modules of its name. If there are none, it is added as a new module.
    fn apply(&mut self, fix: Module) {
        let oid = fix.oid.as_ref().and_then(plain_oid);
        let targets = self.narrowed_by_oid(self.named(fix.name.text(), Origin::Fix), oid.as_ref());
        if targets.is_empty() {
            return self.add(Module { origin: Origin::Folder, ..fix });
        }
        self.problems.extend(fix.problems.iter().cloned());
        let symbols = fix.imports.iter().flat_map(|import| &import.symbols);
        let replaced =
            symbols.chain(fix.assignments.iter().map(|assignment| &assignment.name)).map(Span::text).collect_vec();
        for target in targets {
            let module = &mut self.entries[target.0 as usize].module;
            module.assignments.retain(|assignment| !replaced.contains(&assignment.name.text()));
            module.assignments.extend(fix.assignments.iter().cloned());
            for import in &mut module.imports {
                import.symbols.retain(|symbol| !replaced.contains(&symbol.text()));
            }
            module.imports.retain(|import| !import.symbols.is_empty());
            module.imports.extend(fix.imports.iter().cloned());
        }
    }

    /// The candidates that have this identifier, or all of them if none has.
    pub(super) fn narrowed_by_oid(&self, candidates: Vec<ModuleId>, oid: Option<&Oid>) -> Vec<ModuleId> {
        candidates.into_iter().min_set_by_key(|&id| oid.is_none() || self[id].oid.as_ref() != oid)
    }

    fn index_definitions(&mut self, index: usize) {
        let Entry { module, visible, .. } = &mut self.entries[index];
        self.problems.append(&mut module.problems);
        visible.reserve(module.assignments.len());
        for (position, assignment) in module.assignments.iter().enumerate() {
            let name = &assignment.name;
            let place = visible.entry(name.text().into()).or_insert(Ok((ModuleId(index as u32), position)));
            if let Ok((_, first)) = *place
                && first != position
            {
                let first = &module.assignments[first];
                // After a syntax error, leftover text can look like a second definition of any name. It already has an
                // error, so the sound definition wins without another.
                if matches!(first.body, Body::Broken(_)) {
                    *place = Ok((ModuleId(index as u32), position));
                    continue;
                }
                if matches!(assignment.body, Body::Broken(_)) {
                    continue;
                }
                let problem = Diagnostic::error(
                    Topic::Ambiguous,
                    name,
                    format!("`{}` is defined twice in this module", name.text()),
                )
                .related(&first.name, "first defined here");
                if is_same(&first.text, &assignment.text) {
                    self.problems.push(problem.with_severity(Severity::Warning));
                } else {
                    self.problems.push(problem.clone());
                    *place = Err(problem);
                }
            }
        }
    }

    /// The only module among `candidates` for `name`. It is an error if there are none or several.
    pub(super) fn only(&self, name: &Span, candidates: Vec<ModuleId>) -> Outcome<ModuleId> {
        match candidates[..] {
            [only] => Ok(only),
            [] => {
                let error = Diagnostic::error(Topic::Missing, name, format!("no module is named `{}`", name.text()));
                let error = self.suggest(error, name.text(), self.entries.iter().map(|entry| entry.module.name.text()));
                Err(error.hint("put the file that defines it with the other definitions"))
            }
            _ => Err(ambiguous_module(name, candidates.iter().map(|&id| &self[id].copies[0]))),
        }
    }

    /// Whether a search for similar names may still be made. Searches are slow, so their number is limited.
    pub(super) fn may_search(&self) -> bool {
        self.searches.replace(self.searches.get() + 1) < MAX_SUGGESTIONS
    }

    fn suggest<'a>(&self, error: Diagnostic, wanted: &str, names: impl Iterator<Item = &'a str>) -> Diagnostic {
        if self.may_search() { error.suggest(wanted, names) } else { error }
    }

    /// A FIX file that gives `module` the name that it lacks. The name is imported if another module defines it, and is
    /// otherwise taken for one of the `similar` names.
    pub(super) fn fix_file(&self, module: ModuleId, name: &str, similar: &[&str]) -> String {
        let place = |id: ModuleId, name: &str| self[id].visible.get(name)?.as_ref().ok().copied();
        let definers = self.entries().filter(|&(id, _)| place(id, name).is_some_and(|(owner, _)| owner == id));
        let own_name = self[module].module.name.text();
        let mut others = definers.map(|(_, entry)| entry.module.name.text()).filter(|&other| other != own_name);
        let definer = others.all_equal_value().ok();
        let meant = MissingName::likely_meant(name, similar);
        let body = meant.and_then(|meant| place(module, meant)).map(|place| &self.assignment(place).body);
        let meaning = match (definer, meant, body) {
            (Some(definer), ..) => MissingName::From(definer),
            (_, Some(meant), Some(Body::Value(ty, _))) => MissingName::Value(ty.span.text(), meant),
            (_, Some(meant), _) if name.starts_with(char::is_uppercase) => MissingName::Type(meant),
            _ => MissingName::Unknown,
        };
        meaning.fix_file(own_name, name)
    }

    /// The error for a name that `module` does not define.
    pub(super) fn not_in(&self, id: ModuleId, name: &Span) -> Diagnostic {
        let module = &self[id].module;
        let message = format!("module `{}` does not define `{}`", module.name.text(), name.text());
        let names = module.assignments.iter().map(|assignment| assignment.name.text());
        let similar = if self.may_search() { nearest(name.text(), names) } else { vec![] };
        let error = Diagnostic::error(Topic::Undefined, name, message).offer(name.text(), &similar);
        let error = error.with_fix_file(self.fix_file(id, name.text(), &similar));
        match module.origin {
            Origin::BuiltIn => {
                error.hint("the built-in copy holds only what most models need: add the full module to the folder")
            }
            _ => error,
        }
    }
}

/// Whether two texts differ only in layout and comments.
fn is_same(a: &Phrase, b: &Phrase) -> bool {
    a.input().onward().map(Input::text).eq(b.input().onward().map(Input::text))
}

impl Index<ModuleId> for Library {
    type Output = Entry;

    fn index(&self, id: ModuleId) -> &Entry {
        &self.entries[id.0 as usize]
    }
}
