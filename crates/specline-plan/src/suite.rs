//! Chooses the cases that a plan asks for: all of them, a covering suite, a sample, or the invalid ones.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};
use specline_case::{Address, Case, Step};
use specline_source::{Diagnostic, Outcome, Topic};
use specline_space::{Effort, Point, Progress, SparsePoint};

use crate::syntax::CoverSetting;
use crate::{Plan, PlanRules, TestPlan, incomplete};

/// One of several equal parts of a suite. Each part is a range of consecutive cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Counted from 1.
    index: u64,
    count: u64,
}

impl Shard {
    /// The whole suite as one shard.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// The ranks of this shard's cases, in a suite of `total` cases.
    pub fn of(self, total: &BigUint) -> Range<BigUint> {
        total * (self.index - 1) / self.count..total * self.index / self.count
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// `i/n`
impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        numbers
            .filter(|&(index, count)| (1..=count).contains(&index))
            .map(|(index, count)| Self { index, count })
            .ok_or("write i/n, with i from 1 to n")
    }
}

/// The cases of every test of a plan.
pub struct ExpandedPlan<'p> {
    pub(crate) tests: Vec<TestCases<'p>>,
    /// A warning for each goal that no case can reach, and for each test whose encoding has no room for some cases.
    pub warnings: Vec<Diagnostic>,
}

/// The cases of one test. They are repeated for each choice of its objects. Within a repetition, the conforming cases
/// come first and then the invalid ones.
pub(crate) struct TestCases<'p> {
    pub plan: &'p TestPlan<'p>,
    /// The conforming cases that were chosen. `None` if the test takes all of them.
    pub chosen: Option<Vec<SparsePoint>>,
    pub conforming: BigUint,
    /// The invalid cases. Each step comes with the index of its line.
    pub invalid: Vec<Vec<(usize, Step)>>,
    /// The cases that a search has found. If there are any, the test has no others.
    pub sequences: Vec<Case>,
    /// The rules, if they have something to add to the cases.
    pub behaviour: Option<&'p dyn PlanRules>,
}

/// Consecutive cases of one test that go to the same objects.
pub(crate) struct CaseRange<'s> {
    pub selection: &'s TestCases<'s>,
    pub addresses: Vec<Option<Address>>,
    pub conforming: Range<BigUint>,
    pub invalid: &'s [Vec<(usize, Step)>],
    pub sequences: &'s [Case],
}

