//! The variables of the environment never let generated tests fall back to the simulator unnoticed.

use super::suite_in;
use crate::harness::{Lab, Outcome, closed_address};

/// Set in the process that stands for the generated tests.
const CHILD: &str = "SPECLINE_TEST_OF_THE_ENVIRONMENT";

/// Runs two generated tests of the plan `other` in a process of their own, in which libtest captures their output.
fn run_other(variables: &[(&str, &str)]) -> Outcome {
    let lab = Lab::with_example();
    lab.write("plans/other.plan", "SET revertive");
    lab.specline("expand").ends(0, "written");
    let mut tests = lab.test_command("generated_tests::environment::only_named_plans_go_to_the_target");
    tests.env(CHILD, "");
    for name in ["SPECLINE_PLAN", "SPECLINE_TARGET", "SPECLINE_FAULT", "RUST_TEST_NOCAPTURE"] {
        tests.env_remove(name);
    }
    Outcome::of(tests.envs(variables.iter().copied()))
}

fn generated_tests() {
    let suite = suite_in("generated/other/tests.rs".as_ref());
    suite.batch("other.trig", 0..1);
    suite.batch("other.trig", 1..2);
}

#[test]
fn only_named_plans_go_to_the_target() {
    if std::env::var_os(CHILD).is_some() {
        return generated_tests();
    }
    let address = closed_address();
    let target = ("SPECLINE_TARGET", address.as_str());
    for names in ["other", "msi, other", "plans/other.plan"] {
        run_other(&[target, ("SPECLINE_PLAN", names)]).ends(101, "cannot connect");
    }
    let outcome = run_other(&[target, ("SPECLINE_PLAN", "msi")])
        .ends(0, &format!("the plan other run on the simulator and not on {address}"));
    assert_eq!(outcome.text.matches("note:").count(), 1);
    assert!(!run_other(&[]).text.contains("note:"));
}

#[test]
fn a_target_or_a_fault_needs_a_plan() {
    let address = closed_address();
    let target = ("SPECLINE_TARGET", address.as_str());
    run_other(&[target]).ends(101, "set SPECLINE_PLAN=other, or unset SPECLINE_TARGET");
    run_other(&[target, ("SPECLINE_PLAN", " , ")]).ends(101, "unset SPECLINE_TARGET");
    run_other(&[("SPECLINE_FAULT", "ignore SET revertive")]).ends(101, "unset SPECLINE_FAULT");
}

#[test]
fn an_unknown_plan_is_an_error() {
    let address = closed_address();
    let target = ("SPECLINE_TARGET", address.as_str());
    run_other(&[target, ("SPECLINE_PLAN", "other,mis")]).ends(101, "did you mean `msi`?");
    run_other(&[("SPECLINE_PLAN", "acceptance")]).ends(101, "there are tests for `msi` and `other`");
}
