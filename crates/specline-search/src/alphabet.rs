//! The alphabet of a search: the moves that it can make in a state.
//!
//! A move either sends a trigger or waits for a timer. Triggers can have very many values, so the alphabet holds only a
//! few from each class of values that the rules tell apart. See [`crate::classes`].

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_asn1::{Extent, Kind, ResolvedSelector, TypeId, Value};
use specline_case::{Address, Operation, Step};
use specline_element::ModifyOperator;
use specline_plan::{Menu, Offer, TestPlan};
use specline_rules::code::{ABSENT, Code, CodeSet, is_value};
use specline_rules::react::Reaction;
use specline_rules::rules::{Rules, SlotKind};
use specline_rules::time::SECOND;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::classes::{Classes, GroupUsage, length, nth};

/// How many combinations of classes one trigger may have.
const MOST_STIMULI: usize = 10_000;
/// How many values of a structured parameter are tried, if a function reads that parameter.
const MOST_SAMPLES: usize = 64;

/// A trigger with a particular value.
pub(crate) struct Stimulus {
    pub trigger: usize,
    /// The codes of its parameters.
    pub sent: Vec<Code>,
    pub step: Step,
    /// How many of its parameters have values that the test's `VALUES` do not ask for.
    pub unpreferred_count: u32,
    /// The values that it has and that `VALUES` asks for, each as a parameter's index and a code. The last entry has an
    /// index past the parameters, and numbers the variant of the parts that no rule reads.
    pub preferred_values: Vec<(usize, Code)>,
}

/// One step of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Move {
    /// Sends the stimulus with this index.
    Send(usize),
    /// Waits for this many milliseconds.
    Wait(Code),
}

pub(crate) struct Alphabet {
    pub stimuli: Vec<Stimulus>,
    /// If there are several timers, a search may also stop waiting this long before one fires. A trigger that is sent
    /// then can start a timer which overlaps the end of the first.
    lead_time: Option<Code>,
    /// The names of the parameters of which some values are not tried, although the rules might treat them differently.
    pub undersampled: BTreeSet<String>,
    /// The groups of [`Classes`] in which some values stand for others.
    pub sampled: BTreeSet<usize>,
}

/// Builds an [`Alphabet`].
pub(crate) struct AlphabetBuilder<'p> {
    pub rules: &'p Rules,
    pub classes: &'p Classes,
    /// Whether both ends of each class are tried, and not only one.
    pub both_ends: bool,
}

impl Alphabet {
    /// An alphabet with no triggers yet.
    pub(crate) fn new(rules: &Rules) -> Self {
        let lengths = rules.timers.iter().map(|timer| match timer.length.variables().next() {
            None => rules.evaluator(&[], &[]).value(&timer.length),
            Some(_) => 2 * SECOND,
        });
        let lengths = lengths.filter(|&length| length > 0).collect_vec();
        let lead_time = lengths.iter().min().filter(|_| lengths.len() > 1).map(|shortest| (shortest / 2).max(1));
        Self { stimuli: vec![], lead_time, undersampled: BTreeSet::new(), sampled: BTreeSet::new() }
    }

    /// The greatest number of moves in a state: each stimulus, and two kinds of wait.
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
        // An object without a name stands for any object of its class. So it is never created while it exists, and gets
        // no other trigger while it is absent.
        let trigger = &rules.names.triggers[stimulus.trigger];
        let object = &rules.names.objects[trigger.object];
        let is_create = matches!(trigger.operation, Operation::Create(_));
        let presence = object.presence.filter(|_| object.name.is_none());
        let is_possible = presence.is_none_or(|slot| state[slot] != Code::from(is_create));
        is_possible.then_some(Move::Send(rank))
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

    /// Whether some stimulus changes a slot by its default effect.
    pub(crate) fn can_set(&self, rules: &Rules, slot: usize) -> bool {
        self.stimuli.iter().any(|stimulus| rules.names.triggers[stimulus.trigger].default_slots().contains(&slot))
    }

    /// The first address that a stimulus gives for an object.
    pub(crate) fn address_of(&self, rules: &Rules, object: usize) -> Option<Address> {
        let to_object = self.stimuli.iter().filter(|stimulus| rules.names.triggers[stimulus.trigger].object == object);
        to_object.filter_map(|stimulus| stimulus.step.at.clone()).next()
    }

