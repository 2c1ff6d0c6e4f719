//! Named constants, and `EVERY class` as a set of names. Each must give what its written-out twin gives.

use itertools::Itertools;

use crate::harness::{EVERYTHING, Lab};

/// A link whose ends are ports, to add to the example's definitions.
const LINK: &str = r#"
link MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY linkPackage PACKAGE ATTRIBUTES linkId GET, farEnd GET-REPLACE, offset GET-REPLACE;;;
REGISTERED AS { 2 999 8 3 1 };
fastFp MANAGED OBJECT CLASS DERIVED FROM msiFp; REGISTERED AS { 2 999 8 3 2 };
linkId ATTRIBUTE WITH ATTRIBUTE SYNTAX Link.Id; REGISTERED AS { 2 999 8 7 1 };
farEnd ATTRIBUTE WITH ATTRIBUTE SYNTAX Link.End; REGISTERED AS { 2 999 8 7 2 };
offset ATTRIBUTE WITH ATTRIBUTE SYNTAX Link.Offset; REGISTERED AS { 2 999 8 7 3 };
Link DEFINITIONS IMPLICIT TAGS ::= BEGIN
IMPORTS ObjectInstance FROM CMIP-1;
Id ::= INTEGER (1..9)
End ::= CHOICE { working [0] EXPLICIT ObjectInstance, standby [1] EXPLICIT ObjectInstance }
Offset ::= CHOICE { coarse [0] INTEGER (-9..9), fine [1] INTEGER (-9..9) }
END"#;

/// Two multiplexers. The first has the units 1 and 2, and the second has unit 3, which is of a subclass.
const INVENTORY: &str = "INVENTORY 1
OBJECT 2.999.1.3.1 /2.999.1.7.1='020101'H
OBJECT 2.999.1.3.2 /2.999.1.7.1='020101'H/2.999.1.7.3='020101'H
OBJECT 2.999.1.3.2 /2.999.1.7.1='020101'H/2.999.1.7.3='020102'H
OBJECT 2.999.1.3.1 /2.999.1.7.1='020102'H
OBJECT 2.999.8.3.2 /2.999.1.7.1='020102'H/2.999.1.7.3='020103'H
";

const CONSTANTS: &str = r#"
LET unit = ne/msiFpId=1   LET ne = /multiplexerId=1
LET both = ne             -- a comment inside a value
         | /multiplexerId=2
LET root = /
LET five = 5  LET few = five..9 EXCEPT 7  LET pair = 1 | 2  LET minus = -3
LET left = { sN 1, inst 1 };
LET soak = 5 s
LET changes = FILTER eventType = stateChange OR eventType = attributeValueChange
LET here = FILTER managedObjectInstance = unit
LET units = EVERY msiFp UNDER ne
"#;

fn lab() -> Lab {
    let lab = Lab::with_example_definitions();
    lab.write("gdmo/link.gdmo", LINK);
    lab.write("plans/rack.inventory", INVENTORY);
    lab
}

/// The script of a plan, with its ids and its expectations.
#[track_caller]
fn script(lab: &Lab, plan: &str) -> String {
    lab.write("plans/p.plan", format!("USE \"rack.inventory\"\n{plan}"));
    lab.specline("expand plans/p.plan --print trig").success()
}

#[track_caller]
fn assert_twins(pairs: &[(&str, &str)]) {
    let lab = lab();
    let plan = |lines: Vec<&str>| lines.iter().enumerate().map(|(n, line)| format!("TEST t{n} {line}")).join("\n");
    let (short, long) = pairs.iter().copied().unzip();
    let short = script(&lab, &format!("{CONSTANTS}{}", plan(short)));
    assert_eq!(short, script(&lab, &plan(long)));
    assert!(short.matches("CASE").count() > pairs.len());
}

