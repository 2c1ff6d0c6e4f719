//! Fixed packets, and the other encodings that BER and RFC 1006 allow for them.

use std::time::Duration;

use specline_asn1::{Real, Strictness, Value, ber};
use specline_cmip::replay::{Replay, to_agent};
use specline_cmip::{Manager, Units};
use specline_element::{CmipError, Element, Reply, Response, Service};
use specline_gdmo::Definitions;

use crate::peer::*;

/// The request in `SET`, whose operator is the default and so is left out.
const BARE_SET: &str = "a13d020101020105303580055903020304a21e310e300c0605590302070419036e6531310c300a06055903020701020101ac0c300a8005590302071f0a0100";
const HEAD: &str = "80055903020304a21e310e300c0605590302070419036e6531310c300a06055903020701020101";

/// What a manager makes of these packets in answer to a SET.
fn answer(packets: &str) -> Result<Reply, String> {
    let said = bytes(&[CC, ACCEPT, packets]);
    let mut agent = Replay::new(&said, usize::MAX);
    let outcome = Manager::over(&mut agent, &profile()).unwrap().submit(&set(locked()));
    outcome.map(|mut replies| replies.remove(0)).map_err(|error| error.message)
}

fn set_result(contents: &str) -> String {
    data(&nest("a2", &format!("020101{}", nest("30", &format!("020105{}", nest("30", contents))))))
}

/// What an agent says to these packets, once associated.
fn agent_says(puppet: &Puppet, packets: &str) -> String {
    let (said, _) = to_agent(&bytes(&[CR, CONNECT, packets]), &policy(), |_| puppet.clone());
    hex::encode(said)[CC.len() + ACCEPT.len()..].to_owned()
}

#[test]
fn the_manager_sends_and_understands_the_vectors_however_tcp_cuts_them() {
    let said = bytes(&[CC, ACCEPT, RESULT, DISCONNECT]);
    for piece in 1..=said.len() {
        let mut agent = Replay::new(&said, piece);
        let mut manager = Manager::over(&mut agent, &profile()).unwrap();
        assert_eq!((manager.terms().version, manager.terms().units), (2, Units::USUAL));
        assert_eq!(manager.submit(&set(locked())), Ok(vec![reply(1)]));
        assert_eq!(manager.close(), Ok(()));
        drop(manager);
        assert_eq!(hex::encode(agent.heard), [CR, CONNECT, &data(BARE_SET), FINISH].concat());
    }
}

#[test]
fn the_agent_sends_and_understands_the_vectors() {
    let (puppet, mut title) = (Puppet::default(), None);
    let (said, ending) = to_agent(&bytes(&[CR, CONNECT, SET, FINISH]), &policy(), |given| {
        title = given;
        puppet.clone()
    });
    assert_eq!((ending, puppet.requests(), title), (Ok(()), vec![set(locked())], Some(bytes(&["060488370202"]))));
    // Each side picks its own transport reference, and the time in a result is optional.
    let result = set_result(&format!("{HEAD}a60c300a8005590302071f0a0100"));
    assert_eq!(hex::encode(said), [&CC.replace("00010007", "00010001"), ACCEPT, &result, DISCONNECT].concat());
}

#[test]
fn an_abort_is_sent_and_understood() {
    let said = bytes(&[CC, ACCEPT]);
    let mut agent = Replay::new(&said, usize::MAX);
    drop(Manager::over(&mut agent, &profile()));
    assert_eq!(hex::encode(agent.heard), [CR, CONNECT, ABORT].concat());
    assert_eq!(answer(ABORT).unwrap_err(), "association: the peer aborted the association");
    let (_, ending) = to_agent(&bytes(&[CR, CONNECT, ABORT]), &policy(), |_| Puppet::default());
    assert_eq!(ending.unwrap_err().message, "the peer aborted the association");
}

#[test]
fn a_connection_request_may_propose_any_size_or_none() {
    for (request, size) in [
        ("0300000e09e00000000100c0010d", 8192),
        ("0300000b06e00000000100", 128),
        ("0300000e09e00000000100c00110", 8192),
    ] {
        let puppet = Puppet::default();
        puppet.will_reply(vec![Reply { attributes: vec![text(&[b'x'; 9000])], ..reply(1) }]);
        let (said, _) = to_agent(&bytes(&[request, CONNECT, SET]), &Default::default(), |_| puppet);
        assert_eq!(1 << said[13], size);
        assert_eq!(longest_tpdu(&said), size);
    }
}

#[test]
fn a_connection_confirm_may_state_no_size() {
    let said = bytes(&["0300000b06d00001000700", ACCEPT, RESULT]);
    let mut agent = Replay::new(&said, usize::MAX);
    assert_eq!(Manager::over(&mut agent, &profile()).unwrap().submit(&set(text(&[b'x'; 500]))), Ok(vec![reply(1)]));
    assert_eq!(longest_tpdu(&agent.heard), 128);
    let puppet = Puppet::default();
    let _ = to_agent(&agent.heard, &policy(), |_| puppet.clone());
    assert_eq!(puppet.requests(), [set(text(&[b'x'; 500]))]);
}

