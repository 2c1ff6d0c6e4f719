//! Each kind of fault is found at its frame, and nothing else is.

use specline_audit::AuditFindingKind::{self, Encoding, Model, Protocol, Value};

use crate::dialogue::*;
use crate::network::{pcap, plain};

/// Each finding is given by the index in the dialogue of the message at fault, its kind, and some of its words.
#[track_caller]
fn whole(dialogue: &[Said], expected: &[(u64, AuditFindingKind, &str)]) {
    let (findings, _) = audited(&pcap(&plain(dialogue)));
    let is_as_expected = findings.len() == expected.len()
        && findings.iter().zip(expected).all(|(finding, &(index, kind, words))| {
            (finding.frame, finding.kind) == (index + 3, kind) && finding.message.contains(words)
        });
    assert!(is_as_expected, "{findings:#?}");
}

/// Checks the findings for APDUs that the manager and the agent send in turn, within an association. An empty one is
/// left out.
#[track_caller]
fn turns(apdus: &[&str], expected: &[(u64, AuditFindingKind, &str)]) {
    let said = apdus.iter().zip([MANAGER, AGENT].into_iter().cycle()).filter(|(text, _)| !text.is_empty());
    let shifted: Vec<_> = expected.iter().map(|&(index, kind, words)| (index + 4, kind, words)).collect();
    whole(&associated(&said.map(|(text, side)| apdu(side, text)).collect::<Vec<_>>()), &shifted);
}

fn action(id: u8, operation: u8, number: u8, information: &str) -> String {
    invoke(id, operation, &format!("{UNIT} ac{{82{{88370109{number:02x}}} {information}}}"))
}

fn linked(kind: &str, object: &str, value: u8) -> String {
    format!("a1{{020109 800101 020102 {kind}{{{object} a6{{30{{{THRESHOLD} 02{{{value:02x}}}}}}}}}}}")
}

#[test]
fn what_is_allowed_passes() {
    turns(&[&set(1, 7), &done(1), &get(1), &got(1, 7), &set(2, 5), &denied(2)], &[]);
    turns(&[&get(1), "", &get(2), &got(2, 7), "", &got(1, 7)], &[]);
    turns(&[&get(1), &invoke(1, 1, &switched(4, 2)), &done(1), &got(1, 7)], &[]);
    turns(&[&get(1), "a4{020101 810103}"], &[]);
    turns(&[&invoke(1, 3, &format!("{UNIT} 860101 a7{{020102}}")), &linked("a0", UNIT, 7), "", &done(1)], &[]);
}

#[test]
fn values_are_held_to_their_types_and_permitted_values() {
    turns(&[&set(1, 13), &denied(1)], &[(0, Value, "the request gives degradeThreshold")]);
    turns(&[&set(1, 4), &done(1)], &[(0, Value, "4 is outside"), (1, Value, "the agent accepted")]);
    turns(&[&get(1), &got(1, 10)], &[(1, Value, "the reply gives degradeThreshold")]);
    turns(&[&get(1), &got(1, 7).replace("02{07}", "0500")], &[(1, Value, "expected")]);
    turns(&[&invoke(1, 3, &format!("{UNIT} a7{{020102}}")), &linked("a0", UNIT, 3), "", &done(1)], &[(1, Value, "3")]);
    turns(&[&action(1, 7, 3, "a4{020105}"), &denied(1)], &[(0, Value, "stopLoopback information")]);
    turns(&[&action(1, 7, 3, ""), &denied(1)], &[(0, Value, "there is none")]);
    let reply = result(1, 7, "a6{82{8837010903} a4{0500}}");
    turns(&[&action(1, 7, 3, "a4{020101}"), &reply], &[(1, Value, "stopLoopback a reply")]);
    turns(&["", &invoke(1, 0, &switched(4, 9))], &[(0, Value, "protectedChannel")]);
    let confirmation = result(1, 1, "30{86{8837010a01} a8{0500}}");
    turns(&["", &invoke(1, 1, &switched(4, 1)), &confirmation], &[(1, Value, "the manager gives")]);
    turns(&[&get(1).replace("020101", "0500"), &denied(1)], &[(0, Value, "multiplexerId"), (0, Value, "msiFpId")]);
    let add = |member| invoke(1, 4, &format!("{UNIT} ac{{30{{820101 80{{8837010708}} 31{{0a01{member}}}}}}}"));
    turns(&[&add("01"), "", &add("09")], &[(1, Value, "maskedDefects")]);
}

