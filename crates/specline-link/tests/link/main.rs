//! The link against scripted adapters, over each kind of channel.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use specline_asn1::{Oid, Origin};
use specline_element::{
    CmipError, Element, Modification, ModifyOperator, Naming, Request, Scope, Service, object_class,
};
use specline_gdmo::{Definitions, Model, ObjectName, Rdn};
use specline_link::{AdapterAddress, AdapterLink};
use specline_source::SourceFile;

const DEFINITIONS: &str = "
Kinds DEFINITIONS IMPLICIT TAGS ::= BEGIN
IMPORTS ObjectInstance, Attribute FROM CMIP-1;
All ::= SEQUENCE { flag BOOLEAN, none NULL, big INTEGER, mode ENUMERATED { on, off }, gain REAL, mask BIT STRING,
    fixed [0] BIT STRING (SIZE (4)), key OCTET STRING, id OBJECT IDENTIFIER, text UTF8String, peer ObjectInstance,
    inside OCTET STRING (CONTAINING BOOLEAN), typed SET OF Attribute, spare [1] INTEGER OPTIONAL }
END
all ATTRIBUTE WITH ATTRIBUTE SYNTAX Kinds.All; REGISTERED AS { 2 999 1 };";

static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| {
    let mut definitions = Definitions::default();
    definitions.add(SourceFile::new("kinds.gdmo", DEFINITIONS), Origin::Folder);
    Arc::new(definitions.resolve())
});

const PATIENT: Duration = Duration::from_secs(60);
const LOCK: &str = r#"{"id":1,"op":"set","class":"system","at":"/systemId=1","name":"administrativeState","value":"locked","ber":"0a0100"}"#;

fn state() -> Oid {
    Oid::new([2, 9, 3, 2, 7, 31])
}

fn request(service: Service) -> Request {
    let name = ObjectName(vec![Rdn { attribute: Oid::new([2, 9, 3, 2, 7, 4]), value: vec![2, 1, 1] }]);
    Request::to(Oid::new([2, 9, 3, 2, 3, 13]), name, service)
}

fn set(attribute: Oid, value: Vec<u8>) -> Request {
    request(Service::Set(vec![Modification { operator: ModifyOperator::Replace, attribute, value: Some(value) }]))
}

fn lock() -> Request {
    set(state(), vec![0x0A, 1, 0])
}

/// Writes one of `answers` after each line that it reads, and gives those lines.
fn play(mut stream: impl Read + Write, answers: &[String]) -> Vec<String> {
    let mut reader = BufReader::new(&mut stream);
    let exchange = |answer: &String| {
        let mut line = String::new();
        reader.read_line(&mut line).unwrap();
        let _ = writeln!(reader.get_mut(), "{answer}");
        line.trim_end().to_owned()
    };
    answers.iter().map(exchange).collect()
}

fn over_tcp(answers: &[&str], timeout: Duration) -> (AdapterLink, JoinHandle<Vec<String>>) {
    let (listener, answers) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), answers.iter().map(|&line| line.into()).collect::<Vec<_>>());
    let address = AdapterAddress::Tcp(listener.local_addr().unwrap().to_string());
    let adapter = thread::spawn(move || play(listener.accept().unwrap().0, &answers));
    (AdapterLink::open(Arc::clone(&MODEL), &address, timeout).unwrap(), adapter)
}

fn succeeds(address: AdapterAddress) -> bool {
    AdapterLink::open(Arc::clone(&MODEL), &address, PATIENT).unwrap().submit(&lock()).unwrap()[0].refusal.is_none()
}

#[test]
fn a_trigger_crosses_udp() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = AdapterAddress::Udp(socket.local_addr().unwrap().to_string());
    let adapter = thread::spawn(move || {
        let mut buffer = [0; 1000];
        let (count, peer) = socket.recv_from(&mut buffer).unwrap();
        socket.send_to(br#"{"id":1}"#, peer).unwrap();
        String::from_utf8_lossy(&buffer[..count]).into_owned()
    });
    assert!(succeeds(address));
    assert_eq!(adapter.join().unwrap().trim_end(), LOCK);
}

