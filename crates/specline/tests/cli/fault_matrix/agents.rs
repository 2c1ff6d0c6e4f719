//! Runs the drafts with no fault, by the command line: on the simulator, and on agents that answer differently.

use std::fs::File;
use std::net::TcpListener;
use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::Verb;
use specline_element::{AttributeValue, Inventory, InventoryObject};
use specline_gdmo::{Attribute, ObjectName, Rdn, x721};
use specline_sim::Simulator;

use super::drafts::{Drafted, Drafts};
use crate::harness::{Lab, Outcome, ServerProcess, workspace};

/// The modes of the proxy that imitate a conforming agent.
const MODES: [&str; 11] =
    ["ldn", "ldn-events", "segmented", "double", "tenths", "bare", "noroot", "placed", "kernel", "tiny", "indef"];

/// The class and naming attribute of the example's top object, for the models that lack them.
const TOP: &str = "Top DEFINITIONS ::= BEGIN TopNumber ::= INTEGER END
    topObject MANAGED OBJECT CLASS CHARACTERIZED BY topObjectPackage PACKAGE ATTRIBUTES topObjectId GET;;;
    REGISTERED AS { 2 999 1 3 1 };
    topObjectId ATTRIBUTE WITH ATTRIBUTE SYNTAX Top.TopNumber; REGISTERED AS { 2 999 1 7 1 };";

/// Every test that the drafts do not warn of passes on the built-in simulator, and every line of it shows.
pub(crate) fn check_built_in(drafts: &Drafts) {
    let lab = Lab::empty();
    let tests = drafts.tests.iter().filter(|test| !test.cannot_show && !test.is_irreversible).collect_vec();
    lab.write("all.plan", drafts.plan(tests.iter().copied()));
    assert_eq!(run(&lab, "simulator", &tests), Ok(()));
    println!("{}: {} cases of {} tests pass on the simulator", drafts.name, cases(&tests), tests.len());
}

