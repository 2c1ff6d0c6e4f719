//! Positions in lists: in clauses, conditions, references and expectations.

use specline_case::{LineScope, Past, Pattern, notation};
use specline_source::parse::whole;
use specline_source::{Dialect, Phrase, SourceFile};

use crate::support::Lab;

fn lab() -> Lab {
    Lab::types(
        "Route ::= SEQUENCE { legs SEQUENCE (SIZE (0..4)) OF SEQUENCE { sN INTEGER (1..3) } }
         Grid ::= SEQUENCE OF SEQUENCE OF INTEGER (1..2)  Bag ::= SET OF INTEGER (1..2)
         Names ::= SEQUENCE OF IA5String  Number ::= INTEGER (1..3)
         Two ::= SEQUENCE { a SEQUENCE { legs SEQUENCE OF SEQUENCE { sN NULL } }, legs SEQUENCE OF NULL }",
    )
}

#[test]
fn a_position_makes_the_list_that_long_and_outranks_other_selectors() {
    let lab = lab();
    assert_eq!(lab.values("VALUE Route (legs[2].sN 3) (.legs.sN 1)"), ["{ legs { { sN 1 }, { sN 3 } } }"]);
    assert_eq!(lab.count("VALUE Route (legs[2].sN 3) (legs SIZE 0..3)"), (1 + 3 + 3 + 9).to_string());
    assert_eq!(lab.values("VALUE Grid ([2][2] 2) (1) ([1] SIZE 0)"), ["{ { }, { 1, 2 } }"]);
    assert_eq!(lab.values("VALUE Grid (Grid[2] 2) ([1] { 1, 1 }) ([2] SIZE 1)"), ["{ { 1, 1 }, { 2 } }"]);
    assert_eq!(lab.values("VALUE Names ([2] SIZE 3)"), [r#"{ "a", "aaa" }"#]);
    // The other list called `legs` has no `sN`, so it keeps its two lengths.
    assert_eq!(lab.count("VALUE Two (legs[3].sN NULL)"), "2");
}

#[test]
fn at_the_depth_limit_a_recursive_list_is_empty() {
    let lab = Lab::types("Tree ::= SEQUENCE { n INTEGER (0..1), kids SEQUENCE (SIZE (0..2)) OF Tree }");
    assert_eq!(
        lab.values("VALUE Tree (n 0) (kids[2].n 1)"),
        ["{ n 0, kids { { n 0, kids { } }, { n 1, kids { } } } }"]
    );
    assert_eq!(lab.count("VALUE Tree (n 0) (kids SIZE MAX)"), "1");
}

#[test]
fn conditions_and_references_read_positions() {
    let lab = lab();
    assert_eq!(lab.count("VALUE Route (legs SIZE 1..2) WHERE legs[1].sN < legs[2].sN"), "6");
    assert_eq!(lab.count("VALUE Route (legs SIZE 1..2) WHERE legs[2] PRESENT"), "9");
    assert_eq!(lab.values("VALUE Grid ({ { 1 }, { 2 } } | { { 2 }, { 1 } }) WHERE [2][1] = 1"), ["{ { 2 }, { 1 } }"]);
    assert_eq!(
        lab.values("r: VALUE Route (legs[1].sN 1) (legs[2].sN 3)  VALUE Number (r.legs[2].sN)"),
        ["{ legs { { sN 1 }, { sN 3 } } }; 3"]
    );
    assert!(lab.error("r: VALUE Route  VALUE Number (r.legs[1].sN)").message.contains("has no `r.legs[1].sN`"));
}

#[test]
fn a_position_that_cannot_exist_is_an_error() {
    for (plan, message) in [
        ("VALUE Route (legs[0].sN 1)", "a list has no position [0]"),
        ("VALUE Route (legs[5].sN 1)", "`legs` has no position 5: its size is 0..4"),
        ("VALUE Route (legs[1].sN[1] 1)", "`legs[1].sN` is not a list, so it has no position [1]"),
        ("VALUE Bag ([1] 1)", "the value is a SET OF, whose members have no order, so it has no position [1]"),
        ("VALUE Route (legs[1].slot 1)", "`legs[1].slot` matches nothing in Route"),
    ] {
        assert_eq!(&*lab().error(plan).message, message);
    }
}

#[test]
fn an_expectation_tests_the_element_at_its_position() {
    let lab = lab();
    let case = lab.expanded("VALUE Route (legs { { sN 1 }, { sN 3 } })", |_, suite| {
        suite.cases(0u8.into()..1u8.into()).next().unwrap()
    });
    let ty = case.steps[0].form.syntax.unwrap();
    for (text, holds) in [
        ("(legs[2].sN 3)", true),
        ("(legs[1].sN 3)", false),
        ("(legs[1].sN 1) (legs[2].sN 3)", true),
        ("(legs[1].sN 1) (legs[2].sN 1)", false),
        ("(legs[1].sN 1) (sN 3)", true),
        ("(legs[1].sN 1) (sN 2)", false),
        ("(legs[3].sN 3)", false),
        ("(legs[2] { sN 3 }) (legs[3] ABSENT)", true),
        ("(legs[2] ABSENT)", false),
        ("(legs[3].sN ABSENT)", false),
        ("(legs SIZE MAX)", false),
        ("(legs SIZE 0..MAX EXCEPT MIN)", true),
    ] {
        let clauses = whole(&Phrase::lex(&SourceFile::new("e", text), Dialect::Plan), notation::clauses).unwrap();
        let pattern = Pattern::new(LineScope { model: &lab.0, earlier: &[] }, ty, "Route", &clauses).unwrap();
        let verdict = pattern.test(Past::empty(&lab.0), ty, case.steps[0].value.as_ref().unwrap());
        assert_eq!(verdict.is_ok(), holds, "{text}");
    }
}
