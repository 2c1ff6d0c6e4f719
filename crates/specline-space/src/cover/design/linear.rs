//! Designs from linear algebra, known as covering perfect hash families.
//!
//! A *block* gives each column a vector of length t over a finite field. The block has one row for every vector r of
//! that length, and that row's cell in a column is the dot product of r with the column's vector.
//!
//! If t columns have independent vectors in a block, then that block holds all their combinations. A few blocks are
//! enough to give every set of t columns independent vectors somewhere.

use fastrand::Rng;
use itertools::Itertools;

use super::Design;
use super::field::Field;
use crate::cover::layer::MOST_STRENGTH;

/// How many vectors are tried for one column of one block at a time.
const TRIES: usize = 48;
/// A search that has not improved for this many sweeps gives up, and one with another block is tried.
const MOST_IDLE_SWEEPS: usize = 6;

type Vector = [u32; MOST_STRENGTH];

/// Finds a design of fewer than `limit` rows for columns of these `sizes`, which descend. Each number of blocks is
/// tried for about `budget` steps. The steps taken are added to `spent`.
pub(super) fn design(sizes: &[usize], strength: usize, limit: usize, budget: u64, spent: &mut u64) -> Option<Design> {
    let width = sizes.len();
    if width == strength + 1 {
        return (sizes[..strength].iter().copied().fold(1, usize::saturating_mul) < limit)
            .then(|| with_checksum(sizes));
    }
    let field = Field::at_least(sizes[0] as u32);
    let points = field.order as usize + 1;
    let block_rows = (field.order as usize).checked_pow(strength as u32)? - 1;
    let mut family = Family { field, strength, width, blocks: Vec::new(), rng: Rng::with_seed(3), steps: 0 };
    let found = (1..=limit.saturating_sub(2) / block_rows).any(|blocks| {
        // Any t distinct points of the curve are independent. Each block places a column by one digit of its number.
        // That is enough for pairs, since any two columns differ in some digit.
        let digit = |block: usize, column: usize| (0..block).fold(column, |rest, _| rest / points) % points;
        let on_curve = |block| (0..width).map(|column| family.curve(digit(block, column) as u32)).collect();
        family.blocks = (0..blocks).map(on_curve).collect();
        match (strength, blocks) {
            (2, _) | (_, 1) => points.saturating_pow(blocks as u32) >= width,
            // A field of two elements has too few independent vectors for a search to be worthwhile.
            _ => points > 3 && family.search(budget),
        }
    });
    *spent += family.steps;
    found.then(|| family.rows())
}

/// The design for t + 1 columns. It has every combination of the first t, and the last column holds their sum.
fn with_checksum(sizes: &[usize]) -> Design {
    let last = sizes[sizes.len() - 1] as u32;
    let others = &sizes[..sizes.len() - 1];
    let mut cells = Vec::new();
    for row in others.iter().map(|&size| 0..size as u32).multi_cartesian_product() {
        cells.extend(&row);
        cells.push(row.iter().sum::<u32>() % last);
    }
    Design { width: sizes.len(), cells }
}

struct Family {
    field: Field,
    strength: usize,
    width: usize,
    blocks: Vec<Vec<Vector>>,
    rng: Rng,
    steps: u64,
}

impl Family {
    /// The point `(1, at, at², ...)` of the curve. If `at` equals the field's order, it is the point at infinity.
    fn curve(&self, at: u32) -> Vector {
        let mut vector = [0; MOST_STRENGTH];
        if at == self.field.order {
            vector[self.strength - 1] = 1;
        } else {
            let powers = std::iter::successors(Some(1), |&power| Some(self.field.multiply(power, at)));
            for (cell, power) in vector[..self.strength].iter_mut().zip(powers) {
                *cell = power;
            }
        }
        vector
    }

    fn random(&mut self) -> Vector {
        std::array::from_fn(|place| if place < self.strength { self.rng.u32(..self.field.order) } else { 0 })
    }

