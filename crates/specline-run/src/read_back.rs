//! Reads what a trigger did to the element, and judges that.

use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{TypeId, Value, ber};
use specline_case::element::{AttributeValue, Operator, Reply, Service};
use specline_case::{Expectation, Expected, Form, History, Operation};
use specline_gdmo::Model;

use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::record::Purpose;
use crate::rivals::conflicts;
use crate::{Object, Symptom, describe, judge};

/// How many reads a `WITHIN` is spread over, as far as the pauses between them allow.
const POLLS: u32 = 20;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// Whether two encodings are of the same value of an attribute.
pub(crate) fn is_same(model: &Model, held: &AttributeValue, other: &[u8]) -> bool {
    let decode = |octets| ber::decode(&model.schema, describe::attribute_syntax(model, &held.attribute)?, octets).ok();
    held.value == other || decode(&held.value).is_some_and(|value| Some(value) == decode(other))
}

/// Why a reply gives no value.
pub(crate) fn lack(model: &Model, reply: &Reply) -> String {
    reply.refusal.as_ref().map_or_else(|| "a reply without it".into(), |refusal| describe::refusal(model, refusal))
}

impl Conversation<'_> {
    /// Judges the state after a trigger that was carried out. `history` ends with that trigger. Gives what was read.
    pub(crate) fn check_effect(&mut self, form: &Form, object: &Object, history: &[History]) -> Attempt<Option<Value>> {
        let (model, Some(own)) = (self.model, history.last()) else { return Ok(None) };
        let mut expectations = form.expectations.iter().filter(|own| matches!(own.what, Expected::Value)).peekable();
        let is_read = matches!(form.operation, Operation::Get(..));
        let mut found = match (form.operation, form.operation.readable_field(model)) {
            _ if form.expects_any() && expectations.peek().is_none() => return Ok(None),
            (Operation::Delete(_), _) => return self.check_absence(object).map(|()| None),
            (Operation::Get(..), _) if own.reply.is_some() => own.reply.clone(),
            (Operation::Create(_) | Operation::Get(..), _) | (Operation::Modify(..), Some(_)) => {
                self.read_value(form, object)?
            }
            _ => None,
        };
        if let (None, false, Some((ty, found))) = (expectations.peek(), is_read, form.reply.zip(found.as_ref())) {
            let (change, fits) = ((form, own.value.as_ref()), |(form, sent)| as_sent(model, form, ty, sent, found));
            fits(change).or_else(|mismatch| {
                // Whichever branch came last has its way.
                let attribute = form.operation.attribute().and_then(|id| model[id].head.known_oid());
                let rivals =
                    attribute.map(|oid| self.state.progress.rivals(model, form, &object.name, oid)).unwrap_or_default();
                let is_undone = rivals.iter().any(|&rival| conflicts(change, rival))
                    && rivals.iter().any(|&rival| fits(rival).is_ok());
                if is_undone { Ok(()) } else { Err(mismatch) }
            })?;
        }
        let mut waited = Duration::ZERO;
        for expectation in expectations {
            self.poll(form, object, expectation, &mut found, &mut waited)?;
        }
        Ok(found)
    }

    fn poll(
        &mut self,
        form: &Form,
        object: &Object,
        expectation: &Expectation,
        found: &mut Option<Value>,
        waited: &mut Duration,
    ) -> Attempt {
        let model = self.model;
        while let Some((ty, value)) = form.reply.zip(found.as_ref()) {
            if expectation.pattern.test(self.past(), ty, value).is_ok() {
                break;
            } else if !self.await_next_poll(expectation, waited)? {
                let actual = model.value_to_string(ty, value);
                return Err(Setback::failure(Symptom::WrongValue, expectation.wording(), actual));
            }
            *found = self.read_value(form, object)?;
        }
        Ok(())
    }

    /// Pauses before another reading, unless the time of the expectation is up. `waited` counts pauses and readings.
    pub(crate) fn await_next_poll(&mut self, expectation: &Expectation, waited: &mut Duration) -> Attempt<bool> {
        let limit = expectation.within.unwrap_or_default();
        if !waited.is_zero() {
            *waited = waited.saturating_add(self.last_delay);
        }
        if *waited >= limit {
            return Ok(false);
        }
        let pause = (limit / POLLS).max(SHORTEST_PAUSE).min(limit - *waited);
        *waited += pause;
        self.pause(pause).map(|()| true)
    }

    /// The line's attribute, or the attributes of the object that it created.
    fn read_value(&mut self, form: &Form, object: &Object) -> Attempt<Option<Value>> {
        let model = self.model;
        let unreadable = |what: &str, reply: &Reply| {
            Setback::failure(Symptom::Unreadable, format!("to read {what} back"), lack(model, reply))
        };
        let Some((id, ty)) = form.operation.attribute().zip(form.reply) else {
            let reply = self.ask(Purpose::Check, &object.request(Service::Get(None)))?;
            return match form.operation.class().filter(|_| reply.refusal.is_none() || !reply.attributes.is_empty()) {
                Some(class) => judge::attribute_record(model, class, &reply).map(Some),
                None => Err(unreadable("the new object", &reply)),
            };
        };
        let oid = registration(&model[id].head)?;
        let reply = self.get(Purpose::Check, object, vec![oid.clone()])?;
        self.observe(&object.name, &reply);
        let octets = reply.attribute(&oid).ok_or_else(|| unreadable(model[id].head.name(), &reply))?;
        judge::received(model, ty, octets).map(Some)
    }

    pub(crate) fn check_absence(&mut self, object: &Object) -> Attempt {
        if self.exists(Purpose::Check, object)? != Some(true) {
            return Ok(());
        }
        let expected = format!("no object {}", self.model.name_to_string(&object.name));
        Err(Setback::failure(Symptom::WrongValue, expected, "it is there"))
    }

    /// Judges that a refused trigger left these attributes as they were, unless a branch beside it changes them.
    pub(crate) fn check_unchanged(&mut self, form: &Form, object: &Object, before: &[AttributeValue]) -> Attempt {
        if before.is_empty() {
            return Ok(());
        }
        let model = self.model;
        let reply = self.get(Purpose::Check, object, before.iter().map(|held| held.attribute.clone()).collect())?;
        self.observe(&object.name, &reply);
        let is_alone =
            |held: &&AttributeValue| self.state.progress.rivals(model, form, &object.name, &held.attribute).is_empty();
        before.iter().filter(is_alone).try_for_each(|held| {
            let text = |octets| describe::attribute_value(model, &held.attribute, octets);
            let expected = || format!("{} still {}", describe::attribute(model, &held.attribute), text(&held.value));
            match reply.attribute(&held.attribute) {
                Some(now) if is_same(model, held, now) => Ok(()),
                Some(now) => Err(Setback::failure(Symptom::WrongValue, expected(), text(now))),
                None => Err(Setback::failure(Symptom::Unreadable, expected(), lack(model, &reply))),
            }
        })
    }
}

