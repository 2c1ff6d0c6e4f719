//! `--until` and `--resume`. crash_recovery.rs has the tests of resuming a run that was killed.

use crate::harness::{Lab, PLAN};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn a_run_stops_on_time_and_is_resumed_unless_it_has_changed() {
    let desk = Lab::with_card(PLAN);
    desk.specline("run p.plan --until 2000-01-01T07:00").ends(3, "12 not run");
    desk.specline("run p.plan --resume --test levels").ends(2, "other cases");
    desk.with_faults("run p.plan --resume", &[FAULT]).ends(2, "that run was on the simulator");
    let plan = desk.read("p.plan");
    desk.write("p.plan", plan.replace("1..3", "1..4"));
    desk.specline("run p.plan --resume").ends(2, "changed after that run began");
    desk.write("p.plan", &plan);
    desk.specline("run p.plan --resume").ends(0, "12 passed");
    desk.specline("run p.plan --resume").ends(0, "12 passed");
}

#[test]
fn resuming_a_run_that_is_not_there_is_no_fault_of_the_rig() {
    let bench = Lab::with_example();
    let served = bench.simulate("plans/msi.plan", &[]);
    bench
        .specline(&["run", "plans/msi.plan", "--target", &served.address, "--resume", "--out", "none"])
        .ends(2, "journal.jsonl");
}
