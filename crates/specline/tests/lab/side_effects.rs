//! Rules whose effects reach past their own trigger: to other attributes, other objects, and later times.

use std::fs;

use crate::bench::{Bench, EVERYTHING, workspace};

const JOB: &str = "OBJECT bx box AT /boxId=1  OBJECT j job AT /boxId=1/jobId=1 ABSENT";
const LAMPS: &str = "RULE on  ON ACTION kick WHEN NOT lit THEN lit := TRUE,  cnt := cnt + 1
                     RULE off ON ACTION kick WHEN lit     THEN lit := FALSE, cnt := cnt - 1";

fn bench(rules: &str, lines: &str) -> Bench {
    let bench = Bench::new();
    bench.write("box.gdmo", &fs::read_to_string(workspace("tests/data/box.gdmo")).unwrap());
    bench.write("r.rules", rules);
    bench.write("p.plan", &format!("USE \"box.gdmo\", \"r.rules\"\n{lines}"));
    bench
}

/// The plan passes over a socket, leaves the element as it was, and its capture agrees with the rules.
#[track_caller]
fn leaves_no_trace(rules: &str, lines: &str) {
    let bench = bench(rules, lines);
    let served = bench.simulate("p.plan", &[]);
    let state = || {
        bench.specline(&["discover", &served.address, "--use", "box.gdmo", "--out", "s.inventory"]).is(0, "objects of");
        bench.read("s.inventory")
    };
    let before = state();
    bench.run("p.plan", &served.address, &["--allow", EVERYTHING]).is(0, "passed");
    assert_eq!(state(), before);
    bench.specline(&["audit", "out/wire.pcap", "--plan", "p.plan"]).is(0, " 0 findings");
}

#[test]
fn setting_an_attribute_back_does_not_repeat_its_side_effect() {
    leaves_no_trace("RULE f ON SET level THEN cnt := 1  RULE g ON ACTION clear THEN cnt := 0", "SET level (1..2)");
}

#[test]
fn siblings_share_the_object_above_them() {
    leaves_no_trace(LAMPS, "ACTION kick AT /boxId=1/cardId=1\nACTION kick AT /boxId=1/cardId=2");
    bench(LAMPS, "ACTION kick").specline(&["verify", "p.plan"]).is(0, "a search follows only one");
}

#[test]
fn a_rule_reaches_every_object_below() {
    let lines = "SET flag (FALSE) AT /boxId=1\nGET lit AT /boxId=1/cardId=1\nGET lit AT /boxId=1/cardId=2";
    let rules = "INITIALLY flag := TRUE, lit := TRUE
                 RULE off ON SET flag (FALSE) THEN lit := FALSE
                 RULE on  ON SET flag (TRUE)  THEN lit := TRUE";
    leaves_no_trace(rules, lines);
}

#[test]
fn creation_and_deletion_have_effects() {
    let rules = format!("{JOB} RULE mk ON CREATE job THEN st := b  RULE rm ON DELETE job THEN st := a");
    leaves_no_trace(&rules, "TEST g COVER RULES");
}

#[test]
fn suites_for_timers_pass_on_the_simulator() {
    let off = "RULE d ON SET flag (FALSE) THEN st := a";
    for (rules, goal) in [
        (
            format!("{JOB} RULE a AFTER 3 s WHEN j PRESENT THEN st := a RULE b AFTER 20 s WHEN st = a THEN DELETE j"),
            "RULES",
        ),
        (format!("RULE c AFTER 4 s WITHIN 3 s WHEN flag AND st = a THEN st := b {off}"), "RULES"),
        (format!("RULE c AFTER 2 s WHEN flag AND st = a THEN st := b {off}"), "MUTANTS"),
    ] {
        bench(&rules, &format!("TEST g COVER {goal}")).specline(&["run", "p.plan"]).is(0, "passed");
    }
}

#[test]
fn a_timer_of_variable_length_can_meet_any_other() {
    let rules = "RULE d AFTER hold s WHEN flag AND cnt = 0 THEN cnt := 1
                 RULE e AFTER 50 s   WHEN flag AND cnt = 0 THEN cnt := 2
                 RULE f ON ACTION clear THEN cnt := 0";
    bench(rules, "SET flag").specline(&["verify", "p.plan"]).is(1, "`d` and `e` both fire");
}

#[test]
fn a_case_that_cannot_get_home_is_named() {
    let rules = "VARIABLE used BOOLEAN
                 RULE a ON ACTION go WHEN NOT used THEN used := TRUE
                 RULE b ON ACTION go OTHERWISE THEN REPLY failed : a";
    bench(rules, "ACTION go (n 0)").specline(&["run", "p.plan"]).is(0, "a case ends with used = TRUE");
}

#[test]
fn what_cannot_be_or_cannot_be_known_is_said() {
    let deletes_itself = format!("{JOB} RULE r ON CREATE job THEN DELETE j");
    for (rules, status, words) in [
        ("RULE r ON SET level THEN level := 2, REFUSE ANY", 2, "cannot change that trigger's attribute"),
        (&deletes_itself, 2, "cannot create or delete its own"),
        ("RULE c ON ACTION go THEN REPLY failed : a  RULE d ON ACTION go THEN ACCEPT", 1, "answer differently"),
        ("RULE a ON SET label WHEN VALUE > \"m\" THEN REFUSE ANY", 0, "too many to try them all"),
    ] {
        bench(rules, "GET flag").specline(&["verify", "p.plan"]).is(status, words);
    }
}
