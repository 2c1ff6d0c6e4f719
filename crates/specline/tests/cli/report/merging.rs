//! One report of several shards, processes or nights.

use crate::harness::{FakeJournal, Lab, PLAN, junit_counts};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn shards_merge_into_one_report() {
    let lab = Lab::with_card(PLAN);
    lab.with_faults("run p.plan --shard 1/2 --out a", &[FAULT]).ends(1, "6 cases");
    lab.with_faults("run p.plan --shard 2/2 --out b", &[FAULT]).ends(0, "6 passed");
    lab.specline("report a b a --out both").ends(0, "slot = 3").ends(0, "9 passed, 3 failed");
    assert_eq!(junit_counts(&lab.read("both/junit.xml")), [[12, 3, 0]; 2]);
    let page = lab.read("both/report.html");
    assert!(
        page.contains("<td>R-1<td>routes") && page.contains(">passed</b></tr>") && page.contains(">failed</b></tr>")
    );
}

/// A run of one test on the target `rack`, on this day of a month.
fn night(day: u32, verdicts: &str) -> FakeJournal {
    let time = format!("2027-01-{day:02}T22:00:00+00:00");
    FakeJournal::of_plans(&["a"]).cases("a", "t", verdicts).header(|header| header.time = time)
}

/// A shard of a plan whose tests `t` and `u` have four cases and two.
fn shard(name: &str, t: &str, u: &str) -> FakeJournal {
    FakeJournal::of_plans(&["a"]).cases("a", "t", t).cases("a", "u", u).header(|header| {
        header.shard = Some(name.into());
        header.selection = name.into();
        for (test, whole) in header.tests.iter_mut().zip([4, 2]) {
            test.whole = Some(whole);
        }
    })
}

#[test]
fn a_missing_shard_is_named_and_its_cases_are_not_run() {
    let lab = Lab::with_card(PLAN);
    shard("1/3", "pp", "").save(&lab, "s1");
    shard("2/3", "  pp", "").save(&lab, "s2");
    shard("3/3", "", "pp").save(&lab, "s3");
    let missing = "shard 3/3 of plans/a.plan is missing";
    lab.specline("report s2 s1 --out m").ends(0, "4 passed, 2 not run on").ends(0, missing);
    let (page, xml) = (lab.read("m/report.html").replace("&#x2f;", "/"), lab.read("m/junit.xml"));
    assert!(page.contains(missing) && xml.contains(missing) && xml.contains("u: 2 not run"));
    assert_eq!(junit_counts(&xml), [[5, 0, 1]; 2]);

    assert!(!lab.specline("report s1 s2 s3 --out m").ends(0, "\n6 passed on").text.contains("missing"));
    assert_eq!(junit_counts(&lab.read("m/junit.xml")), [[6, 0, 0]; 2]);
    assert_eq!(lab.specline("report s1").text, "2 passed on rack\nreport: s1/report.html\n");
}

#[test]
fn a_shard_number_that_makes_no_sense_does_no_harm() {
    let lab = Lab::with_card(PLAN);
    shard("1/18446744073709551615", "pp", "").save(&lab, "a");
    shard("7/0", "  pp", "").header(|header| header.time = "never".into()).save(&lab, "b");
    lab.specline("report a b --out m").ends(0, "and 18446744073709551594 more").ends(0, "4 passed, 2 not run");
}

#[test]
fn a_generated_test_that_never_ran_shows_as_not_run() {
    let lab = Lab::with_card(PLAN);
    for (name, verdicts) in [("a", "p"), ("b", " p")] {
        let process = shard("", verdicts, "").header(|header| {
            header.shard = None;
            header.selection = String::new();
            for test in &mut header.tests {
                test.cases = 0;
            }
        });
        process.save(&lab, name);
    }
    lab.specline("report a b --out m").ends(0, "2 passed, 4 not run");
}

#[test]
fn shards_that_do_not_say_so_still_add_up() {
    let lab = Lab::with_card(PLAN);
    night(1, "ppp").header(|header| header.selection = "first".into()).save(&lab, "a");
    night(1, "   p--").save(&lab, "b");
    lab.specline("report a b --out m").ends(0, "\n4 passed, 2 not run");
}

