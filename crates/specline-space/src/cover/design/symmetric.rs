//! Symmetric designs, for factors that all have the same size.
//!
//! A group acts on rows by rotating the columns and permuting the values. It divides the combinations into orbits. If a
//! few *starter* rows hold one combination of each orbit, then their images under the group hold all the rest.
//! Searching for starters is much cheaper than searching for a whole suite, so many groups can be tried.

use std::convert::Infallible;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use smallvec::SmallVec;

use super::Design;
use super::field::Field;
use crate::cover::factors::{Factors, Symbol};
use crate::cover::layer::{Layer, MOST_STRENGTH};

/// What it costs in steps to find the orbit of one combination.
const ORBIT_STEPS: u64 = 20;
/// The moves per cell in a group's first trial.
const FIRST_MOVES: u64 = 20;
/// The chance of accepting a move that loses one orbit. It falls from `HOT` to `COLD` during a trial.
const HOT: f64 = 0.3;
const COLD: f64 = 0.02;

/// The orbit number for excused combinations. The starters need not hold these, because extra rows do.
const EXCUSED: u32 = 0;

struct Group {
    /// The columns rotate in runs of this length. Columns after the last full run do not move.
    cycle: usize,
    permutations: Vec<Vec<u32>>,
    /// The permutations leave the values from this one on unchanged. Combinations of only such values are excused.
    fixed_from: u32,
    /// Whether combinations that repeat one value are excused. A constant row for each value holds them.
    constant_rows: bool,
}

/// The state of the search with one group.
struct Trial {
    group: Group,
    orbit_of: Vec<u32>,
    orbits: usize,
    starters: usize,
    spent: u64,
    fewest_missing: u64,
}

/// The factors as a grid of columns and values. The symbol of a value is `column * values + value`.
struct Grid<'a> {
    factors: &'a Factors,
    layer: &'a Layer,
    columns: usize,
    values: u32,
}

/// Finds a design of fewer than `limit` rows in about `budget` steps, and adds the steps taken to `spent`. The design
/// may leave a few combinations uncovered. The rows that those will need count toward `limit`.
pub(super) fn design(
    factors: &Factors,
    layer: &Layer,
    mut limit: usize,
    budget: u64,
    spent: &mut u64,
) -> Option<Design> {
    let grid = Grid { factors, layer, columns: factors.factors.len(), values: factors.factors[0].symbols.len() as u32 };
    let least = (grid.values as usize).saturating_pow(layer.strength as u32);
    if limit <= least || ORBIT_STEPS * layer.combinations > budget / 16 {
        return None;
    }
    let mut groups = grid.groups();
    groups.retain(|group| group.order() > 1 && grid.starters(group, limit) * group.order() >= least / 2);
    groups.sort_by_key(|group| std::cmp::Reverse(group.order()));
    groups.truncate((budget / 2 / ORBIT_STEPS / layer.combinations).min(64) as usize);
    let mut steps = ORBIT_STEPS * layer.combinations * groups.len() as u64;
    let mut trials = groups.into_iter().map(|group| grid.orbits(group)).collect_vec();
    let mut rng = Rng::with_seed(4);
    let mut best = None;
    while steps < budget && limit > least {
        for trial in &mut trials {
            let starters = grid.starters(&trial.group, limit);
            if trial.starters != starters {
                trial.starters = starters;
                trial.spent = 0;
                trial.fewest_missing = u64::MAX;
            }
        }
        // Give the next run to a group that has come close and has used few steps.
        let cost =
            |trial: &&mut Trial| trial.spent.saturating_mul(trial.fewest_missing.saturating_add(1).saturating_pow(3));
        let Some(trial) = trials.iter_mut().filter(|trial| trial.starters > 0).min_by_key(cost) else { break };
        let before = trial.spent;
        if let Some(starters) = grid.anneal(trial, budget - steps, &mut rng) {
            limit = starters.len() * trial.group.order() + grid.extra_rows(&trial.group);
            best = Some(grid.develop(&trial.group, &starters));
        }
        steps += trial.spent - before;
    }
    *spent += steps;
    best
}

impl Group {
    fn order(&self) -> usize {
        self.cycle * self.permutations.len()
    }

    fn elements(&self) -> impl Iterator<Item = (usize, &Vec<u32>)> {
        iproduct!(0..self.cycle, &self.permutations)
    }
}

