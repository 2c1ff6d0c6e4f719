//! Estimates how many missing combinations lie inside each alternative and list length. The greedy builder uses this to
//! steer each row to where most are missing.

use std::convert::Infallible;
use std::ops::Range;

use itertools::Itertools;

use super::factors::{Factors, Symbol};
use super::ledger::Ledger;

/// How many values of a leaf are tried when looking ahead.
const MOST_TRIED: usize = 16;
/// A choice or list with more factors than this is not looked into.
const MOST_FACTORS: usize = 2000;
/// How many symbols of the current row are combined with the values ahead.
const PROBES: usize = 6;
/// The weight of `shares` relative to `gains`. Combinations that this row can surely add count for more than those that
/// are missing somewhere.
const SHARE_WEIGHT: f64 = 0.2;

pub(super) struct Lookahead<'a> {
    factors: &'a Factors,
    /// For each symbol and each factor, how many combinations it has, and how many of them are held or impossible.
    by_symbol: Vec<Tally>,
    by_factor: Vec<Tally>,
    /// For the factors inside each alternative, the sum of the shares of their combinations that are missing. It is
    /// indexed by the alternative's symbol, or by a list's last symbol.
    shares: Vec<f64>,
    /// Indexed likewise: how many missing combinations those factors form with the scarcest symbols of the current row.
    gains: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    done: u64,
    all: u64,
}

impl Tally {
    fn share_missing(self) -> f64 {
        self.all.saturating_sub(self.done) as f64 / self.all.max(1) as f64
    }
}

impl<'a> Lookahead<'a> {
    pub(super) fn new(ledger: &Ledger<'a>) -> Lookahead<'a> {
        let factors = ledger.factors;
        let symbols = factors.values.len();
        let mut by_symbol = vec![Tally::default(); symbols];
        // The totals serve only to compare alternatives. All values of a leaf have the same total.
        if factors.has_shapes() {
            for layer in ledger.layers {
                let Ok(()) = layer.each::<Infallible>(factors, &mut |_, symbols| {
                    for &symbol in symbols {
                        by_symbol[symbol as usize].all += 1;
                    }
                    Ok(())
                });
            }
        }
        let mut by_factor = vec![Tally::default(); factors.factors.len()];
        for (value, tally) in factors.values.iter().zip(&by_symbol) {
            by_factor[value.factor].all += tally.all;
        }
        Lookahead { factors, by_symbol, by_factor, shares: vec![0.0; symbols], gains: vec![0.0; symbols] }
    }

    /// Records that more combinations with this symbol are now held, or are known to be impossible.
    pub(super) fn settle(&mut self, symbol: Symbol, combinations: u64) {
        self.by_symbol[symbol as usize].done += combinations;
        self.by_factor[self.factors.value(symbol).factor].done += combinations;
    }

    pub(super) fn settled(&self, symbol: Symbol) -> u64 {
        self.by_symbol[symbol as usize].done
    }

    /// An estimate of what the factors inside an alternative or length would add to the current row.
    pub(super) fn promise(&self, symbol: Symbol) -> f64 {
        behind(self.factors, &self.gains, symbol) + SHARE_WEIGHT * behind(self.factors, &self.shares, symbol)
    }

    pub(super) fn begin_row(&mut self) {
        let Lookahead { factors, by_symbol, by_factor, shares, .. } = self;
        add_up(factors, 0..factors.factors.len(), shares, |symbols| match symbols {
            [only] => by_symbol[*only as usize].share_missing(),
            _ => by_factor[factors.value(symbols[0]).factor].share_missing(),
        });
    }

    /// Computes `gains` for a choice or list, given a row that holds the ascending symbols `held`.
    pub(super) fn look_ahead(&mut self, factor: usize, held: &[Symbol], ledger: &mut Ledger) {
        let factors = self.factors;
        let Some(&last) = factors.factors[factor].symbols.last() else { return };
        let end = factors.value(last).end;
        let inside = factor..factor + factors.factors[factor..].partition_point(|inner| inner.first < end);
        let by_scarcity = |a: &Symbol, b: &Symbol| {
            let share = |&symbol: &Symbol| self.by_symbol[symbol as usize].share_missing();
            share(b).total_cmp(&share(a)).then(a.cmp(b))
        };
        let strength = ledger.layers.first().map_or(1, |layer| layer.strength);
        let probes = if strength > 2 { strength + 2 } else { PROBES };
        let probes = held.iter().copied().k_smallest_by(probes, by_scarcity).sorted_unstable().collect_vec();
        if inside.len() > MOST_FACTORS {
            for &symbol in &factors.factors[factor].symbols {
                self.gains[symbol as usize] = 0.0;
            }
            return;
        }
        let rotation = ledger.rows.len();
        let by_symbol = &self.by_symbol;
        add_up(factors, inside, &mut self.gains, |symbols| {
            let (earlier, later) = symbols.split_at(rotation % symbols.len());
            let tried = later.iter().chain(earlier).take(MOST_TRIED);
            let open = tried.filter(|&&symbol| by_symbol[symbol as usize].share_missing() > 0.0);
            let new = open.filter(|symbol| held.binary_search(symbol).is_err());
            new.map(|&symbol| ledger.gain(&probes, symbol).0).max().unwrap_or(0) as f64
        });
    }
}

/// Fills in `table` for the factors in `range`, which form a subtree. Each alternative gets the sum over the factors
/// inside it. `worth` scores the best of some values of one factor.
fn add_up(factors: &Factors, range: Range<usize>, table: &mut [f64], mut worth: impl FnMut(&[Symbol]) -> f64) {
    let subtree = &factors.factors[range];
    for factor in subtree.iter().filter(|factor| !factor.is_leaf) {
        for &symbol in &factor.symbols {
            table[symbol as usize] = 0.0;
        }
    }
    for factor in subtree.iter().skip(1).rev().filter(|factor| !factor.symbols.is_empty()) {
        let Some(above) = factor.above else { continue };
        table[above as usize] += if factor.is_leaf {
            worth(&factor.symbols)
        } else {
            let totals = factor.symbols.iter().map(|&symbol| worth(&[symbol]) + behind(factors, table, symbol));
            totals.fold(0.0, f64::max)
        };
    }
}

/// The entry of `table` for an alternative, or for a list's length.
fn behind(factors: &Factors, table: &[f64], symbol: Symbol) -> f64 {
    let factor = factors.factor_of(symbol);
    match factor.symbols.last() {
        Some(&last) if factor.is_list => {
            // Further slots add less and less.
            let length = factors.layout.length(factor.pos(), factors.value(symbol).pick as usize) as f64;
            table[last as usize] * 2.0 * length / (length + 1.0)
        }
        _ => table[symbol as usize],
    }
}
