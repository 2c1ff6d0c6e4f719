//! Why an association failed, and in which layer.

use std::fmt;

use specline_element::RigError;

const UNREADABLE: &str = "the peer sent something unreadable: ";

/// A layer of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the layer of that name")]
pub enum Layer {
    Tcp,
    Transport,
    Session,
    Presentation,
    Association,
    Rose,
    Cmip,
}

impl Layer {
    /// All layers, from the lowest up.
    pub const ALL: [Self; 7] =
        [Self::Tcp, Self::Transport, Self::Session, Self::Presentation, Self::Association, Self::Rose, Self::Cmip];

    pub(crate) fn failure(self, message: impl Into<String>) -> LayerFailure {
        LayerFailure { layer: self, message: message.into() }
    }

    pub(crate) fn unreadable(self, cause: impl fmt::Display) -> LayerFailure {
        self.failure(format!("{UNREADABLE}{cause}"))
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tcp => "TCP",
            Self::Transport => "transport",
            Self::Session => "session",
            Self::Presentation => "presentation",
            Self::Association => "association",
            Self::Rose => "ROSE",
            Self::Cmip => "CMIP",
        })
    }
}

/// A failure in one layer of the stack. Its message never quotes the octets that were sent, so it holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayerFailure {
    /// The layer that failed.
    pub layer: Layer,
    /// What went wrong.
    pub message: String,
}

impl LayerFailure {
    /// Moves a TCP failure to the `layer` that was waiting for an answer to `question`. A peer that closes an
    /// established connection at that point is refusing in that layer.
    pub(crate) fn instead_of_answer(self, layer: Layer, question: &str) -> Self {
        if self.layer == Layer::Tcp {
            layer.failure(format!("no answer to {question}: {}", self.message))
        } else {
            self
        }
    }

    /// Why the peer's octets could not be read, if that is what went wrong.
    pub(crate) fn why_unreadable(&self) -> Option<&str> {
        self.message.strip_prefix(UNREADABLE)
    }
}

impl fmt::Display for LayerFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.layer, self.message)
    }
}

impl std::error::Error for LayerFailure {}

impl From<LayerFailure> for RigError {
    fn from(failure: LayerFailure) -> Self {
        Self::link(failure.to_string())
    }
}

/// The meaning of a reason code. `meanings` starts at code 0.
pub(crate) fn reason_text(code: i64, meanings: &[&str]) -> String {
    let meaning = usize::try_from(code).ok().and_then(|index| meanings.get(index));
    meaning.map_or_else(|| format!("reason {code}"), |&meaning| meaning.to_owned())
}
