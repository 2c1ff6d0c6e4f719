//! A wrong plan is told where, and what would be right.

use itertools::Itertools;

use crate::lab::Lab;
use crate::language::card;

/// Each row: a plan, the text that the caret is under, and words of the message or its hints.
#[track_caller]
pub(crate) fn refused(lab: &Lab, rows: &[(&str, &str, &str)]) {
    for (plan, place, words) in rows {
        let problem = lab.error(plan);
        assert!(problem.span.text() == *place && problem.to_string().contains(words), "{plan}\n{problem}");
    }
}

#[test]
fn mistakes_in_clauses() {
    refused(
        &Lab::example(),
        &[
            ("ConnectionChoice (from.slotN 1)", "slotN", "`sN` and `inst`"),
            ("ConnectionChoice (crossConUni PRESENT)", "crossConUni", "did you mean `crossConnUni`"),
            ("ConnectionChoice (sN 1..17)", "1..17", "17 is outside what is permitted here, which is 1..16"),
            ("ConnectionChoice (from { sN 0, inst 1 })", "{ sN 0, inst 1 }", "(1..16)"),
            ("ConnectionChoice (sN 1) (SN 2)", "SN 2", "twice"),
            ("ConnectionChoice (sN ABSENT)", "sN ABSENT", "always there"),
            ("ConnectionChoice (sN SIZE 1)", "sN SIZE 1", "neither a list nor a string"),
            ("ConnectionChoice (sN 5..1)", "5..1", "empty"),
            ("ConnectionChoice (sN 1 EXCEPT 1)", "sN 1 EXCEPT 1", "no case"),
            ("ConnectionChoice (crossConnUni ABSENT) (crossConnBI ABSENT)", "crossConnBI ABSENT", "no case"),
            ("ConnectionChoice (fromTo1 absent)", "absent", "write `ABSENT`"),
            ("T4SelectedReference (lien1)", "lien1", "did you mean `line1`"),
            ("ConnectionChoice (sN 1–3)", "–", "typographic dash"),
        ],
    );
}

#[test]
fn mistakes_in_lines_and_settings() {
    refused(
        &card(),
        &[
            ("", "", "empty"),
            ("set gain", "set", "write `SET`"),
            ("SET gian", "gian", "did you mean `gain`"),
            ("SET cardId", "cardId", "not permitted"),
            ("SET gain (4)", "4", "1..3"),
            ("Level", "Level", "`gain` or `power`"),
            ("SET gain ON system", "gain", "these have it: `card`"),
            ("link", "link", "needs a clause"),
            ("DELETE card", "card", "needs `AT`"),
            ("GET gain (1)", "1", "EXPECT"),
            ("gain EXPECT EVENT stateChange", "stateChange", "has no notification"),
            ("SETUP gain power", "gain", "yields one trigger"),
            ("p: power gain (p)", "p", "not a value that"),
            ("power (g) g: gain", "g", "sent before it"),
            (
                "SET discriminatorConstruct (FILTER eventType = stateChange | objectCreation) ON discriminator",
                "|",
                "IN (a | b)",
            ),
            ("gain COVER PAIRS", "COVER", "before the test's first spec-line"),
            ("TEST a gain TEST a power", "a", "two tests"),
            ("ON EVERY CLASS SET EVERY ATTRIBUTE", "ON EVERY CLASS", "inventory"),
        ],
    );
}

#[test]
fn mistakes_in_conditions() {
    let lab = Lab::types("T ::= SEQUENCE { a Pair, b Pair }  Pair ::= SEQUENCE { n INTEGER (1..3), s IA5String }");
    refused(
        &lab,
        &[
            ("VALUE T WHERE n = 1", "n", "two nodes"),
            ("VALUE T WHERE a.m = 1", "m", "matches nothing"),
            ("VALUE T WHERE a.s + 1 = 2", "a.s", "not a whole number"),
            ("VALUE T WHERE a.n > 1 WHERE b.n = 1 WHERE a.n < 2", "a.n < 2", "together with"),
            ("COVER EACH VALUE T INCLUDE a.n = 4", "a.n = 4", "no case"),
        ],
    );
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
