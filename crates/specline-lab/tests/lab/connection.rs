//! A connection to the simulator over CMIP.

use std::time::Duration;

use specline_element::{Element, Modification, ModifyOperator, Request, Service, actual_class};
use specline_sim::{Fault, Simulator};

use crate::fixtures::*;

fn to_unit(simulator: &Simulator, service: Service) -> Request {
    Request::to(actual_class(), simulator.inventory().objects.remove(1).name, service)
}

#[test]
fn after_a_crash_the_next_request_connects_anew() {
    let simulator = rack();
    simulator.add_fault(Fault::parse(&MODEL, "crash SET level (3)").unwrap());
    let level = |number| Modification {
        operator: ModifyOperator::Replace,
        attribute: "2.999.7.7.7".parse().unwrap(),
        value: Some(vec![2, 1, number]),
    };
    with_connection(&simulator, "pace = '1 ms'", |connection| {
        assert!(connection.submit(&to_unit(&simulator, Service::Set(vec![level(3)]))).is_err());
        assert!(connection.next_event(Duration::ZERO).is_err());
        assert_eq!(connection.submit(&to_unit(&simulator, Service::Set(vec![level(4)]))).unwrap()[0].refusal, None);
    });
}

#[test]
fn local_names_go_out_and_come_back_distinguished() {
    let simulator = rack();
    simulator.add_fault(Fault::parse(&MODEL, "refuse ACTION connect (distinguishedName PRESENT)").unwrap());
    let information = steps("ACTION connect ({ { fromTp /unitId=1, toTp /unitId=2 } })")[0].ber(&MODEL);
    let connect = to_unit(&simulator, Service::Action { action: "0.0.13.3100.0.9.4".parse().unwrap(), information });
    with_connection(&simulator, "", |connection| assert!(connection.submit(&connect).unwrap()[0].refusal.is_some()));
    with_connection(&simulator, "local-names = true", |connection| {
        let reply = connection.submit(&connect).unwrap().remove(0).action_reply.unwrap();
        assert_eq!(reply[4], 0xA2, "{reply:02x?}");
    });
}
