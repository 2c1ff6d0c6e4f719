//! Tests of how the command line reads its arguments. The verbs are tested through the `specline` program.

mod deadline;
mod pasted;
