//! Cases for the lab's other tools: as TTCN-3, or through a template. Both stream, in constant memory.

pub mod template;
pub mod ttcn3;

use std::io;

use specline_case::Case;
use specline_source::{Diagnostic, Outcome};

/// One pass over the cases of a plan or script.
pub type Cases<'c> = Box<dyn Iterator<Item = Outcome<Case>> + 'c>;

/// Why an export stopped.
#[derive(Debug)]
pub enum Error {
    /// The cases or the template are wrong, at this place.
    Input(Diagnostic),
    /// The output could not be written.
    Output(io::Error),
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        Self::Input(problem)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
