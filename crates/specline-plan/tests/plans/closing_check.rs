//! When a closing check alone decides whether clean-up succeeded.

use num_bigint::BigUint;
use specline_procedure::has_decisive_check;

use crate::support::Lab;

const FIRST: &str = "ON unit AT /shelfId=1/unitId=1";
const SECOND: &str = "ON unit AT /shelfId=1/unitId=2";

/// Whether the check is decisive in a case whose one action goes to the first unit, and has the expectation `effect`.
fn is_decisive(lab: &Lab, effect: &str, clean_up: &str, check: &str) -> bool {
    let plan = format!(
        "SETUP WAIT 0 s EXPECT OBJECT {FIRST}
         c: ACTION disconnect (/shelfId=2) {FIRST} EXPECT {effect}
         TEARDOWN ACTION disconnect (/shelfId=3) {clean_up}
         TEARDOWN WAIT 0 s EXPECT {check}"
    );
    lab.expanded(&plan, |_, suite| has_decisive_check(&suite.cases(BigUint::ZERO..suite.count()).next().unwrap().steps))
}

#[test]
fn an_expectation_without_clauses_counts_only_if_the_check_demands_the_opposite() {
    let lab = Lab::unit();
    assert!(!is_decisive(&lab, "OBJECT", "", &format!("OBJECT {SECOND} (level 7)")));
    assert!(!is_decisive(&lab, "OBJECT", "", &format!("NO OBJECT {SECOND}")));
    assert!(!is_decisive(&lab, "OBJECT", "", &format!("OBJECT {FIRST} (level 7)")));
    assert!(!is_decisive(&lab, "OBJECT", "", &format!("NO OBJECT {FIRST} (level 7)")));
    assert!(is_decisive(&lab, &format!("NO OBJECT {SECOND}"), "", &format!("OBJECT {SECOND}")));

    let (made, gone) = (format!("OBJECT {SECOND}"), format!("NO OBJECT {SECOND}"));
    assert!(is_decisive(&lab, &made, "", &gone));
    assert!(!is_decisive(&lab, &made, &format!("TEARDOWN DELETE unit {SECOND}"), &gone));
}

#[test]
fn an_attribute_counts_only_if_the_check_reads_it_in_the_same_object() {
    let lab = Lab::unit();
    let effect = "OBJECT (level 1)";
    assert!(is_decisive(&lab, effect, "", &format!("OBJECT {FIRST} (level 7)")));
    assert!(is_decisive(&lab, effect, "", "OBJECT ON unit AT c (level 7)"));
    assert!(!is_decisive(&lab, effect, "", &format!("OBJECT {SECOND} (level 7)")));
    assert!(!is_decisive(&lab, effect, "", &format!("OBJECT {FIRST} (slot 1)")));
    assert!(!is_decisive(
        &lab,
        effect,
        &format!("TEARDOWN SET level (7) {FIRST}"),
        &format!("OBJECT {FIRST} (level 7)")
    ));
}
