//! The lab's own commands, which reset the element or stand in for an action.

use specline_element::{Response, Service};

use crate::harness::{Lab, PLAN, Rack};

const RUN: &str = "run p.plan --target rack --out a";

#[test]
fn a_dead_element_is_reset_within_the_limit() {
    let lab = Lab::with_card(PLAN);
    let rack = Rack::serve(&lab, "reset = ['rm', 'dead']\nreset-limit = 2");
    let (before, dead) = (rack.objects(), lab.path("dead"));
    rack.handle(move |request, carry_out| {
        if dead.exists() {
            return Response::Crash;
        }
        let response = carry_out();
        let is_fatal =
            matches!(&request.service, Service::Set(changes) if changes[0].value.as_ref().unwrap().ends_with(&[4]));
        if is_fatal { std::fs::write(&dead, "").map(|()| Response::Crash).unwrap() } else { response }
    });
    lab.specline(RUN).ends(3, "the limit of resets, 2, is reached").ends(3, "still to do:\n  set route of");
    lab.specline(&format!("{RUN} --resume")).ends(3, "9 passed, 3 rig error");
    assert_eq!(rack.objects(), before);
}

#[test]
fn a_lab_command_stands_in_for_an_action_and_gets_its_values_as_text() {
    let lab = Lab::with_card("ACTION disconnect (/shelfId=2..3)");
    let rack = Rack::serve(&lab, "commands.disconnect = ['sh', 'test-set']");
    lab.write("test-set", "echo \"$SPECLINE_OBJECT $SPECLINE_INFORMATION\" >> log; test $(wc -l < log) = 1");
    let (outcome, requests) = rack.observe(&lab, RUN);
    outcome.ends(3, "the lab's command `sh` ended with exit status: 1").ends(3, "1 passed, 1 rig error");
    assert_eq!(lab.read("log"), "/shelfId=1/unitId=1 { /shelfId=2 }\n/shelfId=1/unitId=1 { /shelfId=3 }\n");
    assert!(requests.iter().all(|request| matches!(request.service, Service::Get(_))));
}
