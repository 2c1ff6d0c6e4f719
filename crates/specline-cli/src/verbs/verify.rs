//! `verify`: finds mistakes in the rules themselves, and shows a shortest sequence of triggers that reaches each.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;
use specline_command::{Console, Failure, counted};
use specline_search::{Finding, FindingKind, MOST_STATES, Verification, verify};

/// Goes through every state of a plan's rules, and shows a shortest way to each mistake in them
#[derive(clap::Args)]
#[command(after_help = "Example: specline verify plans/protection.plan")]
pub(crate) struct Verify {
    /// A plan that uses rules; or a file of rules, for the definitions in ../gdmo
    plan: PathBuf,
    /// Refuse rules that reach more states
    #[arg(long, value_name = "STATES", default_value_t = MOST_STATES)]
    limit: usize,
    /// Print one JSON object, of counts and findings
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub(super) fn run(self) -> Result<(), Failure> {
        let input = specline_command::load(&self.plan)?;
        let rules = input.needs_rules()?;
        let verification = if input.is_plan() {
            input.with_plan(|plan| verify(rules, Some(plan), self.limit).map_err(Failure::from))?
        } else {
            verify(rules, None, self.limit)?
        };
        let Verification { states, transitions, triggers, findings, warnings } = &verification;
        let mistakes = findings.iter().filter(|finding| finding.problem.is_error()).count();
        for assumption in rules.assumptions() {
            Console::say(format_args!("note: {assumption}"));
        }
        Console::problems(warnings);
        if self.json {
            let findings = findings.iter().map(as_json).collect_vec();
            Console::print(
                json!({ "states": states, "transitions": transitions, "triggers": triggers, "findings": findings }),
            )?;
        } else {
            for finding in findings {
                Console::print_styled(in_words(finding))?;
            }
            let rules = counted(rules.headings().count(), "rule");
            let triggers = counted(triggers, "kind");
            let states = counted(states, "state");
            let transitions = counted(transitions, "transition");
            Console::print(format_args!(
                "{rules}, {triggers} of trigger, {states}, {transitions}: {}",
                counted(mistakes, "mistake")
            ))?;
        }
        if mistakes == 0 {
            Ok(())
        } else {
            Err(Failure::Failed(format!("the rules of {} do not verify", self.plan.display())))
        }
    }
}

fn in_words(Finding { kind, problem, trace, state, .. }: &Finding) -> String {
    let line = |(line, fired): &(String, Vec<String>)| {
        format!("\n    {line}{}", if fired.is_empty() { String::new() } else { format!("  -- {}", fired.join(", ")) })
    };
    let way = match (kind, trace.is_empty()) {
        (FindingKind::NeverFires, true) => "It comes no nearer to firing than at the start.".to_owned(),
        (FindingKind::NeverFires, false) => "A shortest way to where it comes nearest to firing:".into(),
        (_, true) => "That is so from the start.".into(),
        (_, false) => "A shortest way there:".into(),
    };
    let is_of_last_line =
        !matches!(kind, FindingKind::NeverFires | FindingKind::DeadEnd | FindingKind::BrokenInvariant);
    let when = if is_of_last_line { "Before the last line" } else { "Then" };
    let state = if state.is_empty() { String::new() } else { format!("\n{when}: {}", state.join(", ")) };
    format!(
        "{}\n{}\n",
        problem.render(true),
        specline_report::printable(&format!("{way}{}{state}", trace.iter().map(line).join("")))
    )
}

fn as_json(Finding { kind, problem, names, trace, state }: &Finding) -> serde_json::Value {
    let kind = match kind {
        FindingKind::Conflict => "conflict",
        FindingKind::OutOfType => "out-of-type",
        FindingKind::BrokenInvariant => "invariant",
        FindingKind::Endless => "endless",
        FindingKind::DeadEnd => "dead-end",
        FindingKind::NeverFires => "never-fires",
        FindingKind::Gap => "gap",
    };
    let trace = trace.iter().map(|(line, fired)| json!({ "line": line, "rules": fired })).collect_vec();
    json!({
        "kind": kind,
        "severity": problem.severity.to_string(),
        "message": problem.message,
        "file": problem.span.file().path().display().to_string(),
        "line": problem.span.line(),
        "names": names,
        "trace": trace,
        "state": state,
    })
}
