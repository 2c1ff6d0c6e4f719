//! One table of cases and faults gets the same verdicts, by the same requests, from `run`, from generated tests and
//! from the TTCN-3 export.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use specline_cmip::{Policy, Server, Stopper};
use specline_element::{Request, Service};
use specline_gdmo::Model;

use crate::desk::{Desk, succeeded, workspace};
use crate::rack::{PLAIN, Rack, model};
use crate::table::{FOREIGN, OBJECTS, ROWS, Row};
use crate::{port, titan};

/// What one way of running a row came to: its verdict and symptom, and the requests that the element got.
type Result = (String, Vec<String>);

/// The table as p.trig, with a test `rN` for each row, and a target `rack` that serves one row at a time.
struct Lab {
    desk: Desk,
    model: Arc<Model>,
    rack: Arc<Mutex<Rack>>,
    stopper: Stopper,
}

impl Lab {
    fn new() -> Self {
        let desk = Desk::new();
        desk.write("table.gdmo", include_str!("table.gdmo"));
        let tests =
            ROWS.iter().enumerate().map(|(number, row)| format!("TEST r{number} CASE {}\n", row.lines)).join("");
        desk.write("p.trig", format!("USE \"table.gdmo\"\n{tests}"));
        let model = model(&desk.path("table.gdmo"));
        let rack = Arc::new(Mutex::new(Rack::new(&model, OBJECTS, &[], PLAIN)));
        let server = Server::bind("127.0.0.1:0", Policy::default()).unwrap();
        let allowed = "['action', 'create', 'delete', 'invalid', 'unreadable']";
        desk.write(
            "lab.toml",
            format!("[targets.rack]\naddress = 'cmip://{}'\nlock = 'lock'\nallow = {allowed}", server.address()),
        );
        let (stopper, served) = (server.stopper(), Arc::clone(&rack));
        std::thread::spawn(move || server.serve(|title| served.lock().unwrap().attend(title), |_, _| {}));
        Self { desk, model, rack, stopper }
    }

    /// Has `execute` run a row on an element that is as good as new. It gives the verdict.
    fn result(&self, row: &Row, execute: impl FnOnce(&Rack) -> String) -> Result {
        let rack = Rack::new(&self.model, OBJECTS, &row.faults.split_terminator(';').collect_vec(), row.quirk);
        *self.rack.lock().unwrap() = rack.clone();
        let verdict = execute(&rack);
        self.desk.output(&["restore", "rack", "--lab", "lab.toml", "--settled"]);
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

    fn by_run(&self, number: usize) -> Result {
        self.result(&ROWS[number], |_| {
            let name = format!("r{number}");
            let output = self.desk.specline(&["run", "p.trig", "--target", "rack", "--test", &name, "--out", &name]);
            verdict_in(&self.desk.path(&name), &output)
        })
    }

    /// Builds the tests that `expand` would write for these cases, and gives their program.
    fn build_generated_tests(&self) -> PathBuf {
        let desk = &self.desk;
        // A plan cannot say which invalid value to send, so the rows take the place of its one case.
        desk.write("p.plan", "USE \"table.gdmo\" GET level");
        desk.output(&["expand", "p.plan"]);
        let generated = desk.read("generated/p/tests.rs");
        let test = |(number, row): (usize, &Row)| {
            format!("#[test]\nfn r{number}() {{ SUITE.case(\"r{number}\", &[{:?}]); }}\n", row.lines)
        };
        desk.write(
            "generated/p/tests.rs",
            generated.split("#[test]").next().unwrap().to_owned() + &ROWS.iter().enumerate().map(test).join(""),
        );
        let manifest = format!(
            "[workspace]\n[package]\nname = 'table'\nedition = '2024'\n[dependencies]\nspecline.path = {:?}\n\
             [[test]]\nname = 'table'\npath = 'generated/p/tests.rs'\n[profile.dev]\ndebug = false\n",
            workspace("crates/specline")
        );
        desk.write("Cargo.toml", manifest);
        desk.write("Cargo.lock", std::fs::read(workspace("Cargo.lock")).unwrap());
        let mut cargo = desk.command(env!("CARGO"), "");
        cargo.args(["test", "--no-run", "--message-format=json", "--target-dir", env!("CARGO_TARGET_TMPDIR")]);
        let messages = succeeded(cargo.output().unwrap());
        let messages = messages.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).exactly_one().unwrap()
    }

