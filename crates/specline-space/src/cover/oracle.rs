//! Uses the solver to tell whether any case holds a combination, and to find such a case near a given one.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::factors::{Factors, Symbol, row_of};
use super::layer::MOST_STRENGTH;
use crate::int::Int;
use crate::layout::Pos;
use crate::logic::{ExprId, Ranges};
use crate::rules::OutOfSteps;
use crate::solve::Solver;

/// The possible picks of a leaf are listed only if it has at least this many.
const NARROW_FROM: u64 = 64;
/// The most possible picks that are listed for one leaf.
const NARROW_TO: usize = 1 << 16;

type Symbols = SmallVec<[Symbol; MOST_STRENGTH]>;

/// A solver whose current picks are always a valid case.
pub(super) struct Oracle<'a> {
    factors: &'a Factors,
    pub(super) solver: Solver,
    strength: usize,
    /// For each symbol, the expression that says a case holds it. It is built on first use.
    demands: Vec<Option<ExprId>>,
    /// Minimal impossible combinations, learnt from larger ones that failed.
    impossible: FxHashSet<Symbols>,
    /// For each symbol, whether it is in any of those.
    suspect: Vec<bool>,
}

impl<'a> Oracle<'a> {
    /// The solver's picks must already meet its constraints. No combination may have more than `strength` symbols.
    pub(super) fn new(factors: &'a Factors, solver: Solver, strength: usize) -> Oracle<'a> {
        let symbols = factors.values.len();
        let demands = vec![None; symbols];
        let suspect = vec![false; symbols];
        Oracle { factors, solver, strength, demands, impossible: FxHashSet::default(), suspect }
    }

    /// Moves to a case that holds the ascending `symbols`, and returns whether there is one. If there is none, it
    /// remembers a minimal subset of them that is impossible.
    pub(super) fn reach(&mut self, symbols: &[Symbol]) -> Result<bool, OutOfSteps> {
        let suspects: Symbols = symbols.iter().copied().filter(|&symbol| self.suspect[symbol as usize]).collect();
        let subset =
            |bits: u32| (0..suspects.len()).filter(|index| bits >> index & 1 == 1).map(|i| suspects[i]).collect();
        if (1..1 << suspects.len()).any(|bits| self.impossible.contains::<Symbols>(&subset(bits))) {
            return Ok(false);
        }
        if self.hold(symbols)? {
            return Ok(true);
        }
        let mut cause = Symbols::from_slice(symbols);
        for index in (0..cause.len()).rev() {
            let spared = cause.remove(index);
            if self.hold(&cause)? {
                cause.insert(index, spared);
            }
        }
        if cause.len() < symbols.len() {
            for &symbol in &cause {
                self.suspect[symbol as usize] = true;
            }
            self.impossible.insert(cause);
        }
        Ok(false)
    }

    /// Moves to a nearby case that holds the symbols, if there is one.
    fn hold(&mut self, symbols: &[Symbol]) -> Result<bool, OutOfSteps> {
        let demands = self.demands(symbols);
        self.solver.solve(&demands, true)
    }

    pub(super) fn demands(&mut self, symbols: &[Symbol]) -> SmallVec<[ExprId; MOST_STRENGTH]> {
        let mut demand = |symbol: Symbol| {
            *self.demands[symbol as usize].get_or_insert_with(|| {
                let picks = Ranges::only(self.factors.value(symbol).pick.into());
                some_copy(&mut self.solver, &self.factors.factor_of(symbol).copies, &picks, self.strength)
            })
        };
        symbols.iter().map(|&symbol| demand(symbol)).collect()
    }

    /// A case near `row` that holds the symbols, if one is easy to find.
    pub(super) fn near(&mut self, row: &[u64], symbols: &[Symbol]) -> Option<Vec<u64>> {
        self.stand_on(row);
        let demands = self.demands(symbols);
        self.solver.search.attempt(&self.solver.rules.logic, &demands).then(|| self.row())
    }

    /// Makes `row` the current case.
    pub(super) fn stand_on(&mut self, row: &[u64]) {
        for (pick, &value) in self.solver.search.picks.iter_mut().zip(row) {
            *pick = value.into();
        }
    }

    pub(super) fn pick(&self, pos: Pos) -> u64 {
        self.solver.search.picks[pos].clamped()
    }

    /// The current case, in normal form.
    pub(super) fn row(&mut self) -> Vec<u64> {
        row_of(self.solver.finish())
    }

    /// Whether `row` is still a case when the leaf `at`, which is outside any set, changes to `pick`.
    #[inline]
    pub(super) fn allows(&self, row: &[u64], at: Pos, pick: u64) -> bool {
        let picks = |pos| Int::from(if pos == at { pick } else { row[pos] });
        self.solver.search.allows(&self.solver.rules.logic, at, &picks)
    }

    /// Changes one pick if the constraints allow it, and returns whether they did. With `repair`, other picks may
    /// change too, as long as `settled` stays true.
    pub(super) fn try_pick(&mut self, at: Pos, pick: u64, settled: &[ExprId], repair: bool) -> bool {
        let Solver { search, rules, .. } = &mut self.solver;
        let before = std::mem::replace(&mut search.picks[at], pick.into());
        if search.allows(&rules.logic, at, &|pos| search.picks[pos].clone()) {
            return true;
        }
        search.picks[at] = before;
        repair && {
            let demands = [settled, &[rules.logic.is_in(at, &Ranges::only(pick.into()))]].concat();
            search.attempt(&rules.logic, &demands)
        }
    }
}

/// For a large leaf that constraints read, the picks that some case holds. `None` for other leaves, and if there are
/// too many picks to list.
pub(super) fn possible_picks(solver: &mut Solver, copies: &[Pos]) -> Option<Vec<u64>> {
    let layout = solver.rules.logic.layout.clone();
    if layout.size(copies[0]).clamped() < NARROW_FROM || !copies.iter().any(|&pos| solver.search.is_watched(pos)) {
        return None;
    }
    let mut found = Vec::new();
    let mut waiting = vec![(Int::ZERO, layout.last_pick(copies[0]))];
    while let Some((low, high)) = waiting.pop() {
        let known = solver.rules.logic.len();
        let range = Ranges::span(low.clone(), high.clone());
        let demand = some_copy(solver, copies, &range, 1);
        let possible = solver.solve(&[demand], true);
        solver.rules.logic.truncate(known);
        if possible.ok()? {
            let picks = &solver.search.picks;
            let is_held = |pos| layout.holds(pos, |above| picks[above].clamped());
            let pick = &picks[*copies.iter().find(|&&pos| range.contains(&picks[pos]) && is_held(pos))?];
            if found.len() == NARROW_TO || *pick > u64::MAX.into() {
                return None;
            }
            found.push(pick.clamped());
            waiting.extend([(pick.next(), high), (low, pick.previous())].into_iter().filter(|(low, high)| low <= high));
        }
    }
    found.sort_unstable();
    Some(found)
}

/// The expression that says some copy of a factor is held and has one of `picks`.
///
/// If no rule tells a list's slots apart, only its first `strength` slots are considered. They can hold any combination
/// that the list can.
fn some_copy(solver: &mut Solver, copies: &[Pos], picks: &Ranges, strength: usize) -> ExprId {
    let rules = &solver.rules;
    let layout = &rules.logic.layout;
    let is_early = |pos: Pos, list: Pos| {
        layout.slots(list) <= strength || rules.entered[list] || pos <= list + strength * layout.stride(list)
    };
    let needed = copies.iter().filter(|&&pos| layout.gates(pos).all(|gate| is_early(pos, gate.pos))).collect_vec();
    let logic = &mut solver.rules.logic;
    let ways = needed.into_iter().map(|&pos| logic.holds_pick(pos, picks, 0)).collect_vec();
    logic.any(ways)
}
