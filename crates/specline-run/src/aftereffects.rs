//! Finds what actions with no TEARDOWN have changed, by reading their objects before and after the case.

use itertools::Itertools;
use specline_element::{Refusal, Reply};
use specline_procedure::Procedure;

use crate::executor::{Executor, StepError, StepResult};
use crate::read_back::{is_same_value, why_unread};
use crate::record::{Aftereffect, Purpose};
use crate::{Object, describe};

/// All attributes of an object, as they were read at one moment.
pub(crate) struct ObjectSnapshot {
    object: Object,
    reply: Reply,
    /// The count of changes in the readings at that moment.
    changes: u64,
}

impl Executor<'_> {
    /// Reads the objects of these lines before the case, if they exist yet. A snapshot from the end of the previous
    /// case is reused if it is still current.
    pub(crate) fn snapshot_objects(&mut self, procedure: &Procedure<'_>, lines: &[usize]) -> StepResult {
        let mut earlier = std::mem::take(&mut self.state.snapshots);
        earlier.retain(|snapshot| snapshot.changes == self.state.readings.changes);
        for &index in lines {
            let step = &procedure.steps[index];
            let object = match step.form.operation.class().map(|class| self.object_of(step, index, class)) {
                Some(Ok(Some(object))) => object,
                Some(Ok(None) | Err(StepError::Judged(..))) | None => continue,
                Some(Err(error)) => return Err(error),
            };
            if self.state.snapshots.iter().any(|snapshot| snapshot.object.name == object.name) {
                continue;
            }
            let snapshot = match earlier.iter().position(|snapshot| snapshot.object == object) {
                Some(place) => earlier.swap_remove(place),
                None => self.take_snapshot(object)?,
            };
            if !snapshot.reply.refusal.as_ref().is_some_and(Refusal::is_wrong_object) {
                self.state.snapshots.push(snapshot);
            }
        }
        Ok(())
    }

    /// Reads the same objects again after the case, and notes the differences as aftereffects.
    pub(crate) fn note_aftereffects(&mut self) -> StepResult {
        for before in std::mem::take(&mut self.state.snapshots) {
            let after = if before.reply.attributes.is_empty() {
                None
            } else {
                Some(self.take_snapshot(before.object.clone())?)
            };
            let differences = self.differences(&before, after.as_ref());
            self.state.progress.aftereffects.extend(differences);
            self.state.snapshots.extend(after);
        }
        Ok(())
    }

    fn take_snapshot(&mut self, object: Object) -> StepResult<ObjectSnapshot> {
        let reply = self.read(Purpose::Probe, &object, None)?;
        Ok(ObjectSnapshot { object, reply, changes: self.state.readings.changes })
    }

    /// The attributes that differ between two snapshots. `after` is `None` if the object could not be read before.
    fn differences(&self, before: &ObjectSnapshot, after: Option<&ObjectSnapshot>) -> Vec<Aftereffect> {
        let model = self.model;
        let unread = |snapshot: &ObjectSnapshot| format!("not readable ({})", why_unread(model, &snapshot.reply));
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
            let is_kept = |snapshot: &ObjectSnapshot| {
                snapshot.reply.attribute(&held.attribute).is_some_and(|own| is_same_value(model, held, own))
            };
            !(is_kept(before) && is_kept(after))
        });
        let text = |snapshot: &ObjectSnapshot, attribute| match snapshot.reply.attribute(attribute) {
            Some(octets) => describe::attribute_value(model, attribute, octets),
            None => "absent".into(),
        };
        let attributes = differing.map(|held| &held.attribute);
        attributes.map(|own| effect(describe::attribute(model, own), text(before, own), text(after, own))).collect()
    }
}
