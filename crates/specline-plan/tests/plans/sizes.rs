//! The least and greatest sizes of strings and lists, and ranges too wide for a case per value.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::Value;

use crate::support::Lab;

/// The value of each case's first line. Each is checked to conform, and to print alike in every format.
fn values(lab: &Lab, plan: &str) -> Vec<Value> {
    lab.expanded(plan, |_, suite| {
        lab.check_printing(suite);
        suite.cases(BigUint::ZERO..suite.count()).map(|case| case.steps[0].value.clone().unwrap()).collect()
    })
}

fn sizes(lab: &Lab, plan: &str) -> Vec<usize> {
    values(lab, plan).iter().map(|value| value.size().unwrap()).sorted().collect()
}

fn notes(lab: &Lab, plan: &str) -> String {
    lab.expanded(plan, |plan, _| plan.tests[0].decisions.iter().join("\n"))
}

#[test]
fn strings_get_their_least_and_greatest_size() {
    let lab = Lab::types(
        "Octets ::= OCTET STRING (SIZE (0..100000))  Bits ::= BIT STRING { a(0) } (SIZE (2..9, ...))
         Open ::= IA5String  Few ::= IA5String (\"x\" | \"yy\" | \"zzz\")",
    );
    assert_eq!(sizes(&lab, "VALUES SIZES VALUE Octets"), [0, 1, 100_000]);
    assert_eq!(sizes(&lab, "VALUE Octets (SIZE MIN | MAX)"), [0, 100_000]);
    assert_eq!(sizes(&lab, "VALUES SIZES VALUE Octets (LIMITS SIZE 2..5)"), [2, 5]);
    assert_eq!(sizes(&lab, "VALUES SIZES VALUE Octets (SIZE 7)"), [7]);
    assert_eq!(sizes(&lab, "VALUES SIZES VALUE Bits"), [2, 9]);
    assert_eq!(sizes(&lab, "VALUES SIZES VALUE Few"), [1, 2, 3]);
    for plan in ["VALUES SIZES VALUE Open", "VALUE Open (SIZE MIN | 1 | MAX)"] {
        assert_eq!(sizes(&lab, plan), [0, 1]);
        assert!(notes(&lab, plan).contains("has no greatest size, so that is left out"));
    }
    assert!(lab.error("VALUE Open (SIZE MAX)").message.contains("no greatest size"));
}

#[test]
fn strings_keep_their_alphabets_and_patterns() {
    let lab = Lab::types(
        r#"Digits ::= IA5String (FROM ("3".."7")) (SIZE (2..4))
           Plate ::= IA5String (PATTERN "[A-Z]#(1,3)-\d+(x|yy)?") (SIZE (1..9))
           Pairs ::= IA5String (PATTERN "(ab)+") (SIZE (1..7))
           Code ::= IA5String (PATTERN "\d#2(\.\d#(1,3))#(0,2)")"#,
    );
    assert_eq!(lab.values("VALUES SIZES VALUE Digits"), [r#""33""#, r#""3333""#]);
    assert_eq!(sizes(&lab, "VALUES SIZES VALUE Plate"), [3, 9]);
    assert_eq!(lab.values("VALUE Pairs (SIZE MIN | MAX)"), [r#""ab""#, r#""ababab""#]);
    assert_eq!(lab.values("VALUES SIZES VALUE Code"), [r#""00""#, r#""00.000.000""#]);
}

#[test]
fn a_long_list_is_one_value_whose_elements_follow_the_clauses() {
    let lab = Lab::types("Long ::= SEQUENCE (SIZE (0..300)) OF INTEGER (0..3)");
    assert_eq!(sizes(&lab, "VALUES SIZES VALUE Long"), [0, 1, 1, 1, 1, 300]);
    assert_eq!(sizes(&lab, "VALUE Long (SIZE MIN | MAX)"), [0, 300]);
    let long = &lab.values("VALUE Long (SIZE MAX) (2..3) ([3] 0)")[0];
    assert!(long.starts_with("{ 2, 3, 0, 3, 2, 3, ") && !long.contains('1'), "{long}");
}

#[test]
#[ignore = "slow"]
fn lists_longer_than_a_fragment_need_no_node_for_each_element() {
    let lab = Lab::types(
        "Wide ::= SEQUENCE { a BOOLEAN OPTIONAL, b BOOLEAN OPTIONAL, c BOOLEAN OPTIONAL, d BOOLEAN OPTIONAL,
                             e BOOLEAN OPTIONAL, f BOOLEAN OPTIONAL, g BOOLEAN OPTIONAL }
         Long ::= SEQUENCE (SIZE (1..65535)) OF Wide  Open ::= SET OF INTEGER",
    );
    assert_eq!(sizes(&lab, "VALUE Long (SIZE MAX)"), [65_535]);
    assert_eq!(sizes(&lab, "VALUES SIZES COVER EACH VALUE Long"), [1, 1, 1, 65_535]);
    assert_eq!(sizes(&lab, "VALUE Open (SIZE 16383 | 16384)"), [16_383, 16_384]);
}

#[test]
fn the_members_of_a_set_differ_where_the_type_allows() {
    let lab = Lab::types(
        "Numbers ::= SET (SIZE (1..300)) OF INTEGER  Bounded ::= SET (SIZE (1..300)) OF INTEGER (-299..0)
         Names ::= SET (SIZE (1..300)) OF SEQUENCE { name NumericString (SIZE (1..3)) }
         Keys ::= SET (SIZE (1..300)) OF OCTET STRING  Flags ::= SET (SIZE (1..300)) OF BOOLEAN",
    );
    for (name, different) in [("Numbers", 300), ("Bounded", 300), ("Names", 300), ("Keys", 300), ("Flags", 2)] {
        let longest = values(&lab, &format!("VALUES EDGES SIZES VALUE {name}")).pop().unwrap();
        assert_eq!(longest.size(), Some(300));
        assert_eq!(longest.parts().unique().count(), different, "{name}");
    }
}

#[test]
fn a_set_that_goes_to_an_element_never_repeats_a_member() {
    let lab = Lab::of(
        "M DEFINITIONS ::= BEGIN Ports ::= SET (SIZE (0..9)) OF INTEGER (1..3) END
         card MANAGED OBJECT CLASS CHARACTERIZED BY p PACKAGE ATTRIBUTES ports GET-REPLACE;;; REGISTERED AS { 1 3 9 1 };
         ports ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Ports; REGISTERED AS { 1 3 9 2 };",
    );
    assert_eq!(lab.values("VALUES SIZES SET ports").last().unwrap(), "{ 1, 2, 3 }");
    assert!(lab.error("SET ports (SIZE MAX)").message.contains("no case"));
}

#[test]
fn greatest_sizes_do_not_multiply() {
    let lab = Lab::types("Grid ::= SEQUENCE (SIZE (1..50)) OF SEQUENCE (SIZE (1..60)) OF OCTET STRING (SIZE (1..70))");
    let greatest = |grid: &Value| {
        let rows = grid.parts().map(|(_, row)| row).collect_vec();
        let cells = rows.iter().flat_map(|row| row.parts()).map(|(_, cell)| cell.size());
        [grid.size(), rows.iter().map(|row| row.size()).max().unwrap(), cells.max().unwrap()].map(Option::unwrap)
    };
    let shapes = values(&lab, "VALUES SIZES VALUE Grid").iter().map(greatest).collect_vec();
    assert_eq!(shapes, [[1, 1, 1], [1, 1, 70], [1, 60, 1], [50, 1, 1]]);

    let lab = Lab::types("Big ::= SEQUENCE (SIZE (1..9999)) OF SEQUENCE { cell OCTET STRING (SIZE (1..9999)) }");
    assert!(lab.error("VALUE Big (SIZE MAX) (cell SIZE MAX)").message.contains("more parts than the limit"));
}

#[test]
fn sizes_do_not_change_the_invalid_cases() {
    let lab = Lab::types("List ::= SEQUENCE (SIZE (1..3)) OF INTEGER (1..2)");
    let both = lab.values("VALUES SIZES INVALID VALUE List");
    assert_eq!(both, [lab.values("VALUES SIZES VALUE List"), lab.values("VALUES INVALID VALUE List")].concat());
}

#[test]
#[ignore = "slow"]
fn cover_each_drops_recursion_that_makes_the_tree_too_large_and_says_so() {
    let parts = (0..1100).map(|index| format!("a{index} Tree OPTIONAL")).join(", ");
    let lab = Lab::types(&format!("Tree ::= SEQUENCE {{ leaf BOOLEAN, {parts}, {} }}", parts.replace('a', "b")));
    lab.expanded("COVER EACH VALUE Tree", |plan, suite| {
        assert!(plan.tests[0].warnings[0].message.contains("no type appears inside itself"));
        assert_eq!(suite.count(), 2u8.into());
    });
}

#[test]
fn cover_each_takes_the_edges_of_a_type_too_wide_for_it_and_says_so() {
    let lab = Lab::types("Pair ::= SEQUENCE { wide INTEGER (0..4294967295), narrow INTEGER (1..5) }");
    let taken = |name| {
        let values = values(&lab, "COVER EACH VALUE Pair");
        values.iter().map(|value| value.member(name).unwrap().clone()).unique().count()
    };
    assert_eq!([taken("wide"), taken("narrow")], [4, 5]);
    lab.expanded("COVER EACH VALUE Pair", |plan, _| {
        assert!(plan.tests[0].warnings[0].message.contains("only its edges"))
    });
    assert!(lab.error("COVER EACH VALUE Pair (wide 0..100000000)").message.contains("too many"));
}
