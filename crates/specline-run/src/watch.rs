//! Has events forwarded outside any case, by a discriminator whose deletion is the runner's only debt.

use specline_element::filter::Filter;
use specline_element::{AttributeValue, Element, Request, Scope, Service, actual_class, object_class};
use specline_gdmo::ObjectName;
use specline_gdmo::x721::{DESTINATION, DISCRIMINATOR_CONSTRUCT};
use specline_procedure::further_discriminator_step;

use crate::executor::{Executor, StepError, StepResult};
use crate::forwarding::holds_title;
use crate::record::Purpose;
use crate::{Debt, Halt, Journal, Runner};

/// Which events are wanted, and where their discriminator goes.
#[derive(Clone, Debug, Default)]
pub struct Subscription {
    /// The discriminator's filter. With none, every event is forwarded.
    pub filter: Option<Filter>,
    /// The object that is to contain the discriminator. The default is the top object.
    pub superior: Option<ObjectName>,
}

impl Runner {
    /// Creates a discriminator that forwards to this manager. `ordinal` counts from 1, and keeps its name apart from
    /// those of other watches. The inner error is the element's refusal.
    pub fn subscribe(
        &mut self,
        subscription: &Subscription,
        ordinal: u32,
        element: &mut dyn Element,
        journal: &mut dyn Journal,
    ) -> Result<Result<(), String>, Halt> {
        let mut answer = None;
        self.between_cases(element, journal, |executor, _| {
            answer = match executor.subscribe(subscription, ordinal) {
                Ok(()) => Some(Ok(())),
                Err(StepError::Judged(_, reason)) => Some(Err(reason.actual)),
                Err(error) => return Err(error),
            };
            Ok(())
        })?;
        answer.ok_or(Halt::Stopped)
    }

    /// Deletes the discriminator that [`Runner::subscribe`] made, in this process or in one whose debts were inherited.
    pub fn unsubscribe(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<(), Halt> {
        self.between_cases(element, journal, |executor, doubts| {
            executor.is_cleaning_up = true;
            if executor.state.ledger.debts().any(|(_, debt)| debt.created().is_none()) {
                // The reply to the CREATE was lost, so the discriminator must be looked for.
                return executor.carry_out_debts(doubts);
            }
            executor.disown_foreign_discriminators()?;
            executor.restore()?;
            executor.note_unrestored();
            Ok(())
        })
    }
}

impl Executor<'_> {
    fn subscribe(&mut self, subscription: &Subscription, ordinal: u32) -> StepResult {
        let superior = match &subscription.superior {
            Some(name) => name.clone(),
            None => self.find_top_object()?,
        };
        let attribute = DISCRIMINATOR_CONSTRUCT.oid();
        let construct = subscription.filter.as_ref().map(|filter| AttributeValue { attribute, value: filter.encode() });
        self.create_discriminator_under(superior, further_discriminator_step(self.model, ordinal), construct).map(drop)
    }

    /// The object at the top of the element's tree. It is the empty name if nothing tells.
    fn find_top_object(&mut self) -> StepResult<ObjectName> {
        let mut known = self.state.target_objects.values().next().cloned();
        if known.is_none() && self.element.takes_scopes()? {
            let request = Request {
                scope: Scope::Level(1),
                ..Request::to(actual_class(), ObjectName::default(), Service::Get(Some(vec![object_class()])))
            };
            known = self.submit(Purpose::Probe, &request)?.into_iter().find_map(|reply| reply.name);
        }
        Ok(self.element.top_object(&known.unwrap_or_default()))
    }

    /// Drops the debt to delete a discriminator that forwards to somebody else. A watch may last for days, and after a
    /// restart the element can give its discriminator's name to another one.
    fn disown_foreign_discriminators(&mut self) -> StepResult {
        for (number, debt) in self.state.ledger.snapshot() {
            let Debt::Object(object) = debt else { continue };
            let reply = self.get(Purpose::Probe, &object, vec![DESTINATION.oid()])?;
            if reply.attribute(&DESTINATION.oid()).is_some_and(|destination| !holds_title(destination, &self.title)) {
                self.settle(number);
            }
        }
        Ok(())
    }
}
