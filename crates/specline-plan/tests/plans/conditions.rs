//! `WHERE`, `COVER`, `VALUES`, `LIMITS`, `INCLUDE` and `KEEP`.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_plan::Inputs;

use crate::support::Lab;

#[test]
fn conditions_compare_subtrees_parts_of_given_values_and_other_lines() {
    let (lab, one_way) = (Lab::example(), "SET connectionChoice (crossConnUni PRESENT)");
    assert_eq!(lab.count(&format!("{one_way} WHERE from /= to")), (64 * 63).to_string());
    assert_eq!(lab.count(&format!("{one_way} WHERE from = {{ sN 3, inst 1 }} AND to.sN IN (1..4 EXCEPT 2)")), "12");
    assert_eq!(
        lab.count(&format!("{one_way} (from {{ sN 1, inst 1 }} | {{ sN 5, inst 2 }}) WHERE from.sN > to.sN")),
        "16"
    );
    assert_eq!(lab.count("SET connectionChoice (inst 1) WHERE from.sN = to.sN"), "48");
    assert_eq!(
        lab.values("a: t4SelectedReference t4SelectedReference WHERE t4SelectedReference = a + 3"),
        ["systemClock; line3", "line1; line4"]
    );
    assert_eq!(
        lab.count(&format!("a: {one_way} (sN 1..2) {one_way} (sN 1..2) WHERE from = a.to WHERE to = a.from")),
        "64"
    );
    let sets = Lab::types(
        "T ::= SEQUENCE { a SET SIZE (2) OF INTEGER (1..4), b SET SIZE (2) OF INTEGER (2..5), e ENUMERATED { low, high } }",
    );
    assert_eq!(sets.count("VALUE T WHERE a = b AND e > low"), "3");
}

#[test]
fn wide_conditions_are_counted() {
    let lab = Lab::types(
        "T ::= SEQUENCE { a INTEGER (0..100), b INTEGER (0..100), c INTEGER (0..100) }  U ::= SEQUENCE { a INTEGER (1..1000), b INTEGER (1..1000) }",
    );
    assert_eq!(lab.count("VALUE T WHERE a + b + c = 100"), "5151");
    assert_eq!(lab.count("VALUE U WHERE a < b"), "499500");
    let each = lab.expanded("COVER EACH VALUE T WHERE a + b + c = 100", |_, suite| lab.check_printing(suite));
    assert!(
        each.iter().all(|line| ["a", "b", "c"]
            .iter()
            .map(|name| line["steps"][0]["value"][name].as_i64().unwrap())
            .sum::<i64>()
            == 100)
    );
    assert_eq!(each.iter().map(|line| line["steps"][0]["value"]["b"].to_string()).unique().count(), 101);
}

#[test]
fn what_conditions_imply_is_neither_emitted_nor_missed() {
    let lab = Lab::types("T ::= SEQUENCE { a BOOLEAN, b BOOLEAN, c BOOLEAN }");
    lab.expanded(
        "COVER PAIRS VALUE T WHERE IF a = TRUE THEN b = TRUE WHERE IF b = TRUE THEN c = TRUE",
        |plan, suite| {
            let coverage = plan.tests[0].coverage(&mut suite.cases(BigUint::ZERO..suite.count()), 2, 9).unwrap();
            assert_eq!((coverage.held, coverage.missing, coverage.impossible), (9, 0, 3));
            assert!(
                coverage
                    .impossible_examples
                    .iter()
                    .any(|(combination, conditions)| combination == "a = TRUE, c = FALSE" && conditions.len() == 2)
            );
            let partial = plan.tests[0].coverage(&mut suite.cases(BigUint::ZERO..1u8.into()), 2, 9).unwrap();
            assert_eq!((partial.held, partial.missing_examples.len()), (3, 6));
        },
    );
}

#[test]
fn a_choice_of_many_records_is_covered_per_alternative() {
    let fields = (0..6).map(|field| format!("f{field} INTEGER (1..4)")).join(", ");
    let lab = Lab::types(&format!(
        "T ::= CHOICE {{ {} }}",
        (0..8).map(|index| format!("a{index} SEQUENCE {{ {fields} }}")).join(", ")
    ));
    assert!((8 * 16..=8 * 22).contains(&lab.count("COVER PAIRS VALUE T").parse().unwrap()));
}

#[test]
fn profiles_and_limits_narrow_each_range() {
    let lab = Lab::types("T ::= INTEGER (1..10 | 20..21)  U ::= CHOICE { whole INTEGER, part REAL }");
    for (plan, expected) in [
        ("VALUES LEFT VALUE T", "1 20"),
        ("VALUES RIGHT VALUE T (2..5)", "5"),
        ("VALUES MIDDLE VALUE T", "5 20"),
        ("VALUES EDGES VALUE T", "1 2 9 10 20 21"),
        ("VALUES EDGES VALUE T (1..10 STEP 2)", "1 3 7 9"),
        ("VALUES LEFT RIGHT VALUE T (LIMITS 3..8)", "3 8"),
        ("VALUES EDGES VALUE U (whole PRESENT) (LIMITS -5..900)", "whole : -5 whole : -4 whole : 899 whole : 900"),
    ] {
        assert_eq!(lab.values(plan).join(" "), expected, "{plan}");
    }
}

