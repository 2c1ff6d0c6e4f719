//! Chooses the cases that `--confirm` sends for one cause.
//!
//! An experiment is a failing case with one line less, or one value changed, or another case with the suspected values
//! put in. A combination that the plan forbids may harm the equipment, so it is never chosen.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use itertools::Itertools;
use specline_asn1::Value;
use specline_case::script::{Script, test_line};
use specline_case::{Case, CaseId, Operation, Phase};
use specline_command::Failure;
use specline_gdmo::Model;
use specline_plan::Plan;
use specline_report::{Cause, CauseTerm};
use specline_run::Leaf;
use specline_run::record::CaseDescription;

use super::selection::Selection;

/// How many other values each leaf is tried with.
const OTHER_VALUES: usize = 2;
/// Into how many other cases the suspected values are put.
const MOST_HOSTS: usize = 12;

/// The material for one cause's experiments: a failing case, and values from the other cases of its test. No value from
/// anywhere else is ever sent.
pub(super) struct ExperimentDesign<'d> {
    /// The failing case.
    pub example: Case,
    model: &'d Model,
    /// `None` for a script.
    plan: Option<&'d Plan<'d>>,
    selection: &'d Selection<'d>,
    cause: &'d Cause,
    /// Some values of each leaf, by its line and path.
    values: BTreeMap<(usize, String), Vec<Value>>,
    /// The cases into which the suspected values are put. There is one of each shape, which is the paths of its leaves.
    hosts: BTreeMap<Vec<(usize, String)>, Case>,
}

/// The experiments that have other values than the example.
pub(super) struct Variations {
    pub cases: Vec<Case>,
    /// False if some leaf cannot be changed alone. No experiment then shows whether the failure depends on that leaf.
    pub is_complete: bool,
}

impl<'d> ExperimentDesign<'d> {
    /// Returns `None` if the cause's example has an invalid value. Such a case is meant to be wrong in exactly one way,
    /// so it is not varied.
    pub(super) fn new(
        model: &'d Model,
        plan: Option<&'d Plan<'d>>,
        selection: &'d Selection<'d>,
        cause: &'d Cause,
    ) -> Result<Option<Self>, Failure> {
        let mut example = None;
        let mut values = BTreeMap::<_, Vec<Value>>::new();
        let mut hosts = BTreeMap::new();
        for case in selection.iter()?.filter_ok(|case| is_material(case, cause)) {
            let case = case?;
            let leaves = leaves(model, &case);
            for (line, leaf) in &leaves {
                let values = values.entry((*line, leaf.path.clone())).or_default();
                if values.len() <= OTHER_VALUES && !values.contains(leaf.value) {
                    values.push(leaf.value.clone());
                }
            }
            if hosts.len() < MOST_HOSTS {
                let shape = leaves.into_iter().map(|(line, leaf)| (line, leaf.path)).collect_vec();
                hosts.entry(shape).or_insert_with(|| case.clone());
            }
            if case.id(model).to_string() == cause.example {
                example = Some(case);
            }
        }
        Ok(example.map(|example| Self { example, model, plan, selection, cause, values, hosts }))
    }

    /// Chooses the experiments that change values. `heading` is the example's heading in the journal.
    pub(super) fn variations(&self, heading: &CaseDescription) -> Result<Variations, Failure> {
        let changes = self.changes_of_each_leaf();
        let transplants = self.transplants(heading);
        let own_cases = self.own_cases_like(changes.iter().flatten().chain(&transplants))?;
        let permitted = |draft: &Case| match self.plan {
            Some(plan) => plan.variant(draft),
            None if has_independent_lines(draft) => self.reread(draft),
            None => own_cases.get(&self.id_without_teardown(draft))?.clone(),
        };
        let changes = changes.iter().map(|drafts| drafts.iter().map(permitted).collect_vec()).collect_vec();
        let is_complete = changes.iter().all(|cases| cases.is_empty() || cases.iter().any(Option::is_some));
        let cases = changes.into_iter().flatten().flatten().chain(transplants.iter().filter_map(permitted));
        // If only a copied value was changed, the plan copies it again, and so gives back the example.
        let example = self.example.id(self.model);
        let cases = cases.filter(|case| case.id(self.model) != example).unique_by(|case| case.id(self.model));
        Ok(Variations { cases: cases.collect(), is_complete })
    }

    /// Removes one line from the example, or from a shortened example. Returns `None` if other lines may depend on it.
    pub(super) fn without_line(&self, case: &Case, line: usize) -> Option<Case> {
        let mut shorter = case.clone();
        let form = shorter.steps.remove(line).form;
        let is_needless = match form.operation {
            Operation::Get(..) => true,
            Operation::Modify(..) => fits_any_values(&self.example),
            // A later line may undo this one through a copied value. Without this line it would undo somebody else's
            // work.
            _ => has_independent_lines(&self.example),
        };
        if form.phase == Phase::Main && is_needless { self.reread(&shorter) } else { None }
    }