    fn by_generated_test(&self, program: &Path, number: usize) -> Result {
        self.result(&ROWS[number], |_| {
            let _ = std::fs::remove_dir_all(self.desk.path("runs"));
            let mut test = self.desk.command(program.to_str().unwrap(), "");
            test.args(["--exact", &format!("r{number}")]).envs([("SPECLINE_PLAN", "p"), ("SPECLINE_TARGET", "rack")]);
            let output = test.output().unwrap();
            let verdict = verdict_in(&self.desk.path("runs").join(&self.desk.list("runs")[0]), &output);
            assert_eq!(output.status.success(), verdict == "passed" || verdict.starts_with("skipped"), "{output:?}");
            verdict
        })
    }

    fn by_titan(&self, number: usize) -> Result {
        self.result(&ROWS[number], |rack| {
            port::serve(&self.desk, rack);
            let module = self.desk.read("out/P_Tests.ttcn");
            let testcase = module.split_once(&format!("execute(tc_r{number}_")).unwrap().1.split_once('(').unwrap().0;
            let verdict = titan::execute(&self.desk, &format!("P_Tests.tc_r{number}_{testcase}")).remove(0);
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

impl Drop for Lab {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}

/// That of the one case in a run's journal.
fn verdict_in(run: &Path, output: &Output) -> String {
    let log = specline_report::Log::open(&run.join("journal.jsonl")).unwrap_or_else(|_| panic!("{output:?}"));
    let judgement = log.map(|case| case.unwrap().judgement).exactly_one().unwrap_or_else(|_| panic!("{output:?}"));
    let symptom = judgement.reasons.first().map(|reason| format!(", {}", reason.symptom.name()));
    format!("{}{}", judgement.verdict, symptom.unwrap_or_default())
}

#[test]
fn an_object_that_was_there_before_is_never_deleted() {
    let lab = Lab::new();
    let is_about_it = |row: &Row| row.lines == FOREIGN || row.lines.ends_with("TEARDOWN DELETE unit AT u");
    for number in ROWS.iter().positions(is_about_it) {
        let (_, requests) = lab.by_run(number);
        assert!(requests.iter().all(|request| !request.contains("Delete")), "{requests:#?}");
    }
}

#[test]
fn each_linked_reply_is_journalled() {
    let lab = Lab::new();
    let number =
        ROWS.iter().position(|row| row.verdict == "passed" && row.lines == "ACTION probe ON unit (1)").unwrap();
    lab.by_run(number);
    let journal = lab.desk.read(&format!("r{number}/journal.jsonl"));
    let after_trigger = journal.lines().skip_while(|line| !line.contains("\"trigger\""));
    assert_eq!(after_trigger.skip(1).take_while(|line| line.starts_with("{\"reply\"")).count(), 2, "{journal}");
}

#[test]
fn run_gives_each_row_its_verdict() {
    let lab = Lab::new();
    // A missing event is waited for in real time, so those rows are left to the test below.
    let rows = ROWS.iter().enumerate().filter(|(_, row)| !row.faults.contains("lose"));
    let wrong = rows.map(|(number, row)| (row, lab.by_run(number).0)).filter(|(row, verdict)| row.verdict != verdict);
    let wrong = wrong
        .map(|(row, verdict)| format!("{} [{}]: {verdict}, and not {}", row.lines, row.faults, row.verdict))
        .join("\n");
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[ignore = "needs Eclipse Titan and g++, and builds generated tests"]
fn run_generated_tests_and_titan_agree_on_each_row() {
    let lab = Lab::new();
    titan::build(&lab.desk, "p.trig");
    let program = lab.build_generated_tests();
    let (mut differences, mut requests) = (vec![], 0);
    for (number, row) in ROWS.iter().enumerate() {
        let due = (row.verdict.to_owned(), lab.by_run(number).1);
        requests += due.1.len();
        for (way, result) in
            [("a generated test", lab.by_generated_test(&program, number)), ("Titan", lab.by_titan(number))]
        {
            let first =
                due.1.iter().zip_longest(&result.1).find(|pair| pair.clone().both().is_none_or(|(a, b)| a != b));
            differences.extend(
                (result != due).then(|| {
                    format!("r{number}: {} [{}]: {way} gives {}\n  {first:?}", row.lines, row.faults, result.0)
                }),
            );
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    println!("{} rows and {requests} requests are the same all three ways", ROWS.len());
}
