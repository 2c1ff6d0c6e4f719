//! Strings that hold another value: `CONTAINING` and `ENCODED BY`.

use specline_asn1::{Encoding, Strictness, ber, json};

use crate::support::{Loaded, rough, tagged};

fn with(values: &str) -> Loaded {
    let types = "
        Cell ::= SEQUENCE { band INTEGER (1..4), barred BOOLEAN DEFAULT FALSE }
        Wrapped ::= OCTET STRING (CONTAINING Cell)
        InBits ::= BIT STRING (CONTAINING Cell)
        Signed ::= OCTET STRING (CONTAINING Cell ENCODED BY der)
        Xml ::= OCTET STRING (CONTAINING Cell ENCODED BY { 2 1 5 0 })
        Short ::= OCTET STRING (SIZE (1..5)) (CONTAINING Cell)
        Onion ::= OCTET STRING (CONTAINING Onion)
        Preset ::= SEQUENCE { cell Wrapped DEFAULT CONTAINING { band 2 } }
        FIELD ::= CLASS { &id INTEGER UNIQUE, &Type }
        Fields FIELD ::= { { &id 1, &Type Cell }, ... }
        Field ::= SEQUENCE { id FIELD.&id ({Fields}), body OCTET STRING (CONTAINING FIELD.&Type ({Fields}{@id})) }
        der OBJECT IDENTIFIER ::= { 2 1 2 1 }";
    tagged("AUTOMATIC", &format!("{values}\n{types}"))
}

#[test]
fn a_contained_value_is_encoded_inside_its_string() {
    let loaded = with(
        "a Wrapped ::= CONTAINING { band 3 }  b InBits ::= CONTAINING { band 4 }  c Signed ::= CONTAINING { band 1 }
         d Preset ::= { cell '3003800102'H }  e Field ::= { id 1, body CONTAINING { band 2 } }",
    );
    loaded.encodes("a", "04 05 3003800103");
    loaded.encodes("b", "03 06 00 3003800104");
    loaded.encodes("c", "04 05 3003800101");
    loaded.encodes("d", "30 00");
    loaded.encodes("e", "30 0A 800101 8105 3003800102");
    assert_eq!(loaded.text("e"), "{ id 1, body CONTAINING M.Cell : { band 2 } }");
}

#[test]
fn json_shows_the_value_inside_unless_its_rules_are_named() {
    let loaded = with("a Wrapped ::= CONTAINING { band 3 }  c Signed ::= CONTAINING { band 1 }");
    for (name, expected) in [("a", r#"{"containing":{"band":3}}"#), ("c", r#""3003800101""#)] {
        let (ty, value) = loaded.value(name);
        let mut out = vec![];
        json::write(&loaded.schema, ty, value, &mut out);
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}

#[test]
fn contents_that_are_written_as_digits_keep_their_octets() {
    let loaded = with(
        "usual Wrapped ::= '3003800103'H  long Wrapped ::= '3006800103810100'H
         open Field ::= { id 1, body '3006800103810100'H }",
    );
    assert_eq!(loaded.text("usual"), "CONTAINING { band 3 }");
    assert_eq!(loaded.text("long"), "'3006800103810100'H");
    assert_eq!(loaded.text("open"), "{ id 1, body '3006800103810100'H }");
    let (ty, usual) = loaded.value("usual");
    assert!(loaded.schema.same(ty, usual, loaded.value("long").1));
}

#[test]
fn received_contents_are_decoded_and_checked() {
    let loaded = with("");
    for (ty, digits, text) in [
        ("Wrapped", "04 07 3080 800103 0000", "CONTAINING { band 3 }"),
        ("Xml", "04 01 3C", "'3C'H"),
        ("Field", "30 07 800109 8102 0500", "{ id 9, body CONTAINING ENCODED '0500'H }"),
    ] {
        assert_eq!(loaded.receive(ty, digits).as_deref(), Ok(text));
    }
    for (ty, digits, words) in [
        ("Wrapped", "04 05 3003800109", "band: 9 is outside"),
        ("Wrapped", "04 01 FF", "is not the BER of a Cell"),
        ("Wrapped", "04 06 3003800101 00", "1 octets follow"),
        ("InBits", "03 06 01 3003800104", "whole octets"),
        ("Short", "04 07 3080 800103 0000", "outside the constraint (SIZE (1..5))"),
        ("Field", "30 07 800101 8102 0500", "it is not a Cell"),
    ] {
        let error = loaded.receive(ty, digits).unwrap_err();
        assert!(error.contains(words), "{ty} {digits}: {error}");
    }
}

#[test]
fn a_size_is_that_of_the_encoding() {
    let loaded = with("fits Short ::= CONTAINING { band 1 }  long Short ::= CONTAINING { band 1, barred TRUE }");
    let conforms = |name| {
        let (ty, value) = loaded.value(name);
        loaded.schema.conform_in(Encoding::Ber, ty, value, Strictness::Known).is_ok()
    };
    assert!(conforms("fits") && !conforms("long"));
}

#[test]
fn contents_nest_only_to_the_limit() {
    let mut onion = vec![];
    for _ in 0..3000 {
        let mut header = vec![4];
        ber::write_length(onion.len(), &mut header);
        onion.splice(..0, header);
    }
    assert!(with("").receive("Onion", &hex::encode(onion)).unwrap_err().contains("nests too deep"));
}

#[test]
fn opaque_contents_can_only_be_given_as_digits() {
    let loaded = rough("Xml ::= OCTET STRING (CONTAINING NULL ENCODED BY { 2 1 5 0 })  v Xml ::= CONTAINING NULL");
    loaded.one_problem(&["does not have the encoding rules 2.1.5.0"]);
    assert_eq!(loaded.schema.stand_in(loaded.ty("Xml")), None);
}
