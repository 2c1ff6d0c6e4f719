//! Resolved expressions (terms) and conditions (guards), and how they are evaluated in a state.

use std::sync::Arc;

use specline_asn1::TypeId;
use specline_case::notation::expression::Relation;
use specline_source::Span;

use crate::code::{ABSENT, Code, Codes, Function, UNKNOWN, is_value, missing_result};

/// What a term can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    /// A slot of the state.
    Slot(usize),
    /// A parameter of the trigger.
    Sent(usize),
}

impl Variable {
    /// The slot, unless it is a parameter.
    #[inline]
    pub fn slot(self) -> Option<usize> {
        if let Self::Slot(slot) = self { Some(slot) } else { None }
    }
}

/// A resolved expression.
#[derive(Clone, Debug)]
pub enum RuleTerm {
    /// A fixed value.
    Constant(Code),
    /// The value of a slot of the state.
    Slot(usize),
    /// The value of a parameter of the trigger.
    Sent(usize),
    /// The sum, difference or product of two terms.
    Arithmetic(Operator, Box<[RuleTerm; 2]>),
    /// A function of two terms.
    Call(Arc<Function>, Box<[RuleTerm; 2]>),
}

/// An arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
}

/// A resolved condition. Only its atoms can be negated.
#[derive(Clone, Debug)]
pub enum Guard {
    /// True if all of these are.
    All(Vec<Guard>),
    /// True if any of these is.
    Any(Vec<Guard>),
    /// A single comparison.
    Atom(Box<Atom>),
}

/// A comparison, or a test of presence.
#[derive(Clone, Debug)]
pub struct Atom {
    /// The left side.
    pub left: RuleTerm,
    /// How the two sides are compared. With `None`, the atom tests whether `left` is present.
    pub relation: Option<Relation>,
    /// The right side.
    pub right: RuleTerm,
    /// Whether the result is inverted.
    pub is_negated: bool,
    /// The type of both sides.
    pub ty: TypeId,
    /// Where it is written.
    pub span: Span,
}

/// A value of Kleene's three-valued logic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    /// It is not true.
    False,
    /// It depends on something that the rules leave unspecified.
    Open,
    /// It is true.
    True,
}

impl From<bool> for Truth {
    #[inline]
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

/// Evaluates terms and guards in one state, for one trigger.
#[derive(Clone, Copy)]
pub struct Evaluator<'s> {
    pub(crate) codes: &'s Codes,
    /// The value of each slot.
    pub state: &'s [Code],
    /// The value of each parameter of the trigger.
    pub(crate) sent: &'s [Code],
}

impl Evaluator<'_> {
    /// The value of a term.
    #[inline]
    pub fn value(self, term: &RuleTerm) -> Code {
        match *term {
            RuleTerm::Constant(code) => code,
            RuleTerm::Slot(slot) => self.state[slot],
            RuleTerm::Sent(parameter) => self.sent[parameter],
            _ => self.computed(term),
        }
    }

    fn computed(self, term: &RuleTerm) -> Code {
        match term {
            RuleTerm::Arithmetic(operator, operands) => match (self.value(&operands[0]), self.value(&operands[1])) {
                (a, b) if is_value(a) && is_value(b) => match operator {
                    Operator::Add => a.checked_add(b),
                    Operator::Subtract => a.checked_sub(b),
                    Operator::Multiply => a.checked_mul(b),
                }
                .filter(|&result| is_value(result))
                .unwrap_or(UNKNOWN),
                (a, b) => missing_result(a, b),
            },
            RuleTerm::Call(function, operands) => {
                self.codes.call(function, self.value(&operands[0]), self.value(&operands[1]))
            }
            plain => self.value(plain),
        }
    }

    /// Whether a guard is true.
    #[inline]
    pub fn truth(self, guard: &Guard) -> Truth {
        match guard {
            Guard::Atom(atom) => self.atom(atom),
            Guard::All(parts) => self.joined(parts, Truth::False),
            Guard::Any(parts) => self.joined(parts, Truth::True),
        }
    }

    /// Evaluates `All` or `Any`. One part with the value `decisive` settles the result: false for `All`, true for
    /// `Any`.
    fn joined(self, parts: &[Guard], decisive: Truth) -> Truth {
        let mut whole = Truth::from(decisive == Truth::False);
        for part in parts {
            match self.truth(part) {
                truth if truth == decisive => return truth,
                Truth::Open => whole = Truth::Open,
                _ => {}
            }
        }
        whole
    }

    /// Whether an atom is true. As in a plan, a comparison with something absent is not true, and neither is its
    /// negation.
    #[inline]
    pub fn atom(self, atom: &Atom) -> Truth {
        let a = self.value(&atom.left);
        let b = self.value(&atom.right);
        let holds = match atom.relation {
            Some(relation) if is_value(a) && is_value(b) => relation_holds(relation, a, b),
            Some(_) if missing_result(a, b) == ABSENT => return Truth::False,
            None if a != UNKNOWN => a != ABSENT,
            _ => return Truth::Open,
        };
        Truth::from(holds != atom.is_negated)
    }
}

