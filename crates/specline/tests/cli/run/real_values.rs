//! REAL values are sent in binary where that is exact, and their cases keep their ids.

use crate::harness::Lab;

const AMPLIFIER: &str = r#"
Amplifier DEFINITIONS IMPLICIT TAGS ::= BEGIN
IMPORTS ObjectInstance FROM CMIP-1;
Number ::= INTEGER (1..9)
Gain ::= REAL
Band ::= SEQUENCE { low REAL, steps SET SIZE (2) OF REAL }
Feed ::= SEQUENCE { from ObjectInstance, share REAL }
END
amplifier MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY amplifierPackage PACKAGE
        ATTRIBUTES amplifierId GET, gain GET-REPLACE, band GET-REPLACE, feed GET-REPLACE;;;
REGISTERED AS { 2 999 8 3 1 };
amplifierId ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Number; REGISTERED AS { 2 999 8 7 1 };
gain ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Gain; REGISTERED AS { 2 999 8 7 2 };
band ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Band; REGISTERED AS { 2 999 8 7 3 };
feed ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Feed; REGISTERED AS { 2 999 8 7 4 };"#;

const REALS: &str = r#"USE "amplifier.gdmo"
TEST alone SET gain (0.5 | 0.1 | 3)
TEST nested SET band (low 0.25 | 0.3) (steps { 0.1, 7 })
TEST beside SET feed (from /amplifierId=1) (share 0.75)
TEST created CREATE amplifier AT /amplifierId=2 (gain 1.5) (feed ABSENT) (band ABSENT) EXPECT ANY
"#;

fn with_reals() -> Lab {
    let lab = Lab::with_example();
    lab.write("plans/amplifier.gdmo", AMPLIFIER);
    lab.write("plans/reals.plan", REALS);
    lab
}

/// The id and the `ber` of each case.
fn printed(lab: &Lab) -> Vec<(String, String)> {
    let output = lab.specline_command("expand plans/reals.plan --print jsonl").output().unwrap();
    let case = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        (case["id"].as_str().unwrap().to_owned(), case["steps"][0]["ber"].as_str().unwrap().to_owned())
    };
    String::from_utf8(output.stdout).unwrap().lines().map(case).collect()
}

#[test]
fn reals_are_printed_in_binary_and_their_cases_keep_the_ids_of_the_first_release() {
    let lab = with_reals();
    let expected = [
        ("94c4f760f7a0e04a", "090380ff01"),
        ("11535d50d8f84a31", "090603312e452d31"),
        ("e4e4e6e17d95dc78", "0903800003"),
        ("42aac0b1ebf154a7", "3014090380fe01310d0903800007090603312e452d31"),
        ("251b18ae93bf7d6c", "3017090603332e452d31310d0903800007090603312e452d31"),
        ("8e8250040bddc3c1", "3015a20e310c300a06058837080701020101090380fe03"),
        ("24e416ba1912b0fb", "310e300c80058837080702090380ff03"),
    ];
    assert_eq!(printed(&lab), expected.map(|(id, ber)| (id.to_owned(), ber.to_owned())));
    let bare = lab.specline_command("expand plans/reals.plan --print ber").output().unwrap().stdout;
    assert_eq!(hex::encode(bare), expected.map(|(_, ber)| ber).concat());
}

#[test]
fn the_wire_has_the_octets_that_are_printed() {
    let lab = with_reals();
    let served = lab.simulate("plans/reals.plan", &[]);
    lab.run("plans/reals.plan", &served.address, &["--allow", "create,invalid"]).ends(0, "7 passed");
    let wire = hex::encode(std::fs::read(lab.path("out/wire.pcap")).unwrap());
    for (id, ber) in printed(&lab) {
        // The attributes of a CREATE travel under a tag of its own.
        assert!(wire.contains(ber.strip_prefix("31").unwrap_or(&ber)), "{id}");
    }
}

#[test]
fn rules_see_a_real_that_came_in_binary() {
    let lab = with_reals();
    lab.write("plans/r.rules", "RULE r ON SET gain (0.5) THEN REFUSE accessDenied");
    lab.write("plans/p.plan", "USE \"amplifier.gdmo\", \"r.rules\"\nSET gain (0.5 | 3)");
    let served = lab.simulate("plans/p.plan", &[]);
    lab.run("plans/p.plan", &served.address, &[]).ends(0, "2 passed");
    assert!(lab.read("out/journal.jsonl").contains("accessDenied"));
}
