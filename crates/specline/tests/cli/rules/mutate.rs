//! `mutate`: whether a suite notices mistakes that are put into the rules.

use itertools::Itertools;

use super::{PLAN, json, protection_lab};

#[test]
#[ignore = "slow"]
fn the_example_verifies_and_leaves_no_survivor() {
    let lab = protection_lab();
    lab.specline(&["verify", PLAN]).ends(0, "0 mistakes");
    let score = &json(&lab, &["mutate", PLAN])[0];
    assert!(score["survived"] == 0 && score["killed"].as_u64() >= Some(200), "{score}");
    let kinds =
        score["mutants"].as_array().unwrap().iter().filter(|own| own["fate"] == "killed").map(|own| &own["kind"]);
    assert_eq!(kinds.unique().count(), 6);
}

#[test]
fn survivors_get_the_cases_that_kill_them() {
    let lab = protection_lab();
    let text = "VARIABLE n INTEGER (0..2)
        RULE up ON ACTION stopLoopback (1) WHEN n < 2 THEN n := n + 1
        RULE down ON ACTION stopLoopback (2) WHEN n > 0 THEN n := 0
        RULE refuse ON ACTION stopLoopback OTHERWISE THEN REFUSE invalidArgumentValue";
    lab.write("plans/n.rules", text);
    lab.write("plans/n.plan", "USE \"n.rules\"\r\nACTION stopLoopback (1)");
    lab.specline("mutate plans/n.plan").ends(1, "this kills it:\n    ACTION stopLoopback ON msiFp (");
    lab.specline("mutate plans/n.plan --add").ends(0, " 0 survived");
    assert!(lab.read("plans/n.plan").contains("\r\nTEST kills-1\r\n"));
    lab.specline("run plans/n.plan --out out").ends(0, "passed");
}
