//! What plans may say of a device's replies, and what becomes of that away from a device.

use super::{ALIVE, lab_with, verdicts};
use crate::harness::{Lab, closed_address};

const LINE: &str = "VALUE Request (id 1) (op set) (level 5)";

#[test]
fn a_line_that_expects_a_reply_never_passes_without_a_device() {
    for lines in [format!("{LINE} EXPECT REPLY Answer"), format!("{LINE} EXPECT NO REPLY"), format!("{ALIVE}{LINE}")] {
        let lab = lab_with(&lines);
        lab.run("plans/p.plan", "simulator", &[]).has_status(1);
        assert_eq!(verdicts(&lab), ["blocked no-device"]);
        lab.run("plans/p.plan", &closed_address(), &["--allow", "value"]).ends(2, "not by CMIP");
    }
    lab_with(LINE).run("plans/p.plan", "simulator", &[]).ends(0, "1 passed on no element");
}

#[test]
fn each_mistake_is_reported() {
    for (lines, words) in [
        (format!("{LINE} EXPECT REPLY Anser"), "Answer"),
        (format!("{LINE} EXPECT REPLY Answer (op set)"), "matches nothing in Answer"),
        (format!("{LINE} EXPECT ERROR ANY"), "only `REPLY` and `NO REPLY`"),
        (format!("{LINE} EXPECT NO REPLY EXPECT REPLY Answer"), "must stand after"),
        (format!("{LINE} EXPECT SOME REPLY Answer EXPECT REPLY Request"), "the same type"),
        (format!("{LINE} EXPECT NONE REPLY"), "write `EXPECT NO REPLY`"),
        (format!("{LINE} IF INVALID EXPECT NO REPLY"), "`VALUES INVALID` makes invalid"),
        (format!("m: {LINE} EXPECT REPLY Answer (id m.REPLY.id)"), "gets no reply value"),
        (format!("ALIVE {LINE} EXPECT NO REPLY\n{LINE}"), "a dead device would pass it"),
        (format!("ALIVE VALUE Request (id 1) (op set) EXPECT REPLY\n{LINE}"), "`level` could be more than one"),
        (format!("{LINE}\n{ALIVE}"), "must stand before"),
    ] {
        lab_with(&lines).specline("count plans/p.plan").ends(2, words);
    }
    let unused = format!("VALUES INVALID {LINE} EXPECT REPLY Answer (kind refused)");
    lab_with(&unused).specline("count plans/p.plan").ends(0, "write `IF INVALID`");
    let mixed = Lab::with_card("VALUE Level (1) EXPECT REPLY SET level (2)");
    mixed.specline("count p.plan").ends(2, "cannot both expect replies");
}

#[test]
fn a_type_may_be_called_alive() {
    let lab = lab_with("ALIVE\nVALUE ALIVE VALUE ALIVE");
    lab.write("gdmo/lamp.asn", "M DEFINITIONS ::= BEGIN ALIVE ::= BOOLEAN END");
    lab.specline("run plans/p.plan").ends(0, "8 passed");
}

#[test]
fn every_export_has_the_replies_and_the_probe_or_refuses() {
    let lab = lab_with(&format!("{ALIVE}{LINE} EXPECT SOME REPLY Answer (kind item) EXPECT NO REPLY Answer (level 3)"));
    let commands =
        ["expand --print trig", "expand --print jsonl", "export --to csv", "export --to html", "export --to tcl"];
    for command in commands {
        let text = lab.specline(&format!("{command} plans/p.plan")).success().replace('\\', "");
        assert!(text.contains("ALIVE VALUE") && text.contains("SOME REPLY Answer (kind item)"), "{command}: {text}");
    }
    let template = "{% for case in suite.cases %}{% for own in case.steps[0].instructions %}\
                    {{ own.kind }} {{ own.least }}{{ own.what }};{% endfor %}{% endfor %}";
    lab.write(
        "t.txt",
        template.replace("own.least", "own.least|default('')").replace("own.what", "own.what|default('')"),
    );
    lab.specline("export plans/p.plan --template t.txt").ends(0, "message ;receive 1;listen matching;");
    lab.specline("export plans/p.plan --to ttcn3 --out t").ends(2, "a probe cannot be written in TTCN-3");
    lab.write("plans/p.plan", format!("{LINE} EXPECT REPLY"));
    lab.specline("export plans/p.plan --to ttcn3 --out t").ends(2, "replies to a VALUE line cannot be written");
}
