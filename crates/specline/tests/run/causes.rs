//! Failures are traced to the values that cause them.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_report::{Cause, Summary};
use specline_run::Verdict;

use crate::desk::{Desk, PLAN};

const LEAVES: [&str; 5] = ["from.sN", "from.inst", "to.sN", "to.inst", "rate"];
const CROSSING: &str = "Route ::= CHOICE { one [0] Way, both [1] Way }
    Way ::= SEQUENCE { from End, to End, rate INTEGER (1..4) }
    End ::= SEQUENCE { sN INTEGER (1..16), inst INTEGER (1..4) } --";

/// On a card whose `route` has five leaves in each of two alternatives.
fn crossing(cover: &str) -> Desk {
    let desk = Desk::new(&format!("COVER {cover} SET route (sN 2..4) (inst 2..4) (rate 2..4)"));
    desk.write("card.gdmo", &desk.read("card.gdmo").replace("Route ::=", CROSSING));
    desk
}

fn causes(desk: &Desk, run: &str) -> Vec<Cause> {
    Summary::of(&[desk.path(run).join("journal.jsonl")]).unwrap().causes
}

/// The leaves that a cause is about, with their values. A term that means only some of them stays as it is.
fn spelled_out(cause: &Cause) -> BTreeSet<String> {
    let terms = cause.terms.iter().flatten().flat_map(|term| {
        let leaves = LEAVES.iter().filter(|leaf| term.selects(leaf)).zip(term.value.iter().cycle());
        let clauses = leaves.map(|(leaf, value)| format!("({leaf} {value})")).collect_vec();
        if clauses.is_empty() { vec![term.to_string()] } else { clauses }
    });
    terms.collect()
}

#[test]
fn faults_of_one_two_and_three_values_are_named_and_confirmed() {
    assert_eq!(find_faults(6), (6, 6));
}

#[test]
#[ignore = "takes half a minute"]
fn of_100_seeded_faults_at_least_95_are_named_exactly() {
    let (named, confirmed) = find_faults(100);
    println!("{named} named exactly, {confirmed} confirmed");
    assert!(named >= 95);
}

/// Gives how many of the faults are named exactly, and how many confirmed. None may be wrongly confirmed.
fn find_faults(faults: u64) -> (usize, usize) {
    let (desk, mut named, mut confirmed) = (crossing("3-WISE"), 0, 0);
    let script = desk.specline("expand p.plan --print trig").ends(0, "CASE").text;
    desk.write("p.trig", &script);
    for seed in 0..faults {
        let mut random = fastrand::Rng::with_seed(seed);
        let leaves = random.choose_multiple(LEAVES, seed as usize % 3 + 1);
        let clauses: BTreeSet<_> = leaves.iter().map(|leaf| format!("({leaf} {})", random.u8(2..=4))).collect();
        let fault = format!("{} SET route {}", ["ignore", "refuse"][random.usize(..2)], clauses.iter().join(" "));
        desk.with_faults(&format!("run p.trig --confirm 200 --out {seed}"), &[&fault]).ends(1, "failed");
        let causes = causes(&desk, &seed.to_string());
        named += usize::from(matches!(&causes[..], [only] if spelled_out(only) == clauses));
        for cause in causes.iter().filter(|cause| cause.standing() == "confirmed") {
            assert_eq!(spelled_out(cause), clauses, "{fault}: {cause}");
            confirmed += 1;
        }
    }
    (named, confirmed)
}

#[test]
fn a_cause_of_four_values_is_not_confirmed_as_one_of_three() {
    let desk = crossing("ALL");
    desk.with_faults(
        "run p.plan --confirm 100 --out a",
        &["refuse SET route (from.sN 2) (from.inst 3) (to.sN 4) (rate 2)"],
    )
    .ends(1, "fails for no one combination of values (refused): 6 cases, unexplained");
}

#[test]
fn confirming_keeps_to_its_budget_and_leaves_the_verdicts_alone() {
    let desk = Desk::new(PLAN);
    let run = |options| desk.with_faults(&format!("run p.plan --out a {options}"), &["refuse SET route (slot 3)"]);
    run("--confirm 2").ends(1, "3 cases, suspected\n9 passed, 3 failed");
    assert_eq!(desk.cases("a").iter().filter(|log| log.case.is_experiment).count(), 2);
    run("--resume --confirm 20").ends(1, "3 cases, confirmed\n9 passed, 3 failed");
}

#[test]
fn an_experiment_that_is_waived_does_not_end_the_inquiry() {
    let desk = Desk::new(PLAN);
    desk.write("waivers.toml", "[[waiver]]\nticket = 'HW-1'\nsymptom = 'refused'\ntrigger = 'slot 3, port 3'");
    desk.with_faults("run p.plan --confirm 100 --out a", &["refuse SET route (slot 3)"]).ends(1, "2 cases, confirmed");
    assert!(desk.cases("a").iter().any(|log| log.case.is_experiment && log.judgement.verdict == Verdict::Waived));
}

/// Confirms a fault of one slot. Gives the triggers of the experiments that are no case of the plan.
fn strays(plan: &str, standing: &str) -> Vec<String> {
    let desk = Desk::new(plan);
    desk.with_faults("run p.plan --confirm 100 --out a", &["refuse SET route (slot 3)"]).ends(1, standing);
    let (experiments, planned): (Vec<_>, Vec<_>) =
        desk.cases("a").into_iter().map(|log| log.case).partition(|case| case.is_experiment);
    assert!(!experiments.is_empty());
    let is_planned = |text: &String| planned.iter().flat_map(|case| &case.lines).any(|line| line.text == *text);
    experiments.into_iter().flat_map(|case| case.lines).map(|line| line.text).filter(|text| !is_planned(text)).collect()
}

#[test]
fn no_experiment_breaks_a_condition_of_the_plan() {
    assert_eq!(strays("SET route (slot 2..4) (port 2..4) WHERE slot /= port", "2 cases, confirmed"), [""; 0]);
}

#[test]
fn a_cause_that_only_forbidden_cases_could_test_stays_suspected() {
    let plan = "SET route (slot 2..4) (port 2..4) WHERE slot = port  SET level (1..2)";
    assert_eq!(strays(plan, "2 cases, suspected"), [""; 0]);
}

#[test]
fn no_experiment_parts_a_copied_value_from_its_source() {
    let desk = Desk::new("a: SET level (1..3)  SET level (a)");
    desk.with_faults("run p.plan --confirm 100 --out a", &["refuse SET level (2)"]).ends(1, "suspected");
    assert!(desk.cases("a").iter().all(|log| log.case.lines.iter().map(|line| &line.leaves).all_equal()));
}

#[test]
fn a_failing_sequence_is_shrunk_to_the_lines_that_it_needs() {
    let desk = Desk::new("SET label (\"x\")  SET level (1..2)  SET route (slot 2) (port 2..3)  RESET level");
    desk.with_faults("run p.plan --confirm 100 --out a", &["ignore RESET level"])
        .ends(1, "RESET level fails whenever SET level comes before it");
    assert_eq!(causes(&desk, "a")[0].shortest.as_deref().unwrap(), ["SET level ON unit (1)", "RESET level ON unit"]);
}
