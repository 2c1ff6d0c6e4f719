//! What passes, what fails, and why.

use specline_gdmo::Class;
use specline_run::record::Purpose;
use specline_run::{Halt, Runner, Symptom, Verdict};

use crate::fixture::{CONNECT, Fixture, catches};

const NEW_UNIT: &str = "u: CREATE unit AT /shelfId=1/unitId=2 ({ level 3 })";

#[test]
fn the_defaults_catch_each_kind_of_fault() {
    let route = "SET route ({ slot 5, port 2 })";
    catches("ignore SET route", route, Symptom::WrongValue);
    catches("corrupt SET route (slot 5)", route, Symptom::WrongValue);
    catches("refuse SET route (slot 5) (port 2)", route, Symptom::Refused);
    catches("refuse GET route", route, Symptom::Unreadable);
    catches("ignore ADD slots", "ADD slots ({ 4, 5 })", Symptom::WrongValue);
    catches("ignore RESET level", "SET level (2) RESET level", Symptom::WrongValue);
    catches("ignore CREATE unit", NEW_UNIT, Symptom::Unreadable);
    catches("fail ACTION connect", CONNECT, Symptom::Refused);
    catches("ignore REMOVE slots (SIZE 1)", "ADD slots ({ 4, 5 }) REMOVE slots ({ 4 })", Symptom::WrongValue);
}

#[test]
fn a_reply_must_conform() {
    let lines =
        "c: ACTION connect ({ { fromTp /shelfId=2, toTp /shelfId=3 } }) TEARDOWN ACTION disconnect ({ /shelfId=2 })";
    catches("corrupt ACTION connect", lines, Symptom::Malformed);
}

#[test]
fn an_invalid_value_must_be_refused() {
    catches("accept SET level", "SET level (11) INVALID \"too high\"", Symptom::Accepted);
    catches("accept CREATE unit", "CREATE unit AT /shelfId=1/unitId=2 ({ level 11 }) INVALID \"x\"", Symptom::Accepted);
}

#[test]
fn expectations_name_errors_replies_and_values() {
    catches("refuse accessDenied SET level", "SET level (11) EXPECT ERROR invalidAttributeValue", Symptom::WrongError);
    catches("ignore SET level", "s: SET level (3) GET level EXPECT VALUE (s)", Symptom::WrongValue);
    catches("delay 3 s GET level", "GET level EXPECT REPLY (7) WITHIN 2 s", Symptom::Late);
    assert_eq!(Fixture::new(&[]).judge("GET level EXPECT REPLY (6)"), (Verdict::Fail, Some(Symptom::WrongReply)));
    let failing = "ACTION connect ({ { fromTp /shelfId=2, toTp /shelfId=3 } }) EXPECT REPLY (failed PRESENT)";
    assert_eq!(Fixture::new(&["fail ACTION connect"]).judge(failing), (Verdict::Pass, None));
}

#[test]
fn a_value_is_polled_for_as_long_as_it_may_take() {
    let mut fixture = Fixture::new(&[]);
    assert_eq!(fixture.judge("GET level EXPECT VALUE (1) WITHIN 60 s"), (Verdict::Fail, Some(Symptom::WrongValue)));
    assert_eq!(fixture.sent(Some(Purpose::Check)).len(), 20);
}

#[test]
fn later_lines_use_what_earlier_ones_sent_and_got() {
    let mut fixture = Fixture::new(&[]);
    let lines = CONNECT.replace("TEARDOWN", "GET crossConnectionId AT c.REPLY.xCon TEARDOWN");
    assert_eq!(fixture.judge(&lines), (Verdict::Pass, None));
    let sent = fixture.sent(Some(Purpose::Trigger));
    assert_eq!(sent[1], "GET crossConnectionId AT /shelfId=1/unitId=1/crossConnectionId=1");
    assert_eq!(fixture.judge("u: CREATE unit ({ }) SET level AT u (2) DELETE unit AT u"), (Verdict::Pass, None));
}

#[test]
fn what_an_action_made_and_another_removed_is_not_put_back() {
    let mut fixture = Fixture::new(&[]);
    let lines = CONNECT.replace("TEARDOWN", "SET weight AT c.REPLY.xCon (2) TEARDOWN");
    assert_eq!(fixture.judge(&lines), (Verdict::Pass, None));
    assert_eq!(fixture.runner.left_changed(), Vec::<String>::new());
}

#[test]
fn a_reference_in_a_list_stands_for_every_match() {
    let two = CONNECT.replace("} }", "}, { fromTp /shelfId=4, toTp /shelfId=5 } }");
    assert_eq!(Fixture::new(&[]).judge(&two), (Verdict::Pass, None));
}

