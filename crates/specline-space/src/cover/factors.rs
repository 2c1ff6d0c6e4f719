//! Lists the factors of a tree, and gives each value of each factor a number: its symbol.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::int::Int;
use crate::layout::{Gate, Layout, Pos};
use crate::tree::Kind;
use crate::{NodeId, SpaceError, deeper};

/// One value of one factor. Symbols are numbered in tree order: an alternative's symbol comes just before the symbols
/// of the factors inside it.
pub(super) type Symbol = u32;

/// The most values that all factors may have together.
const MOST_SYMBOLS: u64 = 1 << 22;
/// The most seats that a factor inside a list may have. Further values share those seats.
const MOST_SEATS: usize = 16;

pub(super) struct Factors {
    pub(super) layout: Arc<Layout>,
    pub(super) factors: Vec<Factor>,
    pub(super) values: Vec<Value>,
    /// Each symbol's seat: the counter in which a row tracks what it would lose by giving up that symbol. A factor
    /// outside any list has one seat, since a row holds only one of its values.
    pub(super) seat_of: Vec<u32>,
    /// The number of seats.
    pub(super) seats: usize,
    /// Every leaf, choice and list, in every slot. Parents come before children, and wide siblings before narrow ones.
    pub(super) columns: Vec<Column>,
    /// For each node, the index of its factor.
    pub(super) factor_at: Vec<Option<usize>>,
}

pub(super) struct Factor {
    /// The factor's nodes. A factor inside a list has a copy in each slot, and the one in the first slot comes first.
    pub(super) copies: Vec<Pos>,
    /// The symbols of its values, in ascending order of pick.
    pub(super) symbols: Vec<Symbol>,
    /// The number of symbols before the factor's own.
    pub(super) first: Symbol,
    /// The symbol of the nearest alternative above the factor. If a list is nearer, it is that list's last symbol.
    pub(super) above: Option<Symbol>,
    /// The number of choices and lists above it.
    pub(super) depth: u64,
    pub(super) is_leaf: bool,
    pub(super) is_list: bool,
}

pub(super) struct Value {
    pub(super) factor: usize,
    pub(super) pick: u64,
    /// The symbol of the nearest alternative above this value, if choosing it excludes the other alternatives.
    pub(super) parent: Option<Symbol>,
    /// The earlier symbols that a case can hold along with this one are those in `parent..limit`, and those that it can
    /// hold along with `parent`.
    pub(super) limit: Symbol,
    /// The first symbol after those of the factors inside this alternative or list.
    pub(super) end: Symbol,
}

pub(super) struct Column {
    pub(super) pos: Pos,
    pub(super) factor: usize,
    pub(super) gate: Option<Gate>,
    /// The index of the first column that is not inside this one.
    pub(super) after: usize,
}

impl Factor {
    pub(super) fn pos(&self) -> Pos {
        self.copies[0]
    }

    /// Whether a case can hold several of its values.
    pub(super) fn repeats(&self) -> bool {
        self.copies.len() > 1
    }
}

impl Column {
    /// Whether the nearest choice or list above the column leads to it.
    pub(super) fn is_open(&self, pick: impl Fn(Pos) -> u64) -> bool {
        self.gate.is_none_or(|gate| gate.admits(pick(gate.pos)))
    }
}

/// What is known of each node before the symbols are numbered.
struct NodeFacts {
    constants: bool,
    copies: Vec<Vec<Pos>>,
    /// For a leaf, the picks that cases can hold, if those are fewer than all.
    narrowed: Vec<Option<Vec<u64>>>,
    /// An estimate of how many cases it takes to hold every value under each node.
    widths: Vec<u64>,
}