#[test]
fn an_agent_must_refuse_what_the_class_does_not_offer() {
    let rename = invoke(1, 5, &format!("{UNIT} ac{{30{{{UNIT_ID} 020102}}}}"));
    turns(&[&rename, &denied(1)], &[]);
    turns(&[&rename, &done(1)], &[(1, Model, "accepted a SET of msiFpId, which msiFp has as GET")]);
    let both = invoke(1, 5, &format!("{UNIT} ac{{30{{{UNIT_ID} 020102}} 30{{{THRESHOLD} 020107}}}}"));
    let partly = |failed, set| format!("a3{{020101 020108 30{{a6{{a0{{0a0102 {failed}}} a1{{{set} 020107}}}}}}}}");
    turns(&[&both, &partly(UNIT_ID, THRESHOLD)], &[]);
    turns(&[&both, &partly(THRESHOLD, UNIT_ID)], &[(1, Model, "msiFpId")]);
    let foreign = result(1, 3, "a6{30{80{8837010711} 0101ff}}");
    turns(&[&invoke(1, 3, UNIT), &foreign], &[(1, Model, "revertive, which msiFp does not have")]);
    turns(&[&invoke(1, 9, UNIT), &done(1)], &[(1, Model, "DELETE of msiFp")]);
    turns(&[&invoke(1, 8, UNIT), &done(1)], &[(1, Model, "CREATE of msiFp")]);
    turns(&[&action(1, 6, 3, "a4{020101}")], &[(0, Model, "MODE CONFIRMED")]);
    let elsewhere = action(1, 7, 3, "a4{020101}").replace("8837010302", "8837010301");
    turns(&[&elsewhere, &done(1)], &[(1, Model, "which multiplexer does not have")]);
    turns(&["", &invoke(1, 0, &switched(2, 1))], &[(0, Model, "msiFp does not emit")]);
}

#[test]
fn answers_must_fit_their_requests() {
    turns(&["", &done(7)], &[(0, Protocol, "a reply to no request")]);
    turns(&[&get(1), &got(1, 7), "", &got(1, 7)], &[(2, Protocol, "a reply to no request")]);
    turns(&[&set(1, 7).replace("02{05}", "02{04}"), &done(1)], &[(1, Protocol, "a reply to no request")]);
    turns(&["", &linked("a0", UNIT, 7)], &[(0, Protocol, "a reply to no request")]);
    turns(&[&get(1), "", &get(1), &got(1, 7), "", &got(1, 7)], &[(1, Protocol, "in use by the M-GET of frame 7")]);
    turns(&[&set(1, 7), &got(1, 7)], &[(1, Protocol, "a result of operation 3")]);
    turns(&[&set(1, 7), "a3{020101 020106 30{800101 0500}}"], &[(1, Protocol, "invalidAttributeValue")]);
    turns(&[&get(1), &linked("a2", UNIT, 7), "", &done(1)], &[(1, Protocol, "linked reply of this kind")]);
    turns(&[&get(1), &result(1, 3, UNIT)], &[(1, Protocol, "nor an error for degradeThreshold")]);
    let other = got(1, 7).replace("0703} 020101", "0703} 020102");
    turns(&[&get(1), &other], &[(1, Protocol, "/msiFpId=2, which the request does not select")]);
    turns(&[&get(1)], &[(0, Protocol, "unanswered at the release in frame 9")]);
}

