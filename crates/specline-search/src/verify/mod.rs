//! Finds mistakes in rules by going through every state that they can reach, breadth first.

mod trace;
mod unreached;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_plan::{Offer, Plan};
use specline_rules::code::Code;
use specline_rules::logic::Truth;
use specline_rules::react::{Answer, Flaw, Reaction, UnspecifiedPolicy};
use specline_rules::rules::Rules;
use specline_source::{Diagnostic, Outcome, Severity, Span, Topic};

use crate::alphabet::{Alphabet, AlphabetBuilder};
use crate::cache::TransitionCache;
use crate::classes::Classes;
use crate::states::States;

/// How many states [`verify`] goes through, unless it is told otherwise.
pub const MOST_STATES: usize = 5_000_000;
/// For each of those, on average, how many transitions may lead to another, and how many bytes it may take.
const TRANSITIONS_EACH: usize = 32;
const BYTES_EACH: usize = 128;

/// What is wrong with rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    /// Two rules fire at once, and disagree.
    Conflict,
    /// A value is driven out of its type.
    OutOfType,
    /// An invariant does not hold.
    BrokenInvariant,
    /// Timers of no length keep each other going.
    Endless,
    /// From some state, nothing leads home.
    DeadEnd,
    /// A rule can never fire.
    NeverFires,
    /// An action has rules, but in some state none of them fires. This is only a warning.
    Gap,
}

/// A mistake, and how to get there.
#[derive(Debug)]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// What and where it is.
    pub problem: Diagnostic,
    /// The rules or the invariant that it is about.
    pub names: Vec<String>,
    /// A shortest way to it, as lines of a script, each with the rules that it makes fire.
    pub trace: Vec<(String, Vec<String>)>,
    /// What is then not as it was at first. For what a last line does, the state before that line.
    pub state: Vec<String>,
}

/// All that [`verify`] found.
#[derive(Debug)]
pub struct Verification {
    /// How many states the rules reach.
    pub states: usize,
    /// How many transitions lead from one to another.
    pub transitions: usize,
    /// How many kinds of trigger were tried in each.
    pub triggers: usize,
    /// The mistakes, each once.
    pub findings: Vec<Finding>,
    /// What it could not be sure of.
    pub warnings: Vec<Diagnostic>,
}

/// Goes through the states that any triggers can reach. Where a trigger needs values that cannot be made up, such as
/// names, it takes them from the plan.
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
        let message = format!(
            "the rules reckon with {names}, which is too wide to try whole: only values near its ends and the constants were"
        );
        warnings.push(Diagnostic::warning(Topic::Limit, &first.heading.span, message));
    }
    let mut findings =
        std::mem::take(&mut search.raw_findings).into_iter().map(|raw| search.finding(raw)).collect_vec();
    // That something cannot be reached is sure only if every trigger has been tried.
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

/// The states that an alphabet reaches, unless there are more than `most`.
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
    /// Every trigger that matters, with a warning for each that is not tried. Values that cannot be made up come from
    /// `offers`.
    pub(crate) fn complete_alphabet(&self, offers: &[Offer]) -> (Alphabet, Vec<Diagnostic>) {
        let (mut alphabet, mut warnings) = (Alphabet::new(self.rules), vec![]);
        for trigger in self.rules.relevant_triggers() {
            let Err(problem) = self.add_trigger(trigger, None, &mut alphabet) else { continue };
            let own = &self.rules.names.triggers[trigger];

            // A line that cannot stand alone, as when it refers to another, is of no help.
            offers
                .iter()
                .filter(|offer| own.is(own.object, offer.form.operation))
                .for_each(|offer| _ = self.add_offer(offer, &mut alphabet));
            warnings.extend(
                (!alphabet.has(trigger))
                    .then(|| problem.with_severity(Severity::Warning).hint("its rules are not tried")),
            );
        }
        warnings.extend(self.rules.rule_writing_shared_object().map(|rule| {
            Diagnostic::warning(
                Topic::Meaning,
                &rule.span,
                "every object of its class can do this to the one above, and a search follows only one",
            )
            .hint("to follow several, give each a label and rules of its own: `OBJECT label class AT name`")
        }));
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
    /// The rank of the move that shows it from there.
    last: Option<usize>,
}

