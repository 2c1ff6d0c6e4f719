//! The far side of the socket that CmisPort.cc talks to. It turns the port's requests into those of an element.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use itertools::Itertools;
use specline_asn1::{Oid, Tag, ber};
use specline_element::{
    Agent, AttributeValue, Modification, ModifyOperator, Naming, Refusal, Reply, Request, Scope, Service, actual_class,
    object_class,
};
use specline_gdmo::{ObjectName, Rdn};

use super::element::{Association, RecordingElement};
use crate::harness::Lab;

/// Serves a rack at `out/element`, in place of any other.
pub(crate) fn serve(lab: &Lab, rack: &RecordingElement) {
    let _ = std::fs::remove_file(lab.path("out/element"));
    let (listener, rack) = (UnixListener::bind(lab.path("out/element")).unwrap(), rack.clone());
    std::thread::spawn(move || {
        for link in listener.incoming() {
            let association = rack.connect(Some(ber::encode_oid(Tag::universal(6), &Oid::new([2, 999, 2, 1]))));
            std::thread::spawn(move || converse(link.unwrap(), association));
        }
    });
}

/// A request is a line: its class, instance, superior and reference, and then an operation, id and argument for each
/// item.
fn converse(mut link: UnixStream, mut association: Association) {
    for line in BufReader::new(link.try_clone().unwrap()).lines().map(Result::unwrap) {
        let fields = line.split(' ').map(|field| Some(field).filter(|&field| field != "-")).collect_vec();
        let parts = match (fields[0], fields[4]) {
            (None, _) => vec![],
            (Some(class), Some("e_find")) => find(&mut association, &class.parse().unwrap()),
            (Some(class), _) => {
                let request = request(class.parse().unwrap(), &fields[1..]);
                association.replies(&request).iter().flat_map(|reply| answer(&request, reply)).collect()
            }
        };
        // Before the answer, where an event is most easily lost.
        while let Some(event) = association.due_event().unwrap() {
            let (name, information) = (name_text(&event.name), text(event.information));
            writeln!(link, "event {name} {} {information} {}", event.event_type, event.class).unwrap();
        }
        for (rank, part) in (1..).zip(&parts) {
            writeln!(link, "{part} {}", if rank < parts.len() { "more" } else { "last" }).unwrap();
        }
        writeln!(link).unwrap();
    }
}

fn find(association: &mut Association, class: &Oid) -> Vec<String> {
    let request = Request::to(actual_class(), ObjectName::default(), Service::Get(Some(vec![object_class()])));
    let replies = association.replies(&Request { scope: Scope::WholeSubtree, ..request });
    match &replies.into_iter().filter(|reply| reply.object_class().as_ref() == Some(class)).collect_vec()[..] {
        [] => vec!["error noSuchObjectInstance - -".into()],
        all => all.iter().map(|one| format!("result {} - -", name_text(one.name.as_ref().unwrap()))).collect(),
    }
}

fn request(class: Oid, fields: &[Option<&str>]) -> Request {
    let [at, superior, reference] = [0, 1, 2].map(|place| fields[place].map(read_name));
    let read_item = |item: &[Option<&str>]| (item[1].map(|id| id.parse::<Oid>().unwrap()), item[2].map(read_octets));
    let items = fields[3..].chunks(3);
    let (id, argument) = read_item(&fields[3..]);
    let service = match fields[3].unwrap() {
        "e_get" => Service::Get(items.map(|item| read_item(item).0).collect()),
        "e_action" => Service::Action { action: id.unwrap(), information: argument },
        "e_delete" => Service::Delete,
        "e_create" => {
            let naming = match (&at, &superior) {
                (Some(_), _) => Naming::Instance,
                (_, Some(_)) => Naming::Superior,
                _ => Naming::Automatic,
            };
            Service::Create { naming, reference, attributes: read_attributes(&argument.unwrap()) }
        }
        _ => {
            let change = |item: &[Option<&str>]| {
                let operator = match item[0].unwrap() {
                    "e_replace" => ModifyOperator::Replace,
                    "e_add" => ModifyOperator::AddValues,
                    "e_remove" => ModifyOperator::RemoveValues,
                    _ => ModifyOperator::SetToDefault,
                };
                let (id, value) = read_item(item);
                Modification { operator, attribute: id.unwrap(), value }
            };
            Service::Set(items.map(change).collect())
        }
    };
    Request::to(class, at.or(superior).unwrap_or_default(), service)
}

/// The parts of the answer that one reply makes.
fn answer(request: &Request, reply: &Reply) -> Vec<String> {
    let information = match &request.service {
        Service::Action { .. } | Service::Delete => reply.action_reply.clone(),
        Service::Get(Some(ids)) if ids.len() == 1 => reply.attribute(&ids[0]).map(Vec::from),
        Service::Set(changes) => reply.attribute(&changes[0].attribute).map(Vec::from),
        Service::Get(_) | Service::Create { .. } => Some(write_attributes(&reply.attributes)),
    };
    let result = format!("result {} - {}", name_text(reply.name.as_ref().unwrap_or(&request.name)), text(information));
    let mut parts = reply.refusal.as_ref().map(errors).unwrap_or_default();
    if parts.is_empty() || !reply.attributes.is_empty() {
        parts.push(result);
    }
    parts
}

fn errors(refusal: &Refusal) -> Vec<String> {
    match &refusal.specific {
        Some((id, information)) => vec![format!("error {} {id} {}", refusal.error, text(Some(information.clone())))],
        None if refusal.attributes.is_empty() => vec![format!("error {} - -", refusal.error)],
        None => refusal.attributes.iter().map(|(id, status)| format!("error {status} {id} -")).collect(),
    }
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
