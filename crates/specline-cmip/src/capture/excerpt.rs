//! Lists the requests in a capture, and copies a part of it together with the associations that this part needs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use specline_element::Request;

use super::read::{CaptureEntry, CaptureEntryKind, CaptureReader, CapturedMessage};
use super::{Capture, ConnectionRecorder, Direction};
use crate::cmip::{self, argument};
use crate::rose::Apdu;

/// A request in a capture.
pub struct CapturedRequest {
    /// The request.
    pub request: Request,
    /// When it was sent, counted from 1970.
    pub time: Duration,
    /// Whether it is the first on its association.
    pub is_first: bool,
    /// Whether an answer came before the next request.
    pub is_answered: bool,
    /// The part of the capture from this request up to the next, in the form that [`Capture::copy`] takes.
    pub stretch: Range<usize>,
}

impl Capture {
    /// The requests in the capture at `path`, which Specline has written.
    pub fn requests(path: &Path) -> io::Result<impl Iterator<Item = CapturedRequest> + use<>> {
        let mut entries = CaptureReader::open(path)?.enumerate();
        let mut used = BTreeSet::new();
        let mut latest: Option<CapturedRequest> = None;
        Ok(std::iter::from_fn(move || {
            for (place, CaptureEntry { connection, time, what }) in entries.by_ref() {
                let CaptureEntryKind::Message(message) = what else { continue };
                let Some(request) = request_in(&message) else {
                    let is_answer = message.direction == Direction::Received
                        && message.apdus().iter().any(|apdu| answered_id(apdu).is_some());
                    if let Some(latest) = &mut latest {
                        latest.is_answered |= is_answer;
                    }
                    continue;
                };
                let is_first = used.insert(connection);
                let next = CapturedRequest { request, time, is_first, is_answered: false, stretch: place..usize::MAX };
                if let Some(done) = latest.replace(next) {
                    return Some(CapturedRequest { stretch: done.stretch.start..place, ..done });
                }
            }
            latest.take()
        }))
    }

    /// Appends a part of the capture at `path` to this one.
    ///
    /// It copies the requests and events in `stretch`, all their answers, and the setup and release of their
    /// associations. TCP sequence numbers are assigned afresh, so that a reader sees no gaps.
    pub fn copy(&self, path: &Path, stretch: &Range<usize>) -> io::Result<()> {
        let is_request =
            |entry: &CaptureEntry| matches!(&entry.what, CaptureEntryKind::Message(own) if request_in(own).is_some());
        let inside = CaptureReader::open(path)?.take(stretch.end).skip(stretch.start);
        let wanted: BTreeSet<u64> = inside.filter(is_request).map(|entry| entry.connection).collect();
        let mut copies = BTreeMap::new();
        for (place, CaptureEntry { connection, time, what }) in CaptureReader::open(path)?.enumerate() {
            match what {
                CaptureEntryKind::Opened(own, peer) if wanted.contains(&connection) => {
                    let recorder = ConnectionRecorder::open(self, own, peer, vec![], Some(time));
                    copies.insert(
                        connection,
                        CopiedConnection { recorder, is_in_use: false, invocations: BTreeSet::new() },
                    );
                }
                CaptureEntryKind::Opened(..) => {}
                CaptureEntryKind::Message(message) => {
                    if let Some(copy) = copies.get_mut(&connection) {
                        copy.take(&message, time, stretch.contains(&place));
                    }
                }
                CaptureEntryKind::Closed => {
                    // Dropping the recorder writes the FIN, with this time.
                    if let Some(mut copy) = copies.remove(&connection) {
                        copy.recorder.time = Some(time);
                    }
                }
            }
        }
        drop(copies);
        self.flush()
    }
}

/// The copy of one connection.
struct CopiedConnection {
    recorder: ConnectionRecorder,
    /// Whether its association has carried an APDU yet.
    is_in_use: bool,
    /// The invocations that were copied. Each has whether the manager sent it, and its invoke id.
    invocations: BTreeSet<(bool, i64)>,
}

impl CopiedConnection {
    /// Copies a message if it is an invocation in the stretch, answers a copied one, or sets up or releases the
    /// association.
    fn take(&mut self, message: &CapturedMessage, time: Duration, is_inside: bool) {
        let apdus = message.apdus();
        let is_sent = message.direction == Direction::Sent;
        self.is_in_use |= !apdus.is_empty();
        let mut is_wanted = apdus.is_empty() && (is_inside || !self.is_in_use || message.is_release());
        for apdu in &apdus {
            is_wanted |= answered_id(apdu).map_or(is_inside, |id| self.invocations.contains(&(!is_sent, id)));
            if is_wanted && let Apdu::Invoke { id, .. } = apdu {
                self.invocations.insert((is_sent, *id));
            }
        }
        if is_wanted {
            self.recorder.time = Some(time);
            self.recorder.record(message.direction, &message.octets);
        }
    }
}

fn request_in(message: &CapturedMessage) -> Option<Request> {
    if message.direction != Direction::Sent {
        return None;
    }
    message.apdus().iter().find_map(|apdu| match *apdu {
        Apdu::Invoke { operation: operation @ cmip::GET..=cmip::DELETE, argument, .. } => {
            argument::decode(operation, argument).ok().map(|argument| argument.request)
        }
        _ => None,
    })
}

/// The id of the invocation that an APDU answers.
fn answered_id(apdu: &Apdu<'_>) -> Option<i64> {
    match *apdu {
        Apdu::Invoke { linked: id, .. } | Apdu::Reject { id, .. } => id,
        Apdu::ReturnResult { id, .. } | Apdu::ReturnError { id, .. } => Some(id),
    }
}
