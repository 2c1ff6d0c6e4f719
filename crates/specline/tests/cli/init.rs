//! `init`, in plain folders and in Cargo packages. `.ci/install` has cargo build and run what it sets up.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

const PACKAGE: &str = "[package]\nname = \"rig\" # ours\nversion = \"0.1.0\"\nedition = \"2021\"\n";

struct Folder(TempDir);

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let entries = walkdir::WalkDir::new(self.0.path()).sort_by_file_name().into_iter().flatten();
        entries.filter_map(|entry| Some((entry.path().into(), fs::read(entry.path()).ok()?))).collect()
    }

    /// Runs in a folder under this one, with no cargo to be found.
    #[track_caller]
    fn specline(&self, within: &str, arguments: &[&str], status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_specline"));
        said(command.args(arguments).current_dir(self.path(within)).env("PATH", "").output().unwrap(), status)
    }

    /// Each test target that a plain `cargo test` would build, if its package depends on Specline.
    fn tests(&self) -> Vec<String> {
        let arguments = ["metadata", "--no-deps", "--format-version=1"];
        let output = Command::new(env!("CARGO")).args(arguments).current_dir(self.0.path()).output().unwrap();
        let metadata: serde_json::Value =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let list = |value: &serde_json::Value| value.as_array().unwrap().clone();
        let packages = list(&metadata["packages"]).into_iter().filter(|package| {
            list(&metadata["workspace_default_members"]).contains(&package["id"])
                && list(&package["dependencies"]).iter().any(|dependency| dependency["name"] == "specline")
        });
        let tests = packages.flat_map(|package| list(&package["targets"])).filter(|target| target["kind"][0] == "test");
        tests.map(|target| target["name"].as_str().unwrap().into()).collect()
    }
}

#[track_caller]
fn said(output: Output, status: i32) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[test]
fn a_new_lab_is_the_example_and_works_with_no_cargo() {
    let folder = Folder::with(&[]);
    folder.specline("", &["init", "my labs/één"], 0);
    for name in "gdmo/msi.asn gdmo/msi.gdmo plans/lab.toml plans/msi.plan plans/protection.plan plans/protection.rules"
        .split(' ')
    {
        assert_eq!(
            fs::read(folder.path("my labs/één").join(name)).ok(),
            fs::read(checkout().join("crates/specline-cli/example").join(name)).ok(),
            "{name}"
        );
    }
    assert!(folder.specline("my labs/één", &["expand"], 0).contains("504 cases"));
    assert!(folder.specline("my labs/één", &["run", "plans/msi.plan"], 0).contains("504"));
    assert!(folder.specline("my labs/één", &["ping", "nowhere"], 2).contains("desk"));
}

#[test]
fn no_file_is_replaced_and_a_second_init_changes_nothing() {
    let own = [("plans/msi.plan", "GET userLabel"), ("plans/lab.toml", "# mine"), ("tests/generated.rs", "// mine")];
    let folder = Folder::with(&[&own[..], &[("Cargo.toml", PACKAGE)]].concat());
    folder.specline("", &["init"], 0);
    own.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
    assert_eq!(folder.tests(), ["generated", "generated_2"]);
    let before = folder.files();
    assert!(!folder.specline("", &["init"], 0).contains("created"));
    assert_eq!(folder.files(), before);
}

#[test]
fn the_example_stays_out_of_a_vendors_definitions() {
    let folder = Folder::with(&[("gdmo/vendor.asn", "Vendor DEFINITIONS ::= BEGIN END"), ("Cargo.toml", PACKAGE)]);
    folder.specline("", &["init"], 0);
    assert!(!folder.path("gdmo/msi.gdmo").exists() && !folder.path("plans/msi.plan").exists());
    assert!(folder.path("plans/lab.toml").exists() && folder.path("generated/mod.rs").exists());
}

#[test]
fn a_manifest_keeps_its_comments_and_line_endings() {
    let manifest =
        format!("# The rig\n{PACKAGE}\n[dev-dependencies]\n# for dumps\nhex   = '0.4'\n").replace('\n', "\r\n");
    let folder = Folder::with(&[("Cargo.toml", &manifest)]);
    folder.specline("", &["init", "lab", "--git", "file:///src/specline"], 0);
    assert_eq!(folder.read("Cargo.toml"), manifest + "specline = { git = \"file:///src/specline\" }\r\n");
    assert!(folder.read("tests/generated.rs").contains("\"../lab/generated/mod.rs\""));
    assert!(folder.path("lab/generated/msi/tests.rs").exists());
}

