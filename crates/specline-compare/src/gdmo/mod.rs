//! Compares GDMO templates.
//!
//! A manager of the old release asks for nothing that was added, so a new template or operation does not break the wire.
//! It may ask for anything that was taken away, so that breaks the wire from old to new.

mod clauses;
mod packages;
mod pairs;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_gdmo::{
    Action, Attribute, AttributeGroup, Behaviour, Class, Head, Id, Model, NameBinding, Notification, Package,
    Parameter, Template, TemplateKind,
};
use specline_source::{Diagnostic, Topic};

pub(crate) use self::pairs::TemplatePairs;
use crate::broken::are_alike;
use crate::change::Finding;
use crate::graph::Place;
use crate::pairing::{Both, Pairing};
use crate::{ChangeKind, Comparer, DefinitionKind, Subject, WireBreaks};

/// The node of each template that both releases have, by its kind and its index in the new release.
type Places = FxHashMap<(TemplateKind, usize), Place>;

/// The kind and index of each attribute, action and notification of a package.
pub(crate) fn members_of(package: &Package) -> impl Iterator<Item = (TemplateKind, usize)> {
    (package.fields.iter().map(|field| (TemplateKind::Attribute, field.attribute.index())))
        .chain(package.actions.iter().map(|id| (TemplateKind::Action, id.index())))
        .chain(package.notifications.iter().map(|id| (TemplateKind::Notification, id.index())))
}

fn indices<T>(ids: &[Id<T>]) -> Vec<usize> {
    ids.iter().map(|id| id.index()).collect()
}

/// The errors that leave a template's meaning unknown, in whole or in part.
fn errors_of(model: &Model, kind: TemplateKind, index: usize) -> Vec<&Diagnostic> {
    let head = model.head_of(kind, index);
    let inherited = match kind {
        TemplateKind::Class => Class::all(model)[index].gaps.iter().collect(),
        TemplateKind::Attribute => Vec::from_iter(Attribute::all(model)[index].syntax.as_ref().err()),
        TemplateKind::Parameter => Vec::from_iter(Parameter::all(model)[index].syntax.as_ref().err()),
        _ => vec![],
    };
    head.registration.as_ref().err().into_iter().chain(&head.wording.errors).chain(inherited).collect()
}

/// Whether CMIP names templates of this kind in its messages.
fn is_named_on_the_wire(kind: TemplateKind) -> bool {
    kind != TemplateKind::Behaviour
}

impl<'m> Comparer<'m> {
    pub(crate) fn all_templates(&mut self) {
        let pairs = self
            .templates
            .pairs
            .iter()
            .flat_map(|(&kind, pairs)| pairs.iter().map(move |&pair| (kind, pair)))
            .collect_vec();
        let places: Places =
            pairs.iter().map(|&(kind, pair)| ((kind, pair.new), self.template_place(kind, pair))).collect();
        for (kind, pair) in pairs {
            self.template(kind, pair, &places);
        }
        let mut single = self.models.map(|model| pairs::candidates(model).into_values().flatten().collect_vec());
        single.old.retain(|own| self.templates.counterpart(own.kind, own.index).is_none());
        single.new.retain(|own| self.templates.predecessor(own.kind, own.index).is_none());
        self.singles(single.as_ref(), |own| {
            let head = own.head();
            // What the loss of a package means is reported with each class that had it.
            let is_sent =
                is_named_on_the_wire(own.kind) && own.kind != TemplateKind::Package && head.known_oid().is_some();
            let subject = Subject::new(DefinitionKind::Template(own.kind), head.name());
            own.model.is_users(head).then(|| (subject, head.label.clone(), is_sent))
        });
    }

