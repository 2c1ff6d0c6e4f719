//! Splits the undecided parts of the tree into components that no rule links, so that each can be counted alone.

use itertools::Itertools;

use crate::layout::Pos;
use crate::logic::{ExprId, Logic, TRUE};
use crate::rules::Rules;
use crate::tree::Kind;

/// A part of the tree that the case holds, and whose picks are not decided yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Item {
    /// A subtree whose own guard is still to be met.
    Whole(Pos),
    /// A subtree whose own guard is accounted for.
    Body(Pos),
    /// The slots `from..to` of a list, which no rule from outside reads. `start` is the position of the first.
    Slots { start: Pos, list: Pos, from: usize, to: usize },
}

impl Item {
    pub(super) fn start(&self) -> Pos {
        let (Item::Whole(start) | Item::Body(start) | Item::Slots { start, .. }) = self;
        *start
    }
}

/// Items in preorder, and the rule that links them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Component {
    pub(super) items: Vec<Item>,
    pub(super) rule: ExprId,
}

/// Replaces each product that `rule` reads by its children, down to leaves, choices and lists. The guards of the nodes
/// that are opened are added to the rule.
pub(super) fn open(rules: &mut Rules, items: &[Item], rule: ExprId) -> Component {
    let logic = &rules.logic;
    let layout = &logic.layout;
    let mut parts = vec![rule];
    let mut opened = Vec::with_capacity(items.len());
    // The guards of the products that enclose the current item, each with the end of its product.
    let mut enclosing = vec![(Pos::MAX, rule)];
    let mut waiting = items.iter().rev().copied().collect_vec();
    while let Some(item) = waiting.pop() {
        let pos = item.start();
        enclosing.retain(|(end, _)| pos < *end);
        let is_read = |&(_, rule): &(Pos, ExprId)| last_read(logic, rule, pos, layout.end(pos)).is_some();
        if matches!(item, Item::Slots { .. }) || !enclosing.iter().any(is_read) {
            opened.push(item);
            continue;
        }
        if item == Item::Whole(pos) && rules.guards[pos] != TRUE {
            parts.push(rules.guards[pos]);
            enclosing.push((layout.end(pos), rules.guards[pos]));
        }
        match layout.kind(pos) {
            Kind::Product => waiting.extend(layout.children(pos).rev().map(Item::Whole)),
            _ => opened.push(Item::Body(pos)),
        }
    }
    Component { items: opened, rule: if parts.len() == 1 { rule } else { rules.logic.all(parts) } }
}

/// The last position of `start..end` that the rule reads.
pub(super) fn last_read(logic: &Logic, rule: ExprId, start: Pos, end: Pos) -> Option<Pos> {
    let reads = logic.reads(rule);
    reads[..reads.partition_point(|&pos| pos < end)].last().copied().filter(|&pos| pos >= start)
}

/// The index of the item that holds a position.
pub(super) fn holder(items: &[Item], pos: Pos) -> usize {
    items.partition_point(|item| item.start() <= pos).saturating_sub(1)
}

/// The independent components, in order of their last items. With `contiguous`, each is an unbroken run of items.
pub(super) fn split(logic: &mut Logic, whole: Component, contiguous: bool) -> Vec<Component> {
    let Component { items, rule } = &whole;
    // A union-find structure. Each item points to a later item of its component, and the last points to itself.
    let mut leaders = (0..items.len()).collect_vec();
    for &part in logic.conjuncts(rule) {
        let holders = logic.reads(part).iter().map(|&pos| holder(items, pos));
        for (a, b) in holders.tuple_windows() {
            let linked = if contiguous { a..b } else { a..a + 1 };
            for other in linked {
                let (one, two) = (leader(&mut leaders, other), leader(&mut leaders, b));
                leaders[one.min(two)] = one.max(two);
            }
        }
    }
    if (0..items.len()).all(|index| leader(&mut leaders, index) == items.len() - 1) {
        return if items.is_empty() { Vec::new() } else { vec![whole] };
    }
    let mut pieces = vec![(Vec::new(), Vec::new()); items.len()];
    for (index, &item) in items.iter().enumerate() {
        pieces[leader(&mut leaders, index)].0.push(item);
    }
    for &part in logic.conjuncts(rule) {
        pieces[leader(&mut leaders, holder(items, logic.reads(part)[0]))].1.push(part);
    }
    let pieces = pieces.into_iter().filter(|(items, _)| !items.is_empty());
    pieces
        .map(|(items, parts)| Component { items, rule: if parts.is_empty() { TRUE } else { logic.all(parts) } })
        .collect()
}

fn leader(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}
