//! Plans are held to what GDMO says of naming, deletion, matching, packages and parameters.

use specline_asn1::Oid;
use specline_element::{AttributeValue, Inventory, InventoryObject};
use specline_gdmo::{ObjectName, Rdn, x721};
use specline_plan::Inputs;

use crate::support::Lab;

#[track_caller]
fn refused(lab: &Lab, plan: &str, words: &str) {
    let problem = lab.error(plan);
    assert!(problem.message.contains(words), "{problem}");
    lab.count(&format!("{plan} EXPECT ERROR ANY"));
}

#[test]
fn a_create_needs_a_name_unless_a_binding_names_automatically() {
    let lab = Lab::rack();
    refused(&lab, "CREATE card", "no name binding of `card` has WITH-AUTOMATIC-INSTANCE-NAMING");
    assert_eq!(lab.count("CREATE card AT /rackId=1/shelfId=1/cardId=1"), "2");
    assert_eq!(lab.count("AT /rackId=1/shelfId=1/cardId=1 CREATE card"), "2");
    assert_eq!(lab.count("CREATE port"), "1");
}

#[test]
fn half_an_extension_group_is_no_value() {
    let lab = Lab::types("T ::= SEQUENCE { id NULL, ..., [[ low NULL, high NULL ]] }");
    assert_eq!(lab.count("VALUE T ({ id NULL } | { id NULL, low NULL, high NULL })"), "2");
    let problem = lab.error("VALUE T ({ id NULL, low NULL })");
    assert!(problem.to_string().contains("`high` is missing, but `low`"), "{problem}");
}

#[test]
fn a_reference_object_needs_a_binding_that_has_one() {
    let lab = Lab::rack();
    let shelf = "/rackId=1/shelfId=1";
    refused(&lab, &format!("CREATE card AT {shelf}/cardId=2 LIKE {shelf}/cardId=1"), "WITH-REFERENCE-OBJECT");
    assert_eq!(lab.count(&format!("CREATE shelf AT /rackId=1/shelfId=2 LIKE {shelf}")), "1");
}

#[test]
fn only_a_parameter_of_that_context_is_an_error_to_expect() {
    let lab = Lab::rack();
    assert_eq!(lab.count("GET rackId ON rack EXPECT ERROR tooHot"), "1");
    let problem = lab.error("GET rackId ON rack EXPECT ERROR option");
    assert!(problem.message.contains("is not an error"), "{problem}");
}

#[test]
fn a_delete_that_the_cases_own_lines_rule_out_is_an_error() {
    let lab = Lab::rack();
    let shelf = "/rackId=1/shelfId=1";
    let card = format!("c: CREATE card (gain 1) AT {shelf}/cardId=1");
    let port = format!("p: CREATE port AT {shelf}/cardId=1/portId=1");
    let blame = format!("{shelf}/cardId=1 still contains {shelf}/cardId=1/portId=1");
    refused(&lab, &format!("{card} {port} DELETE card AT c"), &blame);
    refused(&lab, &format!("{card} {port} TEARDOWN DELETE shelf AT {shelf}"), &blame);
    refused(&lab, &format!("GET portId AT {shelf}/cardId=1/portId=1 DELETE card AT {shelf}/cardId=1"), &blame);
    for plan in [
        format!("{card} DELETE shelf AT {shelf}"),
        format!("{card} {port} DELETE port AT p DELETE shelf AT {shelf}"),
        format!("{card} {port} EXPECT ERROR ANY DELETE card AT c"),
        format!("{card} {port} ACTION tune AT c DELETE card AT c"),
        format!("{card} {port} DELETE card AT {shelf}/cardId=2"),
    ] {
        assert_eq!(lab.count(&plan), "1", "{plan}");
    }
}

