//! The files of `--to ttcn3`, and whether Titan takes them.

use std::path::Path;

use super::awkward::{awkward_lab, awkward_lab_with, expanded_cases};
use crate::harness::{Lab, Outcome, workspace};

const EXPORT: [&str; 6] = ["export", "p.plan", "--to", "ttcn3", "--out", "out"];

/// Exports a plan or script to a folder of its own, and has Titan check all that is there.
#[track_caller]
fn is_accepted(desk: &Lab, input: &Path) {
    let out = Lab::empty();
    desk.specline(&["export", input.to_str().unwrap(), "--to", "ttcn3", "--out", out.path("").to_str().unwrap()])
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
    let desk = awkward_lab();
    desk.specline("export awkward.plan --to ttcn3 --out out").success();
    assert_eq!(desk.list("out"), ["Awkward_Tests.ttcn", "Awkward_Types.asn", "Specline.ttcn"]);
    let module = desk.read("out/Awkward_Tests.ttcn");
    assert!(module.is_ascii());
    for opening in ["testcase ", "  execute("] {
        let names = module.lines().filter_map(|line| line.strip_prefix(opening)?.split_once('('));
        let ids: Vec<_> = names.map(|(name, _)| name.rsplit('_').next().unwrap()).collect();
        assert_eq!(ids, expanded_cases(&desk, "awkward.plan").iter().map(|case| &case["id"]).collect::<Vec<_>>());
    }
}

#[test]
fn what_a_side_effect_may_change_is_saved_before_the_first_line() {
    let saved_early = |lines: &str| {
        let desk = awkward_lab_with(lines);
        desk.specline(&EXPORT).success();
        let module = desk.read("out/P_Tests.ttcn");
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
    let desk = awkward_lab_with("REMOVE colours ({ red })");
    desk.write("awkward.gdmo", desk.read("awkward.gdmo").replace("GET ADD-REMOVE", "GET REMOVE"));
    desk.specline(&EXPORT).success();
    assert!(desk.read("out/P_Tests.ttcn").contains("e_by_members"));
}

#[test]
fn a_script_exports_as_its_plan_does() {
    let desk = awkward_lab();
    desk.write("awkward.trig", desk.specline("expand awkward.plan --print trig").success());
    let [plan, script] = ["awkward.plan", "awkward.trig"].map(|input| {
        desk.specline(&["export", input, "--to", "ttcn3", "--out", "out"]).success();
        desk.read("out/Awkward_Tests.ttcn").replace(input, "").rsplit_once("// Generated").unwrap().0.to_owned()
    });
    assert_eq!(plan, script);
}

#[test]
fn an_edited_file_is_kept_and_so_are_those_beside_it() {
    let desk = awkward_lab_with("SET flags ({ a })");
    desk.specline(&EXPORT).success();
    let (edited, tests) = (desk.read("out/Specline.ttcn").replace("30.0", "5.0"), desk.read("out/P_Tests.ttcn"));
    desk.write("out/Specline.ttcn", &edited);
    desk.write("p.plan", desk.read("p.plan").replace("{ a }", "{ b }"));
    assert!(desk.specline(&EXPORT).refusal().contains("Specline.ttcn has been edited"));
    assert_eq!((desk.read("out/Specline.ttcn"), desk.read("out/P_Tests.ttcn")), (edited, tests.clone()));
    assert_eq!(desk.list("out").len(), 3);
    desk.specline(&[&EXPORT[..], &["--force"]].concat()).success();
    assert_ne!(desk.read("out/P_Tests.ttcn"), tests);
}

#[test]
#[ignore = "needs Eclipse Titan"]
fn titan_accepts_the_examples_and_an_imported_scenario() {
    let desk = awkward_lab();
    desk.specline(&["import", workspace("tests/data/call.xml").to_str().unwrap(), "--out", "imported"]).success();
    desk.write("3 änd.action.plan", desk.read("awkward.plan"));
    let example = workspace("crates/specline-cli/example/plans");
    let plans = [plans_in(&example), plans_in(&desk.path("imported")), plans_in(&desk.path(""))];
    for plan in plans.concat() {
        is_accepted(&desk, &plan);
    }
    desk.specline(&["expand", example.join("msi.plan").to_str().unwrap(), "--out", "generated"]).success();
    is_accepted(&desk, &desk.path("generated/msi/msi.trig"));
}

#[test]
#[ignore = "needs Eclipse Titan, and the models in ../shared"]
fn titan_accepts_plans_on_real_models() {
    let (desk, corpus, fix) = (awkward_lab(), workspace("../shared/corpus"), workspace("tests/data/tmn.fix.gdmo"));
    is_accepted(&desk, &workspace("tests/data/tmn.plan"));
    let jobs = ["connect", "events", "protection"].map(|job| {
        std::fs::read_to_string(workspace(&format!("crates/specline/tests/cli/data/tmn/{job}.plan"))).unwrap()
    });
    let mut plans = vec![format!("USE {:?} FIX {fix:?}\n{}", corpus.join("tmn"), jobs.concat())];
    for class in ["sdhNE", "eventForwardingDiscriminator", "protectionGroupR2", "currentData"] {
        let (models, fix) = (corpus.join("tmn"), fix.to_str().unwrap());
        plans.push(desk.specline(&["draft", class, "--use", models.to_str().unwrap(), "--fix", fix]).success());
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
        desk.write("p.plan", plan);
        is_accepted(&desk, &desk.path("p.plan"));
    }
}
