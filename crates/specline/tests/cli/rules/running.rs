//! Behaviour rules through the command line: on the simulator, over a socket, under mutation, and in an audit.

use std::fs;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

use crate::bench::{Bench, EVERYTHING, example};

const PLAN: &str = "plans/protection.plan";
const RULES: &str = "plans/protection.rules";
const FORCE: &str = "ACTION invokeProtection ({ switchType forced, channel 2 })";

fn bench() -> Bench {
    let bench = Bench::new();
    [PLAN, RULES].iter().for_each(|file| bench.write(file, &example(file)));
    bench
}

/// The JSON objects that a command prints.
fn json(bench: &Bench, arguments: &[&str]) -> Vec<Value> {
    let output = bench.command(&[arguments, &["--json"]].concat()).output().unwrap();
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

/// A plan of these lines, for the example's rules with one piece of text replaced.
fn with_other_rules(bench: &Bench, (old, new): (&str, &str), lines: &str) -> &'static str {
    assert!(bench.read(RULES).contains(old));
    bench.write("plans/other.rules", &bench.read(RULES).replacen(old, new, 1));
    bench.write("plans/other.plan", &format!("USE \"other.rules\"\n{lines}"));
    "plans/other.plan"
}

#[test]
fn the_example_verifies_and_leaves_no_survivor() {
    let bench = bench();
    bench.specline(&["verify", PLAN]).is(0, "0 mistakes");
    let score = &json(&bench, &["mutate", PLAN])[0];
    assert!(score["survived"] == 0 && score["killed"].as_u64() >= Some(200), "{score}");
    let kinds =
        score["mutants"].as_array().unwrap().iter().filter(|own| own["fate"] == "killed").map(|own| &own["kind"]);
    assert_eq!(kinds.unique().count(), 6);
}

#[test]
fn the_example_covers_every_rule_in_a_fifth_of_a_random_walks_triggers() {
    let bench = bench();
    let said = bench.specline(&["coverage", PLAN]).said;
    let numbers = said.lines().next().unwrap().split(' ').filter_map(|word| word.parse::<usize>().ok()).collect_vec();
    assert!(matches!(numbers[..], [14, own, random] if own * 5 <= random), "{said}");
    bench.specline(&["expand", PLAN]).is(0, "written");
    let matrix = bench.read("generated/protection/traceability.md");
    assert!(
        !matrix.contains("**none**") && (1..=8).all(|number| matrix.contains(&format!("| PS-{number} |"))),
        "{matrix}"
    );
}

#[test]
fn survivors_get_the_cases_that_kill_them() {
    let bench = bench();
    let text = "VARIABLE n INTEGER (0..2)
        RULE up ON ACTION stopLoopback (1) WHEN n < 2 THEN n := n + 1
        RULE down ON ACTION stopLoopback (2) WHEN n > 0 THEN n := 0
        RULE refuse ON ACTION stopLoopback OTHERWISE THEN REFUSE invalidArgumentValue";
    bench.write("plans/n.rules", text);
    bench.write("plans/n.plan", "USE \"n.rules\"\r\nACTION stopLoopback (1)");
    bench.specline(&["mutate", "plans/n.plan"]).is(1, "this kills it:\n    ACTION stopLoopback ON msiFp (");
    bench.specline(&["mutate", "plans/n.plan", "--add"]).is(0, " 0 survived");
    assert!(bench.read("plans/n.plan").contains("\r\nTEST kills-1\r\n"));
    bench.specline(&["run", "plans/n.plan", "--out", "out"]).is(0, "passed");
}

#[test]
fn the_example_runs_over_a_socket_and_its_capture_is_clean() {
    let bench = bench();
    let served = bench.simulate("plans/protection.plan", &[]);
    let before = bench.state_of(&served);
    bench.run(PLAN, &served.address, &["--allow", EVERYTHING]).is(0, "passed");
    assert_eq!(bench.state_of(&served), before);
    bench.specline(&["audit", "out/wire.pcap", "--plan", PLAN]).is(0, " 0 findings");
}

