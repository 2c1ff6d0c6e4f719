//! What a trigger does depends on few slots, where a state has many. So it is worked out once for each combination of
//! their values, and looked up in all other states.

use std::ops::Range;

use itertools::Itertools;

use super::alphabet::Stimulus;
use crate::code::{Code, UNKNOWN, is_value};
use crate::logic::Truth;
use crate::react::Reaction;
use crate::rules::Rules;

/// With more combinations than this, a trigger is worked out in every state.
const MOST_COMBINATIONS: u64 = 1 << 14;

/// The changes that lead from a state to another.
pub(super) type Patch = Vec<(usize, Code)>;

pub(super) struct Shortcut {
    /// The rules of the trigger that its parameters do not rule out.
    pub rules: Vec<usize>,
    /// The slots that it may read or write, each with its least value and how many codes it has. None if too many.
    slots: Option<Vec<(usize, Code, u64)>>,
    /// For each combination that has been met, its place in `patches`.
    known: Vec<Option<Range<u32>>>,
    patches: Vec<Patch>,
}

impl Shortcut {
    pub(super) fn new(rules: &Rules, Stimulus { trigger, sent, .. }: &Stimulus) -> Self {
        let (names, anything) = (&*rules.names, vec![UNKNOWN; rules.names.slots.len()]);
        let may_fire = |rule: &usize| rules.scene(&anything, sent).truth(&rules.rules[*rule].guard) != Truth::False;
        let (own, candidates) =
            (&names.triggers[*trigger], rules.by_trigger[*trigger].iter().copied().filter(may_fire).collect_vec());
        let usual = own.usual.iter().map(|(slot, _)| *slot).chain(names.objects[own.object].presence);
        let mut slots = candidates.iter().flat_map(|&rule| rules.slots_of(rule)).chain(usual).unique().collect_vec();
        // A timer goes with all that its rule reads and writes, and an object that may be absent with its attributes.
        let timers = rules.timers.iter().map(|timer| rules.slots_of(timer.rule).chain([timer.slot]).collect_vec());
        let objects = (0..names.objects.len()).filter(|&object| names.objects[object].presence.is_some());
        let mut linked = timers.chain(objects.map(|object| rules.slots_in(object).collect())).collect_vec();
        while let Some(index) = linked.iter().position(|group| group.iter().any(|slot| slots.contains(slot))) {
            slots = slots.into_iter().chain(linked.swap_remove(index)).unique().collect();
        }
        let digit = |slot: usize| {
            let (least, greatest) = names.slots[slot].ranges.as_ref()?.ends()?;
            Some((slot, least, greatest.abs_diff(least).checked_add(3)?))
        };
        let slots: Option<Vec<_>> = slots.into_iter().map(digit).collect();
        let count =
            slots.as_ref().and_then(|slots| slots.iter().try_fold(1, |count: u64, slot| count.checked_mul(slot.2)));
        let count = count.filter(|&count| count <= MOST_COMBINATIONS);
        Self {
            rules: candidates,
            slots: slots.filter(|_| count.is_some()),
            known: vec![None; count.unwrap_or(0) as usize],
            patches: vec![],
        }
    }

    /// The number of a state's combination, if they are kept.
    #[inline]
    pub(super) fn combination(&self, state: &[Code]) -> Option<usize> {
        let digit =
            |code: Code, least: Code| if is_value(code) { code.abs_diff(least) + 2 } else { code.abs_diff(UNKNOWN) };
        Some(
            self.slots
                .as_ref()?
                .iter()
                .fold(0, |number, &(slot, least, count)| number * count + digit(state[slot], least))
                as usize,
        )
    }

    #[inline]
    pub(super) fn get(&self, combination: usize) -> Option<&[Patch]> {
        self.known[combination].as_ref().map(|place| &self.patches[place.start as usize..place.end as usize])
    }

    /// Adds one thing that may come of a combination. All of them must be added in a row.
    pub(super) fn add(&mut self, combination: usize, reaction: &Reaction<'_>) {
        let end = self.patches.len() as u32;
        let place = self.known[combination].get_or_insert(end..end);
        if !reaction.changes.is_empty() {
            self.patches.push(reaction.patch().collect());
            place.end += 1;
        }
    }
}
