//! `diff` on definitions: what changed between two releases of a model.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use specline_command::{Console, Failure, Home, counted};
use specline_compare::{ChangeKind, ModelChange, ReleaseComparison, WireBreaks};
use specline_load::{Files, Loader, Observer};
use specline_report::printable;
use specline_source::paths::{spelled, tidy};
use specline_source::{Diagnostic, Disk, Span};
use specline_untested::ItemRow;

use super::plans::{self, PlanImpact, Release};
use crate::verbs::options::print_json;

/// How many templates that use a change, or that are broken alike in both releases, the text names.
const MOST_NAMED: usize = 10;

#[derive(Args)]
#[command(next_help_heading = "For definitions")]
pub(super) struct ReleaseOptions {
    /// A file whose definitions add to or replace those of both releases
    #[arg(long = "fix", value_name = "FILE")]
    fixes: Vec<PathBuf>,
    /// The same, for the old release alone
    #[arg(long = "fix-old", value_name = "FILE")]
    old_fixes: Vec<PathBuf>,
    /// The same, for the new release alone
    #[arg(long = "fix-new", value_name = "FILE")]
    new_fixes: Vec<PathBuf>,
    /// A plan or a folder of plans to try on both releases [default: plans]
    #[arg(long, value_name = "PATH")]
    plans: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A plan's warnings are the business of `check`, and would be shown once for each release.
struct Silent;

impl Observer for Silent {
    fn warn(&self, _: &[Diagnostic]) {}
}

impl ReleaseOptions {
    pub(super) fn is_any_given(&self) -> bool {
        self.json || [&self.fixes, &self.old_fixes, &self.new_fixes, &self.plans].iter().any(|paths| !paths.is_empty())
    }

    pub(super) fn run(&self, old: &Path, new: &Path, home: &Home) -> Result<(), Failure> {
        let files = [self.files(old, &self.old_fixes)?, self.files(new, &self.new_fixes)?];
        // A lab need not have plans, but those that the user names must be there.
        let plans = if self.plans.is_empty() { home.plans(&[]).unwrap_or_default() } else { home.plans(&self.plans)? };
        must_exist(&plans)?;
        let mut loader = Loader::new(Arc::new(Disk), Arc::new(Silent));
        let models = files.each_ref().map(|files| loader.model(files).model);
        let comparison = ReleaseComparison::new(&models[0], &models[1]);
        let releases = [0, 1].map(|side| Release { files: &files[side], model: &models[side] });
        let (plans, untested) = if comparison.differs() {
            plans::impact(&mut loader, &plans, releases, &comparison)
        } else {
            Default::default()
        };
        let outcome = Differences { changes: &comparison.changes, plans, untested };
        let printed = if self.json {
            print_json(&outcome.json(old, new, comparison.differs()))
        } else {
            Console::print(printable(&outcome.text()))
        };
        match printed {
            Ok(()) | Err(Failure::OutputClosed) if comparison.differs() => {
                Err(Failure::Failed("the releases differ".into()))
            }
            printed => printed,
        }
    }

    fn files(&self, release: &Path, own_fixes: &[PathBuf]) -> Result<Files, Failure> {
        let fixes = self.fixes.iter().chain(own_fixes).map(|path| tidy(path)).collect_vec();
        must_exist(&fixes)?;
        Ok(Files { definitions: vec![tidy(release)], fixes, ..Files::default() })
    }
}

fn must_exist(paths: &[PathBuf]) -> Result<(), Failure> {
    match paths.iter().find(|path| !path.exists()) {
        Some(missing) => Err(Failure::BadInput(format!("there is no {}", missing.display()))),
        None => Ok(()),
    }
}

/// All that `diff` has found.
struct Differences<'d> {
    changes: &'d [ModelChange],
    plans: Vec<PlanImpact>,
    untested: Vec<ItemRow>,
}

fn first_few(items: impl ExactSizeIterator<Item: ToString>, separator: &str) -> String {
    let more = items
        .len()
        .checked_sub(MOST_NAMED)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more, which --json lists"));
    items.take(MOST_NAMED).map(|item| item.to_string()).chain(more).join(separator)
}

fn headline(change: &ModelChange) -> String {
    let path = if change.path.is_empty() { String::new() } else { format!(", {}", change.path) };
    let detail = if change.detail.is_empty() { String::new() } else { format!(": {}", change.detail) };
    format!("{} {}{path}{detail}", change.kind, change.subject)
}

