//! A list of information elements is a record.

use std::io::Cursor;
use std::path::Path;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_asn1::{Strictness, Value};
use specline_case::notation::clauses;
use specline_case::script::Script;
use specline_case::{LineScope, Past, Pattern};
use specline_source::parse::whole;
use specline_source::{Dialect, Phrase, SourceFile};

use crate::support::Lab;

fn lab() -> Lab {
    Lab::holding(
        "Setup",
        "Need ::= ENUMERATED { optional, conditional, mandatory }
        ITEM ::= CLASS { &id INTEGER (0..65535) UNIQUE, &urgent BOOLEAN DEFAULT FALSE, &Content, &need Need }
        Item {ITEM : Set} ::= SEQUENCE {
            id ITEM.&id ({Set}), urgent ITEM.&urgent ({Set}{@id}), content ITEM.&Content ({Set}{@id}) }
        Items {ITEM : Set} ::= SEQUENCE (SIZE (0..65535)) OF Item {{Set}}
        SingleItem {ITEM : Set} ::= Item {{Set}}
        id-Cell INTEGER ::= 30  id-label INTEGER ::= 10  id-Port INTEGER ::= 20  id-Spare INTEGER ::= 40
        Cell ::= SEQUENCE { sector INTEGER (1..2) }
        SetupItems ITEM ::= {
            { &id id-Cell, &urgent TRUE, &Content Cell, &need mandatory } |
            { &id id-label, &Content IA5String, &need optional } |
            { &id id-Port, &Content INTEGER (7), &need mandatory } |
            { &id id-Spare, &Content NULL, &need conditional }, ... }
        Setup ::= SEQUENCE { items Items {{SetupItems}} }
        Extras ITEM ::= { { &id id-label, &Content NULL, &need optional } | { &id id-Spare, &Content NULL, &need optional } }
        Extra ::= SEQUENCE { items SEQUENCE (SIZE (1..9)) OF Item {{Extras}} }
        Ports ::= SEQUENCE { items SEQUENCE (SIZE (1..9)) OF SingleItem {{ { &id id-Port, &Content NULL, &need mandatory } }} }",
    )
}

/// The identifiers in each case, with what makes the case invalid. Cases that agree in both count once.
fn identifiers(lab: &Lab, plan: &str) -> Vec<String> {
    lab.expanded(plan, |_, suite| {
        let describe = |line: &serde_json::Value| {
            let step = &line["steps"][0];
            let identifiers = step["value"]["items"].as_array().into_iter().flatten().map(|item| &item["id"]).join(" ");
            step["invalid"].as_str().map_or(identifiers.clone(), |why| format!("{identifiers}: {why}"))
        };
        lab.check_printing(suite).iter().map(describe).unique().collect()
    })
}

#[test]
fn mandatory_elements_are_there_once_and_all_are_in_order() {
    let lab = lab();
    assert_eq!(identifiers(&lab, "VALUE Setup"), ["30 20", "30 20 40", "30 10 20", "30 10 20 40"]);
    assert_eq!(lab.count("VALUE Setup"), "8");
    assert_eq!(identifiers(&lab, "OTHERS ABSENT VALUE Setup"), ["30 20"]);
    assert_eq!(identifiers(&lab, "VALUE Extra"), ["40", "10", "10 40"]);
}

#[test]
fn an_element_is_addressed_by_its_name() {
    let lab = lab();
    let only = "{ items { { id 30, urgent TRUE, content M.Cell : { sector 2 } }, \
                { id 10, urgent FALSE, content IA5String : \"x\" }, { id 20, urgent FALSE, content 7 } } }";
    for clauses in [
        "(Cell.sector 2) (label PRESENT) (label \"x\")",
        "(cell { sector 2 }) (id-label PRESENT) (items.id-label \"x\")",
        "(content.sector 2) (label PRESENT) (content \"y\") (label \"x\")",
        "(label \"x\") WHERE Cell.sector = 2 AND label PRESENT",
    ] {
        assert_eq!(lab.values(&format!("VALUE Setup (Spare ABSENT) {clauses}")), [only], "{clauses}");
    }
    assert_eq!(identifiers(&lab, "OTHERS ABSENT VALUE Setup (label \"x\")"), ["30 20", "30 10 20"]);
    assert!(lab.error("VALUE Setup (lable PRESENT)").to_string().contains("label"));
    assert_eq!(
        lab.values("s: VALUE Setup (sector 2) (items SIZE 2) VALUE Cell (s.Cell)")[0].split("; ").last(),
        Some("{ sector 2 }")
    );
}

