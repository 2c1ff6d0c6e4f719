//! The moves that a search can make: a trigger of each class that the rules tell apart, and letting time pass.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_asn1::{Extent, Kind, Resolved, TypeId, Value};
use specline_case::{Address, Operation, Step};
use specline_element::Operator;
use specline_plan::{Menu, Offer, TestPlan};
use specline_rules::code::{ABSENT, Code, CodeSet, is_value};
use specline_rules::react::Reaction;
use specline_rules::rules::{Rules, SlotKind};
use specline_rules::time::SECOND;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::classes::{Classes, GroupUsage, length, nth};

/// How many combinations of classes one trigger may have.
const MOST_STIMULI: usize = 10_000;
/// How many values of a structured parameter are looked through, where a function reads it.
const MOST_SAMPLES: usize = 64;

/// A trigger with its value.
pub(crate) struct Stimulus {
    pub trigger: usize,
    pub sent: Vec<Code>,
    pub step: Step,
    /// How many of its parameters have values that the test's `VALUES` do not ask for.
    pub unpreferred_count: u32,
    /// What it has that they do ask for: each parameter with its code, and last the rank of its other values.
    pub preferred_values: Vec<(usize, Code)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Move {
    Send(usize),
    Wait(Code),
}

pub(crate) struct Alphabet {
    pub stimuli: Vec<Stimulus>,
    /// Where several timers race, how long before a timeout a trigger may be sent, beside right after the last.
    lead_time: Option<Code>,
    /// The parameters of which some values were not tried, although the rules might tell them apart.
    pub undersampled: BTreeSet<String>,
    /// The groups of which some values stand for others.
    pub sampled: BTreeSet<usize>,
}

/// Builds an [`Alphabet`].
pub(crate) struct AlphabetBuilder<'p> {
    pub rules: &'p Rules,
    pub classes: &'p Classes,
    /// Whether a class gives both its ends.
    pub both_ends: bool,
}

impl Alphabet {
    pub(crate) fn new(rules: &Rules) -> Self {
        let lengths = rules.timers.iter().map(|timer| match timer.length.variables().next() {
            None => rules.evaluator(&[], &[]).value(&timer.length),
            Some(_) => 2 * SECOND,
        });
        let lead_time = lengths.filter(|&length| length > 0).collect_vec();
        let lead_time = lead_time.iter().min().filter(|_| lead_time.len() > 1).map(|shortest| (shortest / 2).max(1));
        Self { stimuli: vec![], lead_time, undersampled: BTreeSet::new(), sampled: BTreeSet::new() }
    }

    /// How many moves a state has at most.
    pub(crate) fn len(&self) -> usize {
        self.stimuli.len() + 2
    }

    /// The move of this rank, if it can be made in a state.
    #[inline]
    pub(crate) fn nth(&self, rank: usize, rules: &Rules, state: &[Code]) -> Option<Move> {
        let Some(stimulus) = self.stimuli.get(rank) else {
            let (_, left) = rules.next_due(state)?;
            let early = if rank == self.stimuli.len() { 0 } else { self.lead_time? };
            return (left > early).then_some(Move::Wait(left - early));
        };
        // An object with no name of its own is any of its class, so it cannot be missed or be made twice.
        let trigger = &rules.names.triggers[stimulus.trigger];
        let object = &rules.names.objects[trigger.object];
        let presence = object.presence.filter(|_| object.name.is_none());
        presence
            .is_none_or(|slot| state[slot] != Code::from(matches!(trigger.operation, Operation::Create(_))))
            .then_some(Move::Send(rank))
    }

    #[inline]
    pub(crate) fn make(&self, chosen: Move, reaction: &mut Reaction<'_>) {
        match chosen {
            Move::Send(rank) => reaction.submit(self.stimuli[rank].trigger, &self.stimuli[rank].sent),
            Move::Wait(time) => reaction.wait(time),
        }
    }

    /// A move as a line of a script.
    pub(crate) fn text(&self, rules: &Rules, chosen: Move) -> String {
        match chosen {
            Move::Send(rank) => self.stimuli[rank].step.to_string(rules.model()),
            Move::Wait(time) => format!("WAIT {}", specline_rules::time::text(time)),
        }
    }

    pub(crate) fn has(&self, trigger: usize) -> bool {
        self.stimuli.iter().any(|stimulus| stimulus.trigger == trigger)
    }
}

