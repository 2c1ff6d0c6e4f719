//! Exit statuses, selection, stopping and waivers, on the built-in simulator.

use crate::desk::{Desk, PLAN};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn each_run_gets_a_folder_and_says_where_it_ran() {
    let desk = Desk::new(PLAN);
    desk.specline("run p.plan").ends(0, "p.plan: 12 cases, 12 triggers").ends(0, "12 passed on the simulator");
    desk.with_faults("run p.plan", &[FAULT])
        .ends(1, "expected: { slot 3, port 2 }\n  actual:   { slot 1, port 1 }")
        .ends(1, "SET route fails whenever slot = 3 (wrong-value): 3 cases, suspected");
    let runs: Vec<_> = std::fs::read_dir(desk.path("runs")).unwrap().map(|run| run.unwrap().path()).collect();
    assert_eq!(runs.len(), 2);
    assert!(["journal.jsonl", "junit.xml", "report.html"].iter().all(|name| runs[0].join(name).is_file()));
    desk.specline("run p.plan --failed").ends(0, "3 passed");
}

/// A pass on the simulator shows only that plan and model agree. That a suite finds faults shows when one is put in.
#[test]
fn the_example_suite_catches_each_kind_of_fault() {
    let desk = Desk::new("");
    desk.specline("init").ends(0, "msi.plan");
    for (fault, tally) in [
        ("ignore SET connectionChoice", "3 passed, 501 failed"),
        ("corrupt SET connectionChoice (inst 2)", "passed, "),
        ("refuse SET connectionChoice (from.sN 3) (to.inst 2)", "passed, "),
    ] {
        desk.with_faults("run plans/msi.plan", &[fault]).ends(1, "SET connectionChoice fails").ends(1, tally);
    }
}

#[test]
fn bad_input_is_found_before_anything_is_sent() {
    let desk = Desk::new(PLAN);
    desk.write("bad.trig", "USE \"card.gdmo\"\nCASE SET level (1)\nCASE SET level (11)\n");
    desk.write("empty.trig", "USE \"card.gdmo\"\n");
    desk.specline("run bad.trig").ends(2, "bad.trig:3");
    desk.specline("run empty.trig").ends(2, "no case to run");
    desk.specline("run p.plan --test levels --test rouets").ends(2, "`rouets` selects no case");
    desk.specline("run p.plan --limit 11").ends(2, "more than the limit of 11");
    desk.specline("run p.plan --resume").ends(2, "holds no run of p.plan");
    desk.specline("run p.plan --dry-run").ends(0, "12 cases");
    assert!(!desk.path("runs").exists());
}

#[test]
fn a_journal_is_never_overwritten() {
    let desk = Desk::new(PLAN);
    desk.specline("run p.plan --out a").ends(0, "12 passed");
    let journal = desk.read("a/journal.jsonl");
    desk.specline("run p.plan --out a").ends(2, "never overwritten");
    assert_eq!(desk.read("a/journal.jsonl"), journal);
    desk.specline("run p.plan --out p.plan/a").ends(3, "cannot write");
}

#[test]
fn cases_are_selected_by_id_test_and_requirement() {
    let desk = Desk::new(PLAN);
    desk.specline("run p.plan --test levels").ends(0, "3 passed");
    desk.specline("run p.plan --requirement R-1 --out a").ends(0, "9 passed");
    let id = desk.cases("a").remove(4).case.id;
    desk.specline(&format!("run p.plan --case {} --out b", &id[..8])).ends(0, "1 passed");
    assert_eq!(desk.cases("b")[0].case.id, id);
}

#[test]
fn one_tests_made_up_objects_do_not_confuse_the_next() {
    let plan = "TEST a SET level (1) AT /shelfId=1/unitId=1..2  TEST b SET level (2)";
    Desk::new(plan).specline("run p.plan").ends(0, "3 passed");
}

#[test]
fn a_failed_restore_stops_the_run() {
    Desk::new(PLAN)
        .with_faults("run p.plan", &["refuse SET route (slot 1)"])
        .ends(1, "tried to set route of /shelfId=1/unitId=1 back to { slot 1, port 1 }")
        .ends(1, "1 failed, 11 not run");
}

#[test]
fn a_crash_costs_one_case() {
    Desk::new(PLAN).with_faults("run p.plan", &["crash SET level (2)"]).ends(3, "11 passed, 1 rig error");
}

#[test]
fn a_run_stops_on_time_and_is_resumed_unless_it_has_changed() {
    let desk = Desk::new(PLAN);
    desk.specline("run p.plan --until 2000-01-01T07:00").ends(3, "12 not run");
    desk.specline("run p.plan --resume --test levels").ends(2, "other cases");
    desk.with_faults("run p.plan --resume", &[FAULT]).ends(2, "that run was on the simulator");
    let plan = desk.read("p.plan");
    desk.write("p.plan", &plan.replace("1..3", "1..4"));
    desk.specline("run p.plan --resume").ends(2, "changed after that run began");
    desk.write("p.plan", &plan);
    desk.specline("run p.plan --resume").ends(0, "12 passed");
    desk.specline("run p.plan --resume").ends(0, "12 passed");
}

#[test]
fn a_known_fault_is_waived_until_it_is_mended() {
    let desk = Desk::new(PLAN);
    desk.write("waivers.toml", "[[waiver]]\nticket = 'HW-7'\nsymptom = 'wrong-value'\ntrigger = 'slot 3'\n");
    let waived = desk.with_faults("run p.plan", &[FAULT]).ends(0, "9 passed, 3 waived");
    assert!(!waived.text.contains("no longer"));
    desk.with_faults("run p.plan", &["refuse SET route (slot 3)"]).ends(1, "3 failed");
    desk.with_faults("run p.plan", &["ignore SET route (port 2)"]).ends(1, "2 failed, 1 waived");
    desk.specline("run p.plan").ends(0, "waived under HW-7 no longer shows");
    desk.write("waivers.toml", "[[waiver]]\nticket = 'HW-7'\nsymptom = 'wrong'\n");
    desk.specline("run p.plan").ends(2, "`wrong-value`");
}

#[test]
fn a_name_without_its_folder_or_extension_gets_a_hint() {
    let desk = Desk::new(PLAN);
    std::fs::create_dir(desk.path("plans")).unwrap();
    desk.write("plans/msi.plan", "");
    for (given, meant) in [("msi", "plans/msi.plan"), ("msi.plan", "plans/msi.plan"), ("p", "p.plan")] {
        desk.specline(&format!("run {given}")).ends(2, &format!("did you mean `{meant}`?"));
    }
    assert!(!desk.specline("run other").ends(2, "other").text.contains("did you mean"));
}
