//! Splits large sets of values into the classes that the rules tell apart.
//!
//! Slots and parameters that are copied to each other, or compared with each other, form a **group**. A group's values
//! are cut into classes wherever a comparison with a constant changes its result, and at the bounds of the types that
//! they are copied to. For example, `WHEN minutes > 30` cuts `1..60` into `1..30` and `31..60`. One value of each class
//! then stands for the whole class. That is only a guess if the group is used in arithmetic or in a function.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_case::notation::expression::Relation;
use specline_rules::code::{Code, CodeSet, FunctionKind, LEAST, UNKNOWN, is_value};
use specline_rules::logic::{Guard, Operator, RuleTerm, Variable};
use specline_rules::rules::Rules;

/// A group that is stored or compared is tried with all its values if it has at most this many.
const MOST_ENUMERATED: u128 = 16;
/// The same limit for a group that is used in arithmetic or in a function.
const MOST_ENUMERATED_IF_COMPUTED: u128 = 256;

/// A union-find structure over the numbers from 0.
pub(crate) struct DisjointSets(Vec<usize>);

impl DisjointSets {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The representative of a member's set.
    pub(crate) fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Merges the sets of all these members.
    pub(crate) fn join(&mut self, members: impl IntoIterator<Item = usize>) {
        let mut first = None;
        for member in members {
            let root = self.find(member);
            self.0[root] = *first.get_or_insert(root);
        }
    }
}

/// How the rules use one group.
#[derive(Clone, Default)]
pub(crate) struct GroupUsage {
    /// The numbers that begin a class.
    pub cuts: BTreeSet<Code>,
    /// The constants that it is compared with, or that are assigned to it.
    pub constants: BTreeSet<Code>,
    /// The sets that it is tested against with `IN`, as they are written.
    pub sets: BTreeSet<String>,
    /// The lengths at and next to each constant that its `SIZE` is compared with.
    pub sizes: BTreeSet<Code>,
    /// How many slots and parameters it has.
    pub members: usize,
    /// Whether its value is stored in a slot, or appears in a reply or an event.
    pub is_kept: bool,
    /// Whether two of its members are compared.
    pub is_compared: bool,
    /// Whether it is used in arithmetic or in a function, which makes its classes only a guess.
    pub is_computed: bool,
}

/// The group of every slot and parameter, and the [`GroupUsage`] of every group.
///
/// Slots and parameters are numbered together as members: first the slots, then each trigger's parameters.
pub(crate) struct Classes {
    /// The member number of each trigger's first parameter.
    offsets: Vec<usize>,
    group_of: Vec<usize>,
    uses: Vec<GroupUsage>,
}

/// `factor * variable + offset`
struct Linear {
    variable: Option<Variable>,
    factor: i128,
    offset: i128,
}

