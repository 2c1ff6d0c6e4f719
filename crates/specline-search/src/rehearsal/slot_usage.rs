//! How the rules use each slot: which state machine it belongs to, and whether a case must restore it.
//!
//! A state machine is a group of rules, slots and triggers that are linked because the rules use the slots.

use rustc_hash::FxHashSet;
use specline_rules::code::{Code, is_value};
use specline_rules::rules::{Rules, SlotKind};

/// Facts about the slots that are computed once for a set of rules.
pub(crate) struct SlotUsage {
    pub home: Vec<Code>,
    /// The number of the state machine of each slot, and then of each trigger.
    pub machines: Vec<usize>,
    /// Whether each slot must be back at its starting value after a case. A slot need not be if no rule reads it, and
    /// it is either a variable or is assigned `ANY`.
    pub is_kept: Vec<bool>,
    /// Whether some rule writes each slot.
    pub is_written: Vec<bool>,
}

impl SlotUsage {
    pub(crate) fn new(rules: &Rules) -> Self {
        let slots = rules.names.slots.len();
        let mut machines = crate::classes::DisjointSets::new(slots + rules.names.triggers.len());
        for (index, rule) in rules.rules.iter().enumerate() {
            let timer = rules.timers.iter().filter(|timer| timer.rule == index).map(|timer| timer.slot);
            machines.join(rules.slots_of(index).chain(timer).chain(rule.trigger.map(|trigger| slots + trigger)));
        }
        for (index, trigger) in rules.names.triggers.iter().enumerate() {
            machines.join(trigger.default_slots().chain([slots + index]));
        }
        let read: FxHashSet<usize> =
            rules.rules.iter().flat_map(|rule| rule.variables()).filter_map(|variable| variable.slot()).collect();
        let assignments = || rules.rules.iter().flat_map(|rule| &rule.assignments);
        let is_loose = |slot: usize| {
            rules.names.slots[slot].kind == SlotKind::Variable
                || assignments().any(|assignment| assignment.slot == slot && assignment.value.is_none())
        };
        Self {
            home: rules.home(),
            machines: (0..slots + rules.names.triggers.len()).map(|member| machines.find(member)).collect(),
            is_kept: (0..slots).map(|slot| read.contains(&slot) || !is_loose(slot)).collect(),
            is_written: (0..slots).map(|slot| rules.is_written(slot)).collect(),
        }
    }

    pub(crate) fn machine_of_trigger(&self, trigger: usize) -> usize {
        self.machines[self.is_kept.len() + trigger]
    }

    pub(crate) fn machine_of_rule(&self, rules: &Rules, rule: usize) -> usize {
        let timer =
            || rules.timers.iter().find(|timer| timer.rule == rule).map_or(0, |timer| self.machines[timer.slot]);
        rules.rules[rule].trigger.map_or_else(timer, |trigger| self.machine_of_trigger(trigger))
    }

    /// The slots of a state machine that rules write.
    pub(super) fn written_in(&self, machine: usize) -> impl Iterator<Item = usize> {
        (0..self.is_written.len()).filter(move |&slot| self.is_written[slot] && self.machines[slot] == machine)
    }

    /// Whether `start` is the only state that [`Self::is_home`] accepts.
    pub(crate) fn is_exact(&self, rules: &Rules, start: &[Code]) -> bool {
        !self.is_kept.contains(&false)
            && !start.contains(&specline_rules::code::UNKNOWN)
            && rules.next_due(start).is_none()
    }

    /// Whether `state` counts as being back at `start`. A timer that runs in both may have a different time left.
    pub(crate) fn is_home(&self, rules: &Rules, state: &[Code], start: &[Code]) -> bool {
        let is_free = |slot: usize| match rules.names.slots[slot].kind {
            SlotKind::Timer => is_value(start[slot]) && is_value(state[slot]),
            _ => !self.is_kept[slot],
        };
        (0..state.len())
            .all(|slot| state[slot] == start[slot] || start[slot] == specline_rules::code::UNKNOWN || is_free(slot))
    }
}
