//! VALUE lines through an adapter.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{ALIVE, PATIENT, lab_with, verdicts};
use crate::harness::Lab;

const LINES: &str = "VALUE Request (id 1) (op set) (level 5) EXPECT REPLY Answer (kind done)
                     VALUE Request (id 2) (op set) (level 5) EXPECT REPLY Answer (kind done)";

fn done(request: &Value) -> Value {
    json!({ "id": request["id"], "value": { "id": request["value"]["id"], "kind": "done", "level": 5 } })
}

/// Runs lines through an adapter that answers each request with some lines. Returns the requests too.
fn run_through(lines: &str, mut answer: impl FnMut(&Value) -> Vec<Value> + Send + 'static) -> (Lab, Vec<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let lab = lab_with(lines);
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    lab.name_rack(&address, &format!("{PATIENT}protocol = 'adapter'\ntimeout = '400 ms'"));
    let (sender, requests) = std::sync::mpsc::channel();
    thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            for line in BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok) {
                let request: Value = serde_json::from_str(&line).unwrap();
                let text: String = answer(&request).iter().map(|line| format!("{line}\n")).collect();
                let _ = sender.send(request);
                let _ = stream.write_all(text.as_bytes());
            }
        }
    });
    lab.run("plans/p.plan", "rack", &[]);
    (lab, requests.try_iter().collect())
}

#[test]
fn a_message_is_a_line_with_its_value_its_octets_and_its_connection() {
    let (lab, requests) =
        run_through(&format!("ENCODING uper\n{ALIVE}{LINES}"), |request| match request["id"].as_u64() {
            Some(2) => vec![json!({ "id": 2 }), json!({ "id": 2, "uper": "0285" })],
            _ => vec![done(request)],
        });
    assert_eq!(verdicts(&lab), ["passed"]);
    let value = json!({ "id": 1, "op": "set", "level": 5 });
    let line = json!({
        "id": 2, "op": "value", "name": "Request", "value": value, "encoding": "uper", "uper": "0028", "connection": 2
    });
    assert_eq!(requests[1], line);
    assert_eq!(requests.iter().map(|request| &request["connection"]).collect_vec(), [1, 2, 2, 4]);
}

#[test]
fn each_wrong_answer_of_an_adapter_is_no_pass() {
    type Answers = fn(&Value) -> Vec<Value>;
    let faults: [(Answers, &str); 7] = [
        (|request| vec![json!({ "id": request["id"] })], "failed no-reply"),
        (|request| vec![json!({ "id": request["id"], "closed": true })], "failed no-reply"),
        (|request| vec![json!({ "id": request["id"], "value": 3 })], "failed malformed"),
        (|request| vec![done(request), done(request)], "failed unwanted-reply"),
        // The second line gets only a reply with the id of the first.
        (|request| vec![json!({ "id": 1, "value": done(request)["value"] })], "failed malformed"),
        // This is what an adapter that knows nothing of messages says.
        (|request| vec![json!({ "id": request["id"], "error": "noSuchObjectInstance" })], "rig error link"),
        (|request| vec![json!({ "id": request["id"], "aper": "00" })], "rig error link"),
    ];
    for (index, (answers, verdict)) in faults.into_iter().enumerate() {
        assert_eq!(verdicts(&run_through(LINES, answers).0), [verdict], "{index}");
    }
}

#[test]
fn an_answer_on_an_earlier_connection_is_dropped() {
    let mut previous = None;
    let one_behind = move |request: &Value| previous.replace(done(request)).into_iter().collect();
    let (lab, _) = run_through("VALUE Request (id 1..2) (op set) (level 5) EXPECT REPLY Answer", one_behind);
    assert_eq!(verdicts(&lab), ["failed no-reply"; 2]);
}
