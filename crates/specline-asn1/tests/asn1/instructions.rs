//! Encoding instructions, and other notation that stands around a type.

use specline_asn1::{Encoding, Value};

use crate::support::{modules, rough};

#[test]
fn instructions_for_other_encodings_change_nothing() {
    let loaded = modules(
        r#"M DEFINITIONS XER INSTRUCTIONS AUTOMATIC TAGS ::= BEGIN
           Port ::= [NAME AS UPPERCASED] SEQUENCE { up [ATTRIBUTE] BOOLEAN, ids [LIST] SEQUENCE OF [JER: TEXT] INTEGER }
           Mark ::= [NAMESPACE AS "urn:x" PREFIX "x"] [TAG: APPLICATION 9] [UNTAGGED] NULL
           port Port ::= { up TRUE, ids { 7 } }
           mark Mark ::= NULL
           ENCODING-CONTROL XER GLOBAL-DEFAULTS MODIFIED-ENCODINGS
           ENCODING-CONTROL PER
           END"#,
    )
    .clean();
    loaded.encodes("port", "30 08 8001FF A103020107");
    loaded.encodes("mark", "49 00");
    assert!(Encoding::UnalignedPer.encode(&loaded.schema, loaded.ty("Mark"), &Value::Null).is_ok());
}

#[test]
fn an_instruction_for_per_rules_that_encoding_out() {
    for (header, inner, section) in [
        ("", "[PER: SIZE 8] BOOLEAN", ""),
        ("PER INSTRUCTIONS", "[SIZE 8] BOOLEAN", ""),
        ("", "BOOLEAN", "ENCODING-CONTROL XER ENCODING-CONTROL PER [SIZE 8] BOOLEAN"),
    ] {
        let loaded = modules(&format!("M DEFINITIONS {header} ::= BEGIN T ::= SEQUENCE OF {inner} {section} END"));
        loaded.one_problem(&["warning", "cannot use PER"]);
        let (schema, ty, value) = (&loaded.schema, loaded.ty("T"), Value::List(vec![Value::Boolean(true)]));
        assert!(Encoding::AlignedPer.encode(schema, ty, &value).unwrap_err().0.contains("instruction at test.asn:1"));
        assert!(Encoding::UnalignedPer.decode(schema, ty, &[0]).unwrap_err().message.contains("instruction"));
        assert!(Encoding::Ber.encode(schema, ty, &value).is_ok());
    }
}

#[test]
fn a_misspelt_tag_is_no_instruction() {
    rough("T ::= [APLICATION 1] NULL").one_problem(&["error", "this is not a tag"]);
}

#[test]
fn a_size_without_brackets_is_read_with_a_warning() {
    let loaded = rough("T ::= SEQUENCE SIZE (1) OF SEQUENCE { key OCTET STRING SIZE (2..3) OPTIONAL }");
    loaded.one_problem(&["warning", "lacks its brackets"]);
    assert!(loaded.receive("T", "30 06 3004 04020000").is_ok());
    assert!(loaded.receive("T", "30 05 3003 040100").unwrap_err().contains("outside the constraint"));
}
