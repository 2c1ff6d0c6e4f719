//! The mutation operators: the kinds of mistake that are put into rules, one at a time.

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Kind, TypeId};
use specline_case::notation::expression::Relation;
use specline_element::CmipError;
use specline_rules::code::{Code, CodeSet, FunctionKind};
use specline_rules::logic::{Atom, Guard, Operator, RuleTerm, Variable};
use specline_rules::rules::{Denial, Part, ResponseClause, Rule, Rules};
use specline_source::Span;

use super::Mutant;
use crate::rehearsal::SlotUsage;

/// How many mutants of each rule make it fire on another trigger too.
const MOST_ADDED: usize = 2;

/// Every mutant of some rules, in the order of the rules.
pub fn mutants(rules: &Rules) -> Vec<Mutant> {
    let slot_usage = SlotUsage::new(rules);
    let triggers = rules.relevant_triggers();
    let mut all = vec![];
    for (index, rule) in rules.rules.iter().enumerate() {
        let mut mutator = Mutator { rules, index, rule, all: &mut all };
        mutator.change("delete", &rule.heading.span, "the rule is deleted".into(), |copy| copy.guard = Guard::NEVER);
        mutator.guard();
        mutator.effects();
        mutator.timer();
        let group = |trigger: usize| slot_usage.machine_of_trigger(trigger);
        let near = slot_usage.machine_of_rule(rules, index);
        let others =
            triggers.iter().copied().filter(|&other| Some(other) != rule.trigger && group(other) == near).collect_vec();
        for &other in others.iter().cycle().skip(index).take(others.len().min(MOST_ADDED)) {
            mutator.add_on(other);
        }
    }
    all
}

/// Makes the mutants of one rule.
struct Mutator<'m> {
    rules: &'m Rules,
    index: usize,
    rule: &'m Rule,
    all: &'m mut Vec<Mutant>,
}

fn quoted(span: &Span) -> String {
    format!("`{}`", span.text().split_whitespace().join(" "))
}

