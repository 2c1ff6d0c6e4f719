//! Deals with the debts that a lost link or another process left: sees which are still true, and pays them.

use specline_procedure::Procedure;

use crate::conversation::{Attempt, Conversation, Setback};
use crate::progress::Progress;
use crate::record::Purpose;
use crate::{Debt, Doubt, Record};

impl Conversation<'_> {
    /// Settles the debts that a reading shows to be no longer true. It changes nothing.
    pub(crate) fn review(&mut self) -> Attempt {
        self.is_cleaning_up = true;
        self.reconnect()?;
        let has_check = self.has_decisive_check();
        let is_torn_down = self.pass_closing_check()? == Some(true) && has_check;
        let mut waits = vec![];
        let mut has_lines_left = false;
        for (number, debt) in self.state.ledger.snapshot() {
            let is_void = match &debt {
                Debt::Teardown(_) | Debt::Unanswered(_) if is_torn_down => true,
                Debt::Teardown(line) | Debt::Unanswered(line) => match self.read_line(line) {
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
            has_lines_left |= !is_void && matches!(debt, Debt::Teardown(_) | Debt::Unanswered(_));
            if is_void {
                self.settle(number);
            }
        }
        if !has_lines_left {
            waits.into_iter().for_each(|number| self.settle(number));
        }
        // An object that seems to be gone may be a card that is starting up, so its attributes stay owed.
        let unpaid = self.unpaid()?;
        // Paying one debt may change an attribute that holds its old value now, so they are only settled together.
        if unpaid.is_empty() {
            self.settle_all_but(&unpaid);
        }
        Ok(())
    }

    fn has_decisive_check(&self) -> bool {
        self.state.ledger.debts().any(|(_, debt)| matches!(debt, Debt::Check { is_decisive: true, .. }))
    }

    /// Pays the debts.
    pub(crate) fn mend(&mut self, doubts: &mut Vec<Doubt>) -> Attempt {
        self.is_cleaning_up = true;
        // The element may have been reset.
        self.state.censuses.outdate();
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
                    self.make_up_teardown(number, &debt, line)?.filter(|_| !has_check)
                }
                Debt::Attribute { .. } | Debt::Object(_) | Debt::Check { .. } => continue,
            };
            task.iter().for_each(|task| self.record(Record::Doubt(task.clone())));
            self.settle(number);
            let is_stray = matches!(debt, Debt::Unnamed(_) | Debt::Forwarding(_));
            doubts.extend(task.map(|task| Doubt { task, is_stray }));
        }
        self.restore()?;
        if self.pass_closing_check()? == Some(false) {
            // They are known not to have done their work, so a later attempt may send them again.
            for line in lines.into_iter().filter(|line| line.starts_with("TEARDOWN")) {
                let number = self.owe(Debt::Teardown(line));
                self.state.ledger.mark_reported(number);
            }
        }
        self.note_unrestored();
        Ok(())
    }

    /// Runs the closing check, if one is owed, and settles it if it holds. Says whether it does.
    fn pass_closing_check(&mut self) -> Attempt<Option<bool>> {
        let mut outcome = None;
        for (number, debt) in self.state.ledger.snapshot() {
            let Debt::Check { line, .. } = debt else { continue };
            let judged = self.run_check(&line)?;
            outcome = Some(judged.is_ok() && outcome != Some(false));
            match judged {
                Ok(()) => self.settle(number),
                Err(obstacle) => self.state.ledger.obstruct(number, obstacle),
            }
        }
        Ok(outcome)
    }

    /// The inner error says what was found instead.
    fn run_check(&mut self, line: &str) -> Attempt<Result<(), String>> {
        let Some(step) = self.read_line(line) else { return Ok(Err("the definitions no longer have this".into())) };
        let steps = std::slice::from_ref(&step);
        self.state.progress = Progress::new(steps);
        match self.step(&Procedure::new(self.model, steps), 0) {
            Ok(()) => Ok(Ok(())),
            Err(Setback::Judged(_, reason)) => Ok(Err(format!("it finds {}", reason.actual))),
            Err(setback) => Err(setback),
        }
    }
}
