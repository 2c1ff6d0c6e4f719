//! `report --bundle`: one case, for a vendor.

use std::fs;

use specline_report::CaseLog;
use specline_run::{Record, Verdict};

use crate::harness::{EVERYTHING, Lab, Outcome, Served, workspace};

const PLAN: &str =
    "TEST labels SET userLabel (\"confidential\") TEST times REQUIREMENT \"R-1\" SET waitToRestoreTime (1..5)";
const FAULT: &str = "ignore SET waitToRestoreTime (3)";

/// Runs p.plan on a served simulator with these options, which leaves its files in `out`.
fn run(lab: &Lab, options: &[&str], settings: &str) -> Served {
    let served = lab.simulate("plans/p.plan", options);
    lab.name_rack(&served.address, settings);
    lab.run("plans/p.plan", "rack", &["--allow", EVERYTHING]);
    served
}

fn new_lab(plan: &str) -> Lab {
    let lab = Lab::with_example();
    lab.write("plans/p.plan", plan);
    lab
}

fn failed(lab: &Lab) -> CaseLog {
    lab.cases("out").into_iter().find(|log| log.judgement.verdict == Verdict::Fail).unwrap()
}

fn bundle(lab: &Lab, id: &str) -> Outcome {
    lab.specline(&["report", "out", "--case", id, "--bundle", "bundle"])
}

fn files(lab: &Lab) -> Vec<String> {
    lab.read("bundle/contents.txt").lines().skip(1).map(|line| line.split_once("  ").unwrap().1.into()).collect()
}

/// Bundles a case, and checks that the capture is sound and has just as many requests as the case.
#[track_caller]
fn check_capture(lab: &Lab, log: &CaseLog) {
    let outcome = bundle(lab, &log.case.id).ends(0, "the bundle for case");
    assert!(!outcome.text.contains("capture"), "{}", outcome.text);
    let requests = log.records.iter().filter(|record| matches!(record, Record::Send { .. })).count();
    let audit = lab.specline("audit bundle/wire.pcap --plan bundle/case.trig").ends(0, &format!(" {requests} request"));
    let has_lost_link = log.judgement.verdict == Verdict::RigError;
    assert_eq!(audit.text.contains("not judged"), has_lost_link, "{}", audit.text);
}

#[test]
fn a_bundle_reproduces_its_case_anywhere_and_tells_of_no_other() {
    let mut lab = new_lab(&format!("FIX \"mend.asn\" {PLAN}"));
    let mend = "Msi DEFINITIONS ::= BEGIN WaitToRestoreTime ::= INTEGER (1..900) END\n";
    lab.write(
        "plans/mend.asn",
        format!("-- Another card.\nOther DEFINITIONS ::= BEGIN Unrelated ::= NULL END\n{mend}"),
    );
    lab.write("gdmo/other.asn", "Other DEFINITIONS ::= BEGIN Unrelated ::= INTEGER END");
    lab.variables.push(("PASSWORD", "open-sesame"));
    let served = run(&lab, &["--fault", FAULT], "password-env = 'PASSWORD'");
    let log = failed(&lab);
    check_capture(&lab, &log);
    let definitions = ["definitions/gdmo/msi.asn", "definitions/gdmo/msi.gdmo", "definitions/plans/mend.asn"];
    assert_eq!(
        files(&lab),
        [&["case.trig"], &definitions[..], &["journal.jsonl", "report.html", "wire.pcap"]].concat()
    );
    assert_eq!(lab.read("bundle/definitions/plans/mend.asn"), mend);
    let others = lab.cases("out").into_iter().map(|other| other.case.id).filter(|id| *id != log.case.id);
    for word in others.chain(["open-sesame", "confidential", "labels"].map(String::from)) {
        for file in files(&lab) {
            assert!(!lab.read_lossy(&format!("bundle/{file}")).contains(&word), "{file} has {word}");
        }
    }
    assert!(lab.read("bundle/report.html").contains("waitToRestoreTime"));
    assert!(fs::read(lab.path("bundle/wire.pcap")).unwrap().windows(3).any(|value| value == [2, 1, 3]));

    let vendor = Lab::empty();
    fs::rename(lab.path("bundle"), vendor.path("ticket")).unwrap();
    vendor.specline("check ticket/case.trig").ends(0, "0 errors, 0 warnings");
    vendor.run("ticket/case.trig", "simulator", &[]).ends(0, "1 passed");
    vendor.run("ticket/case.trig", &served.address, &[]).ends(1, &log.case.id);
}

