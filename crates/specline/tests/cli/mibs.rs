//! The verbs on MIB modules, with the simulator.

use itertools::Itertools;

use crate::harness::{Lab, workspace};

pub(crate) fn lab_with(lines: &str) -> Lab {
    let lab = Lab::with_files(&[("plans/p.plan", lines)]);
    lab.copy(&workspace("examples/snmp/LAMP-MIB.mib"), "gdmo/LAMP-MIB.mib");
    lab
}

#[test]
fn a_draft_of_each_class_passes_and_catches_a_set_that_is_ignored() {
    let lab = lab_with("");
    for class in ["hall", "lampEntry", "lampWearEntry", "switchEntry"] {
        lab.specline(&format!("draft {class} --out plans/{class}.plan")).success();
        lab.specline(&format!("run plans/{class}.plan")).ends(0, "passed on the simulator");
    }
    lab.with_faults("run plans/lampEntry.plan", &["ignore SET lampLevel"]).ends(1, "SET lampLevel fails");
}

#[test]
fn a_row_is_created_changed_and_deleted_by_its_index() {
    let lab = lab_with(
        "TEST life AT /lampIndex=2..3
            CREATE lampEntry (lampColour red) (lampLevel ABSENT) (lampStatus ABSENT)
                EXPECT OBJECT (lampLevel 50) (lampStatus active)
            SET lampLevel (7)
            SET hallName (\"stage\")
            DELETE lampEntry",
    );
    lab.specline("run plans/p.plan").ends(0, "2 passed");
    let script = lab.specline("expand plans/p.plan --print trig").success();
    let names = script.split_whitespace().filter(|word| word.starts_with('/')).unique();
    assert_eq!(names.collect_vec(), ["/lampEntry=2", "/hall=0", "/lampEntry=3"]);
    lab.write("plans/p.plan", "SET switchLamp (1) AT /lampIndex=1");
    lab.specline("count plans/p.plan").ends(2, "write /switchPanel=.../switchName=...");
}

#[test]
fn show_and_diff_speak_of_a_mib_in_its_own_terms() {
    let lab = lab_with("");
    lab.specline("show lampEntry").ends_with_all(
        0,
        &["lampColour  GET-REPLACE; INTEGER { white(1), amber(2), red(4) }", "named  /lampIndex=...", "lampFailed"],
    );
    lab.specline("show 1.3.6.1.4.1.32473.1.1.1").ends(0, "DisplayString = OCTET STRING (SIZE (0..16))\n");
    lab.write("next/LAMP-MIB.mib", lab.read("gdmo/LAMP-MIB.mib").replace("(0..100)", "(0..80)"));
    lab.specline("diff gdmo next").ends(1, "its range is now 0..80, and was 0..100");
}
