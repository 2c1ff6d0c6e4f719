//! Rules whose effects reach past their own trigger: to other attributes, other objects, and later times.

use crate::harness::{EVERYTHING, Lab, workspace};

const JOB: &str = "OBJECT bx box AT /boxId=1  OBJECT j job AT /boxId=1/jobId=1 ABSENT";
const LAMPS: &str = "RULE on  ON ACTION kick WHEN NOT lit THEN lit := TRUE,  cnt := cnt + 1
                     RULE off ON ACTION kick WHEN lit     THEN lit := FALSE, cnt := cnt - 1";

/// A lab with these rules for box.gdmo as r.rules, and these lines as p.plan.
pub(super) fn box_lab(rules: &str, lines: &str) -> Lab {
    let lab = Lab::with_example();
    lab.copy(&workspace("tests/data/box.gdmo"), "box.gdmo");
    lab.write("r.rules", rules);
    lab.write("p.plan", format!("USE \"box.gdmo\", \"r.rules\"\n{lines}"));
    lab
}

/// The plan passes over a socket, leaves the element as it was, and its capture agrees with the rules.
#[track_caller]
fn leaves_no_trace(rules: &str, lines: &str) {
    let lab = box_lab(rules, lines);
    let served = lab.simulate("p.plan", &[]);
    let state = || {
        lab.specline(&["discover", &served.address, "--use", "box.gdmo", "--out", "s.inventory"]).ends(0, "objects of");
        lab.read("s.inventory")
    };
    let before = state();
    lab.run("p.plan", &served.address, &["--allow", EVERYTHING]).ends(0, "passed");
    assert_eq!(state(), before);
    lab.specline("audit out/wire.pcap --plan p.plan").ends(0, " 0 findings");
}

#[test]
fn setting_an_attribute_back_does_not_repeat_its_side_effect() {
    leaves_no_trace("RULE f ON SET level THEN cnt := 1  RULE g ON ACTION clear THEN cnt := 0", "SET level (1..2)");
}

#[test]
fn siblings_share_the_object_above_them() {
    leaves_no_trace(LAMPS, "ACTION kick AT /boxId=1/cardId=1\nACTION kick AT /boxId=1/cardId=2");
    box_lab(LAMPS, "ACTION kick").specline("verify p.plan").ends(0, "a search follows only one");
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
fn verify_says_when_a_type_has_too_many_values_to_try() {
    let rules = "RULE a ON SET label WHEN VALUE > \"m\" THEN REFUSE ANY";
    box_lab(rules, "GET flag").specline("verify p.plan").ends(0, "too many to try them all");
}
