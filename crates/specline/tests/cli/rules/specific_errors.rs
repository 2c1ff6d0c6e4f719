//! A rule that refuses with a specific error's value.

use super::json;
use crate::harness::Lab;

const MODEL: &str = r#"
pump MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY pumpPackage PACKAGE ATTRIBUTES rate DEFAULT VALUE Pump.idle GET-REPLACE tooFast;;;
REGISTERED AS { 2 999 3 1 };
rate ATTRIBUTE WITH ATTRIBUTE SYNTAX Pump.Rate; REGISTERED AS { 2 999 7 1 };
tooFast PARAMETER CONTEXT SPECIFIC-ERROR; WITH SYNTAX Pump.Excess; REGISTERED AS { 2 999 5 1 };
Pump DEFINITIONS IMPLICIT TAGS ::= BEGIN
Rate ::= INTEGER (0..5)
Excess ::= SEQUENCE { cause [0] ENUMERATED { worn(0), hot(1), dry(2) }, by [1] INTEGER (0..9), note [2] BOOLEAN }
idle Rate ::= 0
END"#;

const RULE: &str = "RULE limit ON SET rate (4..5) THEN REFUSE tooFast (cause hot) (by VALUE - 3)";

fn lab() -> Lab {
    let plan = "USE \"r.rules\"\nSET rate (3..5)";
    Lab::with_files(&[("gdmo/pump.gdmo", MODEL), ("plans/r.rules", RULE), ("plans/p.plan", plan)])
}

#[test]
fn cases_expect_the_value_and_a_run_and_an_audit_catch_another() {
    let lab = lab();
    lab.specline("expand plans/p.plan --print trig").ends(0, "(5) EXPECT ERROR tooFast (cause hot) (by 2)");
    let served = lab.simulate("plans/p.plan", &[]);
    lab.run("plans/p.plan", &served.address, &[]).ends(0, "3 passed");
    lab.specline("audit out/wire.pcap --plan plans/p.plan").ends(0, " 0 findings");

    lab.write("plans/other.rules", RULE.replace("hot", "dry"));
    lab.write("plans/other.plan", "USE \"other.rules\"\nSET rate (3)");
    let wrong = lab.simulate("plans/other.plan", &[]);
    lab.run("plans/p.plan", &wrong.address, &[]).ends_with_all(1, &["2 failed", "dry"]);
    let finding = ["is refused with tooFast ({ cause dry, by 1", "say ERROR tooFast (cause hot) (by 1)"];
    lab.specline("audit out/wire.pcap --plan plans/p.plan").ends_with_all(1, &finding);
}

#[test]
fn rehearsal_judges_the_parts_that_the_rule_gives() {
    let lab = lab();
    let cases =
        ["(by 1)", "(by 2)", "(note TRUE)"].map(|clause| format!("CASE SET rate (4) EXPECT ERROR tooFast {clause}\n"));
    lab.write("plans/s.trig", format!("USE \"r.rules\"\n{}", cases.concat()));
    let verdicts: Vec<_> =
        json(&lab, &["rehearse", "plans/s.trig"]).iter().map(|case| case["verdict"].clone()).collect();
    assert_eq!(verdicts, ["passed", "failed", "inconclusive"]);
}

#[test]
fn mutants_of_the_value_are_killed() {
    let score = &json(&lab(), &["mutate", "plans/p.plan"])[0];
    for change in ["hot becomes dry", "3 becomes 2"] {
        let mut mutants = score["mutants"].as_array().unwrap().iter();
        let mutant = mutants.find(|mutant| mutant["change"].as_str().unwrap().contains(change));
        assert_eq!(mutant.map(|mutant| &mutant["fate"]), Some(&"killed".into()), "{score}");
    }
}

#[test]
fn verify_finds_values_that_conflict_or_do_not_fit() {
    let lab = lab();
    for (rules, status, words) in [
        (format!("{RULE}\nRULE other ON SET rate (5) THEN REFUSE tooFast (cause dry)"), 1, "answer differently"),
        (format!("{RULE}\nRULE other ON SET rate (5) THEN REFUSE tooFast"), 0, "0 mistakes"),
        (RULE.replace("- 3", "- 5"), 1, "outside its type"),
        (RULE.replace("tooFast", "accessDenied"), 2, "only a specific error has a value"),
    ] {
        lab.write("plans/r.rules", rules);
        lab.specline("verify plans/p.plan").ends(status, words);
    }
}
