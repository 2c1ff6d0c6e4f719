//! The variables of the environment never let generated tests fall back to the simulator unnoticed.

#[path = "lab/bench.rs"]
#[expect(dead_code, reason = "the lab's own tests use the rest")]
mod bench;

use std::process::Command;

use bench::{Bench, Ending};
use specline::Suite;

const CHILD: &str = "SPECLINE_TEST_OF_THE_ENVIRONMENT";

/// Runs two generated tests of the plan `other` in a process of their own, under the harness's capture.
fn run_other(variables: &[(&str, &str)]) -> Ending {
    let bench = Bench::new();
    bench.write("plans/other.plan", "SET revertive");
    bench.specline(&["expand"]).is(0, "written");
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests.args(["--exact", "only_named_plans_go_to_the_target"]).current_dir(bench.path("")).env(CHILD, "");
    for name in ["SPECLINE_PLAN", "SPECLINE_TARGET", "SPECLINE_FAULT", "RUST_TEST_NOCAPTURE"] {
        tests.env_remove(name);
    }
    let output = tests.envs(variables.iter().copied()).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Ending { status: output.status.code().unwrap(), said }
}

fn generated_tests() {
    const FILE: &str = "generated/other/tests.rs";
    let text = std::fs::read_to_string(FILE).unwrap().leak();
    let line = text.lines().find(|line| line.starts_with("static SUITE")).unwrap();
    let [_, plan, _, digest, _] = line.split('"').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let suite = Box::leak(Box::new(Suite::new(FILE, plan, digest)));
    suite.batch("other.trig", 0..1);
    suite.batch("other.trig", 1..2);
}

/// Nothing listens there.
const TARGET: (&str, &str) = ("SPECLINE_TARGET", "cmip://127.0.0.1:1");

#[test]
fn only_named_plans_go_to_the_target() {
    if std::env::var_os(CHILD).is_some() {
        return generated_tests();
    }
    for names in ["other", "msi, other", "plans/other.plan"] {
        run_other(&[TARGET, ("SPECLINE_PLAN", names)]).is(101, "cannot connect");
    }
    let ending = run_other(&[TARGET, ("SPECLINE_PLAN", "msi")]);
    ending.is(0, "the plan other run on the simulator and not on cmip://127.0.0.1:1");
    assert_eq!(ending.said.matches("note:").count(), 1);
    assert!(!run_other(&[]).said.contains("note:"));
}

#[test]
fn a_target_or_a_fault_needs_a_plan() {
    run_other(&[TARGET]).is(101, "set SPECLINE_PLAN=other, or unset SPECLINE_TARGET");
    run_other(&[TARGET, ("SPECLINE_PLAN", " , ")]).is(101, "unset SPECLINE_TARGET");
    run_other(&[("SPECLINE_FAULT", "ignore SET revertive")]).is(101, "unset SPECLINE_FAULT");
}

#[test]
fn an_unknown_plan_is_an_error() {
    run_other(&[TARGET, ("SPECLINE_PLAN", "other,mis")]).is(101, "did you mean `msi`?");
    run_other(&[("SPECLINE_PLAN", "acceptance")]).is(101, "there are tests for `msi` and `other`");
}
