//! Walks two types side by side. Each pair of structures is compared once, so recursive types come to an end.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use specline_asn1::{Kind, ModuleId, Name, ShapeId, TypeId};

use super::Typed;
use super::surface::{self, Tags};
use crate::change::Finding;
use crate::graph::Place;
use crate::pairing::Both;
use crate::{ChangeKind, Comparer};

type QualifiedName = (ModuleId, Name);

#[derive(Default)]
pub(crate) struct TypeWalk {
    /// For each named type and its counterpart, the changes to its tags and constraints, with their nodes.
    named: FxHashMap<Both<QualifiedName>, Vec<(Finding, usize)>>,
    /// The node of each pair of structures that has been met.
    structures: FxHashMap<Both<ShapeId>, usize>,
    waiting: VecDeque<(Both<TypeId>, Place)>,
}

impl Typed<'_> {
    /// The type of the value inside it, if it is a string with `CONTAINING`.
    pub(super) fn contained(self) -> Option<TypeId> {
        self.schema.contents_rule(self.ty)?.ty
    }

    fn name(self) -> Option<QualifiedName> {
        let name = self.schema[self.ty].name.as_ref()?;
        Some((name.module?, name.name.clone()))
    }
}

impl Comparer<'_> {
    /// Compares the definitions of a type. All named types must be compared before any of their uses.
    pub(super) fn named_type(&mut self, types: Both<TypeId>, place: Place) {
        let findings = self.surface(types, Tags::Compared, &place);
        let reported =
            findings.into_iter().map(|finding| (finding.clone(), self.graph.report(&place, finding))).collect();
        if let Some(names) = self.typed(types).map(Typed::name).complete() {
            self.types.named.insert(names, reported);
        }
        self.structure(types, &place);
    }

    /// Compares the types that stand in one place, such as a component or an attribute's syntax. A change that comes
    /// from the definition of a named type is reported only there.
    pub(crate) fn used_type(&mut self, types: Both<TypeId>, place: &Place) {
        let typed = self.typed(types);
        let findings = self.surface(types, Tags::Compared, place);
        let named = typed.map(Typed::name).complete().and_then(|names| self.types.named.get(&names));
        let type_names = typed.map(|own| own.schema.type_name(own.ty));
        if named.is_none() && type_names.differ() && !typed.map(|own| own.kind().keyword()).differ() {
            self.graph.report(place, Finding::of_property(ChangeKind::Changed, "its type", type_names));
        }
        for finding in findings {
            match named.and_then(|named| named.iter().find(|(own, _)| *own == finding)) {
                Some(&(_, node)) => self.graph.link(place.node, node),
                None => drop(self.graph.report(place, finding)),
            }
        }
        self.structure(types, place);
    }

    /// Compares the values of two types, but not their tags. `reword` may change each finding before it is reported.
    pub(crate) fn values(&mut self, types: Both<TypeId>, place: &Place, reword: impl Fn(Finding) -> Finding) {
        for finding in self.surface(types, Tags::Ignored, place) {
            self.graph.report(place, reword(finding));
        }
        self.structure(types, place);
    }

    fn surface(&mut self, types: Both<TypeId>, tags: Tags, place: &Place) -> Vec<Finding> {
        let typed = self.typed(types);
        let faults = typed.map(|own| own.schema.fault(own.ty));
        match self.not_comparable(faults.as_ref().map(Option::as_slice), place.is_text_alike) {
            Some(finding) => vec![finding],
            None => surface::findings(typed, tags),
        }
    }

    /// Makes `place` depend on the structures of two types, and has them compared if they are met for the first time.
    fn structure(&mut self, types: Both<TypeId>, place: &Place) {
        let typed = self.typed(types);
        if !typed.any(|own| {
            let kind = own.kind();
            matches!(kind, Kind::Record { .. } | Kind::Choice(_) | Kind::List { .. })
                || !kind.named_numbers().is_empty()
                || own.contained().is_some()
        }) {
            return;
        }
        // A type that is compared with an alternative of a CHOICE has constraints of its own, which its shape lacks.
        let is_shared = surface::as_alternative(typed).is_none();
        let shapes = typed.map(|own| own.schema[own.ty].shape);
        let known = self.types.structures.get(&shapes).copied();
        if let Some(node) = known.filter(|_| is_shared || !typed.any(|own| own.is_simple())) {
            return self.graph.link(place.node, node);
        }
        let node = self.graph.add_node();
        self.graph.link(place.node, node);
        self.types.structures.insert(shapes, node);
        self.types.waiting.push_back((types, Place { node, ..place.clone() }));
    }

    /// Compares the structures that are waiting, and those inside them.
    pub(crate) fn finish_types(&mut self) {
        while let Some((types, place)) = self.types.waiting.pop_front() {
            let typed = self.typed(types);
            match (typed.old.kind(), typed.new.kind()) {
                _ if let Some(contained) = typed.map(Typed::contained).complete() => self.used_type(contained, &place),
                (&Kind::List { element: old, .. }, &Kind::List { element: new, .. }) => {
                    self.used_type(Both { old, new }, &place);
                }
                (Kind::Record { .. }, Kind::Record { .. }) | (Kind::Choice(_), Kind::Choice(_)) => {
                    self.members(typed, &place);
                }
                (Kind::Integer(_) | Kind::Enumerated(_), Kind::Integer(_) | Kind::Enumerated(_))
                | (Kind::Bits(_), Kind::Bits(_)) => self.named_numbers(typed, &place),
                _ => {
                    if let Some((name, inner)) = surface::as_alternative(typed) {
                        self.values(inner.map(|own| own.ty), &place.inside(name, Both::default()), |finding| finding);
                    }
                }
            }
        }
    }

    /// Reports that a type gained or lost its extension marker. That alone breaks nothing, but it decides whether new
    /// members do.
    pub(super) fn extensibility(&mut self, is_extensible: Both<bool>, place: &Place) {
        if is_extensible.differ() {
            let detail = if is_extensible.new { "it is now extensible" } else { "it is no longer extensible" };
            let finding = Finding::new(ChangeKind::of_set(is_extensible.new, is_extensible.old), detail);
            self.graph.report(place, finding);
        }
    }
}
