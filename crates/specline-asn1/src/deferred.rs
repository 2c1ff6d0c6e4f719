//! Values that are known only when a case runs.

use std::fmt;
use std::sync::Arc;

use crate::{Name, Resolved};

/// What stands in a value for a part that is not known yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Deferred {
    /// `TESTER`: the AE title of whoever runs the case.
    Tester,
    /// A part of what an earlier line sent or got.
    Earlier(Arc<Earlier>),
}

/// A part of what a labelled line sent or got, such as `c.REPLY.xCon`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Earlier {
    /// The line's label.
    pub label: Name,
    /// Whether it is about what came back, and not what was sent.
    pub is_reply: bool,
    /// Which part of that.
    pub selector: Resolved,
    /// As the user spelled it. Case ids depend on this.
    pub spelling: Name,
}

impl Deferred {
    /// The keyword for [`Deferred::Tester`].
    pub const TESTER: &str = "TESTER";
}

impl Earlier {
    /// The line of this label as a whole.
    pub fn line(label: Name) -> Self {
        let selector = Resolved { anchored: true, segments: vec![] };
        Self { spelling: label.clone(), label, is_reply: false, selector }
    }

    /// Whether it is a label alone, which after `AT` means that line's object.
    pub fn is_whole_line(&self) -> bool {
        !self.is_reply && self.selector.segments.is_empty()
    }
}

impl fmt::Display for Deferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tester => f.write_str(Self::TESTER),
            Self::Earlier(earlier) => earlier.fmt(f),
        }
    }
}

impl fmt::Display for Earlier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}
