//! Compares ASN.1 modules, and the definitions in them.

mod constraints;
mod members;
mod named_numbers;
mod surface;
mod walk;

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_asn1::{Definition, ModuleInfo, Origin, Schema, TypeId, Value, ber, notation};
use specline_source::Span;

pub(crate) use self::walk::TypeWalk;
use crate::broken::{have_same_tokens, tokens};
use crate::change::Finding;
use crate::graph::Place;
use crate::pairing::{Both, Pairing};
use crate::{ChangeKind, Comparer, DefinitionKind, Subject, WireBreaks};

/// A type of one release.
#[derive(Clone, Copy)]
pub(crate) struct Typed<'m> {
    pub schema: &'m Schema,
    pub ty: TypeId,
}

/// A definition in a module.
#[derive(Clone, Copy)]
struct Assigned<'m> {
    module: &'m ModuleInfo,
    /// A number that the module shares only with its counterpart.
    module_number: usize,
    index: usize,
}

impl<'m> Assigned<'m> {
    fn label(self) -> &'m Span {
        &self.module.definitions[self.index].0
    }

    fn definition(self) -> &'m Definition {
        &self.module.definitions[self.index].1
    }

    fn text(self) -> &'m Span {
        &self.module.texts[self.index]
    }

    fn name(self) -> String {
        format!("{}.{}", self.module.name(), self.label().text())
    }

    fn kind(self) -> DefinitionKind {
        match self.definition() {
            Definition::Type(_) => DefinitionKind::Type,
            Definition::Value(_) => DefinitionKind::Value,
            Definition::ParameterisedType | Definition::Other(_) => DefinitionKind::Other,
        }
    }

    /// Its tokens, without its own name.
    fn body(self) -> Vec<String> {
        tokens(self.text().text()).into_iter().filter(|token| token != self.label().text()).collect()
    }
}

