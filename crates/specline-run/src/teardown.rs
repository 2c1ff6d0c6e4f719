//! Journals TEARDOWN lines as debts, and makes up for those that a lost link or a dead run left unsent, or unanswered.

use std::io::Cursor;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use specline_case::script::Script;
use specline_case::{Address, Expectation, Form, Operation, Phase, Step};
use specline_gdmo::ObjectName;
use specline_procedure::{Procedure, has_decisive_check};

use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::progress::Progress;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Debt, Object, Record};

impl Conversation<'_> {
    /// Journals each TEARDOWN line that can be spelled out by now, from the line `first` on, so that a later process
    /// can send it.
    pub(crate) fn owe_teardowns(&mut self, steps: &[Step], first: usize) {
        for index in first..steps.len() {
            if self.is_unowed(steps, index)
                && let Some(debt) = self.debt_for(steps, index)
            {
                self.state.progress.teardown_debts[index] = Some(self.owe(debt));
                self.commit();
            }
        }
    }

    /// Whether a line is a TEARDOWN that needs a debt, and has none yet.
    fn is_unowed(&self, steps: &[Step], index: usize) -> bool {
        let form = &steps[index].form;
        let is_covered =
            matches!(form.operation, Operation::Get(..)) || form.operation.readable_field(self.model).is_some();
        let is_due = form.phase == Phase::Teardown && !self.state.progress.lacks_object(steps, index);
        is_due && !is_covered && !steps[index].must_be_refused() && self.state.progress.teardown_debts[index].is_none()
    }

    /// Journals an action whose TEARDOWN cannot be spelled out before it is answered. If no answer comes, nothing else
    /// would say that the element may be changed.
    pub(crate) fn owe_unanswered(&mut self, line: &RunningLine<'_>) -> Option<u64> {
        let steps = line.procedure.steps;
        let is_action = matches!(line.step.form.operation, Operation::Action(..)) && line.step.is_change();
        let awaits_answer = |index: usize| steps[index].is_change() && self.is_unowed(steps, index);
        if !is_action || line.step.form.phase == Phase::Teardown || !(line.index..steps.len()).any(awaits_answer) {
            return None;
        }
        let text = self.spell_out(steps, line.index, vec![])?;
        Some(self.owe(Debt::Unanswered(text)))
    }

    /// Journals the TEARDOWN lines among these anew, since they have not done their work.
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

    /// None if the line cannot be spelled out yet.
    fn debt_for(&mut self, steps: &[Step], index: usize) -> Option<Debt> {
        let form = &steps[index].form;
        let readings = form.expectations.iter().filter(|own| own.what.is_about_object());
        let stands_alone = |own: &Expectation| {
            own.pattern.references().into_iter().next().is_none() && !matches!(own.at, Some(Address::Deferred(_)))
        };
        if index + 1 == steps.len() && form.is_check() && readings.clone().all(stands_alone) {
            let line = self.spell_out(steps, index, readings.cloned().collect())?;
            Some(Debt::Check { line, is_decisive: has_decisive_check(steps) })
        } else {
            self.spell_out(steps, index, vec![]).map(Debt::Teardown)
        }
    }

    /// A line as it can be sent with no other lines before it, and from any folder.
    fn spell_out(&mut self, steps: &[Step], index: usize, expectations: Vec<Expectation>) -> Option<String> {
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

    /// The name of the object that a line with no `AT` will go to, if that is sure by now.
    fn known_name(&mut self, steps: &[Step], index: usize) -> Option<ObjectName> {
        let changes_objects = steps[..=index].iter().any(|step| step.form.operation.creates_or_deletes());
        let class = steps[index].form.operation.class().filter(|_| !changes_objects)?;
        let is_known = self.state.entries.contains_key(&class) || self.state.located.contains(&class);
        let object = is_known.then(|| self.usual_object(class))?.ok()?;
        // With `AT`, a request names the line's class, which an element need not take for a subclass.
        (self.model[class].head.known_oid() == Some(&object.class)).then_some(object.name)
    }

    /// Replaces the debt to send a TEARDOWN line: its outcome may stay unknown, and then it must not be sent blindly.
    /// The number stays, so that the lines are made up for in their order.
    pub(crate) fn begin_teardown(&mut self, number: u64) {
        if let Some(debt) = self.state.ledger.debt_mut(number)
            && let Debt::Teardown(line) = debt
        {
            *debt = Debt::Unanswered(std::mem::take(line));
            let debt = debt.clone();
            self.record(Record::Owed { number, debt });
        }
    }

    /// Sends the `line` of a debt, unless it is done or may be. Gives what someone should look into.
    pub(crate) fn make_up_teardown(&mut self, number: u64, debt: &Debt, line: &str) -> Attempt<Option<String>> {
        let Some(step) = self.read_line(line) else { return Ok(Some(format!("{line}: the model no longer has this"))) };
        let is_done = self.is_done(&step)?;
        if let Some((object, true)) = self.outcome_of(&step).filter(|_| is_done != Some(true)) {
            // It takes the place of one that the case deleted, so it must stay.
            self.state.deleted.push(object.name);
        }
        match (is_done, debt) {
            (Some(true), _) => return Ok(None),
            (None, Debt::Unanswered(_)) => return Ok(Some(debt.to_string(self.model))),
            _ => {}
        }
        let steps = std::slice::from_ref(&step);
        self.state.progress = Progress::new(steps);
        self.state.progress.teardown_debts[0] = Some(number);
        // The line is owed because its case had such an effect, so an object that it creates must stay.
        self.state.progress.has_lasting_effect = true;
        match self.step(&Procedure::new(self.model, steps), 0) {
            Ok(()) => Ok(None),
            // That may only mean that what it undoes was never done.
            Err(Setback::Judged(_, reason)) => Ok(Some(format!("{line}: {}", reason.actual))),
            Err(setback) => Err(setback),
        }
    }

    /// Whether a line has been carried out, if a reading can tell.
    pub(crate) fn is_done(&mut self, step: &Step) -> Attempt<Option<bool>> {
        let Some((object, must_exist)) = self.outcome_of(step) else { return Ok(None) };
        Ok(self.exists(Purpose::Restore, &object)?.ok().map(|exists| exists == must_exist))
    }

    /// Whether a line is unanswered of which a reading can tell the outcome.
    pub(crate) fn has_readable_unanswered(&self) -> bool {
        let is_readable = |line| self.read_line(line).is_some_and(|step| self.outcome_of(&step).is_some());
        self.state.ledger.debts().any(|(_, debt)| matches!(debt, Debt::Unanswered(line) if is_readable(line)))
    }

    pub(crate) fn read_line(&self, line: &str) -> Option<Step> {
        let script = Script::new(Path::new("journal"), Cursor::new(line.to_owned())).ok()?;
        script.cases(self.model).next()?.ok()?.steps.into_iter().next()
    }

    /// The object that shows whether a line was carried out, and whether it is there if so.
    /// A line that changes a readable attribute is never owed: the attribute's old value is.
    fn outcome_of(&self, step: &Step) -> Option<(Object, bool)> {
        let (Operation::Create(class) | Operation::Delete(class)) = step.form.operation else { return None };
        let Some(Address::Name(name)) = step.at.clone() else { return None };
        let object = Object { class: registration(&self.model[class].head).ok()?, name };
        Some((object, matches!(step.form.operation, Operation::Create(_))))
    }
}