#[test]
fn an_audit_finds_each_put_in_fault_at_its_frame() {
    let bench = bench();
    let lines = format!(
        "{FORCE} EXPECT ANY EXPECT NO EVENT stateChange WITHIN 50 ms\n{FORCE} EXPECT ANY\nGET protectedChannel"
    );
    bench.write("plans/walk.trig", &format!("CASE\nGET protectionState\n{lines}"));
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
        let served = bench.simulate(with_other_rules(&bench, change, "GET protectionState"), &[]);
        bench.run("plans/walk.trig", &served.address, &["--allow", EVERYTHING]).is(0, "1 passed");
        let findings = json(&bench, &["audit", "out/wire.pcap", "--use", RULES]).remove(0)["findings"].clone();
        let first = &findings[0];
        assert!(first["kind"] == "behaviour" && first["message"].as_str().unwrap().contains(words), "{findings}");
        assert_eq!(first["frame"], frame_with(&fs::read(bench.path("out/wire.pcap")).unwrap(), octets), "{findings}");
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
    let bench = bench();
    let served = bench.simulate(PLAN, &[]);
    bench.write("plans/force.trig", &format!("CASE\n{FORCE}"));
    bench.run("plans/force.trig", &served.address, &["--allow", "action"]).is(0, "1 passed");
    let before = bench.state_of(&served);
    bench.write("plans/one.plan", "USE \"protection.rules\"\nACTION invokeProtection (switchType forced) (channel 2)");
    bench.run("plans/one.plan", &served.address, &["--allow", "action"]).is(1, "blocked");
    assert_eq!(bench.state_of(&served), before);
}

#[test]
fn a_case_that_fails_midway_still_leads_home_or_says_that_it_could_not() {
    let bench = bench();
    let plan = "USE \"protection.rules\"\nCOVER CHAIN force THEN lock-out";
    bench.write("plans/two.plan", plan);
    let served = bench.simulate(PLAN, &["--fault", "fail ACTION invokeProtection (switchType lockout)"]);
    let before = bench.state_of(&served);
    let ending = bench.run("plans/two.plan", &served.address, &["--allow", "action"]);
    ending.is(1, "1 failed");
    assert!(!ending.said.contains("left changed") && bench.state_of(&served) == before, "{}", ending.said);
    let served = bench.simulate(PLAN, &["--fault", "ignore ACTION releaseProtection"]);
    bench.run("plans/two.plan", &served.address, &["--allow", "action"]).is(1, "left changed");
}

#[test]
fn changed_rules_outdate_the_cases_that_they_touch() {
    let bench = bench();
    bench.write("plans/p.plan", "USE \"protection.rules\"\nACTION invokeProtection (channel 1)");
    bench.specline(&["expand", "plans/p.plan"]).is(0, "3 cases");
    bench.specline(&["rehearse", "plans/p.plan"]).is(0, "3 passed");
    bench.write(
        RULES,
        &bench.read(RULES).replace("lockout, protectedChannel := none,", "lockout, protectedChannel := channel,"),
    );
    let cases = json(&bench, &["rehearse", "plans/p.plan"]);
    let outdated = cases.iter().filter(|case| case["verdict"] == "outdated").collect_vec();
    assert!(matches!(outdated[..], [one] if one["rules"][0] == "lock-out" && one["step"] == 2), "{cases:#?}");
    bench.specline(&["expand", "plans/p.plan", "--check"]).is(1, "stale");
}

