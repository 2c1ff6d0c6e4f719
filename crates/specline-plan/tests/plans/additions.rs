//! Extension additions, which a peer of an earlier version lacks.

use crate::support::Lab;

fn lab() -> Lab {
    Lab::types(
        "Grouped ::= SEQUENCE { id NULL, ..., [[ hint NULL OPTIONAL, low INTEGER (3), high NULL ]] }
         Versions ::= SEQUENCE { id NULL, ..., second NULL, note NULL OPTIONAL, third NULL }
         Preset ::= SEQUENCE { id NULL, ..., [[ low NULL, on BOOLEAN DEFAULT FALSE ]] }
         Wide ::= SEQUENCE { id INTEGER (1..2), ..., [[ low INTEGER (3..4) ]] }",
    )
}

#[test]
fn a_group_is_there_as_a_whole_or_not_at_all() {
    let lab = lab();
    let whole = ["{ id NULL, low 3, high NULL }", "{ id NULL, hint NULL, low 3, high NULL }"];
    assert_eq!(lab.values("VALUE Grouped"), ["{ id NULL }", whole[0], whole[1]]);
    assert_eq!(lab.values("VALUE Grouped (high PRESENT)"), whole);
    assert_eq!(lab.values("VALUE Grouped (high ABSENT)"), ["{ id NULL }"]);
    assert_eq!(lab.values("VALUE Preset"), ["{ id NULL }", "{ id NULL, low NULL }", "{ id NULL, low NULL, on TRUE }"]);
}

#[test]
fn a_later_addition_needs_the_mandatory_ones_before_it() {
    let lab = lab();
    let all = lab.values("VALUE Versions");
    assert_eq!(all.len(), 5);
    assert!(all.iter().all(|value| value == "{ id NULL }" || value.contains("second")));
    assert_eq!(lab.values("VALUE Versions (second ABSENT)"), ["{ id NULL }"]);
    assert!(lab.error("VALUE Versions (second ABSENT) (third PRESENT)").message.contains("no case"));
}

#[test]
fn others_absent_keeps_only_what_a_named_addition_needs() {
    let lab = lab();
    for ty in ["Grouped", "Versions", "Preset"] {
        assert_eq!(lab.values(&format!("OTHERS ABSENT VALUE {ty}")), ["{ id NULL }"]);
    }
    assert_eq!(lab.values("OTHERS ABSENT VALUE Versions (third PRESENT)"), ["{ id NULL, second NULL, third NULL }"]);
    assert_eq!(lab.values("OTHERS ABSENT VALUE Preset (on TRUE)"), ["{ id NULL, low NULL, on TRUE }"]);
}

#[test]
fn an_absent_group_is_not_invalid() {
    let invalid = lab().values("VALUES INVALID VALUE Wide");
    assert_eq!(invalid, ["{ low 3 }", "{ id 0, low 3 }", "{ id 3, low 3 }", "{ id 1, low 2 }", "{ id 1, low 5 }"]);
    let invalid = lab().values("VALUES INVALID VALUE Grouped");
    assert!(invalid.contains(&"{ id NULL, low 3 }".into()) && !invalid.contains(&"{ id NULL }".into()));
}

#[test]
fn a_line_that_needs_an_addition_keeps_it() {
    let lab = lab();
    let setup = "SETUP VALUE Wide (id 1) (low 4)\nVALUE Grouped (low ABSENT)";
    assert_eq!(lab.values(setup), ["{ id 1, low 4 }; { id NULL }"]);
    let copied = lab.values("a: VALUE Wide (id 1) (low 3)\nVALUE Wide (id 2) (low a.low) (low PRESENT)");
    assert_eq!(copied, ["{ id 1, low 3 }; { id 2, low 3 }"]);
}
