//! `decode`: from octets to value notation.

use itertools::Itertools;

use crate::harness::Lab;

const UNIDIRECTIONAL: &str = "a0 10 30 06 02 01 01 02 01 01 30 06 02 01 02 02 01 01";

#[test]
fn octets_are_decoded_for_a_type_or_an_attribute() {
    let lab = Lab::with_example();
    let value = "crossConnUni : { from { sN 1, inst 1 }, to { sN 2, inst 1 } }\n";
    assert_eq!(lab.specline(&["decode", "ConnectionChoice", UNIDIRECTIONAL]).has_status(0).text, value);
    let words = ["decode", "connectionChoice"].into_iter().chain(UNIDIRECTIONAL.split(' ')).collect_vec();
    assert_eq!(lab.specline(&words).has_status(0).text, value);
    lab.specline("decode ObjectInstance a20e310c300a06058837010701020101").ends(0, "/multiplexerId=1");
}

#[test]
fn decode_says_where_and_why() {
    let lab = Lab::with_example();
    let decode = |octets: &str, phrases: &[&str]| {
        lab.specline(&["decode", "ConnectionChoice", octets]).ends_with_all(2, phrases)
    };
    decode(
        &UNIDIRECTIONAL.replace("02 02 01", "02 04 01"),
        &["at octet 15: expected `inst`, found [UNIVERSAL 4]", "^^"],
    );
    decode(&UNIDIRECTIONAL.replace("01 02 02", "01 11 02"), &["sN 17", "to.sN: 17 is outside the constraint (1..16)"]);
    decode("a0 1g", &["`1g` is not hexadecimal"]);
    lab.specline("decode ConectionChoice 00").ends(2, "did you mean `ConnectionChoice`");
}
