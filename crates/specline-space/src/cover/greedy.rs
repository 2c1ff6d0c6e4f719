//! Builds a first complete suite, one row at a time. Each row starts from a missing combination, and then takes the
//! best value for each remaining column.

use fastrand::Rng;

use super::factors::{Column, Factors, Symbol};
use super::lookahead::Lookahead;
use super::suite::{Failure, Suite};
use crate::layout::Pos;
use crate::logic::{ExprId, Ranges};

/// The most values of one column that are scored.
const MOST_WEIGHED: usize = 256;
/// For how many of a column's best values the solver may change other columns, so that the value meets the constraints.
const MOST_REPAIRS: usize = 4;
/// Building fails after this many steps.
const BUDGET: u64 = 10_000_000_000;

pub(super) struct Greedy<'a, 'b> {
    suite: &'b mut Suite<'a>,
    factors: &'a Factors,
    report: &'b mut dyn FnMut(&Suite),
    rng: Rng,
    lookahead: Lookahead<'a>,
    /// The least and greatest pick that each node may still have in the current row.
    bounds: Vec<(u64, u64)>,
    /// The same bounds as demands for the solver, for the nodes that a constraint reads.
    settled: Vec<ExprId>,
    /// The symbols of the current row so far.
    symbols: Vec<Symbol>,
}

impl<'a, 'b> Greedy<'a, 'b> {
    pub(super) fn new(suite: &'b mut Suite<'a>, report: &'b mut dyn FnMut(&Suite)) -> Greedy<'a, 'b> {
        let factors = suite.ledger.factors;
        Greedy {
            lookahead: Lookahead::new(&suite.ledger),
            suite,
            factors,
            report,
            rng: Rng::with_seed(1),
            bounds: vec![(0, u64::MAX); factors.layout.len()],
            settled: Vec::new(),
            symbols: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, row: Vec<u64>) -> Result<(), Failure> {
        let index = self.suite.rows.len();
        self.suite.push(row)?;
        let ledger = &self.suite.ledger;
        for &symbol in &ledger.rows[index] {
            self.lookahead.settle(symbol, ledger.loss(index, symbol) as u64);
        }
        self.check_budget()
    }

    fn check_budget(&mut self) -> Result<(), Failure> {
        (self.report)(self.suite);
        if self.suite.steps() > BUDGET { Err(Failure::TooMuchWork) } else { Ok(()) }
    }

    /// The best row that has the same picks as `case` at the `kept` positions.
    pub(super) fn vary(&mut self, case: &[u64], kept: &[Pos]) -> Vec<u64> {
        self.suite.oracle.stand_on(case);
        for &pos in kept {
            self.confine(pos, case[pos], case[pos]);
        }
        self.complete()
    }

    /// Adds the best row that has as many of `wishes` as the constraints allow.
    pub(super) fn add_like(&mut self, wishes: impl Iterator<Item = Symbol>) -> Result<(), Failure> {
        for symbol in wishes {
            let pos = self.factors.factor_of(symbol).pos();
            let pick = self.factors.value(symbol).pick;
            if self.suite.oracle.try_pick(pos, pick, &self.settled, true) {
                self.confine(pos, pick, pick);
            }
        }
        let row = self.complete();
        self.add(row)
    }

    /// Adds rows until the suite is complete.
    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        let factors = self.factors;
        for (index, layer) in self.suite.ledger.layers.iter().enumerate() {
            layer.each::<Failure>(factors, &mut |slot, symbols| {
                if self.suite.ledger.is_held(index, slot) { Ok(()) } else { self.add_with(symbols) }
            })?;
        }
        Ok(())
    }

