//! Values that are known only when a case runs.

use std::fmt;
use std::sync::Arc;

use crate::{Name, ResolvedSelector};

/// A placeholder for a part of a value that is not known until the case runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Deferred {
    /// `TESTER`: the AE title of the manager that runs the case.
    Tester,
    /// A part of an earlier line's request or reply.
    Earlier(Arc<Earlier>),
}

/// A reference to a part of a labelled line's request or reply, such as `c.REPLY.xCon`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Earlier {
    /// The line's label.
    pub label: Name,
    /// Whether it refers to the reply, and not to the request.
    pub is_reply: bool,
    /// Which part of the request or reply it means.
    pub selector: ResolvedSelector,
    /// The reference exactly as the user wrote it. Case ids depend on this text.
    pub spelling: Name,
}

impl Deferred {
    /// The keyword for [`Deferred::Tester`].
    pub const TESTER: &str = "TESTER";
}

impl Earlier {
    /// A reference to the whole line that has this label.
    pub fn line(label: Name) -> Self {
        let selector = ResolvedSelector::new(true, vec![]);
        Self { spelling: label.clone(), label, is_reply: false, selector }
    }

    /// Whether the reference is a label alone. After `AT`, that means the object of the labelled line.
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
