//! MIB modules become classes, attributes, packages and notifications.

use std::collections::BTreeMap;
use std::process::Command;

use itertools::Itertools;
use specline_asn1::{Definition, Origin, Value};
use specline_gdmo::{Attribute, Class, Model, Notification, grammar};
use specline_source::parse::whole;

use crate::support::{Questions, corpus, files, in_corpus, in_workspace, on_disk, phrase};

fn lamp_text() -> String {
    std::fs::read_to_string(in_workspace("examples/snmp/LAMP-MIB.mib")).unwrap()
}

fn lamps() -> Model {
    files(&[("LAMP-MIB.mib", &lamp_text())]).clean()
}

/// The lamps' MIB with one change.
fn lamps_with(old: &str, new: &str) -> Model {
    assert!(lamp_text().contains(old), "{old}");
    files(&[("LAMP-MIB.mib", &lamp_text().replacen(old, new, 1))])
}

const OLD: &str = "OLD-MIB DEFINITIONS ::= BEGIN
    IMPORTS enterprises, Counter FROM RFC1155-SMI  OBJECT-TYPE FROM RFC-1212  TRAP-TYPE FROM RFC-1215;
    Acme OBJECT IDENTIFIER ::= { enterprises 32473 2 }
    fanTable OBJECT-TYPE SYNTAX SEQUENCE OF FanEntry ACCESS not-accessible STATUS mandatory ::= { Acme 1 }
    fanEntry OBJECT-TYPE SYNTAX FanEntry ACCESS not-accessible STATUS mandatory INDEX { fanSlot, INTEGER } ::= { fanTable 1 }
    FanEntry ::= SEQUENCE { fanSlot INTEGER, fanSpeed INTEGER, fanStarts Counter }
    fanSlot OBJECT-TYPE SYNTAX INTEGER ACCESS read-write STATUS mandatory ::= { fanEntry 1 }
    fanSpeed OBJECT-TYPE SYNTAX INTEGER (0..'FF'h) ACCESS read-write STATUS mandatory DEFVAL { '10'h } ::= { fanEntry 2 }
    fanStarts OBJECT-TYPE SYNTAX Counter ACCESS read-only STATUS optional ::= { fanEntry 3 }
    fanStop OBJECT-TYPE SYNTAX INTEGER { now(1) } ACCESS write-only STATUS mandatory ::= { Acme 7 1 }
    fanStuck TRAP-TYPE ENTERPRISE Acme VARIABLES { fanSpeed } ::= 3
    snmp OBJECT IDENTIFIER ::= { 1 3 6 1 2 1 11 }
    warmStart TRAP-TYPE ENTERPRISE snmp ::= 1
    END";

/// The BER of a value of an attribute, or why it is none.
fn encoding(model: &Model, attribute: &str, value: &str) -> String {
    let ty = model.template::<Attribute>(attribute).syntax.clone().unwrap();
    match model.scope().value(ty, &phrase(value)) {
        Ok(read) => {
            let written = model.value_to_string(ty, &read);
            assert_eq!(model.scope().value(ty, &phrase(&written)).unwrap(), read);
            format!("{written} is {}", hex::encode(specline_asn1::ber::encode(&model.schema, ty, &read)))
        }
        Err(problem) => problem.message.to_string(),
    }
}

#[test]
fn entries_and_groups_of_scalars_are_classes() {
    let model = lamps();
    assert_eq!(model.oid::<Class>("lampEntry"), "1.3.6.1.4.1.32473.1.2.1");
    assert_eq!(
        model.fields("lampEntry"),
        ["lampColour GET-REPLACE", "lampLevel GET-REPLACE REPLACE-WITH-DEFAULT", "lampStatus GET-REPLACE"]
    );
    assert_eq!(model.fields("hall")[..2], ["hallName GET-REPLACE REPLACE-WITH-DEFAULT", "hallSwitchings GET"]);
    let counts = model.counts();
    assert_eq!((counts.classes, counts.attributes, counts.notifications), (4, 9, 1));
    let creatable = model.all::<Class>().filter(|&(id, _)| model.bindings_of(id).any(|binding| binding.allows_create));
    let creatable = creatable.map(|(_, class)| &class.head).filter(|head| model.is_users(head));
    assert_eq!(creatable.map(|head| head.name()).collect_vec(), ["lampEntry"]);
    let [failed] = &model.template::<Class>("lampEntry").notifications[..] else { panic!() };
    assert_eq!(model[failed.id].head.name(), "lampFailed");
}

