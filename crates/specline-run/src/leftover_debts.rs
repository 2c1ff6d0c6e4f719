//! Handles the debts that a link failure or another process left: drops those that are no longer needed, and carries
//! out the others. docs/sharing.md has a table of the rules.

use specline_procedure::Procedure;

use crate::executor::{Executor, StepError, StepResult};
use crate::progress::CaseProgress;
use crate::record::Purpose;
use crate::{Debt, Doubt, Record};

impl Executor<'_> {
    /// Reads the element, and settles the debts that are no longer needed. It changes nothing on the element.
    pub(crate) fn review_debts(&mut self) -> StepResult {
        self.is_cleaning_up = true;
        self.reconnect()?;
        let has_check = self.has_decisive_check();
        let is_torn_down = self.run_closing_checks()? == Some(true) && has_check;
        // Lines that change nothing, such as a WAIT, are needed only while some other line is still owed.
        let mut waits = vec![];
        let mut has_lines_left = false;
        for (number, debt) in self.state.ledger.snapshot() {
            let is_needless = match &debt {
                Debt::Teardown(_) | Debt::Unanswered(_) if is_torn_down => true,
                Debt::Teardown(line) | Debt::Unanswered(line) => match self.parse_line(line) {
                    Some(step) if !step.is_change() => {
                        waits.push(number);
                        continue;
                    }
                    Some(step) => self.is_done(&step)? == Some(true),
                    None => false,
                },
                Debt::Forwarding(others) => self.find_forwarding(others)?,
                Debt::Object(object) => self.exists(Purpose::Probe, object)? == Ok(false),
                Debt::Attribute { .. } | Debt::Unnamed(_) | Debt::Check { .. } => continue,
            };
            has_lines_left |= !is_needless && matches!(debt, Debt::Teardown(_) | Debt::Unanswered(_));
            if is_needless {
                self.settle(number);
            }
        }
        if !has_lines_left {
            for number in waits {
                self.settle(number);
            }
        }
        // The debts for an object's attributes are kept even if the object is gone: its card may only be starting up.
        let outstanding = self.outstanding()?;
        // Carrying out one debt may change an attribute that holds its old value now. So the attributes are settled
        // only if no other debt remains.
        if outstanding.is_empty() {
            self.settle_all_but(&outstanding);
        }
        Ok(())
    }

    fn has_decisive_check(&self) -> bool {
        self.state.ledger.debts().any(|(_, debt)| matches!(debt, Debt::Check { is_decisive: true, .. }))
    }

    /// Carries out the debts. Those that must be left to a person are added to `doubts`.
    pub(crate) fn carry_out_debts(&mut self, doubts: &mut Vec<Doubt>) -> StepResult {
        self.is_cleaning_up = true;
        // The element may have been reset.
        self.state.object_lists.mark_outdated();
        self.state.located.clear();
        self.state.ledger.forget_obstacles();
        self.reconnect()?;
        let has_check = self.has_decisive_check();
        let mut lines = vec![];
        for (number, debt) in self.state.ledger.snapshot() {
            let task = match &debt {
                Debt::Forwarding(others) if self.find_forwarding(others)? => None,
                Debt::Unnamed(_) | Debt::Forwarding(_) => Some(debt.to_string(self.model)),
                Debt::Teardown(line) | Debt::Unanswered(line) => {
                    lines.push(line.clone());
                    // If there is a decisive closing check, it judges the TEARDOWN, and no line is left to a person.
                    self.send_owed_line(number, &debt, line)?.filter(|_| !has_check)
                }
                Debt::Attribute { .. } | Debt::Object(_) | Debt::Check { .. } => continue,
            };
            if let Some(task) = task {
                self.record(Record::Doubt(task.clone()));
                let is_stray = matches!(debt, Debt::Unnamed(_) | Debt::Forwarding(_));
                doubts.push(Doubt { task, is_stray });
            }
            self.settle(number);
        }
        self.restore()?;
        if self.run_closing_checks()? == Some(false) {
            // The TEARDOWN lines are now known not to have worked, so a later attempt may safely send them again.
            for line in lines.into_iter().filter(|line| line.starts_with("TEARDOWN")) {
                let number = self.owe(Debt::Teardown(line));
                self.state.ledger.mark_reported(number);
            }
        }
        self.note_unrestored();
        Ok(())
    }

    /// Runs each closing check that is owed, and settles it if it passes. Returns whether all passed, or `None` if none
    /// is owed.
    fn run_closing_checks(&mut self) -> StepResult<Option<bool>> {
        let mut outcome = None;
        for (number, debt) in self.state.ledger.snapshot() {
            let Debt::Check { line, .. } = debt else { continue };
            let judged = self.run_check(&line)?;
            outcome = Some(judged.is_ok() && outcome != Some(false));
            match judged {
                Ok(()) => self.settle(number),
                Err(obstacle) => self.state.ledger.note_obstacle(number, obstacle),
            }
        }
        Ok(outcome)
    }

    /// Runs a check that was read from a debt. If it fails, the inner error says what was found instead.
    fn run_check(&mut self, line: &str) -> StepResult<Result<(), String>> {
        let Some(step) = self.parse_line(line) else { return Ok(Err("the definitions no longer have this".into())) };
        let steps = std::slice::from_ref(&step);
        self.state.progress = CaseProgress::new(steps);
        match self.run_line(&Procedure::new(self.model, steps), 0) {
            Ok(()) => Ok(Ok(())),
            Err(StepError::Judged(_, reason)) => Ok(Err(format!("it finds {}", reason.actual))),
            Err(error) => Err(error),
        }
    }
}
