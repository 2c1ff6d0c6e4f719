//! Counts the rows that hold each combination, and tracks what each row would lose by a change.

use smallvec::SmallVec;

use super::factors::{Factors, Symbol};
use super::layer::{Layer, MOST_STRENGTH};

/// A combination's entry packs three fields into 64 bits. From the lowest bits up, they are: the number of rows that
/// hold it; the XOR of those rows' indexes, which is the row's index if there is only one; and the extra weight that it
/// has gained by being hard to cover.
const FIELD_BITS: u32 = 22;
const FIELD: u64 = (1 << FIELD_BITS) - 1;
const WEIGHT_SHIFT: u32 = 2 * FIELD_BITS;
const MOST_WEIGHT: i64 = 1 << (64 - WEIGHT_SHIFT);
pub(super) const MOST_ROWS: usize = FIELD as usize;

pub(super) struct Ledger<'a> {
    pub(super) factors: &'a Factors,
    pub(super) layers: &'a [Layer],
    entries: Vec<Vec<u64>>,
    /// The ascending symbols of each row.
    pub(super) rows: Vec<Vec<Symbol>>,
    sole_holdings: SoleHoldings<'a>,
    /// The combinations that were held and no longer are. They are recorded only while `lists_gaps` is set.
    pub(super) gaps: Vec<Gap>,
    pub(super) lists_gaps: bool,
    /// The steps taken so far, by the ledger and by its users.
    pub(super) steps: u64,
}

#[derive(Clone)]
pub(super) struct Gap {
    pub(super) symbols: SmallVec<[Symbol; MOST_STRENGTH]>,
    pub(super) weight: i64,
    layer: usize,
    slot: usize,
}

impl Gap {
    #[inline(never)]
    fn new(layer: usize, slot: usize, entry: u64, shared: &[Symbol], pair: &[Symbol]) -> Gap {
        let mut symbols = SmallVec::from_slice(pair);
        symbols.extend_from_slice(shared);
        Gap { symbols, weight: weight(entry), layer, slot }
    }
}

/// Tracks the combinations that only one row holds, which that row would lose by changing.
struct SoleHoldings<'a> {
    seat_of: &'a [u32],
    seats: usize,
    /// Each row has `seats + 1` counters. A seat's counter is the total weight of such combinations that include that
    /// seat's symbol. The last counter is the number of all such combinations.
    losses: Vec<i64>,
}

impl SoleHoldings<'_> {
    /// Updates the losses for a combination that has just come to have exactly one holder, or has ceased to. `row` is
    /// the row that entered or left it.
    #[inline(always)]
    fn book(&mut self, entry: u64, row: usize, entered: bool, shared: &[Symbol], pair: &[Symbol]) {
        let is_sole = entry & FIELD == 1;
        let named = (entry >> FIELD_BITS & FIELD) as usize;
        // If there is no sole holder now, then either `row` was the sole holder and left, or `row` joined the sole
        // holder. In both cases, removing `row` from the XOR gives the former holder.
        let holder = if is_sole { named } else { named ^ row };
        debug_assert!(is_sole || entry & FIELD == 2 * u64::from(entered));
        let sign = if is_sole { 1 } else { -1 };
        let losses = &mut self.losses[holder * (self.seats + 1)..][..self.seats + 1];
        let weight = sign * weight(entry);
        losses[self.seats] += sign;
        for &symbol in pair {
            losses[self.seat_of[symbol as usize] as usize] += weight;
        }
        for &symbol in shared {
            losses[self.seat_of[symbol as usize] as usize] += weight;
        }
    }
}

/// The entry after a row has entered or left the combination, and whether it had or now has exactly one holder.
#[inline(always)]
fn recount(entry: u64, row: usize, entered: bool) -> (u64, bool) {
    let entry = (if entered { entry + 1 } else { entry - 1 }) ^ (row as u64) << FIELD_BITS;
    (entry, entry & FIELD < 2 + u64::from(entered))
}

