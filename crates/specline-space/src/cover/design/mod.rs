//! Designs: covering arrays for the widest factors, constructed by algebra. A suite that starts from one is often
//! smaller than a suite built row by row.

mod field;
mod linear;
mod symmetric;

use std::cmp::Reverse;

use itertools::Itertools;

use super::factors::{Factor, Symbol};
use super::suite::Suite;

/// The factors that a design is made for, widest first. They are those that every case holds and that have more than
/// half as many values as the widest factor.
pub(super) struct DesignFactors<'a> {
    factors: Vec<&'a Factor>,
    strength: usize,
}

/// Rows with one cell for each of the design's factors. A cell is an index into the factor's values. An index past the
/// end means that any value will do.
pub(super) struct Design {
    width: usize,
    cells: Vec<u32>,
}

impl Design {
    pub(super) fn rows(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.cells.chunks(self.width)
    }
}

impl<'a> DesignFactors<'a> {
    /// Returns `None` unless there are more such factors than the strength. If `unread` is set, factors that a
    /// constraint reads are left out.
    pub(super) fn new(suite: &Suite<'a>, strength: usize, unread: bool) -> Option<DesignFactors<'a>> {
        let all = &suite.ledger.factors.factors;
        let widest = all.iter().map(|factor| factor.symbols.len()).max()?;
        let is_fit = |factor: &&Factor| {
            let is_read = suite.oracle.solver.search.is_watched(factor.pos());
            factor.above.is_none() && factor.symbols.len() > (widest / 2).max(1) && !(unread && is_read)
        };
        let factors = all.iter().filter(is_fit).sorted_by_key(|factor| Reverse(factor.symbols.len())).collect_vec();
        (strength > 1 && factors.len() > strength).then_some(DesignFactors { factors, strength })
    }

    /// An estimate of how many rows the suite would have without a design.
    pub(super) fn usual_size(&self) -> usize {
        let sets = (0..self.strength)
            .fold(1u128, |sets, taken| sets * (self.factors.len() - taken) as u128 / (taken as u128 + 1));
        // Take the factors of middling width as typical.
        let typical = self
            .sizes()
            .skip((self.factors.len() - self.strength) / 2)
            .take(self.strength)
            .fold(1, usize::saturating_mul);
        let (least, divisor) = if self.strength == 2 { (5, 5) } else { (2, 3) };
        typical.saturating_mul(least + sets.ilog2() as usize) / divisor
    }

    /// The smallest design of fewer than `limit` rows that can be found within the budgets. `symmetric_steps` is for
    /// the whole symmetric search. `linear_steps` is for each number of blocks in the linear search.
    pub(super) fn design(
        &self,
        suite: &mut Suite,
        limit: usize,
        symmetric_steps: u64,
        linear_steps: u64,
    ) -> Option<Design> {
        let linear =
            linear::design(&self.sizes().collect_vec(), self.strength, limit, linear_steps, &mut suite.ledger.steps);
        let ledger = &mut suite.ledger;
        let is_uniform = self.factors.len() == ledger.factors.factors.len()
            && self.sizes().all_equal()
            && !self.factors.iter().any(|factor| suite.oracle.solver.search.is_watched(factor.pos()));
        let (true, [layer]) = (is_uniform, ledger.layers) else { return linear };
        let limit = linear.as_ref().map_or(limit, |design| design.rows().len());
        symmetric::design(ledger.factors, layer, limit, symmetric_steps, &mut ledger.steps).or(linear)
    }

    /// The symbols that a row of a design asks for.
    pub(super) fn symbols(&self, row: &[u32]) -> impl Iterator<Item = Symbol> {
        self.factors.iter().zip(row).filter_map(|(factor, &cell)| factor.symbols.get(cell as usize).copied())
    }

    fn sizes(&self) -> impl Iterator<Item = usize> {
        self.factors.iter().map(|factor| factor.symbols.len())
    }
}