#[test]
fn types_have_the_values_that_smi_gives_them() {
    let model = lamps();
    for (attribute, value, outcome) in [
        ("lampColour", "4", "red is 020104"),
        ("lampColour", "3", "3 is outside the constraint (1..2 | 4)"),
        ("hallName", "'C3A4'H", "\"ä\" is 0402c3a4"),
        ("hallName", "'0A'H", "'0A'H is 04010a"),
        ("hallDays", "{ sunday }", "'001'B is 03020520"),
        ("hallDays", "'0001'B", "'0001'B has the bit 3, which has no name"),
        ("hallSwitchings", "4294967295", "4294967295 is 410500ffffffff"),
        ("switchPanel", "10.0.0.255", "10.0.0.255 is 40040a0000ff"),
        ("switchPanel", "10.0.0.256", "an address has four numbers from 0 to 255, as in 127.0.0.1"),
    ] {
        assert_eq!(encoding(&model, attribute, value), outcome);
    }
    let old = files(&[("old.my", OLD)]).clean();
    assert!(encoding(&old, "fanSlot", "2147483648").contains("outside"));
    assert!(encoding(&old, "fanSpeed", "256").contains("outside"));
}

#[test]
fn a_type_keeps_to_its_labels_and_to_32_bits() {
    let model = lamps_with("Integer32 (0..100)", "INTEGER (0..MAX)").clean();
    assert_eq!(encoding(&model, "lampLevel", "2147483647"), "2147483647 is 02047fffffff");
    assert!(encoding(&model, "lampLevel", "2147483648").contains("outside"));
    let days = "BITS { workdays(0), saturday(1), sunday(2) }";
    let text = lamp_text()
        .replace(days, "Days { workdays(0), sunday(2) }")
        .replace("lampEvents OBJECT", &format!("Days ::= {days}\nlampEvents OBJECT"));
    let model = files(&[("LAMP-MIB.mib", &text)]).clean();
    assert!(encoding(&model, "hallDays", "'01'B").contains("has no name"));
    assert_eq!(encoding(&model, "hallDays", "{ sunday }"), "'001'B is 03020520");
}

#[test]
fn a_default_may_name_the_alternative_of_a_network_address() {
    for default in ["internet 'C0000201'H", "internet : 'C0000201'H", "'C0000201'H"] {
        let text = OLD.replace("INTEGER (0..'FF'h)", "NetworkAddress").replace("'10'h", default);
        let model = files(&[("old.my", &text.replace("enterprises, ", "enterprises, NetworkAddress, "))]).clean();
        let found = model.template::<Class>("fanEntry").fields[1].default.clone();
        assert_eq!(found, Some(Value::choice("internet", Value::Octets(vec![192, 0, 2, 1]))));
    }
}

#[test]
fn compliance_says_what_an_agent_may_lack() {
    let model = lamps();
    let conditions = |class: &str| {
        let packages = model.template::<Class>(class).packages.iter();
        let describe = |used: &specline_gdmo::PackageUse| {
            format!("{} {}", model[used.package].head.name(), used.condition_text().unwrap_or("always".into()))
        };
        packages.map(describe).collect_vec()
    };
    assert_eq!(conditions("hall"), ["lampGroup always", "hallDays the agent lets it be written"]);
    assert_eq!(conditions("lampWearEntry"), ["lampWearGroup the lamps have hour meters"]);
    let colour = &model.template::<Class>("lampEntry").fields[0];
    assert_eq!(model.schema.integers(colour.required[0], specline_asn1::Extent::Known).to_string(), "1");
}

