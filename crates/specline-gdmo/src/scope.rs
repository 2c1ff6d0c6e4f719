//! Resolves the names of ASN.1 types and values where they are used outside a module: in templates, plans and scripts.

use std::sync::PoisonError;

use itertools::Itertools;
use nom::Parser;
use nom::combinator::opt;
use nom::sequence::terminated;
use specline_asn1::notation::{NameScope, adapt, read};
use specline_asn1::{Definition, MissingName, ModuleId, Origin, Schema, Strictness, TypeId, Value, nearest_of};
use specline_source::parse::{Parsed, fatal, spanned, token, whole, word};
use specline_source::{Diagnostic, Input, Outcome, Phrase, Span, TokenKind, Topic, matching, nearest};

use crate::distances::FileDistances;
use crate::grammar::{label, starts_qualified};
use crate::{DocumentId, Label, Model, Qualifier, TemplateKind, name};

/// Reads types and values, and looks up their names in a whole model.
#[derive(Clone, Copy)]
pub struct ModelScope<'m> {
    pub(crate) model: &'m Model,
    /// The document in which the names are written, or `None` for a plan. A plan is not nearer to one file than to
    /// another, and may write names in any letter case.
    pub(crate) document: Option<DocumentId>,
}

type Found<'m> = (ModuleId, &'m (Span, Definition));

impl Model {
    /// The scope for names that are written in a plan, in a script or on the command line.
    pub fn scope(&self) -> ModelScope<'_> {
        ModelScope { model: self, document: None }
    }
}

impl<'m> ModelScope<'m> {
    /// Reads a whole phrase as a canonical value of `ty`, without checking its constraints.
    pub fn unchecked_value(mut self, ty: TypeId, phrase: &Phrase) -> Outcome<Value> {
        whole(phrase, |input| read(&mut self, ty, input)).map(|value| self.model.schema.canonical(ty, value))
    }

    /// Reads a whole phrase as a canonical value that conforms to `ty`.
    pub fn value(self, ty: TypeId, phrase: &Phrase) -> Outcome<Value> {
        let value = self.unchecked_value(ty, phrase)?;
        self.model.schema.conform(ty, &value, Strictness::Known).map_err(|violation| violation.at(&phrase.span()))?;
        Ok(value)
    }

    /// Every type that `Type` or `Module.Type` could mean.
    pub fn types(self, module: Option<&Span>, name: &Span) -> Outcome<Vec<TypeId>> {
        let found = self.definitions(module, name, |definition| matches!(definition, Definition::Type(_)))?;
        let types = found
            .iter()
            .filter_map(|(_, (_, definition))| if let Definition::Type(ty) = definition { Some(*ty) } else { None });
        Ok(types.unique().collect())
    }

    /// The one type that `Type` or `Module.Type` means.
    pub fn named_type(self, module: Option<&Span>, name: &Span) -> Outcome<TypeId> {
        let schema = &self.model.schema;
        match self.types(module, name)?[..] {
            [only] => Ok(only),
            [] => schema.built_in(name.text()).ok_or_else(|| self.undefined(module, name, "type")),
            ref several => {
                let error = Diagnostic::error(
                    Topic::Ambiguous,
                    name,
                    format!("{} different types are named `{}`", several.len(), name.text()),
                );
                Err(several.iter().take(8).fold(error, |error, &ty| {
                    error.hint(format!("`{}` is at {}", schema.qualified_name(ty), schema[ty].span))
                }))
            }
        }
    }

