//! Which parts of the state belong together, and which of them a case must leave as it found them.

use rustc_hash::FxHashSet;
use specline_rules::code::{Code, is_value};
use specline_rules::rules::{Rules, SlotKind};

/// Which slots each trigger has to do with.
pub(crate) struct SlotUsage {
    pub home: Vec<Code>,
    /// For each slot, a number that it shares with all that rules link it to.
    pub groups: Vec<usize>,
    /// The slots that a case has to leave as it found them.
    pub is_kept: Vec<bool>,
    pub is_written: Vec<bool>,
}

impl SlotUsage {
    pub(crate) fn new(rules: &Rules) -> Self {
        let slots = rules.names.slots.len();
        let mut groups = crate::classes::DisjointSets::new(slots + rules.names.triggers.len());
        for (index, rule) in rules.rules.iter().enumerate() {
            let timer = rules.timers.iter().filter(|timer| timer.rule == index).map(|timer| timer.slot);
            groups.join(rules.slots_of(index).chain(timer).chain(rule.trigger.map(|trigger| slots + trigger)));
        }
        for (index, trigger) in rules.names.triggers.iter().enumerate() {
            groups.join(trigger.default_slots().chain([slots + index]));
        }
        let read: FxHashSet<usize> =
            rules.rules.iter().flat_map(|rule| rule.variables()).filter_map(|own| own.slot()).collect();
        let assignments = || rules.rules.iter().flat_map(|rule| &rule.assignments);
        let is_loose = |slot: usize| {
            rules.names.slots[slot].kind == SlotKind::Variable
                || assignments().any(|own| own.slot == slot && own.value.is_none())
        };
        Self {
            home: rules.home(),
            groups: (0..slots + rules.names.triggers.len()).map(|own| groups.find(own)).collect(),
            is_kept: (0..slots).map(|slot| read.contains(&slot) || !is_loose(slot)).collect(),
            is_written: (0..slots).map(|slot| rules.is_written(slot)).collect(),
        }
    }

    pub(crate) fn machine_of_trigger(&self, trigger: usize) -> usize {
        self.groups[self.is_kept.len() + trigger]
    }

    pub(crate) fn machine_of_rule(&self, rules: &Rules, rule: usize) -> usize {
        let timer = || rules.timers.iter().find(|timer| timer.rule == rule).map_or(0, |timer| self.groups[timer.slot]);
        rules.rules[rule].trigger.map_or_else(timer, |trigger| self.machine_of_trigger(trigger))
    }

    pub(super) fn written_in(&self, group: usize) -> impl Iterator<Item = usize> {
        (0..self.is_written.len()).filter(move |&slot| self.is_written[slot] && self.groups[slot] == group)
    }

    /// Whether only `start` itself is as good as `start`.
    pub(crate) fn is_exact(&self, rules: &Rules, start: &[Code]) -> bool {
        !self.is_kept.contains(&false)
            && !start.contains(&specline_rules::code::UNKNOWN)
            && rules.next_due(start).is_none()
    }

    /// Whether a state is as good as `start`. A timer that always runs need not be at the same point.
    pub(crate) fn is_home(&self, rules: &Rules, state: &[Code], start: &[Code]) -> bool {
        let is_free = |slot: usize| match rules.names.slots[slot].kind {
            SlotKind::Timer => is_value(start[slot]) && is_value(state[slot]),
            _ => !self.is_kept[slot],
        };
        (0..state.len())
            .all(|slot| state[slot] == start[slot] || start[slot] == specline_rules::code::UNKNOWN || is_free(slot))
    }
}
