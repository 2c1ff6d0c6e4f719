//! Invalid messages, and the probe that finds the one that killed a device.

use itertools::Itertools;

use super::mock::{Act, DONE, Mock, Seen, answer, correct};
use super::{ALIVE, PATIENT, lab_with, run_on, verdicts};
use crate::generated_tests::suite_in;
use crate::harness::Outcome;

/// Eight invalid messages.
const INVALID: &str = "VALUES INVALID\nVALUE Request (id 1) (op set) (level 5)\n";
const IMPATIENT: &str = "timeout = '400 ms'";

/// A lamp that does this about its third invalid message.
fn at_third_invalid(acts: Vec<Act>) -> impl FnMut(&Seen) -> Vec<Act> + Send {
    let mut count = 0;
    move |seen| {
        count += usize::from(seen.request().is_none());
        if count == 3 && seen.request().is_none() { acts.clone() } else { correct(seen) }
    }
}

#[test]
#[ignore = "slow"]
fn a_device_may_refuse_ignore_or_hang_up_on_an_invalid_message() {
    for acts in [vec![], vec![Act::Close]] {
        let mock = Mock::tcp(at_third_invalid(acts));
        run_on(&mock, &format!("{ALIVE}{INVALID}"), "").1.ends(0, "8 passed");
        let seen = mock.seen();
        let probes = seen.iter().positions(|seen| seen.id() == Some(9)).collect_vec();
        assert_eq!(probes, (0..=16).step_by(2).collect_vec());
        assert!(seen.iter().map(|seen| seen.connection).all_unique());
    }
}

#[test]
#[ignore = "slow"]
fn the_message_that_kills_is_named_and_no_other() {
    let after_answering = vec![Act::Send(answer(0, 2, 0)), Act::Pause(60), Act::Die];
    for mock in [
        Mock::tcp(at_third_invalid(vec![Act::Die, Act::Close])),
        Mock::tcp(at_third_invalid(after_answering.clone())),
        Mock::udp(at_third_invalid(after_answering)),
    ] {
        let (lab, outcome) = run_on(&mock, &format!("{ALIVE}{INVALID}"), "timeout = '1 s'\nsilence = '400 ms'");
        assert_eq!(verdicts(&lab), ["passed", "passed", "failed dead"]);
        let killer = &lab.cases("out")[2].case;
        outcome.ends_with_all(1, &[&format!("stops after case {}", killer.id), "5 not run"]);
        assert_eq!(mock.seen().iter().filter(|seen| seen.request().is_none()).count(), 3);

        lab.specline(&["report", "out", "--case", &killer.id, "--bundle", "bundle"]).has_status(0);
        assert!(lab.read("bundle/case.trig").contains("\nALIVE VALUE"));
        mock.revive();
        lab.specline("run plans/p.plan --target rack --out out --resume").ends(1, "7 passed, 1 failed");
    }
}

#[test]
fn a_device_that_is_dead_from_the_start_is_blamed_on_no_case() {
    let mock = Mock::udp(|_| vec![]);
    let (lab, outcome) = run_on(&mock, &format!("{ALIVE}{INVALID}"), IMPATIENT);
    outcome.ends_with_all(3, &["does not answer the probe", "8 not run"]);
    assert!(verdicts(&lab).is_empty());
    assert_eq!(mock.seen().iter().map(Seen::id).collect_vec(), [Some(9)]);
}

#[test]
fn a_valid_message_that_kills_is_named_too() {
    let killing = |acts: Vec<Act>| move |seen: &Seen| if seen.id() == Some(2) { acts.clone() } else { correct(seen) };
    let valid = "VALUE Request (id 1..2) (op set) (level 5) EXPECT REPLY Answer\n";
    let (lab, _) = run_on(&Mock::tcp(killing(vec![Act::Die])), &format!("{ALIVE}{valid}"), IMPATIENT);
    assert_eq!(verdicts(&lab), ["passed", "failed dead"]);

    // This one answers before it dies. The invalid message after it must not get the blame.
    let mock = Mock::tcp(killing(vec![Act::Die, Act::Send(answer(2, DONE, 5))]));
    let (lab, outcome) = run_on(&mock, &format!("{ALIVE}TEST valid {valid}TEST invalid {INVALID}"), IMPATIENT);
    outcome.ends(1, "8 not run");
    assert_eq!(verdicts(&lab), ["passed", "failed dead"]);
}