fn directions(breaks: WireBreaks) -> Option<&'static str> {
    match (breaks.old_to_new, breaks.new_to_old) {
        (true, true) => Some("in both directions"),
        (true, false) => Some("from old to new"),
        (false, true) => Some("from new to old"),
        (false, false) => None,
    }
}

impl Differences<'_> {
    /// The names of the plans that the change at this index touches.
    fn plans_of(&self, index: usize) -> Vec<&str> {
        self.plans.iter().filter(|plan| plan.changes.binary_search(&index).is_ok()).map(|plan| &*plan.name).collect()
    }

    fn text(&self) -> String {
        let mut lines = vec![];
        let is_difference = |change: &ModelChange| change.kind != ChangeKind::BrokenInBoth;
        for (index, change) in self.changes.iter().enumerate().filter(|(_, change)| is_difference(change)) {
            lines.push(headline(change));
            lines
                .extend(change.new_place.as_ref().or(change.old_place.as_ref()).map(|place| format!("    at {place}")));
            lines.extend(directions(change.breaks).map(|directions| format!("    breaks the wire {directions}")));
            if !change.used_by.is_empty() {
                lines.push(format!("    used by {}", first_few(change.used_by.iter(), ", ")));
            }
            let plans = self.plans_of(index);
            if !plans.is_empty() {
                lines.push(format!("    touches {}", plans.join(", ")));
            }
        }
        let (differences, alike): (Vec<_>, Vec<_>) = self.changes.iter().partition(|change| is_difference(change));
        if !alike.is_empty() {
            lines.push("broken in both releases, with the same text:".into());
            lines.push(format!("  {}", first_few(alike.iter().copied().map(headline), "\n  ")));
        }
        if !self.plans.is_empty() {
            lines.push("plans:".into());
            lines.extend(self.plans.iter().map(plan_line));
        }
        if !self.untested.is_empty() {
            lines.push(format!("newly untested:\n{}", ItemRow::listing(&self.untested)));
        }
        lines.push(summary(&differences, alike.len()));
        lines.join("\n")
    }

    fn json(&self, old: &Path, new: &Path, differs: bool) -> serde_json::Value {
        let place = |span: &Option<Span>| {
            span.as_ref().map(|span| json!({ "file": spelled(span.file().path()), "line": span.line() }))
        };
        let changes = self.changes.iter().enumerate().map(|(index, change)| {
            let users = change.used_by.iter().map(|user| json!({ "kind": user.kind.to_string(), "name": user.name }));
            json!({
                "change": change.kind.to_string(),
                "is_difference": change.kind != ChangeKind::BrokenInBoth,
                "kind": change.subject.kind.to_string(),
                "name": change.subject.name,
                "former_name": change.subject.former_name,
                "path": change.path,
                "detail": change.detail,
                "breaks": { "old_to_new": change.breaks.old_to_new, "new_to_old": change.breaks.new_to_old },
                "old_place": place(&change.old_place),
                "new_place": place(&change.new_place),
                "used_by": users.collect_vec(),
                "plans": self.plans_of(index),
            })
        });
        let plans = self.plans.iter().map(|plan| {
            json!({ "plan": plan.name, "changes": plan.changes, "old_error": plan.old_error, "new_error": plan.new_error })
        });
        json!({
            "old": spelled(old),
            "new": spelled(new),
            "differs": differs,
            "changes": changes.collect_vec(),
            "plans": plans.collect_vec(),
            "newly_untested": self.untested,
        })
    }
}

fn plan_line(plan: &PlanImpact) -> String {
    let state = match (&plan.old_error, &plan.new_error) {
        (None, None) => String::new(),
        (None, Some(error)) => format!("; it no longer expands: {error}"),
        (Some(_), None) => "; it expands only with the new release".into(),
        (Some(_), Some(error)) => format!("; it expands with neither release: {error}"),
    };
    format!("  {}: touched by {}{state}", plan.name, counted(plan.changes.len(), "change"))
}

fn summary(differences: &[&ModelChange], broken_alike: usize) -> String {
    let aside =
        if broken_alike == 0 { String::new() } else { format!("; {broken_alike} not comparable in either release") };
    if differences.is_empty() {
        return format!("no differences{aside}");
    }
    let kinds = differences.iter().map(|change| change.kind).sorted().dedup_with_count();
    let kinds = kinds.map(|(count, kind)| format!("{count} {kind}")).join(", ");
    let breaking = differences.iter().filter(|change| change.breaks.any()).count();
    let verb = if breaking == 1 { "breaks" } else { "break" };
    format!("{}: {kinds}; {breaking} {verb} the wire{aside}", counted(differences.len(), "change"))
}
