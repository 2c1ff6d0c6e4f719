//! Exports cases for the lab's other tools, as TTCN-3 or through a template. Both exports read the cases as a stream,
//! so their memory use does not grow with the number of cases.

pub mod template;
pub mod ttcn3;

use std::io;

use specline_case::Case;
use specline_source::{Diagnostic, Outcome};

/// The cases of a plan or script, which can be read once.
pub type CaseStream<'c> = Box<dyn Iterator<Item = Outcome<Case>> + 'c>;

/// Why an export stopped.
#[derive(Debug)]
pub enum ExportError {
    /// There is an error in the cases or in the template.
    Input(Diagnostic),
    /// The output could not be written.
    Output(io::Error),
}

impl From<Diagnostic> for ExportError {
    fn from(problem: Diagnostic) -> Self {
        Self::Input(problem)
    }
}

impl From<io::Error> for ExportError {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
