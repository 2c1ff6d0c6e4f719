//! The data from which causes are found: which values each case of a test had, and which cases passed.
//!
//! Cases are numbered as they are added, and each set of cases is a bit set of those numbers.

use std::collections::BTreeMap;
use std::fmt;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use specline_run::record::{CaseDescription, TriggerRecord};
use specline_run::{Symptom, Tally, Verdict};

use crate::CaseLog;

/// If more cases than this have the same verdict, only an even sample of them is used.
const MOST_CASES: u64 = 20_000;
/// The most terms that are recorded for a test. Any further terms are ignored.
const MOST_TERMS: usize = 5000;

/// One fact about a line of a case, such as `from.sN = 4` or `route is present`. A cause is a combination of these.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CauseTerm {
    /// The verb and name of the line. If earlier lines of the case have the same, a number follows, as in
    /// `SET level (2)`.
    pub line: String,
    /// A selector, as in a plan's clause. It is empty for the line's whole value.
    pub selector: String,
    /// The value of every leaf that the selector matches. With `None`, the term says only that the selected node is
    /// present.
    pub value: Option<String>,
}

impl CauseTerm {
    /// Whether the selector matches the leaf at this dotted path.
    pub fn selects(&self, path: &str) -> bool {
        suffixes(path).contains(&&*self.selector)
    }
}

impl fmt::Display for CauseTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&*self.selector, &self.value) {
            ("", None) => write!(f, "it is sent"),
            ("", Some(value)) => write!(f, "the value is {value}"),
            (TriggerRecord::OBJECT, Some(name)) => write!(f, "the object is {name}"),
            (TriggerRecord::INVALID, Some(flaw)) => write!(f, "{flaw}"),
            (TriggerRecord::INVALID, None) => write!(f, "the value is invalid"),
            (selector, Some(value)) => write!(f, "{selector} = {value}"),
            (selector, None) => write!(f, "{selector} is present"),
        }
    }
}

/// The suffixes of a dotted path, shortest first. For `a.b.c` they are `c`, `b.c` and `a.b.c`.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('.').map(|(dot, _)| &path[dot + 1..]).chain([path])
}

impl CauseTerm {
    /// The name of each line of a case, as [`CauseTerm::line`] has it.
    pub fn line_names(lines: &[TriggerRecord]) -> Vec<String> {
        let name = |(index, line): (usize, &TriggerRecord)| {
            let earlier = lines[..index].iter().filter(|earlier| earlier.subject == line.subject).count();
            if earlier == 0 { line.subject.clone() } else { format!("{} ({})", line.subject, earlier + 1) }
        };
        lines.iter().enumerate().map(name).collect()
    }
}

/// All terms that are true of a line. A selector gets a value only if all the leaves that it matches have the same one.
fn terms(name: &str, line: &TriggerRecord) -> Vec<CauseTerm> {
    let mut values: IndexMap<&str, Option<&str>> = IndexMap::new();
    let mut present = vec![""];
    // The other leaves of an invalid value are those of a valid one, so they explain nothing.
    let is_invalid = line.leaves.iter().any(|(path, _)| path == TriggerRecord::INVALID);
    let is_telling = |path: &str| !is_invalid || matches!(path, TriggerRecord::INVALID | TriggerRecord::OBJECT);
    for (path, value) in line.leaves.iter().filter(|(path, _)| is_telling(path)) {
        for selector in suffixes(path) {
            let held = values.entry(selector).or_insert(Some(value));
            *held = held.filter(|held| held == value);
        }
        present.extend(path.split('.'));
    }
    let term = |selector: &str, value: Option<&str>| CauseTerm {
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
    pub terms: IndexMap<CauseTerm, FixedBitSet, FxBuildHasher>,
    pub failures: IndexMap<FailureKind, Failures>,
    /// The id of each case, or `None` for an experiment.
    pub ids: Vec<Option<String>>,
    passes: FixedBitSet,
    /// For each line, the cases that sent it and did not pass, but did not lose the link. The key `None` has the cases
    /// of all lines.
    kept_link: BTreeMap<Option<String>, FixedBitSet>,
    has_rig_errors: bool,
    /// How the cases with each verdict are sampled.
    sampling: BTreeMap<Verdict, Sampling>,
}

struct Sampling {
    /// One case in this many is taken into the sample.
    one_in: u64,
    /// How many cases have been offered so far.
    seen: u64,
}

impl Evidence {
    pub(crate) fn new(tally: &Tally) -> Self {
        let sampling_for = |cases: u64| Sampling { one_in: cases.div_ceil(MOST_CASES), seen: 0 };
        let sampling = tally.iter().map(|(verdict, cases)| (verdict, sampling_for(cases))).collect();
        Self { sampling, has_rig_errors: tally.of(Verdict::RigError) > 0, ..Self::default() }
    }

    /// How many failures of this kind each sampled failure represents.
    pub(crate) fn weight(&self, kind: &FailureKind) -> u64 {
        let verdict = if kind.symptom == Symptom::Link { Verdict::RigError } else { Verdict::Fail };
        self.sampling.get(&verdict).map_or(1, |sampling| sampling.one_in)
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
        let verdict = judgement.verdict;
        let reason = judgement.reasons.first();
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
        let index = self.ids.len();
        let names = CauseTerm::line_names(&case.lines);
        self.ids.push((!case.is_experiment).then(|| case.id.clone()));
        for term in names.iter().zip(&case.lines).flat_map(|(name, line)| terms(name, line)) {
            if self.terms.len() < MOST_TERMS || self.terms.contains_key(&term) {
                self.terms.entry(term).or_default().grow_and_insert(index);
            }
        }
        let Some(reason) = reason.filter(|_| verdict != Verdict::Pass) else {
            self.passes.grow_and_insert(index);
            return;
        };
        // Lines after the failing one were not sent, unless it is in a block. There, a line that is written later may
        // have been sent earlier.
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

    /// Whether to take a case into the sample. The choice goes by the case's id, which is a digest. Taking every n-th
    /// case would bias the sample, because a plan's values repeat in regular cycles.
    fn is_sampled(&mut self, case: &CaseDescription, verdict: Verdict) -> bool {
        let Sampling { one_in, seen } = self.sampling.entry(verdict).or_insert(Sampling { one_in: 1, seen: 0 });
        *seen += 1;
        case.is_experiment || *seen == 1 || u64::from_str_radix(&case.id, 16).unwrap_or(*seen).is_multiple_of(*one_in)
    }
}
