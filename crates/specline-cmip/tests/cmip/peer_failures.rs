//! Peers that refuse, stop answering, close the connection or send malformed data.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;

use proptest::prelude::*;
use specline_cmip::replay::{Replay, to_agent, to_manager};
use specline_cmip::{Layer, MAX_MESSAGE, Manager, ManagerProfile};
use specline_element::{CmipError, Element, Response, Service};

use crate::peer::*;

/// The first error in a whole conversation with an agent that says this.
fn trouble(said: &[u8]) -> Option<String> {
    let mut agent = Replay::new(said, usize::MAX);
    let converse = |mut manager: Manager<_>| manager.submit(&set(locked())).and_then(|_| manager.close());
    Manager::over(&mut agent, &profile()).map_err(Into::into).and_then(converse).err().map(|error| error.message)
}

fn endless_message() -> Vec<u8> {
    [&bytes(&["0300ffff02f000"])[..], &[0; 0xFFFF - 7]].concat().repeat(MAX_MESSAGE / 0xFF00 + 1)
}

/// Presentation data whose length says 4 GB.
fn four_gigabytes() -> String {
    packet("01000100 6184ffffffff 3000")
}

#[test]
fn a_link_cut_at_any_byte_is_reported_in_both_roles() {
    let agent = bytes(&[CC, ACCEPT, RESULT, DISCONNECT]);
    for cut in 0..agent.len() {
        let layer = match cut {
            _ if cut < bytes(&[CC]).len() => "transport: no answer to the connection request",
            _ if cut < bytes(&[CC, ACCEPT]).len() => "session: no answer to the association request",
            _ => "TCP",
        };
        let message = trouble(&agent[..cut]).unwrap();
        assert!(message.starts_with(&format!("{layer}: the peer closed the connection")), "{cut}: {message}");
    }
    assert_eq!(trouble(&agent), None);
    let manager = bytes(&[CR, CONNECT, SET, FINISH]);
    for cut in 0..manager.len() {
        assert_eq!(to_agent(&manager[..cut], &policy(), |_| Puppet::default()).1.unwrap_err().layer, Layer::Tcp);
    }
}

#[test]
#[ignore = "slow"]
fn each_kind_of_trouble_is_named_with_its_layer() {
    let associated = |packets: &str| [CC, ACCEPT, packets].concat();
    for (said, message) in [
        (hex::encode("HTTP/1.1 400 Bad Request\r\n"), "transport: the peer sent something that is no RFC 1006 packet"),
        ("03000003".into(), "transport: the peer sent something that is no RFC 1006 packet"),
        ("0300000b06800001000001".into(), "transport: the peer refused the connection: it is congested"),
        ("030000090470000102".into(), "transport: the peer reports a protocol error: an invalid TPDU type"),
        ("0300000b06d00001000740".into(), "transport: the peer chose class 4"),
        (
            [CC, &packet("0c03320184")].concat(),
            "session: the peer refused the connection: it does not speak session version 2",
        ),
        ([CC, &packet("1903110105")].concat(), "session: the peer aborted"),
        ([CC, RESULT].concat(), "session: the peer sent data out of turn"),
        (
            [CC, &ACCEPT.replace("51013007800100810251013007", "51013007800102810251013007")].concat(),
            "presentation: the peer does not take CMIP",
        ),
        (associated(&packet("ff")), "session: the peer sent something unreadable"),
        (
            associated(&four_gigabytes()),
            "presentation: the peer sent something unreadable: at octet 0: the length is 4294967295",
        ),
        (associated(FINISH), "association: the peer released the association"),
        (associated(&data("0500")), "ROSE: the peer sent something unreadable"),
        (associated(&data("a406020101810101")), "ROSE: the peer rejected the request: unrecognizedOperation"),
        (associated(&data("a4050500800100")), "ROSE: the peer rejected the request: unrecognizedPDU"),
        (associated(&data("a306020101020163")), "CMIP: the peer answered with error 99"),
        (associated(&data("a20a020101 3005020105 0500")), "CMIP: the peer sent something unreadable"),
        (
            associated(&data("a20a020101 3005020103 3000")),
            "CMIP: operation 5 was answered with a result of operation 3",
        ),
        (associated(&hex::encode(endless_message())), "transport: a message goes on past the limit of 16 MiB"),
    ] {
        let found = trouble(&bytes(&[&said])).unwrap();
        assert!(found.starts_with(message), "{found}");
    }
}

#[test]
fn a_refusal_is_laid_to_the_lowest_layer_that_gives_a_reason() {
    let verdicts = |cmip: &str| nest("a5", &format!("3003800100 3003 8001{cmip} 3003800100"));
    let rejection = nest("61", "a106060459000002 a203020101 a305a103020102");
    let user_data = nest("61", &nest("30", &format!("020101{}", nest("a0", &rejection))));
    for (reason, parts, message) in [
        ("02", [verdicts("00"), user_data.clone()].concat(), "association: the peer rejected the association"),
        ("02", [verdicts("02"), user_data.clone()].concat(), "presentation: the peer does not take CMIP"),
        ("02", verdicts("01"), "presentation: the peer does not take CMIP"),
        ("02", format!("8a0103{user_data}"), "presentation: the peer refused the connection: it does not know"),
        ("81", user_data.clone(), "session: the peer refused the connection: it does not know"),
    ] {
        let refuse = packet(&nest("0c", &nest("32", &format!("{reason}{}", nest("30", &parts)))));
        let said = trouble(&bytes(&[CC, &refuse])).unwrap();
        assert!(said.starts_with(message), "{said}");
    }
}

