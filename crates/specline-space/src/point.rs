//! One case: a pick for every node.

use num_bigint::BigUint;

use crate::NodeId;
use crate::int::Int;

/// One case of a [`Space`](crate::Space). The picks of nodes that it does not hold are 0.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    low: Vec<u64>,
    /// The bits above the 64th, for the few picks that have any. Sorted by node.
    high: Vec<(NodeId, BigUint)>,
}

impl Point {
    pub(crate) fn blank(nodes: usize) -> Point {
        Point { low: vec![0; nodes], high: Vec::new() }
    }

    /// The low 64 bits of the node's pick.
    #[inline]
    pub fn pick(&self, node: NodeId) -> u64 {
        self.low[node.index()]
    }

    /// The node's whole pick.
    pub fn wide_pick(&self, node: NodeId) -> BigUint {
        match self.high_place(node) {
            Ok(place) => (&self.high[place].1 << 64u8) + self.pick(node),
            Err(_) => self.pick(node).into(),
        }
    }

    /// Changes the node's pick. The result need not be a case: see [`Space::admit`](crate::Space::admit).
    pub fn set(&mut self, node: NodeId, pick: BigUint) {
        self.low[node.index()] = pick.iter_u64_digits().next().unwrap_or(0);
        self.high.retain(|(other, _)| *other != node);
        if pick.bits() > 64
            && let Err(place) = self.high_place(node)
        {
            self.high.insert(place, (node, pick >> 64u8));
        }
    }

    pub(crate) fn nodes(&self) -> usize {
        self.low.len()
    }

    pub(crate) fn get(&self, node: NodeId) -> Int {
        if self.high.is_empty() { self.pick(node).into() } else { Int::from(&self.wide_pick(node)) }
    }

    #[inline]
    pub(crate) fn put(&mut self, node: NodeId, pick: &Int) {
        match pick {
            Int::Small(small) if self.high.is_empty() => self.low[node.index()] = *small as u64,
            _ => self.put_wide(node, pick),
        }
    }

    #[cold]
    fn put_wide(&mut self, node: NodeId, pick: &Int) {
        self.set(node, pick.magnitude());
    }

    #[inline]
    pub(crate) fn increment(&mut self, node: NodeId) {
        match self.low[node.index()].checked_add(1) {
            Some(next) => self.low[node.index()] = next,
            None => self.carry(node),
        }
    }

    #[cold]
    fn carry(&mut self, node: NodeId) {
        self.set(node, self.wide_pick(node) + 1u8);
    }

    fn high_place(&self, node: NodeId) -> Result<usize, usize> {
        self.high.binary_search_by_key(&node, |(other, _)| *other)
    }
}

/// A [`Point`] that stores only the picks that are not 0. A case of a large tree holds few of its nodes, so a suite
/// keeps its cases in this form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SparsePoint {
    /// Sorted by node.
    low: Box<[(NodeId, u64)]>,
    high: Vec<(NodeId, BigUint)>,
}

impl SparsePoint {
    pub(crate) fn new(picks: impl Iterator<Item = (NodeId, u64)>) -> SparsePoint {
        let mut low: Box<[_]> = picks.filter(|&(_, pick)| pick > 0).collect();
        low.sort_unstable();
        SparsePoint { low, high: Vec::new() }
    }

    /// The low 64 bits of the node's pick.
    pub(crate) fn pick(&self, node: NodeId) -> u64 {
        self.low.binary_search_by_key(&node, |&(own, _)| own).map_or(0, |place| self.low[place].1)
    }

    /// How many picks it stores.
    pub(crate) fn len(&self) -> usize {
        self.low.len()
    }

    /// Makes `point` equal to this one. `point` must be equal to `previous`, or be blank if there is none.
    pub fn unpack(&self, point: &mut Point, previous: Option<&SparsePoint>) {
        for (node, _) in previous.iter().flat_map(|previous| &previous.low) {
            point.low[node.index()] = 0;
        }
        for &(node, pick) in &self.low {
            point.low[node.index()] = pick;
        }
        point.high.clone_from(&self.high);
    }
}

impl From<Point> for SparsePoint {
    fn from(point: Point) -> SparsePoint {
        let picks = point.low.into_iter().enumerate().map(|(index, pick)| (NodeId::at(index), pick));
        SparsePoint { high: point.high, ..SparsePoint::new(picks) }
    }
}