/// Whether two values are the same. A renamed item changes only the notation, and a new tag only the encoding.
pub(crate) fn is_same_value(values: Both<(Typed<'_>, &Value)>) -> bool {
    !values.map(|(Typed { schema, ty }, value)| notation::to_string(schema, ty, value)).differ()
        || !values.map(|(Typed { schema, ty }, value)| ber::encode(schema, ty, value)).differ()
}

impl<'m> Comparer<'m> {
    pub(crate) fn typed(&self, types: Both<TypeId>) -> Both<Typed<'m>> {
        self.models.zip(types).map(|(model, ty)| Typed { schema: &model.schema, ty })
    }

    /// Compares the modules. A new tag default is only returned, because its effect is not known yet.
    pub(crate) fn modules(&mut self) -> Vec<(Place, Finding)> {
        let names = |module: &ModuleInfo| {
            module.definitions.iter().map(|(name, _)| name.text().to_owned()).sorted().collect_vec()
        };
        let bodies = |module: &ModuleInfo| module.texts.iter().map(|text| tokens(text.text())).sorted().collect_vec();
        let modules = Pairing::new(self.models.map(|model| model.schema.modules().map(|(_, module)| module)))
            .by_unique(|module| Some(module.name()))
            .by(|module| (module.name(), module.oid.as_ref().map(ToString::to_string), bodies(module)))
            .by_unique(|module| Some((module.name(), module.oid.as_ref()?.to_string())))
            .by_unique(|module| Some((module.name(), module.copies[0].file().path().file_name())))
            .by_unique(|module| Some(module.oid.as_ref()?.to_string()))
            .by(|module| module.name())
            .by_unique(|module| Some(names(module)));
        let mut tag_defaults = vec![];
        for &pair in &modules.pairs {
            tag_defaults.extend(self.module(pair));
        }
        self.singles(modules.single.as_ref(), |module| {
            let subject = Subject::new(DefinitionKind::Module, module.name());
            (module.origin != Origin::BuiltIn).then(|| (subject, module.copies[0].clone(), false))
        });
        self.assignments(&modules);
        tag_defaults
    }

    fn module(&mut self, modules: Both<&ModuleInfo>) -> Option<(Place, Finding)> {
        let names = modules.map(ModuleInfo::name);
        let subject = Subject::paired(DefinitionKind::Module, names);
        let place = self.graph.add_place(subject, modules.map(|module| module.copies.first()), true);
        if names.differ() {
            self.graph.report(&place, Finding::new(ChangeKind::Renamed, format!("it was {}", names.old)));
        }
        let oids = modules.map(|module| module.oid.as_ref().map_or("none".into(), ToString::to_string));
        if oids.differ() {
            self.graph.report(&place, Finding::of_property(ChangeKind::Reregistered, "its identifier", oids));
        }
        let implied = modules.map(|module| module.implies_extensibility);
        if implied.differ() {
            let detail =
                format!("it {} EXTENSIBILITY IMPLIED", if implied.new { "now says" } else { "no longer says" });
            self.graph.report(&place, Finding::new(ChangeKind::of_set(implied.new, implied.old), detail));
        }
        let defaults = modules.map(|module| module.tag_default);
        defaults.differ().then(|| (place, Finding::of_property(ChangeKind::Changed, "its tag default", defaults)))
    }

    /// Reports each new tag default. It breaks the wire if some tag in its module has changed.
    pub(crate) fn tag_defaults(&mut self, found: Vec<(Place, Finding)>) {
        let retagged = self.graph.changes().filter(|change| change.detail.starts_with(surface::TAG));
        let modules: BTreeSet<_> =
            retagged.filter_map(|change| Some(change.subject.name.split_once('.')?.0.to_owned())).collect();
        for (place, finding) in found {
            let breaks = if modules.contains(&place.subject.name) { WireBreaks::BOTH } else { WireBreaks::NONE };
            self.graph.report(&place, finding.breaking(breaks));
        }
    }

    fn assignments(&mut self, modules: &Pairing<&'m ModuleInfo>) {
        let paired = Both {
            old: modules.pairs.iter().map(|pair| pair.old).collect_vec(),
            new: modules.pairs.iter().map(|pair| pair.new).collect_vec(),
        };
        let mut next_number = modules.pairs.len()..;
        let all = paired.zip(modules.single.as_ref()).map(|(paired, single)| {
            let numbered = paired.into_iter().zip(0..).chain(single.iter().copied().zip(&mut next_number));
            let of_module = |(module, module_number): (&'m ModuleInfo, usize)| {
                (0..module.definitions.len()).map(move |index| Assigned { module, module_number, index })
            };
            numbered.flat_map(of_module).collect_vec()
        });
        let Pairing { mut pairs, single } = Pairing::new(all)
            .by(|own| (own.module_number, own.label().text()))
            .by_unique(|own| Some((own.kind(), own.label().text())))
            .by_unique(|own| Some((own.module_number, own.body())));
        // Types that share a structure report its changes under the first of them to be resolved, which spells it out.
        pairs.sort_by_key(|pair| if let Definition::Type(ty) = pair.new.definition() { Some(*ty) } else { None });
        for pair in pairs {
            self.assignment(pair);
        }
        self.singles(single.as_ref(), |own| {
            (own.module.origin != Origin::BuiltIn)
                .then(|| (Subject::new(own.kind(), own.name()), own.label().clone(), false))
        });
    }

    fn assignment(&mut self, pair: Both<Assigned<'m>>) {
        let names = pair.map(Assigned::name);
        let subject = Subject::paired(pair.new.kind(), names.as_ref().map(String::as_str));
        let is_text_alike = have_same_tokens(pair.map(Assigned::text));
        let place = self.graph.add_place(subject, pair.map(|own| Some(own.label())), is_text_alike);
        if pair.map(|own| (own.module_number, own.label().text())).differ() {
            self.graph.report(&place, Finding::new(ChangeKind::Renamed, format!("it was {}", names.old)));
        }
        let finding = match (pair.old.definition(), pair.new.definition()) {
            (&Definition::Type(old), &Definition::Type(new)) => return self.named_type(Both { old, new }, place),
            (Definition::Value(Ok((old, old_value))), Definition::Value(Ok((new, new_value)))) => {
                let values = self.typed(Both { old: *old, new: *new }).zip(Both { old: old_value, new: new_value });
                let texts = || values.map(|(Typed { schema, ty }, value)| notation::abridged(schema, ty, value));
                let type_names = values.map(|(Typed { schema, ty }, _)| schema.type_name(ty));
                if is_same_value(values) {
                    type_names.differ().then(|| Finding::of_property(ChangeKind::Changed, "its type", type_names))
                } else {
                    Some(Finding::of_property(ChangeKind::Changed, "it", texts()))
                }
            }
            _ => {
                let errors = self.models.zip(pair).map(|(model, own)| match own.definition() {
                    Definition::Type(ty) => model.schema.fault(*ty),
                    Definition::Value(value) => value.as_ref().err(),
                    _ => None,
                });
                self.not_comparable(errors.as_ref().map(Option::as_slice), is_text_alike).or_else(|| {
                    let detail = "its text differs; the types that use it show what that means";
                    (!is_text_alike && pair.map(Assigned::body).differ())
                        .then(|| Finding::new(ChangeKind::Changed, detail))
                })
            }
        };
        if let Some(finding) = finding {
            self.graph.report(&place, finding);
        }
    }

    /// Reports the definitions that only one release has. `describe` gives a definition's subject and place, and says
    /// whether its removal breaks the wire. It gives `None` for a definition that is not to be reported.
    pub(crate) fn singles<T>(&mut self, single: Both<&Vec<T>>, describe: impl Fn(&T) -> Option<(Subject, Span, bool)>) {
        for (subject, span, is_sent) in single.old.iter().filter_map(&describe) {
            let place = self.graph.add_place(subject, Both { old: Some(&span), new: None }, false);
            self.graph
                .report(&place, Finding::new(ChangeKind::Removed, "").breaking(WireBreaks::for_old_senders(is_sent)));
        }
        for (subject, span, _) in single.new.iter().filter_map(&describe) {
            let place = self.graph.add_place(subject, Both { old: None, new: Some(&span) }, false);
            self.graph.report(&place, Finding::new(ChangeKind::Added, ""));
        }
    }
}
