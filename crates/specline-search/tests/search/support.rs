//! Reads rules, plans and scripts from text.

use std::path::Path;

use itertools::Itertools;
use specline_case::Case;
use specline_case::script::Script;
use specline_gdmo::Definitions;
use specline_plan::{Effort, Inputs, Plan, PlanFile};
use specline_rules::Rules;
use specline_search::{CasePlanner, MOST_STATES, Rehearsal, Verification};
use specline_source::{Diagnostic, Disk, SourceFile};

pub(crate) const PROTECTION: &str = include_str!("../../../specline-cli/example/plans/protection.rules");

#[track_caller]
pub(crate) fn rules(text: &str) -> Rules {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-cli/example/gdmo");
    let model = Definitions::read(&Disk, &[folder], &[]).resolve();
    let (_, rules) = Rules::read(&[SourceFile::new("r.rules", text)], model);
    rules.unwrap_or_else(|problems| panic!("{}", said(&problems)))
}

/// Problems as a user would see them.
pub(crate) fn said(problems: &[Diagnostic]) -> String {
    problems.iter().map(|problem| problem.render(false)).join("\n")
}

#[track_caller]
pub(crate) fn verify(text: &str) -> Verification {
    specline_search::verify(&rules(text), None, MOST_STATES).unwrap()
}

/// A plan's cases with their warnings and contradictions, or the errors that keep it from having cases.
pub(crate) fn expand(rules: &Rules, plan: &str) -> Result<(Vec<Case>, String), String> {
    let file = PlanFile::parse(&SourceFile::new("p.plan", plan)).map_err(|problems| said(&problems))?;
    CasePlanner::with(rules, |planner| {
        let inputs = Inputs { behaviour: Some(planner), ..Inputs::default() };
        let plan = Plan::new(&file, rules.model(), inputs).map_err(|problems| said(&problems))?;
        let suite = plan.suite(Effort::Default, &mut |_, _| {}).map_err(|problem| said(&[problem]))?;
        Ok((
            suite.cases(0u8.into()..suite.count()).collect(),
            said(&[suite.contradictions(), suite.warnings.clone()].concat()),
        ))
    })
}

#[track_caller]
pub(crate) fn cases(rules: &Rules, plan: &str) -> Vec<Case> {
    expand(rules, plan).unwrap_or_else(|problems| panic!("{problems}")).0
}

/// A case's lines, without the classes that they name.
pub(crate) fn lines(rules: &Rules, case: &Case) -> Vec<String> {
    let bare = |line: String| {
        ["msiFp", "protectionGroup"].iter().fold(line, |line, class| line.replace(&format!(" ON {class}"), ""))
    };
    case.steps.iter().map(|step| bare(step.to_string(rules.model()))).collect()
}

#[track_caller]
pub(crate) fn rehearse(rules: &Rules, script: &str) -> Rehearsal {
    let mut cases =
        Script::new("s.trig".as_ref(), std::io::Cursor::new(script.to_owned())).unwrap().cases(rules.model());
    let case = cases.next().unwrap().unwrap_or_else(|problem| panic!("{problem}"));
    CasePlanner::with(rules, |planner| planner.rehearse(&case))
}
