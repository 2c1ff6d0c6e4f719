//! `rehearse`: what the rules alone say of each case, and which generated cases they have outdated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;
use specline_case::Case;
use specline_case::script::Script;
use specline_command::{Console, Failure, Home, counted};
use specline_expand::plan_of_script;
use specline_load::LoadedInput;
use specline_plan::Effort;
use specline_search::{CasePlanner, Disagreement, Rehearsal, RehearsalVerdict};
use specline_source::paths::real;
use specline_source::{Disk, Outcome, Span};

/// Plays a plan or a script on its rules alone, and lists the generated cases that they have outdated
#[derive(clap::Args)]
#[command(after_help = "Example: specline rehearse my-cases.trig")]
pub(crate) struct Rehearse {
    /// A plan or a script that uses rules
    input: PathBuf,
    /// The folder in which `expand` has written the plan's cases [default: generated]
    #[arg(long, value_name = "DIR")]
    generated: Option<PathBuf>,
    /// Print a JSON object for each case
    #[arg(long)]
    json: bool,
}

/// What the rules say of a case. The summary lists these in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Passed,
    ProbablyPassed,
    Inconclusive,
    Failed,
    /// The case was generated earlier, and the rules have changed since.
    Outdated,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::ProbablyPassed => "probably passed",
            Self::Inconclusive => "inconclusive",
            Self::Failed => "failed",
            Self::Outdated => "outdated",
        }
    }
}

/// Prints the status of cases, and counts them.
struct CaseListing<'l, 'r> {
    input: &'l LoadedInput,
    director: &'l CasePlanner<'r>,
    is_json: bool,
    counts: BTreeMap<Status, u64>,
}

impl Rehearse {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let input = specline_command::load(&self.input)?;
        let mut counts = CasePlanner::with(input.needs_rules()?, |director| {
            let mut listing = CaseListing { input: &input, director, is_json: self.json, counts: BTreeMap::new() };
            if input.is_plan() {
                input.with_unchecked_suite(Effort::Default, Some(director), |_, suite| {
                    listing.rehearse(suite.cases(0u8.into()..suite.count()).map(Ok))
                })?;
            } else {
                input.with_cases(|cases| listing.rehearse(cases.iter()?))?;
            }
            if let Some(script) = self.generated_script(&input, home) {
                listing.list_outdated(&script)?;
            }
            Ok::<_, Failure>(listing.counts)
        })?;
        let outdated = counts.remove(&Status::Outdated);
        let total: u64 = counts.values().sum();
        let tally = counts.iter().map(|(status, count)| format!("{count} {}", status.name())).join(", ");
        let summary = format!("{} on the rules alone: {tally}", counted(total, "case"));
        if total == 0 {
            Err(Failure::BadInput(format!("{} has no case", self.input.display())))
        } else if let Some(outdated) = outdated {
            let outdated = counted(outdated, "generated case");
            Err(Failure::Failed(format!("{summary}; the rules have outdated {outdated}, so expand the plan again")))
        } else if counts.contains_key(&Status::Failed) {
            Err(Failure::Failed(summary))
        } else if self.json {
            Console::say(summary);
            Ok(())
        } else {
            Console::print(summary)
        }
    }

    /// The script that `expand` wrote for this plan, or the input itself if it is a generated script.
    fn generated_script(&self, input: &LoadedInput, home: &Home) -> Option<PathBuf> {
        if !input.is_plan() {
            return plan_of_script(&input.path).map(|_| input.path.clone());
        }
        let folder = self.generated.clone().unwrap_or_else(|| home.join("generated"));
        let script = folder.join(input.name()).join(format!("{}.trig", input.name()));
        (real(&plan_of_script(&script)?) == real(&input.path)).then_some(script)
    }
}

impl CaseListing<'_, '_> {
    fn rehearse(&mut self, cases: impl Iterator<Item = Outcome<Case>>) -> Result<(), Failure> {
        for case in cases {
            let case = case?;
            match self.director.rehearse(&case).verdict {
                RehearsalVerdict::Passed => self.add(&case, Status::Passed, None, ""),
                RehearsalVerdict::ProbablyPassed(rule) => {
                    let why = format!("it depends on real time, through the timer of `{rule}`");
                    self.add(&case, Status::ProbablyPassed, None, &why)
                }
                RehearsalVerdict::Inconclusive(doubt) => self.add_doubt(&case, Status::Inconclusive, &doubt),
                RehearsalVerdict::Failed(doubt) => self.add_doubt(&case, Status::Failed, &doubt),
            }?;
        }
        Ok(())
    }

    /// A case is outdated if the rules no longer bear out what it expects, or now expect more of it.
    fn list_outdated(&mut self, script: &Path) -> Result<(), Failure> {
        for case in Script::open(&Disk, script)?.cases(&self.input.model) {
            let case = case?;
            match self.director.rehearse(&case) {
                Rehearsal { verdict: RehearsalVerdict::Failed(doubt), .. } => {
                    self.add_doubt(&case, Status::Outdated, &doubt)
                }
                Rehearsal { lacking: Some((step, text)), .. } => {
                    self.add(&case, Status::Outdated, Some((step, &[])), &format!("the rules now add {text}"))
                }
                Rehearsal { verdict: RehearsalVerdict::Inconclusive(doubt), .. } if doubt.is_stated => {
                    self.add_doubt(&case, Status::Outdated, &doubt)
                }
                _ => Ok(()),
            }?;
        }
        Ok(())
    }

    fn add_doubt(&mut self, case: &Case, status: Status, doubt: &Disagreement) -> Result<(), Failure> {
        self.add(case, status, Some((doubt.step, &doubt.rules)), &doubt.reason)
    }

    /// `step` is the index of the step that decided the status, with the names and spans of the rules involved.
    fn add(
        &mut self,
        case: &Case,
        status: Status,
        step: Option<(usize, &[(String, Span)])>,
        why: &str,
    ) -> Result<(), Failure> {
        *self.counts.entry(status).or_default() += 1;
        if status == Status::Passed && !self.is_json {
            return Ok(());
        }
        let model = &*self.input.model;
        let id = case.id(model).to_string();
        let test = &case.test.name;
        let rules = step.map_or(&[][..], |(_, rules)| rules);
        let number = step.map(|(index, _)| index + 1);
        let line = step.map(|(index, _)| case.steps[index].to_string(model));
        if self.is_json {
            return Console::print(json!({
                "id": id,
                "test": test,
                "verdict": status.name(),
                "step": number,
                "line": line,
                "rules": rules.iter().map(|(name, _)| name).collect_vec(),
                "reason": why,
            }));
        }
        let place = number.zip(line).map(|(number, line)| format!(" at step {number}\n    {line}")).unwrap_or_default();
        let rules = rules.iter().map(|(name, span)| format!("\n  rule `{name}`, at {span}")).join("");
        let text = format!("case {id} of test {test}: {}{place}\n  {why}{rules}", status.name());
        Console::print(specline_report::printable(&text))
    }
}
