//! Which values mean the same.

use specline_asn1::ber;

use crate::support::{octets, tagged};

const TYPES: &str = "
    Pair ::= SEQUENCE { gain REAL DEFAULT 0.5, at GeneralizedTime OPTIONAL, ... }
    Gains ::= SET OF REAL
    Steps ::= SEQUENCE OF REAL
    Either ::= CHOICE { low REAL, high REAL }
    Anything ::= ANY";

/// Asserts, both ways round, whether each pair of values in notation is the same.
#[track_caller]
fn check(ty: &str, expected: bool, pairs: &[(&str, &str)]) {
    for (one, other) in pairs {
        let loaded = tagged("AUTOMATIC", &format!("{TYPES}\none {ty} ::= {one}\nother {ty} ::= {other}"));
        let (ty, first) = loaded.value("one");
        let (_, second) = loaded.value("other");
        assert_eq!(loaded.schema.same(ty, first, second), expected, "{one} and {other}");
        assert_eq!(loaded.schema.same(ty, second, first), expected, "{other} and {one}");
    }
}

const HALF: &str = "{ mantissa 1, base 2, exponent -1 }";
const DOUBLE_TENTH: &str = "{ mantissa 3602879701896397, base 2, exponent -55 }";

#[test]
fn a_real_is_the_same_in_either_base_and_as_a_double() {
    let pairs = [
        ("0.5", HALF),
        ("3", "{ mantissa 3, base 2, exponent 0 }"),
        ("0.1", DOUBLE_TENTH),
        ("0.1", "0.10000000000000001"),
        ("0.12345678901234567", "0.123456789012346"),
        ("-0.12345678901234567", "-0.1234567890123457"),
        ("0", "-0.0"),
        ("NOT-A-NUMBER", "NOT-A-NUMBER"),
    ];
    check("REAL", true, &pairs);
}

#[test]
fn reals_that_a_double_tells_apart_differ() {
    let pairs = [
        ("0.5", "-0.5"),
        ("0.1", "0.100000000000001"),
        // The nearest single-precision number.
        ("0.1", "{ mantissa 13421773, base 2, exponent -27 }"),
        ("1000000000000001", "1000000000000002"),
        (DOUBLE_TENTH, "{ mantissa 7205759403792795, base 2, exponent -56 }"),
        ("1e-400", "0"),
        ("1e-400", "2e-400"),
        ("1e400", "2e400"),
        ("1e400", "PLUS-INFINITY"),
        ("0", "NOT-A-NUMBER"),
    ];
    check("REAL", false, &pairs);
}

#[track_caller]
fn check_times(ty: &str, expected: bool, pairs: &[(&str, &str)]) {
    for (one, other) in pairs {
        check(ty, expected, &[(&format!("\"{one}\""), &format!("\"{other}\""))]);
    }
}

#[test]
fn a_time_is_its_moment() {
    let same = [
        ("20270101120000", "20270101120000.0"),
        ("20270101120000.50", "20270101120000,5"),
        ("2027010112", "20270101120000"),
        ("2027010112.51Z", "20270101123036Z"),
        ("202701011230.125", "20270101123007.5"),
        ("20270101003000+01", "20261231233000Z"),
        ("20280228220000-0530", "20280229033000Z"),
        ("20280301003000+01", "20280229233000Z"),
        ("21000301003000+01", "21000228233000Z"),
    ];
    check_times("GeneralizedTime", true, &same);
    check_times("UTCTime", true, &[("0001010030+0100", "991231233000Z")]);

    let different = [
        ("20270101120000", "20270101120000Z"),
        ("20270101120000", "20270101120000+0000"),
        ("20270101120000.1", "20270101120000.01"),
        ("20270101120000+0100", "20270101120000-0100"),
        ("20161231235960Z", "20170101000000Z"),
    ];
    check_times("GeneralizedTime", false, &different);
    check_times("IA5String", false, &[("20270101120000", "20270101120000.0")]);
}

#[test]
fn parts_are_compared_in_the_same_way() {
    check("Pair", true, &[("{}", &format!("{{ gain {HALF} }}"))]);
    check("Pair", false, &[("{}", "{ gain 1 }"), ("{}", "{ at \"2027010112\" }")]);
    check("Gains", true, &[("{ 0.5, 0.1, 7 }", &format!("{{ 7, {DOUBLE_TENTH}, {HALF} }}"))]);
    check("Gains", false, &[("{ 0.5, 0.5 }", &format!("{{ {HALF}, 7 }}")), ("{ 0.5 }", "{ 0.5, 0.5 }")]);
    check("Steps", true, &[("{ 0.5, 7 }", &format!("{{ {HALF}, 7 }}"))]);
    check("Steps", false, &[("{ 0.5, 7 }", "{ 7, 0.5 }")]);
    check("Either", true, &[("low : 0.5", &format!("low : {HALF}"))]);
    check("Either", false, &[("low : 0.5", "high : 0.5")]);
    check("Anything", true, &[("REAL : 0.5", "ENCODED '090380FF01'H"), ("ENCODED '190161'H", "ENCODED '3903040161'H")]);
    check("Anything", false, &[("REAL : 1", "INTEGER : 1"), ("ENCODED '190161'H", "ENCODED '190162'H")]);
}

#[test]
fn an_unknown_addition_makes_no_difference() {
    let loaded = tagged("AUTOMATIC", TYPES);
    let ty = loaded.ty("Pair");
    let decode = |digits| ber::decode(&loaded.schema, ty, &octets(digits)).unwrap();
    assert!(loaded.schema.same(ty, &decode("30 00"), &decode("30 08 80 03 80 FF 01 87 01 01")));
}
