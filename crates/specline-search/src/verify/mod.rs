//! Finds mistakes in rules by going through every state that they can reach, breadth first.

mod trace;
mod unreached;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_plan::{Offer, Plan};
use specline_rules::code::Code;
use specline_rules::logic::Truth;
use specline_rules::react::{Flaw, PredictedAnswer, Reaction, UnspecifiedPolicy};
use specline_rules::rules::Rules;
use specline_source::{Diagnostic, Outcome, Severity, Span, Topic};

use crate::alphabet::{Alphabet, AlphabetBuilder};
use crate::cache::TransitionCache;
use crate::classes::Classes;
use crate::states::States;

/// How many states [`verify`] goes through, unless it is told otherwise.
pub const MOST_STATES: usize = 5_000_000;
/// The limit on transitions is this many times the limit on states.
const TRANSITIONS_EACH: usize = 32;
/// The limit on the memory of states, in bytes, is this many times the limit on states.
const BYTES_EACH: usize = 128;

/// What is wrong with rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    /// Two rules fire at once, and disagree.
    Conflict,
    /// A rule computes a value outside its type.
    OutOfType,
    /// An invariant does not hold.
    BrokenInvariant,
    /// Timers of zero length keep starting each other.
    Endless,
    /// From some state, nothing leads home.
    DeadEnd,
    /// A rule can never fire.
    NeverFires,
    /// An action has rules, but in some state none of them fires. This is only a warning.
    Gap,
}

/// A mistake in the rules, and how to make it show.
#[derive(Debug)]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// What and where it is.
    pub problem: Diagnostic,
    /// The rules or the invariant that it is about.
    pub names: Vec<String>,
    /// A shortest sequence that shows it. Each entry is a line of a script, with the rules that the line makes fire.
    pub trace: Vec<(String, Vec<String>)>,
    /// The values that differ from home at the end of the trace. If the last line itself shows the mistake, they are
    /// the values before that line.
    pub state: Vec<String>,
}

/// All that [`verify`] found.
#[derive(Debug)]
pub struct Verification {
    /// How many states the rules reach.
    pub states: usize,
    /// How many transitions lead from one to another.
    pub transitions: usize,
    /// How many kinds of trigger were tried in each state.
    pub triggers: usize,
    /// The mistakes, each once.
    pub findings: Vec<Finding>,
    /// Why the search may have missed something.
    pub warnings: Vec<Diagnostic>,
}

/// Explores every state that any triggers can reach, and reports the mistakes in the rules.
///
/// Values that cannot be made up, such as object names, are taken from `plan`. It is an error if there are more than
/// `most_states` states.
pub fn verify(rules: &Rules, plan: Option<&Plan<'_>>, most_states: usize) -> Outcome<Verification> {
    let classes = Classes::new(&[rules], &[]);
    let (alphabet, mut warnings) = AlphabetBuilder { rules, classes: &classes, both_ends: false }
        .complete_alphabet(&plan.map(Plan::offers).unwrap_or_default());
    let values = classes.of_slots(rules);
    let mut search = Search::new(rules, &alphabet, &values);
    search.explore(most_states.min(u32::MAX as usize / TRANSITIONS_EACH))?;
    search.find_dead_end();
    search.find_idle_rules();
    if let Some(first) = rules.rules.first().filter(|_| !alphabet.undersampled.is_empty()) {
        let names = specline_source::listing(alphabet.undersampled.iter(), "and");
        let message = format!("only some values of {names} were tried, because there are too many to try them all");
        let hint = "the rules compute with these values, so an untried one may behave differently; \
            those tried are near the ends of the type and near the rules' constants";
        warnings.push(Diagnostic::warning(Topic::Limit, &first.heading.span, message).hint(hint));
    }
    let mut findings =
        std::mem::take(&mut search.raw_findings).into_iter().map(|raw| search.finding(raw)).collect_vec();
    // It is certain that something is unreachable only if every trigger and value has been tried.
    let is_unsure = |finding: &&mut Finding| {
        matches!(finding.kind, FindingKind::DeadEnd | FindingKind::NeverFires) && !warnings.is_empty()
    };
    for finding in findings.iter_mut().filter(is_unsure) {
        finding.problem =
            finding.problem.clone().with_severity(Severity::Warning).hint("a value that was not tried may change that");
    }
    findings.sort_by_key(|finding| (finding.kind, finding.trace.len()));
    Ok(Verification {
        states: search.states.len(),
        transitions: search.targets.len(),
        triggers: alphabet.stimuli.len(),
        findings,
        warnings,
    })
}

