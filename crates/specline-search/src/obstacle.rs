//! Explains why a rule fires in none of the states that a search has reached.

use specline_rules::logic::Truth;
use specline_rules::rules::{Rules, SlotKind};
use specline_source::Span;

use crate::alphabet::Alphabet;
use crate::states::States;

/// What keeps a rule from firing.
pub(crate) struct Obstacle {
    pub span: Span,
    pub why: String,
    /// The first state in which the rule comes closest to firing.
    pub nearest: u32,
}

/// Finds the first part of a rule's guard that is never true, or never true together with the parts before it.
pub(crate) fn obstacle(rules: &Rules, index: usize, states: &States, alphabet: &Alphabet) -> Obstacle {
    let rule = &rules.rules[index];
    let mut state = vec![0; rules.names.slots.len()];
    let conjuncts = rule.guard.conjuncts();
    let sent: Vec<&[_]> = match rule.trigger {
        Some(trigger) => alphabet
            .stimuli
            .iter()
            .filter(|stimulus| stimulus.trigger == trigger)
            .map(|stimulus| &stimulus.sent[..])
            .collect(),
        None => vec![&[]],
    };

    let mut furthest = 0;
    let mut nearest = 0;
    let mut is_ever_true = vec![false; conjuncts.len()];
    let mut is_ever_open = false;
    for number in 0..states.len() as u32 {
        states.load(number, &mut state);
        for sent in &sent {
            if let Some(trigger) = rule.trigger.filter(|_| rule.is_otherwise) {
                let is_open =
                    |&rival: &usize| rules.evaluator(&state, sent).truth(&rules.rules[rival].guard) == Truth::Open;
                is_ever_open |= rules.by_trigger[trigger].iter().any(is_open);
            }
            let mut leading = 0;
            for (rank, conjunct) in conjuncts.iter().enumerate() {
                let truth = rules.evaluator(&state, sent).truth(conjunct);
                let is_true = truth == Truth::True;
                is_ever_open |= truth == Truth::Open;
                is_ever_true[rank] |= is_true;
                leading += usize::from(is_true && leading == rank);
            }
            if leading > furthest {
                furthest = leading;
                nearest = number;
            }
        }
    }
    if is_ever_open {
        let span = rule.guard.span().unwrap_or_else(|| rule.heading.span.clone());
        let why = "it depends on a value that the rules leave unspecified";
        return Obstacle { span, why: why.into(), nearest };
    }
    let blamed = is_ever_true.iter().position(|is_true| !is_true).unwrap_or(furthest);
    let Some((guard, span)) = conjuncts.get(blamed).and_then(|guard| Some((guard, guard.span()?))) else {
        let why = match rule.trigger {
            None => "another timer always fires first, and stops this one",
            Some(_) if rule.is_otherwise => "another rule of its trigger always fires",
            Some(_) => "its object always exists when it is created, or never exists when it gets this trigger",
        };
        return Obstacle { span: rule.heading.span.clone(), why: why.into(), nearest };
    };
    let is_fixed = |slot: &usize| {
        rules.names.slots[*slot].kind != SlotKind::Timer && !alphabet.can_set(rules, *slot) && !rules.is_written(*slot)
    };
    let fixed = guard.variables().filter_map(|variable| variable.slot()).find(is_fixed);
    let fixed = fixed
        .map(|slot| format!(": nothing changes {}", rules.names.fact(slot, rules.names.slots[slot].start)))
        .unwrap_or_default();
    let how = if is_ever_true[blamed] { "never holds together with the conditions before it" } else { "never holds" };
    let negation = if guard.atoms().iter().all(|atom| atom.is_negated) { "the opposite of " } else { "" };
    Obstacle {
        why: format!("{negation}`{}` {how}{fixed}", span.text().split_whitespace().collect::<Vec<_>>().join(" ")),
        span,
        nearest,
    }
}
