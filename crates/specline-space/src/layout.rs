//! Lays out the tree in preorder. Each subtree is then a range of positions, and a list's slots are evenly spaced.

use std::iter::successors;

use crate::int::Int;
use crate::tree::{Kind, Node};
use crate::{NodeId, Order, Point};

/// A node's place in preorder. The root is 0.
pub(crate) type Pos = usize;

/// The most picks that all the cases of one sample or suite may have together.
pub(crate) const MOST_PICKS: usize = 1 << 26;

#[derive(Debug)]
pub(crate) struct Layout {
    nodes: Vec<Node>,
    ids: Vec<NodeId>,
    places: Vec<Place>,
    positions: Vec<Option<Pos>>,
}

#[derive(Debug)]
struct Place {
    end: Pos,
    gate: Option<Gate>,
}

/// The nearest choice or list above a node. Its picks `low..=high` lead to the node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gate {
    pub(crate) pos: Pos,
    pub(crate) low: usize,
    pub(crate) high: usize,
}

impl Gate {
    pub(crate) fn admits(&self, pick: u64) -> bool {
        (self.low as u64..=self.high as u64).contains(&pick)
    }
}

impl Layout {
    pub(crate) fn new(nodes: Vec<Node>, root: NodeId) -> Layout {
        let mut spans = Vec::with_capacity(nodes.len());
        for node in &nodes {
            spans.push(1 + node.children.iter().map(|child| spans[child.index()]).sum::<usize>());
        }
        let mut ids = Vec::new();
        let mut places = Vec::new();
        let mut positions = vec![None; nodes.len()];
        let mut waiting = vec![(root, None)];
        while let Some((id, gate)) = waiting.pop() {
            let pos = places.len();
            let node = &nodes[id.index()];
            positions[id.index()] = Some(pos);
            ids.push(id);
            places.push(Place { end: pos + spans[id.index()], gate });
            for (index, &child) in node.children.iter().enumerate().rev() {
                let gate = match &node.kind {
                    Kind::Leaf | Kind::Product => gate,
                    Kind::Choice => Some(Gate { pos, low: index, high: index }),
                    Kind::List { lengths, .. } => {
                        let low = lengths.partition_point(|&length| length <= index);
                        Some(Gate { pos, low, high: lengths.len().saturating_sub(1) })
                    }
                };
                waiting.push((child, gate));
            }
        }
        Layout { nodes, ids, places, positions }
    }

    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    /// How many cases may be in memory at once.
    pub(crate) fn most_cases(&self) -> usize {
        MOST_PICKS / (self.nodes.len() + 12)
    }

    /// The number of picks that all nodes have together.
    pub(crate) fn values(&self) -> usize {
        (0..self.len()).map(|pos| self.size(pos).index()).fold(0, usize::saturating_add)
    }

    pub(crate) fn pos(&self, node: NodeId) -> Option<Pos> {
        self.positions.get(node.index()).copied().flatten()
    }

    #[inline]
    pub(crate) fn id(&self, pos: Pos) -> NodeId {
        self.ids[pos]
    }

    /// The first position after the subtree.
    pub(crate) fn end(&self, pos: Pos) -> Pos {
        self.places[pos].end
    }

    pub(crate) fn kind(&self, pos: Pos) -> &Kind {
        &self.node(pos).kind
    }

    pub(crate) fn size(&self, pos: Pos) -> &Int {
        &self.node(pos).size
    }

    /// The node's greatest pick. For a node with no picks it is 0, and [`crate::rules::Rules`] gives that node a guard
    /// that is always false.
    pub(crate) fn last_pick(&self, pos: Pos) -> Int {
        self.size(pos).previous().max(Int::ZERO)
    }

    pub(crate) fn gate(&self, pos: Pos) -> Option<Gate> {
        self.places[pos].gate
    }

    /// Every gate between the node and the root, nearest first.
    pub(crate) fn gates(&self, pos: Pos) -> impl Iterator<Item = Gate> {
        successors(self.gate(pos), |gate| self.gate(gate.pos))
    }

    /// Whether the picks above the node lead to it.
    #[inline]
    pub(crate) fn holds(&self, pos: Pos, pick: impl Fn(Pos) -> u64) -> bool {
        self.gates(pos).all(|gate| gate.admits(pick(gate.pos)))
    }

    pub(crate) fn children(&self, pos: Pos) -> impl DoubleEndedIterator<Item = Pos> {
        self.node(pos).children.iter().filter_map(|&child| self.pos(child))
    }

    /// The children that a node holds with this pick.
    pub(crate) fn held_children(&self, pos: Pos, pick: u64) -> impl DoubleEndedIterator<Item = Pos> {
        let pick = pick as usize;
        let indexes = match self.kind(pos) {
            Kind::Leaf | Kind::Product => 0..self.node(pos).children.len(),
            Kind::Choice => pick..pick + 1,
            Kind::List { .. } => 0..self.length(pos, pick),
        };
        indexes.map(move |index| self.child(pos, index))
    }

