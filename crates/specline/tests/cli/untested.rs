//! `coverage --model`: what no plan tests.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use crate::harness::Lab;

const MODEL: &str = r#"
shelf MANAGED OBJECT CLASS CHARACTERIZED BY shelfPackage PACKAGE ATTRIBUTES shelfId GET;;; REGISTERED AS { 2 999 1 };
slot MANAGED OBJECT CLASS CHARACTERIZED BY slotPackage PACKAGE ATTRIBUTES slotId GET;;; REGISTERED AS { 2 999 2 };
card MANAGED OBJECT CLASS
    CHARACTERIZED BY cardPackage PACKAGE ATTRIBUTES cardId GET, route GET-REPLACE, spare GET-REPLACE;;;
REGISTERED AS { 2 999 3 };
shelfId ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Id; REGISTERED AS { 2 999 4 };
slotId ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Id; REGISTERED AS { 2 999 5 };
cardId ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Id; REGISTERED AS { 2 999 6 };
route ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Route; REGISTERED AS { 2 999 7 };
spare ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Route; REGISTERED AS { 2 999 8 };
card-shelf NAME BINDING SUBORDINATE OBJECT CLASS card; NAMED BY SUPERIOR OBJECT CLASS shelf; WITH ATTRIBUTE cardId;
    DELETE; REGISTERED AS { 2 999 9 };
card-slot NAME BINDING SUBORDINATE OBJECT CLASS card; NAMED BY SUPERIOR OBJECT CLASS slot; WITH ATTRIBUTE cardId;
    DELETE; REGISTERED AS { 2 999 10 };
M DEFINITIONS AUTOMATIC TAGS ::= BEGIN
Id ::= INTEGER (1..9)
End ::= CHOICE { port INTEGER (1..1000000000000000), none NULL, name BOOLEAN }
Route ::= SEQUENCE { from End, to End }
END
"#;

fn lab_with_plan(plan: &str) -> Lab {
    Lab::with_files(&[("gdmo/card.gdmo", MODEL), ("plans/p.plan", plan)])
}

/// The items that pass a test, each as `VERB name.path`.
fn items(lab: &Lab, options: &str, is_wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
    let found: Value =
        serde_json::from_str(&lab.specline(format!("coverage --model --json {options}").trim()).success()).unwrap();
    let name = |item: &Value| {
        let name = [&item["name"], &item["path"]].into_iter().filter_map(Value::as_str).join(".");
        item["operation"].as_str().into_iter().chain([&*name]).join(" ")
    };
    found["items"].as_array().unwrap().iter().filter(|item| is_wanted(item)).map(name).collect()
}

fn tested(lab: &Lab, kind: &str) -> String {
    items(lab, "", |item| item["kind"] == kind && item["tested_by"] != serde_json::json!([])).iter().join(", ")
}

fn with_result(lab: &Lab, result: &str) -> String {
    items(lab, "--run night", |item| item["result"] == result && item["kind"] != "class").iter().join(", ")
}

#[test]
fn a_plan_of_1e30_cases_is_not_enumerated() {
    let lab =
        lab_with_plan("SET route (from.none ABSENT) WHERE to.name ABSENT AND (from.port PRESENT OR to.none ABSENT)");
    assert!(lab.specline("count plans/p.plan").success().trim().len() > 30);
    assert_eq!(tested(&lab, "alternative"), "route.from.name, route.from.port, route.to.none, route.to.port");
}

#[test]
fn the_alternatives_are_those_of_the_expanded_cases() {
    for plan in [
        "SET route (port 1..2) WHERE from.port PRESENT AND from = to",
        "COVER SAMPLE 2 SEED 5  SET route (port 1..2)",
        "COVER EACH  SET route (port 1) WHERE to.none ABSENT",
        "SET route (from none : NULL | port : 1..3) (to name : TRUE)",
        "SET route ({ from none : NULL, to port : 1 } | { from name : TRUE, to port : 2 })",
        "a: SET route (port 1) (from.name ABSENT)  SET spare (from none : NULL) (to a.from)",
        "a: SET route (port 1)  SET spare (a) WHERE a.to.port PRESENT",
    ] {
        let lab = lab_with_plan(plan);
        let script = lab.specline("expand plans/p.plan --print trig").success();
        let is_sent = |&(attribute, end, alternative): &(&str, &str, &str)| {
            let mut lines = script.lines().filter(|line| line.contains(&format!("SET {attribute} ")));
            lines.any(|line| line.contains(&format!("{end} {alternative} :")))
        };
        let all = itertools::iproduct!(["route", "spare"], ["from", "to"], ["name", "none", "port"]);
        let expected = all
            .filter(is_sent)
            .map(|(attribute, end, alternative)| format!("{attribute}.{end}.{alternative}"))
            .join(", ");
        assert!(!expected.is_empty(), "{script}");
        assert_eq!(tested(&lab, "alternative"), expected, "{plan}");
    }
}

#[test]
fn a_line_that_only_prepares_or_may_be_refused_is_no_test() {
    let lab = Lab::with_example_definitions();
    lab.write(
        "plans/p.plan",
        "TEST a  SETUP SET userLabel (\"a\")  GET multiplexerId  TEARDOWN RESET degradeThreshold
         TEST b  SET degradeThreshold (3) EXPECT ERROR ANY
         TEST c  VALUES INVALID  SET connectionChoice
         TEST d  ACTION selfTest EXPECT ANY EXPECT NO EVENT stateChange",
    );
    assert_eq!(tested(&lab, "attribute"), "GET multiplexerId");
    assert_eq!([tested(&lab, "action"), tested(&lab, "notification"), tested(&lab, "alternative")], ["", "", ""]);
    lab.specline("coverage plans --model").ends_with_all(
        0,
        &[
            "userLabel (only in SETUP or TEARDOWN)",
            "degradeThreshold (only to be refused)",
            "selfTest (only with EXPECT ANY)",
            "msiFp: the whole class",
        ],
    );
}

