//! Changes to ASN.1 modules.

use itertools::Itertools;
use specline_compare::ReleaseComparison;

use crate::support::{changes, model, module};

/// An old definition of `T`, a new one, and the changes.
const EDITS: &[(&str, &str, &[&str])] = &[
    ("INTEGER (1..3 | 4)", "INTEGER (1..4)", &[]),
    ("SET { a [0] NULL, b [1] NULL }", "SET { b [1] NULL, a [0] NULL }", &[]),
    ("IA5String (\"a\" | \"b\")", "IA5String (\"b\" | \"a\")", &[]),
    ("INTEGER (1..4)", "INTEGER (1..8)", &["widened M.T: its range is now 1..8, and was 1..4 [<]"]),
    (
        "INTEGER (1..4, ...)",
        "INTEGER (1..4, ..., 5)",
        &["widened M.T: its range is now (1..4, ..., 5), and was (1..4, ...) []"],
    ),
    (
        "SEQUENCE { a SEQUENCE OF SEQUENCE { b OCTET STRING (SIZE (1..4)) } }",
        "SEQUENCE { a SEQUENCE OF SEQUENCE { b OCTET STRING (SIZE (2..4)) } }",
        &["narrowed M.T a.b: its size is now 2..4, and was 1..4 [>]"],
    ),
    (
        "IA5String (FROM (\"a\"..\"f\"))",
        "IA5String (FROM (\"a\"..\"z\"))",
        &["widened M.T: its alphabet gains \"g\"..\"z\" [<]"],
    ),
    (
        "IA5String (\"a\" | \"b\")",
        "IA5String (\"a\")",
        &["narrowed M.T: its constraint is now (\"a\"), and was (\"a\" | \"b\") [>]"],
    ),
    ("REAL (0..1)", "REAL (0..2)", &["widened M.T: its constraint is now (0.0..2.0), and was (0.0..1.0) [<]"]),
    ("INTEGER { a(1) }", "INTEGER { a(2) }", &["changed M.T a: its number is now 2, and was 1 [<>]"]),
    (
        "BIT STRING { a(0) }",
        "BIT STRING { b(0), c(1) }",
        &["renamed M.T b: the named bit was a []", "added M.T c: the named bit c(1) []"],
    ),
    (
        "OCTET STRING (CONTAINING SEQUENCE { a INTEGER (1..4), b T OPTIONAL })",
        "OCTET STRING (CONTAINING SEQUENCE { a INTEGER (1..8), b T OPTIONAL })",
        &["widened M.T a: its range is now 1..8, and was 1..4 [<]"],
    ),
    (
        "OCTET STRING",
        "OCTET STRING (CONTAINING NULL)",
        &["narrowed M.T: its constraint is now (CONTAINING NULL), and was none [>]"],
    ),
    ("INTEGER", "BOOLEAN", &["changed M.T: its type is now BOOLEAN, and was INTEGER [<>]"]),
    ("INTEGER", "CHOICE { a INTEGER, b NULL }", &["widened M.T: its type is now CHOICE, and was INTEGER [<]"]),
    ("ANY", "INTEGER", &["narrowed M.T: its type is now INTEGER, and was ANY [>]"]),
    (
        "SEQUENCE { a INTEGER OPTIONAL } (WITH COMPONENTS { a (1..5) })",
        "SEQUENCE { a INTEGER OPTIONAL } (WITH COMPONENTS { a (1..4) PRESENT })",
        &["narrowed M.T: its constraint is now (a 1..4, a PRESENT), and was (a 1..5) [>]"],
    ),
    (
        "SEQUENCE { a [0] NULL, ..., b [1] NULL, c [2] NULL OPTIONAL }",
        "SEQUENCE { a [0] NULL, ..., [[ b [1] NULL, c [2] NULL OPTIONAL ]] }",
        &["changed M.T b: it is in another extension group [>]", "changed M.T c: it is in another extension group []"],
    ),
    (
        "CHOICE { leaf [0] INTEGER (1..2), node [1] SEQUENCE OF T }",
        "CHOICE { leaf [0] INTEGER (1..3), node [1] SEQUENCE OF T }",
        &["widened M.T leaf: its range is now 1..3, and was 1..2 [<]"],
    ),
];

#[test]
fn each_edit_of_a_type_is_described_with_its_path_and_direction() {
    let wrong = EDITS.iter().filter_map(|(old, new, expected)| {
        let found = changes(&module(&format!("T ::= {old}")), &module(&format!("T ::= {new}")));
        (found != *expected).then(|| format!("{old} to {new}: {found:#?}"))
    });
    assert_eq!(wrong.collect_vec().join("\n"), "");
}

#[test]
fn a_change_is_reported_only_where_it_is_written() {
    let release = |last| {
        module(&format!(
            "Alias ::= Pair  Pair ::= SEQUENCE {{ a Port, b INTEGER (0..{last}) }}  Port ::= INTEGER (1..{last})"
        ))
    };
    assert_eq!(
        changes(&release(4), &release(8)),
        [
            "widened M.Pair b: its range is now 0..8, and was 0..4 [<]",
            "widened M.Port: its range is now 1..8, and was 1..4 [<]"
        ]
    );
}

#[test]
fn a_renamed_type_is_one_change() {
    let release =
        |name| module(&format!("T ::= SEQUENCE {{ a {name} }}  {name} ::= SEQUENCE {{ next {name} OPTIONAL }}"));
    assert_eq!(changes(&release("Link"), &release("Chain")), ["renamed M.Chain: it was M.Link []"]);
}

#[test]
fn a_tag_default_breaks_the_wire_only_if_it_changes_a_tag() {
    for (ty, count, verdict) in [("SEQUENCE { a [0] INTEGER }", 2, "[<>]"), ("SEQUENCE { a INTEGER }", 1, "[]")] {
        let old = module(&format!("T ::= {ty}"));
        let found = changes(&old, &old.replace("IMPLICIT", "EXPLICIT"));
        assert_eq!(
            found[0],
            format!("changed M: its tag default is now EXPLICIT TAGS, and was IMPLICIT TAGS {verdict}")
        );
        assert_eq!(found.len(), count);
    }
}

#[test]
fn types_that_double_at_each_level_are_compared_once() {
    let levels = (0..80).map(|level| format!("T{level} ::= SEQUENCE {{ a T{0}, b T{0} }}", level + 1)).join("\n");
    let release = |last| module(&format!("{levels}\nT80 ::= SEQUENCE {{ n INTEGER (0..{last}), again T0 OPTIONAL }}"));
    assert_eq!(changes(&release(1), &release(2)), ["widened M.T80 n: its range is now 0..2, and was 0..1 [<]"]);
}

#[test]
fn a_broken_type_is_never_the_same() {
    let whole = "T ::= SEQUENCE { a INTEGER }";
    let broken = "T ::= SEQUENCE { a Missing (1..2) }";
    let unreadable = "T ::= SEQUENCE { a INTEGER b }";
    for (old, new, differs) in [
        (whole, broken, true),
        (unreadable, whole, true),
        (broken, "T ::= SEQUENCE { a Missing (1..3) }", true),
        (unreadable, "T ::= SEQUENCE { z INTEGER b }", true),
        (broken, "T ::= SEQUENCE {\n a Missing (1 .. 2) -- a comment\n }", false),
    ] {
        let comparison = ReleaseComparison::new(&model(&module(old)), &model(&module(new)));
        let kinds = comparison.changes.iter().map(|change| change.kind.to_string()).collect_vec();
        assert_eq!(kinds, ["not comparable"], "{old} to {new}");
        assert_eq!(comparison.differs(), differs, "{old} to {new}");
    }
}
