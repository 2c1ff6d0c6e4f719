//! `EXPECT [NO] OBJECT`: reads an object after a line, and tests its attributes.

use std::time::Duration;

use specline_case::{Address, Expectation, Expected, History};
use specline_gdmo::{Class, Id};

use crate::conversation::{Attempt, Conversation, Setback, is_gone, registration};
use crate::read_back::lack;
use crate::record::Purpose;
use crate::step::Progress;
use crate::{Object, Symptom, judge};

impl Conversation<'_> {
    /// Judges what the line at `index`, which went to `own`, expects of objects.
    pub(crate) fn check_objects(&mut self, progress: &Progress<'_>, index: usize, own: Option<&Object>) -> Attempt {
        let (form, mut waited) = (&progress.steps[index].form, Duration::ZERO);
        for expectation in &form.expectations {
            let (Expected::Object(class) | Expected::NoObject(class)) = expectation.what else { continue };
            let is_wanted = matches!(expectation.what, Expected::Object(_));
            let at = match own.filter(|_| expectation.is_about_own_object(form.operation)) {
                Some(own) => Some(Address::Name(own.name.clone())),
                None => expectation.at.clone(),
            };
            let object = match self.find(progress, index + 1, class, at.as_ref()) {
                Err(Setback::Judged(..)) if !is_wanted && at.is_none() && self.has_none(class)? => continue,
                found => found?,
            };
            loop {
                let (is_match, actual) = self.inspect(class, &object, expectation, &progress.history)?;
                if is_match == is_wanted {
                    break;
                } else if !self.await_next_poll(expectation, &mut waited)? {
                    return Err(Setback::failure(Symptom::WrongValue, judge::wanted(expectation), actual));
                }
            }
        }
        Ok(())
    }

    /// Whether the object is there and matches the clauses, and what was found, in words.
    fn inspect(
        &mut self,
        class: Id<Class>,
        object: &Object,
        expectation: &Expectation,
        history: &[History],
    ) -> Attempt<(bool, String)> {
        let model = self.model;
        let name = model.name_to_string(&object.name);
        let unreadable = |actual: String| Setback::failure(Symptom::Unreadable, format!("to read {name}"), actual);
        let absent = (false, format!("there is no object {name}"));
        if expectation.attributes.is_empty() {
            let exists = self.exists(Purpose::Check, object)?.ok_or_else(|| unreadable("a refusal".into()))?;
            return Ok(if exists { (true, format!("{name} is there")) } else { absent });
        }
        let wanted = expectation.attributes.iter().map(|&id| registration(&model[id].head));
        let reply = self.get(Purpose::Check, object, wanted.collect::<Attempt<_>>()?)?;
        if is_gone(&reply) {
            return Ok(absent);
        } else if reply.refusal.as_ref().is_some_and(|refusal| !judge::only_lacks_attributes(refusal)) {
            return Err(unreadable(lack(model, &reply)));
        }
        let found = model[class].attribute_record.zip(judge::attribute_record(model, class, &reply)?);
        let (ty, record) = found.ok_or_else(|| unreadable(lack(model, &reply)))?;
        Ok((expectation.pattern.test(model, ty, &record, history).is_ok(), model.value_to_string(ty, &record)))
    }
}
