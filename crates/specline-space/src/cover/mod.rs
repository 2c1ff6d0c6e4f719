//! Builds covering suites: small sets of cases that hold every possible combination of up to t factor values. The
//! number t is the strength.
//!
//! Each value of each factor has a number, its *symbol* ([`factors`]). A case in a suite is a *row*. A [`layer`]
//! numbers the combinations of one strength, and the [`ledger`] counts the rows that hold each. A suite is *complete*
//! when it holds every combination that some case holds.
//!
//! The [`builder`] starts from a [`design`] if that helps, and adds [`greedy`] rows until the suite is complete. Then
//! [`shrink`] removes rows by local search. A row has a pick for every node, so a large tree allows only few
//! rows. Beyond that, [`one_pass`] still makes suites of strength 1.

mod builder;
mod coverage;
mod design;
mod effort;
mod factors;
mod greedy;
mod layer;
mod ledger;
mod lookahead;
mod lower_bound;
mod moves;
mod one_pass;
mod oracle;
mod shrink;
mod suite;

use itertools::Itertools;
use num_bigint::BigUint;

use self::builder::Builder;
pub use self::coverage::{Combination, Coverage};
pub use self::effort::{Effort, Progress};
use self::factors::{Factors, row_of};
use self::layer::{Layer, MOST_SLOTS, MOST_STRENGTH};
use self::oracle::possible_picks;
use self::suite::{Failure, most_rows};
use crate::int::Int;
use crate::layout::Pos;
use crate::solve::Solver;
use crate::{Formula, NodeId, Space, SpaceError, SparsePoint};

/// The most combinations that the rows of a suite may hold in all, counting repeats. It is checked against the lower
/// bound on the suite's size.
const MOST_HOLDINGS: f64 = 4e9;

/// What a covering suite must hold.
///
/// The factors are the choices, list lengths and leaves. A case has no value for a factor that it does not hold. The
/// slots of a list share their factors, so one case may have several values of such a factor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cover {
    /// The suite holds every combination of up to this many values that any case holds. It is from 1 to 6.
    pub strength: usize,
    /// Groups of nodes, each with a higher strength that applies among the factors at or under those nodes.
    pub groups: Vec<(Vec<NodeId>, usize)>,
    /// Formulas that must each be true of some case.
    pub include: Vec<Formula>,
    /// Cases from an earlier suite, which come first and keep their order. Repeats, and points that are not cases, are
    /// left out.
    pub keep: Vec<SparsePoint>,
    /// How hard to try for a small suite.
    pub effort: Effort,
}

impl Cover {
    /// A request for this strength alone, at the default effort.
    pub fn new(strength: usize) -> Cover {
        Cover { strength, groups: Vec::new(), include: Vec::new(), keep: Vec::new(), effort: Effort::Default }
    }
}

impl Space {
    /// A small set of distinct cases that holds everything in `request`. The cases that add most coverage come first.
    pub fn cover(&self, request: &Cover, progress: &mut dyn FnMut(Progress)) -> Result<Vec<SparsePoint>, SpaceError> {
        let limit = most_rows(&self.layout);
        let is_each = request.strength <= 1 && request.groups.iter().all(|(_, strength)| *strength <= 1);
        if !is_each || self.layout.values().saturating_add(request.keep.len()) <= limit {
            return self.search_for_cover(request, progress);
        }
        match self.cover_in_one_pass(request) {
            // One pass comes close to the least size, so a search would not fit in its limit.
            Ok(plain) if plain.len() > 2 * limit => Ok(plain),
            plain => self.search_for_cover(request, progress).or(plain),
        }
    }