impl AlphabetBuilder<'_> {
    /// Adds all that a trigger's type allows, under the settings of `test`.
    pub(crate) fn add_trigger(
        &self,
        trigger: usize,
        test: Option<&TestPlan<'_>>,
        alphabet: &mut Alphabet,
    ) -> Outcome<()> {
        let (rules, step) = (self.rules, self.rules.bare_step(trigger));
        if matches!(step.form.operation, Operation::Delete(_)) && step.at.is_none() {
            alphabet.stimuli.push(Stimulus {
                trigger,
                sent: vec![],
                step,
                unpreferred_count: 0,
                preferred_values: vec![],
            });
            return Ok(());
        }
        let offer = Offer::of_text(rules.model(), &step.to_string(rules.model()), &step.form.span, test);
        offer.and_then(|offer| self.add_offer(&offer, alphabet)).map_err(|problem| {
            let message =
                format!("no value can be made for `{}`: {}", step.form.opening(rules.model()), problem.message);
            Diagnostic::error(problem.topic, &step.form.span, message)
                .hint("a line of the plan can give it the clauses that it needs")
        })
    }

    /// Adds the triggers that set an attribute back to its starting value, where the alphabet can change it.
    pub(crate) fn add_restoring(&self, alphabet: &mut Alphabet) {
        let rules = self.rules;
        for (slot, own) in rules.names.slots.iter().enumerate() {
            let SlotKind::Attribute(object, attribute) = own.kind else { continue };
            let set = rules
                .trigger(object, Operation::Modify(rules.names.objects[object].class, attribute, Operator::Replace));
            let Some((trigger, value)) = set.zip(rules.names.codes.decode(own.ty, own.start)) else { continue };
            let changes =
                |stimulus: &&Stimulus| rules.names.triggers[stimulus.trigger].default_slots().any(|own| own == slot);
            let is_there =
                |stimulus: &Stimulus| stimulus.trigger == trigger && stimulus.step.value.as_ref() == Some(&value);
            let is_changed = rules.is_written(slot) || alphabet.stimuli.iter().any(|own| changes(&own));
            if is_changed && !alphabet.stimuli.iter().any(is_there) {
                let others = alphabet.stimuli.iter().filter(|own| rules.names.triggers[own.trigger].object == object);
                let named = rules.names.objects[object].name.clone().map(Address::Name);
                let (sent, at) = (
                    rules.parameters(trigger, Some(&value)),
                    others.filter_map(|own| own.step.at.clone()).chain(named).next(),
                );
                let step = Step { at, value: Some(value), ..rules.bare_step(trigger) };
                alphabet.stimuli.push(Stimulus { trigger, sent, step, unpreferred_count: 1, preferred_values: vec![] });
            }
        }
    }

    /// Adds what a line offers. One that no rule could notice is an error.
    pub(crate) fn add_offer(&self, offer: &Offer, alphabet: &mut Alphabet) -> Outcome<()> {
        let (rules, operation, span) = (self.rules, offer.form.operation, &offer.form.span);
        let alike = rules.names.triggers.iter().positions(|trigger| trigger.is(trigger.object, operation));
        let parameters = alike.flat_map(|trigger| {
            rules.names.triggers[trigger].parameters.iter().enumerate().map(move |own| (trigger, own))
        });
        let fallback = |(trigger, (rank, (selector, ty))): (usize, (usize, &'_ (Resolved, TypeId)))| {
            Some((selector.clone(), self.fallback(*ty, self.classes.of_parameter(trigger, rank))?))
        };
        let fallbacks =
            parameters.filter_map(fallback).unique_by(|(selector, _)| selector.segments.clone()).collect_vec();
        let menu = offer.menu(rules.model(), &fallbacks)?;
        let mut objects = vec![];
        for at in menu.addresses()? {
            let name = if let Some(Address::Name(name)) = &at { Some(name) } else { None };
            let object = operation.class().and_then(|class| rules.object(class, name));
            let Some(trigger) = object.and_then(|object| rules.trigger(object, operation)) else {
                let error = Diagnostic::error(
                    Topic::Meaning,
                    span,
                    "the rules do not speak of this trigger, so a search has no use for it",
                );
                return Err(error.hint("time passes by itself; a line for every case is a SETUP or TEARDOWN line"));
            };
            let is_elsewhere =
                |other: &Stimulus| Some(rules.names.triggers[other.trigger].object) == object && other.step.at != at;
            let is_named = object.is_some_and(|object| rules.names.objects[object].name.is_some());
            if objects.contains(&object)
                || !is_named
                    && at.is_some()
                    && alphabet.stimuli.iter().any(|own| own.step.at.is_some() && is_elsewhere(own))
            {
                let error = Diagnostic::error(
                    Topic::Meaning,
                    span,
                    "a search goes to one object of a class, unless the rules name several",
                );
                return Err(error.hint("give each object a test of its own"));
            }
            objects.push(object);
            let at = at.or_else(|| rules.names.objects[object?].name.clone().map(Address::Name));
            self.add_menu(trigger, &menu, &at, alphabet, span)?;
        }
        Ok(())
    }

    /// A set for a parameter that would else take one stand-in.
    fn fallback(&self, ty: TypeId, usage: &GroupUsage) -> Option<String> {
        let (codes, schema) = (&self.rules.names.codes, &self.rules.model().schema);
        let sizes = || {
            usage
                .sizes
                .iter()
                .filter(|&&size| (0..=1000).contains(&size) && schema.sizes(ty, Extent::Root).contains(&size.into()))
        };
        let terms: Vec<String> = match schema.kind(ty) {
            Kind::Integer(_) if !schema.integers(ty, Extent::Root).is_bounded() => {
                let runs = CodeSet::new(&schema.integers(ty, Extent::Root))
                    .spans()
                    .iter()
                    .map(|&(first, last)| [first, last, 1])
                    .collect_vec();
                let other = [1, 2].into_iter().filter(|&code| runs.iter().any(|run| (run[0]..=run[1]).contains(&code)));
                usage.pick(&runs, true).0.into_iter().chain(other).map(|code| code.to_string()).collect()
            }
            Kind::List { .. } | Kind::Text(_) | Kind::Octets | Kind::Bits(_) if sizes().next().is_some() => {
                return Some(format!("SIZE {}", sizes().join(" | ")));
            }
            kind if schema[ty].role.is_some()
                || matches!(kind, Kind::Text(_) | Kind::Octets | Kind::Bits(_) | Kind::Real | Kind::Oid) =>
            {
                let constants = usage.constants.iter().filter_map(|&code| codes.decode(ty, code));
                let plain = (1..=usage.others() + usage.constants.len())
                    .filter_map(|size| schema.stand_in_of_size(ty, size))
                    .chain(schema.stand_in(ty));
                // Of two texts that begin alike, the longer comes after the shorter.
                let after =
                    |value: Value| if let Value::Text(text) = value { Some(Value::Text(text + "a")) } else { None };
                let others = plain.chain(constants.clone().filter(|_| usage.is_computed).filter_map(after));
                let values = constants
                    .chain(others)
                    .filter(|value| schema.conform(ty, value, specline_asn1::Strictness::WorldState).is_ok());
                values.map(|value| codes.model.value_to_string(ty, &value)).chain(usage.sets.iter().cloned()).collect()
            }
            _ => vec![],
        };
        (!terms.is_empty()).then(|| terms.into_iter().unique().join(" | "))
    }

    fn add_menu(
        &self,
        trigger: usize,
        menu: &Menu<'_>,
        at: &Option<Address>,
        alphabet: &mut Alphabet,
        span: &Span,
    ) -> Outcome<()> {
        let (rules, parameters) = (self.rules, &self.rules.names.triggers[trigger].parameters);
        let choices: Vec<_> =
            (0..parameters.len()).map(|rank| self.choices(trigger, rank, menu, alphabet)).try_collect()?;
        let mut partial: Vec<Vec<(Code, bool)>> = vec![vec![]];
        let wanted = |codes: &[(Code, bool)]| {
            let pairs = parameters.iter().zip(codes);
            pairs.map(|((selector, ty), (code, _))| (selector, rules.names.codes.decode(*ty, *code))).collect_vec()
        };

        for choices in &choices {
            let mut longer = vec![];
            for codes in partial.iter().cartesian_product(choices).map(|(codes, &next)| [&codes[..], &[next]].concat())
            {
                longer.extend((!menu.steps(&wanted(&codes))?.is_empty()).then_some(codes));
                if longer.len() > MOST_STIMULI {
                    let message = format!("the rules tell more than {MOST_STIMULI} kinds of this trigger apart");
                    return Err(
                        Diagnostic::error(Topic::Limit, span, message).hint("narrow its parameters with clauses")
                    );
                }
            }
            partial = longer;
        }
        let has_profile = !menu.preferred(1).is_empty();
        for codes in partial {
            let unpreferred_count = codes.iter().filter(|(_, is_preferred)| !is_preferred).count() as u32;
            for (variant, step) in menu.steps(&wanted(&codes))?.into_iter().enumerate() {
                let preferred = codes
                    .iter()
                    .enumerate()
                    .filter(|(_, (_, is_preferred))| *is_preferred)
                    .map(|(rank, (code, _))| (rank, *code));
                let preferred_values =
                    preferred.chain([(codes.len(), variant as Code)]).filter(|_| has_profile).collect();
                let sent = rules.parameters(trigger, step.value.as_ref());
                alphabet.stimuli.push(Stimulus {
                    trigger,
                    sent,
                    step: Step { at: at.clone(), ..step },
                    unpreferred_count,
                    preferred_values,
                });
            }
        }
        Ok(())
    }

    /// The codes to try for a parameter, each with whether the test's `VALUES` are content with it.
    fn choices(
        &self,
        trigger: usize,
        rank: usize,
        menu: &Menu<'_>,
        alphabet: &mut Alphabet,
    ) -> Outcome<Vec<(Code, bool)>> {
        let (rules, usage) = (self.rules, self.classes.of_parameter(trigger, rank));
        let (own, codes) = (&rules.names.triggers[trigger], &rules.names.codes);
        let (selector, ty) = &own.parameters[rank];
        let most = if usage.is_computed { MOST_SAMPLES } else { usage.constants.len() + usage.others() };
        let stock = menu.stock(selector, most)?;
        let listed = stock.values.iter().map(|value: &Value| codes.encode(*ty, value)).filter(|&code| is_value(code));
        let (mut choices, is_sure) = match CodeSet::of(&rules.model().schema, *ty) {
            None => {
                let others = listed
                    .filter(|code| !usage.constants.contains(code))
                    .take(if usage.is_computed { usize::MAX } else { usage.others() })
                    .collect_vec();
                let is_finite =
                    matches!(rules.model().schema.kind(*ty), Kind::Record { .. } | Kind::Choice(_) | Kind::Null)
                        && !stock.has_more;
                let is_sure = is_finite || !usage.is_computed && (!usage.is_compared || others.len() == usage.others());
                (
                    others.into_iter().chain(usage.constants.iter().copied()).map(|code| (code, true)).collect_vec(),
                    is_sure,
                )
            }
            Some(_) => {
                let is_integer = matches!(rules.model().schema.kind(*ty), Kind::Integer(_));
                let mut runs =
                    stock.runs.iter().copied().chain(listed.map(|code| [code, code, 1])).sorted().collect_vec();
                if !is_integer {
                    runs = runs
                        .into_iter()
                        .coalesce(|a, b| if a[1] + 1 == b[0] { Ok([a[0], b[1], 1]) } else { Err((a, b)) })
                        .collect();
                }
                let (needed, is_sure) = usage.pick(&runs, self.both_ends);
                let of_class = |class| menu.preferred(length(class)).into_iter().map(move |rank| nth(class, rank));
                let preferred: BTreeSet<Code> =
                    usage.split(&runs).into_iter().filter(|_| is_integer).flat_map(of_class).collect();
                let all: BTreeSet<Code> = needed.into_iter().chain(preferred.iter().copied()).collect();
                (
                    all.into_iter().map(|code| (code, preferred.is_empty() || preferred.contains(&code))).collect(),
                    is_sure,
                )
            }
        };
        if CodeSet::of(&rules.model().schema, *ty).is_none_or(|all| all.count() > choices.len() as u128) {
            alphabet.sampled.insert(self.classes.group_of_parameter(trigger, rank));
        }
        if !is_sure {
            let name = own.operation.name(rules.model());
            alphabet
                .undersampled
                .insert([name].into_iter().chain(selector.segments.iter().map(|own| &**own)).join("."));
        }
        choices.push((ABSENT, true));
        Ok(choices)
    }
}