    /// Adds the best row that holds the combination `seed`, if any case holds it.
    #[inline(never)]
    fn add_with(&mut self, seed: &[Symbol]) -> Result<(), Failure> {
        let factors = self.factors;
        let layout = &factors.layout;
        if !self.suite.oracle.reach(seed)? {
            for &symbol in seed {
                self.lookahead.settle(symbol, 1);
            }
            return self.check_budget();
        }
        for &symbol in seed {
            let oracle = &self.suite.oracle;
            let pick = factors.value(symbol).pick;
            let is_held = |pos| layout.holds(pos, |above| oracle.pick(above));
            let copies = &factors.factor_of(symbol).copies;
            if let Some(&pos) = copies.iter().find(|&&pos| oracle.pick(pos) == pick && is_held(pos)) {
                self.confine(pos, pick, pick);
                for gate in layout.gates(pos) {
                    self.confine(gate.pos, gate.low as u64, gate.high as u64);
                }
            }
        }
        self.symbols.extend(seed);
        let row = self.complete();
        self.add(row)
    }

    /// Restricts a node's pick to `low..=high` for the rest of the current row.
    fn confine(&mut self, pos: Pos, low: u64, high: u64) {
        let (low, high) = (low.max(self.bounds[pos].0), high.min(self.bounds[pos].1));
        let solver = &mut self.suite.oracle.solver;
        if std::mem::replace(&mut self.bounds[pos], (low, high)) != (low, high) && solver.search.is_watched(pos) {
            self.settled.push(solver.rules.logic.is_in(pos, &Ranges::span(low.into(), high.into())));
        }
    }

    /// Chooses a pick for every column that is still free, and returns the finished row.
    fn complete(&mut self) -> Vec<u64> {
        let factors = self.factors;
        self.lookahead.begin_row();
        let mut index = 0;
        let mut looked_until = 0;
        while let Some(column) = factors.columns.get(index) {
            if !column.is_open(|pos| self.suite.oracle.pick(pos)) {
                index = column.after;
                continue;
            }
            if self.bounds[column.pos].0 < self.bounds[column.pos].1 {
                if index >= looked_until && column.after > index + 1 {
                    self.lookahead.look_ahead(column.factor, &self.symbols, &mut self.suite.ledger);
                    // In a list, look ahead again for each slot, so that it sees what the earlier slots have taken.
                    looked_until = if factors.factors[column.factor].is_list { index } else { column.after };
                }
                self.choose(column);
            }
            let pick = self.suite.oracle.pick(column.pos);
            self.confine(column.pos, pick, pick);
            if let Some(symbol) = factors.symbol(column.pos, pick)
                && let Err(place) = self.symbols.binary_search(&symbol)
            {
                self.symbols.insert(place, symbol);
            }
            index += 1;
        }
        self.suite.ledger.steps += 8 * self.bounds.len() as u64;
        self.bounds.fill((0, u64::MAX));
        self.settled.clear();
        self.symbols.clear();
        self.suite.oracle.row()
    }

    /// Gives a column the value that adds most coverage, among those that the constraints allow.
    fn choose(&mut self, column: &Column) {
        let factors = self.factors;
        let (low, high) = self.bounds[column.pos];
        let factor = &factors.factors[column.factor];
        if factor.symbols.len() < 2 {
            return;
        }
        let (earlier, later) = factor.symbols.split_at(self.rng.u32(..factor.symbols.len() as u32) as usize);
        let allowed = later.iter().chain(earlier).filter(|&&symbol| (low..=high).contains(&factors.value(symbol).pick));
        let mut ranked = Vec::new();
        for &symbol in allowed.take(MOST_WEIGHED) {
            let is_new = self.symbols.binary_search(&symbol).is_err();
            let (new, all) = if is_new { self.suite.ledger.gain(&self.symbols, symbol) } else { (0, 1) };
            let score = new as f64 + if factor.is_leaf { 0.0 } else { self.lookahead.promise(symbol) };
            ranked.push((score, self.lookahead.settled(symbol), factors.value(symbol).pick));
            if new == all && factor.is_leaf && ranked.len() >= 8 {
                break;
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (attempt, (.., pick)) in ranked.into_iter().enumerate() {
            self.suite.ledger.steps += 4 + self.suite.oracle.solver.search.watchers(column.pos);
            if self.suite.oracle.try_pick(column.pos, pick, &self.settled, attempt < MOST_REPAIRS) {
                return;
            }
        }
    }
}
