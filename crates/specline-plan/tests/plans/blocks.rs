//! Parallel branches, deadlines and waits, from a plan to its cases and back.

use std::time::Duration;

use itertools::Itertools;
use num_bigint::BigUint;
use serde_json::json;
use specline_case::Flow::{Deadline, Parallel, Step};
use specline_case::{Case, Expected};
use specline_plan::{Format, print_cases};

use crate::support::{Lab, printed};

const NESTED: &str = "
    a: SET level (1..2)
    PARALLEL {
        SET route (slot 1) (port 1..2) WHERE port = a
        { WAIT 1.5 s  GET level EXPECT VALUE (a) } WITHIN 2 s
    } AND {
        PARALLEL { GET route } AND { b: GET level }
        WAIT 5 min ON unit AT b EXPECT NO EVENT stateChange EXPECT OBJECT (level a)
    } WITHIN 1 h
    GET level AT b
    TEARDOWN WAIT 500ms";

fn cases(lab: &Lab, plan: &str) -> Vec<Case> {
    lab.expanded(plan, |_, suite| {
        lab.check_printing(suite);
        let cases = suite.cases(BigUint::ZERO..suite.count()).collect_vec();
        for format in [Format::Trig, Format::Jsonl, Format::Octets] {
            let mut slowly = vec![];
            print_cases(&lab.0, format, &cases, &mut slowly).unwrap();
            assert_eq!(slowly, printed(suite, format, BigUint::ZERO..suite.count()));
        }
        cases
    })
}

#[test]
fn blocks_nest_and_are_printed() {
    let lab = Lab::unit();
    let (cases, seconds) = (cases(&lab, NESTED), Duration::from_secs);
    let left = vec![Step(1), Deadline(seconds(2), vec![Step(2), Step(3)])];
    let right = vec![Parallel(vec![vec![Step(4)], vec![Step(5)]]), Step(6)];
    assert_eq!(cases.len(), 2);
    assert_eq!(
        cases[0].flow(),
        [Step(0), Deadline(seconds(3600), vec![Parallel(vec![left, right])]), Step(7), Step(8)]
    );
    assert_eq!(cases[0].flow()[1].steps(), 1..7);
    let line = lab.expanded(NESTED, |_, suite| lab.check_printing(suite).remove(0));
    let branches = json!([[1, {"within": 2, "flow": [2, 3]}], [{"parallel": [[4], [5]]}, 6]]);
    assert_eq!(line["flow"], json!([0, {"within": 3600, "flow": [{"parallel": branches}]}, 7, 8]));
    assert_eq!((&line["steps"][2]["op"], &line["steps"][2]["seconds"]), (&json!("wait"), &json!(1.5)));
}

#[test]
fn structure_and_time_count_in_the_id() {
    let lab = Lab::unit();
    let plans = [
        "# # #",
        "PARALLEL { # } AND { # } #",
        "PARALLEL { # } AND { # # }",
        "PARALLEL { # # } AND { # }",
        "PARALLEL { # } AND { # } AND { # }",
        "PARALLEL { # } AND { PARALLEL { # } AND { # } }",
        "{ # # # } WITHIN 1 s",
        "{ # # # } WITHIN 2 s",
        "{ # } WITHIN 1 s { # # } WITHIN 1 s",
        "WAIT 1 s",
        "WAIT 2 s",
    ];
    let id = |plan: &str| cases(&lab, &plan.replace('#', "GET level"))[0].id(&lab.0);
    assert!(plans.map(id).iter().all_unique());
    assert_eq!(id("WAIT 1 min"), id("WAIT 60000 ms"));
}

#[test]
fn an_invalid_case_keeps_what_is_left_of_its_blocks() {
    let plan = "VALUES INVALID PARALLEL { SET level (1) } AND { SET route (slot 1) (port 1) } WITHIN 1 s";
    let flows = cases(&Lab::unit(), plan).iter().map(Case::flow).dedup().collect_vec();
    let within = |body| vec![Deadline(Duration::from_secs(1), vec![body])];
    assert_eq!(flows, [within(Step(0)), within(Parallel(vec![vec![Step(0)], vec![Step(1)]]))]);
}

#[test]
fn a_model_may_use_the_words() {
    let lab = Lab::types("WAIT ::= BOOLEAN  PARALLEL ::= INTEGER (1..3)");
    assert_eq!(lab.values("WAIT PARALLEL (1..2) WAIT (TRUE) WAIT 1 s").len(), 4);
}

#[test]
fn an_object_expectation_reads_the_attributes_that_its_clauses_mean() {
    let lab = Lab::unit();
    let steps =
        cases(&lab, "a: SET level (1) GET route EXPECT ANY EXPECT OBJECT (level a) (slot 1) (port 2)").remove(0).steps;
    let form = &steps[1].form;
    assert!(form.expects_any() && matches!(form.expectations[1].what, Expected::Object(_)));
    let named = form.expectations[1].attributes.iter().map(|&id| lab.0[id].head.name()).collect_vec();
    assert_eq!(named, ["level", "route"]);
    assert!(lab.error("GET route EXPECT OBJECT (levl 1)").message.contains("matches nothing"));
}
