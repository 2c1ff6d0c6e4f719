//! The arguments of `run`: its input, the selection of cases, and the folder for its results.

use crate::harness::{Lab, PLAN};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn each_run_gets_a_folder_and_says_where_it_ran() {
    let desk = Lab::with_card(PLAN);
    desk.specline("run p.plan").ends(0, "p.plan: 12 cases, 12 triggers").ends(0, "12 passed on the simulator");
    desk.with_faults("run p.plan", &[FAULT])
        .ends(1, "expected: { slot 3, port 2 }\n  actual:   { slot 1, port 1 }")
        .ends(1, "SET route fails whenever slot = 3 (wrong-value): 3 cases, suspected");
    let runs: Vec<_> = std::fs::read_dir(desk.path("runs")).unwrap().map(|run| run.unwrap().path()).collect();
    assert_eq!(runs.len(), 2);
    assert!(["journal.jsonl", "junit.xml", "report.html"].iter().all(|name| runs[0].join(name).is_file()));
    desk.specline("run p.plan --failed").ends(0, "3 passed");
}

#[test]
fn bad_input_is_found_before_anything_is_sent() {
    let desk = Lab::with_card(PLAN);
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
    let desk = Lab::with_card(PLAN);
    desk.specline("run p.plan --out a").ends(0, "12 passed");
    let journal = desk.read("a/journal.jsonl");
    desk.specline("run p.plan --out a").ends(2, "never overwritten");
    assert_eq!(desk.read("a/journal.jsonl"), journal);
    desk.specline("run p.plan --out p.plan/a").ends(3, "cannot write");
}

#[test]
fn cases_are_selected_by_id_test_and_requirement() {
    let desk = Lab::with_card(PLAN);
    desk.specline("run p.plan --test levels").ends(0, "3 passed");
    desk.specline("run p.plan --requirement R-1 --out a").ends(0, "9 passed");
    let id = desk.cases("a").remove(4).case.id;
    desk.specline(&format!("run p.plan --case {} --out b", &id[..8])).ends(0, "1 passed");
    assert_eq!(desk.cases("b")[0].case.id, id);
}

#[test]
fn a_name_without_its_folder_or_extension_gets_a_hint() {
    let desk = Lab::with_card(PLAN);
    std::fs::create_dir(desk.path("plans")).unwrap();
    desk.write("plans/msi.plan", "");
    for (given, meant) in [("msi", "plans/msi.plan"), ("msi.plan", "plans/msi.plan"), ("p", "p.plan")] {
        desk.specline(&format!("run {given}")).ends(2, &format!("did you mean `{meant}`?"));
    }
    assert!(!desk.specline("run other").ends(2, "other").text.contains("did you mean"));
}
