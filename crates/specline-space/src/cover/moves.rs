//! The moves of the local search. A move takes a missing combination, and puts it into the row where that gains most.
//!
//! If no row can take the combination with a net gain, its weight increases. That steers the search out of local
//! optima. No move may undo the move before it.
//!
//! A *near* row lacks only one symbol of the combination. Any other row is *far*.

use fastrand::Rng;
use smallvec::SmallVec;

use super::factors::{Factors, Symbol};
use super::layer::MOST_STRENGTH;
use super::ledger::bits;
use super::suite::Suite;
use crate::layout::Pos;

/// The most near rows that are scored for one symbol.
const MOST_NEAR: usize = 256;
/// The most of those that would have to change an alternative or a length.
const MOST_RESHAPED: usize = 4;
/// How many random rows are compared for a far move.
const MOST_FAR: usize = 12;
/// How many changes of more than one leaf are computed in full in one move.
const MOST_PROPOSALS: usize = 2;
/// One move in this many ignores the near rows, so that the search can reach every possible suite.
const FAR_EVERY: u32 = 10_000;

pub(super) struct LocalSearch<'a, 'b> {
    pub(super) suite: &'b mut Suite<'a>,
    pub(super) rng: Rng,
    factors: &'a Factors,
    /// For each symbol, the set of free rows that hold it, as `words` words of bits.
    holders: Vec<u64>,
    words: usize,
    /// For each row and seat, the move that last changed it.
    changed: Vec<u32>,
    moves: u32,
    /// The old picks of each row that has changed since the suite was last complete.
    saved: Vec<(usize, Vec<u64>)>,
    is_saved: Vec<bool>,
    candidates: Vec<Candidate>,
    near: Vec<u64>,
    gains: Vec<i64>,
}

/// A row that lacks only one symbol of the wanted combination.
#[derive(Clone, Copy)]
struct Candidate {
    row: usize,
    symbol: Symbol,
    score: i64,
    /// The move that last changed this cell. Of candidates with equal scores, the one unchanged for longest wins.
    changed: u32,
}

enum Change {
    Leaf { pos: Pos, symbol: Symbol },
    Whole { picks: Vec<u64>, symbols: Vec<Symbol> },
}

struct Move {
    row: usize,
    score: i64,
    change: Change,
}

impl<'a, 'b> LocalSearch<'a, 'b> {
    pub(super) fn new(suite: &'b mut Suite<'a>) -> LocalSearch<'a, 'b> {
        let factors = suite.ledger.factors;
        let rows = suite.rows.len();
        let words = rows.div_ceil(64);
        suite.ledger.lists_gaps = true;
        let mut search = LocalSearch {
            suite,
            rng: Rng::with_seed(2),
            factors,
            holders: vec![0; factors.values.len() * words],
            words,
            changed: vec![0; rows * factors.seats],
            moves: 100,
            saved: Vec::new(),
            is_saved: vec![false; rows],
            candidates: Vec::new(),
            near: vec![0; words],
            gains: vec![0; rows],
        };
        for row in search.suite.fixed..rows {
            search.flip_row(row);
        }
        search
    }

    pub(super) fn drop_row(&mut self, row: usize) {
        self.save(row);
        self.rewrite(row, Vec::new(), &[]);
    }

    /// Accepts the changes so far. A later roll-back returns to the present rows.
    pub(super) fn commit(&mut self) {
        for (row, _) in self.saved.drain(..) {
            self.is_saved[row] = false;
        }
    }

    pub(super) fn roll_back(&mut self) {
        for (row, picks) in std::mem::take(&mut self.saved) {
            self.is_saved[row] = false;
            let symbols = self.factors.held(&picks);
            self.rewrite(row, picks, &symbols);
        }
    }

    /// Makes one move. There must be a gap. `free` lists the rows that may change, and may also list a dropped row.
    pub(super) fn step(&mut self, free: &[usize]) {
        self.moves = self.moves.wrapping_add(1);
        let gaps = &self.suite.ledger.gaps;
        let chosen = self.rng.u32(..gaps.len() as u32) as usize;
        let wanted = SmallVec::<[Symbol; MOST_STRENGTH]>::from_slice(&gaps[chosen].symbols);
        self.candidates.clear();
        if self.rng.u32(..FAR_EVERY) != 0 {
            for &symbol in &wanted {
                self.gather(&wanted, symbol);
            }
        }
        self.suite.ledger.steps += 60 + 6 * self.candidates.len() as u64;
        let best = self.best_near(&wanted).or_else(|| self.far(&wanted, free));
        if best.as_ref().is_none_or(|best| best.score <= 0) {
            self.suite.ledger.add_weight(chosen);
        }
        if let Some(best) = best {
            self.apply(best);
        }
    }

