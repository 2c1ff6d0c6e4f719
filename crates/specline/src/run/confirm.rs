//! `--confirm`: tests suspected causes with further cases, and shrinks the sequences that fail.
//!
//! An experiment is a failing case with one line less, or one value changed, or another case with the suspected values
//! put in. Its verdict joins the evidence. A cause is confirmed if it still is the best explanation after all of them.
//! A combination that the plan forbids may harm the equipment, so it is never sent.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::path::Path;

use itertools::Itertools;
use specline_asn1::Value;
use specline_case::script::{Script, test_line};
use specline_case::{Case, Phase};
use specline_gdmo::Model;
use specline_plan::Plan;
use specline_report::{Cause, Summary, Term};
use specline_run::journal::Writer;
use specline_run::record::Heading;
use specline_run::{Conclusion, Journal, Leaf, Record, Verdict};

use super::selection::Selection;
use super::{Station, folder};
use crate::Failure;

/// How many other values each leaf is tried with, and into how many cases the suspected ones are put.
const OTHER_VALUES: usize = 2;
const MOST_HOSTS: usize = 12;

/// Sends experiments until every cause is tried, or the budget is spent.
pub(crate) struct Inquiry<'i, 's> {
    pub model: &'i Model,
    /// None for a script.
    pub plan: Option<&'i Plan<'i>>,
    pub selection: &'i Selection<'i>,
    pub station: &'i mut Station<'s>,
    pub journal: &'i mut Writer,
    /// The journal's.
    pub path: &'i Path,
    /// How many more triggers may be sent.
    pub budget: usize,
    pub is_time_up: &'i dyn Fn() -> bool,
}

/// Marks the cases that go through it.
struct Experiments<'j>(&'j mut Writer);

impl Journal for Experiments<'_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        self.0.record(match record {
            Record::Case(heading) => Record::Case(Heading { is_experiment: true, ..heading }),
            other => other,
        })
    }

    fn commit(&mut self) -> io::Result<()> {
        self.0.commit()
    }
}

/// What a test's own cases offer to vary one of them with. No other value is ever sent.
#[derive(Default)]
struct Material {
    example: Option<Case>,
    /// Some values of each leaf, by its line and path.
    values: BTreeMap<(usize, String), Vec<Value>>,
    /// A case of each shape, by the paths of its leaves.
    hosts: BTreeMap<Vec<(usize, String)>, Case>,
}

impl Inquiry<'_, '_> {
    pub(crate) fn run(mut self) -> Result<(), Failure> {
        let mut tried = BTreeSet::new();
        let mut causes = self.causes()?;
        while let Some(cause) = causes.into_iter().find(|own| own.standing() == "suspected" && tried.insert(own.name()))
        {
            let shortest = self.try_out(&cause)?;
            causes = self.causes()?;
            if let Some(case) = shortest.filter(|_| causes.iter().any(|own| own.name() == cause.name())) {
                let shortest = case.lines(self.model);
                let recorded = self.journal.record(Record::Confirmed { cause: cause.name(), shortest });
                recorded.map_err(|error| Failure::cannot_write(self.path, &error))?;
            }
            if self.budget == 0 {
                break;
            }
        }
        Ok(())
    }

    fn causes(&mut self) -> Result<Vec<Cause>, Failure> {
        self.journal.flush().map_err(|error| Failure::cannot_write(self.path, &error))?;
        Ok(Summary::of(&[self.path.to_owned()]).map_err(folder::unreadable)?.causes)
    }

    /// Gives the shortest failing case if every experiment could be made.
    fn try_out(&mut self, cause: &Cause) -> Result<Option<Case>, Failure> {
        let material = self.gather(cause)?;
        let Some(example) = material.example.clone().filter(can_be_varied) else { return Ok(None) };
        let Some(repeated) = self.send(&example)?.filter(|own| shows(own, cause)) else { return Ok(None) };
        let is_permitted = |case: &Case| self.plan.is_none_or(|plan| permits(plan, case));
        let changes = self.changes_of_each_leaf(&example, &material);
        // Where the plan does not let a leaf change alone, nothing shows whether the failure depends on it.
        let is_testable = changes.iter().all(|cases| cases.is_empty() || cases.iter().any(is_permitted));
        let transplants = self.transplants(&example, &repeated.case, cause, &material);
        let experiments = changes.into_iter().flatten().chain(transplants).filter(is_permitted);
        for case in experiments.unique_by(|case| case.id(self.model)).collect_vec() {
            if self.send(&case)?.is_none() {
                return Ok(None);
            }
        }
        is_testable.then(|| self.shrink(example, &repeated, cause)).transpose()
    }