/// Whether `a` has this relation to `b`.
#[inline]
pub fn relation_holds(relation: Relation, a: Code, b: Code) -> bool {
    match relation {
        Relation::Eq => a == b,
        Relation::Ne => a != b,
        Relation::Lt => a < b,
        Relation::Le => a <= b,
        Relation::Gt => a > b,
        Relation::Ge => a >= b,
    }
}

impl RuleTerm {
    /// The term `a operator b`.
    pub fn arithmetic(operator: Operator, a: Self, b: Self) -> Self {
        Self::Arithmetic(operator, Box::new([a, b]))
    }

    /// The slot or parameter that the term is, if it is nothing more.
    pub fn variable(&self) -> Option<Variable> {
        match *self {
            Self::Slot(slot) => Some(Variable::Slot(slot)),
            Self::Sent(parameter) => Some(Variable::Sent(parameter)),
            _ => None,
        }
    }

    pub(crate) fn operands(&self) -> &[Self] {
        match self {
            Self::Arithmetic(_, operands) | Self::Call(_, operands) => &operands[..],
            _ => &[],
        }
    }

    /// The term itself, and every term inside it.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.operands().iter().flat_map(Self::all)).collect()
    }

    /// The slots and parameters that it reads.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.all().into_iter().filter_map(Self::variable)
    }
}

impl Guard {
    /// The guard that is always true.
    pub const ALWAYS: Self = Self::All(vec![]);
    /// The guard that is never true.
    pub const NEVER: Self = Self::Any(vec![]);

    /// Joins `parts` with AND if `is_all`, and otherwise with OR. Nested joins of the same kind are flattened.
    pub fn join(is_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match (part, is_all) {
            (Self::All(inner), true) | (Self::Any(inner), false) => inner,
            (other, _) => vec![other],
        });
        let join = if is_all { Self::All } else { Self::Any };
        <[Self; 1]>::try_from(flat.collect::<Vec<_>>()).map_or_else(join, |[only]| only)
    }

    /// The opposite guard, by De Morgan's laws.
    pub fn negated(self) -> Self {
        match self {
            Self::All(parts) => Self::Any(parts.into_iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.into_iter().map(Self::negated).collect()),
            Self::Atom(atom) => Self::Atom(Box::new(Atom { is_negated: !atom.is_negated, ..*atom })),
        }
    }

    /// The parts that must all hold.
    pub fn conjuncts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// Its atoms, in the order written.
    pub fn atoms(&self) -> Vec<&Atom> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::atoms).collect(),
            Self::Atom(atom) => vec![atom],
        }
    }

    /// The slots and parameters that it reads.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.atoms().into_iter().flat_map(|atom| atom.left.variables().chain(atom.right.variables()))
    }

    /// A copy in which `other` replaces one atom. `rank` is that atom's index in [`Guard::atoms`].
    pub fn with_atom(&self, rank: usize, other: &Self) -> Self {
        fn copy(guard: &Guard, rank: &mut usize, other: &Guard) -> Guard {
            match guard {
                Guard::All(parts) => Guard::All(parts.iter().map(|part| copy(part, rank, other)).collect()),
                Guard::Any(parts) => Guard::Any(parts.iter().map(|part| copy(part, rank, other)).collect()),
                Guard::Atom(_) => {
                    let is_replaced = *rank == 0;
                    *rank = rank.wrapping_sub(1);
                    if is_replaced { other.clone() } else { guard.clone() }
                }
            }
        }
        copy(self, &mut { rank }, other)
    }

    /// The text from its first atom to its last. If they are far apart, as when one is in a `DEFINE`, only the first
    /// atom.
    pub fn span(&self) -> Option<Span> {
        let atoms = self.atoms();
        let first = &atoms.first()?.span;
        let last = &atoms.last()?.span;
        let is_one_stretch = Arc::ptr_eq(first.file(), last.file())
            && first.range().start <= last.range().start
            && last.line() - first.line() < atoms.len();
        Some(if is_one_stretch { first.to(last) } else { first.clone() })
    }
}