#[test]
fn a_name_binding_counts_only_if_no_other_is_possible() {
    assert_eq!(tested(&lab_with_plan("GET cardId"), "name-binding"), "");
    assert_eq!(
        tested(&lab_with_plan("DELETE card AT /slotId=1/cardId=1"), "name-binding"),
        "DELETE card-slot, card-slot"
    );
    let both = lab_with_plan("GET cardId AT /slotId=1..9/cardId=1 | /shelfId=1/cardId=1");
    assert_eq!(tested(&both, "name-binding"), "card-shelf, card-slot");
}

#[test]
fn an_object_may_report_its_name_binding() {
    let lab = lab_with_plan("USE \"../gdmo\", \"../rack.inventory\"  GET cardId AT /shelfId=1/cardId=1");
    lab.write("gdmo/card.gdmo", MODEL.replace("OBJECT CLASS slot;", "OBJECT CLASS shelf;"));
    let objects =
        "INVENTORY 1\nOBJECT 2.999.1 /2.999.4='020101'H\nOBJECT 2.999.3 /2.999.4='020101'H/2.999.6='020101'H\n";
    lab.write("rack.inventory", objects);
    assert_eq!(tested(&lab, "name-binding"), "");
    lab.write("rack.inventory", format!("{objects}    2.9.3.2.7.63 '060388370A'H\n"));
    assert_eq!(tested(&lab, "name-binding"), "card-slot");
}

#[test]
fn a_line_to_an_object_of_another_class_tests_nothing() {
    for (object, expected) in [("/shelfId=1/cardId=1", "GET route"), ("/shelfId=1", "")] {
        let lab = lab_with_plan(&format!("USE \"../gdmo\", \"s.inventory\" GET route AT {object}"));
        lab.write("plans/s.inventory", "INVENTORY 2\nOBJECT shelf /shelfId=1\nOBJECT card /shelfId=1/cardId=1");
        assert_eq!(tested(&lab, "attribute"), expected);
    }
}

#[test]
fn an_inventory_limits_the_classes() {
    let lab = lab_with_plan("GET cardId");
    lab.write(
        "rack.inventory",
        "INVENTORY 1\nOBJECT 2.999.1 /2.999.4='020101'H\nOBJECT 2.999.3 /2.999.4='020101'H/2.999.6='020101'H\n",
    );
    let is_class_or_binding = |item: &Value| item["kind"] == "class" || item["kind"] == "name-binding";
    let expected = "DELETE card-shelf, card, card-shelf, shelf";
    assert_eq!(items(&lab, "--inventory rack.inventory", is_class_or_binding).iter().join(", "), expected);
    lab.write("plans/p.plan", "USE \"../gdmo\", \"../rack.inventory\"  GET cardId");
    assert_eq!(items(&lab, "", is_class_or_binding).iter().join(", "), expected);
    assert_eq!(tested(&lab, "name-binding"), "card-shelf");
}

#[test]
fn a_run_credits_only_the_cases_that_it_passed() {
    let lab = Lab::with_example_definitions();
    lab.write(
        "plans/p.plan",
        "TEST good  SET connectionChoice (sN 1) (inst 1..2)
         TEST idle  RESET degradeThreshold
         TEST cut   PARALLEL { SET userLabel (\"a\") } AND { GET multiplexerId }
         TEST event SET administrativeState (locked) ON msiFp EXPECT EVENT stateChange
         TEST left-out  GET msiFpId",
    );
    let faults = ["refuse SET connectionChoice (fromTo2 PRESENT)", "ignore SET userLabel"];
    lab.with_faults("run plans --out night --test good --test idle --test cut --test event", &faults).has_status(1);
    assert_eq!(
        with_result(&lab, "passed"),
        "SET administrativeState, connectionChoice.crossConnBI.fromTo1, connectionChoice.crossConnUni, stateChange"
    );
    assert_eq!(
        with_result(&lab, "failed"),
        "SET connectionChoice, SET userLabel, connectionChoice.crossConnBI, connectionChoice.crossConnBI.fromTo2, msiFp-multiplexer"
    );
    assert_eq!(with_result(&lab, "changed-nothing"), "RESET degradeThreshold");
    assert_eq!(with_result(&lab, "not-judged"), "GET multiplexerId");
    assert_eq!(with_result(&lab, "not-run"), "GET msiFpId");

    lab.write("plans/p.plan", lab.read("plans/p.plan").replace("(locked)", "(unlocked)"));
    assert_eq!(with_result(&lab, "passed"), "");
    lab.specline("coverage --model --run night").ends(0, "of plans/p.plan, which are not credited");
}

#[test]
fn the_page_holds_names_as_text_and_replaces_only_its_own_kind() {
    let lab = lab_with_plan("GET cardId");
    lab.write("plans/a&b.plan", "GET shelfId");
    for _ in 0..2 {
        lab.specline("coverage --model --html page.html").has_status(0);
    }
    let page = lab.read("page.html");
    assert!(page.contains("a&amp;b.plan") && page.contains("route.to.none") && !page.contains("<script"), "{page}");
    lab.write("mine.html", "<!doctype html><title>Mine</title>");
    lab.specline("coverage --model --html mine.html").ends(2, "is left alone");
}
