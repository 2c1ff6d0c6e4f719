//! Suites that are derived from rules: what they cover, how they run over a socket, and what an audit makes of them.

use std::fs;

use itertools::Itertools;

use super::{PLAN, RULES, json, protection_lab};
use crate::harness::{EVERYTHING, Lab};

const FORCE: &str = "ACTION invokeProtection ({ switchType forced, channel 2 })";

/// A plan of these lines, for the example's rules with one piece of text replaced.
fn with_other_rules(lab: &Lab, (old, new): (&str, &str), lines: &str) -> &'static str {
    assert!(lab.read(RULES).contains(old));
    lab.write("plans/other.rules", lab.read(RULES).replacen(old, new, 1));
    lab.write("plans/other.plan", format!("USE \"other.rules\"\n{lines}"));
    "plans/other.plan"
}

#[test]
#[ignore = "slow"]
fn the_example_covers_every_rule_in_a_fifth_of_a_random_walks_triggers() {
    let lab = protection_lab();
    let said = lab.specline(&["coverage", PLAN]).stdout;
    let numbers = said.lines().next().unwrap().split(' ').filter_map(|word| word.parse::<usize>().ok()).collect_vec();
    assert!(matches!(numbers[..], [14, own, random] if own * 5 <= random), "{said}");
    lab.specline(&["expand", PLAN]).ends(0, "written");
    let matrix = lab.read("generated/protection/traceability.md");
    assert!(
        !matrix.contains("**none**") && (1..=8).all(|number| matrix.contains(&format!("| PS-{number} |"))),
        "{matrix}"
    );
}

#[test]
#[ignore = "slow"]
fn the_example_runs_over_a_socket_and_its_capture_is_clean() {
    let lab = protection_lab();
    let served = lab.simulate("plans/protection.plan", &[]);
    let before = lab.state_of(&served);
    lab.run(PLAN, &served.address, &["--allow", EVERYTHING]).ends(0, "passed");
    assert_eq!(lab.state_of(&served), before);
    lab.specline(&["audit", "out/wire.pcap", "--plan", PLAN]).ends(0, " 0 findings");
}

#[test]
fn an_audit_finds_each_put_in_fault_at_its_frame() {
    let lab = protection_lab();
    let lines = format!(
        "{FORCE} EXPECT ANY EXPECT NO EVENT stateChange WITHIN 50 ms\n{FORCE} EXPECT ANY\nGET protectedChannel"
    );
    lab.write("plans/walk.trig", format!("CASE\nGET protectionState\n{lines}"));
    // Each fault, with the octets that only the message at fault has.
    for (change, octets, words) in [
        (
            ("failed : higherPriorityRequest", "failed : unitLocked"),
            &[0xA4, 3, 0x81, 1, 0][..],
            "failed : higherPriorityRequest",
        ),
        (
            ("forcedSwitch, protectedChannel := channel", "forcedSwitch, protectedChannel := 3"),
            &[0x80, 1, 4, 0x81, 1, 3],
            "(protectedChannel 2)",
        ),
        (
            ("THEN REPLY failed : higher", "THEN protectedChannel := 1, REPLY failed : higher"),
            &[0x07, 0x10, 2, 1, 1],
            "protectedChannel = 2",
        ),
    ] {
        let served = lab.simulate(with_other_rules(&lab, change, "GET protectionState"), &[]);
        lab.run("plans/walk.trig", &served.address, &["--allow", EVERYTHING]).ends(0, "1 passed");
        let findings = json(&lab, &["audit", "out/wire.pcap", "--use", RULES]).remove(0)["findings"].clone();
        let first = &findings[0];
        assert!(first["kind"] == "behaviour" && first["message"].as_str().unwrap().contains(words), "{findings}");
        assert_eq!(first["frame"], frame_with(&fs::read(lab.path("out/wire.pcap")).unwrap(), octets), "{findings}");
    }
}

