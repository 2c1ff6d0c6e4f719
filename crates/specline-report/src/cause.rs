//! Groups failures by the smallest combination of values that explains them.

use std::cmp::Reverse;
use std::fmt;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use specline_run::Symptom;

use crate::evidence::{Evidence, FailureKind, Failures};
use crate::test_id::TestId;
use crate::{Log, Term, cases_in_words};

/// The most terms in a cause, the most that are tried for one, and the most causes for one symptom at one line.
const MOST_COMBINED: usize = 3;
const MOST_TRIED: usize = 64;
const MOST_CAUSES: usize = 12;

/// A combination of values that some failures hold, and no case that passed.
#[derive(Clone, Debug)]
pub struct Cause {
    /// The name of the plan.
    pub plan: String,
    /// The name of the test.
    pub test: String,
    /// The line that fails, as [`Term::line`] names it.
    pub line: Option<String>,
    /// How it fails. With [`Symptom::Link`], its cases are rig errors.
    pub symptom: Symptom,
    /// The combination; empty if no case passed. None for the failures that no combination explains.
    pub terms: Option<Vec<Term>>,
    /// How many failures it explains that no earlier cause does.
    pub cases: u64,
    /// Whether that is an estimate from a sample.
    pub is_estimate: bool,
    /// The id of one of them.
    pub example: String,
    /// If experiments confirmed it, the fewest lines of a script that were seen to fail for it.
    pub shortest: Option<Vec<String>>,
    /// Whether its cases passed when they were tried again without their predecessors.
    needs_predecessor: bool,
    /// Whether it rests on so few link failures that an outage may have struck these values by chance.
    may_be_chance: bool,
    /// Whether the report that it is for covers several plans.
    shows_plan: bool,
}

impl Cause {
    /// When it fails: "fails whenever from.sN = 5 and inst = 2".
    pub fn condition(&self) -> String {
        match self.terms.as_deref().filter(|_| self.may_be_chance) {
            None => self.firm_condition(),
            Some([]) => "lost the link".into(),
            Some(terms) => format!("lost the link when {}", self.in_words(terms)),
        }
    }

    /// All that tells it from another. It stays the same while the evidence for it grows.
    pub fn name(&self) -> String {
        self.sentence(self.shows_plan, &self.firm_condition())
    }

    /// How many cases it explains, in words.
    pub fn extent(&self) -> String {
        format!("{}{}", if self.is_estimate { "about " } else { "" }, cases_in_words(self.cases))
    }

    /// How sure it is.
    pub fn standing(&self) -> &'static str {
        match (&self.terms, &self.shortest) {
            _ if self.needs_predecessor => "passed alone",
            (None, _) => "unexplained",
            (_, Some(_)) => "confirmed",
            _ if self.may_be_chance => "may be chance",
            _ => "suspected",
        }
    }

    /// Whether it names values, and experiments have yet to confirm them.
    pub fn awaits_confirmation(&self) -> bool {
        self.terms.is_some() && self.shortest.is_none()
    }

    /// Whether its cases lost the link.
    pub fn is_of_link_failures(&self) -> bool {
        self.symptom == Symptom::Link
    }

    pub(crate) fn test_id(&self) -> TestId {
        TestId { plan: self.plan.clone(), name: self.test.clone() }
    }

    /// The shortest failing lines, if this run confirmed it. A run names its causes as its own report does.
    pub(crate) fn confirmation_in(&self, run: &Log) -> Option<Vec<String>> {
        let name = self.sentence(run.header.plans.len() > 1, &self.firm_condition());
        run.confirmed.iter().find(|(own, _)| *own == name).map(|(_, lines)| lines.clone())
    }

    fn sentence(&self, shows_plan: bool, condition: &str) -> String {
        let line = self.line.as_deref().unwrap_or("the case");
        format!("{}: {line} {condition} ({})", self.test_id().label(shows_plan), self.symptom.name())
    }

    fn firm_condition(&self) -> String {
        let fails = if self.is_of_link_failures() { "drops the link" } else { "fails" };
        match self.terms.as_deref() {
            _ if self.needs_predecessor => "fails only after the case before it".into(),
            None if self.is_of_link_failures() => "lost the link, for no one combination of values".into(),
            None => "fails for no one combination of values".into(),
            Some([]) => format!("{fails} with every value tried"),
            Some(terms) => format!("{fails} whenever {}", self.in_words(terms)),
        }
    }

    fn in_words(&self, terms: &[Term]) -> String {
        let in_words = |term: &Term| {
            let is_whole_value = term.selector.is_empty();
            let is_own_line = Some(&term.line) == self.line.as_ref();
            let attribute = term.line.strip_prefix("SET ").and_then(|rest| rest.split(' ').next());
            match (attribute, &term.value) {
                (Some(attribute), Some(value)) if is_own_line && is_whole_value && self.is_of_link_failures() => {
                    format!("{attribute} = {value}")
                }
                _ if is_own_line => term.to_string(),
                (_, None) if is_whole_value => format!("{} comes before it", term.line),
                _ => format!("{term} in {}", term.line),
            }
        };
        terms.iter().map(in_words).join(" and ")
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}, {}", self.sentence(self.shows_plan, &self.condition()), self.extent(), self.standing())
    }
}

