//! Mistakes that do not fit a file in `err/`: those in generated text, and those that point into the definitions.

use itertools::Itertools;

use crate::support::Lab;

/// Each row: a plan, the text that the caret is under, and words of the message or its hints.
#[track_caller]
fn refused(lab: &Lab, rows: &[(&str, &str, &str)]) {
    for (plan, place, words) in rows {
        let problem = lab.error(plan);
        assert!(problem.span.text() == *place && problem.to_string().contains(words), "{plan}\n{problem}");
    }
}

#[test]
fn a_plan_with_no_text_is_empty() {
    refused(&Lab::unit(), &[("", "", "empty")]);
}

#[test]
fn blocks_past_the_limits_are_refused() {
    let deep = "{ ".repeat(10_000);
    let wide = format!("PARALLEL {}", ["{ GET level }"; 101].join(" AND "));
    refused(&Lab::unit(), &[(&deep, "{", "limit of 100"), (&wide, "PARALLEL", "limit of 100")]);
}

#[test]
fn idle_clauses_and_conditions_only_get_warnings() {
    let lab = Lab::example();
    let warnings = |plan| {
        lab.expanded(plan, |plan, _| plan.warnings().iter().map(|warning| warning.span.text().to_owned()).collect_vec())
    };
    assert_eq!(warnings("ConnectionChoice (sN 1) (from.sN 2) (to.sN 3)"), ["sN 1"]);
    assert_eq!(
        warnings("ConnectionChoice (crossConnBI ABSENT) (fromTo1.to.sN 1) WHERE from.sN < 99"),
        ["fromTo1.to.sN 1", "from.sN < 99"]
    );
}

#[test]
fn only_what_a_plan_reaches_can_stop_it() {
    let lab = Lab::types(
        "IMPORTS Gone FROM Elsewhere; T ::= SEQUENCE { a BOOLEAN, b Gone OPTIONAL }  Bad ::= SEQUENCE { oops }",
    );
    assert_eq!(lab.count("VALUE T (b ABSENT)"), "2");
    refused(&lab, &[("VALUE T", "Elsewhere", "no module is named"), ("VALUE Bad", "}", "expected a type")]);
}

#[test]
#[ignore = "slow"]
fn trees_past_the_limit_are_refused_by_name() {
    let doubling = (0..60).map(|level| format!("T{level} ::= SEQUENCE {{ a T{0}, b T{0} }}", level + 1)).join("\n");
    let lab = Lab::types(&format!(
        "{doubling} T60 ::= BOOLEAN  Long ::= SEQUENCE (SIZE (4000000000)) OF BOOLEAN  Any ::= SEQUENCE OF BOOLEAN"
    ));
    refused(
        &lab,
        &[
            ("VALUE T0", "T0", "limit of 1000000"),
            ("VALUE Long", "Long", "limit of 1000000"),
            ("VALUE Any (SIZE 4000000000)", "4000000000", "limit"),
        ],
    );
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let refuse = || {
        let lab = Lab::types("T ::= BOOLEAN");
        ["(", "NOT ", "- "]
            .map(|opening| lab.error(&format!("VALUE T WHERE {}", opening.repeat(100_000))).message.contains("limit"))
    };
    // As much stack as a program's main thread has; a test's own is a quarter of that.
    assert_eq!(std::thread::Builder::new().stack_size(8 << 20).spawn(refuse).unwrap().join().unwrap(), [true; 3]);
}
