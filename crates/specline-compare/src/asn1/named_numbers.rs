//! Compares enumeration items, named numbers and named bits.

use specline_asn1::{Kind, NamedNumber};

use super::Typed;
use crate::change::Finding;
use crate::graph::Place;
use crate::pairing::{Both, Pairing};
use crate::{ChangeKind, Comparer, WireBreaks};

impl Comparer<'_> {
    pub(super) fn named_numbers(&mut self, types: Both<Typed<'_>>, place: &Place) {
        let kinds = types.map(Typed::kind);
        let enumerations =
            kinds.map(|kind| if let Kind::Enumerated(items) = kind { Some(items) } else { None }).complete();
        let noun = match kinds.new {
            Kind::Enumerated(_) => "item",
            Kind::Bits(_) => "named bit",
            _ => "named number",
        };
        if let Some(enumerations) = enumerations {
            self.extensibility(enumerations.map(|items| items.extensible), place);
        }
        let items = Pairing::new(kinds.map(Kind::named_numbers)).by(|item| &item.name).by(|item| &item.number);
        let mut report = |item: &NamedNumber, finding| {
            self.graph.report(&place.inside(&item.name, Both::default()), finding);
        };
        for pair in items.pairs {
            if pair.old.name != pair.new.name {
                report(pair.new, Finding::new(ChangeKind::Renamed, format!("the {noun} was {}", pair.old.name)));
            }
            let numbers = pair.map(|item| &item.number);
            if numbers.differ() {
                report(
                    pair.new,
                    Finding::of_property(ChangeKind::Changed, "its number", numbers).breaking(WireBreaks::BOTH),
                );
            }
            if pair.old.is_addition != pair.new.is_addition {
                report(pair.new, super::members::moved_across_marker(pair.new.is_addition));
            }
        }
        // Only an enumeration limits its values to those that have names.
        let is_refused = |item: &NamedNumber, is_extensible: Option<bool>, receiver: &Kind| {
            is_extensible.is_some_and(|is_extensible| {
                !is_extensible || receiver.named_numbers().iter().any(|own| own.number == item.number)
            })
        };
        for item in items.single.old {
            let old_to_new = is_refused(item, enumerations.map(|items| items.new.extensible), kinds.new);
            let finding = Finding::new(ChangeKind::Removed, format!("the {noun} {}({})", item.name, item.number));
            report(item, finding.breaking(WireBreaks { old_to_new, new_to_old: false }));
        }
        for item in items.single.new {
            let new_to_old = is_refused(item, enumerations.map(|items| items.old.extensible), kinds.old);
            let finding = Finding::new(ChangeKind::Added, format!("the {noun} {}({})", item.name, item.number));
            report(item, finding.breaking(WireBreaks { old_to_new: false, new_to_old }));
        }
    }
}
