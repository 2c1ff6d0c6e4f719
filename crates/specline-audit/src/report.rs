//! What an audit finds, and what it could not judge.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

/// A message that is not allowed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AuditFinding {
    /// The frame that completes the message.
    pub frame: u64,
    /// The kind of fault.
    pub kind: AuditFindingKind,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for AuditFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}: {}", self.frame, self.message)
    }
}

/// The kind of fault in a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AuditFindingKind {
    /// It does not decode.
    Encoding,
    /// The protocol does not allow it at that point.
    Protocol,
    /// It refuses an association, or ends the connection in place of an answer.
    Association,
    /// A value in it is outside its type, or its class's `PERMITTED VALUES`.
    Value,
    /// The class or its name bindings do not allow it.
    Model,
    /// A [`BehaviourChecker`](crate::BehaviourChecker) does not allow it.
    Behaviour,
}

/// Counts of what a capture held, and of what could not be judged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct AuditSummary {
    /// All frames.
    pub frames: u64,
    /// The TCP connections that carry CMIP. If there are none, nothing was judged.
    pub connections: u64,
    /// Requests, from M-GET to M-DELETE.
    pub requests: u64,
    /// Replies to those requests. A scoped request has one reply for each object.
    pub replies: u64,
    /// Event reports.
    pub events: u64,
    /// Values that were compared with their types.
    pub values: u64,
    /// Findings.
    pub findings: u64,
    /// Places in those connections where octets are missing.
    pub gaps: u64,
    /// Replies to requests that are not in the capture.
    pub unpaired_replies: u64,
    /// Requests that were rejected, or whose replies are partly missing or unreadable.
    pub unsettled_requests: u64,
    /// TCP frames of which only the start was captured.
    pub truncated_frames: u64,
    /// IP fragments of TCP segments. They are not reassembled.
    pub ip_fragments: u64,
    /// Frames of a link type that is not read.
    pub frames_of_unknown_links: u64,
    /// The numbers of those link types.
    pub unknown_link_types: BTreeSet<u16>,
    /// Whether the file ends in the middle of a frame.
    pub is_cut_off: bool,
    /// How often a message used an identifier whose definition is missing or broken.
    pub unknown_uses: u64,
    /// The first thousand such identifiers, in order of appearance.
    pub unknown: Vec<UnknownIdentifier>,
}

/// An identifier whose definition is missing or broken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnknownIdentifier {
    /// `class`, `attribute`, `action` or `notification`.
    pub kind: String,
    /// Its object identifier, or its number in the local form.
    pub id: String,
    /// The frame in which it first appeared.
    pub frame: u64,
    /// How often it appeared.
    pub count: u64,
}
