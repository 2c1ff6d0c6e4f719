//! Makes up for the TEARDOWN lines that a lost link or a dead run left unsent, or unanswered.

use std::io::Cursor;
use std::path::Path;

use specline_case::script::Script;
use specline_case::{Address, Operation, Step};

use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::record::Purpose;
use crate::step::Progress;
use crate::{Debt, Object};

impl Conversation<'_> {
    /// Sends the `line` of a debt, unless it is done or may be. Gives what someone should look into.
    pub(crate) fn make_up_teardown(&mut self, number: u64, debt: &Debt, line: &str) -> Attempt<Option<String>> {
        let Some(step) = self.read_line(line) else { return Ok(Some(format!("{line}: the model no longer has this"))) };
        let mut is_done = None;
        if let Some((object, must_exist)) = self.outcome_of(&step) {
            is_done = self.exists(Purpose::Restore, &object)?.map(|exists| exists == must_exist);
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
        match self.step(steps, 0) {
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