#[test]
fn invalid_cases_have_exactly_one_thing_wrong() {
    let lab = Lab::types(
        "T ::= SEQUENCE { n INTEGER (1..3), e ENUMERATED { a, b }, s IA5String (SIZE (1..2)) OPTIONAL, free INTEGER OPTIONAL, open INTEGER (1..2, ...) OPTIONAL }",
    );
    let reasons = |plan| {
        lab.expanded(plan, |_, suite| lab.check_printing(suite))
            .iter()
            .map(|line| line["steps"][0]["invalid"].as_str().unwrap_or("-").to_owned())
            .collect_vec()
    };
    assert_eq!(
        reasons("VALUES INVALID VALUE T (free LIMITS 0..9)"),
        [
            "T lacks n",
            "T lacks e",
            "n is 0, outside 1..3",
            "n is 4, outside 1..3",
            "e is 2, which the enumeration lacks",
            "s has size 0, outside 1..2",
            "s has size 3, outside 1..2",
            "free is -1, outside 0..9",
            "free is 10, outside 0..9",
        ]
    );
    assert_eq!(reasons("VALUES LEFT INVALID OTHERS ABSENT VALUE T").iter().filter(|reason| *reason == "-").count(), 2);
    let conditioned = lab.values("VALUES INVALID OTHERS ABSENT VALUE T WHERE n = 3 AND e = b");
    assert_eq!(conditioned, ["{ e b }", "{ n 3 }", "{ n 0, e b }", "{ n 4, e b }", "{ n 3, e 2 }"]);
}

#[test]
fn invalid_cases_of_open_types_reals_sets_and_demanded_components() {
    let lab = Lab::types(
        "KIND ::= CLASS { &id INTEGER UNIQUE, &Type }  Kinds KIND ::= { { &id 1, &Type BOOLEAN } | { &id 2, &Type INTEGER (1..3) } }
         Open ::= SEQUENCE { id KIND.&id ({Kinds}), body KIND.&Type ({Kinds}{@id}) }  Ratio ::= REAL (2..5)  Few ::= SET SIZE (1..2) OF BOOLEAN
         Demanded ::= SEQUENCE { a NULL OPTIONAL } (WITH COMPONENTS { a PRESENT })  Flags ::= BIT STRING { a(0) } (SIZE (2))",
    );
    assert!(lab.values("VALUES INVALID VALUE Open").contains(&"{ body ENCODED '010100'H }".into()));
    assert_eq!(lab.values("VALUE Open (body INTEGER : 2)"), ["{ id 2, body 2 }"]);
    for (ty, expected) in [("Ratio", "1.0 6.0"), ("Few", "{ }"), ("Demanded", "{ }"), ("Flags", "'001'B")] {
        assert_eq!(lab.values(&format!("VALUES INVALID VALUE {ty}")).join(" "), expected);
    }
}

#[test]
fn strings_are_ordered_and_constraints_pick_a_bare_values_alternative() {
    let lab = Lab::types(
        "T ::= SEQUENCE { a IA5String, b IA5String }  U ::= CHOICE { low INTEGER (0..10), high INTEGER (5..20) }",
    );
    assert_eq!(lab.count(r#"VALUE T (a "x" | "y" | "z") (b "x" | "y" | "z") WHERE a < b"#), "3");
    assert_eq!(lab.values("VALUE U (1 | 20)"), ["low : 1", "high : 20"]);
    assert!(lab.error("VALUE U (7)").message.contains("`low` and `high`"));
}

#[test]
fn groups_includes_and_kept_cases() {
    let lab = Lab::types(&format!(
        "T ::= SEQUENCE {{ {} }}",
        ["a", "b", "c", "d", "e"].map(|name| format!("{name} INTEGER (1..9)")).join(", ")
    ));
    let small = "VALUE T (a 1..2) (b 1..2) (c 1..2) (d 1..2) (e 1..2)";
    assert_eq!(
        lab.values(&format!("COVER EACH COVER 3-WISE (a, b, c) {small}"))
            .iter()
            .map(|value| &value[..15])
            .unique()
            .count(),
        8
    );
    assert!(
        lab.values(&format!("COVER EACH {small} INCLUDE a + b + c + d = 7 AND e = 2 AND a = 1"))
            .contains(&"{ a 1, b 2, c 2, d 2, e 2 }".into())
    );
    let earlier = lab
        .expanded(&format!("COVER PAIRS {small}"), |_, suite| suite.cases(BigUint::ZERO..suite.count()).collect_vec());
    let (kept, grown) = (
        [("old.trig".to_owned(), earlier.clone())],
        format!("COVER PAIRS KEEP \"old.trig\" {}", small.replace("e 1..2", "e 1..4")),
    );
    let later = lab
        .with(&grown, Inputs { kept: &kept, ..Inputs::default() }, |_, suite| {
            suite.cases(BigUint::ZERO..suite.count()).map(|case| case.id(&lab.0)).collect_vec()
        })
        .unwrap();
    assert!(
        later.len() > earlier.len() && later.starts_with(&earlier.iter().map(|case| case.id(&lab.0)).collect_vec())
    );
}