#[test]
fn smi_version_1_has_traps_and_bare_types_in_an_index() {
    let model = files(&[("old.my", OLD)]).clean();
    assert_eq!(model.oid::<Notification>("fanStuck"), "1.3.6.1.4.1.32473.2.0.3");
    assert_eq!(model.oid::<Notification>("warmStart"), "1.3.6.1.6.3.1.1.5.2");
    assert_eq!(model.fields("fanEntry"), ["fanSlot GET", "fanSpeed GET-REPLACE REPLACE-WITH-DEFAULT", "fanStarts GET"]);
    let fields = &model.template::<Class>("fanEntry").fields;
    assert_eq!(fields.iter().map(|field| field.is_conditional).collect_vec(), [false, false, true]);
    assert_eq!(fields[1].default, Some(Value::integer(16)));
    assert_eq!(model.fields("Acme-7"), ["fanStop REPLACE"]);
    assert_eq!(encoding(&model, "fanEntry", "{ fanSlot 1, index2 2 }"), "{ fanSlot 1, index2 2 } is 3006020101020102");
}

#[test]
fn a_row_is_named_by_its_class_or_by_its_index() {
    let model = lamps();
    let name = |class: &str, text: &str| {
        let class = model.find::<Class>(&whole(&phrase(class), grammar::label).unwrap()).unwrap();
        let read = model.read_name_in(Some(class), &phrase(text));
        read.map_or_else(|problem| problem.message.to_string(), |name| model.name_to_string(&name))
    };
    assert_eq!(name("lampEntry", "/lampIndex=3"), "/lampEntry=3");
    assert_eq!(name("lampWearEntry", "/lampEntry=3"), "/lampWearEntry=3");
    assert_eq!(name("hall", "/"), "/hall=0");
    let switch = "/switchEntry={ switchPanel 127.0.0.1, switchName \"a\" }";
    assert_eq!(name("switchEntry", "/switchPanel=127.0.0.1/switchName=\"a\""), switch);
    assert_eq!(name("switchEntry", switch), switch);
    assert_eq!(name("switchEntry", "/lampIndex=3"), "this does not name a row of `switchEntry`");
}

#[test]
fn the_newest_definition_of_an_object_counts() {
    let older = lamp_text().replace("202701050000Z", "9901050000Z").replace("(0..100)", "(0..10)");
    let user = "USER-MIB DEFINITIONS ::= BEGIN IMPORTS Percent FROM LAMP-MIB; Share ::= Percent END";
    for order in [[&older, &lamp_text()], [&lamp_text(), &older]] {
        let model = files(&[("a.mib", order[0]), ("b.mib", order[1]), ("c.mib", user)]);
        assert_eq!(model.counts().attributes, 9);
        assert_eq!(encoding(&model, "lampLevel", "100"), "100 is 020164");
        assert_eq!(model.clean().encoding("Share", "100"), "020164");
    }
}

#[test]
fn each_mistake_is_one_problem_and_spares_the_rest() {
    for (old, new, words) in [
        ("MAX-ACCESS read-create", "MAX-ACCESS read-creat", &["error", "did you mean `read-create`"][..]),
        ("DEFVAL { 50 }", "DEFVAL { 500 }", &["warning", "`DEFVAL` is ignored"]),
        ("DEFVAL { { workdays } }", "DEFVAL { '10'H }", &["warning", "`DEFVAL` is ignored"]),
        ("current\n    DESCRIPTION \"How bright", "curent DESCRIPTION \"", &["error", "did you mean `current`"]),
        ("{ lampEvents 1 }", "{ lampEvents 4294967296 }", &["error", "each of 32 bits"]),
        ("DEFVAL { 50 }", "DEFAULT 50", &["error", "expected a clause"]),
        ("SYNTAX Percent", "SYNTAX Percnt", &["error", "did you mean `Percent`"]),
        ("    INDEX { lampIndex }\n", "", &["error", "has no `INDEX`"]),
        ("AUGMENTS { lampEntry }", "AUGMENTS { lampWearEntry }", &["error", "augments itself"]),
        ("{ lampWearEntry 1 }", "{ lampWearEntri 1 }", &["error", "`lampWearEntri` is not defined"]),
        ("Counter32, IpAddress", "IpAddress", &["warning", "`Counter32` is not imported"]),
        ("{ hall 4 }", "{ hall 1 }", &["warning", "`hallLock` is left out"]),
    ] {
        let model = lamps_with(old, new);
        model.one_problem(words);
        assert_eq!(encoding(&model, "hallName", "\"a\""), "\"a\" is 040161");
    }
}

