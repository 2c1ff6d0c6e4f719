//! `simulate`: serving several plans from one element, and what it refuses to serve.

use std::fs;

use crate::harness::{EVERYTHING, Lab, workspace};

const GROUP: &str = "/multiplexerId=1/msiFpId=3/protectionGroupId=2";
const LIMITED: &str = "VALUES INVALID SET erroredSecondsThreshold (erroredSecondsThreshold LIMITS 5..50)";

/// A lab with these plans in the folder `set`, named a, b, c and so on.
fn lab(plans: &[&str]) -> Lab {
    let bench = Lab::with_example();
    for (name, plan) in ('a'..).zip(plans) {
        bench.write(&format!("set/{name}.plan"), plan);
    }
    bench
}

#[track_caller]
fn all_pass(bench: &Lab, count: usize) {
    let served = bench.simulate("set", &[]);
    for name in ('a'..).take(count) {
        bench.run(&format!("set/{name}.plan"), &served.address, &["--allow", EVERYTHING]).ends(0, "passed");
    }
}

#[track_caller]
fn conflict(bench: &Lab, why: &str) {
    // An address that is wrong too keeps a missed conflict from being served for ever.
    let ending = bench.specline("simulate plans/msi.plan set --listen nowhere").ends(2, why);
    let first = ending.text.lines().find(|line| line.contains("one element cannot serve")).unwrap();
    assert!(first.contains("set/a.plan") && first.contains("set/b.plan"), "{first}");
}

#[test]
fn with_no_plan_it_serves_the_whole_example() {
    let bench = Lab::with_example();
    bench.specline("init --no-cargo").has_status(0);
    let served = bench.simulate("--delay=0", &[]);
    for plan in ["plans/protection.plan", "plans/msi.plan"] {
        bench.run(plan, &served.address, &["--allow", EVERYTHING]).ends(0, "passed");
    }
}

#[test]
fn a_line_with_no_address_finds_the_object_that_another_names() {
    let named = format!("SET revertive AT {GROUP}");
    all_pass(&lab(&["SET revertive", &named]), 2);
    let bench = lab(&[&format!("GET revertive {named}")]);
    all_pass(&bench, 1);
    bench.run("set/a.plan", "simulator", &[]).ends(0, "2 passed");
}

#[test]
fn a_made_up_object_leaves_room_for_one_that_a_plan_creates() {
    let create = "CREATE errorCounter (monitoredPort 1) AT /multiplexerId=1/msiFpId=1/errorCounterId=1";
    all_pass(&lab(&["GET erroredSeconds", create]), 2);
}

#[test]
fn every_plan_has_its_definitions_limits_and_inventory() {
    let bench = lab(&[
        "USE \"card.gdmo\" SET level (1..3)",
        LIMITED,
        "USE \"../gdmo\", \"../state.inventory\" ON protectionGroup AT EVERY INSTANCE SET revertive",
    ]);
    fs::copy(workspace("crates/specline-sim/tests/sim/card.gdmo"), bench.path("set/card.gdmo")).unwrap();
    bench.write("plans/rack.plan", format!("GET revertive AT {GROUP}"));
    bench.state_of(&bench.simulate("plans/rack.plan", &[]));
    all_pass(&bench, 3);
}

#[test]
fn a_conflict_names_both_plans() {
    conflict(&lab(&[LIMITED, "SET erroredSecondsThreshold (51)"]), "LIMITS");

    let counter = "AT /multiplexerId=1/msiFpId=1/errorCounterId=1";
    let (read, create) = (format!("GET erroredSeconds {counter}"), format!("CREATE errorCounter {counter}"));
    conflict(&lab(&[&read, &create]), "errorCounterId=1");
    conflict(&lab(&[&create, &read]), "errorCounterId=1");

    let bench = lab(&["USE \"a.rules\" GET revertive", "USE \"b.rules\" GET revertive"]);
    bench.write("set/a.rules", "VARIABLE seen BOOLEAN RULE r ON SET revertive THEN seen := TRUE");
    bench.write("set/b.rules", "VARIABLE seen BOOLEAN RULE r ON SET revertive THEN seen := FALSE");
    conflict(&bench, "seen");

    let bench = lab(&["SET waitToRestoreTime (9)", "FIX \"fix.asn\" GET waitToRestoreTime"]);
    bench.write("set/fix.asn", "Msi DEFINITIONS ::= BEGIN WaitToRestoreTime ::= INTEGER (300..301) END");
    conflict(&bench, "their definitions disagree about `SET waitToRestoreTime");

    let bench = lab(&["USE \"a.inventory\" GET userLabel", "USE \"b.inventory\" GET userLabel"]);
    let state = bench.state_of(&bench.simulate("plans/msi.plan", &[]));
    bench.write("set/a.inventory", &state);
    bench.write("set/b.inventory", state.replace("'1900'H", "'190161'H"));
    conflict(&bench, "their inventories differ about /multiplexerId=1");
}

#[test]
fn simulate_explains_what_it_cannot_do() {
    let bench = Lab::with_example();
    let served = bench.simulate("plans/msi.plan", &[]);
    bench
        .specline(&["simulate", "plans/msi.plan", "--listen", served.address.trim_start_matches("cmip://")])
        .ends(3, "cannot listen");
    bench.specline(&["simulate", "plans/msi.plan", "--listen", "nowhere"]).ends(2, "is not host:port");
    bench
        .specline(&["simulate", "plans/msi.plan", "--listen", "0", "--fault", "ignore SET degradeTreshold"])
        .ends(2, "`degradeThreshold`");
}
