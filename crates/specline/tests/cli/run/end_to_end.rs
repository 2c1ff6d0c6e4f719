//! A lab's everyday jobs. Each passes, leaves the element as it was, and fails when its fault is put in.

use std::process::Command;

use crate::bench::{Bench, EVERYTHING, Served, workspace};

/// Runs a plan on the element of `served_plan`, sound and then with each fault. `inspect` sees the sound run's files.
fn check(bench: &Bench, plan: &str, served_plan: &str, faults: &[&str], inspect: fn(&Bench, &Served)) {
    let served = bench.simulate(served_plan, &[]);
    let before = bench.state_of(&served);
    bench.run(plan, &served.address, &["--allow", EVERYTHING]).is(0, &served.address);
    assert_eq!(bench.state_of(&served), before);
    inspect(bench, &served);
    for fault in faults {
        let served = bench.simulate(served_plan, &["--fault", fault]);
        let ending = bench.run(plan, &served.address, &["--allow", EVERYTHING]);
        assert_eq!(ending.status, 1, "under `{fault}`:\n{}", ending.said);
    }
}

/// Has Wireshark and Erlang's X.711 codec judge the capture.
fn judge(bench: &Bench, served: &Served) {
    let (judge, port) = (workspace("../shared/judges/wire.py"), served.address.rsplit(':').next().unwrap());
    let verdict = Command::new("python3").arg(judge).arg(bench.path("out/wire.pcap")).arg(port).output().unwrap();
    assert!(verdict.status.success(), "{}", String::from_utf8_lossy(&[verdict.stdout, verdict.stderr].concat()));
}

/// A bench whose plan of each name is that job on the standard models.
fn on_standard_models(jobs: &[&str]) -> Bench {
    let (bench, models, fix) = (Bench::new(), workspace("../shared/corpus/tmn"), workspace("tests/data/tmn.fix.gdmo"));
    for job in jobs {
        let text = std::fs::read_to_string(workspace(&format!("crates/specline/tests/lab/jobs/{job}"))).unwrap();
        bench.write(job, &format!("USE {models:?}\nFIX {fix:?}\n{text}"));
    }
    bench
}

#[test]
fn the_example_plan() {
    let faults = [
        "ignore SET connectionChoice (sN 3)",
        "corrupt SET connectionChoice (inst 2)",
        "refuse SET connectionChoice (from.sN 5) (to.inst 2)",
    ];
    check(&Bench::new(), "plans/msi.plan", "plans/msi.plan", &faults, |bench, _| {
        assert!(bench.read("out/wire.pcap").len() > 504 * 200)
    });
}

#[test]
#[ignore = "needs ../shared"]
fn the_example_plan_on_the_wire() {
    check(&Bench::new(), "plans/msi.plan", "plans/msi.plan", &[], judge);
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
    let bench = on_standard_models(&["objects.plan", "sweep.plan"]);
    bench.write("element.inventory", &bench.state_of(&bench.simulate("objects.plan", &[])));
    check(&bench, "sweep.plan", "objects.plan", &["ignore SET userLabel AT /managedElementId=1/equipmentId=2"], judge);
    bench.run("sweep.plan", "simulator", &[]).is(0, "simulator");
}

#[test]
fn a_desk_copy_is_what_was_discovered() {
    let bench = Bench::new();
    bench.write("plans/rack.plan", "GET revertive AT /multiplexerId=1/msiFpId=3/protectionGroupId=2");
    let rack = bench.simulate("plans/rack.plan", &[]);
    bench.name_rack(&rack.address, "");
    bench.specline(&["discover", "rack"]).is(0, "3 objects of 3 classes");
    assert!(
        bench
            .read("plans/rack.inventory")
            .contains("-- protectionGroup /multiplexerId=1/msiFpId=3/protectionGroupId=2")
    );
    bench.write("plans/sweep.plan", "USE \"../gdmo\", \"rack.inventory\"\nON EVERY CLASS AT EVERY INSTANCE VALUES EDGES COVER EACH SET EVERY ATTRIBUTE");
    assert_eq!(bench.state_of(&bench.simulate("plans/sweep.plan", &[])), bench.state_of(&rack));
    check(&bench, "plans/sweep.plan", "plans/rack.plan", &["ignore SET revertive"], |_, _| ());
}
