//! Builds a suite in four stages: the cases that were asked for, a design if one helps, greedy rows for the
//! combinations still missing, and then shrinking.

use fastrand::Rng;

use super::design::{Design, DesignFactors};
use super::effort::{Budget, Effort, Progress};
use super::factors::Factors;
use super::greedy::Greedy;
use super::layer::Layer;
use super::ledger::Ledger;
use super::lower_bound;
use super::oracle::Oracle;
use super::shrink::shrink;
use super::suite::{Failure, Suite, most_rows};
use crate::Formula;
use crate::logic::Logic;
use crate::solve::Solver;

/// Up to this many combinations a suite is built both without a design and with one, and the smaller is taken.
const MOST_BUILT_TWICE: u64 = 300_000;
/// With more combinations than that, a design may take this many steps for each, whatever the effort. It saves more
/// steps than it costs.
const DESIGN_STEPS: u64 = 100;

pub(super) struct Builder<'a> {
    pub(super) factors: &'a Factors,
    pub(super) layers: &'a [Layer],
    pub(super) strength: usize,
    /// Distinct cases that must come first.
    pub(super) kept: Vec<Vec<u64>>,
    /// Formulas that must each be true of some row. Each comes with a case that satisfies it.
    pub(super) included: Vec<(&'a Formula, Vec<u64>)>,
    /// A lower bound on the size of the suite.
    pub(super) floor: usize,
}

impl<'a> Builder<'a> {
    /// The rows of the suite in their final order. The solver's picks must already meet its constraints.
    pub(super) fn build(
        &self,
        mut solver: Solver,
        effort: Effort,
        listener: &mut dyn FnMut(Progress),
    ) -> Result<Vec<Vec<u64>>, Failure> {
        solver.search.rng = Some(Rng::with_seed(0));
        let highest = self.layers.first().map_or(1, |layer| layer.strength);
        let mut suite = Suite::new(Ledger::new(self.factors, self.layers), Oracle::new(self.factors, solver, highest));
        let mut budget = Budget::new(effort, &suite.ledger, listener);
        let combinations: u64 = self.layers.iter().map(|layer| layer.combinations).sum();

        let spent = if combinations <= MOST_BUILT_TWICE {
            self.fill(&mut suite, None, &mut budget)?;
            self.try_design(&mut suite, &mut budget)?
        } else {
            let frame = DesignFactors::new(&suite, self.strength, true).filter(|_| self.kept.is_empty());
            let start = frame.as_ref().and_then(|frame| {
                let limit = frame.usual_size().min(most_rows(&self.factors.layout));
                Some((frame, frame.design(&mut suite, limit, 0, DESIGN_STEPS * combinations)?))
            });
            self.fill(&mut suite, start, &mut budget)?;
            0
        };
        let floor = self.floor.max(lower_bound::from_suite(&suite));
        shrink(&mut suite, floor, spent, &mut budget);
        Ok(suite.into_ordered())
    }

    /// Rebuilds a complete suite from a design, and keeps the smaller of the two. Returns the steps spent on finding
    /// the design.
    fn try_design(&self, suite: &mut Suite, budget: &mut Budget) -> Result<u64, Failure> {
        let before = suite.steps();
        let size = suite.rows.len();
        let fixed = suite.fixed;
        let Some(frame) = DesignFactors::new(suite, self.strength, false).filter(|_| size > self.floor) else {
            return Ok(0);
        };
        let design = frame.design(suite, size, budget.total / 2, budget.total / 32);
        let spent = suite.steps() - before;
        if let Some(design) = design {
            let rows = suite.clear();
            self.fill(suite, Some((&frame, design)), budget)?;
            if suite.rows.len() >= size {
                suite.clear();
                suite.fixed = fixed;
                rows.into_iter().try_for_each(|row| suite.push(row))?;
            }
        }
        Ok(spent)
    }

    /// Adds rows to an empty suite until it is complete, beginning with the design in `start` if there is one.
    fn fill(
        &self,
        suite: &mut Suite,
        start: Option<(&DesignFactors, Design)>,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        let mut report = |suite: &Suite| budget.report(suite.steps(), 0, suite.rows.len());
        let mut greedy = Greedy::new(suite, &mut report);
        let mut fixed = self.kept.clone();
        fixed.iter().try_for_each(|row| greedy.add(row.clone()))?;
        let mut logic = Logic::new(self.factors.layout.clone());
        for (formula, case) in &self.included {
            let demand = logic.lower(formula, 0);
            let meets = |row: &Vec<u64>| logic.is_true(demand, &|pos| row[pos].into());
            if !fixed.iter().any(meets) {
                // Sorting a set's slots can move the values that the formula reads, so the varied row is checked again.
                let row = Some(greedy.vary(case, logic.reads(demand))).filter(meets).unwrap_or_else(|| case.clone());
                greedy.add(row.clone())?;
                fixed.push(row);
            }
        }
        if let Some((frame, design)) = start {
            for row in design.rows() {
                greedy.add_like(frame.symbols(row))?;
            }
        }
        greedy.finish()?;
        suite.fixed = fixed.len();
        Ok(())
    }
}