#[test]
fn sizes_and_identifiers_choose_among_the_optional_elements() {
    let lab = lab();
    assert_eq!(identifiers(&lab, "VALUE Setup (items SIZE 3)"), ["30 20 40", "30 10 20"]);
    assert_eq!(identifiers(&lab, "VALUE Setup (items SIZE 2 | 4)"), ["30 20", "30 10 20 40"]);
    assert_eq!(identifiers(&lab, "VALUE Setup (id 20 | 30 | 40)"), ["30 20", "30 20 40"]);
    assert!(lab.error("VALUE Setup (items SIZE 1)").message.contains("it holds 2..4 information elements"));
}

#[test]
fn only_a_line_that_expects_an_error_may_break_the_rules() {
    let lab = lab();
    for clause in ["Port ABSENT", "id 30", "items { { id 30, urgent TRUE, content { sector 1 } } }"] {
        let message = lab.error(&format!("VALUE Setup ({clause})")).message.clone();
        assert!(message.contains("`id-Port`") && message.contains("mandatory element"), "{message}");
    }
    assert_eq!(identifiers(&lab, "OTHERS ABSENT SET held (Port ABSENT) EXPECT ERROR ANY"), ["30"]);
    assert_eq!(identifiers(&lab, "SET held (items SIZE 2) (id 20) EXPECT ERROR ANY"), ["20 20"]);
}

#[test]
fn a_list_of_single_containers_may_repeat_its_element() {
    assert_eq!(identifiers(&lab(), "VALUE Ports (items SIZE 3)"), ["20 20 20"]);
}

#[test]
fn invalid_values_omit_repeat_and_reorder_elements() {
    let found = identifiers(&lab(), "VALUES INVALID VALUE Setup (Spare ABSENT)");
    assert_eq!(
        found.iter().filter(|case| case.contains(": items ") && case.contains("id-")).collect_vec(),
        [
            "20: items lacks id-Cell",
            "30 30 20: items has id-Cell twice",
            "30: items lacks id-Port",
            "30 20 20: items has id-Port twice",
            "20 30: items has id-Port before id-Cell",
            "30 10 10 20: items has id-label twice",
            "10 30 20: items has id-label before id-Cell",
            "30 20 10: items has id-Port before id-label",
        ]
    );
}

#[test]
fn a_received_list_is_held_to_the_rules_but_a_stored_script_is_not() {
    let lab = lab();
    let port = "{ id 20, urgent FALSE, content 7 }";
    let cell = "{ id 30, urgent TRUE, content { sector 1 } }";
    let later = "{ id 99, urgent TRUE, content ENCODED '0500'H }";
    let verdict = |elements: &[&str]| {
        let script = format!("TEST t\nCASE\nVALUE Setup ({{ items {{ {} }} }})\n", elements.join(", "));
        let mut cases = Script::new(Path::new("p.trig"), Cursor::new(script)).unwrap().cases(&lab.0);
        let step = &cases.next().unwrap().unwrap_or_else(|problem| panic!("{problem}")).steps[0];
        step.form.conform(&lab.0, step.value.as_ref().unwrap(), Strictness::Received).map_err(|wrong| wrong.message)
    };
    assert_eq!(verdict(&[later, cell, later, port]), Ok(()));
    assert_eq!(verdict(&[cell]).unwrap_err(), "the mandatory element `id-Port` is missing");
    assert_eq!(verdict(&[cell, port, port]).unwrap_err(), "the element `id-Port` appears twice");
    assert_eq!(verdict(&[port, cell]).unwrap_err(), "the element `id-Cell` must come before `id-Port`");
}

#[test]
fn an_expectation_may_be_about_several_elements() {
    let lab = lab();
    let model = &lab.0;
    let plan = "VALUE Setup (sector 2) (label PRESENT) (label \"x\") (Spare ABSENT)";
    let step = lab.expanded(plan, |_, suite| suite.cases(BigUint::ZERO..suite.count()).next().unwrap().steps.remove(0));
    let ty = step.form.syntax.unwrap();
    let value: Value = step.value.unwrap();
    let test = |text: &str| {
        let clauses = whole(&Phrase::lex(&SourceFile::new("", text), Dialect::Plan), clauses).unwrap();
        let pattern = Pattern::new(LineScope { model, earlier: &[] }, ty, "", &clauses).unwrap();
        pattern.test(Past::empty(model), ty, &value).map_err(|mismatch| mismatch.to_string())
    };
    assert_eq!(test("(Cell.sector 2) (label \"x\") (Spare ABSENT)"), Ok(()));
    assert_eq!(test("(id 10) (urgent FALSE)"), Ok(()));
    assert_eq!(test("(Cell.sector 2) (label \"y\")").unwrap_err(), "expected (label \"y\"), found \"x\"");
    for wrong in ["(id 10) (urgent TRUE)", "(label ABSENT) (sector 2)", "(Spare PRESENT) (sector 2)"] {
        assert!(test(wrong).is_err(), "{wrong}");
    }
}
