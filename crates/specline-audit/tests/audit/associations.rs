//! An association that fails is a finding.

use specline_audit::AuditFindingKind;

use crate::dialogue::*;
use crate::network::{pcap, plain};

/// The one finding for the first messages of the usual greeting, then this answer.
#[track_caller]
fn failure(greeted: usize, answer: &[Said]) -> String {
    let (findings, _) = audited(&pcap(&plain(&[&greeting()[..greeted], answer].concat())));
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    assert_eq!(finding.kind, AuditFindingKind::Association);
    finding.message.strip_prefix("the association failed: ").unwrap().to_owned()
}

#[test]
fn each_layer_is_named_when_it_refuses() {
    let rejection = "61{30{020101 a0{61{a1{06{59000002}} a2{020101} a3{a1{02010d}}}}}}";
    for (greeted, answer, expected) in [
        (1, raw(AGENT, "0300000b 06800001000002"), "transport: the peer refused the connection: nothing is attached"),
        (3, session(AGENT, "0c{32{81}}"), "session: the peer refused the connection: it does not know"),
        (3, session(AGENT, "0c{32{02 30{8a0103}}}"), "presentation: the peer refused the connection"),
        (3, session(AGENT, "0c{32{02 30{a5{30{800100} 30{800102}}}}}"), "presentation: the peer does not take CMIP"),
        (3, session(AGENT, &format!("0c{{32{{02 30{{{rejection}}}}}}}")), "association: the peer rejected"),
        (3, session(AGENT, "19{110105}"), "session: the peer aborted"),
    ] {
        let message = failure(greeted, &[answer]);
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn a_connection_that_ends_in_place_of_an_answer_is_a_failure_too() {
    assert_eq!(failure(1, &[]), "transport: no answer to the connection request: the connection was closed");
    assert_eq!(failure(3, &[]), "session: no answer to the association request: the connection was closed");
}

#[test]
fn a_capture_that_ends_before_the_answer_shows_no_failure() {
    let mut packets = plain(&greeting()[..3]);
    packets.truncate(packets.iter().position(|packet| packet.is_fin).unwrap());
    assert_eq!(audited(&pcap(&packets)).0, []);
}
