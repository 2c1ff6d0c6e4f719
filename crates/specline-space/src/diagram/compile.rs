//! Builds the diagram. It decides one node, simplifies the rules, splits what remains into independent components, and
//! recurses. Each component's result is cached.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::branching::{segments, survey};
use super::components::{Component, Item, holder, last_read, open, split};
use super::{Diagram, EMPTY, Part, PartId, Slots, UNIT, subsets};
use crate::deeper;
use crate::int::Int;
use crate::layout::{Layout, Pos};
use crate::logic::{ExprId, FALSE, TRUE};
use crate::rules::{OutOfSteps, Rules};
use crate::tree::Kind;

/// Linked rules that read at most this many combinations of values are always counted, at no charge to the budget.
const ALWAYS_COUNTED: u64 = 10_000_000;
/// The steps allowed for all other rules together.
const BUDGET: u64 = 30_000_000;
/// The extra steps allowed for each expression and each node.
const BUDGET_PER_ITEM: u64 = 200;
/// What one branch costs in steps, in addition to the size of its rule.
const BRANCH_STEPS: u64 = 30;
/// What it costs in steps to cache a component.
const COMPONENT_STEPS: u64 = 150;

pub(crate) struct Compiler {
    pub(crate) diagram: Diagram,
    rules: Rules,
    layout: Arc<Layout>,
    wholes: Vec<Option<PartId>>,
    bodies: Vec<Option<PartId>>,
    components: FxHashMap<Component, PartId>,
    /// For each list, keyed by its first slot, the last length that was counted and its count. Lengths are asked for in
    /// ascending order, so each count continues from the one before.
    slot_counts: FxHashMap<(PartId, bool), (usize, Int)>,
    /// The nodes that have been counted free of charge. Each node is free only once, or the work would have no bound.
    counted_free: Vec<bool>,
    steps_left: u64,
}

#[derive(Clone, Copy)]
struct Mode {
    /// Cases must come in lexicographic order, because the slots of a set are sorted by it.
    lexicographic: bool,
    free_of_charge: bool,
}

impl Compiler {
    pub(crate) fn new(rules: Rules) -> Compiler {
        let layout = Arc::clone(&rules.logic.layout);
        Compiler {
            diagram: Diagram::new(),
            wholes: vec![None; layout.len()],
            bodies: vec![None; layout.len()],
            components: FxHashMap::default(),
            slot_counts: FxHashMap::default(),
            counted_free: vec![false; layout.len()],
            steps_left: BUDGET + BUDGET_PER_ITEM * (rules.logic.len() + layout.len()) as u64,
            rules,
            layout,
        }
    }

    /// The cases that meet the guards and the conditions.
    pub(crate) fn cases(mut self) -> Result<(Diagram, PartId), OutOfSteps> {
        let rule = self.rules.logic.all(self.rules.conditions.iter().copied());
        let root = self.conjunction(&[Item::Whole(0)], rule, Mode { lexicographic: false, free_of_charge: false })?;
        Ok((self.diagram, root))
    }

    /// The values of a subtree that meet its guards.
    pub(crate) fn whole(&mut self, pos: Pos) -> Result<PartId, OutOfSteps> {
        if let Some(part) = self.wholes[pos] {
            return Ok(part);
        }
        let part = match self.rules.guards[pos] {
            TRUE => self.body(pos)?,
            guard => {
                let lexicographic = self.layout.gates(pos).any(|gate| self.rules.is_plain_set(gate.pos));
                self.conjunction(&[Item::Body(pos)], guard, Mode { lexicographic, free_of_charge: false })?
            }
        };
        self.wholes[pos] = Some(part);
        Ok(part)
    }

    /// Like `whole`, but ignores the node's guard if that is too costly to count. The node's children must be done
    /// already.
    pub(crate) fn whole_or_more(&mut self, pos: Pos) -> PartId {
        let part = self.whole(pos).or_else(|_| self.body(pos)).unwrap_or(EMPTY);
        self.wholes[pos] = Some(part);
        part
    }

    /// The values of a subtree that meet the guards below its root.
    fn body(&mut self, pos: Pos) -> Result<PartId, OutOfSteps> {
        if let Some(part) = self.bodies[pos] {
            return Ok(part);
        }
        let layout = Arc::clone(&self.layout);
        let part = deeper(|| match layout.kind(pos) {
            Kind::Leaf if *layout.size(pos) == Int::ONE => Ok(UNIT),
            Kind::Leaf => Ok(self.diagram.decide(pos, vec![(Int::ZERO, layout.last_pick(pos), UNIT)])),
            Kind::Product => {
                let parts = layout.children(pos).map(|child| self.whole(child)).collect::<Result<_, _>>()?;
                Ok(self.diagram.all(parts))
            }
            Kind::Choice | Kind::List { .. } => {
                let mut options = Vec::new();
                for pick in 0..layout.size(pos).index() {
                    let below = self.below(pos, pick, TRUE).first().map_or(Ok(UNIT), |&item| self.unread(item))?;
                    options.push((pick.into(), pick.into(), below));
                }
                Ok(self.diagram.decide(pos, options))
            }
        })?;
        self.bodies[pos] = Some(part);
        Ok(part)
    }

