//! `expand`, `count`, `check`, `draft` and `coverage`, as a user calls them in a lab's folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

struct Folder(TempDir);

struct Ended {
    status: i32,
    out: String,
    err: String,
}

fn example(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-cli/example").join(path)
}

impl Folder {
    /// The example's definitions, and one plan of five cases.
    fn new() -> Self {
        let folder = Self(tempfile::Builder::new().prefix("a lab ").tempdir().unwrap());
        for file in ["gdmo/msi.asn", "gdmo/msi.gdmo"] {
            folder.write(file, fs::read(example(file)).unwrap());
        }
        folder.write("plans/a.plan", "T4SelectedReference");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_specline"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn expect(&self, status: i32, arguments: &str) -> Ended {
        let ended = ended(&mut self.command(arguments));
        assert_eq!(ended.status, status, "{arguments}\n{}", ended.err);
        ended
    }

    fn generated(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let files = walkdir::WalkDir::new(self.path("generated"))
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap())).collect()
    }
}

fn ended(command: &mut Command) -> Ended {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ended { status: output.status.code().unwrap(), out: text(&output.stdout), err: text(&output.stderr) }
}

#[test]
fn bad_plans_end_cleanly_and_leave_the_earlier_files_whole() {
    let lab = Folder::new();
    lab.expect(0, "expand");
    lab.write("lost/m.asn", "M DEFINITIONS ::= BEGIN IMPORTS Gone FROM Elsewhere; T ::= SEQUENCE { a Gone } END");
    let before = lab.generated();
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
        let error = lab.expect(2, "expand plans/a.plan").err;
        assert!(words.iter().all(|words| error.contains(words)), "{error}");
        assert_eq!(lab.generated(), before);
    }
}

#[test]
fn stale_files_are_found_and_unchanged_ones_left_alone() {
    let lab = Folder::new();
    lab.expect(1, "expand --check");
    assert!(!lab.path("generated").exists());
    lab.expect(0, "expand");
    lab.write("generated/a/a.trig", lab.read("generated/a/a.trig").replace('\n', "\r\n"));
    let before = lab.generated();
    lab.expect(0, "expand --check");
    assert!(lab.expect(0, "expand").err.contains("5 cases unchanged"));
    assert_eq!(lab.generated(), before);
    lab.write("plans/a.plan", "T4SelectedReference (0..1)");
    assert!(lab.expect(1, "expand --check").err.contains("a.trig"));
    assert_eq!(lab.generated(), before);
    lab.expect(0, "expand");
    assert_eq!(lab.read("generated/a/tests.rs").matches("#[test]").count(), 2);
}

#[test]
fn edited_files_are_neither_replaced_nor_removed_unasked() {
    let lab = Folder::new();
    lab.write("plans/b c.plan", "T4SelectedReference (1)");
    lab.expect(0, "expand");
    let edited = lab.read("generated/a/a.trig").replace("line4", "line3");
    lab.write("generated/a/a.trig", &edited);
    assert!(lab.expect(2, "expand").err.contains("--force"));
    ["plans/a.plan", "plans/b c.plan"].iter().for_each(|plan| fs::remove_file(lab.path(plan)).unwrap());
    lab.write("plans/d.plan", "T4SelectedReference (2)");
    lab.write("generated/b c/notes.txt", "mine");
    lab.expect(2, "expand");
    assert_eq!(lab.read("generated/a/a.trig"), edited);
    lab.expect(0, "expand --force");
    assert!(!lab.path("generated/a").exists() && !lab.path("generated/b c/tests.rs").exists());
    assert_eq!(lab.read("generated/b c/notes.txt"), "mine");
    assert_eq!(
        lab.read("generated/mod.rs").lines().filter(|line| line.starts_with("mod ")).collect::<Vec<_>>(),
        ["mod d;"]
    );
}

#[test]
fn a_large_plan_is_batched_and_its_script_holds_every_case() {
    let lab = Folder::new();
    lab.write("plans/a.plan", "ConnectionChoice (inst 1..2)");
    lab.expect(0, "expand plans/a.plan --out elsewhere/deep");
    let tests = lab.read("elsewhere/deep/a/tests.rs");
    assert!(tests.matches("#[test]").count() < 200 && tests.contains("..3072);"));
    assert_eq!(lab.expect(0, "count elsewhere/deep/a/a.trig").out, "3072\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_and_a_closed_pipe() {
    let lab = Folder::new();
    lab.expect(0, "expand");
    let before = lab.generated();
    lab.write("plans/a.plan", "ConnectionChoice T4SelectedReference");
    let full = ended(lab.command("expand plans/a.plan --print trig").stdout(File::create("/dev/full").unwrap()));
    assert!(full.status == 3 && full.err.contains("No space left"), "{}", full.err);

    // A limit on the size of files fails a write part of the way, as a full disk does.
    let limited = ["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" expand", env!("CARGO_BIN_EXE_specline")];
    let cut_short = ended(Command::new("sh").args(limited).current_dir(&lab.0));
    assert!(cut_short.status == 3 && cut_short.err.contains("cannot write generated/a/a.trig"), "{}", cut_short.err);
    assert_eq!(lab.generated(), before);

    let mut child =
        lab.command("expand plans/a.plan --print jsonl").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn check_counts_and_places_every_problem() {
    let lab = Folder::new();
    assert!(lab.expect(0, "check").out.ends_with("1 plan: 0 errors, 0 warnings\n"));
    lab.write("v/m.asn", "M DEFINITIONS ::= BEGIN\nA ::= SEQUENCE { a Nope }\nB ::= SET OF\nC ::= NULL\nEND");
    let report: serde_json::Value = serde_json::from_str(&lab.expect(2, "check v --json").out).unwrap();
    assert_eq!((&report["counts"]["modules"], &report["counts"]["classes"]), (&1.into(), &0.into()));
    assert_eq!(
        (&report["problems"][0]["file"], &report["problems"][0]["line"], &report["problems"][0]["column"]),
        (&"v/m.asn".into(), &2.into(), &20.into())
    );
}

#[test]
fn a_draft_is_saved_once_and_expands() {
    let lab = Folder::new();
    lab.expect(0, "draft msiFp --out plans/first.plan");
    lab.expect(0, "expand plans/first.plan");
    assert!(lab.read("plans/first.plan").starts_with("USE \"../gdmo\"\n"));
    lab.expect(2, "draft msiFp --out plans/first.plan");
}

#[test]
fn a_grown_plan_keeps_its_cases_and_coverage_tells_what_the_old_ones_miss() {
    let lab = Folder::new();
    let plan = |most| {
        format!(
            "COVER PAIRS KEEP \"../generated/a/a.trig\" ConnectionChoice (crossConnUni PRESENT) (sN 1..{most})\nWHERE from.sN /= to.sN"
        )
    };
    lab.write("plans/a.plan", plan(3));
    lab.expect(0, "expand");
    let old = lab.read("generated/a/a.trig");
    lab.write("plans/a.plan", plan(4));
    let report = lab.expect(0, "coverage generated/a/a.trig --list 99").out;
    assert!(
        report.contains("missing: crossConnUni.from.sN = 4\n")
            && report.contains("through WHERE from.sN /= to.sN (plans/a.plan:2:7)"),
        "{report}"
    );
    lab.expect(0, "expand");
    lab.expect(0, "expand --check");
    assert!(lab.read("generated/a/a.trig").starts_with(old.rsplit_once("\n-- Generated").unwrap().0));
    assert!(lab.expect(0, "coverage plans/a.plan").out.contains("2-way: 100.0%"));
}
