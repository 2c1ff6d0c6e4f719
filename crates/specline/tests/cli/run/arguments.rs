//! The arguments of `run`: its input, the selection of cases, and the folder for its results.

use crate::harness::{Lab, PLAN};

const FAULT: &str = "ignore SET route (slot 3)";

#[test]
fn each_run_gets_a_folder_and_says_where_it_ran() {
    let lab = Lab::with_card(PLAN);
    lab.specline("run p.plan").ends(0, "p.plan: 12 cases, 12 triggers").ends(0, "12 passed on the simulator");
    lab.with_faults("run p.plan", &[FAULT])
        .ends(1, "expected: { slot 3, port 2 }\n  actual:   { slot 1, port 1 }")
        .ends(1, "SET route fails whenever slot = 3 (wrong-value): 3 cases, suspected");
    let runs: Vec<_> = std::fs::read_dir(lab.path("runs")).unwrap().map(|run| run.unwrap().path()).collect();
    assert_eq!(runs.len(), 2);
    assert!(["journal.jsonl", "junit.xml", "report.html"].iter().all(|name| runs[0].join(name).is_file()));
    lab.specline("run p.plan --failed").ends(0, "3 passed");
}

#[test]
fn bad_input_is_found_before_anything_is_sent() {
    let lab = Lab::with_card(PLAN);
    lab.write("bad.trig", "USE \"card.gdmo\"\nCASE SET level (1)\nCASE SET level (11)\n");
    lab.write("empty.trig", "USE \"card.gdmo\"\n");
    lab.specline("run bad.trig").ends(2, "bad.trig:3");
    lab.specline("run empty.trig").ends(2, "no case to run");
    lab.specline("run p.plan --test levels --test rouets").ends(2, "`rouets` selects no case");
    lab.specline("run p.plan --limit 11").ends(2, "more than the limit of 11");
    lab.specline("run p.plan --resume").ends(2, "holds no run of p.plan");
    lab.specline("run p.plan --dry-run").ends(0, "12 cases");
    assert!(!lab.path("runs").exists());
}

#[test]
fn a_journal_is_never_overwritten() {
    let lab = Lab::with_card(PLAN);
    lab.specline("run p.plan --out a").ends(0, "12 passed");
    let journal = lab.read("a/journal.jsonl");
    lab.specline("run p.plan --out a").ends(2, "never overwritten");
    assert_eq!(lab.read("a/journal.jsonl"), journal);
    lab.specline("run p.plan --out p.plan/a").ends(3, "cannot write");
}

#[test]
fn cases_are_selected_by_id_test_and_requirement() {
    let lab = Lab::with_card(PLAN);
    lab.specline("run p.plan --test levels").ends(0, "3 passed");
    lab.specline("run p.plan --requirement R-1 --out a").ends(0, "9 passed");
    let id = lab.cases("a").remove(4).case.id;
    lab.specline(&format!("run p.plan --case {} --out b", &id[..8])).ends(0, "1 passed");
    assert_eq!(lab.cases("b")[0].case.id, id);
}

#[test]
fn a_name_without_its_folder_or_extension_gets_a_hint() {
    let lab = Lab::with_card(PLAN);
    std::fs::create_dir(lab.path("plans")).unwrap();
    lab.write("plans/msi.plan", "");
    for (given, meant) in [("msi", "plans/msi.plan"), ("msi.plan", "plans/msi.plan"), ("p", "p.plan")] {
        lab.specline(&format!("run {given}")).ends(2, &format!("did you mean `{meant}`?"));
    }
    assert!(!lab.specline("run other").ends(2, "other").text.contains("did you mean"));
}
