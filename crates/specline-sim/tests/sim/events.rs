//! Notifications, and the discriminators that forward them.

use std::time::Duration;

use specline_element::Element;

use crate::bench::Bench;

#[test]
fn events_flow_only_through_an_unlocked_discriminator_to_its_destination() {
    let mut bench = Bench::new();
    let mut bystander = bench.simulator.connect();
    bench.unit("SET level (1)");
    assert_eq!(bench.events(1), [""; 0]);

    let discriminator = bench.forward("and : { }");
    bench.unit("SET level (2)");
    bench.unit("SET level (2)");
    bench.unit("SET administrativeState (locked)");
    bench.ask("CREATE unit ({ })");
    bench.ask("DELETE unit AT /shelfId=1/unitId=2");
    assert_eq!(bench.events(0), ["attributeValueChange", "stateChange", "objectCreation", "objectDeletion"]);
    assert_eq!(bystander.next_event(Duration::from_secs(3600)), Ok(None));

    bench.ask(&format!("SET administrativeState (locked) ON discriminator AT {discriminator}"));
    bench.unit("SET level (3)");
    assert_eq!(bench.events(1), [""; 0]);
}

#[test]
fn a_discriminator_filters_by_type_object_and_information() {
    for (filter, events) in [
        ("eventType = stateChange", &["stateChange"][..]),
        ("managedObjectInstance = /shelfId=1/unitId=1 AND eventType /= stateChange", &["attributeValueChange"]),
        ("managedObjectClass = shelf", &[]),
        ("sourceIndicator = managementOperation", &["attributeValueChange", "stateChange"]),
    ] {
        let mut bench = Bench::new();
        bench.forward(&format!("FILTER {filter}"));
        bench.unit("SET level (2)");
        bench.unit("SET administrativeState (locked)");
        assert_eq!(bench.events(0), events, "{filter}");
    }
}

#[test]
fn an_event_can_be_lost_or_late() {
    let mut bench = Bench::with_fault("lose EVENT attributeValueChange");
    bench.add_fault("delay 1 h EVENT stateChange ON unit");
    bench.forward("and : { }");
    bench.unit("SET level (2)");
    bench.unit("SET administrativeState (locked)");
    assert_eq!(bench.events(3599), [""; 0]);
    assert_eq!(bench.events(1), ["stateChange"]);
}

#[test]
fn events_that_find_no_room_are_counted() {
    let mut bench = Bench::new();
    bench.forward("and : { }");
    let requests = [1, 2].map(|level| bench.request(&format!("SET level ({level}) {}", crate::bench::UNIT)));
    for request in requests.iter().cycle().take(10_003) {
        bench.session.submit(request).unwrap();
    }
    assert_eq!(bench.session.dropped_events(), 3);
}
