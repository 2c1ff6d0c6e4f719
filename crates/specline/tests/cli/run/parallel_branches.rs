//! Parallel branches over loopback.

use std::process::Stdio;
use std::time::Duration;

use crate::harness::Lab;

/// Each branch goes on only when it has seen what the other did, so neither can run first to its end.
const HANDSHAKE: &str = "
    ON msiFp
    PARALLEL {
        SET degradeThreshold (7)
        GET administrativeState EXPECT VALUE (locked) WITHIN 20 s
        SET degradeThreshold (8)
    } AND {
        GET degradeThreshold EXPECT VALUE (7) WITHIN 20 s
        SET administrativeState (locked) EXPECT EVENT stateChange WITHIN 20 s
        GET degradeThreshold EXPECT VALUE (8) WITHIN 20 s
    } WITHIN 2 min";

#[test]
fn branches_shake_hands_on_associations_of_their_own() {
    let lab = Lab::with_example();
    lab.write("plans/both.plan", HANDSHAKE);
    let served = lab.simulate("plans/both.plan", &["--confirmed-events"]);
    let before = lab.state_of(&served);
    lab.run("plans/both.plan", &served.address, &[]).ends(0, "1 passed");
    assert_eq!(lab.state_of(&served), before);
    assert_eq!(lab.read("out/journal.jsonl").matches("EVENT stateChange (").count(), 1);

    let chart = ["starttimer deadline_1 [120]", "create par1_branch_2", "par1_branch_1: out request", "stoptimer"];
    lab.specline("report out --msc").ends_with_all(0, &chart);
    // Each connection in the capture begins with a segment that has only SYN set.
    let capture = std::fs::read(lab.path("out/wire.pcap")).unwrap();
    let is_opening = |header: &&[u8]| header[..4] == [0x45, 0, 0, 40] && header[9] == 6 && header[33] == 2;
    assert_eq!(capture.windows(40).filter(is_opening).count(), 3);
}

#[test]
fn a_run_killed_in_its_branches_is_put_back_on_resuming() {
    let lab = Lab::with_example();
    let plan = "ON msiFp PARALLEL { SET degradeThreshold (7) WAIT 1 h } AND { SET degradeThreshold (8) SET administrativeState (locked) WAIT 1 h }";
    lab.write("plans/both.plan", plan);
    let served = lab.simulate("plans/both.plan", &[]);
    let (before, run) =
        (lab.state_of(&served), ["run", "plans/both.plan", "--target", &served.address, "--out", "out"]);
    let mut child = lab.specline_command(&run).stderr(Stdio::null()).spawn().unwrap();
    let waits =
        || std::fs::read_to_string(lab.path("out/journal.jsonl")).unwrap_or_default().matches("\"timer\"").count();
    while waits() < 2 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_ne!(lab.state_of(&served), before);
    lab.specline(&[&run[..], &["--resume"]].concat()).ends(1, "1 inconclusive");
    assert_eq!(lab.state_of(&served), before);
}

#[test]
fn a_report_shows_blocks_branches_and_timers() {
    let lab = Lab::with_example();
    lab.write("plans/late.plan", "ON msiFp PARALLEL { GET degradeThreshold } AND { WAIT 6 s } WITHIN 5 s");
    lab.run("plans/late.plan", "simulator", &[]).ends(1, "a block missed its deadline");
    let page = lab.read("out/report.html");
    for words in ["PARALLEL {", "} WITHIN 5 s", "branch 2</small>", "deadline_1 runs out"] {
        assert!(page.contains(words), "{words}");
    }
    assert!(lab.read("out/junit.xml").contains("} AND {\n    WAIT 6 s ON msiFp\n} WITHIN 5 s"));
}
