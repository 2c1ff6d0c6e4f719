//! Creates and deletes the runner's own event forwarding discriminator (X.734), so that it receives events.

use specline_element::{AttributeValue, Naming, Request, Service};
use specline_gdmo::x721::{DESTINATION, EVENT_FORWARDING_DISCRIMINATOR};
use specline_gdmo::{ObjectName, Rdn};
use specline_procedure::{Forwarding, Procedure, discriminator_step};

use crate::executor::{Executor, StepError, StepResult, merge_replies};
use crate::record::Purpose;
use crate::{Debt, Object, Symptom, describe};

/// Whether a request creates a discriminator that forwards to the manager with this title.
pub(crate) fn forwards_to(request: &Request, title: &[u8]) -> bool {
    let Service::Create { attributes, .. } = &request.service else { return false };
    attributes.iter().any(|held| DESTINATION.is(&held.attribute) && holds_title(&held.value, title))
}

/// Whether an encoded destination, single or multiple, holds this title.
pub(crate) fn holds_title(destination: &[u8], title: &[u8]) -> bool {
    destination.windows(title.len().max(1)).any(|part| part == title)
}

impl Executor<'_> {
    /// Turns forwarding on or off for a line. A new discriminator is created under the same top object as `near`.
    pub(crate) fn forward(&mut self, forwarding: Forwarding, near: Option<&Object>) -> StepResult {
        let progress = &self.state.progress;
        match forwarding {
            _ if progress.has_own_forwarding => self.stop_forwarding(),
            Forwarding::Off => self.stop_forwarding(),
            Forwarding::On if progress.forwarding.is_none() => {
                self.state.progress.forwarding = Some(self.create_discriminator(near)?);
                Ok(())
            }
            Forwarding::On | Forwarding::AsArranged => Ok(()),
        }
    }

    /// Turns forwarding on or off for a whole block. `watcher` is the block's first line that expects events, if any.
    pub(crate) fn forward_for_block(&mut self, procedure: &Procedure<'_>, watcher: Option<usize>) -> StepResult {
        let Some(index) = watcher else { return self.stop_forwarding() };
        let step = &procedure.steps[index];
        // The line's object may not exist yet. That is no error here, because it only helps to place the discriminator.
        let near = match step.form.addressed_class().map(|class| self.object_of(step, index, class)) {
            Some(Ok(object)) => object,
            Some(Err(StepError::Judged(..))) | None => None,
            Some(Err(error)) => return Err(error),
        };
        self.forward(Forwarding::On, near.as_ref())
    }

    pub(crate) fn stop_forwarding(&mut self) -> StepResult {
        self.state.progress.forwarding.take().map_or(Ok(()), |number| self.undo_change(number))
    }

    /// Creates a discriminator that forwards every event to the runner. Returns the number of the debt to delete it.
    fn create_discriminator(&mut self, near: Option<&Object>) -> StepResult<u64> {
        let top = self.element.top_object(near.map_or(&ObjectName::default(), |object| &object.name));
        self.create_discriminator_under(top, discriminator_step(self.model), None)
    }

    /// Creates a discriminator that forwards to the runner, and has this `construct` if one is given. `step` ends its
    /// name, unless the element is to choose that.
    pub(crate) fn create_discriminator_under(
        &mut self,
        top: ObjectName,
        step: Option<Rdn>,
        construct: Option<AttributeValue>,
    ) -> StepResult<u64> {
        let class = EVENT_FORWARDING_DISCRIMINATOR.oid();
        let attempts = match step {
            Some(step) => vec![(Naming::Instance, ObjectName([top.0, vec![step]].concat()))],
            None => vec![(Naming::Automatic, ObjectName::default()), (Naming::Superior, top)],
        };
        let others = self.cached_object_list(std::slice::from_ref(&class))?.all_of_class(&class);
        let mut refusal = String::new();
        for (naming, name) in attempts {
            let destination = AttributeValue { attribute: DESTINATION.oid(), value: self.title.clone() };
            let attributes = [destination].into_iter().chain(construct.clone()).collect();
            let request = Request::to(class.clone(), name, Service::Create { naming, reference: None, attributes });
            let unnamed = self.owe(others.clone().map_or(Debt::Unnamed(class.clone()), Debt::Forwarding));
            let reply = merge_replies(self.submit_owing(Purpose::Forward, &request, Some(unnamed))?);
            let name = if naming == Naming::Instance { Some(request.name) } else { reply.name };
            match (reply.refusal, name) {
                (Some(why), _) => refusal = describe::refusal(self.model, &why),
                (None, Some(name)) => return Ok(self.owe_named_object(unnamed, Object { class, name })),
                (None, None) => {
                    return Err(StepError::blocked(Symptom::NoForwarding, "the discriminator's name", "none"));
                }
            }
            self.settle(unnamed);
        }
        Err(StepError::blocked(Symptom::NoForwarding, "to create an eventForwardingDiscriminator", refusal))
    }

    /// Looks for the runner's discriminator after its name was lost, and adds a debt to delete it. `others` are the
    /// discriminators that existed before. Returns false if the element did not let the runner finish the search.
    pub(crate) fn find_forwarding(&mut self, others: &[Object]) -> StepResult<bool> {
        let Some(all) = self.fetch_objects_of(&EVENT_FORWARDING_DISCRIMINATOR.oid())? else { return Ok(false) };
        for object in all.into_iter().filter(|object| !others.contains(object)) {
            let reply = self.get(Purpose::Probe, &object, vec![DESTINATION.oid()])?;
            match reply.attribute(&DESTINATION.oid()) {
                Some(title) if title == self.title => {
                    self.owe(Debt::Object(object));
                }
                Some(_) => {}
                None => return Ok(false),
            }
        }
        Ok(true)
    }
}
