//! The expectations, checks and TEARDOWN lines that cases get from rules.

use crate::support::{cases, expand, lines, rules};

const LOCK: &str = r#"RULE locked-unit-refuses REQUIREMENT "XC-3"
    ON SET t4SelectedReference WHEN administrativeState = locked THEN REFUSE invalidAttributeValue"#;

/// The lines of each case.
#[track_caller]
fn completed(text: &str, plan: &str) -> Vec<Vec<String>> {
    let rules = rules(text);
    cases(&rules, plan).iter().map(|case| lines(&rules, case)).collect()
}

/// The last line of each case that is no TEARDOWN.
#[track_caller]
fn last_lines(text: &str, plan: &str) -> Vec<String> {
    completed(text, plan)
        .into_iter()
        .filter_map(|case| case.into_iter().rfind(|line| !line.starts_with("TEARDOWN")))
        .collect()
}

#[test]
fn a_case_expects_the_refusal_that_its_earlier_lines_bring_about() {
    assert_eq!(
        completed(LOCK, "SET administrativeState (locked | unlocked) ON msiFp  SET t4SelectedReference (line1)"),
        [
            ["SET administrativeState (locked)", "SET t4SelectedReference (line1) EXPECT ERROR invalidAttributeValue"],
            ["SET administrativeState (unlocked)", "SET t4SelectedReference (line1)"],
        ]
    );
}

#[test]
fn a_case_that_relies_on_the_start_checks_it_first() {
    let case = &completed(LOCK, "SET t4SelectedReference (line1)")[0];
    assert_eq!(
        case,
        &["SETUP WAIT 0 s EXPECT OBJECT (administrativeState unlocked)", "SET t4SelectedReference (line1)"]
    );
    assert_eq!(
        rules(LOCK).assumptions().collect::<Vec<_>>(),
        [
            "assuming that administrativeState starts as unlocked; to change this, add `INITIALLY administrativeState := ...`"
        ]
    );
    assert_eq!(rules(&format!("INITIALLY msiFp.administrativeState := locked {LOCK}")).assumptions().count(), 0);
}

#[test]
fn lines_that_the_rules_do_not_speak_of_stay_as_they_are() {
    assert_eq!(completed(LOCK, "SET degradeThreshold (5)"), [["SET degradeThreshold (5)"]]);
}

#[test]
fn each_object_of_a_class_has_its_own_state() {
    let plan = "SET administrativeState (locked) ON msiFp AT /multiplexerId=1/msiFpId=1
                SET t4SelectedReference (line1) AT /multiplexerId=1/msiFpId=1..2";
    let refused: Vec<_> = last_lines(LOCK, plan).iter().map(|line| line.contains("EXPECT ERROR")).collect();
    assert_eq!(refused, [true, false]);
}

#[test]
fn a_rule_reads_the_object_that_contains_its_own() {
    let text = "RULE r ON SET revertive WHEN msiFp.administrativeState = locked THEN REFUSE accessDenied";
    let plan = "SET administrativeState (locked) ON msiFp AT /multiplexerId=1/msiFpId=1
                SET revertive (FALSE) AT /multiplexerId=1/msiFpId=1..2/protectionGroupId=1..2";
    let refused: Vec<_> =
        last_lines(text, plan).iter().map(|line| line.contains("EXPECT ERROR accessDenied")).collect();
    assert_eq!(refused, [true, true, false, false]);
}

