//! `--until` and `--resume`. crash_recovery.rs has the tests of resuming a run that was killed.

use crate::harness::{Lab, PLAN};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn a_run_stops_on_time_and_is_resumed_unless_it_has_changed() {
    let lab = Lab::with_card(PLAN);
    lab.specline("run p.plan --until 2000-01-01T07:00").ends(3, "12 not run");
    lab.specline("run p.plan --resume --test levels").ends(2, "other cases");
    lab.with_faults("run p.plan --resume", &[FAULT]).ends(2, "that run was on the simulator");
    let plan = lab.read("p.plan");
    lab.write("p.plan", plan.replace("1..3", "1..4"));
    lab.specline("run p.plan --resume").ends(2, "changed after that run began");
    lab.write("p.plan", &plan);
    lab.specline("run p.plan --resume").ends(0, "12 passed");
    lab.specline("run p.plan --resume").ends(0, "12 passed");
}

#[test]
fn resuming_a_run_that_is_not_there_is_no_fault_of_the_rig() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    lab.specline(&["run", "plans/msi.plan", "--target", &served.address, "--resume", "--out", "none"])
        .ends(2, "journal.jsonl");
}
