//! `init`, in plain folders and in Cargo packages. `.ci/install` has cargo build and run what it sets up.

use std::fs;

use crate::harness::{Lab, Outcome, SPECLINE, example, workspace};

const PACKAGE: &str = "[package]\nname = \"rig\" # ours\nversion = \"0.1.0\"\nedition = \"2021\"\n";

/// Runs `specline` in a folder of the lab, with no cargo to be found.
fn without_cargo(lab: &Lab, within: &str, arguments: &[&str]) -> Outcome {
    Outcome::of(lab.specline_command(arguments).current_dir(lab.path(within)).env("PATH", ""))
}

/// Each test target that a plain `cargo test` would build, if its package depends on Specline.
fn test_targets(lab: &Lab) -> Vec<String> {
    let arguments = ["metadata", "--no-deps", "--format-version=1"];
    let printed = Outcome::of(lab.command(env!("CARGO")).args(arguments)).success();
    let metadata: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let list = |value: &serde_json::Value| value.as_array().unwrap().clone();
    let packages = list(&metadata["packages"]).into_iter().filter(|package| {
        list(&metadata["workspace_default_members"]).contains(&package["id"])
            && list(&package["dependencies"]).iter().any(|dependency| dependency["name"] == "specline")
    });
    let tests = packages.flat_map(|package| list(&package["targets"])).filter(|target| target["kind"][0] == "test");
    tests.map(|target| target["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_new_lab_is_the_example_and_works_with_no_cargo() {
    let lab = Lab::empty();
    without_cargo(&lab, "", &["init", "my labs/één"]).has_status(0);
    for name in "gdmo/msi.asn gdmo/msi.gdmo plans/lab.toml plans/msi.plan plans/protection.plan plans/protection.rules"
        .split(' ')
    {
        assert_eq!(fs::read(lab.path("my labs/één").join(name)).ok(), fs::read(example(name)).ok(), "{name}");
    }
    assert!(without_cargo(&lab, "my labs/één", &["expand"]).has_status(0).text.contains("504 cases"));
    assert!(without_cargo(&lab, "my labs/één", &["run", "plans/msi.plan"]).has_status(0).text.contains("504"));
    assert!(without_cargo(&lab, "my labs/één", &["ping", "nowhere"]).has_status(2).text.contains("desk"));
}

#[test]
fn no_file_is_replaced_and_a_second_init_changes_nothing() {
    let own = [("plans/msi.plan", "GET userLabel"), ("plans/lab.toml", "# mine"), ("tests/generated.rs", "// mine")];
    let lab = Lab::with_files(&[&own[..], &[("Cargo.toml", PACKAGE)]].concat());
    without_cargo(&lab, "", &["init"]).has_status(0);
    for (name, text) in own {
        assert_eq!(lab.read(name), text);
    }
    assert_eq!(test_targets(&lab), ["generated", "generated_2"]);
    let before = lab.snapshot("");
    assert!(!without_cargo(&lab, "", &["init"]).has_status(0).text.contains("created"));
    assert_eq!(lab.snapshot(""), before);
}

#[test]
fn the_example_stays_out_of_a_vendors_definitions() {
    let lab = Lab::with_files(&[("gdmo/vendor.asn", "Vendor DEFINITIONS ::= BEGIN END"), ("Cargo.toml", PACKAGE)]);
    without_cargo(&lab, "", &["init"]).has_status(0);
    assert!(!lab.path("gdmo/msi.gdmo").exists() && !lab.path("plans/msi.plan").exists());
    assert!(lab.path("plans/lab.toml").exists() && lab.path("generated/mod.rs").exists());
}

#[test]
fn a_manifest_keeps_its_comments_and_line_endings() {
    let manifest =
        format!("# The rig\n{PACKAGE}\n[dev-dependencies]\n# for dumps\nhex   = '0.4'\n").replace('\n', "\r\n");
    let lab = Lab::with_files(&[("Cargo.toml", &manifest)]);
    without_cargo(&lab, "", &["init", "lab", "--git", "file:///src/specline"]).has_status(0);
    assert_eq!(
        lab.read("Cargo.toml"),
        manifest + "specline = { git = \"file:///src/specline\", default-features = false }\r\n"
    );
    assert!(lab.read("tests/generated.rs").contains("\"../lab/generated/mod.rs\""));
    assert!(lab.path("lab/generated/msi/tests.rs").exists());
}

#[test]
fn a_manifest_keeps_its_byte_order_mark_and_mixed_line_endings() {
    let manifest = format!("\u{FEFF}# The rig\r\n{PACKAGE}\r\n[dev-dependencies]\nhex = '0.4'\n");
    let lab = Lab::with_files(&[("Cargo.toml", &manifest)]);
    without_cargo(&lab, "", &["init", "lab", "--git", "file:///src/specline"]).has_status(0);
    let added = "specline = { git = \"file:///src/specline\", default-features = false }\r\n";
    assert_eq!(lab.read("Cargo.toml"), manifest + added);
}

#[test]
#[ignore = "slow"]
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
        let lab = Lab::with_files(&[("Cargo.toml", &manifest), ("a/Cargo.toml", &member), ("a/src/lib.rs", "")]);
        without_cargo(&lab, "", &["init"]).has_status(0);
        assert_eq!(test_targets(&lab), ["generated"], "{manifest}");
        assert!(!without_cargo(&lab, "", &["init"]).has_status(0).text.contains("changed"), "{manifest}");
    }
}

