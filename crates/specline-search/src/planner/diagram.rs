//! The state machine, as far as a picture can show it: the values of the one slot that the rules turn on most.

use std::collections::{BTreeMap, BTreeSet};

use specline_rules::code::Code;
use specline_rules::rules::{Rules, SlotKind};

use crate::sequences::graph::StateGraph;

/// A slot with more values than this makes no picture.
const MOST_SHOWN: usize = 24;

/// A state machine to draw.
#[derive(Clone, Debug, Default)]
pub struct Diagram {
    /// The attribute or variable whose values its states are.
    pub subject: String,
    /// Its states, the first of which is home.
    pub states: Vec<String>,
    /// The rules that lead from one state to another, or to the same.
    pub transitions: BTreeMap<(usize, usize), BTreeSet<String>>,
    slot: Option<usize>,
    codes: Vec<Code>,
}

impl Diagram {
    pub(super) fn add(&mut self, graph: &StateGraph<'_>) {
        let (rules, values) =
            (graph.rules, |slot: usize| (0..graph.explored_count()).map(move |state| graph.states.get(state)[slot]));
        let fits = |&slot: &usize| (2..=MOST_SHOWN).contains(&values(slot).collect::<BTreeSet<_>>().len());
        let shown = (0..rules.names.slots.len())
            .rev()
            .filter(|&slot| rules.names.slots[slot].kind != SlotKind::Timer)
            .filter(fits);
        self.slot = self.slot.or_else(|| shown.max_by_key(|&slot| weight(rules, slot)));
        self.subject = self.slot.map_or("any state".into(), |slot| rules.names.slots[slot].name.clone());
        let mut state_of = |code: Code| {
            self.codes.iter().position(|&own| own == code).unwrap_or_else(|| {
                self.states.push(
                    self.slot
                        .map_or(self.subject.clone(), |slot| rules.names.codes.text(rules.names.slots[slot].ty, code)),
                );
                self.codes.push(code);
                self.codes.len() - 1
            })
        };
        let states: Vec<usize> = match self.slot {
            Some(slot) => values(slot).map(&mut state_of).collect(),
            None => vec![state_of(0); graph.explored_count() as usize],
        };
        let edges = (0..graph.explored_count()).flat_map(|from| graph.edges(from).iter().map(move |edge| (from, edge)));
        let seen: BTreeSet<_> =
            edges.map(|(from, edge)| (states[from as usize], states[edge.to as usize], edge.fired)).collect();
        for (from, to, fired) in seen {
            let rules_that = |moves: bool| {
                let is_mover =
                    |rule: &&usize| rules.rules[**rule].assignments.iter().any(|own| Some(own.slot) == self.slot);
                graph.firings[fired as usize]
                    .iter()
                    .filter(move |rule| !moves || is_mover(rule))
                    .map(|&rule| rules.rules[rule].heading.name.clone())
            };
            let mut names: BTreeSet<String> = rules_that(from != to).collect();
            if names.is_empty() && from != to {
                names.insert("SET".into());
            }
            if !names.is_empty() {
                self.transitions.entry((from, to)).or_default().append(&mut names);
            }
        }
    }
}

/// How much the rules turn on a slot.
fn weight(rules: &Rules, slot: usize) -> usize {
    let read =
        rules.rules.iter().filter(|rule| rule.guard.variables().any(|variable| variable.slot() == Some(slot))).count();
    read + rules.rules.iter().filter(|rule| rule.assignments.iter().any(|own| own.slot == slot)).count()
}