    fn gather(&self, cause: &Cause) -> Result<Material, Failure> {
        let mut material = Material::default();
        for case in self.selection.iter()?.filter_ok(|case| case.test.name == cause.test && can_be_varied(case)) {
            let case = case?;
            let leaves = self.leaves(&case);
            for (line, leaf) in &leaves {
                let values = material.values.entry((*line, leaf.path.clone())).or_default();
                if values.len() <= OTHER_VALUES && !values.contains(leaf.value) {
                    values.push(leaf.value.clone());
                }
            }
            if material.hosts.len() < MOST_HOSTS {
                let shape = leaves.into_iter().map(|(line, leaf)| (line, leaf.path)).collect();
                material.hosts.entry(shape).or_insert_with(|| case.clone());
            }
            if case.id(self.model).to_string() == cause.example {
                material.example = Some(case);
            }
        }
        Ok(material)
    }

    fn leaves<'c>(&'c self, case: &'c Case) -> Vec<(usize, Leaf<'c>)> {
        let lines = case.steps.iter().enumerate();
        lines.flat_map(|(line, step)| Leaf::all(self.model, step).into_iter().map(move |leaf| (line, leaf))).collect()
    }

    /// For each leaf, the cases that differ from the example in it alone.
    fn changes_of_each_leaf(&self, example: &Case, material: &Material) -> Vec<Vec<Case>> {
        let changes = |(line, leaf): (usize, Leaf<'_>)| {
            let others = material.values.get(&(line, leaf.path.clone())).into_iter().flatten();
            let changed = |other: &Value| {
                let mut case = example.clone();
                leaf.replace(&mut case.steps[line], other.clone());
                self.reread(&case)
            };
            others.filter(|other| *other != leaf.value).take(OTHER_VALUES).filter_map(changed).collect()
        };
        self.leaves(example).into_iter().map(changes).collect()
    }

    /// Cases of other shapes, with the suspected values in the leaves whose paths end most like theirs.
    fn transplants(&self, example: &Case, heading: &Heading, cause: &Cause, material: &Material) -> Vec<Case> {
        let names = Term::line_names(&heading.lines);
        let mut suspects = self.leaves(example);
        suspects.retain(|(line, leaf)| {
            cause
                .terms
                .iter()
                .flatten()
                .any(|term| term.value.is_some() && term.line == names[*line] && term.selects(&leaf.path))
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
            self.reread(&case)
        };
        material.hosts.values().filter_map(transplant).collect()
    }

    /// Leaves out each line that the failure does not need.
    fn shrink(&mut self, mut case: Case, failure: &Conclusion, cause: &Cause) -> Result<Case, Failure> {
        let failing = failure.judgement.reasons.first().and_then(|reason| reason.step);
        for line in (0..case.steps.len()).rev().filter(|&line| failing.is_some_and(|failing| line != failing)) {
            let mut shorter = case.clone();
            if shorter.steps.remove(line).form.phase == Phase::Main
                && let Some(shorter) = self.reread(&shorter)
                && self.send(&shorter)?.is_some_and(|own| shows(&own, cause))
            {
                case = shorter;
            }
        }
        Ok(case)
    }

    /// The case as a script would give it; none if the model forbids it, or a reference in it has lost its line.
    fn reread(&self, case: &Case) -> Option<Case> {
        let lines = case.lines(self.model).join("\n");
        let text = Cursor::new(format!("{}\nCASE\n{lines}", test_line(&case.test)));
        Script::new(Path::new("experiment"), text).ok()?.cases(self.model).next()?.ok()
    }

    /// None if it could not be sent, or neither passed nor failed.
    fn send(&mut self, case: &Case) -> Result<Option<Conclusion>, Failure> {
        let Some(left) = self.budget.checked_sub(case.steps.len()).filter(|_| !(self.is_time_up)()) else {
            self.budget = 0;
            return Ok(None);
        };
        self.budget = left;
        let conclusion = self.station.run(case, &mut Experiments(self.journal))?;
        match &conclusion.halt {
            Some(halt) => Err(self.station.failure(halt)),
            None => Ok(Some(conclusion).filter(is_conclusive)),
        }
    }
}

/// A TEARDOWN or an expectation fits only the values that it was written for, and an invalid value is wrong in one way.
fn can_be_varied(case: &Case) -> bool {
    case.steps
        .iter()
        .all(|step| step.form.phase != Phase::Teardown && step.form.expectations.is_empty() && step.invalid.is_none())
}

/// Whether a case keeps to its test's clauses and conditions. `has` does not compare a copied value with its source, so
/// it cannot vouch for a case with a label.
fn permits(plan: &Plan<'_>, case: &Case) -> bool {
    case.steps.iter().all(|step| step.form.label.is_none())
        && plan.tests.iter().any(|own| own.test.name == case.test.name && own.has(case))
}

/// A waived case has failed too. An experiment may well be one, since it can be another case of the plan.
fn is_conclusive(conclusion: &Conclusion) -> bool {
    matches!(conclusion.judgement.verdict, Verdict::Pass | Verdict::Fail | Verdict::Waived)
}

fn shows(conclusion: &Conclusion, cause: &Cause) -> bool {
    conclusion.judgement.verdict == Verdict::Fail
        && conclusion.judgement.reasons.first().is_some_and(|reason| reason.symptom == cause.symptom)
}
