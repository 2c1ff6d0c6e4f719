//! `coverage`: which combinations of a plan's values a script holds.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use specline_case::Case;
use specline_case::script::Script;
use specline_command::{Console, Failure, counted};
use specline_expand::EffortOption;
use specline_expand::generated::origin;
use specline_plan::{TestCoverage, TestPlan};
use specline_search::{CasePlanner, WalkComparison};
use specline_source::Disk;
use specline_source::paths::{has_extension, tidy};

/// Says what share of the 1-, 2- and 3-way combinations a script holds, and which are missing or impossible
#[derive(Args)]
#[command(after_help = "Example: specline coverage plans/msi.plan my-cases.trig")]
pub(crate) struct Coverage {
    /// A plan and a script. A plan alone means its own cases; a generated script alone, its own plan
    #[arg(required = true, num_args = 1..=2, value_name = "PLAN|SCRIPT")]
    paths: Vec<PathBuf>,
    /// The highest strength to measure
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=6))]
    strength: u8,
    /// How many missing and impossible combinations to list at each strength
    #[arg(long, default_value_t = 10)]
    list: usize,
    #[command(flatten)]
    effort: EffortOption,
}

type CaseStream<'c> = Box<dyn Iterator<Item = Case> + 'c>;

fn reach_in_words(test: &str, WalkComparison { rules, triggers, random }: &WalkComparison) -> String {
    let own = triggers.map_or("its cases do not make them all fire".into(), |count| {
        format!("its cases take {count} to make them all fire")
    });
    format!("{test}: its triggers reach {}; {own}, and a random walk a median of {random}", counted(rules, "rule"))
}

impl Coverage {
    pub(super) fn run(self) -> Result<(), Failure> {
        let (scripts, plans): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|path| has_extension(path, "trig"));
        let plan = plans
            .first()
            .cloned()
            .or_else(|| origin(scripts.first()?).map(|plan| tidy(&plan)))
            .filter(|_| scripts.len() < 2 && plans.len() < 2);
        let input = specline_command::load(&plan.ok_or_else(|| {
            Failure::BadInput("name one plan, whose combinations are to be counted, and at most one script".into())
        })?)?;
        let Some(script) = scripts.first() else {
            return input.with_director(|director| {
                director.into_iter().for_each(CasePlanner::measure_walks);
                input.with_unchecked_suite(self.effort.effort, director, |_, suite| {
                    let mut start = num_bigint::BigUint::ZERO;
                    suite.tests().try_for_each(|(test, count)| {
                        if count > 10_000_000u32.into() {
                            return Err(Failure::BadInput(format!(
                                "the test `{}` has {count} cases, too many to go through; name a script",
                                test.test.name
                            )));
                        }
                        let ranks = start.clone()..&start + count;
                        start = ranks.end.clone();
                        match director.and_then(|director| director.reach(&test.test.name)) {
                            Some(reach) => Console::print(reach_in_words(&test.test.name, &reach)),
                            None => self.report(test, &|| Ok(Box::new(suite.cases(ranks.clone())))),
                        }
                    })
                })
            });
        };
        input.with_plan(|plan| {
            Script::open(&Disk, script)?.cases(&input.model).try_for_each(|case| case.map(drop))?;
            let is_known = |name: &str| plan.tests.iter().any(|test| test.test.name == name);
            plan.tests.iter().try_for_each(|test| {
                // A script written by hand need not know the names of the plan's tests.
                let is_for_test = |case: &Case| case.test.name == test.test.name || !is_known(&case.test.name);
                self.report(test, &|| {
                    Ok(Box::new(Script::open(&Disk, script)?.cases(&input.model).flatten().filter(is_for_test)))
                })
            })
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
            missing_examples
                .iter()
                .try_for_each(|combination| Console::print(format_args!("    missing: {combination}")))?;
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
