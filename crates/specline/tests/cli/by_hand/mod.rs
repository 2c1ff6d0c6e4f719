//! `send`, its prompt, and `watch`.

mod prompt;
mod send;
mod watch;

use std::io::Write;
use std::process::Stdio;

use crate::harness::{Lab, Outcome};

/// The options for a lab with a [`Rack`](crate::harness::Rack).
const ON_RACK: [&str; 4] = ["--plan", "p.plan", "--target", "rack"];
const UNIT: &str = "/shelfId=1/unitId=1";

/// Sends lines to the rack.
fn send(lab: &Lab, lines: &[&str]) -> Outcome {
    lab.specline(&[&["send"], lines, &ON_RACK].concat())
}

/// Runs `send` with this text as its standard input.
fn piped(lab: &Lab, options: &[&str], text: &str) -> Outcome {
    let mut command = lab.specline_command(&[&["send"], options].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}