    /// The nodes that a case holds, in preorder. No other node is visited.
    pub(crate) fn held(&self, pick: impl Fn(Pos) -> u64) -> Vec<Pos> {
        let mut held = Vec::new();
        let mut waiting = vec![0];
        while let Some(pos) = waiting.pop() {
            held.push(pos);
            waiting.extend(self.held_children(pos, pick(pos)).rev());
        }
        held
    }

    pub(crate) fn child(&self, pos: Pos, index: usize) -> Pos {
        self.pos(self.node(pos).children[index]).unwrap_or(pos)
    }

    /// The number of slots, if the node is a list.
    pub(crate) fn slots(&self, pos: Pos) -> usize {
        if matches!(self.kind(pos), Kind::List { .. }) { self.node(pos).children.len() } else { 0 }
    }

    /// The distance between the slots of a list that has any.
    pub(crate) fn stride(&self, list: Pos) -> usize {
        self.end(list + 1) - (list + 1)
    }

    /// How many slots a list holds with this pick.
    pub(crate) fn length(&self, list: Pos, pick: usize) -> usize {
        match self.kind(list) {
            Kind::List { lengths, .. } => lengths.get(pick).copied().unwrap_or(0),
            _ => 0,
        }
    }

    /// Whether the node is a set with more than one slot, so that the order of its slots matters.
    pub(crate) fn is_set(&self, pos: Pos) -> bool {
        matches!(self.kind(pos), Kind::List { order: Order::Set, .. }) && self.slots(pos) > 1
    }

    /// For each node, its counterpart in the first slot of every list above it.
    pub(crate) fn originals(&self) -> Vec<Pos> {
        let mut originals: Vec<Pos> = Vec::with_capacity(self.len());
        for pos in 0..self.len() {
            originals.push(match self.gate(pos) {
                Some(Gate { pos: list, .. }) if self.slots(list) > 0 => {
                    originals[list] + 1 + (pos - list - 1) % self.stride(list)
                }
                Some(gate) => originals[gate.pos] + (pos - gate.pos),
                None => pos,
            });
        }
        originals
    }

    pub(crate) fn blank(&self) -> Point {
        Point::blank(self.nodes.len())
    }

    /// The point's picks in preorder, if it belongs to this tree.
    pub(crate) fn picks(&self, point: &Point) -> Option<Vec<Int>> {
        (point.nodes() == self.nodes.len()).then(|| self.ids.iter().map(|&id| point.get(id)).collect())
    }

    pub(crate) fn point(&self, picks: &[Int]) -> Point {
        let mut point = self.blank();
        for (&id, pick) in self.ids.iter().zip(picks) {
            point.put(id, pick);
        }
        point
    }

    /// Sets the picks of the nodes under `top` that are not held to zero. Returns the sets that are held, innermost
    /// first.
    pub(crate) fn clear_unheld(&self, top: Pos, picks: &mut [Int]) -> Vec<Pos> {
        let mut pos = top;
        let mut sets = Vec::new();
        while pos < self.end(top) {
            if self.gate(pos).is_none_or(|gate| gate.admits(picks[gate.pos].clamped())) {
                if self.is_set(pos) {
                    sets.push(pos);
                }
                pos += 1;
            } else {
                picks[pos..self.end(pos)].fill(Int::ZERO);
                pos = self.end(pos);
            }
        }
        sets.reverse();
        sets
    }

    /// The picks of the slots that a list holds.
    pub(crate) fn held_slots<'a>(&self, list: Pos, picks: &'a mut [Int]) -> &'a mut [Int] {
        let length = self.length(list, picks[list].index());
        &mut picks[list + 1..][..length * self.stride(list)]
    }

    /// Sorts the held slots of a set, and returns whether they all differ.
    pub(crate) fn sort_set(&self, set: Pos, picks: &mut [Int]) -> bool {
        let held = self.held_slots(set, picks);
        let mut slots: Vec<&[Int]> = held.chunks(self.stride(set)).collect();
        slots.sort_unstable();
        let distinct = slots.is_sorted_by(|a, b| a < b);
        let sorted = slots.concat();
        held.clone_from_slice(&sorted);
        distinct
    }

    /// Puts the picks in normal form: zero for nodes that are not held, and the slots of each set sorted. Returns
    /// whether every pick is in range and no set has a repeat.
    pub(crate) fn normalise(&self, picks: &mut [Int]) -> bool {
        let sets = self.clear_unheld(0, picks);
        let in_range = picks.iter().enumerate().all(|(pos, pick)| *pick <= self.last_pick(pos));
        in_range && sets.into_iter().all(|set| self.sort_set(set, picks))
    }

    fn node(&self, pos: Pos) -> &Node {
        &self.nodes[self.id(pos).index()]
    }
}
