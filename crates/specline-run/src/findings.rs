//! Setbacks, gathered into a verdict.

use specline_element::RigError;

use crate::conversation::{Attempt, Setback};
use crate::{Reason, Symptom, Verdict};

/// What has gone wrong in a case so far.
#[derive(Default)]
pub(crate) struct Findings {
    pub verdict: Option<Verdict>,
    pub reasons: Vec<Reason>,
    pub link_failure: Option<RigError>,
    pub unrestored: Vec<Reason>,
}

impl Findings {
    /// Says whether all went well.
    pub(crate) fn note(&mut self, step: Option<usize>, attempt: Attempt) -> bool {
        let (verdict, reason) = match attempt {
            Ok(()) => return true,
            Err(Setback::Judged(verdict, reason)) => (verdict, reason),
            Err(Setback::Stopped) => {
                (Verdict::Inconclusive, Reason::new(Symptom::Interrupted, "the whole case", "the run was stopped"))
            }
            Err(Setback::Rig(error)) if self.link_failure.is_some() => {
                // A loss that was first noticed while listening belongs to the line that it struck.
                let unplaced = self.reasons.iter_mut().filter(|own| own.symptom == Symptom::Link && own.step.is_none());
                unplaced.for_each(|reason| reason.step = step);
                self.link_failure = Some(error);
                return false;
            }
            Err(Setback::Rig(error)) => {
                let symptom = if error.is_link { Symptom::Link } else { Symptom::Lab };
                (Verdict::RigError, Reason::new(symptom, "an answer", self.link_failure.insert(error)))
            }
        };
        self.verdict = self.verdict.filter(|&first| first != Verdict::Skip).or(Some(verdict));
        self.reasons.push(Reason { step, ..reason });
        false
    }
}
