//! Finds the messages in a capture that the protocol, the model or its rules do not allow.
//!
//! | Step | Module |
//! |---|---|
//! | Read the frames of a pcap or pcapng file | `frames` |
//! | Find the TCP segment in each frame | `layers`, `segment` |
//! | Put each side's octets in order | `connections`, `reassembly` |
//! | Decode requests, replies and events | [`specline_cmip::observe`] |
//! | Translate local names and identifiers into global ones | `forms` |
//! | Check each message against the definitions | `conformance` |
//! | Check each exchange against what earlier ones revealed about the objects | `objects`, `packages`, `filters` |
//! | Check exchanges and events against the agent's expected behaviour | a [`BehaviourChecker`] |

mod auditor;
mod behaviour;
mod conformance;
mod connections;
mod filters;
mod forms;
mod frames;
mod layers;
mod objects;
mod packages;
mod reassembly;
mod report;
mod rules;
mod segment;

use std::io::Read;

use specline_gdmo::Model;

use auditor::Auditor;
use connections::TcpConnections;
use segment::{Segment, UnusableFrame};

pub use behaviour::{BehaviourChecker, CapturedExchange};
pub use frames::UnreadableCapture;
pub use layers::link_type_name;
pub use report::{AuditFinding, AuditFindingKind, AuditSummary, UnknownIdentifier};
pub use rules::RulesChecker;
pub use specline_cmip::observe::CapturePoint;

/// Reads a capture to its end, and calls `found` with each finding at once. Memory use does not grow with the capture.
pub fn audit(
    capture: impl Read,
    model: &Model,
    checker: Option<&mut dyn BehaviourChecker>,
    found: &mut dyn FnMut(AuditFinding),
) -> Result<AuditSummary, UnreadableCapture> {
    let mut auditor = Auditor::new(model, checker, found);
    let mut connections = TcpConnections::default();
    let mut last = CapturePoint::default();
    let ending = frames::read(capture, |frame| {
        last = frame.at;
        match Segment::of(&frame) {
            Ok(segment) => {
                auditor.summary.truncated_frames += u64::from(segment.is_truncated);
                connections.take(&segment, &mut auditor);
            }
            Err(UnusableFrame::Truncated) => auditor.summary.truncated_frames += 1,
            Err(UnusableFrame::Fragment) => auditor.summary.ip_fragments += 1,
            Err(UnusableFrame::UnknownLink(link)) => {
                auditor.summary.frames_of_unknown_links += 1;
                auditor.summary.unknown_link_types.insert(link);
            }
            Err(UnusableFrame::NotTcp) => {}
        }
    });
    connections.finish(&mut auditor);
    let summary = auditor.finish(last);
    Ok(AuditSummary { frames: last.frame, is_cut_off: ending? == frames::FileEnd::CutOff, ..summary })
}