/// The default expectation of what is `found` after a trigger that `sent` this.
fn as_sent(model: &Model, form: &Form, ty: TypeId, sent: Option<&Value>, found: &Value) -> Attempt {
    let text = |value: &Value| model.value_to_string(ty, value);
    let default =
        || form.operation.readable_field(model)?.default.clone().map(|value| model.schema.canonical(ty, value));
    let unmet = match (form.operation, sent, found) {
        (Operation::Modify(.., Operator::SetToDefault), ..) => {
            default().filter(|due| due != found).map(|due| text(&due))
        }
        (Operation::Modify(.., Operator::AddValues), Some(sent @ Value::List(added)), Value::List(members)) => {
            (!added.iter().all(|one| members.contains(one))).then(|| format!("all of {}", text(sent)))
        }
        (Operation::Modify(.., Operator::RemoveValues), Some(sent @ Value::List(removed)), Value::List(members)) => {
            removed.iter().any(|one| members.contains(one)).then(|| format!("none of {}", text(sent)))
        }
        (Operation::Create(class), Some(sent), _) => {
            let given =
                model.record_fields(class).filter(|(own, field)| field.access.get && sent.member(&own.name).is_some());
            let names = given.map(|(component, _)| &component.name).collect_vec();
            let part = |whole: &Value| {
                Value::Record(
                    names.iter().filter_map(|&name| Some((name.clone(), whole.member(name)?.clone()))).collect(),
                )
            };
            return match (part(sent), part(found)) {
                (sent, found) if sent == found => Ok(()),
                (sent, found) => Err(Setback::failure(Symptom::WrongValue, text(&sent), text(&found))),
            };
        }
        (_, sent, _) => sent.filter(|&sent| sent != found).map(text),
    };
    unmet.map_or(Ok(()), |expected| Err(Setback::failure(Symptom::WrongValue, expected, text(found))))
}
