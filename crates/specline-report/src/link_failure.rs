//! Recognises the cases in which the link dropped after a trigger. The values of such a case may have crashed the
//! element. Other rig errors say nothing about a case's values.

use itertools::Itertools;
use specline_run::record::{Judgement, Purpose};
use specline_run::{Record, Symptom, Verdict};

use crate::CaseLog;

/// Whether a case ended because the element dropped the link or stopped answering.
pub fn has_lost_link(judgement: &Judgement) -> bool {
    judgement.verdict == Verdict::RigError
        && judgement.reasons.first().is_some_and(|reason| reason.symptom == Symptom::Link)
}

impl CaseLog {
    /// Whether the link was lost after the case had sent a trigger. The case must have been read with its messages.
    pub(crate) fn has_lost_link_after_a_trigger(&self) -> bool {
        let is_trigger = |record: &Record| matches!(record, Record::Send { purpose: Purpose::Trigger, .. });
        let Some(first_trigger) = self.records.iter().position(is_trigger) else { return false };
        let before = self.records[..first_trigger].iter();
        let messages = before.filter(|record| matches!(record, Record::Send { .. } | Record::Reply { .. }));
        // If a request gets no reply, the runner sends a probe and then the TEARDOWN lines, which are triggers too. So
        // a probe directly after a request shows that the link was lost before the first trigger.
        let was_lost_before = messages
            .tuple_windows()
            .any(|pair| matches!(pair, (Record::Send { .. }, Record::Send { purpose: Purpose::Probe, .. })));
        has_lost_link(&self.judgement) && !was_lost_before
    }
}
