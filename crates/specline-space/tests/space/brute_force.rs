//! What a space means, in the plainest code: list every value of the tree, and filter.

use std::collections::BTreeMap;

use itertools::Itertools;
use specline_space::{Formula, NodeId, Numbers, Order, Point, Relation, Space, Term};

/// The picks of the held nodes.
pub(crate) type Case = BTreeMap<NodeId, u64>;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    pub(crate) kind: Kind,
    pub(crate) children: Vec<Node>,
    pub(crate) guard: Option<Formula>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Leaf(u64),
    Product,
    Choice,
    List(Vec<usize>, Order),
}

impl Node {
    pub(crate) fn preorder(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children.iter().flat_map(Node::preorder)).collect()
    }

    pub(crate) fn size(&self) -> u64 {
        match &self.kind {
            Kind::Leaf(size) => *size,
            Kind::Product => 1,
            Kind::Choice => self.children.len() as u64,
            Kind::List(lengths, _) => lengths.len() as u64,
        }
    }

    pub(crate) fn picks(&self, case: &Case) -> Vec<u64> {
        self.preorder().iter().map(|node| case.get(&node.id).copied().unwrap_or(0)).collect()
    }

    fn held_children(&self, pick: u64) -> &[Node] {
        match &self.kind {
            Kind::Leaf(_) | Kind::Product => &self.children,
            Kind::Choice => &self.children[pick as usize..=pick as usize],
            Kind::List(lengths, _) => &self.children[..lengths[pick as usize]],
        }
    }

    /// The number of values if there were no guards and no sets.
    pub(crate) fn bound(&self) -> f64 {
        (0..self.size()).map(|pick| self.held_children(pick).iter().map(Node::bound).product::<f64>()).sum()
    }
}

#[derive(Debug)]
pub(crate) struct Model {
    pub(crate) root: Node,
    pub(crate) conditions: Vec<Formula>,
    /// What each pick is worth, for each `Numbers` in use.
    pub(crate) worths: Vec<(Numbers, Vec<i128>)>,
}

impl Model {
    /// The cases, in lexicographic order.
    pub(crate) fn cases(&self) -> Vec<Case> {
        let meets = |case: &Case| self.conditions.iter().all(|condition| self.is_true(condition, case));
        self.values(&self.root).into_iter().filter(meets).collect()
    }

    pub(crate) fn values(&self, node: &Node) -> Vec<Case> {
        let mut all = Vec::new();
        for pick in 0..node.size() {
            let (children, mut cases) = (node.held_children(pick), vec![Case::from([(node.id, pick)])]);
            for child in children {
                let pairs = cases.into_iter().cartesian_product(self.values(child));
                cases = pairs.map(|(case, more)| case.into_iter().chain(more).collect()).collect();
            }
            if let Kind::List(_, Order::Set) = node.kind {
                cases.retain(|case| children.windows(2).all(|pair| pair[0].picks(case) < pair[1].picks(case)));
            }
            all.extend(cases);
        }
        all.retain(|case| node.guard.as_ref().is_none_or(|guard| self.is_true(guard, case)));
        all
    }

    pub(crate) fn is_true(&self, formula: &Formula, case: &Case) -> bool {
        match formula {
            Formula::Const(value) => *value,
            Formula::Held(node) => case.contains_key(node),
            Formula::Picks(node, ranges) => case.get(node).is_some_and(|pick| ranges.iter().any(|r| r.contains(pick))),
            Formula::Compare(left, relation, right) => {
                self.value(left, case).zip(self.value(right, case)).is_some_and(|(left, right)| match relation {
                    Relation::Eq => left == right,
                    Relation::Ne => left != right,
                    Relation::Lt => left < right,
                    Relation::Le => left <= right,
                    Relation::Gt => left > right,
                    Relation::Ge => left >= right,
                })
            }
            Formula::Not(inner) => !self.is_true(inner, case),
            Formula::And(parts) => parts.iter().all(|part| self.is_true(part, case)),
            Formula::Or(parts) => parts.iter().any(|part| self.is_true(part, case)),
        }
    }

    fn value(&self, term: &Term, case: &Case) -> Option<i128> {
        Some(match term {
            Term::Const(value) => value.try_into().unwrap(),
            Term::Read(node, numbers) => {
                let pick = *case.get(node)?;
                self.worths.iter().find(|(known, _)| known == numbers).unwrap().1[pick as usize]
            }
            Term::Add(left, right) => self.value(left, case)? + self.value(right, case)?,
            Term::Sub(left, right) => self.value(left, case)? - self.value(right, case)?,
            Term::Mul(left, right) => self.value(left, case)? * self.value(right, case)?,
        })
    }

    /// The point as a case. Checks that it has nothing but zeros where it holds nothing.
    pub(crate) fn read(&self, space: &Space, point: &Point) -> Case {
        let nodes = self.root.preorder().into_iter().map(|node| node.id);
        let (held, unheld): (Vec<_>, Vec<_>) = nodes.partition(|&node| space.holds(point, node));
        assert!(unheld.iter().all(|&node| point.pick(node) == 0));
        held.into_iter().map(|node| (node, point.pick(node))).collect()
    }
}