#[test]
#[cfg(unix)]
fn a_trigger_crosses_a_unix_socket_and_a_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let listener = std::os::unix::net::UnixListener::bind(folder.path().join("s")).unwrap();
    let adapter = thread::spawn(move || play(listener.accept().unwrap().0, &[r#"{"id":1}"#.into()]));
    assert!(succeeds(AdapterAddress::Unix(folder.path().join("s"))));
    assert_eq!(adapter.join().unwrap(), [LOCK]);

    let words = ["sh", "-c", r#"head -n 1 > heard; echo '{"id":1}'"#].map(String::from).into();
    assert!(succeeds(AdapterAddress::Command { words, folder: folder.path().into() }));
    assert_eq!(std::fs::read_to_string(folder.path().join("heard")).unwrap().trim_end(), LOCK);
}

#[test]
fn every_kind_of_value_is_read_as_it_is_written() {
    let peer = r#"{"distinguishedName":[[{"type":"2.9.3.2.7.4","value":{"number":1}}]]}"#;
    let json = format!(
        r#"{{"flag":true,"none":null,"big":1361129467683753853853498429727072845824,"mode":"off","gain":-1.5,"mask":{{"value":"A0","length":3}},"fixed":"50","key":"00FF","id":"2.999.1","text":"é","peer":{peer},"inside":{{"containing":true}},"typed":[{{"attributeId":{{"globalForm":"2.9.3.2.7.31"}},"attributeValue":"locked"}}]}}"#
    );
    let answer = format!(r#"{{"id":1,"value":{}}}"#, json.replace(peer, r#""/systemId=1""#));
    let (mut link, adapter) = over_tcp(&[&answer, r#"{"id":2}"#], PATIENT);
    let all = Oid::new([2, 999, 1]);
    let read = link.submit(&request(Service::Get(Some(vec![all.clone()])))).unwrap().remove(0).attributes.remove(0);
    link.submit(&set(all, read.value)).unwrap();
    let sent = adapter.join().unwrap().remove(1);
    assert!(sent.contains(&json), "{sent}");
}

#[test]
fn errors_objects_names_and_events_come_back() {
    let answers = [
        r#"{"id":1,"error":"invalidAttributeValue"}"#,
        r#"{"id":2,"objects":[{"class":"system","at":"/systemId=1","attributes":{"usageState":"idle"}},{"class":"system","at":"/systemId=2"}]}"#,
        concat!(
            r#"{"event":"objectCreation","class":"system","at":"/systemId=1","value":{}}"#,
            "\n\n",
            r#"{"id":3,"at":"/systemId=1"}"#
        ),
    ];
    let (mut link, adapter) = over_tcp(&answers, PATIENT);
    let refusal = link.submit(&lock()).unwrap().remove(0).refusal.unwrap();
    assert_eq!(
        (refusal.error, refusal.attributes),
        (CmipError::SetListError, vec![(state(), CmipError::InvalidAttributeValue)])
    );
    let objects = link
        .submit(&Request { scope: Scope::WholeSubtree, ..request(Service::Get(Some(vec![object_class()]))) })
        .unwrap();
    assert_eq!((objects.len(), objects[0].attributes.len()), (1, 1));
    let created = link
        .submit(&request(Service::Create { naming: Naming::Automatic, attributes: vec![], reference: None }))
        .unwrap();
    assert_eq!(created[0].name, Some(lock().name));
    assert_eq!(link.next_event(Duration::ZERO).unwrap().unwrap().information, Some(vec![0x30, 0]));
    assert_eq!(
        adapter.join().unwrap()[1..],
        [r#"{"id":2,"op":"walk","at":"/systemId=1"}"#, r#"{"id":3,"op":"create","class":"system","value":{}}"#]
    );
}

#[test]
fn a_late_answer_is_not_credited_to_the_next_request() {
    let (mut link, _) = over_tcp(&["", "{\"id\":1,\"error\":\"accessDenied\"}\n{\"id\":2}"], Duration::from_secs(1));
    assert_eq!(link.submit(&lock()).unwrap_err().message, "the adapter gave no reply within 1s");
    assert_eq!(link.submit(&lock()).unwrap()[0].refusal, None);
    assert!(link.submit(&lock()).unwrap_err().message.contains("is lost") && !link.is_open());
}

#[test]
fn a_mistaken_adapter_is_told_what_is_wrong() {
    for (answer, words) in [
        ("Traceback (most recent call last):", "expected value"),
        ("{}", "neither `id` nor `event`"),
        (r#"{"id":1,"error":"oops"}"#, "`oops` is neither"),
        (r#"{"id":1,"value":"ajar"}"#, r#""ajar" is not a value of AdministrativeState"#),
        (r#"{"event":"stateChange"}"#, "`class` or `at` is missing"),
        (&"x".repeat(17 << 20), "past the limit of 16 MiB"),
    ] {
        let message = over_tcp(&[answer], PATIENT).0.submit(&lock()).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn events_that_find_no_room_or_cannot_be_read_are_counted() {
    let event = |at: &str| format!(r#"{{"event":"stateChange","class":"system","at":"{at}"}}"#) + "\n";
    let burst = event("/systemId=1").repeat(10_003) + r#"{"id":1}"#;
    let (mut link, _adapter) = over_tcp(&[&burst, &(event("nowhere") + r#"{"id":2}"#)], PATIENT);
    link.submit(&lock()).unwrap();
    assert_eq!(link.dropped_events(), 3);
    assert!(link.submit(&lock()).is_err());
    assert_eq!(link.dropped_events(), 4);
}
