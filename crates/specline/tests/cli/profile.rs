//! What the simulator knows of the standard models, and which replies mean failure. The plans are in data/desk. Their
//! model has the standards' registrations under labels of its own.

use crate::harness::{Lab, workspace};

fn desk() -> Lab {
    let lab = Lab::empty();
    for file in std::fs::read_dir(workspace("crates/specline/tests/cli/data/desk")).unwrap().map(Result::unwrap) {
        lab.copy(&file.path(), file.file_name().to_str().unwrap());
    }
    lab
}

#[test]
fn the_fabric_connects_refuses_and_disconnects() {
    let lab = desk();
    lab.specline("run fabric.plan").ends(0, "passed on the simulator");
    lab.specline("run made-up.plan").ends(0, "passed on the simulator");
    for fault in ["ignore ACTION join", "fail ACTION join", "ignore ACTION part", "lose EVENT attributeValueChange"] {
        let outcome = lab.with_faults("run fabric.plan", &[fault]);
        assert!(matches!(outcome.status, Some(1 | 3)), "{fault}: {}", outcome.text);
    }
}

#[test]
fn an_alarm_reaches_lists_logs_and_discriminators() {
    let lab = desk();
    lab.specline("run alarms.plan").ends(0, "passed on the simulator");
    lab.specline("run logs.plan").ends(0, "passed on the simulator");
    lab.with_faults("run logs.plan", &["lose EVENT communicationsAlarm"]).ends(1, "failed");
    lab.with_faults("run logs.plan", &["ignore DELETE alarmEntry"]).ends(1, "failed");
}

#[test]
fn a_log_keeps_the_records_of_an_inventory_unless_it_wraps_and_has_no_room() {
    let lab = desk();
    let record = "alarmEntry AT /nodeId=1/diaryId=1/entryId=7";
    lab.write("mux.inventory", lab.read("mux.inventory") + "OBJECT alarmEntry /nodeId=1/diaryId=1/entryId=7\n");
    let plan = format!(
        "USE \"mux.gdmo\", \"mux.inventory\", \"alarms.rules\"
         ACTION inject AT /nodeId=1/portId=1 ON port ({{ cause 1, isOn TRUE }})
         GET objectClass ON {record}
         SET whenFull ON diary AT /nodeId=1/diaryId=1 (halt)
         SET mostOctets ON diary AT /nodeId=1/diaryId=1 (1)
         GET objectClass ON {record}
         SET whenFull ON diary AT /nodeId=1/diaryId=1 (wrap)
         WAIT 0 s EXPECT NO OBJECT ON {record}"
    );
    lab.write("kept.plan", plan);
    lab.specline("run kept.plan").ends(0, "1 passed");
}

const PROBE: &str = "
Probe DEFINITIONS AUTOMATIC TAGS ::= BEGIN
Result ::= CHOICE { done NULL, aborted INTEGER (1..3), failed NULL }
Other ::= CHOICE { aborted NULL, done NULL }
END
probe MANAGED OBJECT CLASS DERIVED FROM \"X.721\":top;
    CHARACTERIZED BY probePackage PACKAGE ACTIONS measure, cancel;;; REGISTERED AS { 2 999 3 1 };
measure ACTION MODE CONFIRMED; WITH REPLY SYNTAX Probe.Result; REGISTERED AS { 2 999 9 1 };
cancel ACTION MODE CONFIRMED; WITH REPLY SYNTAX Probe.Other; REGISTERED AS { 2 999 9 2 };
";

/// A lab whose element answers `measure` with `reply`, and whose plans know of that only through the directive.
fn probe(directive: &str, reply: &str) -> Lab {
    let head = "USE \"probe.gdmo\" FIX \"fix.gdmo\"";
    Lab::with_files(&[
        ("probe.gdmo", PROBE),
        ("fix.gdmo", &format!("--<GDMO.Failure {directive}>--\n")),
        ("probe.rules", &format!("RULE answer ON ACTION measure THEN REPLY {reply}")),
        ("element.plan", &format!("{head} USE \"probe.rules\" ACTION measure")),
        ("plain.plan", &format!("{head} TEST a ACTION measure TEST b ACTION cancel")),
        ("asks.plan", &format!("{head} ACTION measure EXPECT REPLY (aborted 2)")),
    ])
}

#[test]
fn a_directive_says_which_alternatives_mean_failure() {
    for (directive, reply, status) in [
        ("measure aborted", "aborted : 2", 1),
        ("Probe.Result aborted", "aborted : 2", 1),
        ("cancel aborted", "aborted : 2", 0),
        ("measure aborted", "failed : NULL", 1),
        ("measure aborted EXCEPT failed", "failed : NULL", 0),
    ] {
        let lab = probe(directive, reply);
        let served = lab.simulate("element.plan", &[]);
        lab.write("one.plan", "USE \"probe.gdmo\" FIX \"fix.gdmo\" ACTION measure");
        lab.run("one.plan", &served.address, &["--allow", "action"]).has_status(status);
        lab.run("asks.plan", &served.address, &["--allow", "action"]).has_status(i32::from(reply != "aborted : 2"));
    }
}

#[test]
fn the_simulator_and_the_export_follow_the_directive() {
    let lab = probe("cancel aborted", "done : NULL");
    lab.specline("run plain.plan").ends(0, "2 passed");
    lab.with_faults("run plain.plan", &["fail ACTION cancel"]).ends(1, "aborted");
    let exported = |lab: &Lab| {
        lab.specline("export plain.plan --to ttcn3 --out out").has_status(0);
        let texts =
            lab.snapshot("out").into_iter().filter(|(path, _)| path.extension().is_some_and(|own| own == "ttcn"));
        texts.map(|(_, text)| String::from_utf8(text).unwrap()).collect::<String>().contains("aborted := ?")
    };
    assert!(exported(&lab) && !exported(&probe("measure failed", "done : NULL")));
}

#[test]
fn a_mistake_in_a_directive_stops_the_plans_that_it_concerns() {
    probe("measure abortd", "done : NULL").specline("run plain.plan").ends(2, "did you mean `aborted`");
    probe("mesure aborted", "done : NULL")
        .specline("check probe.gdmo --fix fix.gdmo")
        .ends(2, "did you mean `measure`");
}
