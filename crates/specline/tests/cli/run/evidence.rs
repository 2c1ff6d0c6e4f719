//! A run that shows nothing does not pass, and its result says what it is evidence of.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::harness::{Lab, workspace};

/// With these lines on the box as p.plan.
fn on_the_box(lines: &str) -> Lab {
    let lab = Lab::with_example();
    lab.copy(&workspace("tests/data/box.gdmo"), "box.gdmo");
    lab.write("p.plan", format!("USE \"box.gdmo\"\n{lines}"));
    lab
}

#[test]
fn a_test_whose_changes_showed_nothing_does_not_pass() {
    let lab = on_the_box("TEST idle SET level (0)\nTEST sound SET level (0..1)");
    let outcome = lab
        .specline("run p.plan --out out")
        .ends(1, "p.plan:2: in test idle, SET level changed nothing in its only case: the attribute held that value");
    assert!(outcome.text.contains("3 passed") && !outcome.text.contains("sound"), "{}", outcome.text);
    assert!(lab.read("out/report.html").contains("so their passes are no evidence: idle."));
    let junit = lab.read("out/junit.xml");
    assert!(junit.contains("tests that showed nothing") && junit.matches("<error").count() == 1, "{junit}");

    fs::remove_file(lab.path("out/junit.xml")).unwrap();
    lab.specline("report out");
    assert_eq!(lab.read("out/junit.xml"), junit);
}

#[test]
fn an_idle_line_beside_one_that_shows_is_only_listed() {
    let lab = on_the_box("SET level (1..2)\nSET flag (FALSE)");
    lab.specline("run p.plan --out out").ends(0, "SET flag changed nothing in any of its 2 cases");
    assert!(lab.read("out/report.html").contains("give the line two values"));
}

#[test]
fn a_result_names_no_target_that_was_sent_nothing() {
    let lab = on_the_box("VALUE Box.Level");
    lab.specline("run p.plan").ends(0, "4 passed on no element");
    let served = lab.simulate("plans/msi.plan", &[]);
    lab.run("p.plan", &served.address, &[]).ends(2, "sends nothing, so its result would say nothing of");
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
    let lab = Lab::with_example();
    let line = "SET t4SelectedReference (line1) AT /multiplexerId=1/msiFpId=1 EXPECT NO EVENT stateChange WITHIN 50 ms";
    lab.write("plans/p.plan", line);
    lab.run("plans/p.plan", &chatty_adapter(3), &[]).ends(0, "1 passed");
    lab.run("plans/p.plan", &chatty_adapter(10_500), &[]).ends(1, "1 inconclusive");
    assert!(lab.read("out/journal.jsonl").contains("\"events-lost\""));
}
