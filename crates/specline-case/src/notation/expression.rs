//! Conditions and expressions as they are written, in plans and in rules.

pub use specline_numbers::Relation;
use specline_source::parse::Parsed;
use specline_source::{Input, Phrase, Span};

use super::condition as grammar;
use crate::notation::Selector;

/// Something that is true or false.
#[derive(Clone, Debug)]
pub enum Condition {
    /// `a OR b`, and `IF a THEN b`
    Or(Vec<Condition>),
    /// `a AND b`
    And(Vec<Condition>),
    /// `NOT a`
    Not(Box<Condition>),
    /// `selector PRESENT`
    Present(Selector),
    /// `a IN (set)`
    In(Expression, Phrase),
    /// `a < b`
    Compare(Expression, Relation, Expression),
    /// In rules, a name on its own, which is used as a truth value.
    Flag(Selector),
}

/// Something that has a value.
#[derive(Clone, Debug)]
pub enum Expression {
    /// A selector or a value. Only the model can tell which, so both readings are kept.
    Atom(Phrase, Option<Selector>),
    /// A sum. An operand is added if its flag is true, and otherwise subtracted.
    Sum(Vec<(bool, Expression)>, Span),
    /// `a * b`
    Product(Vec<Expression>, Span),
    /// In rules, `SIZE list`, `MIN list` or `MAX list`.
    Measure(Measure, Selector, Span),
}

/// What a rule can ask of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// `SIZE`, also of a string.
    Size,
    /// `MIN`
    Least,
    /// `MAX`
    Greatest,
}

impl Expression {
    /// Its place.
    pub fn span(&self) -> Span {
        match self {
            Self::Atom(phrase, _) => phrase.span(),
            Self::Sum(_, span) | Self::Product(_, span) | Self::Measure(.., span) => span.clone(),
        }
    }
}

/// Reads the condition of a plan's `WHERE` or `INCLUDE`.
pub fn condition(input: Input<'_>) -> Parsed<'_, Condition> {
    grammar::condition::<false>(input)
}

/// Reads a condition of a rule.
pub fn rule_condition(input: Input<'_>) -> Parsed<'_, Condition> {
    grammar::condition::<true>(input)
}

/// Reads an expression of a rule.
pub fn rule_expression(input: Input<'_>) -> Parsed<'_, Expression> {
    grammar::sum::<true>(input)
}