    /// Adds a candidate for each row that holds all of `wanted` except `symbol`. Its score is what the row would gain
    /// by taking `symbol`, less what it would lose.
    fn gather(&mut self, wanted: &[Symbol], symbol: Symbol) {
        let ledger = &mut self.suite.ledger;
        let words = self.words;
        let holders = |symbol: Symbol| &self.holders[symbol as usize * words..][..words];
        self.near.fill(if wanted.len() > 1 { !0 } else { 0 });
        for &other in wanted.iter().filter(|&&other| other != symbol) {
            for (near, holders) in self.near.iter_mut().zip(holders(other)) {
                *near &= holders;
            }
        }
        ledger.steps += (words * wanted.len() + 2 * ledger.gaps.len()) as u64;
        let first = self.candidates.len();
        let mut reshaped = 0;
        let factor = self.factors.factor_of(symbol);
        let seat = self.factors.seat_of[symbol as usize] as usize;
        let is_plain = factor.is_leaf && factor.depth == 0;
        let start = if words > 1 { self.rng.u32(..words as u32) as usize } else { 0 };
        for word in (start..words).chain(0..start) {
            if self.candidates.len() - first >= MOST_NEAR {
                self.near[word] = 0;
            }
            for row in rows_in(word, self.near[word]) {
                let changed = self.changed[row * self.factors.seats + seat];
                ledger.steps += 2 * factor.depth;
                let mut loss = ledger.loss(row, symbol);
                if !is_plain && let Some(lost) = displaced(self.factors, &self.suite.rows[row], symbol) {
                    reshaped += 1;
                    if reshaped > MOST_RESHAPED {
                        continue;
                    }
                    let lost =
                        ledger.rows[row].iter().filter(|held| (lost..self.factors.value(lost).end).contains(held));
                    loss = lost.map(|&held| ledger.loss(row, held)).sum();
                }
                self.gains[row] = 0;
                if self.moves.wrapping_sub(changed) > 1 {
                    self.candidates.push(Candidate { row, symbol, score: -loss, changed });
                }
            }
        }
        for gap in ledger.gaps.iter().filter(|gap| gap.symbols.contains(&symbol)) {
            for (word, &near) in self.near.iter().enumerate() {
                let others = gap.symbols.iter().filter(|&&other| other != symbol);
                let both = others.fold(near, |set, &other| set & self.holders[other as usize * words + word]);
                for row in rows_in(word, both) {
                    self.gains[row] = self.gains[row].wrapping_add(gap.weight);
                }
            }
            ledger.steps += 4 + 2 * words as u64;
        }
        for candidate in &mut self.candidates[first..] {
            candidate.score += self.gains[candidate.row];
        }
    }

    /// The best move among the candidates. If a candidate must change more than one leaf, its score is only an upper
    /// bound, and the true score is computed.
    fn best_near(&mut self, wanted: &[Symbol]) -> Option<Move> {
        let mut best: Option<Move> = None;
        let mut proposals = 0;
        loop {
            let merits = self.candidates.iter().map(|candidate| (candidate.score, !candidate.changed));
            let Some(index) = itertools::Itertools::position_max(merits) else { return best };
            let Candidate { row, symbol, score, .. } = self.candidates.swap_remove(index);
            if best.as_ref().is_some_and(|best| best.score >= score) {
                return best;
            }
            let factor = self.factors.factor_of(symbol);
            let picks = &self.suite.rows[row];
            let pos = factor.pos();
            let is_held = self.factors.layout.holds(pos, |above| picks[above]);
            self.suite.ledger.steps +=
                10 + self.candidates.len() as u64 + self.suite.oracle.solver.search.watchers(pos);
            if factor.is_leaf
                && !factor.repeats()
                && is_held
                && self.suite.oracle.allows(picks, pos, self.factors.value(symbol).pick)
            {
                return Some(Move { row, score, change: Change::Leaf { pos, symbol } });
            }
            if proposals < MOST_PROPOSALS {
                proposals += 1;
                let proposal = self.propose(row, wanted);
                best = best.into_iter().chain(proposal).max_by_key(|option| option.score);
            }
        }
    }

