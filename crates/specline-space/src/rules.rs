//! Everything that a case must satisfy beyond the tree's shape: conditions, guards, and the order within sets.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use crate::int::Int;
use crate::layout::{Layout, Pos};
use crate::logic::{ExprId, FALSE, Logic, TRUE};
use crate::{Formula, NodeId, SpaceError};

#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub(crate) logic: Logic,
    pub(crate) conditions: Vec<ExprId>,
    /// For each node, an expression that must be true whenever the node is held. It reads only inside the node.
    pub(crate) guards: Vec<ExprId>,
    /// For each list of several slots, whether a rule from outside a slot reads inside it. The slots are then not
    /// interchangeable. If such a list is a set, its guard states explicitly that its slots ascend.
    pub(crate) entered: Vec<bool>,
}

/// The budget of steps ran out while working on these nodes.
#[derive(Clone, Debug)]
pub(crate) struct OutOfSteps(pub(crate) Vec<Pos>);

impl Rules {
    pub(crate) fn new(layout: &Arc<Layout>, guards: &[(NodeId, Formula)], conditions: &[Formula]) -> Rules {
        let mut rules = Rules {
            logic: Logic::new(Arc::clone(layout)),
            conditions: Vec::new(),
            guards: (0..layout.len()).map(|pos| if layout.size(pos).is_zero() { FALSE } else { TRUE }).collect(),
            entered: vec![false; layout.len()],
        };
        for (node, formula) in guards {
            if let Some(pos) = layout.pos(*node) {
                let guard = rules.logic.lower(formula, pos);
                rules.add_guard(pos, guard);
            }
        }
        for condition in conditions {
            rules.add_condition(condition);
        }
        rules
    }

    pub(crate) fn add_condition(&mut self, formula: &Formula) {
        let condition = self.logic.lower(formula, 0);
        self.conditions.push(condition);
        self.enter_lists(condition, 0);
    }

    /// Treats the slots of this list as read from outside.
    pub(crate) fn enter(&mut self, list: Pos) {
        if !std::mem::replace(&mut self.entered[list], true) && self.logic.layout.is_set(list) {
            let ascending = self.logic.ascending(list);
            self.add_guard(list, ascending);
        }
    }

    /// Whether the node is a set whose slots no rule tells apart.
    pub(crate) fn is_plain_set(&self, pos: Pos) -> bool {
        self.logic.layout.is_set(pos) && !self.entered[pos]
    }

    /// Whether picks in normal form meet every guard and condition.
    pub(crate) fn allow(&self, picks: &[Int]) -> bool {
        let layout = &self.logic.layout;
        let is_true = |rule: ExprId| self.logic.is_true(rule, &|pos| picks[pos].clone());
        let is_held = |pos| layout.holds(pos, |above| picks[above].clamped());
        self.conditions.iter().all(|&condition| is_true(condition))
            && self.guards.iter().enumerate().all(|(pos, &guard)| guard == TRUE || is_true(guard) || !is_held(pos))
    }

    pub(crate) fn error(&self, OutOfSteps(reads): &OutOfSteps) -> SpaceError {
        let layout = &self.logic.layout;
        let reads = reads.iter().copied().sorted_unstable().dedup().collect_vec();
        let involved = |&rule: &ExprId| self.logic.reads(rule).iter().any(|pos| reads.binary_search(pos).is_ok());
        SpaceError::TooCostly {
            conditions: self.conditions.iter().positions(involved).collect(),
            nodes: reads.iter().sorted_by_key(|&&pos| Reverse(layout.size(pos))).map(|&pos| layout.id(pos)).collect(),
        }
    }

    fn add_guard(&mut self, pos: Pos, guard: ExprId) {
        self.guards[pos] = self.logic.all([self.guards[pos], guard]);
        self.enter_lists(guard, pos);
    }

    /// Calls [`Self::enter`] for each list, at or under `top`, whose slots the rule reads.
    fn enter_lists(&mut self, rule: ExprId, top: Pos) {
        let layout = &self.logic.layout;
        let above = |&pos: &Pos| layout.gates(pos).map(|gate| gate.pos).take_while(|&gate| gate >= top);
        let lists = self.logic.reads(rule).iter().flat_map(above).filter(|&pos| layout.slots(pos) > 1).collect_vec();
        for list in lists {
            self.enter(list);
        }
    }
}