fn longest_tpdu(mut stream: &[u8]) -> usize {
    let lengths = std::iter::from_fn(|| {
        let length = usize::from(u16::from_be_bytes([*stream.get(2)?, stream[3]]));
        stream = &stream[length..];
        Some(length - 4)
    });
    lengths.max().unwrap()
}

#[test]
fn any_ber_is_read_in_a_reply() {
    let attributes = "a60c300a8005590302071f0a0100";
    let time = |text: &str| nest("85", &hex::encode(text));
    let plain =
        nest("a2", &format!("020101{}", nest("30", &format!("020105{}", nest("30", &format!("{HEAD}{attributes}"))))));
    let indefinite =
        format!("a280 020101 3080 020105 3080 {HEAD} a680 30820 00a 8005590302071f0a0100 0000 0000 0000 0000");
    for (form, packets) in [
        ("indefinite, definite and padded lengths", data(&indefinite)),
        ("a later version's component", set_result(&format!("{HEAD}{attributes}9f630100"))),
        ("a time of all zeros", set_result(&format!("{HEAD}{}{attributes}", time("00000000000000.0Z")))),
        ("a doubled ending", set_result(&format!("{HEAD}{}{attributes}", time("20260102030405.0Z.0Z")))),
        ("a constructed time", set_result(&format!("{HEAD}a580040132040130 0000{attributes}"))),
        (
            "a segmented string in the name",
            set_result(&format!(
                "{}{attributes}",
                HEAD.replace("a21e310e300c", "a22231123010").replace("19036e6531", "3907 04016e 04026531")
            )),
        ),
        (
            "octet-aligned data",
            packet(&format!("01000100{}", nest("61", &nest("30", &format!("06025101020103{}", nest("81", &plain)))))),
        ),
        (
            "a long session length",
            packet(&format!("01ff00000100{}", nest("61", &nest("30", &format!("020103{}", nest("a0", &plain)))))),
        ),
    ] {
        assert_eq!(answer(&packets), Ok(reply(1)), "{form}");
    }
}

#[test]
fn values_reach_the_decoder_as_they_came_and_the_association_outlives_a_bad_one() {
    let model = Definitions::default().resolve();
    let received = |keyword, value: &str| {
        let said =
            bytes(&[CC, ACCEPT, &set_result(&nest("a6", &nest("30", &format!("8003883701{value}")))), DISCONNECT]);
        let mut agent = Replay::new(&said, usize::MAX);
        let mut manager = Manager::over(&mut agent, &profile()).unwrap();
        let octets = manager.submit(&set(locked())).unwrap().remove(0).attributes.remove(0).value;
        assert_eq!((&octets, manager.close()), (&bytes(&[value]), Ok(())));
        let ty = model.schema.built_in(keyword).unwrap();
        let value = ber::decode(&model.schema, ty, &octets).unwrap();
        model.schema.conform(ty, &value, Strictness::Received).map(|()| value).map_err(|violation| violation.message)
    };
    let real = |mantissa: i32, base, exponent| Ok(Value::Real(Real::new(mantissa.into(), base, exponent).unwrap()));
    assert_eq!(received("REAL", "0903 80ff03"), real(3, 2, -1));
    assert_eq!(received("REAL", "0903 900103"), real(3, 2, 3));
    assert_eq!(received("REAL", "0903 e0ff03"), real(-3, 2, -4));
    assert_eq!(received("REAL", "0904 02312e35"), real(15, 10, -1));
    assert_eq!(received("REAL", "0901 43"), Ok(Value::Real(Real::MinusZero)));
    assert_eq!(received("OCTET STRING", "2480 040101 2403040102 0000"), Ok(Value::Octets(vec![1, 2])));
    for time in ["00000000000000.0Z", "20260102030405.0Z.0Z"] {
        assert!(received("GeneralizedTime", &nest("18", &hex::encode(time))).unwrap_err().contains(time));
    }
}

#[test]
fn an_optional_open_type_may_be_absent_before_the_end_of_contents() {
    let puppet = Puppet::default();
    agent_says(
        &puppet,
        &data(&nest("a1", &format!("020101020105{}", nest("30", &format!("{HEAD}ac80 3080 820103 800100 0000 0000"))))),
    );
    let Service::Set(changes) = puppet.requests().remove(0).service else { panic!("not a SET") };
    assert_eq!((&changes[0].attribute, &changes[0].value), (&oid("0.0"), &None));
}

#[test]
fn a_status_that_a_later_version_added_is_still_a_refusal() {
    let parameter = nest("30", &nest("a6", &nest("a0", "0a0163 8005590302071f")));
    let refusal = answer(&data(&nest("a3", &format!("020101 020108 {parameter}")))).unwrap().refusal.unwrap();
    assert_eq!(refusal.attributes, [(locked().attribute, CmipError::SetListError)]);
}