impl Grid<'_> {
    fn groups(&self) -> Vec<Group> {
        let columns = self.columns;
        let values = self.values;
        let shifts = |moving: u32| {
            let shift =
                |by| (0..values).map(|value| if value < moving { (value + by) % moving } else { value }).collect();
            ((0..moving).map(shift).collect_vec(), moving)
        };
        let affine = Field::new(values).filter(|_| values > 2).map(|field| {
            let map = |(times, plus)| (0..values).map(|value| field.add(field.multiply(value, times), plus)).collect();
            (iproduct!(1..values, 0..values).map(map).collect(), values)
        });
        let identity = (vec![(0..values).collect()], values);
        let actions =
            (values.saturating_sub(3).max(2)..=values).map(shifts).chain(affine).chain([identity]).collect_vec();
        let cycles = [columns, columns - 1, columns / 2, columns / 3, columns / 4, 1]
            .into_iter()
            .filter(|&cycle| cycle > 0)
            .unique();
        let group = |(cycle, (permutations, fixed_from), constant_rows): (usize, &(Vec<Vec<u32>>, u32), bool)| Group {
            cycle,
            permutations: permutations.clone(),
            fixed_from: *fixed_from,
            constant_rows,
        };
        iproduct!(cycles, &actions, [false, true]).map(group).collect()
    }

    /// About how many rows the excused combinations take.
    fn extra_rows(&self, group: &Group) -> usize {
        let fixed = (self.values - group.fixed_from) as usize;
        let among_fixed = if fixed > 1 { 2 * fixed.pow(self.layer.strength as u32) } else { fixed };
        among_fixed + if group.constant_rows { group.fixed_from as usize } else { 0 }
    }

    /// The greatest number of starters that gives fewer than `limit` rows.
    fn starters(&self, group: &Group, limit: usize) -> usize {
        limit.saturating_sub(1 + self.extra_rows(group)) / group.order()
    }

    fn image(&self, group: &Group, (turn, permutation): (usize, &Vec<u32>), symbol: Symbol) -> Symbol {
        let (column, value) = ((symbol / self.values) as usize, symbol % self.values);
        let run = column - column % group.cycle;
        let column = if run + group.cycle <= self.columns { run + (column + turn) % group.cycle } else { column };
        column as u32 * self.values + permutation[value as usize]
    }

    fn orbits(&self, group: Group) -> Trial {
        let mut orbit_of = vec![u32::MAX; self.layer.slots];
        let mut orbits = 1;
        let Ok(()) = self.layer.each::<Infallible>(self.factors, &mut |slot, symbols| {
            let mut values = symbols.iter().map(|symbol| symbol % self.values);
            if values.clone().all(|value| value >= group.fixed_from) || (group.constant_rows && values.all_equal()) {
                orbit_of[slot] = EXCUSED;
            } else if orbit_of[slot] == u32::MAX {
                for element in group.elements() {
                    let mut image: SmallVec<[Symbol; MOST_STRENGTH]> =
                        symbols.iter().map(|&symbol| self.image(&group, element, symbol)).collect();
                    image.sort_unstable();
                    orbit_of[self.layer.slot_of(&image)] = orbits;
                }
                orbits += 1;
            }
            Ok(())
        });
        Trial { group, orbit_of, orbits: orbits as usize, starters: 0, spent: 0, fewest_missing: u64::MAX }
    }

    /// One run of simulated annealing from random starters, of at most `most` steps. A group's runs get longer as it
    /// uses more steps. Returns the starters if they hold every orbit.
    fn anneal(&self, trial: &mut Trial, most: u64, rng: &mut Rng) -> Option<Vec<Vec<Symbol>>> {
        let list = |others: &[Symbol], symbol: Symbol, orbits: &mut Vec<u32>| {
            orbits.clear();
            self.layer.around(others, symbol, &mut |batch| {
                orbits.extend(batch.symbols.iter().map(|&other| trial.orbit_of[batch.slot(other)]));
            });
        };
        let mut tally = Tally { counts: vec![0; trial.orbits], missing: trial.orbits as u64 };
        tally.shift(&[], &[EXCUSED]);
        let mut old = Vec::new();
        let mut new = Vec::new();
        let mut rows = vec![Vec::new(); trial.starters];
        for row in &mut rows {
            for column in 0..self.columns as u32 {
                let symbol = column * self.values + rng.u32(..self.values);
                list(row, symbol, &mut new);
                tally.shift(&[], &new);
                row.push(symbol);
            }
        }
        let cells = (trial.starters * self.columns) as u64;
        let per_move = 30 + 3 * new.len() as u64;
        let moves = (FIRST_MOVES * cells).max(trial.spent / 4 / per_move).min(most / per_move);
        trial.spent += cells * per_move;
        for done in 0..moves {
            trial.fewest_missing = trial.fewest_missing.min(tally.missing);
            if tally.missing == 0 {
                return Some(rows);
            }
            trial.spent += per_move;
            let row = &mut rows[rng.u32(..trial.starters as u32) as usize];
            let column = rng.u32(..self.columns as u32);
            let before = tally.missing;
            let from = row.remove(column as usize);
            let to = column * self.values + (from + rng.u32(1..self.values)) % self.values;
            list(row, from, &mut old);
            list(row, to, &mut new);
            tally.shift(&old, &new);
            let chance = HOT + (COLD - HOT) * done as f64 / moves as f64;
            let is_accepted = (before..tally.missing).all(|_| rng.f64() < chance);
            if !is_accepted {
                tally.shift(&new, &old);
            }
            row.insert(column as usize, if is_accepted { to } else { from });
        }
        None
    }

    /// The whole design: every image of every starter, and the constant rows.
    fn develop(&self, group: &Group, starters: &[Vec<Symbol>]) -> Design {
        let mut cells = Vec::new();
        for (starter, element) in iproduct!(starters, group.elements().collect_vec()) {
            let image = starter.iter().map(|&symbol| self.image(group, element, symbol)).sorted_unstable();
            cells.extend(image.map(|symbol| symbol % self.values));
        }
        let first_constant = if group.constant_rows { 0 } else { group.fixed_from };
        for value in first_constant..self.values {
            cells.extend(std::iter::repeat_n(value, self.columns));
        }
        Design { width: self.columns, cells }
    }
}

/// How often the starters hold each orbit, and how many orbits they miss.
struct Tally {
    counts: Vec<u32>,
    missing: u64,
}

impl Tally {
    fn shift(&mut self, from: &[u32], to: &[u32]) {
        for &orbit in from {
            self.counts[orbit as usize] -= 1;
            self.missing += u64::from(self.counts[orbit as usize] == 0);
        }
        for &orbit in to {
            self.missing -= u64::from(self.counts[orbit as usize] == 0);
            self.counts[orbit as usize] += 1;
        }
    }
}