impl Classes {
    /// Finds the classes that the rules in `variants`, or the guards in `others`, tell apart. The variants are a set of
    /// rules and its mutants, and so share one vocabulary.
    pub(crate) fn new(variants: &[&Rules], others: &[&Guard]) -> Self {
        let names = &*variants[0].names;
        let mut offsets = vec![names.slots.len()];
        for trigger in &names.triggers {
            offsets.push(offsets[offsets.len() - 1] + trigger.parameters.len());
        }
        let count = offsets[offsets.len() - 1];
        let mut survey =
            Survey { groups: DisjointSets::new(count), uses: vec![GroupUsage::default(); count], first: 0 };
        for (slot, definition) in names.slots.iter().enumerate() {
            survey.uses[slot].is_kept = true;
            survey.uses[slot].constants.extend(Some(definition.start).filter(|&start| is_value(start)));
        }
        for (index, trigger) in names.triggers.iter().enumerate() {
            survey.first = offsets[index];
            for (slot, term) in &trigger.default_effects {
                if !names.slots[*slot].is_restore_only {
                    survey.flow(term, Some(*slot), None);
                }
            }
        }
        let invariants = names.invariants.iter().map(|(_, guard)| guard);
        for guard in others.iter().copied().chain(invariants) {
            survey.guard(guard);
        }
        // Mutants share most of their rules with the original.
        let mut seen = rustc_hash::FxHashSet::default();
        for rule in
            variants.iter().flat_map(|rules| &rules.rules).filter(|rule| seen.insert(std::sync::Arc::as_ptr(rule)))
        {
            survey.first = rule.trigger.map_or(0, |trigger| offsets[trigger]);
            survey.guard(&rule.guard);
            for (slot, term) in
                rule.assignments.iter().filter_map(|assignment| Some((assignment.slot, assignment.value.as_ref()?)))
            {
                survey.flow(term, Some(slot), names.slots[slot].ranges.as_ref());
            }
            for part in rule.parts() {
                survey.flow(&part.value, None, part.ranges.as_ref());
            }
        }
        // A timer of zero length fires at once, so zero is a class of its own.
        for slot in variants[0].timers.iter().flat_map(|timer| timer.length.variables()).filter_map(Variable::slot) {
            survey.uses[slot].cuts.insert(1);
        }
        // The order of two timers' lengths decides which fires first.
        for (a, b) in variants[0].timers.iter().tuple_combinations() {
            for relation in [Relation::Lt, Relation::Le] {
                survey.comparison(&a.length, Some(relation), &b.length);
            }
        }
        let group_of: Vec<_> = (0..count).map(|member| survey.groups.find(member)).collect();
        let mut uses = vec![GroupUsage::default(); count];
        for (usage, &group) in survey.uses.into_iter().zip(&group_of) {
            uses[group].absorb(usage);
        }
        for (slot, definition) in names.slots.iter().enumerate() {
            let group = &mut uses[group_of[slot]];
            // If a group has a member with few values, each of those values is a class of its own for the other
            // members.
            let few = definition.ranges.iter().filter(|ranges| {
                (group.is_compared || group.is_computed) && ranges.count() <= MOST_ENUMERATED_IF_COMPUTED
            });
            let near: Vec<_> = few
                .flat_map(CodeSet::codes)
                .chain(group.constants.iter().copied().filter(|_| group.is_compared))
                .collect();
            group.cuts.extend(near.into_iter().flat_map(|code| [code, code.saturating_add(1)]));
        }
        Self { offsets, group_of, uses }
    }

    pub(crate) fn group_of_slot(&self, slot: usize) -> usize {
        self.group_of[slot]
    }

    pub(crate) fn group_of_parameter(&self, trigger: usize, parameter: usize) -> usize {
        self.group_of[self.offsets[trigger] + parameter]
    }

    pub(crate) fn of_parameter(&self, trigger: usize, parameter: usize) -> &GroupUsage {
        &self.uses[self.group_of_parameter(trigger, parameter)]
    }

    /// For each slot, the values that stand for all that it may hold.
    pub(crate) fn of_slots(&self, rules: &Rules) -> Vec<Vec<Code>> {
        let values = |(slot, definition): (usize, &specline_rules::rules::Slot)| {
            let usage = &self.uses[self.group_of[slot]];
            match &definition.ranges {
                Some(ranges) => {
                    let runs = ranges.spans().iter().map(|&(first, last)| [first, last, 1]).collect_vec();
                    usage.pick(&runs, false).0
                }
                None => usage.constants.iter().copied().chain([UNKNOWN]).collect(),
            }
        };
        rules.names.slots.iter().enumerate().map(values).collect()
    }
}

impl GroupUsage {
    fn absorb(&mut self, other: Self) {
        self.members += 1;
        self.cuts.extend(other.cuts);
        self.constants.extend(other.constants);
        self.sets.extend(other.sets);
        self.sizes.extend(other.sizes);
        self.is_kept |= other.is_kept;
        self.is_compared |= other.is_compared;
        self.is_computed |= other.is_computed;
    }

    /// How many values are needed besides its constants: two, so that a value can change, and one for each member if
    /// members are compared, so that all can differ.
    pub(crate) fn others(&self) -> usize {
        if self.is_compared { self.members.max(2) } else { 2 }
    }

    /// Cuts runs of numbers into classes. A run is `[first, last, step]`.
    pub(crate) fn split(&self, runs: &[[Code; 3]]) -> Vec<[Code; 3]> {
        let mut classes = vec![];
        for &[mut first, last, step] in runs {
            for &cut in self.cuts.range(first.saturating_add(1).min(last)..=last) {
                let below = (i128::from(cut) - i128::from(first) + i128::from(step) - 1) / i128::from(step);
                let next = i128::from(first) + below * i128::from(step);
                if below > 0 && next <= last.into() {
                    classes.push([first, (next - i128::from(step)) as Code, step]);
                    first = next as Code;
                }
            }
            classes.push([first, last, step]);
        }
        classes
    }

