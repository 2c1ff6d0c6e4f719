//! One line of a running case: find its object, save what it changes, send it, and have all that follows judged.

use std::time::Duration;

use specline_case::element::{Reply, Request, Service};
use specline_case::{Form, History, Operation, Phase, Step};
use specline_gdmo::{Class, Id, ObjectName};

use crate::Record;
use crate::conversation::{Attempt, Conversation, Setback, micros, unregistered};
use crate::events::forwards_to;
use crate::judge::{self, Answer};
use crate::record::{Purpose, Timer};

/// Whether a line must know its object. A WAIT that expects nothing of it need not.
pub(crate) fn needs_object(form: &Form) -> bool {
    !matches!(form.operation, Operation::Wait(..))
        || form.expectations.iter().any(|own| own.is_about_own_object(form.operation))
}

impl Conversation<'_> {
    /// Runs the line at `index`.
    pub(crate) fn step(&mut self, steps: &[Step], index: usize) -> Attempt {
        let operation = steps[index].form.operation;
        match (operation, operation.class()) {
            (Operation::Wait(_, time), class) => self.wait(steps, index, class, time),
            (_, Some(class)) => self.trigger(steps, index, class),
            (_, None) => self.bare_value(&steps[index], index),
        }
    }

    fn bare_value(&mut self, step: &Step, index: usize) -> Attempt {
        let value = self.value_of(step)?;
        if let Some((ty, value)) = step.form.syntax.zip(value.as_ref()) {
            judge::round_trip(self.model, ty, value, step.invalid.as_deref())?;
        }
        (self.state.progress.history[index].value, self.state.progress.carried_out[index]) = (value, true);
        Ok(())
    }

    fn trigger(&mut self, steps: &[Step], index: usize, class: Id<Class>) -> Attempt {
        let (model, step) = (self.model, &steps[index]);
        let (form, value) = (&*step.form, self.value_of(step)?);
        let object = self.object_of(steps, index, class)?;
        let service = step.service(model, value.as_ref()).ok_or_else(|| unregistered(form.operation.name(model)))?;
        let request = object.request(service);
        self.arrange_forwarding(form, &object.name)?;
        let before = self.save(step, &object)?;
        self.drain_events()?;
        let creation = self.owe_creation(step, &object)?;
        let was_vacant = creation.is_some() && self.state.ledger.creation_of(&object.name).is_some();
        if matches!(form.operation, Operation::Modify(..)) && !form.nest.is_empty() && !step.must_be_refused() {
            self.state.progress.changes_in_blocks.push((index, object.name.clone(), value.clone()));
        }

        let (reply, delay) = (self.send(index, &request, creation)?, self.last_delay);

        // What was done must be on record before any judgement can end the line.
        let object = self.note_life(step, object, &reply, creation);
        let decoded = judge::reply_value(model, step, &reply);
        let answered = decoded.as_ref().ok().and_then(Option::as_ref);
        let is_carried_out = judge::is_carried_out(form, &reply, answered);
        self.state.progress.history[index] =
            History { form: step.form.clone(), object: Some(object.name.clone()), value, reply: answered.cloned() };
        if is_carried_out {
            self.note_carried_out(steps, index, &object.name, &request);
        }

        let (answered, history) = (decoded?, &self.history_for(form, index)[..]);
        Answer { model, step, refusal: reply.refusal.as_ref(), value: answered.as_ref(), delay, past: self.past() }
            .judge()?;
        self.check_events(form, &object.name)?;
        match form.operation {
            // An object that got no name cannot be read back.
            _ if is_carried_out && object.name.0.is_empty() => {}
            _ if is_carried_out || form.expects_any() => {
                if let Some(found) = self.check_effect(form, &object, history)? {
                    self.state.progress.history[index].reply = Some(found);
                }
            }
            Operation::Create(_) if was_vacant => self.check_absence(&object)?,
            _ => self.check_unchanged(form, &object, &before)?,
        }
        self.check_objects(steps, index, Some(&object))
    }

    /// Sends the trigger of the line at `index`, in such a way that the ledger stays true if no answer comes.
    fn send(&mut self, index: usize, request: &Request, creation: Option<u64>) -> Attempt<Reply> {
        let teardown = self.state.progress.teardown_debts[index].take().inspect(|&number| self.begin_teardown(number));
        let reply = self.ask_owing(Purpose::Trigger, request, creation);
        match (&reply, teardown) {
            (Ok(_), Some(number)) => self.settle(number),
            // It may be gone, and then what a TEARDOWN creates in its place must stay.
            (Err(Setback::Rig(_)), _) if request.service == Service::Delete => {
                self.state.deleted.push(request.name.clone())
            }
            _ => {}
        }
        reply
    }

    fn note_carried_out(&mut self, steps: &[Step], index: usize, object: &ObjectName, request: &Request) {
        let form = &steps[index].form;
        self.state.progress.carried_out[index] = true;
        self.state.progress.has_lasting_effect |= form.phase != Phase::Teardown && self.is_lasting(form, object);
        self.state.progress.has_own_forwarding |= forwards_to(request, &self.element.manager_title());
        self.owe_teardowns(steps, index + 1);
    }

    fn wait(&mut self, steps: &[Step], index: usize, class: Option<Id<Class>>, time: Duration) -> Attempt {
        let form = &*steps[index].form;
        let class = class.filter(|_| needs_object(form) || form.label.is_some());
        let object = class.map(|class| self.object_of(steps, index, class)).transpose()?;
        let name = object.as_ref().map(|object| object.name.clone());
        (self.state.progress.history[index].object, self.state.progress.carried_out[index]) = (name.clone(), true);
        let name = name.unwrap_or_default();
        self.arrange_forwarding(form, &name)?;
        self.drain_events()?;
        let timer = |change| Record::Timer { name: "wait".into(), change };
        self.record(timer(Timer::Set(micros(time))));
        let waited = self.check_events(form, &name);
        self.record(timer(if waited.is_ok() { Timer::Expired } else { Timer::Stopped }));
        waited?;
        self.check_objects(steps, index, object.as_ref())
    }

    /// What judging a line needs of the history, which ends with its own. Only an expectation can refer to the rest.
    fn history_for(&self, form: &Form, index: usize) -> Vec<History> {
        self.state.progress.history[if form.expectations.is_empty() { index } else { 0 }..=index].to_vec()
    }

    /// Whether what a line did stays unless a TEARDOWN undoes it.
    fn is_lasting(&self, form: &Form, name: &ObjectName) -> bool {
        match form.operation {
            Operation::Action(..) => true,
            Operation::Delete(_) => self.state.deleted.contains(name),
            Operation::Modify(..) => form.operation.readable_field(self.model).is_none(),
            _ => false,
        }
    }
}
