//! Why a command did not succeed, and the exit status that says so.

use std::fmt;
use std::io;
use std::path::Path;

use specline_element::RigError;
use specline_source::Diagnostic;

/// Why a command did not succeed.
#[derive(Clone, Debug)]
pub enum Failure {
    /// A test failed, or generated files are stale.
    Failed(String),
    /// The user's files have these problems.
    Problems(Vec<Diagnostic>),
    /// The command line is wrong, or asks for what cannot be done.
    BadInput(String),
    /// The link failed, the element is locked, or a file could not be written.
    Rig(String),
    /// The reader of standard output closed it early, as `head` does. The exit status is 0.
    OutputClosed,
}

impl Failure {
    /// The exit status.
    pub fn status(&self) -> u8 {
        match self {
            Self::OutputClosed => 0,
            Self::Failed(_) => 1,
            Self::Problems(_) | Self::BadInput(_) => 2,
            Self::Rig(_) => 3,
        }
    }

    /// A file or folder could not be written.
    pub fn cannot_write(path: &Path, error: &io::Error) -> Self {
        Self::Rig(format!("cannot write {}: {error}", path.display()))
    }

    /// Standard output could not be written.
    pub fn of_output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::cannot_write(Path::new("the output"), &error),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(message) | Self::BadInput(message) | Self::Rig(message) => f.write_str(message),
            Self::Problems(problems) => problems.iter().try_for_each(|problem| writeln!(f, "{problem}\n")),
            Self::OutputClosed => Ok(()),
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(problem: Diagnostic) -> Self {
        Self::Problems(vec![problem])
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(problems: Vec<Diagnostic>) -> Self {
        Self::Problems(problems)
    }
}

impl From<RigError> for Failure {
    fn from(error: RigError) -> Self {
        Self::Rig(error.message)
    }
}