    /// Improves one column after another, until every set of t columns is independent in some block. Returns whether
    /// that succeeded.
    fn search(&mut self, budget: u64) -> bool {
        let end = self.steps + budget;
        for (block, column) in (1..self.blocks.len()).cartesian_product(0..self.width) {
            self.blocks[block][column] = self.random();
        }
        let mut fewest = usize::MAX;
        let mut idle = 0;
        while fewest > 0 && idle < MOST_IDLE_SWEEPS {
            let mut missed = 0;
            for column in 0..self.width {
                missed += self.improve(column);
                let hopeless = self.width * self.strength * if fewest == usize::MAX { 10 } else { 2 };
                if self.steps > end || missed > hopeless {
                    return false;
                }
            }
            if missed < fewest {
                fewest = missed;
                idle = 0;
            } else {
                idle += 1;
            }
        }
        fewest == 0
    }

    /// Chooses a better vector for a column in each block. Returns how many sets with that column are still independent
    /// in no block.
    fn improve(&mut self, column: usize) -> usize {
        let strength = self.strength;
        let blocks = self.blocks.len();
        let mut normals = Vec::new();
        for set in (0..self.width).filter(|&other| other != column).combinations(strength - 1) {
            normals.extend(self.blocks.iter().map(|block| self.normal(set.iter().map(|&other| &block[other]))));
        }
        self.steps += (normals.len() * strength * strength * 4) as u64;
        let misses = |field: &Field, normal: &Vector, vector: &Vector| field.dot(&normal[..strength], vector) == 0;
        let mut fewest = 0;
        for block in 0..blocks {
            let depends = |normals: &&[Vector]| {
                (0..blocks)
                    .all(|other| other == block || misses(&self.field, &normals[other], &self.blocks[other][column]))
            };
            let critical = normals.chunks(blocks).filter(depends).map(|normals| normals[block]).collect_vec();
            let missed = |field: &Field, vector: &Vector, most: usize| {
                critical.iter().filter(|normal| misses(field, normal, vector)).take(most.saturating_add(1)).count()
            };
            fewest = missed(&self.field, &self.blocks[block][column], usize::MAX);
            if fewest == 0 {
                break;
            }
            for _ in 0..TRIES {
                let vector = self.random();
                let count = missed(&self.field, &vector, fewest);
                if count <= fewest {
                    fewest = count;
                    self.blocks[block][column] = vector;
                }
            }
            self.steps += ((TRIES * (critical.len() + 4) + normals.len()) * strength) as u64;
        }
        fewest
    }

    /// A vector that is orthogonal to t - 1 others, or zero if those are linearly dependent.
    fn normal<'a>(&self, vectors: impl Iterator<Item = &'a Vector>) -> Vector {
        let field = &self.field;
        let mut left = self.strength;
        // A basis of the space that is orthogonal to the vectors so far. Each vector reduces it by one member.
        let mut basis: [Vector; MOST_STRENGTH] =
            std::array::from_fn(|row| std::array::from_fn(|at| u32::from(at == row)));
        for vector in vectors.map(|vector| &vector[..self.strength]) {
            let Some(pivot) = basis[..left].iter().position(|member| field.dot(member, vector) != 0) else {
                return [0; MOST_STRENGTH];
            };
            left -= 1;
            basis.swap(pivot, left);
            let leaving = basis[left];
            let scale = field.negate(field.dot(&leaving, vector));
            for member in &mut basis[..left] {
                let lean = field.dot(member, vector);
                for (cell, &other) in member[..self.strength].iter_mut().zip(&leaving) {
                    *cell = field.dot(&[scale, lean], &[*cell, other]);
                }
            }
        }
        basis[0]
    }

    fn rows(&self) -> Design {
        let mut cells = vec![0; self.width];
        for block in &self.blocks {
            for row in (0..self.strength).map(|_| 0..self.field.order).multi_cartesian_product().skip(1) {
                cells.extend(block.iter().map(|vector| self.field.dot(&row, vector)));
            }
        }
        Design { width: self.width, cells }
    }
}
