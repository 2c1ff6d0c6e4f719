//! Translates formulas, and the order of a set's slots, into expressions.

use super::comparison::{Sum, Test};
use super::{Comparison, ExprId, FALSE, Logic, Ranges, constant};
use crate::int::Int;
use crate::layout::{Gate, Pos};
use crate::{Formula, Numbers, Relation, Term, deeper};

impl Logic {
    /// The expression for a formula, in cases that are known to hold the node at `top`.
    pub(crate) fn lower(&mut self, formula: &Formula, top: Pos) -> ExprId {
        deeper(|| match formula {
            Formula::Const(value) => constant(*value),
            Formula::Held(node) => self.layout.pos(*node).map_or(FALSE, |pos| self.held(pos, top)),
            Formula::Picks(node, ranges) => self.layout.pos(*node).map_or(FALSE, |pos| {
                let spans = ranges.iter().map(|range| (Int::from(*range.start()), Int::from(*range.end())));
                self.holds_pick(pos, &Ranges::from_iter(spans), top)
            }),
            Formula::Compare(left, relation, right) => self.lower_comparison(left, *relation, right, top),
            Formula::Not(inner) => {
                let inner = self.lower(inner, top);
                self.not(inner)
            }
            Formula::And(parts) | Formula::Or(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.lower(part, top)).collect();
                self.join(matches!(formula, Formula::And(_)), parts)
            }
        })
    }

    /// The expression that the node at `pos` is held, given that the node at `top` is.
    pub(crate) fn held(&mut self, pos: Pos, top: Pos) -> ExprId {
        let gates: Vec<_> = self.layout.gates(pos).take_while(|gate| gate.pos >= top).collect();
        let open: Vec<_> = gates.into_iter().rev().map(|gate| self.is_open(gate)).collect();
        self.all(open)
    }

    /// Like [`Self::held`], and the node also has one of these picks.
    pub(crate) fn holds_pick(&mut self, pos: Pos, picks: &Ranges, top: Pos) -> ExprId {
        let parts = [self.held(pos, top), self.is_in(pos, picks)];
        self.all(parts)
    }

    /// The expression that the held slots of a set are in ascending order.
    pub(crate) fn ascending(&mut self, set: Pos) -> ExprId {
        let slots: Vec<Pos> = self.layout.children(set).collect();
        let steps = slots.windows(2).map(|pair| {
            let held = self.held(pair[1], set);
            let less = self.precedes(pair[0], pair[1]);
            self.implies(held, less)
        });
        let steps: Vec<_> = steps.collect();
        self.all(steps)
    }

    /// The expression that the subtree at `first` sorts before its copy at `second`.
    fn precedes(&mut self, first: Pos, second: Pos) -> ExprId {
        let mut rest = FALSE;
        // Up to the first difference, both subtrees hold the same nodes. So a node that only one holds need not be
        // compared.
        for offset in (0..self.layout.end(first) - first).rev() {
            let (ours, theirs) = (first + offset, second + offset);
            if *self.layout.size(ours) <= Int::ONE {
                continue;
            }
            let numbers = Numbers::identity(self.layout.size(ours));
            let sum = Sum::read(ours, numbers.clone()).minus(Sum::read(theirs, numbers));
            let held = [self.held(ours, first), self.held(theirs, second)];
            let held = self.all(held);
            let less = self.compare(Comparison { sum: sum.clone(), test: Test::Negative });
            let same = self.compare(Comparison { sum, test: Test::Zero });
            let wins = self.all([held, less]);
            let draws = self.implies(held, same);
            let later = self.all([draws, rest]);
            rest = self.any([wins, later]);
        }
        rest
    }

    fn is_open(&mut self, gate: Gate) -> ExprId {
        self.is_in(gate.pos, &Ranges::span(gate.low.into(), gate.high.into()))
    }

    fn lower_comparison(&mut self, left: &Term, relation: Relation, right: &Term, top: Pos) -> ExprId {
        let mut parts = Vec::new();
        let left = self.lower_term(left, top, &mut parts);
        let right = self.lower_term(right, top, &mut parts);
        let (sum, test) = match relation {
            Relation::Eq => (left.minus(right), Test::Zero),
            Relation::Ne => (left.minus(right), Test::NotZero),
            Relation::Lt => (left.minus(right), Test::Negative),
            Relation::Ge => (left.minus(right), Test::NotNegative),
            Relation::Gt => (right.minus(left), Test::Negative),
            Relation::Le => (right.minus(left), Test::NotNegative),
        };
        parts.push(self.compare(Comparison { sum, test }));
        self.all(parts)
    }

    /// The sum for a term. The expressions that its leaves are held are appended to `held`.
    fn lower_term(&mut self, term: &Term, top: Pos, held: &mut Vec<ExprId>) -> Sum {
        match term {
            Term::Const(value) => Sum::constant(value.clone().into()),
            Term::Read(node, numbers) => {
                let pos = self.layout.pos(*node);
                held.push(pos.map_or(FALSE, |pos| self.held(pos, top)));
                match pos {
                    Some(pos) if *self.layout.size(pos) > Int::ONE => Sum::read(pos, numbers.clone()),
                    _ => Sum::constant(numbers.worth(&Int::ZERO)),
                }
            }
            Term::Add(left, right) | Term::Sub(left, right) | Term::Mul(left, right) => {
                let (left, right) = deeper(|| (self.lower_term(left, top, held), self.lower_term(right, top, held)));
                match term {
                    Term::Add(..) => left.plus(right, &Int::ONE),
                    Term::Sub(..) => left.minus(right),
                    _ => left.times(right),
                }
            }
        }
    }
}
