//! Whole plans, as a lab would run them. Each passes, leaves the element as it was, and fails under its faults.

use crate::harness::{EVERYTHING, Lab, Outcome, Served, workspace};

/// Runs a plan on the element of `served_plan`, sound and then with each fault. `inspect` sees the sound run's files.
fn check(lab: &Lab, plan: &str, served_plan: &str, faults: &[&str], inspect: fn(&Lab, &Served)) {
    let served = lab.simulate(served_plan, &[]);
    let before = lab.state_of(&served);
    lab.run(plan, &served.address, &["--allow", EVERYTHING]).ends(0, &served.address);
    assert_eq!(lab.state_of(&served), before);
    inspect(lab, &served);
    for fault in faults {
        let served = lab.simulate(served_plan, &["--fault", fault]);
        let outcome = lab.run(plan, &served.address, &["--allow", EVERYTHING]);
        assert_eq!(outcome.status, Some(1), "under `{fault}`:\n{}", outcome.text);
    }
}

/// Has Wireshark and Erlang's X.711 codec judge the capture.
fn judge(lab: &Lab, served: &Served) {
    let (judge, port) = (workspace("../shared/judges/wire.py"), served.port());
    Outcome::of(lab.command("python3").arg(judge).arg(lab.path("out/wire.pcap")).arg(port)).has_status(0);
}

/// A lab whose plan of each name is that job on the standard models.
fn on_standard_models(jobs: &[&str]) -> Lab {
    let (lab, models, fix) =
        (Lab::with_example(), workspace("../shared/corpus/tmn"), workspace("tests/data/tmn.fix.gdmo"));
    for job in jobs {
        let text = std::fs::read_to_string(workspace(&format!("crates/specline/tests/cli/data/tmn/{job}"))).unwrap();
        lab.write(job, format!("USE {models:?}\nFIX {fix:?}\n{text}"));
    }
    lab
}

#[test]
#[ignore = "slow"]
fn the_example_plan() {
    let faults = [
        "ignore SET connectionChoice (sN 3)",
        "corrupt SET connectionChoice (inst 2)",
        "refuse SET connectionChoice (from.sN 5) (to.inst 2)",
    ];
    check(&Lab::with_example(), "plans/msi.plan", "plans/msi.plan", &faults, |lab, _| {
        assert!(std::fs::read(lab.path("out/wire.pcap")).unwrap().len() > 504 * 200)
    });
}

#[test]
#[ignore = "needs ../shared"]
fn the_example_plan_on_the_wire() {
    check(&Lab::with_example(), "plans/msi.plan", "plans/msi.plan", &[], judge);
}

#[test]
#[ignore = "needs ../shared"]
fn connect_and_disconnect() {
    let faults = ["fail ACTION connect", "ignore ACTION connect", "fail ACTION disconnect"];
    check(&on_standard_models(&["connect.plan"]), "connect.plan", "connect.plan", &faults, judge);
}

#[test]
#[ignore = "needs ../shared"]
fn invoke_and_release_protection() {
    let faults =
        ["refuse ACTION invokeProtection (switchType forced)", "refuse ACTION releaseProtection (switchType lockout)"];
    check(&on_standard_models(&["protection.plan"]), "protection.plan", "protection.plan", &faults, judge);
}

#[test]
#[ignore = "needs ../shared"]
fn lock_an_object_and_hear_of_it() {
    let faults = ["lose EVENT stateChange", "delay 1 min EVENT stateChange"];
    check(&on_standard_models(&["events.plan"]), "events.plan", "events.plan", &faults, judge);
}

#[test]
#[ignore = "needs ../shared"]
fn sweep_every_writable_attribute() {
    let lab = on_standard_models(&["objects.plan", "sweep.plan"]);
    lab.write("element.inventory", lab.state_of(&lab.simulate("objects.plan", &[])));
    check(&lab, "sweep.plan", "objects.plan", &["ignore SET userLabel AT /managedElementId=1/equipmentId=2"], judge);
    lab.run("sweep.plan", "simulator", &[]).ends(0, "simulator");
}

#[test]
fn a_desk_copy_is_what_was_discovered() {
    let lab = Lab::with_example();
    lab.write("plans/rack.plan", "GET revertive AT /multiplexerId=1/msiFpId=3/protectionGroupId=2");
    let rack = lab.simulate("plans/rack.plan", &[]);
    lab.name_rack(&rack.address, "");
    lab.specline("discover rack").ends(0, "3 objects of 3 classes");
    assert!(
        lab.read("plans/rack.inventory")
            .contains("OBJECT protectionGroup /multiplexerId=1/msiFpId=3/protectionGroupId=2")
    );
    lab.write("plans/sweep.plan", "USE \"../gdmo\", \"rack.inventory\"\nON EVERY CLASS AT EVERY INSTANCE VALUES EDGES COVER EACH SET EVERY ATTRIBUTE");
    assert_eq!(lab.state_of(&lab.simulate("plans/sweep.plan", &[])), lab.state_of(&rack));
    check(&lab, "plans/sweep.plan", "plans/rack.plan", &["ignore SET revertive"], |_, _| ());
}

/// A pass on the simulator shows only that plan and model agree. That a suite finds faults shows when one is put in.
#[test]
fn the_example_suite_catches_each_kind_of_fault() {
    let lab = Lab::with_card("");
    lab.specline("init").ends(0, "msi.plan");
    for (fault, tally) in [
        ("ignore SET connectionChoice", "3 passed, 501 failed"),
        ("corrupt SET connectionChoice (inst 2)", "passed, "),
        ("refuse SET connectionChoice (from.sN 3) (to.inst 2)", "passed, "),
    ] {
        lab.with_faults("run plans/msi.plan", &[fault]).ends(1, "SET connectionChoice fails").ends(1, tally);
    }
}
