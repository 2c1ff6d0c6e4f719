//! Findings that need every state to be known: dead ends, and rules that never fire.

use specline_source::{Diagnostic, Topic};

use super::{FindingKind, RawFinding, Search};
use crate::obstacle::obstacle;
use crate::rehearsal::SlotUsage;

impl Search<'_> {
    fn successors(&self, state: usize) -> &[u32] {
        &self.targets[state.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[state] as usize]
    }

    /// For each state, whether some path leads from it to home.
    fn leads_home(&self) -> Vec<bool> {
        let slot_usage = SlotUsage::new(self.rules);
        let mut state = self.reaction.state.clone();
        let mut is_home = |number: usize| {
            self.states.load(number as u32, &mut state);
            slot_usage.is_home(self.rules, &state, &slot_usage.home)
        };
        let mut leads: Vec<bool> = vec![false; self.states.len()];
        // Most states have a transition to an earlier state that leads home. One pass forwards settles those, so only
        // the transitions of the rest have to be reversed.
        let mut unsure = vec![];
        for number in 0..leads.len() {
            leads[number] = self.successors(number).iter().any(|&next| leads[next as usize]) || is_home(number);
            if !leads[number] {
                unsure.push(number as u32);
            }
        }
        // The reversed transitions of the states that are still unsure, as (to, from).
        let mut sources = vec![];
        let mut waiting = vec![];
        for &number in unsure.iter().rev() {
            let successors = self.successors(number as usize);
            if successors.iter().any(|&next| leads[next as usize]) {
                leads[number as usize] = true;
                waiting.push(number);
            } else {
                sources.extend(successors.iter().map(|&next| (next, number)));
            }
        }
        sources.sort_unstable();
        while let Some(reached) = waiting.pop() {
            let first = sources.partition_point(|&(next, _)| next < reached);
            for &(_, number) in sources[first..].iter().take_while(|&&(next, _)| next == reached) {
                if !leads[number as usize] {
                    leads[number as usize] = true;
                    waiting.push(number);
                }
            }
        }
        leads
    }

    pub(super) fn find_dead_end(&mut self) {
        let leads = self.leads_home();
        let Some(first) = leads.iter().position(|leads| !leads) else { return };
        let count = leads.iter().filter(|leads| !**leads).count();
        let rules = self.rules;
        let fired = self.trace(first as u32).pop().map(|(_, fired)| fired).unwrap_or_default();
        let others = if count > 1 { format!(", nor from {} more", count - 1) } else { String::new() };
        let message = if self.successors(first).is_empty() {
            format!("a dead end: nothing changes this state, so nothing leads home from it{others}")
        } else {
            format!("a dead end: nothing leads home from this state{others}")
        };
        let span = &rules.rules[fired.first().copied().unwrap_or(0)].heading.span;
        let names = fired.iter().map(|&rule| rules.rules[rule].heading.name.clone()).collect();
        let problem = Diagnostic::error(Topic::Meaning, span, message);
        self.raw_findings.push(RawFinding {
            kind: FindingKind::DeadEnd,
            problem,
            names,
            state: first as u32,
            last: None,
        });
    }

    pub(super) fn find_idle_rules(&mut self) {
        for (index, rule) in self.rules.rules.iter().enumerate() {
            if !self.has_fired[index] && rule.trigger.is_none_or(|trigger| self.alphabet.has(trigger)) {
                let found = obstacle(self.rules, index, &self.states, self.alphabet);
                let name = &rule.heading.name;
                let problem = Diagnostic::error(
                    Topic::Meaning,
                    &found.span,
                    format!("the rule `{name}` can never fire: {}", found.why),
                );
                self.raw_findings.push(RawFinding {
                    kind: FindingKind::NeverFires,
                    problem,
                    names: vec![name.clone()],
                    state: found.nearest,
                    last: None,
                });
            }
        }
    }
}
