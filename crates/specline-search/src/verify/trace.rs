//! Works out the lines of a script that lead to a finding.

use itertools::Itertools;

use super::{Finding, RawFinding, Search};

impl Search<'_> {
    /// The path by which a state was first reached. Each move is given as a line, with the rules that it makes fire.
    pub(super) fn trace(&mut self, state: u32) -> Vec<(String, Vec<usize>)> {
        let way = std::iter::successors(Some(state), |&child| {
            Some(self.parents[child as usize]).filter(|&parent| parent != child)
        })
        .collect_vec();
        way.into_iter()
            .rev()
            .tuple_windows()
            .filter_map(|(from, to)| (0..self.alphabet.len()).find_map(|rank| self.replay(from, rank, Some(to))))
            .collect()
    }

    /// Makes a move again, and returns its line and the rules that fire. Returns `None` if it is impossible in `from`,
    /// or cannot lead to `to`.
    fn replay(&mut self, from: u32, rank: usize, to: Option<u32>) -> Option<(String, Vec<usize>)> {
        self.states.load(from, &mut self.reaction.state);
        let chosen = self.alphabet.nth(rank, self.rules, &self.reaction.state)?;
        let mut found = None;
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
        let home = self.states.get(0);
        let state = self.states.get(state);
        let state = (0..home.len())
            .filter(|&slot| home[slot] != state[slot])
            .map(|slot| rules.names.fact(slot, state[slot]))
            .collect();
        Finding { kind, problem, names, trace: trace.into_iter().map(named).collect(), state }
    }
}