    fn definitions(
        self,
        module: Option<&Span>,
        name: &Span,
        is_wanted: impl Fn(&Definition) -> bool,
    ) -> Outcome<Vec<Found<'m>>> {
        let modules = match module {
            Some(module) => self.modules_named(module)?,
            None => self.definers(name),
        };
        let found = self.defined_in(&modules, name)?.into_iter().filter(|(_, (_, definition))| is_wanted(definition));
        Ok(self.preferred(matching(name.text(), found, |(_, (name, _))| name.text()), |found| found.0))
    }

    /// The modules that define `name`, in any letter case.
    fn definers(self, name: &Span) -> Vec<ModuleId> {
        self.model.directory.definers.get(&name.text().to_ascii_lowercase()).cloned().unwrap_or_default()
    }

    fn defined_in(self, modules: &[ModuleId], name: &Span) -> Outcome<Vec<Found<'m>>> {
        let schema = &self.model.schema;
        let mut found = vec![];
        for &module in modules {
            match schema.lookup(module, name.text()) {
                Some(definition) => found.push((module, definition?)),
                None if self.document.is_none() => {
                    let respelled = schema[module]
                        .definitions
                        .iter()
                        .filter(|(own, _)| own.text().eq_ignore_ascii_case(name.text()));
                    found.extend(respelled.map(|definition| (module, definition)));
                }
                None => {}
            }
        }
        Ok(found)
    }

    fn modules_named(self, name: &Span) -> Outcome<Vec<ModuleId>> {
        let model = self.model;
        match model.directory.modules.get(name.text()) {
            // For a plan, keep every module of this name. A type or value that only one of them defines is still
            // unambiguous.
            Some(modules) if self.document.is_none() => Ok(modules.clone()),
            Some(modules) => match self.preferred(modules.clone(), |&module| module) {
                only if only.len() == 1 => Ok(only),
                several => Err(specline_asn1::ambiguous_module(
                    name,
                    several.iter().map(|&module| &model.schema[module].copies[0]),
                )),
            },
            None => Err(Diagnostic::error(Topic::Missing, name, format!("no module is named `{}`", name.text()))
                .suggest(name.text(), model.schema.modules().map(|(_, module)| module.name()))
                .hint("put the file that defines it with the other definitions")),
        }
    }

    /// Narrows down `candidates`. The user's modules hide built-in ones, except that a built-in document prefers
    /// built-in modules. Of the rest, the nearest to the document are kept.
    fn preferred<T>(self, candidates: Vec<T>, module: impl Fn(&T) -> ModuleId) -> Vec<T> {
        let model = self.model;
        let is_built_in = self.document.is_some_and(|document| model[document].origin == Origin::BuiltIn);
        let candidates = candidates
            .into_iter()
            .min_set_by_key(|candidate| (model.schema[module(candidate)].origin == Origin::BuiltIn) != is_built_in);
        match self.document {
            Some(document) => {
                nearest_of(&model.directory.distances, &model[document].copies[0], candidates, |candidate| {
                    &model.schema[module(candidate)].copies
                })
            }
            None => candidates,
        }
    }

    fn undefined(self, module: Option<&Span>, name: &Span, what: &str) -> Diagnostic {
        let message = match module {
            Some(module) => format!("module `{}` has no {what} `{}`", module.text(), name.text()),
            None => format!("no {what} is named `{}`", name.text()),
        };
        let error = Diagnostic::error(Topic::Undefined, name, &message);
        let directory = &self.model.directory;
        let Some(document) = self.document else { return self.with_hints(error, module, name) };
        let mut missed = directory.missed.lock().unwrap_or_else(PoisonError::into_inner);
        let hinted = || if directory.may_search() { self.with_hints(error, module, name) } else { error };
        missed.entry((document, message)).or_insert_with(hinted).repeated_at(name)
    }

    fn with_hints(self, error: Diagnostic, module: Option<&Span>, name: &Span) -> Diagnostic {
        let schema = &self.model.schema;
        let text = name.text();
        let in_sight = schema.modules().filter(|(_, info)| module.is_none_or(|module| info.name() == module.text()));
        let names = in_sight.flat_map(|(_, info)| &info.definitions).map(|(name, _)| name.text());
        let similar = nearest(text, names);
        // In `{ arc3 }`, the space between an object identifier and the next arc is probably missing.
        let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
        if stem != text
            && name.file().text()[..name.range().start].trim_end().ends_with('{')
            && self.model.directory.definers.contains_key(&stem.to_ascii_lowercase())
        {
            return error.offer(text, &[format!("{stem} {}", &text[stem.len()..])]);
        }
        let elsewhere =
            self.definers(name).into_iter().filter(|&id| module.is_some() && schema.lookup(id, text).is_some());
        let elsewhere = elsewhere.collect_vec();
        let mut error = error.offer(text, &similar);
        if self.document.is_some() {
            error = error.with_fix_file(self.fix_file(module, text, &similar, &elsewhere));
        }
        elsewhere
            .iter()
            .take(3)
            .map(|&id| &schema[id].copies[0])
            .fold(error, |error, other| error.hint(format!("`{}`, at {other}, defines it", other.text())))
    }

    /// A FIX file that defines a name which a template uses. The name is imported if one module `elsewhere` defines it,
    /// and is otherwise taken for one of the `similar` names.
    fn fix_file(self, module: Option<&Span>, name: &str, similar: &[&str], elsewhere: &[ModuleId]) -> String {
        let schema = &self.model.schema;
        let meant = MissingName::likely_meant(name, similar);
        let others = elsewhere.iter().map(|&id| schema[id].name());
        let definer = others.filter(|&other| Some(other) != module.map(Span::text)).all_equal_value().ok();
        let in_sight = schema.modules().filter(|(_, info)| module.is_none_or(|module| info.name() == module.text()));
        let definers = in_sight
            .filter_map(|(id, info)| Some((id, info.definitions.iter().find(|(own, _)| Some(own.text()) == meant)?)));
        let found = self.preferred(definers.collect(), |found| found.0).into_iter().next();
        let meaning = match (definer, found) {
            (Some(definer), _) => MissingName::From(definer),
            (_, Some((_, (meant, Definition::Type(_))))) => MissingName::Type(meant.text()),
            (_, Some((_, (meant, Definition::Value(Ok((ty, _))))))) => {
                MissingName::Value(schema.type_name(*ty), meant.text())
            }
            _ => MissingName::Unknown,
        };
        // A FIX file may add a module of its own, and a template finds a bare name in any module.
        let owner = module.map(Span::text).or(found.map(|(id, _)| schema[id].name())).unwrap_or("Additions");
        meaning.fix_file(owner, name)
    }

    /// The modules in the files of the documents that `qualifier` names.
    fn modules_of(self, qualifier: &Qualifier, name: &Span) -> Vec<ModuleId> {
        let model = self.model;
        let in_group = |group: &Vec<DocumentId>| {
            let files = group.iter().flat_map(|&document| &model[document].copies).map(Span::file).collect_vec();
            let is_beside = |copy: &Span| files.iter().any(|file| FileDistances::are_twins(file, copy.file()));
            self.definers(name)
                .into_iter()
                .filter(|&module| model.schema[module].copies.iter().any(is_beside))
                .collect_vec()
        };
        model
            .directory
            .index
            .matches(qualifier)
            .iter()
            .map(in_group)
            .find(|modules| !modules.is_empty())
            .unwrap_or_default()
    }

    /// The value that a name means. In a plan, a template's label also means its registration.
    fn named_value(mut self, module: Option<&Span>, label: &Label, wanted: Option<TypeId>) -> Outcome<(TypeId, Value)> {
        let model = self.model;
        let name = &label.name;
        let found = match &label.document {
            Some((qualifier, _)) => {
                matching(name.text(), self.defined_in(&self.modules_of(qualifier, name), name)?, |(_, (name, _))| {
                    name.text()
                })
            }
            None => self.definitions(module, name, |definition| matches!(definition, Definition::Value(_)))?,
        };
        let mut values = vec![];
        for (module, (_, definition)) in found {
            if let Definition::Value(value) = definition {
                values.push((format!("{}.{}", model.schema[module].name(), name.text()), value.clone()?));
            }
        }
        if self.document.is_none() && module.is_none() {
            let templates = model.directory.users_first(model.entries_for(label, None)?);
            for entry in templates.into_iter().filter(|entry| entry.kind != TemplateKind::Behaviour) {
                let head = model.head_of(entry.kind, entry.index);
                let spelling = format!("\"{}\":{}", model[entry.document].title(), head.name());
                let registration =
                    model.schema.built_in("OBJECT IDENTIFIER").zip(head.known_oid().cloned().map(Value::Oid));
                if registration.is_none() && values.is_empty() && entry.kind != TemplateKind::Package {
                    head.oid()?;
                }
                if let Some(registration) = registration {
                    values.push((spelling, registration));
                }
            }
        }
        // Prefer values of exactly the wanted type, then values that can be adapted to it, then the rest.
        let fitness = |(_, (own, value)): &(String, (TypeId, Value))| match wanted {
            Some(wanted) if model.schema[wanted].shape == model.schema[*own].shape => 0,
            Some(wanted) => 1 + u8::from(adapt(&mut self, wanted, *own, value.clone()).is_none()),
            None => 0,
        };
        let mut values = values
            .into_iter()
            .min_set_by_key(fitness)
            .into_iter()
            .unique_by(|(_, (_, value))| value.clone())
            .collect_vec();
        match values.len() {
            0 => Err(self.undefined(module, name, "value")),
            1 => Ok(values.swap_remove(0).1),
            count => {
                let error = Diagnostic::error(
                    Topic::Ambiguous,
                    name,
                    format!("{count} different values are named `{}`", name.text()),
                );
                let spellings = || values.iter().map(|(spelling, _)| spelling);
                let mut error = error.hint(format!("write {}", specline_source::listing(spellings(), "or")));
                let written = module.map_or_else(|| label.span(), |module| module.to(name));
                for spelling in spellings().unique().filter(|spelling| *spelling != written.text()) {
                    error = error.fix(&written, spelling);
                }
                Err(error)
            }
        }
    }
}