    /// For each leaf, the drafts that differ from the example only in that leaf. The leaves of TEARDOWN lines are not
    /// changed, because their values come from the other lines.
    fn changes_of_each_leaf(&self) -> Vec<Vec<Case>> {
        let changes = |(line, leaf): (usize, Leaf<'_>)| {
            let others = self.values.get(&(line, leaf.path.clone())).into_iter().flatten();
            let changed = |other: &Value| {
                let mut case = self.example.clone();
                leaf.replace(&mut case.steps[line], other.clone());
                self.canonical(case)
            };
            others.filter(|other| *other != leaf.value).take(OTHER_VALUES).map(changed).collect()
        };
        leaves(self.model, &self.example).into_iter().map(changes).collect()
    }

    /// Puts the suspected values into cases of other shapes. Each goes into the leaves of its type whose paths have the
    /// longest ending in common with its own.
    fn transplants(&self, heading: &CaseDescription) -> Vec<Case> {
        let names = CauseTerm::line_names(&heading.lines);
        let mut suspects = leaves(self.model, &self.example);
        suspects.retain(|(line, leaf)| {
            let mut terms = self.cause.terms.iter().flatten();
            terms.any(|term| {
                term.value.is_some() && term.line == names[*line] && leaf.paths().any(|path| term.selects(path))
            })
        });
        let transplant = |host: &Case| {
            let mut case = host.clone();
            for (line, suspect) in &suspects {
                let likeness = |leaf: &Leaf<'_>| {
                    leaf.path.rsplit('.').zip(suspect.path.rsplit('.')).take_while(|(own, other)| own == other).count()
                };
                let leaves = host.steps.get(*line).map(|step| Leaf::all(self.model, step)).unwrap_or_default();
                let is_offered = |leaf: &&Leaf<'_>| likeness(leaf) > 0 && leaf.ty == suspect.ty;
                for leaf in leaves.iter().filter(is_offered).max_set_by_key(|leaf| likeness(leaf)) {
                    leaf.replace(&mut case.steps[*line], suspect.value.clone());
                }
            }
            self.canonical(case)
        };
        self.hosts.values().map(transplant).collect()
    }

    /// A script does not say how a copied value, a TEARDOWN line or an expectation follows from the other values. So
    /// for each draft that may have one of these, this looks for a case in the script that sends the same triggers.
    fn own_cases_like<'c>(
        &self,
        drafts: impl Iterator<Item = &'c Case>,
    ) -> Result<BTreeMap<CaseId, Option<Case>>, Failure> {
        let wanted = drafts.filter(|draft| self.plan.is_none() && !has_independent_lines(draft));
        let mut found: BTreeMap<_, _> = wanted.map(|draft| (self.id_without_teardown(draft), None)).collect();
        if !found.is_empty() {
            for case in self.selection.iter()?.filter_ok(|case| is_material(case, self.cause)) {
                let case = case?;
                if let Some(slot) = found.get_mut(&self.id_without_teardown(&case)) {
                    slot.get_or_insert(case);
                }
            }
        }
        Ok(found)
    }

    fn id_without_teardown(&self, case: &Case) -> CaseId {
        let mut case = case.clone();
        case.steps.retain(|step| step.form.phase != Phase::Teardown);
        case.id(self.model)
    }

    /// Puts the values in canonical form. A changed value may have to move within its set, or be left out as a default.
    fn canonical(&self, mut case: Case) -> Case {
        for step in &mut case.steps {
            let typed = step.form.syntax.zip(step.value.take());
            step.value = typed.map(|(ty, value)| self.model.schema.canonical(ty, value));
        }
        case
    }

    /// Writes the case as a script and parses it again. Returns `None` if the model forbids the case, or if it refers
    /// to a line that was removed.
    fn reread(&self, case: &Case) -> Option<Case> {
        let lines = case.lines(self.model).join("\n");
        let text = Cursor::new(format!("{}\nCASE\n{lines}", test_line(&case.test)));
        Script::new(Path::new("experiment"), text).ok()?.cases(self.model).next()?.ok()
    }
}

/// Whether experiments may take values from a case: it is of the cause's test, and has no invalid value.
fn is_material(case: &Case, cause: &Cause) -> bool {
    case.test.name == cause.test && case.steps.iter().all(|step| step.invalid.is_none())
}

/// Whether the case has no TEARDOWN line and no expectation. Those fit only the values that they were written for.
fn fits_any_values(case: &Case) -> bool {
    case.steps.iter().all(|step| step.form.phase != Phase::Teardown && step.form.expectations.is_empty())
}

/// Whether each line can be changed alone. If a line has a label, a later line may hold a copy of its value.
fn has_independent_lines(case: &Case) -> bool {
    fits_any_values(case) && case.steps.iter().all(|step| step.form.label.is_none())
}

/// The leaves of all lines but the TEARDOWN lines, each with the index of its line.
fn leaves<'c>(model: &'c Model, case: &'c Case) -> Vec<(usize, Leaf<'c>)> {
    let lines = case.steps.iter().enumerate().filter(|(_, step)| step.form.phase != Phase::Teardown);
    lines.flat_map(|(line, step)| Leaf::all(model, step).into_iter().map(move |leaf| (line, leaf))).collect()
}
