//! Journals TEARDOWN lines as debts, and sends those that a link failure or a killed run left unsent or unanswered.
//!
//! A debt holds its line as standalone text: script notation with every reference replaced by its value.

use std::io::Cursor;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use specline_case::script::Script;
use specline_case::{Address, Expectation, Form, Operation, Phase, Step};
use specline_gdmo::ObjectName;
use specline_procedure::{Procedure, has_decisive_check};

use crate::executor::{Executor, StepError, StepResult, registration};
use crate::progress::CaseProgress;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Debt, Object, Record};

impl Executor<'_> {
    /// Adds a debt for each TEARDOWN line from index `first` on whose references have values by now, so that a later
    /// process can send it.
    pub(crate) fn owe_teardowns(&mut self, steps: &[Step], first: usize) {
        for index in first..steps.len() {
            if self.needs_debt(steps, index)
                && let Some(debt) = self.debt_for(steps, index)
            {
                self.state.progress.teardown_debts[index] = Some(self.owe(debt));
                self.commit();
            }
        }
    }

    /// Whether a line is a TEARDOWN line that needs a debt, and has none yet.
    fn needs_debt(&self, steps: &[Step], index: usize) -> bool {
        let form = &steps[index].form;
        // A GET changes nothing, and a readable attribute has its own debt for its old value.
        let is_covered =
            matches!(form.operation, Operation::Get(..)) || form.operation.readable_field(self.model).is_some();
        let is_due = form.phase == Phase::Teardown && !self.state.progress.lacks_object(steps, index);
        is_due && !is_covered && !steps[index].must_be_refused() && self.state.progress.teardown_debts[index].is_none()
    }

    /// Adds a debt for an action that is about to be sent, if a TEARDOWN line needs a value from the reply and so has
    /// no debt yet. If no reply comes, nothing else would say that the element may be changed.
    pub(crate) fn owe_unanswered(&mut self, line: &RunningLine<'_>) -> Option<u64> {
        let steps = line.procedure.steps;
        let is_action = matches!(line.step.form.operation, Operation::Action(..)) && line.step.is_change();
        let awaits_answer = |index: usize| steps[index].is_change() && self.needs_debt(steps, index);
        if !is_action || line.step.form.phase == Phase::Teardown || !(line.index..steps.len()).any(awaits_answer) {
            return None;
        }
        let text = self.standalone_text(steps, line.index, vec![])?;
        Some(self.owe(Debt::Unanswered(text)))
    }

    /// Makes debts again of the TEARDOWN lines in this range, because they did not restore the element.
    pub(crate) fn owe_again(&mut self, steps: &[Step], lines: Range<usize>) {
        for index in lines.filter(|&index| steps[index].form.phase == Phase::Teardown) {
            if !steps[index].must_be_refused()
                && !self.state.progress.lacks_object(steps, index)
                && let Some(debt) = self.debt_for(steps, index)
            {
                let number = self.owe(debt);
                self.state.ledger.mark_reported(number);
            }
        }
    }

    /// The debt for a TEARDOWN line. `None` if the line cannot be written as standalone text yet.
    fn debt_for(&mut self, steps: &[Step], index: usize) -> Option<Debt> {
        let form = &steps[index].form;
        let readings = form.expectations.iter().filter(|own| own.what.is_about_object());
        let stands_alone = |own: &Expectation| {
            own.pattern.references().into_iter().next().is_none() && !matches!(own.at, Some(Address::Deferred(_)))
        };
        if index + 1 == steps.len() && form.is_check() && readings.clone().all(stands_alone) {
            let line = self.standalone_text(steps, index, readings.cloned().collect())?;
            Some(Debt::Check { line, is_decisive: has_decisive_check(steps) })
        } else {
            self.standalone_text(steps, index, vec![]).map(Debt::Teardown)
        }
    }

    /// Writes a line, with these expectations, so that it can be sent without the lines before it and from any folder.
    fn standalone_text(&mut self, steps: &[Step], index: usize, expectations: Vec<Expectation>) -> Option<String> {
        let step = &steps[index];
        if let Operation::Value(_) = step.form.operation {
            return None;
        }
        let at = match &step.at {
            Some(Address::Deferred(reference)) => Some(Address::Name(self.past().name(reference).ok()?)),
            None => self.known_name(steps, index).map(Address::Name),
            named => named.clone(),
        };
        let form = Arc::new(Form { label: None, expectations, nest: vec![], ..Form::clone(&step.form) });
        Some(Step { form, at, value: self.value_of(step).ok()?, invalid: None }.to_string(self.model))
    }

    /// The name of the object that a line with no `AT` will go to, if that is already certain.
    fn known_name(&mut self, steps: &[Step], index: usize) -> Option<ObjectName> {
        let changes_objects = steps[..=index].iter().any(|step| step.form.operation.creates_or_deletes());
        let class = steps[index].form.addressed_class().filter(|_| !changes_objects)?;
        let is_known = self.state.target_objects.contains_key(&class) || self.state.located.contains(&class);
        if !is_known {
            return None;
        }
        let object = self.default_object(class).ok()?;
        // With `AT`, the request names the line's class. An element need not accept that for an instance of a subclass.
        (self.model[class].head.known_oid() == Some(&object.class)).then_some(object.name)
    }

    /// Marks the debt for a TEARDOWN line as unanswered, just before the line is sent. If no reply comes, the line must
    /// not be sent again blindly. The debt keeps its number, so that the lines stay in their order.
    pub(crate) fn mark_unanswered(&mut self, number: u64) {
        if let Some(debt) = self.state.ledger.debt_mut(number)
            && let Debt::Teardown(line) = debt
        {
            *debt = Debt::Unanswered(std::mem::take(line));
            let debt = debt.clone();
            self.record(Record::Owed { number, debt });
        }
    }

    /// Sends the `line` of a debt, unless it was carried out or may have been. Returns a task, if one is left to a
    /// person.
    pub(crate) fn send_owed_line(&mut self, number: u64, debt: &Debt, line: &str) -> StepResult<Option<String>> {
        let Some(step) = self.parse_line(line) else {
            return Ok(Some(format!("{line}: the model no longer has this")));
        };
        let is_done = self.is_done(&step)?;
        if let Some((object, true)) = self.outcome_of(&step).filter(|_| is_done != Some(true)) {
            // The line creates an object in place of one that the case deleted, so the restore must not delete it.
            self.state.deleted.push(object.name);
        }
        match (is_done, debt) {
            (Some(true), _) => return Ok(None),
            (None, Debt::Unanswered(_)) => return Ok(Some(debt.to_string(self.model))),
            _ => {}
        }
        let steps = std::slice::from_ref(&step);
        self.state.progress = CaseProgress::new(steps);
        self.state.progress.teardown_debts[0] = Some(number);
        // The line is owed because its case had a lasting effect, so an object that the line creates must stay.
        self.state.progress.has_lasting_effect = true;
        match self.run_line(&Procedure::new(self.model, steps), 0) {
            Ok(()) => Ok(None),
            // The failure may only mean that the change which the line undoes was never made.
            Err(StepError::Judged(_, reason)) => Ok(Some(format!("{line}: {}", reason.actual))),
            Err(error) => Err(error),
        }
    }

    /// Reads whether a line has been carried out. `None` if no GET can show that.
    pub(crate) fn is_done(&mut self, step: &Step) -> StepResult<Option<bool>> {
        let Some((object, must_exist)) = self.outcome_of(step) else { return Ok(None) };
        Ok(self.exists(Purpose::Restore, &object)?.ok().map(|exists| exists == must_exist))
    }

    /// Whether there is an unanswered line whose outcome a GET can show.
    pub(crate) fn has_readable_unanswered(&self) -> bool {
        let is_readable = |line| self.parse_line(line).is_some_and(|step| self.outcome_of(&step).is_some());
        self.state.ledger.debts().any(|(_, debt)| matches!(debt, Debt::Unanswered(line) if is_readable(line)))
    }

    /// Parses the standalone text of a debt. `None` if the model does not accept it.
    pub(crate) fn parse_line(&self, line: &str) -> Option<Step> {
        let script = Script::new(Path::new("journal"), Cursor::new(line.to_owned())).ok()?;
        script.cases(self.model).next()?.ok()?.steps.into_iter().next()
    }

    /// For a CREATE or DELETE with `AT`: its object, and whether that exists once the line is carried out.
    ///
    /// A line that changes a readable attribute needs no such test. It is never a debt, because the attribute's old
    /// value is.
    fn outcome_of(&self, step: &Step) -> Option<(Object, bool)> {
        let (Operation::Create(class) | Operation::Delete(class)) = step.form.operation else { return None };
        let Some(Address::Name(name)) = step.at.clone().filter(|_| step.form.scoping.is_none()) else { return None };
        let object = Object { class: registration(&self.model[class].head).ok()?, name };
        Some((object, matches!(step.form.operation, Operation::Create(_))))
    }
}
