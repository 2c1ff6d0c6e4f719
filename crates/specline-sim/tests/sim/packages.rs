//! An object has only what its conditional packages give, and a parameter is used only in its context.

use specline_asn1::Oid;
use specline_gdmo::x721;
use specline_sim::Fault;

use crate::fixture::Fixture;

const TUNING: &str = "2 999 8 4 1";
const LIMITER: &str = "2 999 8 4 2";

fn card(fixture: &mut Fixture, line: &str) -> String {
    fixture.ask(&format!("{line} ON card AT /rackId=1/shelfId=1/cardId=1"))
}

fn full_card() -> Fixture {
    Fixture::rack("GET cardId")
}

/// A simulator loaded from the inventory of a card, after a change to that inventory.
fn desk_copy(lists_packages: bool) -> Fixture {
    let mut inventory = full_card().simulator.inventory();
    let attributes = &mut inventory.objects.last_mut().unwrap().attributes;
    if !lists_packages {
        attributes.iter_mut().find(|held| x721::PACKAGES.is(&held.attribute)).unwrap().value = vec![0x31, 0];
    }
    let desk = Fixture::on("../../tests/data/rack.gdmo", &[]);
    desk.simulator.load(&inventory);
    desk
}

#[test]
fn access_and_permitted_values_come_with_their_packages() {
    let lines = ["SET level (2)", "ACTION tune", "SET gain (7)", "SET gain (10)"];
    let invalid = "setListError (invalidAttributeValue)";
    let mut fixture = full_card();
    assert_eq!(lines.map(|line| card(&mut fixture, line)), ["done", "done", invalid, invalid]);
    let mut fixture = desk_copy(false);
    let expected = ["setListError (invalidOperation)", "noSuchAction", "done", invalid];
    assert_eq!(lines.map(|line| card(&mut fixture, line)), expected);
}

#[test]
fn a_fault_that_denies_a_conditional_part_takes_its_package_away() {
    for (fault, keeps_tuning) in [
        ("refuse noSuchAction ACTION tune", false),
        ("refuse noSuchAttribute GET name", false),
        ("refuse accessDenied ACTION tune", true),
        ("refuse noSuchAttribute SET level", true),
        ("refuse noSuchAttribute SET name (\"x\")", true),
        ("refuse noSuchAction ACTION tune AT /rackId=1/shelfId=1/cardId=2", true),
    ] {
        let mut earlier = full_card();
        earlier.add_fault(fault);
        let mut later = Fixture::rack("GET rackId");
        later.add_fault(fault);
        later.provide("GET cardId");
        for fixture in [&mut earlier, &mut later] {
            let packages = card(fixture, "GET packages");
            assert_eq!((packages.contains(TUNING), packages.contains(LIMITER)), (keeps_tuning, true), "{fault}");
            assert_eq!(card(fixture, "GET name") == "\"a\"", keeps_tuning, "{fault}");
        }
    }
}

#[test]
fn an_inventory_keeps_its_claims_under_such_a_fault() {
    let mut fixture = desk_copy(true);
    fixture.add_fault("refuse noSuchAction ACTION tune");
    assert_eq!(card(&mut fixture, "ACTION tune"), "noSuchAction");
    assert!(card(&mut fixture, "GET packages").contains(TUNING));
}

#[test]
fn a_parameter_is_taken_and_given_only_in_its_context() {
    let mut fixture = full_card();
    let configure = |parameter| format!("ACTION configure ({{ extras {{ {{ id {parameter}, value Number : 1 }} }} }})");
    assert_eq!(card(&mut fixture, &configure("option")), "done");
    assert_eq!(card(&mut fixture, &configure("tooHot")), "invalidArgumentValue");

    fixture.add_fault("refuse tooHot SET gain");
    let refusal = fixture.submit("SET gain (1) ON card AT /rackId=1/shelfId=1/cardId=1").unwrap().refusal.unwrap();
    assert_eq!(refusal.specific, Some((Oid::new([2, 999, 8, 5, 1]), vec![2, 1, 1])));
    let problem = Fault::parse(&fixture.model, "refuse option SET gain").unwrap_err();
    assert_eq!(problem.message, "the parameter `option` has CONTEXT ACTION-INFO, not SPECIFIC-ERROR");
}
