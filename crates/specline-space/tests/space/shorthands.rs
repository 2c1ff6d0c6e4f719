//! Shorthands for writing trees and conditions.

use num_bigint::BigUint;
use specline_space::{Formula, NodeId, Numbers, Relation, Run, Space, Term, Tree};

pub(crate) fn big(n: impl Into<BigUint>) -> BigUint {
    n.into()
}

pub(crate) fn leaves(tree: &mut Tree, sizes: &[u64]) -> Vec<NodeId> {
    sizes.iter().map(|&size| tree.leaf(size.into())).collect()
}

pub(crate) fn record(tree: &mut Tree, sizes: &[u64]) -> NodeId {
    let fields = leaves(tree, sizes);
    tree.product(fields)
}

pub(crate) fn optional(tree: &mut Tree, node: NodeId) -> NodeId {
    let absent = tree.product(Vec::new());
    tree.choice(vec![absent, node])
}

/// A product of leaves, and the leaves.
pub(crate) fn flat(sizes: &[u64], conditions: impl FnOnce(&[NodeId]) -> Vec<Formula>) -> (Space, Vec<NodeId>) {
    let mut tree = Tree::default();
    let nodes = leaves(&mut tree, sizes);
    let root = tree.product(nodes.clone());
    (Space::new(tree, root, conditions(&nodes)), nodes)
}

pub(crate) fn is(node: NodeId, pick: u64) -> Formula {
    Formula::Picks(node, vec![pick..=pick])
}

pub(crate) fn never(cells: &[(NodeId, u64)]) -> Formula {
    !Formula::and(cells.iter().map(|&(node, pick)| is(node, pick)))
}

/// A leaf whose picks are worth `1..=size`.
pub(crate) fn read(node: NodeId, size: u64) -> Term {
    Term::Read(node, Numbers::new(vec![Run { first: 1.into(), step: 1.into(), count: size.into() }]))
}

pub(crate) fn compare(left: NodeId, relation: Relation, right: NodeId, size: u64) -> Formula {
    Formula::Compare(read(left, size), relation, read(right, size))
}

pub(crate) fn sum_is(nodes: &[NodeId], size: u64, total: u64) -> Formula {
    let sum = nodes.iter().map(|&node| read(node, size)).reduce(|a, b| Term::Add(a.into(), b.into())).unwrap();
    Formula::Compare(sum, Relation::Eq, Term::Const(total.into()))
}
