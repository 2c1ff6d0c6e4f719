//! What users stored with release 0.1 must always open. That release wrote or read each file in tests/data/release-0.1,
//! so none of them is ever to be changed.

use itertools::Itertools;

use crate::harness::{Lab, Rack, workspace};

/// Where the rack was when the files were written.
const OLD_ADDRESS: &str = "cmip://127.0.0.1:10102";

/// A copy of the old lab, whose target leads to a rack of the test's own.
fn old_lab() -> (Lab, Rack) {
    let lab = Lab::with_card("");
    let stored = workspace("tests/data/release-0.1");
    let rack = Rack::serve_edition(stored.join("card.gdmo"), &lab, "");
    std::fs::create_dir(lab.path("run")).unwrap();
    for entry in walkdir::WalkDir::new(&stored).into_iter().map(Result::unwrap).filter(|own| own.path().is_file()) {
        let text = std::fs::read_to_string(entry.path()).unwrap().replace(OLD_ADDRESS, &rack.served.address);
        lab.write(entry.path().strip_prefix(&stored).unwrap().to_str().unwrap(), &text);
    }
    (lab, rack)
}

#[test]
fn a_script_runs_and_its_plan_and_rules_give_the_same_case_ids() {
    let (lab, rack) = old_lab();
    let ids = |script: &str| script.lines().filter(|line| line.starts_with("CASE")).map(String::from).collect_vec();
    let stored = ids(&lab.read("tour.trig"));
    assert_eq!(stored.len(), 17);
    assert_eq!(ids(&lab.specline("expand tour.plan --print trig").ends(0, "CASE").text), stored);
    let before = rack.objects();
    rack.add_side_effects(&[(
        "SET route AT /shelfId=1/unitId=1 ({ slot 1, port 1 })",
        "SET level AT /shelfId=1/unitId=1 (5)",
    )]);
    lab.specline("run tour.trig --target rack").ends(0, "17 passed");
    assert_eq!(rack.objects(), before);
}

#[test]
fn a_journal_with_an_open_debt_is_reported_and_resumed() {
    let (lab, rack) = old_lab();
    let before = rack.objects();
    rack.change_by_hand("SET level AT /shelfId=1/unitId=1 (1)");
    lab.specline("report run").ends(0, "1 failed, 2 not run").ends(0, "has not put everything back");
    lab.specline("run levels.plan --target rack --out run --resume").ends(1, "2 passed, 1 failed");
    assert_eq!(rack.objects(), before);
}

#[test]
fn an_inventory_is_swept_and_a_waiver_applies() {
    let (lab, _rack) = old_lab();
    lab.write("p.plan", "USE \"card.gdmo\", \"rack.inventory\" ON unit AT EVERY INSTANCE GET level EXPECT VALUE (7)");
    lab.specline("run p.plan").ends(0, "1 passed");
    lab.with_faults("run levels.plan", &["ignore SET level (2)"]).ends(0, "waiver HW-1207 took 1 case");
}
