//! `count`: how many cases a plan has, what makes it large, and what would make it small.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use specline_command::{Console, Failure, counted};
use specline_plan::{Advice, Estimate, ExpandedPlan, Plan};

use crate::{EffortOption, EncodingOption};

/// Prints the exact number of cases, and says what makes each test large
#[derive(Args)]
#[command(after_help = "Example: specline count plans/msi.plan --search")]
pub struct Count {
    /// A plan, or a script
    plan: PathBuf,
    /// Search for each covering suite up to 3-WISE, and give its size instead of a lower bound
    #[arg(long)]
    search: bool,
    #[command(flatten)]
    effort: EffortOption,
    #[command(flatten)]
    encoding: EncodingOption,
}

/// How many of the largest tests are explained.
const MOST_EXPLAINED: usize = 10;

impl Count {
    /// Carries out the verb.
    pub fn run(self) -> Result<(), Failure> {
        specline_command::restart::allow();
        let input = specline_command::load(&self.plan)?.with_encoding(self.encoding.encoding);
        let effort = self.effort.effort;
        if !input.is_plan() {
            return input.with_cases(|cases| Console::print(cases.count()?));
        }
        let count = |_: &Plan<'_>, suite: &ExpandedPlan<'_>| {
            let largest = suite
                .tests()
                .enumerate()
                .sorted_by(|(_, a), (_, b)| b.1.cmp(&a.1))
                .take(MOST_EXPLAINED)
                .map(|(index, _)| index)
                .collect_vec();
            for (index, (test, count)) in suite.tests().enumerate() {
                Console::say(format_args!("{}: {}", test.test.name, counted(&count, "case")));
                if largest.contains(&index) && count > 1u8.into() && test.goals().is_empty() {
                    Console::say(explanation(&test.advice((self.search || test.is_small()).then_some(effort))));
                }
            }
            Console::print(suite.count())
        };
        input.with_director(|director| input.with_unchecked_suite(effort, director, count))
    }
}

/// A count in digits, or only its length if it would fill more than a line.
fn legible(count: &impl ToString) -> String {
    const MOST_DIGITS: usize = 60;
    let digits = count.to_string();
    if digits.len() > MOST_DIGITS { format!("a number of {} digits", digits.len()) } else { digits }
}

/// Lists a test's factors with the most values, and its number of cases under each setting.
pub(crate) fn explanation(advice: &Advice) -> String {
    let widest = advice.widest.iter().map(|(name, factor)| format!("{name} ({factor})")).join(", ");
    let settings = advice.settings.iter().map(|(setting, estimate)| match estimate {
        Estimate::Exactly(count) => format!("  {setting:<14} {}", legible(count)),
        Estimate::AtLeast(count) => format!("  {setting:<14} at least {}", legible(count)),
        Estimate::Unknown => format!("  {setting:<14} not known without a search, which --search makes up to 3-WISE"),
        Estimate::Refused => format!("  {setting:<14} too many to work out"),
    });
    let mut lines = vec![];
    if !widest.is_empty() {
        lines.push(format!("  most values: {widest}"));
    }
    lines.extend(settings);
    lines.join("\n")
}
