//! Compares what two types have apart from their structure: their kinds, their tags, and the values that they permit.

use itertools::Itertools;
use specline_asn1::{Extent, Integers, Kind, Strictness, Tag, Value};

use super::{Typed, constraints};
use crate::change::Finding;
use crate::pairing::Both;
use crate::{ChangeKind, WireBreaks};

/// The words with which a finding about tags begins.
pub(super) const TAG: &str = "its tag";

/// Whether tags matter. They do not for `PERMITTED VALUES`, whose type is never encoded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tags {
    Compared,
    Ignored,
}

impl<'m> Typed<'m> {
    pub(super) fn kind(self) -> &'m Kind {
        self.schema.kind(self.ty)
    }

    /// Whether it has no other type inside it.
    pub(super) fn is_simple(self) -> bool {
        !matches!(self.kind(), Kind::Record { .. } | Kind::Choice(_) | Kind::List { .. })
    }

    /// The tags around its contents, the outermost first.
    fn tags(self) -> Vec<Tag> {
        let own = &self.schema[self.ty];
        own.wrappers.iter().copied().chain(own.tag).collect()
    }

    fn tags_in_words(self) -> String {
        let tags = self.tags();
        if tags.is_empty() { "none".into() } else { tags.iter().join(" around ") }
    }

    pub(super) fn conforms(self, value: &Value, strictness: Strictness) -> bool {
        self.schema.conform(self.ty, value, strictness).is_ok()
    }
}

pub(super) fn findings(types: Both<Typed<'_>>, tags: Tags) -> Vec<Finding> {
    let are_tags_kept = tags == Tags::Ignored || !types.map(Typed::tags).differ();
    let keywords = types.map(|own| own.kind().keyword());
    if keywords.differ() {
        let (kind, breaks) = change_of_kind(types, are_tags_kept);
        let mut found = vec![Finding::of_property(kind, "its type", keywords).breaking(breaks)];
        if breaks != WireBreaks::BOTH && (is_number(types) || is_text(types)) {
            found.extend(values(types));
        }
        return found;
    }
    let mut found = values(types);
    if !are_tags_kept {
        found.push(
            Finding::of_property(ChangeKind::Changed, TAG, types.map(Typed::tags_in_words)).breaking(WireBreaks::BOTH),
        );
    }
    let governors = types.map(|own| own.schema.governors(own.ty).iter().join(", "));
    if governors.differ() {
        let names = governors.map(|path| if path.is_empty() { "none".into() } else { path });
        found.push(Finding::of_property(ChangeKind::Changed, "the component that defines it", names));
    }
    found
}

fn is_number(types: Both<Typed<'_>>) -> bool {
    !types.any(|own| !matches!(own.kind(), Kind::Integer(_) | Kind::Enumerated(_)))
}

fn is_text(types: Both<Typed<'_>>) -> bool {
    !types.any(|own| !matches!(own.kind(), Kind::Text(kind) if kind.stand_in().is_none()))
}

/// What it means that a type has become one of another kind.
fn change_of_kind(types: Both<Typed<'_>>, are_tags_kept: bool) -> (ChangeKind, WireBreaks) {
    let holds = |outer: &Typed<'_>, inner: &Typed<'_>| {
        matches!(outer.kind(), Kind::Open) && inner.schema[inner.ty].wrappers.starts_with(&outer.tags())
    };
    if holds(&types.old, &types.new) || holds(&types.new, &types.old) {
        let breaks = WireBreaks::each_way(&types, |sender, receiver| !holds(receiver, sender));
        return (ChangeKind::of_set(breaks.new_to_old, breaks.old_to_new), breaks);
    }
    if as_alternative(types).is_some() {
        let breaks =
            WireBreaks::each_way(&types, |sender, _| matches!(sender.kind(), Kind::Choice(own) if own.items.len() > 1));
        return (ChangeKind::of_set(breaks.new_to_old, breaks.old_to_new), breaks);
    }
    // Under one implicit tag, numbers are encoded alike, and so are most strings. Their values then decide.
    let is_encoded_alike = are_tags_kept && (is_number(types) || is_text(types));
    (ChangeKind::Changed, if is_encoded_alike { WireBreaks::NONE } else { WireBreaks::BOTH })
}

