//! Reads the environment variables that send generated tests to a target.

use std::path::Path;

use itertools::Itertools;
use specline_command::{Console, Failure};
use specline_source::paths::has_extension;
use specline_source::{listing, nearest};

use crate::target::{SIMULATOR, TargetChoice};

impl TargetChoice {
    /// Reads the choice for the generated tests of `plan`, which are in `file`. The variables apply only if
    /// `SPECLINE_PLAN` names the plan. This is called once for each plan and process.
    pub(crate) fn from_environment(plan: &str, file: &Path) -> Result<Self, Failure> {
        let named = variable("SPECLINE_PLAN").unwrap_or_default();
        let named = named.split(',').map(plan_name).filter(|name| !name.is_empty()).collect_vec();
        if named.is_empty() {
            if let Some(stray) = ["SPECLINE_TARGET", "SPECLINE_FAULT"].into_iter().find(|name| variable(name).is_some())
            {
                return Err(Failure::BadInput(format!(
                    "{stray} is set, but SPECLINE_PLAN does not say which plans it is for; \
                     set SPECLINE_PLAN={plan}, or unset {stray}"
                )));
            }
            return Ok(Self::default());
        }
        let known = known_plans(file);
        if let Some(unknown) = named.iter().find(|&&name| name != plan && !known.iter().any(|own| own == name)) {
            return Err(no_such_plan(unknown, &known));
        }
        if !named.contains(&plan) {
            note_left_out(plan);
            return Ok(Self::default());
        }
        let allow = variable("SPECLINE_ALLOW").map(|words| words.parse()).transpose();
        let allow = allow.map_err(|message| Failure::BadInput(format!("in SPECLINE_ALLOW, {message}")))?;
        Ok(Self {
            target: variable("SPECLINE_TARGET"),
            allow: allow.into_iter().collect(),
            faults: variable("SPECLINE_FAULT").iter().flat_map(|faults| faults.lines()).map(Into::into).collect(),
            lab: variable("SPECLINE_LAB").map(Into::into),
            mutant: None,
        })
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

/// Turns `plans/msi.plan` into `msi`. Anything else is taken to be a plan's name already.
fn plan_name(given: &str) -> &str {
    let path = Path::new(given.trim());
    let stem = path.file_stem().filter(|_| has_extension(path, "plan"));
    stem.and_then(|stem| stem.to_str()).unwrap_or(given.trim())
}

/// The plans in the generated folder that holds `file`, and in that of the workspace in which the tests run.
fn known_plans(file: &Path) -> Vec<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let of_workspace = here.ancestors().map(|folder| folder.join("generated")).find(|folder| folder.is_dir());
    let folders = file.ancestors().nth(2).into_iter().chain(of_workspace.as_deref());
    folders.flat_map(specline_command::generated_plans).unique().collect()
}

fn no_such_plan(name: &str, known: &[String]) -> Failure {
    let hint = match nearest(name, known.iter().map(String::as_str))[..] {
        [] => format!("there are tests for {}, and `expand` writes those of a new plan", listing(known, "and")),
        ref near => format!("did you mean {}?", listing(near, "or")),
    };
    Failure::BadInput(format!("SPECLINE_PLAN names `{name}`, which is no plan with generated tests; {hint}"))
}

/// Notes that the variables do not apply to a plan. The test harness does not capture the console, so the note shows
/// even when the tests pass.
fn note_left_out(plan: &str) {
    let missed = match variable("SPECLINE_TARGET").filter(|target| target != SIMULATOR) {
        Some(target) => format!("and not on {target}"),
        None if variable("SPECLINE_FAULT").is_some() => "without SPECLINE_FAULT".into(),
        None => return,
    };
    Console::say(format_args!(
        "note: the tests of the plan {plan} run on the simulator {missed}, because SPECLINE_PLAN does not name it"
    ));
}