#[test]
fn every_case_finds_its_packets_among_events_branches_and_lost_links() {
    let lab = new_lab(
        "TEST events SET administrativeState ON msiFp (locked) EXPECT EVENT stateChange
        TEST branches PARALLEL { SET revertive } AND { GET userLabel GET waitToRestoreTime }
        TEST same GET userLabel GET userLabel
        TEST times SET waitToRestoreTime (1..3)",
    );
    run(&lab, &["--confirmed-events", "--fault", "crash SET waitToRestoreTime (2)"], "");
    assert!(lab.cases("out").len() >= 6);
    for log in lab.cases("out") {
        check_capture(&lab, &log);
    }
}

#[test]
fn a_case_is_found_in_the_capture_of_a_resumed_run() {
    let lab = new_lab(PLAN);
    let _served = run(&lab, &[], "");
    let journal = lab.read("out/journal.jsonl");
    let first_verdict = journal.find("{\"verdict\"").unwrap();
    lab.write("out/journal.jsonl", &journal[..first_verdict + journal[first_verdict..].find('\n').unwrap() + 1]);
    // A journal gives the time of a resumption in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    lab.specline("run plans/p.plan --target rack --out out --resume").ends(0, "6 passed");
    let log = lab.cases("out").pop().unwrap();
    check_capture(&lab, &log);
    let capture = fs::read(lab.path("bundle/wire.pcap")).unwrap();
    let first_time = |capture: &[u8]| capture[24..32].to_vec();
    assert_eq!(first_time(&capture), first_time(&fs::read(lab.path("out/wire-2.pcap")).unwrap()));
}

#[test]
fn a_wrong_id_or_folder_is_refused_and_a_changed_plan_is_named() {
    let lab = new_lab(PLAN);
    run(&lab, &["--fault", FAULT], "");
    let id = failed(&lab).case.id;
    bundle(&lab, "").ends(2, "6 cases begin with");
    bundle(&lab, "xyz").ends(2, "no finished case");
    lab.specline(&["report", "out", "--case", &id, "--bundle", "out", "--force"]).ends(2, "the run's own folder");
    assert!(!lab.path("bundle").exists());

    bundle(&lab, &id[..8]).ends(0, &id);
    lab.write("bundle/notes.txt", "mine");
    lab.run("plans/p.plan", "simulator", &["--fault", FAULT]);
    lab.write("plans/p.plan", format!("{PLAN} -- changed"));
    bundle(&lab, &id).ends(0, "changed after that run");
    assert!(!lab.path("bundle/wire.pcap").exists() && lab.path("bundle/notes.txt").exists());

    lab.write("bundle/case.trig", "edited");
    bundle(&lab, &id).ends(2, "left alone");
    lab.specline(&["report", "out", "--case", &id, "--bundle", "bundle", "--force"]).ends(0, &id);
    lab.write("gdmo/msi.gdmo", lab.read("gdmo/msi.gdmo").replace("waitToRestoreTime", "holdTime"));
    bundle(&lab, &id).ends(2, "no longer those of the run");
}

#[test]
#[ignore = "needs ../shared"]
fn a_bundle_of_the_public_models_has_few_files_and_a_capture_that_wireshark_reads() {
    let (models, fix) = (workspace("../shared/corpus/tmn"), workspace("tests/data/tmn.fix.gdmo"));
    let job = fs::read_to_string(workspace("crates/specline/tests/cli/data/tmn/protection.plan")).unwrap();
    let lab = new_lab(&format!("USE {models:?}\nFIX {fix:?}\n{job}"));
    let served = run(&lab, &["--fault", "refuse ACTION invokeProtection (switchType forced)"], "");
    check_capture(&lab, &failed(&lab));
    let names = files(&lab).join(" ");
    assert!(names.contains("G.774.3.gdmo") && !names.contains("G.774.2"), "{names}");
    lab.specline("check bundle/case.trig").ends(0, "0 errors, 0 warnings");
    lab.run("bundle/case.trig", "simulator", &[]).ends(0, "1 passed");
    let (judge, port) = (workspace("../shared/judges/wire.py"), served.port());
    Outcome::of(lab.command("python3").arg(judge).arg(lab.path("bundle/wire.pcap")).arg(port)).has_status(0);
}