    fn heads(&self, kind: TemplateKind, pair: Both<usize>) -> Both<&'m Head> {
        self.models.zip(pair).map(|(model, index)| model.head_of(kind, index))
    }

    fn both<T: Template + 'm>(&self, pair: Both<usize>) -> Both<&'m T> {
        self.models.zip(pair).map(|(model, index)| &T::all(model)[index])
    }

    fn template_place(&mut self, kind: TemplateKind, pair: Both<usize>) -> Place {
        let heads = self.heads(kind, pair);
        let is_text_alike = if heads.any(|head| is_unread(head)) {
            self.cited.old.tokens_from(self.models.old, &heads.old.label)
                == self.cited.new.tokens_from(self.models.new, &heads.new.label)
        } else {
            !heads.map(|head| head.wording.fingerprint).differ()
        };
        let subject = Subject::paired(DefinitionKind::Template(kind), heads.map(Head::name));
        self.graph.add_place(subject, heads.map(|head| Some(&head.label)), is_text_alike)
    }

    fn template(&mut self, kind: TemplateKind, pair: Both<usize>, places: &Places) {
        let place = &places[&(kind, pair.new)];
        let heads = self.heads(kind, pair);
        self.identity(heads, place);
        let errors = self.models.zip(pair).map(|(model, index)| errors_of(model, kind, index));
        let errors = errors.as_ref().map(Vec::as_slice);
        if let Some(finding) = self.not_comparable(errors, place.is_text_alike) {
            self.graph.report(place, finding);
            // What is missing for an error in one release alone must not be taken for a change.
            if !are_alike(errors) || heads.any(|head| is_unread(head)) {
                return;
            }
        }
        self.mentions(heads, place, places);
        match kind {
            TemplateKind::Class => {
                self.class(self.both::<Class>(pair), place);
                self.index(self.both::<Class>(pair), place);
            }
            TemplateKind::Package => self.package(pair, place),
            TemplateKind::Attribute => self.attribute(self.both::<Attribute>(pair), place),
            TemplateKind::AttributeGroup => {
                let elements = self.both::<AttributeGroup>(pair).map(|group| indices(&group.elements));
                self.list(TemplateKind::Attribute, elements, "the element", place);
            }
            TemplateKind::Action => self.action(self.both::<Action>(pair), place),
            TemplateKind::Notification => self.notification(self.both::<Notification>(pair), place),
            TemplateKind::Parameter => self.parameter(self.both::<Parameter>(pair), place),
            TemplateKind::NameBinding => self.binding(self.both::<NameBinding>(pair), place),
            TemplateKind::Behaviour => self.prose("its text", self.both::<Behaviour>(pair).map(Behaviour::text), place),
        }
    }

    /// Compares the labels and the registrations.
    fn identity(&mut self, heads: Both<&Head>, place: &Place) {
        if let Some(name) = &place.subject.former_name {
            self.graph.report(place, Finding::new(ChangeKind::Renamed, format!("it was {name}")));
        }
        let registrations = heads.map(|head| head.registration.as_ref().ok()).complete();
        if let Some(oids) = registrations.filter(Both::differ) {
            let words = oids.map(|oid| oid.as_ref().map_or("none".into(), ToString::to_string));
            let breaks = WireBreaks::each_way(&oids, |sender, _| sender.is_some());
            self.graph.report(
                place,
                Finding::of_property(ChangeKind::Reregistered, "its registration", words).breaking(breaks),
            );
        }
    }

    /// Compares the behaviours, parameters, attribute groups and remarks of two templates.
    fn mentions(&mut self, heads: Both<&Head>, place: &Place, places: &Places) {
        let mentions = heads.map(|head| {
            let behaviours = head.behaviours.iter().map(|id| ((TemplateKind::Behaviour, String::new()), id.index()));
            let others = head.wording.mentions.iter().map(|own| ((own.kind, own.owner.clone()), own.index));
            behaviours.chain(others).collect_vec()
        });
        let mut lists = std::collections::BTreeMap::<(TemplateKind, String), Both<Vec<usize>>>::new();
        for ((kind, owner), index) in mentions.old {
            lists.entry((kind, self.new_label(heads.old, owner))).or_default().old.push(index);
        }
        for (key, index) in mentions.new {
            lists.entry(key).or_default().new.push(index);
        }
        for ((kind, owner), listed) in lists {
            let place = if owner.is_empty() { place.clone() } else { place.inside(&owner, Both::default()) };
            for pair in self.list(kind, listed, &format!("the {kind}"), &place) {
                if let Some(part) = places.get(&(kind, pair.new)) {
                    self.graph.link(place.node, part.node);
                }
            }
        }
        let remarks = heads.map(|head| head.wording.remarks.iter().sorted().join("; "));
        self.prose("what else it says", remarks, place);
    }

    /// The label in the new release of the member that an old template calls `label`.
    fn new_label(&self, holder: &Head, label: String) -> String {
        let packages = if label.is_empty() { &[] } else { Package::all(self.models.old) };
        let package = packages.iter().find(|package| std::ptr::eq(&package.head, holder));
        let member = package.and_then(|package| {
            members_of(package).find(|&(kind, index)| self.models.old.head_of(kind, index).name() == label)
        });
        let renamed = member
            .and_then(|(kind, index)| Some(self.models.new.head_of(kind, self.templates.counterpart(kind, index)?)));
        renamed.map_or(label, |head| head.name().to_owned())
    }

    /// Pairs the entries of two lists of templates. `index` gives the template of an entry.
    fn pair_entries<T>(&self, kind: TemplateKind, entries: Both<Vec<T>>, index: impl Fn(&T) -> usize) -> Pairing<T> {
        let keyed =
            |entry: T, model: &'m Model, key: Option<usize>| (key, model.head_of(kind, index(&entry)).name(), entry);
        let old = entries.old.into_iter().unique_by(&index).map(|entry| {
            let key = self.templates.counterpart(kind, index(&entry));
            keyed(entry, self.models.old, key)
        });
        let new = entries.new.into_iter().unique_by(&index).map(|entry| {
            let key = Some(index(&entry));
            keyed(entry, self.models.new, key)
        });
        // Behaviours that share a label are interchangeable, and the model takes whichever comes first.
        let pairing = Pairing::new(Both { old: old.collect_vec(), new: new.collect_vec() })
            .by_unique(|&(key, ..)| key)
            .by_unique(|&(_, label, _)| (kind == TemplateKind::Behaviour).then_some(label));
        Pairing {
            pairs: pairing.pairs.into_iter().map(|pair| pair.map(|(.., entry)| entry)).collect(),
            single: pairing.single.map(|entries| entries.into_iter().map(|(.., entry)| entry).collect()),
        }
    }

    /// Reports the templates that only one of two lists has, and returns those that both have.
    fn list(&mut self, kind: TemplateKind, listed: Both<Vec<usize>>, noun: &str, place: &Place) -> Vec<Both<usize>> {
        let Pairing { pairs, single } = self.pair_entries(kind, listed, |&index| index);
        for index in single.old {
            let name = self.models.old.head_of(kind, index).name();
            let is_sent = matches!(kind, TemplateKind::Parameter | TemplateKind::AttributeGroup);
            let finding = Finding::new(ChangeKind::Narrowed, format!("it no longer has {noun} {name}"));
            let finding = if kind == TemplateKind::Behaviour {
                Finding { kind: ChangeKind::Changed, ..finding }
            } else {
                finding
            };
            self.graph.report(place, finding.breaking(WireBreaks::for_old_senders(is_sent)));
        }
        for index in single.new {
            let name = self.models.new.head_of(kind, index).name();
            let change = if kind == TemplateKind::Behaviour { ChangeKind::Changed } else { ChangeKind::Widened };
            self.graph.report(place, Finding::new(change, format!("it now has {noun} {name}")));
        }
        pairs
    }

    /// Compares two texts word by word, and quotes the part in which they differ.
    fn prose(&mut self, property: &str, texts: Both<String>, place: &Place) {
        const CONTEXT_WORDS: usize = 3;
        const MOST_WORDS: usize = 40;
        let words = texts.as_ref().map(|text| text.split_whitespace().collect_vec());
        if !words.differ() {
            return;
        }
        let same_start = words.old.iter().zip(&words.new).take_while(|(old, new)| old == new).count();
        let ends = words.as_ref().map(|words| words[same_start..].iter().rev());
        let same_end = ends.old.zip(ends.new).take_while(|(old, new)| old == new).count();
        let quotes = words.map(|words| {
            let start = same_start.saturating_sub(CONTEXT_WORDS);
            let end = (words.len() - same_end + CONTEXT_WORDS).min(words.len()).min(start + MOST_WORDS);
            let before = if start > 0 { "... " } else { "" };
            let after = if end < words.len() { " ..." } else { "" };
            format!("\"{before}{}{after}\"", words[start..end].join(" "))
        });
        self.graph.report(place, Finding::of_property(ChangeKind::Changed, property, quotes));
    }
}

/// Whether a template has a syntax error, so that none of its clauses is known.
fn is_unread(head: &Head) -> bool {
    head.registration.as_ref().is_err_and(|error| matches!(error.topic, Topic::Syntax | Topic::Limit))
}
