//! A folder of the user's, and the command run in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use specline_report::{CaseLog, Log};
use tempfile::TempDir;

pub(crate) const SPECLINE: &str = env!("CARGO_BIN_EXE_specline");

/// Two tests, of nine cases and of three.
pub(crate) const PLAN: &str = r#"
TEST routes REQUIREMENT "R-1"  SET route (slot 2..4) (port 2..4)
TEST levels REQUIREMENT "R-2"  SET level (1..3)
"#;

pub(crate) struct Desk(TempDir);

/// What a command gave.
pub(crate) struct Ran {
    pub status: Option<i32>,
    pub text: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self { status: output.status.code(), text: String::from_utf8([output.stderr, output.stdout].concat()).unwrap() }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn ends(self, status: i32, words: &str) -> Self {
        assert!(self.status == Some(status) && self.text.contains(words), "{:?}\n{}", self.status, self.text);
        self
    }
}

pub(crate) fn card() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-sim/tests/sim/card.gdmo")
}

impl Desk {
    /// With the card's definitions, and this as p.plan.
    pub(crate) fn new(plan: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        std::fs::copy(card(), desk.path("card.gdmo")).unwrap();
        desk.write("p.plan", &format!("USE \"card.gdmo\"\n{plan}"));
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    /// Runs `specline` with these words, and each fault after `--fault`.
    pub(crate) fn with_faults(&self, words: &str, faults: &[&str]) -> Ran {
        let faults = faults.iter().flat_map(|fault| ["--fault", fault]);
        self.command(SPECLINE).args(words.split_whitespace()).args(faults).output().unwrap().into()
    }

    pub(crate) fn specline(&self, words: &str) -> Ran {
        self.with_faults(words, &[])
    }

    /// The cases in the journal of a run.
    pub(crate) fn cases(&self, run: &str) -> Vec<CaseLog> {
        Log::open(&self.path(run).join("journal.jsonl")).unwrap().map(Result::unwrap).collect()
    }
}