/// Rehearsal shares the interpreter with the simulator, but nothing with the runner that judges it.
#[test]
fn rehearsal_and_a_run_on_the_simulator_agree_on_random_scripts() {
    let (bench, mut chance) = (bench(), Rng::with_seed(7));
    let states = ["idle", "waitToRestore", "manualSwitch", "signalFail", "forcedSwitch", "lockout"];
    let mut line = || {
        let (kind, channel) = (chance.choice(["manual", "forced", "lockout"]).unwrap(), chance.u8(1..=2));
        let trigger = match chance.u8(..8) {
            0 => format!("ACTION invokeProtection ({{ switchType {kind}, channel {channel} }}) EXPECT ANY"),
            1 => format!("ACTION releaseProtection ({{ switchType {kind}, channel {channel} }}) EXPECT ANY"),
            2 => format!("SET revertive ({})", chance.choice(["TRUE", "FALSE"]).unwrap()),
            3 => format!("WAIT {} s ON protectionGroup", chance.choice([100, 250, 400]).unwrap()),
            _ => format!(
                "ACTION injectSignalFail ({{ channel 1, signalFail {} }})",
                chance.choice(["TRUE", "FALSE"]).unwrap()
            ),
        };
        let others = states.iter().filter(|_| chance.u8(..8) > 0).join(" | ");
        match chance.u8(..12) {
            0 => format!("{trigger} EXPECT EVENT protectionSwitch (protectedChannel 0..1) WITHIN 310 s"),
            1 => format!("{trigger} EXPECT NO EVENT protectionSwitch WITHIN 75 s"),
            2..=5 => format!("{trigger} EXPECT OBJECT (protectionState {others})"),
            _ => trigger,
        }
    };
    let cases = (0..300).map(|_| format!("CASE\n{}\n", (0..6).map(|_| line()).join("\n"))).join("");
    bench.write("plans/random.trig", &format!("USE \"protection.rules\"\n{cases}"));
    let rehearsed =
        json(&bench, &["rehearse", "plans/random.trig"]).iter().map(|case| case["verdict"] != "failed").collect_vec();
    bench.specline(&["run", "plans/random.trig", "--out", "out"]);
    let journal = specline_report::Log::open(&bench.path("out/journal.jsonl")).unwrap();
    let run = journal.map(|case| case.unwrap().judgement.verdict == specline_run::Verdict::Pass).collect_vec();
    assert_eq!(rehearsed.iter().zip_eq(&run).positions(|(a, b)| a != b).collect_vec(), [0; 0]);
    assert!((60..240).contains(&run.iter().filter(|passed| **passed).count()));
}

#[test]
fn rules_create_and_delete_objects_and_report_from_others() {
    let bench = bench();
    let text = "OBJECT unit msiFp AT /multiplexerId=1/msiFpId=1
        OBJECT counter errorCounter AT /multiplexerId=1/msiFpId=1/errorCounterId=1 ABSENT
        OBJECT group protectionGroup AT /multiplexerId=1/msiFpId=1/protectionGroupId=1
        RULE open ON ACTION startLoopback WHEN counter ABSENT
            THEN CREATE counter, counter.erroredSeconds := 5, EMIT objectCreation AT counter
        RULE busy ON ACTION startLoopback OTHERWISE THEN REPLY failed : notEquipped
        RULE close ON ACTION stopLoopback THEN DELETE counter
        RULE by-hand ON CREATE errorCounter WHEN unit.administrativeState = locked THEN REFUSE accessDenied
        RULE watch ON SET revertive WHEN counter PRESENT THEN EMIT communicationsAlarm AT unit";
    bench.write("plans/o.rules", text);
    bench.write("plans/o.plan", "USE \"o.rules\"\nCOVER RULES, BOUNDARIES, MUTANTS");
    bench.specline(&["verify", "plans/o.plan"]).is(0, "0 mistakes");
    bench
        .specline(&["expand", "plans/o.plan", "--print", "trig"])
        .is(0, "EXPECT EVENT communicationsAlarm FROM msiFp AT /multiplexerId=1/msiFpId=1");
    let served = bench.simulate("plans/o.plan", &[]);
    bench.run("plans/o.plan", &served.address, &["--allow", EVERYTHING]).is(0, "passed");
    bench.specline(&["audit", "out/wire.pcap", "--plan", "plans/o.plan"]).is(0, " 0 findings");
    bench.specline(&["mutate", "plans/o.plan"]).is(0, " 0 survived");
}
