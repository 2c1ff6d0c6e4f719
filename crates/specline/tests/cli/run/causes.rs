//! Failures are traced to the values that cause them.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_report::{Cause, Summary};
use specline_run::Verdict;

use crate::harness::{Lab, PLAN};

const LEAVES: [&str; 5] = ["from.sN", "from.inst", "to.sN", "to.inst", "rate"];
const CROSSING: &str = "Route ::= CHOICE { one [0] Way, both [1] Way }
    Way ::= SEQUENCE { from End, to End, rate INTEGER (1..4) }
    End ::= SEQUENCE { sN INTEGER (1..16), inst INTEGER (1..4) } --";

/// On a card whose `route` has five leaves in each of two alternatives.
fn crossing(cover: &str) -> Lab {
    let lab = Lab::with_card(&format!("COVER {cover} SET route (sN 2..4) (inst 2..4) (rate 2..4)"));
    lab.write("card.gdmo", lab.read("card.gdmo").replace("Route ::=", CROSSING));
    lab
}

fn causes(lab: &Lab, run: &str) -> Vec<Cause> {
    Summary::of(&[lab.path(run).join("journal.jsonl")]).unwrap().causes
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
#[ignore = "slow"]
fn of_100_seeded_faults_at_least_95_are_named_exactly() {
    let (named, confirmed) = find_faults(100);
    println!("{named} named exactly, {confirmed} confirmed");
    assert!(named >= 95);
}

/// Gives how many of the faults are named exactly, and how many confirmed. None may be wrongly confirmed.
fn find_faults(faults: u64) -> (usize, usize) {
    let (lab, mut named, mut confirmed) = (crossing("3-WISE"), 0, 0);
    let script = lab.specline("expand p.plan --print trig").ends(0, "CASE").text;
    lab.write("p.trig", &script);
    for seed in 0..faults {
        let mut random = fastrand::Rng::with_seed(seed);
        let leaves = random.choose_multiple(LEAVES, seed as usize % 3 + 1);
        let clauses: BTreeSet<_> = leaves.iter().map(|leaf| format!("({leaf} {})", random.u8(2..=4))).collect();
        let fault = format!("{} SET route {}", ["ignore", "refuse"][random.usize(..2)], clauses.iter().join(" "));
        lab.with_faults(&format!("run p.trig --confirm 200 --out {seed}"), &[&fault]).ends(1, "failed");
        let causes = causes(&lab, &seed.to_string());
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
    let lab = crossing("ALL");
    lab.with_faults(
        "run p.plan --confirm 100 --out a",
        &["refuse SET route (from.sN 2) (from.inst 3) (to.sN 4) (rate 2)"],
    )
    .ends(1, "fails for no one combination of values (refused): 6 cases, unexplained");
}

#[test]
fn confirming_keeps_to_its_budget_and_leaves_the_verdicts_alone() {
    let lab = Lab::with_card(PLAN);
    let run = |options| lab.with_faults(&format!("run p.plan --out a {options}"), &["refuse SET route (slot 3)"]);
    run("--confirm 2").ends(1, "3 cases, suspected\n9 passed, 3 failed");
    assert_eq!(lab.cases("a").iter().filter(|log| log.case.is_experiment).count(), 2);
    run("--resume --confirm 20").ends(1, "3 cases, confirmed\n9 passed, 3 failed");
}

#[test]
fn an_experiment_that_is_waived_does_not_end_the_inquiry() {
    let lab = Lab::with_card(PLAN);
    lab.write("waivers.toml", "[[waiver]]\nticket = 'HW-1'\nsymptom = 'refused'\ntrigger = 'slot 3, port 3'");
    lab.with_faults("run p.plan --confirm 100 --out a", &["refuse SET route (slot 3)"]).ends(1, "2 cases, confirmed");
    assert!(lab.cases("a").iter().any(|log| log.case.is_experiment && log.judgement.verdict == Verdict::Waived));
}

/// Confirms a fault of one slot. Gives the triggers of the experiments that are no case of the plan.
fn strays(plan: &str, standing: &str) -> Vec<String> {
    let lab = Lab::with_card(plan);
    lab.with_faults("run p.plan --confirm 100 --out a", &["refuse SET route (slot 3)"]).ends(1, standing);
    let (experiments, planned): (Vec<_>, Vec<_>) =
        lab.cases("a").into_iter().map(|log| log.case).partition(|case| case.is_experiment);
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
    let lab = Lab::with_card("a: SET level (1..3)  SET level (a)");
    lab.with_faults("run p.plan --confirm 100 --out a", &["refuse SET level (2)"]).ends(1, "confirmed");
    assert!(lab.cases("a").iter().all(|log| log.case.lines.iter().map(|line| &line.leaves).all_equal()));
}

#[test]
fn a_failing_sequence_is_shrunk_to_the_lines_that_it_needs() {
    let lab = Lab::with_card("SET label (\"x\")  SET level (1..2)  SET route (slot 2) (port 2..3)  RESET level");
    lab.with_faults("run p.plan --confirm 100 --out a", &["ignore RESET level"])
        .ends(1, "RESET level fails whenever SET level comes before it");
    assert_eq!(causes(&lab, "a")[0].shortest.as_deref().unwrap(), ["SET level ON unit (1)", "RESET level ON unit"]);
}

const CONNECT: &str = "
    c: ACTION connect (fromTp /shelfId=2..4) (toTp /shelfId=4..7) WHERE fromTp /= toTp
    GET weight ON crossConnection AT c.REPLY.xCon
    TEARDOWN ACTION disconnect (c.fromTp)";

/// Checks that there were experiments, and that each disconnects what it connects and connects no point to itself.
fn check_cross_connects(lab: &Lab, run: &str) {
    let experiments = lab.cases(run).into_iter().filter(|log| log.case.is_experiment).collect_vec();
    assert!(experiments.iter().any(|log| log.judgement.verdict == Verdict::Pass));
    for log in experiments {
        let (connect, teardown) = (&log.case.lines[0], log.case.lines.last().unwrap());
        assert_eq!((&*connect.subject, &*teardown.subject), ("ACTION connect", "ACTION disconnect"));
        assert_eq!(connect.leaves[0].1, teardown.leaves[0].1);
        assert_ne!(connect.leaves[0].1, connect.leaves[1].1);
    }
}

#[test]
fn a_cause_among_cross_connects_is_confirmed_from_a_plan_and_from_its_script() {
    let lab = Lab::with_card(CONNECT);
    lab.write("p.trig", &lab.specline("expand p.plan --print trig").ends(0, "CASE").text);
    for input in ["p.plan", "p.trig"] {
        lab.with_faults(
            &format!("run {input} --confirm 100 --out {input}.a"),
            &["refuse ACTION connect (toTp /shelfId=6)"],
        )
        .ends(1, "ACTION connect fails whenever toTp = /shelfId=6 (refused): 3 cases, confirmed");
        check_cross_connects(&lab, &format!("{input}.a"));
        let shortest = causes(&lab, &format!("{input}.a")).remove(0).shortest.unwrap();
        assert!(shortest.len() == 2 && shortest[1].starts_with("TEARDOWN"), "{shortest:?}");
    }
}

#[test]
fn experiments_that_the_cover_left_out_keep_to_the_plan_too() {
    let lab = Lab::with_card(&format!("COVER EACH {CONNECT}"));
    lab.with_faults("run p.plan --confirm 200 --out a", &["refuse ACTION connect (toTp /shelfId=6)"])
        .ends(1, "whenever toTp = /shelfId=6 (refused): 1 case, confirmed");
    check_cross_connects(&lab, "a");
    let (experiments, planned): (Vec<_>, Vec<_>) = lab.cases("a").into_iter().partition(|log| log.case.is_experiment);
    assert!(experiments.iter().any(|log| planned.iter().all(|own| own.case.lines[0].text != log.case.lines[0].text)));
}

#[test]
fn an_experiment_gets_its_own_way_home_from_the_rules() {
    let lab = Lab::with_card(PLAN);
    lab.specline("init").has_status(0);
    lab.write("plans/r.plan", "USE \"protection.rules\"\nACTION invokeProtection ON protectionGroup");
    lab.with_faults("run plans/r.plan --confirm 100 --out a", &["refuse ACTION invokeProtection (switchType forced)"])
        .ends(1, "fails whenever switchType = forced (refused): 3 cases, confirmed");
    let (experiments, planned): (Vec<_>, Vec<_>) = lab.cases("a").into_iter().partition(|log| log.case.is_experiment);
    assert!(experiments.iter().any(|log| log.judgement.verdict == Verdict::Pass));
    assert!(experiments.iter().all(|log| planned.iter().any(|own| own.case.script() == log.case.script())));
}

#[test]
fn a_line_that_an_expectation_needs_is_not_left_out() {
    let lab = Lab::with_card("a: SET level (1..3) EXPECT ANY  GET level EXPECT VALUE (a)");
    lab.with_faults("run p.plan --confirm 100 --out a", &["ignore SET level (2)"]).ends(1, "1 case, confirmed");
    assert!(lab.cases("a").iter().all(|log| log.case.lines.len() == 2));
}

#[test]
fn a_cause_names_an_alternative_only_where_it_matters() {
    let lab = Lab::with_card("SET route (integer 2..3) (real 2.5 | 3.5) (port 2..3)");
    let types = "Route ::= SEQUENCE { threshold CHOICE { integer INTEGER, real REAL }, port INTEGER (1..4) } --";
    lab.write("card.gdmo", lab.read("card.gdmo").replace("Route ::=", types));
    lab.with_faults("run p.plan", &["refuse SET route (threshold 3)"]).ends(1, "whenever threshold = 3 (");
    lab.with_faults("run p.plan", &["refuse SET route (real PRESENT)"]).ends(1, "whenever real is present (");
}

#[test]
fn a_cause_names_identifiers_by_their_labels() {
    let lab =
        Lab::with_card("SET route (what level | slots | unit | stateChange) (why 1 | overheated | noFan) (port 1..2)");
    let types = "Route ::= SEQUENCE { what Form, why Form, port INTEGER (1..4) }
        Form ::= CHOICE { globalForm [0] OBJECT IDENTIFIER, localForm [1] INTEGER }
        overheated Form ::= localForm : 8  noFan Form ::= globalForm : { card 99 } --";
    lab.write("card.gdmo", lab.read("card.gdmo").replace("Route ::=", types));
    for (clauses, cause) in [
        ("(what slots) (port 2)", "whenever port = 2 and what = slots ("),
        ("(what unit)", "whenever what = unit ("),
        ("(what stateChange) (why noFan)", "whenever what = stateChange and why = noFan ("),
        ("(why overheated)", "whenever why = overheated ("),
    ] {
        lab.with_faults("run p.plan --confirm 100", &[&format!("refuse SET route {clauses}")])
            .ends(1, cause)
            .ends(1, "confirmed");
    }
}
