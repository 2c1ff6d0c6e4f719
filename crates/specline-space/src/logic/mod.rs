//! Expressions: the form of formulas that counting and searching use. They are shared, simplified and free of negation.
//!
//! Here every node has a pick, whether or not the case holds it. Lowering adds a test of the gates above each node that
//! a formula mentions. So the pick of a node that is not held never affects a result.

mod comparison;
mod lower;
pub(crate) mod ranges;

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::deeper;
use crate::int::Int;
use crate::layout::{Layout, Pos};
pub(crate) use comparison::Comparison;
pub(crate) use ranges::Ranges;

/// An expression of a [`Logic`]. Equal expressions have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ExprId(u32);

pub(crate) const FALSE: ExprId = ExprId(0);
pub(crate) const TRUE: ExprId = ExprId(1);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expr {
    /// The node's pick is one of `picks`. For speed, `mask` has a bit for each of those picks below 64.
    In {
        pos: Pos,
        picks: Box<Ranges>,
        mask: u64,
    },
    Compare(Comparison),
    /// A conjunction if `all` is set, and otherwise a disjunction.
    Join {
        all: bool,
        parts: SmallVec<[ExprId; 4]>,
    },
}

/// A store of expressions, each with the ascending positions that it reads.
#[derive(Clone, Debug)]
pub(crate) struct Logic {
    pub(crate) layout: Arc<Layout>,
    exprs: IndexMap<Expr, SmallVec<[Pos; 2]>, FxBuildHasher>,
}

impl Logic {
    pub(crate) fn new(layout: Arc<Layout>) -> Logic {
        let mut logic = Logic { layout, exprs: IndexMap::default() };
        for all in [false, true] {
            logic.intern(Expr::Join { all, parts: SmallVec::new() });
        }
        logic
    }

    pub(crate) fn len(&self) -> usize {
        self.exprs.len()
    }

