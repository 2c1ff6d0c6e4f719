//! A suite under construction, and the final ordering of its rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ledger::{Ledger, MOST_ROWS};
use super::oracle::Oracle;
use crate::layout::Layout;
use crate::rules::OutOfSteps;

/// What one step of the solver costs, in steps of the ledger.
const SOLVER_STEP: u64 = 16;

pub(super) struct Suite<'a> {
    pub(super) ledger: Ledger<'a>,
    pub(super) oracle: Oracle<'a>,
    /// The picks of each row in preorder. A row that was dropped has none.
    pub(super) rows: Vec<Vec<u64>>,
    /// How many of the first rows must stay as they are.
    pub(super) fixed: usize,
}

/// Why no suite was made.
pub(super) enum Failure {
    OutOfSteps(OutOfSteps),
    TooManyRows,
    TooMuchWork,
}

impl From<OutOfSteps> for Failure {
    fn from(out_of_steps: OutOfSteps) -> Failure {
        Failure::OutOfSteps(out_of_steps)
    }
}

pub(super) fn most_rows(layout: &Layout) -> usize {
    layout.most_cases().min(MOST_ROWS)
}

impl<'a> Suite<'a> {
    pub(super) fn new(ledger: Ledger<'a>, oracle: Oracle<'a>) -> Suite<'a> {
        Suite { ledger, oracle, rows: Vec::new(), fixed: 0 }
    }

    /// Empties the suite, and returns its rows.
    pub(super) fn clear(&mut self) -> Vec<Vec<u64>> {
        let steps = self.ledger.steps;
        self.ledger = Ledger::new(self.ledger.factors, self.ledger.layers);
        self.ledger.steps = steps;
        std::mem::take(&mut self.rows)
    }

    pub(super) fn steps(&self) -> u64 {
        self.ledger.steps + SOLVER_STEP * self.oracle.solver.search.steps
    }

    pub(super) fn push(&mut self, row: Vec<u64>) -> Result<(), Failure> {
        if self.rows.len() >= most_rows(&self.ledger.factors.layout) {
            return Err(Failure::TooManyRows);
        }
        self.ledger.push(&self.ledger.factors.held(&row));
        self.rows.push(row);
        Ok(())
    }

    /// The rows that are neither fixed nor dropped.
    pub(super) fn free_rows(&self) -> impl Iterator<Item = usize> {
        (self.fixed..self.rows.len()).filter(|&row| !self.rows[row].is_empty())
    }

    /// The rows in their final order: the fixed rows, and then the others with the most useful first.
    ///
    /// The order is built from the end, by repeatedly removing the row that alone holds the fewest combinations. A row
    /// that adds nothing, such as a repeat, is left out.
    pub(super) fn into_ordered(mut self) -> Vec<Vec<u64>> {
        self.ledger.lists_gaps = false;
        let mut waiting: BinaryHeap<_> = self.free_rows().map(|row| (Reverse(self.ledger.sole(row)), row)).collect();
        let mut backwards = Vec::new();
        while let Some((Reverse(noted), row)) = waiting.pop() {
            let sole = self.ledger.sole(row);
            if sole > noted {
                waiting.push((Reverse(sole), row));
                continue;
            }
            self.ledger.set(row, &[]);
            if sole > 0 {
                backwards.push(std::mem::take(&mut self.rows[row]));
            }
        }
        self.rows.truncate(self.fixed);
        self.rows.extend(backwards.into_iter().rev());
        self.rows
    }
}
