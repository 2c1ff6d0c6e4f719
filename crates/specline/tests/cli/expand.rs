//! `expand`: the files that it writes, and those that it leaves alone.

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;

use crate::harness::{Lab, Outcome, SPECLINE};

/// The example's definitions, and one plan of five cases.
fn small_lab() -> Lab {
    let lab = Lab::with_example_definitions();
    lab.write("plans/a.plan", "T4SelectedReference");
    lab
}

#[test]
fn bad_plans_end_cleanly_and_leave_the_earlier_files_whole() {
    let lab = small_lab();
    lab.specline("expand").has_status(0);
    lab.write("lost/m.asn", "M DEFINITIONS ::= BEGIN IMPORTS Gone FROM Elsewhere; T ::= SEQUENCE { a Gone } END");
    let before = lab.snapshot("generated");
    for (plan, words) in [
        ("ConnectionChoice\n  (from.sM 1)", &["plans/a.plan:2:9", "(from.sM 1)", "^^", "did you mean `sN`"][..]),
        ("ConnectionChoice (inst 1..5)", &["5 is outside", "1..4"]),
        ("USE \"../lost\" VALUE T", &["no module is named `Elsewhere`", "lost/m.asn:1:"]),
        ("USE \"../nowhere\" VALUE T", &["there is no", "nowhere"]),
        ("-- nothing yet\n", &["the plan is empty"]),
        (
            "ConnectionChoice ConnectionChoice",
            &["150994944 cases, more than the limit of 1000000", "from.sN (16)", "COVER PAIRS", "VALUES EDGES"],
        ),
    ] {
        lab.write("plans/a.plan", plan);
        let error = lab.specline("expand plans/a.plan").has_status(2).stderr;
        assert!(words.iter().all(|words| error.contains(words)), "{error}");
        assert_eq!(lab.snapshot("generated"), before);
    }
}

#[test]
fn stale_files_are_found_and_unchanged_ones_left_alone() {
    let lab = small_lab();
    lab.specline("expand --check").has_status(1);
    assert!(!lab.path("generated").exists());
    lab.specline("expand").has_status(0);
    lab.write("generated/a/a.trig", lab.read("generated/a/a.trig").replace('\n', "\r\n"));
    let before = lab.snapshot("generated");
    lab.specline("expand --check").has_status(0);
    assert!(lab.specline("expand").has_status(0).stderr.contains("5 cases unchanged"));
    assert_eq!(lab.snapshot("generated"), before);
    lab.write("plans/a.plan", "T4SelectedReference (0..1)");
    assert!(lab.specline("expand --check").has_status(1).stderr.contains("a.trig"));
    assert_eq!(lab.snapshot("generated"), before);
    lab.specline("expand").has_status(0);
    assert_eq!(lab.read("generated/a/tests.rs").matches("#[test]").count(), 2);
}

#[test]
fn edited_files_are_neither_replaced_nor_removed_unasked() {
    let lab = small_lab();
    lab.write("plans/b c.plan", "T4SelectedReference (1)");
    lab.specline("expand").has_status(0);
    let edited = lab.read("generated/a/a.trig").replace("line4", "line3");
    lab.write("generated/a/a.trig", &edited);
    assert!(lab.specline("expand").has_status(2).stderr.contains("--force"));
    for plan in ["plans/a.plan", "plans/b c.plan"] {
        fs::remove_file(lab.path(plan)).unwrap();
    }
    lab.write("plans/d.plan", "T4SelectedReference (2)");
    lab.write("generated/b c/notes.txt", "mine");
    lab.specline("expand").has_status(2);
    assert_eq!(lab.read("generated/a/a.trig"), edited);
    lab.specline("expand --force").has_status(0);
    assert!(!lab.path("generated/a").exists() && !lab.path("generated/b c/tests.rs").exists());
    assert_eq!(lab.read("generated/b c/notes.txt"), "mine");
    assert_eq!(
        lab.read("generated/mod.rs").lines().filter(|line| line.starts_with("mod ")).collect::<Vec<_>>(),
        ["mod d;"]
    );
}