/// If one type is a CHOICE and the other is tagged like one of its alternatives, that alternative's name, and the two
/// types with the alternative in place of the CHOICE.
pub(super) fn as_alternative<'m>(types: Both<Typed<'m>>) -> Option<(&'m str, Both<Typed<'m>>)> {
    let find = |Both { old: choice, new: plain }: Both<Typed<'m>>| {
        let Kind::Choice(alternatives) = choice.kind() else { return None };
        plain.schema[plain.ty].tag?;
        alternatives.items.iter().find_map(|alternative| {
            let inner = Typed { ty: alternative.ty, ..choice };
            let is_tagged_alike = [choice.tags(), inner.tags()].concat() == plain.tags();
            (is_tagged_alike && inner.schema[inner.ty].tag.is_some())
                .then_some((&*alternative.name, Both { old: inner, new: plain }))
        })
    };
    find(types).or_else(|| find(types.swapped()).map(|(name, inner)| (name, inner.swapped())))
}

fn values(types: Both<Typed<'_>>) -> Vec<Finding> {
    let is_constrained = types.any(|own| own.schema.constraints(own.ty).next().is_some());
    let are_kinds_alike = !types.map(|own| own.kind().keyword()).differ();
    if is_number(types) {
        // The items of an enumeration are a part of its structure.
        let is_plain_enumeration =
            are_kinds_alike && !is_constrained && matches!(types.old.kind(), Kind::Enumerated(_));
        return if is_plain_enumeration { vec![] } else { Vec::from_iter(numbers(types)) };
    }
    if are_kinds_alike && !is_constrained {
        return vec![];
    }
    let mut found = Vec::from_iter(constraints::others(types));
    if !types.any(|own| !constraints::is_list_of_values(*own)) && are_kinds_alike {
        return found;
    }
    if matches!(types.old.kind(), Kind::Text(_) | Kind::Octets | Kind::Bits(_) | Kind::List { .. }) {
        let sizes = types.map(|own| NumberSet::new(|extent| own.schema.sizes(own.ty, extent)));
        found.extend(NumberSet::compare("its size", sizes.as_ref(), sizes.as_ref().map(NumberSet::in_words)));
    }
    if is_text(types) {
        found.extend(constraints::alphabet(types));
    }
    found
}

fn numbers(types: Both<Typed<'_>>) -> Option<Finding> {
    let sets = types.map(|own| NumberSet::new(|extent| numbers_of(own, extent)));
    let words = types.zip(sets.as_ref()).map(|(own, set)| match own.kind() {
        Kind::Enumerated(items) => {
            let permitted = items.items.iter().filter(|item| set.known.contains(&item.number));
            let names = permitted.sorted_by_key(|item| &item.number).map(|item| &item.name).join(" | ");
            if set.received == set.known { names } else { format!("{names}, ...") }
        }
        _ => set.in_words(),
    });
    NumberSet::compare("its range", sets.as_ref(), words)
}

fn numbers_of(own: Typed<'_>, extent: Extent) -> Integers {
    let Kind::Enumerated(items) = own.kind() else { return own.schema.integers(own.ty, extent) };
    let strictness = if extent == Extent::Received { Strictness::Received } else { Strictness::Known };
    let permitted = items.items.iter().filter(|item| own.conforms(&Value::Enumerated(item.name.clone()), strictness));
    let named = Integers::of(permitted.map(|item| item.number.clone()));
    let unnamed = Integers::of(items.items.iter().map(|item| item.number.clone())).complement();
    let takes_unnamed =
        unnamed.nearest(&0.into()).is_some_and(|number| own.conforms(&Value::Integer(number), strictness));
    if takes_unnamed { named.union(&unnamed) } else { named }
}

/// The numbers or sizes that a type permits.
#[derive(PartialEq)]
struct NumberSet {
    root: Integers,
    /// Those that a peer may send.
    known: Integers,
    /// Those that a peer must take.
    received: Integers,
}

impl NumberSet {
    fn new(of: impl Fn(Extent) -> Integers) -> Self {
        Self { root: of(Extent::Root), known: of(Extent::Known), received: of(Extent::Received) }
    }

    fn in_words(&self) -> String {
        let additions = self.known.without(&self.root);
        match (additions.is_empty(), self.received == self.known) {
            _ if self.known.is_empty() => "empty".into(),
            (true, true) => self.root.to_string(),
            (true, false) => format!("({}, ...)", self.root),
            (false, _) => format!("({}, ..., {additions})", self.root),
        }
    }

    fn compare(property: &str, sets: Both<&Self>, words: Both<String>) -> Option<Finding> {
        if !sets.differ() {
            return None;
        }
        let exceeds = |one: &Integers, other: &Integers| !one.without(other).is_empty();
        let telling = sets.map(|set| if sets.old.known == sets.new.known { &set.received } else { &set.known });
        let kind = ChangeKind::of_set(exceeds(telling.new, telling.old), exceeds(telling.old, telling.new));
        let breaks = WireBreaks::each_way(&sets, |sender, receiver| exceeds(&sender.known, &receiver.received));
        Some(Finding::of_property(kind, property, words).breaking(breaks))
    }
}
