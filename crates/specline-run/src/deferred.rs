//! Fills in what a trigger can know only when it runs: `TESTER`, and what earlier lines sent and got.

use specline_asn1::{TypeId, Value};
use specline_case::{Expectation, Past, Step, Unresolved};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::{Reason, Symptom, Verdict};

impl Conversation<'_> {
    pub(crate) fn past(&self) -> Past<'_> {
        Past { model: self.model, lines: &self.state.progress.history, title: &self.title }
    }

    /// Whether a value of `ty` meets the clauses of an expectation.
    pub(crate) fn matches(&self, expectation: &Expectation, ty: TypeId, value: &Value) -> Attempt<bool> {
        self.check_references(expectation)?;
        Ok(expectation.pattern.test(self.past(), ty, value).is_ok())
    }

    /// A clause whose reference has no value matches nothing, so a `NO EVENT` with it could not fail.
    pub(crate) fn check_references(&self, expectation: &Expectation) -> Attempt {
        for reference in expectation.pattern.references() {
            self.past().parts(reference)?;
        }
        Ok(())
    }

    pub(crate) fn value_of(&self, step: &Step) -> Attempt<Option<Value>> {
        let typed = step.form.syntax.zip(step.value.as_ref());
        Ok(typed.map(|(ty, value)| self.past().value(ty, value)).transpose()?)
    }
}

impl From<Unresolved> for Setback {
    fn from(Unresolved { wanted, found, is_fault }: Unresolved) -> Self {
        let verdict = if is_fault { Verdict::Fail } else { Verdict::Blocked };
        Self::Judged(verdict, Reason::new(Symptom::Unresolved, wanted, found))
    }
}
