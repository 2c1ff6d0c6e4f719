//! `rehearse` plays cases on the rules, and must agree with `run`.

use fastrand::Rng;
use itertools::Itertools;

use super::side_effects::box_lab;
use super::{RULES, json, protection_lab};

#[test]
fn changed_rules_outdate_the_cases_that_they_touch() {
    let lab = protection_lab();
    lab.write("plans/p.plan", "USE \"protection.rules\"\nACTION invokeProtection (channel 1)");
    lab.specline("expand plans/p.plan").ends(0, "3 cases");
    lab.specline("rehearse plans/p.plan").ends(0, "3 passed");
    lab.write(
        RULES,
        lab.read(RULES).replace("lockout, protectedChannel := none,", "lockout, protectedChannel := channel,"),
    );
    let cases = json(&lab, &["rehearse", "plans/p.plan"]);
    let outdated = cases.iter().filter(|case| case["verdict"] == "outdated").collect_vec();
    assert!(matches!(outdated[..], [one] if one["rules"][0] == "lock-out" && one["step"] == 2), "{cases:#?}");
    lab.specline("expand plans/p.plan --check").ends(1, "stale");
}

/// Rehearsal shares the interpreter with the simulator, but nothing with the runner that judges it.
#[test]
fn rehearsal_and_a_run_on_the_simulator_agree_on_random_scripts() {
    let (lab, mut chance) = (protection_lab(), Rng::with_seed(7));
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
    lab.write("plans/random.trig", format!("USE \"protection.rules\"\n{cases}"));
    let rehearsed =
        json(&lab, &["rehearse", "plans/random.trig"]).iter().map(|case| case["verdict"] != "failed").collect_vec();
    lab.specline("run plans/random.trig --out out");
    let journal = specline_report::Log::open(&lab.path("out/journal.jsonl")).unwrap();
    let run = journal.map(|case| case.unwrap().judgement.verdict == specline_run::Verdict::Pass).collect_vec();
    assert_eq!(rehearsed.iter().zip_eq(&run).positions(|(a, b)| a != b).collect_vec(), [0; 0]);
    assert!((60..240).contains(&run.iter().filter(|passed| **passed).count()));
}

#[test]
fn rehearsal_and_a_run_agree_on_what_is_read_back_and_on_the_opening_check() {
    let lab = box_lab("RULE f ON SET level (1) THEN flag := TRUE  RULE g ON SET flag (FALSE) THEN level := 0", "");
    for (case, status) in [
        ("SET level (1)", 0),
        ("SET level (1) EXPECT VALUE (2)", 1),
        ("SETUP WAIT 0 s ON box EXPECT OBJECT (level 3)  SET level (1)", 1),
    ] {
        lab.write("p.trig", format!("USE \"box.gdmo\", \"r.rules\"\nCASE {case}"));
        assert_eq!(lab.specline("rehearse p.trig").status, Some(status), "{case}");
        assert_eq!(lab.specline("run p.trig").status, Some(status), "{case}");
    }
}
