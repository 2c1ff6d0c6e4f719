//! `show`: classes, other templates, types and tests.

use itertools::Itertools;

use crate::harness::Lab;

#[test]
fn a_class_is_shown_with_all_that_it_has() {
    let lab = Lab::with_example();
    let phrases = [
        "msiFp  class 2.999.1.3.2",
        "└─ top  X.721",
        "objectClass  GET;",
        "degradeThreshold  GET-REPLACE REPLACE-WITH-DEFAULT; ErrorExponent = INTEGER (3..12); default 6",
        "permitted DegradeExponent",
        "stopLoopback  takes Port; conditional",
        "stateChange  StateChangeInfo",
        "under multiplexer, by msiFpId",
        "present if the unit can loop a port back",
        "A locked unit keeps",
    ];
    assert_eq!(lab.specline("show msiFp --all").ends_with_all(0, &phrases).stderr, "");
}

#[test]
fn a_class_is_short_by_default() {
    let lab = Lab::with_example();
    let phrases = [
        "degradeThreshold  GET-REPLACE REPLACE-WITH-DEFAULT; ErrorExponent = INTEGER (3..12); default 6",
        "from top  objectClass, nameBinding",
        "conditional actions  startLoopback, stopLoopback",
        "named under  multiplexer by msiFpId",
        "--all shows everything",
    ];
    let short = lab.specline("show msiFp").ends_with_all(0, &phrases).stdout;
    assert!(short.lines().count() < 20 && !short.contains("A locked unit keeps"), "{short}");
    assert_eq!(lab.specline("show Msi.FromTo").has_status(0).stderr, "", "nothing is left out");
}

#[test]
fn a_wide_class_and_a_deep_type_fit_on_a_screen() {
    let numbers = || 0..100;
    let types = numbers().map(|n| format!("T{n} ::= SEQUENCE {{ leaf{n} INTEGER, next T{} }}", n + 1)).join("\n");
    let attribute = |n| format!("item{n} ATTRIBUTE WITH ATTRIBUTE SYNTAX W.T{n}; REGISTERED AS {{ 2 999 7 {n} }};");
    let definitions = format!(
        "W DEFINITIONS ::= BEGIN {types} T100 ::= NULL END
        wide MANAGED OBJECT CLASS CHARACTERIZED BY p PACKAGE ATTRIBUTES {};;; REGISTERED AS {{ 2 999 3 1 }}; {}",
        numbers().map(|n| format!("item{n} GET")).join(", "),
        numbers().map(attribute).join("\n"),
    );
    let lab = Lab::with_files(&[("gdmo/w.gdmo", &definitions)]);
    for (name, last) in [("wide", "item99"), ("item40", "leaf99"), ("2.999.7", "item99")] {
        let short = lab.specline(&["show", name]).ends(0, "note: --all").stdout;
        assert!(short.lines().count() <= 40 && !short.contains(last), "{short}");
        lab.specline(&["show", name, "--all"]).ends(0, last);
    }
}

#[test]
fn an_object_identifier_is_looked_up() {
    let lab = Lab::with_example();
    let by_label = lab.specline("show administrativeState").success();
    for oid in ["2.9.3.2.7.31", "{ 2 9 3 2 7 31 }", "{joint-iso-ccitt ms(9) smi(3) part2(2) attribute(7) 31}"] {
        assert_eq!(lab.specline(&["show", oid]).success(), by_label);
    }
    assert_eq!(lab.specline("show { 2 9 3 2 7 31 }").success(), by_label);
    lab.specline("show { Msi.msiClass 2 }").ends(0, "msiFp  class 2.999.1.3.2");
    lab.specline("show 2.999.1.3").ends_with_all(0, &["2.999.1.3.1  class            multiplexer", "errorCounter"]);
    lab.specline("show 2.999.1.3.5")
        .ends_with_all(2, &["2.999.1.3.4  class protectionGroup", "`show 2.999.1.3` gives 4"]);
    for slip in ["2.9.3.2.31", "2.9.2.3.7.31", "2.9.3.2.7.31.0", "2.9.3.1.7.31"] {
        lab.specline(&["show", slip]).ends(2, "2.9.3.2.7.31  attribute administrativeState");
    }
    lab.specline("show 1.3.6.1").ends(2, "nothing is registered as 1.3.6.1");
    lab.specline("show { 2 9 oops }").ends(2, "`oops`");
}

#[test]
fn other_templates_and_types_are_shown() {
    let lab = Lab::with_example();
    lab.specline("show selfTest")
        .ends_with_all(0, &["keepTraffic  [1] IMPLICIT BOOLEAN DEFAULT TRUE", "in the classes  msiFp"]);
    lab.specline("show errorCounter-msiFp").ends(0, "a manager may create and delete it");
    lab.specline(&["show", "\"X.721\":usageState"]).ends_with_all(0, &["attribute 2.9.3.2.7.39", "busy(2)"]);
    lab.specline("show Msi.fromto").ends_with_all(0, &["sN  INTEGER (1..16)", "to  Termination = SEQUENCE, as above"]);
    lab.specline("show CMISFilter").ends(0, "not  [11] CMISFilter = CHOICE, recursive");
    assert!(lab.specline("show connectionChoice").has_status(0).stdout.starts_with("connectionChoice  attribute"));
    assert!(lab.specline("show ConnectionChoice").has_status(0).stdout.starts_with("ConnectionChoice  CHOICE"));
}

#[test]
fn a_test_is_shown_with_its_ranges_and_counts() {
    let lab = Lab::with_example();
    let phrases = ["TEST msi  [504]", "crossConnBI  CHOICE  [132]", "sN  1..5  [5]"];
    lab.specline("show plans/msi.plan").ends_with_all(0, &phrases);
    lab.specline("show msi --plan plans/msi.plan").ends_with_all(0, &phrases);
    lab.specline("show plans/msi.plan --svg").ends_with_all(0, &["<svg ", ">crossConnBI<", ">132<"]);
}

#[test]
fn part_of_a_name_searches() {
    let lab = Lab::with_example();
    lab.specline("show LOOPB").ends_with_all(0, &["LoopbackRequest  type", "startLoopback    action"]);
    lab.specline("show msiFq").ends(2, "did you mean `msiFp`?");
    lab.specline("show Msi.Nothing").ends(2, "module `Msi` has no type `Nothing`");
    lab.specline("show loopb --svg").ends(2, "needs a whole name");
}
