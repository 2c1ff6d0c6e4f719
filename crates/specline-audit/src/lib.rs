//! Finds the messages in a capture that the protocol, the model or its rules do not allow.
//!
//! | Step | Module |
//! |---|---|
//! | a pcap or pcapng file, to frames | `frames` |
//! | a frame, to a TCP segment | `segment` |
//! | segments, to each side's octets in order | `connections`, `reassembly` |
//! | octets, to requests, replies and events | [`specline_cmip::observe`] |
//! | local names and identifiers, to global ones | `forms` |
//! | those, against the definitions | `conformance`, `catalog` |
//! | exchanges, against what earlier ones showed of the objects | `objects`, `packages`, `filters` |
//! | exchanges and events, against behaviour | a [`Referee`] |

mod auditor;
mod catalog;
mod conformance;
mod connections;
mod filters;
mod forms;
mod frames;
mod objects;
mod packages;
mod reassembly;
mod referee;
mod report;
mod rules;
mod segment;

use std::io::Read;

use specline_gdmo::Model;

use auditor::Auditor;
use connections::Connections;
use segment::{Segment, Unusable};

pub use frames::UnreadableCapture;
pub use referee::{Exchange, Referee};
pub use report::{Finding, Kind, Summary, Unknown};
pub use rules::RulesReferee;
pub use specline_cmip::observe::Moment;

/// Reads a capture to its end, and hands over each finding as it is made. Its memory does not grow with the capture.
pub fn audit(
    capture: impl Read,
    model: &Model,
    referee: Option<&mut dyn Referee>,
    found: &mut dyn FnMut(Finding),
) -> Result<Summary, UnreadableCapture> {
    let (mut auditor, mut connections) = (Auditor::new(model, referee, found), Connections::default());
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