impl Factors {
    /// Leaves with only one value are factors only if `constants` is set. `narrow` is called with the copies of each
    /// leaf, and may return the only picks that cases can hold there.
    pub(super) fn new(
        layout: &Arc<Layout>,
        strength: usize,
        constants: bool,
        mut narrow: impl FnMut(&[Pos]) -> Option<Vec<u64>>,
    ) -> Result<Factors, SpaceError> {
        let originals = layout.originals();
        let nodes = layout.len();
        let mut facts = NodeFacts {
            constants,
            copies: vec![Vec::new(); nodes],
            narrowed: vec![None; nodes],
            widths: vec![1; nodes],
        };
        for (pos, &original) in originals.iter().enumerate() {
            facts.copies[original].push(pos);
        }
        let mut sizes = Vec::new();
        for pos in (0..nodes).rev().filter(|&pos| originals[pos] == pos) {
            if matches!(layout.kind(pos), Kind::Leaf) {
                facts.narrowed[pos] = narrow(&facts.copies[pos]);
            }
            let size = facts.narrowed[pos].as_ref().map_or(layout.size(pos).clamped(), |picks| picks.len() as u64);
            let below = layout.children(pos).map(|child| facts.widths[child]);
            facts.widths[pos] = match layout.kind(pos) {
                Kind::Choice => below.fold(0, u64::saturating_add),
                _ => below.fold(size, u64::max),
            };
            if !matches!(layout.kind(pos), Kind::Product) {
                sizes.push((pos, size));
            }
        }
        if sizes.iter().map(|(_, size)| *size).fold(0, u64::saturating_add) > MOST_SYMBOLS {
            return Err(too_many(layout, sizes, strength));
        }
        let mut factors = Factors {
            layout: Arc::clone(layout),
            factors: Vec::new(),
            values: Vec::new(),
            seat_of: Vec::new(),
            seats: 0,
            columns: Vec::new(),
            factor_at: vec![None; nodes],
        };
        factors.number(0, None, &mut facts);
        factors.list_columns(0, &originals, &facts.widths);
        Ok(factors)
    }

    pub(super) fn too_many(&self, strength: usize) -> SpaceError {
        let sizes = self.factors.iter().map(|factor| (factor.pos(), factor.symbols.len() as u64));
        too_many(&self.layout, sizes.collect(), strength)
    }

    pub(super) fn value(&self, symbol: Symbol) -> &Value {
        &self.values[symbol as usize]
    }

    pub(super) fn factor_of(&self, symbol: Symbol) -> &Factor {
        &self.factors[self.value(symbol).factor]
    }

    /// Whether the symbol is an alternative or length with factors inside.
    pub(super) fn leads_somewhere(&self, symbol: Symbol) -> bool {
        self.value(symbol).end > symbol + 1
    }

    /// Whether cases differ in the factors that they hold.
    pub(super) fn has_shapes(&self) -> bool {
        self.columns.iter().any(|column| column.gate.is_some())
    }

    /// The symbol for a pick at any copy of a factor. `None` if no case can hold that pick.
    pub(super) fn symbol(&self, pos: Pos, pick: u64) -> Option<Symbol> {
        let symbols = &self.factors[self.factor_at[pos]?].symbols;
        let direct = usize::try_from(pick).ok().and_then(|index| symbols.get(index));
        direct.copied().filter(|&symbol| self.value(symbol).pick == pick).or_else(|| {
            symbols.binary_search_by_key(&pick, |&symbol| self.value(symbol).pick).ok().map(|index| symbols[index])
        })
    }

    pub(super) fn name(&self, symbol: Symbol) -> (NodeId, u64) {
        (self.layout.id(self.factor_of(symbol).pos()), self.value(symbol).pick)
    }

