//! Spec-lines, clauses, and what a node takes when no clause gives it values.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_plan::Format;

use crate::support::{Lab, printed, workspace};

const FIRST: &str = "ConnectionChoice (crossConnBI.FromTo1.from.sN 1..5), (sN 1..3),
                 (crossConnBI.FromTo2.from.inst 1..4) (inst 1..2)";

#[test]
fn the_first_plan() {
    let lab = Lab::example();
    let values = lab.values(FIRST);
    assert_eq!(values.iter().unique().count(), 168);
    assert!(values.contains(&"crossConnBI : fromTo2 : { from { sN 3, inst 2 }, to { sN 1, inst 2 } }".into()));
    assert_eq!(lab.count(&format!("{FIRST} (fromTo1 PRESENT)")), "96");
    assert_eq!(
        lab.values(&std::fs::read_to_string(workspace("crates/specline-cli/example/plans/msi.plan")).unwrap()).len(),
        504
    );
}

#[test]
fn a_case_keeps_its_id_and_form() {
    let line = |plan: &str| {
        Lab::example().expanded(plan, |_, suite| {
            String::from_utf8(printed(suite, Format::Jsonl, BigUint::ZERO..suite.count())).unwrap()
        })
    };
    let alone = line("SET connectionChoice (crossConnUni : { from { sN 1, inst 1 }, to { sN 2, inst 1 } })");
    let expected = r#"{"id":"238866c3dec440ff","test":"p","steps":[{"op":"set","class":"msiFp","name":"connectionChoice","value":{"crossConnUni":{"from":{"sN":1,"inst":1},"to":{"sN":2,"inst":1}}},"ber":"a01030060201010201013006020102020101"}]}"#;
    assert_eq!(alone.trim_end(), expected);
    assert!(line(FIRST).contains(&alone));
}

#[test]
fn sets() {
    let lab = Lab::types(
        "T ::= SEQUENCE { n INTEGER (0..100) }  U ::= CHOICE { whole INTEGER, part REAL }  E ::= ENUMERATED { a, b, c, d }  ten INTEGER ::= 10",
    );
    for (set, expected) in [
        ("1..3 | 7 | 99..MAX | 2", "1 2 3 7 99 100"),
        ("0..100 STEP 50", "0 50 100"),
        ("= 1..5 EXCEPT 2 | 4", "1 3 5"),
        ("MIN..1 | ten | 0..20 STEP 10", "0 1 10 20"),
        ("0<..<3", "1 2"),
    ] {
        assert_eq!(
            lab.values(&format!("VALUE T (n {set})"))
                .iter()
                .map(|value| value.trim_matches(['{', '}', 'n', ' ']))
                .join(" "),
            expected
        );
    }
    assert_eq!(lab.values("VALUE U (1..2 | 2.5)"), ["whole : 1", "whole : 2", "part : 2.5"]);
    assert_eq!(lab.values("VALUE E (b..d EXCEPT c)"), ["b", "d"]);
}

#[test]
fn what_a_node_takes_without_a_clause() {
    for (ty, expected) in [
        ("INTEGER", &["1"][..]),
        ("INTEGER (5..MAX)", &["5"]),
        ("INTEGER (1..2, ..., 3)", &["1", "2"]),
        ("INTEGER { off(0), on(7) }", &["off", "on"]),
        ("ENUMERATED { a, ..., b }", &["a"]),
        ("IA5String (SIZE (2..9)) (FROM (\"x\"..\"z\"))", &["\"xx\""]),
        ("NumericString", &["\" \""]),
        ("OCTET STRING", &["'00'H"]),
        ("GeneralizedTime", &["\"20000101000000Z\""]),
        ("REAL (2.5..9)", &["2.5"]),
        ("OBJECT IDENTIFIER ({ 1 2 } | { 1 3 })", &["{ 1 2 }", "{ 1 3 }"]),
        ("SEQUENCE { n INTEGER DEFAULT 7, b BOOLEAN DEFAULT TRUE }", &["{ b FALSE }", "{ }"]),
        ("SEQUENCE { id OBJECT IDENTIFIER OPTIONAL, l SET OF OBJECT IDENTIFIER }", &["{ l { } }"]),
        ("SET SIZE (2) OF INTEGER (1..3)", &["{ 1, 2 }", "{ 1, 3 }", "{ 2, 3 }"]),
        ("SEQUENCE { next T OPTIONAL }", &["{ }", "{ next { } }"]),
        (
            "CHOICE { end NULL, more SEQUENCE OF T }",
            &["end : NULL", "more : { }", "more : { end : NULL }", "more : { more : { } }"],
        ),
        (
            "SEQUENCE { a INTEGER, b NULL OPTIONAL } (WITH COMPONENTS { a (1..2) } | WITH COMPONENTS { a (9), b PRESENT })",
            &["{ a 1 }", "{ a 2 }", "{ a 9, b NULL }"],
        ),
    ] {
        assert_eq!(
            Lab::types(&format!("T ::= {ty}")).values("VALUE T").iter().sorted().collect_vec(),
            expected.iter().sorted().collect_vec(),
            "{ty}"
        );
    }
    assert_eq!(Lab::types("T ::= SEQUENCE { next T OPTIONAL }").count("DEPTH 5 VALUE T"), "5");
}

