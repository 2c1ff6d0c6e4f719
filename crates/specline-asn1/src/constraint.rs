//! Resolved constraints, and the sets of integers and sizes that they permit.

use std::ops::Bound;

use regex_lite::Regex;
use specline_source::{Diagnostic, Span};

use crate::{ContentsRule, End, Integers, Name, Schema, TypeId, Value};

/// A constraint, and where it is written.
#[derive(Debug)]
pub struct Constraint {
    /// Its text.
    pub span: Span,
    /// What it permits.
    pub rule: ConstraintRule,
}

impl Constraint {
    /// Its text on one line. The labels of an INTEGER in a MIB are a constraint too, which is written in numbers.
    pub fn text(&self) -> String {
        let labelled =
            |rule: &ConstraintRule| if let ConstraintRule::Value(own) = rule { number(own).cloned() } else { None };
        match &self.rule {
            ConstraintRule::Union(rules) if self.span.text().starts_with(char::is_uppercase) => {
                format!("({})", Integers::of(rules.iter().filter_map(labelled)))
            }
            _ => self.span.text().split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }
}

/// A set of values (X.680 clauses 50 and 51).
#[derive(Clone, Debug)]
pub enum ConstraintRule {
    /// Every value.
    All,
    /// `a | b`
    Union(Vec<ConstraintRule>),
    /// `a ^ b`
    Intersection(Vec<ConstraintRule>),
    /// `a EXCEPT b`
    Except(Box<ConstraintRule>, Box<ConstraintRule>),
    /// `root, ..., additions`
    Extensible(Box<ConstraintRule>, Box<ConstraintRule>),
    /// One value.
    Value(Value),
    /// A range of numbers, or of characters under `FROM`.
    Range(Bound<Value>, Bound<Value>),
    /// `SIZE`
    Size(Box<ConstraintRule>),
    /// `FROM`
    From(Box<ConstraintRule>),
    /// The values of another type.
    Includes(TypeId),
    /// `CONTAINING` and `ENCODED BY`: the encodings of another type.
    Containing(ContentsRule),
    /// `PATTERN`
    Pattern(Regex),
    /// `WITH COMPONENT`: what each element must meet.
    Elements(Box<ConstraintRule>),
    /// `WITH COMPONENTS`. Components that a full specification leaves out are listed here as absent.
    Components(Vec<ComponentRule>),
    /// The constraint could not be resolved, because of this error.
    Broken(Diagnostic),
}

/// What `WITH COMPONENTS` says of one component or alternative.
#[derive(Clone, Debug)]
pub struct ComponentRule {
    /// Its name.
    pub name: Name,
    /// What its value must meet, where it is present.
    pub rule: ConstraintRule,
    /// Whether it must be present, or absent.
    pub present: Option<bool>,
}

/// How much of an extensible constraint counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Only the root, which stands before the extension marker.
    Root,
    /// The root and the additions after the marker.
    Known,
    /// Also all that a later version might add.
    Received,
}

/// What is measured: an integer's value, or the size of a string or list.
#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Number,
    Size,
}

impl Schema {
    /// The values of an integer type.
    pub fn integers(&self, ty: TypeId, extent: Extent) -> Integers {
        self.measure_type(ty, Measure::Number, extent)
    }

    /// Whether the values of a type are codes rather than quantities: an object set lists them, or each has a name.
    pub fn is_code(&self, ty: TypeId) -> bool {
        let named = self.kind(ty).named_numbers();
        let numbers = || Integers::of(named.iter().map(|named| named.number.clone()));
        self.column_values(ty).is_some()
            || !named.is_empty() && self.integers(ty, Extent::Root).without(&numbers()).is_empty()
    }

    /// The integers that a rule permits.
    pub fn integers_of(&self, rule: &ConstraintRule, extent: Extent) -> Integers {
        self.measure(rule, Measure::Number, extent)
    }

    /// The sizes that a string or list type permits. Other constraints may still forbid every value of such a size.
    pub fn sizes(&self, ty: TypeId, extent: Extent) -> Integers {
        self.measure_type(ty, Measure::Size, extent).intersection(&Integers::at_least(0))
    }

    /// The sizes that a rule does not rule out.
    pub fn sizes_of(&self, rule: &ConstraintRule, extent: Extent) -> Integers {
        self.measure(rule, Measure::Size, extent)
    }

    fn measure_type(&self, ty: TypeId, measure: Measure, extent: Extent) -> Integers {
        let listed = self.column_values(ty).filter(|_| measure == Measure::Number && self.governors(ty).is_empty());
        let listed = listed
            .filter(|(_, extensible)| extent == Extent::Root || !extensible)
            .map(|(values, _)| Integers::of(values.into_iter().filter_map(|value| number(value).cloned())));
        let constrained = self.constraints(ty).map(|constraint| self.measure(&constraint.rule, measure, extent));
        constrained.chain(listed).reduce(|a, b| a.intersection(&b)).unwrap_or_else(Integers::all)
    }

    fn measure(&self, rule: &ConstraintRule, measure: Measure, extent: Extent) -> Integers {
        let of = |rule: &ConstraintRule| self.measure(rule, measure, extent);
        match (rule, measure) {
            (ConstraintRule::Union(rules), _) => rules.iter().flat_map(|rule| of(rule).ranges().to_vec()).collect(),
            (ConstraintRule::Intersection(rules), _) => {
                rules.iter().fold(Integers::all(), |all, rule| all.intersection(&of(rule)))
            }
            (ConstraintRule::Except(kept, excluded), _)
                if measure == Measure::Number || matches!(**excluded, ConstraintRule::Size(_)) =>
            {
                // What a later version might add to the excluded set is not excluded yet.
                let known = if extent == Extent::Received { Extent::Known } else { extent };
                of(kept).without(&self.measure(excluded, measure, known))
            }
            (ConstraintRule::Except(kept, _), _) => of(kept),
            (ConstraintRule::Extensible(root, _), _) if extent == Extent::Root => of(root),
            (ConstraintRule::Extensible(..), _) if extent == Extent::Received => Integers::all(),
            (ConstraintRule::Extensible(root, additions), _) => of(root).union(&of(additions)),
            (ConstraintRule::Includes(ty), _) => self.measure_type(*ty, measure, extent),
            (ConstraintRule::Value(value), Measure::Number) => Integers::of(number(value).cloned()),
            (ConstraintRule::Value(value), Measure::Size) => Integers::of(value.size().map(Into::into)),
            (ConstraintRule::Range(lower, upper), Measure::Number) => {
                Integers::range(end(lower, End::Min, 1), end(upper, End::Max, -1))
            }
            (ConstraintRule::Size(sizes), Measure::Size) => self.measure(sizes, Measure::Number, extent),
            _ => Integers::all(),
        }
    }
}

fn number(value: &Value) -> Option<&num_bigint::BigInt> {
    if let Value::Integer(number) = value { Some(number) } else { None }
}

fn end(bound: &Bound<Value>, unbounded: End, inward: i32) -> End {
    match bound {
        Bound::Included(Value::Integer(number)) => End::At(number.clone()),
        Bound::Excluded(Value::Integer(number)) => End::At(number + inward),
        _ => unbounded,
    }
}
