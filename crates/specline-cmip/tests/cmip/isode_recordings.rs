//! What the ISODE stack was recorded to send, in both roles.

use std::path::Path;
use std::time::Duration;

use etherparse::{SlicedPacket, TransportSlice};
use pcap_parser::parse_pcap;
use specline_cmip::replay::{Replay, to_agent};
use specline_cmip::{Manager, Policy};
use specline_element::{CmipError, Element, Naming, Request, Scope, Service};

use crate::peer::*;

/// All that one side sent.
fn recorded(file: &str, is_agent: bool) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/captures").join(file);
    let file = std::fs::read(path).unwrap();
    let (_, capture) = parse_pcap(&file).unwrap();
    let mut said = vec![];
    for packet in capture.blocks {
        if let Some(TransportSlice::Tcp(segment)) = SlicedPacket::from_ip(packet.data).unwrap().transport
            && (segment.source_port() == 102) == is_agent
        {
            said.extend(segment.payload());
        }
    }
    said
}

fn requests() -> [Request; 7] {
    let get = request(Service::Get(Some(vec![oid("2.9.3.2.7.31"), oid("2.9.3.2.7.35")])));
    let filter = Some(bytes(&["a91ba80ca00a8005590302071f0a0100ab0ba809a40780055903020723"]));
    let unlocked = specline_element::AttributeValue { value: vec![0x0A, 1, 1], ..locked() };
    [
        set(locked()),
        request(Service::Action { action: oid("2.999.9.1"), information: Some(bytes(&["3003020105"])) }),
        Request { name: name(99), ..get.clone() },
        Request { scope: Scope::WholeSubtree, filter, ..get },
        request(Service::Create { naming: Naming::Superior, attributes: vec![unlocked], reference: None }),
        Request { name: name(7), ..request(Service::Delete) },
        set(text(&[b'x'; 5000])),
    ]
}

#[test]
#[ignore = "needs ../shared"]
fn the_agent_understands_isode_as_a_manager() {
    let puppet = Puppet::default();
    let (said, ending) = to_agent(&recorded("isode-as-manager.pcap", false), &Policy::default(), |_| puppet.clone());
    assert_eq!(ending, Ok(()));
    assert_eq!(puppet.requests(), [&requests()[..], &[set(locked())]].concat());
    // ISODE numbers CMIP 1 and ACSE 3. Operation 42 is rejected, and the release is granted.
    let said = hex::encode(said);
    assert!(said.ends_with(
        "020101a008a406020109810101 0300001902f0800a10c10e610c300a020103a0056303800100".replace(' ', "").as_str()
    ));
}

#[test]
#[ignore = "needs ../shared"]
fn the_manager_understands_isode_as_an_agent() {
    let said = recorded("isode-as-agent.pcap", true);
    let mut agent = Replay::new(&said, usize::MAX);
    let mut manager = Manager::over(&mut agent, &profile()).unwrap();
    let [set, action, missed, scoped, create, delete, long] = requests();
    assert_eq!(manager.submit(&set), Ok(vec![reply(1)]));
    assert_eq!(manager.submit(&action).unwrap()[0].action_reply, Some(bytes(&["30030a0100"])));
    assert_eq!(manager.submit(&missed).unwrap()[0].refusal, Some(CmipError::NoSuchObjectInstance.into()));
    assert_eq!(manager.submit(&scoped), Ok(vec![reply(1), reply(2)]));
    assert_eq!(manager.next_event(Duration::ZERO), Ok(Some(state_change())));
    assert_eq!(manager.submit(&create), Ok(vec![reply(7)]));
    assert_eq!(manager.submit(&delete).unwrap()[0].name, Some(name(7)));
    // Here the recorded manager sent a CANCEL-GET, and after the long SET an operation that does not exist.
    assert_eq!(manager.submit(&set).unwrap()[0].refusal, Some(CmipError::NoSuchInvokeId.into()));
    assert_eq!(manager.submit(&long).unwrap()[0].refusal, Some(CmipError::AccessDenied.into()));
    assert!(manager.submit(&set).unwrap_err().message.ends_with("unrecognizedOperation"));
    assert_eq!(manager.next_event(Duration::from_secs(1)), Ok(Some(state_change())));
    assert_eq!(manager.close(), Ok(()));
}
