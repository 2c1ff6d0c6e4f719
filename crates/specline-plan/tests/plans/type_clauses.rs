//! `(EVERY Type set)`, and the error that suggests it.

use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;
use specline_gdmo::Definitions;
use specline_plan::Format;
use specline_source::Disk;

use crate::support::{Lab, printed, workspace};

fn lab() -> Lab {
    Lab::types(
        "Kind ::= OBJECT IDENTIFIER  Level ::= INTEGER (1..9)  Tag ::= OCTET STRING
         Item ::= SEQUENCE { kind Kind, level Level }
         Signed ::= SEQUENCE { first Item, second Item, by OBJECT IDENTIFIER, with ANY }
         Known ::= SEQUENCE { open OBJECT IDENTIFIER, fixed OBJECT IDENTIFIER ({ 1 2 }), tag Tag, spare Kind OPTIONAL }",
    )
}

/// The value of a plan's only case. Unlike `Lab::values`, it allows open types whose syntax no decoder could know.
fn only_value(plan: &str) -> String {
    let lab = lab();
    let case = lab.expanded(plan, |_, suite| suite.cases(0u8.into()..suite.count()).exactly_one().ok().unwrap());
    case.steps[0].value_text(&lab.0).unwrap()
}

#[test]
fn a_selector_outranks_a_type_and_a_named_type_outranks_a_built_in_one() {
    let all = "(EVERY OBJECT IDENTIFIER { 1 1 }) (EVERY Kind { 1 2 }) (EVERY ANY BOOLEAN : TRUE) (EVERY Level 4)";
    assert_eq!(
        only_value(&format!("VALUE Signed {all} (second.kind {{ 1 3 }})")),
        "{ first { kind { 1 2 }, level 4 }, second { kind { 1 3 }, level 4 }, by { 1 1 }, with BOOLEAN : TRUE }"
    );
    assert_eq!(
        only_value(&format!("VALUE Signed {all} (EVERY Item {{ kind {{ 1 5 }}, level 5 }}) (second.level 6)")),
        "{ first { kind { 1 5 }, level 5 }, second { kind { 1 2 }, level 6 }, by { 1 1 }, with BOOLEAN : TRUE }"
    );
}

#[test]
fn it_leaves_listed_values_and_absent_components_alone() {
    assert_eq!(
        lab().values("OTHERS ABSENT VALUE Known (EVERY OBJECT IDENTIFIER { 1 1 }) (EVERY Tag SIZE 2)"),
        ["{ open { 1 1 }, fixed { 1 2 }, tag '0000'H }"]
    );
}

#[test]
fn it_gives_object_names() {
    let lab = Lab::rack();
    let values = lab.values("VALUE ObjectInstance (EVERY ObjectInstance /rackId=1..2)");
    assert_eq!(values, ["/rackId=1", "/rackId=2"]);
}

#[test]
fn mistakes_are_errors() {
    for (plan, message) in [
        ("VALUE Item (EVERY Kinds { 1 1 })", "Item holds nothing of type Kinds"),
        ("VALUE Item (EVERY Kind { 1 1 }) (EVERY Kind { 1 2 })", "values are given twice"),
        ("VALUE Item (EVERY Kind { 1 1 }) (EVERY Level 10)", "10 is outside"),
        ("VALUE Known (EVERY Kind ABSENT)", "not on a type"),
    ] {
        let error = lab().error(plan);
        assert!(error.message.contains(message), "{error}");
    }
}

/// The clauses by type that the error of a plan suggests.
fn suggested(lab: &Lab, plan: &str) -> Vec<String> {
    let error = lab.error(plan).to_string();
    error.split('`').filter(|quoted| quoted.starts_with("(EVERY ")).map(str::to_owned).collect()
}

#[test]
fn one_error_suggests_all_the_clauses_that_a_line_needs() {
    let clauses = suggested(&lab(), "VALUE Signed");
    assert_eq!(clauses.len(), 3);
    assert_eq!(lab().count(&format!("VALUE Signed {}", clauses.join(" "))), "81");
}

#[test]
#[ignore = "needs ../shared and openssl"]
fn openssl_reads_the_certificates() {
    let lab = Lab(Definitions::read(&Disk, &[workspace("../shared/corpus/asn1/x509")], &[]).resolve());
    let clauses = suggested(&lab, "COVER EACH VALUE Certificate").join(" ");
    assert!(clauses.contains("EVERY AttributeType") && clauses.contains("EVERY AttributeValue"), "{clauses}");
    assert_ne!(lab.count(&format!("COVER EACH VALUE Certificate {clauses}")), "0");

    let plan = r#"COVER EACH VALUE Certificate
        (EVERY AttributeType { 2 5 4 3 }) (EVERY AttributeValue UTF8String : "lab")
        (EVERY OBJECT IDENTIFIER { 1 3 101 112 }) (extnID { 2 5 29 14 }) (extnValue '040101'H)
        (subjectPublicKey SIZE 256)"#;
    let texts = lab.expanded(plan, |_, suite| {
        let ranks = 0..u32::try_from(suite.count()).unwrap();
        ranks.map(|rank| read_by_openssl(&printed(suite, Format::Octets, rank.into()..(rank + 1).into()))).collect_vec()
    });
    for expected in ["Subject: CN=lab", "Issuer: CN=lab", "Version: 3", "Version: 1", "Subject Key Identifier"] {
        assert!(texts.iter().any(|text| text.replace(" = ", "=").contains(expected)), "{expected}: {texts:?}");
    }
}

fn read_by_openssl(certificate: &[u8]) -> String {
    let mut command = Command::new("openssl");
    command.args(["x509", "-inform", "DER", "-noout", "-text"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut openssl = command.spawn().unwrap();
    openssl.stdin.take().unwrap().write_all(certificate).unwrap();
    let output = openssl.wait_with_output().unwrap();
    assert!(output.status.success(), "openssl refuses {}", hex::encode(certificate));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
