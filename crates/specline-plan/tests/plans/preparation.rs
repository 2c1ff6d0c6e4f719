//! A change can show: second stand-ins, and the lines that `EVERY` and `draft` put before a change.

use num_bigint::BigUint;
use specline_gdmo::Class;

use crate::support::Lab;

/// A class with the one attribute `x`, of this type.
fn attribute(syntax: &str, properties: &str) -> Lab {
    let lab = Lab::of(&format!(
        "M DEFINITIONS AUTOMATIC TAGS ::= BEGIN T ::= {syntax}  Seven ::= INTEGER (7)  empty GraphicString ::= \"\"
         Large ::= INTEGER (100..MAX)  Two ::= SEQUENCE SIZE (2) OF NULL END
         unit MANAGED OBJECT CLASS CHARACTERIZED BY p PACKAGE ATTRIBUTES x {properties};;;
         REGISTERED AS {{ 2 999 1 }};
         x ATTRIBUTE WITH ATTRIBUTE SYNTAX M.T; REGISTERED AS {{ 2 999 2 }};"
    ));
    assert!(lab.0.problems.is_empty(), "{:?}", lab.0.problems);
    lab
}

/// The lines of a plan's first case, without their class.
fn first_case(lab: &Lab, plan: &str) -> Vec<String> {
    lab.expanded(plan, |_, suite| {
        let case = suite.cases(BigUint::ZERO..suite.count()).next().unwrap();
        case.steps.iter().map(|step| step.to_string(&lab.0).replace(" ON panel", "")).collect()
    })
}

#[test]
fn a_line_whose_only_value_is_a_stand_in_gets_a_second() {
    for (syntax, properties, line, values) in [
        ("INTEGER", "", "SET x", ["1", "2"]),
        ("INTEGER (MIN..0)", "", "SET x", ["0", "-1"]),
        ("INTEGER { unlimited(0) }", "", "SET x", ["unlimited", "1"]),
        ("INTEGER", "REQUIRED VALUES M.Seven", "SET x", ["7", "1"]),
        ("REAL", "", "SET x", ["{ mantissa 1, base 2, exponent 0 }", "{ mantissa 1, base 2, exponent 1 }"]),
        ("GraphicString", "", "SET x", ["\"a\"", "\"b\""]),
        ("GraphicString", "DEFAULT VALUE M.empty", "SET x", ["\"\"", "\"a\""]),
        ("GraphicString", "", "SET x (SIZE 3)", ["\"aaa\"", "\"aab\""]),
        ("IA5String (FROM (\"z\"))", "", "SET x", ["\"z\"", "\"zz\""]),
        ("NumericString (SIZE (2))", "", "SET x", ["\"  \"", "\" 0\""]),
        ("OCTET STRING (SIZE (2))", "", "SET x", ["'0000'H", "'0001'H"]),
        ("BIT STRING (SIZE (3))", "", "SET x", ["'000'B", "'100'B"]),
        ("GeneralizedTime", "", "SET x", ["\"20000101000000Z\"", "\"20000102000000Z\""]),
        ("UTCTime", "", "SET x", ["\"000101000000Z\"", "\"000102000000Z\""]),
        (
            "SEQUENCE { a NULL, b INTEGER, c INTEGER }",
            "",
            "SET x (c 5)",
            ["{ a NULL, b 1, c 5 }", "{ a NULL, b 2, c 5 }"],
        ),
        ("CHOICE { a SEQUENCE SIZE (1) OF INTEGER }", "", "SET x", ["a : { 1 }", "a : { 2 }"]),
        ("SET OF INTEGER", "", "ADD x", ["{ 1 }", "{ 2 }"]),
    ] {
        assert_eq!(attribute(syntax, &format!("{properties} GET-REPLACE ADD-REMOVE")).values(line), values, "{syntax}");
    }
}

#[test]
fn a_required_value_is_among_those_of_a_list_or_of_named_numbers() {
    let named = attribute("INTEGER { off(0), on(1) }", "REQUIRED VALUES M.Large GET-REPLACE");
    assert_eq!(named.values("SET x"), ["off", "on", "100"]);
    let list = attribute("SEQUENCE OF NULL", "REQUIRED VALUES M.Two GET-REPLACE");
    assert_eq!(list.values("SET x"), ["{ }", "{ NULL }", "{ NULL, NULL }"]);
}

