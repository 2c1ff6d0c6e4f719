//! `rehearse`: what the rules alone say of each case, and which generated cases they have outdated.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;
use specline_case::Case;
use specline_case::script::Script;
use specline_command::{Console, Failure, Home, counted};
use specline_expand::generated::origin;
use specline_load::Input;
use specline_plan::Effort;
use specline_search::{CasePlanner, Disagreement, Rehearsal, RehearsalVerdict};
use specline_source::paths::real;
use specline_source::{Disk, Outcome};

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

const VERDICTS: [&str; 5] = ["passed", "probably passed", "inconclusive", "failed", "outdated"];
const FAILED: usize = 3;
const OUTDATED: usize = 4;

/// Says what became of cases, and counts them.
struct Listing<'l, 'r> {
    input: &'l Input,
    director: &'l CasePlanner<'r>,
    is_json: bool,
    counts: [u64; VERDICTS.len()],
}

impl Rehearse {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let input = specline_command::load(&self.input)?;
        let counts = CasePlanner::with(input.needs_rules()?, |director| {
            let mut listing = Listing { input: &input, director, is_json: self.json, counts: [0; _] };
            let generated = match input.is_plan() {
                true => {
                    input.with_unchecked_suite(Effort::Default, Some(director), |_, suite| {
                        listing.rehearse(suite.cases(0u8.into()..suite.count()).map(Ok))
                    })?;
                    let folder = self.generated.clone().unwrap_or_else(|| home.join("generated"));
                    let script = folder.join(input.name()).join(format!("{}.trig", input.name()));
                    origin(&script).filter(|plan| real(plan) == real(&input.path)).map(|_| script)
                }
                false => {
                    input.with_cases(|cases| listing.rehearse(cases.iter()?))?;
                    origin(&input.path).map(|_| input.path.clone())
                }
            };
            generated.map_or(Ok(()), |script| listing.list_outdated(&script)).map(|()| listing.counts)
        })?;
        let (total, tally) = (counts[..OUTDATED].iter().sum::<u64>(), counts.iter().zip(VERDICTS).take(OUTDATED));
        let tally =
            tally.filter(|(count, _)| **count > 0).map(|(count, verdict)| format!("{count} {verdict}")).join(", ");
        let summary = format!("{} on the rules alone: {tally}", counted(total, "case"));
        match (total, counts[FAILED], counts[OUTDATED]) {
            (0, ..) => Err(Failure::BadInput(format!("{} has no case", self.input.display()))),
            (_, 0, 0) if self.json => {
                Console::say(summary);
                Ok(())
            }
            (_, 0, 0) => Console::print(summary),
            (_, _, 0) => Err(Failure::Failed(summary)),
            (.., outdated) => Err(Failure::Failed(format!(
                "{summary}; the rules have outdated {}, so expand the plan again",
                counted(outdated, "generated case")
            ))),
        }
    }
}

impl Listing<'_, '_> {
    fn rehearse(&mut self, cases: impl Iterator<Item = Outcome<Case>>) -> Result<(), Failure> {
        for case in cases {
            let case = case?;
            match self.director.rehearse(&case).verdict {
                RehearsalVerdict::Passed => self.add(&case, 0, None, ""),
                RehearsalVerdict::ProbablyPassed(rule) => {
                    self.add(&case, 1, None, &format!("it depends on real time, through the timer of `{rule}`"))
                }
                RehearsalVerdict::Inconclusive(doubt) => self.add_doubt(&case, 2, &doubt),
                RehearsalVerdict::Failed(doubt) => self.add_doubt(&case, FAILED, &doubt),
            }?;
        }
        Ok(())
    }

    /// A case is outdated if the rules no longer bear out what it expects, or now expect more of it.
    fn list_outdated(&mut self, script: &Path) -> Result<(), Failure> {
        for case in Script::open(&Disk, script)?.cases(&self.input.model) {
            let case = case?;
            match self.director.rehearse(&case) {
                Rehearsal { verdict: RehearsalVerdict::Failed(doubt), .. } => self.add_doubt(&case, OUTDATED, &doubt),
                Rehearsal { lacking: Some((step, text)), .. } => {
                    self.add(&case, OUTDATED, Some((step, &[])), &format!("the rules now add {text}"))
                }
                Rehearsal { verdict: RehearsalVerdict::Inconclusive(doubt), .. } if doubt.is_stated => {
                    self.add_doubt(&case, OUTDATED, &doubt)
                }
                _ => Ok(()),
            }?;
        }
        Ok(())
    }

    fn add_doubt(&mut self, case: &Case, verdict: usize, doubt: &Disagreement) -> Result<(), Failure> {
        self.add(case, verdict, Some((doubt.step, &doubt.rules)), &doubt.reason)
    }

    fn add(
        &mut self,
        case: &Case,
        verdict: usize,
        step: Option<(usize, &[(String, specline_source::Span)])>,
        why: &str,
    ) -> Result<(), Failure> {
        self.counts[verdict] += 1;
        let (model, rules) = (&*self.input.model, step.map_or(&[][..], |(_, rules)| rules));
        let (id, test, line) =
            (|| case.id(model).to_string(), &case.test.name, step.map(|(step, _)| case.steps[step].to_string(model)));
        if self.is_json {
            let (step, rules) = (step.map(|(step, _)| step + 1), rules.iter().map(|(name, _)| name).collect_vec());
            return Console::print(
                json!({ "id": id(), "test": test, "verdict": VERDICTS[verdict], "step": step, "line": line, "rules": rules, "reason": why }),
            );
        } else if verdict == 0 {
            return Ok(());
        }
        let place =
            step.zip(line).map(|((step, _), line)| format!(" at step {}\n    {line}", step + 1)).unwrap_or_default();
        let rules = rules.iter().map(|(name, span)| format!("\n  rule `{name}`, at {span}")).join("");
        Console::print(specline_report::printable(&format!(
            "case {} of test {test}: {}{place}\n  {why}{rules}",
            id(),
            VERDICTS[verdict]
        )))
    }
}
