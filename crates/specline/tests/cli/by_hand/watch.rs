//! `watch`, and the ways in which it can end.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use specline_element::{CmipError, Reply, Response, Service};
use specline_gdmo::x721::EVENT_FORWARDING_DISCRIMINATOR;

use super::{ON_RACK, send};
use crate::harness::{Lab, Outcome, Rack};

const LOCK: &str = "SET administrativeState (locked) ON unit";

/// A `watch` that has created its discriminator. It is killed when this is dropped.
struct Watcher {
    child: Child,
    messages: BufReader<ChildStderr>,
    /// What it has said so far.
    said: String,
}

impl Watcher {
    fn start(lab: &Lab, options: &[&str]) -> Self {
        let mut command = lab.specline_command(&[&["watch", "--for", "1 min"], options, &ON_RACK].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut watcher = Self { messages: BufReader::new(child.stderr.take().unwrap()), child, said: String::new() };
        while !watcher.said.contains("watching") {
            assert!(watcher.messages.read_line(&mut watcher.said).unwrap() > 0, "{}", watcher.said);
        }
        watcher
    }

    fn signal(self, name: &str) -> Outcome {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
        self.end()
    }

    fn end(mut self) -> Outcome {
        let mut stdout = String::new();
        if let Some(mut events) = self.child.stdout.take() {
            events.read_to_string(&mut stdout).unwrap();
        }
        self.messages.read_to_string(&mut self.said).unwrap();
        let status = self.child.wait().unwrap().code();
        Outcome { status, text: format!("{}{stdout}", self.said), stdout, stderr: self.said.clone() }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lab_and_rack() -> (Lab, Rack) {
    let lab = Lab::with_card("SET level (1..2) EXPECT EVENT attributeValueChange");
    let rack = Rack::serve(&lab, "");
    (lab, rack)
}

fn discriminators(rack: &Rack) -> usize {
    rack.objects().objects.iter().filter(|object| EVENT_FORWARDING_DISCRIMINATOR.is(&object.class)).count()
}

fn refusal(error: CmipError) -> Response {
    Response::Replies(vec![Reply { refusal: Some(error.into()), ..Reply::default() }], Duration::ZERO)
}

#[test]
fn two_watches_each_get_their_own_events_once() {
    let (lab, rack) = lab_and_rack();
    let states = Watcher::start(&lab, &["eventType = stateChange", "--count", "1"]);
    let all = Watcher::start(&lab, &["--count", "2"]);
    assert_eq!(discriminators(&rack), 2);
    send(&lab, &["SET level (3)", LOCK]).has_status(0);
    let event = states.end().success();
    assert!(event.contains(" stateChange unit /shelfId=1/unitId=1 {"), "{event}");
    assert!(event.contains("attributeID administrativeState") && event.contains("locked"), "{event}");
    let events = all.end().success();
    let types: Vec<_> = events.lines().map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert_eq!(types, ["attributeValueChange", "stateChange"]);
    assert_eq!(discriminators(&rack), 0);
}

#[test]
fn a_run_goes_on_beside_a_watch_and_gets_no_events_from_it() {
    let (lab, rack) = lab_and_rack();
    let watcher = Watcher::start(&lab, &[]);
    lab.run("p.plan", "rack", &[]).ends(0, "2 passed");
    // The case's own discriminator passes nothing, so an event could come only from that of the watch.
    let case = "CREATE eventForwardingDiscriminator (destination TESTER) (administrativeState unlocked) (discriminatorConstruct FILTER FALSE)
        SET level (3) EXPECT NO EVENT attributeValueChange WITHIN 200 ms";
    lab.write("q.plan", format!("USE \"card.gdmo\" OTHERS ABSENT {case}"));
    lab.run("q.plan", "rack", &[]).ends(0, "1 passed");
    lab.specline("restore rack --lab lab.toml").ends(0, "nothing is left changed");
    assert_eq!(discriminators(&rack), 1);
    watcher.signal("INT").ends(0, "attributeValueChange");

    let _with_title_of_runs = Watcher::start(&lab, &["--same-title"]);
    lab.run("q.plan", "rack", &[]).ends(1, "1 failed");
}

#[test]
fn watches_and_runs_give_their_discriminators_different_names() {
    for syntax in ["INTEGER", "INTEGER (1..9)", "GraphicString"] {
        let lab = Lab::with_card("SET level (1..2) AT /shelfId=1/unitId=1 EXPECT EVENT attributeValueChange");
        let binding = format!(
            "Own DEFINITIONS ::= BEGIN Name ::= {syntax} END
            ownId ATTRIBUTE WITH ATTRIBUTE SYNTAX Own.Name; REGISTERED AS {{ Card.card 7 50 }};
            forwarding-shelf NAME BINDING SUBORDINATE OBJECT CLASS \"X.721\":eventForwardingDiscriminator;
                NAMED BY SUPERIOR OBJECT CLASS shelf; WITH ATTRIBUTE ownId; CREATE; DELETE;
            REGISTERED AS {{ Card.card 6 50 }};"
        );
        lab.write("card.gdmo", lab.read("card.gdmo") + &binding);
        let served = lab.simulate("p.plan", &[]);
        lab.name_rack(&served.address, "");
        let watchers = [(); 2].map(|()| Watcher::start(&lab, &["eventType = attributeValueChange", "--count", "1"]));
        lab.run("p.plan", "rack", &[]).ends(0, "2 passed");
        for watcher in watchers {
            watcher.end().ends(0, "attributeValueChange");
        }
    }
}

#[test]
fn every_orderly_end_deletes_the_discriminator() {
    let (lab, rack) = lab_and_rack();
    for signal in ["INT", "TERM", "HUP"] {
        Watcher::start(&lab, &[]).signal(signal).ends(0, "0 events shown");
        assert_eq!(discriminators(&rack), 0, "{signal}");
    }
    let mut watcher = Watcher::start(&lab, &[]);
    drop(watcher.child.stdout.take());
    watcher.end().has_status(0);
    lab.specline(&[&["watch", "--for", "50ms"], &ON_RACK[..]].concat()).has_status(0);
    assert_eq!(discriminators(&rack), 0);
}

#[test]
fn whoever_comes_next_deletes_the_discriminator_of_a_killed_watch() {
    let (lab, rack) = lab_and_rack();
    for next in [
        "restore rack --lab lab.toml",
        "run p.plan --target rack",
        "send GET level --plan p.plan --target rack",
        "watch --for 1ms --plan p.plan --target rack",
    ] {
        Watcher::start(&lab, &[]).signal("KILL");
        lab.specline("restore rack --lab lab.toml --dry-run").ends(1, "left changed by a watch");
        assert_eq!(discriminators(&rack), 1);
        lab.specline(next).ends(0, "delete /");
        assert_eq!(discriminators(&rack), 0, "{next}");
    }
}

#[test]
fn another_discriminator_that_has_taken_the_name_is_kept() {
    let (lab, rack) = lab_and_rack();
    let watcher = Watcher::start(&lab, &[]);
    let found = send(&lab, &["GET destination ON eventForwardingDiscriminator"]).success();
    let name = found.split_whitespace().nth(1).unwrap();
    let delete = format!("DELETE eventForwardingDiscriminator AT {name}");
    send(
        &lab,
        &[
            &delete,
            &format!(
                "CREATE eventForwardingDiscriminator (destination TESTER) (administrativeState unlocked) AT {name}"
            ),
        ],
    )
    .has_status(0);
    watcher.signal("INT").has_status(0);
    assert_eq!(discriminators(&rack), 1);
}

#[test]
fn a_discriminator_whose_name_was_lost_with_the_link_is_found() {
    let (lab, rack) = lab_and_rack();
    rack.handle(|request, carry_out| match (carry_out(), &request.service) {
        (_, Service::Create { .. }) => Response::Crash,
        (response, _) => response,
    });
    lab.specline(&[&["watch"], &ON_RACK[..]].concat()).has_status(3);
    assert_eq!(discriminators(&rack), 0);
}

#[test]
fn a_refused_deletion_is_a_failure_that_stops_no_run() {
    let (lab, rack) = lab_and_rack();
    let watcher = Watcher::start(&lab, &[]);
    rack.handle(|request, carry_out| match request.service {
        Service::Delete => refusal(CmipError::AccessDenied),
        _ => carry_out(),
    });
    watcher.signal("INT").ends_with_all(1, &["cannot be deleted: accessDenied", "restore rack"]);
    lab.write("q.plan", "USE \"card.gdmo\" GET level");
    lab.run("q.plan", "rack", &[]).ends_with_all(0, &["warning: rack", "1 passed"]);
    lab.specline("restore rack --lab lab.toml --settled").has_status(0);
    lab.specline("restore rack --lab lab.toml").ends(0, "nothing is left changed");
}

#[test]
fn the_watch_applies_a_filter_that_the_element_refuses() {
    let (lab, rack) = lab_and_rack();
    rack.handle(|request, carry_out| match &request.service {
        Service::Create { attributes, .. } if attributes.len() > 1 => refusal(CmipError::ComplexityLimitation),
        _ => carry_out(),
    });
    let watcher = Watcher::start(&lab, &["FILTER eventType = stateChange", "--count", "1"]);
    send(&lab, &["SET level (3)", LOCK]).has_status(0);
    watcher.end().ends_with_all(0, &["applies it itself", " stateChange unit"]);
}

#[test]
fn a_shared_title_is_warned_of_and_a_wrong_filter_sends_nothing() {
    let (lab, rack) = lab_and_rack();
    Watcher::start(&lab, &["--same-title"]).signal("INT").ends(0, "the same AE title");
    let (outcome, requests) = rack.observe(&lab, "watch evenType = 1 --plan p.plan --target rack");
    outcome.ends(2, "eventType");
    assert_eq!(requests, []);
}

#[test]
fn events_that_cannot_be_read_are_shown_or_counted() {
    let lab = Lab::with_card("GET level");
    let adapter = r#"while read line; do
        id=$(echo "$line" | sed 's/.*"id":\([0-9]*\).*/\1/')
        case "$line" in
            *'"create"'*)
                echo "{\"id\": $id, \"at\": \"/shelfId=1/discriminatorId=1\"}"
                echo 'no JSON'
                echo '{"event": "stateChange", "class": "unit", "at": "/shelfId=1/unitId=1", "ber": "0500"}' ;;
            *'"delete"'*) touch deleted; echo "{\"id\": $id}" ;;
            *) echo "{\"id\": $id, \"error\": \"noSuchObjectInstance\"}" ;;
        esac
    done"#;
    lab.write("adapter.sh", adapter);
    lab.write("lab.toml", "[targets.rack]\ncommand = ['sh', 'adapter.sh']");
    let outcome = Watcher::start(&lab, &["--count", "1"]).end();
    outcome.ends_with_all(0, &["'0500'H  -- does not decode", "1 event shown, 1 dropped"]);
    assert!(lab.path("deleted").exists());
}