    /// Picks numbers to stand for all those in `runs`, and says whether they certainly do. With `both_ends`, it picks
    /// both ends of each class.
    pub(crate) fn pick(&self, runs: &[[Code; 3]], both_ends: bool) -> (Vec<Code>, bool) {
        let count: u128 = runs.iter().map(|&run| u128::from(length(run))).sum();
        let is_linked = self.is_compared || self.is_computed;
        if count <= MOST_ENUMERATED && (self.is_kept || is_linked)
            || count <= MOST_ENUMERATED_IF_COMPUTED && self.is_computed
        {
            return (runs.iter().flat_map(|&run| (0..length(run)).map(move |rank| nth(run, rank))).collect(), true);
        }
        let ends = |run: [Code; 3]| {
            let last = length(run) - 1;
            // The end nearer to zero is preferred, because it is easier to read in a case.
            let (near, far) = if run[0] == LEAST || run[1] < 0 { (last, 0) } else { (0, last) };
            let inner = [1.min(last), last.saturating_sub(1)].into_iter().filter(move |_| is_linked);
            let ranks = [near].into_iter().chain((both_ends || is_linked).then_some(far)).chain(inner);
            // A code near the limits of 64 bits means that the type is unbounded there, so it is no real boundary.
            let picked: Vec<_> =
                ranks.map(|rank| nth(run, rank)).filter(|code| (LEAST + 2..Code::MAX - 1).contains(code)).collect();
            if picked.is_empty() { vec![0.clamp(run[0], run[1])] } else { picked }
        };
        let is_offered = |code: &Code| {
            runs.iter().any(|run| (run[0]..=run[1]).contains(code) && code.abs_diff(run[0]) % run[2] as u64 == 0)
        };
        let constants = self.constants.iter().copied().filter(|code| self.is_kept && is_offered(code));
        let picked: BTreeSet<_> = self.split(runs).into_iter().flat_map(ends).chain(constants).collect();
        (picked.into_iter().collect(), !self.is_computed)
    }
}

/// How many numbers a run has, up to `u64::MAX`.
pub(crate) fn length([first, last, step]: [Code; 3]) -> u64 {
    (last.abs_diff(first) / step.unsigned_abs()).saturating_add(1)
}

/// The number at this index in a run.
pub(crate) fn nth([first, _, step]: [Code; 3], rank: u64) -> Code {
    (i128::from(first) + i128::from(rank) * i128::from(step)) as Code
}

/// Collects the groups and their usage in one pass over the rules.
struct Survey {
    groups: DisjointSets,
    uses: Vec<GroupUsage>,
    /// The member number of the first parameter of the current trigger.
    first: usize,
}

impl Survey {
    fn member(&self, variable: Variable) -> usize {
        match variable {
            Variable::Slot(slot) => slot,
            Variable::Sent(parameter) => self.first + parameter,
        }
    }

    fn guard(&mut self, guard: &Guard) {
        for atom in guard.atoms() {
            self.comparison(&atom.left, atom.relation, &atom.right);
        }
    }

    fn comparison(&mut self, left: &RuleTerm, relation: Option<Relation>, right: &RuleTerm) {
        let Some(relation) = relation else {
            if left.variable().is_none() {
                self.note_computation(&[left]);
            }
            return;
        };
        let difference = linear(left).zip(linear(right)).and_then(|(a, b)| sum(a, b, -1));
        match (difference, left.variable().zip(right.variable())) {
            (Some(Linear { variable: Some(variable), factor, offset }), _) if factor != 0 => {
                let member = self.member(variable);
                let root = (-offset).div_euclid(factor);
                let holds = |x: i128| relation_holds(relation, factor.saturating_mul(x).saturating_add(offset));
                let cuts = (root - 1..=root + 2).filter(|&x| holds(x) != holds(x - 1));
                self.uses[member].cuts.extend(cuts.filter_map(|cut| Code::try_from(cut).ok()));
                if let (RuleTerm::Constant(code), Relation::Eq | Relation::Ne) = (right, relation) {
                    self.uses[member].constants.insert(*code);
                }
            }
            (_, Some((a, b))) => {
                let members = [self.member(a), self.member(b)];
                self.groups.join(members);
                self.uses[members[0]].is_compared = true;
            }
            _ => self.note_computation(&[left, right]),
        }
    }

