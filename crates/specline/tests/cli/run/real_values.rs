//! Agents that conform, and differ from the simulator's usual ways.

use std::io::Read;
use std::net::TcpListener;

use crate::bench::Bench;

const AMPLIFIER: &str = r#"
Amplifier DEFINITIONS IMPLICIT TAGS ::= BEGIN
IMPORTS ObjectInstance FROM CMIP-1;
Number ::= INTEGER (1..9)
Gain ::= REAL
Band ::= SEQUENCE { low REAL, steps SET SIZE (2) OF REAL }
Feed ::= SEQUENCE { from ObjectInstance, share REAL }
END
amplifier MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY amplifierPackage PACKAGE
        ATTRIBUTES amplifierId GET, gain GET-REPLACE, band GET-REPLACE, feed GET-REPLACE;;;
REGISTERED AS { 2 999 8 3 1 };
amplifierId ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Number; REGISTERED AS { 2 999 8 7 1 };
gain ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Gain; REGISTERED AS { 2 999 8 7 2 };
band ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Band; REGISTERED AS { 2 999 8 7 3 };
feed ATTRIBUTE WITH ATTRIBUTE SYNTAX Amplifier.Feed; REGISTERED AS { 2 999 8 7 4 };"#;

const REALS: &str = r#"USE "amplifier.gdmo"
TEST alone SET gain (0.5 | 0.1 | 3)
TEST nested SET band (low 0.25 | 0.3) (steps { 0.1, 7 })
TEST beside SET feed (from /amplifierId=1) (share 0.75)
TEST created CREATE amplifier AT /amplifierId=2 (gain 1.5) (feed ABSENT) (band ABSENT) EXPECT ANY
"#;

fn with_reals() -> Bench {
    let bench = Bench::new();
    bench.write("plans/amplifier.gdmo", AMPLIFIER);
    bench.write("plans/reals.plan", REALS);
    bench
}

/// The id and the `ber` of each case.
fn printed(bench: &Bench) -> Vec<(String, String)> {
    let output = bench.command(&["expand", "plans/reals.plan", "--print", "jsonl"]).output().unwrap();
    let case = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        (case["id"].as_str().unwrap().to_owned(), case["steps"][0]["ber"].as_str().unwrap().to_owned())
    };
    String::from_utf8(output.stdout).unwrap().lines().map(case).collect()
}

#[test]
fn reals_are_printed_in_binary_and_their_cases_keep_the_ids_of_the_first_release() {
    let bench = with_reals();
    let expected = [
        ("94c4f760f7a0e04a", "090380ff01"),
        ("11535d50d8f84a31", "090603312e452d31"),
        ("e4e4e6e17d95dc78", "0903800003"),
        ("42aac0b1ebf154a7", "3014090380fe01310d0903800007090603312e452d31"),
        ("251b18ae93bf7d6c", "3017090603332e452d31310d0903800007090603312e452d31"),
        ("8e8250040bddc3c1", "3015a20e310c300a06058837080701020101090380fe03"),
        ("24e416ba1912b0fb", "310e300c80058837080702090380ff03"),
    ];
    assert_eq!(printed(&bench), expected.map(|(id, ber)| (id.to_owned(), ber.to_owned())));
    let bare = bench.command(&["expand", "plans/reals.plan", "--print", "ber"]).output().unwrap().stdout;
    assert_eq!(hex::encode(bare), expected.map(|(_, ber)| ber).concat());
}

#[test]
fn the_wire_has_the_octets_that_are_printed() {
    let bench = with_reals();
    let served = bench.simulate("plans/reals.plan", &[]);
    bench.run("plans/reals.plan", &served.address, &["--allow", "create,invalid"]).is(0, "7 passed");
    let wire = hex::encode(std::fs::read(bench.path("out/wire.pcap")).unwrap());
    for (id, ber) in printed(&bench) {
        // The attributes of a CREATE travel under a tag of its own.
        assert!(wire.contains(ber.strip_prefix("31").unwrap_or(&ber)), "{id}");
    }
}

#[test]
fn rules_see_a_real_that_came_in_binary() {
    let bench = with_reals();
    bench.write("plans/r.rules", "RULE r ON SET gain (0.5) THEN REFUSE accessDenied");
    bench.write("plans/p.plan", "USE \"amplifier.gdmo\", \"r.rules\"\nSET gain (0.5 | 3)");
    let served = bench.simulate("plans/p.plan", &[]);
    bench.run("plans/p.plan", &served.address, &[]).is(0, "2 passed");
    assert!(bench.read("out/journal.jsonl").contains("accessDenied"));
}