#[test]
fn several_apdus_may_share_a_message() {
    let event = nest("a1", &format!("020109020100{}", nest("30", &format!("{HEAD}86055903020a0e"))));
    let value = |apdu: &str| nest("30", &format!("020103{}", nest("a0", apdu)));
    let said =
        bytes(&[CC, ACCEPT, &packet(&format!("01000100{}", nest("61", &(value(&event) + &value("a203020101")))))]);
    let mut agent = Replay::new(&said, usize::MAX);
    let mut manager = Manager::over(&mut agent, &profile()).unwrap();
    assert_eq!(manager.submit(&set(locked())), Ok(vec![Reply::default()]));
    assert_eq!(manager.next_event(Duration::ZERO).unwrap().unwrap().event_type, state_change().event_type);
}

#[test]
fn a_late_reply_is_not_credited_to_the_next_request() {
    let late = [
        data("a306020101020102"),
        data(&nest("a1", &format!("020107800101020102{}", nest("a2", HEAD)))),
        data("a406020101810103"),
    ];
    let said = bytes(&[CC, ACCEPT, RESULT, &late.concat(), &RESULT.replace("a252020101", "a252020102")]);
    let mut agent = Replay::new(&said, usize::MAX);
    let mut manager = Manager::over(&mut agent, &profile()).unwrap();
    assert_eq!([(); 2].map(|()| manager.submit(&set(locked()))), [Ok(vec![reply(1)]), Ok(vec![reply(1)])]);
}

#[test]
fn the_agent_refuses_what_it_cannot_do() {
    let invoke = |operation: &str, rest: &str| {
        nest("a1", &format!("020101 0201{operation}{}", nest("30", &format!("{HEAD}{rest}"))))
    };
    let error = |error: CmipError, parameter: &str| nest("a3", &format!("020101 0201{:02x}{parameter}", error as u8));
    for (apdu, answer) in [
        ("0500".into(), "a4050500800102".into()),
        (invoke("2a", ""), "a406020101810101".into()),
        (invoke("05", ""), "a406020101810102".into()),
        (invoke("03", "a703020107"), error(CmipError::InvalidScope, "020107")),
        (invoke("09", "860101a703020102"), error(CmipError::SyncNotSupported, "0a0101")),
        (invoke("05", "ac08 3006820109800100"), error(CmipError::SetListError, "300d a60b a009 0a0119 820109 800100")),
        ("a109020101 02010a020104".into(), error(CmipError::NoSuchInvokeId, "020104")),
    ] {
        assert_eq!(bytes(&[&agent_says(&Puppet::default(), &data(&apdu))]), bytes(&[&data(&answer)]), "{apdu}");
    }
    for unanswered in ["a4020500".into(), "a203020101".into(), invoke("04", "ac00")] {
        assert_eq!(agent_says(&Puppet::default(), &data(&unanswered)), "");
    }
}

#[test]
fn a_get_that_is_held_back_can_be_cancelled() {
    let puppet = Puppet::default();
    puppet.will(Response::Replies(vec![reply(1)], Duration::from_secs(3600)));
    let get = data(&nest("a1", &format!("020101020103{}", nest("30", HEAD))));
    let answers = [data("a406020101810100"), data("a306020101020117"), data("a203020102")];
    assert_eq!(agent_says(&puppet, &[&*get, &get, &data("a109020102 02010a020101")].concat()), answers.concat());
}

#[test]
fn a_create_reaches_the_element_with_its_reference_object() {
    let puppet = Puppet::default();
    let argument = nest("30", &format!("80055903020304{}", nest("a6", &HEAD[14..])));
    agent_says(&puppet, &data(&nest("a1", &format!("020101020108{argument}"))));
    let Service::Create { reference, .. } = puppet.requests().remove(0).service else { panic!("not a CREATE") };
    assert_eq!(reference, Some(set(locked()).name));
}

#[test]
fn an_external_is_read_in_each_of_its_forms() {
    // A `CMIPUserInfo` that gives version 2 and the usual functional units.
    let info = "3008 80020640 810203e8";
    for (form, external) in [
        ("a context id", nest("28", &format!("020103 {}", nest("a0", info)))),
        ("a syntax and a context id", nest("28", &format!("06025101 020103 {}", nest("a0", info)))),
        ("octet-aligned, with no context id", nest("28", &format!("06025101 {}", nest("81", info)))),
        ("segmented, with indefinite lengths", format!("2880 020103 a180 {} 0000 0000", nest("04", info))),
    ] {
        let response = nest("61", &format!("a106060459000002 a203020100 a305a103020100 {}", nest("be", &external)));
        let user_data = nest("61", &nest("30", &format!("020101{}", nest("a0", &response))));
        let acceptance = nest("31", &format!("a003800101{}", nest("a2", &user_data)));
        // Below 128 octets, a session parameter has the same layout as a BER element.
        let said = bytes(&[CC, &packet(&nest("0e", &nest("c1", &acceptance)))]);
        let mut agent = Replay::new(&said, usize::MAX);
        let manager = Manager::over(&mut agent, &profile()).unwrap();
        assert_eq!((manager.terms().version, manager.terms().units), (2, Units::USUAL), "{form}");
    }
}
