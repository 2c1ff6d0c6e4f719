//! Chooses among tours, which is the weighted set cover problem. A greedy choice is improved by repeatedly removing a
//! few tours and covering their goals again. The random seed is fixed.

use itertools::Itertools;

use super::homing::Tour;

/// How many times tours are removed and replaced.
const TRIES: usize = 3000;
/// The limit on the total work, counted in goals that are looked at.
const STEPS: usize = 20_000_000;
/// How many tours are considered for each goal. They are those with the lowest price for each goal that they reach.
const CONSIDERED: usize = 100;

/// A tour, and the goals that it reaches.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub goals: Vec<u32>,
    pub tour: Tour,
}

/// A tour's cost, squared. A long case is hard to read and to debug, and one failure wastes all of it.
pub(crate) fn price(tour: &Tour) -> u128 {
    u128::from(tour.cost).pow(2)
}

#[derive(Clone)]
struct Choice {
    taken: Vec<usize>,
    /// For each goal, how many of the taken tours reach it.
    counts: Vec<u32>,
}

struct Cover<'c> {
    candidates: &'c [Candidate],
    by_goal: Vec<Vec<usize>>,
    /// For each goal, the price of its cheapest tour.
    worths: Vec<f64>,
    steps: usize,
}

/// A cheap set of tours that reaches every goal which any candidate reaches.
pub(crate) fn cheapest_cover(candidates: Vec<Candidate>, goals: usize) -> Vec<Tour> {
    let mut by_goal = vec![vec![]; goals];
    for (index, candidate) in candidates.iter().enumerate() {
        for &goal in &candidate.goals {
            by_goal[goal as usize].push(index);
        }
    }
    let cost = |&index: &usize| price(&candidates[index].tour);
    let worths = by_goal.iter().map(|tours| tours.iter().map(cost).min().unwrap_or(0) as f64).collect();
    for tours in &mut by_goal {
        let cheapest = tours.iter().copied().min_by_key(cost);
        tours.sort_by_cached_key(|index| cost(index) / candidates[*index].goals.len() as u128);
        tours.truncate(CONSIDERED);
        tours.extend(cheapest);
    }
    let mut cover = Cover { candidates: &candidates, by_goal, worths, steps: 0 };
    let mut best = Choice { taken: vec![], counts: vec![0; goals] };
    let mut rng = fastrand::Rng::with_seed(0);
    cover.fill(&mut best, (0..goals as u32).collect(), None);
    let total = |choice: &Choice| (choice.taken.iter().map(cost).sum::<u128>(), choice.taken.len());
    for _ in 0..TRIES.min(candidates.len() * 20) {
        if cover.steps > STEPS || best.taken.is_empty() {
            break;
        }
        let mut other = best.clone();
        let mut lost = vec![];
        cover.steps += goals / 8;
        for _ in 0..rng.usize(1..=4).min(other.taken.len()) {
            let index = other.taken.swap_remove(rng.usize(..other.taken.len()));
            cover.count(&mut other, index, -1);
            lost.extend(&candidates[index].goals);
        }
        cover.fill(&mut other, lost, Some(&mut rng));
        if total(&other) <= total(&best) {
            best = other;
        }
    }
    best.taken.into_iter().sorted().map(|index| candidates[index].tour.clone()).collect()
}

impl Cover<'_> {
    fn count(&self, choice: &mut Choice, index: usize, change: i32) {
        for &goal in &self.candidates[index].goals {
            choice.counts[goal as usize] = choice.counts[goal as usize].wrapping_add_signed(change);
        }
    }

    /// Takes a tour for each of `goals` that is not reached yet, the most expensive goal first. Then drops the tours
    /// that have become redundant.
    fn fill(&mut self, choice: &mut Choice, mut goals: Vec<u32>, mut rng: Option<&mut fastrand::Rng>) {
        goals.sort_by(|&a, &b| self.worths[b as usize].total_cmp(&self.worths[a as usize]));
        for goal in goals {
            if choice.counts[goal as usize] > 0 {
                continue;
            }
            let merit = |&index: &usize| {
                let Candidate { goals, tour } = &self.candidates[index];
                self.steps += goals.len();
                let worth: f64 = goals
                    .iter()
                    .filter(|&&goal| choice.counts[goal as usize] == 0)
                    .map(|&goal| self.worths[goal as usize])
                    .sum();
                (worth / price(tour) as f64 * rng.as_mut().map_or(1.0, |rng| 1.0 + rng.f64()), index)
            };
            if let Some((_, index)) = self.by_goal[goal as usize].iter().map(merit).max_by(|a, b| a.0.total_cmp(&b.0)) {
                choice.taken.push(index);
                self.count(choice, index, 1);
            }
        }
        choice.taken.sort_by_key(|&index| price(&self.candidates[index].tour));
        for rank in (0..choice.taken.len()).rev() {
            let index = choice.taken[rank];
            self.steps += 4;
            if self.candidates[index].goals.iter().all(|&goal| choice.counts[goal as usize] > 1) {
                self.count(choice, index, -1);
                choice.taken.swap_remove(rank);
            }
        }
    }
}
