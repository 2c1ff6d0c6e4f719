//! `WAIT`, `EXPECT OBJECT` and `EXPECT ANY`.

use std::time::Duration;

use specline_element::Element;
use specline_run::record::Purpose;
use specline_run::{Symptom, Verdict};

use crate::fixture::{Fixture, catches};

const PASS: (Verdict, Option<Symptom>) = (Verdict::Pass, None);

#[test]
fn a_wait_takes_its_time_and_sends_nothing() {
    let mut fixture = Fixture::new(&[]);
    let case = fixture.case("WAIT 300 s  WAIT 1 h ON unit");
    let mut session = fixture.simulator.connect();
    assert_eq!(fixture.runner.run(&case, &mut session, &mut fixture.journal).judgement.verdict, Verdict::Pass);
    assert_eq!((session.virtual_time(), fixture.sent(None).len()), (Some(Duration::from_secs(3900)), 0));
}

#[test]
fn events_count_during_a_wait() {
    let judge = |wait: &str| {
        let first = "SET level (3) EXPECT NO EVENT attributeValueChange WITHIN 1 s";
        Fixture::new(&["delay 60 s EVENT attributeValueChange"]).judge(&format!("{first} {wait} "))
    };
    let failure = |symptom| (Verdict::Fail, Some(symptom));
    assert_eq!(judge("WAIT 300 s ON unit EXPECT EVENT attributeValueChange"), PASS);
    assert_eq!(judge("WAIT 50 s ON unit EXPECT EVENT attributeValueChange WITHIN 10 s"), PASS);
    assert_eq!(judge("WAIT 50 s ON unit EXPECT EVENT attributeValueChange WITHIN 8 s"), failure(Symptom::Late));
    assert_eq!(judge("WAIT 58 s ON unit EXPECT NO EVENT attributeValueChange"), PASS);
    assert_eq!(judge("WAIT 60 s ON unit EXPECT NO EVENT attributeValueChange"), failure(Symptom::UnwantedEvent));
}

#[test]
fn an_object_is_read_with_one_get() {
    let line = "SET level (3) EXPECT ANY EXPECT OBJECT (level 3) (.administrativeState locked | unlocked)";
    catches("ignore SET level", line, Symptom::WrongValue);
    catches(
        "ignore SET level",
        "SET level (3) EXPECT ANY WAIT 1 s ON unit EXPECT OBJECT (level 3) WITHIN 9 s",
        Symptom::WrongValue,
    );
    catches("ignore SET level", "SET level (3) EXPECT ANY EXPECT NO OBJECT (level 7)", Symptom::WrongValue);
    let mut fixture = Fixture::new(&[]);
    fixture.judge(line);
    assert_eq!(fixture.sent(Some(Purpose::Check)), ["GET level, administrativeState AT /shelfId=1/unitId=1"]);
}

#[test]
fn objects_are_there_or_not() {
    for (expectation, verdict) in [
        ("OBJECT", Verdict::Pass),
        ("NO OBJECT", Verdict::Fail),
        ("OBJECT ON shelf (shelfId 1)", Verdict::Pass),
        ("OBJECT AT /shelfId=1/unitId=2", Verdict::Fail),
        ("NO OBJECT AT /shelfId=1/unitId=2", Verdict::Pass),
        ("NO OBJECT ON crossConnection", Verdict::Pass),
        ("OBJECT ON crossConnection WITHIN 1 s", Verdict::Fail),
        ("NO OBJECT ON shelf", Verdict::Fail),
    ] {
        let line = format!("SET level (99) EXPECT ERROR ANY EXPECT {expectation}");
        assert_eq!(Fixture::new(&[]).judge(&line).0, verdict, "{line}");
    }
}

#[test]
fn any_outcome_will_do() {
    for fault in ["refuse SET level (3)", "ignore SET level"] {
        assert_eq!(Fixture::new(&[fault]).judge("SET level (3) EXPECT ANY"), PASS);
        catches(fault, "SET level (3) EXPECT ANY EXPECT VALUE (3)", Symptom::WrongValue);
    }
}
