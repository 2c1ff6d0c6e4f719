//! `diff`: what changed between two runs.

use crate::harness::{FakeJournal, Lab, PLAN};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn a_diff_shows_new_failures_fixes_and_slower_replies() {
    let lab = Lab::with_card(PLAN);
    lab.with_faults("run p.plan --out old", &[FAULT]).ends(1, "3 failed");
    lab.with_faults("run p.plan --out new", &["refuse SET level (2)", "delay 1 s SET route"]).ends(1, "1 failed");
    lab.specline("diff old new")
        .ends(1, "new failures: 1\n")
        .ends(1, "SET level ON unit (2) [refused]\nfixed: 3\n")
        .ends(1, "slower: 1\n  SET route: median 1.0 s, was 0 µs");
    lab.specline("diff old old").ends(0, "new failures: 0");
}

#[test]
fn every_case_that_passed_and_now_does_not_is_counted_by_kind() {
    let lab = Lab::with_card(PLAN);
    FakeJournal::of_plans(&["a"]).cases("a", "t", "pp").save(&lab, "old");
    for (verdicts, kind) in [
        ("pf", "new failures"),
        ("pw", "passed before, now waived"),
        ("ps", "passed before, now skipped"),
        ("pb", "passed before, now blocked"),
        ("pi", "passed before, now inconclusive"),
        ("pr", "passed before, now rig error"),
        ("p-", "passed before, now not run"),
        ("p", "passed before, now missing (not selected, or no longer in the plan)"),
    ] {
        FakeJournal::of_plans(&["a"]).cases("a", "t", verdicts).save(&lab, "new");
        lab.specline("diff old new")
            .ends(1, "passed before and not now: 1\n")
            .ends(1, &format!("{kind}: 1\n  0000000000000001 t: SET level (1)"));
    }
}

#[test]
fn an_element_that_stops_answering_is_a_difference_and_the_list_is_short() {
    let lab = Lab::with_card("SET route (slot 2..9) (port 2..4)");
    lab.specline("run p.plan --out old").ends(0, "24 passed");
    lab.with_faults("run p.plan --out new", &["silence SET route (slot 2..9)"]).ends(3, "24 rig error");
    lab.specline("diff old new").ends(1, "passed before, now rig error: 24\n").ends(1, "\n  and 14 more\n");
}

#[test]
fn a_run_that_never_began_lost_every_pass() {
    let lab = Lab::with_card(PLAN);
    lab.specline("run p.plan --out old").ends(0, "12 passed");
    assert!(lab.specline("run p.plan --out new --until 2000-01-01T07:00").text.contains("12 not run"));
    lab.specline("diff old new").ends(1, "passed before, now not run: 12\n");
}

#[test]
fn a_failure_that_is_no_longer_judged_is_not_called_fixed() {
    let lab = Lab::with_card(PLAN);
    FakeJournal::of_plans(&["a"]).cases("a", "t", "pff").save(&lab, "old");
    FakeJournal::of_plans(&["a"]).cases("a", "t", "pr-b").save(&lab, "new");
    lab.specline("diff old new")
        .ends(0, "failed before, now not judged: 2\n")
        .ends(0, "not judged before, now a rig error, blocked or inconclusive: 1\n")
        .ends(0, "fixed: 0");
}

#[test]
fn runs_with_no_case_in_common_are_refused() {
    let lab = Lab::with_card(PLAN);
    lab.specline("run p.plan --test routes --out old").ends(0, "9 passed");
    lab.specline("run p.plan --test levels --out new").ends(0, "3 passed");
    lab.specline("diff old new").ends(2, "no case in common");
}

#[test]
fn a_single_plan_may_be_renamed_and_may_grow() {
    for (old, new) in [("SET level (1..2)", "SET level (1..3)"), ("TEST q SET level (1..2)", "TEST q SET level (1..3)")]
    {
        let lab = Lab::with_card(old);
        lab.write("q.plan", format!("USE \"card.gdmo\"\n{new}"));
        lab.specline("run p.plan --out old").ends(0, "2 passed");
        lab.specline("run q.plan --out new").ends(0, "3 passed");
        lab.specline("diff old new").ends(0, "cases compared: 2\npassed before and not now: 0");
    }
}

#[test]
fn runs_of_several_plans_are_compared_plan_by_plan() {
    let lab = Lab::with_card(PLAN);
    FakeJournal::of_plans(&["a", "b"]).cases("a", "t", "pf").cases("b", "t", "pp").save(&lab, "old");
    FakeJournal::of_plans(&["b", "a"]).cases("b", "t", "pf").cases("a", "t", "pp").save(&lab, "new");
    lab.specline("diff old new")
        .ends(1, "new failures: 1\n  0000000000000001 b/t:")
        .ends(1, "fixed: 1\n  0000000000000001 a/t:");
    FakeJournal::of_plans(&["b"]).cases("b", "t", "pp").save(&lab, "one");
    lab.specline("diff one old").ends(1, "cases compared: 2\n").ends(1, "a/t: SET level (1) [wrong-value] (not judged");
}
