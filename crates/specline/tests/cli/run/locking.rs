//! Runs that share a target take turns.

use std::fs::File;
use std::process::Stdio;

use itertools::Itertools;

use crate::harness::{Lab, Outcome, Rack};

#[test]
fn a_locked_target_is_left_alone() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    lab.name_rack(&served.address, "lock = 'rack.lock'\nlock-timeout = '50 ms'");
    let holder = File::create(lab.path("plans/rack.lock")).unwrap();
    holder.lock().unwrap();
    lab.run("plans/msi.plan", "rack", &[]).ends(3, "the target is locked");
    lab.specline("discover rack").ends(3, "the target is locked");
}

#[test]
#[ignore = "slow"]
fn runs_that_share_a_target_do_not_disturb_each_other() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    let before = lab.state_of(&served);
    let start = |out| {
        let mut run = lab.specline_command(&["run", "plans/msi.plan", "--target", &served.address, "--out", out]);
        run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    assert_eq!(["a", "b"].map(start).map(|mut run| run.wait().unwrap().code()), [Some(0); 2]);
    assert_eq!(lab.state_of(&served), before);
}

#[test]
#[cfg(unix)]
fn runs_never_interleave_their_cases_whatever_their_folders_and_targets() {
    let labs = ["SET route", "RESTORE AFTER TEST SET route", "SET route"].map(Lab::with_card);
    let rack = Rack::serve(&labs[0], "lock = 'shared.lock'");
    let before = rack.objects();
    std::thread::scope(|scope| {
        let runs = labs.iter().zip(["rack", &rack.served.address, &rack.served.address]).map(|(lab, target)| {
            let mut command = lab.specline_command(&["run", "p.plan", "--target", target]);
            command.env("TMPDIR", lab.path(""));
            scope.spawn(move || Outcome::of(&mut command))
        });
        for run in runs.collect_vec() {
            run.join().unwrap().ends(0, "64 passed");
        }
    });
    assert_eq!(rack.objects(), before);
}