    /// A far move: of a few random rows, it changes the one that seems to lose least.
    fn far(&mut self, wanted: &[Symbol], free: &[usize]) -> Option<Move> {
        let Suite { ledger, rows, .. } = &*self.suite;
        let sample = (0..MOST_FAR).map(|_| free[self.rng.u32(..free.len() as u32) as usize]);
        let loss = |&row: &usize| {
            let lacking = wanted.iter().filter(|symbol| ledger.rows[row].binary_search(symbol).is_err());
            let reshapes = |symbol| displaced(self.factors, &rows[row], symbol).is_some();
            lacking
                .map(|&symbol| ledger.loss(row, symbol) + if reshapes(symbol) { ledger.sole(row) } else { 0 })
                .sum::<i64>()
        };
        let row = sample.filter(|&row| !rows[row].is_empty()).min_by_key(loss)?;
        self.suite.ledger.steps += 20 * MOST_FAR as u64;
        self.propose(row, wanted)
    }

    /// The move that changes `row` to a nearby case that holds `wanted`, if the solver finds one quickly.
    fn propose(&mut self, row: usize, wanted: &[Symbol]) -> Option<Move> {
        let Suite { ledger, oracle, rows, .. } = &mut *self.suite;
        ledger.steps += 100 + 8 * (rows[row].len() + ledger.gaps.len()) as u64;
        let picks = oracle.near(&rows[row], wanted)?;
        let symbols = self.factors.held(&picks);
        let holds = |symbol: &Symbol| symbols.binary_search(symbol).is_ok();
        let gain: i64 = ledger.gaps.iter().filter(|gap| gap.symbols.iter().all(holds)).map(|gap| gap.weight).sum();
        let loss: i64 = ledger.rows[row].iter().filter(|held| !holds(held)).map(|&held| ledger.loss(row, held)).sum();
        Some(Move { row, score: gain - loss, change: Change::Whole { picks, symbols } })
    }

    fn apply(&mut self, Move { row, change, .. }: Move) {
        self.save(row);
        match change {
            Change::Whole { picks, symbols } => self.rewrite(row, picks, &symbols),
            Change::Leaf { pos, symbol } => {
                let before = std::mem::replace(&mut self.suite.rows[row][pos], self.factors.value(symbol).pick);
                let old = self.factors.symbol(pos, before).expect("every value that a case holds has a symbol");
                self.suite.ledger.replace(row, old, symbol);
                self.flip(row, old);
                self.flip(row, symbol);
                self.touch(row, symbol);
            }
        }
    }

    fn save(&mut self, row: usize) {
        if !std::mem::replace(&mut self.is_saved[row], true) {
            self.saved.push((row, self.suite.rows[row].clone()));
        }
    }

    fn rewrite(&mut self, row: usize, picks: Vec<u64>, symbols: &[Symbol]) {
        self.flip_row(row);
        for &symbol in symbols {
            if self.suite.ledger.rows[row].binary_search(&symbol).is_err() {
                self.touch(row, symbol);
            }
        }
        self.suite.ledger.set(row, symbols);
        self.suite.ledger.steps += 10 * symbols.len() as u64;
        self.suite.rows[row] = picks;
        self.flip_row(row);
    }

    fn touch(&mut self, row: usize, symbol: Symbol) {
        self.changed[row * self.factors.seats + self.factors.seat_of[symbol as usize] as usize] = self.moves;
    }

    fn flip_row(&mut self, row: usize) {
        for index in 0..self.suite.ledger.rows[row].len() {
            self.flip(row, self.suite.ledger.rows[row][index]);
        }
    }

    /// Toggles the row's bit among the holders of `symbol`.
    fn flip(&mut self, row: usize, symbol: Symbol) {
        self.holders[symbol as usize * self.words + row / 64] ^= 1 << (row % 64);
    }
}

/// The symbol of the outermost alternative or length that a row would have to give up to hold `symbol`.
fn displaced(factors: &Factors, picks: &[u64], symbol: Symbol) -> Option<Symbol> {
    let factor = factors.factor_of(symbol);
    let closed = factors.layout.gates(factor.pos()).filter(|gate| !gate.admits(picks[gate.pos]));
    let pos = closed.last().map(|gate| gate.pos).or((!factor.is_leaf).then_some(factor.pos()))?;
    factors.symbol(pos, picks[pos])
}

/// The rows whose bits are set in one word of a set of rows.
#[inline]
fn rows_in(word: usize, set: u64) -> impl Iterator<Item = usize> {
    bits(set).map(move |bit| word * 64 + bit)
}
