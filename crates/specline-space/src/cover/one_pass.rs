//! Builds a suite of strength 1 in one pass, with no search for a smaller one.
//!
//! Each case is made by a walk from the root, which takes a missing value at every node that still has one at or under
//! it, and the first value elsewhere. The walk visits only the nodes that the case holds. So time and memory grow with
//! the size of the tree plus the size of the cases, and not with their product.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Cover;
use super::factors::{Factors, Symbol};
use super::oracle::{Oracle, possible_picks};
use super::suite::most_rows;
use crate::layout::{MOST_PICKS, Pos};
use crate::logic::{ExprId, Logic, Ranges};
use crate::rules::OutOfSteps;
use crate::solve::Solver;
use crate::{Formula, Space, SpaceError, SparsePoint};

/// The most cases that a suite may have, unless the tree is so small that a search could handle more.
const MOST_CASES: usize = 1_000_000;
/// How many missing values of one node are tried in one case.
const MOST_TRIED: usize = 4;

impl Space {
    /// A suite of strength 1 that has the kept and included cases of `request`. The rest of the request is ignored.
    ///
    /// A value other than a node's first is taken only while it leads to something missing, or if a rule demands it.
    pub fn cover_in_one_pass(&self, request: &Cover) -> Result<Vec<SparsePoint>, SpaceError> {
        self.one_pass(request, MOST_CASES.max(most_rows(&self.layout)))
    }

    /// Whether a suite of strength 1 needs more than `cases` cases, and also more than a search can handle.
    pub fn needs_more_cases_than(&self, cases: usize) -> bool {
        let limit = cases.max(most_rows(&self.layout));
        self.layout.values() > limit
            && (self.cover_floor(1) > Some(limit.into())
                || matches!(
                    self.one_pass(&Cover::new(1), limit),
                    Err(SpaceError::TooManyCases { .. } | SpaceError::TooManyCombinations { .. })
                ))
    }

    fn one_pass(&self, request: &Cover, limit: usize) -> Result<Vec<SparsePoint>, SpaceError> {
        let mut cases = self.fixed_cases(request)?;
        let Some(start) = self.witness(&Formula::Const(true))? else { return Ok(Vec::new()) };
        let mut solver = Solver::new(self.rules().clone());
        solver.search.picks = self.layout.picks(&start).unwrap_or_default();
        let factors = Factors::new(&self.layout, 1, false, |copies| possible_picks(&mut solver, copies))?;
        let mut builder = CaseBuilder {
            factors: &factors,
            oracle: Oracle::new(&factors, solver, 1),
            missing: (0..factors.values.len() as Symbol).collect(),
            next_symbols: vec![0; factors.factors.len()],
            settled: Vec::new(),
            refused: Vec::new(),
        };
        for case in &cases {
            let pick = |pos| case.pick(self.layout.id(pos));
            for pos in self.layout.held(pick) {
                builder.note(pos, pick(pos));
            }
        }
        let mut picks = 0;
        while let Some(case) = builder.next_case().map_err(|out_of_steps| self.rules().error(&out_of_steps))? {
            picks += case.len();
            if cases.len() >= limit || picks > MOST_PICKS {
                let needed = self.cover_floor(1).unwrap_or_default().max((cases.len() + 1).into());
                return Err(SpaceError::TooManyCases { cases: needed, limit: cases.len() });
            }
            cases.push(case);
        }
        if cases.is_empty() {
            cases.push(start.into());
        }
        Ok(cases)
    }

    /// The kept cases, and then a case for each included formula that is true of no case so far.
    fn fixed_cases(&self, request: &Cover) -> Result<Vec<SparsePoint>, SpaceError> {
        let kept = request.keep.iter().filter_map(|case| self.admit(self.unpack(case)));
        let mut cases = kept.map(SparsePoint::from).unique().collect_vec();
        let mut logic = Logic::new(self.layout.clone());
        for (include, formula) in request.include.iter().enumerate() {
            let demand = logic.lower(formula, 0);
            if !cases.iter().any(|case| logic.is_true(demand, &|pos| case.pick(self.layout.id(pos)).into())) {
                cases.push(self.witness(formula)?.ok_or(SpaceError::Unmeetable { include })?.into());
            }
        }
        Ok(cases)
    }
}

struct CaseBuilder<'a> {
    factors: &'a Factors,
    oracle: Oracle<'a>,
    /// The symbols that no case holds yet, and that are not known to be impossible.
    missing: BTreeSet<Symbol>,
    /// For each factor, the index of the symbol whose turn it is. Taking turns puts every alternative in an early case.
    next_symbols: Vec<usize>,
    /// The picks of the current case so far, as demands for the solver, for the nodes that a constraint reads.
    settled: Vec<ExprId>,
    /// The symbols that the constraints kept out of the current case.
    refused: Vec<Symbol>,
}