    /// Forgets the expressions made since the store had this length.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.exprs.truncate(len);
    }

    #[inline]
    pub(crate) fn get(&self, id: ExprId) -> &Expr {
        self.exprs.get_index(id.0 as usize).expect("ids come from this store").0
    }

    pub(crate) fn reads(&self, id: ExprId) -> &[Pos] {
        &self.exprs[id.0 as usize]
    }

    /// The expressions that are all true exactly when this one is.
    pub(crate) fn conjuncts<'a>(&'a self, id: &'a ExprId) -> &'a [ExprId] {
        match self.get(*id) {
            Expr::Join { all: true, parts } => parts,
            _ => std::slice::from_ref(id),
        }
    }

    pub(crate) fn is_in(&mut self, pos: Pos, picks: &Ranges) -> ExprId {
        let every = Ranges::span(Int::ZERO, self.layout.last_pick(pos));
        match picks.intersection(&every) {
            picks if picks.is_empty() => FALSE,
            picks if picks == every => TRUE,
            picks => self.intern(Expr::In { pos, mask: ranges::mask(&picks), picks: Box::new(picks) }),
        }
    }

    pub(crate) fn compare(&mut self, comparison: Comparison) -> ExprId {
        if let Some(verdict) = comparison.verdict(&|pos| (Int::ZERO, self.layout.last_pick(pos))) {
            return constant(verdict);
        }
        let mut reads = Vec::new();
        comparison.sum.reads(&mut reads);
        if let Ok(&pos) = reads.iter().all_equal_value()
            && let Some(picks) = comparison.solve(&Int::ZERO, &self.layout.last_pick(pos))
        {
            return self.is_in(pos, &picks);
        }
        self.intern(Expr::Compare(comparison))
    }

    pub(crate) fn all(&mut self, parts: impl IntoIterator<Item = ExprId>) -> ExprId {
        self.join(true, parts)
    }

    pub(crate) fn any(&mut self, parts: impl IntoIterator<Item = ExprId>) -> ExprId {
        self.join(false, parts)
    }

    pub(crate) fn implies(&mut self, premise: ExprId, conclusion: ExprId) -> ExprId {
        let unless = self.not(premise);
        self.any([unless, conclusion])
    }

    pub(crate) fn not(&mut self, id: ExprId) -> ExprId {
        match self.get(id) {
            Expr::In { pos, picks, .. } => self.is_in(*pos, &picks.complement(Int::ZERO, self.layout.last_pick(*pos))),
            Expr::Compare(comparison) => self.intern(Expr::Compare(comparison.opposite())),
            Expr::Join { all, parts } => {
                let all = *all;
                let mut parts = parts.clone();
                deeper(|| {
                    for part in &mut parts {
                        *part = self.not(*part);
                    }
                });
                self.join(!all, parts)
            }
        }
    }

    /// Simplifies an expression, given that the pick at `at` lies in `low..=high`. No `In` may divide that range. A
    /// comparison that the range does not decide stays as it is.
    pub(crate) fn restrict(&mut self, id: ExprId, at: Pos, low: &Int, high: &Int) -> ExprId {
        if self.reads(id).binary_search(&at).is_err() {
            return id;
        }
        match self.get(id) {
            Expr::In { picks, .. } => constant(picks.contains(low)),
            Expr::Compare(comparison) if low == high => {
                self.compare(comparison.given(&|pos| (pos == at).then(|| low.clone())))
            }
            Expr::Compare(comparison) => {
                let span =
                    |pos| if pos == at { (low.clone(), high.clone()) } else { (Int::ZERO, self.layout.last_pick(pos)) };
                comparison.verdict(&span).map_or(id, constant)
            }
            Expr::Join { all, parts } => {
                let all = *all;
                let mut parts = parts.clone();
                for part in &mut parts {
                    *part = deeper(|| self.restrict(*part, at, low, high));
                    if *part == constant(!all) {
                        return *part;
                    }
                }
                self.join(all, parts)
            }
        }
    }

    pub(crate) fn is_true(&self, id: ExprId, pick: &impl Fn(Pos) -> Int) -> bool {
        match self.get(id) {
            Expr::Join { all, parts } => parts.iter().all(|&part| self.part_is_true(part, pick) == *all) == *all,
            _ => self.part_is_true(id, pick),
        }
    }

    #[inline]
    fn part_is_true(&self, id: ExprId, pick: &impl Fn(Pos) -> Int) -> bool {
        match self.get(id) {
            Expr::In { pos, picks, mask } => match pick(*pos) {
                Int::Small(small @ 0..64) => mask >> small & 1 == 1,
                large => picks.contains(&large),
            },
            Expr::Compare(comparison) => comparison.is_true(pick),
            Expr::Join { .. } => deeper(|| self.is_true(id, pick)),
        }
    }

    /// Visits each atom, that is, each `In` and `Compare`. Each join divides its `share` evenly among its parts, and
    /// `visit` gets the atom's share.
    pub(crate) fn atoms<'a>(&'a self, id: ExprId, share: u64, visit: &mut impl FnMut(ExprId, &'a Expr, u64)) {
        match self.get(id) {
            Expr::Join { parts, .. } => {
                deeper(|| {
                    for &part in parts {
                        self.atoms(part, share / parts.len() as u64, visit);
                    }
                });
            }
            atom => visit(id, atom, share),
        }
    }

    fn join(&mut self, all: bool, parts: impl IntoIterator<Item = ExprId>) -> ExprId {
        let mut flat = SmallVec::<[ExprId; 4]>::new();
        for part in parts {
            match self.get(part) {
                _ if part == constant(!all) => return part,
                Expr::Join { all: inner, parts } if *inner == all => flat.extend_from_slice(parts),
                _ => flat.push(part),
            }
        }
        if flat.len() > 1 && !self.merge_picks(all, &mut flat) {
            return constant(!all);
        }
        flat.sort_unstable();
        flat.dedup();
        match flat[..] {
            [only] => only,
            _ => self.intern(Expr::Join { all, parts: flat }),
        }
    }

    /// Merges the `In` parts of a join that test the same node. Returns false if a merged part decides the whole join.
    fn merge_picks(&mut self, all: bool, parts: &mut SmallVec<[ExprId; 4]>) -> bool {
        let mut tests = SmallVec::<[(Pos, ExprId); 8]>::new();
        parts.retain(|part| match self.get(*part) {
            Expr::In { pos, .. } => {
                tests.push((*pos, *part));
                false
            }
            _ => true,
        });
        tests.sort_unstable();
        tests.dedup();
        for same in tests.chunk_by(|a, b| a.0 == b.0) {
            let (pos, mut merged) = same[0];
            if same.len() > 1 {
                let sets = same.iter().filter_map(|(_, test)| match self.get(*test) {
                    Expr::In { picks, .. } => Some(Ranges::clone(picks)),
                    _ => None,
                });
                let picks = if all {
                    sets.tree_reduce(|a, b| a.intersection(&b)).unwrap_or_default()
                } else {
                    Ranges::from_iter(sets.flat_map(|set| set.spans().to_vec()))
                };
                merged = self.is_in(pos, &picks);
            }
            if merged == constant(!all) {
                return false;
            }
            parts.push(merged);
        }
        true
    }

    fn intern(&mut self, expr: Expr) -> ExprId {
        let index = self.exprs.get_index_of(&expr).unwrap_or_else(|| {
            let mut reads = Vec::new();
            match &expr {
                Expr::In { pos, .. } => reads.push(*pos),
                Expr::Compare(comparison) => comparison.sum.reads(&mut reads),
                Expr::Join { parts, .. } => {
                    for &part in parts {
                        reads.extend(self.reads(part));
                    }
                }
            }
            reads.sort_unstable();
            reads.dedup();
            self.exprs.insert_full(expr, SmallVec::from_slice(&reads)).0
        });
        ExprId(index as u32)
    }
}

fn constant(value: bool) -> ExprId {
    if value { TRUE } else { FALSE }
}
