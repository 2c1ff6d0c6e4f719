//! Says what actions have left different, where no TEARDOWN undoes them.

use itertools::Itertools;
use specline_element::{Refusal, Reply};
use specline_procedure::Procedure;

use crate::conversation::{Attempt, Conversation, Setback};
use crate::read_back::{is_same, lack};
use crate::record::{Aftereffect, Purpose};
use crate::{Object, describe};

/// All attributes of an object, as they were read at one moment.
pub(crate) struct Survey {
    object: Object,
    reply: Reply,
    /// The count of changes when they were read.
    changes: u64,
}

impl Conversation<'_> {
    /// Reads the objects of these lines, as far as they are there yet. The last case may just have read them.
    pub(crate) fn survey(&mut self, procedure: &Procedure<'_>, lines: &[usize]) -> Attempt {
        let mut earlier = std::mem::take(&mut self.state.surveys);
        earlier.retain(|survey| survey.changes == self.state.readings.changes);
        for &index in lines {
            let step = &procedure.steps[index];
            let object = match step.form.operation.class().map(|class| self.object_of(step, index, class)) {
                Some(Ok(Some(object))) => object,
                Some(Ok(None) | Err(Setback::Judged(..))) | None => continue,
                Some(Err(setback)) => return Err(setback),
            };
            if self.state.surveys.iter().any(|survey| survey.object.name == object.name) {
                continue;
            }
            let survey = match earlier.iter().position(|survey| survey.object == object) {
                Some(place) => earlier.swap_remove(place),
                None => self.read_whole(object)?,
            };
            if !survey.reply.refusal.as_ref().is_some_and(Refusal::is_wrong_object) {
                self.state.surveys.push(survey);
            }
        }
        Ok(())
    }

    /// Reads them again, and notes the differences.
    pub(crate) fn resurvey(&mut self) -> Attempt {
        for before in std::mem::take(&mut self.state.surveys) {
            let after =
                if before.reply.attributes.is_empty() { None } else { Some(self.read_whole(before.object.clone())?) };
            let differences = self.differences(&before, after.as_ref());
            self.state.progress.aftereffects.extend(differences);
            self.state.surveys.extend(after);
        }
        Ok(())
    }

    fn read_whole(&mut self, object: Object) -> Attempt<Survey> {
        let reply = self.read(Purpose::Probe, &object, None)?;
        Ok(Survey { object, reply, changes: self.state.readings.changes })
    }

    fn differences(&self, before: &Survey, after: Option<&Survey>) -> Vec<Aftereffect> {
        let model = self.model;
        let unread = |survey: &Survey| format!("not readable ({})", lack(model, &survey.reply));
        let effect = |attribute, was, is| Aftereffect {
            object: model.name_to_string(&before.object.name),
            attribute,
            before: was,
            after: is,
        };
        let after = match after {
            None => return vec![effect(String::new(), unread(before), "unknown".into())],
            Some(after) if after.reply.attributes.is_empty() => {
                return vec![effect(String::new(), "readable".into(), unread(after))];
            }
            Some(after) => after,
        };
        let all = before.reply.attributes.iter().chain(&after.reply.attributes).unique_by(|held| &held.attribute);
        let differing = all.filter(|held| {
            let is_kept =
                |survey: &Survey| survey.reply.attribute(&held.attribute).is_some_and(|own| is_same(model, held, own));
            !(is_kept(before) && is_kept(after))
        });
        let text = |survey: &Survey, attribute| match survey.reply.attribute(attribute) {
            Some(octets) => describe::attribute_value(model, attribute, octets),
            None => "absent".into(),
        };
        let attributes = differing.map(|held| &held.attribute);
        attributes.map(|own| effect(describe::attribute(model, own), text(before, own), text(after, own))).collect()
    }
}