#[test]
fn different_selections_add_up_until_one_run_has_them_all() {
    let lab = Lab::with_card(PLAN);
    night(1, "p-").header(|header| header.selection = "few".into()).save(&lab, "a");
    night(2, "  pppp").header(|header| header.selection = "more".into()).save(&lab, "b");
    night(3, "pppppp").save(&lab, "c");
    lab.specline("report a b --out m").ends(0, "\n5 passed, 1 not run on");
    lab.specline("report a b c --out m").ends(0, "\n6 passed on");
}

#[test]
fn over_several_nights_a_case_counts_once_by_its_latest_verdict() {
    let lab = Lab::with_card(PLAN);
    night(1, "ffpwp-").save(&lab, "c");
    night(2, "prfss-").save(&lab, "b");
    night(3, "ps----").stopped("the time has come").save(&lab, "a");
    for runs in ["a b c", "c a b"] {
        lab.specline(&format!("report {runs} --out m"))
            .ends(0, "\n1 passed, 2 failed, 1 waived, 1 skipped, 1 not run on rack")
            .ends(0, "  run 1, 2027-01-01T22:00:00+00:00, plans/a.plan on rack: 2 passed, 2 failed, 1 waived, 1 not")
            .ends(0, "cases that come and go: 5\n")
            .ends(0, "0000000000000001 t: SET level (1): failed in run 1, rig error in run 2, skipped in run 3\n")
            .ends(0, "whenever the value is 1 (wrong-value): 1 case");
        assert_eq!(junit_counts(&lab.read("m/junit.xml")), [[6, 2, 1]; 2]);
        let page = lab.read("m/report.html");
        assert!(page.contains("<h2>Trend</h2>") && page.contains("rig error in run 2"));
    }
}

#[test]
fn the_latest_verdict_goes_by_the_instant_and_by_when_a_run_was_resumed() {
    let lab = Lab::with_card(PLAN);
    night(1, "f").header(|header| header.time = "2027-01-02T23:00:00+02:00".into()).save(&lab, "east");
    night(2, "p").save(&lab, "second");
    lab.specline("report second east --out m").ends(0, "\n1 passed on");

    let resumed = night(1, "").record(specline_run::Record::Resume { time: "2027-01-03T22:00:00+00:00".into() });
    resumed.cases("a", "t", "f").save(&lab, "resumed");
    lab.specline("report second resumed --out m").ends(0, "\n1 failed on");
}

#[test]
fn across_targets_the_worst_verdict_counts() {
    let lab = Lab::with_card(PLAN);
    night(1, "frp").header(|header| header.target = "spare".into()).save(&lab, "a");
    night(2, "ppp").save(&lab, "b");
    lab.specline("report a b --out m").ends(0, "\n1 passed, 1 failed, 1 rig error on spare; rack");
}

#[test]
fn a_rerun_of_the_failures_or_of_what_was_left_completes_a_night() {
    let lab = Lab::with_card(PLAN);
    night(1, "pf").cases("a", "u", "--").stopped("the time has come").save(&lab, "a");
    night(2, " p").header(|header| header.selection = "failed".into()).save(&lab, "b");
    night(3, "").cases("a", "u", "pp").header(|header| header.selection = "u".into()).save(&lab, "c");
    lab.specline("report a b --out m").ends(0, "\n2 passed, 2 not run on");
    lab.specline("report a b c --out m").ends(0, "\n4 passed on");
    assert_eq!(junit_counts(&lab.read("m/junit.xml")), [[4, 0, 0]; 2]);
}

#[test]
fn runs_of_different_plans_stay_apart_and_keep_their_confirmed_causes() {
    let lab = Lab::with_card(PLAN);
    lab.write("q.plan", lab.read("p.plan"));
    lab.with_faults("run p.plan --confirm 50 --out a", &[FAULT]).ends(1, "confirmed");
    lab.with_faults("run q.plan --out b", &[FAULT]).ends(1, "suspected");
    lab.specline("report a b --out m")
        .ends(0, "p/routes: SET route fails whenever slot = 3 (wrong-value): 3 cases, confirmed")
        .ends(0, "q/routes: SET route fails whenever slot = 3 (wrong-value): 3 cases, suspected")
        .ends(0, "18 passed, 6 failed");
}