/// The states that an alphabet reaches, or `None` if there are more than `most`.
pub(crate) fn reachable(rules: &Rules, alphabet: &Alphabet, classes: &Classes, most: usize) -> Option<States> {
    let is_whole = |slot: usize| rules.names.slots[slot].ranges.as_ref().is_some_and(|ranges| ranges.count() <= 16);
    let values = classes.of_slots(rules).into_iter().enumerate();
    let values = values
        .map(|(slot, values)| if is_whole(slot) { values } else { vec![specline_rules::code::UNKNOWN] })
        .collect_vec();
    let mut search = Search::new(rules, alphabet, &values);
    search.explore(most).ok().map(|()| search.states)
}

impl AlphabetBuilder<'_> {
    /// An alphabet of every relevant trigger, with a warning for each trigger that it lacks. Values that cannot be made
    /// up are taken from `offers`.
    pub(crate) fn complete_alphabet(&self, offers: &[Offer]) -> (Alphabet, Vec<Diagnostic>) {
        let mut alphabet = Alphabet::new(self.rules);
        let mut warnings = vec![];
        for trigger in self.rules.relevant_triggers() {
            let Err(problem) = self.add_trigger(trigger, None, &mut alphabet) else { continue };
            let definition = &self.rules.names.triggers[trigger];
            for offer in offers.iter().filter(|offer| definition.is(definition.object, offer.form.operation)) {
                // A line that cannot stand alone, such as one that refers to another line, is skipped.
                _ = self.add_offer(offer, &mut alphabet);
            }
            if !alphabet.has(trigger) {
                warnings.push(problem.with_severity(Severity::Warning).hint("its rules are not tried"));
            }
        }
        if let Some(rule) = self.rules.rule_writing_shared_object() {
            let message =
                "by this rule, several objects can change the one that contains them, but a search follows only one";
            let hint = "to follow several, give each a label and rules of its own: `OBJECT label class AT name`";
            warnings.push(Diagnostic::warning(Topic::Meaning, &rule.span, message).hint(hint));
        }
        self.add_restoring(&mut alphabet);
        (alphabet, warnings)
    }
}

/// A finding, before its trace is worked out.
struct RawFinding {
    kind: FindingKind,
    problem: Diagnostic,
    names: Vec<String>,
    state: u32,
    /// The rank of the move that shows the mistake in that state, if it takes a move.
    last: Option<usize>,
}

struct Search<'s> {
    rules: &'s Rules,
    alphabet: &'s Alphabet,
    reaction: Reaction<'s>,
    states: States,
    /// For each state, the one that it was first reached from.
    parents: Vec<u32>,
    /// The successors of all states, one state after another.
    targets: Vec<u32>,
    /// For each state, where its successors end in `targets`.
    ends: Vec<u32>,
    has_fired: Vec<bool>,
    /// Identifies the findings so far, so that each is reported once.
    seen: FxHashSet<(FindingKind, usize, usize)>,
    raw_findings: Vec<RawFinding>,
}

impl<'s> Search<'s> {
    fn new(rules: &'s Rules, alphabet: &'s Alphabet, values: &'s [Vec<Code>]) -> Self {
        Self {
            rules,
            alphabet,
            reaction: Reaction::new(
                rules,
                UnspecifiedPolicy::Try(values),
                rules.names.slots.iter().map(|slot| slot.start).collect(),
            ),
            states: States::new(rules, &|slot| !rules.names.slots[slot].is_restore_only),
            parents: vec![],
            targets: vec![],
            ends: vec![],
            has_fired: vec![false; rules.rules.len()],
            seen: FxHashSet::default(),
            raw_findings: vec![],
        }
    }

    fn explore(&mut self, most: usize) -> Outcome<()> {
        let rules = self.rules;
        let alphabet = self.alphabet;
        // Timers of zero length may fire at the start, and their outcomes may be unspecified.
        loop {
            self.reaction.settle();
            self.note(0, None);
            let (number, is_new) = self.states.insert(&self.reaction.state);
            if is_new {
                self.parents.push(number);
            }
            if !self.reaction.undo() {
                break;
            }
        }
        let mut number = 0;
        let mut caches = alphabet.stimuli.iter().map(|stimulus| TransitionCache::new(rules, stimulus)).collect_vec();
        while (number as usize) < self.states.len() {
            self.states.load(number, &mut self.reaction.state);
            self.check_invariants(number);
            for rank in 0..alphabet.len() {
                let mut cache = caches.get_mut(rank);
                let combination = cache.as_ref().and_then(|cache| {
                    cache.combination(rules.evaluator(&self.reaction.state, &alphabet.stimuli[rank].sent))
                });
                if let (Some(cache), Some(combination)) = (&cache, combination)
                    && let Some(patches) = cache.get(combination)
                {
                    for patch in patches {
                        let next = self.states.insert_patched(number, patch.iter().copied());
                        self.link(number, next);
                    }
                    continue;
                }
                let Some(chosen) = alphabet.nth(rank, rules, &self.reaction.state) else { continue };
                loop {
                    match (&cache, alphabet.stimuli.get(rank)) {
                        (Some(cache), Some(stimulus)) => {
                            self.reaction.submit_to(&cache.rules, stimulus.trigger, &stimulus.sent)
                        }
                        _ => alphabet.make(chosen, &mut self.reaction),
                    }
                    self.note(number, Some(rank));
                    if let (Some(cache), Some(combination)) = (&mut cache, combination) {
                        cache.add(combination, &self.reaction);
                    }
                    let next = self.states.insert_after(number, &self.reaction);
                    self.link(number, next);
                    if !self.reaction.undo() {
                        break;
                    }
                }
            }
            self.ends.push(self.targets.len() as u32);
            number += 1;
            self.check_limits(most)?;
        }
        Ok(())
    }

