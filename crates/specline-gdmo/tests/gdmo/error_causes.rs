//! One mistake makes one error, and whatever depends on it carries that error. `err/` has a file for each mistake.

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
fn what_depends_on_a_mistake_carries_its_cause() {
    let model = rough(&CARD.replace("copy GET", "copyGET"));
    assert_eq!(model.template::<Class>("heir").gaps[0].span, model.problems[0].span);
    assert_eq!(model.fields("heir"), ["level GET-REPLACE"]);
    let model = rough(&CARD.replace("S.Level;", "S.Level"));
    assert_eq!(model.template::<Attribute>("copy").syntax.as_ref().unwrap_err().span, model.problems[0].span);
}

#[test]
fn a_missing_module_is_one_error_however_many_need_it() {
    let importer = |name| format!("{name} DEFINITIONS ::= BEGIN IMPORTS T FROM Lost; U ::= SET OF T END");
    let model = files(&[
        ("a.asn", &importer("A")),
        ("b.asn", &importer("B")),
        ("c.gdmo", "c ATTRIBUTE WITH ATTRIBUTE SYNTAX Lost.T; REGISTERED AS { 2 999 1 };"),
    ]);
    model.one_problem(&["no module is named `Lost`", "a.asn:1", "in 3 places, also at b.asn:1", "c.gdmo:1"]);
}
