//! Generated tests on a target other than the built-in simulator.

use itertools::Itertools;
use specline_element::{Response, Service};

use super::suite_in;
use crate::harness::{Lab, Outcome, PLAN, Rack};

#[test]
fn generated_tests_on_equipment_journal_and_stop_at_a_failed_restore() {
    // The environment chooses the target, so the generated tests run in a process of their own.
    if std::env::var_os("SPECLINE_TEST_OF_THE_SUITE").is_some() {
        let suite = suite_in("generated/p/tests.rs".as_ref());
        for ranks in [0..9, 9..10, 10..12] {
            let _ = std::thread::spawn(move || suite.batch("p.trig", ranks)).join();
        }
        return;
    }
    let lab = Lab::with_card(PLAN);
    let rack = Rack::serve(&lab, "");
    rack.handle(|request, carry_out| match &request.service {
        Service::Set(changes) if changes[0].value.as_deref() == Some(&[2, 1, 7]) => {
            Response::Replies(vec![Default::default()], Default::default())
        }
        _ => carry_out(),
    });
    lab.specline("expand p.plan").ends(0, "written");
    let mut tests = lab
        .test_command("generated_tests::equipment::generated_tests_on_equipment_journal_and_stop_at_a_failed_restore");
    tests.arg("--nocapture").env("SPECLINE_TEST_OF_THE_SUITE", "");
    tests
        .env("SPECLINE_PLAN", "p")
        .env("SPECLINE_TARGET", "rack")
        .env_remove("SPECLINE_LAB")
        .env_remove("SPECLINE_FAULT");
    Outcome::of(&mut tests).ends(0, "9 cases ran on rack").ends(0, "not run, because an earlier case stopped the run");
    let run = std::fs::read_dir(lab.path("runs")).unwrap().exactly_one().ok().unwrap().unwrap().path();
    assert_eq!(lab.cases(run.to_str().unwrap()).len(), 10);

    rack.handle(|_, carry_out| carry_out());
    let forecast = || lab.specline("run p.plan --target rack --dry-run").ends(0, "going by the last run").text;
    assert!(forecast().contains("set level of /shelfId=1/unitId=1 back to 7"));
    Outcome::of(&mut tests).ends(0, "is left changed by the run in");
    lab.specline("run p.plan --target rack --resume").ends(2, "what that run left changed is put back");
    assert!(!forecast().contains("warning"));
}
