//! `--case` for `expand` and `export`, which must select what it selects for `run`.

use itertools::Itertools;

use crate::harness::{Lab, PLAN};

fn ids_in_script(script: &str) -> Vec<String> {
    script.lines().filter_map(|line| line.strip_prefix("CASE ")).map(String::from).collect()
}

#[test]
fn expand_export_and_run_select_the_same_cases() {
    let lab = Lab::with_card(PLAN);
    let all = ids_in_script(&lab.specline("expand p.plan --print trig").success());
    let selections = [
        (format!("--case {}", all[4][..6].to_uppercase()), vec![4]),
        (format!("--case {}..{}", &all[7][..6], &all[10][..6]), vec![7, 8, 9, 10]),
        (format!("--case {} --case {},{}..{}", all[11], all[1], all[0], all[2]), vec![0, 1, 2, 11]),
    ];
    for (number, (options, ranks)) in selections.into_iter().enumerate() {
        let wanted = ranks.iter().map(|&rank| all[rank].clone()).collect_vec();
        let script = lab.specline(&format!("expand p.plan {options}")).success();
        assert_eq!(ids_in_script(&script), wanted);
        assert!(script.starts_with(&format!("-- {} of the 12 cases of p.plan", wanted.len())), "{script}");
        lab.write("part.trig", script);
        for (input, options) in [("p.plan", &*options), ("part.trig", "")] {
            let out = format!("run-{number}-{input}");
            lab.specline(&format!("run {input} --out {out} {options}")).has_status(0);
            assert_eq!(lab.cases(&out).into_iter().map(|log| log.case.id).collect_vec(), wanted);
        }
        let json = lab.specline(&format!("expand p.plan --print jsonl {options}")).success();
        assert_eq!(json.lines().map(|line| &line[7..23]).collect_vec(), wanted);
        for input in ["p.plan", "part.trig"] {
            let csv = lab.specline(&format!("export {input} --to csv {options}")).success();
            assert_eq!(csv.lines().skip(1).map(|line| &line[..16]).dedup().collect_vec(), wanted);
        }
        lab.specline(&format!("export p.plan --to html {options}")).ends(0, &format!("<p>{} case", wanted.len()));
        lab.specline(&format!("export p.plan --to ttcn3 --out t {options}"))
            .ends(0, &format!("{} testcase", wanted.len()));
    }
    assert!(!lab.path("generated").exists());
}

#[test]
fn an_id_that_selects_nothing_is_an_error_and_nothing_is_written() {
    let lab = Lab::with_card(PLAN);
    let all = ids_in_script(&lab.specline("expand p.plan --print trig").success());
    for verb in ["expand p.plan", "export p.plan --to csv --out cases.csv", "run p.plan"] {
        let mistyped = lab.specline(&format!("{verb} --case {} --case xyz", all[0])).refusal();
        assert!(mistyped.contains("`xyz` selects no case"), "{mistyped}");
        let backwards = lab.specline(&format!("{verb} --case {}..{}", all[5], all[2])).refusal();
        assert!(backwards.contains(&format!("`{}` selects no case", all[2])), "{backwards}");
    }
    assert!(!lab.path("cases.csv").exists());
    lab.specline(&format!("expand p.plan --print trig --shard 2/2 --case {}", all[0])).ends(2, "selects no case");
}

#[test]
fn the_generated_folder_never_holds_a_selection() {
    let lab = Lab::with_example();
    lab.specline("expand").has_status(0);
    let before = lab.snapshot("generated");
    let id = ids_in_script(&lab.read("generated/msi/msi.trig")).swap_remove(3);
    lab.specline(&format!("expand plans/msi.plan --case {id}")).ends(0, &id);
    for option in ["--out generated", "--check", "--force"] {
        lab.specline(&format!("expand plans/msi.plan --case {id} {option}")).ends(2, "holds only whole plans");
    }
    lab.specline(&format!("expand --case {id}")).ends(2, "--case takes one plan");
    assert!(lab.snapshot("generated") == before);
}

#[test]
fn selecting_from_an_endless_plan_is_refused() {
    let lab = Lab::with_card(&"SET route ".repeat(8));
    lab.specline("expand p.plan --case abc").ends(2, "more than the limit of 10000000");
}
