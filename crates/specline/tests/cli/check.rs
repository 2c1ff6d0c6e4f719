//! What a new user is told at the usual stumbles.

use crate::bench::Bench;

#[test]
fn check_calls_each_file_what_it_is() {
    let bench = Bench::new();
    bench.write("plans/a.trig", "CASE SET degradeThreshold (5)");
    bench.write("plans/a.rules", "RULE r ON SET degradeThreshold THEN ACCEPT");
    bench.specline(&["check", "plans/a.trig", "plans/a.rules"]).is(0, "types, 1 script, 1 rules file: 0 errors");
}

#[test]
fn check_reads_every_target_and_needs_no_secret() {
    let bench = Bench::new();
    bench.name_rack("cmip://127.0.0.1:1", "password-env = 'NOT_SET'");
    bench.specline(&["check"]).is(0, "1 plan, 1 settings file");
    bench.name_rack("cmip://127.0.0.1:1", "allow = ['everything']");
    bench.specline(&["check"]).is(2, "plans/lab.toml:3:");
}

#[test]
fn a_simulator_that_is_not_served_is_the_likely_cause() {
    let bench = Bench::new();
    let address = bench.simulate("plans/msi.plan", &[]).address.clone();
    bench.specline(&["ping", &address]).is(3, "is `simulate` running?");
    bench.run("plans/msi.plan", &address, &[]).is(3, "is `simulate` running?");
}

#[test]
fn a_draft_says_what_keeps_tests_out() {
    let bench = Bench::new();
    bench.write("gdmo/msi.asn", &bench.read("gdmo/msi.asn").replace("(3..12)", "(3..most)"));
    bench.specline(&["draft", "msiFp", "--out", "plans/a.plan"]).is(0, "`check` shows where");
}

#[test]
fn report_takes_the_latest_run() {
    let bench = Bench::new();
    bench.specline(&["report"]).is(2, "holds no run");
    bench.write("plans/a.plan", "T4SelectedReference");
    bench.write("plans/b.plan", "T4SelectedReference (1..2)");
    ["plans/a.plan", "plans/b.plan"].iter().for_each(|plan| bench.specline(&["run", plan]).is(0, "passed"));
    bench.specline(&["report"]).is(0, "2 passed");
}

#[test]
fn what_a_run_left_changed_is_known_wherever_its_folder_is() {
    let bench = Bench::new();
    bench.write("plans/a.plan", "SET t4SelectedReference (line1)");
    let served = bench.simulate("plans/a.plan", &["--fault", "refuse SET t4SelectedReference (systemClock)"]);
    bench.run("plans/a.plan", &served.address, &[]).is(1, "");
    bench.specline(&["run", "plans/a.plan"]).is(0, "on the simulator");
    let remedy = format!("`restore {}` puts it back", served.address);
    for plan in ["plans/a.plan", "plans/msi.plan"] {
        bench.specline(&["run", plan, "--target", &served.address, "--dry-run"]).is(0, &remedy);
    }
}
