//! Tests that are files. To add one, put a plan into ok/ or err/.
//!
//! - A plan in ok/ must expand, and then pass under `run` on the simulator.
//! - A plan in err/ must fail with the status and the words that it gives.
//!
//! A line that begins with `-->` is an instruction to this test:
//!
//! | Line | Meaning | Where |
//! |---|---|---|
//! | `--> says: WORDS` | The output holds these words. It may be repeated | optional in ok/, required in err/ |
//! | `--> status: N` | The exit status, which cannot be 0 | required in err/ |
//! | `--> fault: FAULT` | A `--fault` for the simulator. It may be repeated | optional in err/ |
//! | `--> command: VERB OPTIONS` | What to run in place of `run`. The plan's path is added | optional in err/ |
//!
//! The plan is copied to plans/ in a lab that has the example's definitions and plans/protection.rules. So are the
//! files of the same name beside it, such as NAME.rules. A plan may also `USE "../card.gdmo"` or `USE "../box.gdmo"`.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::harness::{Lab, Outcome, card, example, workspace};

/// Checks one plan, and says what is wrong.
type Check = fn(&Path) -> Result<(), String>;

#[test]
fn every_plan_in_ok_expands_and_passes() {
    check_folder("ok", check_ok);
}

#[test]
fn every_plan_in_err_fails_as_it_says() {
    check_folder("err", check_err);
}

#[test]
fn a_plan_in_the_wrong_folder_or_with_a_wrong_instruction_is_caught() {
    let cases: [(Check, &str, &str); 9] = [
        (check_ok, "SET nothing", "expected status 0"),
        (check_ok, "GET degradeThreshold EXPECT VALUE (12)", "expected status 0"),
        (check_ok, "--> status: 2\nSET nothing", "only `says`"),
        (check_ok, "--> says: 2 passed\nSET degradeThreshold (5)", "expected `2 passed`"),
        (check_err, "--> status: 2\n--> says: passed\nSET degradeThreshold (5)", "expected status 2"),
        (check_err, "--> status: 0\n--> says: passed\nSET degradeThreshold (5)", "other than 0"),
        (check_err, "--> status: 2\nSET nothing", "needs a `says`"),
        (check_err, "--> status: 2\n--> sasy: nothing\nSET nothing", "not an instruction"),
        (check_err, "--> status: 2\nSET\n--> says: its own comment\nnothing", "expected `its own comment`"),
    ];
    for (check, plan, complaint) in cases {
        let folder = Lab::with_files(&[("p.plan", plan)]);
        let failure = check(&folder.path("p.plan")).unwrap_err();
        assert!(failure.contains(complaint), "{plan}\n{failure}");
    }
}

/// Checks every plan in a folder, and reports all that fail.
fn check_folder(name: &str, check: Check) {
    let files = files_in(&workspace("crates/specline/tests/cli").join(name));
    let mut failures = vec![];
    for file in &files {
        let plan = file.with_extension("plan");
        let verdict = if *file == plan {
            check(file)
        } else if plan.exists() {
            Ok(())
        } else {
            Err("no plan has the same name, so nothing uses this file".into())
        };
        if let Err(why) = verdict {
            failures.push(format!("{name}/{}: {why}", file_name(file)));
        }
    }
    assert!(!files.is_empty() && failures.is_empty(), "{}", failures.join("\n\n"));
}

fn check_ok(path: &Path) -> Result<(), String> {
    let test = PlanTest::read(path)?;
    if test.status.is_some() || test.command.is_some() || !test.faults.is_empty() {
        return Err("a plan in ok/ may have only `says` instructions".into());
    }
    compare(&test.lab.specline(&["expand", &test.plan]), 0, &[])?;
    compare(&test.lab.specline(&["run", &test.plan]), 0, &test.says)
}

fn check_err(path: &Path) -> Result<(), String> {
    let test = PlanTest::read(path)?;
    let status = test.status.filter(|&status| status != 0).ok_or("a plan in err/ needs a `status` other than 0")?;
    if test.says.is_empty() {
        return Err("a plan in err/ needs a `says`".into());
    }
    let mut arguments = test.command.as_deref().unwrap_or("run").split_whitespace().collect_vec();
    arguments.push(&test.plan);
    for fault in &test.faults {
        arguments.extend(["--fault", fault]);
    }
    compare(&test.lab.specline(&arguments), status, &test.says)
}

fn compare(outcome: &Outcome, status: i32, phrases: &[String]) -> Result<(), String> {
    if outcome.status != Some(status) {
        return Err(format!("expected status {status}, got {:?}:\n{}", outcome.status, outcome.text));
    }
    match phrases.iter().find(|phrase| !outcome.text.contains(*phrase)) {
        Some(phrase) => Err(format!("expected `{phrase}` in:\n{}", outcome.text)),
        None => Ok(()),
    }
}

/// A plan in a lab of its own, and its instructions.
struct PlanTest {
    lab: Lab,
    /// The plan's path in the lab.
    plan: String,
    command: Option<String>,
    faults: Vec<String>,
    status: Option<i32>,
    says: Vec<String>,
}

impl PlanTest {
    fn read(path: &Path) -> Result<Self, String> {
        let plan = format!("plans/{}", file_name(path));
        let mut test = Self { lab: lab_for(path), plan, command: None, faults: vec![], status: None, says: vec![] };
        // Instructions become empty lines. Otherwise a diagnostic could quote one, and so seem to say its words.
        let mut text = String::new();
        for line in fs::read_to_string(path).unwrap().lines() {
            match line.trim_start().strip_prefix("-->") {
                Some(instruction) => test.follow(instruction.trim())?,
                None => text.push_str(line),
            }
            text.push('\n');
        }
        test.lab.write(&test.plan, text);
        Ok(test)
    }

    fn follow(&mut self, instruction: &str) -> Result<(), String> {
        match instruction.split_once(": ") {
            Some(("command", command)) => self.command = Some(command.into()),
            Some(("fault", fault)) => self.faults.push(fault.into()),
            Some(("status", status)) => self.status = Some(status.parse().map_err(|_| "the status is not a number")?),
            Some(("says", words)) => self.says.push(words.into()),
            _ => return Err(format!("`{instruction}` is not an instruction")),
        }
        Ok(())
    }
}

/// A lab with all that this plan may use.
fn lab_for(plan: &Path) -> Lab {
    let lab = Lab::with_example();
    lab.copy(&example("plans/protection.rules"), "plans/protection.rules");
    lab.copy(&card(), "card.gdmo");
    lab.copy(&workspace("tests/data/box.gdmo"), "box.gdmo");
    for file in files_in(plan.parent().unwrap()) {
        if file.file_stem() == plan.file_stem() {
            lab.copy(&file, &format!("plans/{}", file_name(&file)));
        }
    }
    lab
}

/// The files in a folder, except for hidden ones such as an editor leaves.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| !file_name(file).starts_with('.')).sorted().collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
