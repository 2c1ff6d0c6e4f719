//! `mutate`: how many mistakes in the element a plan's cases would find.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::ProgressIterator;
use itertools::Itertools;
use num_traits::ToPrimitive;
use serde_json::json;
use specline_case::script::test_line;
use specline_case::{Case, Test};
use specline_command::{Console, Failure, Home, counted, output};
use specline_load::LoadedInput;
use specline_plan::{Effort, Plan};
use specline_rules::Rules;
use specline_run::{Conclusion, Tally, Verdict};
use specline_runtime::target::{Destination, TargetChoice};
use specline_runtime::{Supervisor, explain};
use specline_search::{Mutant, MutantOutcome, MutantSearch, mutants};

/// The most cases that a plan may have. Every one is run against each mutant that survives.
const MOST_CASES: usize = 100_000;

/// Puts one mistake after another into the simulator's rules, and counts those that a plan's cases find
#[derive(clap::Args)]
#[command(after_help = "Example: specline mutate plans/protection.plan --add")]
pub(crate) struct Mutate {
    /// A plan that uses rules
    plan: PathBuf,
    /// Append to the plan a test for each case that kills a survivor, and measure again
    #[arg(long)]
    add: bool,
    /// Append to it even through a symbolic link
    #[arg(long, requires = "add")]
    force: bool,
    /// Print one JSON object, of counts and mutants
    #[arg(long)]
    json: bool,
}

/// What became of a mutant.
enum Fate {
    /// The case with this id failed on it.
    Killed(String),
    /// No case failed on it. This is the result of searching for one that would.
    Alive(MutantOutcome),
}

impl Fate {
    fn name(&self) -> &'static str {
        match self {
            Self::Killed(_) => "killed",
            Self::Alive(MutantOutcome::Equivalent) => "equivalent",
            Self::Alive(_) => "survived",
        }
    }

    /// The lines of a new case that would kill a survivor.
    fn killer(&self) -> Option<&Vec<String>> {
        if let Self::Alive(MutantOutcome::KilledBy(lines)) = self { Some(lines) } else { None }
    }
}

impl Mutate {
    pub(super) fn run(self) -> Result<(), Failure> {
        if self.add {
            output::check_kind(&self.plan, self.force)?;
        }
        let (mut fates, tests) = measure(&self.plan)?;
        if self.add && fates.iter().any(|(_, fate)| fate.killer().is_some()) {
            append_killers(&self.plan, &fates, &tests)?;
            fates = measure(&self.plan)?.0;
        }
        let [killed, survived, equivalent] = ["killed", "survived", "equivalent"]
            .map(|name| fates.iter().filter(|(_, fate)| fate.name() == name).count());
        if self.json {
            let mutants = fates.iter().map(as_json).collect_vec();
            Console::print(
                json!({ "killed": killed, "survived": survived, "equivalent": equivalent, "mutants": mutants }),
            )?;
        } else {
            for survivor in fates.iter().filter(|(_, fate)| fate.name() == "survived") {
                Console::print(in_words(survivor))?;
            }
            Console::print(format_args!(
                "{}: {killed} killed, {survived} survived, {equivalent} equivalent",
                counted(fates.len(), "mutant")
            ))?;
        }
        let way_out = if self.add {
            ""
        } else {
            "; `--add` adds the cases that kill them, and `COVER MUTANTS` finds them anew at each `expand`"
        };
        if survived == 0 {
            Ok(())
        } else {
            Err(Failure::Failed(format!("{} survived{way_out}", counted(survived, "mutant"))))
        }
    }
}

type Fates = Vec<(Mutant, Fate)>;

/// Each mutant's fate, and the names of the plan's tests.
fn measure(path: &Path) -> Result<(Fates, Vec<String>), Failure> {
    let input = specline_command::load(path)?;
    let rules = input.needs_rules()?;
    input.with_suite(Effort::Default, |plan, suite| {
        if suite.count().to_usize().is_none_or(|count| count > MOST_CASES) {
            return Err(Failure::BadInput(format!(
                "the plan has {} cases, and `mutate` takes at most {MOST_CASES}",
                suite.count()
            )));
        }
        let cases = suite.cases(0u8.into()..suite.count()).collect_vec();
        check_baseline(&input, &cases)?;
        let tests = plan.tests.iter().map(|test| test.test.name.clone()).collect();
        Ok((fates(&input, rules, plan, &cases)?, tests))
    })
}

/// Prepares to run cases on a simulator that follows a mutant, or else the plan's own rules.
fn supervisor<'i>(input: &'i LoadedInput, mutant: Option<&Arc<Rules>>) -> Result<Supervisor<'i>, Failure> {
    let choice = TargetChoice { mutant: mutant.cloned(), ..TargetChoice::default() };
    Supervisor::new(input, Destination::choose(&choice, input, &Home::default())?, None)
}

/// The first of some cases that does not pass on a mutant.
fn first_failure<'c>(
    input: &LoadedInput,
    mutant: &Arc<Rules>,
    cases: impl Iterator<Item = &'c Case>,
) -> Result<Option<&'c Case>, Failure> {
    let mut supervisor = supervisor(input, Some(mutant))?;
    for case in cases {
        if !matches!(supervisor.run(case, &mut io::sink())?.judgement.verdict, Verdict::Pass | Verdict::Skip) {
            return Ok(Some(case));
        }
    }
    Ok(None)
}

