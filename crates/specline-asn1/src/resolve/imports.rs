//! Finds the module that each import names, and the definition that each imported name leads to.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_source::parse::{Parsed, expected, word};
use specline_source::{Diagnostic, Input, Outcome, Phrase, Severity, Span, Topic};

use super::library::{Entry, Library, Nearness, Place, nearest_of};
use crate::ast::Body;
use crate::grammar::mib::{BASE_MODULES, MACROS};
use crate::notation::{NameScope, read_oid};
use crate::{ModuleId, Oid, Origin, Schema, StringKind, TypeId, Value};

impl Library {
    /// Finds the module that each import clause names.
    ///
    /// A clause may identify its module by a value that another clause imports. So there are two passes, and the first
    /// reads only identifiers that are plain numbers.
    pub(super) fn find_sources(&mut self, nearness: &dyn Nearness) {
        for references in [0, MAX_REFERENCES] {
            let sources = self.entries().map(|(module, entry)| {
                let sources = entry.module.imports.iter().enumerate().map(|(index, import)| {
                    let mut scope = OidScope { library: self, module, references, schema: Schema::default() };
                    let oid = import.oid.as_ref().and_then(|oid| scope.oid(oid));
                    match entry.sources.get(index) {
                        Some(source) if scope.references == references => source.clone(),
                        _ => self.source_of(&import.module, oid, entry.module.origin, nearness),
                    }
                });
                sources.collect_vec()
            });
            for (index, sources) in sources.collect_vec().into_iter().enumerate() {
                self.entries[index].sources = sources;
            }
        }
    }

    fn source_of(&self, name: &Span, oid: Option<Oid>, asker: Origin, nearness: &dyn Nearness) -> Outcome<ModuleId> {
        let mut candidates = self.narrowed_by_oid(self.named(name.text(), asker), oid.as_ref());
        if candidates.is_empty() && oid.is_some() {
            let registered = self.entries().filter(|(_, entry)| entry.oid == oid).map(|(id, _)| id);
            candidates = self.preferred(registered.collect(), asker);
        }
        let mut nearest = nearest_of(nearness, name, candidates, |&id| &self[id].copies);
        // A later edition of a MIB only adds to the earlier ones (RFC 2578 10).
        if nearest.len() > 1 && nearest.iter().all(|&id| self[id].module.is_mib) {
            let age = |&id: &ModuleId| (self[id].module.last_updated(), self[id].module.assignments.len());
            nearest = Vec::from_iter(nearest.into_iter().max_by_key(age));
        }
        self.only(name, nearest)
    }

    /// Makes each imported name visible in its module, linked to its definition.
    pub(super) fn link_imports(&mut self) {
        let importers: Vec<FxHashMap<&str, (&Span, &Outcome<ModuleId>)>> = self
            .entries
            .iter()
            .map(|entry| entry.imported().rev().map(|import| (import.0.text(), import)).collect())
            .collect();
        let mut links = vec![];
        let mut warnings = vec![];
        for (id, entry) in self.entries() {
            for (symbol, source) in entry.imported() {
                // Modules of 1988 import the newer string types from elsewhere. If that fails, the built-in type is
                // used.
                let target = match self.trace(symbol, source, &importers) {
                    Err(_) if StringKind::names().any(|(name, _)| name == symbol.text()) => continue,
                    // Vendors ship SMI's own modules without their macros, or not at all.
                    Err(_) if entry.module.is_mib && (MACROS.contains(&symbol.text()) || symbol.text() == "BITS") => {
                        continue;
                    }
                    Err(problem) if let Some(place) = self.in_smi(symbol.text()).filter(|_| entry.module.is_mib) => {
                        if !BASE_MODULES.contains(&problem.span.text()) {
                            warnings
                                .push(problem.with_severity(Severity::Warning).hint("SMI's own definition is used"));
                        }
                        Ok(place)
                    }
                    target => target,
                };
                links.push((id, symbol.clone(), target));
            }
        }
        self.problems.append(&mut warnings);
        for (id, symbol, target) in links {
            self.problems.extend(target.as_ref().err().cloned());
            let entry = self.entries[id.0 as usize].visible.entry(symbol.text().into());
            entry
                .and_modify(|earlier| {
                    if let (Ok(first), Ok(second)) = (&*earlier, &target)
                        && first.0 != id
                        && first != second
                    {
                        let message = format!("`{}` is imported from two modules", symbol.text());
                        *earlier = Err(Diagnostic::error(Topic::Ambiguous, &symbol, message)
                            .hint("write `Module.Name` where it is used"));
                    }
                })
                .or_insert(target);
        }
    }

