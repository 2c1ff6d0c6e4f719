//! Checks an element's captured behaviour against the rules.
//!
//! The element's state is unknown when a capture begins. So the monitor keeps every state that fits what it has seen,
//! and objects only when no state is left.

mod belief;

use std::collections::VecDeque;
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Oid, Strictness, TypeId, Value, ber};
use specline_case::{Operation, attribute_record, holds_failure};
use specline_element::{CmipError, Event, Refusal, Reply, Request, Scope, Service};
use specline_gdmo::{Class, Id, Model, ObjectName, Parameter};
use specline_rules::code::{Code, is_value};
use specline_rules::react::PredictedAnswer;
use specline_rules::rules::{Denial, Rules, SlotKind};
use specline_rules::time;
use specline_rules::worlds::Worlds;

use self::belief::Belief;
pub use self::belief::Prior;

/// How long a request may wait for its reply. Anything seen in that time may be its effect, so objections are held back
/// for that long.
const IN_FLIGHT: Duration = Duration::from_secs(30);

/// A message's frame number and time.
pub type Stamp = (u64, Duration);

/// Watches one element.
pub struct Monitor<'m> {
    rules: &'m Rules,
    prior: &'m Prior<'m>,
    classes: FxHashMap<&'m Oid, Id<Class>>,
    worlds: Worlds<Belief<'m>>,
    /// Events that may have been caused by a request whose reply has not been seen yet.
    events: VecDeque<(Stamp, Event)>,
    /// Objections that such a request could still explain.
    objections: VecDeque<(Stamp, String)>,
    /// The frame of the last reply to a request that changes something.
    last_change: u64,
}

/// What an element answered for one operation.
struct Seen<'s> {
    refusal: Option<&'s Refusal>,
    reply: Option<(TypeId, Value)>,
}

impl<'m> Monitor<'m> {
    /// A monitor that has seen nothing yet.
    pub fn new(prior: &'m Prior<'m>) -> Self {
        let rules = prior.rules;
        let known = rules.model().all::<Class>().filter_map(|(id, class)| Some((class.head.known_oid()?, id)));
        let is_ruled =
            |class: Id<Class>| rules.names.objects.iter().any(|object| rules.model().is_a(class, object.class));
        let classes = known.filter(|&(_, class)| is_ruled(class)).collect();
        let worlds = Worlds::new(rules, prior.belief());
        Self { rules, prior, classes, worlds, events: VecDeque::new(), objections: VecDeque::new(), last_change: 0 }
    }

    /// Takes a request and its replies. An unconfirmed request has no replies, and no `answered`. Returns the
    /// objections that have become final, each with its frame number.
    pub fn exchange(
        &mut self,
        request: &Request,
        replies: &[Reply],
        asked: Stamp,
        answered: Option<Stamp>,
    ) -> Vec<(u64, String)> {
        self.hear_events(|at| at.0 < asked.0);
        let at = answered.unwrap_or(asked);
        let is_change = !matches!(request.service, Service::Get(_));
        let is_racing = asked.0 < self.last_change;
        if is_change {
            self.objections.retain(|(at, _)| at.0 < asked.0);
        }
        let is_unseen = answered.is_none() && (request.scope != Scope::BaseObject || request.filter.is_some());
        let silent = [Reply::default()];
        for reply in if answered.is_some() { replies } else { &silent } {
            let name = reply.name.as_ref().unwrap_or(&request.name);
            let class = self.classes.get(reply.class.as_ref().unwrap_or(&request.class)).copied();
            let named = || {
                self.rules
                    .names
                    .objects
                    .iter()
                    .find(|object| object.name.as_ref() == Some(name))
                    .map(|object| object.class)
            };
            let Some(class) = class.or_else(named).filter(|_| !name.0.is_empty()) else { continue };
            if is_change {
                self.last_change = at.0;
            }
            if !is_racing && !is_unseen {
                self.see(class, name, &request.service, answered.map(|_| reply), at);
            } else if is_change {
                self.lose_track();
            }
        }
        self.hear_events(|event| event.0 < at.0);
        self.standing(at.1)
    }

