//! A target is sent nothing that cannot be undone unless the user allows it.

use crate::harness::Lab;

#[test]
fn nothing_is_sent_without_consent() {
    let lab = Lab::with_example();
    lab.write("plans/risky.plan", "TEST first SET degradeThreshold (5)\nTEST second ACTION stopLoopback (1)");
    // The first test's trigger would show in the exit status, had it been sent.
    let served = lab.simulate("plans/risky.plan", &["--fault", "crash SET degradeThreshold (5)"]);
    lab.run("plans/risky.plan", &served.address, &["--allow", "delete"])
        .ends(2, "--allow action")
        .ends(2, "risky.plan:2");

    let served = lab.simulate("plans/risky.plan", &[]);
    lab.run("plans/risky.plan", &served.address, &["--allow", "action"]).ends(0, &served.address);
    lab.name_rack(&served.address, "allow = ['action']");
    lab.run("plans/risky.plan", "rack", &[]).ends(0, "rack");
    lab.run("plans/risky.plan", "rack", &["--fault", "ignore SET degradeThreshold"]).ends(2, "only into the simulator");
    lab.run("plans/risky.plan", "reck", &[]).ends(2, "it has `rack`");
}
