//! Counts the cases that each waiver matched.

use std::fmt;

use itertools::Itertools;
use specline_run::record::{CaseDescription, Judgement};
use specline_run::{Reason, Verdict, Waiver};

use crate::cases_in_words;

/// The waivers of some runs, in the order of their files.
#[derive(Default)]
pub(crate) struct Waivers(pub Vec<WaiverUse>);

/// A waiver, and how many of the cases that it is about were waived or passed.
pub(crate) struct WaiverUse {
    pub ticket: String,
    /// None if the journal has only the ticket, as when the waiver was added before `--resume`.
    pub waiver: Option<Waiver>,
    pub waived: u64,
    pub passed: u64,
}

impl Waivers {
    /// Adds a waiver, so that it is listed even if it matches no case.
    pub(crate) fn declare(&mut self, waiver: &Waiver) {
        self.find_or_add(&waiver.ticket, Some(waiver));
    }

    /// Counts a case. `declared` are the waivers in the header of its run.
    pub(crate) fn add(&mut self, declared: &[Waiver], case: &CaseDescription, judgement: &Judgement) {
        let Some(ticket) = &judgement.ticket else { return };
        // The journal has one ticket for a case, but each reason may have a waiver of its own.
        let covering = |reason: &Reason| declared.iter().find(|waiver| waiver.covers(case, reason));
        let is_waived = judgement.verdict == Verdict::Waived;
        let concerned = if is_waived {
            judgement.reasons.iter().filter_map(covering).unique().collect_vec()
        } else {
            declared.iter().filter(|waiver| waiver.is_about(case, None)).unique().collect_vec()
        };
        let count = |row: &mut WaiverUse| if is_waived { row.waived += 1 } else { row.passed += 1 };
        if concerned.iter().any(|waiver| waiver.ticket == *ticket) {
            for waiver in concerned {
                count(self.find_or_add(&waiver.ticket, Some(waiver)));
            }
        } else {
            count(self.find_or_add(ticket, None));
        }
    }

    /// The tickets whose waivers may no longer be needed: some of their cases passed, and none was waived.
    pub(crate) fn needless(&self) -> impl Iterator<Item = &str> {
        let is_needed = |ticket: &str| self.0.iter().any(|row| row.ticket == ticket && row.waived > 0);
        let with_passes = self.0.iter().filter(|row| row.passed > 0).map(|row| &*row.ticket).unique();
        with_passes.filter(move |ticket| !is_needed(ticket))
    }

    fn find_or_add(&mut self, ticket: &str, waiver: Option<&Waiver>) -> &mut WaiverUse {
        let known = self.0.iter().position(|row| row.ticket == ticket && row.waiver.as_ref() == waiver);
        let index = known.unwrap_or_else(|| {
            self.0.push(WaiverUse { ticket: ticket.into(), waiver: waiver.cloned(), waived: 0, passed: 0 });
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}

impl fmt::Display for WaiverUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "waiver {} took {}", self.ticket, cases_in_words(self.waived))?;
        if let Some(waiver) = &self.waiver {
            write!(f, " ({})", waiver.keys())?;
        }
        Ok(())
    }
}
