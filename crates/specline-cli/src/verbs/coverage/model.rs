//! `coverage --model`: the parts of the model that no plan tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use itertools::Itertools;
use specline_command::{Console, Failure, Home, counted, output};
use specline_element::Inventory;
use specline_load::LoadedInput;
use specline_plan::Effort;
use specline_report::Log;
use specline_runtime::folder;
use specline_source::Disk;
use specline_source::paths::spelled;
use specline_untested::{CoverageView, ModelCoverage, ModelExtent};

#[derive(Args)]
#[command(next_help_heading = "With --model")]
pub(super) struct ModelOptions {
    /// List the classes, operations, notifications, name bindings and alternatives that no plan tests
    #[arg(long, conflicts_with_all = ["strength", "list"])]
    pub model: bool,
    /// Keep to the classes and packages of this inventory [default: those that the plans use]
    #[arg(long, requires = "model", value_name = "FILE")]
    inventory: Option<PathBuf>,
    /// Also say what passed in this run. It may be given several times
    #[arg(long = "run", requires = "model", value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long, requires = "model")]
    json: bool,
    /// Also write a page
    #[arg(long, requires = "model", value_name = "FILE")]
    html: Option<PathBuf>,
    /// Let the page replace any file
    #[arg(long, requires = "html")]
    force: bool,
}

impl ModelOptions {
    pub(super) fn run(&self, paths: &[PathBuf], effort: Effort, home: &Home) -> Result<(), Failure> {
        if let Some(page) = &self.html {
            output::check(page, self.force, |opening| opening.contains(CoverageView::TITLE))?;
        }
        let mut loader = specline_command::loader();
        let inputs: Vec<_> = home.plans(paths)?.iter().map(|path| loader.load(path)).try_collect()?;
        let inventories = self.inventories(&inputs)?;
        let objects = inventories.values().map(|inventory| &**inventory).collect_vec();
        let mut coverage = ModelCoverage::default();
        // Plans that name the same files share a model, and so an extent.
        let mut extents = BTreeMap::new();
        for input in &inputs {
            extents.entry(Arc::as_ptr(&input.model)).or_insert_with(|| {
                let extent = ModelExtent::new(&input.model, &objects);
                coverage.add_model(&extent);
                extent
            });
        }
        let plans = inputs.iter().map(|input| (input, &extents[&Arc::as_ptr(&input.model)])).collect_vec();
        for &(input, extent) in &plans {
            let reach =
                input.with_suite(effort, |_, suite| Ok::<_, Failure>(extent.reach_of_plan(suite, &mut |_| {})?))?;
            coverage.add_plan(&spelled(&input.path), &reach);
        }
        let runs = self.runs.iter().map(|run| add_run(&mut coverage, run, &plans)).try_collect()?;
        let names = inputs.iter().map(|input| spelled(&input.path)).collect();
        let view = coverage.into_view(names, inventories.keys().cloned().collect(), runs);
        if let Some(page) = &self.html {
            output::write(page, |out| view.write_page(out)).map_err(|error| Failure::cannot_write(page, &error))?;
        }
        if self.json { crate::verbs::options::print_json(&view) } else { Console::print(view) }
    }

    /// The inventories to keep to, by their paths.
    fn inventories(&self, inputs: &[LoadedInput]) -> Result<BTreeMap<String, Arc<Inventory>>, Failure> {
        if let Some((path, first)) = self.inventory.as_ref().zip(inputs.first()) {
            let inventory = specline_load::read_inventory(&Disk, path, &first.model)?;
            return Ok([(spelled(path), Arc::new(inventory))].into());
        }
        let of_plan = |input: &LoadedInput| Some((spelled(input.files.inventory.as_ref()?), input.inventory.clone()?));
        Ok(inputs.iter().filter_map(of_plan).collect())
    }
}

/// Credits the cases that a run made of these very plans and definitions. Returns a description of the run.
fn add_run(
    coverage: &mut ModelCoverage,
    run: &Path,
    plans: &[(&LoadedInput, &ModelExtent<'_>)],
) -> Result<String, Failure> {
    let log = Log::open(&folder::journal(run)).map_err(folder::unreadable)?;
    let header = log.header.clone();
    let by_digest: BTreeMap<_, _> =
        plans.iter().map(|&(input, extent)| (folder::plan_entry(input, Path::new("")).digest, extent)).collect();
    let mut foreign = BTreeMap::<&str, u64>::new();
    for case in log {
        let case = case.map_err(folder::unreadable)?;
        let plan = header.plan(&case.case.plan);
        match plan.and_then(|plan| by_digest.get(&plan.digest)) {
            _ if case.case.is_experiment => {}
            Some(extent) => coverage.add_result(extent, &case)?,
            None => *foreign.entry(plan.map_or(&header.input, |plan| &plan.input)).or_default() += 1,
        }
    }
    for (plan, cases) in foreign {
        coverage.note(format!(
            "{} has {} of {plan}, which are not credited: that is none of these plans, or the plan, its rules, its \
             inventory or its definitions have changed since",
            spelled(run),
            counted(cases, "case")
        ));
    }
    Ok(format!("{} of {} on {}", spelled(run), header.time, header.target))
}
