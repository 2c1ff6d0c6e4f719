//! The files of `--to ttcn3`, and whether Titan takes them.

use std::path::Path;

use super::awkward::{awkward_lab, awkward_lab_with, expanded_cases};
use crate::harness::{Lab, Outcome, workspace};

const EXPORT: [&str; 6] = ["export", "p.plan", "--to", "ttcn3", "--out", "out"];

/// Exports a plan or script to a folder of its own, and has Titan check all that is there.
#[track_caller]
fn is_accepted(lab: &Lab, input: &Path) {
    let out = Lab::empty();
    lab.specline(&["export", input.to_str().unwrap(), "--to", "ttcn3", "--out", out.path("").to_str().unwrap()])
        .success();
    let checked = Outcome::of(out.command("sh").args(["-c", "compiler -s *.ttcn *.asn"]));
    assert_eq!(checked.status, Some(0), "{}:\n{}", input.display(), checked.stderr);
}

fn plans_in(folder: &Path) -> Vec<std::path::PathBuf> {
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let plans: Vec<_> = files.filter(|path| path.extension() == Some("plan".as_ref())).collect();
    assert!(!plans.is_empty());
    plans
}

#[test]
fn each_case_is_a_testcase_that_the_control_part_runs() {
    let lab = awkward_lab();
    lab.specline("export awkward.plan --to ttcn3 --out out").success();
    assert_eq!(lab.list("out"), ["Awkward_Tests.ttcn", "Awkward_Types.asn", "Specline.ttcn"]);
    let module = lab.read("out/Awkward_Tests.ttcn");
    assert!(module.is_ascii());
    for opening in ["testcase ", "  execute("] {
        let names = module.lines().filter_map(|line| line.strip_prefix(opening)?.split_once('('));
        let ids: Vec<_> = names.map(|(name, _)| name.rsplit('_').next().unwrap()).collect();
        assert_eq!(ids, expanded_cases(&lab, "awkward.plan").iter().map(|case| &case["id"]).collect::<Vec<_>>());
    }
}

