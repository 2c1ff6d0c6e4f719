//! Behaviour rules through the command line.

mod mutate;
mod rehearse;
mod running;
mod side_effects;
mod specific_errors;

use serde_json::Value;

use crate::harness::{Lab, example};

const PLAN: &str = "plans/protection.plan";
const RULES: &str = "plans/protection.rules";

/// The example lab, with its protection plan and rules.
fn protection_lab() -> Lab {
    let lab = Lab::with_example();
    for file in [PLAN, RULES] {
        lab.copy(&example(file), file);
    }
    lab
}

/// The JSON objects that a command prints.
fn json(lab: &Lab, arguments: &[&str]) -> Vec<Value> {
    let output = lab.specline_command(&[arguments, &["--json"]].concat()).output().unwrap();
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}
