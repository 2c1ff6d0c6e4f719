//! The simulated element, behind the socket that CmisPort.cc talks to.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{Oid, Tag, ber};
use specline_case::element::{AttributeValue, Element, Modification, Naming, Operator, Reply, Request, Service};
use specline_case::script::Script;
use specline_gdmo::{Definitions, ObjectName, Rdn};
use specline_sim::{Fault, Simulator};

use crate::desk::Desk;

pub(crate) struct Served {
    pub simulator: Simulator,
    /// Every argument that has come, in hexadecimal.
    pub arguments: Arc<Mutex<Vec<String>>>,
}

/// Serves, at `out/element`, the objects that a script of awkward.gdmo needs.
pub(crate) fn serve(desk: &Desk, script: &str, faults: &[&str]) -> Served {
    let model = Arc::new(Definitions::read(&[desk.path("awkward.gdmo")], &[]).resolve());
    let (simulator, arguments) = (Simulator::new(Arc::clone(&model)), Arc::default());
    let first = Script::open(&desk.path(script)).unwrap().cases(&model).next().unwrap().unwrap();
    simulator.provide(&first.steps);
    faults.iter().for_each(|fault| simulator.add_fault(Fault::parse(&model, fault).unwrap()));
    let _ = std::fs::remove_file(desk.path("out/element"));
    let listener = UnixListener::bind(desk.path("out/element")).unwrap();
    let served = Served { simulator: simulator.clone(), arguments: Arc::clone(&arguments) };
    std::thread::spawn(move || {
        for link in listener.incoming() {
            let (simulator, arguments) = (simulator.clone(), Arc::clone(&arguments));
            std::thread::spawn(move || converse(link.unwrap(), &simulator, &arguments));
        }
    });
    served
}

fn converse(mut link: UnixStream, simulator: &Simulator, arguments: &Mutex<Vec<String>>) {
    let mut session = simulator.connect_as(Some(ber::encode_oid(Tag::universal(6), &Oid::new([2, 999, 2, 1]))));
    for line in BufReader::new(link.try_clone().unwrap()).lines().map(Result::unwrap) {
        let fields = line.split(' ').map(|field| Some(field).filter(|&field| field != "-"));
        let (operation, class, at, id, argument) = fields.collect_tuple().unwrap();
        arguments.lock().unwrap().extend(argument.map(|digits| digits[1..].to_lowercase()));
        let (id, argument) = (id.map(|id| id.parse::<Oid>().unwrap()), argument.map(read_octets));
        let mut lines = String::new();
        if let Some(class) = class {
            let (name, service) = (at.map(read_name), service(operation.unwrap(), id.clone(), argument, at.is_some()));
            let request = Request::to(class.parse().unwrap(), name.unwrap_or_default(), service);
            let reply = session.submit(&request).unwrap().remove(0);
            // Before the answer, where an event is most easily lost.
            while let Some(event) = session.next_event(Duration::ZERO).unwrap() {
                lines +=
                    &format!("event {} {} {}\n", name_text(&event.name), event.event_type, text(event.information));
            }
            lines += &answer(&request, id, reply);
        }
        writeln!(link, "{lines}").unwrap();
    }
}

fn service(operation: &str, id: Option<Oid>, argument: Option<Vec<u8>>, is_named: bool) -> Service {
    let operator = match operation {
        "e_get" => return Service::Get(id.map(|id| vec![id])),
        "e_action" => return Service::Action { action: id.unwrap(), information: argument },
        "e_delete" => return Service::Delete,
        "e_create" => {
            let naming = if is_named { Naming::Instance } else { Naming::Automatic };
            return Service::Create { naming, attributes: read_attributes(&argument.unwrap()), reference: None };
        }
        "e_replace" => Operator::Replace,
        "e_add" => Operator::AddValues,
        "e_remove" => Operator::RemoveValues,
        _ => Operator::SetToDefault,
    };
    Service::Set(vec![Modification { operator, attribute: id.unwrap(), value: argument }])
}

fn answer(request: &Request, id: Option<Oid>, reply: Reply) -> String {
    if let Some(refusal) = reply.refusal.as_ref().filter(|_| id.is_some() || reply.attributes.is_empty()) {
        let code = refusal.attributes.first().map_or(refusal.error, |(_, status)| *status);
        let (parameter, information) = refusal.specific.clone().unzip();
        return format!(
            "error {} {} {}\n",
            code.name(),
            parameter.map_or("-".into(), |id| id.to_string()),
            text(information)
        );
    }
    let information = match (&request.service, id) {
        (Service::Action { .. } | Service::Delete, _) => reply.action_reply.clone(),
        (_, Some(id)) => reply.attribute(&id).map(Vec::from),
        (_, None) => Some(write_attributes(&reply.attributes)),
    };
    format!("result {} - {}\n", name_text(reply.name.as_ref().unwrap_or(&request.name)), text(information))
}

fn read_attributes(octets: &[u8]) -> Vec<AttributeValue> {
    let list = ber::Reader::new(octets).only().unwrap().children().unwrap();
    let attributes = list.map(Result::unwrap).map(|attribute| {
        let (id, value) = attribute.children().unwrap().map(Result::unwrap).collect_tuple().unwrap();
        AttributeValue { attribute: ber::read_oid(&id).unwrap(), value: value.whole.to_vec() }
    });
    attributes.collect()
}

fn write_attributes(attributes: &[AttributeValue]) -> Vec<u8> {
    let mut out = vec![];
    ber::write_nested(Tag::universal(17), &mut out, |out| {
        for AttributeValue { attribute, value } in attributes {
            ber::write_nested(Tag::universal(16), out, |out| {
                out.extend(ber::encode_oid(Tag::context(0), attribute).iter().chain(value));
            });
        }
    });
    out
}

fn read_octets(field: &str) -> Vec<u8> {
    hex::decode(&field[1..]).unwrap()
}

fn text(octets: Option<Vec<u8>>) -> String {
    octets.map_or("-".into(), |octets| format!("x{}", hex::encode(octets)))
}

fn read_name(field: &str) -> ObjectName {
    let steps = field[1..].split('/').map(|step| step.split_once('=').unwrap());
    ObjectName(steps.map(|(id, value)| Rdn { attribute: id.parse().unwrap(), value: read_octets(value) }).collect())
}

fn name_text(name: &ObjectName) -> String {
    name.0.iter().map(|rdn| format!("/{}=x{}", rdn.attribute, hex::encode(&rdn.value))).collect()
}
