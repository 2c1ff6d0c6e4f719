//! Sends a line's trigger, in such a way that the ledger stays true whatever the answer is, and if none comes.

use specline_case::{Operation, Phase};
use specline_element::{CmipError, Reply, Request, Service};
use specline_gdmo::ObjectName;

use crate::answer::Answered;
use crate::conversation::{Attempt, Conversation, Setback, registration, unregistered};
use crate::forwarding::forwards_to;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Debt, Object};

impl Conversation<'_> {
    /// Looks what is there before a CREATE or DELETE. That stays unknown if the element will not say, or if the case
    /// has deleted what stood where it creates.
    pub(crate) fn look_up(&mut self, line: &mut RunningLine<'_>) -> Attempt {
        match (line.step.form.operation, &line.object) {
            (Operation::Create(class), None) => {
                line.others = self.objects_of(&registration(&self.model[class].head)?)?
            }
            (Operation::Create(_), Some(object)) if self.state.is_deleted(&object.name) => {}
            (Operation::Delete(_), Some(object)) if self.state.ledger.creation_of(&object.name).is_some() => {}
            _ => line.was_there = self.exists(Purpose::Save, line.object()?)?.ok(),
        }
        Ok(())
    }

    pub(crate) fn send_trigger(&mut self, line: &mut RunningLine<'_>) -> Attempt {
        let model = self.model;
        let operation = line.step.form.operation;
        let unnamed = || unregistered(operation.name(model));
        let service = line.step.service(model, line.value.as_ref()).ok_or_else(unnamed)?;
        let request = match &line.object {
            Some(object) => object.request(service),
            None => Request::to(
                registration(&model[operation.class().ok_or_else(unnamed)?].head)?,
                ObjectName::default(),
                service,
            ),
        };
        let creation = self.owe_creation(line, &request);
        if !line.step.form.nest.is_empty() {
            self.state.progress.sent_in_blocks.push((line.index, request.name.clone(), line.value.clone()));
        }
        let unanswered = self.owe_unanswered(line);
        let replies = self.send(line.index, &request, creation.or(unanswered))?;
        line.delay = self.last_delay;

        // What was done must be on record before any judgement can end the line.
        self.note_life(line, &request, &replies, creation);
        line.replies = replies.into_iter().map(|reply| Answered::new(model, line.step, reply)).collect();
        let reply = line.replies.iter().rev().find_map(|reply| reply.value()).cloned();
        if let Operation::Get(..) = operation {
            line.found.clone_from(&reply);
        }
        self.state.progress.note(line.index, line.object.as_ref(), line.value.clone(), reply);
        // Whatever the element says, the case has not made an object that was there before.
        let is_taken = matches!(operation, Operation::Create(_)) && line.was_there == Some(true);
        if line.replies.iter().any(Answered::is_carried_out) && !is_taken {
            self.note_carried_out(line, &request);
        }
        if let Some(number) = unanswered {
            self.settle(number);
        }
        Ok(())
    }

    /// Journals that the object of a CREATE must be deleted, unless it was there before the case.
    fn owe_creation(&mut self, line: &RunningLine<'_>, request: &Request) -> Option<u64> {
        let Service::Create { .. } = request.service else { return None };
        let debt = match (&line.object, line.was_there) {
            (Some(object), _) if self.state.is_deleted(&object.name) => return None,
            (Some(_), _) if self.is_replacement(line) => return None,
            (_, Some(true)) => return None,
            (Some(object), Some(false)) => Debt::Object(object.clone()),
            // An object of that name may be somebody else's, so it is deleted only if the element says that it made it.
            _ => Debt::Unnamed(request.class.clone()),
        };
        Some(self.owe(debt))
    }

    /// Whether a CREATE is a TEARDOWN that makes up for a deletion or an action, so that its object must stay.
    fn is_replacement(&self, line: &RunningLine<'_>) -> bool {
        let undoes = line.step.form.phase == Phase::Teardown && !line.step.must_be_refused();
        undoes && self.state.progress.has_lasting_effect
    }

    /// `debt` is one that is void if the request is not sent.
    fn send(&mut self, index: usize, request: &Request, debt: Option<u64>) -> Attempt<Vec<Reply>> {
        let teardown = self.state.progress.teardown_debts[index].take().inspect(|&number| self.begin_teardown(number));
        let replies = self.submit_owing(Purpose::Trigger, request, debt);
        if let Err(Setback::Rig(_)) = replies {
            self.note_overdue(&request.name);
        }
        match (&replies, teardown) {
            (Ok(_), Some(number)) => self.settle(number),
            // The object may be gone, and then what a TEARDOWN creates in its place must stay.
            (Err(Setback::Rig(_)), _) if request.service == Service::Delete => {
                self.state.deleted.push(request.name.clone())
            }
            _ => {}
        }
        replies
    }

    /// Keeps the debts of an object whose trigger has no answer. The element may yet carry that out.
    fn note_overdue(&mut self, name: &ObjectName) {
        let state = &mut *self.state;
        for (_, debt) in state.ledger.debts().filter(|(_, debt)| debt.object().is_some_and(|own| own.name == *name)) {
            if !state.overdue.iter().any(|earlier| earlier.is_about_the_same(debt)) {
                state.overdue.push(debt.clone());
            }
        }
    }

    /// Brings the ledger up to date after a CREATE or DELETE, and gives the line the name that its new object got.
    fn note_life(&mut self, line: &mut RunningLine<'_>, request: &Request, replies: &[Reply], creation: Option<u64>) {
        let is_done = replies.iter().any(|reply| reply.refusal.is_none());
        let debt_to_delete = line.object.as_ref().and_then(|object| self.state.ledger.creation_of(&object.name));
        match (creation, debt_to_delete) {
            (Some(number), _) if is_done => {
                let given = || replies.iter().find_map(|reply| reply.name.clone()).filter(|name| !name.0.is_empty());
                line.object =
                    line.object.take().or_else(|| Some(Object { class: request.class.clone(), name: given()? }));
                if line.others.iter().flatten().any(|other| Some(other) == line.object.as_ref()) {
                    line.was_there = Some(true);
                    self.settle(number);
                } else if self.is_replacement(line) {
                    self.settle(number);
                } else if let Some(object) = line.object.clone().filter(|_| debt_to_delete != Some(number)) {
                    self.name_creation(number, object);
                }
            }
            (Some(number), _) => {
                // A name that was free is looked at again, in case the refusal is not the truth.
                let mut refusals = replies.iter().flat_map(|reply| &reply.refusal);
                let is_taken = refusals.any(|refusal| refusal.is(CmipError::DuplicateManagedObjectInstance));
                if debt_to_delete.is_some() && !is_taken {
                    self.state.ledger.doubt(number)
                } else {
                    self.settle(number)
                }
            }
            (None, _) if request.service != Service::Delete || !is_done => {}
            (None, Some(number)) => self.state.ledger.doubt(number),
            (None, None) => self.state.deleted.push(request.name.clone()),
        }
    }

    fn note_carried_out(&mut self, line: &RunningLine<'_>, request: &Request) {
        let form = &line.step.form;
        // These stay unless a TEARDOWN undoes them.
        let is_lasting = match form.operation {
            Operation::Action(..) => true,
            Operation::Delete(_) => self.state.deleted.contains(&request.name),
            Operation::Modify(..) => line.procedure.save(line.index).is_none(),
            _ => false,
        };
        if is_lasting && !matches!(form.operation, Operation::Modify(..)) {
            self.state.censuses.outdate();
        }
        let progress = &mut self.state.progress;
        progress.carried_out[line.index] = true;
        progress.has_lasting_effect |= is_lasting && form.phase != Phase::Teardown;
        progress.has_own_forwarding |= forwards_to(request, &self.title);
        self.owe_teardowns(line.procedure.steps, line.index + 1);
    }
}
