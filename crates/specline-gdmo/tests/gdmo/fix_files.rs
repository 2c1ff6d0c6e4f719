//! A FIX file adds to or replaces a vendor's definitions.

use specline_gdmo::{Attribute, Class, Model};

use crate::support::{Questions, files};

const VENDOR: &str = "--<GDMO.Document \"Acme Y.12\">--
    card MANAGED OBJECT CLASS CHARACTERIZED BY own PACKAGE ATTRIBUTES a GET;;; REGISTERED AS { arc 1 };
    a ATTRIBUTE WITH ATTRIBUTE SYNTAX N.T; REGISTERED AS { arc 2 };
    N DEFINITIONS IMPLICIT TAGS ::= BEGIN T ::= [1] NULL  arc OBJECT IDENTIFIER ::= { 2 999 } END";

fn mended(right: &str, wrong: &str, fix: &str) -> Model {
    let vendor = VENDOR.replace(right, wrong);
    assert!(!files(&[("acme.gdmo", &vendor)]).problems.is_empty());
    files(&[("acme.gdmo", &vendor), ("fix.gdmo", fix)]).clean()
}

#[test]
fn a_template_is_replaced_even_where_it_was_written_inside_another() {
    let model = mended("a GET", "aGET", "--<GDMO.Document \"Y.12\">-- own PACKAGE ATTRIBUTES a GET-REPLACE;;");
    assert_eq!(model.fields("card"), ["a GET-REPLACE"]);
}

#[test]
fn a_template_with_a_syntax_error_is_replaced() {
    let fix = "MODULE \"acme\" a ATTRIBUTE WITH ATTRIBUTE SYNTAX REAL; REGISTERED AS { arc 2 }; END";
    assert_eq!(mended("N.T;", "N.T", fix).syntax("a"), "REAL");
}

#[test]
fn a_registration_alone_keeps_the_rest() {
    let model = mended(
        "{ arc 1 }",
        "{ arc1 }",
        "--<GDMO.Document \"acme\">-- card MANAGED OBJECT CLASS REGISTERED AS { arc 9 };",
    );
    assert_eq!((model.oid::<Class>("card"), model.fields("card")), ("2.999.9".into(), vec!["a GET".into()]));
}

#[test]
fn a_module_gains_and_loses_definitions() {
    let model = mended("{ arc 2 }", "{ ark 2 }", "N DEFINITIONS ::= BEGIN ark OBJECT IDENTIFIER ::= { arc 7 } END");
    assert_eq!(model.oid::<Attribute>("a"), "2.999.7.2");
    // A fix that states no tag default takes its module's.
    let model = mended("[1] NULL", "[1 NULL\n", "N DEFINITIONS ::= BEGIN T ::= [2] NULL END");
    assert_eq!(model.encoding("N.T", "NULL"), "8200");
    let model = mended("T ::= [1] NULL", "IMPORTS T FROM Gone;", "N DEFINITIONS ::= BEGIN T ::= REAL END");
    assert_eq!(model.syntax("a"), "REAL");
}

#[test]
fn a_document_gains_an_alias() {
    let fix = "--<GDMO.Document \"acme\">-- --<GDMO.Alias \"Cards\">--\n--<GDMO.Document \"X.721\">-- --<GDMO.Alias \"Base\">--";
    let model = mended(
        "CHARACTERIZED BY own PACKAGE ATTRIBUTES a",
        "DERIVED FROM \"Base\":top; CHARACTERIZED BY own PACKAGE ATTRIBUTES \"Cards\":a",
        fix,
    );
    assert_eq!(model.fields("card"), ["a GET"]);
}

#[test]
fn a_fix_for_nothing_is_pointed_out() {
    let model = files(&[("acme.gdmo", VENDOR), ("fix.gdmo", "b ATTRIBUTE WITH ATTRIBUTE SYNTAX REAL;;")]);
    model.one_problem(&["warning", "for no document"]);
}
