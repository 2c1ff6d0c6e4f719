//! Compares the components of two records, or the alternatives of two choices.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_asn1::{Component, Kind, Presence, Tag, Value, notation};

use super::{Typed, is_same_value};
use crate::change::Finding;
use crate::graph::Place;
use crate::pairing::{Both, Pairing};
use crate::{ChangeKind, Comparer, WireBreaks};

/// The members of one release's type.
struct Side<'m> {
    own: Typed<'m>,
    members: &'m [Component],
    is_extensible: bool,
    /// For each member, the index of its counterpart in the other release.
    counterparts: Vec<Option<usize>>,
}

/// The tags with which an encoding of a type can begin. `None` stands for any tag.
fn first_tags(own: Typed<'_>) -> Option<BTreeSet<Tag>> {
    let mut tags = BTreeSet::new();
    let mut waiting = vec![own.ty];
    let mut seen = FxHashSet::default();
    while let Some(ty) = waiting.pop() {
        match (own.schema[ty].outer_tag(), own.schema.kind(ty)) {
            (Some(tag), _) => drop(tags.insert(tag)),
            (None, Kind::Choice(inner)) => {
                waiting.extend(inner.items.iter().map(|own| own.ty).filter(|&ty| seen.insert(ty)))
            }
            (None, _) => return None,
        }
    }
    Some(tags)
}

pub(super) fn moved_across_marker(is_addition: bool) -> Finding {
    let side = if is_addition { "after" } else { "before" };
    Finding::new(ChangeKind::Changed, format!("it now stands {side} the extension marker"))
}

impl<'m> Side<'m> {
    fn new(own: Typed<'m>) -> Self {
        let members = own.kind().members();
        let is_extensible =
            matches!(own.kind(), Kind::Record { components: own, .. } | Kind::Choice(own) if own.extensible);
        Self { own, members, is_extensible, counterparts: vec![None; members.len()] }
    }

    fn typed(&self, index: usize) -> Typed<'m> {
        Typed { ty: self.members[index].ty, ..self.own }
    }

    fn is_sequence(&self) -> bool {
        matches!(self.own.kind(), Kind::Record { is_set: false, .. })
    }

    fn is_choice(&self) -> bool {
        matches!(self.own.kind(), Kind::Choice(_))
    }

    fn default(&self, index: usize) -> Option<(Typed<'m>, &'m Value)> {
        Some((self.typed(index), self.own.schema.default_of(&self.members[index])?))
    }

    /// The other components of a component's `[[ ]]` group.
    fn group_mates(&self, index: usize) -> impl Iterator<Item = usize> {
        let group = self.members[index].group;
        let candidates = if group.is_some() { 0..self.members.len() } else { 0..0 };
        candidates.filter(move |&other| other != index && self.members[other].group == group)
    }

    /// Whether it can pass over the sender's member at `index`, which it does not know.
    fn skips(&self, sender: &Self, index: usize) -> bool {
        let mut rivals = 0..self.members.len();
        if self.is_sequence() {
            let insertion_point = self.members.partition_point(|member| !member.follows_additions);
            let (before, after) = sender.counterparts.split_at(index);
            if before.iter().flatten().any(|&own| own >= insertion_point)
                || after.iter().flatten().any(|&own| own < insertion_point)
            {
                return false;
            }
            let is_due = |member: &Component| !member.may_be_missing();
            let (root, rest) = self.members.split_at(insertion_point);
            rivals.start = root.iter().rposition(is_due).map_or(0, |due| due + 1);
            rivals.end = rest.iter().position(is_due).map_or(rivals.end, |due| insertion_point + due + 1);
        }
        let tags = first_tags(sender.typed(index));
        let is_distinct =
            |rival| first_tags(self.typed(rival)).zip(tags.as_ref()).is_some_and(|(own, tags)| own.is_disjoint(tags));
        self.is_extensible && rivals.all(is_distinct)
    }

    /// Whether it refuses some value of the sender for the lack of its own component at `index`.
    fn misses(&self, sender: &Self, index: usize) -> bool {
        let member = &self.members[index];
        let sent = self.counterparts[index];
        if self.is_choice()
            || member.presence != Presence::Required
            || sent.is_some_and(|sent| !sender.members[sent].may_be_missing())
        {
            return false;
        }
        // An addition is due only beside another component of its group.
        let comes_with = |mate: usize| {
            sent.is_some_and(|sent| {
                sender.members[sent].presence == Presence::Required && sender.group_mates(sent).contains(&mate)
            })
        };
        !member.is_addition
            || self.group_mates(index).filter_map(|mate| self.counterparts[mate]).any(|mate| !comes_with(mate))
    }

    fn presence_in_words(&self, index: usize) -> String {
        match (self.default(index), self.members[index].presence) {
            (Some((Typed { schema, ty }, value)), _) => format!("DEFAULT {}", notation::abridged(schema, ty, value)),
            (None, Presence::Required) => "mandatory".into(),
            (None, Presence::Optional) => "OPTIONAL".into(),
            (None, Presence::Default(_)) => "DEFAULT".into(),
        }
    }

    fn describe(&self, index: usize) -> String {
        let type_name = self.own.schema.type_name(self.members[index].ty);
        if self.is_choice() {
            format!("an alternative of type {type_name}")
        } else {
            format!("a component of type {type_name}, {}", self.presence_in_words(index))
        }
    }
}

