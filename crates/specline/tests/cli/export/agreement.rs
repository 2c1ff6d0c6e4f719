//! One table of cases and faults gets the same verdicts, by the same requests, from `run`, from generated tests and
//! from the TTCN-3 export.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use specline_element::{Request, Service};
use specline_gdmo::Model;

use super::awkward::awkward_lab;
use super::element::{PLAIN, RecordingElement, model};
use super::verdict_table::{FOREIGN, OBJECTS, ROWS, Row};
use super::{titan, titan_port};
use crate::harness::{Lab, Outcome, Served, workspace};

/// What one way of running a row came to: its verdict and symptom, and the requests that the element got.
type RowResult = (String, Vec<String>);

/// The table as p.trig, with a test `rN` for each row, and a target `rack` that serves one row at a time.
struct TableRig {
    lab: Lab,
    model: Arc<Model>,
    rack: Arc<Mutex<RecordingElement>>,
    _served: Served,
}

impl TableRig {
    fn new() -> Self {
        let lab = awkward_lab();
        lab.write("table.gdmo", include_str!("table.gdmo"));
        let tests =
            ROWS.iter().enumerate().map(|(number, row)| format!("TEST r{number} CASE {}\n", row.lines)).join("");
        lab.write("p.trig", format!("USE \"table.gdmo\"\n{tests}"));
        let model = model(&lab.path("table.gdmo"));
        let rack = Arc::new(Mutex::new(RecordingElement::new(&model, OBJECTS, &[], PLAIN)));
        let current = Arc::clone(&rack);
        let served = Served::by_thread(move |title| current.lock().unwrap().connect(title));
        let allowed = "['action', 'create', 'delete', 'invalid', 'unreadable']";
        lab.write(
            "lab.toml",
            format!("[targets.rack]\naddress = '{}'\nlock = 'lock'\nallow = {allowed}", served.address),
        );
        Self { lab, model, rack, _served: served }
    }

    /// Has `execute` run a row on an element that is as good as new. It gives the verdict.
    fn result(&self, row: &Row, execute: impl FnOnce(&RecordingElement) -> String) -> RowResult {
        let rack =
            RecordingElement::new(&self.model, OBJECTS, &row.faults.split_terminator(';').collect_vec(), row.quirk);
        *self.rack.lock().unwrap() = rack.clone();
        let verdict = execute(&rack);
        self.lab.specline("restore rack --lab lab.toml --settled").success();
        let in_words = |mut request: Request| {
            // They are a SET OF, so their order means nothing.
            if let Service::Create { attributes, .. } = &mut request.service {
                attributes.sort_by_key(|held| held.attribute.clone());
            }
            format!("{request:?}")
        };
        let mut requests = rack.requests().into_iter().map(in_words).collect_vec();
        if row.lines.contains("PARALLEL") {
            requests.sort();
        }
        (verdict, requests)
    }

    fn by_run(&self, number: usize) -> RowResult {
        self.result(&ROWS[number], |_| {
            let name = format!("r{number}");
            let output = self.lab.specline(&["run", "p.trig", "--target", "rack", "--test", &name, "--out", &name]);
            verdict_in(&self.lab.path(&name), &output)
        })
    }

    /// Builds the tests that `expand` would write for these cases, and gives their program.
    fn build_generated_tests(&self) -> PathBuf {
        let lab = &self.lab;
        // A plan cannot say which invalid value to send, so the rows take the place of its one case.
        lab.write("p.plan", "USE \"table.gdmo\" GET level");
        lab.specline("expand p.plan").success();
        let generated = lab.read("generated/p/tests.rs");
        let test = |(number, row): (usize, &Row)| {
            format!("#[test]\nfn r{number}() {{ SUITE.case(\"r{number}\", &[{:?}]); }}\n", row.lines)
        };
        lab.write(
            "generated/p/tests.rs",
            generated.split("#[test]").next().unwrap().to_owned() + &ROWS.iter().enumerate().map(test).join(""),
        );
        let manifest = format!(
            "[workspace]\n[package]\nname = 'table'\nedition = '2024'\n[dependencies]\nspecline.path = {:?}\n\
             [[test]]\nname = 'table'\npath = 'generated/p/tests.rs'\n[profile.dev]\ndebug = false\n",
            workspace("crates/specline")
        );
        lab.write("Cargo.toml", manifest);
        lab.write("Cargo.lock", std::fs::read(workspace("Cargo.lock")).unwrap());
        let mut cargo = lab.command(env!("CARGO"));
        cargo.args(["test", "--no-run", "--message-format=json", "--target-dir", env!("CARGO_TARGET_TMPDIR")]);
        let messages = Outcome::of(&mut cargo).success();
        let messages = messages.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).exactly_one().unwrap()
    }

    fn by_generated_test(&self, program: &Path, number: usize) -> RowResult {
        self.result(&ROWS[number], |_| {
            let _ = std::fs::remove_dir_all(self.lab.path("runs"));
            let mut test = self.lab.command(program);
            test.args(["--exact", &format!("r{number}")]).envs([("SPECLINE_PLAN", "p"), ("SPECLINE_TARGET", "rack")]);
            let output = Outcome::of(&mut test);
            let verdict = verdict_in(&self.lab.path("runs").join(&self.lab.list("runs")[0]), &output);
            assert_eq!(output.status == Some(0), verdict == "passed" || verdict.starts_with("skipped"), "{output:?}");
            verdict
        })
    }

    fn by_titan(&self, number: usize) -> RowResult {
        self.result(&ROWS[number], |rack| {
            titan_port::serve(&self.lab, rack);
            let module = self.lab.read("out/P_Tests.ttcn");
            let testcase = module.split_once(&format!("execute(tc_r{number}_")).unwrap().1.split_once('(').unwrap().0;
            let verdict = titan::execute(&self.lab, &format!("P_Tests.tc_r{number}_{testcase}")).remove(0);
            match verdict.split_once(" reason: \"") {
                None if verdict == "pass" => "passed".into(),
                Some((verdict, reason)) if verdict == if reason.starts_with("failed") { "fail" } else { "inconc" } => {
                    reason.split(':').next().unwrap().into()
                }
                _ => verdict,
            }
        })
    }
}