#[test]
fn stand_ins_and_omissions_are_listed() {
    let lab = Lab::types("T ::= SEQUENCE { label IA5String, id OBJECT IDENTIFIER OPTIONAL }");
    let decisions =
        lab.expanded("VALUE T", |plan, _| plan.tests[0].decisions.iter().map(ToString::to_string).collect_vec());
    assert_eq!(
        decisions,
        [
            "T: label takes the stand-in \"a\"",
            "T: id is left out: it is an object identifier, which only a clause can give"
        ]
    );
}

#[test]
fn others_absent_spares_what_a_clause_names() {
    let lab =
        Lab::types("T ::= SEQUENCE { a BOOLEAN OPTIONAL, b SEQUENCE { n INTEGER (1..9), c NULL OPTIONAL } OPTIONAL }");
    assert_eq!(lab.values("OTHERS ABSENT VALUE T"), ["{ }"]);
    assert_eq!(lab.values("OTHERS ABSENT VALUE T (n 4)"), ["{ }", "{ b { n 4 } }"]);
}

#[test]
fn an_open_type_follows_its_identifier() {
    let lab = Lab::types(
        "KIND ::= CLASS { &id INTEGER UNIQUE, &urgent BOOLEAN, &Type }
         Kinds KIND ::= { { &id 1, &urgent TRUE, &Type NULL } | { &id 2, &urgent FALSE, &Type Level } }  Level ::= INTEGER (1..9)
         T ::= SEQUENCE { id KIND.&id ({Kinds}), urgent KIND.&urgent ({Kinds}{@id}), body KIND.&Type ({Kinds}{@id}) }",
    );
    assert_eq!(
        lab.values("VALUE T (body 3..4)"),
        [
            "{ id 1, urgent TRUE, body NULL }",
            "{ id 2, urgent FALSE, body M.Level : 3 }",
            "{ id 2, urgent FALSE, body M.Level : 4 }"
        ]
    );
}

#[test]
fn long_and_wide_values_print_alike_in_every_format() {
    let lab = Lab::types(
        "T ::= SEQUENCE { a OCTET STRING, b SEQUENCE { s IA5String, n INTEGER } }  Wide ::= INTEGER (0..1361129467683753853853498429727072845823)",
    );
    assert_eq!(
        lab.values(
            "VALUE T (a SIZE 0 | 117..119 | 300) (s SIZE 1 | 121..123) (n -129..-127 | 127..128 | 32767..32768)"
        )
        .len(),
        140
    );
    assert_eq!(lab.values("VALUE T (n -4500..4500)").len(), 9001);
    assert_eq!(lab.count("VALUE Wide"), (BigUint::from(1u8) << 130u8).to_string());
    assert_eq!(
        lab.values("VALUE Wide WHERE Wide > 1361129467683753853853498429727072845822"),
        ["1361129467683753853853498429727072845823"]
    );
}

#[test]
fn a_set_is_encoded_in_the_order_of_its_tags() {
    let lab = Lab::of(
        "M DEFINITIONS IMPLICIT TAGS ::= BEGIN T ::= SET { a [40] NULL, b CHOICE { x [50] NULL, y [1] NULL }, c [APPLICATION 9] BOOLEAN (TRUE) } END",
    );
    let lines = lab.expanded("VALUE T", |_, suite| lab.check_printing(suite));
    assert_eq!(
        lines.iter().map(|line| &line["steps"][0]["ber"]).collect_vec(),
        ["31094901ff9f28009f3200", "31084901ff81009f2800"]
    );
}

#[test]
fn a_huge_plan_is_counted_and_entered_anywhere() {
    let lab = Lab::types("T ::= SEQUENCE (SIZE (30)) OF INTEGER (0..9)");
    lab.expanded("VALUE T", |_, suite| {
        assert_eq!(suite.count(), BigUint::from(10u8).pow(30));
        let rank: BigUint = "123456789012345678901234567890".parse().unwrap();
        let case = suite.cases(rank.clone()..suite.count()).next().unwrap();
        assert_eq!(case.steps[0].value_text(&lab.0).unwrap().replace(['{', '}', ',', ' '], ""), rank.to_string());
    });
}

