//! Fills in what a trigger can know only when it runs: `TESTER`, and what earlier lines sent and got.

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Open, TypeId, Value, ber};
use specline_case::{Form, History, LineScope, Reference, Step, TESTER, fit, part_type};
use specline_gdmo::{Model, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::{Reason, Symptom, Verdict};

/// What a running case knows so far.
pub(crate) struct Past<'p> {
    pub model: &'p Model,
    /// The forms of its lines.
    pub forms: &'p [Arc<Form>],
    /// For each line, what it sent and got; nothing for one that did not get so far.
    pub history: &'p [History],
    /// The encoding of the runner's AE title.
    pub title: &'p [u8],
}

impl Conversation<'_> {
    pub(crate) fn with_past<T>(&self, work: impl FnOnce(Past<'_>) -> T) -> T {
        let title = &self.element.manager_title();
        work(Past {
            model: self.model,
            forms: &self.state.progress.forms,
            history: &self.state.progress.history,
            title,
        })
    }

    pub(crate) fn value_of(&self, step: &Step) -> Attempt<Option<Value>> {
        let typed = step.form.syntax.zip(step.value.as_ref());
        typed.map(|(ty, value)| self.with_past(|past| past.value(ty, value))).transpose()
    }
}

impl Past<'_> {
    /// The canonical value with nothing left deferred.
    pub(crate) fn value(&self, ty: TypeId, value: &Value) -> Attempt<Value> {
        if !value.is_deferred() {
            return Ok(value.clone());
        }
        Ok(self.model.schema.canonical(ty, self.one(ty, value)?))
    }

    /// The name that a reference after `AT` means.
    pub(crate) fn name(&self, reference: &Reference) -> Attempt<ObjectName> {
        let names = match reference.is_whole_line() {
            true => self.history.get(reference.line).and_then(|past| past.object.clone()).into_iter().collect(),
            false => {
                let values = reference.values(self.model, self.forms, self.history);
                values.into_iter().filter_map(|(ty, value)| self.name_in(ty, value)).unique().collect_vec()
            }
        };
        let wanted = || format!("one name at {}", reference.notation());
        names.into_iter().exactly_one().map_err(|names| unresolved(wanted(), names.count()))
    }

    fn name_in(&self, ty: TypeId, value: &Value) -> Option<ObjectName> {
        self.model.value_as_name(ty, value).or_else(|| {
            let Value::Choice(name, inner) = value else { return None };
            self.name_in(self.model.schema.kind(ty).member(name)?.ty, inner)
        })
    }

    pub(crate) fn reference(&self, text: &str) -> Attempt<Reference> {
        let reference = Reference::of_notation(LineScope { model: self.model, earlier: self.forms }, text);
        let blocked = |actual| Setback::blocked(Symptom::Unresolved, format!("a value at {text}"), actual);
        let reference = reference.ok_or_else(|| blocked("no earlier line has that"))?;
        match self.history.get(reference.line) {
            Some(History { object: None, value: None, reply: None }) | None => {
                Err(blocked("that line did not succeed"))
            }
            Some(_) => Ok(reference),
        }
    }

    fn one(&self, ty: TypeId, value: &Value) -> Attempt<Value> {
        let wanted = || format!("one value for {}", self.model.value_to_string(ty, value));
        self.all(ty, value)?.into_iter().exactly_one().map_err(|values| unresolved(wanted(), values.count()))
    }

    /// The values that this may stand for. Only a list has room for more than one.
    fn all(&self, ty: TypeId, value: &Value) -> Attempt<Vec<Value>> {
        let inner = |name| part_type(&self.model.schema, ty, value, name).unwrap_or(ty);
        Ok(match value {
            Value::Deferred(text) if &**text == TESTER => vec![self.tester(ty)?],
            Value::Deferred(text) => self.matches(ty, text)?,
            Value::Choice(name, part) => {
                self.all(inner(Some(name)), part)?.into_iter().map(|part| Value::choice(name.clone(), part)).collect()
            }
            Value::Record(parts) => {
                let parts = parts.iter().map(|(name, part)| Ok((name.clone(), self.one(inner(Some(name)), part)?)));
                vec![Value::Record(parts.collect::<Attempt<_>>()?)]
            }
            Value::List(parts) => {
                vec![Value::List(parts.iter().map(|part| self.all(inner(None), part)).flatten_ok().try_collect()?)]
            }
            Value::Open(Open::Typed(own, part)) => vec![Value::typed(*own, self.one(*own, part)?)],
            known => vec![known.clone()],
        })
    }

    fn matches(&self, ty: TypeId, text: &str) -> Attempt<Vec<Value>> {
        let found = self.reference(text)?.values(self.model, self.forms, self.history).into_iter();
        let fitted =
            found.filter_map(|(source, value)| Some(value.clone().within(&fit(&self.model.schema, ty, source)?)));
        Some(fitted.collect_vec())
            .filter(|all| !all.is_empty())
            .ok_or_else(|| unresolved(format!("a value at {text}"), 0))
    }

    fn tester(&self, ty: TypeId) -> Attempt<Value> {
        let schema = &self.model.schema;
        let title = match schema[ty].tag {
            // Old models have only the form that is an identifier.
            Some(_) => ber::Reader::new(self.title).only().and_then(|title| ber::read_oid(&title)).map(Value::Oid),
            None => ber::decode(schema, ty, &ber::encode(schema, ty, &Value::Open(Open::Encoded(self.title.into())))),
        };
        title.map_err(|error| Setback::blocked(Symptom::Unresolved, "an AE title for TESTER that fits here", error))
    }
}

fn unresolved(expected: String, found: usize) -> Setback {
    let actual = if found == 0 { "there is none".into() } else { format!("there are {found}") };
    Setback::Judged(Verdict::Fail, Reason::new(Symptom::Unresolved, expected, actual))
}
