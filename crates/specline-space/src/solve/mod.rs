//! Finds single cases without counting them. If there is no case, finds the conditions that cause this.

mod search;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::search::Search;
use crate::Cursor;
use crate::diagram::{Compiler, Diagram, PartId};
use crate::int::Int;
use crate::layout::Pos;
use crate::logic::{ExprId, Ranges, TRUE};
use crate::rules::{OutOfSteps, Rules};

/// Solves the rules as constraints on picks.
///
/// There is no constraint that the slots of a plain set differ. The set need only be no longer than the number of
/// values that a slot has. [`Solver::finish`] can then replace each repeated slot with an unused value.
#[derive(Debug)]
pub(crate) struct Solver {
    pub(crate) rules: Rules,
    pub(crate) search: Search,
    /// For each plain set, in order of position, the part of `diagram` that lists the values of one slot.
    slot_values: Vec<(Pos, PartId)>,
    diagram: Diagram,
}

impl Solver {
    pub(crate) fn new(mut rules: Rules) -> Solver {
        let layout = rules.logic.layout.clone();
        let mut compiler = None;
        let mut slot_values = Vec::new();
        for set in 0..layout.len() {
            if rules.is_plain_set(set) {
                match compiler.get_or_insert_with(|| Compiler::new(rules.clone())).whole(set + 1) {
                    Ok(values) => slot_values.push((set, values)),
                    Err(_) => rules.enter(set),
                }
            }
        }
        let diagram = compiler.map_or_else(Diagram::new, |compiler| compiler.diagram);

        let mut guards = rules.guards.iter().copied().enumerate().filter(|(_, guard)| *guard != TRUE).collect_vec();
        for &(set, values) in &slot_values {
            let fits = |&pick: &usize| layout.length(set, pick) <= diagram.count(values).index();
            let fitting = Int::from((0..layout.size(set).index()).take_while(fits).count());
            guards.push((set, rules.logic.is_in(set, &Ranges::span(Int::ZERO, fitting.previous()))));
        }
        let mut search = Search::new(layout.len());
        let logic = &mut rules.logic;
        for (pos, guard) in guards {
            let held = logic.held(pos, 0);
            for part in logic.conjuncts(&guard).to_vec() {
                let constraint = logic.implies(held, part);
                search.add(logic, constraint, None);
            }
        }
        for (index, condition) in rules.conditions.iter().enumerate() {
            for &part in logic.conjuncts(condition) {
                search.add(logic, part, Some(index));
            }
        }
        Solver { rules, search, slot_values, diagram }
    }

    /// See [`Search::solve`].
    pub(crate) fn solve(&mut self, demands: &[ExprId], sound: bool) -> Result<bool, OutOfSteps> {
        self.search.solve(&self.rules.logic, demands, sound)
    }

    /// Solves from scratch, under the guards and only these conditions, whose indexes must ascend.
    pub(crate) fn solve_under(&mut self, conditions: &[usize], demands: &[ExprId]) -> Result<bool, OutOfSteps> {
        for constraint in &mut self.search.constraints {
            constraint.enabled = constraint.condition.is_none_or(|index| conditions.binary_search(&index).is_ok());
        }
        let outcome = self.solve(demands, false);
        for constraint in &mut self.search.constraints {
            constraint.enabled = true;
        }
        outcome
    }

    /// A minimal set of conditions that rules out `demands`. All the conditions together must rule them out.
    ///
    /// If a search runs out of steps, `otherwise` is asked whether those conditions allow the demands.
    pub(crate) fn blame(
        &mut self,
        demands: &[ExprId],
        otherwise: impl Fn(&[usize], OutOfSteps) -> Result<bool, OutOfSteps>,
    ) -> Result<Vec<usize>, OutOfSteps> {
        let mut suspects = (0..self.rules.conditions.len()).collect_vec();
        let start = self.search.steps;
        if let Ok(false) = self.solve_under(&suspects, demands) {
            let used = self.search.constraints.iter().filter(|constraint| constraint.blamed > start);
            suspects = used.filter_map(|constraint| constraint.condition).dedup().collect();
        }
        for index in (0..suspects.len()).rev() {
            let spared = suspects.remove(index);
            if self.solve_under(&suspects, demands).or_else(|out_of_steps| otherwise(&suspects, out_of_steps))? {
                suspects.insert(index, spared);
            }
        }
        Ok(suspects)
    }

    /// Turns the picks that were found into a case in normal form. The case still holds every value that they held.
    pub(crate) fn finish(&mut self) -> &[Int] {
        self.finish_under(0);
        &self.search.picks
    }

    /// Does the work of [`Self::finish`] for one subtree, which must be held.
    pub(crate) fn finish_under(&mut self, top: Pos) {
        let layout = &self.rules.logic.layout;
        let picks = &mut self.search.picks;
        for set in layout.clear_unheld(top, picks) {
            let Ok(place) = self.slot_values.binary_search_by_key(&set, |(set, _)| *set) else { continue };
            if layout.sort_set(set, picks) {
                continue;
            }
            let held = layout.held_slots(set, picks);
            let stride = layout.stride(set);
            let mut used = FxHashSet::default();
            let repeats = held.chunks_mut(stride).filter(|slot| !used.insert(slot.to_vec())).collect_vec();
            let Some(mut values) = Cursor::new(&self.diagram, layout, self.slot_values[place].1, &Int::ZERO) else {
                continue;
            };
            for slot in repeats {
                loop {
                    for (pick, pos) in slot.iter_mut().zip(set + 1..) {
                        *pick = values.point().get(layout.id(pos));
                    }
                    if values.advance().is_none() || !used.contains(slot) {
                        break;
                    }
                }
            }
            layout.sort_set(set, picks);
        }
    }
}
