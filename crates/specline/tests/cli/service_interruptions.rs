//! `draft` and `EVERY` leave out the changes that can interrupt service or management.

use crate::harness::{Lab, workspace};

/// A card with one harmless attribute, and one for each way in which an attribute is known to interrupt.
const CARD: &str = r#"
card MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY cardPackage PACKAGE ATTRIBUTES
        gain GET-REPLACE, clock GET-REPLACE, spareClock GET-REPLACE, portState GET-REPLACE, copiedState GET-REPLACE,
        j1PathTraceExpected GET-REPLACE, lineLoopback GET-REPLACE, loopbackSetting GET-REPLACE, portSettings GET-REPLACE;;;
REGISTERED AS { 2 999 7 3 1 };
gain ATTRIBUTE WITH ATTRIBUTE SYNTAX Card.Level; REGISTERED AS { 2 999 7 7 1 };
clock ATTRIBUTE WITH ATTRIBUTE SYNTAX Card.Level; REGISTERED AS { 0 0 13 3100 0 7 41 };
spareClock ATTRIBUTE DERIVED FROM clock; REGISTERED AS { 2 999 7 7 2 };
portState ATTRIBUTE DERIVED FROM "X.721":administrativeState; REGISTERED AS { 2 999 7 7 3 };
copiedState ATTRIBUTE WITH ATTRIBUTE SYNTAX Card.State; REGISTERED AS { 2 999 7 7 4 };
j1PathTraceExpected ATTRIBUTE WITH ATTRIBUTE SYNTAX Card.Level; REGISTERED AS { 2 999 7 7 5 };
lineLoopback ATTRIBUTE WITH ATTRIBUTE SYNTAX Card.Level; REGISTERED AS { 2 999 7 7 6 };
loopbackSetting ATTRIBUTE WITH ATTRIBUTE SYNTAX Card.Level; REGISTERED AS { 2 999 7 7 7 };
portSettings ATTRIBUTE WITH ATTRIBUTE SYNTAX Card.Settings; REGISTERED AS { 2 999 7 7 8 };
Card DEFINITIONS ::= BEGIN
    Settings ::= SEQUENCE { gain Level, state State }
    Level ::= INTEGER (1..2)
    State ::= ENUMERATED { locked(0), unlocked(1), shuttingDown(2) }
END
"#;

fn expanded(lab: &Lab, plan: &str) -> String {
    lab.write("plans/p.plan", plan);
    let outcome = lab.specline("expand plans/p.plan --print trig").ends(0, "CASE");
    outcome.text
}

#[test]
fn a_draft_does_not_lock_the_unit_and_says_so() {
    let lab = Lab::with_example();
    lab.specline("draft msiFp --out plans/d.plan").ends(0, "changes to administrativeState are commented");
    let draft = lab.read("plans/d.plan");
    assert!(draft.contains("locking takes the object out of service.\n-- TEST set-administrativeState"), "{draft}");
    let script = expanded(&lab, &draft);
    assert!(script.contains("GET administrativeState") && script.contains("SET t4SelectedReference"));
    assert!(!script.contains("SET administrativeState"));
}

#[test]
fn every_lists_what_it_leaves_out() {
    let lab = Lab::with_example();
    lab.write("plans/card.gdmo", CARD);
    for settings in ["", "VALUES INVALID"] {
        let said = expanded(&lab, &format!("USE \"card.gdmo\" {settings} SET EVERY ATTRIBUTE ON card"));
        let by_label = ["j1PathTraceExpected", "lineLoopback", "loopbackSetting"];
        for label in ["clock", "spareClock", "portState", "copiedState", "portSettings"].into_iter().chain(by_label) {
            assert!(said.contains(&format!("skipped p-{label}: it can interrupt service")), "{label}: {said}");
            assert!(!said.contains(&format!("SET {label}")), "{said}");
        }
        assert!(said.contains("SET gain"));
    }
    lab.run("plans/p.plan", "simulator", &[]).ends(0, "EVERY leaves out changes to clock, spareClock,");
}

#[test]
fn reading_and_naming_the_attribute_are_sent() {
    let lab = Lab::with_example();
    for (plan, line) in [
        ("GET EVERY ATTRIBUTE ON msiFp", "GET administrativeState"),
        ("SET administrativeState ON msiFp", "SET administrativeState ON msiFp (locked)"),
        ("COVER EACH SET EVERY ATTRIBUTE (administrativeState locked) ON msiFp", "SET administrativeState ON msiFp"),
        ("CREATE eventForwardingDiscriminator (destination TESTER) (administrativeState locked)", "State locked"),
    ] {
        assert!(expanded(&lab, plan).contains(line), "{plan}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn drafts_of_the_public_models_keep_traffic_and_events_flowing() {
    let (lab, models) = (Lab::with_example(), workspace("../shared/corpus/tmn"));
    let fix = workspace("tests/data/tmn.fix.gdmo");
    for (class, left_out, kept) in [
        ("sdhNE", "systemTitle", "locationName"),
        ("vc4TTPBidirectionalR1", "j1PathTraceExpected", "signalDegradeThreshold"),
        ("log", "maxLogSize", "capacityAlarmThreshold"),
    ] {
        let outcome =
            lab.specline(&["draft", class, "--use", models.to_str().unwrap(), "--fix", fix.to_str().unwrap()]);
        let note = outcome.text.lines().find(|line| line.starts_with("note: changes to")).unwrap();
        assert!(note.contains(left_out) && !note.contains(kept), "{note}");
    }
}
