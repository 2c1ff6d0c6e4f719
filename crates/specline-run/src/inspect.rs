//! `EXPECT [NO] OBJECT`: reads an object after a line, and tests its attributes.

use std::time::Duration;

use specline_case::{Address, Expectation, Expected, Step};
use specline_gdmo::{Class, Id};

use crate::conversation::{Attempt, Conversation, Setback, is_gone, registration};
use crate::read_back::lack;
use crate::record::Purpose;
use crate::{Object, Symptom, judge};

impl Conversation<'_> {
    /// Judges what the line at `index`, which went to `own`, expects of objects.
    pub(crate) fn check_objects(&mut self, steps: &[Step], index: usize, own: Option<&Object>) -> Attempt {
        let (form, mut waited) = (&steps[index].form, Duration::ZERO);
        for expectation in &form.expectations {
            let (Expected::Object(class) | Expected::NoObject(class)) = expectation.what else { continue };
            let is_wanted = matches!(expectation.what, Expected::Object(_));
            let own = own.filter(|_| expectation.is_about_own_object(form.operation));
            loop {
                let (is_match, actual) = match self.expected_object(index, class, own, expectation.at.as_ref())? {
                    Some(object) => self.inspect(class, &object, expectation)?,
                    None => (false, format!("there is no such {}", self.model[class].head.name())),
                };
                if is_match == is_wanted {
                    break;
                } else if !self.await_next_poll(expectation, &mut waited)? {
                    return Err(Setback::failure(Symptom::WrongValue, expectation.wording(), actual));
                }
            }
        }
        Ok(())
    }

    /// None if there is plainly none: a CREATE got no name, or the element lists no object of the class.
    fn expected_object(
        &mut self,
        index: usize,
        class: Id<Class>,
        own: Option<&Object>,
        at: Option<&Address>,
    ) -> Attempt<Option<Object>> {
        if let Some(own) = own {
            return Ok((!own.name.0.is_empty()).then(|| own.clone()));
        }
        match self.find(index + 1, class, at) {
            Err(Setback::Judged(..)) if at.is_none() => self.present_object_if_any(class),
            found => found.map(Some),
        }
    }

    /// Whether the object is there and matches the clauses, and what was found, in words.
    fn inspect(&mut self, class: Id<Class>, object: &Object, expectation: &Expectation) -> Attempt<(bool, String)> {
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
        let ty = model[class].attribute_record.ok_or_else(|| unreadable(lack(model, &reply)))?;
        let record = judge::attribute_record(model, class, &reply)?;
        Ok((expectation.pattern.test(self.past(), ty, &record).is_ok(), model.value_to_string(ty, &record)))
    }
}
