//! An object set is a relation between the components that are taken from it.

use specline_asn1::{Definition, Strictness, notation};
use specline_source::parse::whole;
use specline_source::{Dialect, Phrase, SourceFile};

use crate::support::Lab;

const ALARMS: &str = "
    ALARM ::= CLASS { &unit INTEGER, &cause INTEGER, &level ENUMERATED { low, high }, &Detail OPTIONAL }
    Alarms ALARM ::= {
        { &unit 1, &cause 1, &level low, &Detail BOOLEAN } | { &unit 1, &cause 2, &level high, &Detail INTEGER (8) } |
        { &unit 2, &cause 1, &level high, &Detail INTEGER (9) } | { &unit 3, &cause 3, &level low } }";

fn alarms(types: &str) -> Lab {
    Lab::holding("T", &format!("{ALARMS}\n{types}"))
}

/// What is wrong with a value of `T` that a peer has sent.
fn violation(lab: &Lab, text: &str) -> Option<String> {
    let schema = &lab.0.schema;
    let (module, _) = schema.modules().find(|(_, module)| module.name() == "M").unwrap();
    let Some(Ok(&(_, Definition::Type(ty)))) = schema.lookup(module, "T") else { panic!("there is no T") };
    let phrase = Phrase::lex(&SourceFile::new("", text), Dialect::Plan);
    let value = whole(&phrase, |input| notation::read(&mut lab.0.scope(), ty, input)).unwrap();
    schema.conform(ty, &schema.canonical(ty, value), Strictness::Received).err().map(|violation| violation.to_string())
}

#[test]
fn several_keys_select_a_row_together() {
    let lab = alarms(
        "T ::= SEQUENCE { unit ALARM.&unit ({Alarms}), cause ALARM.&cause ({Alarms}{@unit}),
                          detail ALARM.&Detail ({Alarms}{@unit, @cause}) OPTIONAL }",
    );
    assert_eq!(
        lab.values("VALUE T (detail PRESENT)"),
        [
            "{ unit 1, cause 1, detail FALSE }",
            "{ unit 1, cause 1, detail TRUE }",
            "{ unit 1, cause 2, detail 8 }",
            "{ unit 2, cause 1, detail 9 }"
        ]
    );
    assert_eq!(lab.values("VALUE T (unit 3)"), ["{ unit 3, cause 3 }"]);
    assert_eq!(lab.values("VALUE T (cause 2) (detail PRESENT)"), ["{ unit 1, cause 2, detail 8 }"]);
    assert_eq!(violation(&lab, "{ unit 1, cause 2 }"), None);
    assert_eq!(
        violation(&lab, "{ unit 2, cause 2 }").unwrap(),
        "cause: the object set does not allow 2 where `unit` is 2"
    );
    assert!(violation(&lab, "{ unit 3, cause 3, detail BOOLEAN : TRUE }").unwrap().contains("does not allow"));
}

#[test]
fn keys_that_do_not_govern_each_other_give_only_the_rows() {
    let lab = alarms(
        "T ::= SEQUENCE { unit ALARM.&unit ({Alarms}), cause ALARM.&cause ({Alarms}),
                          level ALARM.&level ({Alarms}{@unit, @cause}) }",
    );
    assert_eq!(lab.count("VALUE T"), "4");
    assert!(violation(&lab, "{ unit 3, cause 1, level low }").is_some());
}

#[test]
fn a_key_may_stand_at_any_level() {
    let key = "ALARM.&unit ({Alarms})";
    let cause = |at: &str| format!("ALARM.&cause ({{Alarms}}{{{at}}})");
    // Each type has a value for each of the four rows, times the number given.
    let types = [
        (format!("SEQUENCE {{ unit {key}, inner SEQUENCE {{ cause {} }} }}", cause("@unit")), 1),
        (format!("SEQUENCE {{ unit {key}, all SEQUENCE SIZE (1) OF SEQUENCE {{ cause {} }} }}", cause("@...unit")), 1),
        (format!("SEQUENCE {{ cause {}, unit {key} }}", cause("@unit")), 1),
        (format!("SEQUENCE {{ unit {key}, inner SEQUENCE {{ unit BOOLEAN, cause {} }} }}", cause("@unit")), 2),
        (format!("SEQUENCE {{ unit BOOLEAN, inner SEQUENCE {{ unit {key}, cause {} }} }}", cause("@.unit")), 2),
        (format!("SEQUENCE {{ inner SEQUENCE {{ unit {key}, cause {} }} }}", cause("@inner.unit")), 1),
        (format!("CHOICE {{ inner SEQUENCE {{ unit {key}, cause {} }} }}", cause("@inner.unit")), 1),
        (format!("SEQUENCE {{ head SEQUENCE {{ n INTEGER (1..5), unit {key} }}, cause {} }}", cause("@head.unit")), 5),
    ];
    for (ty, times) in types {
        assert_eq!(alarms(&format!("T ::= {ty}")).values("VALUE T").len(), 4 * times, "{ty}");
    }
}

