//! `show`: classes, other templates, types and tests.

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
    lab.specline("show msiFp").ends_with_all(0, &phrases);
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
