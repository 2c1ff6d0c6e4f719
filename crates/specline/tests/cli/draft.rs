//! `draft`: a first plan for a class.

use crate::harness::Lab;

#[test]
fn a_draft_is_saved_once_and_expands() {
    let lab = Lab::with_example();
    lab.specline("draft msiFp --out plans/first.plan").has_status(0);
    lab.specline("expand plans/first.plan").has_status(0);
    assert!(lab.read("plans/first.plan").starts_with("USE \"../gdmo\"\n"));
    lab.specline("draft msiFp --out plans/first.plan").has_status(2);
}

#[test]
fn a_draft_says_what_keeps_tests_out() {
    let lab = Lab::with_example();
    lab.write("gdmo/msi.asn", lab.read("gdmo/msi.asn").replace("(3..12)", "(3..most)"));
    lab.specline("draft msiFp --out plans/a.plan").ends(0, "`check` shows where");
}
