//! Arithmetic over picks in a normal form, so that `1 + b + c = 9` and `b + c = 8` are the same thing.

use super::Ranges;
use crate::int::Int;
use crate::layout::Pos;
use crate::{Numbers, deeper};

/// How many ranges are tried in solving a non-linear comparison by bisection. After that it is left unsolved.
const MOST_BISECTIONS: usize = 1024;

/// A constant plus multiples of atoms. The atoms are sorted and distinct.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Sum {
    constant: Int,
    terms: Vec<(Atom, Int)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Atom {
    Read(Pos, Numbers),
    Product(Box<[Sum; 2]>),
}

/// The test that a comparison applies to its sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Zero,
    NotZero,
    Negative,
    NotNegative,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Comparison {
    pub(crate) sum: Sum,
    pub(crate) test: Test,
}

impl Sum {
    pub(crate) fn constant(constant: Int) -> Sum {
        Sum { constant, terms: Vec::new() }
    }

    pub(crate) fn read(pos: Pos, numbers: Numbers) -> Sum {
        Sum { constant: Int::ZERO, terms: vec![(Atom::Read(pos, numbers), Int::ONE)] }
    }

    pub(crate) fn minus(self, other: Sum) -> Sum {
        self.plus(other, &Int::Small(-1))
    }

    /// Adds `times` copies of `other`.
    pub(crate) fn plus(mut self, other: Sum, times: &Int) -> Sum {
        self.constant = &self.constant + &(&other.constant * times);
        for (atom, factor) in other.terms {
            self.add_term(atom, &factor * times);
        }
        self
    }

    pub(crate) fn times(self, other: Sum) -> Sum {
        let zero = Sum::constant(Int::ZERO);
        match (self.terms.is_empty(), other.terms.is_empty()) {
            (true, _) => zero.plus(other, &self.constant),
            (_, true) => zero.plus(self, &other.constant),
            _ => Sum { terms: vec![(Atom::Product(Box::new([self, other])), Int::ONE)], ..zero },
        }
    }

    /// Appends every position that is read.
    pub(crate) fn reads(&self, found: &mut Vec<Pos>) {
        for (atom, _) in &self.terms {
            match atom {
                Atom::Read(pos, _) => found.push(*pos),
                Atom::Product(sides) => {
                    for side in sides.iter() {
                        deeper(|| side.reads(found));
                    }
                }
            }
        }
    }

    fn add_term(&mut self, atom: Atom, factor: Int) {
        match self.terms.binary_search_by(|(other, _)| other.cmp(&atom)) {
            Ok(place) => {
                self.terms[place].1 = &self.terms[place].1 + &factor;
                self.terms.retain(|(_, factor)| !factor.is_zero());
            }
            Err(_) if factor.is_zero() => {}
            Err(place) => self.terms.insert(place, (atom, factor)),
        }
    }

    /// The sum with the `known` picks substituted.
    fn given(&self, known: &impl Fn(Pos) -> Option<Int>) -> Sum {
        let mut sum = Sum::constant(self.constant.clone());
        for (atom, factor) in &self.terms {
            match atom {
                Atom::Read(pos, numbers) => match known(*pos) {
                    Some(pick) => sum.constant = &sum.constant + &(factor * &numbers.worth(&pick)),
                    None => sum.add_term(atom.clone(), factor.clone()),
                },
                Atom::Product(sides) => {
                    sum = sum.plus(deeper(|| sides[0].given(known).times(sides[1].given(known))), factor);
                }
            }
        }
        sum
    }

    fn value(&self, pick: &impl Fn(Pos) -> Int) -> Int {
        self.terms.iter().fold(self.constant.clone(), |total, (atom, factor)| {
            let value = match atom {
                Atom::Read(pos, numbers) => numbers.worth(&pick(*pos)),
                Atom::Product(sides) => deeper(|| &sides[0].value(pick) * &sides[1].value(pick)),
            };
            &total + &(factor * &value)
        })
    }

