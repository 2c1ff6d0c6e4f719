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

/// A lab whose MIB has these changes.
fn lab_with_changes(lines: &str, changes: &[(&str, &str)]) -> Lab {
    let lab = lab_with(lines);
    let mut text = lab.read("gdmo/LAMP-MIB.mib");
    for (old, new) in changes {
        assert!(text.contains(old), "{old}");
        text = text.replace(old, new);
    }
    lab.write("gdmo/LAMP-MIB.mib", text);
    lab
}

#[test]
fn diff_sees_each_clause_that_changes_an_object() {
    let lab = lab_with("");
    for (old, new, words) in [
        ("IMPLIED ", "", "switchName after its length"),
        ("INDEX { lampIndex }", "INDEX { switchLamp }", "its INDEX"),
        ("read-create", "read-write", "read-create"),
        ("SYNTAX Percent", "SYNTAX Percent UNITS \"per cent\"", "UNITS"),
        ("AUGMENTS { lampEntry }", "INDEX { lampIndex }", "AUGMENTS"),
    ] {
        lab.write("next/LAMP-MIB.mib", lab.read("gdmo/LAMP-MIB.mib").replace(old, new));
        lab.specline("diff gdmo next").ends(1, words);
    }
    lab.write("next/LAMP-MIB.mib", lab.read("gdmo/LAMP-MIB.mib").replace("IMPLIED ", ""));
    lab.specline("diff gdmo next").ends(1, "1 breaks the wire");
}

#[test]
fn a_draft_sends_only_what_a_convention_lets_an_agent_accept() {
    let lab = lab_with_changes(
        "",
        &[
            ("RowStatus, TestAndIncr", "RowStatus, TestAndIncr, StorageType, DateAndTime"),
            ("SYNTAX Counter32\n    MAX-ACCESS read-only", "SYNTAX StorageType MAX-ACCESS read-write"),
            ("DisplayString (SIZE (0..16))", "DateAndTime"),
            ("DEFVAL { \"hall\" }", ""),
        ],
    );
    lab.specline("draft hall --out plans/p.plan").success();
    let script = lab.specline("expand plans/p.plan --print trig").success();
    let sent = |attribute: &str| {
        let lines = script.lines().filter(|line| line.contains(&format!("SET {attribute} ")));
        lines.filter_map(|line| line.split(['(', ')']).nth(1)).collect_vec()
    };
    assert_eq!(sent("hallSwitchings"), ["other", "volatile", "nonVolatile"]);
    assert_eq!(sent("hallName"), ["'07D0010100000000'H", "'07D0010100000001'H"]);
    assert_eq!(sent("hallLock"), Vec::<&str>::new());
}

#[test]
fn an_agent_need_comply_with_only_one_statement() {
    let second = "other MODULE-COMPLIANCE STATUS current DESCRIPTION \"Another.\"
        MODULE MANDATORY-GROUPS { lampGroup }
            OBJECT lampColour WRITE-SYNTAX INTEGER { white(1), red(4) } DESCRIPTION \"Two.\"
            OBJECT hallDays SYNTAX BITS { workdays(0) } DESCRIPTION \"One.\"
        ::= { lampConformance 5 }\n";
    let amber = ("INTEGER { white(1) }", "INTEGER { white(1), amber(2) }");
    for place in ["lampCompliance MODULE", "\nEND"] {
        let lines = "TEST colours  SET lampColour\nTEST days  SET hallDays ({ workdays } | { sunday })";
        let lab = lab_with_changes(lines, &[amber, (place, &format!("{second}{place}"))]);
        lab.with_faults("run plans/p.plan", &["refuse SET lampColour", "refuse SET hallDays"])
            .ends_with_all(1, &["2 failed", "3 skipped"]);
    }
}

#[test]
fn an_agent_may_keep_its_rows_fixed_only_if_a_statement_says_so() {
    let lines = "TEST create  CREATE lampEntry (lampColour white) AT /lampIndex=3
        TEST delete  DELETE lampEntry AT /lampIndex=4";
    let faults = ["refuse accessDenied CREATE lampEntry", "refuse accessDenied DELETE lampEntry"];
    lab_with(lines).with_faults("run plans/p.plan", &faults).ends(1, "2 failed");
    let lab = lab_with_changes(lines, &[("OBJECT hallDays", "OBJECT lampStatus")]);
    lab.with_faults("run plans/p.plan", &faults).ends_with_all(1, &["2 skipped"]);
}

#[test]
fn an_augmenting_row_comes_and_goes_with_its_base() {
    let lab = lab_with(
        "TEST life AT /lampIndex=3
            CREATE lampEntry (lampColour red) EXPECT OBJECT ON lampWearEntry AT /lampIndex=3
            DELETE lampEntry EXPECT NO OBJECT ON lampWearEntry AT /lampIndex=3",
    );
    lab.specline("run plans/p.plan").ends(0, "1 passed");
}

#[test]
fn an_address_can_stand_in_a_name_a_clause_and_a_condition() {
    let lines = "SET switchLamp (1) AT /switchPanel=192.0.2.1 | 192.0.2.2/switchName=\"door\"
        SET hallName (127.0.0.1 | 127.0.0.2) WHERE hallName /= 127.0.0.1";
    let lab = lab_with_changes(lines, &[("DisplayString (SIZE (0..16))", "IpAddress"), ("DEFVAL { \"hall\" }", "")]);
    lab.specline("run plans/p.plan").ends(0, "2 passed");
}

#[test]
fn a_line_that_snmp_could_not_send_is_an_error() {
    let long = format!("GET switchLamp AT /switchPanel=127.0.0.1/switchName=\"{}\"", "a".repeat(114));
    let changes = [
        ("Integer32 (1..64)", "Integer32"),
        ("DisplayString (SIZE (1..8))", "DisplayString"),
        ("Percent\n    MAX-ACCESS read-create", "Percent MAX-ACCESS read-only"),
        ("DEFVAL { 50 }", ""),
    ];
    for (line, words) in [
        ("GET lampColour AT /lampIndex=-1", "SNMP cannot name the row"),
        (&long, "SNMP cannot name the row"),
        ("CREATE lampEntry (lampLevel 5) AT /lampIndex=1", "CREATE cannot give `lampLevel`"),
    ] {
        lab_with_changes(line, &changes).specline("count plans/p.plan").ends(2, words);
    }
    lab_with_changes(&long.replacen("aa", "a", 1), &changes).specline("count plans/p.plan").success();
}
