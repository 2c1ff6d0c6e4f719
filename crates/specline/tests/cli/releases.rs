//! `diff` on two releases of definitions.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Lab, read_example, workspace};

/// The example lab, with these replacements made in a copy of its definitions in v2/.
fn lab_with_release(edits: &[(&str, &str)]) -> Lab {
    let lab = Lab::with_example();
    for name in ["msi.gdmo", "msi.asn"] {
        let edit = |text: String, &(old, new): &(&str, &str)| text.replace(old, new);
        lab.write(&format!("v2/{name}"), edits.iter().fold(read_example(&format!("gdmo/{name}")), edit));
    }
    lab
}

fn json_of(lab: &Lab, arguments: &str) -> Value {
    serde_json::from_str(&lab.specline(arguments).has_status(1).stdout).unwrap()
}

#[test]
fn layout_comments_order_and_file_names_make_no_difference() {
    let lab = Lab::with_example();
    let templates = read_example("gdmo/msi.gdmo");
    let (heading, rest) = templates.split_once("\n\n").unwrap();
    let reversed = rest.split("\n\n").collect_vec().into_iter().rev().join("\n-- a remark\n");
    lab.write("v2/deep/other.gdm", format!("{heading}\n{}", reversed.replace("    ", "\t")));
    lab.write("v2/a.asn1", read_example("gdmo/msi.asn").replace("..", " .. ").replace('\n', "\r\n"));
    assert_eq!(lab.specline("diff gdmo v2").success(), "no differences\n");
}

#[test]
fn a_change_names_only_the_plans_that_rely_on_it() {
    let lab = lab_with_release(&[
        ("sN INTEGER (1..16)", "sN INTEGER (1..32)"),
        ("userLabel DEFAULT VALUE Msi.noLabel GET-REPLACE", "userLabel DEFAULT VALUE Msi.noLabel GET"),
    ]);
    lab.write("plans/label.plan", "GET multiplexerId  TEARDOWN SET userLabel (\"a\")");
    lab.write("plans/other.plan", "GET multiplexerId");
    lab.write("plans/vectors.plan", "VALUE Msi.FromTo (sN 1) (inst 1)");
    let found = json_of(&lab, "diff gdmo v2 --json");
    let [access, range] = &found["changes"].as_array().unwrap()[..] else { panic!("{found:#}") };
    assert_eq!(access["plans"], json!(["plans/label.plan"]));
    assert_eq!(range["plans"], json!(["plans/msi.plan", "plans/vectors.plan"]));
    assert_eq!((&range["name"], &range["path"]), (&json!("Msi.Termination"), &json!("sN")));
    assert_eq!(range["breaks"], json!({ "old_to_new": false, "new_to_old": true }));
    lab.specline("diff gdmo v2").ends_with_all(
        1,
        &[
            "used by attribute connectionChoice",
            "plans/label.plan: touched by 1 change; it no longer expands: `SET` is not permitted",
        ],
    );
}

#[test]
fn what_is_new_is_untested_unless_a_plan_reaches_it() {
    let lab = lab_with_release(&[
        ("crossConnUni [0] FromTo,", "crossConnUni [0] FromTo, none [2] NULL,"),
        ("erroredSeconds INITIAL VALUE Msi.noSeconds GET", "erroredSeconds INITIAL VALUE Msi.noSeconds GET-REPLACE"),
        ("maskedDefects", "hiddenDefects"),
    ]);
    lab.specline("diff gdmo v2").ends(1, "newly untested:\n  errorCounter\n    SET: erroredSeconds\n4 changes");
    lab.write("plans/msi.plan", "SET connectionChoice (crossConnUni PRESENT)");
    lab.specline("diff gdmo v2").ends(1, "  msiFp\n    alternative: connectionChoice.none\n");
}

#[test]
fn a_fix_makes_a_broken_release_comparable() {
    let lab = lab_with_release(&[("Port           ::= INTEGER (1..4)", "Port ::= INTEGER (1..ports)")]);
    lab.write("ports.asn", "Msi DEFINITIONS ::= BEGIN ports INTEGER ::= 4 END");
    lab.specline("diff gdmo v2").ends(1, "not comparable type Msi.Port: it is broken in the new release");
    lab.specline("diff gdmo v2 --fix ports.asn").ends(0, "no differences");
    lab.specline("diff gdmo v2 --fix-new ports.asn").ends(1, "added value Msi.ports");
    lab.specline("diff gdmo v2 --fix none.asn").ends(2, "there is no none.asn");
}

#[test]
fn an_attribute_that_a_create_must_now_give_breaks_the_wire() {
    for edit in [
        (" DEFAULT VALUE Msi.defaultThreshold", ""),
        ("granularity GET SET-BY-CREATE,", "granularity GET SET-BY-CREATE, revertive GET SET-BY-CREATE,"),
    ] {
        let lab = lab_with_release(&[edit]);
        lab.specline("diff gdmo v2").ends_with_all(1, &["a CREATE must now give this attribute", "1 breaks the wire"]);
    }
}

#[test]
fn a_plan_relies_on_the_attributes_in_its_filters() {
    let lab = lab_with_release(&[("ErrorExponent (5..9)", "ErrorExponent (5..8)")]);
    lab.write("plans/filter.plan", "GET msiFpId FILTER degradeThreshold = 6");
    lab.specline("diff gdmo v2").ends(1, "touches plans/filter.plan");
}

#[test]
fn a_run_cannot_be_compared_with_definitions() {
    let lab = lab_with_release(&[]);
    lab.specline("run plans/msi.plan --out night").has_status(0);
    lab.specline("diff night v2").ends(2, "night holds a run, but v2 holds definitions");
    lab.specline("diff gdmo v3").ends(2, "v3 does not exist");
    lab.specline("diff night night --json").ends(2, "are for two releases");
    lab.specline("diff gdmo/msi.asn v2/msi.asn").ends(0, "no differences");
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_model_differs_from_its_copy_only_where_it_is_edited() {
    let lab = Lab::empty();
    for entry in std::fs::read_dir(workspace("../shared/corpus/tmn")).unwrap() {
        let path = entry.unwrap().path();
        for release in ["old", "new"] {
            lab.copy(&path, &format!("{release}/{}", path.file_name().unwrap().to_str().unwrap()));
        }
    }
    lab.specline("diff old new").ends(0, "no differences; ");
    // Both files hold a copy of the module.
    for name in ["new/X.721.asn", "new/X.721.gdmo"] {
        lab.write(name, lab.read_lossy(name).replace("shuttingDown", "draining"));
    }
    lab.specline("diff old new").ends_with_all(
        1,
        &["AdministrativeState, draining: the item was shuttingDown", "attribute administrativeState"],
    );
}