#[test]
fn a_large_plan_is_batched_and_its_script_holds_every_case() {
    let lab = small_lab();
    lab.write("plans/a.plan", "ConnectionChoice (inst 1..2)");
    lab.specline("expand plans/a.plan --out elsewhere/deep").has_status(0);
    let tests = lab.read("elsewhere/deep/a/tests.rs");
    assert!(tests.matches("#[test]").count() < 200 && tests.contains("..3072);"));
    assert_eq!(lab.specline("count elsewhere/deep/a/a.trig").has_status(0).stdout, "3072\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_and_a_closed_pipe() {
    let lab = small_lab();
    lab.specline("expand").has_status(0);
    let before = lab.snapshot("generated");
    lab.write("plans/a.plan", "ConnectionChoice T4SelectedReference");
    let full = Outcome::of(
        lab.specline_command("expand plans/a.plan --print trig").stdout(File::create("/dev/full").unwrap()),
    );
    assert!(full.status == Some(3) && full.stderr.contains("No space left"), "{}", full.stderr);

    // A limit on the size of files fails a write part of the way, as a full disk does.
    let limited = ["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" expand", SPECLINE];
    let cut_short = Outcome::of(lab.command("sh").args(limited));
    assert!(
        cut_short.status == Some(3) && cut_short.stderr.contains("cannot write generated/a/a.trig"),
        "{}",
        cut_short.stderr
    );
    assert_eq!(lab.snapshot("generated"), before);

    let mut child = lab
        .specline_command("expand plans/a.plan --print jsonl")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_grown_plan_keeps_its_cases_and_coverage_tells_what_the_old_ones_miss() {
    let lab = small_lab();
    let plan = |most| {
        format!(
            "COVER PAIRS KEEP \"../generated/a/a.trig\" ConnectionChoice (crossConnUni PRESENT) (sN 1..{most})\nWHERE from.sN /= to.sN"
        )
    };
    lab.write("plans/a.plan", plan(3));
    lab.specline("expand").has_status(0);
    let old = lab.read("generated/a/a.trig");
    lab.write("plans/a.plan", plan(4));
    let report = lab.specline("coverage generated/a/a.trig --list 99").has_status(0).stdout;
    assert!(
        report.contains("missing: crossConnUni.from.sN = 4\n")
            && report.contains("through WHERE from.sN /= to.sN (plans/a.plan:2:7)"),
        "{report}"
    );
    lab.specline("expand").has_status(0);
    lab.specline("expand --check").has_status(0);
    assert!(lab.read("generated/a/a.trig").starts_with(old.rsplit_once("\n-- Generated").unwrap().0));
    assert!(lab.specline("coverage plans/a.plan").has_status(0).stdout.contains("2-way: 100.0%"));
}

#[test]
fn a_lab_with_no_plan_gets_an_empty_index() {
    let lab = small_lab();
    lab.specline("expand").has_status(0);
    fs::remove_file(lab.path("plans/a.plan")).unwrap();
    lab.specline("expand --check").ends(1, "a.trig");
    lab.specline("expand").ends(0, "there is no plan in plans; 2 generated files removed");
    assert_eq!(lab.list("generated"), ["mod.rs"]);
    let index = lab.read("generated/mod.rs");
    assert!(!index.contains("a/tests.rs"), "{index}");
    lab.specline("expand plans").ends(2, "there is no plan");

    fs::remove_dir_all(lab.path("plans")).unwrap();
    lab.specline("expand --check").has_status(0);
    fs::remove_dir_all(lab.path("generated")).unwrap();
    lab.write("tests/generated.rs", "");
    lab.specline("expand --check").ends(1, "mod.rs");
    lab.specline("expand").has_status(0);
    assert_eq!(lab.read("generated/mod.rs"), index);
}

#[test]
fn nothing_is_written_in_a_folder_that_is_no_lab() {
    for lab in [Lab::empty(), Lab::with_files(&[("generated/parser.c", "")])] {
        let before = (lab.list(""), lab.snapshot(""));
        lab.specline("expand").ends(2, "there is no plan in plans");
        lab.specline("expand --check").ends(2, "there is no plan in plans");
        assert_eq!((lab.list(""), lab.snapshot("")), before);
    }
}
