//! A lab's folder, and commands run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use itertools::Itertools;
use tempfile::TempDir;

pub(crate) struct Desk(TempDir);

pub(crate) fn workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Desk {
    /// With awkward.gdmo and awkward.plan.
    pub(crate) fn new() -> Self {
        let desk = Self(tempfile::Builder::new().prefix("a lab ").tempdir().unwrap());
        desk.write("awkward.gdmo", include_str!("awkward.gdmo"));
        desk.write("awkward.plan", include_str!("awkward.plan"));
        desk
    }

    /// With these lines on that model as p.plan.
    pub(crate) fn with_plan(lines: &str) -> Self {
        let desk = Self::new();
        desk.write("p.plan", format!("USE \"awkward.gdmo\"\nON rack AT /rackId=1\n{lines}"));
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, hidden ones too.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
    }

    pub(crate) fn command(&self, program: &str, folder: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path(folder));
        command
    }

    pub(crate) fn specline(&self, arguments: &[&str]) -> Output {
        self.command(env!("CARGO_BIN_EXE_specline"), "").args(arguments).output().unwrap()
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub(crate) fn output(&self, arguments: &[&str]) -> String {
        succeeded(self.specline(arguments))
    }

    /// What a command says that must end as bad input, with nothing printed.
    #[track_caller]
    pub(crate) fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.specline(arguments);
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{said}");
        said
    }

    /// The cases of a plan, as `expand` gives them.
    pub(crate) fn cases(&self, plan: &str) -> Vec<serde_json::Value> {
        let lines = self.output(&["expand", plan, "--print", "jsonl"]);
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
pub(crate) fn succeeded(output: Output) -> String {
    let (out, err) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{out}\n{err}");
    out
}
