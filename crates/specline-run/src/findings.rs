//! Gathers the errors of a case into its verdict and its reasons.

use specline_element::RigError;

use crate::executor::{StepError, StepResult};
use crate::{Reason, Symptom, Verdict};

/// What has gone wrong in a case so far.
#[derive(Default)]
pub(crate) struct Findings {
    /// The first verdict, except that any later one replaces a skip. `None` while the case is passing.
    pub verdict: Option<Verdict>,
    pub reasons: Vec<Reason>,
    /// The latest failure of the link or of a lab command.
    pub link_failure: Option<RigError>,
    /// The reasons that say what is left changed.
    pub unrestored: Vec<Reason>,
}

impl Findings {
    /// Notes the result of a step, and returns whether it succeeded. `step` is the index of its line, if it has one.
    pub(crate) fn note(&mut self, step: Option<usize>, result: StepResult) -> bool {
        let (verdict, reason) = match result {
            Ok(()) => return true,
            Err(StepError::Judged(verdict, reason)) => (verdict, reason),
            Err(StepError::Stopped) => {
                (Verdict::Inconclusive, Reason::new(Symptom::Interrupted, "the whole case", "the run was stopped"))
            }
            Err(StepError::Rig(error)) if self.link_failure.is_some() => {
                // A link failure that was first noticed while listening has no line yet. It belongs to this one.
                for reason in &mut self.reasons {
                    if reason.symptom == Symptom::Link && reason.step.is_none() {
                        reason.step = step;
                    }
                }
                self.link_failure = Some(error);
                return false;
            }
            Err(StepError::Rig(error)) => {
                let symptom = if error.is_link { Symptom::Link } else { Symptom::Lab };
                let reason = Reason::new(symptom, "an answer", &error);
                self.link_failure = Some(error);
                (Verdict::RigError, reason)
            }
        };
        if matches!(self.verdict, None | Some(Verdict::Skip)) {
            self.verdict = Some(verdict);
        }
        self.reasons.push(Reason { step, ..reason });
        false
    }
}
