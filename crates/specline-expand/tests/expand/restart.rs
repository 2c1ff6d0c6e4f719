//! When the unoptimised build hands a job over to the optimised one.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const DEFINITIONS: &str = "M DEFINITIONS ::= BEGIN Small ::= INTEGER (1..3) Large ::= INTEGER (1..200001) END";
const NOTE: &str = "note: this is a large job, so it starts again in an optimised build\n";

/// A lab with the plans `small` and `large`, a link to the program, and a launcher that only prints its arguments.
struct Lab(TempDir);

impl Lab {
    fn new() -> Self {
        let lab = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::hard_link(env!("CARGO_BIN_EXE_specline-expand"), lab.path("specline-expand")).unwrap();
        let launcher = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/expand/launcher.sh");
        std::os::unix::fs::symlink(launcher, lab.path("xtask")).unwrap();
        fs::write(lab.path("m.asn"), DEFINITIONS).unwrap();
        fs::write(lab.path("small.plan"), lab.plan("Small")).unwrap();
        fs::write(lab.path("large.plan"), lab.plan("Large")).unwrap();
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn plan(&self, ty: &str) -> String {
        format!("USE \"{}\"\nVALUE {ty}\n", self.path("m.asn").display())
    }

    /// Runs the program as `cargo xtask` does, and returns its standard output and standard error.
    fn run(&self, arguments: &str, input: &str) -> (String, String) {
        let mut child = Command::new(self.path("specline-expand"))
            .args(["--xtask", "dev", "."])
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(output.status.success(), "{err}");
        (out, err)
    }
}

#[test]
fn a_large_plan_restarts_before_it_is_written() {
    for plans in ["large.plan small.plan", "small.plan large.plan"] {
        let lab = Lab::new();
        let (out, err) = lab.run(&format!("expand {plans}"), "");
        assert_eq!(out, format!("--optimised expand {plans}\n"));
        assert_eq!(err, NOTE);
        assert!(!lab.path("generated/large").exists());
        let whole_files = fs::read_dir(lab.path("generated/small")).map_or(0, Iterator::count);
        assert_eq!(whole_files, if plans.starts_with("small") { 2 } else { 0 });
    }
}

#[test]
fn a_small_job_shows_the_lines_that_were_held_back() {
    let (out, err) = Lab::new().run("count small.plan", "");
    assert_eq!(out, "3\n");
    assert!(err.starts_with("small: 3 cases\n"), "{err}");
}

#[test]
fn a_job_that_reads_a_pipe_is_not_restarted() {
    let lab = Lab::new();
    std::os::unix::fs::symlink("/dev/stdin", lab.path("piped.plan")).unwrap();
    let (out, err) = lab.run("expand piped.plan --print jsonl --shard 1/200001", &lab.plan("Large"));
    assert!(out.starts_with('{'), "{out}");
    assert!(!err.contains(NOTE), "{err}");
}

#[test]
fn a_job_goes_on_if_the_launcher_is_missing() {
    let lab = Lab::new();
    fs::remove_file(lab.path("xtask")).unwrap();
    let (out, err) = lab.run("expand large.plan --print jsonl --shard 1/200001", "");
    assert_eq!(out.lines().count(), 1);
    assert_eq!(err.matches("the optimised build cannot be started").count(), 1, "{err}");
}
