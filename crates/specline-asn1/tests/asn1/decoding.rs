//! BER as equipment sends it.

use crate::support::{sound, tagged};

#[test]
fn an_external() {
    let text = sound("T ::= EXTERNAL").receive("T", "28 08 02 01 03 A0 03 02 01 01").unwrap();
    assert_eq!(text, "{ indirect-reference 3, encoding single-ASN1-type : ENCODED '020101'H }");
}

#[test]
fn every_form_of_length() {
    let loaded = tagged("AUTOMATIC", "T ::= SEQUENCE { a INTEGER, ... }  Outer ::= SEQUENCE OF T");
    for digits in ["30 80 80 01 01 00 00", "30 84 00 00 00 04 80 81 01 01", "30 80 80 01 01 A5 80 05 00 00 00 00 00"] {
        assert_eq!(loaded.receive("T", digits).unwrap(), "{ a 1 }", "{digits}");
    }
    assert_eq!(loaded.receive("Outer", "30 07 30 80 80 01 01 00 00").unwrap(), "{ { a 1 } }");
    assert_eq!(loaded.receive("Outer", "30 80 30 03 80 01 01 00 00").unwrap(), "{ { a 1 } }");
}

#[test]
fn constructed_strings() {
    let loaded = sound("Text ::= IA5String  Bits ::= BIT STRING");
    assert_eq!(loaded.receive("Text", "36 80 04 01 61 24 03 04 01 62 00 00").unwrap(), r#""ab""#);
    assert_eq!(loaded.receive("Bits", "23 08 03 02 00 F0 03 02 06 BF").unwrap(), "'1111000010'B");
}

#[test]
fn end_of_contents_is_no_open_type() {
    let loaded = sound("T ::= SEQUENCE { id OBJECT IDENTIFIER, more ANY DEFINED BY id OPTIONAL }");
    assert_eq!(loaded.receive("T", "30 80 06 01 00 00 00").unwrap(), "{ id { 0 0 } }");
}

#[test]
fn reals_in_every_base() {
    let loaded = sound("T ::= REAL");
    // 3 × 2⁴, as 3 × 2⁴, 6 × 8¹, 3 × 16¹, and 3 × 2¹ × 8¹ with a scale factor.
    for digits in ["09 03 80 04 03", "09 03 90 01 06", "09 03 A0 01 03", "09 03 94 01 03", "09 04 83 01 04 03"] {
        assert_eq!(loaded.receive("T", digits).unwrap(), "{ mantissa 3, base 2, exponent 4 }", "{digits}");
    }
    assert_eq!(loaded.receive("T", "09 06 02 20 2D 31 2C 35").unwrap(), "-1.5");
    assert_eq!(loaded.receive("T", "09 01 43").unwrap(), "-0.0");
    assert_eq!(loaded.receive("T", "09 00").unwrap(), "0.0");
}

#[test]
fn a_bad_time_decodes_and_is_then_reported() {
    let loaded = sound("T ::= SEQUENCE { at GeneralizedTime }");
    for time in ["00000000000000", "20010203040506.0Z.0Z"] {
        let digits = format!("30{:02X}18{:02X}{}", time.len() + 2, time.len(), hex::encode(time));
        assert!(loaded.receive("T", &digits).unwrap_err().starts_with(&format!("at: \"{time}\" is not a time")));
    }
}

#[test]
fn a_set_comes_in_any_order_and_true_is_any_octet() {
    let loaded = sound("T ::= SET { a BOOLEAN, b NULL }");
    assert_eq!(loaded.receive("T", "31 05 05 00 01 01 07").unwrap(), "{ a TRUE, b NULL }");
}

#[test]
fn an_error_says_at_which_octet() {
    let loaded = sound("T ::= SEQUENCE { a INTEGER, b NULL }");
    for (digits, error) in [
        ("30 05 02 01 01 01 00", "at octet 5: expected `b`, found [UNIVERSAL 1]"),
        ("30 03 02 01 01", "at octet 0: `b` is missing"),
        ("30 04 02 05 01 01", "at octet 2: the length is 5, but 2 octets follow"),
        ("30 05 02 01 01 05 00 00 00", "at octet 7: 2 octets follow the value"),
        ("30 80 02 01 01 05 00", "at octet 0: the end-of-contents octets are missing"),
        ("30 84 FF FF FF FF", "at octet 0: the length is 4294967295, but 0 octets follow"),
    ] {
        assert_eq!(loaded.receive("T", digits).unwrap_err(), error);
    }
}

#[test]
fn a_real_is_not_refused_for_its_base_or_for_being_a_double() {
    let loaded = sound(
        "Small ::= REAL (0..0.1)  Tenth ::= REAL (0.1)  Open ::= REAL (0..<0.5)
         Decimal ::= REAL (WITH COMPONENTS { mantissa (1..999), base (10), exponent (-1..0) })
         Binary ::= REAL (WITH COMPONENTS { mantissa (1..255), base (2), exponent (-4..4) })",
    );
    // The double nearest to 0.1, which is a little more than that.
    let tenth = "09 09 80 C9 0C CC CC CC CC CC CD";
    let half = "09 03 80 FF 01";
    let hundred = "09 03 80 02 19";
    for (ty, digits) in
        [("Small", tenth), ("Tenth", tenth), ("Decimal", tenth), ("Decimal", hundred), ("Binary", "09 04 02 30 2E 35")]
    {
        assert_eq!(loaded.receive(ty, digits).err(), None, "{ty} {digits}");
    }
    let quarter = "09 03 80 FE 01";
    for (ty, digits) in [("Small", half), ("Tenth", half), ("Open", half), ("Decimal", quarter), ("Binary", tenth)] {
        assert!(loaded.receive(ty, digits).unwrap_err().contains("outside the constraint"), "{ty} {digits}");
    }
}

#[test]
fn a_time_is_not_refused_for_its_spelling() {
    let loaded = sound(r#"Noon ::= GeneralizedTime ("20270101120000Z")  Tenths ::= GeneralizedTime (SIZE (17))"#);
    let receive = |ty, time: &str| loaded.receive(ty, &format!("18{:02X}{}", time.len(), hex::encode(time)));
    assert!(receive("Noon", "20270101130000.0+0100").is_ok());
    assert!(receive("Noon", "20270101120000").is_err());
    assert!(receive("Tenths", "20270101120000.0Z").is_ok());
}