    /// Takes an event report. Returns the objections that have become final.
    pub fn event(&mut self, event: &Event, at: Stamp) -> Vec<(u64, String)> {
        self.events.push_back((at, event.clone()));
        self.hear_events(|earlier| earlier.1 + IN_FLIGHT < at.1);
        self.standing(at.1)
    }

    /// Forgets all that is known of the state, because something happened that the monitor could not follow.
    pub fn lose_track(&mut self) {
        self.events.clear();
        self.worlds = Worlds::new(self.rules, self.prior.belief());
    }

    /// Ends the capture, and returns the remaining objections.
    pub fn finish(&mut self) -> Vec<(u64, String)> {
        self.hear_events(|_| true);
        self.standing(Duration::MAX)
    }

    /// Removes and returns the objections that no request can explain any more.
    fn standing(&mut self, now: Duration) -> Vec<(u64, String)> {
        let count = self.objections.iter().take_while(|(at, _)| at.1 + IN_FLIGHT < now).count();
        self.objections.drain(..count).map(|(at, message)| (at.0, message)).collect()
    }

    /// Applies an observation to each world of an object.
    ///
    /// If no state fits, `observe` returns what the rules say instead, and an objection is recorded. `what` describes
    /// the observation.
    fn observe(
        &mut self,
        object: usize,
        name: &ObjectName,
        at: Stamp,
        what: impl Fn() -> String,
        observe: impl Fn(&mut Belief<'m>) -> Result<(), String>,
    ) {
        let rules = self.rules;
        let prior = self.prior;
        let Some(entry) = self.worlds.enter(rules, (object, Some(name)), false, |_, _| prior.belief()) else { return };
        for world in entry.worlds {
            let belief = &mut self.worlds.all[world].state;
            belief.catch_up(time::millis(at.1), rules.naming_slot(object, name));
            if let Err(said) = observe(belief) {
                // Start again from no knowledge, so that one fault does not make everything after it an objection.
                *belief = prior.belief();
                belief.catch_up(time::millis(at.1), rules.naming_slot(object, name));
                _ = observe(belief);
                if self.objections.back().is_none_or(|(last, _)| last.0 != at.0) {
                    let name = rules.model().name_to_string(name);
                    let message = format!("at {name}, {}, but in this state the rules say {said}", what());
                    self.objections.push_back((at, message));
                }
            }
        }
    }

    /// Takes one reply to a request. `reply` is `None` if the request was unconfirmed.
    fn see(&mut self, class: Id<Class>, name: &ObjectName, service: &Service, reply: Option<&Reply>, at: Stamp) {
        let rules = self.rules;
        let model = &**self.rules.model();
        let Some(object) = rules.object(class, Some(name)) else { return };
        let refusal = reply.and_then(|reply| reply.refusal.as_ref());
        let decode =
            |ty: Option<TypeId>, octets: Option<&Vec<u8>>| Some((ty?, ber::decode(&model.schema, ty?, octets?).ok()?));
        let triggers = rules.names.triggers.iter().enumerate().filter(|(_, trigger)| trigger.object == object);
        let mut sent = vec![];
        for (index, trigger) in triggers {
            let is = |head: &specline_gdmo::Head, oid: &Oid| head.known_oid() == Some(oid);
            match (service, trigger.operation) {
                (Service::Set(changes), Operation::Modify(_, attribute, operator)) => {
                    for (rank, change) in changes.iter().enumerate().filter(|(_, change)| {
                        change.operator == operator && is(&model[attribute].head, &change.attribute)
                    }) {
                        let is_its = |refusal: &&Refusal| {
                            refusal.error != CmipError::SetListError
                                || refusal.attributes.iter().any(|(oid, _)| *oid == change.attribute)
                        };
                        sent.push((
                            rank,
                            index,
                            decode(trigger.syntax, change.value.as_ref()),
                            Seen { refusal: refusal.filter(is_its), reply: None },
                        ));
                    }
                }
                (Service::Action { action, information }, Operation::Action(_, id)) if is(&model[id].head, action) => {
                    let reply = decode(
                        model[id].reply.clone().ok().flatten(),
                        reply.and_then(|reply| reply.action_reply.as_ref()),
                    );
                    sent.push((0, index, decode(trigger.syntax, information.as_ref()), Seen { refusal, reply }));
                }
                (Service::Create { attributes, .. }, Operation::Create(class)) => {
                    let given = trigger.syntax.map(|record| (record, attribute_record(model, class, attributes)));
                    sent.push((0, index, given, Seen { refusal, reply: None }));
                }
                (Service::Delete, Operation::Delete(_)) => sent.push((0, index, None, Seen { refusal, reply: None })),
                _ => {}
            }
        }
        for (_, trigger, value, seen) in sent.into_iter().sorted_by_key(|(rank, ..)| *rank) {
            self.see_trigger(trigger, name, value, reply.map(|_| &seen), at);
        }
        if let (Service::Get(_), Some(reply)) = (service, reply) {
            self.see_attributes(object, name, reply, at);
        }
    }

    fn see_trigger(
        &mut self,
        trigger: usize,
        name: &ObjectName,
        value: Option<(TypeId, Value)>,
        seen: Option<&Seen<'_>>,
        at: Stamp,
    ) {
        let rules = self.rules;
        let model = &**self.rules.model();
        let definition = &self.rules.names.triggers[trigger];
        let conforms = |(ty, value): &(TypeId, Value)| match (definition.operation.verb(), value) {
            (specline_case::Verb::Add | specline_case::Verb::Remove, Value::List(elements)) => {
                model.schema.conform_elements(*ty, elements, Strictness::Known).is_ok()
            }
            _ => model.schema.conform(*ty, value, Strictness::Known).is_ok(),
        };
        let is_refused = seen.is_some_and(|seen| seen.refusal.is_some());
        let is_invalid = definition.syntax.is_some() && !value.as_ref().is_some_and(conforms);
        // GDMO, not the rules, decides on a trigger that is invalid or has no rules.
        if is_refused && (is_invalid || rules.by_trigger[trigger].is_empty()) {
            return;
        }
        if is_invalid {
            self.lose_track();
            return;
        }
        let text = |(ty, value): &(TypeId, Value)| format!(" ({})", model.value_to_string(*ty, value));
        let what = || {
            let answer = match seen.map(|seen| (seen.refusal, &seen.reply)) {
                Some((Some(refusal), _)) => match specific_error(model, refusal) {
                    Some((parameter, value)) => {
                        format!("is refused with {}{}", model.reference(parameter), text(&value))
                    }
                    None => format!("is refused with {refusal}"),
                },
                Some((None, Some(reply))) => format!("gets the reply{}", text(reply)),
                _ => "succeeds".into(),
            };
            format!(
                "{} {}{} {answer}",
                definition.operation.verb().keyword(),
                definition.operation.name(model),
                value.as_ref().map(text).unwrap_or_default()
            )
        };
        let sent = rules.parameters(trigger, value.as_ref().map(|(_, value)| value));
        self.observe(definition.object, name, at, what, |belief| {
            belief.submit(trigger, &sent, |answer| seen.is_none_or(|seen| seen.fits(rules, answer)))
        });
        // The trigger's rules may write another object, which other worlds share.
        let own_worlds = self.worlds.holding(definition.object, Some(name));
        let Some(&world) = own_worlds.first() else { return };
        let assignments = rules.by_trigger[trigger].iter().flat_map(|&rule| &rules.rules[rule].assignments);
        for slot in assignments.map(|assignment| assignment.slot).unique() {
            if let SlotKind::Attribute(object, _) | SlotKind::Presence(object) = rules.names.slots[slot].kind
                && object != definition.object
            {
                for other in self.worlds.sharing(world, object) {
                    if !own_worlds.contains(&other) {
                        self.worlds.all[other].state.forget(&[slot]);
                    }
                }
            }
        }
    }

    fn see_attributes(&mut self, object: usize, name: &ObjectName, reply: &Reply, at: Stamp) {
        let names = &*self.rules.names;
        let model = &**self.rules.model();
        let is_gone = reply.refusal.as_ref().is_some_and(|refusal| refusal.is(CmipError::NoSuchObjectInstance));
        let presence = names.objects[object]
            .presence
            .filter(|_| is_gone || reply.refusal.is_none())
            .map(|slot| (slot, Code::from(!is_gone)));
        let read = names.objects[object].attributes.iter().filter_map(|&slot| {
            let (SlotKind::Attribute(_, attribute), ty) = (names.slots[slot].kind, names.slots[slot].ty) else {
                return None;
            };
            let value = ber::decode(&model.schema, ty, reply.attribute(model[attribute].head.known_oid()?)?).ok()?;
            Some((slot, names.codes.encode(ty, &value))).filter(|&(_, code)| is_value(code))
        });
        let facts = presence.into_iter().chain(read).collect_vec();
        if !facts.is_empty() {
            let what =
                || format!("a GET finds {}", facts.iter().map(|&(slot, code)| names.fact(slot, code)).join(", "));
            self.observe(object, name, at, what, |belief| belief.read(&facts));
        }
    }

    fn hear_events(&mut self, is_due: impl Fn(Stamp) -> bool) {
        while let Some((at, event)) = self.events.pop_front_if(|(at, _)| is_due(*at)) {
            let rules = self.rules;
            let model = &**self.rules.model();
            let Some(object) = self.classes.get(&event.class).and_then(|&class| rules.object(class, Some(&event.name)))
            else {
                continue;
            };
            // X.721's reports of a change may come at any time. Asking about the time after a DELETE excludes them.
            let is_it = |&(emitter, id): &(usize, _)| {
                emitter == object && rules.governs(emitter, id, Operation::Delete(rules.names.objects[emitter].class))
            };
            let Some((_, id)) =
                rules.events().filter(is_it).find(|&(_, id)| model[id].head.known_oid() == Some(&event.event_type))
            else {
                continue;
            };
            let syntax = model[id].information.clone().ok().flatten();
            let information = syntax
                .zip(event.information.as_ref())
                .and_then(|(ty, octets)| Some((ty, ber::decode(&model.schema, ty, octets).ok()?)));
            let what = || {
                let text = information.as_ref().map(|(ty, value)| format!(" ({})", model.value_to_string(*ty, value)));
                format!("the event {}{} comes", model[id].head.name(), text.unwrap_or_default())
            };
            self.observe(object, &event.name, at, what, |belief| belief.hear(object, id, information.as_ref()));
        }
    }
}

/// The specific error in a refusal and its value, if the model can read them.
fn specific_error(model: &Model, refusal: &Refusal) -> Option<(Id<Parameter>, (TypeId, Value))> {
    let &parameter = model.registered_as::<Parameter>(&refusal.specific.as_ref()?.0).first()?;
    Some((parameter, error_value(model, parameter, refusal)?))
}

/// The value of a refusal's specific error, read with the syntax of `parameter`.
fn error_value(model: &Model, parameter: Id<Parameter>, refusal: &Refusal) -> Option<(TypeId, Value)> {
    let &ty = model[parameter].syntax.as_ref().ok()?;
    Some((ty, ber::decode(&model.schema, ty, &refusal.specific.as_ref()?.1).ok()?))
}

impl Seen<'_> {
    /// Whether what was seen agrees with an answer of the rules.
    fn fits(&self, rules: &Rules, answer: &PredictedAnswer<'_>) -> bool {
        let codes = &rules.names.codes;
        let says_failed = self.reply.as_ref().is_some_and(|(ty, value)| holds_failure(rules.model(), *ty, value));
        match (answer, self.refusal) {
            (PredictedAnswer::Open | PredictedAnswer::Silent, _)
            | (PredictedAnswer::Refused(Denial::Any, _), Some(_)) => true,
            (PredictedAnswer::Refused(denial, _), None) => *denial == Denial::Any && says_failed,
            (PredictedAnswer::Refused(Denial::Error(error), _), Some(refusal)) => refusal.is(*error),
            (PredictedAnswer::Refused(Denial::Specific(id), parts), Some(refusal)) => {
                let model = rules.model();
                let is_it = refusal.specific.as_ref().is_some_and(|(oid, _)| model[*id].head.known_oid() == Some(oid));
                is_it && codes.has_parts(error_value(model, *id, refusal).as_ref(), parts)
            }
            (PredictedAnswer::Done(_), Some(_)) => false,
            (PredictedAnswer::Done(parts), None) => {
                says_failed == codes.says_failed(parts) && codes.has_parts(self.reply.as_ref(), parts)
            }
        }
    }
}
