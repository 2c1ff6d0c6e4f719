//! A run that shows nothing does not pass, and its result says what it is evidence of.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::bench::{Bench, workspace};

/// With these lines on the box as p.plan.
fn on_the_box(lines: &str) -> Bench {
    let bench = Bench::new();
    bench.write("box.gdmo", &fs::read_to_string(workspace("tests/data/box.gdmo")).unwrap());
    bench.write("p.plan", &format!("USE \"box.gdmo\"\n{lines}"));
    bench
}

#[test]
fn a_test_whose_changes_showed_nothing_does_not_pass() {
    let bench = on_the_box("TEST idle SET level (0)\nTEST sound SET level (0..1)");
    let ending = bench.specline(&["run", "p.plan", "--out", "out"]);
    ending.is(1, "p.plan:2: in test idle, SET level changed nothing in its only case: the attribute held that value");
    assert!(ending.said.contains("3 passed") && !ending.said.contains("sound"), "{}", ending.said);
    assert!(bench.read("out/report.html").contains("so their passes are no evidence: idle."));
    let junit = bench.read("out/junit.xml");
    assert!(junit.contains("tests that showed nothing") && junit.matches("<error").count() == 1, "{junit}");

    fs::remove_file(bench.path("out/junit.xml")).unwrap();
    bench.specline(&["report", "out"]);
    assert_eq!(bench.read("out/junit.xml"), junit);
}

#[test]
fn an_idle_line_beside_one_that_shows_is_only_listed() {
    let bench = on_the_box("SET level (1..2)\nSET flag (FALSE)");
    bench.specline(&["run", "p.plan", "--out", "out"]).is(0, "SET flag changed nothing in any of its 2 cases");
    assert!(bench.read("out/report.html").contains("give the line two values"));
}

#[test]
fn a_result_names_no_target_that_was_sent_nothing() {
    let bench = on_the_box("VALUE Box.Level");
    bench.specline(&["run", "p.plan"]).is(0, "4 passed on no element");
    let served = bench.simulate("plans/msi.plan", &[]);
    bench.run("p.plan", &served.address, &[]).is(2, "sends nothing, so its result would say nothing of");
}

#[test]
fn mutate_stops_if_the_suite_does_not_pass_with_no_mutant() {
    let bench = on_the_box("");
    bench.write("r.rules", "RULE f ON SET level THEN cnt := 1  RULE g ON ACTION clear THEN cnt := 0");
    bench.write("p.plan", "USE \"box.gdmo\", \"r.rules\"\nSETUP GET hold EXPECT VALUE (77)\nSET level (1)");
    bench.specline(&["mutate", "p.plan"]).is(1, "no mutant was tried, since the suite does not pass with no mutant");
}

/// An adapter that reports so many events of another card when it is changed. Gives its address.
fn chatty_adapter(events: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    let event = json!({
        "event": "stateChange", "class": "msiFp", "at": "/multiplexerId=1/msiFpId=2",
        "value": { "stateChangeDefinition": [] },
    });
    std::thread::spawn(move || {
        let (mut stream, mut held) = (listener.accept().unwrap().0, json!(0));
        for line in BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok) {
            let request: Value = serde_json::from_str(&line).unwrap();
            let mut answer = match request["op"].as_str().unwrap() {
                "walk" => json!({ "objects": [] }),
                "create" => json!({ "at": "/multiplexerId=1/discriminatorId=1" }),
                "get" if request["name"] == "t4SelectedReference" => json!({ "value": held }),
                "get" => json!({ "error": "noSuchObjectInstance" }),
                "set" => {
                    held = request["value"].clone();
                    stream.write_all(format!("{event}\n").repeat(events).as_bytes()).unwrap();
                    json!({})
                }
                _ => json!({}),
            };
            answer["id"] = request["id"].clone();
            writeln!(stream, "{answer}").unwrap();
        }
    });
    address
}

#[test]
fn dropped_events_never_let_no_event_pass() {
    let bench = Bench::new();
    let line = "SET t4SelectedReference (line1) AT /multiplexerId=1/msiFpId=1 EXPECT NO EVENT stateChange WITHIN 50 ms";
    bench.write("plans/p.plan", line);
    bench.run("plans/p.plan", &chatty_adapter(3), &[]).is(0, "1 passed");
    bench.run("plans/p.plan", &chatty_adapter(10_500), &[]).is(1, "1 inconclusive");
    assert!(bench.read("out/journal.jsonl").contains("\"events-lost\""));
}

#[test]
fn rehearsal_and_a_run_agree_on_what_is_read_back_and_on_the_opening_check() {
    let bench = on_the_box("");
    bench.write("r.rules", "RULE f ON SET level (1) THEN flag := TRUE  RULE g ON SET flag (FALSE) THEN level := 0");
    for (case, status) in [
        ("SET level (1)", 0),
        ("SET level (1) EXPECT VALUE (2)", 1),
        ("SETUP WAIT 0 s ON box EXPECT OBJECT (level 3)  SET level (1)", 1),
    ] {
        bench.write("p.trig", &format!("USE \"box.gdmo\", \"r.rules\"\nCASE {case}"));
        assert_eq!(bench.specline(&["rehearse", "p.trig"]).status, status, "{case}");
        assert_eq!(bench.specline(&["run", "p.trig"]).status, status, "{case}");
    }
}
