//! A header holds the `USE`, `FIX` and `LET` lines that several plans share.

use crate::harness::{Lab, card};

const HEADER: &str = "common/lab.header";

/// A lab whose header is in another folder than its plans. Only the FIX file permits a level of 77.
fn lab() -> Lab {
    let model = "gauge MANAGED OBJECT CLASS DERIVED FROM \"X.721\":top;
            CHARACTERIZED BY gaugePackage PACKAGE ATTRIBUTES level GET-REPLACE;;; REGISTERED AS { 2 999 3 1 };
        level ATTRIBUTE WITH ATTRIBUTE SYNTAX Gauge.Level; REGISTERED AS { 2 999 7 1 };
        Gauge DEFINITIONS ::= BEGIN Level ::= INTEGER (0..9) END";
    Lab::with_files(&[
        ("common/vendor/gauge.gdmo", model),
        ("common/gauge.fix.gdmo", "Gauge DEFINITIONS ::= BEGIN Level ::= INTEGER (0..99) END"),
        (HEADER, "USE \"vendor\"\nFIX \"gauge.fix.gdmo\"\nLET peak = 77\n"),
        ("plans/a.plan", "USE \"../common/lab.header\"\nSET level (peak)"),
        ("plans/more.header", "USE \"../common/lab.header\", \"more.header\"\nLET some = 1 | peak"),
        ("plans/b.plan", "USE \"more.header\", \"../common/lab.header\"\nSET level (some)"),
    ])
}

#[test]
fn plans_and_scripts_share_a_header() {
    let lab = lab();
    lab.specline("check").ends(0, "2 plans: 0 errors");
    lab.specline("check common/lab.header").ends(0, "1 header: 0 errors");
    lab.specline("run").ends(0, "3 passed");
    lab.write("plans/c.trig", "USE \"more.header\"\nCASE SET level (77)");
    lab.specline("run plans/c.trig").ends(0, "1 passed");
    lab.specline("decode level 02014d --use common/lab.header").ends(0, "77");
    lab.specline("run plans/more.header").ends(2, "this is a header");
}

#[test]
fn a_changed_header_makes_generated_tests_stale() {
    let lab = lab();
    lab.specline("expand").has_status(0);
    assert_eq!(lab.list("generated"), ["a", "b", "mod.rs"]);
    lab.specline("expand --check").has_status(0);
    lab.write(HEADER, lab.read(HEADER) + "LET unused = 1");
    lab.specline("expand plans/b.plan --check").ends(1, "stale");
}

#[test]
fn a_bundle_stands_without_the_header() {
    let lab = lab();
    let served = lab.simulate("plans/a.plan", &["--fault", "ignore SET level"]);
    lab.run("plans/a.plan", &served.address, &[]).ends(1, "1 failed");
    let script = lab.specline("expand plans/a.plan --print trig").success();
    let id = script.split("CASE ").nth(1).unwrap().split_whitespace().next().unwrap();
    lab.specline(&["report", "out", "--case", id, "--bundle", "ticket"]).has_status(0);
    std::fs::remove_dir_all(lab.path("common")).unwrap();
    lab.specline("run ticket/case.trig").ends(0, "1 passed");
}

#[test]
fn a_mistake_in_a_header_is_shown_there() {
    let lab = lab();
    lab.copy(&card(), "common/card.gdmo");
    for (header, phrases) in [
        ("USE \"card.gdmo\"\nSET level", ["lab.header:2:1", "a header holds only"]),
        ("USE card", ["lab.header:1:5", "a quoted text"]),
        ("\nFIX \"lost.gdmo\"", ["lab.header:2:5", "there is no"]),
        ("USE \"vendor\"\nLET peak = 77", ["a.plan:2:12", "lab.header:2:12"]),
    ] {
        lab.write(HEADER, header);
        lab.specline("check plans/a.plan").ends_with_all(2, &phrases);
    }
}
