//! Events count for the trigger that caused them, and for no other.

use specline_run::record::Purpose;
use specline_run::{Symptom, Verdict};

use crate::fixture::{Fixture, catches};

const LOCK: &str = "SET administrativeState ON unit (locked) EXPECT EVENT stateChange WITHIN 2 s";
const UNLOCK: &str = "SETUP SET administrativeState ON unit (unlocked)";

#[test]
fn a_lost_or_late_event_fails_the_case() {
    catches("lose EVENT stateChange", &format!("{UNLOCK} {LOCK}"), Symptom::NoEvent);
    catches("delay 3 s EVENT stateChange", &format!("{UNLOCK} {LOCK}"), Symptom::Late);
    assert_eq!(
        Fixture::new(&["delay 2 s EVENT stateChange"]).judge(&format!("{UNLOCK} {LOCK}")),
        (Verdict::Pass, None)
    );
}

#[test]
fn an_event_must_match_its_clauses() {
    let mut fixture = Fixture::new(&[]);
    let expecting = |source| format!("SET level (1) EXPECT EVENT attributeValueChange (sourceIndicator {source})");
    assert_eq!(fixture.judge(&expecting("managementOperation")), (Verdict::Pass, None));
    assert_eq!(fixture.judge(&expecting("resourceOperation")), (Verdict::Fail, Some(Symptom::NoEvent)));
}

#[test]
fn only_the_event_that_is_ruled_out_fails_a_case() {
    let mut fixture = Fixture::new(&[]);
    assert_eq!(fixture.judge("SET level (1) EXPECT NO EVENT stateChange"), (Verdict::Pass, None));
    let unwanted = "SET level (1) EXPECT NO EVENT attributeValueChange";
    assert_eq!(fixture.judge(unwanted), (Verdict::Fail, Some(Symptom::UnwantedEvent)));
}

#[test]
fn an_earlier_triggers_event_does_not_count() {
    let first_lines = ["SET level (1)", "SET level (1) EXPECT NO EVENT stateChange WITHIN 2 s"];
    for (first, faults) in
        first_lines.iter().flat_map(|first| [(first, &[][..]), (first, &["delay 1 s EVENT attributeValueChange"])])
    {
        let lines = format!("{first} SET level (1) EXPECT EVENT attributeValueChange");
        assert_eq!(Fixture::new(faults).judge(&lines), (Verdict::Fail, Some(Symptom::NoEvent)));
    }
}

#[test]
fn a_case_with_its_own_discriminator_gets_no_other() {
    let with_filter = |event| {
        let attributes = format!("discriminatorConstruct FILTER eventType = {event}, destination single : TESTER");
        format!("{UNLOCK} CREATE eventForwardingDiscriminator ({{ {attributes} }}) {LOCK}")
    };
    let mut fixture = Fixture::new(&[]);
    fixture.simulator.provide(&fixture.case(&with_filter("stateChange")).steps);
    assert_eq!(fixture.judge(&with_filter("stateChange")), (Verdict::Pass, None));
    assert_eq!(fixture.judge(&with_filter("objectCreation")), (Verdict::Fail, Some(Symptom::NoEvent)));
    assert!(fixture.sent(Some(Purpose::Forward)).is_empty());
}

#[test]
fn a_case_that_cannot_have_events_forwarded_is_blocked() {
    let mut fixture = Fixture::new(&["refuse CREATE eventForwardingDiscriminator"]);
    assert_eq!(fixture.judge(LOCK), (Verdict::Blocked, Some(Symptom::NoForwarding)));
}
