//! `send` with its lines on the command line.

use std::sync::mpsc;
use std::time::Duration;

use specline_element::{CmipError, Reply, Request, Response, Service};
use specline_lab::{Route, Target};

use super::{UNIT, send};
use crate::harness::{Lab, Outcome, Rack};

fn lab_and_rack() -> (Lab, Rack) {
    let lab = Lab::with_card("SET level (1..2)");
    let rack = Rack::serve(&lab, "lock-timeout = '200 ms'");
    (lab, rack)
}

/// Sends lines, and returns the requests that reached the rack too.
fn observed(lab: &Lab, rack: &Rack, lines: &[&str]) -> (Outcome, Vec<Request>) {
    let (tell, told) = mpsc::channel();
    rack.handle(move |request, carry_out| {
        let _ = tell.send(request.clone());
        carry_out()
    });
    (send(lab, lines), told.try_iter().collect())
}

#[test]
fn a_change_costs_one_request_stays_and_is_no_debt() {
    let (lab, rack) = lab_and_rack();
    let (outcome, requests) = observed(&lab, &rack, &[&format!("SET level (3) AT {UNIT}")]);
    outcome.ends(0, &format!("sent SET level ON unit AT {UNIT} (3)"));
    assert_eq!(requests.len(), 1, "{requests:?}");
    lab.specline("restore rack --lab lab.toml").ends(0, "nothing is left changed");
    lab.run("p.plan", "rack", &[]).ends(0, "2 passed");
    assert_eq!(send(&lab, &["GET level"]).success(), format!("unit {UNIT}\n  level 3\n"));
}

#[test]
fn lines_refer_to_earlier_ones() {
    let (lab, rack) = lab_and_rack();
    let before = rack.objects();
    let lines = [
        "c: CREATE unit (route { slot 5, port 2 }) (administrativeState locked)",
        "g: GET route AT c",
        "SET level (g.REPLY.slot) AT c",
    ];
    let more = ["GET level AT c EXPECT VALUE (5)", "DELETE unit AT c"];
    send(&lab, &[&lines[..], &more].concat()).ends(0, "sent DELETE unit AT /shelfId=1/unitId=2");
    assert_eq!(rack.objects(), before);
}

#[test]
fn a_refusal_is_printed_and_stops_the_later_lines() {
    let (lab, rack) = lab_and_rack();
    let (outcome, requests) = observed(&lab, &rack, &["SET level (3) AT /shelfId=1/unitId=9", "SET level (4)"]);
    let outcome = outcome.ends_with_all(1, &["SET level was refused", "1 later line not sent"]);
    assert_eq!(outcome.stdout, "unit /shelfId=1/unitId=9\n  ERROR noSuchObjectInstance\n");
    assert_eq!(requests.len(), 1);
}

#[test]
fn nothing_is_sent_if_any_line_is_wrong_or_lacks_consent() {
    let (lab, rack) = lab_and_rack();
    for (line, words) in [
        ("GET levle", "did you mean"),
        ("SET level (11)", "11"),
        ("SET level (11) EXPECT ERROR ANY", "--allow invalid"),
        ("SET secret (\"a\")", "--allow unreadable"),
        ("SET route (slot 1)", "stands for 4 triggers: `port` could be"),
        ("SET level (1) AT /shelfId=1/unitId=1..2", "more than one object"),
        ("TEARDOWN SET level (1)", "a TEARDOWN line cannot be sent by hand"),
        ("RESET EVERY ATTRIBUTE ON unit", "cannot be sent by hand"),
        ("PARALLEL { GET level } AND { GET route }", "cannot be sent by hand"),
        ("USE \"card.gdmo\"", "--use"),
    ] {
        let (outcome, requests) = observed(&lab, &rack, &["SET level (2)", line]);
        outcome.ends(2, words);
        assert_eq!(requests, [], "{line}");
    }
}

#[test]
fn several_triggers_are_sent_if_they_only_read_or_with_each() {
    let (lab, rack) = lab_and_rack();
    let (outcome, requests) = observed(&lab, &rack, &[&format!("SET level (1..3) AT {UNIT}"), "--each"]);
    outcome.has_status(0);
    assert_eq!(requests.len(), 3);
    send(&lab, &["GET EVERY ATTRIBUTE ON unit"]).ends_with_all(0, &["level 3", "administrativeState unlocked"]);
    let outcome = send(&lab, &["GET level AT /shelfId=1/unitId=1..3"]).ends(1, "2 of 3 reads failed");
    assert_eq!(outcome.stdout.matches("unit /shelfId=1").count(), 3);
}

#[test]
fn reading_every_attribute_names_the_object_once_and_excuses_an_absent_package() {
    let lab = Lab::with_card("GET level");
    let read = |fault| lab.specline(&["send", "GET EVERY ATTRIBUTE ON unit", "--use", "card.gdmo", "--fault", fault]);
    let output = read("refuse noSuchAttribute GET label").success();
    assert!(output.contains("label: noSuchAttribute") && output.matches(UNIT).count() == 1, "{output}");
    read("refuse noSuchAttribute GET level").has_status(1);
}

