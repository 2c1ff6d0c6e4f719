//! A scratch lab: a folder with the example's definitions, and simulators served from it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use specline_lab::Route;
use tempfile::TempDir;

pub(crate) const EVERYTHING: &str = "action,create,delete,invalid,unreadable";

/// A path from the workspace's root.
pub(crate) fn workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A file of the example lab. The workspace's own gdmo/ and plans/ are the user's, and no test reads them.
pub(crate) fn example(path: &str) -> String {
    fs::read_to_string(workspace("crates/specline-cli/example").join(path)).unwrap()
}

pub(crate) struct Bench {
    folder: TempDir,
    /// Added to the environment of every command.
    pub variables: Vec<(&'static str, &'static str)>,
}

/// How a command ended, and all that it said on either stream.
#[derive(Debug)]
pub(crate) struct Ending {
    pub status: i32,
    pub said: String,
}

impl Ending {
    #[track_caller]
    pub(crate) fn is(&self, status: i32, words: &str) {
        assert!(
            self.status == status && self.said.contains(words),
            "expected {status} and {words:?}, got {}:\n{}",
            self.status,
            self.said
        );
    }
}

impl Bench {
    pub(crate) fn new() -> Self {
        let bench = Self { folder: tempfile::tempdir().unwrap(), variables: vec![] };
        for file in ["gdmo/msi.asn", "gdmo/msi.gdmo", "plans/msi.plan"] {
            bench.write(file, &example(file));
        }
        bench
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// Names the target `rack`.
    pub(crate) fn name_rack(&self, address: &str, settings: &str) {
        self.write("plans/lab.toml", &format!("[targets.rack]\naddress = '{address}'\n{settings}"));
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_specline"));
        command.args(arguments).current_dir(self.folder.path()).envs(self.variables.clone());
        command
    }

    pub(crate) fn specline(&self, arguments: &[&str]) -> Ending {
        let output = self.command(arguments).output().unwrap();
        Ending {
            status: output.status.code().unwrap(),
            said: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        }
    }

    /// Runs a plan on a target, with its results in a fresh folder `out`.
    pub(crate) fn run(&self, plan: &str, target: &str, more: &[&str]) -> Ending {
        let _ = fs::remove_dir_all(self.path("out"));
        self.specline(&[&["run", plan, "--target", target, "--out", "out"], more].concat())
    }

    pub(crate) fn simulate(&self, plan: &str, more: &[&str]) -> Served {
        let mut command = self.command(&[&["simulate", plan, "--listen", "0"], more].concat());
        let mut served = Served {
            child: command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(),
            address: String::new(),
        };
        BufReader::new(served.child.stdout.take().unwrap()).read_line(&mut served.address).unwrap();
        served.address =
            served.address.split_whitespace().last().unwrap_or_else(|| panic!("{plan} is not served")).to_owned();
        assert!(served.address.starts_with("cmip://127.0.0.1:"), "{}", served.address);
        served
    }

    /// The element's whole state.
    pub(crate) fn state_of(&self, served: &Served) -> String {
        self.specline(&["discover", &served.address, "--out", "state.inventory"]).is(0, "objects of");
        self.read("state.inventory")
    }
}

/// A `simulate` that runs until this is dropped.
pub(crate) struct Served {
    child: Child,
    pub address: String,
}

impl Drop for Served {
    fn drop(&mut self) {
        // Another test may get the port.
        let _ = Route::parse(&self.address, "".as_ref()).map(|route| fs::remove_file(route.shared_file("owed")));
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