struct Search<'s> {
    rules: &'s Rules,
    alphabet: &'s Alphabet,
    reaction: Reaction<'s>,
    states: States,
    /// For each state, the one that it was first reached from.
    parents: Vec<u32>,
    /// The other states that each leads to, one after another, and where each one's end.
    targets: Vec<u32>,
    ends: Vec<u32>,
    has_fired: Vec<bool>,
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
        let (rules, alphabet) = (self.rules, self.alphabet);
        loop {
            self.reaction.settle();
            self.note(0, None);
            let (number, is_new) = self.states.insert(&self.reaction.state);
            self.parents.extend(is_new.then_some(number));
            if !self.reaction.undo() {
                break;
            }
        }
        let (mut number, mut caches) =
            (0, alphabet.stimuli.iter().map(|stimulus| TransitionCache::new(rules, stimulus)).collect_vec());
        while (number as usize) < self.states.len() {
            self.states.load(number, &mut self.reaction.state);
            self.check_invariants(number);
            for rank in 0..alphabet.len() {
                let mut cache = caches.get_mut(rank);
                let combination = cache.as_ref().and_then(|own| {
                    own.combination(rules.evaluator(&self.reaction.state, &alphabet.stimuli[rank].sent))
                });
                if let Some(patches) =
                    cache.as_ref().zip(combination).and_then(|(own, combination)| own.get(combination))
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
                        (Some(own), Some(stimulus)) => {
                            self.reaction.submit_to(&own.rules, stimulus.trigger, &stimulus.sent)
                        }
                        _ => alphabet.make(chosen, &mut self.reaction),
                    }
                    self.note(number, Some(rank));
                    cache
                        .as_mut()
                        .zip(combination)
                        .into_iter()
                        .for_each(|(own, combination)| own.add(combination, &self.reaction));
                    let next = self.states.insert_after(number, &self.reaction);
                    self.link(number, next);
                    if !self.reaction.undo() {
                        break;
                    }
                }
            }
            self.ends.push(self.targets.len() as u32);
            number += 1;
            match self.states.len() {
                found if found > most => return Err(self.states.refusal(rules, &format!("{most} states"))),
                found if found * self.states.bytes_each() > most * BYTES_EACH => {
                    return Err(self.states.refusal(rules, &format!("{} MB of states", most * BYTES_EACH / 1_000_000)));
                }
                _ if self.targets.len() > most * TRANSITIONS_EACH => {
                    return Err(self.states.refusal(rules, &format!("{} transitions", most * TRANSITIONS_EACH)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn link(&mut self, from: u32, (to, is_new): (u32, bool)) {
        if is_new {
            self.parents.push(from);
        }
        if to != from {
            self.targets.push(to);
        }
    }

    /// Takes note of what the reaction to a move has met.
    #[inline]
    fn note(&mut self, state: u32, rank: Option<usize>) {
        self.reaction.fired.iter().chain(&self.reaction.doubtful).for_each(|&rule| self.has_fired[rule] = true);
        for index in 0..self.reaction.flaws.len() {
            self.note_trouble(Some(self.reaction.flaws[index].clone()), state, rank);
        }
        if let Answer::Silent = self.reaction.answer {
            self.note_trouble(None, state, rank);
        }
    }

    /// With no flaw, a gap.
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
                let error = Diagnostic::error(Topic::Meaning, span, message);
                (
                    blamed[..blamed.len() - 1].iter().fold(error, |error, &rule| {
                        error.related(&rules.rules[rule].heading.span, "the other is here")
                    }),
                    blamed,
                )
            }
            None => {
                let name = rules.names.triggers[trigger].operation.name(rules.model());
                let warning =
                    Diagnostic::warning(Topic::Meaning, span, format!("no rule says what `{name}` does after this"));
                (warning.hint("a rule with `OTHERWISE` after its trigger fires when no other does"), vec![])
            }
        };
        blamed.iter().for_each(|&rule| self.has_fired[rule] = true);
        let names = blamed.iter().map(|&rule| rules.rules[rule].heading.name.clone()).collect();
        self.raw_findings.push(RawFinding { kind: key.0, problem, names, state, last });
    }

    fn check_invariants(&mut self, state: u32) {
        for (index, (heading, guard)) in self.rules.names.invariants.iter().enumerate() {
            // As in a plan, only what is false counts: a comparison with something absent breaks nothing.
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
