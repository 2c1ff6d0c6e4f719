//! The plans and scripts that make up one run.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_asn1::Encoding;
use specline_command::{Console, Failure, Home};
use specline_load::{Cases, LoadedInput};
use specline_run::Waiver;
use specline_run::record::PlanRecord;
use specline_runtime::folder;
use specline_runtime::target::{Destination, TargetChoice};
use specline_source::paths::relative;

use super::waivers;

/// One plan or script of a run, loaded, with its destination and its waivers.
pub(crate) struct PreparedPlan {
    pub input: LoadedInput,
    /// Its entry in the journal's header.
    pub entry: PlanRecord,
    /// The name of the plan in its cases' records. It is empty if the run has only one plan.
    pub tag: String,
    pub destination: Destination,
    pub waivers: Vec<Waiver>,
}

impl PreparedPlan {
    /// Loads them all. If several are wrong, the mistakes of each are shown.
    pub(crate) fn load_all(
        paths: &[PathBuf],
        choice: &TargetChoice,
        encoding: Option<Encoding>,
        waivers: Option<&Path>,
        home: &Home,
    ) -> Result<Vec<Self>, Failure> {
        let mut loader = specline_command::loader();
        let (inputs, mut failures): (Vec<_>, Vec<_>) =
            paths.iter().map(|path| loader.load(path).map_err(Failure::from)).partition_result();
        if let Some(last) = failures.pop() {
            for failure in &failures {
                Console::failure(failure);
            }
            return Err(last);
        }
        let root = home.join("");
        let names = inputs.iter().map(|input| folder::plan_entry(input, &root).name).counts();
        let prepare = |input: LoadedInput| {
            let mut entry = folder::plan_entry(&input, &root);
            if names[&entry.name] > 1 {
                entry.name = relative(&input.path, &root);
            }
            Ok(Self {
                tag: if paths.len() > 1 { entry.name.clone() } else { String::new() },
                entry,
                destination: Destination::choose(choice, &input, home)?,
                waivers: waivers::read(waivers, &input.path)?,
                input: input.with_encoding(encoding),
            })
        };
        let prepared_plans = inputs.into_iter().map(prepare).collect::<Result<Vec<_>, Failure>>()?;
        // Each plan looks for lab.toml beside itself, so one target's name may lead to several elements.
        let element = |prepared: &Self| prepared.destination.equipment().map(|target| target.route.shared_file(""));
        match prepared_plans.iter().tuple_windows().find(|(one, other)| element(one) != element(other)) {
            Some((one, other)) => Err(Failure::BadInput(format!(
                "a run is on one element, but the target is {} for {} and {} for {}; name one file of targets with --lab",
                one.destination, one.entry.input, other.destination, other.entry.input
            ))),
            None => Ok(prepared_plans),
        }
    }

    /// Expands every plan, and hands the cases of all of them to `work`.
    pub(crate) fn with_cases<T>(
        prepared_plans: &[Self],
        work: impl FnOnce(&[&Cases<'_>]) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        with_more_cases(prepared_plans, &[], Box::new(work))
    }
}

type Work<'w, T> = Box<dyn FnOnce(&[&Cases<'_>]) -> Result<T, Failure> + 'w>;

/// A plan's cases borrow from the search that found them, so each plan's are held while the next is expanded.
fn with_more_cases<T>(
    prepared_plans: &[PreparedPlan],
    earlier: &[&Cases<'_>],
    work: Work<'_, T>,
) -> Result<T, Failure> {
    match prepared_plans.split_first() {
        None => work(earlier),
        Some((next, rest)) => next.input.with_cases(|cases| with_more_cases(rest, &[earlier, &[cases]].concat(), work)),
    }
}
