//! A complete backtracking search. It starts from given picks, and changes only what broken constraints force it to.
//!
//! It takes a broken constraint, splits the domain of one of its nodes, and tries each part. It never looks at
//! constraints that stay true, so a small change to a large case is cheap.

use fastrand::Rng;
use smallvec::{SmallVec, smallvec};

use crate::deeper;
use crate::int::Int;
use crate::layout::Pos;
use crate::logic::{Comparison, Expr, ExprId, Logic, Ranges, ranges};
use crate::rules::OutOfSteps;

/// The steps allowed for one search, in addition to `BUDGET_PER_CONSTRAINT` for each constraint.
const BUDGET: u64 = 4_000_000;
const BUDGET_PER_CONSTRAINT: u64 = 200;
/// The steps allowed for an optional search, in addition to a few for each demand.
const SMALL_BUDGET: u64 = 2_000;
/// The greatest depth of a search, in addition to a few levels for each constraint.
const MOST_DEPTH: usize = 20_000;

#[derive(Debug)]
pub(crate) struct Search {
    /// A pick for every node, held or not.
    pub(crate) picks: Vec<Int>,
    /// If set, free decisions are made at random. Otherwise the nearest pick is taken.
    pub(crate) rng: Option<Rng>,
    /// The steps taken by all searches so far.
    pub(crate) steps: u64,
    pub(super) constraints: Vec<Constraint>,
    /// For each node, the constraints that read it.
    watchers: Vec<Vec<Watcher>>,
    /// Each node's domain: the picks that it may still have. `None` means all of them.
    domains: Vec<Option<Ranges>>,
    /// The earlier picks and domains, for backtracking.
    trail: Vec<(Pos, Int, Option<Ranges>)>,
    /// A linked stack of the constraints that may be broken. `top` is the index of its top.
    suspects: Vec<(usize, Option<usize>)>,
    top: Option<usize>,
    /// The step at which each node was last involved in a dead end.
    blamed: Vec<u64>,
    last_step: u64,
}

#[derive(Debug)]
pub(super) struct Constraint {
    expr: ExprId,
    /// The condition that it is part of, if any.
    pub(super) condition: Option<usize>,
    pub(super) enabled: bool,
    /// The step at which the constraint last caused a dead end.
    pub(super) blamed: u64,
}

#[derive(Debug)]
struct Watcher {
    constraint: usize,
    /// The picks below 64 that cannot break the constraint.
    harmless: u64,
}

/// How a false expression could still become true: an atom to work on, and the number of atoms that could be chosen.
/// `None` if it cannot become true.
type Opening = Option<(ExprId, usize)>;

impl Search {
    pub(super) fn new(nodes: usize) -> Search {
        Search {
            picks: vec![Int::ZERO; nodes],
            rng: None,
            steps: 0,
            constraints: Vec::new(),
            watchers: (0..nodes).map(|_| Vec::new()).collect(),
            domains: vec![None; nodes],
            trail: Vec::new(),
            suspects: Vec::new(),
            top: None,
            blamed: vec![0; nodes],
            last_step: 0,
        }
    }

    pub(super) fn add(&mut self, logic: &Logic, expr: ExprId, condition: Option<usize>) {
        let constraint = self.constraints.len();
        self.constraints.push(Constraint { expr, condition, enabled: true, blamed: 0 });
        for &pos in logic.reads(expr) {
            self.watchers[pos].push(Watcher { constraint, harmless: !0 });
        }
        logic.atoms(expr, 0, &mut |id, atom, _| {
            let harmless = if let Expr::In { mask, .. } = atom { *mask } else { 0 };
            for &pos in logic.reads(id) {
                if let Some(watcher) = self.watchers[pos].last_mut() {
                    watcher.harmless &= harmless;
                }
            }
        });
    }

    /// How many constraints read the node.
    pub(crate) fn watchers(&self, pos: Pos) -> u64 {
        self.watchers[pos].len() as u64
    }

    /// Whether any constraint reads the node.
    pub(crate) fn is_watched(&self, pos: Pos) -> bool {
        !self.watchers[pos].is_empty()
    }

