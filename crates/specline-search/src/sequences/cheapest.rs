//! Dijkstra's search for cheapest paths, in a graph that is given by a function from a node to its edges.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// The cheapest known path to each node that a search has reached.
pub(super) struct CheapestPaths<N> {
    /// The start comes first.
    nodes: IndexMap<N, Arrival, FxBuildHasher>,
}

#[derive(Clone, Copy)]
struct Arrival {
    cost: u64,
    /// The index of the node before. The start has none.
    from: Option<usize>,
}

impl<N: Copy + Eq + Hash> CheapestPaths<N> {
    /// Finds the paths from `start` to every node. `edges` gives a node's successors, each with the cost of the step.
    pub(super) fn from<I: IntoIterator<Item = (N, u64)>>(start: N, edges: impl FnMut(&N) -> I) -> Self {
        Self::search(start, edges, |_| false).0
    }

    /// The nodes of the cheapest path from `start` to any goal, with both its ends.
    pub(super) fn to_goal<I: IntoIterator<Item = (N, u64)>>(
        start: N,
        edges: impl FnMut(&N) -> I,
        is_goal: impl FnMut(&N) -> bool,
    ) -> Option<Vec<N>> {
        let (paths, goal) = Self::search(start, edges, is_goal);
        let mut path: Vec<N> = std::iter::successors(Some(goal?), |node| paths.before(node)).collect();
        path.reverse();
        Some(path)
    }

    /// What the path to a node costs, if there is one.
    pub(super) fn cost(&self, node: &N) -> Option<u64> {
        Some(self.nodes.get(node)?.cost)
    }

    /// The node before this one on its path.
    pub(super) fn before(&self, node: &N) -> Option<N> {
        let index = self.nodes.get(node)?.from?;
        self.nodes.get_index(index).map(|(&before, _)| before)
    }

    /// Each node that was reached, after the cost of its path.
    pub(super) fn reached(&self) -> impl Iterator<Item = (u64, N)> {
        self.nodes.iter().map(|(&node, arrival)| (arrival.cost, node))
    }

    fn search<I: IntoIterator<Item = (N, u64)>>(
        start: N,
        mut edges: impl FnMut(&N) -> I,
        mut is_goal: impl FnMut(&N) -> bool,
    ) -> (Self, Option<N>) {
        let mut nodes = IndexMap::<_, _, FxBuildHasher>::from_iter([(start, Arrival { cost: 0, from: None })]);
        let mut queue = BinaryHeap::from([Queued { cost: 0, node: start }]);
        while let Some(Queued { cost, node }) = queue.pop() {
            let from = nodes.get_index_of(&node);
            if nodes[&node].cost < cost {
                continue;
            }
            if is_goal(&node) {
                return (Self { nodes }, Some(node));
            }
            for (next, step) in edges(&node) {
                let arrival = Arrival { cost: cost + step, from };
                if nodes.get(&next).is_none_or(|known| arrival.cost < known.cost) {
                    nodes.insert(next, arrival);
                    queue.push(Queued { cost: arrival.cost, node: next });
                }
            }
        }
        (Self { nodes }, None)
    }
}

/// A node that waits for its turn. Only the cost counts: any other order among equals would choose other sequences, and
/// so change the ids of generated cases.
struct Queued<N> {
    cost: u64,
    node: N,
}

impl<N> Ord for Queued<N> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.cost.cmp(&other.cost).reverse()
    }
}

impl<N> PartialOrd for Queued<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<N> PartialEq for Queued<N> {
    fn eq(&self, other: &Self) -> bool {
        self.cost == other.cost
    }
}

impl<N> Eq for Queued<N> {}
