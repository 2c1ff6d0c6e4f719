//! Passwords and access control values reach the element, and no file or message.

use crate::harness::{Lab, closed_address};

#[test]
fn secrets_open_the_door_and_are_written_nowhere() {
    const SETTINGS: &str = "password-env = 'WORD'\naccess-control = { syntax = '2.999.9', env = 'BADGE' }\naccess-control-on-requests = true";
    let mut lab = Lab::with_example();
    lab.write("plans/one.plan", "SET degradeThreshold (5)");
    lab.variables = vec![("WORD", "open-sesame"), ("BADGE", "160862616467652d3137")];
    lab.name_rack(&closed_address(), SETTINGS);
    let served = lab.simulate("plans/one.plan", &["--like", "rack"]);
    lab.name_rack(&served.address, SETTINGS);

    let outcome = lab.run("plans/one.plan", "rack", &[]).ends(0, "rack");
    let files = ["wire.pcap", "journal.jsonl"].map(|name| lab.read_lossy(&format!("out/{name}")));
    assert!(files[0].contains("***********"));
    let others =
        std::fs::read_dir(lab.path("out")).unwrap().map(|file| lab.read_lossy(&file.unwrap().path().to_string_lossy()));
    for text in others.chain([outcome.text]) {
        assert!(["open-sesame", "badge-17", "62616467652d3137"].iter().all(|secret| !text.contains(secret)));
    }
    lab.variables[0].1 = "open-barley";
    lab.specline("ping rack").ends(3, "association: the peer rejected the association: authentication failed");
    lab.variables.clear();
    lab.specline("ping rack").ends(2, "is not set");
}
