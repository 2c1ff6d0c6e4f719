//! Tells the way to a finding as lines of a script.

use itertools::Itertools;

use super::{Finding, RawFinding, Search};

impl Search<'_> {
    /// The first way by which a state was reached: each move as a line, with the rules that fire.
    pub(super) fn trace(&mut self, state: u32) -> Vec<(String, Vec<usize>)> {
        let way =
            std::iter::successors(Some(state), |&own| Some(self.parents[own as usize]).filter(|&parent| parent != own))
                .collect_vec();
        way.into_iter()
            .rev()
            .tuple_windows()
            .filter_map(|(from, to)| (0..self.alphabet.len()).find_map(|rank| self.replay(from, rank, Some(to))))
            .collect()
    }

    /// A move from a state, if it can be made and can lead to `to`.
    fn replay(&mut self, from: u32, rank: usize, to: Option<u32>) -> Option<(String, Vec<usize>)> {
        self.states.load(from, &mut self.reaction.state);
        let (chosen, mut found) = (self.alphabet.nth(rank, self.rules, &self.reaction.state)?, None);
        loop {
            self.alphabet.make(chosen, &mut self.reaction);
            if found.is_none() && to.is_none_or(|to| self.states.insert_after(from, &self.reaction).0 == to) {
                found = Some((
                    self.alphabet.text(self.rules, chosen),
                    self.reaction.fired.iter().copied().unique().collect(),
                ));
            }
            if !self.reaction.undo() {
                return found;
            }
        }
    }

    pub(super) fn finding(&mut self, RawFinding { kind, problem, names, state, last }: RawFinding) -> Finding {
        let rules = self.rules;
        let mut trace = self.trace(state);
        trace.extend(last.and_then(|rank| self.replay(state, rank, None)));
        let named = |(line, fired): (String, Vec<usize>)| {
            (line, fired.into_iter().map(|rule| rules.rules[rule].heading.name.clone()).collect())
        };
        let (home, state) = (self.states.get(0), self.states.get(state));
        let state = (0..home.len())
            .filter(|&slot| home[slot] != state[slot])
            .map(|slot| rules.names.fact(slot, state[slot]))
            .collect();
        Finding { kind, problem, names, trace: trace.into_iter().map(named).collect(), state }
    }
}
