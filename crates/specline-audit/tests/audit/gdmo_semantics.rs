//! The audit checks an agent against what GDMO says about naming, deletion, packages, matching and parameters.

use std::path::Path;
use std::sync::LazyLock;

use specline_audit::audit;
use specline_gdmo::{Definitions, Model};
use specline_source::Disk;

use crate::dialogue::{AGENT, MANAGER, apdu, associated, denied, done, invoke, result};
use crate::network::{pcap, plain};

static RACK: LazyLock<Model> = LazyLock::new(|| {
    Definitions::read(&Disk, &[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/rack.gdmo")], &[]).resolve()
});

const GET: u8 = 3;
const SET: u8 = 5;
const ACTION: u8 = 7;
const CREATE: u8 = 8;
const DELETE: u8 = 9;

const SHELF: u8 = 2;
const CARD: u8 = 3;
const PORT: u8 = 4;

const LEVEL: u8 = 5;
const GAIN: u8 = 6;
const RATE: u8 = 7;

/// Checks that requests and their answers give one finding, with these words; or none, if there are no words.
#[track_caller]
fn finds(exchanges: &[[String; 2]], words: &str) {
    let said = exchanges.iter().flat_map(|[request, answer]| [apdu(MANAGER, request), apdu(AGENT, answer)]);
    let capture = pcap(&plain(&associated(&said.collect::<Vec<_>>())));
    let mut findings = vec![];
    audit(&capture[..], &RACK, None, &mut |finding| findings.push(finding.message)).unwrap();
    assert_eq!(findings.len(), usize::from(!words.is_empty()), "{findings:#?}");
    assert!(findings.iter().all(|finding| finding.contains(words)), "{findings:#?}");
}

fn class(number: u8) -> String {
    format!("80{{88370803{number:02x}}}")
}

/// The name of the first object of a class, in the first of each class above it.
fn name(class: u8) -> String {
    let steps: Vec<_> = (1..=class).map(|level| format!("31{{30{{06{{88370807{level:02x}}} 020101}}}}")).collect();
    format!("a2{{{}}}", steps.concat())
}

fn object(number: u8) -> String {
    class(number) + &name(number)
}

fn attribute(number: u8, value: u8) -> String {
    format!("80{{88370807{number:02x}}} 0201{value:02x}")
}

fn accepted(operation: u8, argument: &str) -> [String; 2] {
    [invoke(1, operation, argument), done(1)]
}

fn set(number: u8, value: u8) -> [String; 2] {
    accepted(SET, &format!("{} ac{{30{{{}}}}}", object(CARD), attribute(number, value)))
}

/// The card says that it has these of its two conditional packages.
fn listing(packages: &[u8]) -> [String; 2] {
    let members: String = packages.iter().map(|number| format!("06{{88370804{number:02x}}}")).collect();
    let card = object(CARD);
    [invoke(1, GET, &card), result(1, GET, &format!("{card} a6{{30{{80{{5903020742}} 31{{{members}}}}}}}"))]
}

#[test]
fn a_create_keeps_to_its_name_bindings_modifiers() {
    finds(&[accepted(CREATE, &object(CARD))], "");
    finds(&[accepted(CREATE, &class(PORT))], "");
    finds(&[accepted(CREATE, &class(CARD))], "CREATE with automatic naming of card");
    finds(&[[invoke(1, CREATE, &class(CARD)), denied(1)]], "");
    let under_shelf = format!("{} a8{{{}}}", class(CARD), name(SHELF));
    finds(&[accepted(CREATE, &under_shelf)], "automatic naming");
    finds(&[accepted(CREATE, &format!("{under_shelf} a7{{30{{{}}}}}", attribute(CARD, 2)))], "");
    let copy = |class| accepted(CREATE, &format!("{} a6{{{}}}", object(class), name(class)));
    finds(&[copy(SHELF)], "");
    finds(&[copy(CARD)], "CREATE with a reference object of card");
}

#[test]
fn a_delete_keeps_to_the_rules_of_every_level() {
    let create = |class| accepted(CREATE, &object(class));
    let delete = |class| accepted(DELETE, &object(class));
    let words = "/cardId=1 is ONLY-IF-NO-CONTAINED-OBJECTS and contains";
    finds(&[create(PORT), delete(CARD)], words);
    finds(&[create(CARD), create(PORT), delete(SHELF)], words);
    finds(&[create(CARD), create(PORT), [invoke(1, DELETE, &object(SHELF)), denied(1)], delete(SHELF)], words);
    finds(&[create(CARD), delete(SHELF)], "");
    finds(&[create(CARD), create(PORT), delete(PORT), delete(SHELF)], "");
    let tune = accepted(ACTION, &format!("{} ac{{82{{8837080901}}}}", object(CARD)));
    finds(&[create(CARD), create(PORT), tune, delete(CARD)], "");
}

#[test]
fn an_object_is_held_to_the_packages_that_it_lists() {
    let tune = || accepted(ACTION, &format!("{} ac{{82{{8837080901}}}}", object(CARD)));
    finds(&[set(LEVEL, 2), set(GAIN, 7), tune()], "");
    finds(&[listing(&[1]), set(LEVEL, 2), set(GAIN, 7), tune()], "");
    finds(&[listing(&[]), set(LEVEL, 2)], "accepted a SET of level, which needs a package");
    finds(&[listing(&[2]), tune()], "accepted tune, which needs a package");
    finds(&[listing(&[2]), set(GAIN, 2), set(GAIN, 7)], "accepted 7 for gain, which a package of the object");
}

#[test]
fn what_an_add_leads_to_is_held_to_the_packages_too() {
    let add = |member: u8| {
        let (card, lanes) = (object(CARD), format!("80{{8837080712}} 31{{0201{member:02x}}}"));
        [
            invoke(1, SET, &format!("{card} ac{{30{{820101 {lanes}}}}}")),
            result(1, SET, &format!("{card} a6{{30{{{lanes}}}}}")),
        ]
    };
    finds(&[listing(&[]), add(7)], "");
    finds(&[listing(&[2]), add(2), add(7)], "accepted { 7 } for lanes, which a package of the object");
}

#[test]
fn only_a_value_that_is_not_required_may_be_called_invalid() {
    let refused = |value| {
        let [request, _] = set(RATE, value);
        [request, format!("a3{{020101 020108 30{{a6{{a0{{0a0106 {}}}}}}}}}", attribute(RATE, value))]
    };
    finds(&[refused(9)], "");
    finds(&[refused(5)], "calls 5 invalid for rate");
}

#[test]
fn an_agent_must_refuse_a_filter_that_matches_for_does_not_allow() {
    let ordered = |number| format!("{} a8{{a2{{{}}}}}", object(CARD), attribute(number, 2));
    finds(&[accepted(GET, &ordered(GAIN))], "");
    finds(&[accepted(GET, &ordered(LEVEL))], "`level <= 2` needs MATCHES FOR ORDERING");
    finds(&[[invoke(1, GET, &ordered(LEVEL)), denied(1)]], "");
    finds(&[[invoke(1, GET, &format!("{} a8{{0500}}", object(CARD))), denied(1)]], "filter does not decode");
    let construct = format!("80{{5903020304}} a7{{30{{80{{5903020738}} a8{{a2{{{}}}}}}}}}", attribute(LEVEL, 2));
    finds(&[accepted(CREATE, &construct)], "needs MATCHES FOR ORDERING");
}

#[test]
fn a_parameter_belongs_in_its_context() {
    let failure = |parameter: u8, value: u8| {
        let [request, _] = set(GAIN, 1);
        let error = format!("a5{{30{{06{{88370805{parameter:02x}}} 0201{value:02x}}}}}");
        [request, format!("a3{{020101 02010a 30{{{} {error}}}}}", class(CARD))]
    };
    finds(&[failure(1, 1)], "");
    finds(&[failure(1, 10)], "gives tooHot a value that does not conform");
    finds(&[failure(2, 1)], "`option` has CONTEXT ACTION-INFO, not SPECIFIC-ERROR");
    let configure = |parameter: u8| {
        let information = format!("a4{{30{{31{{30{{06{{88370805{parameter:02x}}} a1{{020101}}}}}}}}}}");
        [invoke(1, ACTION, &format!("{} ac{{82{{8837080902}} {information}}}", object(CARD))), denied(1)]
    };
    finds(&[configure(2)], "");
    finds(&[configure(1)], "`tooHot` has CONTEXT SPECIFIC-ERROR, not ACTION-INFO");
}
