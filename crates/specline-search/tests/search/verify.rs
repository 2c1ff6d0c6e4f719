//! Each kind of mistake that `verify` finds, with its trace.

use specline_search::{Finding, FindingKind};

use crate::support::{PROTECTION, rules, verify};

#[track_caller]
fn only(text: &str) -> Finding {
    let mut findings = verify(text).findings;
    assert_eq!(findings.len(), 1, "{findings:#?}");
    findings.remove(0)
}

fn trace(finding: &Finding) -> Vec<&str> {
    finding.trace.iter().map(|(line, _)| line.as_str()).collect()
}

/// `stopLoopback` of port 1 counts up, and of port 2 starts again.
const COUNTER: &str = "VARIABLE n INTEGER (0..3)
    RULE up ON ACTION stopLoopback (1) WHEN n < 3 THEN n := n + 1
    RULE clear ON ACTION stopLoopback (2) THEN n := 0
    RULE rest ON ACTION stopLoopback OTHERWISE THEN ACCEPT\n";
const UP: &str = "ACTION stopLoopback ON msiFp (1)";

#[test]
fn sound_rules_have_no_finding() {
    assert!(verify(PROTECTION).findings.is_empty());
    let counter = verify(COUNTER);
    assert_eq!((counter.states, counter.transitions, counter.findings.len()), (4, 6, 0));
}

#[test]
fn a_rule_that_never_fires_is_named_with_the_guard_in_the_way() {
    let found = only(&format!("{COUNTER} RULE idle ON ACTION stopLoopback (3) WHEN n > 1 AND n < 2 THEN ACCEPT"));
    assert_eq!((found.kind, trace(&found)), (FindingKind::NeverFires, vec![UP; 2]));
    assert!(found.problem.message.ends_with("`n < 2` never holds together with the conditions before it"));
    let found = only("RULE down ON SET revertive WHEN msiFp.operationalState = disabled THEN REFUSE ANY");
    assert!(found.problem.message.ends_with("nothing changes operationalState = enabled"), "{}", found.problem.message);
}

#[test]
fn two_rules_conflict_where_both_fire_and_disagree() {
    let found = only(&format!("{COUNTER} RULE jump ON ACTION stopLoopback (1) WHEN n = 1 OR n = 2 THEN n := 2"));
    assert_eq!(
        (found.kind, trace(&found), &found.names[..]),
        (FindingKind::Conflict, vec![UP; 3], &["up".to_owned(), "jump".into()][..])
    );
    let found = only(&format!("{COUNTER} RULE no ON ACTION stopLoopback (1) WHEN n = 1 THEN REFUSE ANY"));
    assert_eq!((found.kind, found.trace.len()), (FindingKind::Conflict, 2));
}

#[test]
fn a_state_from_which_nothing_leads_home_is_a_dead_end() {
    let found = only(&COUNTER.replace("(2) THEN", "(2) WHEN n < 2 THEN"));
    assert_eq!(
        (found.kind, trace(&found), &found.state[..]),
        (FindingKind::DeadEnd, vec![UP; 2], &["n = 2".to_owned()][..])
    );
}

#[test]
fn a_broken_invariant_comes_with_the_way_to_it() {
    let found = only(&format!("{COUNTER} INVARIANT low n < 3"));
    assert_eq!((found.kind, trace(&found)), (FindingKind::BrokenInvariant, vec![UP; 3]));
    let found = only(&format!("{COUNTER} INVARIANT low n /= 3 RULE any ON ACTION stopLoopback (4) THEN n := ANY"));
    assert_eq!(trace(&found), ["ACTION stopLoopback ON msiFp (4)"]);
}

