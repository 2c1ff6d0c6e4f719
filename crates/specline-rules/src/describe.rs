//! Describes the rules' answers and flaws for messages.

use crate::react::{Flaw, PredictedAnswer};
use crate::{Denial, Rules};

impl Rules {
    /// A refusal as it is written after `EXPECT`.
    fn denial_text(&self, denial: Denial) -> String {
        match denial {
            Denial::Any => "ERROR ANY".into(),
            Denial::Error(error) => format!("ERROR {error}"),
            Denial::Specific(parameter) => format!("ERROR {}", self.model().reference(parameter)),
        }
    }

    /// A message that describes a flaw, and the rules that cause it.
    pub fn flaw_text(&self, flaw: &Flaw<'_>) -> (String, Vec<usize>) {
        match *flaw {
            Flaw::Conflict { rules, slot } => {
                let what = slot.map_or("answer differently".into(), |slot| {
                    format!("give `{}` different values", self.names.slots[slot].name)
                });
                (format!("{} both fire, and {what}", self.names_text(&rules)), rules.to_vec())
            }
            Flaw::OutOfType { rule, span, ty, code } => {
                let value = self.names.codes.text(ty, code);
                let name = self.names_text(&[rule]);
                (format!("in {name}, `{}` evaluates to {value}, which is outside its type", span.text()), vec![rule])
            }
            Flaw::Endless { rule } => {
                (format!("{} fires again and again while no time passes", self.names_text(&[rule])), vec![rule])
            }
        }
    }

    /// An answer, worded to follow "the rules say".
    pub fn answer_text(&self, answer: &PredictedAnswer<'_>) -> String {
        match answer {
            PredictedAnswer::Done(parts) if parts.is_empty() => "success".into(),
            PredictedAnswer::Done(parts) => format!("REPLY{}", self.names.codes.pattern(parts)),
            PredictedAnswer::Refused(denial, parts) => {
                format!("{}{}", self.denial_text(*denial), self.names.codes.pattern(parts))
            }
            PredictedAnswer::Open => "that its outcome is unspecified".into(),
            PredictedAnswer::Silent => "nothing about this trigger in this state".into(),
        }
    }
}