/// Pairs the members by name. Of the rest, two count as one renamed member if they have the same tags, kind and place.
fn pair(sides: &mut Both<Side<'_>>) -> Vec<Both<usize>> {
    let all = sides.as_ref().map(|side| (0..side.members.len()).map(move |index| (side, index)));
    let by_name = Pairing::new(all).by(|&(side, index)| &side.members[index].name);
    let named: FxHashSet<_> = by_name.pairs.iter().map(|pair| &pair.old.0.members[pair.old.1].name).collect();
    let pairing = by_name.by(|&(side, index)| {
        let earlier = if side.is_sequence() { &side.members[..index] } else { &[] };
        let predecessor = earlier.iter().map(|member| &member.name).rfind(|name| named.contains(name));
        (predecessor, first_tags(side.typed(index)), side.typed(index).kind().keyword())
    });
    let pairs =
        pairing.pairs.iter().map(|pair| pair.map(|(_, index)| index)).sorted_by_key(|pair| pair.new).collect_vec();
    for pair in &pairs {
        sides.old.counterparts[pair.old] = Some(pair.new);
        sides.new.counterparts[pair.new] = Some(pair.old);
    }
    pairs
}

/// The changes to a member that both releases have, apart from those to its type.
fn member_findings(sides: Both<(&Side<'_>, usize)>) -> Vec<Finding> {
    let members = sides.map(|(side, index)| &side.members[index]);
    let mut found = vec![];
    if members.old.name != members.new.name {
        found.push(Finding::new(ChangeKind::Renamed, format!("it was {}", members.old.name)));
    }
    let missed = WireBreaks::each_way(&sides, |&(sender, _), &(receiver, index)| receiver.misses(sender, index));
    let defaults = sides.map(|(side, index)| side.default(index));
    let is_default_kept = defaults.complete().map_or(!defaults.any(Option::is_some), is_same_value);
    let is_required = members.map(|member| member.presence == Presence::Required);
    if is_required.differ() || !is_default_kept {
        // A component that is left out means something else to the receiver than to the sender.
        let misread = WireBreaks::each_way(&members, |sender, _| !is_default_kept && sender.may_be_missing());
        let words = sides.map(|(side, index)| side.presence_in_words(index));
        let kind = ChangeKind::of_set(is_required.old && !is_required.new, is_required.new && !is_required.old);
        found.push(Finding::of_property(kind, "it", words).breaking(missed | misread));
    }
    if members.old.is_addition != members.new.is_addition {
        found.push(moved_across_marker(members.new.is_addition).breaking(missed));
    } else {
        let old_mates = sides.old.0.group_mates(sides.old.1).filter_map(|mate| sides.old.0.counterparts[mate]);
        let new_mates = sides.new.0.group_mates(sides.new.1).filter(|&mate| sides.new.0.counterparts[mate].is_some());
        if !old_mates.sorted().eq(new_mates) {
            found.push(Finding::new(ChangeKind::Changed, "it is in another extension group").breaking(missed));
        }
    }
    found
}

impl Comparer<'_> {
    pub(super) fn members(&mut self, types: Both<Typed<'_>>, place: &Place) {
        let mut sides = types.map(Side::new);
        let pairs = pair(&mut sides);
        let Both { old, new } = &sides;
        self.extensibility(sides.as_ref().map(|side| side.is_extensible), place);
        if old.is_sequence() && new.is_sequence() && !pairs.is_sorted_by_key(|pair| pair.old) {
            let orders = sides.as_ref().map(|side| side.members.iter().map(|member| &member.name).join(", "));
            let finding = Finding::of_property(
                ChangeKind::Changed,
                "the order of its components",
                orders.map(|order| format!("({order})")),
            );
            self.graph.report(place, finding.breaking(WireBreaks::BOTH));
        }
        for pair in pairs {
            let both = sides.as_ref().zip(pair);
            let members = both.map(|(side, index)| &side.members[index]);
            let place = place.inside(&members.new.name, members.map(|member| Some(&member.span)));
            let errors = both.map(|(side, index)| match side.members[index].presence {
                Presence::Default(default) => side.own.schema[default].as_ref().err(),
                _ => None,
            });
            let broken_default = self.not_comparable(errors.as_ref().map(Option::as_slice), place.is_text_alike);
            for finding in broken_default.map_or_else(|| member_findings(both), |finding| vec![finding]) {
                self.graph.report(&place, finding);
            }
            self.used_type(members.map(|member| member.ty), &place);
        }
        for index in old.counterparts.iter().positions(Option::is_none) {
            let member = &old.members[index];
            let breaks = WireBreaks { old_to_new: !new.skips(old, index), new_to_old: old.misses(new, index) };
            let place = place.inside(&member.name, Both { old: Some(&member.span), new: None });
            self.graph.report(&place, Finding::new(ChangeKind::Removed, old.describe(index)).breaking(breaks));
        }
        for index in new.counterparts.iter().positions(Option::is_none) {
            let member = &new.members[index];
            let breaks = WireBreaks { old_to_new: new.misses(old, index), new_to_old: !old.skips(new, index) };
            let place = place.inside(&member.name, Both { old: None, new: Some(&member.span) });
            self.graph.report(&place, Finding::new(ChangeKind::Added, new.describe(index)).breaking(breaks));
        }
    }
}
