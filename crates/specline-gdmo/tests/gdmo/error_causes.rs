//! One mistake makes one error, with its likely fix, and the rest still loads.

use specline_gdmo::{Attribute, Class};

use crate::support::{Questions, files, rough};

const CARD: &str = "
card MANAGED OBJECT CLASS
    DERIVED FROM \"X.721\":top;
    CHARACTERIZED BY own PACKAGE
        ATTRIBUTES level DEFAULT VALUE S.one GET-REPLACE,
            copy GET;;;
REGISTERED AS { lab 1 };
heir MANAGED OBJECT CLASS DERIVED FROM card; REGISTERED AS { lab 2 };
level ATTRIBUTE
    WITH ATTRIBUTE SYNTAX S.Level;
    MATCHES FOR EQUALITY;
REGISTERED AS { lab 3 };
copy ATTRIBUTE DERIVED FROM level; REGISTERED AS { lab 4 };
last ATTRIBUTE WITH ATTRIBUTE SYNTAX S.Low; REGISTERED AS { 2 999 5 };";

#[test]
fn each_slip_is_one_error_with_its_fix() {
    for (right, wrong, words) in [
        ("copy GET", "copyGET", "did you mean `copy GET`?"),
        ("{ lab 3 }", "{ lab3 }", "did you mean `lab 3`?"),
        ("{ lab ", "{ lbb ", "did you mean `lab`?"),
        ("{ lab ", "{ joint-iso-ccittms(9) ", "did you mean `joint-iso-ccitt ms`?"),
        ("S.Level", "S.Levle", "did you mean `Level`?"),
        ("S.Level", "Z.Level", "no module is named `Z`"),
        ("copy GET", "copy get", "did you mean `GET`?"),
        ("copy GET", "copy GET,", "one too many"),
        (
            "copy GET",
            "copy PERMITTED VALUES BOOLEAN",
            "warning: `BOOLEAN` is BOOLEAN, but the attribute's syntax is INTEGER",
        ),
        ("\nlevel", "\nb BEHAVIOUR DEFINED AS \"a \"word\" or two\";\nlevel", "not doubled"),
        ("S.one", "10", "outside the constraint (0..9)"),
        ("\"X.721\"", "\"X.799\"", "no document is named \"X.799\""),
        ("FROM card", "FROM cart", "did you mean `card`?"),
        ("GET-REPLACE,", "GET-REPLACE", "a `,` or `;` may be missing"),
        ("GET-REPLACE", "GET-REPLCE", "did you mean `GET-REPLACE`?"),
        ("S.Level;", "S.Level", "a `;` may be missing"),
        ("card MANAGED", "cardMANAGED", "did you mean `card MANAGED`?"),
        ("level ATTRIBUTE", "levelATTRIBUTE", "did you mean `level ATTRIBUTE`?"),
        ("FROM card", "FROMcard", "did you mean `FROM card`?"),
        ("SYNTAX S.Level", "SYNTAXS2.Level", "did you mean `SYNTAX S2`?"),
        ("\nlevel", "\nPage 7 of 12\nlevel", "prose with `--`"),
        ("{ lab 4 }", "{ lab 3 }", "warning: the attribute `copy` is registered as 2.999.3, and so is `level`"),
    ] {
        let model = rough(&CARD.replace(right, wrong));
        model.one_problem(&[words]);
        assert_eq!(model.oid::<Attribute>("last"), "2.999.5");
    }
}

#[test]
fn what_depends_on_a_mistake_carries_its_cause() {
    let model = rough(&CARD.replace("copy GET", "copyGET"));
    assert_eq!(model.template::<Class>("heir").gaps[0].span, model.problems[0].span);
    assert_eq!(model.fields("heir"), ["level GET-REPLACE"]);
    let model = rough(&CARD.replace("S.Level;", "S.Level"));
    assert_eq!(model.template::<Attribute>("copy").syntax.as_ref().unwrap_err().span, model.problems[0].span);
}

#[test]
fn a_default_of_a_broken_type_adds_no_error() {
    let model = rough(
        "p PACKAGE ATTRIBUTES a ATTRIBUTE WITH ATTRIBUTE SYNTAX N.T;; DEFAULT VALUE N.v;;
         N DEFINITIONS ::= BEGIN T ::= CHOICE { x NULL, y NULL }  v T ::= y : NULL END",
    );
    model.one_problem(&["cannot be told apart"]);
}

#[test]
fn a_missing_module_is_one_error_however_many_need_it() {
    let importer = |name| format!("{name} DEFINITIONS ::= BEGIN IMPORTS T FROM Lost; U ::= SET OF T END");
    let model = files(&[
        ("a.asn", &importer("A")),
        ("b.asn", &importer("B")),
        ("c.gdmo", "c ATTRIBUTE WITH ATTRIBUTE SYNTAX Lost.T; REGISTERED AS { 2 999 1 };"),
    ]);
    model.one_problem(&["no module is named `Lost`", "a.asn:1", "also needed at `b.asn:1", "`c.gdmo:1"]);
}
