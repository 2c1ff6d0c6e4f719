//! One line of a running case: find its object, save what it changes, send it, and have all that follows judged.

use std::sync::Arc;
use std::time::Duration;

use specline_asn1::Value;
use specline_case::element::{AttributeValue, CmipError, Reply};
use specline_case::{Address, Form, History, Operation, Phase, Step};
use specline_gdmo::{Class, Field, Id, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback, is_gone, micros, registration, unregistered};
use crate::deferred::Past;
use crate::events::forwards_to;
use crate::judge::{self, Answer};
use crate::read_back::{lack, readable_field};
use crate::record::{Purpose, Timer};
use crate::{Debt, Object, Record, Symptom, Way};

/// How far a case has come.
#[derive(Default)]
pub(crate) struct Progress {
    pub forms: Vec<Arc<Form>>,
    /// For each line, what it sent and got.
    pub history: Vec<History>,
    /// For each line, whether the element carried it out.
    pub carried_out: Vec<bool>,
    /// Each change to an attribute that a line in a block has sent: the line, the object and the value.
    pub changes_in_blocks: Vec<(usize, ObjectName, Option<Value>)>,
    /// For each TEARDOWN line, the debt that stands for it.
    pub teardown_debts: Vec<Option<u64>>,
    /// The debt to delete the runner's discriminator.
    pub forwarding: Option<u64>,
    /// Whether the case has events forwarded itself, which the runner's discriminator would mask.
    pub has_own_forwarding: bool,
    /// Whether the element carried out something that only a TEARDOWN can undo.
    pub has_lasting_effect: bool,
}

impl Progress {
    pub(crate) fn new(steps: &[Step]) -> Self {
        Self {
            forms: steps.iter().map(|step| Arc::clone(&step.form)).collect(),
            history: vec![History::default(); steps.len()],
            carried_out: vec![false; steps.len()],
            teardown_debts: vec![None; steps.len()],
            ..Self::default()
        }
    }

    /// What was never done needs no undoing, so a TEARDOWN line cannot refer to it.
    pub(crate) fn forget_refused(&mut self) {
        let refused = self.history.iter_mut().zip(&self.carried_out).filter(|(_, is_done)| !**is_done);
        refused.for_each(|(past, _)| *past = History::default());
    }
}

/// Whether a line must know its object. A WAIT that expects nothing of it need not.
pub(crate) fn needs_object(form: &Form) -> bool {
    !matches!(form.operation, Operation::Wait(..))
        || form.expectations.iter().any(|own| own.is_about_own_object(form.operation))
}

