//! `report --bundle`: one case, for a vendor.

use std::fs;

use specline_report::CaseLog;
use specline_run::{Record, Verdict};

use crate::harness::{EVERYTHING, Lab, Outcome, Served, workspace};

const PLAN: &str =
    "TEST labels SET userLabel (\"confidential\") TEST times REQUIREMENT \"R-1\" SET waitToRestoreTime (1..5)";
const FAULT: &str = "ignore SET waitToRestoreTime (3)";

/// Runs p.plan on a served simulator with these options, which leaves its files in `out`.
fn run(bench: &Lab, options: &[&str], settings: &str) -> Served {
    let served = bench.simulate("plans/p.plan", options);
    bench.name_rack(&served.address, settings);
    bench.run("plans/p.plan", "rack", &["--allow", EVERYTHING]);
    served
}

fn lab(plan: &str) -> Lab {
    let bench = Lab::with_example();
    bench.write("plans/p.plan", plan);
    bench
}

fn failed(bench: &Lab) -> CaseLog {
    bench.cases("out").into_iter().find(|log| log.judgement.verdict == Verdict::Fail).unwrap()
}

fn bundle(bench: &Lab, id: &str) -> Outcome {
    bench.specline(&["report", "out", "--case", id, "--bundle", "bundle"])
}

fn files(bench: &Lab) -> Vec<String> {
    bench.read("bundle/contents.txt").lines().skip(1).map(|line| line.split_once("  ").unwrap().1.into()).collect()
}

/// Bundles a case, and checks that the capture is sound and has just as many requests as the case.
#[track_caller]
fn check_capture(bench: &Lab, log: &CaseLog) {
    let ending = bundle(bench, &log.case.id).ends(0, "the bundle for case");
    assert!(!ending.text.contains("capture"), "{}", ending.text);
    let requests = log.records.iter().filter(|record| matches!(record, Record::Send { .. })).count();
    let audit =
        bench.specline("audit bundle/wire.pcap --plan bundle/case.trig").ends(0, &format!(" {requests} request"));
    let has_lost_link = log.judgement.verdict == Verdict::RigError;
    assert_eq!(audit.text.contains("not judged"), has_lost_link, "{}", audit.text);
}

#[test]
fn a_bundle_reproduces_its_case_anywhere_and_tells_of_no_other() {
    let mut bench = lab(&format!("FIX \"mend.asn\" {PLAN}"));
    let mend = "Msi DEFINITIONS ::= BEGIN WaitToRestoreTime ::= INTEGER (1..900) END\n";
    bench.write(
        "plans/mend.asn",
        format!("-- Another card.\nOther DEFINITIONS ::= BEGIN Unrelated ::= NULL END\n{mend}"),
    );
    bench.write("gdmo/other.asn", "Other DEFINITIONS ::= BEGIN Unrelated ::= INTEGER END");
    bench.variables.push(("PASSWORD", "open-sesame"));
    let served = run(&bench, &["--fault", FAULT], "password-env = 'PASSWORD'");
    let log = failed(&bench);
    check_capture(&bench, &log);
    let definitions = ["definitions/gdmo/msi.asn", "definitions/gdmo/msi.gdmo", "definitions/plans/mend.asn"];
    assert_eq!(
        files(&bench),
        [&["case.trig"], &definitions[..], &["journal.jsonl", "report.html", "wire.pcap"]].concat()
    );
    assert_eq!(bench.read("bundle/definitions/plans/mend.asn"), mend);
    let others = bench.cases("out").into_iter().map(|other| other.case.id).filter(|id| *id != log.case.id);
    for word in others.chain(["open-sesame", "confidential", "labels"].map(String::from)) {
        for file in files(&bench) {
            assert!(!bench.read_lossy(&format!("bundle/{file}")).contains(&word), "{file} has {word}");
        }
    }
    assert!(bench.read("bundle/report.html").contains("waitToRestoreTime"));
    assert!(fs::read(bench.path("bundle/wire.pcap")).unwrap().windows(3).any(|value| value == [2, 1, 3]));

    let vendor = Lab::empty();
    fs::rename(bench.path("bundle"), vendor.path("ticket")).unwrap();
    vendor.specline("check ticket/case.trig").ends(0, "0 errors, 0 warnings");
    vendor.run("ticket/case.trig", "simulator", &[]).ends(0, "1 passed");
    vendor.run("ticket/case.trig", &served.address, &[]).ends(1, &log.case.id);
}

