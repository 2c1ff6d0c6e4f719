//! An export that Titan builds and runs on the simulator sends our values, and comes to the verdicts that `run` does.

use itertools::Itertools;
use specline_element::Service;

use super::awkward::{awkward_lab, expanded_cases};
use super::element::{PLAIN, RecordingElement, model};
use super::titan::{build, execute};
use super::titan_port::serve;
use crate::harness::Lab;

/// Values, and clauses that some of them meet.
const PATTERNS: [(&str, &[&str]); 7] = [
    (
        r#"routes ({ } | { { from { slot 1, lane 2 }, to { slot 3, all NULL } } }
            | { { from { slot 3, all NULL }, to { slot 3, all NULL }, name "x" },
                { from { slot 1, lane 9 }, to { slot 1, lane 2 }, spare { slot 2, lane 2 } } })"#,
        &[
            "(slot 3)",
            "(lane 2)",
            "(slot 1..3) (spare.slot 1)",
            "(from.slot 3) (lane 9)",
            "(from.slot 1) (lane 2..9 STEP 7)",
            "(slot 1..9 EXCEPT 3)",
            "(spare ABSENT)",
            "(lane ABSENT) (from.CHOICE.lane PRESENT)",
            "(spare PRESENT) (all ABSENT)",
            r#"(name "main")"#,
            "(name SIZE 1)",
            "(SIZE 0 | 2)",
            "(to { slot 3, all NULL })",
        ],
    ),
    ("tree ({ leaf 1, kids { { leaf 2, kids { } } } } | { leaf 2, kids { } })", &["(kids.leaf 2)", "(.leaf 2)"]),
    (
        "peer (none : NULL | objects : { /rackId=1/cardId=2 })",
        &["(objects /rackId=1/cardId=1..2)", "(objects /rackId=1)"],
    ),
    ("parcel (slot 1..2) (all PRESENT) (packed 3)", &["(slot 2)", "(wrapped { slot 1, all NULL })"]),
    ("extra (id level) (held 1..2)", &["(held 2)"]),
    ("numbers (real PRESENT) (real 0.3 | 0.31)", &["(real 0.3)"]),
    ("words (value true) (setencode ABSENT)", &["(type TRUE) (timer PRESENT)"]),
];

/// Each case's verdict by `run`, in the words of TTCN-3.
fn run(lab: &Lab, plan: &str, faults: &[&str], out: &str) -> Vec<&'static str> {
    let faults = faults.iter().flat_map(|fault| ["--fault", fault]);
    lab.specline(&["run", plan, "--out", out].into_iter().chain(faults).collect_vec());
    let junit = lab.read(&format!("{out}/junit.xml"));
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let verdict = |case: roxmltree::Node<'_, '_>| {
        let mut kinds = case.children().map(|child| child.tag_name().name().to_owned());
        match kinds.find(|kind| ["failure", "error", "skipped"].contains(&&**kind)).as_deref() {
            Some("failure") => "fail",
            Some(_) => "inconc",
            None => "pass",
        }
    };
    let run = junit.descendants().find(|node| node.has_tag_name("testsuite")).unwrap();
    run.children().filter(|node| node.has_tag_name("testcase")).map(verdict).collect()
}

/// Runs the export and the plan with the same faults, and gives the verdicts on which they agree.
fn compare(lab: &Lab, faults: &[&str], out: &str) -> (Vec<&'static str>, RecordingElement) {
    let served = RecordingElement::new(&model(&lab.path("awkward.gdmo")), "GET rackId AT /rackId=1", faults, PLAIN);
    serve(lab, &served);
    let before = served.simulator.inventory();
    let (theirs, ours) = (execute(lab, "P_Tests.control"), run(lab, "p.plan", faults, out));
    let cases = expanded_cases(lab, "p.plan");
    assert_eq!((theirs.len(), ours.len()), (cases.len(), cases.len()));
    let differing = itertools::izip!(&theirs, &ours, &cases).filter(|(theirs, ours, _)| !theirs.starts_with(**ours));
    let differing = differing.map(|(theirs, ours, case)| format!("{ours}, but {theirs}\n  {case}")).join("\n");
    assert!(differing.is_empty(), "{differing}");
    assert!(
        !faults.is_empty() || served.simulator.inventory().objects == before.objects,
        "the element is left changed"
    );
    (ours, served)
}

#[test]
#[ignore = "needs Eclipse Titan and g++"]
fn titan_sends_our_values_and_comes_to_our_verdicts() {
    let lab = awkward_lab();
    let patterns = PATTERNS.iter().flat_map(|(line, clauses)| clauses.iter().map(move |clauses| (line, clauses)));
    let tests = patterns
        .enumerate()
        .map(|(index, (line, clauses))| format!("TEST pattern-{index} SET {line} EXPECT VALUE {clauses}\n"));
    lab.write("p.plan", lab.read("awkward.plan") + &tests.collect::<String>());
    build(&lab, "p.plan");

    let (verdicts, served) = compare(&lab, &[], "sound");
    let cases = expanded_cases(&lab, "p.plan");
    let mut sent = served.requests().into_iter().filter_map(|request| match request.service {
        Service::Set(mut changes) => changes.remove(0).value.map(hex::encode),
        Service::Action { information, .. } => information.map(hex::encode),
        _ => None,
    });
    for (case, verdict) in cases.iter().zip(&verdicts) {
        let test = case["test"].as_str().unwrap();
        assert!(test.starts_with("pattern-") || (*verdict == "fail") == test.starts_with("no-"), "{verdict}: {case}");
        if *verdict == "pass" && case.get("flow").is_none() {
            let ours = case["steps"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|step| step["op"] != "create")
                .filter_map(|step| step["ber"].as_str());
            for ber in ours.filter(|ber| !ber.is_empty()) {
                assert!(sent.any(|theirs| theirs == ber), "{ber} of {case}");
            }
        }
    }

    let faults = [
        "ignore SET texts (bmp PRESENT)",
        "corrupt SET words (value omit)",
        "ignore ADD colours (blue)",
        "refuse CREATE card",
        "ignore SET routes",
    ];
    let (with_faults, _) = compare(&lab, &faults, "faulty");
    assert!(with_faults.contains(&"inconc") && with_faults != verdicts);
}