/// Runs the suite with no mutant. Unless it passes, no count of mutants would mean anything.
fn check_baseline(input: &LoadedInput, cases: &[Case]) -> Result<(), Failure> {
    let mut supervisor = supervisor(input, None)?;
    let mut tally = Tally::default();
    let mut first_problem = None;
    for case in cases {
        let Conclusion { case, judgement, halt } = supervisor.run(case, &mut io::sink())?;
        tally.add(judgement.verdict, 1);
        if !judgement.verdict.is_acceptable() {
            first_problem.get_or_insert_with(|| explain(&case, &judgement, supervisor.destination()));
        }
        if halt.is_some() {
            supervisor.renew_simulator()?;
        }
    }
    if first_problem.is_none() && tally.of(Verdict::Pass) > 0 {
        return Ok(());
    }
    if let Some(problem) = first_problem {
        Console::say(problem);
    }
    Err(Failure::Failed(format!("no mutant was tried, since the suite does not pass with no mutant: {tally}")))
}

fn fates(input: &LoadedInput, rules: &Rules, plan: &Plan<'_>, cases: &[Case]) -> Result<Fates, Failure> {
    let all = mutants(rules);
    let fired = specline_search::CasePlanner::with(rules, |director| {
        cases.iter().map(|case| director.rehearse(case).fired).collect_vec()
    });
    let killer = |mutant: &Mutant| {
        // The cases in which the mutated rule fires are the likeliest to kill it, so they run first.
        let rule = rules.headings().position(|heading| heading.name == mutant.rule);
        let likeliest =
            cases.iter().zip(&fired).sorted_by_key(|(_, fired)| !rule.is_some_and(|rule| fired.contains(&rule)));
        Ok(first_failure(input, &mutant.rules, likeliest.map(|(case, _)| case))?
            .map(|case| case.id(&input.model).to_string()))
    };
    let killers: Vec<Option<String>> = all.iter().progress().map(killer).collect::<Result<_, Failure>>()?;
    let alive = all.iter().zip(&killers).filter(|(_, killer)| killer.is_none()).map(|(mutant, _)| mutant).collect_vec();
    let mut trails = MutantSearch::with(rules, &alive, plan, |search| {
        alive.iter().map(|mutant| search.search(mutant)).collect_vec()
    })
    .into_iter();
    let fate = |killer: Option<String>| {
        killer.map_or_else(|| Fate::Alive(trails.next().unwrap_or(MutantOutcome::Undecided)), Fate::Killed)
    };
    Ok(all.into_iter().zip(killers.into_iter().map(fate)).collect())
}

/// Appends to the plan a test for each case that kills a survivor. The plan keeps its encoding and its line endings.
fn append_killers(plan: &Path, fates: &Fates, tests: &[String]) -> Result<(), Failure> {
    let killers = fates
        .iter()
        .filter_map(|(mutant, fate)| Some((mutant, fate.killer()?)))
        .unique_by(|(_, lines)| *lines)
        .collect_vec();
    // A case is not needed if a longer one begins with the same lines.
    let needed = killers
        .iter()
        .filter(|(_, lines)| !killers.iter().any(|(_, other)| other.len() > lines.len() && other.starts_with(lines)));
    let mut names = (1..).map(|number| format!("kills-{number}")).filter(|name| !tests.contains(name));
    let test = |((mutant, lines), name): (&(&Mutant, &Vec<String>), String)| {
        let comment = format!("In {}, {}.", mutant.rule, mutant.change).replace(char::is_control, " ");
        format!("\n-- {comment}\n{}\n    {}\n", test_line(&Test::named(name)), lines.join("\n    "))
    };
    let tests = needed.zip(&mut names).map(test).collect_vec();
    let append = || {
        let old = std::fs::read(plan)?;
        let text = format!("\n{}", tests.concat()).replace('\n', if old.contains(&b'\r') { "\r\n" } else { "\n" });
        let bytes = match old[..] {
            [0xFF, 0xFE, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xFE, 0xFF, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        };
        output::amend(plan, &[old, bytes].concat())
    };
    append().map_err(|error| Failure::cannot_write(plan, &error))?;
    Console::say(format_args!("added {} to {}", counted(tests.len(), "test"), plan.display()));
    Ok(())
}

fn in_words((mutant, fate): &(Mutant, Fate)) -> String {
    let way = fate.killer().map_or("  no search could try all that might kill it".into(), |lines| {
        format!("  this kills it:\n    {}", lines.join("\n    "))
    });
    specline_report::printable(&format!("{}: survived: in `{}`, {}\n{way}", mutant.span, mutant.rule, mutant.change))
}

fn as_json((mutant, fate): &(Mutant, Fate)) -> serde_json::Value {
    json!({
        "rule": mutant.rule,
        "kind": mutant.kind,
        "change": mutant.change,
        "line": mutant.span.line(),
        "fate": fate.name(),
        "case": if let Fate::Killed(id) = fate { Some(id) } else { None },
        "killer": fate.killer(),
    })
}
