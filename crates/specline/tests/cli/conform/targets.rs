//! Reading an element over CMIP, which may refuse, or give what an inventory cannot hold.

use specline_asn1::Oid;
use specline_element::{AttributeValue, CmipError, Refusal, Reply, Response, Scope, Service};

use super::*;
use crate::harness::{Rack, closed_address};

const RACK: &str = "rack --plan p.plan";
const UNIT: &str = "2.999.7.3.2";

/// The statement for a rack of card.gdmo, whose reply for the unit is changed by `change`.
fn with_changed_unit(change: impl Fn(&mut Reply) + Send + 'static) -> Value {
    let lab = Lab::with_card("GET level");
    let rack = Rack::serve(&lab, "");
    rack.handle(move |_, carry_out| {
        let Response::Replies(mut replies, delay) = carry_out() else { panic!("the simulator answers") };
        change(replies.iter_mut().find(|reply| reply.object_class() == UNIT.parse().ok()).unwrap());
        Response::Replies(replies, delay)
    });
    statement_of(&lab, RACK)
}

fn attribute(label: &str) -> Oid {
    let model = specline_gdmo::Definitions::read(&specline_source::Disk, &[crate::harness::card()], &[]).resolve();
    model.heads().find(|(_, head)| head.name() == label).unwrap().1.oid().unwrap().clone()
}

fn refusing(label: &str, status: CmipError) -> Value {
    let refused = attribute(label);
    with_changed_unit(move |reply| {
        reply.attributes.retain(|held| held.attribute != refused);
        reply.refusal = Some(Refusal { attributes: vec![(refused.clone(), status)], ..CmipError::GetListError.into() });
    })
}

#[test]
fn a_target_is_read_with_one_get() {
    let lab = Lab::with_card("GET level");
    let rack = Rack::serve(&lab, "");
    let (outcome, requests) = rack.observe(&lab, &format!("conform {RACK}"));
    outcome.ends_with_all(0, &["2 objects of 2 classes", "conformance/rack/conformance.html"]);
    assert_eq!(requests.into_iter().map(|request| request.service).collect_vec(), [Service::Get(None)]);
    lab.specline(&["conform", &closed_address(), "--use", "card.gdmo"]).has_status(3);
}

#[test]
fn a_refusal_is_judged_by_what_the_model_lets_a_manager_read() {
    assert_findings(&refusing("level", CmipError::NoSuchAttribute), &["gap: `level` is missing"]);
    assert_findings(&refusing("level", CmipError::AccessDenied), &["not judged: the GET of `level` was refused"]);
    assert_findings(&refusing("secret", CmipError::AccessDenied), &[]);
    let denied = with_changed_unit(|reply| {
        reply.attributes.clear();
        reply.refusal = Some(CmipError::ProcessingFailure.into());
    });
    assert_findings(&denied, &["not judged: a GET of it, or of what it contains, was refused"]);
}

#[test]
fn an_attribute_without_get_must_not_be_given() {
    let secret = attribute("secret");
    let told = with_changed_unit(move |reply| {
        reply.attributes.push(AttributeValue { attribute: secret.clone(), value: vec![0x19, 1, b'a'] });
    });
    assert!(findings(&told).contains(&"gap: `secret` was read, but no package of the object gives it GET".into()));
}

#[test]
fn what_an_inventory_cannot_hold_is_not_passed_over() {
    let local = with_changed_unit(|reply| {
        reply.attributes.push(AttributeValue { attribute: Oid::new([77]), value: vec![5, 0] });
    });
    assert_findings(&local, &["not judged: it has an attribute whose local identifier"]);
    let classless = with_changed_unit(|reply| {
        reply.class = Some(Oid::new([77]));
        reply.attributes.clear();
    });
    assert_findings(&classless, &["not judged: the element does not give the registered identifier of its class"]);
}

#[test]
fn a_walk_by_levels_conforms_only_if_every_level_is_read() {
    for (deepest, expected) in [(9, &[][..]), (0, &["not judged: a GET of it, or of what it contains"])] {
        let lab = Lab::with_card("GET level");
        let rack = Rack::serve(&lab, "");
        rack.handle(move |request, carry_out| {
            if request.scope != Scope::WholeSubtree && request.name.0.len() <= deepest {
                return carry_out();
            }
            let refusal = Some(CmipError::ComplexityLimitation.into());
            Response::Replies(vec![Reply { refusal, ..Reply::default() }], Default::default())
        });
        assert_findings(&statement_of(&lab, RACK), expected);
    }
}

#[test]
fn a_part_of_an_element_does_not_conform() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    for settings in ["", "local-names = true"] {
        lab.name_rack(&served.address, settings);
        assert_findings(&statement_of(&lab, "rack"), &[]);
    }
    lab.name_rack(&served.address, "");
    assert_findings(&statement_of(&lab, "rack --at /multiplexerId=1"), &[]);
    assert_findings(&statement_of(&lab, "rack --at /multiplexerId=1/msiFpId=1"), &["not judged: its superior was not"]);
    lab.name_rack(&served.address, "units = []");
    assert_findings(&statement_of(&lab, "rack --at /multiplexerId=1"), &["not judged: the element takes no scopes"]);
    lab.specline("conform rack").ends(3, "cannot list its objects");
}

#[test]
fn the_simulator_gives_the_binding_that_fits_the_superior() {
    let lab = lab_with(DEFINITIONS, &[]);
    lab.write(
        "plans/p.plan",
        "GET id ON shelf AT /id=1 GET id ON card AT /id=1/id=1 GET id ON card AT /id=1/id=1/id=1",
    );
    let served = lab.simulate("plans/p.plan", &[]);
    let statement = statement_of(&lab, &served.address);
    assert_findings(&statement, &[]);
    assert_eq!(statement["objects"], 3);
}
