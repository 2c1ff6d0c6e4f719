//! A set of states. Each is packed into as few machine words as its slots need, and is numbered in the order found.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use specline_rules::code::{Code, LEAST, UNKNOWN, is_value};
use specline_rules::react::Reaction;
use specline_rules::rules::{Rules, SlotKind};
use specline_source::{Diagnostic, Topic};

/// Where a slot lies in a packed state.
struct Field {
    word: usize,
    shift: u32,
    mask: u64,
    /// The slot's least value, which is stored as 2. See [`digit`].
    least: Code,
}

pub(crate) struct States {
    fields: Vec<Field>,
    /// How many words one state takes.
    width: usize,
    /// All the packed states, one after another.
    words: Vec<u64>,
    numbers: HashTable<u32>,
    /// The state that is being inserted.
    scratch: Vec<u64>,
}

impl Field {
    #[inline]
    fn put(&self, code: Code, words: &mut [u64]) {
        let stored = digit(code, self.least);
        words[self.word] = words[self.word] & !(self.mask << self.shift) | (stored & self.mask) << self.shift;
    }

    #[inline]
    fn get(&self, words: &[u64]) -> Code {
        match words[self.word] >> self.shift & self.mask {
            _ if self.mask == 0 => self.least,
            stored @ (0 | 1) => UNKNOWN.wrapping_add_unsigned(stored),
            stored => self.least.wrapping_add_unsigned(stored - 2),
        }
    }
}

impl States {
    /// An empty set. A slot for which `is_kept` is false is not stored, and always reads as its starting value.
    pub(crate) fn new(rules: &Rules, is_kept: &dyn Fn(usize) -> bool) -> Self {
        let mut word = 0;
        let mut used = 0;
        let field = |(slot, definition): (usize, &specline_rules::rules::Slot)| {
            if !is_kept(slot) {
                return Field { word: 0, shift: 0, mask: 0, least: definition.start };
            }
            let (least, greatest) = match (definition.kind, &definition.ranges) {
                (SlotKind::Timer, _) => {
                    let fixed = rules
                        .timers
                        .iter()
                        .find(|timer| timer.slot == slot && timer.length.variables().next().is_none());
                    (0, fixed.map_or(Code::MAX, |timer| rules.evaluator(&[], &[]).value(&timer.length).max(0)))
                }
                (_, Some(ranges)) => ranges.ends().unwrap_or((LEAST, Code::MAX)),
                (_, None) => (0, u32::MAX.into()),
            };
            let (least, greatest) = if is_value(definition.start) {
                (least.min(definition.start), greatest.max(definition.start))
            } else {
                (least, greatest)
            };
            let bits = u64::BITS - (greatest.abs_diff(least) + 2).leading_zeros();
            if used + bits > u64::BITS {
                word += 1;
                used = 0;
            }
            used += bits;
            Field { word, shift: used - bits, mask: u64::MAX >> (u64::BITS - bits), least }
        };
        let fields = rules.names.slots.iter().enumerate().map(field).collect();
        Self { fields, width: word + 1, words: vec![], numbers: HashTable::new(), scratch: vec![0; word + 1] }
    }

    pub(crate) fn len(&self) -> usize {
        self.numbers.len()
    }

    /// The memory that one state takes.
    pub(crate) fn bytes_each(&self) -> usize {
        self.width * size_of::<u64>()
    }

    /// Inserts a state. Returns its number, and whether it is new.
    pub(crate) fn insert(&mut self, state: &[Code]) -> (u32, bool) {
        for (field, &code) in self.fields.iter().zip(state) {
            field.put(code, &mut self.scratch);
        }
        self.insert_scratch()
    }

    /// Inserts the state that `reaction` has made from the state `number`.
    #[inline]
    pub(crate) fn insert_after(&mut self, number: u32, reaction: &Reaction<'_>) -> (u32, bool) {
        if reaction.changes.is_empty() { (number, false) } else { self.insert_patched(number, reaction.patch()) }
    }

    /// Inserts the state that differs from the state `number` by `patch`. Only the changed slots are packed again.
    #[inline]
    pub(crate) fn insert_patched(&mut self, number: u32, patch: impl Iterator<Item = (usize, Code)>) -> (u32, bool) {
        let start = number as usize * self.width;
        for (word, stored) in self.scratch.iter_mut().zip(&self.words[start..]) {
            *word = *stored;
        }
        for (slot, code) in patch {
            self.fields[slot].put(code, &mut self.scratch);
        }
        self.insert_scratch()
    }

    #[inline]
    fn insert_scratch(&mut self) -> (u32, bool) {
        let Self { words, scratch, width, numbers, .. } = self;
        let stored = |number: &u32| &words[*number as usize * *width..][..*width];
        let hash =
            |words: &[u64]| words.iter().fold(0, |hash: u64, word| FxBuildHasher.hash_one(hash.rotate_left(23) ^ word));
        let next = numbers.len() as u32;
        match numbers.entry(
            hash(scratch),
            |number| stored(number).iter().zip(&*scratch).all(|(a, b)| a == b),
            |number| hash(stored(number)),
        ) {
            Entry::Occupied(known) => (*known.get(), false),
            Entry::Vacant(room) => {
                room.insert(next);
                words.extend_from_slice(scratch);
                (next, true)
            }
        }
    }

    #[inline]
    pub(crate) fn load(&self, number: u32, state: &mut [Code]) {
        let words = &self.words[number as usize * self.width..][..self.width];
        for (field, code) in self.fields.iter().zip(state) {
            *code = field.get(words);
        }
    }

    pub(crate) fn get(&self, number: u32) -> Vec<Code> {
        let mut state = vec![0; self.fields.len()];
        self.load(number, &mut state);
        state
    }

    /// The error for passing `limit`. It names the slots that have taken the most values.
    pub(crate) fn refusal(&self, rules: &Rules, limit: &str) -> Diagnostic {
        const MOST_BLAMED: usize = 5;
        let values =
            |field: &Field| self.words.chunks(self.width).map(|words| field.get(words)).collect::<FxHashSet<_>>().len();
        let counts = rules
            .names
            .slots
            .iter()
            .zip(self.fields.iter().map(values))
            .sorted_by_key(|(_, count)| std::cmp::Reverse(*count));
        let blamed = counts
            .take(MOST_BLAMED)
            .enumerate()
            .filter(|(rank, (_, count))| *rank == 0 || *count > 1)
            .map(|(_, counted)| counted)
            .collect_vec();
        let list = blamed.iter().map(|(slot, count)| format!("`{}` ({count} values so far)", slot.name));
        let span = blamed.first().map_or_else(|| &rules.rules[0].heading.span, |(slot, _)| &slot.span);
        Diagnostic::error(Topic::Limit, span, format!("the rules reach more than the limit of {limit}"))
            .hint(format!("most come from {}", list.format(", ")))
            .hint("narrow those variables, or leave them unspecified with `:= ANY`")
    }
}

/// Maps a code to a small number: 0 for unknown, 1 for absent, and 2 onwards for the values from `least`.
#[inline]
pub(crate) fn digit(code: Code, least: Code) -> u64 {
    if is_value(code) { code.abs_diff(least) + 2 } else { code.abs_diff(UNKNOWN) }
}