/// A combination of values, or none, with the failures that it is given for.
type Explanation = (Option<Vec<Term>>, FixedBitSet);

impl Evidence {
    /// The causes of the failures of a test.
    pub(crate) fn causes(&self, test: &TestId, shows_plan: bool) -> Vec<Cause> {
        let mut causes = vec![];
        for (kind, failures) in &self.failures {
            let explanations = match kind.needs_predecessor {
                true => vec![(None, failures.cases.clone())],
                false => self.explanations(kind, failures),
            };
            for (terms, cases) in explanations {
                let mut planned = cases.ones().filter_map(|case| self.ids[case].as_ref()).peekable();
                let Some(example) = planned.peek().map(ToString::to_string) else { continue };
                let (count, weight) = (planned.count(), self.weight(kind));
                // Any one link failure fits some values. So it takes more of them than terms, or an experiment.
                let is_thin = |terms: &Vec<Term>| count <= terms.len().max(1) && count == cases.count_ones(..);
                causes.push(Cause {
                    plan: test.plan.clone(),
                    test: test.name.clone(),
                    line: kind.line.clone(),
                    symptom: kind.symptom,
                    may_be_chance: kind.symptom == Symptom::Link && terms.as_ref().is_some_and(is_thin),
                    terms,
                    example,
                    cases: count as u64 * weight,
                    is_estimate: weight > 1,
                    shortest: None,
                    needs_predecessor: kind.needs_predecessor,
                    shows_plan,
                });
            }
        }
        causes
    }

    /// Explains the first failure that is left by the combination that explains most, until none is left.
    fn explanations(&self, kind: &FailureKind, failures: &Failures) -> Vec<Explanation> {
        let (counterexamples, mut explanations) = (self.counterexamples(kind), vec![]);
        let (mut left, mut unexplained) = (failures.cases.clone(), FixedBitSet::new());
        for _ in 0..MOST_CAUSES {
            let Some(case) = left.minimum() else { break };
            match self.best_explanation(case, failures, &counterexamples) {
                Some((terms, explained)) => {
                    explanations.push((Some(terms), &explained & &left));
                    left.difference_with(&explained);
                }
                None => unexplained.grow_and_insert(case),
            }
            left.remove(case);
        }
        explanations.push((None, &left | &unexplained));
        explanations
    }

    /// The terms of `case` that no counterexample holds together and that most failures do, with those failures.
    fn best_explanation(
        &self,
        case: usize,
        failures: &Failures,
        counterexamples: &FixedBitSet,
    ) -> Option<(Vec<Term>, FixedBitSet)> {
        let held =
            self.terms.iter().filter(|(term, cases)| cases.contains(case) && failures.lines.contains(&term.line));
        let telling = held.filter(|(_, cases)| !counterexamples.is_subset(cases));
        // Of terms that the cases do not tell apart, the shortest says it best.
        let distinct = telling.sorted_by_key(|(term, _)| (term.selector.matches('.').count(), term.value.is_some()));
        let distinct = distinct.unique_by(|(_, cases)| cases.ones().collect_vec());
        let candidates = distinct.sorted_by_key(|(_, cases)| Reverse(cases.intersection_count(&failures.cases)));
        let candidates = candidates.take(MOST_TRIED).collect_vec();
        let combinations = (0..=MOST_COMBINED).flat_map(|size| candidates.iter().combinations(size));
        let explanations = combinations.filter_map(|terms| {
            let holding = |all: &FixedBitSet| terms.iter().fold(all.clone(), |some, (_, cases)| &some & *cases);
            holding(counterexamples).is_clear().then(|| holding(&failures.cases)).map(|explained| (terms, explained))
        });
        let (terms, explained) = explanations.min_by_key(|(_, explained)| Reverse(explained.count_ones(..)))?;
        let in_order = terms.into_iter().map(|(term, _)| *term).sorted_by_key(|term| (&term.line, &term.selector));
        Some((in_order.cloned().collect(), explained))
    }
}