impl Plan<'_> {
    /// Chooses each test's cases. During a long search, `progress` is called with the test's name.
    pub fn suite(&self, effort: Effort, progress: &mut dyn FnMut(&str, Progress)) -> Outcome<ExpandedPlan<'_>> {
        let mut warnings = vec![];
        let tests = self.tests.iter().map(|plan| self.cases_of(plan, effort, progress, &mut warnings));
        Ok(ExpandedPlan { tests: tests.collect::<Outcome<_>>()?, warnings })
    }

    /// The errors of every test whose cases cannot be chosen. [`Self::suite`] stops at the first.
    pub fn suite_errors(&self, effort: Effort) -> Vec<Diagnostic> {
        let mut errors = vec![];
        for plan in &self.tests {
            if let Err(error) = self.cases_of(plan, effort, &mut |_, _| {}, &mut vec![]) {
                errors.push(error);
                errors.extend(incomplete::errors_outside_trees(plan.model, &plan.instance.written));
            }
        }
        Diagnostic::sort_and_dedup(&mut errors);
        errors
    }

    fn cases_of<'p>(
        &'p self,
        plan: &'p TestPlan<'p>,
        effort: Effort,
        progress: &mut dyn FnMut(&str, Progress),
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<TestCases<'p>> {
        let Some(rules) = self.inputs.behaviour.filter(|_| !plan.goals().is_empty()) else {
            return self.select(plan, effort, progress, warnings);
        };
        let (sequences, unreached) = rules.sequences(plan)?;
        warnings.extend(unreached);
        Ok(TestCases {
            plan,
            chosen: Some(vec![]),
            conforming: BigUint::ZERO,
            invalid: vec![],
            sequences,
            behaviour: None,
        })
    }

    fn select<'p>(
        &'p self,
        plan: &'p TestPlan<'p>,
        effort: Effort,
        progress: &mut dyn FnMut(&str, Progress),
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<TestCases<'p>> {
        let settings = &plan.instance.written.settings;
        let cover = settings.cover.as_ref().map_or(
            if plan.groups.is_empty() { CoverSetting::All } else { CoverSetting::Strength(1) },
            |(cover, _)| *cover,
        );
        let needs_cover = settings.keep.as_ref().map(|(_, span)| span).or(plan.includes.first().map(|(_, span)| span));
        let chosen = match cover {
            _ if plan.asks_only_for_invalid() => Ok(Some(vec![])),
            CoverSetting::All => Ok(None),
            CoverSetting::Sample { .. } if let Some(span) = needs_cover => {
                let message = "a sample is drawn uniformly, so no case can be kept or included in it";
                return Err(
                    Diagnostic::error(Topic::Meaning, span, message).hint("use `COVER EACH`, `PAIRS` or `n-WISE`")
                );
            }
            CoverSetting::Sample { count, seed } => {
                plan.space.sample(count, seed).map(|points| Some(points.into_iter().map_into().collect()))
            }
            CoverSetting::Strength(strength) => {
                let keep = self.earlier_cases(plan).filter_map(|case| plan.locate(&case.steps)).map_into().collect();
                let include = plan.includes.iter().map(|(formula, _)| formula.clone()).collect();
                let request = specline_space::Cover { strength, groups: plan.groups.clone(), include, keep, effort };
                // A search would repeat the longest values in many cases, where one pass takes each once.
                if settings.edge_sizes && strength == 1 && plan.groups.is_empty() {
                    plan.space.cover_in_one_pass(&request).map(Some)
                } else {
                    plan.space.cover(&request, &mut |state| progress(&plan.test.name, state)).map(Some)
                }
            }
        };
        let chosen = chosen.map_err(|refusal| plan.space_error(&refusal))?;
        let conforming = chosen
            .as_ref()
            .map_or_else(|| plan.space.count(), |points| Ok(points.len().into()))
            .map_err(|refusal| plan.space_error(&refusal))?;
        let mut invalid = settings.invalid.as_ref().map_or(Ok(vec![]), |_| plan.invalid_cases())?;
        if let Some(span) = settings.invalid.as_ref().filter(|_| invalid.is_empty() && conforming.is_zero()) {
            let message = format!("the test `{}` has no case: nothing in its values can be wrong", plan.test.name);
            let error = Diagnostic::error(Topic::Meaning, span, message);
            return Err(error.hint(if plan.lines.iter().any(|line| line.form.expects_error()) {
                "a line with `EXPECT ERROR` gets no invalid values; leave that out, or write each value in its clause"
            } else {
                "give the data sheet's limits, as in `(threshold LIMITS 0..900)`"
            }));
        }
        warnings.extend(settings.invalid.as_ref().and_then(|place| plan.keep_encodable(&mut invalid, place)));
        let invalid = invalid.into_iter().map(|case| case.steps).collect();
        Ok(TestCases { plan, chosen, conforming, invalid, sequences: vec![], behaviour: self.rules_for(plan) })
    }

    /// The rules, if they have something to add to a test's cases.
    pub(crate) fn rules_for(&self, test: &TestPlan<'_>) -> Option<&dyn PlanRules> {
        self.inputs.behaviour.filter(|rules| test.lines.iter().any(|line| rules.concerns(line.form.operation)))
    }
}

impl<'p> ExpandedPlan<'p> {
    /// The number of cases.
    pub fn count(&self) -> BigUint {
        self.tests.iter().map(TestCases::count).sum()
    }

    /// Each test, with how many cases it has.
    pub fn tests(&self) -> impl Iterator<Item = (&'p TestPlan<'p>, BigUint)> {
        self.tests.iter().map(|selection| (selection.plan, selection.count()))
    }

    /// The cases with these ranks, one by one.
    pub fn cases(&self, ranks: Range<BigUint>) -> impl Iterator<Item = Case> + '_ {
        self.case_ranges(ranks).flat_map(CaseRange::cases).map(|(case, _)| case)
    }

    /// The places where the cases contradict the rules, or run into a mistake in the rules. Each place is reported
    /// once.
    pub fn contradictions(&self) -> Vec<Diagnostic> {
        /// A larger suite cannot be written to files. It can only be streamed, and streaming must begin without delay.
        const MOST_CHECKED: usize = 1_000_000;
        const MOST_REPORTED: usize = 100;
        let mut start = BigUint::ZERO;
        let concerned = self.tests.iter().filter_map(|test| {
            start += test.count();
            test.behaviour.map(|_| &start - test.count()..start.clone())
        });
        let cases = concerned.flat_map(|ranks| self.case_ranges(ranks)).flat_map(CaseRange::cases).take(MOST_CHECKED);
        let problems = cases.filter_map(|(_, problem)| problem).unique_by(|problem| problem.span.to_string());
        problems.take(MOST_REPORTED).collect()
    }

    /// Splits a range of ranks wherever the test or the objects change.
    pub(crate) fn case_ranges(&self, ranks: Range<BigUint>) -> impl Iterator<Item = CaseRange<'_>> {
        let mut tests = self.tests.iter().peekable();
        let mut rank = ranks.start;
        let mut test_start = BigUint::zero();
        std::iter::from_fn(move || {
            while let Some(passed) = tests.next_if(|test| &test_start + test.count() <= rank) {
                test_start += passed.count();
            }
            let selection = *tests.peek().filter(|_| rank < ranks.end)?;
            let each = selection.each();
            let within = &rank - &test_start;
            let first = &within % &each;
            let end = each.clone().min(&first + (&ranks.end - &rank));
            rank += &end - &first;
            let conforming = |rank: &BigUint| rank.min(&selection.conforming).clone();
            let listed = |rank: &BigUint| (rank - conforming(rank)).to_usize().unwrap_or_default();
            Some(CaseRange {
                selection,
                addresses: selection.plan.addresses(&(within / each)),
                conforming: conforming(&first)..conforming(&end),
                invalid: selection.invalid.get(listed(&first)..listed(&end)).unwrap_or_default(),
                sequences: selection.sequences.get(listed(&first)..listed(&end)).unwrap_or_default(),
            })
        })
    }
}

