//! `expand`: a plan's cases, as generated files or as a stream.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use itertools::Itertools;
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use specline_asn1::Encoding;
use specline_command::{Console, Failure, Home, counted, restart};
use specline_load::{LoadedInput, Loader};
use specline_plan::{ExpandedPlan, Format, Plan, Shard, print_cases};
use specline_source::paths::spelled;

use crate::count::explanation;
use crate::generated::{GeneratedFolder, script_header, selection_header};
use crate::{CaseOption, EffortOption, EncodingOption};

/// Writes each plan's Rust tests and trigger script, or prints its cases
#[derive(Args)]
#[command(after_help = "Example: specline expand plans/msi.plan --print jsonl --shard 1/4")]
pub struct Expand {
    /// The plans [default: all in plans]
    plans: Vec<PathBuf>,
    /// Stream the cases to standard output instead
    #[arg(long, value_name = "FORMAT", requires = "plans", conflicts_with_all = ["check", "out", "force"])]
    print: Option<Printed>,
    /// Print only part i of n
    #[arg(long, value_name = "i/n", requires = "print")]
    shard: Option<Shard>,
    #[command(flatten)]
    cases: CaseOption,
    #[command(flatten)]
    encoding: EncodingOption,
    /// Write nothing, and fail if any generated file is stale
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// The folder that gets a folder for each plan [default: generated]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace generated files even if they have been edited, or are symbolic links
    #[arg(long)]
    force: bool,
    /// Refuse a plan with more cases [default: 1000000, with --case 10000000, or with --print alone no limit]
    #[arg(long, value_name = "CASES")]
    limit: Option<u64>,
    #[command(flatten)]
    effort: EffortOption,
}

#[derive(Clone, Copy, ValueEnum)]
enum Printed {
    /// A trigger script
    Trig,
    /// A JSON object for each case
    Jsonl,
    /// The values alone, end to end, in BER
    Ber,
    /// The same in aligned PER
    Aper,
    /// The same in unaligned PER
    Uper,
    /// The same in canonical OER
    Oer,
}

impl Printed {
    /// The encoding in which bare values are printed.
    fn encoding(self) -> Option<Encoding> {
        match self {
            Self::Trig | Self::Jsonl => None,
            Self::Ber => Some(Encoding::Ber),
            Self::Aper => Some(Encoding::AlignedPer),
            Self::Uper => Some(Encoding::UnalignedPer),
            Self::Oer => Some(Encoding::Oer),
        }
    }
}

const DEFAULT_LIMIT: u64 = 1_000_000;

/// Selecting cases goes through all of them, so it has a limit even though it only prints.
const DEFAULT_SELECTION_LIMIT: u64 = 10_000_000;

/// An unoptimised build takes some seconds to write or print this many cases.
const MANY_CASES: u64 = 200_000;

impl Expand {
    /// Carries out the verb.
    pub fn run(self, home: &Home) -> Result<(), Failure> {
        restart::allow();
        if self.cases.is_given() && (self.check || self.force || self.out.is_some()) {
            return Err(Failure::BadInput(
                "--case prints its cases, because a generated folder holds only whole plans; \
                 leave out --out, --check and --force, and redirect the output to a file"
                    .into(),
            ));
        }
        if let Some(format) = self.print.or(self.cases.is_given().then_some(Printed::Trig)) {
            let option = if self.print.is_some() { "--print" } else { "--case" };
            let [plan] = &self.plans[..] else { return Err(Failure::BadInput(format!("{option} takes one plan"))) };
            let encoding = match (format.encoding(), self.encoding.encoding) {
                (Some(printed), Some(other)) if printed != other => {
                    let message = format!("--print {printed} and --encoding {other} disagree; leave out --encoding");
                    return Err(Failure::BadInput(message));
                }
                (printed, other) => printed.or(other),
            };
            return self.stream(&specline_command::load(plan)?.with_encoding(encoding), format);
        }
        let folder = self.out.clone().unwrap_or_else(|| home.join("generated"));
        let mut generated =
            GeneratedFolder { folder, is_dry_run: self.check, may_overwrite: self.force, changed: vec![] };
        let has_no_plan = self.plans.is_empty() && home.is_lab_without_plans();
        let plans = if has_no_plan { vec![] } else { home.plans(&self.plans)? };
        generated.check_index()?;

        // One broken plan does not keep the others from being brought up to date.
        let mut loader = specline_command::loader();
        let mut failures = vec![];
        for plan in &plans {
            failures.extend(self.write(plan, &mut loader, &mut generated).err());
        }
        if has_no_plan || failures.len() < plans.len() {
            if self.plans.is_empty() {
                failures.extend(generated.remove_orphans().err());
            }
            failures.extend(generated.write_index().err());
        }
        if has_no_plan && !self.check && failures.is_empty() {
            Console::say(format_args!("there is no plan in {}; {}", home.join("plans").display(), generated.summary()));
        }
        if self.check && !generated.changed.is_empty() {
            let stale = generated.changed.iter().map(|path| format!("\n  {}", path.display())).join("");
            failures.push(Failure::Failed(format!("these generated files are stale; run `expand` again:{stale}")));
        }

        // The gravest failure is returned, so it decides the exit status. The others are shown here.
        failures.sort_by_key(Failure::status);
        let gravest = failures.pop();
        for failure in &failures {
            Console::failure(failure);
        }
        gravest.map_or(Ok(()), Err)
    }

