//! What the manager does with event reports and linked replies.

use std::time::Duration;

use specline_cmip::Manager;
use specline_cmip::replay::Replay;
use specline_element::{Element, Event, Service};

use crate::peer::*;

const CLASS: &str = "80055903020304";
const LOCAL_NAME: &str = "a40e310c300a06055903020701020101";
const EMPTY_RESULT: &str = "a203020101";

fn confirmed_report(argument: &str) -> String {
    data(&nest("a1", &format!("020109 020101 {}", nest("30", argument))))
}

#[test]
fn a_confirmation_repeats_the_class_and_name_in_the_forms_that_came() {
    let object = format!("810107{LOCAL_NAME}");
    let said = bytes(&[CC, ACCEPT, &confirmed_report(&format!("{object} 8605590302 0a0e"))]);
    let mut agent = Replay::new(&said, usize::MAX);
    assert!(Manager::over(&mut agent, &profile()).unwrap().next_event(Duration::from_secs(60)).unwrap().is_some());
    let confirmation = data(&nest("a2", &format!("020109{}", nest("30", &format!("020101{}", nest("30", &object))))));
    assert!(hex::encode(agent.heard).contains(&confirmation));
}

#[test]
fn a_report_that_cannot_be_decoded_is_counted() {
    let said = bytes(&[CC, ACCEPT, &confirmed_report(CLASS), RESULT]);
    let mut agent = Replay::new(&said, usize::MAX);
    let mut manager = Manager::over(&mut agent, &profile()).unwrap();
    assert_eq!(manager.submit(&set(locked())), Ok(vec![reply(1)]));
    assert_eq!(manager.dropped_events(), 1);
}

#[test]
fn reports_that_find_no_room_are_counted() {
    let served = Served::new(policy());
    let mut manager = served.connect(&profile()).unwrap();
    let large = Event { information: Some(text(&vec![b'x'; 6 << 20]).value), ..state_change() };
    for _ in 0..3 {
        served.puppet.emit(large.clone());
    }
    manager.submit(&set(locked())).unwrap();
    let kept = std::iter::from_fn(|| manager.next_event(Duration::ZERO).unwrap()).count();
    assert_eq!((kept, manager.dropped_events()), (2, 1));
}

#[test]
fn every_linked_reply_to_a_request_with_no_scope_is_handed_on() {
    let linked = |number: u8| {
        let reply = nest("a6", &format!("8203883709 a403 0201{number:02x}"));
        data(&nest("a1", &format!("0201{number:02x} 800101 020102 {}", nest("a4", &reply))))
    };
    let said = bytes(&[CC, ACCEPT, &linked(7), &linked(8), &data(EMPTY_RESULT)]);
    let mut agent = Replay::new(&said, usize::MAX);
    let action = request(Service::Action { action: oid("2.999.9"), information: None });
    let replies = Manager::over(&mut agent, &profile()).unwrap().submit(&action).unwrap();
    let values: Vec<_> = replies.into_iter().map(|reply| reply.action_reply).collect();
    assert_eq!(values, [Some(vec![2, 1, 7]), Some(vec![2, 1, 8])]);
}