#[test]
#[cfg(unix)]
#[ignore = "slow"]
fn the_run_goes_on_after_the_lab_has_reset_the_device() {
    let lab = lab_with(&format!("{ALIVE}{INVALID}"));
    let flag = lab.path("plans/dead");
    let mut lamp = at_third_invalid(vec![Act::Close]);
    let mock = Mock::tcp(move |seen| {
        let acts = if flag.exists() { vec![Act::Close] } else { lamp(seen) };
        if matches!(acts[..], [Act::Close]) {
            std::fs::write(&flag, "").unwrap();
        }
        acts
    });
    lab.name_rack(&mock.address, &format!("{PATIENT}reset = ['rm', 'dead']"));
    lab.run("plans/p.plan", "rack", &[]).ends_with_all(1, &["resetting the element", "7 passed, 1 failed"]);
    assert_eq!(verdicts(&lab)[2], "failed dead");
}

#[test]
#[ignore = "slow"]
fn silence_passes_only_if_the_device_is_heard_afterwards() {
    let mock = Mock::udp(|seen| if seen.request().is_some() { correct(seen) } else { vec![] });
    let hush = "VALUE Request (id 1) (op hush) (level 0)";
    let set = "VALUE Request (id 2) (op set) (level 0) EXPECT REPLY Answer";
    for (lines, verdict) in [
        (INVALID.into(), "inconclusive unconfirmed"),
        (hush.into(), "inconclusive unconfirmed"),
        (format!("{set} {hush} EXPECT NO REPLY"), "inconclusive unconfirmed"),
        (format!("{hush} EXPECT NO REPLY {set}"), "passed"),
        (format!("{ALIVE}{hush} EXPECT NO REPLY"), "passed"),
        (format!("{ALIVE}{hush}"), "passed"),
    ] {
        let (lab, _) = run_on(&mock, &lines, "");
        assert_eq!(verdicts(&lab).into_iter().dedup().collect_vec(), [verdict], "{lines}");
    }
}

#[test]
#[ignore = "slow"]
fn a_device_that_accepts_an_invalid_message_fails_if_the_plan_says_so() {
    for (expectation, verdict) in [
        ("EXPECT NO REPLY Answer (kind done)", "failed unwanted-reply"),
        ("EXPECT REPLY Answer (kind refused)", "failed wrong-reply"),
    ] {
        let mock = Mock::tcp(at_third_invalid(vec![Act::Send(answer(1, DONE, 5))]));
        let lab = lab_with(&format!("{ALIVE}{INVALID} IF INVALID {expectation}"));
        lab.name_rack(&mock.address, PATIENT);
        // The script must carry both the probe and the expectation.
        lab.specline("expand plans/p.plan").has_status(0);
        lab.run("generated/p/p.trig", "rack", &[]).ends(1, "7 passed, 1 failed");
        assert_eq!(verdicts(&lab)[2], verdict);
    }
}

#[test]
fn generated_tests_carry_the_probe() {
    // The environment chooses the target, so the generated tests run in a process of their own.
    if std::env::var_os("SPECLINE_TEST_OF_THE_SUITE").is_some() {
        return suite_in("generated/p/tests.rs".as_ref()).batch("p.trig", 0..8);
    }
    let mock = Mock::tcp(at_third_invalid(vec![Act::Die]));
    let lab = lab_with(&format!("{ALIVE}{INVALID}"));
    lab.name_rack(&mock.address, &format!("{PATIENT}{IMPATIENT}"));
    lab.specline("expand plans/p.plan").has_status(0);
    assert!(lab.read("generated/p/tests.rs").contains("SUITE.batch(\"p.trig\", 0..8)"));
    let mut tests = lab.test_command("devices::probes::generated_tests_carry_the_probe");
    tests.env("SPECLINE_TEST_OF_THE_SUITE", "").env("SPECLINE_PLAN", "p").env_remove("SPECLINE_LAB");
    Outcome::of(tests.env_remove("SPECLINE_TARGET").env_remove("SPECLINE_FAULT")).ends(101, "nothing could answer");
    Outcome::of(tests.env("SPECLINE_TARGET", "rack")).ends(101, "in which the device died");
}

#[test]
#[ignore = "slow"]
fn the_cause_of_an_invalid_case_is_what_was_made_wrong() {
    let takes_any_id = |seen: &Seen| match seen.octets[..] {
        [0x30, 9, 0x80, 1, 0 | 10, ..] => vec![Act::Send(answer(0, DONE, 5))],
        _ => correct(seen),
    };
    let plan = format!("{INVALID} IF INVALID EXPECT REPLY Answer (kind refused)");
    let (_, outcome) = run_on(&Mock::tcp(takes_any_id), &plan, "");
    outcome.ends_with_all(1, &["fails whenever id is 0", "fails whenever id is 10"]);
}
