//! Numbers the combinations of one strength among some factors, and iterates over them.

use std::borrow::Cow;
use std::convert::Infallible;

use rustc_hash::FxHashMap;

use super::factors::{Factors, Symbol};

pub(super) const MOST_STRENGTH: usize = 6;
/// The most slots that a layer may have when keys are used as slots directly.
pub(super) const MOST_SLOTS: u64 = 1 << 26;
/// The most combinations that a layer may have when a table maps keys to slots.
const MOST_LISTED: u64 = 1 << 23;

/// The combinations of exactly `strength` values of some factors. Each has a *slot*: its index in the ledger.
///
/// The key of ascending symbols `s0 < s1 < ...` is `offsets[0][s0] + offsets[1][s1] + ...`, and usually the key is the
/// slot. But keys are also given to combinations across the alternatives of a choice, which no case can hold. If those
/// would waste too many slots, a table maps keys to slots.
pub(super) struct Layer {
    pub(super) strength: usize,
    pub(super) slots: usize,
    /// The number of combinations that no choice rules out.
    pub(super) combinations: u64,
    /// For each symbol, whether it takes part in this layer.
    members: Vec<bool>,
    has_all: bool,
    offsets: Vec<Vec<u64>>,
    table: Option<FxHashMap<u64, u32>>,
}

/// Combinations that differ in only one symbol. There is one for each of `symbols`.
pub(super) struct Batch<'a> {
    /// The part of the key that comes from the shared symbols.
    base: u64,
    /// The part of the key that each symbol adds in the varying place.
    offsets: &'a [u64],
    pub(super) symbols: &'a [Symbol],
    /// The shared symbols, other than the `centre` that was passed to [`Layer::around`].
    pub(super) shared: &'a [Symbol],
    table: Option<&'a FxHashMap<u64, u32>>,
}

impl Batch<'_> {
    /// The slot of the combination with one of `symbols`.
    #[inline]
    pub(super) fn slot(&self, symbol: Symbol) -> usize {
        slot(self.table, self.base + self.offsets[symbol as usize])
    }
}

impl Layer {
    /// A layer over the `chosen` factors, or `None` if they have too many combinations.
    pub(super) fn new(factors: &Factors, chosen: &[bool], strength: usize) -> Option<Layer> {
        let members: Vec<bool> = factors.values.iter().map(|value| chosen[value.factor]).collect();
        let symbols = members.len();
        // For the current size of combination, how many combinations lie wholly before each symbol. `keyed` counts all
        // that get a key. `possible` counts those that no choice rules out.
        let mut keyed = vec![1u64; symbols + 1];
        let mut possible = Vec::<u64>::new();
        let mut offsets = Vec::new();
        for size in 0..strength {
            let mut more_keyed = vec![0u64];
            let mut more_possible = vec![0u64];
            let mut companions = Vec::<u64>::with_capacity(symbols);
            for (symbol, value) in factors.values.iter().enumerate() {
                companions.push(match value.parent {
                    _ if size == 0 => 1,
                    None => possible[value.limit as usize],
                    Some(parent) => {
                        possible[value.limit as usize] - possible[parent as usize] + companions[parent as usize]
                    }
                });
                let member = u64::from(members[symbol]);
                more_keyed.push(more_keyed[symbol].checked_add(member * keyed[value.limit as usize])?);
                more_possible.push(more_possible[symbol] + member * companions[symbol]);
            }
            keyed = more_keyed;
            possible = more_possible;
            offsets.push(keyed.clone());
        }
        let keys = keyed[symbols];
        let combinations = possible[symbols];
        let has_all = members.iter().all(|&member| member);
        let mut layer = Layer { strength, slots: 0, combinations, members, has_all, offsets, table: None };
        if keys <= MOST_SLOTS && (keys < 1 << 22 || keys / 16 < combinations) {
            layer.slots = keys as usize;
        } else if combinations <= MOST_LISTED {
            let mut table = FxHashMap::with_capacity_and_hasher(combinations as usize, Default::default());
            let Ok(()) = layer.each::<Infallible>(factors, &mut |key, _| {
                table.insert(key as u64, table.len() as u32);
                Ok(())
            });
            layer.slots = table.len();
            layer.table = Some(table);
        } else {
            return None;
        }
        Some(layer)
    }

    pub(super) fn has(&self, symbol: Symbol) -> bool {
        self.members[symbol as usize]
    }

