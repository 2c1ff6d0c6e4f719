//! Types a page's commands into bash, in a scratch lab.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Stdio};

use super::page::{Command, Page};
use crate::harness::{Lab, Outcome, SPECLINE, closed_port, workspace};

/// `cargo xtask` is `specline`. Of `cargo test`, the generated tests are run: the rest would be this test again.
const PRELUDE: &str = r#"set -o pipefail; exec 2>&1
cargo() {
    case "$1 ${2-}" in
        xtask*) "$SPECLINE" "${@:2}" ;;
        test*) "$CARGO" test --manifest-path "$MANIFEST" --test generated ;;
        "nextest archive") "$CARGO" "$@" --manifest-path "$MANIFEST" ;;
        *) "$CARGO" "$@" ;;
    esac
}"#;

/// Where the pages have `simulate` listen. Here it takes a free port instead.
const DESK: &str = "127.0.0.1:10102";
/// The pages' equipment, which is never to be contacted.
const RACK: &str = "192.0.2.17";

pub(crate) struct Terminal {
    lab: Lab,
    /// The current folder, which is under the lab's.
    here: PathBuf,
    served: Option<Child>,
    /// What stands for [`DESK`]: the served address, or a closed port while nothing is served.
    address: String,
    /// The closed port that stands for [`RACK`].
    rack: String,
}

impl Terminal {
    /// As `init` leaves it, with the files that the page takes for granted.
    pub(crate) fn for_page(page: &Page) -> Self {
        let lab = Lab::empty();
        let terminal = Self { here: lab.path("a lab"), lab, served: None, address: nowhere(), rack: nowhere() };
        fs::create_dir(&terminal.here).unwrap();
        terminal.ends(0, "specline init").unwrap();
        terminal.write("plans/lab.toml", &terminal.read("plans/lab.toml"));
        let copy = |from: &str, to: &str| terminal.write(to, &fs::read_to_string(workspace(from)).unwrap());
        match page.name.as_str() {
            "README.md" => terminal.ends(0, "cp -r gdmo vendor").unwrap(),
            "docs/definitions.md" => {
                copy("tests/data/acme.gdmo", "vendor/acme.gdmo");
                terminal.ends(2, "specline check vendor").unwrap();
            }
            "docs/import.md" => copy("tests/data/call.xml", "call.xml"),
            "docs/mibs.md" => {
                terminal.lab.copy(&workspace("examples/snmp/LAMP-MIB.mib"), "a lab/examples/snmp/LAMP-MIB.mib")
            }
            "docs/sdh.md" => terminal.lab.copy_sdh_example("a lab/examples/sdh"),
            "docs/running.md" => {
                // As much of a checkout as archived tests need.
                for file in ["Cargo.toml", "tests/generated.rs"] {
                    copy(file, file);
                }
                terminal.ends(0, "specline expand plans/msi.plan").unwrap();
            }
            _ => {}
        }
        for block in page.blocks.iter().filter(|block| block.kind == "jinja") {
            terminal.write("tl1.txt", &block.text);
        }
        terminal
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.here.join(path)).unwrap_or_default()
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.here.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, self.localised(text)).unwrap();
    }

    fn localised(&self, text: &str) -> String {
        let port = self.address.rsplit(':').next().unwrap();
        let text = text.replace(&format!("{RACK}:102"), RACK).replace(RACK, &self.rack);
        text.replace(DESK, &self.address).replace("port==10102", &format!("port=={port}"))
    }

    fn bash(&self, line: &str) -> process::Command {
        let specline = Path::new(SPECLINE);
        let path = format!("{}:{}", specline.parent().unwrap().display(), std::env::var("PATH").unwrap());
        // Titan's commands are typed in the folder that was exported.
        let folder = if line.contains("*.ttcn") { self.here.join("ttcn3") } else { self.here.clone() };
        let mut bash = self.lab.command("bash");
        bash.arg("-c").arg(format!("{PRELUDE}\n{}", self.localised(line))).current_dir(folder).stdin(Stdio::null());
        bash.env("PATH", path).env("SPECLINE", specline).env("CARGO", env!("CARGO")).env("TMPDIR", self.lab.path(""));
        bash.env("MANIFEST", workspace("Cargo.toml")).env("SPECLINE_LAB", self.here.join("plans/lab.toml"));
        bash
    }

    fn output(&self, status: i32, line: &str) -> Result<String, String> {
        let Outcome { status: actual, stdout, .. } = Outcome::of(&mut self.bash(line));
        match actual.unwrap_or(-1) {
            actual if actual == status => Ok(stdout),
            actual => Err(format!("`{line}` ended with status {actual}:\n{stdout}")),
        }
    }

    pub(crate) fn ends(&self, status: i32, line: &str) -> Result<(), String> {
        self.output(status, line).map(drop)
    }

    pub(crate) fn prints(&self, line: &str, shown: &str) -> Result<(), String> {
        self.compare(line, &self.output(0, line)?, shown)
    }

    /// Does as the page says, and compares any output that it shows.
    pub(crate) fn follow(&mut self, Command { text, status, output }: &Command) -> Result<(), String> {
        let said = if let Some(folder) = text.strip_prefix("cd ") {
            self.here.push(folder);
            self.write("plans/lab.toml", &self.read("plans/lab.toml"));
            String::new()
        } else if let Some(server) = text.strip_suffix('&') {
            self.serve(server)?
        } else if text == "kill %1" {
            self.stop().ok_or("there is nothing to kill")?;
            self.move_desk(&nowhere());
            String::new()
        } else {
            self.output(*status, text)?
        };
        if output.is_empty() { Ok(()) } else { self.compare(text, &said, output) }
    }

    fn serve(&mut self, line: &str) -> Result<String, String> {
        if self.served.is_some() {
            return Err("the port is taken by an earlier `simulate`".into());
        }
        let child = self.bash(&format!("exec env {line} --listen 0")).stdout(Stdio::piped()).spawn().unwrap();
        let (pipe, mut said) = (self.served.insert(child).stdout.as_mut().unwrap(), String::new());
        for line in BufReader::new(pipe).lines().map(Result::unwrap) {
            said.extend([&line, "\n"]);
            if let Some((_, address)) = line.split_once(" at cmip://") {
                self.move_desk(address);
                return Ok(line);
            }
        }
        Err(said)
    }

    fn move_desk(&mut self, address: &str) {
        let targets = self.read("plans/lab.toml").replace(&self.address, DESK);
        self.address = address.into();
        self.write("plans/lab.toml", &targets);
    }

    fn stop(&mut self) -> Option<()> {
        self.served.take().and_then(|mut child| child.kill().and_then(|()| child.wait()).ok()).map(drop)
    }

    fn compare(&self, line: &str, said: &str, shown: &str) -> Result<(), String> {
        // A line of dots may also stand for no line.
        let shown = format!("\n{}\n", self.localised(shown).trim_end()).replace("\n...\n", "\n...");
        let (said, mut parts) =
            (format!("\n{}\n", said.trim_end()), shown.split("...").collect::<Vec<_>>().into_iter());
        let (first, last) = (parts.next().unwrap_or_default(), parts.next_back());
        let rest =
            said.strip_prefix(first).and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
        let is_alike = rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last)));
        if is_alike { Ok(()) } else { Err(format!("`{line}` is shown as{shown}\nbut it printed{said}")) }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A host and port at which nothing listens.
fn nowhere() -> String {
    format!("127.0.0.1:{}", closed_port())
}
