//! Carries out the effects of the rules that fire: their assignments, replies and events.

use super::{Emitted, Flaw, PartValues, PredictedAnswer, Reaction, UnspecifiedPolicy, is_same};
use crate::code::{ABSENT, Code, UNKNOWN};
use crate::logic::RuleTerm;
use crate::rules::{Denial, Part, ResponseClause, Rule};

impl<'r> Reaction<'r> {
    /// Carries out the rules in `fired[first..]`, and the trigger's `default_effects`.
    ///
    /// All values are computed from the old state before any slot is written. `is_answer` is false for timers, which
    /// have no trigger to answer.
    pub(super) fn fire(&mut self, first: usize, default_effects: &[(usize, RuleTerm)], sent: &[Code], is_answer: bool) {
        let rules = self.rules;
        self.pending.clear();
        let mut next = first;
        while let Some(&index) = self.fired.get(next) {
            match self.queue_assignments(index, self.fired[first], sent) {
                None => next += 1,
                Some(conflict) => {
                    self.flaws.push(conflict);
                    self.fired.remove(next);
                }
            }
        }
        let refusal = self.fired.get(first).and_then(|&index| denial(&rules.rules[index]));
        let may_refuse = refusal.is_none() && self.fired[first..].iter().any(|&index| rules.rules[index].may_refuse);
        let is_open = may_refuse && self.forgets();
        if may_refuse && matches!(self.policy, UnspecifiedPolicy::Try(_)) && self.choose(2) == 1 {
            self.answer = PredictedAnswer::Refused(Denial::Any, vec![]);
            return;
        }
        if refusal.is_none() {
            for (slot, term) in default_effects {
                if self.pending.iter().all(|(written, ..)| written != slot) {
                    self.pending.push((*slot, rules.evaluator(&self.state, sent).value(term), usize::MAX));
                }
            }
        }
        for index in 0..self.pending.len() {
            let (slot, code, _) = self.pending[index];
            self.set(slot, if is_open && code != self.state[slot] { UNKNOWN } else { code });
        }
        self.reply_and_emit(first, sent, !is_open, is_answer);
        match refusal {
            _ if is_open => self.answer = PredictedAnswer::Open,
            Some(denial) => self.answer = PredictedAnswer::Refused(denial, self.error_value(first, sent)),
            None => {}
        }
    }

    /// The parts of the specific error with which the rules in `fired[first..]` refuse. Of the rules that give parts,
    /// the first is followed, and any that disagrees with it is a conflict.
    fn error_value(&mut self, first: usize, sent: &[Code]) -> PartValues<'r> {
        let rules = self.rules;
        let mut followed: Option<(usize, PartValues<'r>)> = None;
        for at in first..self.fired.len() {
            let index = self.fired[at];
            let ResponseClause::Refusal(_, parts, _) = &rules.rules[index].response else { continue };
            if parts.is_empty() {
                continue;
            }
            let parts = self.fill(index, parts, sent);
            match &followed {
                None => followed = Some((index, parts)),
                Some((_, said)) if is_same(said, &parts) => {}
                Some((rival, _)) => self.flaws.push(Flaw::Conflict { rules: [*rival, index], slot: None }),
            }
        }
        followed.map(|(_, parts)| parts).unwrap_or_default()
    }

