//! `coverage`: which combinations of a plan's values a script holds, or which parts of the model some plans test.

mod model;

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use specline_case::Case;
use specline_case::script::Script;
use specline_command::{Console, Failure, Home, counted};
use specline_expand::EffortOption;
use specline_expand::plan_of_script;
use specline_load::LoadedInput;
use specline_plan::{TestCoverage, TestPlan};
use specline_search::WalkComparison;
use specline_source::Disk;
use specline_source::paths::{has_extension, tidy};

/// Says which combinations of a plan's values a script holds; with --model, what no plan tests
#[derive(Args)]
#[command(after_help = "Example: specline coverage plans/msi.plan my-cases.trig")]
pub(crate) struct Coverage {
    /// A plan and a script. A plan alone means its own cases; a generated script alone, its own plan. With --model, any
    /// plans and folders of plans [default: plans]
    #[arg(required_unless_present = "model", value_name = "PLAN|SCRIPT")]
    paths: Vec<PathBuf>,
    /// The highest strength to measure
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=6))]
    strength: u8,
    /// How many missing and impossible combinations to list at each strength
    #[arg(long, default_value_t = 10)]
    list: usize,
    #[command(flatten)]
    effort: EffortOption,
    #[command(flatten)]
    of_model: model::ModelOptions,
}

/// The most cases of one test that are measured without a script.
const MOST_CASES: u32 = 10_000_000;

type CaseStream<'c> = Box<dyn Iterator<Item = Case> + 'c>;

fn reach_in_words(test: &str, WalkComparison { rules, triggers, random }: &WalkComparison) -> String {
    let own = triggers.map_or("its cases do not make them all fire".into(), |count| {
        format!("its cases take {count} to make them all fire")
    });
    format!("{test}: its triggers reach {}; {own}, and a random walk a median of {random}", counted(rules, "rule"))
}

impl Coverage {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        if self.of_model.model {
            return self.of_model.run(&self.paths, self.effort.effort, home);
        }
        let (scripts, plans): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|path| has_extension(path, "trig"));
        let plan = match (&plans[..], &scripts[..]) {
            ([plan], [] | [_]) => Some(plan.clone()),
            ([], [script]) => plan_of_script(script).map(|plan| tidy(&plan)),
            _ => None,
        };
        let plan = plan.ok_or_else(|| {
            Failure::BadInput("name one plan, whose combinations are to be counted, and at most one script".into())
        })?;
        let input = specline_command::load(&plan)?;
        match scripts.first() {
            Some(script) => self.measure_script(&input, script),
            None => self.measure_own_cases(&input),
        }
    }

    fn measure_own_cases(&self, input: &LoadedInput) -> Result<(), Failure> {
        input.with_director(|director| {
            if let Some(director) = director {
                director.measure_walks();
            }
            input.with_unchecked_suite(self.effort.effort, director, |_, suite| {
                let mut start = num_bigint::BigUint::ZERO;
                for (test, count) in suite.tests() {
                    let name = &test.test.name;
                    if count > MOST_CASES.into() {
                        return Err(Failure::BadInput(format!(
                            "the test `{name}` has {count} cases, too many to go through; name a script"
                        )));
                    }
                    let ranks = start.clone()..&start + count;
                    start = ranks.end.clone();
                    match director.and_then(|director| director.reach(name)) {
                        Some(reach) => Console::print(reach_in_words(name, &reach))?,
                        None => self.report(test, &|| Ok(Box::new(suite.cases(ranks.clone()))))?,
                    }
                }
                Ok(())
            })
        })
    }

    fn measure_script(&self, input: &LoadedInput, script: &Path) -> Result<(), Failure> {
        input.with_plan(|plan| {
            // The script's errors are reported here, so the passes below can ignore them.
            for case in Script::open(&Disk, script)?.cases(&input.model) {
                case?;
            }
            let is_known = |name: &str| plan.tests.iter().any(|test| test.test.name == name);
            for test in &plan.tests {
                // A script written by hand need not use the names of the plan's tests.
                let is_for_test = |case: &Case| case.test.name == test.test.name || !is_known(&case.test.name);
                self.report(test, &|| {
                    Ok(Box::new(Script::open(&Disk, script)?.cases(&input.model).flatten().filter(is_for_test)))
                })?;
            }
            Ok(())
        })
    }

    fn report<'c>(
        &self,
        test: &TestPlan<'_>,
        cases: &dyn Fn() -> Result<CaseStream<'c>, Failure>,
    ) -> Result<(), Failure> {
        let (own, foreign) = cases()?
            .fold((0, 0), |(own, foreign), case| if test.has(&case) { (own + 1, foreign) } else { (own, foreign + 1) });
        let aside =
            if foreign > 0 { format!(", and {foreign} that are not among its conforming ones") } else { String::new() };
        Console::print(format_args!("{}: {}{aside}", test.test.name, counted(own, "case")))?;
        for strength in 1..=usize::from(self.strength) {
            let TestCoverage { held, missing, impossible, missing_examples, impossible_examples } =
                test.coverage(&mut cases()?, strength, self.list)?;
            // Rounded down, so that 100% means all.
            let permille = (u128::from(held) * 1000).checked_div(u128::from(held + missing)).unwrap_or(1000);
            Console::print(format_args!(
                "  {strength}-way: {}.{}%, {held} of {}; {missing} missing, {impossible} impossible",
                permille / 10,
                permille % 10,
                held + missing
            ))?;
            for combination in missing_examples {
                Console::print(format_args!("    missing: {combination}"))?;
            }
            for (combination, conditions) in impossible_examples {
                let through = conditions
                    .iter()
                    .map(|span| format!("WHERE {} ({span})", span.text().split_whitespace().join(" ")))
                    .join(" and ");
                Console::print(format_args!("    impossible: {combination}, through {through}"))?;
            }
        }
        Ok(())
    }
}
