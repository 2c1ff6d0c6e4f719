//! Seeded random trees, guards and conditions, small enough for the brute force.

use fastrand::Rng;
use specline_space::{Formula, Numbers, Order, Relation, Run, Space, Term, Tree};

use crate::brute_force::{Kind, Model, Node};

pub(crate) struct Maker {
    pub(crate) rng: Rng,
    tree: Tree,
    guards: bool,
    worths: Vec<(Numbers, Vec<i128>)>,
}

/// Runs `check` on many spaces. Every fourth has neither guards nor conditions.
pub(crate) fn spaces(seeds: std::ops::Range<u64>, mut check: impl FnMut(&Space, &Model, &mut Maker)) {
    for seed in seeds {
        println!("seed {seed}");
        let mut maker =
            Maker { rng: Rng::with_seed(seed), tree: Tree::default(), guards: seed % 2 == 1, worths: Vec::new() };
        let root = std::iter::repeat_with(|| maker.node(3)).find(|root| (8.0..300.0).contains(&root.bound())).unwrap();
        let count = if seed % 4 == 0 { 0 } else { maker.rng.u8(0..4) };
        let conditions: Vec<_> = (0..count).map(|_| maker.condition(&root)).collect();
        let space = Space::new(maker.tree.clone(), root.id, conditions.clone());
        check(&space, &Model { root, conditions, worths: maker.worths.clone() }, &mut maker);
    }
}

impl Maker {
    /// A formula, and a model that can evaluate it.
    pub(crate) fn extra(&mut self, model: &Model) -> (Formula, Model) {
        let formula = self.formula(&model.root.preorder(), 1);
        (formula, Model { root: model.root.clone(), conditions: Vec::new(), worths: self.worths.clone() })
    }

    fn node(&mut self, depth: u8) -> Node {
        let (kind, children): (_, Vec<Node>) = match if depth == 0 { 0 } else { self.rng.u8(0..10) } {
            0..3 => (Kind::Leaf(self.rng.u64(1..5)), Vec::new()),
            3..6 => (Kind::Product, (0..self.rng.u8(0..5)).map(|_| self.node(depth - 1)).collect()),
            6..8 => (Kind::Choice, (0..self.rng.u8(1..4)).map(|_| self.node(depth - 1)).collect()),
            _ => {
                let most = usize::from(self.rng.u8(0..4));
                let lengths = (0..=most).filter(|&length| length == most || self.rng.bool()).collect();
                let order = if self.rng.bool() { Order::Set } else { Order::Sequence };
                // Replaying the generator makes the slots copies of one another.
                let start = self.rng.clone();
                let slots = (0..most).map(|_| {
                    self.rng = start.clone();
                    self.node(depth - 1)
                });
                (Kind::List(lengths, order), slots.collect())
            }
        };
        let ids = children.iter().map(|child| child.id).collect();
        let id = match &kind {
            Kind::Leaf(size) => self.tree.leaf((*size).into()),
            Kind::Product => self.tree.product(ids),
            Kind::Choice => self.tree.choice(ids),
            Kind::List(lengths, order) => self.tree.list(lengths.clone(), ids, *order),
        };
        let mut node = Node { id, kind, children, guard: None };
        if self.guards && self.rng.u8(0..6) == 0 {
            let guard = self.condition(&node);
            self.tree.guard(id, guard.clone());
            node.guard = Some(guard);
        }
        node
    }

    /// A formula that is more often true than not.
    fn condition(&mut self, node: &Node) -> Formula {
        let nodes = node.preorder();
        Formula::or([self.formula(&nodes, 2), !self.formula(&nodes, 0)])
    }

    fn formula(&mut self, nodes: &[&Node], depth: u8) -> Formula {
        let node = nodes[self.rng.u32(..nodes.len() as u32) as usize];
        match self.rng.u8(0..if depth == 0 { 5 } else { 10 }) {
            0 => Formula::Held(node.id),
            1 | 2 if !matches!(node.kind, Kind::Product) => {
                Formula::Picks(node.id, (0..=node.size()).filter(|_| self.rng.bool()).map(|pick| pick..=pick).collect())
            }
            1..5 => {
                use Relation::{Eq, Ge, Gt, Le, Lt, Ne};
                let relation = [Eq, Ne, Lt, Le, Gt, Ge][usize::from(self.rng.u8(0..6))];
                Formula::Compare(self.term(nodes, 2), relation, self.term(nodes, 0))
            }
            5 => !self.formula(nodes, depth - 1),
            6 | 7 => Formula::And((0..self.rng.u8(0..4)).map(|_| self.formula(nodes, depth - 1)).collect()),
            _ => Formula::Or((0..self.rng.u8(0..4)).map(|_| self.formula(nodes, depth - 1)).collect()),
        }
    }

    fn term(&mut self, nodes: &[&Node], depth: u8) -> Term {
        let leaves: Vec<_> = nodes.iter().filter(|node| matches!(node.kind, Kind::Leaf(_))).collect();
        match self.rng.u8(0..if depth == 0 { 5 } else { 8 }) {
            1..5 if !leaves.is_empty() => {
                let leaf = leaves[self.rng.u32(..leaves.len() as u32) as usize];
                Term::Read(leaf.id, self.numbers(leaf.size()))
            }
            0..5 => Term::Const(self.rng.i8(-1..4).into()),
            operator => {
                let make = [Term::Add, Term::Sub, Term::Mul][usize::from(operator - 5)];
                make(self.term(nodes, depth - 1).into(), self.term(nodes, depth - 1).into())
            }
        }
    }

    fn numbers(&mut self, size: u64) -> Numbers {
        let (mut runs, mut worths) = (Vec::new(), Vec::new());
        while (worths.len() as u64) < size {
            let count = self.rng.u64(1..=size - worths.len() as u64);
            let (first, step) = (self.rng.i128(-2..4), self.rng.i128(-1..3));
            worths.extend((0..count).map(|index| first + step * i128::from(index)));
            runs.push(Run { first: first.into(), step: step.into(), count: count.into() });
        }
        let numbers = Numbers::new(runs);
        self.worths.push((numbers.clone(), worths));
        numbers
    }
}
