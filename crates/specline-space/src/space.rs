//! [`Space`]: a tree with its conditions. The diagram and the solver behind its answers are each built on first use.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use num_bigint::BigUint;

use crate::diagram::{Compiler, Diagram, PartId};
use crate::int::Int;
use crate::layout::Layout;
use crate::logic::ExprId;
use crate::rules::{OutOfSteps, Rules};
use crate::solve::Solver;
use crate::{Cursor, Formula, NodeId, Point, SpaceError, SparsePoint, Tree, sample};

/// The cases of a tree that meet its guards and some conditions, in one fixed order.
///
/// Without conditions and guards the order is lexicographic in preorder: the last node moves fastest.
#[derive(Debug)]
pub struct Space {
    pub(crate) layout: Arc<Layout>,
    guards: Vec<(NodeId, Formula)>,
    conditions: Vec<Formula>,
    rules: OnceLock<Rules>,
    cases: OnceLock<Result<(Diagram, PartId), SpaceError>>,
    subtree_counts: OnceLock<Vec<Int>>,
    finder: OnceLock<Mutex<Finder>>,
}

/// A solver, and the picks of some case for it to start from.
#[derive(Debug)]
struct Finder {
    solver: Solver,
    start: Result<Option<Vec<Int>>, OutOfSteps>,
}

impl Space {
    /// The cases of the subtree at `root` that meet every condition. No case holds a node outside that subtree.
    pub fn new(tree: Tree, root: NodeId, conditions: Vec<Formula>) -> Space {
        Space {
            layout: Arc::new(Layout::new(tree.nodes, root)),
            guards: tree.guards,
            conditions,
            rules: OnceLock::new(),
            cases: OnceLock::new(),
            subtree_counts: OnceLock::new(),
            finder: OnceLock::new(),
        }
    }

    /// The number of cases.
    pub fn count(&self) -> Result<BigUint, SpaceError> {
        let (diagram, root) = self.cases()?;
        Ok(diagram.count(*root).magnitude())
    }

    /// The number of values of a subtree, ignoring the conditions. A guard that is too costly to count is ignored too.
    /// A node outside the root's subtree has no values.
    pub fn count_under(&self, node: NodeId) -> BigUint {
        let counts = self.subtree_counts.get_or_init(|| {
            let mut compiler = Compiler::new(Rules::new(&self.layout, &self.guards, &[]));
            let originals = self.layout.originals();
            for pos in (0..originals.len()).rev().filter(|&pos| originals[pos] == pos) {
                compiler.whole_or_more(pos);
            }
            let parts: Vec<_> = originals.into_iter().map(|pos| compiler.whole_or_more(pos)).collect();
            parts.into_iter().map(|part| compiler.diagram.count(part).clone()).collect()
        });
        self.layout.pos(node).map_or(BigUint::ZERO, |pos| counts[pos].magnitude())
    }

    /// The case at rank `n`, from 0, or `None` past the end.
    pub fn nth(&self, n: &BigUint) -> Result<Option<Point>, SpaceError> {
        Ok(self.cursor(n)?.map(Cursor::into_point))
    }