/// The number of the first frame of a pcap file that holds these octets.
fn frame_with(capture: &[u8], octets: &[u8]) -> usize {
    let number = |bytes: &[u8]| if capture[0] == 0xA1 { u32::from_be_bytes } else { u32::from_le_bytes }(bytes[..4].try_into().unwrap()) as usize;
    let frames = std::iter::successors(Some(&capture[24..]), |rest| {
        rest.get(16 + number(&rest[8..])..).filter(|rest| !rest.is_empty())
    });
    1 + frames
        .map(|rest| &rest[16..16 + number(&rest[8..])])
        .position(|frame| frame.windows(octets.len()).any(|own| own == octets))
        .unwrap()
}

#[test]
fn an_element_that_is_not_at_home_is_left_alone() {
    let lab = protection_lab();
    let served = lab.simulate(PLAN, &[]);
    lab.write("plans/force.trig", format!("CASE\n{FORCE}"));
    lab.run("plans/force.trig", &served.address, &["--allow", "action"]).ends(0, "1 passed");
    let before = lab.state_of(&served);
    lab.write("plans/one.plan", "USE \"protection.rules\"\nACTION invokeProtection (switchType forced) (channel 2)");
    lab.run("plans/one.plan", &served.address, &["--allow", "action"]).ends(1, "blocked");
    assert_eq!(lab.state_of(&served), before);
}

#[test]
#[ignore = "slow"]
fn a_case_that_fails_midway_still_leads_home_or_says_that_it_could_not() {
    let lab = protection_lab();
    let plan = "USE \"protection.rules\"\nCOVER CHAIN force THEN lock-out";
    lab.write("plans/two.plan", plan);
    let served = lab.simulate(PLAN, &["--fault", "fail ACTION invokeProtection (switchType lockout)"]);
    let before = lab.state_of(&served);
    let outcome = lab.run("plans/two.plan", &served.address, &["--allow", "action"]).ends(1, "1 failed");
    assert!(!outcome.text.contains("left changed") && lab.state_of(&served) == before, "{}", outcome.text);
    let served = lab.simulate(PLAN, &["--fault", "ignore ACTION releaseProtection"]);
    lab.run("plans/two.plan", &served.address, &["--allow", "action"]).ends(1, "left changed");
}

#[test]
#[ignore = "slow"]
fn rules_create_and_delete_objects_and_report_from_others() {
    let lab = protection_lab();
    let text = "OBJECT unit msiFp AT /multiplexerId=1/msiFpId=1
        OBJECT counter errorCounter AT /multiplexerId=1/msiFpId=1/errorCounterId=1 ABSENT
        OBJECT group protectionGroup AT /multiplexerId=1/msiFpId=1/protectionGroupId=1
        RULE open ON ACTION startLoopback WHEN counter ABSENT
            THEN CREATE counter, counter.erroredSeconds := 5, EMIT objectCreation AT counter
        RULE busy ON ACTION startLoopback OTHERWISE THEN REPLY failed : notEquipped
        RULE close ON ACTION stopLoopback THEN DELETE counter
        RULE by-hand ON CREATE errorCounter WHEN unit.administrativeState = locked THEN REFUSE accessDenied
        RULE watch ON SET revertive WHEN counter PRESENT THEN EMIT communicationsAlarm AT unit";
    lab.write("plans/o.rules", text);
    lab.write("plans/o.plan", "USE \"o.rules\"\nCOVER RULES, BOUNDARIES, MUTANTS");
    lab.specline("verify plans/o.plan").ends(0, "0 mistakes");
    lab.specline("expand plans/o.plan --print trig")
        .ends(0, "EXPECT EVENT communicationsAlarm FROM msiFp AT /multiplexerId=1/msiFpId=1");
    let served = lab.simulate("plans/o.plan", &[]);
    lab.run("plans/o.plan", &served.address, &["--allow", EVERYTHING]).ends(0, "passed");
    lab.specline("audit out/wire.pcap --plan plans/o.plan").ends(0, " 0 findings");
    lab.specline("mutate plans/o.plan").ends(0, " 0 survived");
}
