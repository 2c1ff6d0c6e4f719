//! Compares the clauses of attributes, actions, notifications, parameters and name bindings, and a table's index.

use itertools::Itertools;
use specline_asn1::TypeId;
use specline_gdmo::{Action, Attribute, Class, ContainedObjects, Id, NameBinding, Notification, Parameter, Template};
use specline_source::Outcome;

use crate::change::Finding;
use crate::graph::Place;
use crate::pairing::Both;
use crate::{ChangeKind, Comparer, WireBreaks};

impl Comparer<'_> {
    pub(super) fn attribute(&mut self, attributes: Both<&Attribute>, place: &Place) {
        self.syntax(attributes.map(|own| own.syntax.clone().map(Some)), place);
        let parents = attributes.map(|own| own.ancestors.first().copied());
        self.reference("the attribute that it is derived from", parents, WireBreaks::NONE, place);
        let rules = attributes.map(|own| &own.matches_for);
        if rules.differ() {
            let gains = rules.new.iter().any(|rule| !rules.old.contains(rule));
            let loses = rules.old.iter().any(|rule| !rules.new.contains(rule));
            let words = rules.map(|rules| match &rules[..] {
                [] => "nothing".into(),
                rules => format!("({})", rules.iter().map(|rule| rule.keyword()).join(", ")),
            });
            let finding = Finding::of_property(ChangeKind::of_set(gains, loses), "MATCHES FOR", words);
            self.graph.report(place, finding.breaking(WireBreaks::for_old_senders(loses)));
        }
    }

    pub(super) fn action(&mut self, actions: Both<&Action>, place: &Place) {
        let is_confirmed = actions.map(|own| own.is_confirmed);
        if is_confirmed.differ() {
            // Without the clause, a manager may ask for either mode.
            let detail = format!("it is {} MODE CONFIRMED", if is_confirmed.new { "now" } else { "no longer" });
            let finding = Finding::new(ChangeKind::of_set(is_confirmed.old, is_confirmed.new), detail);
            self.graph.report(place, finding.breaking(WireBreaks::for_old_senders(is_confirmed.new)));
        }
        self.syntax(actions.map(|own| own.information.clone()), &place.inside("information", Both::default()));
        self.syntax(actions.map(|own| own.reply.clone()), &place.inside("reply", Both::default()));
    }

    pub(super) fn notification(&mut self, notifications: Both<&Notification>, place: &Place) {
        self.syntax(notifications.map(|own| own.information.clone()), &place.inside("information", Both::default()));
        self.syntax(notifications.map(|own| own.reply.clone()), &place.inside("reply", Both::default()));
        let ids = notifications.map(|own| &own.attribute_ids);
        for name in ids.old.iter().chain(ids.new).map(|(name, _)| name).unique() {
            let attributes = ids.map(|ids| ids.iter().find(|(own, _)| own == name).map(|&(_, attribute)| attribute));
            let breaks = WireBreaks::for_old_senders(attributes.old.is_some());
            self.reference("its entry in ATTRIBUTE IDS", attributes, breaks, &place.inside(name, Both::default()));
        }
    }

    pub(super) fn parameter(&mut self, parameters: Both<&Parameter>, place: &Place) {
        self.syntax(parameters.map(|own| own.syntax.clone().map(Some)), place);
        let contexts = parameters.map(|own| own.context.keyword());
        if contexts.differ() {
            self.graph.report(
                place,
                Finding::of_property(ChangeKind::Changed, "its CONTEXT", contexts).breaking(WireBreaks::BOTH),
            );
        }
    }

    pub(super) fn binding(&mut self, bindings: Both<&NameBinding>, place: &Place) {
        let both = WireBreaks::BOTH;
        self.reference("its subordinate class", bindings.map(|own| own.subordinate.clone().ok()), both, place);
        self.reference("its superior class", bindings.map(|own| own.superior.clone().ok()), both, place);
        self.reference("its naming attribute", bindings.map(|own| own.attribute.clone().ok()), both, place);
        let permissions = [
            ("subclasses of the subordinate class", bindings.map(|own| own.subordinate_subclasses)),
            ("subclasses of the superior class", bindings.map(|own| own.superior_subclasses)),
            ("CREATE", bindings.map(|own| own.allows_create)),
            ("WITH-AUTOMATIC-INSTANCE-NAMING", bindings.map(|own| own.names_automatically)),
            ("WITH-REFERENCE-OBJECT", bindings.map(|own| own.takes_reference)),
            ("DELETE", bindings.map(|own| own.allows_delete)),
        ];
        for (what, permits) in permissions.into_iter().filter(|(_, permits)| permits.differ()) {
            let detail = format!("it {} permits {what}", if permits.new { "now" } else { "no longer" });
            let finding = Finding::new(ChangeKind::of_set(permits.new, permits.old), detail);
            self.graph.report(place, finding.breaking(WireBreaks::for_old_senders(permits.old)));
        }
        let contained = bindings.map(|own| own.contained);
        if contained.differ() && bindings.old.allows_delete && bindings.new.allows_delete {
            let words = contained.map(|own| match own {
                ContainedObjects::Unstated => "unqualified",
                ContainedObjects::PreventDeletion => "ONLY-IF-NO-CONTAINED-OBJECTS",
                ContainedObjects::AreDeleted => "DELETES-CONTAINED-OBJECTS",
            });
            let prevents = contained.map(|own| own == ContainedObjects::PreventDeletion);
            let finding = Finding::of_property(ChangeKind::of_set(prevents.old, prevents.new), "its DELETE", words);
            self.graph.report(place, finding.breaking(WireBreaks::for_old_senders(prevents.new)));
        }
    }

    /// Compares the `INDEX` of two tables. The syntax of its parts is compared with the attribute that names their rows.
    pub(super) fn index(&mut self, classes: Both<&Class>, place: &Place) {
        let parts = self.models.zip(classes).map(|(model, class)| {
            let &id = model.registered_as::<Class>(class.head.known_oid()?).first()?;
            let index = model.mib_class(id)?.index.iter();
            Some(index.map(|part| (&part.name, part.has_length(&model.schema))).collect_vec())
        });
        let Some(parts) = parts.complete().filter(Both::differ) else { return };
        let lengths = parts.as_ref().map(|parts| parts.iter().map(|&(_, has_length)| has_length).collect_vec());
        let words = parts.map(|parts| {
            let words = |(name, has_length)| format!("{name}{}", if has_length { " after its length" } else { "" });
            format!("{{ {} }}", parts.into_iter().map(words).join(", "))
        });
        let finding = Finding::of_property(ChangeKind::Changed, "its INDEX", words);
        self.graph.report(place, if lengths.differ() { finding.breaking(WireBreaks::BOTH) } else { finding });
    }

    /// Compares two syntaxes, of which either may be left out. A broken one has been reported with its template.
    fn syntax(&mut self, syntaxes: Both<Outcome<Option<TypeId>>>, place: &Place) {
        let Some(syntaxes) = syntaxes.map(Result::ok).complete() else { return };
        if let Some(types) = syntaxes.complete() {
            self.used_type(types, place);
        } else if syntaxes.any(Option::is_some) {
            let names = self.models.zip(syntaxes).map(|(model, ty)| ty.map_or("none", |ty| model.schema.type_name(ty)));
            self.graph.report(
                place,
                Finding::of_property(ChangeKind::Changed, "its syntax", names).breaking(WireBreaks::BOTH),
            );
        }
    }

    /// Compares two clauses that each name at most one template.
    fn reference<T: Template>(&mut self, property: &str, ids: Both<Option<Id<T>>>, breaks: WireBreaks, place: &Place) {
        let is_same = match ids.complete() {
            Some(ids) => self.templates.counterpart(T::KIND, ids.old.index()) == Some(ids.new.index()),
            None => !ids.any(Option::is_some),
        };
        if !is_same {
            let names = self.models.zip(ids).map(|(model, id)| id.map_or("none".into(), |id| model.reference(id)));
            self.graph.report(place, Finding::of_property(ChangeKind::Changed, property, names).breaking(breaks));
        }
    }
}
