//! The tree of choices, in the form in which a caller builds it.

use num_bigint::BigUint;

use crate::Formula;
use crate::int::Int;

/// A node of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub(crate) fn at(index: usize) -> NodeId {
        NodeId(index as u32)
    }

    /// The node's number: dense from 0, in order of creation.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Whether the order of a list's elements matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Every order is a case of its own, and elements may repeat.
    Sequence,
    /// Each set comes once, without repeats. Its slots ascend, compared pick by pick in preorder.
    Set,
}

/// A description of what can be chosen. It is built bottom-up, and each node has one parent.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(crate) nodes: Vec<Node>,
    pub(crate) guards: Vec<(NodeId, Formula)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    /// How many picks the node itself has.
    pub(crate) size: Int,
    pub(crate) children: Vec<NodeId>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Leaf,
    Product,
    Choice,
    List { lengths: Vec<usize>, order: Order },
}

impl Tree {
    /// A node that picks from `0..size`.
    pub fn leaf(&mut self, size: BigUint) -> NodeId {
        self.add(Kind::Leaf, Int::from(&size), Vec::new())
    }

    /// A node that holds all of `children`. With none, it has exactly one value.
    pub fn product(&mut self, children: Vec<NodeId>) -> NodeId {
        self.add(Kind::Product, Int::ONE, children)
    }

    /// A node that holds one of `alternatives`, and picks its index.
    pub fn choice(&mut self, alternatives: Vec<NodeId>) -> NodeId {
        self.add(Kind::Choice, alternatives.len().into(), alternatives)
    }

    /// A node that picks an index into the ascending `lengths`, and holds that many of `slots`.
    ///
    /// There are as many slots as the greatest length, and they are copies of one another, guards included.
    pub fn list(&mut self, lengths: Vec<usize>, slots: Vec<NodeId>, order: Order) -> NodeId {
        debug_assert!(lengths.is_sorted_by(|a, b| a < b) && lengths.last().is_none_or(|&most| most == slots.len()));
        let size = lengths.len().into();
        self.add(Kind::List { lengths, order }, size, slots)
    }

    /// Requires `formula` to be true of every case that holds `node`. The formula may read only inside `node`.
    pub fn guard(&mut self, node: NodeId, formula: Formula) {
        self.guards.push((node, formula));
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether there is no node yet.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    fn add(&mut self, kind: Kind, size: Int, children: Vec<NodeId>) -> NodeId {
        let id = NodeId::at(self.nodes.len());
        self.nodes.push(Node { kind, size, children });
        id
    }
}
