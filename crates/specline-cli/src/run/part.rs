//! The plans and scripts that make up one run.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_command::{Console, Failure, Home};
use specline_load::{Cases, Input};
use specline_run::Waiver;
use specline_run::record::Plan;
use specline_runtime::folder;
use specline_runtime::target::{Choice, Rig};
use specline_source::paths::relative;

use super::waivers;

/// One plan or script of a run.
pub(crate) struct Part {
    pub input: Input,
    /// As the journal's header lists it.
    pub plan: Plan,
    /// What its cases call it: nothing, if it is the run's only one.
    pub tag: String,
    pub rig: Rig,
    pub waivers: Vec<Waiver>,
}

impl Part {
    /// Loads them all. If several are wrong, the mistakes of each are shown.
    pub(crate) fn load_all(
        paths: &[PathBuf],
        choice: &Choice,
        waivers: Option<&Path>,
        home: &Home,
    ) -> Result<Vec<Self>, Failure> {
        let mut loader = specline_command::loader();
        let (inputs, mut failures): (Vec<_>, Vec<_>) =
            paths.iter().map(|path| loader.load(path).map_err(Failure::from)).partition_result();
        if let Some(last) = failures.pop() {
            failures.iter().for_each(Console::failure);
            return Err(last);
        }
        let root = home.join("");
        let names = inputs.iter().map(|input| folder::plan_entry(input, &root).name).counts();
        let part = |input: Input| {
            let mut plan = folder::plan_entry(&input, &root);
            if names[&plan.name] > 1 {
                plan.name = relative(&input.path, &root);
            }
            Ok(Self {
                tag: if paths.len() > 1 { plan.name.clone() } else { String::new() },
                plan,
                rig: Rig::choose(choice, &input, home)?,
                waivers: waivers::read(waivers, &input.path)?,
                input,
            })
        };
        let parts = inputs.into_iter().map(part).collect::<Result<Vec<_>, Failure>>()?;
        // Each plan looks for lab.toml beside itself.
        let element = |part: &Self| part.rig.equipment().map(|target| target.route.shared_file(""));
        match parts.iter().tuple_windows().find(|(one, other)| element(one) != element(other)) {
            Some((one, other)) => Err(Failure::BadInput(format!(
                "a run is on one element, but the target is {} for {} and {} for {}; name one file of targets with --lab",
                one.rig, one.plan.input, other.rig, other.plan.input
            ))),
            None => Ok(parts),
        }
    }

    /// Hands the cases of each part to `work`.
    pub(crate) fn with_cases<T>(
        parts: &[Self],
        work: impl FnOnce(&[&Cases<'_>]) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        with_more_cases(parts, &[], Box::new(work))
    }
}

type Work<'w, T> = Box<dyn FnOnce(&[&Cases<'_>]) -> Result<T, Failure> + 'w>;

/// A plan's cases borrow from the search that found them, so each plan's are held while the next is expanded.
fn with_more_cases<T>(parts: &[Part], earlier: &[&Cases<'_>], work: Work<'_, T>) -> Result<T, Failure> {
    match parts.split_first() {
        None => work(earlier),
        Some((next, rest)) => next.input.with_cases(|cases| with_more_cases(rest, &[earlier, &[cases]].concat(), work)),
    }
}
