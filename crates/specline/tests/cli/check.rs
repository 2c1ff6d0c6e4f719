//! `check`: what it reads, and how it counts and places problems.

use crate::harness::{Lab, closed_address};

#[test]
fn check_calls_each_file_what_it_is() {
    let lab = Lab::with_example();
    lab.write("plans/a.trig", "CASE SET degradeThreshold (5)");
    lab.write("plans/a.rules", "RULE r ON SET degradeThreshold THEN ACCEPT");
    lab.specline("check plans/a.trig plans/a.rules").ends(0, "types, 1 script, 1 rules file: 0 errors");
}

#[test]
fn check_reads_every_target_and_needs_no_secret() {
    let lab = Lab::with_example();
    lab.name_rack(&closed_address(), "password-env = 'NOT_SET'");
    lab.specline("check").ends(0, "1 plan, 1 settings file");
    lab.name_rack(&closed_address(), "allow = ['everything']");
    lab.specline("check").ends(2, "plans/lab.toml:3:");
}

#[test]
fn check_counts_and_places_every_problem() {
    let lab = Lab::with_example();
    assert!(lab.specline("check").has_status(0).stdout.ends_with("1 plan: 0 errors, 0 warnings\n"));
    lab.write("v/m.asn", "M DEFINITIONS ::= BEGIN\nA ::= SEQUENCE { a Nope }\nB ::= SET OF\nC ::= NULL\nEND");
    let report: serde_json::Value = serde_json::from_str(&lab.specline("check v --json").has_status(2).stdout).unwrap();
    assert_eq!((&report["counts"]["modules"], &report["counts"]["classes"]), (&1.into(), &0.into()));
    assert_eq!(
        (&report["problems"][0]["file"], &report["problems"][0]["line"], &report["problems"][0]["column"]),
        (&"v/m.asn".into(), &2.into(), &20.into())
    );
}

#[test]
fn check_of_a_plan_reports_only_what_the_plan_reaches() {
    let lab = Lab::with_example();
    lab.write("gdmo/msi.asn", lab.read("gdmo/msi.asn").replace("SET OF Defect", "SET OF Lost"));
    let unreached =
        lab.specline("check plans/msi.plan").ends_with_all(0, &["0 errors", "not reached from here: 1 error"]);
    assert!(!unreached.text.contains("Lost"), "{}", unreached.text);
    lab.specline("check gdmo").ends(2, "`Lost` is not defined");
    lab.specline("check").ends(2, "`Lost` is not defined");
    lab.write("plans/p.plan", "SET maskedDefects");
    lab.specline("check plans/p.plan").ends_with_all(2, &["`Lost` is not defined", ": 1 error"]);
    lab.write("plans/p.plan", "SET EVERY ATTRIBUTE ON msiFp");
    lab.specline("check plans/p.plan").ends_with_all(0, &["`Lost` is not defined", "1 warning"]);
}

#[test]
fn a_repeated_mistake_is_one_error_whose_fix_mends_every_place() {
    let module = "M DEFINITIONS ::= BEGIN root2 OBJECT IDENTIFIER ::= { 2 999 } Level ::= BOOLEAN\n";
    let other = "N DEFINITIONS ::= BEGIN Elsewhere ::= NULL END\n";
    for (line, is_in_module) in [
        ("a@ ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Level; REGISTERED AS { root @ };", false),
        ("a@ ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Levl; REGISTERED AS { root2 @ };", false),
        ("a@ ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Elsewhere; REGISTERED AS { root2 @ };", false),
        ("T@ ::= SET OF Levl", true),
        ("T@ ::= SET OF Elsewhere", true),
        ("v@ OBJECT IDENTIFIER ::= { root @ }", true),
    ] {
        let lines: String = (1..=71).map(|n| line.replace('@', &n.to_string()) + "\n").collect();
        let text =
            if is_in_module { format!("{module}{lines}END {other}") } else { format!("{module}END {lines}{other}") };
        let lab = Lab::with_files(&[("v/m.gdmo", &text)]);
        let outcome = lab.specline("check v").ends_with_all(2, &["stands in 71 places", ": 1 error"]);
        let report: serde_json::Value = serde_json::from_str(&lab.specline("check v --json").stdout).unwrap();
        let places: Vec<_> =
            report["problems"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap()).collect();
        assert_eq!(places, Vec::from_iter(2..=72), "{line}");
        let offered = outcome.text.split_once("mends them all: ").unwrap().1.lines().next().unwrap();
        lab.write("m.fix.gdmo", offered);
        lab.specline("check v --fix m.fix.gdmo").ends(0, " 0 errors");
    }
}

#[test]
fn definitions_in_text_files_are_read_and_other_files_are_named() {
    let lab = Lab::with_example();
    lab.specline("expand").has_status(0);
    for (old, new) in [("gdmo/msi.asn", "gdmo/msi.TXT"), ("gdmo/msi.gdmo", "gdmo/msi.mo")] {
        lab.copy(&lab.path(old), &format!("other/{new}"));
    }
    let counts = lab.specline("check gdmo").success();
    assert_eq!(lab.specline("check other").success(), counts);

    lab.write("gdmo/README.txt", "Release 2.\nEach ATTRIBUTE is in msi.gdmo, and \"the DEFINITIONS are in msi.asn.");
    lab.write("gdmo/de.mo", [0xDE, 0x12, 0x04, 0x95, 0, 0]);
    lab.write("gdmo/cards.doc", "card ATTRIBUTE DERIVED FROM userLabel;;");
    let names = ["gdmo/README.txt", "gdmo/de.mo", "gdmo/cards.doc"];
    assert_eq!(lab.specline("check gdmo").ends_with_all(0, &names).stdout, counts);
    lab.specline("check gdmo --json").ends_with_all(0, &names);
    lab.specline("expand --check").has_status(0);
    lab.write("plans/p.plan", "GET cardSerialNumber");
    lab.specline("run plans/p.plan").ends(2, "gdmo/cards.doc");
}