    /// Whether some stimulus sends this trigger.
    pub(crate) fn has(&self, trigger: usize) -> bool {
        self.stimuli.iter().any(|stimulus| stimulus.trigger == trigger)
    }
}

impl AlphabetBuilder<'_> {
    /// Adds a trigger with values from its whole type, under the settings of `test`.
    pub(crate) fn add_trigger(
        &self,
        trigger: usize,
        test: Option<&TestPlan<'_>>,
        alphabet: &mut Alphabet,
    ) -> Outcome<()> {
        let rules = self.rules;
        let step = self.rules.bare_step(trigger);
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

    /// Adds a SET of its starting value for each attribute that the alphabet or the rules can change.
    pub(crate) fn add_restoring(&self, alphabet: &mut Alphabet) {
        let rules = self.rules;
        for (slot, definition) in rules.names.slots.iter().enumerate() {
            let SlotKind::Attribute(object, attribute) = definition.kind else { continue };
            let set = Operation::Modify(rules.names.objects[object].class, attribute, ModifyOperator::Replace);
            let Some(trigger) = rules.trigger(object, set) else { continue };
            let Some(value) = rules.names.codes.decode(definition.ty, definition.start) else { continue };
            let is_restoring =
                |stimulus: &Stimulus| stimulus.trigger == trigger && stimulus.step.value.as_ref() == Some(&value);
            let is_changed = rules.is_written(slot) || alphabet.can_set(rules, slot);
            if is_changed && !alphabet.stimuli.iter().any(is_restoring) {
                let declared = || rules.names.objects[object].name.clone().map(Address::Name);
                let at = alphabet.address_of(rules, object).or_else(declared);
                let sent = rules.parameters(trigger, Some(&value));
                let step = Step { at, value: Some(value), ..rules.bare_step(trigger) };
                alphabet.stimuli.push(Stimulus { trigger, sent, step, unpreferred_count: 1, preferred_values: vec![] });
            }
        }
    }

    /// Adds the triggers that a spec-line offers. It is an error if the rules do not know its trigger.
    pub(crate) fn add_offer(&self, offer: &Offer, alphabet: &mut Alphabet) -> Outcome<()> {
        let rules = self.rules;
        let operation = offer.form.operation;
        let span = &offer.form.span;
        if offer.form.scoping.is_some() {
            let error = Diagnostic::error(Topic::Meaning, span, "a search cannot use a line with `SCOPE` or `FILTER`");
            return Err(error.hint("give the line a test of its own"));
        }
        let alike = rules.names.triggers.iter().positions(|trigger| trigger.is(trigger.object, operation));
        let parameters = alike.flat_map(|trigger| {
            rules.names.triggers[trigger].parameters.iter().enumerate().map(move |parameter| (trigger, parameter))
        });
        let fallback = |(trigger, (rank, (selector, ty))): (usize, (usize, &'_ (ResolvedSelector, TypeId)))| {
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
                let message = "no rule uses this trigger, so a search has no use for it";
                return Err(Diagnostic::error(Topic::Meaning, span, message).hint(
                    "a search adds WAIT lines itself; to send a line in every case, make it a SETUP or TEARDOWN line",
                ));
            };
            let has_other_address = |other: &Stimulus| {
                Some(rules.names.triggers[other.trigger].object) == object
                    && other.step.at.is_some()
                    && other.step.at != at
            };
            let is_named = object.is_some_and(|object| rules.names.objects[object].name.is_some());
            let is_second_address = !is_named && at.is_some() && alphabet.stimuli.iter().any(has_other_address);
            if objects.contains(&object) || is_second_address {
                let message = "a search can use only one object of a class, unless the rules declare several";
                return Err(Diagnostic::error(Topic::Meaning, span, message).hint("give each object a test of its own"));
            }
            objects.push(object);
            let at = at.or_else(|| rules.names.objects[object?].name.clone().map(Address::Name));
            self.add_menu(trigger, &menu, &at, alphabet, span)?;
        }
        Ok(())
    }

    /// A set of values, as a clause would write it, for a parameter that would otherwise get a single stand-in.
    fn fallback(&self, ty: TypeId, usage: &GroupUsage) -> Option<String> {
        let codes = &self.rules.names.codes;
        let schema = &self.rules.model().schema;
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
                // A text with a letter added sorts just after the text, so it is on the other side of a comparison with
                // it.
                let after =
                    |value: Value| if let Value::Text(text) = value { Some(Value::Text(text + "a")) } else { None };
                let others = plain.chain(constants.clone().filter(|_| usage.is_computed).filter_map(after));
                let values = constants
                    .chain(others)
                    .filter(|value| schema.conform(ty, value, specline_asn1::Strictness::Known).is_ok());
                values.map(|value| codes.model.value_to_string(ty, &value)).chain(usage.sets.iter().cloned()).collect()
            }
            _ => vec![],
        };
        (!terms.is_empty()).then(|| terms.into_iter().unique().join(" | "))
    }

    /// Adds a stimulus for each combination of parameter values that the spec-line of `menu` allows.
    fn add_menu(
        &self,
        trigger: usize,
        menu: &Menu<'_>,
        at: &Option<Address>,
        alphabet: &mut Alphabet,
        span: &Span,
    ) -> Outcome<()> {
        let rules = self.rules;
        let parameters = &self.rules.names.triggers[trigger].parameters;
        let choices: Vec<_> =
            (0..parameters.len()).map(|rank| self.choices(trigger, rank, menu, alphabet)).try_collect()?;
        let mut partial: Vec<Vec<(Code, bool)>> = vec![vec![]];
        let wanted = |codes: &[(Code, bool)]| {
            let pairs = parameters.iter().zip(codes);
            pairs.map(|((selector, ty), (code, _))| (selector, rules.names.codes.decode(*ty, *code))).collect_vec()
        };

        // The combinations grow by one parameter at a time, so that impossible ones are dropped early.
        for choices in &choices {
            let mut longer = vec![];
            for codes in partial.iter().cartesian_product(choices).map(|(codes, &next)| [&codes[..], &[next]].concat())
            {
                if !menu.steps(&wanted(&codes))?.is_empty() {
                    longer.push(codes);
                }
                if longer.len() > MOST_STIMULI {
                    let message = format!("the rules distinguish more than {MOST_STIMULI} kinds of this trigger");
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

    /// The codes to try for a parameter, each with whether the test's `VALUES` setting asks for it.
    fn choices(
        &self,
        trigger: usize,
        rank: usize,
        menu: &Menu<'_>,
        alphabet: &mut Alphabet,
    ) -> Outcome<Vec<(Code, bool)>> {
        let rules = self.rules;
        let usage = self.classes.of_parameter(trigger, rank);
        let definition = &rules.names.triggers[trigger];
        let codes = &rules.names.codes;
        let (selector, ty) = &definition.parameters[rank];
        let most = if usage.is_computed { MOST_SAMPLES } else { usage.constants.len() + usage.others() };
        let stock = menu.stock(selector, most)?;
        let listed = stock.values.iter().map(|value: &Value| codes.encode(*ty, value)).filter(|&code| is_value(code));
        // `is_sure` says that the choices stand for all values.
        let (mut choices, is_sure) = match CodeSet::of(&rules.model().schema, *ty) {
            None => {
                let others = listed
                    .filter(|code| !usage.constants.contains(code))
                    .take(if usage.is_computed { usize::MAX } else { usage.others() })
                    .collect_vec();
                let is_finite =
                    matches!(rules.model().schema.kind(*ty), Kind::Record { .. } | Kind::Choice(_) | Kind::Null)
                        && !stock.has_more;
                let has_enough = !usage.is_compared || others.len() == usage.others();
                let is_sure = is_finite || !usage.is_computed && has_enough;
                let codes = others.into_iter().chain(usage.constants.iter().copied());
                (codes.map(|code| (code, true)).collect_vec(), is_sure)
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
            let name = definition.operation.name(rules.model());
            alphabet
                .undersampled
                .insert([name].into_iter().chain(selector.segments.iter().map(|segment| &**segment)).join("."));
        }
        choices.push((ABSENT, true));
        Ok(choices)
    }
}
