//! Rules that pass a limit, which are too long to keep as files.

use crate::support::Reader;

#[test]
fn definitions_that_double_are_refused_quickly() {
    let definitions: String = (0..60).map(|level| format!("DEFINE d{} AS d{level} OR d{level}\n", level + 1)).collect();
    let text = format!("DEFINE d0 AS keepTraffic\n{definitions} RULE r ON selfTest WHEN d60 THEN ACCEPT");
    let problems = Reader::new().read("r.rules", &text).problems;
    assert!(
        matches!(&problems[..], [only] if only.message.contains("more comparisons than the limit")),
        "{problems:?}"
    );
}

#[test]
fn too_many_declarations_give_one_error() {
    let text: String = (0..10_005).map(|number| format!("VARIABLE v{number} BOOLEAN\n")).collect();
    let problems = Reader::new().read("r.rules", &text).problems;
    assert!(matches!(&problems[..], [only] if only.message.contains("than the limit of 10000")), "{problems:?}");
}