impl Mutator<'_> {
    fn push(&mut self, kind: &'static str, span: &Span, change: String, rules: Rules) {
        let index = if kind == "add" { rules.rules.len() - 1 } else { self.index };
        let is_open =
            |rule: &Arc<Rule>| rule.may_refuse || rule.assignments.iter().any(|assignment| assignment.value.is_none());
        let trigger = rules.rules[index].trigger.filter(|_| !self.rules.rules.iter().any(is_open));
        self.all.push(Mutant {
            index,
            trigger,
            rule: self.rule.heading.name.clone(),
            kind,
            change,
            span: span.clone(),
            rules: Arc::new(rules),
        });
    }

    /// Adds the mutant that `edit` makes of the rule.
    ///
    /// The changed rule goes first, so that it wins any conflict that it now has. If it used to reply and now no rule
    /// fires, the trigger is refused. Otherwise the simulator would make up a reply, which might happen to be the right
    /// one.
    fn change(&mut self, kind: &'static str, span: &Span, change: String, edit: impl FnOnce(&mut Rule)) {
        let mut rules = self.rules.clone();
        edit(Arc::make_mut(&mut rules.rules[self.index]));
        if let Some(trigger) = self.rule.trigger {
            rules.by_trigger[trigger].sort_by_key(|&rule| rule != self.index);
        }
        if let (Some(trigger), ResponseClause::Reply(parts), "delete" | "guard" | "comparison" | "constant") =
            (self.rule.trigger, &self.rule.response, kind)
            && !parts.is_empty()
        {
            rules.by_trigger[trigger].push(rules.rules.len());
            rules.rules.push(Arc::new(Rule {
                is_otherwise: true,
                assignments: vec![],
                emissions: vec![],
                response: ResponseClause::Refusal(Denial::Any, vec![], span.clone()),
                ..self.rule.clone()
            }));
        }
        self.push(kind, span, change, rules);
    }

    fn guard(&mut self) {
        let rule = self.rule;
        let atoms = self.rule.guard.atoms();
        if !atoms.is_empty() || rule.is_otherwise {
            let span = rule.guard.span().unwrap_or_else(|| rule.heading.span.clone());
            self.change("guard", &span, "its guard is always true".into(), |copy| {
                copy.guard = Guard::ALWAYS;
                copy.is_otherwise = false;
            });
        }
        for (rank, &atom) in atoms.iter().enumerate() {
            let span = &atom.span;
            let text = quoted(&atom.span);
            let mut put = |kind, change, other: Guard| {
                self.change(kind, span, change, |copy| copy.guard = rule.guard.with_atom(rank, &other))
            };
            let like = |other: Atom| Guard::Atom(Box::new(other));
            if atoms.len() > 1 {
                put("guard", format!("{text} is always true"), Guard::ALWAYS);
            }
            put("comparison", format!("{text} is negated"), like(atom.clone()).negated());
            let moved_boundary = match atom.relation {
                Some(Relation::Lt) => Some((Relation::Le, "<=")),
                Some(Relation::Le) => Some((Relation::Lt, "<")),
                Some(Relation::Gt) => Some((Relation::Ge, ">=")),
                Some(Relation::Ge) => Some((Relation::Gt, ">")),
                _ => None,
            };
            if let Some((relation, sign)) = moved_boundary {
                let other = like(Atom { relation: Some(relation), ..atom.clone() });
                put("comparison", format!("{text} compares with `{sign}`"), other);
            }
            let is_truth = matches!(self.rules.model().schema.kind(atom.ty), Kind::Boolean);
            let is_order =
                matches!(&atom.left, RuleTerm::Call(function, _) if matches!(function.kind, FunctionKind::Order));
            if atom.relation.is_none() || is_truth || is_order {
                continue;
            }
            let rules = self.rules;
            let lefts = variants(rules, &atom.left, atom.ty)
                .into_iter()
                .map(|(left, how)| (Atom { left, ..atom.clone() }, how));
            let rights = variants(rules, &atom.right, atom.ty)
                .into_iter()
                .map(|(right, how)| (Atom { right, ..atom.clone() }, how));
            for (other, how) in lefts.chain(rights) {
                self.change("constant", span, format!("in {text}, {how}"), |copy| {
                    copy.guard = rule.guard.with_atom(rank, &like(other))
                });
            }
        }
    }

    fn effects(&mut self) {
        let rules = self.rules;
        let rule = self.rule;
        for (rank, assignment) in rule.assignments.iter().enumerate() {
            let (Some(term), text) = (&assignment.value, quoted(&assignment.span)) else { continue };
            self.change("effect", &assignment.span, format!("{text} is left out"), |copy| {
                _ = copy.assignments.remove(rank)
            });
            for (other, how) in variants(rules, term, rules.names.slots[assignment.slot].ty) {
                self.change("constant", &assignment.span, format!("in {text}, {how}"), |copy| {
                    copy.assignments[rank].value = Some(other)
                });
            }
        }
        for (rank, emission) in rule.emissions.iter().enumerate().filter(|(_, emission)| !emission.is_optional) {
            self.change("effect", &emission.span, format!("{} is left out", quoted(&emission.span)), |copy| {
                _ = copy.emissions.remove(rank)
            });
            self.parts(&emission.parts, |copy| &mut copy.emissions[rank].parts);
        }
        match &rule.response {
            ResponseClause::Refusal(denial, parts, span) => {
                self.change("effect", span, "it accepts instead of refusing".into(), |copy| {
                    copy.response = ResponseClause::Reply(vec![])
                });
                let other = if *denial == Denial::Error(CmipError::AccessDenied) {
                    CmipError::ProcessingFailure
                } else {
                    CmipError::AccessDenied
                };
                if *denial != Denial::Any {
                    self.change("constant", span, format!("it refuses with {other}"), |copy| {
                        copy.response = ResponseClause::Refusal(Denial::Error(other), vec![], span.clone())
                    });
                }
                self.parts(parts, answer_parts);
            }
            ResponseClause::Reply(parts) => self.parts(parts, answer_parts),
            ResponseClause::AnyReply => {}
        }
    }

    fn parts(&mut self, parts: &[Part], of: impl Fn(&mut Rule) -> &mut Vec<Part>) {
        for (rank, part) in parts.iter().enumerate() {
            for (other, how) in variants(self.rules, &part.value, part.ty) {
                self.change("constant", &part.span, format!("in {}, {how}", quoted(&part.span)), |copy| {
                    of(copy)[rank].value = other
                });
            }
        }
    }

    /// Changes a timer's length by a large factor, because a small change would be within its tolerance.
    fn timer(&mut self) {
        let Some((rank, timer)) = self.rules.timers.iter().find_position(|timer| timer.rule == self.index) else {
            return;
        };
        let scaled = |above: Code, below: Code| match &timer.length {
            RuleTerm::Constant(length) => Some(RuleTerm::Constant(length * above / below)),
            RuleTerm::Arithmetic(Operator::Multiply, both) if let RuleTerm::Constant(unit) = both[1] => Some(
                RuleTerm::arithmetic(Operator::Multiply, both[0].clone(), RuleTerm::Constant(unit * above / below)),
            )
            .filter(|_| unit >= below),
            _ => None,
        };
        for (length, how) in [(scaled(1, 4), "a quarter"), (scaled(3, 1), "three times")] {
            let Some(length) = length.filter(|length| !matches!(length, RuleTerm::Constant(0))) else { continue };
            let mut rules = self.rules.clone();
            rules.timers[rank].length = length;
            self.push("constant", &timer.span, format!("it waits {how} as long"), rules);
        }
    }

    /// Adds a copy of the rule on another trigger. The copy keeps only the conditions and effects that do not read the
    /// original trigger's value.
    fn add_on(&mut self, trigger: usize) {
        let is_of_state = |variable: Variable| variable.slot().is_some();
        let is_free = |term: &RuleTerm| term.variables().all(is_of_state);
        let mut added = self.rule.clone();
        added.guard = Guard::join(
            true,
            self.rule.guard.conjuncts().iter().filter(|conjunct| conjunct.variables().all(is_of_state)).cloned(),
        );
        added.assignments.retain(|assignment| assignment.value.as_ref().is_some_and(is_free));
        added
            .emissions
            .retain(|emission| !emission.is_optional && emission.parts.iter().all(|part| is_free(&part.value)));
        added.trigger = Some(trigger);
        added.is_otherwise = false;
        added.may_refuse = false;
        added.response = ResponseClause::Reply(vec![]);
        if added.assignments.is_empty() && added.emissions.is_empty() {
            return;
        }
        let mut rules = self.rules.clone();
        let operation = self.rules.names.triggers[trigger].operation;
        rules.by_trigger[trigger].insert(0, rules.rules.len());
        rules.rules.push(Arc::new(added));
        let change = format!("it also fires on {} {}", operation.verb().keyword(), operation.name(self.rules.model()));
        self.push("add", &self.rule.heading.span, change, rules);
    }
}

