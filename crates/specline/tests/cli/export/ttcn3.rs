//! The files of `--to ttcn3`, and whether Titan takes them.

use std::path::Path;

use crate::desk::{Desk, succeeded, workspace};

const EXPORT: [&str; 6] = ["export", "p.plan", "--to", "ttcn3", "--out", "out"];

/// Exports a plan or script to a folder of its own, and has Titan check all that is there.
#[track_caller]
fn is_accepted(desk: &Desk, input: &Path) {
    let out = tempfile::tempdir().unwrap();
    desk.output(&["export", input.to_str().unwrap(), "--to", "ttcn3", "--out", out.path().to_str().unwrap()]);
    let checked = desk.command("sh", "").current_dir(&out).args(["-c", "compiler -s *.ttcn *.asn"]).output().unwrap();
    assert!(checked.status.success(), "{}:\n{}", input.display(), String::from_utf8_lossy(&checked.stderr));
}

fn plans_in(folder: &Path) -> Vec<std::path::PathBuf> {
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let plans: Vec<_> = files.filter(|path| path.extension() == Some("plan".as_ref())).collect();
    assert!(!plans.is_empty());
    plans
}

#[test]
fn each_case_is_a_testcase_that_the_control_part_runs() {
    let desk = Desk::new();
    desk.output(&["export", "awkward.plan", "--to", "ttcn3", "--out", "out"]);
    assert_eq!(desk.list("out"), ["Awkward_Tests.ttcn", "Awkward_Types.asn", "Specline.ttcn"]);
    let module = desk.read("out/Awkward_Tests.ttcn");
    assert!(module.is_ascii());
    for opening in ["testcase ", "  execute("] {
        let names = module.lines().filter_map(|line| line.strip_prefix(opening)?.split_once('('));
        let ids: Vec<_> = names.map(|(name, _)| name.rsplit('_').next().unwrap()).collect();
        assert_eq!(ids, desk.cases("awkward.plan").iter().map(|case| &case["id"]).collect::<Vec<_>>());
    }
}

#[test]
fn what_a_side_effect_may_change_is_saved_before_the_first_line() {
    let saved_early = |lines: &str| {
        let desk = Desk::with_plan(lines);
        desk.output(&EXPORT);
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
    let desk = Desk::with_plan("REMOVE colours ({ red })");
    desk.write("awkward.gdmo", desk.read("awkward.gdmo").replace("GET ADD-REMOVE", "GET REMOVE"));
    desk.output(&EXPORT);
    assert!(desk.read("out/P_Tests.ttcn").contains("e_by_members"));
}

#[test]
fn a_script_exports_as_its_plan_does() {
    let desk = Desk::new();
    desk.write("awkward.trig", desk.output(&["expand", "awkward.plan", "--print", "trig"]));
    let [plan, script] = ["awkward.plan", "awkward.trig"].map(|input| {
        desk.output(&["export", input, "--to", "ttcn3", "--out", "out"]);
        desk.read("out/Awkward_Tests.ttcn").replace(input, "").rsplit_once("// Generated").unwrap().0.to_owned()
    });
    assert_eq!(plan, script);
}

#[test]
fn an_edited_file_is_kept_and_so_are_those_beside_it() {
    let desk = Desk::with_plan("SET flags ({ a })");
    desk.output(&EXPORT);
    let (edited, tests) = (desk.read("out/Specline.ttcn").replace("30.0", "5.0"), desk.read("out/P_Tests.ttcn"));
    desk.write("out/Specline.ttcn", &edited);
    desk.write("p.plan", desk.read("p.plan").replace("{ a }", "{ b }"));
    assert!(desk.refusal(&EXPORT).contains("Specline.ttcn has been edited"));
    assert_eq!((desk.read("out/Specline.ttcn"), desk.read("out/P_Tests.ttcn")), (edited, tests.clone()));
    assert_eq!(desk.list("out").len(), 3);
    desk.output(&[&EXPORT[..], &["--force"]].concat());
    assert_ne!(desk.read("out/P_Tests.ttcn"), tests);
}

#[test]
#[ignore = "needs Eclipse Titan"]
fn titan_accepts_the_examples_and_an_imported_scenario() {
    let desk = Desk::new();
    desk.output(&["import", workspace("tests/data/call.xml").to_str().unwrap(), "--out", "imported"]);
    desk.write("3 änd.action.plan", desk.read("awkward.plan"));
    let example = workspace("crates/specline-cli/example/plans");
    let plans = [plans_in(&example), plans_in(&desk.path("imported")), plans_in(&desk.path(""))];
    plans.concat().iter().for_each(|plan| is_accepted(&desk, plan));
    desk.output(&["expand", example.join("msi.plan").to_str().unwrap(), "--out", "generated"]);
    is_accepted(&desk, &desk.path("generated/msi/msi.trig"));
}

#[test]
#[ignore = "needs Eclipse Titan, and the models in ../shared"]
fn titan_accepts_plans_on_real_models() {
    let (desk, corpus, fix) = (Desk::new(), workspace("../shared/corpus"), workspace("tests/data/tmn.fix.gdmo"));
    is_accepted(&desk, &workspace("tests/data/tmn.plan"));
    let jobs = ["connect", "events", "protection"]
        .map(|job| std::fs::read_to_string(workspace(&format!("crates/specline/tests/lab/jobs/{job}.plan"))).unwrap());
    let mut plans = vec![format!("USE {:?} FIX {fix:?}\n{}", corpus.join("tmn"), jobs.concat())];
    for class in ["sdhNE", "eventForwardingDiscriminator", "protectionGroupR2", "currentData"] {
        let (models, fix) = (corpus.join("tmn"), fix.to_str().unwrap());
        plans.push(succeeded(desk.specline(&["draft", class, "--use", models.to_str().unwrap(), "--fix", fix])));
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
