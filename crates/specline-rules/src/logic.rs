//! Terms and guards, and their values in a state.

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

#[derive(Clone, Debug)]
pub enum Term {
    Constant(Code),
    Slot(usize),
    Sent(usize),
    Arithmetic(Operator, Box<[Term; 2]>),
    Call(Arc<Function>, Box<[Term; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
}

/// A condition, with its negations moved in to the atoms.
#[derive(Clone, Debug)]
pub enum Guard {
    All(Vec<Guard>),
    Any(Vec<Guard>),
    Atom(Box<Atom>),
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub left: Term,
    /// None asks whether `left` is present.
    pub relation: Option<Relation>,
    pub right: Term,
    pub is_negated: bool,
    /// The type of both sides.
    pub ty: TypeId,
    pub span: Span,
}

/// Kleene's three values, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    False,
    /// It depends on something that the rules leave open.
    Open,
    True,
}

impl From<bool> for Truth {
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

/// What terms are read in.
#[derive(Clone, Copy)]
pub struct Evaluator<'s> {
    pub codes: &'s Codes,
    pub state: &'s [Code],
    pub sent: &'s [Code],
}

impl Evaluator<'_> {
    #[inline]
    pub fn value(self, term: &Term) -> Code {
        match *term {
            Term::Constant(code) => code,
            Term::Slot(slot) => self.state[slot],
            Term::Sent(parameter) => self.sent[parameter],
            _ => self.computed(term),
        }
    }

    fn computed(self, term: &Term) -> Code {
        match term {
            Term::Arithmetic(operator, operands) => match (self.value(&operands[0]), self.value(&operands[1])) {
                (a, b) if is_value(a) && is_value(b) => match operator {
                    Operator::Add => a.checked_add(b),
                    Operator::Subtract => a.checked_sub(b),
                    Operator::Multiply => a.checked_mul(b),
                }
                .filter(|&result| is_value(result))
                .unwrap_or(UNKNOWN),
                (a, b) => missing_result(a, b),
            },
            Term::Call(function, operands) => {
                self.codes.call(function, self.value(&operands[0]), self.value(&operands[1]))
            }
            plain => self.value(plain),
        }
    }

    #[inline]
    pub fn truth(self, guard: &Guard) -> Truth {
        match guard {
            Guard::Atom(atom) => self.atom(atom),
            Guard::All(parts) => self.joined(parts, Truth::False),
            Guard::Any(parts) => self.joined(parts, Truth::True),
        }
    }

    /// `decisive` is the value that settles the whole as soon as one part has it.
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

    /// As in a plan, a comparison with something absent is not true, and neither is its negation.
    #[inline]
    pub fn atom(self, atom: &Atom) -> Truth {
        let (a, b) = (self.value(&atom.left), self.value(&atom.right));
        let holds = match atom.relation {
            Some(relation) if is_value(a) && is_value(b) => relation_holds(relation, a, b),
            Some(_) if missing_result(a, b) == ABSENT => return Truth::False,
            None if a != UNKNOWN => a != ABSENT,
            _ => return Truth::Open,
        };
        Truth::from(holds != atom.is_negated)
    }
}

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

impl Term {
    pub fn arithmetic(operator: Operator, a: Self, b: Self) -> Self {
        Self::Arithmetic(operator, Box::new([a, b]))
    }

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

    /// Itself and all the terms in it.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.operands().iter().flat_map(Self::all)).collect()
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.all().into_iter().filter_map(Self::variable)
    }
}

impl Guard {
    pub const ALWAYS: Self = Self::All(vec![]);
    pub const NEVER: Self = Self::Any(vec![]);

    /// All of `parts`, or if `is_all` is false any of them, without needless nesting.
    pub fn join(is_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match (part, is_all) {
            (Self::All(inner), true) | (Self::Any(inner), false) => inner,
            (other, _) => vec![other],
        });
        let join = if is_all { Self::All } else { Self::Any };
        <[Self; 1]>::try_from(flat.collect::<Vec<_>>()).map_or_else(join, |[only]| only)
    }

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

    pub fn atoms(&self) -> Vec<&Atom> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::atoms).collect(),
            Self::Atom(atom) => vec![atom],
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.atoms().into_iter().flat_map(|atom| atom.left.variables().chain(atom.right.variables()))
    }

    /// The same, with `other` in the place of the atom of this rank in [`Guard::atoms`].
    pub fn with_atom(&self, rank: usize, other: &Self) -> Self {
        fn copy(guard: &Guard, rank: &mut usize, other: &Guard) -> Guard {
            match guard {
                Guard::All(parts) => Guard::All(parts.iter().map(|part| copy(part, rank, other)).collect()),
                Guard::Any(parts) => Guard::Any(parts.iter().map(|part| copy(part, rank, other)).collect()),
                Guard::Atom(_) => {
                    if std::mem::replace(rank, rank.wrapping_sub(1)) == 0 { other } else { guard }.clone()
                }
            }
        }
        copy(self, &mut { rank }, other)
    }

    /// The place of its atoms, or of the first where they are in different places.
    pub fn span(&self) -> Option<Span> {
        let atoms = self.atoms();
        let (first, last) = (&atoms.first()?.span, &atoms.last()?.span);
        let is_one_stretch = Arc::ptr_eq(first.file(), last.file())
            && first.range().start <= last.range().start
            && last.line() - first.line() < atoms.len();
        Some(if is_one_stretch { first.to(last) } else { first.clone() })
    }
}