/// The parts of a rule's reply or specific error.
fn answer_parts(rule: &mut Rule) -> &mut Vec<Part> {
    match &mut rule.response {
        ResponseClause::Reply(parts) | ResponseClause::Refusal(_, parts, _) => parts,
        ResponseClause::AnyReply => unreachable!("it is a copy of a rule whose answer has parts"),
    }
}

/// Each way to change one constant in a term, with the change in words.
fn variants(rules: &Rules, term: &RuleTerm, ty: TypeId) -> Vec<(RuleTerm, String)> {
    let codes = &rules.names.codes;
    let schema = &rules.model().schema;
    match term {
        RuleTerm::Constant(code) => {
            let others = match CodeSet::of(schema, ty) {
                Some(ranges) if matches!(schema.kind(ty), Kind::Integer(_)) => {
                    [code.saturating_sub(1), code.saturating_add(1)]
                        .into_iter()
                        .filter(|&other| ranges.contains(other))
                        .collect_vec()
                }
                Some(ranges) => {
                    let below = ranges.codes().filter(|other| other < code).last();
                    let above = ranges.codes().find(|other| other > code);
                    below.into_iter().chain(above).collect()
                }
                // Other values have no neighbours, so they are replaced by values of the same type from other rules.
                None => {
                    let parts = rules
                        .rules
                        .iter()
                        .flat_map(|rule| rule.parts())
                        .filter(|part| schema[part.ty].shape == schema[ty].shape);
                    let constants = parts
                        .filter_map(|part| if let RuleTerm::Constant(other) = part.value { Some(other) } else { None });
                    constants.filter(|other| other != code).unique().take(2).collect()
                }
            };
            others
                .into_iter()
                .map(|other| {
                    (RuleTerm::Constant(other), format!("{} becomes {}", codes.text(ty, *code), codes.text(ty, other)))
                })
                .collect()
        }
        RuleTerm::Arithmetic(operator, operands) => {
            let Some(integer) = schema.built_in("INTEGER") else { return vec![] };
            let [a, b] = &**operands;
            let lefts = variants(rules, a, integer)
                .into_iter()
                .map(|(a, how)| (RuleTerm::arithmetic(*operator, a, b.clone()), how));
            let rights = variants(rules, b, integer)
                .into_iter()
                .map(|(b, how)| (RuleTerm::arithmetic(*operator, a.clone(), b), how));
            lefts.chain(rights).collect()
        }
        _ => vec![],
    }
}
