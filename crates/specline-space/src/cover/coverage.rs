//! Measures which combinations some cases hold, which they miss, and which no case can hold.

use super::factors::{Factors, Symbol, row_of};
use super::layer::{Layer, MOST_STRENGTH};
use super::oracle::Oracle;
use crate::rules::{OutOfSteps, Rules};
use crate::solve::Solver;
use crate::{NodeId, Point, Space, SpaceError};

/// How many steps the solver may take to tell missing combinations from impossible ones.
const BUDGET: u64 = 1_000_000_000;

/// A combination of factor values, in preorder. Each is a node and its pick. A node inside a list is given as its copy
/// in the first slot.
pub type Combination = Vec<(NodeId, u64)>;

/// How some cases cover the combinations of one strength.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// How many combinations the cases hold.
    pub held: u64,
    /// How many they do not hold, although some case of the space does.
    pub missing: u64,
    /// How many the conditions rule out. Combinations that the tree or its guards rule out are not counted.
    pub impossible: u64,
    /// Some of the missing ones.
    pub missing_examples: Vec<Combination>,
    /// Some of the impossible ones, each with a minimal set of conditions that rules it out.
    pub impossible_examples: Vec<(Combination, Vec<usize>)>,
}

impl Space {
    /// Measures how `points` cover the combinations of exactly `strength` values, from 1 to 6. The result has up to
    /// `examples` missing combinations, and as many impossible ones. Points that are not cases are ignored.
    pub fn coverage(
        &self,
        points: &mut dyn Iterator<Item = Point>,
        strength: usize,
        examples: usize,
    ) -> Result<Coverage, SpaceError> {
        let strength = strength.clamp(1, MOST_STRENGTH);
        let factors = Factors::new(&self.layout, strength, true, |_| None)?;
        let layer = Layer::new(&factors, &vec![true; factors.factors.len()], strength);
        let layer = layer.ok_or_else(|| factors.too_many(strength))?;
        let mut is_held = vec![false; layer.slots];
        for picks in points.filter_map(|point| self.case_picks(&point)) {
            let symbols = factors.held(&row_of(&picks));
            for (index, &symbol) in symbols.iter().enumerate() {
                if strength == 1 {
                    is_held[layer.slot_of(&[symbol])] = true;
                    continue;
                }
                layer.around(&symbols[..index], symbol, &mut |batch| {
                    for &other in batch.symbols {
                        is_held[batch.slot(other)] = true;
                    }
                });
            }
        }
        self.classify(&factors, &layer, &is_held, examples).map_err(|out_of_steps| self.rules().error(&out_of_steps))
    }

    fn classify(
        &self,
        factors: &Factors,
        layer: &Layer,
        is_held: &[bool],
        examples: usize,
    ) -> Result<Coverage, OutOfSteps> {
        let oracle = |rules: Rules| {
            let mut solver = Solver::new(rules);
            Ok(solver.solve(&[], false)?.then(|| Oracle::new(factors, solver, layer.strength)))
        };
        let reaches = |oracle: &mut Option<Oracle>, symbols: &[Symbol]| match oracle {
            Some(oracle) if oracle.solver.search.steps > BUDGET => {
                Err(OutOfSteps((0..self.layout.len()).filter(|&pos| oracle.solver.search.is_watched(pos)).collect()))
            }
            Some(oracle) => oracle.reach(symbols),
            None => Ok(false),
        };
        let name = |symbols: &[Symbol]| {
            let mut named: Vec<_> = symbols.iter().map(|&symbol| factors.name(symbol)).collect();
            named.sort_by_key(|&(node, pick)| (self.layout.pos(node), pick));
            named
        };
        let mut conforming = oracle(self.rules().clone())?;
        let mut shaped = oracle(Rules { conditions: Vec::new(), ..self.rules().clone() })?;
        let mut blamer = Oracle::new(factors, Solver::new(self.rules().clone()), layer.strength);
        let mut coverage = Coverage::default();
        layer.each(factors, &mut |slot, symbols| {
            if is_held[slot] {
                coverage.held += 1;
            } else if reaches(&mut conforming, symbols)? {
                coverage.missing += 1;
                if coverage.missing_examples.len() < examples {
                    coverage.missing_examples.push(name(symbols));
                }
            } else if reaches(&mut shaped, symbols)? {
                coverage.impossible += 1;
                if coverage.impossible_examples.len() < examples {
                    let demands = blamer.demands(symbols);
                    let conditions = blamer.solver.blame(&demands, |_, out_of_steps| Err(out_of_steps))?;
                    coverage.impossible_examples.push((name(symbols), conditions));
                }
            }
            Ok(())
        })?;
        Ok(coverage)
    }
}