    /// Bounds on the sum's value, given the least and greatest pick of each node.
    fn bounds(&self, span: &impl Fn(Pos) -> (Int, Int)) -> (Int, Int) {
        let mut least = self.constant.clone();
        let mut most = self.constant.clone();
        for (atom, factor) in &self.terms {
            let (low, high) = match atom {
                Atom::Read(pos, numbers) => {
                    let (low, high) = span(*pos);
                    numbers.bounds(&low, &high)
                }
                Atom::Product(sides) => {
                    let ((a, b), (c, d)) = deeper(|| (sides[0].bounds(span), sides[1].bounds(span)));
                    let mut corners = [&a * &c, &a * &d, &b * &c, &b * &d];
                    corners.sort_unstable();
                    let [low, _, _, high] = corners;
                    (low, high)
                }
            };
            let (low, high) = if factor.is_negative() { (high, low) } else { (low, high) };
            least = &least + &(factor * &low);
            most = &most + &(factor * &high);
        }
        (least, most)
    }
}

impl Test {
    fn opposite(self) -> Test {
        match self {
            Test::Zero => Test::NotZero,
            Test::NotZero => Test::Zero,
            Test::Negative => Test::NotNegative,
            Test::NotNegative => Test::Negative,
        }
    }

    fn passes(self, value: &Int) -> bool {
        match self {
            Test::Zero => value.is_zero(),
            Test::NotZero => !value.is_zero(),
            Test::Negative => value.is_negative(),
            Test::NotNegative => !value.is_negative(),
        }
    }

    /// Appends the picks in `low..=high` for which `base + slope * pick` passes the test.
    fn solve_line(self, base: &Int, slope: &Int, low: &Int, high: &Int, found: &mut Ranges) {
        // The sign is constant on each side of the root. So it is enough to test below, at and above the root.
        let root = match slope {
            _ if slope.is_zero() => low.clone(),
            _ if slope.is_negative() => base.div_rem(&-slope).0,
            _ => (-base).div_rem(slope).0,
        };
        let root = root.clamp(low.clone(), high.clone());
        for (from, to) in [(low.clone(), root.previous()), (root.clone(), root.clone()), (root.next(), high.clone())] {
            if self.passes(&(base + &(slope * &from))) {
                found.push(from, to);
            }
        }
    }
}

impl Comparison {
    pub(crate) fn opposite(&self) -> Comparison {
        Comparison { sum: self.sum.clone(), test: self.test.opposite() }
    }

    /// The comparison with the `known` picks substituted.
    pub(crate) fn given(&self, known: &impl Fn(Pos) -> Option<Int>) -> Comparison {
        Comparison { sum: self.sum.given(known), test: self.test }
    }

    pub(crate) fn is_true(&self, pick: &impl Fn(Pos) -> Int) -> bool {
        self.test.passes(&self.sum.value(pick))
    }

    /// The comparison's result, if the least and greatest pick of each node are enough to decide it.
    pub(crate) fn verdict(&self, span: &impl Fn(Pos) -> (Int, Int)) -> Option<bool> {
        let (least, most) = self.sum.bounds(span);
        let settled = match self.test {
            Test::Zero | Test::NotZero => least == most || least > Int::ZERO || most.is_negative(),
            Test::Negative | Test::NotNegative => least.is_negative() == most.is_negative(),
        };
        settled.then(|| self.test.passes(&least))
    }

    /// For a comparison that reads only one node, the picks in `low..=high` that make it true. `None` if they are too
    /// costly to find.
    pub(crate) fn solve(&self, low: &Int, high: &Int) -> Option<Ranges> {
        let mut found = Ranges::default();
        if let [(Atom::Read(_, numbers), factor)] = &self.sum.terms[..] {
            for piece in numbers.pieces(low, high) {
                let base = &self.sum.constant + &(factor * &piece.base);
                let slope = factor * &piece.step;
                self.test.solve_line(&base, &slope, low.max(&piece.low), high.min(&piece.high), &mut found);
            }
            return Some(found);
        }
        let mut waiting = vec![(low.clone(), high.clone())];
        for _ in 0..MOST_BISECTIONS {
            let Some((low, high)) = waiting.pop() else { return Some(found) };
            match self.verdict(&|_| (low.clone(), high.clone())) {
                Some(true) => found.push(low, high),
                Some(false) => {}
                None => {
                    let middle = low.midpoint(&high);
                    waiting.extend([(middle.next(), high), (low, middle)]);
                }
            }
        }
        None
    }
}
