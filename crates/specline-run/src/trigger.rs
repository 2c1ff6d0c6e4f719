//! Sends a line's trigger, and keeps the ledger correct whatever the reply is, and even if no reply comes.

use itertools::Itertools;
use specline_case::{Operation, Phase};
use specline_element::{CmipError, Reply, Request, Service};
use specline_gdmo::ObjectName;

use crate::answer::TriggerReply;
use crate::executor::{Executor, StepError, StepResult, registration, unregistered};
use crate::forwarding::forwards_to;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Debt, Object};

impl Executor<'_> {
    /// Before a CREATE or DELETE, reads whether its object exists. That stays unknown if the element will not say, or
    /// if the case has deleted the object whose name the CREATE uses.
    pub(crate) fn look_up(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        match (line.step.form.operation, &line.object) {
            (Operation::Create(class), None) => {
                line.others = self.known_objects_of(&registration(&self.model[class].head)?)?
            }
            (Operation::Create(_), Some(object)) if self.state.is_deleted(&object.name) => {}
            (Operation::Delete(_), Some(object)) if self.state.ledger.debt_to_delete(&object.name).is_some() => {}
            _ => line.was_there = self.exists(Purpose::Save, line.object()?)?.ok(),
        }
        Ok(())
    }

    /// Journals the debts that the trigger causes, sends it, and stores its replies in `line`.
    pub(crate) fn send_trigger(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        let model = self.model;
        let operation = line.step.form.operation;
        let unnamed = || unregistered(operation.name(model));
        let service = line.step.service(model, line.value.as_ref()).ok_or_else(unnamed)?;
        let request = match &line.object {
            Some(object) => object.request(service),
            None => {
                let class = operation.class().ok_or_else(unnamed)?;
                Request::to(registration(&model[class].head)?, ObjectName::default(), service)
            }
        };
        let request = match &line.step.form.scoping {
            Some(scoping) => scoping.apply(request),
            None => request,
        };
        let creation = self.owe_creation(line, &request);
        if !line.step.form.nest.is_empty() {
            self.state.progress.sent_in_blocks.push((line.index, request.name.clone(), line.value.clone()));
        }
        let unanswered = self.owe_unanswered(line);
        let replies = self.send(line.index, &request, creation.or(unanswered))?;
        line.delay = self.last_delay;

        // Update the debts first, because judging the replies may end the line.
        let deleted_before = self.state.deleted.len();
        if request.is_scoped() {
            self.note_selected(line, &line.object()?.clone(), replies);
        } else {
            self.note_creation_or_deletion(line, &request, &replies, creation);
            line.replies = replies.into_iter().map(|reply| TriggerReply::new(model, line.step, reply)).collect();
        }
        let reply = line.replies.iter().rev().find_map(|reply| reply.value()).cloned();
        if let Operation::Get(..) = operation {
            line.found.clone_from(&reply);
        }
        // A later `AT label` means the object that a scoped line selected, if it selected just one.
        let only_selected = line.selected.answered.iter().flatten().all_equal_value().ok();
        let object = if request.is_scoped() { only_selected } else { line.object.as_ref() };
        self.state.progress.note(line.index, object, line.value.clone(), reply);
        // If an object had that name before, the case has not created it, whatever the element says.
        let is_taken = matches!(operation, Operation::Create(_)) && line.was_there == Some(true);
        if line.replies.iter().any(TriggerReply::is_carried_out) && !is_taken {
            self.note_carried_out(line, &request, self.state.deleted.len() > deleted_before);
        }
        if let Some(number) = unanswered {
            self.settle(number);
        }
        Ok(())
    }

    /// Adds the debt to delete the object of a CREATE, unless it existed before or replaces one that did.
    fn owe_creation(&mut self, line: &RunningLine<'_>, request: &Request) -> Option<u64> {
        let Service::Create { .. } = request.service else { return None };
        let debt = match (&line.object, line.was_there) {
            (Some(object), _) if self.state.is_deleted(&object.name) => return None,
            (Some(_), _) if self.is_replacement(line) => return None,
            (_, Some(true)) => return None,
            (Some(object), Some(false)) => Debt::Object(object.clone()),
            // An object of that name may be somebody else's, so it is deleted only if the element says that it created
            // it.
            _ => Debt::Unnamed(request.class.clone()),
        };
        Some(self.owe(debt))
    }

    /// Whether a CREATE is a TEARDOWN line that undoes a deletion or an action, so that its object must stay.
    fn is_replacement(&self, line: &RunningLine<'_>) -> bool {
        let undoes = line.step.form.phase == Phase::Teardown && !line.step.must_be_refused();
        undoes && self.state.progress.has_lasting_effect
    }

    /// Sends the trigger of the line at `index`. `debt` is settled if the request is not sent after all.
    fn send(&mut self, index: usize, request: &Request, debt: Option<u64>) -> StepResult<Vec<Reply>> {
        let teardown = self.state.progress.teardown_debts[index].take();
        if let Some(number) = teardown {
            self.mark_unanswered(number);
        }
        let replies = self.submit_owing(Purpose::Trigger, request, debt);
        if let Some(transcript) = &mut self.state.transcript {
            transcript.exchanges.push((request.clone(), replies.clone().ok()));
        }
        if let Err(StepError::Rig(_)) = replies {
            self.note_overdue(request);
        }
        match (&replies, teardown) {
            (Ok(_), Some(number)) => self.settle(number),
            // The unanswered DELETE may have been carried out. An object that a TEARDOWN line creates in its place must
            // then stay.
            (Err(StepError::Rig(_)), _) if request.service == Service::Delete => {
                self.state.deleted.push(request.name.clone())
            }
            _ => {}
        }
        replies
    }

    /// Copies the debts of an object whose trigger got no reply, because the element may still carry out the trigger
    /// later.
    fn note_overdue(&mut self, request: &Request) {
        let state = &mut *self.state;
        let is_reached =
            |own: &Object| own.name == request.name || request.is_scoped() && request.name.contains(&own.name);
        for (_, debt) in state.ledger.debts().filter(|(_, debt)| debt.object().is_some_and(is_reached)) {
            if !state.overdue.iter().any(|earlier| earlier.is_about_the_same(debt)) {
                state.overdue.push(debt.clone());
            }
        }
    }

    /// Updates the ledger after the reply to a CREATE or DELETE, and gives the line the name of its new object.
    /// `creation` is the debt that was added for a CREATE.
    fn note_creation_or_deletion(
        &mut self,
        line: &mut RunningLine<'_>,
        request: &Request,
        replies: &[Reply],
        creation: Option<u64>,
    ) {
        let is_done = replies.iter().any(|reply| reply.refusal.is_none());
        let debt_to_delete = line.object.as_ref().and_then(|object| self.state.ledger.debt_to_delete(&object.name));
        match (creation, debt_to_delete) {
            // A CREATE succeeded.
            (Some(number), _) if is_done => {
                let given = || replies.iter().find_map(|reply| reply.name.clone()).filter(|name| !name.0.is_empty());
                if line.object.is_none() {
                    line.object = given().map(|name| Object { class: request.class.clone(), name });
                }
                let existed_before = line.others.iter().flatten().any(|other| Some(other) == line.object.as_ref());
                if existed_before {
                    line.was_there = Some(true);
                    self.settle(number);
                } else if self.is_replacement(line) {
                    self.settle(number);
                } else if let Some(object) = line.object.clone().filter(|_| debt_to_delete != Some(number)) {
                    self.owe_named_object(number, object);
                }
            }
            // A CREATE was refused.
            (Some(number), _) => {
                // The element may have made the object all the same. If the name was free, the restore looks for it.
                let mut refusals = replies.iter().flat_map(|reply| &reply.refusal);
                let is_taken = refusals.any(|refusal| refusal.is(CmipError::DuplicateManagedObjectInstance));
                if debt_to_delete.is_some() && !is_taken {
                    self.state.ledger.mark_in_doubt(number)
                } else {
                    self.settle(number)
                }
            }
            (None, _) if request.service == Service::Delete && is_done => self.note_deleted(&request.name),
            (None, _) => {}
        }
    }

    /// Notes that the element says that it has deleted an object.
    pub(crate) fn note_deleted(&mut self, name: &ObjectName) {
        match self.state.ledger.debt_to_delete(name) {
            // The case created the object. The restore checks that it is gone.
            Some(number) => self.state.ledger.mark_in_doubt(number),
            None => self.state.deleted.push(name.clone()),
        }
    }

    /// Notes that the element carried out a line, and adds the debts for TEARDOWN lines that can now be written out.
    /// `has_deleted` says that the line deleted an object which the case had not created.
    fn note_carried_out(&mut self, line: &RunningLine<'_>, request: &Request, has_deleted: bool) {
        let form = &line.step.form;
        // A lasting change is one that only a TEARDOWN line can undo.
        let is_lasting = match form.operation {
            Operation::Action(..) => true,
            Operation::Delete(_) => has_deleted,
            Operation::Modify(..) => !line.procedure.saves(line.index),
            _ => false,
        };
        if is_lasting && !matches!(form.operation, Operation::Modify(..)) {
            self.state.object_lists.mark_outdated();
        }
        let progress = &mut self.state.progress;
        progress.carried_out[line.index] = true;
        progress.has_lasting_effect |= is_lasting && form.phase != Phase::Teardown;
        progress.has_own_forwarding |= forwards_to(request, &self.title);
        self.owe_teardowns(line.procedure.steps, line.index + 1);
    }
}