#[test]
fn the_rest_of_a_keys_record_is_not_listed() {
    let lab = alarms(
        "Head ::= SEQUENCE { serial INTEGER (1..1000000000), unit ALARM.&unit ({Alarms}) OPTIONAL }
         T ::= SEQUENCE { head Head, level ALARM.&level ({Alarms}{@head.unit}) }",
    );
    // Four rows, and both levels where the key is absent.
    assert_eq!(lab.count("VALUE T"), "6000000000");
}

#[test]
fn an_open_type_may_come_before_its_key() {
    let lab = alarms("T ::= SEQUENCE { detail ALARM.&Detail ({Alarms}{@unit}), unit ALARM.&unit ({Alarms}) }");
    assert_eq!(
        lab.values("VALUE T"),
        ["{ detail FALSE, unit 1 }", "{ detail TRUE, unit 1 }", "{ detail 8, unit 1 }", "{ detail 9, unit 2 }"]
    );
}

const REQUESTS: &str = "
    Code ::= CHOICE { local INTEGER, global OBJECT IDENTIFIER }
    FAILURE ::= CLASS { &code INTEGER UNIQUE, &Why }
    REQUEST ::= CLASS { &code Code UNIQUE, &Argument OPTIONAL, &Failures FAILURE OPTIONAL, &Ports INTEGER DEFAULT { 1 } }
    busy FAILURE ::= { &code 20, &Why BOOLEAN }
    gone FAILURE ::= { &code 21, &Why NULL }
    start REQUEST ::= { &code local : 3, &Argument BOOLEAN, &Failures { busy | gone }, &Ports { 4..6 } }
    stop REQUEST ::= { &code global : { 2 999 1 }, &Argument NULL, &Failures { gone } }
    idle REQUEST ::= { &code local : 5 }
    Requests REQUEST ::= { start | stop | idle }
    Call ::= SEQUENCE { code REQUEST.&code ({Requests}), argument REQUEST.&Argument ({Requests}{@code}) OPTIONAL }
    Port ::= SEQUENCE { code REQUEST.&code ({Requests}), port REQUEST.&Ports ({Requests}{@code}) }
    T ::= SEQUENCE { code REQUEST.&code ({Requests}), failure REQUEST.&Failures.&code ({Requests}{@code}),
                     why REQUEST.&Failures.&Why ({Requests}{@code, @failure}) }";

#[test]
fn a_key_may_be_a_choice() {
    let lab = Lab::types(REQUESTS);
    assert_eq!(lab.values("VALUE Call").len(), 3 + 2 + 1);
    assert_eq!(lab.values("VALUE Call (global PRESENT) (argument ABSENT)"), ["{ code global : { 2 999 1 } }"]);
    assert_eq!(lab.values("VALUE Call (local PRESENT) (local 5)"), ["{ code local : 5 }"]);
    assert!(lab.error("VALUE Call (code local : 3..4)").message.contains("permits only local : 3 | global"));
}

#[test]
fn fields_are_reached_through_other_objects() {
    let lab = Lab::types(REQUESTS);
    assert_eq!(
        lab.values("VALUE T"),
        [
            "{ code local : 3, failure 20, why FALSE }",
            "{ code local : 3, failure 20, why TRUE }",
            "{ code local : 3, failure 21, why NULL }",
            "{ code global : { 2 999 1 }, failure 21, why NULL }"
        ]
    );
    assert!(violation(&lab, "{ code global : { 2 999 1 }, failure 20, why BOOLEAN : TRUE }").is_some());
}

#[test]
fn a_field_may_hold_a_set_of_values() {
    let lab = Lab::types(REQUESTS);
    assert_eq!(lab.count("VALUE Port"), "5");
    assert_eq!(lab.values("VALUE Port (port 5)"), ["{ code local : 3, port 5 }"]);
}

#[test]
fn a_row_is_chosen_and_reached_by_its_name() {
    let lab = Lab::types(REQUESTS);
    assert_eq!(
        lab.values("VALUE Call (start PRESENT) (start TRUE)"),
        ["{ code local : 3 }", "{ code local : 3, argument TRUE }"]
    );
    assert_eq!(lab.count("VALUE Call (start ABSENT)"), "3");
    assert_eq!(lab.count("VALUE Call (argument ABSENT)"), "3");
}

#[test]
fn a_clause_that_breaks_a_relation_is_an_error() {
    let lab = alarms(
        "T ::= SEQUENCE { unit ALARM.&unit ({Alarms}), level ALARM.&level ({Alarms}{@unit}) }
         Outer ::= SEQUENCE { alarm T OPTIONAL }",
    );
    for ty in ["T", "Outer"] {
        assert_eq!(
            lab.error(&format!("VALUE {ty} (unit 2) (level low)")).message,
            "this clause breaks a relation: where `unit` is 2, the object set permits only high"
        );
    }
    assert!(lab.error("VALUE Outer (alarm { unit 2, level low })").message.contains("does not allow low"));
    assert_eq!(lab.values("VALUE T (level low)"), ["{ unit 1, level low }", "{ unit 3, level low }"]);
    assert_eq!(lab.values("SET held (unit 2) (level low) EXPECT ERROR ANY"), ["{ unit 2, level low }"]);
}