    /// A cursor on the case at rank `from`, or `None` past the end.
    pub fn cursor(&self, from: &BigUint) -> Result<Option<Cursor<'_>>, SpaceError> {
        let (diagram, root) = self.cases()?;
        Ok(Cursor::new(diagram, &self.layout, *root, &from.into()))
    }

    /// `n` distinct cases, drawn uniformly at random. If the space has at most `n` cases, it returns them all in order.
    pub fn sample(&self, n: usize, seed: u64) -> Result<Vec<Point>, SpaceError> {
        let (diagram, root) = self.cases()?;
        let count = diagram.count(*root);
        let limit = self.layout.most_cases();
        let n = n.min(count.index());
        if n > limit {
            return Err(SpaceError::TooManyCases { cases: n.into(), limit });
        }
        let ranks = if n == count.index() { (0..n).map(Int::from).collect() } else { sample::ranks(count, n, seed) };
        let cursors = ranks.iter().filter_map(|rank| Cursor::new(diagram, &self.layout, *root, rank));
        Ok(cursors.map(Cursor::into_point).collect())
    }

    /// Any one case that also satisfies `extra`.
    pub fn witness(&self, extra: &Formula) -> Result<Option<Point>, SpaceError> {
        let found = self.find(extra, true)?;
        Ok(found.map(|picks| self.layout.point(&picks)))
    }

    /// Whether this condition rules anything out: whether the tree and its guards allow a value for which it is false.
    pub fn can_be_false(&self, condition: usize) -> Result<bool, SpaceError> {
        match self.find(&!self.conditions[condition].clone(), false) {
            Ok(found) => Ok(found.is_some()),
            Err(SpaceError::TooCostly { nodes, .. }) => {
                Err(SpaceError::TooCostly { conditions: vec![condition], nodes })
            }
            Err(other) => Err(other),
        }
    }

    /// For a space with no case, a minimal set of conditions that causes this. The set is empty if the tree itself has
    /// no case, and also if the space has a case.
    pub fn blame(&self) -> Result<Vec<usize>, SpaceError> {
        if self.find(&Formula::Const(true), true)?.is_some() {
            return Ok(Vec::new());
        }
        let by_counting = |conditions: &[usize], _| {
            let mut rules = self.rules().clone();
            rules.conditions = conditions.iter().map(|&index| rules.conditions[index]).collect();
            Compiler::new(rules).cases().map(|(diagram, root)| !diagram.count(root).is_zero())
        };
        self.with_finder(|finder| finder.solver.blame(&[], by_counting))
            .map_err(|out_of_steps| self.rules().error(&out_of_steps))
    }

    /// A point whose picks are all 0. It need not be a case.
    pub fn blank(&self) -> Point {
        self.layout.blank()
    }

    /// A case of a suite, with a pick for every node.
    pub fn unpack(&self, case: &SparsePoint) -> Point {
        let mut point = self.blank();
        case.unpack(&mut point, None);
        point
    }

    /// Whether the picks above the node lead to it.
    pub fn holds(&self, point: &Point, node: NodeId) -> bool {
        let layout = &self.layout;
        layout.pos(node).is_some_and(|pos| layout.holds(pos, |above| point.pick(layout.id(above))))
    }

    /// If the point is a case, returns it in normal form: zero for nodes that it does not hold, and the slots of each
    /// set sorted.
    pub fn admit(&self, point: Point) -> Option<Point> {
        self.case_picks(&point).map(|picks| self.layout.point(&picks))
    }

    /// The point's picks in preorder and in normal form, if it is a case.
    pub(crate) fn case_picks(&self, point: &Point) -> Option<Vec<Int>> {
        let mut picks = self.layout.picks(point)?;
        (self.layout.normalise(&mut picks) && self.rules().allow(&picks)).then_some(picks)
    }

    pub(crate) fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::new(&self.layout, &self.guards, &self.conditions))
    }

    fn cases(&self) -> Result<&(Diagram, PartId), SpaceError> {
        let compile =
            || Compiler::new(self.rules().clone()).cases().map_err(|out_of_steps| self.rules().error(&out_of_steps));
        self.cases.get_or_init(compile).as_ref().map_err(SpaceError::clone)
    }

    fn with_finder<T>(&self, work: impl FnOnce(&mut Finder) -> T) -> T {
        let finder = self.finder.get_or_init(|| {
            let mut solver = Solver::new(self.rules().clone());
            let start = solver.solve(&[], false).map(|found| found.then(|| solver.search.picks.clone()));
            Mutex::new(Finder { solver, start })
        });
        work(&mut finder.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The picks of a case that satisfies `extra`, and also the conditions if `conditional` is set.
    ///
    /// It tries three ways, cheapest first: the shared solver, a new solver that has `extra` as a condition, and a
    /// diagram.
    fn find(&self, extra: &Formula, conditional: bool) -> Result<Option<Vec<Int>>, SpaceError> {
        let quick = self.with_finder(|finder| {
            let known = finder.solver.rules.logic.len();
            let demand = finder.solver.rules.logic.lower(extra, 0);
            let answer = finder.find(demand, conditional);
            finder.solver.rules.logic.truncate(known);
            answer
        });
        if let Some(answer) = quick {
            return Ok(answer);
        }
        let mut rules = self.rules().clone();
        if !conditional {
            rules.conditions.clear();
        }
        rules.add_condition(extra);
        let mut solver = Solver::new(rules.clone());
        if let Ok(found) = solver.solve(&[], false) {
            return Ok(found.then(|| solver.finish().to_vec()));
        }
        let (diagram, root) = Compiler::new(rules).cases().map_err(|out_of_steps| self.rules().error(&out_of_steps))?;
        Ok(Cursor::new(&diagram, &self.layout, root, &Int::ZERO).and_then(|first| self.layout.picks(first.point())))
    }
}

impl Finder {
    /// Returns `Some(answer)` if the shared solver can decide. It cannot if the search runs out of steps, or if sorting
    /// a plain set afterwards makes the demand false.
    fn find(&mut self, demand: ExprId, conditional: bool) -> Option<Option<Vec<Int>>> {
        let solver = &mut self.solver;
        let found = match &self.start {
            _ if !conditional => {
                solver.search.picks.fill(Int::ZERO);
                solver.solve_under(&[], &[demand])
            }
            Ok(Some(start)) => {
                solver.search.picks.clone_from(start);
                solver.solve(&[demand], true)
            }
            Ok(None) => Ok(false),
            Err(_) => return None,
        };
        if !found.ok()? {
            return Some(None);
        }
        let picks = solver.finish().to_vec();
        solver.rules.logic.is_true(demand, &|pos| picks[pos].clone()).then_some(Some(picks))
    }
}
