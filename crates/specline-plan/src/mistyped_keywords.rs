//! Drops the errors that only follow from a mistyped keyword.
//!
//! A spec-line needs no verb, so `expect ERROR ANY` parses as three spec-lines, and only the model shows that `expect`
//! is no attribute. To learn which errors are real, the plan is checked again with the keyword corrected.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use specline_case::notation::keyword_in_other_case;
use specline_source::{Diagnostic, Edit, SourceFile};

use crate::PlanFile;

/// How many mistyped keywords of one line are corrected. Each costs another check of the plan.
const MOST_ROUNDS: usize = 6;

/// Keeps one error of each line with a mistyped keyword, and those errors of other lines that `check` still finds once
/// the keywords are corrected. `problems` are those of `file`, in order.
pub(crate) fn without_follow_on_errors(
    file: &PlanFile,
    problems: Vec<Diagnostic>,
    check: impl Fn(&PlanFile) -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let is_in_plan = |problem: &Diagnostic| problem.span.file().path() == file.source.path();
    let mut remaining = problems.clone();
    let mut causes = BTreeMap::new();
    for round in 0..MOST_ROUNDS {
        let mistyped = remaining.iter().filter(|problem| is_in_plan(problem) && keyword_edit(problem).is_some());
        let mistyped = mistyped.unique_by(|problem| problem.fixes[0].span.line()).collect_vec();
        let Some(text) = corrected(mistyped.iter().map(|problem| &problem.fixes[0])) else { break };
        let (corrected_file, _) = PlanFile::parse_with_recovery(&SourceFile::new(file.source.path(), text));
        if corrected_file.has_broken_use {
            break;
        }
        if round == 0 {
            causes.extend(mistyped.iter().map(|&problem| (problem.span.line(), problem.clone())));
        }
        remaining = check(&corrected_file);
    }
    let real: BTreeSet<_> = remaining.iter().map(|problem| (problem.span.line(), &problem.message)).collect();
    let is_kept = |problem: &Diagnostic| match causes.get(&problem.span.line()).filter(|_| is_in_plan(problem)) {
        Some(cause) => cause.span == problem.span && cause.message == problem.message,
        None => real.contains(&(problem.span.line(), &problem.message)),
    };
    problems.into_iter().filter(is_kept).collect()
}

/// A problem's first edit, if it corrects a keyword: one in small letters, or a misspelt one in capitals.
fn keyword_edit(problem: &Diagnostic) -> Option<&Edit> {
    let edit = problem.fixes.first()?;
    let written = edit.span.text();
    let keyword = keyword_in_other_case(&edit.replacement.to_ascii_lowercase())?;
    let is_meant = keyword.eq_ignore_ascii_case(written) || written.bytes().all(|byte| byte.is_ascii_uppercase());
    (keyword == edit.replacement && !written.is_empty() && is_meant).then_some(edit)
}

/// The text with all these edits made, or `None` if there are none. They must be on different lines.
fn corrected<'e>(edits: impl Iterator<Item = &'e Edit>) -> Option<String> {
    let edits = edits.sorted_by_key(|edit| edit.span.range().start).collect_vec();
    let original = edits.first()?.span.file().text();
    let mut text = String::new();
    let mut copied = 0;
    for edit in edits {
        text.extend([original.get(copied..edit.span.range().start)?, &edit.replacement]);
        copied = edit.span.range().end;
    }
    Some(text + original.get(copied..)?)
}
