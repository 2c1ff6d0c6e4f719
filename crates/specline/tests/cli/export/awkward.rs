//! Labs for awkward.gdmo, a model whose names and types are hard to export.

use crate::harness::Lab;

/// A lab with awkward.gdmo and awkward.plan.
pub(crate) fn awkward_lab() -> Lab {
    Lab::with_files(&[("awkward.gdmo", include_str!("awkward.gdmo")), ("awkward.plan", include_str!("awkward.plan"))])
}

/// The same lab, with a p.plan that sends these lines to the model's rack.
pub(crate) fn awkward_lab_with(lines: &str) -> Lab {
    let lab = awkward_lab();
    lab.write("p.plan", format!("USE \"awkward.gdmo\"\nON rack AT /rackId=1\n{lines}"));
    lab
}

/// The cases of a plan, as `expand` prints them in JSON.
pub(crate) fn expanded_cases(lab: &Lab, plan: &str) -> Vec<serde_json::Value> {
    let lines = lab.specline(&["expand", plan, "--print", "jsonl"]).success();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
