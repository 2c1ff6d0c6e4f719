//! `specline::Suite`, which generated tests call.

mod environment;
#[cfg(unix)]
mod equipment;
mod failures;

use specline::Suite;

/// The suite in a file that `expand` has written.
pub(crate) fn suite_in(file: &std::path::Path) -> &'static Suite {
    let text = std::fs::read_to_string(file).unwrap().leak();
    let line = text.lines().find(|line| line.starts_with("static SUITE")).unwrap();
    let [_, plan, _, digest, _] = line.split('"').collect::<Vec<_>>()[..] else { panic!("{line}") };
    Box::leak(Box::new(Suite::new(file.to_str().unwrap().to_owned().leak(), plan, digest)))
}