    /// Follows an imported symbol to its definition, through any modules that merely import it in turn.
    fn trace<'a>(
        &self,
        mut symbol: &'a Span,
        mut source: &'a Outcome<ModuleId>,
        importers: &[FxHashMap<&str, (&'a Span, &'a Outcome<ModuleId>)>],
    ) -> Outcome<Place> {
        for _ in 0..super::MAX_CHAIN {
            let module = source.clone()?;
            if let Some(place) = self[module].visible.get(symbol.text()) {
                return place.clone();
            }
            (symbol, source) =
                *importers[module.0 as usize].get(symbol.text()).ok_or_else(|| self.not_in(module, symbol))?;
        }
        Err(Diagnostic::error(
            Topic::Undefined,
            symbol,
            format!("modules import `{}` from each other, and none defines it", symbol.text()),
        ))
    }
}

impl Entry {
    fn imported(&self) -> impl DoubleEndedIterator<Item = (&Span, &Outcome<ModuleId>)> {
        let clauses = self.module.imports.iter().zip(&self.sources);
        clauses.flat_map(|(import, source)| import.symbols.iter().map(move |symbol| (symbol, source)))
    }
}

/// How many value references may be followed to read the identifier of one imported module.
const MAX_REFERENCES: usize = 8;

/// A scope for reading object identifiers before any type is resolved.
struct OidScope<'l> {
    library: &'l Library,
    module: ModuleId,
    /// How many more references may be followed.
    references: usize,
    schema: Schema,
}

impl OidScope<'_> {
    fn oid(&mut self, phrase: &Phrase) -> Option<Oid> {
        match phrase.input() {
            input if input.is("{") => read_oid(self, input).ok().map(|(_, oid)| oid),
            input => self.named(input.text()),
        }
    }

    fn named(&mut self, name: &str) -> Option<Oid> {
        self.references = self.references.checked_sub(1)?;
        let library = self.library;
        let user = self.module;
        let imported = || library[user].imported().find(|(symbol, _)| symbol.text() == name)?.1.as_ref().ok();
        let defined = library[user].visible.get(name).or_else(|| library[*imported()?].visible.get(name));
        let place = *defined?.as_ref().ok()?;
        let Body::Value(_, phrase) = &library.assignment(place).body else { return None };
        self.module = place.0;
        let oid = self.oid(phrase);
        self.module = user;
        oid
    }
}

impl NameScope for OidScope<'_> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn reference<'a>(&mut self, input: Input<'a>, _: Option<TypeId>) -> Parsed<'a, (TypeId, Value)> {
        let (rest, name) = word(input)?;
        // `read_oid` ignores the type of a referenced value, so any `TypeId` will do.
        self.named(name.text()).map_or(expected(input, "a number"), |oid| Ok((rest, (TypeId(0), Value::Oid(oid)))))
    }

    fn ty<'a>(&mut self, input: Input<'a>) -> Parsed<'a, TypeId> {
        expected(input, "a number")
    }
}

/// Reads an object identifier that refers to no other value, such as the one in a module's header.
pub fn plain_oid(phrase: &Phrase) -> Option<Oid> {
    OidScope { library: &Library::default(), module: ModuleId(0), references: 0, schema: Schema::default() }.oid(phrase)
}
