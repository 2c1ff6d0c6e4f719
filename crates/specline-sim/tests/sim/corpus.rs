//! The simulator on the standard models, broken definitions and all.

use std::sync::Arc;

use specline_asn1::{Strictness, ber};
use specline_case::{Operation, Step};
use specline_element::{Element, Request, Service};
use specline_gdmo::Class;
use specline_sim::Simulator;

use crate::fixture::Fixture;

const FIX: &str = "../../tests/data/tmn.fix.gdmo";
const TMN: &str = "../../../shared/corpus/tmn";

#[test]
#[ignore = "needs ../shared"]
fn every_class_has_an_instance_whose_attributes_conform() {
    let fixture = Fixture::on(TMN, &[FIX]);
    let model = &fixture.model;
    let schema = &fixture.model.schema;
    let sample = fixture.steps("GET objectClass ON top").remove(0);
    let mut checked = 0;
    let mut lacking = vec![];
    for (id, class) in model.all::<Class>().filter(|(_, class)| model.is_users(&class.head)) {
        let Some(oid) = class.head.known_oid() else { continue };
        let mut form = (*sample.form).clone();
        form.operation = Operation::Delete(id);
        let simulator = Simulator::new(Arc::clone(model));
        simulator.provide(&[Step { form: Arc::new(form), ..sample.clone() }]);
        let objects = simulator.inventory().objects;
        let Some(object) = objects.iter().find(|object| object.class == *oid) else {
            let is_covered = |object: &specline_element::InventoryObject| {
                let request = Request::to(oid.clone(), object.name.clone(), Service::Get(None));
                simulator.connect().submit(&request).unwrap()[0].refusal.is_none()
            };
            assert!(objects.iter().any(is_covered), "no {}", class.head.name());
            continue;
        };
        for field in &class.fields {
            let (Some(attribute), Ok(syntax)) = (model[field.attribute].head.known_oid(), &field.syntax) else {
                continue;
            };
            match object.attributes.iter().find(|held| held.attribute == *attribute) {
                Some(held) => {
                    let value = ber::decode(schema, *syntax, &held.value);
                    let is_sound = value.is_ok_and(|value| schema.conform(*syntax, &value, Strictness::Known).is_ok());
                    assert!(is_sound, "{} of {}", model[field.attribute].head.name(), class.head.name());
                    checked += 1;
                }
                None if schema.kind(*syntax).members().iter().any(|part| schema.fault(part.ty).is_some()) => {}
                None if schema.fault(*syntax).is_some() => {}
                None => lacking.push(format!("{} of {}", model[field.attribute].head.name(), class.head.name())),
            }
        }
    }
    assert!(checked > 1000 && lacking.is_empty(), "{checked} conform; these have no value: {lacking:#?}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_fabric_connects_and_a_discriminator_forwards() {
    let mut fixture = Fixture::on(TMN, &[FIX]);
    let fabric = "ON fabric AT /managedElementId=1/fabricId=1";
    let ends = "fromTp oneTPorGTP : /vc4TTPId=1, toTp oneTPorGTP : /vc4TTPId=5";
    let connect =
        format!("ACTION connect ({{ {{ itemType unidirectional : explicitPToP : {{ {ends} }} }} }}) {fabric}");
    fixture.provide(&connect);
    let before = fixture.simulator.inventory();
    let connection = "/managedElementId=1/fabricId=1/crossConnectionId=1";
    let connected =
        format!("{{ connected : pointToPoint : {{ fromTp /vc4TTPId=1, toTp /vc4TTPId=5, xCon {connection} }} }}");
    assert_eq!(fixture.ask(&connect), connected);
    assert_eq!(fixture.ask(&format!("GET toTermination ON crossConnection AT {connection}")), "/vc4TTPId=5");
    let upstream = "GET upstreamConnectivityPointer ON trailTerminationPointSink AT /vc4TTPId=5";
    assert_eq!(fixture.ask(upstream), "single : /vc4TTPId=1");
    assert_eq!(
        fixture.ask(&format!("ACTION disconnect ({{ /vc4TTPId=5 }}) {fabric}")),
        "{ disconnected : /vc4TTPId=5 }"
    );
    assert_eq!(fixture.simulator.inventory(), before);

    fixture.forward("FILTER eventType = stateChange");
    fixture.ask("SET administrativeState (locked) ON managedElement AT /managedElementId=1");
    assert_eq!(fixture.events(0), ["stateChange"]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_discriminator_can_be_created_although_the_folders_own_is_broken() {
    let request = Fixture::new()
        .request("CREATE eventForwardingDiscriminator ({ destination single : ae-title-form2 : { 2 999 1 } })");
    let reply = Fixture::on(TMN, &[]).session.submit(&request).unwrap().remove(0);
    assert_eq!((reply.refusal, reply.name.unwrap().0.len()), (None, 1));
}