#[test]
fn a_line_with_no_object_needs_just_one_instance_or_an_entry() {
    let mut fixture = Fixture::new(&[]);
    assert_eq!(fixture.judge("GET crossConnectionId"), (Verdict::Blocked, Some(Symptom::NoObject)));
    assert_eq!(fixture.judge("GET level"), (Verdict::Pass, None));
    // The filter found nothing, so the whole tree was read once to make sure.
    assert_eq!(fixture.sent(Some(Purpose::Probe)).len(), 2);

    let mut fixture = Fixture::new(&[]);
    let second = fixture.case("GET level AT /shelfId=1/unitId=2");
    fixture.simulator.provide(&second.steps);
    let reasons = fixture.run("TEST other CASE GET level").judgement.reasons;
    assert_eq!(reasons[0].actual, "the element reports 2: /shelfId=1/unitId=1, /shelfId=1/unitId=2");

    let (unit, _) = fixture.model.all::<Class>().find(|(_, class)| class.head.name() == "unit").unwrap();
    let name = fixture.simulator.inventory().objects.pop().unwrap().name;
    fixture.runner = Runner::new(fixture.model.clone()).with_objects([(unit, name)]);
    assert_eq!(fixture.judge("GET level"), (Verdict::Pass, None));
    assert_eq!(fixture.sent(None).pop(), Some("GET level AT /shelfId=1/unitId=2"));
}

#[test]
fn only_a_conditional_attribute_may_be_absent() {
    let judge = |name: &str, value| {
        Fixture::new(&[&format!("refuse noSuchAttribute GET {name}")]).judge(&format!("SET {name} ({value})"))
    };
    assert_eq!(judge("label", "\"x\""), (Verdict::Skip, Some(Symptom::AbsentPackage)));
    assert_eq!(judge("level", "1"), (Verdict::Fail, Some(Symptom::Unreadable)));
}

#[test]
fn a_failed_setup_blocks_the_case() {
    let mut fixture = Fixture::new(&["refuse SET level"]);
    assert_eq!(fixture.judge("SETUP SET level (1) GET route"), (Verdict::Blocked, Some(Symptom::Refused)));
    assert_eq!(fixture.sent(Some(Purpose::Trigger)).len(), 1);
}

#[test]
fn a_bare_value_involves_no_element() {
    let mut fixture = Fixture::new(&[]);
    assert_eq!(fixture.judge("VALUE Route ({ slot 1, port 1 })"), (Verdict::Pass, None));
    assert_eq!(fixture.judge("VALUE Level (101) INVALID \"too high\""), (Verdict::Pass, None));
    assert_eq!(fixture.judge("VALUE Level (100) INVALID \"too high\""), (Verdict::Fail, Some(Symptom::Accepted)));
    assert!(fixture.sent(None).is_empty());
}

#[test]
fn a_failed_link_is_not_the_elements_verdict() {
    for effect in ["silence", "reject", "abort", "crash"] {
        let conclusion = Fixture::new(&[&format!("{effect} SET level (1)")]).run("SET level (1)");
        assert_eq!(conclusion.judgement.verdict, Verdict::RigError);
        assert!(matches!(conclusion.halt, Some(Halt::Link(_))));
    }
}

#[test]
fn a_wrong_value_that_the_reply_repeats_is_accepted_and_not_malformed() {
    let create = r#"CREATE unit AT /shelfId=1/unitId=2 ({ level 101 }) INVALID "outside the attribute's own syntax""#;
    catches("accept CREATE unit", create, Symptom::Accepted);
    catches("accept SET level", r#"SET level (101) INVALID "outside the attribute's own syntax""#, Symptom::Accepted);
}

#[test]
fn the_simulator_refuses_what_is_invalid_only_by_a_plans_limits() {
    let judge = |fixture: &mut Fixture, lines: &str| {
        fixture.simulator.provide(&fixture.case(lines).steps);
        fixture.judge(lines)
    };
    for (fault, line) in [
        ("accept SET level", "SET level (9)"),
        ("accept CREATE unit", "CREATE unit AT /shelfId=1/unitId=2 ({ level 9 })"),
        ("accept ACTION disconnect", "ACTION disconnect ({ /unitId=1, /unitId=2 })"),
    ] {
        let mut sound = Fixture::new(&[]);
        let invalid = format!("{line} INVALID \"outside the LIMITS\"");
        assert_eq!(judge(&mut sound, &invalid), (Verdict::Pass, None), "{line}");
        assert_eq!(judge(&mut sound, line), (Verdict::Pass, None), "a test with no such limit: {line}");
        assert_eq!(judge(&mut Fixture::new(&[fault]), &invalid), (Verdict::Fail, Some(Symptom::Accepted)), "{line}");
    }
    // The level begins as 7. Were it left so, the second case could not put it back.
    let mut fixture = Fixture::new(&[]);
    for lines in ["SET level (7) INVALID \"outside 0..6\"", "SET level (3)"] {
        assert_eq!(judge(&mut fixture, lines), (Verdict::Pass, None), "{lines}");
    }
}
