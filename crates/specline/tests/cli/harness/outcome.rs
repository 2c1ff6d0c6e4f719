//! How a command ended.

use std::process::{Command, Output};

/// The exit status of a command, and what it printed.
#[derive(Debug)]
pub(crate) struct Outcome {
    /// `None` if a signal ended the command.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// All of `stderr`, and then all of `stdout`.
    pub text: String,
}

impl Outcome {
    /// Runs any command to its end.
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("{command:?} cannot be started: {error}")).into()
    }

    /// Asserts that the command ended with this status.
    #[track_caller]
    pub(crate) fn has_status(self, status: i32) -> Self {
        assert!(self.status == Some(status), "expected status {status}, got {:?}:\n{}", self.status, self.text);
        self
    }

    /// Asserts that the command ended with this status, and printed these words on either stream.
    #[track_caller]
    pub(crate) fn ends(self, status: i32, words: &str) -> Self {
        self.ends_with_all(status, &[words])
    }

    /// Asserts that the command ended with this status, and printed each of these phrases on either stream.
    #[track_caller]
    pub(crate) fn ends_with_all(self, status: i32, phrases: &[&str]) -> Self {
        let outcome = self.has_status(status);
        for phrase in phrases {
            assert!(outcome.text.contains(phrase), "expected {phrase:?} in:\n{}", outcome.text);
        }
        outcome
    }

    /// Asserts that the command succeeded. Returns its standard output.
    #[track_caller]
    pub(crate) fn success(self) -> String {
        self.has_status(0).stdout
    }

    /// Asserts that the command refused its input, with status 2 and nothing on standard output. Returns its message.
    #[track_caller]
    pub(crate) fn refusal(self) -> String {
        assert_eq!(self.stdout, "", "{}", self.stderr);
        self.has_status(2).stderr
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Self { status: output.status.code(), text: format!("{stderr}{stdout}"), stdout, stderr }
    }
}
