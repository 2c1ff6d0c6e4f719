//! Types that are huge, circular or nested too deeply get a message, and never a hang or a crash.

use itertools::Itertools;

use crate::harness::Lab;

/// A lab with m.asn, a module with this body, and m.plan, a plan for its type `T0`.
fn with_module(body: &str) -> Lab {
    let lab = Lab::with_example();
    lab.write("m.asn", format!("M DEFINITIONS AUTOMATIC TAGS ::= BEGIN\n{body}\nEND"));
    lab.write("m.plan", "USE \"m.asn\"\nVALUE T0");
    lab
}

/// Types that each hold the next one twice, so that `T0` has 2^60 leaves.
fn doubling() -> String {
    (0..60).map(|n| format!("T{n} ::= SEQUENCE {{ a T{0}, b T{0} }}\n", n + 1)).join("") + "T60 ::= BOOLEAN"
}

#[test]
fn a_huge_type_is_cut_and_a_broken_one_says_why() {
    let chain = (0..5000).map(|n| format!("C{n} ::= SET {{ a C{} OPTIONAL }}\n", n + 1)).join("");
    let lab = with_module(&format!("{}\n{chain}C5000 ::= Gone", doubling()));
    assert_eq!(lab.specline("show T0 --use m.asn").ends(0, "as above").text.lines().count(), 121);
    assert!(lab.specline("show C0 --use m.asn").ends(0, "…").text.lines().count() <= 200);
    lab.specline("show C4999 --use m.asn").ends(0, "broken: `Gone` is not defined");
}

#[test]
#[ignore = "slow"]
fn a_plan_that_reaches_an_extreme_type_is_refused_by_name() {
    for (body, phrase) in
        [(&*doubling(), "limit"), (&format!("T0 ::= {}NULL", "SET OF ".repeat(100_000)), "limit of 100")]
    {
        with_module(body).specline("count m.plan").ends(2, phrase);
    }
}
