//! Resolves the values that are known only while a case runs: `TESTER`, and references such as `c.REPLY.xCon`.

use specline_asn1::{TypeId, Value};
use specline_case::{Expectation, Past, Step, Unresolved};

use crate::executor::{Executor, StepError, StepResult};
use crate::{Reason, Symptom, Verdict};

impl Executor<'_> {
    /// What references are resolved against: the earlier lines of the case, and the runner's title.
    pub(crate) fn past(&self) -> Past<'_> {
        Past { model: self.model, lines: &self.state.progress.history, title: &self.title }
    }

    /// Whether a value of `ty` meets the clauses of an expectation.
    pub(crate) fn matches(&self, expectation: &Expectation, ty: TypeId, value: &Value) -> StepResult<bool> {
        self.check_references(expectation)?;
        Ok(expectation.pattern.test(self.past(), ty, value).is_ok())
    }

    /// Fails if a reference in the expectation has no value. Its clause would match nothing, so a `NO EVENT` with that
    /// clause could never fail.
    pub(crate) fn check_references(&self, expectation: &Expectation) -> StepResult {
        for reference in expectation.pattern.references() {
            self.past().parts(reference)?;
        }
        Ok(())
    }

    /// The value that a line sends, with its references resolved.
    pub(crate) fn value_of(&self, step: &Step) -> StepResult<Option<Value>> {
        let typed = step.form.syntax.zip(step.value.as_ref());
        Ok(typed.map(|(ty, value)| self.past().value(ty, value)).transpose()?)
    }
}

impl From<Unresolved> for StepError {
    fn from(Unresolved { wanted, found, is_fault }: Unresolved) -> Self {
        let verdict = if is_fault { Verdict::Fail } else { Verdict::Blocked };
        Self::Judged(verdict, Reason::new(Symptom::Unresolved, wanted, found))
    }
}