#[test]
fn a_constant_gives_the_cases_of_its_text() {
    assert_twins(&[
        ("AT unit SET degradeThreshold (few)", "AT /multiplexerId=1/msiFpId=1 SET degradeThreshold (5..9 EXCEPT 7)"),
        ("GET degradeThreshold AT ne/msiFpId=pair", "GET degradeThreshold AT /multiplexerId=1/msiFpId=1|2"),
        ("GET userLabel AT root/multiplexerId=five", "GET userLabel AT /multiplexerId=5"),
        (
            "SET connectionChoice (crossConnUni : { from left, to { sN five, inst 1 } })",
            "SET connectionChoice (crossConnUni : { from { sN 1, inst 1 }, to { sN 5, inst 1 } })",
        ),
        (
            "SET connectionChoice (inst 1) (sN 1..five) WHERE from.sN IN pair AND to.sN = five + -minus - 4",
            "SET connectionChoice (inst 1) (sN 1..5) WHERE from.sN IN (1 | 2) AND to.sN = 4",
        ),
        (
            "WAIT soak ON msiFp EXPECT OBJECT AT unit (degradeThreshold few) WITHIN soak",
            "WAIT 5 s ON msiFp EXPECT OBJECT AT /multiplexerId=1/msiFpId=1 (degradeThreshold 5..9 EXCEPT 7) WITHIN 5 s",
        ),
    ]);
}

#[test]
fn a_constant_means_its_value_as_a_whole() {
    assert_twins(&[
        ("SET degradeThreshold (few EXCEPT 8)", "SET degradeThreshold (5 | 6 | 9)"),
        ("SET offset (fine : pair)", "SET offset (fine : 1 | fine : 2)"),
        (
            "GET degradeThreshold AT both/msiFpId=pair | ne/msiFpId=9",
            "GET degradeThreshold AT /multiplexerId=1/msiFpId=1|2 | /multiplexerId=2/msiFpId=1|2 | /multiplexerId=1/msiFpId=9",
        ),
        ("SET farEnd (standby : both)", "SET farEnd (standby : /multiplexerId=1 | standby : /multiplexerId=2)"),
        (
            "SET discriminatorConstruct ON eventForwardingDiscriminator (changes AND here | FILTER NOT (changes))",
            "SET discriminatorConstruct ON eventForwardingDiscriminator (FILTER (eventType = stateChange OR eventType = attributeValueChange)
                AND managedObjectInstance = /multiplexerId=1/msiFpId=1
                | FILTER NOT (eventType = stateChange OR eventType = attributeValueChange))",
        ),
    ]);
}

#[test]
fn every_gives_the_objects_of_the_inventory() {
    let (one, two, three) = ("/multiplexerId=1/msiFpId=1", "/multiplexerId=1/msiFpId=2", "/multiplexerId=2/msiFpId=3");
    let all = format!("{one} | {two} | {three}");
    assert_twins(&[
        (
            "SET farEnd (working EVERY msiFp) (working PRESENT)",
            &format!("SET farEnd (working {all}) (working PRESENT)"),
        ),
        ("SET farEnd (standby : units)", &format!("SET farEnd (standby : {one} | standby : {two})")),
        ("GET degradeThreshold AT EVERY msiFp UNDER both", &format!("GET degradeThreshold AT {all}")),
        ("GET degradeThreshold AT EVERY msiFp EXCEPT units", &format!("GET degradeThreshold AT {three}")),
        ("GET degradeThreshold AT EVERY fastFp UNDER /multiplexerId=1..2", &format!("GET degradeThreshold AT {three}")),
    ]);
    let expected = script(&lab(), "GET farEnd EXPECT VALUE (working EVERY fastFp)");
    assert!(expected.contains(&format!("EXPECT VALUE (working {three})")), "{expected}");
}