#[test]
fn a_row_is_made_up_only_where_an_empty_set_would_cost_a_whole_message() {
    let lab = Lab::types(
        "OWN ::= CLASS { &id INTEGER (5..9), &Value }  Own OWN ::= { ... }
         Field ::= SEQUENCE { id OWN.&id ({Own}), value OWN.&Value ({Own}{@id}) }
         Private ::= SEQUENCE { fields SEQUENCE SIZE (1..9) OF Field, more Field OPTIONAL }
         JOB ::= CLASS { &code INTEGER UNIQUE, &Body }
         Jobs JOB ::= { { &code 1, &Body CHOICE { none NULL, later Field } } | { &code 2, &Body Private } }
         T ::= SEQUENCE { code JOB.&code ({Jobs}), body JOB.&Body ({Jobs}{@code}) }",
    );
    let private = "{ fields { { id 5, value NULL : NULL } } }";
    assert_eq!(lab.values_as_made("VALUE Private"), [private]);
    assert_eq!(
        lab.values_as_made("VALUE T"),
        ["{ code 1, body none : NULL }".to_owned(), format!("{{ code 2, body M.Private : {private} }}")]
    );
    let given = lab.values_as_made("VALUE Private (fields.id 7) (fields.value BOOLEAN : TRUE)");
    assert_eq!(given, ["{ fields { { id 7, value BOOLEAN : TRUE } } }"]);
}

#[test]
fn no_setting_thins_a_set_of_codes() {
    let rows = (0..6).map(|code| format!("{{ &code {code} }}")).collect::<Vec<_>>().join(" | ");
    let lab = Lab::types(&format!(
        "JOB ::= CLASS {{ &code INTEGER (0..255) UNIQUE }}  Jobs JOB ::= {{ {rows}, ... }}  Job ::= JOB.&code ({{Jobs}})
         Listed ::= INTEGER (0 | 1 | 2 | 3 | 4 | 5)  Named ::= INTEGER {{ a(0), b(1), c(2), d(3), e(4), f(5) }} (0..5)
         Amount ::= INTEGER {{ none(0) }} (0..5)"
    ));
    for line in ["Job", "Job (0..5)", "Listed", "Named"] {
        assert_eq!(lab.count(&format!("VALUES EDGES VALUE {line}")), "6", "{line}");
    }
    assert_eq!(lab.count("VALUES EDGES VALUE Amount"), "4");
}

fn lab_with_contents_in_a_row() -> Lab {
    Lab::types(
        "Inner ::= SEQUENCE { a INTEGER (0..2) }
         IE ::= CLASS { &id INTEGER (0..255) UNIQUE, &weight ENUMERATED { drop, skip, ... }, &Value }
         Set IE ::= { { &id 1, &weight drop, &Value OCTET STRING (CONTAINING Inner) }, ... }
         T ::= SEQUENCE { id IE.&id ({Set}), weight IE.&weight ({Set}{@id}), value IE.&Value ({Set}{@id}) }",
    )
}

/// The octets of each case in aligned PER, after what is wrong with it.
fn in_per(lab: &Lab, line: &str) -> Vec<String> {
    lab.expanded(&format!("ENCODING aper {line}"), |_, suite| {
        let describe = |step: specline_case::Step| {
            let (ty, value) = step.form.syntax.zip(step.value).unwrap();
            let octets = specline_asn1::Encoding::AlignedPer.encode(&lab.0.schema, ty, &value).unwrap();
            format!("{} {}", step.invalid.unwrap_or_default(), hex::encode(octets))
        };
        suite.cases(0u8.into()..suite.count()).flat_map(|case| case.steps).map(describe).collect()
    })
}

#[test]
fn an_invalid_message_has_one_thing_wrong_and_no_ber_inside() {
    assert_eq!(
        in_per(&lab_with_contents_in_a_row(), "VALUES INVALID VALUE T (a 2)"),
        [
            "weight is skip, which its row does not have 0140020180",
            "value is empty, and so holds no Inner 01000100",
            "value.a is 3, outside 0..2 01000201c0",
        ]
    );
}

#[test]
fn a_row_that_the_set_lacks_can_hold_octets_that_are_not_ber() {
    let lab = lab_with_contents_in_a_row();
    let line = "VALUE T (id 7) (weight drop) (value ENCODED RAW 'ABCD'H)";
    assert_eq!(in_per(&lab, line), [" 070002abcd"]);
    assert_eq!(
        lab.values_as_made(&format!("ENCODING oer {line}")),
        ["{ id 7, weight drop, value ENCODED RAW 'ABCD'H }"]
    );
    assert!(lab.error(line).message.contains("not BER"));
    assert!(lab.error(&format!("ENCODING aper {}", line.replace(" RAW", ""))).to_string().contains("`ENCODED RAW`"));
}
