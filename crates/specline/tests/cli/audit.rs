//! `audit`, on what real runs over a socket recorded.

use std::fs::{self, File};

use crate::harness::{EVERYTHING, Lab, closed_address, read_example, workspace};

/// Runs a plan on a served simulator, which leaves out/wire.pcap.
fn record(plan: &str, options: &[&str]) -> Lab {
    let lab = Lab::with_example();
    lab.write("plans/job.plan", plan);
    let served = lab.simulate("plans/job.plan", options);
    lab.run("plans/job.plan", &served.address, &["--allow", EVERYTHING]);
    lab
}

#[track_caller]
fn passes(plan: &str) {
    let outcome = record(plan, &["--confirmed-events"])
        .specline("audit out/wire.pcap --plan plans/job.plan")
        .ends(0, " 0 findings");
    assert!(!outcome.text.contains("not judged") && !outcome.text.contains(" 0 requests"), "{}", outcome.text);
}

fn findings(lab: &Lab) -> Vec<serde_json::Value> {
    let output = lab.specline_command("audit out/wire.pcap --json").output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["summary"]["findings"], report["findings"].as_array().unwrap().len());
    report["findings"].as_array().unwrap().clone()
}

#[test]
fn clean_runs_pass() {
    passes(&read_example("plans/msi.plan"));
    passes("TEST lock\n  SET administrativeState (locked) ON msiFp EXPECT EVENT stateChange WITHIN 1 s");
    passes("TEST counters COVER EACH\n  CREATE errorCounter\n\nTEST switches COVER EACH\n  ACTION invokeProtection");
}

#[test]
#[ignore = "needs ../shared"]
fn clean_runs_on_the_standard_models_pass() {
    let (models, fix) = (workspace("../shared/corpus/tmn"), workspace("tests/data/tmn.fix.gdmo"));
    for job in ["connect", "events", "objects", "protection"] {
        let text = fs::read_to_string(workspace(&format!("crates/specline/tests/cli/data/tmn/{job}.plan"))).unwrap();
        passes(&format!("USE {models:?}\nFIX {fix:?}\n{text}"));
    }
}

#[test]
fn a_reply_that_the_simulator_corrupts_is_found() {
    let lab = record("ACTION selfTest (depth quick) (keepTraffic TRUE)", &["--fault", "corrupt ACTION selfTest"]);
    let [finding] = &findings(&lab)[..] else { panic!("{:?}", findings(&lab)) };
    let line = format!("frame {}: the agent gives selfTest a reply that does not conform", finding["frame"]);
    lab.specline("audit out/wire.pcap").ends(1, &line);
    let capture = File::open(lab.path("out/wire.pcap")).unwrap();
    assert_eq!(lab.specline_command("audit -").stdin(capture).output().unwrap().status.code(), Some(1));
}

#[test]
fn an_invalid_value_is_the_agents_fault_only_if_it_accepts() {
    let blamed = |options: &[&str]| {
        let findings = findings(&record("TEST refusals VALUES INVALID\n  SET degradeThreshold", options));
        let count = |who| findings.iter().filter(|own| own["message"].as_str().unwrap().starts_with(who)).count();
        (count("the request gives"), count("the agent accepted"))
    };
    let (sent, accepted) = blamed(&[]);
    assert!(sent > 0 && accepted == 0, "{sent} {accepted}");
    assert_eq!(blamed(&["--fault", "accept SET degradeThreshold"]), (sent, sent));
}

#[test]
fn what_cannot_be_judged_is_no_pass() {
    let lab = record("GET degradeThreshold", &[]);
    fs::write(lab.path("bare.pcap"), &fs::read(lab.path("out/wire.pcap")).unwrap()[..24]).unwrap();
    lab.specline("audit bare.pcap").ends(2, "holds no CMIP");
    lab.specline("audit plans/job.plan").ends(2, "neither a pcap nor a pcapng");
    lab.specline("audit absent.pcap").ends(2, "cannot read absent.pcap");
    lab.write("other/other.asn", "Other DEFINITIONS ::= BEGIN END");
    lab.specline("audit out/wire.pcap --use other").ends(0, "attribute 2.999.1.7.7: 1 time, first in frame");
}

#[test]
fn audit_reports_the_capture_of_a_run_that_could_not_associate() {
    let lab = Lab::with_example();
    for (selector, layer) in [("tsel", "transport"), ("ssel", "session"), ("psel", "presentation")] {
        lab.name_rack(&closed_address(), &format!("called.{selector} = '0001'"));
        let served = lab.simulate("plans/msi.plan", &["--like", "rack"]);
        lab.run("plans/msi.plan", &served.address, &[]).ends(3, layer);
        lab.specline("audit out/wire.pcap").ends(1, &format!("the association failed: {layer}"));
    }
}

#[test]
fn a_link_type_that_is_not_read_is_named() {
    let lab = Lab::with_example_definitions();
    lab.write("air.pcap", [0xA1B2_C3D4, 0x0004_0002, 0, 0, 65_535, 127, 0, 0, 4, 4, 0].map(u32::to_le_bytes).concat());
    let message = lab.specline("audit air.pcap").refusal();
    assert!(message.contains("link type 127 (IEEE 802.11") && !message.contains("no CMIP"), "{message}");
}