#[test]
fn the_top_object_can_be_addressed_by_its_local_name() {
    let bench = Bench::new();
    let served = bench.simulate("plans/msi.plan", &[]);
    bench.name_rack(&served.address, "local-names = true");
    bench.write("plans/p.plan", "SET userLabel ON multiplexer AT /");
    bench.run("plans/p.plan", "rack", &[]).is(0, "2 passed");
    let lines = "SET userLabel ON multiplexer AT / EXPECT VALUE
                 SET administrativeState ON msiFp AT /msiFpId=1 (locked) EXPECT EVENT stateChange
                 c: CREATE errorCounter  GET multiplexerId";
    bench.write("plans/p.plan", lines);
    bench.specline(&["run", "plans/p.plan"]).is(0, "passed on the simulator");
}

#[test]
fn the_runner_names_its_discriminator_where_the_element_may_not() {
    let bench = Bench::new();
    let binding = r#"own NAME BINDING SUBORDINATE OBJECT CLASS "X.721":eventForwardingDiscriminator;
        NAMED BY SUPERIOR OBJECT CLASS multiplexer; WITH ATTRIBUTE "X.721":discriminatorId; CREATE; DELETE;
        REGISTERED AS { 2 999 8 6 1 };"#;
    let model = bench.read("gdmo/msi.gdmo").replace("WITH-AUTOMATIC-INSTANCE-NAMING", "");
    bench.write("gdmo/msi.gdmo", &format!("{model}\n{binding}"));
    bench.write("plans/p.plan", "SET administrativeState ON msiFp (locked) EXPECT EVENT stateChange");
    bench.specline(&["run", "plans/p.plan", "--out", "out"]).is(0, "1 passed");
    assert!(bench.read("out/journal.jsonl").contains("32001"));
}

#[test]
fn discover_names_objects_from_the_top_where_names_are_local() {
    let bench = Bench::new();
    let served = bench.simulate("plans/msi.plan", &[]);
    bench.name_rack(&served.address, "local-names = true");
    bench.specline(&["discover", "rack"]).is(0, "objects of");
    let inventory = bench.read("plans/rack.inventory");
    assert!(inventory.contains("OBJECT 2.999.1.3.1 / ") && inventory.contains("-- msiFp /msiFpId=1"), "{inventory}");
}

#[test]
fn discover_says_what_can_be_done_without_scopes() {
    let bench = Bench::new();
    let served = bench.simulate("plans/msi.plan", &[]);
    bench.name_rack(&served.address, "units = []");
    bench.specline(&["discover", "rack"]).is(3, "cannot list its objects; read one with `--at`");
    assert!(!bench.path("plans/rack.inventory").exists());
    bench.specline(&["discover", "rack", "--at", "/multiplexerId=1"]).is(0, "no object under that one was read");
    assert_eq!(bench.read("plans/rack.inventory").matches("OBJECT").count(), 1);
}

#[test]
fn ping_does_not_blame_tcp_when_the_peer_hangs_up_on_the_transport_request() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("cmip://{}", listener.local_addr().unwrap());
    let peer = std::thread::spawn(move || listener.accept().unwrap().0.read(&mut [0; 100]).unwrap());
    let ending = Bench::new().specline(&["ping", &address]);
    ending.is(3, "TCP           ok\nerror: transport: no answer to the connection request");
    assert!(!ending.said.contains("simulate"), "{}", ending.said);
    peer.join().unwrap();
}

#[test]
fn audit_reports_the_capture_of_a_run_that_could_not_associate() {
    let bench = Bench::new();
    for (selector, layer) in [("tsel", "transport"), ("ssel", "session"), ("psel", "presentation")] {
        bench.name_rack("cmip://127.0.0.1:1", &format!("called.{selector} = '0001'"));
        let served = bench.simulate("plans/msi.plan", &["--like", "rack"]);
        bench.run("plans/msi.plan", &served.address, &[]).is(3, layer);
        bench.specline(&["audit", "out/wire.pcap"]).is(1, &format!("the association failed: {layer}"));
    }
}
