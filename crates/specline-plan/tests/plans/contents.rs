//! Strings that hold another value, in plans.

use specline_plan::Format;

use crate::support::{Lab, printed};

fn lab() -> Lab {
    Lab::types(
        "Cell ::= SEQUENCE { band INTEGER (1..2), barred BOOLEAN OPTIONAL }
         Report ::= SEQUENCE { cell OCTET STRING (CONTAINING Cell) }
         InBits ::= [APPLICATION 3] EXPLICIT BIT STRING (CONTAINING Cell)
         Signed ::= OCTET STRING (CONTAINING Cell ENCODED BY { 2 1 2 1 })
         Foreign ::= OCTET STRING (CONTAINING Cell ENCODED BY { 2 999 })
         Short ::= OCTET STRING (SIZE (1..5)) (CONTAINING Cell)
         Roomy ::= OCTET STRING (SIZE (1..200)) (CONTAINING SEQUENCE { a INTEGER (0..99999), b INTEGER (0..99999) })
         Tight ::= OCTET STRING (SIZE (1..9)) (CONTAINING SEQUENCE { a INTEGER (0..99999), b INTEGER (0..99999) })
         Preset ::= SEQUENCE { count OCTET STRING (CONTAINING INTEGER (1..2)) DEFAULT CONTAINING 2 }
         Chain ::= SEQUENCE { next OCTET STRING (CONTAINING Chain) OPTIONAL }
         Cells ::= OCTET STRING (CONTAINING SEQUENCE OF BOOLEAN)
         Envelope ::= SEQUENCE { payload OCTET STRING }
         Letter ::= Envelope (WITH COMPONENTS { payload (CONTAINING BOOLEAN) })
         FIELD ::= CLASS { &id INTEGER UNIQUE, &Type }
         Fields FIELD ::= { { &id 1, &Type NULL } | { &id 2, &Type BOOLEAN } }
         Field ::= SEQUENCE { id FIELD.&id ({Fields}), body OCTET STRING (CONTAINING FIELD.&Type ({Fields}{@id})) }",
    )
}