#[test]
fn references_setup_and_objects() {
    let lab = Lab::example();
    let plan = "TEST t REQUIREMENT \"R-1\" ON msiFp AT /msiFpId=1..2
        TEARDOWN SET t4SelectedReference (0)
        c: SET connectionChoice (crossConnUni PRESENT) (sN 1..2) (inst 1) (to.sN 9)
        SETUP SET t4SelectedReference (line1)
        SET connectionChoice (crossConnUni PRESENT) (from c.to) (to c.from)";
    assert_eq!(lab.values(plan).len(), 4);
    let last = lab.expanded(plan, |_, suite| {
        suite
            .cases(3u8.into()..suite.count())
            .flat_map(|case| case.steps)
            .map(|step| step.to_string(&lab.0))
            .collect_vec()
    });
    assert_eq!(
        last,
        [
            "SETUP SET t4SelectedReference ON msiFp AT /msiFpId=2 (line1)",
            "c: SET connectionChoice ON msiFp AT /msiFpId=2 (crossConnUni : { from { sN 2, inst 1 }, to { sN 9, inst 1 } })",
            "SET connectionChoice ON msiFp AT /msiFpId=2 (crossConnUni : { from { sN 9, inst 1 }, to { sN 2, inst 1 } })",
            "TEARDOWN SET t4SelectedReference ON msiFp AT /msiFpId=2 (systemClock)",
        ]
    );
}

fn card() -> Lab {
    Lab::of(include_str!("models/card.gdmo"))
}

#[test]
fn the_package_narrows_and_widens_an_attribute() {
    assert_eq!(card().values("gain"), ["1", "2", "3"]);
    assert_eq!(card().values("power"), ["10", "20"]);
    assert_eq!(card().values("a: ADD flags REMOVE flags (a)"), ["{ 1 }; { 1 }", "{ 2 }; { 2 }"]);
    assert_eq!(card().values("SET gain (4) EXPECT ERROR invalidAttributeValue"), ["4"]);
}

#[test]
fn create_gives_what_must_be_given_and_what_is_named() {
    assert_eq!(card().values("CREATE card AT /cardId=1"), ["{ gain 1 }", "{ gain 2 }", "{ gain 3 }"]);
    assert_eq!(
        card().values("c: CREATE card (gain 2) (power 5..6) DELETE card AT c"),
        ["{ gain 2, power 5 }", "{ gain 2, power 6 }"]
    );
}

#[test]
fn names_replies_filters_and_the_tester() {
    let lab = card();
    assert_eq!(lab.values("link (to /systemId=\"ne\"/cardId=1..2 | /cardId=7)").len(), 3);
    let plan = "l: link (to /cardId=1) link (to l.REPLY.name)";
    assert_eq!(lab.values(plan), ["{ { to /cardId=1 } }; { { to l.REPLY.name } }"]);
    assert!(lab.expanded(plan, |_, suite| lab.check_printing(suite))[0]["steps"][1]["ber"].is_null());
    let filter = "SET discriminatorConstruct (FILTER eventType = stateChange AND NOT gain >= 2) ON discriminator";
    let (equality, not_less_or_equal) = ("a810a00e8005590302070e86055903020a0e", "ab0ca80aa3088003883703020102");
    assert_eq!(
        lab.expanded(filter, |_, suite| lab.check_printing(suite))[0]["steps"][0]["ber"],
        format!("a920{equality}{not_less_or_equal}")
    );
    assert_eq!(lab.values("SET destination (TESTER) ON eventForwardingDiscriminator"), ["single : TESTER"]);
}

#[test]
fn every_attribute_makes_a_test_of_each() {
    let names =
        |plan| card().expanded(plan, |plan, _| plan.tests.iter().map(|test| test.test.name.clone()).collect_vec());
    assert_eq!(names("ON card SET EVERY ATTRIBUTE"), ["p-gain", "p-power"]);
    assert_eq!(names("SET EVERY ATTRIBUTE EXCEPT gain ON card"), ["p-power"]);
    assert_eq!(names("VALUES INVALID ON card SET EVERY ATTRIBUTE"), ["p-gain"]);
}

#[test]
fn a_draft_expands_as_it_is_and_sends_nothing_lasting() {
    let lab = Lab::example();
    for (id, class) in lab.0.all::<specline_gdmo::Class>() {
        let lines = lab.expanded(&specline_plan::draft(&lab.0, id).unwrap(), |_, suite| lab.check_printing(suite));
        let mut verbs =
            lines.iter().flat_map(|line| line["steps"].as_array().unwrap()).map(|step| step["op"].as_str().unwrap());
        assert!(
            !lines.is_empty() && verbs.all(|verb| !["action", "create", "delete"].contains(&verb)),
            "{}",
            class.head.name()
        );
    }
}