/// The verdict and symptom of the one case in a run's journal.
fn verdict_in(run: &Path, output: &Outcome) -> String {
    let log = specline_report::Log::open(&run.join("journal.jsonl")).unwrap_or_else(|_| panic!("{output:?}"));
    let judgement = log.map(|case| case.unwrap().judgement).exactly_one().unwrap_or_else(|_| panic!("{output:?}"));
    let symptom = judgement.reasons.first().map(|reason| format!(", {}", reason.symptom.name()));
    format!("{}{}", judgement.verdict, symptom.unwrap_or_default())
}

#[test]
fn an_object_that_was_there_before_is_never_deleted() {
    let rig = TableRig::new();
    let is_about_it = |row: &Row| row.lines == FOREIGN || row.lines.ends_with("TEARDOWN DELETE unit AT u");
    for number in ROWS.iter().positions(is_about_it) {
        let (_, requests) = rig.by_run(number);
        assert!(requests.iter().all(|request| !request.contains("Delete")), "{requests:#?}");
    }
}

#[test]
fn each_linked_reply_is_journalled() {
    let rig = TableRig::new();
    let number =
        ROWS.iter().position(|row| row.verdict == "passed" && row.lines == "ACTION probe ON unit (1)").unwrap();
    rig.by_run(number);
    let journal = rig.lab.read(&format!("r{number}/journal.jsonl"));
    let after_trigger = journal.lines().skip_while(|line| !line.contains("\"trigger\""));
    assert_eq!(after_trigger.skip(1).take_while(|line| line.starts_with("{\"reply\"")).count(), 2, "{journal}");
}

#[test]
#[ignore = "slow"]
fn run_gives_each_row_its_verdict() {
    let rig = TableRig::new();
    // A missing event is waited for in real time, so those rows are left to the test below.
    let rows = ROWS.iter().enumerate().filter(|(_, row)| !row.faults.contains("lose"));
    let wrong = rows.map(|(number, row)| (row, rig.by_run(number).0)).filter(|(row, verdict)| row.verdict != verdict);
    let wrong = wrong
        .map(|(row, verdict)| format!("{} [{}]: {verdict}, and not {}", row.lines, row.faults, row.verdict))
        .join("\n");
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[ignore = "needs Eclipse Titan and g++, and builds generated tests"]
fn run_generated_tests_and_titan_agree_on_each_row() {
    let rig = TableRig::new();
    titan::build(&rig.lab, "p.trig");
    let program = rig.build_generated_tests();
    let (mut differences, mut requests) = (vec![], 0);
    for (number, row) in ROWS.iter().enumerate() {
        let due = (row.verdict.to_owned(), rig.by_run(number).1);
        requests += due.1.len();
        for (way, result) in
            [("a generated test", rig.by_generated_test(&program, number)), ("Titan", rig.by_titan(number))]
        {
            let first =
                due.1.iter().zip_longest(&result.1).find(|pair| pair.clone().both().is_none_or(|(a, b)| a != b));
            if result != due {
                differences
                    .push(format!("r{number}: {} [{}]: {way} gives {}\n  {first:?}", row.lines, row.faults, result.0));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    println!("{} rows and {requests} requests are the same all three ways", ROWS.len());
}