impl TestCases<'_> {
    /// The number of cases in one repetition.
    fn each(&self) -> BigUint {
        &self.conforming + self.invalid.len() + self.sequences.len()
    }

    fn count(&self) -> BigUint {
        if self.sequences.is_empty() { self.each() * self.plan.repetitions() } else { self.each() }
    }

    /// Whether rules add to the cases or supply them. If so, the cases cannot be printed from the trees alone.
    pub(crate) fn has_rules(&self) -> bool {
        self.behaviour.is_some() || !self.sequences.is_empty()
    }
}

impl<'s> CaseRange<'s> {
    pub(crate) fn case(&self, steps: Vec<(usize, Step)>) -> Case {
        let steps = steps.into_iter().map(|(line, step)| Step { at: self.addresses[line].clone(), ..step }).collect();
        Case { test: Arc::clone(&self.selection.plan.test), steps }
    }

    /// The cases. Each comes with a diagnostic if the rules object to it.
    pub(crate) fn cases(self) -> impl Iterator<Item = (Case, Option<Diagnostic>)> {
        let selection = self.selection;
        let sequences = self.sequences;
        let mut points = self.points();
        let conforming =
            std::iter::from_fn(move || Some(selection.plan.steps(points.next()?.0).into_iter().enumerate().collect()));
        let own = conforming.chain(self.invalid.iter().cloned()).map(move |steps| self.case(steps));
        own.chain(sequences.iter().cloned()).map(|case| match selection.behaviour {
            Some(rules) => rules.complete(case),
            None => (case, None),
        })
    }

    pub(crate) fn points(&self) -> Points<'s> {
        // No run could get through more cases than this.
        let left = (&self.conforming.end - &self.conforming.start).to_u128().unwrap_or(u128::MAX);
        let space = &self.selection.plan.space;
        let chosen = |points: &'s [SparsePoint]| Source::Chosen(points.iter(), space.blank(), None);
        let source = match &self.selection.chosen {
            Some(points) => chosen(&points[self.conforming.start.to_usize().unwrap_or_default()..]),
            None => match space.cursor(&self.conforming.start) {
                Ok(Some(cursor)) => Source::All(Box::new(cursor), false),
                _ => chosen(&[]),
            },
        };
        Points { source, left }
    }
}

/// The points of the conforming cases in a [`CaseRange`].
pub(crate) struct Points<'s> {
    source: Source<'s>,
    left: u128,
}

enum Source<'s> {
    /// The points still to come, and the current point in both its forms.
    Chosen(std::slice::Iter<'s, SparsePoint>, Point, Option<&'s SparsePoint>),
    /// A cursor over all points, and whether its first point has been returned.
    All(Box<specline_space::Cursor<'s>>, bool),
}

impl Points<'_> {
    /// The next point, and the first node whose pick differs from the previous point. That node is `None` if any pick
    /// may differ.
    #[inline]
    pub(crate) fn next(&mut self) -> Option<(&Point, Option<specline_space::NodeId>)> {
        self.left = self.left.checked_sub(1)?;
        match &mut self.source {
            Source::Chosen(points, point, current) => {
                let next = points.next()?;
                next.unpack(point, current.replace(next));
                Some((point, None))
            }
            Source::All(cursor, has_begun) => {
                let changed = if std::mem::replace(has_begun, true) { Some(cursor.advance()?) } else { None };
                Some((cursor.point(), changed))
            }
        }
    }
}