    fn stream(&self, input: &LoadedInput, printed: Printed) -> Result<(), Failure> {
        input.with_suite(self.effort.effort, |plan, suite| {
            if let Some(limit) = self.limit.or(self.cases.is_given().then_some(DEFAULT_SELECTION_LIMIT)) {
                within(limit, input, suite)?;
            }
            restart::decide(suite.count() > MANY_CASES.into());
            list_decisions(input, plan);
            let (format, header) = match printed {
                Printed::Trig => (Format::Trig, script_header(input, spelled)),
                Printed::Jsonl => (Format::Jsonl, String::new()),
                Printed::Ber | Printed::Aper | Printed::Uper | Printed::Oer => (Format::Octets, String::new()),
            };
            let ranks = self.shard.unwrap_or(Shard::WHOLE).of(&suite.count());
            if self.cases.is_given() {
                return self.stream_selection(input, suite, format, ranks);
            }
            let print = |mut out: std::fs::File| {
                out.write_all(header.as_bytes()).and_then(|()| suite.print(format, ranks, &mut out))
            };
            unbuffered_output().and_then(print).map_err(print_failure)
        })
    }

    /// Prints the cases that `--case` selects among those of these ranks. If an id selects none, it prints nothing.
    fn stream_selection(
        &self,
        input: &LoadedInput,
        suite: &ExpandedPlan<'_>,
        format: Format,
        ranks: Range<BigUint>,
    ) -> Result<(), Failure> {
        let all = || suite.cases(ranks.clone()).map(Ok);
        let (count, unseen) = self.cases.count(&input.model, all())?;
        // Another shard may have the case.
        if self.shard.is_none() || count == 0 {
            unseen.check()?;
        }
        let header =
            if format == Format::Trig { selection_header(input, count, &suite.count()) } else { String::new() };
        let selected = self.cases.select(&input.model, all()).flatten().take(count as usize);
        let print = |mut out: std::fs::File| {
            out.write_all(header.as_bytes())?;
            print_cases(&input.model, format, selected, &mut out)
        };
        unbuffered_output().and_then(print).map_err(print_failure)
    }

    fn write(&self, path: &Path, loader: &mut Loader, generated: &mut GeneratedFolder) -> Result<(), Failure> {
        let input = loader.load(path)?.with_encoding(self.encoding.encoding);
        generated.check_plan(&input)?;
        input.with_director(|director| {
            input.with_unchecked_suite(self.effort.effort, director, |plan, suite| {
                let count = within(self.limit.unwrap_or(DEFAULT_LIMIT), &input, suite)?;
                input.check_against_rules(suite)?;
                if count > MANY_CASES {
                    restart::now_if_possible();
                }
                let before = generated.changed.len();
                // A later plan may be large. A second start then finds these files whole and unchanged.
                restart::postponed(|| generated.write_plan(&input, suite, count, director))?;
                if !self.check {
                    list_decisions(&input, plan);
                    let outcome = if generated.changed.len() > before { "written to" } else { "unchanged in" };
                    Console::say(format_args!(
                        "{}: {} {outcome} {}",
                        path.display(),
                        counted(count, "case"),
                        generated.folder.join(input.name()).display()
                    ));
                }
                Ok(())
            })
        })
    }
}

/// Printing stops at a value that its encoding has no room for, or when the output fails.
fn print_failure(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::InvalidData => Failure::BadInput(error.to_string()),
        _ => Failure::of_output(error),
    }
}

/// Standard output without its line buffer, which would search and split every piece of a stream of bytes.
fn unbuffered_output() -> io::Result<std::fs::File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&Console::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&Console::stdout()).try_clone_to_owned();
    handle.map(Into::into)
}

/// Returns the number of cases, or fails with advice if there are more than `limit`.
fn within(limit: u64, input: &LoadedInput, suite: &ExpandedPlan<'_>) -> Result<u64, Failure> {
    let count = suite.count();
    if let Some(count) = count.to_u64().filter(|&count| count <= limit) {
        return Ok(count);
    }
    let why = match suite.tests().max_by(|a, b| a.1.cmp(&b.1)) {
        Some((largest, count)) => {
            format!("the test `{}` has {count}:\n{}", largest.test.name, explanation(&largest.advice(None)))
        }
        None => String::new(),
    };
    let way_out = "narrow those leaves with clauses, or put one of those settings before the first spec-line; \
                   --limit raises the limit";
    let plan = input.path.display();
    Err(Failure::BadInput(format!("{plan} has {count} cases, more than the limit of {limit}\n{why}\n{way_out}")))
}

/// Prints a note for each thing that Specline assumed, chose or skipped for the user.
fn list_decisions(input: &LoadedInput, plan: &Plan<'_>) {
    if let Some(rules) = &input.rules {
        for assumption in rules.assumptions() {
            Console::say(format_args!("note: {assumption}"));
        }
    }
    for test in &plan.tests {
        if let Some((earlier, kept)) = plan.kept(test) {
            Console::say(format_args!(
                "note: {}: KEEP finds {}, and keeps {kept}",
                test.test.name,
                counted(earlier, "earlier case")
            ));
        }
        // A protocol's top message has thousands of stand-ins, which would hide what is left out.
        const MOST_LISTED: usize = 100;
        let is_too_long = test.decisions.len() > MOST_LISTED;
        let (unlisted, listed): (Vec<_>, Vec<_>) =
            test.decisions.iter().partition(|decision| is_too_long && decision.is_about_values());
        for decision in listed {
            Console::say(format_args!("note: {}: {decision}", test.test.name));
        }
        if !unlisted.is_empty() {
            let count = counted(unlisted.len(), "node");
            Console::say(format_args!(
                "note: {}: {count} take a stand-in, or no item after `...`; `show` on the plan prints them",
                test.test.name
            ));
        }
    }
    for why in &plan.skipped {
        Console::say(format_args!("note: skipped {why}"));
    }
}