    /// Notes that a term's value is stored in `slot`, or appears in a reply or an event if that is `None`. `ranges`
    /// holds the codes that the destination allows.
    fn flow(&mut self, term: &RuleTerm, slot: Option<usize>, ranges: Option<&CodeSet>) {
        if term.variable().is_none() {
            self.note_computation(&[term]);
        }
        let members: Vec<_> = term.variables().map(|variable| self.member(variable)).chain(slot).collect();
        self.groups.join(members.iter().copied());
        let Some(usage) = members.first().map(|&first| &mut self.uses[first]) else { return };
        usage.is_kept = true;
        match (term, ranges) {
            (RuleTerm::Constant(code), _) => usage.constants.extend(Some(*code).filter(|&code| is_value(code))),
            (_, Some(ranges)) => {
                usage.cuts.extend(ranges.spans().iter().flat_map(|&(first, last)| [first, last.saturating_add(1)]))
            }
            _ => {}
        }
    }

    /// Notes terms that combine their variables in a way that classes cannot follow. The best guess is to cut around
    /// the constants in them.
    fn note_computation(&mut self, terms: &[&RuleTerm]) {
        let all = || terms.iter().flat_map(|term| term.all());
        let members: Vec<_> = all().filter_map(RuleTerm::variable).map(|variable| self.member(variable)).collect();
        let Some(&first) = members.first() else { return };
        self.groups.join(members);
        let usage = &mut self.uses[first];
        usage.is_computed = true;
        let constants: Vec<_> =
            all().filter_map(|term| if let RuleTerm::Constant(code) = term { Some(*code) } else { None }).collect();
        let around = || constants.iter().flat_map(|code| [code.saturating_sub(1), *code, code.saturating_add(1)]);
        usage.cuts.extend(around());
        for term in all() {
            let RuleTerm::Call(function, operands) = term else { continue };
            match (&function.kind, &operands[1]) {
                (FunctionKind::Within(set), _) => {
                    usage.sets.extend(set.terms.iter().chain(&set.except).map(|(_, span)| span.text().to_owned()))
                }
                (FunctionKind::Size, _) => usage.sizes.extend(around()),
                (FunctionKind::Order, RuleTerm::Constant(code)) => _ = usage.constants.insert(*code),
                _ => {}
            }
        }
    }
}

/// Whether `a` has this relation to `b`, given `a - b`.
fn relation_holds(relation: Relation, difference: i128) -> bool {
    specline_rules::logic::relation_holds(relation, difference.signum() as Code, 0)
}

/// A term in linear form, if it has one.
fn linear(term: &RuleTerm) -> Option<Linear> {
    match term {
        RuleTerm::Constant(code) => Some(Linear { variable: None, factor: 0, offset: (*code).into() }),
        RuleTerm::Slot(_) | RuleTerm::Sent(_) => Some(Linear { variable: term.variable(), factor: 1, offset: 0 }),
        RuleTerm::Arithmetic(operator, operands) => match (operator, linear(&operands[0])?, linear(&operands[1])?) {
            (Operator::Add, a, b) => sum(a, b, 1),
            (Operator::Subtract, a, b) => sum(a, b, -1),
            (_, Linear { variable: None, offset, .. }, other) | (_, other, Linear { variable: None, offset, .. }) => {
                sum(Linear { variable: None, factor: 0, offset: 0 }, other, offset)
            }
            _ => None,
        },
        RuleTerm::Call(..) => None,
    }
}

/// `a + times * b`, if that has one variable at most.
fn sum(a: Linear, b: Linear, times: i128) -> Option<Linear> {
    let variable = a.variable.or(b.variable);
    if b.variable.is_some() && b.variable != variable {
        return None;
    }
    let add = |a: i128, b: i128| a.checked_add(b.checked_mul(times)?).filter(|sum| sum.unsigned_abs() < 1 << 100);
    Some(Linear { variable, factor: add(a.factor, b.factor)?, offset: add(a.offset, b.offset)? })
}