impl CaseBuilder<'_> {
    /// A case that holds a missing symbol, or `None` if the suite is complete.
    fn next_case(&mut self) -> Result<Option<SparsePoint>, OutOfSteps> {
        // An impossible symbol would draw every later walk towards it.
        for symbol in std::mem::take(&mut self.refused) {
            self.reach(symbol)?;
        }
        let before = self.missing.len();
        let case = self.walk(&FxHashSet::default());
        if self.missing.len() < before {
            return Ok(Some(case));
        }
        // The walk's early picks ruled out all that is missing. So start from a missing symbol, and keep the way to it.
        while let Some(&symbol) = self.missing.first() {
            if self.reach(symbol)? {
                let way = self.way_to(symbol);
                self.missing.remove(&symbol);
                return Ok(Some(self.walk(&way)));
            }
        }
        Ok(None)
    }

    /// Moves to a case that holds the symbol. If there is none, the symbol no longer counts as missing.
    fn reach(&mut self, symbol: Symbol) -> Result<bool, OutOfSteps> {
        if self.oracle.reach(&[symbol])? {
            return Ok(true);
        }
        // A list's elements are numbered under its greatest length, but they occur at other lengths too.
        let end = if self.factors.factor_of(symbol).is_list { symbol + 1 } else { self.factors.value(symbol).end };
        self.missing.extract_if(symbol..end, |_| true).for_each(drop);
        Ok(false)
    }

    /// The node at which the current case holds the symbol, with the choices and lists above it.
    fn way_to(&self, symbol: Symbol) -> FxHashSet<Pos> {
        let layout = &self.factors.layout;
        let has_symbol = |&&pos: &&Pos| {
            self.oracle.pick(pos) == self.factors.value(symbol).pick
                && layout.holds(pos, |above| self.oracle.pick(above))
        };
        let holder = self.factors.factor_of(symbol).copies.iter().find(has_symbol);
        holder.into_iter().flat_map(|&pos| layout.gates(pos).map(|gate| gate.pos).chain([pos])).collect()
    }

    /// Makes a case, in which the `pinned` nodes keep their current picks.
    fn walk(&mut self, pinned: &FxHashSet<Pos>) -> SparsePoint {
        let layout = &self.factors.layout;
        self.settled.clear();
        for &pos in pinned.iter().sorted() {
            self.settle(pos);
        }
        let mut sets: Vec<Pos> = Vec::new();
        let mut waiting = vec![0];
        while let Some(pos) = waiting.pop() {
            if !pinned.contains(&pos) {
                self.choose(pos);
                self.settle(pos);
            }
            let pick = self.oracle.pick(pos);
            self.note(pos, pick);
            if layout.is_set(pos) && sets.last().is_none_or(|&outer| pos >= layout.end(outer)) {
                sets.push(pos);
            }
            waiting.extend(layout.held_children(pos, pick).rev());
        }
        for set in sets {
            self.oracle.solver.finish_under(set);
        }
        let held = layout.held(|pos| self.oracle.pick(pos));
        SparsePoint::new(held.into_iter().map(|pos| (layout.id(pos), self.oracle.pick(pos))))
    }

    /// Gives a node a value that is missing or leads to one. If the constraints allow none, it tries the first value.
    fn choose(&mut self, pos: Pos) {
        let Some(factor) = self.factors.factor_at[pos] else { return };
        let symbols = &self.factors.factors[factor].symbols;
        let mut tried = Vec::new();
        while tried.len() < MOST_TRIED
            && let Some(index) = self.useful(symbols, self.next_symbols[factor]).or_else(|| self.useful(symbols, 0))
            && !tried.contains(&symbols[index])
        {
            self.next_symbols[factor] = index + 1;
            if self.try_symbol(pos, symbols[index]) {
                self.refused.extend(tried);
                return;
            }
            tried.push(symbols[index]);
        }
        self.refused.extend(tried);
        if let Some(&first) = symbols.first() {
            self.try_symbol(pos, first);
        }
    }

    /// The index of the first of a factor's `symbols`, from the index `from` on, that is missing or leads to one that is.
    fn useful(&self, symbols: &[Symbol], from: usize) -> Option<usize> {
        let end = self.factors.value(*symbols.last()?).end;
        let missing = self.missing.range(*symbols.get(from)?..end).next()?;
        Some(symbols.partition_point(|symbol| symbol <= missing) - 1)
    }

    fn try_symbol(&mut self, pos: Pos, symbol: Symbol) -> bool {
        let pick = self.factors.value(symbol).pick;
        self.oracle.pick(pos) == pick || self.oracle.try_pick(pos, pick, &self.settled, true)
    }

    /// Keeps the solver from changing a node's pick for the rest of the current case.
    fn settle(&mut self, pos: Pos) {
        let pick = Ranges::only(self.oracle.pick(pos).into());
        let solver = &mut self.oracle.solver;
        if solver.search.is_watched(pos) {
            self.settled.push(solver.rules.logic.is_in(pos, &pick));
        }
    }

    /// Records that a case holds this pick.
    fn note(&mut self, pos: Pos, pick: u64) {
        if let Some(symbol) = self.factors.symbol(pos, pick) {
            self.missing.remove(&symbol);
        }
    }
}
