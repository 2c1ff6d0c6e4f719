//! How a run names the objects that it addresses.

use crate::harness::Lab;

#[test]
fn the_top_object_can_be_addressed_by_its_local_name() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    lab.name_rack(&served.address, "local-names = true");
    lab.write("plans/p.plan", "SET userLabel ON multiplexer AT /");
    lab.run("plans/p.plan", "rack", &[]).ends(0, "2 passed");
    let lines = "SET userLabel ON multiplexer AT / EXPECT VALUE
                 SET administrativeState ON msiFp AT /msiFpId=1 (locked) EXPECT EVENT stateChange
                 c: CREATE errorCounter  GET multiplexerId";
    lab.write("plans/p.plan", lines);
    lab.specline("run plans/p.plan").ends(0, "passed on the simulator");
}

#[test]
fn the_runner_names_its_discriminator_where_the_element_may_not() {
    let lab = Lab::with_example();
    let binding = r#"own NAME BINDING SUBORDINATE OBJECT CLASS "X.721":eventForwardingDiscriminator;
        NAMED BY SUPERIOR OBJECT CLASS multiplexer; WITH ATTRIBUTE "X.721":discriminatorId; CREATE; DELETE;
        REGISTERED AS { 2 999 8 6 1 };"#;
    let model = lab.read("gdmo/msi.gdmo").replace("WITH-AUTOMATIC-INSTANCE-NAMING", "");
    lab.write("gdmo/msi.gdmo", format!("{model}\n{binding}"));
    lab.write("plans/p.plan", "SET administrativeState ON msiFp (locked) EXPECT EVENT stateChange");
    lab.specline("run plans/p.plan --out out").ends(0, "1 passed");
    assert!(lab.read("out/journal.jsonl").contains("32001"));
}

#[test]
fn the_lab_says_which_of_several_objects_is_meant() {
    let lab = Lab::with_example();
    lab.write("plans/two.plan", "GET degradeThreshold AT /multiplexerId=1/msiFpId=1..2");
    lab.write("plans/one.plan", "SET degradeThreshold (5)");
    let served =
        lab.simulate("plans/two.plan", &["--fault", "refuse SET degradeThreshold AT /multiplexerId=1/msiFpId=1"]);
    assert_ne!(lab.run("plans/one.plan", &served.address, &[]).status.unwrap(), 0);
    lab.name_rack(&served.address, "objects.msiFp = '/multiplexerId=1/msiFpId=2'\nlocal-names = true\npace = '1 ms'");
    lab.run("plans/one.plan", "rack", &[]).ends(0, "rack");
}
