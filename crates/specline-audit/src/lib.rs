//! Finds the messages in a capture that the protocol, the model or its rules do not allow.
//!
//! | Step | Module |
//! |---|---|
//! | Read the frames of a pcap or pcapng file | `frames` |
//! | Find the TCP segment in each frame | `segment` |
//! | Put each side's octets in order | `connections`, `reassembly` |
//! | Decode requests, replies and events | [`specline_cmip::observe`] |
//! | Translate local names and identifiers into global ones | `forms` |
//! | Check each message against the definitions | `conformance`, `catalog` |
//! | Check each exchange against what earlier ones revealed about the objects | `objects`, `packages`, `filters` |
//! | Check exchanges and events against the agent's expected behaviour | a [`Referee`] |

mod auditor;
mod behaviour;
mod catalog;
mod conformance;
mod connections;
mod filters;
mod forms;
mod frames;
mod objects;
mod packages;
mod reassembly;
mod report;
mod rules;
mod segment;

use std::io::Read;

use specline_gdmo::Model;

use auditor::Auditor;
use connections::Connections;
use segment::{Segment, Unusable};

pub use behaviour::{Exchange, Referee};
pub use frames::UnreadableCapture;
pub use report::{Finding, Kind, Summary, Unknown};
pub use rules::RulesReferee;
pub use specline_cmip::observe::Moment;

/// Reads a capture to its end, and calls `found` with each finding at once. Memory use does not grow with the capture.
pub fn audit(
    capture: impl Read,
    model: &Model,
    referee: Option<&mut dyn Referee>,
    found: &mut dyn FnMut(Finding),
) -> Result<Summary, UnreadableCapture> {
    let mut auditor = Auditor::new(model, referee, found);
    let mut connections = Connections::default();
    let mut last = Moment::default();
    let ending = frames::read(capture, |frame| {
        last = frame.at;
        match Segment::of(&frame) {
            Ok(segment) => {
                auditor.summary.truncated_frames += u64::from(segment.is_truncated);
                connections.take(&segment, &mut auditor);
            }
            Err(Unusable::Truncated) => auditor.summary.truncated_frames += 1,
            Err(Unusable::Fragment) => auditor.summary.ip_fragments += 1,
            Err(Unusable::UnknownLink) => auditor.summary.frames_of_unknown_links += 1,
            Err(Unusable::NotTcp) => {}
        }
    });
    connections.finish(&mut auditor);
    let summary = auditor.finish(last);
    Ok(Summary { frames: last.frame, is_cut_off: ending? == frames::FileEnd::CutOff, ..summary })
}
