//! What the cases of a test held, and which of them passed: a set of cases for each thing that can be said of one.

use std::collections::BTreeMap;
use std::fmt;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use specline_run::record::{CaseDescription, Line};
use specline_run::{Symptom, Tally, Verdict};

use crate::CaseLog;

/// Of more cases with one verdict than this, an even sample is weighed.
const MOST_CASES: u64 = 20_000;
/// Further values are not told apart.
const MOST_TERMS: usize = 5000;

/// One thing that can be said of a case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// Which line: its verb and name, and a number if the case has several such.
    pub line: String,
    /// The end of a path, as in a plan's clause.
    pub selector: String,
    /// What every leaf there holds. With none, the term says only that the path is there.
    pub value: Option<String>,
}

impl Term {
    /// Whether it is about the leaf at this path.
    pub fn selects(&self, path: &str) -> bool {
        suffixes(path).contains(&&*self.selector)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&*self.selector, &self.value) {
            ("", None) => write!(f, "it is sent"),
            ("", Some(value)) => write!(f, "the value is {value}"),
            (Line::OBJECT, Some(name)) => write!(f, "the object is {name}"),
            (selector, Some(value)) => write!(f, "{selector} = {value}"),
            (selector, None) => write!(f, "{selector} is present"),
        }
    }
}

/// The ends of a dotted path, the shortest first.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('.').map(|(dot, _)| &path[dot + 1..]).chain([path])
}

impl Term {
    /// What [`Term::line`] calls each line of a case.
    pub fn line_names(lines: &[Line]) -> Vec<String> {
        let name = |(index, line): (usize, &Line)| match lines[..index]
            .iter()
            .filter(|earlier| earlier.subject == line.subject)
            .count()
        {
            0 => line.subject.clone(),
            earlier => format!("{} ({})", line.subject, earlier + 1),
        };
        lines.iter().enumerate().map(name).collect()
    }
}

fn terms(name: &str, line: &Line) -> Vec<Term> {
    let mut values: IndexMap<&str, Option<&str>> = IndexMap::new();
    let mut present = vec![""];
    for (path, value) in &line.leaves {
        for selector in suffixes(path) {
            let held = values.entry(selector).or_insert(Some(value));
            *held = held.filter(|held| held == value);
        }
        present.extend(path.split('.'));
    }
    let term = |selector: &str, value: Option<&str>| Term {
        line: name.into(),
        selector: selector.into(),
        value: value.map(Into::into),
    };
    let held = values.into_iter().filter(|(_, value)| value.is_some()).map(|(selector, value)| term(selector, value));
    held.chain(present.into_iter().unique().map(|selector| term(selector, None))).collect()
}

/// How some cases failed, and where.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct FailureKind {
    pub line: Option<String>,
    pub symptom: Symptom,
    /// Whether they passed when they were tried again from the starting state.
    pub needs_predecessor: bool,
}

/// The cases that failed in one way at one line.
#[derive(Default)]
pub(crate) struct Failures {
    pub cases: FixedBitSet,
    /// The lines up to the failing one. Later ones were never sent.
    pub lines: Vec<String>,
}

/// The passes, failures and link failures of one test.
#[derive(Default)]
pub(crate) struct Evidence {
    pub terms: IndexMap<Term, FixedBitSet, FxBuildHasher>,
    pub failures: IndexMap<FailureKind, Failures>,
    /// The id of each case; none for an experiment.
    pub ids: Vec<Option<String>>,
    passes: FixedBitSet,
    /// For each line, the cases that did not pass, but sent it and kept the link. Under none, all such cases.
    kept_link: BTreeMap<Option<String>, FixedBitSet>,
    has_rig_errors: bool,
    /// For each verdict: one in how many of its cases is weighed, and how many were seen.
    sampling: BTreeMap<Verdict, (u64, u64)>,
}

impl Evidence {
    pub(crate) fn new(tally: &Tally) -> Self {
        let sampling = tally.iter().map(|(verdict, cases)| (verdict, (cases.div_ceil(MOST_CASES), 0))).collect();
        Self { sampling, has_rig_errors: tally.of(Verdict::RigError) > 0, ..Self::default() }
    }

    /// How many failures of this kind each one that is weighed stands for.
    pub(crate) fn weight(&self, kind: &FailureKind) -> u64 {
        let verdict = if kind.symptom == Symptom::Link { Verdict::RigError } else { Verdict::Fail };
        self.sampling.get(&verdict).map_or(1, |(one_in, _)| *one_in)
    }

    /// The cases whose values cannot be the cause of this kind of failure. A case that fails in another way shows that
    /// its values do not drop the link.
    pub(crate) fn counterexamples(&self, kind: &FailureKind) -> FixedBitSet {
        match self.kept_link.get(&kind.line).filter(|_| kind.symptom == Symptom::Link) {
            Some(others) => &self.passes | others,
            None => self.passes.clone(),
        }
    }

    pub(crate) fn add(&mut self, log: &CaseLog) {
        let CaseLog { case, judgement, .. } = log;
        let (verdict, reason) = (judgement.verdict, judgement.reasons.first());
        let is_evidence = match verdict {
            Verdict::Pass => true,
            Verdict::Fail => reason.is_some(),
            Verdict::RigError => log.has_lost_link_after_a_trigger(),
            Verdict::Waived | Verdict::Skip => self.has_rig_errors,
            Verdict::Blocked | Verdict::Inconclusive | Verdict::NotRun => false,
        };
        if !is_evidence || !self.is_sampled(case, verdict) {
            return;
        }
        let (index, names) = (self.ids.len(), Term::line_names(&case.lines));
        self.ids.push((!case.is_experiment).then(|| case.id.clone()));
        for term in names.iter().zip(&case.lines).flat_map(|(name, line)| terms(name, line)) {
            if self.terms.len() < MOST_TERMS || self.terms.contains_key(&term) {
                self.terms.entry(term).or_default().grow_and_insert(index);
            }
        }
        let Some(reason) = reason.filter(|_| verdict != Verdict::Pass) else {
            return self.passes.grow_and_insert(index);
        };
        // In a block, a line that is written later may have been sent before.
        let last = reason.step.filter(|&step| case.lines.get(step).is_none_or(|line| line.before.is_empty()));
        let sent = names.iter().take(last.map_or(usize::MAX, |step| step.saturating_add(1)));
        if self.has_rig_errors && judgement.reasons.iter().all(|reason| reason.symptom != Symptom::Link) {
            for line in sent.clone().cloned().map(Some).chain([None]) {
                self.kept_link.entry(line).or_default().grow_and_insert(index);
            }
        }
        if verdict.is_acceptable() {
            return;
        }
        let needs_predecessor = judgement.retry.as_ref().is_some_and(|retry| !retry.fails_alone);
        if needs_predecessor {
            self.passes.grow_and_insert(index);
        }
        let line = reason.step.and_then(|step| names.get(step).cloned());
        let failures =
            self.failures.entry(FailureKind { line, symptom: reason.symptom, needs_predecessor }).or_default();
        failures.cases.grow_and_insert(index);
        let new = sent.filter(|name| !failures.lines.contains(name)).cloned().collect_vec();
        failures.lines.extend(new);
    }

    /// By the id, which is a digest: every n-th case would fall in step with the order of the values.
    fn is_sampled(&mut self, case: &CaseDescription, verdict: Verdict) -> bool {
        let (one_in, seen) = self.sampling.entry(verdict).or_insert((1, 0));
        *seen += 1;
        case.is_experiment || *seen == 1 || u64::from_str_radix(&case.id, 16).unwrap_or(*seen).is_multiple_of(*one_in)
    }
}
