//! Has events forwarded to the runner, by a discriminator of its own (X.734).

use specline_element::{AttributeValue, Naming, Request, Service};
use specline_gdmo::ObjectName;
use specline_gdmo::x721::{DESTINATION, EVENT_FORWARDING_DISCRIMINATOR};
use specline_procedure::{Forwarding, Procedure, discriminator_step};

use crate::conversation::{Attempt, Conversation, Setback, merged};
use crate::record::Purpose;
use crate::{Debt, Object, Symptom, describe};

/// Whether a request creates a discriminator that forwards to the manager of this title.
pub(crate) fn forwards_to(request: &Request, title: &[u8]) -> bool {
    let Service::Create { attributes, .. } = &request.service else { return false };
    let holds_title = |octets: &[u8]| octets.windows(title.len().max(1)).any(|part| part == title);
    attributes.iter().any(|held| DESTINATION.is(&held.attribute) && holds_title(&held.value))
}

impl Conversation<'_> {
    /// Starts or ends the forwarding. A new discriminator stands under the same top object as `near`.
    pub(crate) fn forward(&mut self, forwarding: Forwarding, near: Option<&Object>) -> Attempt {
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

    /// The same for all the lines of a block, of which `watcher` is the first to expect events.
    pub(crate) fn forward_for_block(&mut self, procedure: &Procedure<'_>, watcher: Option<usize>) -> Attempt {
        let Some(index) = watcher else { return self.stop_forwarding() };
        let step = &procedure.steps[index];
        // The object may be yet to come, and only helps to place the discriminator.
        let near = match step.form.operation.class().map(|class| self.object_of(step, index, class)) {
            Some(Ok(object)) => object,
            Some(Err(Setback::Judged(..))) | None => None,
            Some(Err(setback)) => return Err(setback),
        };
        self.forward(Forwarding::On, near.as_ref())
    }

    pub(crate) fn stop_forwarding(&mut self) -> Attempt {
        self.state.progress.forwarding.take().map_or(Ok(()), |number| self.pay(number))
    }

    /// Creates a discriminator that forwards all to the runner. Gives the number of the debt to delete it.
    fn create_discriminator(&mut self, near: Option<&Object>) -> Attempt<u64> {
        let class = EVENT_FORWARDING_DISCRIMINATOR.oid();
        let top = self.element.top_object(near.map_or(&ObjectName::default(), |object| &object.name));
        let attempts = match discriminator_step(self.model) {
            Some(step) => vec![(Naming::Instance, ObjectName([top.0, vec![step]].concat()))],
            None => vec![(Naming::Automatic, ObjectName::default()), (Naming::Superior, top)],
        };
        let others = self.usual_census(std::slice::from_ref(&class))?.complete(&class);
        let mut refusal = String::new();
        for (naming, name) in attempts {
            let attributes = vec![AttributeValue { attribute: DESTINATION.oid(), value: self.title.clone() }];
            let request = Request::to(class.clone(), name, Service::Create { naming, reference: None, attributes });
            let unnamed = self.owe(others.clone().map_or(Debt::Unnamed(class.clone()), Debt::Forwarding));
            let reply = merged(self.submit_owing(Purpose::Forward, &request, Some(unnamed))?);
            match (reply.refusal, if naming == Naming::Instance { Some(request.name) } else { reply.name }) {
                (Some(why), _) => refusal = describe::refusal(self.model, &why),
                (None, Some(name)) => return Ok(self.name_creation(unnamed, Object { class, name })),
                (None, None) => {
                    return Err(Setback::blocked(Symptom::NoForwarding, "the discriminator's name", "none"));
                }
            }
            self.settle(unnamed);
        }
        Err(Setback::blocked(Symptom::NoForwarding, "to create an eventForwardingDiscriminator", refusal))
    }

    /// Finds the discriminator whose name never came, and owes its deletion. Says whether the element let it look.
    pub(crate) fn find_forwarding(&mut self, others: &[Object]) -> Attempt<bool> {
        let Some(all) = self.objects_now(&EVENT_FORWARDING_DISCRIMINATOR.oid())? else { return Ok(false) };
        for object in all.into_iter().filter(|object| !others.contains(object)) {
            let reply = self.get(Purpose::Probe, &object, vec![DESTINATION.oid()])?;
            match reply.attribute(&DESTINATION.oid()) {
                Some(title) if title == self.title => drop(self.owe(Debt::Object(object))),
                Some(_) => {}
                None => return Ok(false),
            }
        }
        Ok(true)
    }
}