    /// Whether picks that met every constraint still do, now that the one at `pos` has changed.
    #[inline]
    pub(crate) fn allows(&self, logic: &Logic, pos: Pos, pick: &impl Fn(Pos) -> Int) -> bool {
        self.endangered(pos, &pick(pos)).all(|constraint| logic.is_true(self.constraints[constraint].expr, pick))
    }

    /// Changes the picks so that they meet the constraints and `demands`. If no picks do, it returns false and leaves
    /// them unchanged. Set `sound` if the picks are known to meet the constraints already.
    pub(crate) fn solve(&mut self, logic: &Logic, demands: &[ExprId], sound: bool) -> Result<bool, OutOfSteps> {
        self.solve_within(logic, demands, sound, BUDGET + BUDGET_PER_CONSTRAINT * self.constraints.len() as u64)
    }

    /// Like `solve` with `sound` set, but gives up after a small budget.
    pub(crate) fn attempt(&mut self, logic: &Logic, demands: &[ExprId]) -> bool {
        self.solve_within(logic, demands, true, SMALL_BUDGET + 2 * demands.len() as u64).unwrap_or(false)
    }

    fn solve_within(&mut self, logic: &Logic, demands: &[ExprId], sound: bool, steps: u64) -> Result<bool, OutOfSteps> {
        let lasting = self.constraints.len();
        let parts = || demands.iter().flat_map(|demand| logic.conjuncts(demand));
        for &part in parts().filter(|&&part| !matches!(logic.get(part), Expr::In { .. })) {
            self.add(logic, part, None);
        }
        let first_unchecked = if sound { lasting } else { 0 };
        for constraint in (first_unchecked..self.constraints.len()).rev() {
            self.suspect(constraint);
        }
        self.last_step = self.steps + steps;
        let possible = parts().all(|&part| match logic.get(part) {
            Expr::In { pos, picks, .. } => self.narrow(logic, *pos, self.within(*pos, picks), None),
            _ => true,
        });
        let outcome = if possible { self.search(logic, 0) } else { Ok(false) };

        if !matches!(outcome, Ok(true)) {
            self.undo(0);
        }
        for (pos, ..) in self.trail.drain(..) {
            self.domains[pos] = None;
        }
        self.suspects.clear();
        self.top = None;
        for Constraint { expr, .. } in self.constraints.drain(lasting..) {
            for &pos in logic.reads(expr) {
                self.watchers[pos].pop();
            }
        }
        outcome
    }

    fn search(&mut self, logic: &Logic, depth: usize) -> Result<bool, OutOfSteps> {
        let broken = loop {
            let Some(top) = self.top else { return Ok(true) };
            let (constraint, below) = self.suspects[top];
            if self.is_broken(logic, constraint) {
                break constraint;
            }
            self.top = below;
        };
        let expr = self.constraints[broken].expr;
        self.steps += 4 + logic.reads(expr).len() as u64;
        if self.steps > self.last_step || depth > MOST_DEPTH + 8 * self.constraints.len() {
            let tried = self.trail.iter().map(|(pos, ..)| *pos);
            return Err(OutOfSteps(tried.chain(logic.reads(expr).iter().copied()).collect()));
        }
        let Some((pos, parts)) = self.opening(logic, expr).and_then(|(atom, _)| self.split(logic, atom)) else {
            self.blame(logic, broken);
            return Ok(false);
        };
        let trail = self.trail.len();
        let suspects = self.suspects.len();
        let top = self.top;
        for (domain, pick) in parts.into_iter().filter(|(domain, _)| !domain.is_empty()) {
            let start = self.steps;
            if self.narrow(logic, pos, domain, pick) && deeper(|| self.search(logic, depth + 1))? {
                return Ok(true);
            }
            self.undo(trail);
            self.suspects.truncate(suspects);
            self.top = top;
            // If this node was not involved in the dead end, its other picks would reach the same dead end.
            if self.blamed[pos] <= start {
                break;
            }
        }
        Ok(false)
    }