/// The tests that are ready to run, and the actions, pass through each mode of the proxy.
///
/// The proxy knows nothing of classes, so a test that several classes have word for word goes through each mode once,
/// unless `SPECLINE_MATRIX` is `all`.
/// An object of the class `reporter` is also made to send an event, since some modes change only those.
pub(crate) fn check_proxied(drafts: &Drafts, reporter: Option<&str>) {
    let model = &drafts.model;
    let is_wanted =
        |test: &&Drafted| !test.is_commented_out || test.only_interrupts || test.operation().verb() == Verb::Action;
    let repeats_tests = std::env::var("SPECLINE_MATRIX").is_ok_and(|extent| extent == "all");
    let wording = |test: &&Drafted| {
        (test.body.replacen(&format!("ON {}", model.reference(test.class)), "", 1), repeats_tests.then_some(test.class))
    };
    let event_test = reporter.map(|class| drafts.event_test(class));
    let tests = drafts.tests.iter().filter(is_wanted).unique_by(wording).chain(&event_test).collect_vec();
    let lab = Lab::empty();

    let inventory = element(drafts, &tests);
    inventory.write_version_1(model, &mut File::create(lab.path("all.inventory")).unwrap()).unwrap();
    let has_top = model.registered_as::<Attribute>(&top().attribute).len() == 1;
    lab.write("top.gdmo", if has_top { "" } else { TOP });
    lab.write("element.plan", format!("USE \"all.inventory\", \"top.gdmo\"\n{}GET objectClass ON top", drafts.header));
    let classified =
        inventory.objects.iter().filter_map(|object| Some((*model.registered_as(&object.class).first()?, object)));
    let instances = |test: &Drafted| {
        let wanted = test.class;
        classified.clone().filter(move |&(class, _)| model.is_a(class, wanted))
    };
    let is_ambiguous = tests.iter().any(|test| instances(test).count() > 1);
    let entry = |test: &&Drafted| {
        let closest = instances(test).min_by_key(|(class, _)| *class != test.class);
        let (_, object) = closest.unwrap_or_else(|| panic!("no object for {}", test.body));
        let above = if has_top { "" } else { "/topObjectId=1" };
        let name = ObjectName(object.name.0[usize::from(!has_top)..].to_vec());
        format!("'{}' = '{above}{}'", model.reference(test.class), model.name_to_string(&name))
    };
    let objects = tests.iter().unique_by(|test| test.class).map(entry).join("\n");

    let served = lab.simulate("element.plan", &[]);
    let mut wrong = vec![];
    for mode in MODES {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let script = workspace("../shared/faults/lib/proxy.py");
        let (_proxy, _) = ServerProcess::start(lab.command("python3").arg(script).args([&port, served.port(), mode]));
        // Wherever it can, the runner is left to find the objects.
        let objects = if is_ambiguous || ["kernel", "noroot"].contains(&mode) { &objects } else { "" };
        let target = format!("address = 'cmip://127.0.0.1:{port}'\nallow = ['action']");
        lab.write("lab.toml", format!("[targets.proxy]\n{target}\n[targets.proxy.objects]\n{objects}"));
        let (garbled, sound): (Vec<&Drafted>, Vec<_>) =
            tests.iter().partition(|test| mode == "ldn" && looks_like_local_name(drafts, test));
        if !garbled.is_empty() {
            println!("{}: `{mode}` would garble {}", drafts.name, garbled.iter().map(|test| &test.name).format(", "));
        }
        lab.write("all.plan", format!("USE \"top.gdmo\"\n{}", drafts.plan(sound.iter().copied())));
        if let Err(said) = run(&lab, "proxy", &sound) {
            wrong.push(format!("through `{mode}`:\n{said}"));
        }
    }
    let passed = MODES.len() - wrong.len();
    let all = format!("{} cases of {} tests", cases(&tests), tests.len());
    println!("{}: {all} pass through {passed} of {} modes", drafts.name, MODES.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The proxy takes every `[4]` that is empty or holds sets for a local name, and rewrites it. An action's information
/// stands in a `[4]`, and may hold one. No conforming agent would change it.
fn looks_like_local_name(drafts: &Drafts, test: &Drafted) -> bool {
    let steps = test.cases.iter().flat_map(|case| &case.steps);
    let actions = steps.filter(|step| step.form.operation.verb() == Verb::Action);
    actions
        .filter_map(|step| step.ber(&drafts.model))
        .any(|octets| octets.starts_with(&[0x31]) || octets.windows(2).any(|pair| pair == [0xA4, 0]))
}

/// The first step of the names that the proxy turns into local ones.
fn top() -> Rdn {
    Rdn { attribute: Oid::new([2, 999, 1, 7, 1]), value: vec![2, 1, 1] }
}

/// The encoding of `halt`, a `LogFullAction`.
const HALT: [u8; 3] = [0x0A, 1, 1];

/// An element with an object for each test, all under that top object.
///
/// Its logs halt when they are full. A log that wraps would discard its records when one test sets a small
/// `maxLogSize`, and other tests read those records.
fn element(drafts: &Drafts, tests: &[&Drafted]) -> Inventory {
    let simulator = Simulator::new(Arc::clone(&drafts.model));
    for test in tests {
        simulator.provide(&test.cases[0].steps);
    }
    let mut inventory = simulator.inventory();
    let held = inventory.objects.iter_mut().flat_map(|object| &mut object.attributes);
    for full_action in held.filter(|held| x721::LOG_FULL_ACTION.is(&held.attribute)) {
        full_action.value = HALT.to_vec();
    }
    if inventory.objects.iter().any(|object| object.name.0[0] != top()) {
        for object in &mut inventory.objects {
            object.name.0.insert(0, top());
        }
        let class = Oid::new([2, 999, 1, 3, 1]);
        let attributes = vec![AttributeValue { attribute: top().attribute, value: top().value }];
        inventory.objects.insert(0, InventoryObject { class, name: ObjectName(vec![top()]), attributes });
    }
    inventory
}

fn cases(tests: &[&Drafted]) -> usize {
    tests.iter().map(|test| test.cases.len()).sum()
}

/// Runs all.plan. Fails, with the start of its output, unless the run has status 0, passes every case and lists no idle
/// line.
fn run(lab: &Lab, target: &str, tests: &[&Drafted]) -> Result<(), String> {
    let Outcome { status, text: said, .. } = lab.run("all.plan", target, &[]);
    let has_passed_all = said.contains(&format!("{} passed", cases(tests)));
    if status == Some(0) && has_passed_all && !said.contains("changed nothing") {
        return Ok(());
    }
    Err(said.lines().take(40).join("\n"))
}
