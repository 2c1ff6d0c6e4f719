//! `show` and `decode`, and what the command line makes of extreme definitions.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;

const UNIDIRECTIONAL: &str = "a0 10 30 06 02 01 01 02 01 01 30 06 02 01 02 02 01 01";

/// The exit status, and both streams with standard output first.
fn specline(arguments: &[&str]) -> (i32, String) {
    let lab = Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-cli/example");
    let output = Command::new(env!("CARGO_BIN_EXE_specline")).args(arguments).current_dir(lab).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_says(arguments: &[&str], status: i32, phrases: &[&str]) -> String {
    let (actual, text) = specline(arguments);
    assert!(actual == status && phrases.iter().all(|phrase| text.contains(phrase)), "status {actual}:\n{text}");
    text
}

/// Runs `work` on the path of a module with this body, and on that of a plan for its type `T0`.
fn with_module(body: &str, work: impl FnOnce(&str, &str)) {
    let folder = tempfile::tempdir().unwrap();
    let (module, plan) = (folder.path().join("m.asn"), folder.path().join("m.plan"));
    std::fs::write(&module, format!("M DEFINITIONS AUTOMATIC TAGS ::= BEGIN\n{body}\nEND")).unwrap();
    std::fs::write(&plan, "USE \"m.asn\"\nVALUE T0").unwrap();
    work(module.to_str().unwrap(), plan.to_str().unwrap());
}

fn doubling() -> String {
    (0..60).map(|n| format!("T{n} ::= SEQUENCE {{ a T{0}, b T{0} }}\n", n + 1)).join("") + "T60 ::= BOOLEAN"
}

#[test]
fn a_class_is_shown_with_all_that_it_has() {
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
    assert_says(&["show", "msiFp"], 0, &phrases);
}

#[test]
fn other_templates_and_types_are_shown() {
    assert_says(&["show", "selfTest"], 0, &["keepTraffic  [1] IMPLICIT BOOLEAN DEFAULT TRUE", "in the classes  msiFp"]);
    assert_says(&["show", "errorCounter-msiFp"], 0, &["a manager may create and delete it"]);
    assert_says(&["show", "\"X.721\":usageState"], 0, &["attribute 2.9.3.2.7.39", "busy(2)"]);
    assert_says(&["show", "Msi.fromto"], 0, &["sN  INTEGER (1..16)", "to  Termination = SEQUENCE, as above"]);
    assert_says(&["show", "CMISFilter"], 0, &["not  [11] CMISFilter = CHOICE, recursive"]);
    assert!(assert_says(&["show", "connectionChoice"], 0, &[]).starts_with("connectionChoice  attribute"));
    assert!(assert_says(&["show", "ConnectionChoice"], 0, &[]).starts_with("ConnectionChoice  CHOICE"));
}

#[test]
fn a_test_is_shown_with_its_ranges_and_counts() {
    let phrases = ["TEST msi  [504]", "crossConnBI  CHOICE  [132]", "sN  1..5  [5]"];
    assert_says(&["show", "plans/msi.plan"], 0, &phrases);
    assert_says(&["show", "msi", "--plan", "plans/msi.plan"], 0, &phrases);
    assert_says(&["show", "plans/msi.plan", "--svg"], 0, &["<svg ", ">crossConnBI<", ">132<"]);
}

#[test]
fn part_of_a_name_searches() {
    assert_says(&["show", "LOOPB"], 0, &["LoopbackRequest  type", "startLoopback    action"]);
    assert_says(&["show", "msiFq"], 2, &["did you mean `msiFp`?"]);
    assert_says(&["show", "Msi.Nothing"], 2, &["module `Msi` has no type `Nothing`"]);
    assert_says(&["show", "loopb", "--svg"], 2, &["needs a whole name"]);
}

#[test]
fn a_huge_type_is_cut_and_a_broken_one_says_why() {
    let chain = (0..5000).map(|n| format!("C{n} ::= SET {{ a C{} OPTIONAL }}\n", n + 1)).join("");
    with_module(&format!("{}\n{chain}C5000 ::= Gone", doubling()), |module, _| {
        assert_eq!(assert_says(&["show", "T0", "--use", module], 0, &["as above"]).lines().count(), 121);
        assert!(assert_says(&["show", "C0", "--use", module], 0, &["…"]).lines().count() <= 200);
        assert_says(&["show", "C4999", "--use", module], 0, &["broken: `Gone` is not defined"]);
    });
}

#[test]
fn octets_are_decoded_for_a_type_or_an_attribute() {
    let value = "crossConnUni : { from { sN 1, inst 1 }, to { sN 2, inst 1 } }\n";
    assert_eq!(specline(&["decode", "ConnectionChoice", UNIDIRECTIONAL]), (0, value.into()));
    let words = ["decode", "connectionChoice"].into_iter().chain(UNIDIRECTIONAL.split(' ')).collect_vec();
    assert_eq!(specline(&words), (0, value.into()));
    assert_says(&["decode", "ObjectInstance", "a20e310c300a06058837010701020101"], 0, &["/multiplexerId=1"]);
}

#[test]
fn decode_says_where_and_why() {
    let decode = |octets: &str, phrases: &[&str]| assert_says(&["decode", "ConnectionChoice", octets], 2, phrases);
    decode(
        &UNIDIRECTIONAL.replace("02 02 01", "02 04 01"),
        &["at octet 15: expected `inst`, found [UNIVERSAL 4]", "^^"],
    );
    decode(&UNIDIRECTIONAL.replace("01 02 02", "01 11 02"), &["sN 17", "to.sN: 17 is outside the constraint (1..16)"]);
    decode("a0 1g", &["`1g` is not hexadecimal"]);
    assert_says(&["decode", "ConectionChoice", "00"], 2, &["did you mean `ConnectionChoice`"]);
}

#[test]
fn a_plan_that_reaches_an_extreme_type_is_refused_by_name() {
    for (body, phrase) in [
        (&*doubling(), "limit"),
        ("T0 ::= SEQUENCE SIZE (4000000000) OF BOOLEAN", "limit"),
        ("T0 ::= T1  T1 ::= T0", "defined only by itself"),
        ("T0 ::= SEQUENCE { a T0 }", "no finite value"),
        (&format!("T0 ::= {}NULL", "SET OF ".repeat(100_000)), "limit of 100"),
    ] {
        with_module(body, |_, plan| drop(assert_says(&["count", plan], 2, &[phrase])));
    }
}
