//! Checks as much as is possible of a test in a plan that has errors, without repeating those errors.

use specline_case::{Defaults, LineScope, bind};
use specline_gdmo::{Class, Model};
use specline_source::{Diagnostic, Topic};

use crate::syntax::{SpecLine, WrittenTest};
use crate::{Goal, KeyEvent, Offer, PlanRules};

/// The errors in the lines that building the test's trees may not have looked at.
pub(crate) fn errors_outside_trees(model: &Model, test: &WrittenTest) -> Vec<Diagnostic> {
    let lines = test.gaps.unchecked_lines.iter().chain(&test.lines).chain(&test.settings.offered);
    let unchecked = lines.filter_map(|line| unknown_name(model, test, line));
    // A search would check these lines, but no search runs on a plan with errors.
    let offered =
        test.settings.offered.iter().filter_map(|line| match Offer::new(model, line.clone(), test.settings.clone()) {
            Ok(offer) => offer.menu(model, &[]).err().filter(is_about_name_or_value),
            Err(problem) => Some(problem),
        });
    unchecked.chain(offered).collect()
}

/// The errors in the names and conditions of a test's `COVER CHAIN` goals.
pub(crate) fn errors_in_chains(rules: &dyn PlanRules, test: &WrittenTest) -> Vec<Diagnostic> {
    let labels: Vec<&str> = test.settings.offered.iter().filter_map(SpecLine::label).collect();
    let mut errors = vec![];
    for (goal, _) in &test.settings.goals {
        let Goal::Chain(links) = goal else { continue };
        for (event, span) in links {
            let may_name_broken_line = test.gaps.has_broken_line && matches!(event, KeyEvent::Named(_));
            if !may_name_broken_line {
                errors.extend(rules.check_key_event(event, span, &labels).err());
            }
        }
    }
    errors
}

/// Those of a test's errors that a broken setting cannot have caused.
pub(crate) fn certain(test: &WrittenTest, mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if test.gaps.has_broken_setting {
        errors.retain(is_about_name_or_value);
    }
    errors
}

/// Whether an error is about a wrong name or value. No missing setting can be the cause of such an error.
///
/// Other errors may have that cause. For example, a broken `AT` setting leads to "DELETE needs `AT`".
pub(crate) fn is_about_name_or_value(problem: &Diagnostic) -> bool {
    matches!(problem.topic, Topic::Undefined | Topic::Value | Topic::Syntax)
}

/// The error for a line whose attribute, action, type or class does not exist. The rest of the line is not checked.
pub(crate) fn unknown_name(model: &Model, test: &WrittenTest, written: &SpecLine) -> Option<Diagnostic> {
    if written.every_attribute.is_some() {
        return None;
    }
    let mut line = written.line.clone();
    line.expectations.clear();
    line.like = None;
    line.filter = None;
    let class = test.settings.on.as_ref().and_then(|label| model.find::<Class>(label).ok());
    let problem = bind(LineScope { model, earlier: &[] }, &line, Defaults { class, attribute: None }).err()?;
    (problem.topic == Topic::Undefined).then_some(problem)
}