fn ber(lab: &Lab, plan: &str) -> Vec<String> {
    let lines = lab.expanded(plan, |_, suite| lab.check_printing(suite));
    lines.iter().map(|line| line["steps"][0]["ber"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_value_inside_is_unfolded() {
    let lab = lab();
    assert_eq!(lab.values("VALUE Report").len(), 6);
    assert_eq!(ber(&lab, "VALUE Report (band 2) (barred ABSENT)"), ["300780053003800102"]);
    assert_eq!(ber(&lab, "VALUE InBits (band 2) (barred ABSENT)"), ["63080306003003800102"]);
    assert_eq!(ber(&lab, "VALUE Signed (band 2) (barred ABSENT)"), ["04053003800102"]);
    assert_eq!(lab.values("VALUE Preset"), ["{ count CONTAINING 1 }", "{ }"]);
    assert_eq!(lab.values("VALUE Chain"), ["{ }", "{ next CONTAINING { } }"]);
    assert_eq!(lab.values("VALUE Cells (SIZE 2)").len(), 4);
    assert_eq!(lab.values("VALUE Letter"), ["{ payload CONTAINING FALSE }", "{ payload CONTAINING TRUE }"]);
    assert_eq!(ber(&lab, "VALUE Field"), ["300780010181020500", "30088001028103010100", "300880010281030101ff"]);
}

#[test]
fn a_clause_gives_the_string_or_the_value_inside() {
    let lab = lab();
    for clause in ["(cell CONTAINING { band 2 })", "(cell { band 2 })", "(cell '3003800102'H)"] {
        assert_eq!(lab.values(&format!("VALUE Report {clause}")), ["{ cell CONTAINING { band 2 } }"]);
    }
    assert!(lab.error("VALUE Report (cell '00'H)").message.contains("is not the BER of a Cell"));
    assert!(lab.error("VALUE Report (cell CONTAINING { band 3 })").message.contains("outside the constraint"));
    assert!(lab.error("VALUE Report (cell SIZE 5)").message.contains("decides its size"));
}

#[test]
fn conditions_and_references_reach_inside() {
    let lab = lab();
    assert_eq!(lab.count("VALUE Report WHERE cell.band = 2"), "3");
    assert_eq!(lab.count("VALUE Report WHERE cell = CONTAINING { band 1 }"), "1");
    assert_eq!(lab.values("VALUE Preset WHERE count < 2"), ["{ count CONTAINING 1 }"]);
    assert_eq!(lab.count("a: VALUE Report\nVALUE Report WHERE cell /= a.cell"), "30");
    let copied =
        lab.values("a: VALUE Report (cell { band 2 })\nVALUE Cell (band a.band) (barred ABSENT)\nVALUE Short (a.cell)");
    assert_eq!(copied, ["{ cell CONTAINING { band 2 } }; { band 2 }; CONTAINING { band 2 }"]);
    assert!(lab.error("a: VALUE Report\nVALUE Short (a.cell)").message.contains("has a size that is not permitted"));
}

#[test]
fn a_size_is_kept_in_the_encoding_of_the_test() {
    let lab = lab();
    assert_eq!(lab.values("VALUE Short"), ["CONTAINING { band 1 }", "CONTAINING { band 2 }"]);
    assert_eq!(lab.count("ENCODING uper VALUE Short"), "6");
    assert_eq!(lab.count("VALUE Report (cell LIMITS SIZE 8..9)"), "4");
    assert_eq!(lab.count("VALUE Roomy"), "10000000000");
    assert_eq!(lab.count("VALUES EDGES VALUE Tight"), "4");
    assert!(lab.error("VALUE Tight").message.contains("may fit the SIZE"));
    assert!(lab.error("VALUE Short (CONTAINING { band 1, barred TRUE })").message.contains("SIZE (1..5)"));
}

#[test]
fn contents_are_encoded_like_the_value_around_them_unless_rules_are_named() {
    let lab = Lab::types(
        "Plain ::= OCTET STRING (CONTAINING INTEGER (0..7))
         InBits ::= BIT STRING (CONTAINING INTEGER (0..7))
         Signed ::= OCTET STRING (CONTAINING INTEGER (0..7) ENCODED BY { 2 1 2 1 })
         Packed ::= OCTET STRING (CONTAINING INTEGER (0..7) ENCODED BY { 2 1 3 0 1 })",
    );
    for (encoding, line, expected) in [
        ("uper", "Plain (5)", "01a0"),
        ("uper", "Plain ('02810105'H)", "01a0"),
        ("uper", "InBits (5)", "03a0"),
        ("aper", "InBits (5)", "08a0"),
        ("oer", "Plain (5)", "0105"),
        ("uper", "Signed (5)", "03020105"),
        ("ber", "Packed (5)", "0401a0"),
        ("ber", "Packed ('A0'H)", "0401a0"),
    ] {
        let plan = format!("ENCODING {encoding} VALUE {line}");
        let lines = lab.expanded(&plan, |_, suite| printed(suite, Format::Jsonl, 0u8.into()..suite.count()));
        let case: serde_json::Value = serde_json::from_slice(&lines).unwrap();
        assert_eq!(case["steps"][0][encoding], expected, "{plan}");
    }
}

#[test]
fn an_instruction_for_per_stops_only_a_test_in_per() {
    let lab = Lab::types("T ::= SEQUENCE { on [PER: SIZE 8] BOOLEAN }");
    assert_eq!(lab.count("VALUE T"), "2");
    assert!(lab.error("ENCODING uper VALUE T").message.contains("encoding instruction for PER"));
}

#[test]
fn opaque_contents_need_a_clause() {
    let lab = lab();
    assert!(lab.error("VALUE Foreign").message.contains("needs a clause"));
    assert_eq!(lab.values("VALUE Foreign ('C0'H)"), ["'C0'H"]);
}

#[test]
fn invalid_values_are_made_inside_too() {
    let expected = [
        "{ }",
        "{ cell ''H }",
        "{ cell CONTAINING { } }",
        "{ cell CONTAINING { band 0 } }",
        "{ cell CONTAINING { band 3 } }",
    ];
    assert_eq!(lab().values("VALUES INVALID VALUE Report"), expected);
    assert!(lab().values("VALUES INVALID VALUE Field").len() > 3);
}
