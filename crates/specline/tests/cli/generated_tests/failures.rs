//! When a generated test fails, and what it then says.

use std::panic::{AssertUnwindSafe, catch_unwind};

use specline::Suite;

use super::suite_in;
use crate::harness::{Lab, Outcome, PLAN};

fn expanded(plan: &str) -> (Lab, &'static Suite) {
    let lab = Lab::with_card(plan);
    lab.specline("expand p.plan").ends(0, "written");
    let suite = suite_in(&lab.path("generated/p/tests.rs"));
    (lab, suite)
}

fn failure(test: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(test)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_failure_gives_the_case_the_trigger_both_values_and_the_place() {
    let (_desk, suite) = expanded(PLAN);
    suite.case("levels", &["SET level ON unit (1)"]);
    let message = failure(|| suite.case("levels", &["GET level ON unit EXPECT VALUE (1)"]));
    for part in ["of test levels on the simulator: failed", "expected: VALUE (1)", "actual:   7", "trigger:  GET level"]
    {
        assert!(message.starts_with("case ") && message.contains(part), "{message}");
    }
}

#[test]
fn the_last_case_of_a_test_that_showed_nothing_fails() {
    for has_script in [true, false] {
        let (lab, suite) = expanded("TEST idle SET level (7)  GET level AT /shelfId=1/unitId=1..2");
        if !has_script {
            std::fs::remove_file(lab.path("generated/p/p.trig")).unwrap();
        }
        let case = || suite.case("idle", &["SET level ON unit AT /shelfId=1/unitId=1 (7)"]);
        case();
        let message = failure(case);
        assert!(message.contains("SET level changed nothing in any of its 2 cases"), "{message}");
    }
}

#[test]
fn a_batch_names_every_case_that_fails() {
    let (_desk, suite) = expanded("SET route (port 1..2) EXPECT VALUE (port 1)");
    suite.batch("p.trig", 2..3);
    let message = failure(|| suite.batch("p.trig", 2..32));
    assert!(message.ends_with("15 of 30 cases did not pass"), "{message}");
    assert_eq!(message.lines().filter(|line| line.starts_with("case ")).count(), 15);
}

#[test]
fn a_batch_fails_if_its_script_is_short_or_edited() {
    let (lab, suite) = expanded(PLAN);
    suite.batch("p.trig", 0..12);
    assert!(failure(|| suite.batch("p.trig", 10..13)).contains("found 2 cases where there should be 3"));
    lab.write("generated/p/p.trig", lab.read("generated/p/p.trig").replace("slot 2", "slot 5"));
    let suite = suite_in(&lab.path("generated/p/tests.rs"));
    assert!(failure(|| suite.batch("p.trig", 0..12)).contains("was edited"));
}

#[test]
fn tests_of_a_changed_plan_say_what_to_run() {
    let (lab, suite) = expanded(PLAN);
    lab.write("p.plan", lab.read("p.plan").replace("1..3", "1..4"));
    let message = failure(|| suite.case("levels", &["SET level ON unit (1)"]));
    let command = std::env::var("EXPECTED_COMMAND").unwrap_or("cargo xtask".into());
    assert!(
        message.contains(&format!("changed after these tests were generated; run `{command} expand ")),
        "{message}"
    );
}

#[test]
fn outside_the_checkout_that_is_the_installed_command() {
    let lab = Lab::with_card("");
    let mut again = lab.test_command("generated_tests::failures::tests_of_a_changed_plan_say_what_to_run");
    again.env("EXPECTED_COMMAND", "specline");
    Outcome::of(&mut again).ends(0, "1 passed");
}
