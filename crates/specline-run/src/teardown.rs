//! Journals TEARDOWN lines as debts, and makes up for those that a lost link or a dead run left unsent, or unanswered.

use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use specline_case::procedure::Procedure;
use specline_case::script::Script;
use specline_case::{Address, Form, Operation, Phase, Step};

use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::progress::Progress;
use crate::record::Purpose;
use crate::{Debt, Object, Record};

impl Conversation<'_> {
    /// Journals each TEARDOWN line that can be spelled out by now, from the line `first` on, so that a later process
    /// can send it.
    pub(crate) fn owe_teardowns(&mut self, steps: &[Step], first: usize) {
        for (index, step) in steps.iter().enumerate().skip(first) {
            let form = &step.form;
            let is_covered =
                matches!(form.operation, Operation::Get(..)) || form.operation.readable_field(self.model).is_some();
            let is_due = form.phase == Phase::Teardown && !self.state.progress.lacks_object(steps, index);
            if !is_due || is_covered || step.must_be_refused() {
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
            Some(Address::Deferred(reference)) => Some(Address::Name(self.past().name(reference).ok()?)),
            other => other.clone(),
        };
        let form = Arc::new(Form { label: None, expectations: vec![], ..Form::clone(&step.form) });
        Some(Step { form, at, value: self.value_of(step).ok()?, invalid: None }.to_string(self.model))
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
        let mut is_done = None;
        if let Some((object, must_exist)) = self.outcome_of(&step) {
            is_done = self.exists(Purpose::Restore, &object)?.ok().map(|exists| exists == must_exist);
            if must_exist && is_done != Some(true) {
                // It takes the place of one that the case deleted, so it must stay.
                self.state.deleted.push(object.name);
            }
        }
        match (is_done, debt) {
            (Some(true), _) => return Ok(None),
            (None, Debt::Unanswered(_)) => return Ok(Some(debt.to_string(self.model))),
            _ => {}
        }
        let steps = std::slice::from_ref(&step);
        self.state.progress = Progress::new(steps);
        self.state.progress.teardown_debts[0] = Some(number);
        match self.step(&Procedure::new(self.model, steps), 0) {
            Ok(()) => Ok(None),
            // That may only mean that what it undoes was never done.
            Err(Setback::Judged(_, reason)) => Ok(Some(format!("{line}: {}", reason.actual))),
            Err(setback) => Err(setback),
        }
    }

    /// Whether a line is unanswered of which a reading can tell the outcome.
    pub(crate) fn has_readable_unanswered(&self) -> bool {
        let is_readable = |line| self.read_line(line).is_some_and(|step| self.outcome_of(&step).is_some());
        self.state.ledger.debts().any(|(_, debt)| matches!(debt, Debt::Unanswered(line) if is_readable(line)))
    }

    fn read_line(&self, line: &str) -> Option<Step> {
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
