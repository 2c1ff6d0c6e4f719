//! Strings that hold another value, and extension additions, from the plan to the simulator.

use crate::harness::Lab;

const RADIO: &str = r#"
Radio DEFINITIONS AUTOMATIC TAGS ::= BEGIN
Number ::= INTEGER (1..9)
Cell ::= SEQUENCE { band INTEGER (1..2), barred BOOLEAN DEFAULT FALSE }
Profile ::= OCTET STRING (CONTAINING Cell)
Signed ::= BIT STRING (CONTAINING Cell ENCODED BY { 2 1 2 1 })
Tuning ::= SEQUENCE { step INTEGER, ..., [[ fine INTEGER (1) ]] }
END
radio MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY radioPackage PACKAGE
        ATTRIBUTES radioId GET, profile GET-REPLACE, signed GET-REPLACE, tuning GET-REPLACE;;;
REGISTERED AS { 2 999 8 3 1 };
radioId ATTRIBUTE WITH ATTRIBUTE SYNTAX Radio.Number; REGISTERED AS { 2 999 8 7 1 };
profile ATTRIBUTE WITH ATTRIBUTE SYNTAX Radio.Profile; REGISTERED AS { 2 999 8 7 2 };
signed ATTRIBUTE WITH ATTRIBUTE SYNTAX Radio.Signed; REGISTERED AS { 2 999 8 7 3 };
tuning ATTRIBUTE WITH ATTRIBUTE SYNTAX Radio.Tuning; REGISTERED AS { 2 999 8 7 4 };"#;

fn lab_with(lines: &str) -> Lab {
    Lab::with_files(&[("radio.gdmo", RADIO), ("p.plan", &format!("USE \"radio.gdmo\"\n{lines}"))])
}

#[test]
fn a_run_checks_the_value_inside() {
    let lab = lab_with(
        "TEST parts SET profile EXPECT VALUE (band 1..2)
         TEST reply SETUP SET profile ({ band 2 })  g: GET profile  SET signed (band g.REPLY.band) EXPECT VALUE (band 2)
         TEST wrong VALUES INVALID SET profile",
    );
    lab.specline("run p.plan --out sound").ends(0, "10 passed");
    lab.with_faults("run p.plan --out lenient", &["accept SET profile"]).ends(1, "6 passed, 4 failed");
    lab.with_faults("run p.plan --out deaf", &["ignore SET signed"]).ends(1, "8 passed, 2 failed");
    lab.write("p.plan", "USE \"radio.gdmo\"\nSET profile (band 1) EXPECT VALUE (band 2)");
    lab.specline("run p.plan --out unmet").ends(1, "actual:   CONTAINING { band 1 }");
}

#[test]
fn the_cases_of_release_0_1_keep_their_ids() {
    let lab = lab_with(
        "TEST digits SET profile ('3003800102'H | '30808001010000'H | '3006800101810100'H)
         TEST tuning SET tuning
         TEST wrong VALUES INVALID SET tuning",
    );
    let script = lab.specline("expand p.plan --print trig").success();
    let ids = "ae1af48587e593fd e707303dacc20113 939238b9029d4528 e35b3917aa525d65 c275ffb0bc438181 088f9d331dce669a \
               87f23a4ae76309f9 b8cc5bb7b0f5518b";
    assert!(ids.split(' ').all(|id| script.contains(&format!("CASE {id}\n"))), "{script}");
    lab.specline("run p.plan").ends(0, "10 passed");
}

#[test]
fn stored_files_open_whatever_their_contents() {
    let lab = lab_with("USE \"desk.inventory\"\nGET profile");
    lab.write("desk.inventory", "INVENTORY 2\n\nOBJECT radio /radioId=1\n    profile '3003800109'H\n    signed '0'B\n");
    lab.specline("run p.plan").ends(1, "band: 9 is outside the constraint");
    lab.write("old.trig", "USE \"radio.gdmo\"\nTEST t\nCASE\n    SET signed ON radio ('0'B)\n");
    lab.specline("check old.trig").success();
}

#[test]
fn show_and_decode_look_inside() {
    let lab = lab_with("SET profile");
    assert!(lab.specline("show p.plan").success().contains("OCTET STRING CONTAINING SEQUENCE  [4]"));
    assert!(lab.specline("show --use radio.gdmo Profile").success().contains("contents  Cell = SEQUENCE"));
    assert_eq!(
        lab.specline("decode --use radio.gdmo Profile 04053003800102").success().trim(),
        "CONTAINING { band 2 }"
    );
    lab.specline("decode --use radio.gdmo Profile 0401FF").ends(2, "is not the BER of a Cell");
}

#[test]
fn an_export_refuses_a_template_that_it_cannot_write() {
    lab_with("SET signed EXPECT VALUE (band 1..2)")
        .specline("export p.plan --to ttcn3 --out out")
        .ends(2, "can look only into contents that are BER in an OCTET STRING");
}