#[test]
fn guards_read_parts_sets_sizes_and_arithmetic() {
    let refused = |guard: &str, line: &str| {
        let verb = line.split(" (").next().unwrap();
        let all = last_lines(&format!("RULE r ON {verb} WHEN {guard} THEN REFUSE ANY"), line);
        all.iter().map(|line| if line.contains("EXPECT ERROR") { 'x' } else { '.' }).collect::<String>()
    };
    let connections = "SET connectionChoice (crossConnUni PRESENT) (sN 1..2) (inst 1)";
    assert_eq!(refused("from = to", connections), "x..x");
    assert_eq!(refused("from.sN * 2 - to.sN > 1", connections), "..xx");
    assert_eq!(refused("fromTo1.from.sN = 1 OR NOT fromTo1.from.sN = 1", connections), "....");
    assert_eq!(refused("crossConnBI ABSENT", connections), "xxxx");
    assert_eq!(refused("VALUE IN (5..9 STEP 2 EXCEPT 7)", "SET degradeThreshold (5..9)"), "x...x");
    assert_eq!(refused("VALUE < msiFp.degradeThreshold", "SET degradeThreshold (5..7)"), "x..");
    assert_eq!(refused("msAis IN VALUE", "ADD maskedDefects ({ msAis, msRdi } | { msRdi })"), "x.");
    assert_eq!(refused(r#"SIZE VALUE > 2 OR VALUE = "a""#, r#"SET userLabel ("a" | "b" | "abc")"#), "x.x");
    assert_eq!(refused("minutes > 30", "ACTION startLoopback (port 1) (direction line) (minutes 30..31)"), "..x");
}

#[test]
fn right_sides_read_the_state_before_and_replies_the_state_after() {
    let text = "VARIABLE a INTEGER (1..4) := 1  VARIABLE b INTEGER (1..4) := 2
                RULE swap ON ACTION startLoopback THEN a := b, b := a, REPLY (port a) (minutes b + 10)";
    let line = &last_lines(text, "ACTION startLoopback (port 3) (direction line) (minutes ABSENT)")[0];
    assert!(line.ends_with("EXPECT REPLY (looped.port 2) (looped.minutes 11)"), "{line}");
}

#[test]
fn what_is_unspecified_is_not_expected() {
    let line = |effects: &str| {
        last_lines(&format!("RULE r ON SET revertive THEN {effects}"), "SET revertive (FALSE)").remove(0)
    };
    assert_eq!(line("MAY REFUSE"), "SET revertive (FALSE) EXPECT ANY");
    assert_eq!(line("protectedChannel := ANY, MAY EMIT protectionSwitch"), "SET revertive (FALSE)");
    assert_eq!(line("protectionGroup.revertive := ANY"), "SET revertive (FALSE) EXPECT VALUE");
    assert_eq!(line("protectionGroup.revertive := TRUE"), "SET revertive (FALSE) EXPECT VALUE (TRUE)");
}

#[test]
fn a_case_that_the_runner_cannot_undo_gets_a_way_home() {
    let rules = rules(crate::support::PROTECTION);
    let case = &cases(&rules, "ACTION invokeProtection (switchType forced) (channel 2)")[0];
    let teardown: Vec<_> = lines(&rules, case).into_iter().filter(|line| line.starts_with("TEARDOWN")).collect();
    assert!(
        teardown[0].starts_with("TEARDOWN ACTION releaseProtection ({ switchType forced, channel 2 })"),
        "{teardown:?}"
    );
    assert!(teardown.len() == 2 && teardown[1].starts_with("TEARDOWN WAIT 0 s EXPECT OBJECT (protectionState idle)"));
    assert!(
        cases(&rules, "SET revertive (FALSE)")[0]
            .steps
            .iter()
            .all(|step| step.form.phase != specline_case::Phase::Teardown)
    );
}

#[test]
fn an_expectation_that_contradicts_the_rules_is_reported_with_both_places() {
    let said = |plan| expand(&rules(LOCK), plan).unwrap().1;
    let problem =
        said("SET administrativeState (locked) ON msiFp  SET t4SelectedReference (line1) EXPECT ERROR accessDenied");
    assert!(
        problem.contains("it expects ERROR accessDenied, and the rules say ERROR invalidAttributeValue"),
        "{problem}"
    );
    assert!(problem.contains("p.plan:1:76") && problem.contains("r.rules:1:6"), "{problem}");
    assert!(said("SET t4SelectedReference (line1) EXPECT ERROR ANY").contains("the rules say success"));
    assert_eq!(said("SET administrativeState (locked) ON msiFp  SET t4SelectedReference (line1) EXPECT ERROR ANY"), "");
    assert_eq!(said("VALUES INVALID  SET t4SelectedReference"), "");
}
