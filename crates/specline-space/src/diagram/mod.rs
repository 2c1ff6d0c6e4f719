//! A decision diagram of a space's cases. Equal parts are shared, no path is a dead end, and every part stores its
//! number of cases. That makes it cheap to count the cases and to find the n-th.

mod branching;
mod compile;
mod components;
mod cursor;
mod subsets;

pub(crate) use compile::Compiler;
pub use cursor::Cursor;

use crate::int::Int;
use crate::layout::Pos;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PartId(u32);

/// The part that has no case.
const EMPTY: PartId = PartId(0);
/// The part with one case and nothing to decide.
const UNIT: PartId = PartId(1);

#[derive(Debug)]
pub(crate) struct Diagram {
    parts: Vec<(Part, Int)>,
}

#[derive(Debug)]
enum Part {
    /// A product of independent parts. The last one changes fastest.
    All(Box<[PartId]>),
    /// A decision on one node's pick. Each edge leads to the part that follows those picks.
    Decide {
        pos: Pos,
        edges: Box<[Edge]>,
    },
    Slots(Slots),
}

/// The picks `low..=high`, each followed by `next`.
#[derive(Debug)]
struct Edge {
    low: Int,
    high: Int,
    /// `high - low`, capped at `u64::MAX`.
    turns: u64,
    next: PartId,
    /// The number of cases on earlier edges.
    before: Int,
}

/// The slots `from..to` of a list, each a shifted copy of the part for its first slot.
#[derive(Clone, Copy, Debug)]
struct Slots {
    first: PartId,
    stride: usize,
    from: usize,
    to: usize,
    ascending: bool,
}

impl Diagram {
    pub(crate) fn new() -> Diagram {
        Diagram { parts: vec![(Part::All(Box::new([])), Int::ZERO), (Part::All(Box::new([])), Int::ONE)] }
    }

    pub(crate) fn count(&self, id: PartId) -> &Int {
        &self.parts[id.0 as usize].1
    }

    #[inline]
    fn part(&self, id: PartId) -> &Part {
        &self.parts[id.0 as usize].0
    }

    fn add(&mut self, part: Part, count: Int) -> PartId {
        if count.is_zero() {
            return EMPTY;
        }
        self.parts.push((part, count));
        PartId(self.parts.len() as u32 - 1)
    }

    fn all(&mut self, mut parts: Vec<PartId>) -> PartId {
        parts.retain(|&part| part != UNIT);
        // Parts with only one case go first, so that a cursor never has to step over them.
        parts.sort_by_key(|&part| *self.count(part) != Int::ONE);
        match parts[..] {
            [] => UNIT,
            [only] => only,
            _ => {
                let count = Int::product(parts.iter().map(|&part| self.count(part).clone()));
                self.add(Part::All(parts.into()), count)
            }
        }
    }

    /// A decision among ascending ranges of picks.
    fn decide(&mut self, pos: Pos, options: Vec<(Int, Int, PartId)>) -> PartId {
        let mut edges = Vec::<Edge>::new();
        let mut count = Int::ZERO;
        for (low, high, next) in options.into_iter().filter(|option| option.2 != EMPTY) {
            let after = &count + &(&(&high - &low).next() * self.count(next));
            let before = std::mem::replace(&mut count, after);
            match edges.last_mut() {
                Some(last) if last.next == next && last.high.next() == low => {
                    last.turns = (&high - &last.low).clamped();
                    last.high = high;
                }
                _ => edges.push(Edge { turns: (&high - &low).clamped(), low, high, next, before }),
            }
        }
        self.add(Part::Decide { pos, edges: edges.into() }, count)
    }
}
