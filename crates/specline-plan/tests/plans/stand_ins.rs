//! The values that Specline picks, or suggests, where the usual one is forbidden.

use crate::support::Lab;

#[test]
fn a_stand_in_avoids_what_the_type_excludes() {
    for (ty, expected) in [
        ("BIT STRING { up(0), down(1) } (SIZE (4)) (ALL EXCEPT {})", "'1000'B"),
        ("BIT STRING (SIZE (2)) (ALL EXCEPT ('00'B | '10'B | '01'B))", "'11'B"),
        ("OCTET STRING (SIZE (2)) (ALL EXCEPT ('0000'H | '0001'H))", "'0002'H"),
        ("IA5String (SIZE (2)) (ALL EXCEPT \"aa\")", "\"ab\""),
        ("IA5String (FROM (\"x\")) (ALL EXCEPT \"x\")", "\"xx\""),
        ("IA5String (PATTERN \"[0-9]#(4)\")", "\"0000\""),
        ("INTEGER (ALL EXCEPT (0..1))", "2"),
        ("REAL (ALL EXCEPT 1)", "{ mantissa 1, base 2, exponent 1 }"),
        ("REAL (WITH COMPONENTS { mantissa (70..80), base (10), exponent (3) })", "71000.0"),
        ("GeneralizedTime (ALL EXCEPT \"20000101000000Z\")", "\"20000102000000Z\""),
        ("GeneralizedTime (SIZE (14))", "\"20000101000000\""),
    ] {
        assert_eq!(Lab::types(&format!("T ::= {ty}")).values("VALUE T"), [expected], "{ty}");
    }
}

#[test]
fn no_hint_shows_a_forbidden_value() {
    for (ty, plan, forbidden) in [
        ("OBJECT IDENTIFIER (ALL EXCEPT { 2 9 3 2 7 31 })", "VALUE T", "2 9 3"),
        ("IA5String (PATTERN \"a-b-c\")", "VALUE T", "text"),
        ("OCTET STRING (SIZE (2)) (ENCODED BY { 2 999 })", "VALUE T", "00"),
        ("TYPE-IDENTIFIER.&Type (BOOLEAN)", "VALUE T", "INTEGER"),
        ("ENUMERATED { red, green } (red)", "VALUE T (gren)", "green"),
    ] {
        let hints = Lab::types(&format!("T ::= {ty}")).error(plan).hints.join("\n");
        assert!(!hints.is_empty() && !hints.contains(forbidden), "{ty}: {hints}");
    }
}

#[test]
fn a_default_is_no_stand_in_where_the_identifier_demands_another_type() {
    let lab = Lab::types(
        "OPTION ::= CLASS { &id INTEGER UNIQUE, &Type }
         Options OPTION ::= { { &id 1, &Type OBJECT IDENTIFIER } | { &id 2, &Type NULL } }
         T ::= SEQUENCE { id OPTION.&id ({Options}), setting OPTION.&Type ({Options}{@id}) DEFAULT NULL : NULL }",
    );
    let values = lab.values("VALUE T");
    assert!(values.len() == 1 && values[0].starts_with("{ id 2"), "{values:?}");
}

#[test]
fn an_external_always_has_a_reference() {
    let lab = Lab::types(
        "Plain ::= EXTERNAL
         Named ::= EXTERNAL (WITH COMPONENTS { identification (WITH COMPONENTS { syntax PRESENT }), data-value })",
    );
    for plan in ["VALUE Plain", "OTHERS ABSENT VALUE Plain", "VALUE Plain (direct-reference { 2 999 })"] {
        let values = lab.values(plan);
        assert!(!values.is_empty() && values.iter().all(|value| value.contains("direct-reference")), "{values:?}");
    }
    assert!(lab.error("VALUE Named").message.contains("`direct-reference` needs a clause"));
    assert!(lab.values("VALUE Named (direct-reference { 2 999 })").iter().all(|value| !value.contains("indirect")));
    assert!(lab.error("VALUE Plain ({ encoding octet-aligned : ''H })").message.contains("needs a `direct-reference`"));
}

#[test]
fn others_absent_keeps_one_component_where_the_type_demands_any() {
    let lab = Lab::types(
        "T ::= SEQUENCE { a NULL OPTIONAL, b NULL OPTIONAL } (ALL EXCEPT WITH COMPONENTS { a ABSENT, b ABSENT })",
    );
    assert_eq!(lab.values("OTHERS ABSENT VALUE T"), ["{ a NULL }"]);
    assert_eq!(lab.values("OTHERS ABSENT VALUE T (a ABSENT)"), ["{ b NULL }"]);
}