#[test]
fn what_a_side_effect_may_change_is_saved_before_the_first_line() {
    let saved_early = |lines: &str| {
        let lab = awkward_lab_with(lines);
        lab.specline(&EXPORT).success();
        let module = lab.read("out/P_Tests.ttcn");
        let before_lines = module.split_once("f_open(").unwrap().1.split_once("// ").unwrap().0;
        before_lines.matches("e_early").count()
    };
    assert_eq!(saved_early(r#"SET flags ({ a }) SET note ("a")"#), 2);
    assert_eq!(saved_early(r#"GET note SET flags ({ a })"#), 0);
    assert_eq!(saved_early(r#"SET flags ({ a }) TEARDOWN SET note ("a")"#), 1);
    assert_eq!(saved_early(r#"SET flags ({ a }) WAIT 0 s ON card EXPECT OBJECT (note "b") SET note ("a")"#), 2);
}

#[test]
fn a_set_that_only_permits_removing_is_put_back_by_its_members() {
    let lab = awkward_lab_with("REMOVE colours ({ red })");
    lab.write("awkward.gdmo", lab.read("awkward.gdmo").replace("GET ADD-REMOVE", "GET REMOVE"));
    lab.specline(&EXPORT).success();
    assert!(lab.read("out/P_Tests.ttcn").contains("e_by_members"));
}

#[test]
fn a_script_exports_as_its_plan_does() {
    let lab = awkward_lab();
    lab.write("awkward.trig", lab.specline("expand awkward.plan --print trig").success());
    let [plan, script] = ["awkward.plan", "awkward.trig"].map(|input| {
        lab.specline(&["export", input, "--to", "ttcn3", "--out", "out"]).success();
        lab.read("out/Awkward_Tests.ttcn").replace(input, "").rsplit_once("// Generated").unwrap().0.to_owned()
    });
    assert_eq!(plan, script);
}

#[test]
fn an_edited_file_is_kept_and_so_are_those_beside_it() {
    let lab = awkward_lab_with("SET flags ({ a })");
    lab.specline(&EXPORT).success();
    let (edited, tests) = (lab.read("out/Specline.ttcn").replace("30.0", "5.0"), lab.read("out/P_Tests.ttcn"));
    lab.write("out/Specline.ttcn", &edited);
    lab.write("p.plan", lab.read("p.plan").replace("{ a }", "{ b }"));
    assert!(lab.specline(&EXPORT).refusal().contains("Specline.ttcn has been edited"));
    assert_eq!((lab.read("out/Specline.ttcn"), lab.read("out/P_Tests.ttcn")), (edited, tests.clone()));
    assert_eq!(lab.list("out").len(), 3);
    lab.specline(&[&EXPORT[..], &["--force"]].concat()).success();
    assert_ne!(lab.read("out/P_Tests.ttcn"), tests);
}

#[test]
#[ignore = "needs Eclipse Titan"]
fn titan_accepts_the_examples_and_an_imported_scenario() {
    let lab = awkward_lab();
    lab.specline(&["import", workspace("tests/data/call.xml").to_str().unwrap(), "--out", "imported"]).success();
    lab.write("3 änd.action.plan", lab.read("awkward.plan"));
    let example = workspace("crates/specline-cli/example/plans");
    let plans = [plans_in(&example), plans_in(&lab.path("imported")), plans_in(&lab.path(""))];
    for plan in plans.concat() {
        is_accepted(&lab, &plan);
    }
    lab.specline(&["expand", example.join("msi.plan").to_str().unwrap(), "--out", "generated"]).success();
    is_accepted(&lab, &lab.path("generated/msi/msi.trig"));
}

#[test]
#[ignore = "needs Eclipse Titan, and the models in ../shared"]
fn titan_accepts_plans_on_real_models() {
    let (lab, corpus, fix) = (awkward_lab(), workspace("../shared/corpus"), workspace("tests/data/tmn.fix.gdmo"));
    is_accepted(&lab, &workspace("tests/data/tmn.plan"));
    let jobs = ["connect", "events", "protection"].map(|job| {
        std::fs::read_to_string(workspace(&format!("crates/specline/tests/cli/data/tmn/{job}.plan"))).unwrap()
    });
    let mut plans = vec![format!("USE {:?} FIX {fix:?}\n{}", corpus.join("tmn"), jobs.concat())];
    for class in ["sdhNE", "eventForwardingDiscriminator", "protectionGroupR2", "currentData"] {
        let (models, fix) = (corpus.join("tmn"), fix.to_str().unwrap());
        plans.push(lab.specline(&["draft", class, "--use", models.to_str().unwrap(), "--fix", fix]).success());
    }
    for (folder, line) in [
        ("ldap", "LDAPMessage"),
        ("lte-rrc", "EUTRA-RRC-Definitions.UL-CCCH-Message"),
        ("tap3", "TAP-0312.Notification"),
        ("s1ap", "Reset"),
        ("snacc-1988", "RFC1155-SMI.ApplicationSyntax"),
    ] {
        let models = corpus.join("asn1").join(folder);
        plans.push(format!("USE {models:?} TEST t COVER SAMPLE 30 VALUES EDGES VALUES INVALID VALUE {line}"));
    }
    for plan in plans {
        lab.write("p.plan", plan);
        is_accepted(&lab, &lab.path("p.plan"));
    }
}

#[test]
fn a_selector_with_a_position_or_the_name_of_a_row_is_refused() {
    let lab = Lab::empty();
    lab.write(
        "m.gdmo",
        "box MANAGED OBJECT CLASS CHARACTERIZED BY boxed PACKAGE ATTRIBUTES fields GET-REPLACE;;;
         REGISTERED AS { 2 999 1 };
         fields ATTRIBUTE WITH ATTRIBUTE SYNTAX M.Fields; REGISTERED AS { 2 999 2 };
         M DEFINITIONS AUTOMATIC TAGS ::= BEGIN
         FIELD ::= CLASS { &id INTEGER UNIQUE, &Value }
         id-lit INTEGER ::= 1
         Known FIELD ::= { { &id id-lit, &Value BOOLEAN } }
         Fields ::= SEQUENCE OF SEQUENCE { id FIELD.&id ({Known}), value FIELD.&Value ({Known}{@id}) }
         END",
    );
    let export = |clause: &str| {
        lab.write("p.plan", format!("USE \"m.gdmo\"\nGET fields EXPECT REPLY ({clause})"));
        lab.specline(&EXPORT)
    };
    export("id 1").success();
    export("lit ABSENT").ends(2, "the name of an object set's row cannot be written in TTCN-3");
    export("fields[1].id 1").ends(2, "a position in a list cannot be written in TTCN-3");
}