    /// The symbols that a case holds, in ascending order.
    pub(super) fn held(&self, picks: &[u64]) -> Vec<Symbol> {
        let mut symbols = Vec::with_capacity(self.columns.len().min(256));
        let mut index = 0;
        while let Some(column) = self.columns.get(index) {
            if column.is_open(|pos| picks[pos]) {
                symbols.extend(self.symbol(column.pos, picks[column.pos]));
                index += 1;
            } else {
                index = column.after;
            }
        }
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// The ranges of earlier symbols that a case can hold along with this one, as far as choices decide. The latest
    /// range comes first.
    pub(super) fn companions(&self, symbol: Symbol) -> impl Iterator<Item = Range<Symbol>> {
        let chain = std::iter::successors(Some(self.value(symbol)), |value| Some(self.value(value.parent?)));
        chain.map(|value| value.parent.unwrap_or(0)..value.limit)
    }

    /// The least and the greatest number of values of the `chosen` factors that one case can hold, judging by the
    /// tree's shape alone.
    pub(super) fn span(&self, chosen: &[bool]) -> (u64, u64) {
        let layout = &self.layout;
        let mut spans = vec![(0u64, 0u64); layout.len()];
        for pos in (0..layout.len()).rev() {
            let own = u64::from(self.factor_at[pos].is_some_and(|factor| chosen[factor]));
            let below = layout.children(pos).map(|child| spans[child]);
            let (fewest, most) = match layout.kind(pos) {
                Kind::Leaf | Kind::Product => below.fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1)),
                Kind::Choice => below.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default(),
                Kind::List { .. } if layout.length(pos, 0) == 0 => (0, below.map(|span| span.1).sum()),
                Kind::List { .. } => (spans[pos + 1].0, below.map(|span| span.1).sum()),
            };
            spans[pos] = (own + fewest, own + most);
        }
        let chosen_factors = self.factors.iter().zip(chosen).filter(|(_, chosen)| **chosen);
        let distinct = chosen_factors.map(|(factor, _)| factor.symbols.len().min(factor.copies.len()) as u64).sum();
        let (fewest, most) = spans[0];
        (fewest, most.min(distinct))
    }

    /// Numbers the values under a node. Wide siblings come last, because covering starts from the last symbols.
    fn number(&mut self, pos: Pos, parent: Option<Symbol>, facts: &mut NodeFacts) {
        let layout = Arc::clone(&self.layout);
        let is_leaf = matches!(layout.kind(pos), Kind::Leaf);
        if matches!(layout.kind(pos), Kind::Product) || (is_leaf && !facts.constants && *layout.size(pos) == Int::ONE) {
            for child in layout.children(pos).rev().sorted_by_key(|&child| facts.widths[child]) {
                deeper(|| self.number(child, parent, facts));
            }
            return;
        }
        let factor = self.factors.len();
        let start = self.values.len() as Symbol;
        let first_seat = self.seats;
        let copies = std::mem::take(&mut facts.copies[pos]);
        for &copy in &copies {
            self.factor_at[copy] = Some(factor);
        }
        let picks = facts.narrowed[pos].take().unwrap_or_else(|| (0..layout.size(pos).clamped()).collect());
        let repeats = copies.len() > 1;
        let seats = if repeats { picks.len().min(MOST_SEATS) } else { 1 };
        self.seats += seats;
        let above = layout.gate(pos).and_then(|gate| self.factors[self.factor_at[gate.pos]?].symbols.last().copied());
        let depth = above.map_or(0, |above| self.factor_of(above).depth + 1);
        let is_list = layout.slots(pos) > 0;
        self.factors.push(Factor { copies, symbols: Vec::new(), first: start, above, depth, is_list, is_leaf });
        for (index, &pick) in picks.iter().enumerate() {
            let symbol = self.values.len() as Symbol;
            self.values.push(Value { factor, pick, parent, limit: if repeats { symbol } else { start }, end: 0 });
            self.seat_of.push((first_seat + index % seats) as u32);
            self.factors[factor].symbols.push(symbol);
            let is_choice = matches!(layout.kind(pos), Kind::Choice);
            if is_choice || (index + 1 == picks.len() && layout.slots(pos) > 0) {
                let only_way_in =
                    !repeats && (is_choice || layout.length(pos, index.saturating_sub(1)) == 0 || index == 0);
                let child = layout.child(pos, if is_choice { index } else { 0 });
                deeper(|| self.number(child, if only_way_in { Some(symbol) } else { parent }, facts));
            }
            self.values[symbol as usize].end = self.values.len() as Symbol;
        }
    }

    fn list_columns(&mut self, pos: Pos, originals: &[Pos], widths: &[u64]) {
        let layout = Arc::clone(&self.layout);
        let index = self.columns.len();
        if let Some(factor) = self.factor_at[pos] {
            self.columns.push(Column { pos, factor, gate: layout.gate(pos), after: 0 });
        }
        for child in layout.children(pos).sorted_by_key(|&child| Reverse(widths[originals[child]])) {
            deeper(|| self.list_columns(child, originals, widths));
        }
        if self.factor_at[pos].is_some() {
            self.columns[index].after = self.columns.len();
        }
    }
}

/// Converts a case's picks to a row. Every pick of a factor fits in 64 bits.
pub(super) fn row_of(picks: &[Int]) -> Vec<u64> {
    picks.iter().map(Int::clamped).collect()
}

fn too_many(layout: &Layout, sizes: Vec<(Pos, u64)>, strength: usize) -> SpaceError {
    let factors = sizes.len();
    let widest = sizes.into_iter().k_smallest_by_key(strength.max(3), |&(pos, size)| (Reverse(size), pos));
    SpaceError::TooManyCombinations { widest: widest.map(|(pos, _)| layout.id(pos)).collect(), factors, strength }
}