#[test]
fn a_filter_makes_only_the_tests_that_matches_for_allows() {
    let lab = Lab::rack();
    let line = |filter: &str| format!("SET discriminatorConstruct ({filter}) ON discriminator");
    refused(&lab, &line("FILTER level >= 2"), "`level >= 2` needs MATCHES FOR ORDERING, and `level` has only EQUALITY");
    refused(&lab, &line("FILTER TRUE | FILTER NOT rate = 2"), "`rate` has no MATCHES FOR");
    let spelled_out = "item : equality : { attributeId globalForm : { 2 999 8 7 7 }, attributeValue Number : 2 }";
    refused(&lab, &line(spelled_out), "`rate` has no MATCHES FOR");
    assert_eq!(lab.count(&line("FILTER gain > 2 AND rate PRESENT AND eventType = stateChange")), "1");
}

#[test]
fn the_parts_of_an_event_can_be_tested_for_equality_without_matches_for() {
    let lab = Lab::of(
        "M DEFINITIONS ::= BEGIN Port ::= INTEGER  Report ::= SEQUENCE { port Port } END
         eventType ATTRIBUTE WITH ATTRIBUTE SYNTAX CMIP-1.EventTypeId; REGISTERED AS { 2 9 3 2 7 14 };
         port ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Port; REGISTERED AS { 2 999 1 };
         lost NOTIFICATION WITH INFORMATION SYNTAX M.Report AND ATTRIBUTE IDS port port; REGISTERED AS { 2 999 2 };",
    );
    assert_eq!(lab.count("SET discriminatorConstruct (FILTER eventType = lost AND port = 1) ON discriminator"), "1");
    refused(&lab, "SET discriminatorConstruct (FILTER port <= 1) ON discriminator", "ORDERING");
}

#[test]
fn values_are_valid_or_invalid_whatever_packages_the_object_has() {
    let lab = Lab::rack();
    assert_eq!(lab.values("SET gain ON card"), ["1", "2"]);
    assert_eq!(lab.values("VALUES INVALID SET gain ON card"), ["0", "10"]);
    assert_eq!(lab.values("VALUES INVALID CREATE card AT /rackId=1/shelfId=1/cardId=1"), ["{ gain 0 }"]);
    let warnings = lab.expanded("SET gain (7) ON card", |plan, _| plan.warnings());
    assert!(matches!(&warnings[..], [only] if only.message.contains("conditional packages")), "{warnings:?}");
    assert_eq!(lab.values("SET gain (7) ON card"), ["7"]);
    assert!(lab.error("SET gain (10) ON card").message.contains("10"));
}

#[test]
fn narrowed_ranges_keep_required_values() {
    let lab = Lab::rack();
    assert_eq!(lab.values("VALUES EDGES SET rate ON card"), ["1", "2", "5", "6", "8", "9"]);
    assert_eq!(lab.values("VALUES LEFT SET rate ON card"), ["1", "5"]);
    assert_eq!(lab.count("SET rate ON card"), "9");
}

#[test]
fn an_action_takes_only_parameters_of_its_context() {
    let lab = Lab::rack();
    assert_eq!(lab.count("ACTION configure (extras SIZE 1) (id option)"), "9");
    refused(&lab, "ACTION configure (extras SIZE 1) (id tooHot)", "has CONTEXT SPECIFIC-ERROR, not ACTION-INFO");
}

#[test]
fn every_passes_over_an_object_whose_packages_lack_the_access() {
    let lab = Lab::rack();
    let card = |number: u8, packages: &[u8]| InventoryObject {
        class: Oid::new([2, 999, 8, 3, 3]),
        name: ObjectName(vec![Rdn { attribute: Oid::new([2, 999, 8, 7, 3]), value: vec![2, 1, number] }]),
        attributes: vec![AttributeValue { attribute: x721::PACKAGES.oid(), value: packages.to_vec() }],
    };
    let tuning = [0x31, 7, 6, 5, 0x88, 0x37, 8, 4, 1];
    let inventory = Inventory { objects: vec![card(1, &tuning), card(2, &[0x31, 0])] };
    let inputs = Inputs { inventory: Some(&inventory), ..Inputs::default() };
    let plan = "ON card AT EVERY INSTANCE SET EVERY ATTRIBUTE EXCEPT gain | rate";
    let (skipped, count) = lab.with(plan, inputs, |plan, suite| (plan.skipped.clone(), suite.count())).unwrap();
    assert_eq!(skipped, ["p-level: its conditional package is absent at /cardId=2"]);
    assert_eq!(count, 9u8.into());
}