/// Reads `Module.`, if it stands here.
fn module_prefix(input: Input<'_>) -> Parsed<'_, Option<Span>> {
    opt(terminated(word, token("."))).parse(input)
}

impl NameScope for ModelScope<'_> {
    fn schema(&self) -> &Schema {
        &self.model.schema
    }

    fn starts_reference(&self, input: Input<'_>) -> bool {
        let is_keyword = input.is_upper() && !input.text().contains(char::is_lowercase);
        starts_qualified(input) || input.kind() == TokenKind::Word && (!is_keyword || input.skip(1).is("."))
    }

    fn reference<'a>(&mut self, input: Input<'a>, wanted: Option<TypeId>) -> Parsed<'a, (TypeId, Value)> {
        let (rest, (module, label)) = (module_prefix, label).parse(input)?;
        Ok((rest, self.named_value(module.as_ref(), &label, wanted).map_err(fatal)?))
    }

    fn ty<'a>(&mut self, input: Input<'a>) -> Parsed<'a, TypeId> {
        let (rest, (_, two_words)) = spanned(opt((word, word))).parse(input)?;
        if let Some(ty) = self
            .model
            .schema
            .built_in(&two_words.text().split_whitespace().join(" "))
            .filter(|_| rest.position() > input.position())
        {
            return Ok((rest, ty));
        }
        let (rest, (module, name)) = (module_prefix, word).parse(input)?;
        Ok((rest, self.named_type(module.as_ref(), &name).map_err(fatal)?))
    }

    fn own_notation<'a>(&mut self, ty: TypeId, input: Input<'a>) -> Option<Parsed<'a, Value>> {
        name::read_value(*self, ty, input)
    }

    fn ignores_case(&self) -> bool {
        self.document.is_none()
    }
}