#[test]
fn a_mistake_is_shown_at_its_use_and_its_definition() {
    let lab = lab();
    for (plan, phrases) in [
        (
            "LET big = 99\n\nSET degradeThreshold  (big)",
            &["p.plan:3:24", "(big)", "`big` is defined here", "p.plan:1:11"][..],
        ),
        (
            "LET a1 = /nope=1\nLET a2 = a1/msiFpId=1\nGET userLabel AT a2",
            &["p.plan:3:18", "`a2` is def", "`a1` is def"],
        ),
        ("LET ne = /multiplexerId=1\nGET degradeThreshold AT ne/msiFpId=999", &["p.plan:2:36"]),
        ("LET a1 = a2 | 1\nLET a2 = a1\nGET userLabel", &["`a1` is defined by itself", "a1 → a2 → a1"]),
        ("LET a1 = 1\nLET a1 = 2\nGET userLabel", &["two constants are named `a1`", "p.plan:1:5"]),
        ("LET a1 = 1\na1: GET userLabel", &["`a1` is a constant", "p.plan:2:1", "p.plan:1:10"]),
        ("LET msiFp = 1\nGET userLabel", &["the model has the class `msiFp`", "msi.gdmo"]),
        ("LET sN = 1\nGET userLabel", &["the model has the component `sN`"]),
        ("LET line1 = 2\nGET userLabel", &["the model has the item `line1`"]),
        ("LET few = 5..9 EXCEPT 7\nSET degradeThreshold (7 | few)", &["cannot be a part of another set"]),
        ("LET two = 5 | 6\nSET degradeThreshold (two..9)", &["a range needs one value"]),
        ("LET a1 =\nGET userLabel", &["expected a value"]),
        ("LET a1 = 1 + 2\nGET userLabel", &["the end of the constant's value"]),
        ("GET userLabel AT EVERY multiplexer", &["the plan uses none"]),
        ("USE \"rack.inventory\" GET userLabel AT EVERY link", &["the inventory has no `link`", "`fastFp`"]),
        ("USE \"rack.inventory\" SET degradeThreshold (EVERY msiFp)", &["p.plan:1:44", "(EVERY msiFp)"]),
    ] {
        lab.write("plans/p.plan", plan);
        lab.specline("check plans/p.plan").ends_with_all(2, phrases).ends(2, ": 1 error");
    }
}

#[test]
fn an_edit_is_offered_at_its_place_in_the_file() {
    let lab = lab();
    lab.write("plans/p.plan", "LET unit = /multiplexerId=1/msiFpId=1\nAT unit GET degradeThreshol");
    let report: serde_json::Value = serde_json::from_str(&lab.specline("check plans/p.plan --json").stdout).unwrap();
    let edit = &report["problems"][0]["fixes"][0];
    assert_eq!((&edit["line"], &edit["column"], &edit["old"]), (&2.into(), &13.into(), &"degradeThreshol".into()));
}

#[test]
fn constants_that_double_are_stopped() {
    let lab = lab();
    let doubling = (1..60).map(|n| format!("LET c{n} = {{ c{0}, c{0} }}\n", n - 1)).join("");
    lab.write("plans/p.plan", format!("LET c0 = \"{}\"\n{doubling}GET userLabel", "a".repeat(1000)));
    lab.specline("count plans/p.plan").ends(2, "longer than the limit of 1 MiB");
    let chain = (0..5000).map(|n| format!("LET c{n} = c{}\n", n + 1)).join("");
    lab.write("plans/p.plan", format!("{chain}GET userLabel"));
    lab.specline("count plans/p.plan").ends(2, "more deeply than the limit");
}

#[test]
fn a_model_may_have_a_type_named_let() {
    let lab = Lab::with_files(&[
        ("m.asn", "M DEFINITIONS ::= BEGIN LET ::= BOOLEAN UNDER ::= BOOLEAN END"),
        ("p.plan", "USE \"m.asn\"\nLET\nUNDER"),
    ]);
    lab.specline("count p.plan").ends(0, "4");
}

#[test]
fn rules_use_constants_and_a_script_runs_without_those_of_the_plan() {
    let lab = Lab::with_example_definitions();
    lab.write("plans/lab.header", "LET unit = /multiplexerId=1/msiFpId=1  LET tight = 8..9");
    let rules = "LET limit = 6  OBJECT card msiFp AT unit
        RULE r ON SET degradeThreshold (tight) WHEN card.degradeThreshold <= limit THEN REFUSE accessDenied";
    lab.write("plans/r.rules", rules);
    lab.write(
        "plans/p.plan",
        "USE \"lab.header\", \"r.rules\" LET own = 7\nSET degradeThreshold (own | tight) AT unit",
    );
    lab.specline("check plans/p.plan").ends(2, "a header that it names with `USE`");
    lab.write("plans/r.rules", format!("USE \"lab.header\"\n{rules}"));
    lab.specline("expand plans/p.plan").ends(0, "3 cases");
    assert_eq!(lab.read("generated/p/p.trig").matches("EXPECT ERROR accessDenied").count(), 2);
    std::fs::remove_file(lab.path("plans/p.plan")).unwrap();
    lab.specline(&["run", "generated/p/p.trig", "--allow", EVERYTHING]).ends(0, "3 passed");
    lab.write("plans/r.rules", "USE \"lab.header\"\nVARIABLE tight BOOLEAN");
    lab.specline("check plans/r.rules").ends(2, "`tight` is a constant");
}
