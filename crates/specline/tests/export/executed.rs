//! An export that Titan builds and runs on the simulator sends our values, and comes to the verdicts that `run` does.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use itertools::Itertools;

use crate::desk::{Desk, succeeded};
use crate::element::{Served, serve};

/// Values, and clauses that some of them meet.
const PATTERNS: [(&str, &[&str]); 6] = [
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
    ("extra (id level) (held 1..2)", &["(held 2)"]),
    ("numbers (real PRESENT) (real 0.3 | 0.31)", &["(real 0.3)"]),
    ("words (value true) (setencode ABSENT)", &["(type TRUE) (timer PRESENT)"]),
];

fn build(desk: &Desk, plan: &str) {
    desk.write("p.trig", desk.output(&["expand", plan, "--print", "trig"]));
    desk.output(&["export", plan, "--to", "ttcn3", "--out", "out"]);
    desk.write("out/CmisPort.hh", include_str!("CmisPort.hh"));
    desk.write("out/CmisPort.cc", include_str!("CmisPort.cc"));
    let script = "compiler -L -j -x *.ttcn *.asn && cat *.cc > all.cpp && g++ -DLINUX -I/usr/include/titan all.cpp -o suite \
                  -L/usr/lib/titan -lttcn3-parallel -lcrypto -lxml2";
    succeeded(desk.command("sh", "out").args(["-c", script]).output().unwrap());
}

/// Each case's verdict, from Titan's main controller and one host.
fn execute(desk: &Desk, module: &str) -> Vec<String> {
    let settings = "[LOGGING]\nConsoleMask := LOG_NOTHING\nLogFile := \"%r.log\"\n\
                    [MAIN_CONTROLLER]\nLocalAddress := 127.0.0.1\nNumHCs := 1\nUnixSocketsEnabled := No\n";
    desk.write("out/suite.cfg", format!("{settings}[EXECUTE]\n{module}.control\n"));
    let mut controller = desk.command("mctr_cli", "out");
    let mut controller = controller.arg("suite.cfg").stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(controller.stdout.take().unwrap()).lines().map(Result::unwrap);
    let listening = lines.find(|line| line.contains("TCP port")).unwrap();
    let port = listening.trim_end_matches('.').rsplit(' ').next().unwrap();
    let mut host = desk
        .command("./suite", "out")
        .args(["127.0.0.1", port])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    lines.for_each(drop);
    assert!(controller.wait().unwrap().success() && host.wait().unwrap().success());
    let log = std::fs::read(desk.path("out/mtc.log")).unwrap();
    let verdicts = String::from_utf8_lossy(&log);
    verdicts.lines().filter_map(|line| Some(line.split_once(" finished. Verdict: ")?.1.to_owned())).collect()
}

/// Each case's verdict by `run`, in the words of TTCN-3.
fn run(desk: &Desk, plan: &str, faults: &[&str], out: &str) -> Vec<&'static str> {
    let faults = faults.iter().flat_map(|fault| ["--fault", fault]);
    desk.specline(&["run", plan, "--out", out].into_iter().chain(faults).collect_vec());
    let junit = desk.read(&format!("{out}/junit.xml"));
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let verdict = |case: roxmltree::Node<'_, '_>| {
        let mut kinds = case.children().map(|child| child.tag_name().name().to_owned());
        match kinds.find(|kind| ["failure", "error", "skipped"].contains(&&**kind)).as_deref() {
            Some("failure") => "fail",
            Some(_) => "inconc",
            None => "pass",
        }
    };
    junit.descendants().filter(|node| node.has_tag_name("testcase")).map(verdict).collect()
}

/// Runs the export and the plan with the same faults, and gives the verdicts on which they agree.
fn compare(desk: &Desk, faults: &[&str], out: &str) -> (Vec<&'static str>, Served) {
    let served = serve(desk, "p.trig", faults);
    let before = served.simulator.inventory();
    let (theirs, ours) = (execute(desk, "P_Tests"), run(desk, "p.plan", faults, out));
    let cases = desk.cases("p.plan");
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
    let desk = Desk::new();
    let patterns = PATTERNS.iter().flat_map(|(line, clauses)| clauses.iter().map(move |clauses| (line, clauses)));
    let tests = patterns
        .enumerate()
        .map(|(index, (line, clauses))| format!("TEST pattern-{index} SET {line} EXPECT VALUE {clauses}\n"));
    desk.write("p.plan", desk.read("awkward.plan") + &tests.collect::<String>());
    build(&desk, "p.plan");

    let (verdicts, served) = compare(&desk, &[], "sound");
    let (cases, arguments) = (desk.cases("p.plan"), served.arguments.lock().unwrap().clone());
    let mut sent = arguments.iter();
    for (case, verdict) in cases.iter().zip(&verdicts) {
        let test = case["test"].as_str().unwrap();
        assert!(test.starts_with("pattern-") || (*verdict == "fail") == test.starts_with("no-"), "{verdict}: {case}");
        if *verdict == "pass" && case.get("flow").is_none() {
            let ours = case["steps"].as_array().unwrap().iter().filter_map(|step| step["ber"].as_str());
            ours.filter(|ber| !ber.is_empty())
                .for_each(|ber| assert!(sent.any(|theirs| theirs == ber), "{ber} of {case}"));
        }
    }

    let faults = [
        "ignore SET texts (bmp PRESENT)",
        "corrupt SET words (value omit)",
        "ignore ADD colours (blue)",
        "refuse CREATE card",
        "ignore SET routes",
    ];
    let (with_faults, _) = compare(&desk, &faults, "faulty");
    assert!(with_faults.contains(&"inconc") && with_faults != verdicts);
}
