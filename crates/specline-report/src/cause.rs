//! Groups failures by the smallest combination of values that explains them.

use std::cmp::Reverse;
use std::fmt;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use specline_run::Symptom;

use crate::evidence::{Evidence, FailureKind, Failures};
use crate::test_id::TestId;
use crate::{CauseTerm, Log, cases_in_words};

/// The most terms that one cause combines.
const MOST_COMBINED: usize = 3;
/// The most terms that are tried as parts of one cause.
const MOST_TRIED: usize = 64;
/// The most causes for one symptom at one line.
const MOST_CAUSES: usize = 12;

/// A combination of values that occurs in some failed cases, and in no case that passed.
#[derive(Clone, Debug)]
pub struct Cause {
    /// The name of the plan.
    pub plan: String,
    /// The name of the test.
    pub test: String,
    /// The line that fails, as [`CauseTerm::line`] names it.
    pub line: Option<String>,
    /// How the line fails. With [`Symptom::Link`], the cases have the verdict "rig error".
    pub symptom: Symptom,
    /// The combination of values. It is empty if no case passed. It is `None` for the group of failures that no
    /// combination explains.
    pub terms: Option<Vec<CauseTerm>>,
    /// How many failures this cause explains, not counting those that an earlier cause explains.
    pub cases: u64,
    /// Whether `cases` is estimated from a sample.
    pub is_estimate: bool,
    /// The id of one of those failed cases.
    pub example: String,
    /// The shortest script that experiments found to fail for this cause. It is `None` until experiments confirm the
    /// cause.
    pub shortest: Option<Vec<String>>,
    /// Whether its cases passed when they were tried again without their predecessors.
    needs_predecessor: bool,
    /// Whether there were so few link failures that an unrelated outage may have hit these values by chance.
    may_be_chance: bool,
    /// Whether to name the plan, because the report covers several.
    shows_plan: bool,
}

impl Cause {
    /// Says when the line fails, such as "fails whenever from.sN = 5 and inst = 2".
    pub fn condition(&self) -> String {
        match self.terms.as_deref().filter(|_| self.may_be_chance) {
            None => self.firm_condition(),
            Some([]) => "lost the link".into(),
            Some(terms) => format!("lost the link when {}", self.in_words(terms)),
        }
    }

    /// A sentence that identifies the cause. It leaves out the number of cases and the certainty, so it stays the same
    /// as more cases run.
    pub fn name(&self) -> String {
        self.sentence(self.shows_plan, &self.firm_condition())
    }

    /// How many cases it explains, in words.
    pub fn extent(&self) -> String {
        format!("{}{}", if self.is_estimate { "about " } else { "" }, cases_in_words(self.cases))
    }

    /// How certain the cause is, such as "suspected" or "confirmed".
    pub fn standing(&self) -> &'static str {
        match (&self.terms, &self.shortest) {
            _ if self.needs_predecessor => "passed alone",
            (None, _) => "unexplained",
            (_, Some(_)) => "confirmed",
            _ if self.may_be_chance => "may be chance",
            _ => "suspected",
        }
    }

    /// Whether the cause names a combination of values that experiments have not yet confirmed.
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

    /// The shortest failing script, if `run` confirmed this cause. A journal names a cause as the report of that run
    /// alone does, so the name includes the plan only if that run has several.
    pub(crate) fn confirmation_in(&self, run: &Log) -> Option<Vec<String>> {
        let name = self.sentence(run.header.plans.len() > 1, &self.firm_condition());
        run.confirmed.iter().find(|(own, _)| *own == name).map(|(_, lines)| lines.clone())
    }

    fn sentence(&self, shows_plan: bool, condition: &str) -> String {
        let line = self.line.as_deref().unwrap_or("the case");
        format!("{}: {line} {condition} ({})", self.test_id().label(shows_plan), self.symptom.name())
    }

    /// Like [`Self::condition`], but worded as if the cause could not be chance.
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

    fn in_words(&self, terms: &[CauseTerm]) -> String {
        let in_words = |term: &CauseTerm| {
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

/// A combination of values and the failures that it explains, or `None` and the failures that nothing explains.
type Explanation = (Option<Vec<CauseTerm>>, FixedBitSet);

impl Evidence {
    /// The causes of the failures of a test.
    pub(crate) fn causes(&self, test: &TestId, shows_plan: bool) -> Vec<Cause> {
        let mut causes = vec![];
        for (kind, failures) in &self.failures {
            let explanations = if kind.needs_predecessor {
                vec![(None, failures.cases.clone())]
            } else {
                self.explanations(kind, failures)
            };
            for (terms, cases) in explanations {
                let mut planned = cases.ones().filter_map(|case| self.ids[case].as_ref()).peekable();
                let Some(example) = planned.peek().map(ToString::to_string) else { continue };
                let count = planned.count();
                let weight = self.weight(kind);
                // A single outage always coincides with some values. So link failures are blamed on a combination only
                // if there are more of them than it has terms, or an experiment lost the link too.
                let is_thin = |terms: &Vec<CauseTerm>| count <= terms.len().max(1) && count == cases.count_ones(..);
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

    /// Groups the failures greedily. It takes the first failure that is left, finds its best explanation, removes all
    /// the failures which that explains, and repeats.
    fn explanations(&self, kind: &FailureKind, failures: &Failures) -> Vec<Explanation> {
        let counterexamples = self.counterexamples(kind);
        let mut explanations = vec![];
        let mut left = failures.cases.clone();
        let mut unexplained = FixedBitSet::new();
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

    /// Finds the combination of terms of `case` that occurs in the most failures and in no counterexample. Returns it
    /// with those failures.
    fn best_explanation(
        &self,
        case: usize,
        failures: &Failures,
        counterexamples: &FixedBitSet,
    ) -> Option<(Vec<CauseTerm>, FixedBitSet)> {
        let held =
            self.terms.iter().filter(|(term, cases)| cases.contains(case) && failures.lines.contains(&term.line));
        // A term that every counterexample has too cannot help to explain the failure.
        let telling = held.filter(|(_, cases)| !counterexamples.is_subset(cases));
        // If several terms are true of exactly the same cases, keep only the shortest.
        let distinct = telling.sorted_by_key(|(term, _)| (term.selector.matches('.').count(), term.value.is_some()));
        let distinct = distinct.unique_by(|(_, cases)| cases.ones().collect_vec());
        let candidates = distinct.sorted_by_key(|(_, cases)| Reverse(cases.intersection_count(&failures.cases)));
        let candidates = candidates.take(MOST_TRIED).collect_vec();
        let combinations = (0..=MOST_COMBINED).flat_map(|size| candidates.iter().combinations(size));
        let explanations = combinations.filter_map(|terms| {
            let holding = |all: &FixedBitSet| terms.iter().fold(all.clone(), |some, (_, cases)| &some & *cases);
            if !holding(counterexamples).is_clear() {
                return None;
            }
            let explained = holding(&failures.cases);
            Some((terms, explained))
        });
        let (terms, explained) = explanations.min_by_key(|(_, explained)| Reverse(explained.count_ones(..)))?;
        let in_order = terms.into_iter().map(|(term, _)| *term).sorted_by_key(|term| (&term.line, &term.selector));
        Some((in_order.cloned().collect(), explained))
    }
}