#[test]
fn expectations_are_judged() {
    let (lab, rack) = lab_and_rack();
    let before = rack.objects().objects.len();
    send(&lab, &["SET level (11) EXPECT ERROR ANY", "--allow", "invalid"]).ends(0, "level: invalidAttributeValue");
    send(&lab, &["SET level (4) EXPECT VALUE (5)"]).ends(1, "actual:   4");
    send(&lab, &["SET administrativeState (locked) ON unit EXPECT EVENT stateChange"]).ends(0, "EVENT stateChange");
    send(&lab, &["SET level (6) EXPECT NO EVENT attributeValueChange WITHIN 1 s"]).has_status(1);
    assert_eq!(rack.objects().objects.len(), before);
}

#[test]
fn a_value_that_does_not_decode_is_shown_in_hexadecimal() {
    let (lab, rack) = lab_and_rack();
    rack.handle(|_, carry_out| {
        let Response::Replies(mut replies, delay) = carry_out() else { unreachable!() };
        replies[0].attributes[0].value = vec![5, 0];
        Response::Replies(replies, delay)
    });
    send(&lab, &[&format!("GET level AT {UNIT}")]).ends(1, "level '0500'H  -- does not decode as Level");
}

#[test]
fn a_lost_link_and_a_held_lock_are_the_rigs_fault() {
    let (lab, rack) = lab_and_rack();
    let line = format!("SET level (3) AT {UNIT}");
    let target = Target::new("rack", Route::parse(&rack.served.address, "".as_ref()).unwrap());
    let turn = target.lock().take(&|| false).unwrap();
    let (outcome, requests) = observed(&lab, &rack, &[&line]);
    outcome.ends(3, "the target is locked");
    assert_eq!(requests, []);
    drop(turn);
    rack.handle(|_, _| Response::Crash);
    send(&lab, &[&line]).ends(3, "may or may not have been carried out");
}

#[test]
fn a_run_that_shares_the_element_does_not_trust_its_readings_after_a_line() {
    let (lab, rack) = lab_and_rack();
    let mut lock = Target::new("rack", Route::parse(&rack.served.address, "".as_ref()).unwrap()).lock();
    drop(lock.take(&|| false).unwrap());
    assert!(lock.take(&|| false).unwrap().follows_own);
    send(&lab, &["SET level (3)"]).has_status(0);
    assert!(!lock.take(&|| false).unwrap().follows_own);
}

#[test]
fn an_element_that_is_left_changed_can_be_read_and_mended() {
    let (lab, rack) = lab_and_rack();
    rack.handle(|request, carry_out| match &request.service {
        Service::Set(changes) if changes[0].value == Some(vec![2, 1, 7]) => {
            let refusal = Reply { refusal: Some(CmipError::AccessDenied.into()), ..Reply::default() };
            Response::Replies(vec![refusal], Duration::ZERO)
        }
        _ => carry_out(),
    });
    lab.run("p.plan", "rack", &[]).ends(1, "left changed");
    send(&lab, &["GET level"]).ends_with_all(0, &["warning: rack", "back to 7", "level 1"]);
    assert!(!send(&lab, &["SET level (2)"]).has_status(0).text.contains("no longer"));
    send(&lab, &["RESET level"]).ends(0, "is no longer left changed");
    lab.specline("restore rack --lab lab.toml").ends(0, "nothing is left changed");
}

#[test]
fn an_adapter_gets_the_lines() {
    let lab = Lab::with_card("GET level");
    lab.write("adapter.sh", r#"read line; echo "$line" > got; echo '{"id": 1, "value": 9}'; read line"#);
    lab.write("lab.toml", "[targets.rack]\ncommand = ['sh', 'adapter.sh']");
    assert_eq!(send(&lab, &[&format!("GET level AT {UNIT}")]).success(), format!("unit {UNIT}\n  level 9\n"));
    assert!(lab.read("got").contains(r#""op":"get""#), "{}", lab.read("got"));
}

#[test]
fn a_scoped_line_costs_one_request_and_prints_each_object() {
    let (lab, rack) = lab_and_rack();
    let line = "GET objectClass ON top SCOPE wholeSubtree OF shelf AT /shelfId=1";
    let (outcome, requests) = observed(&lab, &rack, &[line]);
    outcome.ends_with_all(0, &["shelf /shelfId=1\n", &format!("unit {UNIT}\n")]);
    assert_eq!(requests.len(), 1, "{requests:?}");
    send(&lab, &[&format!("{line} EXPECT 3 SELECTED")]).ends(1, "2 selected");
    send(&lab, &["SET level (3) SCOPE firstLevelOnly OF shelf"]).has_status(0);
    assert_eq!(send(&lab, &["GET level"]).success(), format!("unit {UNIT}\n  level 3\n"));
}

#[test]
fn a_line_can_use_the_constants_of_a_header() {
    let lab = Lab::with_example_definitions();
    lab.write("lab.header", "USE \"gdmo\"\nLET second = /multiplexerId=1/msiFpId=2\nLET strict = 8");
    let lines = ["SET degradeThreshold (strict) AT second", "GET degradeThreshold AT second"];
    let printed = lab.specline(&[&["send", "--use", "lab.header"][..], &lines].concat()).success();
    assert!(printed.ends_with("msiFp /multiplexerId=1/msiFpId=2\n  degradeThreshold 8\n"), "{printed}");
    lab.specline(&["send", "LET first = 1"]).ends(2, "define it in a header");
}
