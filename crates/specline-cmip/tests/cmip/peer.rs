//! Peers for the tests: fixed packets, and an agent that does as it is told.

use std::net::SocketAddr;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use specline_asn1::{Oid, Tag, ber};
use specline_cmip::{Endpoint, LayerFailure, Manager, ManagerProfile, Policy, Server, Stopper, Title};
use specline_element::{
    Agent, AttributeValue, Event, Modification, ModifyOperator, Reply, Request, Response, RigError, Service,
};
use specline_gdmo::{ObjectName, Rdn};

pub(crate) const CR: &str = "0300001611e00000000100c0010bc1020002c2020001";
pub(crate) const CC: &str = "0300001611d00001000700c0010bc1020002c2020001";
pub(crate) const CONNECT: &str = "030000ad02f0800da40506130100160102140200023302000234020001c18e31818ba003800101a28183810400000002820400000001a433300f020101060452010001300406025101300f020103060459010104300406025101300f0201050604590001013004060251016140303e020101a039603780020780a106060459000002a2050603883701a303020101a6050603883702a703020102be11280f020103a00a300880020640810203e8";
pub(crate) const ACCEPT: &str = "0300008902f0800e8005061301001601021402000234020001c16e316ca003800101a265830400000001a51b3007800100810251013007800100810251013007800100810251016140303e020101a039613780020780a106060459000002a203020100a305a103020100a4050603883701a503020101be11280f020103a00a300880020640810203e8";
pub(crate) const SET: &str = "0300005602f0800100010061493047020103a042a140020101020105303880055903020304a21e310e300c0605590302070419036e6531310c300a06055903020701020101ac0f300d8201008005590302071f0a0100";
pub(crate) const RESULT: &str = "0300006802f08001000100615b3059020103a054a252020101304d020105304880055903020304a21e310e300c0605590302070419036e6531310c300a06055903020701020101851132303236303130323033303430352e305aa60c300a8005590302071f0a0100";
pub(crate) const FINISH: &str = "0300001c02f0800913110101c10e610c300a020101a0056203800100";
pub(crate) const DISCONNECT: &str = "0300001902f0800a10c10e610c300a020101a0056303800100";
pub(crate) const ABORT: &str =
    "0300002c02f0801923110103c11ea01c611a3018020101a0136411800100be0c280a020103a0053003800100";

pub(crate) fn bytes(parts: &[&str]) -> Vec<u8> {
    hex::decode(parts.concat().replace(' ', "")).unwrap()
}

/// A constructed element with this identifier octet, in hexadecimal.
pub(crate) fn nest(identifier: &str, contents: &str) -> String {
    let (contents, mut out) = (bytes(&[contents]), bytes(&[identifier]));
    ber::write_length(contents.len(), &mut out);
    hex::encode([out, contents].concat())
}

/// The packet that carries a session PDU.
pub(crate) fn packet(spdu: &str) -> String {
    format!("0300{:04x}02f080{spdu}", bytes(&[spdu]).len() + 7)
}

/// The packet that carries a ROSE APDU.
pub(crate) fn data(apdu: &str) -> String {
    packet(&format!("01000100{}", nest("61", &nest("30", &format!("020103{}", nest("a0", apdu))))))
}

pub(crate) fn oid(dotted: &str) -> Oid {
    dotted.parse().unwrap()
}

/// The two ends as the fixed packets have them.
pub(crate) fn endpoint(number: u8) -> Endpoint {
    Endpoint {
        transport: vec![0, number],
        session: vec![0, number],
        presentation: vec![0, 0, 0, number],
        title: Some(Title::numeric(&Oid::new([2, 999, number.into()]), Some(number.into()))),
    }
}

pub(crate) fn profile() -> ManagerProfile {
    ManagerProfile { called: endpoint(1), calling: endpoint(2), ..ManagerProfile::default() }
}

pub(crate) fn policy() -> Policy {
    Policy { own: endpoint(1), ..Policy::default() }
}

