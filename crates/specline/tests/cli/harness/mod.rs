//! What every test of the command line works with.
//!
//! A test makes a [`Lab`], runs the command in it, and checks the [`Outcome`]:
//!
//! ```text
//! let lab = Lab::with_example();
//! lab.write("plans/p.plan", "SET degradeThreshold (5)");
//! lab.specline("run plans/p.plan").ends(0, "1 passed");
//! ```
//!
//! A simulator on a loopback port is a [`Served`]. [`Lab::simulate`] starts one with the `simulate` verb. A test that
//! must see or change each request uses a [`Rack`], which is served by a thread of the test's own process.
//!
//! Under `cargo test` all tests are threads of one process, so no test may change that process's environment or current
//! folder. A test that needs others runs itself again with [`Lab::test_command`].
#![cfg_attr(not(unix), allow(dead_code, unused_imports, reason = "some tests run only on Unix"))]

mod journal;
mod lab;
mod outcome;
mod rack;
mod served;

use std::path::{Path, PathBuf};

pub(crate) use journal::{FakeJournal, junit_counts};
pub(crate) use lab::Lab;
pub(crate) use outcome::Outcome;
pub(crate) use rack::{Rack, request};
pub(crate) use served::{Served, ServerProcess, closed_address, closed_port};

/// The command under test.
pub(crate) const SPECLINE: &str = env!("CARGO_BIN_EXE_specline");

/// The value of `--allow` that consents to every kind of trigger.
pub(crate) const EVERYTHING: &str = "action,create,delete,invalid,unreadable";

/// A plan for [`Lab::with_card`]. It has two tests, of nine cases and of three.
pub(crate) const PLAN: &str = r#"
TEST routes REQUIREMENT "R-1"  SET route (slot 2..4) (port 2..4)
TEST levels REQUIREMENT "R-2"  SET level (1..3)
"#;

/// A path from the workspace's root.
pub(crate) fn workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A path in the example lab. The workspace's own gdmo/ and plans/ belong to the user, and no test reads them.
pub(crate) fn example(path: &str) -> PathBuf {
    workspace("crates/specline-cli/example").join(path)
}

/// The text of a file of the example lab.
pub(crate) fn read_example(path: &str) -> String {
    std::fs::read_to_string(example(path)).unwrap()
}

/// The definitions of a small card, which the simulator's tests use too.
pub(crate) fn card() -> PathBuf {
    workspace("crates/specline-sim/tests/sim/card.gdmo")
}
