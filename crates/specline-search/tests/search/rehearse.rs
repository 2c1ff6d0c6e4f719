//! The four verdicts of a rehearsal.

use specline_search::RehearsalVerdict;

use crate::support::{PROTECTION, rehearse, rules};

const FORCE: &str = "ACTION invokeProtection ({ switchType forced, channel 2 })";
const WAITING: &str = "ACTION injectSignalFail ({ channel 1, signalFail TRUE }) ACTION injectSignalFail ({ channel 1, signalFail FALSE })";

#[track_caller]
fn verdict(text: &str, script: &str) -> String {
    match rehearse(&rules(text), script).verdict {
        RehearsalVerdict::Passed => "passed".into(),
        RehearsalVerdict::ProbablyPassed(rule) => format!("probably, by {rule}"),
        RehearsalVerdict::Inconclusive(doubt) => format!("inconclusive at {}", doubt.step),
        RehearsalVerdict::Failed(doubt) => {
            format!("failed at {}, by {:?}", doubt.step, doubt.rules.iter().map(|(name, _)| name).collect::<Vec<_>>())
        }
    }
}

#[test]
fn a_script_that_agrees_with_the_rules_passes() {
    let script = format!(
        "{FORCE} EXPECT EVENT protectionSwitch (protectedChannel 1..2)
         {FORCE} EXPECT ERROR ANY EXPECT NO EVENT protectionSwitch
         GET protectionState EXPECT VALUE (forcedSwitch)
         SET userLabel (\"a\") GET userLabel EXPECT VALUE (\"a\")"
    );
    assert_eq!(verdict(PROTECTION, &script), "passed");
}

#[test]
fn one_that_meets_a_timer_probably_passes() {
    for rest in [
        "WAIT 299 s GET protectionState EXPECT VALUE (waitToRestore)",
        "WAIT 5 min ON protectionGroup EXPECT EVENT protectionSwitch (protectionState idle)",
        "GET protectionState EXPECT VALUE (idle) WITHIN 6 min",
    ] {
        assert_eq!(verdict(PROTECTION, &format!("{WAITING} {rest}")), "probably, by revert");
    }
}

#[test]
fn what_the_rules_do_not_say_is_inconclusive() {
    assert_eq!(verdict(PROTECTION, &format!("{FORCE} ACTION selfTest ({{ depth quick }})")), "inconclusive at 1");
    assert_eq!(verdict(PROTECTION, "GET userLabel EXPECT VALUE (\"a\")"), "inconclusive at 0");
    let open = "RULE r ON SET revertive THEN protectedChannel := ANY, MAY EMIT protectionSwitch
                RULE s ON SET waitToRestoreTime WHEN protectedChannel = 1 THEN REFUSE ANY";
    assert_eq!(verdict(open, "SET revertive (FALSE)"), "passed");
    assert_eq!(verdict(open, "SET revertive (FALSE) EXPECT EVENT protectionSwitch"), "inconclusive at 0");
    assert_eq!(verdict(open, "SET revertive (FALSE) GET protectedChannel EXPECT VALUE (1)"), "inconclusive at 1");
    assert_eq!(verdict(open, "SET revertive (FALSE) SET waitToRestoreTime (5)"), "inconclusive at 1");
    assert_eq!(
        verdict(PROTECTION, &format!("PARALLEL {{ {FORCE} }} AND {{ {FORCE} EXPECT ERROR ANY }}")),
        "inconclusive at 0"
    );
}

#[test]
fn a_failure_names_the_step_and_the_rule() {
    assert_eq!(verdict(PROTECTION, &format!("{FORCE} {FORCE}")), r#"failed at 1, by ["outranked"]"#);
    assert_eq!(
        verdict(PROTECTION, &format!("{FORCE} EXPECT EVENT protectionSwitch (protectedChannel 3)")),
        r#"failed at 0, by ["force"]"#
    );
    assert_eq!(
        verdict(PROTECTION, &format!("{FORCE} GET revertive GET protectionState EXPECT VALUE (idle)")),
        r#"failed at 2, by ["force"]"#
    );
    let early = format!("{WAITING} GET protectionState EXPECT VALUE (idle) WITHIN 4 min");
    assert_eq!(verdict(PROTECTION, &early), r#"failed at 2, by ["wait-to-restore"]"#);
}