    fn check_limits(&self, most: usize) -> Outcome<()> {
        let found = self.states.len();
        let limit = if found > most {
            format!("{most} states")
        } else if found * self.states.bytes_each() > most * BYTES_EACH {
            format!("{} MB of states", most * BYTES_EACH / 1_000_000)
        } else if self.targets.len() > most * TRANSITIONS_EACH {
            format!("{} transitions", most * TRANSITIONS_EACH)
        } else {
            return Ok(());
        };
        Err(self.states.refusal(self.rules, &limit))
    }

    /// Records a transition.
    #[inline]
    fn link(&mut self, from: u32, (to, is_new): (u32, bool)) {
        if is_new {
            self.parents.push(from);
        }
        if to != from {
            self.targets.push(to);
        }
    }

    /// Records the rules that fired on a move, and any mistake that it showed.
    #[inline]
    fn note(&mut self, state: u32, rank: Option<usize>) {
        for &rule in self.reaction.fired.iter().chain(&self.reaction.doubtful) {
            self.has_fired[rule] = true;
        }
        for index in 0..self.reaction.flaws.len() {
            self.note_trouble(Some(self.reaction.flaws[index].clone()), state, rank);
        }
        if let PredictedAnswer::Silent = self.reaction.answer {
            self.note_trouble(None, state, rank);
        }
    }

    /// Records a flaw, or if `flaw` is `None` an action for which no rule fired.
    #[cold]
    fn note_trouble(&mut self, flaw: Option<Flaw<'s>>, state: u32, last: Option<usize>) {
        let rules = self.rules;
        let trigger = last.and_then(|rank| self.alphabet.stimuli.get(rank)).map_or(0, |stimulus| stimulus.trigger);
        let (key, span): (_, &Span) = match flaw {
            Some(Flaw::Conflict { rules: [a, b], .. }) => ((FindingKind::Conflict, a, b), &rules.rules[b].heading.span),
            Some(Flaw::OutOfType { rule, span, .. }) => ((FindingKind::OutOfType, rule, span.range().start), span),
            Some(Flaw::Endless { rule }) => ((FindingKind::Endless, rule, 0), &rules.rules[rule].heading.span),
            None => ((FindingKind::Gap, trigger, 0), rules.span_of(trigger)),
        };
        if !self.seen.insert(key) {
            return;
        }
        let (problem, blamed) = match &flaw {
            Some(flaw) => {
                let (message, blamed) = rules.flaw_text(flaw);
                let mut error = Diagnostic::error(Topic::Meaning, span, message);
                for &rule in &blamed[..blamed.len() - 1] {
                    error = error.related(&rules.rules[rule].heading.span, "the other is here");
                }
                (error, blamed)
            }
            None => {
                let name = rules.names.triggers[trigger].operation.name(rules.model());
                let warning =
                    Diagnostic::warning(Topic::Meaning, span, format!("no rule says what `{name}` does after this"));
                (warning.hint("a rule with `OTHERWISE` after its trigger fires when no other does"), vec![])
            }
        };
        for &rule in blamed.iter() {
            self.has_fired[rule] = true;
        }
        let names = blamed.iter().map(|&rule| rules.rules[rule].heading.name.clone()).collect();
        self.raw_findings.push(RawFinding { kind: key.0, problem, names, state, last });
    }

    fn check_invariants(&mut self, state: u32) {
        for (index, (heading, guard)) in self.rules.names.invariants.iter().enumerate() {
            // `guard` is the negated invariant. As in a plan, a comparison with something absent breaks nothing.
            if self.rules.evaluator(&self.reaction.state, &[]).truth(guard) == Truth::True
                && self.seen.insert((FindingKind::BrokenInvariant, index, 0))
            {
                let problem = Diagnostic::error(
                    Topic::Meaning,
                    &heading.span,
                    format!("the invariant `{}` does not hold", heading.name),
                );
                self.raw_findings.push(RawFinding {
                    kind: FindingKind::BrokenInvariant,
                    problem,
                    names: vec![heading.name.clone()],
                    state,
                    last: None,
                });
            }
        }
    }
}