impl<'a> Ledger<'a> {
    pub(super) fn new(factors: &'a Factors, layers: &'a [Layer]) -> Ledger<'a> {
        Ledger {
            factors,
            layers,
            entries: layers.iter().map(|layer| vec![0; layer.slots]).collect(),
            rows: Vec::new(),
            sole_holdings: SoleHoldings { seat_of: &factors.seat_of, seats: factors.seats, losses: Vec::new() },
            gaps: Vec::new(),
            lists_gaps: false,
            steps: 0,
        }
    }

    #[inline]
    pub(super) fn is_held(&self, layer: usize, slot: usize) -> bool {
        self.entries[layer][slot] & FIELD != 0
    }

    /// The total weight of the combinations that only this row holds and that include a symbol of this symbol's seat.
    #[inline]
    pub(super) fn loss(&self, row: usize, symbol: Symbol) -> i64 {
        self.sole_holdings.losses
            [row * (self.sole_holdings.seats + 1) + self.sole_holdings.seat_of[symbol as usize] as usize]
    }

    /// The number of combinations that only this row holds.
    pub(super) fn sole(&self, row: usize) -> i64 {
        self.sole_holdings.losses[row * (self.sole_holdings.seats + 1) + self.sole_holdings.seats]
    }

    /// Counts the combinations that `symbol` forms with the ascending `others`. Returns how many of them no row holds,
    /// and how many there are in all.
    pub(super) fn gain(&mut self, others: &[Symbol], symbol: Symbol) -> (u64, u64) {
        let mut new = 0;
        let mut all = 0;
        for (layer, entries) in self.layers.iter().zip(&self.entries).filter(|(layer, _)| layer.has(symbol)) {
            if layer.strength == 1 {
                new += u64::from(entries[layer.slot_of(&[symbol])] & FIELD == 0);
                all += 1;
                continue;
            }
            layer.around(&layer.select(others), symbol, &mut |batch| {
                new += batch.symbols.iter().filter(|&&other| entries[batch.slot(other)] & FIELD == 0).count() as u64;
                all += batch.symbols.len() as u64;
            });
        }
        self.steps += 8 + all;
        (new, all)
    }

    pub(super) fn push(&mut self, symbols: &[Symbol]) {
        self.rows.push(Vec::with_capacity(symbols.len()));
        self.sole_holdings.losses.resize(self.rows.len() * (self.sole_holdings.seats + 1), 0);
        self.set(self.rows.len() - 1, symbols);
    }

    /// Makes a row hold exactly these ascending symbols.
    pub(super) fn set(&mut self, row: usize, symbols: &[Symbol]) {
        let mut held = std::mem::take(&mut self.rows[row]);
        for index in (0..held.len()).rev() {
            if symbols.binary_search(&held[index]).is_err() {
                let old = held.remove(index);
                self.update::<false>(row, &held, old);
            }
        }
        for (index, &new) in symbols.iter().enumerate() {
            if held.get(index) != Some(&new) {
                self.update::<true>(row, &held, new);
                held.insert(index, new);
            }
        }
        self.rows[row] = held;
        self.close_gaps();
    }

    /// Changes a row's value for a leaf that is outside any list. This is faster than [`Self::set`].
    pub(super) fn replace(&mut self, row: usize, old: Symbol, new: Symbol) {
        let mut held = std::mem::take(&mut self.rows[row]);
        let index = held.partition_point(|&symbol| symbol < old);
        held.remove(index);
        self.update::<false>(row, &held, old);
        self.update::<true>(row, &held, new);
        held.insert(index, new);
        self.rows[row] = held;
        self.close_gaps();
    }

    /// Increases a gap's weight, so that covering it counts for more from now on.
    pub(super) fn add_weight(&mut self, index: usize) {
        let gap = &mut self.gaps[index];
        if gap.weight < MOST_WEIGHT {
            gap.weight += 1;
            self.entries[gap.layer][gap.slot] += 1 << WEIGHT_SHIFT;
        }
    }

    /// Adds the row to, or removes it from, every combination of `centre` with the ascending `others`.
    fn update<const ENTERS: bool>(&mut self, row: usize, others: &[Symbol], centre: Symbol) {
        let Ledger { sole_holdings, gaps, lists_gaps, steps, .. } = self;
        for (index, (layer, entries)) in self.layers.iter().zip(&mut self.entries).enumerate() {
            if !layer.has(centre) {
                continue;
            }
            let entries = entries.as_mut_slice();
            let mut note = |slot: usize, entry: u64, shared: &[Symbol], pair: &[Symbol]| {
                sole_holdings.book(entry, row, ENTERS, shared, pair);
                if !ENTERS && entry & FIELD == 0 && *lists_gaps {
                    gaps.push(Gap::new(index, slot, entry, shared, pair));
                }
            };
            if layer.strength == 1 {
                let slot = layer.slot_of(&[centre]);
                let (entry, matters) = recount(entries[slot], row, ENTERS);
                entries[slot] = entry;
                if matters {
                    note(slot, entry, &[], &[centre]);
                }
                continue;
            }
            layer.around(&layer.select(others), centre, &mut |batch| {
                *steps += 2 + 2 * batch.symbols.len() as u64;
                // Count a whole chunk first, and update the losses afterwards. That keeps unpredictable branches out of
                // the loop that waits for memory.
                for chunk in batch.symbols.chunks(64) {
                    let mut marked = 0;
                    for (bit, &other) in chunk.iter().enumerate() {
                        let entry = &mut entries[batch.slot(other)];
                        let (recounted, matters) = recount(*entry, row, ENTERS);
                        *entry = recounted;
                        marked |= u64::from(matters) << bit;
                    }
                    for other in bits(marked).map(|bit| chunk[bit]) {
                        let slot = batch.slot(other);
                        note(slot, entries[slot], batch.shared, &[centre, other]);
                    }
                }
            });
        }
    }

    fn close_gaps(&mut self) {
        self.steps += 8 + self.gaps.len() as u64;
        self.gaps.retain(|gap| self.entries[gap.layer][gap.slot] & FIELD == 0);
    }
}

/// The indexes of the bits that are set in `word`.
#[inline]
pub(super) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

#[inline(always)]
fn weight(entry: u64) -> i64 {
    1 + (entry >> WEIGHT_SHIFT) as i64
}
