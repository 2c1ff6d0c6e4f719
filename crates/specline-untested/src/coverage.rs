//! Collects what plans and runs say of each item.

use std::collections::BTreeSet;
use std::io::Cursor;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_case::Case;
use specline_case::script::Script;
use specline_plan::ExpandedPlan;
use specline_report::CaseLog;
use specline_run::record::Judgement;
use specline_run::{Symptom, Verdict};
use specline_source::Outcome;

use crate::{CoverageView, ItemKey, ItemKind, ItemRow, LinePurpose, ModelExtent, ModelItem};

/// What runs showed of an item that a plan tests. Of several results, the latest in this list counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunResult {
    /// No case that tests it has a verdict.
    NotRun,
    /// Its cases were skipped, blocked or cut short, or failed in another line.
    NotJudged,
    /// Its lines passed, but the element already held their results.
    ChangedNothing,
    /// A case that tests it passed.
    Passed,
    /// A line that tests it failed, with or without a waiver.
    Failed,
}

/// What a plan reaches.
pub struct PlanReach {
    /// Each thing that some line reaches, once for each purpose.
    pub items: Vec<(ItemKey, LinePurpose)>,
    /// A sentence for each test of which not all is known.
    pub notes: Vec<String>,
}

/// The items of one or more models, each with the plans that reach it.
#[derive(Default)]
pub struct ModelCoverage {
    rows: Vec<ItemRow>,
    indices: FxHashMap<ItemKey, usize>,
    notes: Vec<String>,
}

impl ModelCoverage {
    /// Adds the items of a model. An item that an earlier model has too counts once.
    pub fn add_model(&mut self, extent: &ModelExtent<'_>) {
        let (items, notes) = extent.items_and_notes();
        self.notes.extend(notes);
        self.add_items(extent, items);
    }

    /// Adds some of the items of a model.
    pub fn add_items(&mut self, extent: &ModelExtent<'_>, items: Vec<ModelItem>) {
        let model = extent.model;
        for (class, items) in &items.into_iter().chunk_by(|item| item.class) {
            let class = model.reference(class);
            for item in items {
                let index = *self.indices.entry(item.key(model)).or_insert(self.rows.len());
                if index == self.rows.len() {
                    self.rows.push(ItemRow {
                        class: class.clone(),
                        kind: item.kind,
                        name: model.head_of(item.template.0, item.template.1).name().into(),
                        operation: item.operation,
                        path: (!item.path.is_empty()).then(|| item.path.join(".")),
                        tested_by: BTreeSet::new(),
                        also_in: BTreeSet::new(),
                        result: None,
                    });
                }
            }
        }
    }

    /// Records what the plan of this name reaches.
    pub fn add_plan(&mut self, name: &str, reach: &PlanReach) {
        self.notes.extend(reach.notes.iter().map(|note| format!("in {name}, {note}")));
        for (key, purpose) in &reach.items {
            let Some(&index) = self.indices.get(key) else { continue };
            let row = &mut self.rows[index];
            if *purpose == LinePurpose::Test {
                row.tested_by.insert(name.into());
            } else {
                row.also_in.insert(*purpose);
            }
        }
    }

    /// Adds a sentence that the reader must know.
    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Records a case of a run. Its plan and definitions must be those of `extent`. The lines are read from the journal,
    /// so only what was really sent is credited.
    pub fn add_result(&mut self, extent: &ModelExtent<'_>, log: &CaseLog) -> Outcome<()> {
        let text = Cursor::new(format!("CASE\n{}\n", log.case.script()));
        for case in Script::new(format!("(case {})", log.case.id).as_ref(), text)?.cases(extent.model) {
            for (line, step) in case?.steps.iter().enumerate() {
                extent.reach(step, &mut |item, purpose| {
                    if let Some(&index) =
                        self.indices.get(&item.key(extent.model)).filter(|_| purpose == LinePurpose::Test)
                    {
                        let row = &mut self.rows[index];
                        row.result = row.result.max(Some(result(&log.judgement, line, item.kind)));
                    }
                });
            }
        }
        Ok(())
    }

    /// The result, ready to be shown. `runs` describes the runs that were read.
    pub fn into_view(mut self, plans: Vec<String>, inventories: Vec<String>, runs: Vec<String>) -> CoverageView {
        for row in &mut self.rows {
            let is_judged = !runs.is_empty() && !row.tested_by.is_empty();
            row.result = is_judged.then(|| row.result.unwrap_or(RunResult::NotRun));
        }
        CoverageView::new(plans, inventories, runs, self.notes.into_iter().unique().collect(), self.rows)
    }
}

/// What a verdict says of an item that the line at this index tests.
fn result(judgement: &Judgement, line: usize, kind: ItemKind) -> RunResult {
    let is_event = kind == ItemKind::Notification;
    match judgement.verdict {
        Verdict::Pass if judgement.idle.contains(&line) && !is_event => RunResult::ChangedNothing,
        Verdict::Pass => RunResult::Passed,
        Verdict::Fail | Verdict::Waived => {
            let mut own = judgement.reasons.iter().filter(|reason| reason.step.is_none_or(|step| step == line));
            let is_blamed =
                own.any(|reason| !is_event || matches!(reason.symptom, Symptom::NoEvent | Symptom::Malformed));
            if is_blamed { RunResult::Failed } else { RunResult::NotJudged }
        }
        Verdict::Skip | Verdict::Blocked | Verdict::Inconclusive | Verdict::RigError => RunResult::NotJudged,
        Verdict::NotRun => RunResult::NotRun,
    }
}

impl ModelExtent<'_> {
    /// What a plan reaches. `observe` sees each case that is looked at.
    pub fn reach_of_plan(&self, suite: &ExpandedPlan<'_>, observe: &mut dyn FnMut(&Case)) -> Outcome<PlanReach> {
        let mut reached = BTreeSet::new();
        let partly_tried = suite.representatives(&mut |case| {
            observe(case);
            for step in &case.steps {
                self.reach(step, &mut |item, purpose| {
                    reached.insert((item, purpose));
                });
            }
        })?;
        let note = |test| {
            let most = ExpandedPlan::MOST_RULED_CASES;
            format!("the events that rules expect in the test `{test}` were looked for in its first {most} cases only")
        };
        let keys = reached.into_iter().map(|(item, purpose)| (item.key(self.model), purpose));
        Ok(PlanReach { items: keys.collect(), notes: partly_tried.into_iter().map(note).collect() })
    }
}
