//! Picks a few cases that stand for all the cases of a plan, to find out what the plan reaches.

use num_bigint::BigUint;
use rustc_hash::FxHashSet;
use specline_asn1::{Name, visit_paths};
use specline_case::Case;
use specline_source::Outcome;
use specline_space::{Formula, SparsePoint};

use crate::logic::among;
use crate::suite::{CaseRange, TestCases};
use crate::tree::{Node, Shape};
use crate::{ExpandedPlan, TestPlan};

type Paths = FxHashSet<Vec<Name>>;

impl ExpandedPlan<'_> {
    /// How many cases of a test are tried for the expectations that rules add.
    pub const MOST_RULED_CASES: usize = 10_000;

    /// Calls `visit` with some of the plan's cases, possibly with one case several times. If any case of a test holds
    /// an alternative or a component in some line, then one of these does. The same goes for each form of an object's
    /// name. The work does not grow with the number of cases.
    ///
    /// What rules expect depends on a case's values, so it is known only for the cases that are tried. The result is
    /// the names of the tests that have rules and more than [`Self::MOST_RULED_CASES`] cases.
    pub fn representatives(&self, visit: &mut dyn FnMut(&Case)) -> Outcome<Vec<&str>> {
        let mut partly_tried = vec![];
        let mut start = BigUint::ZERO;
        for (selection, (test, count)) in self.tests.iter().zip(self.tests()) {
            selection.representatives(visit)?;
            if selection.behaviour.is_some() {
                for case in self.cases(start.clone()..&start + &count).take(Self::MOST_RULED_CASES) {
                    visit(&case);
                }
                if count > Self::MOST_RULED_CASES.into() {
                    partly_tried.push(test.test.name.as_str());
                }
            }
            start += count;
        }
        Ok(partly_tried)
    }
}

impl TestCases<'_> {
    fn representatives(&self, visit: &mut dyn FnMut(&Case)) -> Outcome<()> {
        self.sequences.iter().for_each(&mut *visit);
        let witnesses = if self.chosen.is_none() { self.plan.witnesses()? } else { vec![] };
        let points = self.chosen.as_ref().unwrap_or(&witnesses);
        for (index, repetition) in self.plan.distinct_repetitions().iter().enumerate() {
            let range = CaseRange {
                selection: self,
                addresses: self.plan.addresses(repetition),
                conforming: BigUint::ZERO..BigUint::ZERO,
                invalid: &[],
                sequences: &[],
            };
            let conforming = points.iter().map(|point| self.plan.steps(&self.plan.space.unpack(point)));
            let conforming = conforming.map(|steps| steps.into_iter().enumerate().collect());
            // Every repetition has the same values, so one case is enough to show the objects of a later one.
            let wanted = if index == 0 { usize::MAX } else { 1 };
            for steps in conforming.take(wanted).chain(self.invalid.iter().take(wanted).cloned()) {
                let case = range.case(steps);
                match self.behaviour {
                    Some(rules) => visit(&rules.complete(case).0),
                    None => visit(&case),
                }
            }
        }
        Ok(())
    }
}

impl TestPlan<'_> {
    /// The first repetition, and one more for each further name or range of names that an `AT` gives.
    fn distinct_repetitions(&self) -> Vec<BigUint> {
        let mut repetitions = vec![BigUint::ZERO];
        let mut weight = BigUint::from(1u8);
        for objects in self.objects.iter().rev() {
            repetitions.extend(objects.pieces().skip(1).map(|(first, _)| first * &weight));
            weight *= objects.size();
        }
        repetitions
    }

    /// Cases that together hold every path that any case of the test holds.
    fn witnesses(&self) -> Outcome<Vec<SparsePoint>> {
        let mut search = WitnessSearch { test: self, held: vec![Paths::default(); self.lines.len()], points: vec![] };
        search.add(&Formula::Const(true))?;
        let mut earlier_demands = vec![];
        for (index, line) in self.lines.iter().enumerate() {
            let Some(root) = &line.root else { continue };
            let demands = self.demands(root);
            for (formula, paths) in &demands {
                if !paths.iter().all(|path| search.held[index].contains(path)) {
                    search.add(formula)?;
                }
            }
            // A copy holds what an earlier line holds, but only in the cases that have both.
            let mut copies = vec![];
            root.walk(true, &mut |_, node| {
                if matches!(node.shape, Shape::Copy(_)) {
                    copies.push(node.id);
                }
            });
            for copy in copies {
                for formula in &earlier_demands {
                    search.add(&Formula::and([Formula::Held(copy), Formula::clone(formula)]))?;
                }
            }
            earlier_demands.extend(demands.into_iter().map(|(formula, _)| formula));
        }
        Ok(search.points)
    }

    /// A formula for each way in which a tree can hold a path, with the paths that it then holds.
    fn demands(&self, root: &Node) -> Vec<(Formula, Vec<Vec<Name>>)> {
        let mut demands = vec![];
        root.walk(true, &mut |path, node| match &node.shape {
            Shape::Optional(_) => {}
            Shape::Leaf(domain) => {
                demands.push((Formula::Held(node.id), vec![path.to_vec()]));
                for (first, picks) in domain.pieces() {
                    let mut paths = vec![];
                    let value = domain.value(self.model, first);
                    visit_paths(&self.model.schema, node.ty, &value, &mut path.to_vec(), &mut |inner| {
                        paths.push(inner.to_vec());
                    });
                    if !paths.is_empty() {
                        demands.push((Formula::and([Formula::Held(node.id), among(node.id, domain, &picks)]), paths));
                    }
                }
            }
            _ => demands.push((Formula::Held(node.id), vec![path.to_vec()])),
        });
        demands
    }
}

struct WitnessSearch<'t> {
    test: &'t TestPlan<'t>,
    /// For each line, the paths that `points` hold.
    held: Vec<Paths>,
    points: Vec<SparsePoint>,
}

impl WitnessSearch<'_> {
    /// Looks for a case of which `formula` is true, and keeps it if it holds a new path or is the first.
    fn add(&mut self, formula: &Formula) -> Outcome<()> {
        let Some(point) = self.test.witness(formula)? else { return Ok(()) };
        let mut is_new = false;
        for (step, held) in self.test.steps(&point).iter().zip(&mut self.held) {
            is_new |= held.insert(vec![]);
            if let (Some(syntax), Some(value)) = (step.form.syntax, &step.value) {
                visit_paths(&self.test.model.schema, syntax, value, &mut vec![], &mut |path| {
                    is_new |= held.insert(path.to_vec());
                });
            }
        }
        if is_new {
            self.points.push(point.into());
        }
        Ok(())
    }
}
