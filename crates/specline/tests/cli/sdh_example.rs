//! examples/sdh, as one night over a socket: with no fault, and with the ten that docs/sdh.md lists.

use std::fs;

use itertools::Itertools;

use crate::harness::{Lab, Outcome, workspace};

/// Serves the example with these faults, and runs all its plans. The element must end as it began.
fn night(lab: &Lab, faults: &[&str]) -> Outcome {
    let options = faults.iter().flat_map(|fault| ["--fault", fault]).collect_vec();
    let served = lab.simulate("plans", &options);
    let state = || {
        let use_header = ["--use", "plans/sdh.header"];
        lab.specline(&[&["discover", &served.address, "--out", "state.inventory"][..], &use_header].concat()).success();
        lab.read("state.inventory")
    };
    let before = state();
    let outcome = lab.run("plans", &served.address, &["--allow", "action,create,delete,invalid", "--confirm", "600"]);
    assert_eq!(state(), before);
    outcome
}

#[test]
#[ignore = "needs ../shared"]
fn every_case_passes_and_the_capture_is_clean() {
    let lab = Lab::empty();
    lab.copy_sdh_example("");
    night(&lab, &[]).ends(0, "104 passed on");
    lab.specline("audit out/wire.pcap --use plans/sdh.header").ends(0, "0 findings");
}

#[test]
#[ignore = "needs ../shared"]
fn each_planted_fault_is_named_as_a_cause() {
    let page = fs::read_to_string(workspace("docs/sdh.md")).unwrap();
    let table = page.lines().skip_while(|line| *line != "| Fault | Cause |").skip(2);
    let rows = table.map_while(|row| row.strip_prefix("| `")?.strip_suffix(" |")?.split_once("` | "));
    let (faults, causes): (Vec<_>, Vec<_>) = rows.unzip();
    assert_eq!(faults.len(), 10);

    let lab = Lab::empty();
    lab.copy_sdh_example("");
    night(&lab, &faults).has_status(1);
    let report = lab.read("out/report.html").replace("&#x2f;", "/");
    let text: String = report.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect();
    let text = text.split_whitespace().join(" ");
    for cause in causes {
        assert!(text.contains(cause), "the report does not say: {cause}");
    }
}
