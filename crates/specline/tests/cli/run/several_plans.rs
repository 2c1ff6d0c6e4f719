//! Several plans and folders as one run.

use itertools::Itertools;
use specline_element::Response;

use crate::harness::{Lab, PLAN, Rack, closed_address};

/// A lab with two plans in plans/, which both have a test `levels` of the same three cases.
fn new_lab() -> Lab {
    let lab = Lab::with_card("");
    std::fs::create_dir_all(lab.path("plans/more")).unwrap();
    lab.write("plans/first.plan", format!("USE \"../card.gdmo\" {PLAN}"));
    lab.write("plans/more/second.plan", "USE \"../../card.gdmo\" TEST levels SET level (1..3)");
    lab
}

fn plans_and_verdicts(lab: &Lab, run: &str) -> Vec<(usize, String)> {
    lab.cases(run)
        .into_iter()
        .map(|log| format!("{} {}", log.case.plan, log.judgement.verdict))
        .dedup_with_count()
        .collect()
}

#[test]
fn with_no_plan_named_all_of_plans_is_one_run() {
    let lab = new_lab();
    lab.specline("run --out a").ends(0, "plans: 2 plans, 15 cases").ends(0, "15 passed");
    assert_eq!(plans_and_verdicts(&lab, "a"), [(12, "first passed".into()), (3, "more/second passed".into())]);
    assert_eq!(lab.read("a/junit.xml").matches("<testcase ").count(), 15);
    lab.specline("run plans/more plans/first.plan plans/more/second.plan --test levels").ends(0, "6 passed");
    lab.specline("run --test routes").ends(0, "9 passed");
    lab.specline("run --test nothing").ends(2, "selects no case");
    lab.specline("run --limit 14").ends(2, "15 cases, more than the limit");
}

#[test]
fn a_mistake_in_any_plan_stops_the_run_before_its_first_trigger() {
    let lab = new_lab();
    let rack = Rack::serve(&lab, "");
    for (plan, problem) in [("SET nothing", "nothing"), ("SET secret", "`unreadable` is not allowed")] {
        lab.write("plans/third.plan", format!("USE \"../card.gdmo\" {plan}"));
        let (outcome, requests) = rack.observe(&lab, "run --target rack --lab lab.toml");
        outcome.ends(2, problem);
        assert_eq!(requests, []);
    }
}

#[test]
fn plans_whose_labs_give_the_target_two_addresses_are_refused() {
    let lab = new_lab();
    lab.write("plans/lab.toml", format!("[targets.rack]\naddress = '{}'", closed_address()));
    lab.write("plans/more/lab.toml", format!("[targets.rack]\naddress = '{}'", closed_address()));
    lab.specline("run --target rack --dry-run").ends(2, "a run is on one element");
}

#[test]
fn a_run_is_resumed_in_the_plan_where_it_stopped() {
    let lab = new_lab();
    let rack = Rack::serve(&lab, "");
    let (before, mut requests) = (rack.objects(), 0);
    rack.handle(move |_, carry_out| {
        requests += 1;
        if requests > 60 { Response::Crash } else { carry_out() }
    });
    lab.specline("run --target rack --lab lab.toml").ends(3, "13 passed, 1 rig error, 1 not run");
    rack.handle(|_, carry_out| carry_out());
    lab.specline("run --target rack --lab lab.toml --resume").ends(3, "14 passed, 1 rig error on");
    assert_eq!(rack.objects(), before);
    lab.specline("run --target rack --lab lab.toml --failed --out again").ends(0, "1 passed");
    assert_eq!(plans_and_verdicts(&lab, "again"), [(1, "more/second passed".into())]);
}

#[test]
fn plans_of_one_name_in_two_folders_are_two_plans_in_every_run() {
    let lab = new_lab();
    lab.write("plans/second.plan", lab.read("plans/more/second.plan").replace("../../", "../"));
    lab.with_faults("run plans/second.plan plans/more --out both", &["ignore SET level (2)"])
        .ends(1, "4 passed, 2 failed");
    lab.specline("run plans/second.plan --failed both --out one").ends(0, "1 passed");
    lab.specline("run plans/more --out other").ends(0, "3 passed");
    lab.specline("report one other --out merged").ends(0, "4 passed on");
    lab.specline("report both other --out merged").ends(0, "4 passed, 2 failed on");
}

#[test]
fn the_old_cases_of_an_edited_plan_do_not_stand_in_for_its_new_ones() {
    let lab = Lab::with_card("SET level (1..3)");
    lab.specline("run p.plan --out a").ends(0, "3 passed");
    lab.write("p.plan", lab.read("p.plan").replace("1..3", "4..6"));
    lab.specline("run p.plan --until 2000-01-01T07:00 --out b").ends(3, "3 not run");
    lab.specline("report a b --out both").ends(0, "3 passed, 3 not run on");
}

#[test]
fn a_report_says_what_every_left_out_and_that_an_experiment_lost_the_link() {
    let lab = Lab::with_card("ON unit SET EVERY ATTRIBUTE EXCEPT secret");
    lab.specline("run p.plan --out a").ends(0, "passed");
    assert!(lab.read("a/report.html").contains("EVERY leaves out changes to administrativeState"));

    let lab = Lab::with_card("COVER EACH  SET route (slot 2..3) (port 2..3)");
    lab.specline("run p.plan --out a").ends(0, "2 passed");
    let others =
        if lab.read("a/journal.jsonl").contains("slot 3, port 2") { "(slot 3) (port 3)" } else { "(slot 3) (port 2)" };
    let faults = [&format!("crash SET route {others}"), "ignore SET route (slot 3)"];
    lab.with_faults("run p.plan --confirm 20 --out b", &faults)
        .ends(1, "an experiment for test p lost the link at SET route");
    assert!(lab.read("b/report.html").contains("lost the link at SET route"));
}

#[test]
fn each_plan_has_the_waivers_beside_it() {
    let lab = new_lab();
    lab.write("plans/more/waivers.toml", "[[waiver]]\nticket = 'HW-1'\nsymptom = 'wrong-value'");
    lab.with_faults("run", &["ignore SET level (2)"]).ends(1, "13 passed, 1 failed, 1 waived");
}
