//! A state diagram of the rules. To stay readable, it shows only the values of the slot that the most rules use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use specline_rules::code::Code;
use specline_rules::rules::{Rule, Rules, SlotKind};

use crate::sequences::graph::StateGraph;

/// A slot with more values than this is not drawn.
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
    /// The slot that is drawn. The first search that finds a suitable one decides it.
    slot: Option<usize>,
    /// The slot's code in each of `states`.
    codes: Vec<Code>,
}

impl Diagram {
    /// Adds the states and transitions that a search has explored.
    pub(super) fn add(&mut self, graph: &StateGraph<'_>) {
        let rules = graph.rules;
        let values = |slot: usize| (0..graph.explored_count()).map(move |state| graph.states.get(state)[slot]);
        let fits = |&slot: &usize| (2..=MOST_SHOWN).contains(&values(slot).collect::<BTreeSet<_>>().len());
        let shown = (0..rules.names.slots.len())
            .rev()
            .filter(|&slot| rules.names.slots[slot].kind != SlotKind::Timer)
            .filter(fits);
        self.slot = self.slot.or_else(|| shown.max_by_key(|&slot| weight(rules, slot)));
        self.subject = self.slot.map_or("any state".into(), |slot| rules.names.slots[slot].name.clone());
        let mut state_of = |code: Code| {
            if let Some(index) = self.codes.iter().position(|&known| known == code) {
                return index;
            }
            self.states.push(match self.slot {
                Some(slot) => rules.names.codes.text(rules.names.slots[slot].ty, code),
                None => self.subject.clone(),
            });
            self.codes.push(code);
            self.codes.len() - 1
        };
        let states: Vec<usize> = match self.slot {
            Some(slot) => values(slot).map(&mut state_of).collect(),
            None => vec![state_of(0); graph.explored_count() as usize],
        };
        let edges = (0..graph.explored_count()).flat_map(|from| graph.edges(from).iter().map(move |edge| (from, edge)));
        let seen: BTreeSet<_> =
            edges.map(|(from, edge)| (states[from as usize], states[edge.to as usize], edge.fired)).collect();
        for (from, to, fired) in seen {
            // A transition between two states is labelled only with the rules that write the slot.
            let writes_slot =
                |rule: &&Arc<Rule>| rule.assignments.iter().any(|assignment| Some(assignment.slot) == self.slot);
            let fired = graph.firings[fired as usize].iter().map(|&rule| &rules.rules[rule]);
            let shown = fired.filter(|rule| from == to || writes_slot(rule));
            let mut names: BTreeSet<String> = shown.map(|rule| rule.heading.name.clone()).collect();
            if names.is_empty() && from != to {
                names.insert("SET".into());
            }
            if !names.is_empty() {
                self.transitions.entry((from, to)).or_default().append(&mut names);
            }
        }
    }
}

/// How many guards read a slot, plus how many rules write it.
fn weight(rules: &Rules, slot: usize) -> usize {
    let read =
        rules.rules.iter().filter(|rule| rule.guard.variables().any(|variable| variable.slot() == Some(slot))).count();
    read + rules.rules.iter().filter(|rule| rule.assignments.iter().any(|assignment| assignment.slot == slot)).count()
}
