//! A scratch lab folder, and running the command in it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use specline_report::{CaseLog, Log};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Outcome, SPECLINE, Served, card, example, workspace};

/// A temporary folder that stands for a user's lab. Its name has a space in it, as a user's may.
pub(crate) struct Lab {
    folder: TempDir,
    /// Added to the environment of every command.
    pub variables: Vec<(&'static str, &'static str)>,
}

/// The arguments of a command: a string, which is split at its spaces, or a list, whose items may hold spaces.
pub(crate) trait Arguments {
    fn words(&self) -> Vec<&str>;
}

impl Lab {
    pub(crate) fn empty() -> Self {
        Self { folder: tempfile::Builder::new().prefix("a lab ").tempdir().unwrap(), variables: vec![] }
    }

    /// A lab with these files, each given by its name and its text.
    pub(crate) fn with_files(files: &[(&str, &str)]) -> Self {
        let lab = Self::empty();
        for (name, text) in files {
            lab.write(name, text);
        }
        lab
    }

    /// A lab with the example's definitions in gdmo/, and no plan.
    pub(crate) fn with_example_definitions() -> Self {
        let lab = Self::empty();
        for name in ["gdmo/msi.asn", "gdmo/msi.gdmo"] {
            lab.copy(&example(name), name);
        }
        lab
    }

    /// A lab with the example's definitions and its plans/msi.plan.
    pub(crate) fn with_example() -> Self {
        let lab = Self::with_example_definitions();
        lab.copy(&example("plans/msi.plan"), "plans/msi.plan");
        lab
    }

    /// A lab with the definitions card.gdmo, and a p.plan that uses them and has these lines.
    pub(crate) fn with_card(lines: &str) -> Self {
        let lab = Self::empty();
        lab.copy(&card(), "card.gdmo");
        lab.write("p.plan", format!("USE \"card.gdmo\"\n{lines}"));
        lab
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file, and makes its folder if need be.
    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Copies a file from elsewhere into the lab.
    pub(crate) fn copy(&self, source: &Path, name: &str) {
        self.write(name, fs::read(source).unwrap());
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Reads a file that need not be text, such as a capture, in order to search it for text.
    #[track_caller]
    pub(crate) fn read_lossy(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// The sorted names in a folder, hidden ones too.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
    }

    /// The path and contents of every file under a folder. Compare two snapshots to see that nothing has changed.
    pub(crate) fn snapshot(&self, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let entries = WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.path().is_file());
        files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
    }

    /// The cases in the journal of the run in this folder.
    pub(crate) fn cases(&self, run: &str) -> Vec<CaseLog> {
        Log::open(&self.path(run).join("journal.jsonl")).unwrap().map(Result::unwrap).collect()
    }

    /// Writes a plans/lab.toml whose one target, `rack`, has this address and these further settings.
    pub(crate) fn name_rack(&self, address: &str, settings: &str) {
        self.write("plans/lab.toml", format!("[targets.rack]\naddress = '{address}'\n{settings}"));
    }

    /// Prepares any program to run in the lab.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).envs(self.variables.iter().copied());
        command
    }

    /// Prepares `specline`, for a test that must redirect it or start it in the background.
    pub(crate) fn specline_command(&self, arguments: &(impl Arguments + ?Sized)) -> Command {
        let mut command = self.command(SPECLINE);
        command.args(arguments.words());
        command
    }

    /// Prepares one test of this binary to run in a process of its own. `name` is its whole path, such as
    /// `init::a_test`.
    pub(crate) fn test_command(&self, name: &str) -> Command {
        let mut command = self.command(std::env::current_exe().unwrap());
        command.args(["--exact", name]);
        command
    }

    /// Runs `specline` to its end.
    pub(crate) fn specline(&self, arguments: &(impl Arguments + ?Sized)) -> Outcome {
        Outcome::of(&mut self.specline_command(arguments))
    }

    /// Runs `specline` with a `--fault` for each of these faults.
    pub(crate) fn with_faults(&self, arguments: &str, faults: &[&str]) -> Outcome {
        let faults = faults.iter().flat_map(|fault| ["--fault", fault]);
        self.specline(&arguments.words().into_iter().chain(faults).collect_vec())
    }

    /// Runs a plan on a target, with its results in a fresh folder `out`.
    pub(crate) fn run(&self, plan: &str, target: &str, options: &[&str]) -> Outcome {
        let _ = fs::remove_dir_all(self.path("out"));
        self.specline(&[&["run", plan, "--target", target, "--out", "out"], options].concat())
    }

    /// Copies examples/sdh into this folder of the lab, with the standards' definitions named by their full path.
    pub(crate) fn copy_sdh_example(&self, folder: &str) {
        let standards = workspace("../shared/corpus/tmn");
        for part in ["gdmo", "plans"] {
            for file in fs::read_dir(workspace("examples/sdh").join(part)).unwrap().map(Result::unwrap) {
                let text = fs::read_to_string(file.path()).unwrap();
                let text = text.replace("../../../../shared/corpus/tmn", standards.to_str().unwrap());
                self.write(&format!("./{folder}/{part}/{}", file.file_name().display()), text);
            }
        }
    }

    /// Serves the element of a plan with `simulate`, on a free port.
    pub(crate) fn simulate(&self, plan: &str, options: &[&str]) -> Served {
        let mut command = self.specline_command(&[&["simulate", plan, "--listen", "0"], options].concat());
        Served::by_process(command.stderr(Stdio::null()))
    }

    /// The element's whole state, as the inventory that `discover` writes to state.inventory.
    #[track_caller]
    pub(crate) fn state_of(&self, served: &Served) -> String {
        self.specline(&["discover", &served.address, "--out", "state.inventory"]).ends(0, "objects of");
        self.read("state.inventory")
    }
}

impl Arguments for str {
    fn words(&self) -> Vec<&str> {
        self.split_whitespace().collect()
    }
}

impl Arguments for String {
    fn words(&self) -> Vec<&str> {
        self.as_str().words()
    }
}

impl Arguments for [&str] {
    fn words(&self) -> Vec<&str> {
        self.to_vec()
    }
}

impl<const N: usize> Arguments for [&str; N] {
    fn words(&self) -> Vec<&str> {
        self.to_vec()
    }
}

impl Arguments for Vec<&str> {
    fn words(&self) -> Vec<&str> {
        self.clone()
    }
}
