//! The parser carries on after a syntax error. The `err/` folder of specline-gdmo's tests has many more cases.

use crate::support::{modules, rough};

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