#[test]
fn a_fix_replaces_one_definition() {
    let broken = lamp_text().replace("SYNTAX Percent", "SYNTAX Percnt");
    let fix = "LAMP-MIB DEFINITIONS ::= BEGIN
        lampLevel OBJECT-TYPE SYNTAX INTEGER { dim(1) } MAX-ACCESS read-only STATUS current ::= { lampEntry 3 } END";
    let model = files(&[("fix.mib", fix), ("LAMP-MIB", &broken)]).clean();
    assert_eq!(model.fields("lampEntry")[1], "lampLevel GET");
}

#[test]
fn a_mib_is_found_under_each_usual_name() {
    for name in ["LAMP-MIB.mib", "lamp.MY", "LAMP-MIB.txt", "LAMP-MIB"] {
        let model = on_disk(&[(name, lamp_text().replace('\n', "\r\n").as_bytes()), ("README", b"MIBs of ours")], "");
        assert_eq!(model.clean().counts().classes, 4, "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_corpus_has_errors_only_where_its_text_is_broken() {
    let broken = |folder: &str| {
        let errors = corpus(folder).problems.into_iter().filter(|problem| problem.is_error());
        errors.map(|error| error.span.file().path().file_stem().unwrap().to_str().unwrap().to_owned()).dedup().join(" ")
    };
    assert_eq!(broken("mibs/net-snmp"), "");
    // Four import what the folder's edition of another module lacks. The last defines identifiers by themselves.
    assert_eq!(broken("mibs/optical"), "JNX-OPT-IF-MIB JUNIPER-IFOTN-MIB JUNIPER-OTN-MIB RAD-MIB SL-NE-MIB");
}

#[test]
#[ignore = "needs ../shared and snmptranslate"]
fn every_identifier_is_the_one_that_snmptranslate_gives() {
    for folder in ["mibs/net-snmp", "mibs/optical"] {
        let model = corpus(folder);
        let mut ours = BTreeMap::<&str, Vec<String>>::new();
        let modules = model.schema.modules().filter(|(_, module)| module.origin == Origin::Folder);
        for (name, definition) in modules.flat_map(|(_, module)| &module.definitions) {
            if let Definition::Value(Ok((_, Value::Oid(oid)))) = definition {
                ours.entry(name.text()).or_default().push(oid.to_string());
            }
        }
        for (_, head) in model.heads().filter(|(_, head)| model.is_users(head)) {
            ours.entry(head.name()).or_default().extend(head.known_oid().map(ToString::to_string));
        }
        let output = Command::new("snmptranslate").args(["-Tz", "-m", "ALL", "-M"]).arg(in_corpus(folder)).output();
        let listing = String::from_utf8(output.unwrap().stdout).unwrap();
        let theirs =
            listing.lines().filter_map(|line| line.split('"').skip(1).step_by(2).collect_tuple()).collect_vec();
        // snmptranslate makes up a name for a node that has none. It also lists the arcs that LLDP-MIB names in passing.
        let in_passing = ["iso", "std", "iso8802", "ieee802dot1", "ieee802dot1mibs"];
        let is_defined =
            |name: &str| !name.contains('#') && !name.starts_with("anonymous") && !in_passing.contains(&name);
        let disputed = theirs.iter().filter(|&&(name, oid): &&(&str, &str)| {
            is_defined(name) && ours.get(name).is_none_or(|own| !own.iter().any(|own| own == oid))
        });
        assert_eq!(disputed.take(9).collect_vec(), Vec::<&(&str, &str)>::new(), "{folder}");
        assert!(theirs.len() > 2500, "{folder}: {}", theirs.len());
    }
}