#[test]
fn a_value_that_is_driven_out_of_its_type_is_found() {
    let found = only(&COUNTER.replace("WHEN n < 3", ""));
    assert_eq!((found.kind, trace(&found)), (FindingKind::OutOfType, vec![UP; 4]));
    let found = only(
        "RULE copy ON SET waitToRestoreTime THEN msiFp.degradeThreshold := 6 RULE narrow ON ACTION startLoopback THEN REPLY (port minutes)",
    );
    assert!(found.kind == FindingKind::OutOfType && trace(&found)[0].contains("minutes 5"), "{found:#?}");
}

#[test]
fn timers_are_waited_for_and_can_race() {
    let text = "VARIABLE a BOOLEAN VARIABLE b BOOLEAN
        RULE start ON ACTION stopLoopback (1) THEN a := TRUE
        RULE follow ON ACTION stopLoopback (2) WHEN a THEN b := TRUE
        RULE rest ON ACTION stopLoopback OTHERWISE THEN ACCEPT
        RULE long AFTER 10 s WHEN a THEN a := FALSE
        RULE short AFTER 4 s WHEN b THEN b := FALSE
        INVARIANT short-ends-first IF b THEN a";
    let found = only(text);
    assert_eq!(trace(&found), [UP, "WAIT 8 s", "ACTION stopLoopback ON msiFp (2)", "WAIT 2 s"]);
    let found = verify(
        "VARIABLE a BOOLEAN RULE on AFTER 0 s WHEN NOT a THEN a := TRUE RULE off AFTER 0 s WHEN a THEN a := FALSE",
    );
    assert_eq!(found.findings[0].kind, FindingKind::Endless);
}

#[test]
fn an_action_that_no_rule_speaks_of_in_some_state_is_a_warning() {
    let found = only("RULE r ON ACTION stopLoopback (1..3) THEN ACCEPT");
    assert!(found.kind == FindingKind::Gap && !found.problem.is_error());
    assert_eq!(trace(&found), ["ACTION stopLoopback ON msiFp (4)"]);
}

#[test]
fn wide_parameters_are_split_and_not_enumerated() {
    let text = "RULE r ON SET erroredSecondsThreshold WHEN 2 * VALUE + 1 > 1200 AND VALUE /= 777 THEN REFUSE ANY
                RULE s ON SET connectionChoice WHEN from.sN > 12 AND to.inst = 3 THEN REFUSE ANY";
    let found = verify(text);
    assert_eq!((found.triggers, found.findings.len(), found.warnings.len()), (4 + 2 * 3, 0, 0));
}

#[test]
fn too_many_states_are_refused_with_the_variables_to_blame() {
    let text = "VARIABLE flag BOOLEAN VARIABLE count INTEGER
                RULE r ON ACTION stopLoopback THEN count := count + 1 RULE s ON SET revertive THEN flag := VALUE";
    let refusal = specline_search::verify(&rules(text), None, 1000).unwrap_err().render(false);
    assert!(refusal.contains("limit of 1000 states") && refusal.contains("most come from `count` (50"), "{refusal}");
}

#[test]
fn a_guard_over_many_variables_is_heeded_in_every_state() {
    let counter = |(port, name)| {
        format!(
            "VARIABLE {name} INTEGER (0..29)
             RULE up-{name} ON ACTION stopLoopback ({port}) WHEN {name} < 29 AND a + 2 * b + 3 * c < 60 THEN {name} := {name} + 1 "
        )
    };
    let clear = "RULE clear ON ACTION stopLoopback OTHERWISE THEN a := 0, b := 0, c := 0";
    let found = verify(&([(1, "a"), (2, "b"), (3, "c")].map(counter).concat() + clear));
    // A state is reached if one of its counters could take its last step.
    let is_reached = |&(a, b, c): &(i32, i32, i32)| {
        let last = [(c, 3), (b, 2), (a, 1)].into_iter().find(|&(count, _)| count > 0);
        last.is_none_or(|(_, weight)| a + 2 * b + 3 * c - weight < 60)
    };
    assert_eq!(found.states, itertools::iproduct!(0..30, 0..30, 0..30).filter(is_reached).count());
}
