//! Caches what a stimulus does to a state.
//!
//! A state has many slots, but the result of one trigger depends on few of them. So the result is computed once for
//! each combination of their values, and is looked up in every other state with that combination.

use std::ops::Range;

use itertools::Itertools;
use specline_rules::code::{Code, UNKNOWN};
use specline_rules::logic::{Evaluator, Guard, RuleTerm, Truth, Variable};
use specline_rules::react::Reaction;
use specline_rules::rules::{Rule, Rules};

use crate::alphabet::Stimulus;
use crate::states::digit;

/// A trigger with more combinations than this is not cached.
const MOST_COMBINATIONS: u64 = 1 << 14;
/// How many values a [`Truth`] has.
const TRUTHS: u64 = 3;

/// The changes that lead from a state to another.
pub(crate) type Patch = Vec<(usize, Code)>;

/// The cache for one stimulus.
pub(crate) struct TransitionCache<'r> {
    /// The trigger's rules, without those that can never fire with this stimulus's parameters.
    pub rules: Vec<usize>,
    /// None if there are too many combinations.
    key: Option<Key<'r>>,
    /// For each combination that has been met, its place in `patches`.
    known: Vec<Option<Range<u32>>>,
    patches: Vec<Patch>,
}

/// Everything that decides what a trigger does.
struct Key<'r> {
    /// Each slot, with its least value and its number of codes.
    slots: Vec<(usize, Code, u64)>,
    /// Guards whose truth is part of the key, in place of the slots that they read.
    guards: Vec<&'r Guard>,
    combinations: u64,
}

impl<'r> Key<'r> {
    fn new(rules: &Rules, slots: impl Iterator<Item = usize>, guards: Vec<&'r Guard>) -> Option<Self> {
        let names = &*rules.names;
        let mut slots = slots.unique().collect_vec();
        // A change to one slot can affect others. A timer is linked to all that its rule reads and writes, and an
        // object's presence is linked to its attributes.
        let timers = rules.timers.iter().map(|timer| rules.slots_of(timer.rule).chain([timer.slot]).collect_vec());
        let objects = (0..names.objects.len()).filter(|&object| names.objects[object].presence.is_some());
        let mut linked = timers.chain(objects.map(|object| rules.slots_in(object).collect())).collect_vec();
        while let Some(index) = linked.iter().position(|group| group.iter().any(|slot| slots.contains(slot))) {
            slots = slots.into_iter().chain(linked.swap_remove(index)).unique().collect();
        }
        let extent = |slot: usize| {
            let (least, greatest) = names.slots[slot].ranges.as_ref()?.ends()?;
            Some((slot, least, greatest.abs_diff(least).checked_add(3)?))
        };
        let slots: Vec<_> = slots.into_iter().map(extent).collect::<Option<_>>()?;
        let mut counts = slots.iter().map(|&(.., count)| count).chain(guards.iter().map(|_| TRUTHS));
        let combinations = counts.try_fold(1, u64::checked_mul).filter(|&count| count <= MOST_COMBINATIONS)?;
        Some(Self { slots, guards, combinations })
    }
}

impl<'r> TransitionCache<'r> {
    pub(crate) fn new(rules: &'r Rules, Stimulus { trigger, sent, .. }: &Stimulus) -> Self {
        let definition = &rules.names.triggers[*trigger];
        let unknown_state = vec![UNKNOWN; rules.names.slots.len()];
        let may_fire =
            |rule: &usize| rules.evaluator(&unknown_state, sent).truth(&rules.rules[*rule].guard) != Truth::False;
        let candidates = rules.by_trigger[*trigger].iter().copied().filter(may_fire).collect_vec();
        let each = || candidates.iter().map(|&rule| &*rules.rules[rule]);
        let of_effects = || {
            let read = each().flat_map(Rule::terms).flat_map(RuleTerm::variables).filter_map(Variable::slot);
            let written = each().flat_map(|rule| &rule.assignments).map(|assignment| assignment.slot);
            let usual = definition.default_slots();
            read.chain(written).chain(usual).chain(rules.names.objects[definition.object].presence)
        };
        let read_by = |guard: &'r Guard| guard.variables().filter_map(Variable::slot);
        let guards = || each().map(|rule| &rule.guard).filter(|guard| read_by(guard).next().is_some());
        // Reading slots is faster than evaluating guards, so the slots are the key unless they have too many
        // combinations.
        let key = Key::new(rules, of_effects().chain(guards().flat_map(read_by)), vec![])
            .or_else(|| Key::new(rules, of_effects(), guards().collect()));
        let known = vec![None; key.as_ref().map_or(0, |key| key.combinations as usize)];
        Self { rules: candidates, key, known, patches: vec![] }
    }

    /// The number of the current state's combination, or `None` if this stimulus is not cached.
    #[inline]
    pub(crate) fn combination(&self, evaluator: Evaluator<'_>) -> Option<usize> {
        let Key { slots, guards, .. } = self.key.as_ref()?;
        let number =
            slots.iter().fold(0, |number, &(slot, least, count)| number * count + digit(evaluator.state[slot], least));
        Some(guards.iter().fold(number, |number, guard| number * TRUTHS + evaluator.truth(guard) as u64) as usize)
    }

    /// The results for a combination, if they have been computed.
    #[inline]
    pub(crate) fn get(&self, combination: usize) -> Option<&[Patch]> {
        self.known[combination].as_ref().map(|place| &self.patches[place.start as usize..place.end as usize])
    }

    /// Records one possible result for a combination. All results for one combination must be added consecutively.
    pub(crate) fn add(&mut self, combination: usize, reaction: &Reaction<'_>) {
        let end = self.patches.len() as u32;
        let place = self.known[combination].get_or_insert(end..end);
        if !reaction.changes.is_empty() {
            self.patches.push(reaction.patch().collect());
            place.end += 1;
        }
    }
}
