//! Builds a list from its lengths. Most lengths share one node for each element. A length at which a clause names a
//! position has nodes of its own, and a long list is one made-up value.

use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_asn1::{ConstraintRule, Extent, Integers, TypeId, path_text, position_segment};
use specline_source::{Diagnostic, Outcome, Topic};

use super::{Builder, Context, MAX_NODES, NoValueCause, NodeOutcome};
use crate::tree::Node;

/// A list with more elements than this is made up, so that it needs no node for each.
const MOST_SLOTS: usize = 10_000;
/// If a clause gives more long lengths than this, it asks for a range of lists and none is made up.
const MOST_MADE_UP: usize = 64;

/// A list that is being built.
pub(super) struct ListRequest<'r> {
    pub ty: TypeId,
    pub element: TypeId,
    pub is_set: bool,
    pub context: &'r Context,
    /// The index of the `SIZE` clause that gives its lengths.
    pub clause: Option<usize>,
}

impl Builder<'_> {
    /// Builds a list whose `SIZE` clause or type gives it the ascending `lengths`.
    pub(super) fn list_of_lengths(&mut self, list: &ListRequest<'_>, mut lengths: Vec<usize>) -> NodeOutcome {
        let named = self.clauses.positions_in(&self.path, list.ty);
        if let Some(&(last, clause)) = named.last().filter(|_| list.clause.is_none()) {
            lengths = vec![self.length_with(list, last, clause)?];
        }
        let positions = named.into_iter().map(|(position, _)| position).dedup().collect_vec();
        let mut long = self.take_long_lengths(list, &mut lengths);
        let is_added =
            |greatest: &usize| list.clause.is_none() && !lengths.contains(greatest) && !long.contains(greatest);
        let added = self.greatest_length(list).filter(is_added);
        long.extend(added);

        let first_placed = lengths.partition_point(|length| positions.first().is_none_or(|first| length < first));
        let placed = lengths.split_off(first_placed);
        let mut forms = vec![];
        if !lengths.is_empty() || placed.is_empty() && long.is_empty() {
            forms.push(self.list_of_slots(list, lengths.clone())?);
        }
        for length in placed {
            forms.push(self.list_with_positions(list, length, &positions)?);
            lengths.push(length);
        }
        if !long.is_empty() {
            forms.extend(self.long_lists(list, &long, &positions, lengths.last().copied())?);
        }
        let narrowing =
            (!matches!(list.context.inherited, ConstraintRule::All)).then(|| list.context.inherited.clone().into());
        let forms = forms.into_iter().map_ok(|node| Node { narrowing: narrowing.clone(), ..node });
        let (built, lacks): (Vec<_>, Vec<_>) = forms.partition_result();
        if let Some(lack) = lacks.iter().find(|lack| matches!(lack.why, NoValueCause::NeedsClause(..)))
            && (list.clause.is_some() || !positions.is_empty())
        {
            return Err(self.explain(lack));
        }
        let lack = lacks.into_iter().next().unwrap_or_else(|| self.lack(NoValueCause::Impossible));
        // A clause matches every level of a recursive type, so at the `DEPTH` limit the list must be allowed to end it.
        if built.is_empty()
            && matches!(lack.why, NoValueCause::TooDeep)
            && self.model.schema.sizes(list.ty, Extent::Known).contains(&0.into())
            && (list.clause.is_some() || !positions.is_empty())
        {
            self.left_out(None, &lack);
            return self.list_of_slots(list, vec![0]);
        }
        Ok(self.one_of(list.ty, built).ok_or(lack))
    }

    /// Builds one element of a list. `position` is `None` for the elements that no clause tells apart.
    pub(super) fn element(&mut self, list: &ListRequest<'_>, position: Option<usize>) -> NodeOutcome {
        let depth = self.path.len();
        self.path.extend(self.clauses.has_positions().then(|| position_segment(position)));
        let built = self.part(list.ty, list.context, None, list.element);
        self.path.truncate(depth);
        built
    }

    /// The least length that has the position which a clause names.
    fn length_with(&self, list: &ListRequest<'_>, position: usize, clause: usize) -> Outcome<usize> {
        let sizes = self.model.schema.possible_sizes(list.ty, &list.context.inherited, Extent::Known);
        let enough = sizes.intersection(&Integers::at_least(position));
        enough.least().and_then(ToPrimitive::to_usize).ok_or_else(|| {
            let subject = if self.path.is_empty() { "the list".into() } else { format!("`{}`", path_text(&self.path)) };
            let message = format!("{subject} has no position {position}: its size is {sizes}");
            Diagnostic::error(Topic::Value, &self.clauses[clause].selector.span, message)
        })
    }

    /// Removes the lengths that are to be made up, and returns them.
    fn take_long_lengths(&self, list: &ListRequest<'_>, lengths: &mut Vec<usize>) -> Vec<usize> {
        let mut long =
            lengths.iter().copied().filter(|length| (MOST_SLOTS + 1..=MAX_NODES).contains(length)).collect_vec();
        if long.len() > MOST_MADE_UP {
            return vec![];
        }
        if list.clause.is_some_and(|clause| self.asks_for_max(clause)) {
            let sizes = self.model.schema.possible_sizes(list.ty, &list.context.inherited, Extent::Known);
            let greatest = sizes.greatest().filter(|&greatest| Some(greatest) != sizes.least());
            let is_asked_for = |length: &usize| (2..=MOST_SLOTS).contains(length) && lengths.contains(length);
            long.extend(greatest.and_then(ToPrimitive::to_usize).filter(is_asked_for));
        }
        lengths.retain(|length| !long.contains(length));
        long
    }

    /// Builds the lists of one length. Each of the `positions` is built apart, since other clauses apply there.
    fn list_with_positions(&mut self, list: &ListRequest<'_>, length: usize, positions: &[usize]) -> NodeOutcome {
        let mut slots: Vec<Node> = vec![];
        // The index of the first slot at no named position, and its number of nodes.
        let mut plain: Option<(usize, usize)> = None;
        for position in 1..=length {
            let named = positions.binary_search(&position).is_ok().then_some(position);
            if let Some((index, nodes)) = plain.filter(|_| named.is_none()) {
                self.charge(nodes)?;
                slots.push(slots[index].duplicate(self.tree));
                continue;
            }
            let before = self.tree.len();
            match self.element(list, named)? {
                Ok(slot) => slots.push(slot),
                Err(lack) => return Ok(Err(lack)),
            }
            if named.is_none() {
                plain = Some((position - 1, self.tree.len() - before));
            }
        }
        Ok(Ok(Node::with_own_slots(self.tree, list.ty, slots)))
    }
}
