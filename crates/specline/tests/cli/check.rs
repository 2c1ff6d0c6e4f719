//! `check`: what it reads, and how it counts and places problems.

use crate::harness::{Lab, closed_address};

#[test]
fn check_calls_each_file_what_it_is() {
    let lab = Lab::with_example();
    lab.write("plans/a.trig", "CASE SET degradeThreshold (5)");
    lab.write("plans/a.rules", "RULE r ON SET degradeThreshold THEN ACCEPT");
    lab.specline("check plans/a.trig plans/a.rules").ends(0, "types, 1 script, 1 rules file: 0 errors");
}

#[test]
fn check_reads_every_target_and_needs_no_secret() {
    let lab = Lab::with_example();
    lab.name_rack(&closed_address(), "password-env = 'NOT_SET'");
    lab.specline("check").ends(0, "1 plan, 1 settings file");
    lab.name_rack(&closed_address(), "allow = ['everything']");
    lab.specline("check").ends(2, "plans/lab.toml:3:");
}

#[test]
fn check_counts_and_places_every_problem() {
    let lab = Lab::with_example();
    assert!(lab.specline("check").has_status(0).stdout.ends_with("1 plan: 0 errors, 0 warnings\n"));
    lab.write("v/m.asn", "M DEFINITIONS ::= BEGIN\nA ::= SEQUENCE { a Nope }\nB ::= SET OF\nC ::= NULL\nEND");
    let report: serde_json::Value = serde_json::from_str(&lab.specline("check v --json").has_status(2).stdout).unwrap();
    assert_eq!((&report["counts"]["modules"], &report["counts"]["classes"]), (&1.into(), &0.into()));
    assert_eq!(
        (&report["problems"][0]["file"], &report["problems"][0]["line"], &report["problems"][0]["column"]),
        (&"v/m.asn".into(), &2.into(), &20.into())
    );
}