#[test]
fn a_refused_connection_and_a_silent_peer_are_reported() {
    let hasty = ManagerProfile { timeout: Duration::from_millis(50), ..profile() };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let failure = Manager::connect(&address, &hasty, None).err().unwrap();
    assert_eq!(failure.to_string(), "transport: no connection confirm within 50ms");

    // The near end of a live connection is a port of our own on which nothing listens.
    let held = TcpStream::connect(&address).unwrap();
    let failure = Manager::connect(&held.local_addr().unwrap().to_string(), &profile(), None).err().unwrap();
    assert!(failure.layer == Layer::Tcp && failure.message.contains("refused"), "{failure}");
}

#[test]
fn an_association_outlives_silence_a_late_reply_and_a_reject() {
    let served = Served::new(policy());
    let mut manager = served.connect(&ManagerProfile { timeout: Duration::from_secs(1), ..profile() }).unwrap();
    for (response, message) in [
        (Response::Silence, "CMIP: no reply within 1s"),
        (Response::Replies(vec![reply(7)], Duration::from_millis(1500)), "CMIP: no reply within 1s"),
        (Response::Reject, "ROSE: the peer rejected the request: resourceLimitation"),
    ] {
        served.puppet.will(response);
        assert_eq!(manager.submit(&set(locked())).unwrap_err().message, message);
    }
    served.puppet.will(Response::Replies(vec![reply(1)], Duration::from_millis(600)));
    assert_eq!(manager.submit(&set(locked())), Ok(vec![reply(1)]));
}

#[test]
fn a_mistyped_argument_is_a_refusal_only_where_the_request_has_a_value() {
    let said = bytes(&[CC, ACCEPT, &data("a406020101810102")]);
    let answer = |request| Manager::over(&mut Replay::new(&said, usize::MAX), &profile()).unwrap().submit(&request);
    assert_eq!(answer(set(locked())).unwrap()[0].refusal, Some(CmipError::MistypedArgument.into()));
    assert_eq!(
        answer(request(Service::Get(None))).unwrap_err().message,
        "ROSE: the peer rejected the request: mistypedArgument"
    );
}

#[test]
fn an_abort_or_a_crash_ends_the_association() {
    let served = Served::new(policy());
    for (response, message) in
        [(Response::Abort, "association: the peer aborted"), (Response::Crash, "TCP: the peer closed")]
    {
        let mut manager = served.connect(&profile()).unwrap();
        served.puppet.will(response);
        assert!(manager.submit(&set(locked())).unwrap_err().message.starts_with(message));
        assert!(!manager.is_associated());
    }
}

#[test]
fn the_server_goes_on_serving_the_others() {
    let served = Served::new(policy());
    let mut manager = served.connect(&profile()).unwrap();
    let mut stalled = TcpStream::connect(served.address).unwrap();
    stalled.write_all(&bytes(&[CR, &CONNECT[..40]])).unwrap();
    let associated = |rest: Vec<u8>| [bytes(&[CR, CONNECT]), rest].concat();
    for (said, layer) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), Layer::Transport),
        (bytes(&[CR, &CONNECT[..100]]), Layer::Tcp),
        (associated(bytes(&[&four_gigabytes()])), Layer::Presentation),
        (associated(bytes(&[ABORT])), Layer::Association),
        (associated(endless_message()), Layer::Transport),
    ] {
        let mut rogue = TcpStream::connect(served.address).unwrap();
        // The server may hang up before all is said.
        let _ = rogue
            .write_all(&said)
            .and_then(|()| rogue.shutdown(Shutdown::Write))
            .and_then(|()| rogue.read_to_end(&mut vec![]));
        assert_eq!(served.failures.recv().unwrap().layer, layer);
        assert_eq!(manager.submit(&set(locked())), Ok(vec![reply(1)]));
    }
}

proptest! {
    #[test]
    fn damage_never_panics_and_never_invents_a_request(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6)) {
        let damaged = |mut octets: Vec<u8>| {
            for (index, octet) in &edits { *index.get_mut(&mut octets) = *octet; }
            octets
        };
        let outcomes = to_manager(&damaged(bytes(&[CC, ACCEPT, RESULT, DISCONNECT]))).unwrap_or_default();
        prop_assert!(outcomes.iter().flatten().count() <= 1);
        let puppet = Puppet::default();
        let _ = to_agent(&damaged(bytes(&[CR, CONNECT, SET, FINISH])), &policy(), |_| puppet.clone());
        prop_assert!(puppet.requests().len() <= 1);
    }
}
