//! Notifications, and the discriminators that forward them.

use std::time::Duration;

use specline_element::Element;

use crate::fixture::Fixture;

#[test]
fn events_flow_only_through_an_unlocked_discriminator_to_its_destination() {
    let mut fixture = Fixture::new();
    let mut bystander = fixture.simulator.connect();
    fixture.unit("SET level (1)");
    assert_eq!(fixture.events(1), [""; 0]);

    let discriminator = fixture.forward("and : { }");
    fixture.unit("SET level (2)");
    fixture.unit("SET level (2)");
    fixture.unit("SET administrativeState (locked)");
    fixture.ask("CREATE unit ({ })");
    fixture.ask("DELETE unit AT /shelfId=1/unitId=2");
    assert_eq!(fixture.events(0), ["attributeValueChange", "stateChange", "objectCreation", "objectDeletion"]);
    assert_eq!(bystander.next_event(Duration::from_secs(3600)), Ok(None));

    fixture.ask(&format!("SET administrativeState (locked) ON discriminator AT {discriminator}"));
    fixture.unit("SET level (3)");
    assert_eq!(fixture.events(1), [""; 0]);
}

#[test]
fn a_discriminator_filters_by_type_object_and_information() {
    for (filter, events) in [
        ("eventType = stateChange", &["stateChange"][..]),
        ("managedObjectInstance = /shelfId=1/unitId=1 AND eventType /= stateChange", &["attributeValueChange"]),
        ("managedObjectClass = shelf", &[]),
        ("sourceIndicator = managementOperation", &["attributeValueChange", "stateChange"]),
    ] {
        let mut fixture = Fixture::new();
        fixture.forward(&format!("FILTER {filter}"));
        fixture.unit("SET level (2)");
        fixture.unit("SET administrativeState (locked)");
        assert_eq!(fixture.events(0), events, "{filter}");
    }
}

#[test]
fn an_event_can_be_lost_or_late() {
    let mut fixture = Fixture::with_fault("lose EVENT attributeValueChange");
    fixture.add_fault("delay 1 h EVENT stateChange ON unit");
    fixture.forward("and : { }");
    fixture.unit("SET level (2)");
    fixture.unit("SET administrativeState (locked)");
    assert_eq!(fixture.events(3599), [""; 0]);
    assert_eq!(fixture.events(1), ["stateChange"]);
}

#[test]
fn events_that_find_no_room_are_counted() {
    let mut fixture = Fixture::new();
    fixture.forward("and : { }");
    let requests = [1, 2].map(|level| fixture.request(&format!("SET level ({level}) {}", crate::fixture::UNIT)));
    for request in requests.iter().cycle().take(10_003) {
        fixture.session.submit(request).unwrap();
    }
    assert_eq!(fixture.session.dropped_events(), 3);
}