/// `/systemId="ne1"/discriminatorId=number`
pub(crate) fn name(number: u8) -> ObjectName {
    let step = |attribute, value: &[u8]| Rdn { attribute: oid(attribute), value: value.to_vec() };
    ObjectName(vec![step("2.9.3.2.7.4", b"\x19\x03ne1"), step("2.9.3.2.7.1", &[2, 1, number])])
}

pub(crate) fn request(service: Service) -> Request {
    Request::to(oid("2.9.3.2.3.4"), name(1), service)
}

pub(crate) fn locked() -> AttributeValue {
    AttributeValue { attribute: oid("2.9.3.2.7.31"), value: vec![0x0A, 1, 0] }
}

pub(crate) fn set(held: AttributeValue) -> Request {
    request(Service::Set(vec![Modification {
        operator: ModifyOperator::Replace,
        attribute: held.attribute,
        value: Some(held.value),
    }]))
}

/// `additionalText`
pub(crate) fn text(contents: &[u8]) -> AttributeValue {
    let mut value = vec![];
    ber::write_element(Tag::universal(25), contents, &mut value);
    AttributeValue { attribute: oid("2.9.3.2.7.7"), value }
}

pub(crate) fn reply(number: u8) -> Reply {
    Reply { class: Some(oid("2.9.3.2.3.4")), name: Some(name(number)), attributes: vec![locked()], ..Reply::default() }
}

pub(crate) fn state_change() -> Event {
    let information = Some(bytes(&["30180a0101311330118005590302071fa1030a0101a2030a0100"]));
    Event { class: oid("2.9.3.2.3.4"), name: name(1), event_type: oid("2.9.3.2.10.14"), information }
}

/// An agent that notes each request and gives the responses that the test has queued. If there are none, it answers
/// with [`reply`].
#[derive(Clone, Default)]
pub(crate) struct Puppet(pub Arc<Mutex<Strings>>);

#[derive(Default)]
pub(crate) struct Strings {
    pub requests: Vec<Request>,
    pub responses: Vec<Response>,
    pub events: Vec<Event>,
}

impl Puppet {
    pub(crate) fn will(&self, response: Response) {
        self.0.lock().unwrap().responses.insert(0, response);
    }

    pub(crate) fn will_reply(&self, replies: Vec<Reply>) {
        self.will(Response::Replies(replies, Duration::ZERO));
    }

    pub(crate) fn emit(&self, event: Event) {
        self.0.lock().unwrap().events.push(event);
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.0.lock().unwrap().requests)
    }
}

impl Agent for Puppet {
    fn respond(&mut self, request: &Request) -> Response {
        let mut strings = self.0.lock().unwrap();
        strings.requests.push(request.clone());
        strings.responses.pop().unwrap_or_else(|| Response::Replies(vec![reply(1)], Duration::ZERO))
    }

    fn due_event(&mut self) -> Result<Option<Event>, RigError> {
        Ok(self.0.lock().unwrap().events.pop())
    }
}

/// A [`Puppet`] served on a loopback port.
pub(crate) struct Served {
    pub puppet: Puppet,
    pub address: SocketAddr,
    pub failures: Receiver<LayerFailure>,
    stopper: Stopper,
    thread: Option<JoinHandle<()>>,
}

impl Served {
    pub(crate) fn new(policy: Policy) -> Self {
        let (server, puppet, (report, failures)) =
            (Server::bind("127.0.0.1:0", policy).unwrap(), Puppet::default(), channel());
        let (address, stopper, shared) = (server.address(), server.stopper(), puppet.clone());
        let thread = thread::spawn(move || server.serve(|_| shared.clone(), |_, failure| drop(report.send(failure))));
        Self { puppet, address, failures, stopper, thread: Some(thread) }
    }

    pub(crate) fn connect(&self, profile: &ManagerProfile) -> Result<Manager, LayerFailure> {
        Manager::connect(&self.address.to_string(), profile, None)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.stopper.stop();
        self.thread.take().unwrap().join().unwrap();
    }
}