#[test]
fn a_new_member_is_laid_out_as_the_others_are() {
    let lab = Lab::with_files(&[("Cargo.toml", "[workspace]\nmembers = [\n    \"a\", # first\n]\n")]);
    without_cargo(&lab, "", &["init"]).has_status(0);
    assert_eq!(lab.read("Cargo.toml"), "[workspace]\nmembers = [\n    \"a\", # first\n    \"specline-tests\",\n]\n");
}

#[test]
fn nothing_is_written_beside_a_manifest_that_cannot_be_used() {
    for (manifest, options, words) in [
        ("[package]\r\nname = \r\n", &[][..], "Cargo.toml:2"),
        ("[lib]\n", &[], "neither"),
        ("[workspace]\nmembers = 3\n", &[], "not a list"),
        (PACKAGE, &["--path", "."], "no checkout"),
    ] {
        let lab = Lab::with_files(&[("Cargo.toml", manifest)]);
        let message = without_cargo(&lab, "", &[&["init"], options].concat()).has_status(2).text;
        assert!(message.contains(words) && lab.snapshot("").len() == 1, "{message}");
        without_cargo(&lab, "", &["init", "--no-cargo"]).has_status(0);
        assert_eq!(lab.read("Cargo.toml"), manifest);
    }
}

#[test]
fn the_dependency_is_on_what_cargo_installed() {
    let own = workspace("crates/specline").canonicalize().unwrap().display().to_string();
    let version = env!("CARGO_PKG_VERSION");
    let lab = Lab::with_files(&[("a copy/Cargo.toml", "package.name = 'specline'"), ("root/bin/other", "")]);
    let copy = lab.path("a copy").canonicalize().unwrap().display().to_string();
    let command = lab.path("root/bin/specline");
    // A link where it can be: a file that this process has just written may still be open in another test's child.
    fs::hard_link(SPECLINE, &command).or_else(|_| fs::copy(SPECLINE, &command).map(drop)).unwrap();
    for (source, keys) in [
        ("git+file:///src/s?branch=next#0abc".into(), "git = \"file:///src/s\", rev = \"0abc\"".into()),
        ("registry+https://github.com/rust-lang/crates.io-index".into(), format!("version = \"={version}\"")),
        (
            "sparse+https://r.example/".into(),
            format!("version = \"={version}\", registry-index = \"sparse+https://r.example/\""),
        ),
        (format!("path+file://{}", copy.replace(' ', "%20")), format!("path = \"{copy}\"")),
        ("path+file:///gone".into(), format!("path = \"{own}\"")),
    ] {
        fs::write(lab.path("root/.crates.toml"), format!("[v1]\n'specline {version} ({source})' = ['specline']"))
            .unwrap();
        let package = Lab::with_files(&[("Cargo.toml", PACKAGE), ("gdmo/own.asn", "")]);
        Outcome::of(package.command(&command).arg("init")).has_status(0);
        let dependency = format!("{{ {keys}, default-features = false }}");
        assert_eq!(package.read("Cargo.toml"), format!("{PACKAGE}\n[dev-dependencies]\nspecline = {dependency}\n"));
    }
}

#[test]
#[ignore = "slow"]
fn under_xtask_the_hinted_command_works_on_the_new_lab() {
    for (files, says) in [(&[("Cargo.toml", PACKAGE)][..], "lab2/generated/msi"), (&[], "504 passed")] {
        let lab = Lab::with_files(files);
        let xtask = |arguments: &str| lab.specline(&*format!("--xtask release . {arguments}")).has_status(0).text;
        let printed = xtask("init lab2");
        let hint = printed.split('`').find_map(|piece| piece.strip_prefix("cargo xtask ")).unwrap();
        let printed = xtask(hint);
        assert!(printed.contains(says), "{printed}");
    }
}
