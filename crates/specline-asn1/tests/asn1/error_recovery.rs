//! One mistake makes one error, with its likely fix, and costs one definition.

use crate::support::{modules, rough};

#[test]
fn a_syntax_error_spares_its_neighbours() {
    for (broken, words) in [
        ("B ::= SEQUENCE { a INTEGER\n b NULL }", "a `,` may be missing"),
        ("B ::= SEQUENCE { a INTEGER, b NULL", "expected `,` or `}`"),
        ("B ::= INTEGER (0...9)", "two dots"),
        ("B ::= SEQUENCE { a NULL, }", "one too many"),
        ("B ::= SEQUENCE { Count INTEGER }", "a small letter"),
        ("B ::= SEQUENCE { a NULL, -- this -- see above\n b NULL }", "a second `--` ends a comment"),
        ("B ::= OCTET STRING SIZE (4)", "round brackets"),
        ("B :: = NULL", "no space in it"),
        ("B ::= SEQUENCE { a IMPLICIT NULL }", "a tag such as"),
        ("B ::= INTEGER (–1..1)", "typographic dash"),
    ] {
        let loaded = rough(&format!("A ::= NULL\n{broken}\nC ::= BOOLEAN\nD ::= SEQUENCE OF B"));
        loaded.one_problem(&[words]);
        assert_eq!(["A", "B", "C", "D"].map(|name| loaded.is_usable(name)), [true, false, true, true], "{broken}");
    }
}

#[test]
fn reading_resumes_on_the_same_line() {
    let loaded = rough("A ::= SEQUENCE { a , b NULL } B ::= NULL C ::= SET OF B");
    loaded.one_problem(&["expected a type"]);
    assert!(loaded.is_usable("B"));
}

#[test]
fn a_damaged_header_keeps_the_module_and_its_tag_default() {
    for header in ["DEFINITION IMPLICIT TAGS ::=", "DEFINITIONSIMPLICIT TAGS ::=", "DEFINITIONS IMPLICIT TAGS"] {
        let loaded = modules(&format!("M {header} BEGIN v [1] NULL ::= NULL END"));
        loaded.one_problem(&["expected"]);
        loaded.encodes("v", "81 00");
    }
}

#[test]
fn imports_survive_a_lost_space() {
    for (imports, fix) in [("IMPORTSA, B FROM N", "`IMPORTS A`"), ("IMPORTS A, BFROM N { 2 999 }", "`B FROM`")] {
        let text = format!(
            "M DEFINITIONS ::= BEGIN {imports}; T ::= SET {{ a A, b B }} END  N DEFINITIONS ::= BEGIN A ::= NULL B ::= REAL END"
        );
        modules(&text).one_problem(&[fix]);
    }
}

#[test]
fn an_undefined_name_is_reported_once_with_a_suggestion() {
    rough("Slot ::= NULL  A ::= Solt  B ::= SET OF Solt  C ::= A").one_problem(&["`Solt`", "did you mean `Slot`"]);
    rough("A ::= OCTETSTRING").one_problem(&["did you mean `OCTET STRING`"]);
    rough("a OBJECT IDENTIFIER ::= { joint-iso-itu 999 }").one_problem(&["`joint-iso-itu-t`"]);
    rough("E ::= ENUMERATED { deny }  T ::= SET { a E DEFAULT dney, b NULL DEFAULT dney }").one_problem(&["`dney`"]);
}

#[test]
fn a_wreck_does_not_rival_a_whole_definition() {
    let loaded = rough("limit INTEGER ::= 1\nlimit ( 2 )\nT ::= INTEGER (limit)");
    loaded.one_problem(&["expected"]);
    assert!(loaded.is_usable("T"));
    rough("T ::= NULL  T ::= REAL").one_problem(&["defined twice"]);
}
