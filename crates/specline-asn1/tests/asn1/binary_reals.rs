//! The base in which a real is sent.

use specline_asn1::ber;

use crate::support::{octets, tagged};

const TYPES: &str = "
    Decimal ::= REAL (WITH COMPONENTS { ..., base (10) })
    Short ::= REAL (WITH COMPONENTS { ..., mantissa (1..100) })
    Pair ::= SEQUENCE { low REAL, high REAL }
    DecimalLow ::= Pair (WITH COMPONENTS { ..., low (WITH COMPONENTS { ..., base (10) }) })
    Gains ::= SET OF REAL";

/// What is sent instead of the value's own encoding, if anything is.
fn sent(ty: &str, value: &str) -> Option<Vec<u8>> {
    let loaded = tagged("AUTOMATIC", &format!("{TYPES}\nvalue {ty} ::= {value}"));
    let (ty, value) = loaded.value("value");
    let schema = &loaded.schema;
    let sent = schema.octets_to_send(ty, &ber::encode(schema, ty, value));
    assert_eq!(schema.value_to_send(ty, value).map(|value| ber::encode(schema, ty, &value)), sent);
    sent
}

#[test]
fn an_exact_real_goes_in_binary() {
    assert_eq!(sent("REAL", "0.5"), Some(octets("09 03 80 FF 01")));
    assert_eq!(sent("REAL", "-300"), Some(octets("09 03 C0 02 4B")));
    assert_eq!(sent("Short", "100"), Some(octets("09 03 80 02 19")));
    assert_eq!(sent("Pair", "{ low 0.1, high 3 }"), Some(octets("30 0D 80 06 03 31 2E 45 2D 31 81 03 80 00 03")));
    assert_eq!(sent("Gains", "{ 0.1, 0.5 }"), Some(octets("31 0D 09 03 80 FF 01 09 06 03 31 2E 45 2D 31")));
}

#[test]
fn a_real_stays_decimal_where_binary_is_inexact_or_forbidden() {
    for (ty, value) in [("REAL", "0.1"), ("Decimal", "0.5"), ("Short", "1000"), ("DecimalLow", "{ low 0.5, high 0.1 }")]
    {
        assert_eq!(sent(ty, value), None, "{ty} {value}");
    }
}

#[test]
fn octets_that_specline_did_not_write_stay() {
    let loaded = tagged("AUTOMATIC", "T ::= SEQUENCE { gain REAL, ... }");
    let send = |digits| loaded.schema.octets_to_send(loaded.ty("T"), &octets(digits));
    assert!(send("30 08 80 06 03 35 2E 45 2D 31").is_some());
    assert_eq!(send("30 0A 80 06 03 35 2E 45 2D 31 87 00"), None);
}