    /// Those of `symbols` that take part in this layer.
    #[inline]
    pub(super) fn select<'a>(&self, symbols: &'a [Symbol]) -> Cow<'a, [Symbol]> {
        if self.has_all { symbols.into() } else { symbols.iter().copied().filter(|&symbol| self.has(symbol)).collect() }
    }

    /// The slot of a combination, given in ascending order.
    pub(super) fn slot_of(&self, symbols: &[Symbol]) -> usize {
        slot(
            self.table.as_ref(),
            symbols.iter().zip(&self.offsets).map(|(&symbol, offsets)| offsets[symbol as usize]).sum(),
        )
    }

    /// Calls `visit` with the slot and the ascending symbols of each combination that no choice rules out. Combinations
    /// with the highest symbols come first.
    pub(super) fn each<E>(
        &self,
        factors: &Factors,
        visit: &mut impl FnMut(usize, &[Symbol]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut chosen = [0; MOST_STRENGTH];
        (0..self.members.len() as Symbol)
            .rev()
            .try_for_each(|top| self.each_under(factors, top, self.strength - 1, 0, &mut chosen, visit))
    }

    #[inline]
    fn each_under<E>(
        &self,
        factors: &Factors,
        top: Symbol,
        place: usize,
        key: u64,
        chosen: &mut [Symbol; MOST_STRENGTH],
        visit: &mut impl FnMut(usize, &[Symbol]) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.has(top) {
            return Ok(());
        }
        chosen[place] = top;
        let key = key + self.offsets[place][top as usize];
        if place == 0 {
            return visit(slot(self.table.as_ref(), key), &chosen[..self.strength]);
        }
        for range in factors.companions(top) {
            if place > 1 {
                range.rev().try_for_each(|next| self.each_under(factors, next, place - 1, key, chosen, visit))?;
                continue;
            }
            for last in range.rev().filter(|&last| self.has(last)) {
                chosen[0] = last;
                visit(slot(self.table.as_ref(), key + self.offsets[0][last as usize]), &chosen[..self.strength])?;
            }
        }
        Ok(())
    }

    /// Visits, in batches, every combination of `centre` with some of `others`. The `others` must ascend and take part
    /// in this layer, and the strength must be at least 2.
    #[inline]
    pub(super) fn around(&self, others: &[Symbol], centre: Symbol, visit: &mut impl FnMut(&Batch)) {
        let split = others.partition_point(|&other| other < centre);
        let mut walk = Walk { layer: self, others, centre, split, shared: [0; MOST_STRENGTH] };
        walk.choose(self.strength - 2, others.len(), 0, None, visit);
    }
}

struct Walk<'a> {
    layer: &'a Layer,
    others: &'a [Symbol],
    centre: Symbol,
    /// How many of the others come before the centre.
    split: usize,
    shared: [Symbol; MOST_STRENGTH],
}

impl Walk<'_> {
    /// Chooses `left + 1` more symbols from `others[..end]`, highest first. `place` is the centre's index in the
    /// combination, once that is known.
    fn choose(&mut self, left: usize, end: usize, key: u64, place: Option<usize>, visit: &mut impl FnMut(&Batch)) {
        if left == 0 {
            return self.finish(end, key, place, visit);
        }
        for index in left..end {
            let symbol = self.others[index];
            let after = index >= self.split;
            self.shared[left - 1] = symbol;
            let key = key + self.layer.offsets[left + usize::from(after)][symbol as usize];
            let place = if after { None } else { place.or(Some(left + 1)) };
            if left == 1 {
                self.finish(index, key, place, visit)
            } else {
                self.choose(left - 1, index, key, place, visit)
            }
        }
    }

    #[inline(always)]
    fn finish(&self, end: usize, base: u64, place: Option<usize>, visit: &mut impl FnMut(&Batch)) {
        let Layer { offsets, strength, table, .. } = self.layer;
        let (before, after) = self.others[..end].split_at(self.split.min(end));
        let shared = &self.shared[..strength - 2];
        let table = table.as_ref();
        for (symbols, place, varying) in [(before, place.unwrap_or(1), 0), (after, 0, 1)] {
            if !symbols.is_empty() {
                let base = base + offsets[place][self.centre as usize];
                visit(&Batch { base, offsets: &offsets[varying], symbols, shared, table });
            }
        }
    }
}

#[inline]
fn slot(table: Option<&FxHashMap<u64, u32>>, key: u64) -> usize {
    #[inline(never)]
    fn look_up(table: &FxHashMap<u64, u32>, key: u64) -> usize {
        table[&key] as usize
    }
    table.map_or(key as usize, |table| look_up(table, key))
}