#[test]
fn other_lines_keep_their_one_stand_in() {
    let lab = attribute("SEQUENCE { a BOOLEAN, b INTEGER }", "GET-REPLACE");
    assert_eq!(lab.count("SET x"), "2");
    assert_eq!(lab.count("SET x (a TRUE) (b 1)"), "1");
    assert_eq!(lab.count("SETUP SET x (a TRUE) GET x TEARDOWN SET x (a FALSE)"), "1");
    assert_eq!(lab.count("SET x (a TRUE) EXPECT ERROR ANY"), "1");
    assert_eq!(lab.count("VALUE T (a TRUE)"), "1");
}

#[test]
fn every_puts_the_attribute_where_the_change_shows() {
    let lab = Lab::rack();
    let all = ["name", "level", "gain", "rate", "slots", "pair", "some", "growing", "shrinking", "log"];
    for (verb, attribute, lines) in [
        ("RESET", "level", &["SETUP SET level (2)", "RESET level"][..]),
        ("RESET", "gain", &["SETUP held: RESET gain", "SET gain (1)", "RESET gain EXPECT VALUE (held.REPLY)"]),
        ("RESET", "slots", &["SETUP ADD slots ({ 1 })", "RESET slots"]),
        ("ADD", "growing", &["SETUP SET growing ({ 8 })", "ADD growing ({ 1 })"]),
        ("REMOVE", "slots", &["SETUP ADD slots ({ 1, 2, 3, 4, 5, 6, 7, 8 })", "REMOVE slots ({ 1 })"]),
        (
            "REMOVE",
            "pair",
            &[
                "SETUP held: GET pair",
                "SETUP REMOVE pair (held.REPLY)",
                "SETUP ADD pair ({ 1, 2 })",
                "REMOVE pair ({ 1 })",
            ],
        ),
    ] {
        let others: Vec<_> = all.into_iter().filter(|other| *other != attribute).collect();
        let plan = format!("{verb} EVERY ATTRIBUTE EXCEPT {} ON panel", others.join(" | "));
        assert_eq!(first_case(&lab, &plan), lines);
        lab.values(&plan);
    }
}

#[test]
fn a_set_that_may_not_be_empty_never_is() {
    let lab = attribute("SET SIZE (1..MAX) OF INTEGER (1..3)", "GET ADD-REMOVE");
    assert_eq!(lab.values("ADD EVERY ATTRIBUTE ON unit")[0], "{ 3 }; { 1, 2 }; { 1 }");
    assert_eq!(lab.values("REMOVE EVERY ATTRIBUTE ON unit")[0], "{ 1, 2, 3 }; { 1 }");
}

#[test]
fn a_small_set_that_cannot_be_emptied_is_left_out() {
    let lab = attribute("SET SIZE (1..2) OF INTEGER (1..4)", "GET ADD-REMOVE");
    for verb in ["ADD", "REMOVE"] {
        let problem = lab.error(&format!("{verb} EVERY ATTRIBUTE ON unit"));
        assert!(problem.to_string().contains("no line can empty it"), "{problem}");
    }
}

#[test]
fn what_cannot_show_is_left_out_with_the_reason() {
    let lab = Lab::rack();
    let skipped = |verb| lab.expanded(&format!("{verb} EVERY ATTRIBUTE ON panel"), |plan, _| plan.skipped.clone());
    assert_eq!(skipped("SET"), ["p-mark: it has only one value to try, which the element may hold already"]);
    assert_eq!(skipped("RESET"), ["p-rate: no line can move it off its default"]);

    let (panel, _) = lab.0.all::<Class>().find(|(_, class)| class.head.name() == "panel").unwrap();
    let draft = specline_plan::draft(&lab.0, panel).unwrap();
    let left_out: Vec<_> = draft.lines().filter_map(|line| line.strip_prefix("-- TEST ")).collect();
    assert_eq!(left_out, ["set-mark", "reset-rate", "add-log"], "{draft}");
    assert!(draft.contains("It could show nothing: it has only one value"), "{draft}");
    assert!(draft.contains("TEST add-growing") && draft.contains("TEST remove-shrinking"), "{draft}");
    lab.count(&draft);
}
