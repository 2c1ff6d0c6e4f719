//! `simulate`: serving several plans from one element, and what it refuses to serve.

use std::fs;

use crate::harness::{EVERYTHING, Lab, workspace};

const GROUP: &str = "/multiplexerId=1/msiFpId=3/protectionGroupId=2";
const LIMITED: &str = "VALUES INVALID SET erroredSecondsThreshold (erroredSecondsThreshold LIMITS 5..50)";

/// A lab with these plans in the folder `set`, named a, b, c and so on.
fn new_lab(plans: &[&str]) -> Lab {
    let lab = Lab::with_example();
    for (name, plan) in ('a'..).zip(plans) {
        lab.write(&format!("set/{name}.plan"), plan);
    }
    lab
}

#[track_caller]
fn all_pass(lab: &Lab, count: usize) {
    let served = lab.simulate("set", &[]);
    for name in ('a'..).take(count) {
        lab.run(&format!("set/{name}.plan"), &served.address, &["--allow", EVERYTHING]).ends(0, "passed");
    }
}

#[track_caller]
fn conflict(lab: &Lab, why: &str) {
    // An address that is wrong too keeps a missed conflict from being served for ever.
    let outcome = lab.specline("simulate plans/msi.plan set --listen nowhere").ends(2, why);
    let first = outcome.text.lines().find(|line| line.contains("one element cannot serve")).unwrap();
    assert!(first.contains("set/a.plan") && first.contains("set/b.plan"), "{first}");
}

#[test]
#[ignore = "slow"]
fn with_no_plan_it_serves_the_whole_example() {
    let lab = Lab::with_example();
    lab.specline("init --no-cargo").has_status(0);
    let served = lab.simulate("--delay=0", &[]);
    for plan in ["plans/protection.plan", "plans/msi.plan"] {
        lab.run(plan, &served.address, &["--allow", EVERYTHING]).ends(0, "passed");
    }
}

#[test]
fn a_line_with_no_address_finds_the_object_that_another_names() {
    let named = format!("SET revertive AT {GROUP}");
    all_pass(&new_lab(&["SET revertive", &named]), 2);
    let lab = new_lab(&[&format!("GET revertive {named}")]);
    all_pass(&lab, 1);
    lab.run("set/a.plan", "simulator", &[]).ends(0, "2 passed");
}

#[test]
fn a_made_up_object_leaves_room_for_one_that_a_plan_creates() {
    let create = "CREATE errorCounter (monitoredPort 1) AT /multiplexerId=1/msiFpId=1/errorCounterId=1";
    all_pass(&new_lab(&["GET erroredSeconds", create]), 2);
}

#[test]
fn every_plan_has_its_definitions_limits_and_inventory() {
    let lab = new_lab(&[
        "USE \"card.gdmo\" SET level (1..3)",
        LIMITED,
        "USE \"../gdmo\", \"../state.inventory\" ON protectionGroup AT EVERY INSTANCE SET revertive",
    ]);
    fs::copy(workspace("crates/specline-sim/tests/sim/card.gdmo"), lab.path("set/card.gdmo")).unwrap();
    lab.write("plans/rack.plan", format!("GET revertive AT {GROUP}"));
    lab.state_of(&lab.simulate("plans/rack.plan", &[]));
    all_pass(&lab, 3);
}

#[test]
fn a_conflict_names_both_plans() {
    conflict(&new_lab(&[LIMITED, "SET erroredSecondsThreshold (51)"]), "LIMITS");

    let counter = "AT /multiplexerId=1/msiFpId=1/errorCounterId=1";
    let (read, create) = (format!("GET erroredSeconds {counter}"), format!("CREATE errorCounter {counter}"));
    conflict(&new_lab(&[&read, &create]), "errorCounterId=1");
    conflict(&new_lab(&[&create, &read]), "errorCounterId=1");

    let lab = new_lab(&["USE \"a.rules\" GET revertive", "USE \"b.rules\" GET revertive"]);
    lab.write("set/a.rules", "VARIABLE seen BOOLEAN RULE r ON SET revertive THEN seen := TRUE");
    lab.write("set/b.rules", "VARIABLE seen BOOLEAN RULE r ON SET revertive THEN seen := FALSE");
    conflict(&lab, "seen");

    let lab = new_lab(&["SET waitToRestoreTime (9)", "FIX \"fix.asn\" GET waitToRestoreTime"]);
    lab.write("set/fix.asn", "Msi DEFINITIONS ::= BEGIN WaitToRestoreTime ::= INTEGER (300..301) END");
    conflict(&lab, "their definitions disagree about `SET waitToRestoreTime");

    let lab = new_lab(&["USE \"a.inventory\" GET userLabel", "USE \"b.inventory\" GET userLabel"]);
    let state = lab.state_of(&lab.simulate("plans/msi.plan", &[]));
    lab.write("set/a.inventory", &state);
    lab.write("set/b.inventory", state.replace("userLabel \"\"", "userLabel \"a\""));
    conflict(&lab, "their inventories differ about /multiplexerId=1");
}

#[test]
fn simulate_explains_what_it_cannot_do() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    lab.specline(&["simulate", "plans/msi.plan", "--listen", served.address.trim_start_matches("cmip://")])
        .ends(3, "cannot listen");
    lab.specline(&["simulate", "plans/msi.plan", "--listen", "nowhere"]).ends(2, "is not host:port");
    lab.specline(&["simulate", "plans/msi.plan", "--listen", "0", "--fault", "ignore SET degradeTreshold"])
        .ends(2, "`degradeThreshold`");
}
