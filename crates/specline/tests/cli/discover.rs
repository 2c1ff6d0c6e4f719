//! `discover`, on agents that use local names or have no scoping. overwriting.rs has the tests of replacing an
//! inventory.

use crate::harness::Lab;

#[test]
fn discover_names_objects_from_the_top_where_names_are_local() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    lab.name_rack(&served.address, "local-names = true");
    lab.specline("discover rack").ends(0, "objects of");
    let inventory = lab.read("plans/rack.inventory");
    assert!(
        inventory.contains("OBJECT multiplexer / ") && inventory.contains("OBJECT msiFp /msiFpId=1"),
        "{inventory}"
    );
}

#[test]
fn discover_says_what_can_be_done_without_scopes() {
    let lab = Lab::with_example();
    let served = lab.simulate("plans/msi.plan", &[]);
    lab.name_rack(&served.address, "units = []");
    lab.specline("discover rack").ends(3, "cannot list its objects; read one with `--at`");
    assert!(!lab.path("plans/rack.inventory").exists());
    lab.specline("discover rack --at /multiplexerId=1").ends(0, "no object under that one was read");
    assert_eq!(lab.read("plans/rack.inventory").matches("OBJECT").count(), 1);
}
