//! examples/ldap against OpenLDAP's slapd, which .ci/run unpacks into target/slapd.
//!
//! The server runs without privileges, in a network namespace that has only the loopback interface.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::verdicts;
use crate::harness::{Lab, Outcome, workspace};

/// Set inside the namespace. Its value is `root` if the test was started by root.
const STARTED_BY: &str = "SPECLINE_TEST_IN_NAMESPACE";
/// The id of the user `nobody`, and of that user's group.
const NOBODY: u32 = 65534;

/// Whether this process is in its own network namespace. If not, this runs the test `name` again in one.
fn is_in_namespace(name: &str) -> bool {
    if std::env::var_os(STARTED_BY).is_some() {
        return true;
    }
    let is_root = fs::metadata("/proc/self").unwrap().uid() == 0;
    let mut command = Command::new("unshare");
    command.args(if is_root { &["--net"][..] } else { &["--user", "--map-root-user", "--net"] });
    command.args(["sh", "-c", "PATH=$PATH:/usr/sbin ip link set lo up && exec \"$@\"", "sh"]);
    command.arg(std::env::current_exe().unwrap()).args(["--exact", "--ignored", &format!("devices::ldap::{name}")]);
    Outcome::of(command.env(STARTED_BY, if is_root { "root" } else { "user" })).ends(0, "1 passed");
    false
}

struct Slapd {
    process: Child,
    port: u16,
    folder: TempDir,
}

impl Slapd {
    /// Starts a server with an empty directory, and with the example's settings as `change` leaves them.
    fn start(change: impl FnOnce(String) -> String) -> Self {
        let folder = tempfile::tempdir().unwrap();
        // The user `nobody` may not be able to read the workspace, so the server gets copies.
        for file in WalkDir::new(workspace("target/slapd")).into_iter().map(|file| file.expect("run .ci/run first")) {
            let name = file.file_name().to_str().unwrap();
            let is_needed =
                file.path().ends_with("sbin/slapd") || name == "core.schema" || name.starts_with("libslapi");
            if is_needed && file.path().is_file() {
                fs::copy(file.path(), folder.path().join(name)).unwrap();
            }
        }
        let settings = fs::read_to_string(workspace("examples/ldap/slapd.conf")).unwrap();
        fs::write(folder.path().join("slapd.conf"), change(settings)).unwrap();
        fs::create_dir(folder.path().join("data")).unwrap();

        let mut command = Command::new("setpriv");
        if std::env::var(STARTED_BY).unwrap() == "root" {
            for file in WalkDir::new(folder.path()) {
                chown(file.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
            }
            command.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}"), "--clear-groups".into()]);
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        command.args([
            "--no-new-privs",
            "./slapd",
            "-d",
            "0",
            "-f",
            "slapd.conf",
            "-h",
            &format!("ldap://127.0.0.1:{port}"),
        ]);
        command.current_dir(folder.path()).env("LD_LIBRARY_PATH", folder.path()).stdout(Stdio::null());
        let server = Self { process: command.spawn().unwrap(), port, folder };
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }

    /// A copy of the example, whose target `slapd` is this server.
    fn lab(&self) -> Lab {
        let lab = Lab::empty();
        let modules = workspace("../shared/corpus");
        for file in fs::read_dir(workspace("examples/ldap/plans")).unwrap().map(Result::unwrap) {
            let text = fs::read_to_string(file.path()).unwrap();
            let text = text.replace("../../../../shared/corpus", modules.to_str().unwrap());
            lab.write(&format!("plans/{}", file.file_name().display()), text.replace("10389", &self.port.to_string()));
        }
        lab
    }

    fn entries(&self) -> usize {
        WalkDir::new(self.folder.path().join("data")).into_iter().flatten().filter(|own| own.path().is_file()).count()
    }
}

impl Drop for Slapd {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(30), "it has not happened in 30 s");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
#[ignore = "needs slapd and ../shared"]
fn every_case_passes_and_the_directory_ends_empty() {
    if is_in_namespace("every_case_passes_and_the_directory_ends_empty") {
        let server = Slapd::start(|settings| settings);
        server.lab().run("plans", "slapd", &[]).ends(0, "40 passed, 2 waived on slapd");
        assert_eq!(server.entries(), 0);
    }
}

#[test]
#[ignore = "needs slapd and ../shared"]
fn a_misconfigured_server_and_a_wrong_expectation_fail() {
    if is_in_namespace("a_misconfigured_server_and_a_wrong_expectation_fail") {
        let server = Slapd::start(|settings| settings.replace("rootpw example", "rootpw guess"));
        let outcome =
            server.lab().run("plans/directory.plan", "slapd", &["--test", "bind", "--test", "wrong-password"]);
        outcome.ends_with_all(1, &["found invalidCredentials", "found success", "1 passed, 5 failed"]);

        let server = Slapd::start(|settings| settings);
        let lab = server.lab();
        lab.write("plans/directory.plan", lab.read("plans/directory.plan").replace("EXPECT 2 REPLY", "EXPECT 3 REPLY"));
        lab.run("plans/directory.plan", "slapd", &["--test", "add-search-delete"]).ends(1, "2 of them, and then");
        assert_eq!(verdicts(&lab), ["failed wrong-reply"; 4]);
        assert_eq!(server.entries(), 0, "the TEARDOWN lines must delete what the failed cases added");
    }
}

#[test]
#[ignore = "needs slapd and ../shared"]
fn the_probe_notices_a_killed_server() {
    if is_in_namespace("the_probe_notices_a_killed_server") {
        let server = Slapd::start(|settings| settings);
        let lab = server.lab();
        lab.write("plans/lab.toml", lab.read("plans/lab.toml").replace("300 ms", "2 s"));
        let mut command = lab.specline_command("run plans/invalid.plan --target slapd --out out");
        let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let journal = || fs::read_to_string(lab.path("out/journal.jsonl")).unwrap_or_default();
        wait_until(|| journal().matches(r#""purpose":"trigger""#).count() == 2);
        drop(server);
        let outcome = Outcome::from(run.wait_with_output().unwrap());
        assert_eq!(verdicts(&lab), ["passed", "failed dead"]);
        outcome.ends(1, &format!("stops after case {}", lab.cases("out")[1].case.id));
    }
}