    fn opening(&mut self, logic: &Logic, expr: ExprId) -> Opening {
        match logic.get(expr) {
            Expr::In { pos, picks, .. } => {
                self.domains[*pos].as_ref().is_none_or(|domain| domain.meets(picks)).then_some((expr, 1))
            }
            Expr::Compare(comparison) => {
                comparison.verdict(&|pos| self.hull(logic, pos)).is_none().then_some((expr, 2))
            }
            Expr::Join { all: true, parts } => deeper(|| {
                let mut tightest: Opening = None;
                for &part in parts {
                    if !logic.is_true(part, &|pos| self.picks[pos].clone()) {
                        let opening = self.opening(logic, part)?;
                        tightest = tightest.filter(|best| best.1 <= opening.1).or(Some(opening));
                    }
                }
                tightest
            }),
            Expr::Join { all: false, parts } => deeper(|| {
                let mut chosen = None;
                let mut ways = 0;
                for &part in parts {
                    if let Some((atom, more)) = self.opening(logic, part) {
                        ways += more;
                        if ways == more || self.rng.as_mut().is_some_and(|rng| rng.u64(..ways as u64) < more as u64) {
                            chosen = Some(atom);
                        }
                    }
                }
                chosen.map(|atom| (atom, ways))
            }),
        }
    }

    /// Chooses a node of a false atom, and partitions its domain. A part may come with the pick to try first.
    fn split(&mut self, logic: &Logic, atom: ExprId) -> Option<(Pos, Parts)> {
        match logic.get(atom) {
            Expr::In { pos, picks, .. } => {
                let mut parts = self.divide(logic, *pos, picks)?;
                if let Some(rng) = &mut self.rng {
                    let (low, high) = ranges::hull(&parts[0].0);
                    let pick = &low + &rng.u64(..=(&high - &low).clamped()).into();
                    parts[0].1 = Some(pick);
                }
                Some((*pos, parts))
            }
            Expr::Compare(comparison) => self.split_comparison(logic, comparison, logic.reads(atom)),
            Expr::Join { .. } => None,
        }
    }

    fn split_comparison(&self, logic: &Logic, comparison: &Comparison, reads: &[Pos]) -> Option<(Pos, Parts)> {
        let width = |pos: Pos| self.domains[pos].as_ref().map_or_else(|| logic.layout.size(pos).clone(), ranges::count);
        let open = || reads.iter().copied().filter(|&pos| width(pos) > Int::ONE);
        let at = open().min_by_key(|&pos| width(pos))?;
        let (low, high) = self.hull(logic, at);
        if open().count() == 1
            && let Some(picks) =
                comparison.given(&|pos| (pos != at).then(|| self.picks[pos].clone())).solve(&low, &high)
            && let Some(parts) = self.divide(logic, at, &picks)
        {
            return Some((at, parts));
        }
        if let Some(shaved) = open().find_map(|pos| self.shave(logic, comparison, pos)) {
            return Some(shaved);
        }
        let now = &self.picks[at];
        let parts = [(now.clone(), now.clone()), (now.next(), high), (low, now.previous())].map(|(low, high)| {
            let middle = low.midpoint(&high);
            (self.within(at, &Ranges::span(low, high)), Some(middle))
        });
        Some((at, parts.into()))
    }

    /// Applies if the comparison rules out the node's current pick and every pick on one side of it. It then splits the
    /// domain into the picks that are not ruled out and those that are.
    fn shave(&self, logic: &Logic, comparison: &Comparison, at: Pos) -> Option<(Pos, Parts)> {
        let (low, high) = self.hull(logic, at);
        let between = |a: &Int, b: &Int| (a.min(b).clone(), a.max(b).clone());
        let rules_out = |a: &Int, b: &Int| {
            comparison.verdict(&|pos| if pos == at { between(a, b) } else { self.hull(logic, pos) }).is_some()
        };
        let (end, other) =
            [(&low, &high), (&high, &low)].into_iter().find(|(end, _)| rules_out(end, &self.picks[at]))?;
        let mut out = self.picks[at].clone();
        let mut open = other.clone();
        while !(-1..=1).any(|distance| &open - &out == Int::Small(distance)) {
            let middle = out.midpoint(&open);
            if rules_out(end, &middle) { out = middle } else { open = middle }
        }
        let (from, to) = between(&open, other);
        Some((at, self.divide(logic, at, &Ranges::span(from, to))?))
    }