impl Conversation<'_> {
    /// Runs the line at `index`.
    pub(crate) fn step(&mut self, steps: &[Step], index: usize) -> Attempt {
        let (model, step) = (self.model, &steps[index]);
        let form = &*step.form;
        if let Operation::Wait(class, time) = form.operation {
            return self.wait(steps, index, class, time);
        }
        let value = self.value_of(step)?;
        let Some(class) = form.operation.class() else {
            let mut typed = form.syntax.zip(value.as_ref()).into_iter();
            typed.try_for_each(|(ty, value)| judge::round_trip(model, ty, value, step.invalid.as_deref()))?;
            (self.state.progress.history[index].value, self.state.progress.carried_out[index]) = (value, true);
            return Ok(());
        };
        let object = self.object_of(steps, index, class)?;
        let request = object
            .request(step.service(model, value.as_ref()).ok_or_else(|| unregistered(form.operation.name(model)))?);
        self.arrange_forwarding(form, &object.name)?;
        let before = self.save(step, &object)?;
        self.drain_events()?;
        let creation = self.owe_creation(step, &object)?;
        let is_vacant = creation.is_some() && self.state.ledger.creation_of(&object.name).is_some();
        let unanswered =
            self.state.progress.teardown_debts[index].take().inspect(|&number| self.begin_teardown(number));
        if matches!(form.operation, Operation::Modify(..)) && !form.nest.is_empty() && !step.must_be_refused() {
            self.state.progress.changes_in_blocks.push((index, object.name.clone(), value.clone()));
        }
        let reply = self.ask_owing(Purpose::Trigger, &request, creation).inspect_err(|setback| {
            // It may be gone, and then what a TEARDOWN creates in its place must stay.
            if let (Setback::Rig(_), Operation::Delete(_)) = (setback, form.operation) {
                self.state.deleted.push(object.name.clone());
            }
        })?;
        unanswered.into_iter().for_each(|number| self.settle(number));
        let delay = self.last_delay;
        let object = self.note_life(step, object, &reply, creation);

        let decoded = if reply.refusal.is_none() { judge::reply_value(model, step, &reply) } else { Ok(None) };
        let answered = decoded.as_ref().ok().and_then(Option::as_ref);
        let is_failed = |part: &Value| judge::failed_part(form, Some(part)).is_some();
        let is_all_failed = match answered {
            Some(Value::List(results)) => !results.is_empty() && results.iter().all(is_failed),
            other => other.is_some_and(is_failed),
        };
        let is_carried_out = reply.refusal.is_none() && !is_all_failed;
        self.state.progress.history[index] =
            History { object: Some(object.name.clone()), value, reply: answered.cloned() };
        if is_carried_out {
            self.state.progress.carried_out[index] = true;
            self.state.progress.has_lasting_effect |=
                form.phase != Phase::Teardown && self.is_lasting(form, &object.name);
            self.state.progress.has_own_forwarding |= forwards_to(&request, &self.element.manager_title());
            self.owe_teardowns(steps, index + 1);
        }

        let history = &self.history_for(form, index)[..];
        let judged = decoded.and_then(|value| {
            Answer { model, step, refusal: reply.refusal.as_ref(), value: value.as_ref(), delay, history }.judge()?;
            self.check_events(form, &object.name, history)?;
            match form.operation {
                _ if is_carried_out && object.name.0.is_empty() => Ok(None),
                _ if is_carried_out || form.expects_any() => self.check_effect(form, &object, history),
                Operation::Create(_) if is_vacant => self.check_absence(&object).map(|()| None),
                _ => self.check_unchanged(form, &object, &before).map(|()| None),
            }
        });
        if let Some(found) = judged? {
            self.state.progress.history[index].reply = Some(found);
        }
        self.check_objects(steps, index, Some(&object))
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
        let waited = self.check_events(form, &name, &self.history_for(form, index));
        self.record(timer(if waited.is_ok() { Timer::Expired } else { Timer::Stopped }));
        waited?;
        self.check_objects(steps, index, object.as_ref())
    }

    /// What judging a line needs of the history, which ends with its own. Only an expectation can refer to the rest.
    fn history_for(&self, form: &Form, index: usize) -> Vec<History> {
        self.state.progress.history[if form.expectations.is_empty() { index } else { 0 }..=index].to_vec()
    }

    fn with_past<T>(&self, work: impl FnOnce(Past<'_>) -> T) -> T {
        let title = &self.element.manager_title();
        work(Past {
            model: self.model,
            forms: &self.state.progress.forms,
            history: &self.state.progress.history,
            title,
        })
    }

    fn value_of(&self, step: &Step) -> Attempt<Option<Value>> {
        let typed = step.form.syntax.zip(step.value.as_ref());
        typed.map(|(ty, value)| self.with_past(|past| past.value(ty, value))).transpose()
    }

    pub(crate) fn object_of(&mut self, steps: &[Step], index: usize, class: Id<Class>) -> Attempt<Object> {
        let step = &steps[index];
        match (&step.at, step.form.operation) {
            (None, Operation::Create(_)) => self.find(index, class, Some(&Address::Name(ObjectName::default()))),
            (at, _) => self.find(index, class, at.as_ref()),
        }
    }

    /// The object that an address means after the first `index` lines.
    pub(crate) fn find(&mut self, index: usize, class: Id<Class>, at: Option<&Address>) -> Attempt<Object> {
        let model = self.model;
        let name = match at {
            Some(Address::Name(name)) => name.clone(),
            Some(Address::Deferred(text)) => {
                let reference = self.with_past(|past| past.reference(text))?;
                let name = self.with_past(|past| past.name(&reference))?;
                self.state.named_in_replies.extend(reference.is_reply.then(|| name.clone()));
                name
            }
            None => {
                let mut earlier = self.state.progress.forms[..index].iter().map(|form| form.operation);
                let has_changed_class = earlier.clone().any(|operation| {
                    matches!(operation, Operation::Create(own) | Operation::Delete(own) if model.is_a(own, class))
                });
                let has_acted = earlier.any(|operation| matches!(operation, Operation::Action(..)));
                return match self.usual_object(class) {
                    Ok(_) | Err(Setback::Judged(..)) if has_changed_class => self.present_object(class),
                    Err(Setback::Judged(..)) if has_acted => self.present_object(class),
                    usual => usual,
                };
            }
        };
        Ok(Object { class: registration(&model[class].head)?, name })
    }

    /// Reads and journals what a line may change. Gives what must stay as it is if the line is refused.
    fn save(&mut self, step: &Step, object: &Object) -> Attempt<Vec<AttributeValue>> {
        let (model, form) = (self.model, &step.form);
        let is_setting = |field: &&Field| field.access.get && (field.access.replace || field.access.add);
        let fields: Vec<&Field> = match form.operation {
            Operation::Modify(..) => readable_field(model, form).into_iter().collect(),
            Operation::Action(class, _) if step.invalid.is_some() => {
                model[class].fields.iter().filter(is_setting).collect()
            }
            _ => vec![],
        };
        let known = fields.into_iter().filter_map(|field| Some((model[field.attribute].head.known_oid()?, field)));
        let due: Vec<_> =
            known.filter(|(oid, _)| step.must_be_refused() || !self.state.ledger.covers(&object.name, oid)).collect();
        if due.is_empty() {
            return Ok(vec![]);
        }
        let reply = self.get(Purpose::Save, object, due.iter().map(|&(oid, _)| oid.clone()).collect())?;
        let mut before = vec![];
        for (attribute, field) in due {
            let Some(value) = reply.attribute(attribute).map(Vec::from) else { continue };
            before.push(AttributeValue { attribute: attribute.clone(), value: value.clone() });
            if !self.state.ledger.covers(&object.name, attribute) {
                let (object, attribute, way) = (object.clone(), attribute.clone(), Way::of(field.access));
                self.owe(Debt::Attribute { object, attribute, value, way });
            }
        }
        if before.is_empty() && matches!(form.operation, Operation::Modify(..)) {
            self.excuse_unsaved(step, &reply)?;
        }
        Ok(before)
    }

    /// What could not be read is not changed, unless it is not there and the line expects to hear that.
    fn excuse_unsaved(&self, step: &Step, reply: &Reply) -> Attempt {
        let (model, form) = (self.model, &step.form);
        let is_missing = is_gone(reply)
            || reply.refusal.as_ref().is_some_and(|refusal| {
                refusal.is(CmipError::NoSuchAttribute) || refusal.is(CmipError::ClassInstanceConflict)
            });
        if is_missing && (form.expects_error() || form.expects_any()) {
            return Ok(());
        }
        let expected = format!("to read {} before changing it", form.operation.name(model));
        let skip = reply.refusal.as_ref().and_then(|refusal| judge::absent_package(model, form, refusal));
        Err(skip.unwrap_or_else(|| Setback::failure(Symptom::Unreadable, expected, lack(model, reply))))
    }

    /// Journals that the object of a CREATE must be deleted, unless it was there before the case.
    fn owe_creation(&mut self, step: &Step, object: &Object) -> Attempt<Option<u64>> {
        let debt = match (step.form.operation, &step.at) {
            (Operation::Create(_), None) => Some(Debt::Unnamed(object.class.clone())),
            (Operation::Create(_), _) if self.state.deleted.iter().any(|gone| gone.contains(&object.name)) => None,
            (Operation::Create(_), _) => match self.exists(Purpose::Save, object)? {
                Some(true) => None,
                Some(false) => Some(Debt::Object(object.clone())),
                // It may be somebody else's, so it is deleted only if the element says that it made it.
                None => Some(Debt::Unnamed(object.class.clone())),
            },
            _ => None,
        };
        Ok(debt.map(|debt| self.owe(debt)))
    }

    /// Brings the ledger up to date after a CREATE or DELETE. Gives the line's object, with the name that it got.
    fn note_life(&mut self, step: &Step, mut object: Object, reply: &Reply, creation: Option<u64>) -> Object {
        match (step.form.operation, creation, &reply.refusal) {
            // A name that was free is looked at again, in case the refusal is not the truth.
            (_, Some(number), Some(refusal)) => match self.state.ledger.creation_of(&object.name) {
                Some(_) if !refusal.is(CmipError::DuplicateManagedObjectInstance) => self.state.ledger.doubt(number),
                _ => self.settle(number),
            },
            (_, Some(number), None) => {
                object.name = reply.name.clone().filter(|_| step.at.is_none()).unwrap_or(object.name);
                if !object.name.0.is_empty() && self.state.ledger.creation_of(&object.name) != Some(number) {
                    self.name_creation(number, object.clone());
                }
            }
            (Operation::Delete(_), _, None) => match self.state.ledger.creation_of(&object.name) {
                Some(number) => self.state.ledger.doubt(number),
                None => self.state.deleted.push(object.name.clone()),
            },
            _ => {}
        }
        object
    }

    /// Whether what a line did stays unless a TEARDOWN undoes it.
    fn is_lasting(&self, form: &Form, name: &ObjectName) -> bool {
        match form.operation {
            Operation::Action(..) => true,
            Operation::Delete(_) => self.state.deleted.contains(name),
            Operation::Modify(..) => readable_field(self.model, form).is_none(),
            _ => false,
        }
    }

    /// Saves the attributes that TEARDOWN lines write. By then an action may have changed them.
    pub(crate) fn save_for_teardowns(&mut self, steps: &[Step]) -> Attempt {
        let older = self.state.ledger.debts().count();
        for (index, step) in steps.iter().enumerate() {
            let (Phase::Teardown, Operation::Modify(class, ..)) = (step.form.phase, step.form.operation) else {
                continue;
            };
            match self.object_of(steps, index, class).and_then(|object| self.save(step, &object)) {
                // The object may be yet to come. If not, the line itself will say what is wrong.
                Ok(_) | Err(Setback::Judged(..)) => {}
                Err(setback) => {
                    // Nothing is changed yet.
                    let saved: Vec<_> = self.state.ledger.debts().skip(older).map(|(number, _)| number).collect();
                    saved.into_iter().for_each(|number| self.settle(number));
                    return Err(setback);
                }
            }
        }
        Ok(())
    }

    /// Journals each TEARDOWN line that can be spelled out by now, from the line `first` on, so that a later process
    /// can send it.
    pub(crate) fn owe_teardowns(&mut self, steps: &[Step], first: usize) {
        for (index, step) in steps.iter().enumerate().skip(first) {
            let form = &step.form;
            let is_covered = matches!(form.operation, Operation::Get(..)) || readable_field(self.model, form).is_some();
            if form.phase != Phase::Teardown || is_covered || step.must_be_refused() {
                continue;
            }
            if let (None, Some(line)) = (self.state.progress.teardown_debts[index], self.spell_out(step)) {
                self.state.progress.teardown_debts[index] = Some(self.owe(Debt::Teardown(line)));
                self.commit();
            }
        }
    }

    fn spell_out(&self, step: &Step) -> Option<String> {
        if let Operation::Value(_) = step.form.operation {
            return None;
        }
        let at = match &step.at {
            Some(Address::Deferred(text)) => {
                Some(Address::Name(self.with_past(|past| past.name(&past.reference(text)?)).ok()?))
            }
            other => other.clone(),
        };
        let form = Arc::new(Form { label: None, expectations: vec![], ..Form::clone(&step.form) });
        Some(Step { form, at, value: self.value_of(step).ok()?, invalid: None }.to_string(self.model))
    }
}
