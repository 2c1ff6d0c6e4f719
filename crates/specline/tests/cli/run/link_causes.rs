//! Link failures that follow the same values get a cause, and others do not.

use specline_element::{Response, Service};

use crate::harness::{Lab, PLAN, Rack};

const ON_THREE_UNITS: &str = "SET level AT /shelfId=1/unitId=1..3 (1..4)";

#[test]
fn a_value_that_crashes_the_element_is_the_first_cause_and_can_be_confirmed() {
    let lab = Lab::with_card(ON_THREE_UNITS);
    let faults = ["crash SET level (3)", "refuse SET level (1..2)"];
    let cause = "p: SET level drops the link whenever level = 3 (link): 3 cases";
    lab.with_faults("run p.plan", &faults).ends(1, &format!("{cause}, suspected\np: SET level fails whenever"));
    lab.with_faults("run p.plan --confirm 50 --out a", &faults)
        .ends(1, &format!("{cause}, confirmed"))
        .ends(1, "3 passed, 6 failed, 3 rig error");
    assert!(lab.read("a/report.html").contains("drops the link whenever level = 3"));
}

#[test]
fn an_outage_that_does_not_come_again_is_not_blamed_on_values() {
    let lab = Lab::with_card(PLAN);
    let (rack, mut changes) = (Rack::serve(&lab, ""), 0);
    rack.handle(move |request, carry_out| {
        changes += u32::from(matches!(request.service, Service::Set(_)));
        if changes == 5 && matches!(request.service, Service::Set(_)) { Response::Crash } else { carry_out() }
    });
    let outcome = lab.specline("run p.plan --target rack --confirm 50").ends(3, "1 case, unexplained");
    assert!(!outcome.text.contains("whenever"), "{}", outcome.text);
}

#[test]
fn a_link_that_is_lost_before_the_trigger_gives_no_cause() {
    let lab = Lab::with_card("SET level (1..3) TEARDOWN SET route (slot 2) (port 2)");
    let (rack, mut has_dropped) = (Rack::serve(&lab, ""), false);
    rack.handle(move |request, carry_out| {
        let Service::Get(Some(wanted)) = &request.service else { return carry_out() };
        let is_of_level = wanted.iter().any(|own| own.arcs().ends_with(&[7, 7]));
        if is_of_level && !std::mem::replace(&mut has_dropped, true) { Response::Crash } else { carry_out() }
    });
    assert!(!lab.specline("run p.plan --target rack").ends(3, "1 rig error").text.contains("(link)"));
}

#[test]
fn a_lab_command_that_fails_is_not_a_dropped_link() {
    let lab = Lab::with_card("ACTION disconnect (/shelfId=2..4)");
    let _rack = Rack::serve(&lab, "commands.disconnect = ['false']");
    assert!(!lab.specline("run p.plan --target rack").ends(3, "3 rig error").text.contains("(link)"));
}