#[test]
fn cargo_finds_the_tests_in_every_kind_of_workspace() {
    for manifest in [
        PACKAGE.to_owned(),
        format!("{PACKAGE}autotests = false\n"),
        format!("{PACKAGE}[workspace]\nmembers = ['a']\ndefault-members = ['a']\n"),
        "[workspace]\n".into(),
        "workspace = { members = ['a'] }\n".into(),
        "[workspace]\nmembers = ['a']\ndefault-members = ['a']\n".into(),
    ] {
        let member = PACKAGE.replace("rig", "a");
        let folder = Folder::with(&[("Cargo.toml", &manifest), ("a/Cargo.toml", &member), ("a/src/lib.rs", "")]);
        folder.specline("", &["init"], 0);
        assert_eq!(folder.tests(), ["generated"], "{manifest}");
        assert!(!folder.specline("", &["init"], 0).contains("changed"), "{manifest}");
    }
}

#[test]
fn a_new_member_is_laid_out_as_the_others_are() {
    let folder = Folder::with(&[("Cargo.toml", "[workspace]\nmembers = [\n    \"a\", # first\n]\n")]);
    folder.specline("", &["init"], 0);
    assert_eq!(folder.read("Cargo.toml"), "[workspace]\nmembers = [\n    \"a\", # first\n    \"specline-tests\",\n]\n");
}

#[test]
fn nothing_is_written_beside_a_manifest_that_cannot_be_used() {
    for (manifest, options, words) in [
        ("[package]\r\nname = \r\n", &[][..], "Cargo.toml:2"),
        ("[lib]\n", &[], "neither"),
        ("[workspace]\nmembers = 3\n", &[], "not a list"),
        (PACKAGE, &["--path", "."], "no checkout"),
    ] {
        let folder = Folder::with(&[("Cargo.toml", manifest)]);
        let message = folder.specline("", &[&["init"], options].concat(), 2);
        assert!(message.contains(words) && folder.files().len() == 1, "{message}");
        folder.specline("", &["init", "--no-cargo"], 0);
        assert_eq!(folder.read("Cargo.toml"), manifest);
    }
}

#[test]
fn the_dependency_is_on_what_cargo_installed() {
    let own = checkout().join("crates/specline").display().to_string();
    let version = env!("CARGO_PKG_VERSION");
    let folder = Folder::with(&[("a copy/Cargo.toml", "package.name = 'specline'"), ("root/bin/other", "")]);
    let copy = folder.path("a copy").canonicalize().unwrap().display().to_string();
    let command = folder.path("root/bin/specline");
    // A link where it can be: a file that this process has just written may still be open in another test's child.
    let built = env!("CARGO_BIN_EXE_specline");
    fs::hard_link(built, &command).or_else(|_| fs::copy(built, &command).map(drop)).unwrap();
    for (source, dependency) in [
        ("git+file:///src/s?branch=next#0abc".into(), "{ git = \"file:///src/s\", rev = \"0abc\" }".into()),
        ("registry+https://github.com/rust-lang/crates.io-index".into(), format!("\"={version}\"")),
        (
            "sparse+https://r.example/".into(),
            format!("{{ version = \"={version}\", registry-index = \"sparse+https://r.example/\" }}"),
        ),
        (format!("path+file://{}", copy.replace(' ', "%20")), format!("{{ path = \"{copy}\" }}")),
        ("path+file:///gone".into(), format!("{{ path = \"{own}\" }}")),
    ] {
        fs::write(folder.path("root/.crates.toml"), format!("[v1]\n'specline {version} ({source})' = ['specline']"))
            .unwrap();
        let package = Folder::with(&[("Cargo.toml", PACKAGE), ("gdmo/own.asn", "")]);
        said(Command::new(&command).arg("init").current_dir(package.path("")).output().unwrap(), 0);
        assert_eq!(package.read("Cargo.toml"), format!("{PACKAGE}\n[dev-dependencies]\nspecline = {dependency}\n"));
    }
}