#[test]
fn every_case_finds_its_packets_among_events_branches_and_lost_links() {
    let bench = lab("TEST events SET administrativeState ON msiFp (locked) EXPECT EVENT stateChange
        TEST branches PARALLEL { SET revertive } AND { GET userLabel GET waitToRestoreTime }
        TEST same GET userLabel GET userLabel
        TEST times SET waitToRestoreTime (1..3)");
    run(&bench, &["--confirmed-events", "--fault", "crash SET waitToRestoreTime (2)"], "");
    assert!(bench.cases("out").len() >= 6);
    for log in bench.cases("out") {
        check_capture(&bench, &log);
    }
}

#[test]
fn a_case_is_found_in_the_capture_of_a_resumed_run() {
    let bench = lab(PLAN);
    let _served = run(&bench, &[], "");
    let journal = bench.read("out/journal.jsonl");
    let first_verdict = journal.find("{\"verdict\"").unwrap();
    bench.write("out/journal.jsonl", &journal[..first_verdict + journal[first_verdict..].find('\n').unwrap() + 1]);
    // A journal gives the time of a resumption in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    bench.specline("run plans/p.plan --target rack --out out --resume").ends(0, "6 passed");
    let log = bench.cases("out").pop().unwrap();
    check_capture(&bench, &log);
    let capture = fs::read(bench.path("bundle/wire.pcap")).unwrap();
    let first_time = |capture: &[u8]| capture[24..32].to_vec();
    assert_eq!(first_time(&capture), first_time(&fs::read(bench.path("out/wire-2.pcap")).unwrap()));
}

#[test]
fn a_wrong_id_or_folder_is_refused_and_a_changed_plan_is_named() {
    let bench = lab(PLAN);
    run(&bench, &["--fault", FAULT], "");
    let id = failed(&bench).case.id;
    bundle(&bench, "").ends(2, "6 cases begin with");
    bundle(&bench, "xyz").ends(2, "no finished case");
    bench.specline(&["report", "out", "--case", &id, "--bundle", "out", "--force"]).ends(2, "the run's own folder");
    assert!(!bench.path("bundle").exists());

    bundle(&bench, &id[..8]).ends(0, &id);
    bench.write("bundle/notes.txt", "mine");
    bench.run("plans/p.plan", "simulator", &["--fault", FAULT]);
    bench.write("plans/p.plan", format!("{PLAN} -- changed"));
    bundle(&bench, &id).ends(0, "changed after that run");
    assert!(!bench.path("bundle/wire.pcap").exists() && bench.path("bundle/notes.txt").exists());

    bench.write("bundle/case.trig", "edited");
    bundle(&bench, &id).ends(2, "left alone");
    bench.specline(&["report", "out", "--case", &id, "--bundle", "bundle", "--force"]).ends(0, &id);
    bench.write("gdmo/msi.gdmo", bench.read("gdmo/msi.gdmo").replace("waitToRestoreTime", "holdTime"));
    bundle(&bench, &id).ends(2, "no longer those of the run");
}

#[test]
#[ignore = "needs ../shared"]
fn a_bundle_of_the_public_models_has_few_files_and_a_capture_that_wireshark_reads() {
    let (models, fix) = (workspace("../shared/corpus/tmn"), workspace("tests/data/tmn.fix.gdmo"));
    let job = fs::read_to_string(workspace("crates/specline/tests/cli/data/tmn/protection.plan")).unwrap();
    let bench = lab(&format!("USE {models:?}\nFIX {fix:?}\n{job}"));
    let served = run(&bench, &["--fault", "refuse ACTION invokeProtection (switchType forced)"], "");
    check_capture(&bench, &failed(&bench));
    let names = files(&bench).join(" ");
    assert!(names.contains("G.774.3.gdmo") && !names.contains("G.774.2"), "{names}");
    bench.specline("check bundle/case.trig").ends(0, "0 errors, 0 warnings");
    bench.run("bundle/case.trig", "simulator", &[]).ends(0, "1 passed");
    let (judge, port) = (workspace("../shared/judges/wire.py"), served.port());
    Outcome::of(bench.command("python3").arg(judge).arg(bench.path("bundle/wire.pcap")).arg(port)).has_status(0);
}