#[test]
fn operations_belong_within_an_association() {
    let (greeting, exchange) = (greeting(), [apdu(MANAGER, &get(1)), apdu(AGENT, &got(1, 7))]);
    let unconfirmed = [apdu(MANAGER, &set(1, 7).replace("02{05}", "02{04}"))];
    for before in [2, 3] {
        let dialogue = [&greeting[..before], &unconfirmed, &greeting[before..]].concat();
        whole(&dialogue, &[(before as u64, Protocol, "an operation before the association")]);
    }
    whole(&[&associated(&exchange)[..], &unconfirmed].concat(), &[(8, Protocol, "after the association was released")]);
    whole(&[&greeting, &release()[..1], &unconfirmed].concat(), &[(5, Protocol, "asked for a release")]);
    whole(&[&greeting, &exchange[..1], &release()[..1], &exchange[1..], &release()[1..]].concat(), &[]);
    whole(&[&greeting, &exchange[..1], &[session(MANAGER, "19{110103}")], &exchange[1..]].concat(), &[]);
    whole(&[&greeting, &release()[1..]].concat(), &[(4, Protocol, "answers no FINISH")]);
    whole(&[&greeting, &greeting[3..]].concat(), &[(4, Protocol, "answers no CONNECT")]);
    let scoped = [apdu(MANAGER, &invoke(1, 3, &format!("{UNIT} a7{{020102}}"))), apdu(AGENT, &done(1))];
    whole(&[&greeting_with("08")[..], &scoped].concat(), &[(4, Protocol, "multipleObjectSelection")]);
    whole(&associated(&[session(AGENT, "01000100 61{30{020107 a0{0500}}}")]), &[(4, Protocol, "context 7")]);
}

#[test]
fn each_layer_that_does_not_decode_is_named_and_the_audit_goes_on() {
    for (broken, words) in [
        (raw(MANAGER, "474554202f"), "transport does not decode"),
        (raw(MANAGER, "03000007 023000"), "TPDU of type 30"),
        (session(MANAGER, "7700"), "session does not decode: an SPDU of type 77"),
        (session(MANAGER, "01000100 6105"), "presentation does not decode"),
        (apdu(MANAGER, "a9{020101}"), "ROSE does not decode"),
        (apdu(MANAGER, &invoke(9, 3, "80{8837010302}")), "`baseManagedObjectInstance` is missing"),
        (apdu(MANAGER, &invoke(9, 42, "")), "no operation 42"),
        (apdu(MANAGER, &invoke(9, 3, &format!("{UNIT} a7{{020107}}"))), "no such scope"),
    ] {
        let dialogue = associated(&[broken, apdu(MANAGER, &get(1)), apdu(AGENT, &got(1, 3))]);
        whole(&dialogue, &[(4, Encoding, words), (6, Value, "degradeThreshold")]);
    }
    turns(&[&get(1), "a3{020101 020163}"], &[(1, Encoding, "error 99")]);
    turns(&[&get(1), "a3{020101 020101}"], &[(1, Encoding, "lacks its parameter")]);
    turns(&[&get(1), &result(1, 3, "a6{0500}")], &[(1, Encoding, "the answer to the M-GET of frame 7")]);
    whole(&[greeting(), vec![raw(MANAGER, "03000020 02f080")]].concat(), &[(5, Encoding, "middle of a message")]);
}

#[test]
fn what_the_definitions_do_not_know_is_counted() {
    let strange = |text: String| text.replace("8837010707", "883709").replace("8837010302", "883708");
    let dialogue = associated(&[apdu(MANAGER, &strange(set(1, 99))), apdu(AGENT, &done(1))]);
    let (findings, summary) = audited(&pcap(&plain(&dialogue)));
    let unknown: Vec<_> = summary.unknown.iter().map(|own| (&*own.kind, &*own.id, own.frame, own.count)).collect();
    assert_eq!((findings, unknown), (vec![], vec![("class", "2.999.8", 7, 1), ("attribute", "2.999.9", 7, 1)]));
}

#[test]
fn another_protocol_on_the_same_layers_is_not_judged() {
    let mut dialogue = associated(&[apdu(MANAGER, "a0{020101 a4{}}"), apdu(AGENT, "a1{020101 a4{}}")]);
    let syntax = dialogue[2].octets.windows(4).position(|octets| octets == ber("59010104")).unwrap();
    dialogue[2].octets[syntax] = 0x28;
    let (findings, summary) = audited(&pcap(&plain(&dialogue)));
    assert_eq!((findings, summary.connections), (vec![], 0));
}
