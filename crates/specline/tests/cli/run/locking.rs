//! Consent, the lock, secrets, and the lab's own names for its objects.

use std::fs::File;
use std::process::Stdio;

use crate::bench::Bench;

#[test]
fn nothing_is_sent_without_consent() {
    let bench = Bench::new();
    bench.write("plans/risky.plan", "TEST first SET degradeThreshold (5)\nTEST second ACTION stopLoopback (1)");
    // The first test's trigger would show in the exit status, had it been sent.
    let served = bench.simulate("plans/risky.plan", &["--fault", "crash SET degradeThreshold (5)"]);
    let refused = bench.run("plans/risky.plan", &served.address, &["--allow", "delete"]);
    refused.is(2, "--allow action");
    refused.is(2, "risky.plan:2");

    let served = bench.simulate("plans/risky.plan", &[]);
    bench.run("plans/risky.plan", &served.address, &["--allow", "action"]).is(0, &served.address);
    bench.name_rack(&served.address, "allow = ['action']");
    bench.run("plans/risky.plan", "rack", &[]).is(0, "rack");
    bench.run("plans/risky.plan", "rack", &["--fault", "ignore SET degradeThreshold"]).is(2, "only into the simulator");
    bench.run("plans/risky.plan", "reck", &[]).is(2, "it has `rack`");
}

#[test]
fn a_locked_target_is_left_alone() {
    let bench = Bench::new();
    let served = bench.simulate("plans/msi.plan", &[]);
    bench.name_rack(&served.address, "lock = 'rack.lock'\nlock-timeout = '50 ms'");
    let holder = File::create(bench.path("plans/rack.lock")).unwrap();
    holder.lock().unwrap();
    bench.run("plans/msi.plan", "rack", &[]).is(3, "the target is locked");
    bench.specline(&["discover", "rack"]).is(3, "the target is locked");
}

#[test]
fn runs_that_share_a_target_do_not_disturb_each_other() {
    let bench = Bench::new();
    let served = bench.simulate("plans/msi.plan", &[]);
    let before = bench.state_of(&served);
    let start = |out| {
        let mut run = bench.command(&["run", "plans/msi.plan", "--target", &served.address, "--out", out]);
        run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    assert_eq!(["a", "b"].map(start).map(|mut run| run.wait().unwrap().code()), [Some(0); 2]);
    assert_eq!(bench.state_of(&served), before);
}

#[test]
fn the_lab_says_which_of_several_objects_is_meant() {
    let bench = Bench::new();
    bench.write("plans/two.plan", "GET degradeThreshold AT /multiplexerId=1/msiFpId=1..2");
    bench.write("plans/one.plan", "SET degradeThreshold (5)");
    let served =
        bench.simulate("plans/two.plan", &["--fault", "refuse SET degradeThreshold AT /multiplexerId=1/msiFpId=1"]);
    assert_ne!(bench.run("plans/one.plan", &served.address, &[]).status, 0);
    bench.name_rack(&served.address, "objects.msiFp = '/multiplexerId=1/msiFpId=2'\nlocal-names = true\npace = '1 ms'");
    bench.run("plans/one.plan", "rack", &[]).is(0, "rack");
}

#[test]
fn secrets_open_the_door_and_are_written_nowhere() {
    const SETTINGS: &str = "password-env = 'WORD'\naccess-control = { syntax = '2.999.9', env = 'BADGE' }\naccess-control-on-requests = true";
    let mut bench = Bench::new();
    bench.write("plans/one.plan", "SET degradeThreshold (5)");
    bench.variables = vec![("WORD", "open-sesame"), ("BADGE", "160862616467652d3137")];
    bench.name_rack("cmip://127.0.0.1:1", SETTINGS);
    let served = bench.simulate("plans/one.plan", &["--like", "rack"]);
    bench.name_rack(&served.address, SETTINGS);

    let ending = bench.run("plans/one.plan", "rack", &[]);
    ending.is(0, "rack");
    let files = ["wire.pcap", "journal.jsonl"].map(|name| bench.read(&format!("out/{name}")));
    assert!(files[0].contains("***********"));
    let others =
        std::fs::read_dir(bench.path("out")).unwrap().map(|file| bench.read(&file.unwrap().path().to_string_lossy()));
    for text in others.chain([ending.said]) {
        assert!(["open-sesame", "badge-17", "62616467652d3137"].iter().all(|secret| !text.contains(secret)));
    }
    bench.variables[0].1 = "open-barley";
    bench.specline(&["ping", "rack"]).is(3, "association: the peer rejected the association: authentication failed");
    bench.variables.clear();
    bench.specline(&["ping", "rack"]).is(2, "is not set");
}
