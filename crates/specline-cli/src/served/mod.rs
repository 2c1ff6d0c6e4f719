//! Sets up one simulated element for several plans. Where they cannot share it, the error names two that conflict.

mod agreement;
mod union;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use specline_case::Step;
use specline_command::{Console, Failure};
use specline_load::{LoadedInput, Loader};
use specline_runtime::target;
use specline_sim::{PlanSetup, Simulator, UnmetPrecondition};

/// How many cases of a plan are looked through for the objects that they address.
const MOST_CASES: usize = 1_000_000;

/// Builds the simulator for these plans or scripts. Also returns their combined definitions, rules and inventory.
pub(crate) fn element(paths: &[PathBuf], faults: &[String]) -> Result<(Simulator, LoadedInput), Failure> {
    let mut loader = specline_command::loader();
    let plans: Vec<LoadedInput> = paths.iter().map(|path| loader.load(path)).try_collect()?;
    let union = union::of_all(&plans, &mut loader)?;
    let simulator = target::simulator(&union, faults)?;
    let mut demands = vec![];
    for plan in &plans {
        let mut demand = simulator.plan_setup(Arc::clone(&plan.model), plan.rules.clone(), plan.inventory.is_some());
        let has_other_definitions = plan.model.digest != union.model.digest;
        let is_whole = visit_cases(plan, |steps| {
            demand.add(steps);
            let misread = |step: &&Step| has_other_definitions && !agreement::agree(&plan.model, &union.model, step);
            match steps.iter().find(misread) {
                Some(step) => Err(misreading(plan, step, &plans, &mut loader)),
                None => Ok(()),
            }
        })?;
        if !is_whole {
            let path = plan.path.display();
            Console::say(format_args!(
                "warning: only the objects of the first {MOST_CASES} cases of {path} are served"
            ));
        }
        demands.push(demand);
    }
    simulator.set_up(&demands);
    for (index, plan) in plans.iter().enumerate() {
        let others = plans.iter().zip(&demands).enumerate().filter(|(other, _)| *other != index);
        let others = others.map(|(_, other)| other).collect_vec();
        check_limits(plan, &others)?;
        for lack in &simulator.unmet_preconditions(&demands[index]) {
            check_lack(plan, lack, &others, &union)?;
        }
    }
    Ok((simulator, union))
}

/// Hands the steps of each case to `visit`, up to [`MOST_CASES`]. Returns whether those were all the cases.
fn visit_cases(plan: &LoadedInput, mut visit: impl FnMut(&[Step]) -> Result<(), Failure>) -> Result<bool, Failure> {
    plan.with_cases(|cases| {
        let mut cases = cases.iter()?;
        cases.by_ref().take(MOST_CASES).try_for_each(|case| visit(&case?.steps))?;
        Ok(cases.next().is_none())
    })
}

fn conflict(first: &LoadedInput, second: &LoadedInput, why: impl Display) -> Failure {
    Failure::BadInput(format!(
        "one element cannot serve both {} and {}, so simulate them apart: {why}",
        first.path.display(),
        second.path.display()
    ))
}

/// The failure for a step on which the combined definitions disagree with its own plan's. It names the other plan that
/// causes this.
fn misreading(plan: &LoadedInput, step: &Step, plans: &[LoadedInput], loader: &mut Loader) -> Failure {
    let others = plans.iter().filter(|other| other.model.digest != plan.model.digest).collect_vec();
    let mut is_cause = |other: &LoadedInput| {
        // Which of two definitions wins can depend on their order.
        let pair = plans.iter().filter(|own| own.path == plan.path || own.path == other.path).collect_vec();
        union::of(&pair, loader).is_ok_and(|pair| !agreement::agree(&plan.model, &pair.model, step))
    };
    let other = others.iter().find(|other| is_cause(other)).or(others.first()).map_or(plan, |other| other);
    conflict(plan, other, format_args!("their definitions disagree about `{}`", step.to_string(&plan.model)))
}

/// Fails if the LIMITS of another plan would make the simulator refuse a trigger of this one.
fn check_limits(plan: &LoadedInput, others: &[(&LoadedInput, &PlanSetup)]) -> Result<(), Failure> {
    let limiting = others.iter().filter(|(_, demand)| demand.has_limits()).collect_vec();
    if limiting.is_empty() {
        return Ok(());
    }
    let check = |steps: &[Step]| {
        let mut pairs = steps.iter().cartesian_product(&limiting);
        let Some((step, (other, _))) = pairs.find(|(step, (_, demand))| demand.refuses(&plan.model, step)) else {
            return Ok(());
        };
        let line = step.to_string(&plan.model);
        Err(conflict(plan, other, format_args!("the first sends `{line}`, which the LIMITS of the second refuse")))
    };
    visit_cases(plan, check).map(drop)
}

/// Fails if the simulator lacks something that `plan` needs because of another plan. Any other lack is the plan's own
/// mistake, and shows when it runs.
fn check_lack(
    plan: &LoadedInput,
    lack: &UnmetPrecondition,
    others: &[(&LoadedInput, &PlanSetup)],
    union: &LoadedInput,
) -> Result<(), Failure> {
    let model = &union.model;
    let (name, why) = match lack {
        UnmetPrecondition::Object(class, name) => {
            let class = model[*class].head.name();
            (name, format!("the first needs an object of the class {class} there, and the second does not have one"))
        }
        UnmetPrecondition::Vacancy(name) => {
            (name, "the first creates that object, and the second needs it to exist".into())
        }
        UnmetPrecondition::OnlyInstance(class) => {
            Console::say(format_args!(
                "warning: {} does not say which {} it means, and several are served; name one with `AT`, or under \
                 `objects` in lab.toml",
                plan.path.display(),
                model[*class].head.name()
            ));
            return Ok(());
        }
    };
    let lists_it =
        |other: &LoadedInput| other.inventory.iter().flat_map(|own| &own.objects).any(|own| own.name == *name);
    match others.iter().find(|(other, demand)| demand.causes(lack) || lists_it(other)) {
        Some((other, _)) => Err(conflict(plan, other, format_args!("at {}, {why}", model.name_to_string(name)))),
        None => Ok(()),
    }
}