    /// Splits the node's domain into the part inside `picks` and the part outside. `None` if nothing is inside.
    fn divide(&self, logic: &Logic, pos: Pos, picks: &Ranges) -> Option<Parts> {
        let inside = self.within(pos, picks);
        let outside = picks.complement(Int::ZERO, logic.layout.last_pick(pos));
        (!inside.is_empty()).then(|| smallvec![(inside, None), (self.within(pos, &outside), None)])
    }

    fn within(&self, pos: Pos, picks: &Ranges) -> Ranges {
        self.domains[pos].as_ref().map_or_else(|| picks.clone(), |domain| domain.intersection(picks))
    }

    fn hull(&self, logic: &Logic, pos: Pos) -> (Int, Int) {
        self.domains[pos].as_ref().map_or_else(|| (Int::ZERO, logic.layout.last_pick(pos)), ranges::hull)
    }

    /// Restricts a node to `domain`, and moves its pick near to `wish`, or else near to where it is. Returns false if
    /// that is clearly a dead end.
    fn narrow(&mut self, logic: &Logic, pos: Pos, domain: Ranges, wish: Option<Int>) -> bool {
        self.steps += 1;
        if domain.is_empty() {
            return false;
        }
        let pick =
            domain.at_least(wish.as_ref().unwrap_or(&self.picks[pos])).cloned().unwrap_or(ranges::hull(&domain).1);
        let moved = pick != self.picks[pos];
        let old_pick = std::mem::replace(&mut self.picks[pos], pick);
        let old_domain = self.domains[pos].replace(domain);
        self.trail.push((pos, old_pick, old_domain));
        if !moved {
            return true;
        }
        let mut checked = 0;
        let endangered = self.endangered(pos, &self.picks[pos]).inspect(|_| checked += 1);
        let mut broken: SmallVec<[(usize, usize); 8]> =
            endangered.filter(|&constraint| self.is_broken(logic, constraint)).map(|index| (0, index)).collect();
        self.steps += checked;
        for (ways, constraint) in &mut broken {
            let Some(opening) = self.opening(logic, self.constraints[*constraint].expr) else {
                self.blame(logic, *constraint);
                return false;
            };
            *ways = opening.1;
        }
        broken.sort_unstable();
        for (_, constraint) in broken.into_iter().rev() {
            self.suspect(constraint);
        }
        true
    }

    /// The constraints that this pick might break.
    #[inline]
    fn endangered(&self, pos: Pos, pick: &Int) -> impl Iterator<Item = usize> + use<'_> {
        let bit = if pick.clamped() < 64 { 1 << pick.clamped() } else { 0 };
        self.watchers[pos].iter().filter(move |watcher| watcher.harmless & bit == 0).map(|watcher| watcher.constraint)
    }

    fn is_broken(&self, logic: &Logic, constraint: usize) -> bool {
        let Constraint { expr, enabled, .. } = self.constraints[constraint];
        enabled && !logic.is_true(expr, &|pos| self.picks[pos].clone())
    }

    fn suspect(&mut self, constraint: usize) {
        let below = self.top.replace(self.suspects.len());
        self.suspects.push((constraint, below));
    }

    fn blame(&mut self, logic: &Logic, constraint: usize) {
        self.constraints[constraint].blamed = self.steps;
        for &pos in logic.reads(self.constraints[constraint].expr) {
            self.blamed[pos] = self.steps;
        }
    }

    fn undo(&mut self, length: usize) {
        for (pos, pick, domain) in self.trail.drain(length..).rev() {
            self.picks[pos] = pick;
            self.domains[pos] = domain;
        }
    }
}

/// A partition of a node's domain. Each part may come with the pick to try first.
type Parts = SmallVec<[(Ranges, Option<Int>); 3]>;
