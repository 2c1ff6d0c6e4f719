//! Each fault does what it says, and only when it says.

use specline_element::Element;
use specline_sim::Fault;

use crate::fixture::{Fixture, UNIT};

#[test]
fn a_fault_strikes_only_what_its_clauses_match() {
    for (fault, answer, stored) in [
        ("ignore SET route (port 2)", "done", "{ slot 3, port 3 }"),
        ("corrupt SET route (port 2)", "done", "{ slot 6, port 2 }"),
        ("refuse SET route (slot 5) (port 2)", "setListError (invalidAttributeValue)", "{ slot 3, port 3 }"),
        ("refuse accessDenied SET route (port 1..2) ON unit", "accessDenied", "{ slot 3, port 3 }"),
        ("ignore SET route AT /shelfId=1/unitId=2", "done", "{ slot 5, port 2 }"),
        ("delay 9 s SET route", "done", "{ slot 5, port 2 }"),
    ] {
        let mut fixture = Fixture::with_fault(fault);
        assert_eq!(fixture.unit("SET route ({ slot 3, port 3 })"), "done");
        assert_eq!(fixture.unit("SET route ({ slot 5, port 2 })"), answer, "{fault}");
        assert_eq!(fixture.unit("GET route"), stored, "{fault}");
    }
}

#[test]
fn other_services_can_go_wrong() {
    let connect = "ACTION connect ({ { fromTp /unitId=1, toTp /unitId=2 } })";
    assert_eq!(Fixture::with_fault("fail ACTION connect").unit(connect), "{ failed : NULL }");
    assert_eq!(Fixture::with_fault("corrupt ACTION connect").unit(connect), "undecodable");
    assert_eq!(Fixture::with_fault("accept SET level").unit("SET level (11)"), "done");
    let mut fixture = Fixture::with_fault("refuse CREATE unit (level 2)");
    assert_eq!(
        ["CREATE unit ({ level 2 })", "CREATE unit ({ level 3 })"].map(|line| fixture.ask(line)),
        ["processingFailure", "done"]
    );
}

#[test]
fn silence_spares_the_link_and_a_crash_drops_every_link() {
    for (effect, message, own_lives, other_lives) in [
        ("silence", "did not reply", true, true),
        ("delay 11 s", "did not reply", true, true),
        ("reject", "rejected", true, true),
        ("abort", "aborted", false, true),
        ("crash", "dropped the link", false, false),
    ] {
        let mut fixture = Fixture::with_fault(&format!("{effect} SET level"));
        let mut other = fixture.simulator.connect();
        let get = fixture.request(&format!("GET level {UNIT}"));
        assert!(fixture.submit(&format!("SET level (1) {UNIT}")).unwrap_err().message.contains(message));
        assert_eq!(
            (fixture.session.submit(&get).is_ok(), other.submit(&get).is_ok()),
            (own_lives, other_lives),
            "{effect}"
        );
        assert!(fixture.simulator.connect().submit(&get).is_ok());
    }
}

#[test]
fn a_mistaken_fault_is_explained() {
    let model = Fixture::new().model;
    for (text, words) in [
        ("", "begins with what goes wrong"),
        ("ignor SET route", "did you mean `ignore`"),
        ("ignore route", "which kind of request or event"),
        ("ignore SET rout", "did you mean `route`"),
        ("ignore SET route (slut 1)", "`slot`"),
        ("ignore SET route ON shelf", "no such"),
        ("lose SET route", "does not apply"),
        ("delay SET route", "a time"),
        ("fail ACTION disconnect", "`failed`"),
        ("refuse GET route (slot 1)", "no value"),
    ] {
        let shown = Fault::parse(&model, text).unwrap_err().to_string();
        assert!(shown.contains(words), "{text}: {shown}");
    }
}