    /// Adds a rule's assignments to `pending`. If the rule conflicts with an earlier one, adds none and returns the
    /// conflict.
    ///
    /// `leader` is the first of the rules that fire together, which decides whether the trigger is refused.
    fn queue_assignments(&mut self, index: usize, leader: usize, sent: &[Code]) -> Option<Flaw<'r>> {
        let rules = self.rules;
        let names = &*self.rules.names;
        let earlier = self.pending.len();
        let flaws = self.flaws.len();
        let rule = &*rules.rules[index];
        if index != leader && denial(rule) != denial(&rules.rules[leader]) {
            return Some(Flaw::Conflict { rules: [leader, index], slot: None });
        }
        for assignment in &rule.assignments {
            let slot = assignment.slot;
            let target = &names.slots[assignment.slot];
            let code = match (&assignment.value, self.policy) {
                (Some(term), _) => rules.evaluator(&self.state, sent).value(term),
                (None, UnspecifiedPolicy::Forget | UnspecifiedPolicy::Observe) => UNKNOWN,
                (None, UnspecifiedPolicy::Keep) => continue,
                (None, UnspecifiedPolicy::Try(values)) => values[slot][self.choose(values[slot].len())],
            };
            if !names.conforms(target.ty, target.ranges.as_ref(), code) {
                self.flaws.push(Flaw::OutOfType { rule: index, span: &assignment.span, ty: target.ty, code });
                continue;
            }
            match self.pending[..earlier].iter().find(|(written, ..)| *written == slot) {
                Some(&(_, other, rival)) if other != code => {
                    self.pending.truncate(earlier);
                    self.flaws.truncate(flaws);
                    return Some(Flaw::Conflict { rules: [rival, index], slot: Some(slot) });
                }
                Some(_) => {}
                None => self.pending.push((slot, code, index)),
            }
        }
        None
    }

    /// Builds the reply and the events of the rules in `fired[first..]`, from the state after their assignments.
    fn reply_and_emit(&mut self, first: usize, sent: &[Code], is_certain: bool, is_answer: bool) {
        let rules = self.rules;
        let mut replier = None;
        for at in first..self.fired.len() {
            let index = self.fired[at];
            let rule = &*rules.rules[index];
            match &rule.response {
                ResponseClause::Reply(parts) if is_answer && !parts.is_empty() => {
                    let parts = self.fill(index, parts, sent);
                    match (replier, &self.answer) {
                        (Some(rival), PredictedAnswer::Done(said)) if !is_same(said, &parts) => {
                            self.flaws.push(Flaw::Conflict { rules: [rival, index], slot: None });
                        }
                        _ => {
                            replier = Some(index);
                            self.answer = PredictedAnswer::Done(parts);
                        }
                    }
                }
                ResponseClause::AnyReply if replier.is_none() => self.answer = PredictedAnswer::Open,
                _ => {}
            }
            for emission in &rule.emissions {
                let parts = self.fill(index, &emission.parts, sent);
                self.events.push(Emitted { emission, parts, is_certain: is_certain && !emission.is_optional });
            }
        }
        if let (Some(replier), PredictedAnswer::Done(said)) = (replier, &self.answer)
            && let Some(&other) =
                self.fired[first..].iter().find(|&&other| other != replier && rules.rules[other].accepts)
            && rules.names.codes.says_failed(said)
        {
            self.flaws.push(Flaw::Conflict { rules: [replier.min(other), replier.max(other)], slot: None });
        }
    }

    /// Evaluates the parts of a reply or an event. A part whose value is absent is left out.
    fn fill(&mut self, rule: usize, parts: &'r [Part], sent: &[Code]) -> PartValues<'r> {
        let mut filled = Vec::with_capacity(parts.len());
        for part in parts {
            match self.rules.evaluator(&self.state, sent).value(&part.value) {
                ABSENT => {}
                code if self.rules.names.conforms(part.ty, part.ranges.as_ref(), code) => filled.push((part, code)),
                code => self.flaws.push(Flaw::OutOfType { rule, span: &part.span, ty: part.ty, code }),
            }
        }
        filled
    }

    /// Handles the rules in `doubtful[first..]`, which may or may not have fired. Every slot that they would change
    /// becomes unknown, and their events become uncertain.
    pub(super) fn forget_doubtful_effects(
        &mut self,
        first: usize,
        default_effects: &[(usize, RuleTerm)],
        sent: &[Code],
    ) {
        let rules = self.rules;
        self.pending.clear();
        let evaluator = rules.evaluator(&self.state, sent);
        for &index in &self.doubtful[first..] {
            let rule = &*rules.rules[index];
            let value = |term: &Option<RuleTerm>| term.as_ref().map_or(UNKNOWN, |term| evaluator.value(term));
            self.pending
                .extend(rule.assignments.iter().map(|assignment| (assignment.slot, value(&assignment.value), index)));
            self.events.extend(rule.emissions.iter().map(|emission| Emitted {
                emission,
                parts: vec![],
                is_certain: false,
            }));
        }
        self.pending.extend(default_effects.iter().map(|(slot, term)| (*slot, evaluator.value(term), usize::MAX)));
        for index in 0..self.pending.len() {
            let (slot, code, _) = self.pending[index];
            if code != self.state[slot] {
                self.set(slot, UNKNOWN);
            }
        }
    }
}

fn denial(rule: &Rule) -> Option<Denial> {
    if let ResponseClause::Refusal(denial, ..) = rule.response { Some(denial) } else { None }
}