    fn search_for_cover(
        &self,
        request: &Cover,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Vec<SparsePoint>, SpaceError> {
        let case_of = |formula| Ok::<_, SpaceError>(self.witness(formula)?.and_then(|point| self.layout.picks(&point)));
        let mut included = Vec::new();
        for (include, formula) in request.include.iter().enumerate() {
            let case = case_of(formula)?.ok_or(SpaceError::Unmeetable { include })?;
            included.push((formula, row_of(&case)));
        }
        let Some(start) = case_of(&Formula::Const(true))? else { return Ok(Vec::new()) };
        let mut solver = Solver::new(self.rules().clone());
        solver.search.picks.clone_from(&start);

        let strength = request.strength.clamp(1, MOST_STRENGTH);
        let highest = request.groups.iter().map(|group| group.1.min(MOST_STRENGTH)).fold(strength, usize::max);
        // A leaf with one value is covered along with the choice or list above it. It needs to be a factor only if a
        // group has a higher strength.
        let factors =
            Factors::new(&self.layout, highest, highest > strength, |copies| possible_picks(&mut solver, copies))?;
        let floor = lower_bound::from_shape(self.rules(), strength);
        let layers = layers(&factors, request, &floor)?;
        let limit = most_rows(&self.layout);
        if floor.index() > limit {
            return Err(SpaceError::TooManyCases { cases: floor.magnitude(), limit });
        }

        let kept =
            request.keep.iter().filter_map(|case| self.case_picks(&self.unpack(case))).map(|picks| row_of(&picks));
        let kept = kept.unique().collect();
        let floor = floor.index();
        let builder = Builder { factors: &factors, layers: &layers, strength, kept, included, floor };
        let rows = builder.build(solver, request.effort, progress).map_err(|failure| match failure {
            Failure::OutOfSteps(out_of_steps) => self.rules().error(&out_of_steps),
            Failure::TooManyRows => SpaceError::TooManyCases { cases: (limit + 1).into(), limit },
            Failure::TooMuchWork => factors.too_many(highest),
        })?;
        if rows.is_empty() {
            return Ok(vec![self.layout.point(&start).into()]);
        }
        let sparse = |row: Vec<u64>| SparsePoint::new((0..row.len()).map(|pos| (self.layout.id(pos), row[pos])));
        Ok(rows.into_iter().map(sparse).collect())
    }

    /// A lower bound on the size of a suite of this strength, from the tree's shape alone. It assumes that the guards
    /// and conditions leave at least one case. Returns `None` unless the strength is from 1 to 6.
    pub fn cover_floor(&self, strength: usize) -> Option<BigUint> {
        (1..=MOST_STRENGTH).contains(&strength).then(|| lower_bound::from_shape(self.rules(), strength).magnitude())
    }
}

/// The layers of combinations that the suite must hold, highest strength first.
fn layers(factors: &Factors, request: &Cover, floor: &Int) -> Result<Vec<Layer>, SpaceError> {
    let layout = &factors.layout;
    let base = request.strength.clamp(1, MOST_STRENGTH);
    // Each entry has the factors that take part, and the lowest and highest strength among them.
    let mut wanted = vec![(vec![true; factors.factors.len()], 1, base)];
    for (nodes, strength) in request.groups.iter().filter(|(_, strength)| *strength > base) {
        let tops = nodes.iter().filter_map(|&node| layout.pos(node)).collect_vec();
        let is_under = |&pos: &Pos| tops.iter().any(|&top| (top..layout.end(top)).contains(&pos));
        let chosen = factors.factors.iter().map(|factor| factor.copies.iter().any(is_under)).collect();
        wanted.push((chosen, base + 1, MOST_STRENGTH.min(*strength)));
    }
    let mut layers = Vec::new();
    let mut slots = 0;
    for (chosen, lowest, highest) in wanted {
        // A combination is usually covered as part of a larger one. It needs a layer of its own only if some case has
        // too few values to form a larger one.
        let (fewest, most) = factors.span(&chosen);
        let highest = most.min(highest as u64);
        for strength in fewest.min(highest).max(lowest as u64)..=highest {
            let per_row = (0..strength).map(|taken| (most - taken) as f64 / (taken + 1) as f64).product::<f64>();
            let error = || factors.too_many(highest as usize);
            let layer = Layer::new(factors, &chosen, strength as usize).ok_or_else(error)?;
            slots += layer.slots as u64;
            if slots > MOST_SLOTS || per_row * floor.clamped() as f64 > MOST_HOLDINGS {
                return Err(error());
            }
            layers.push(layer);
        }
    }
    layers.sort_by_key(|layer| std::cmp::Reverse(layer.strength));
    Ok(layers)
}