    /// The items inside a choice or list that has this pick. The slots after the last one that `rule` reads form one
    /// item.
    fn below(&self, pos: Pos, pick: usize, rule: ExprId) -> Vec<Item> {
        let layout = &self.layout;
        if matches!(layout.kind(pos), Kind::Choice) {
            return vec![Item::Whole(layout.child(pos, pick))];
        }
        let to = layout.length(pos, pick);
        let last = last_read(&self.rules.logic, rule, pos + 1, layout.end(pos));
        let from = last.map_or(0, |last| to.min((last - pos - 1) / layout.stride(pos) + 1));
        let rest = (from < to).then(|| Item::Slots { start: layout.child(pos, from), list: pos, from, to });
        layout.children(pos).take(from).map(Item::Whole).chain(rest).collect()
    }

    /// The part for an item that no rule from outside reads.
    fn unread(&mut self, item: Item) -> Result<PartId, OutOfSteps> {
        match item {
            Item::Whole(pos) => self.whole(pos),
            Item::Body(pos) => self.body(pos),
            Item::Slots { list, from, to, .. } => {
                let first = self.whole(list + 1)?;
                let ascending = to > 1 && self.rules.is_plain_set(list);
                let count = self.count_slots(first, to - from, ascending);
                let slots = Slots { first, stride: self.layout.stride(list), from, to, ascending };
                Ok(if to == 1 { first } else { self.diagram.add(Part::Slots(slots), count) })
            }
        }
    }

    fn count_slots(&mut self, first: PartId, slots: usize, ascending: bool) -> Int {
        let each = self.diagram.count(first);
        let earlier = self.slot_counts.remove(&(first, ascending)).filter(|(done, _)| *done <= slots);
        let (done, count) = earlier.unwrap_or((0, Int::ONE));
        let grow = |count, taken| if ascending { subsets::one_more(&count, each, taken) } else { &count * each };
        let count = (done..slots).fold(count, grow);
        self.slot_counts.insert((first, ascending), (slots, count.clone()));
        count
    }

    /// The part for the values of `items` that meet `rule`.
    fn conjunction(&mut self, items: &[Item], rule: ExprId, mode: Mode) -> Result<PartId, OutOfSteps> {
        let opened = open(&mut self.rules, items, rule);
        if opened.rule == FALSE {
            return Ok(EMPTY);
        }
        let mut parts = Vec::new();
        let mut out_of_steps = None;
        for component in split(&mut self.rules.logic, opened, mode.lexicographic) {
            match self.component(component, mode) {
                Ok(EMPTY) => return Ok(EMPTY),
                Ok(part) => parts.push(part),
                // Keep going: if another component has no case, the answer is known after all.
                Err(error) => out_of_steps = out_of_steps.or(Some(error)),
            }
        }
        out_of_steps.map_or_else(|| Ok(self.diagram.all(parts)), Err)
    }

    fn component(&mut self, component: Component, mode: Mode) -> Result<PartId, OutOfSteps> {
        if component.rule == TRUE {
            return self.unread(component.items[0]);
        }
        if let Some(&part) = self.components.get(&component) {
            return Ok(part);
        }
        let part = deeper(|| self.branch(&component, mode)).map_err(|OutOfSteps(mut reads)| {
            reads.extend(self.rules.logic.reads(component.rule));
            reads.sort_unstable();
            reads.dedup();
            OutOfSteps(reads)
        })?;
        self.components.insert(component, part);
        Ok(part)
    }

    fn branch(&mut self, Component { items, rule }: &Component, mut mode: Mode) -> Result<PartId, OutOfSteps> {
        let survey = survey(&self.rules.logic, *rule);
        mode.free_of_charge =
            survey.combinations <= ALWAYS_COUNTED && (mode.free_of_charge || self.claim_free_count(*rule));
        let index = if mode.lexicographic { 0 } else { holder(items, survey.best) };
        let at = items[index].start();
        let steps = if mode.free_of_charge { 0 } else { BRANCH_STEPS + survey.atoms + items.len() as u64 };
        self.steps_left = self.steps_left.saturating_sub(if mode.free_of_charge { 0 } else { COMPONENT_STEPS });
        let is_leaf = matches!(self.layout.kind(at), Kind::Leaf);

        let mut options = Vec::new();
        let mut waiting = segments(&self.rules.logic, *rule, at);
        waiting.reverse();
        while let Some((low, high)) = waiting.pop() {
            self.steps_left = self.steps_left.checked_sub(steps).ok_or(OutOfSteps(Vec::new()))?;
            let rest = self.rules.logic.restrict(*rule, at, &low, &high);
            if rest == FALSE {
                continue;
            }
            if low < high && (!is_leaf || self.rules.logic.reads(rest).binary_search(&at).is_ok()) {
                let middle = low.midpoint(&high);
                waiting.extend([(middle.next(), high), (low, middle)]);
                continue;
            }
            let below = if is_leaf { Vec::new() } else { self.below(at, low.index(), rest) };
            let next = self.conjunction(&[&items[..index], &below, &items[index + 1..]].concat(), rest, mode)?;
            options.push((low, high, next));
        }
        Ok(self.diagram.decide(at, options))
    }

    /// Marks the nodes that the rule reads as counted free of charge. Returns whether any of them was not yet marked.
    fn claim_free_count(&mut self, rule: ExprId) -> bool {
        let mut is_any_new = false;
        for &pos in self.rules.logic.reads(rule) {
            is_any_new |= !self.counted_free[pos];
            self.counted_free[pos] = true;
        }
        is_any_new
    }
}
