//! Represents every value as one machine word, its code, so that states are cheap to compare, pack and hash.
//!
//! An integer's code is the integer, an enumeration item's is its number, and a BOOLEAN's is 0 or 1. Any other value is
//! given the next free number when it is first seen. Such codes show only whether two values are equal.

use std::cmp::Ordering;
use std::sync::atomic::{self, AtomicUsize};
use std::sync::{Arc, PoisonError, RwLock};

use indexmap::IndexMap;
use num_traits::ToPrimitive;
use rustc_hash::{FxBuildHasher, FxHashMap};
use specline_asn1::{End, Extent, Integers, Kind, Name, ResolvedSelector, Schema, Strictness, TypeId, Value};
use specline_case::ValueSet;
use specline_gdmo::Model;

/// A value as one machine word, or else [`UNKNOWN`] or [`ABSENT`].
pub type Code = i64;

/// A value that the rules leave unspecified.
pub const UNKNOWN: Code = Code::MIN;
/// No value, as for an omitted component, an attribute of an object that does not exist, or a stopped timer.
pub const ABSENT: Code = Code::MIN + 1;
/// The least code that stands for a value.
pub const LEAST: Code = Code::MIN + 2;

/// Whether a code stands for a value, and so is neither [`UNKNOWN`] nor [`ABSENT`].
#[inline]
pub fn is_value(code: Code) -> bool {
    code >= LEAST
}

/// The result of an operation that lacks a value for `a` or `b`. It is absent if either is, and otherwise unknown.
#[inline]
pub(crate) fn missing_result(a: Code, b: Code) -> Code {
    if a == ABSENT || b == ABSENT { ABSENT } else { UNKNOWN }
}

/// A set of codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeSet(specline_numbers::Ranges<Code>);

impl CodeSet {
    /// The codes of some integers. A bound that needs more than 64 bits becomes the least or the greatest code.
    pub fn new(integers: &Integers) -> Self {
        let code = |end: &End| match end {
            End::At(number) if let Some(code) = number.to_i64() => code.max(LEAST),
            End::At(number) if *number > 0.into() => Code::MAX,
            End::At(_) | End::Min => LEAST,
            End::Max => Code::MAX,
        };
        Self(integers.ranges().iter().map(|(lower, upper)| (code(lower), code(upper))).collect())
    }

    /// The codes of a type's values, if the type is an INTEGER, an enumeration or BOOLEAN.
    pub fn of(schema: &Schema, ty: TypeId) -> Option<Self> {
        let conforms = |name: &Name| schema.conform(ty, &Value::Enumerated(name.clone()), Strictness::Known).is_ok();
        Some(Self::new(&match schema.kind(ty) {
            Kind::Boolean => Integers::of([0.into(), 1.into()]),
            Kind::Integer(_) => schema.integers(ty, Extent::Known),
            Kind::Enumerated(members) => {
                Integers::of(members.items.iter().filter(|item| conforms(&item.name)).map(|item| item.number.clone()))
            }
            _ => return None,
        }))
    }

    /// Whether it holds a code.
    #[inline]
    pub fn contains(&self, code: Code) -> bool {
        self.0.contains(&code)
    }

    /// Its ranges, ascending.
    #[inline]
    pub fn spans(&self) -> &[(Code, Code)] {
        self.0.spans()
    }

    /// How many codes it holds.
    pub fn count(&self) -> u128 {
        self.spans().iter().map(|&(lower, upper)| u128::from(upper.abs_diff(lower)) + 1).sum()
    }

    /// Its codes, ascending.
    pub fn codes(&self) -> impl Iterator<Item = Code> + '_ {
        self.spans().iter().flat_map(|&(lower, upper)| lower..=upper)
    }

    /// Its least and greatest code.
    pub fn ends(&self) -> Option<(Code, Code)> {
        self.0.ends().map(|(&least, &greatest)| (least, greatest))
    }
}

/// An operation on one or two values that cannot be computed from their codes without decoding them.
#[derive(Debug)]
pub struct Function {
    /// Identifies it in the cache of results.
    number: usize,
    /// What it computes.
    pub kind: FunctionKind,
    /// The types of its two operands and of its result. A function of one operand ignores the second.
    types: [TypeId; 3],
}

/// What a [`Function`] computes.
#[derive(Debug)]
pub enum FunctionKind {
    /// The part of a value that a selector selects.
    Part(ResolvedSelector),
    /// The same value in another type, wrapped in these CHOICE alternatives.
    Wrap(Vec<Name>),
    /// The length of a list or a string.
    Size,
    /// A list's least element for `Less`, and its greatest for `Greater`.
    Extreme(Ordering),
    /// Whether a list holds an element.
    Has,
    /// Whether a value is in a set.
    Within(ValueSet),
    /// Compares two texts or two reals, and gives -1, 0 or 1.
    Order,
    /// A list with one element added if true, or removed if false.
    Element(bool),
    /// A list with the elements of another list added if true, or removed if false.
    Elements(bool),
}

/// Converts between values and codes, and caches the results of functions.
pub struct Codes {
    /// The model whose types the values have.
    pub model: Arc<Model>,
    /// The values that have been given numbers. A value's code is its index, and its key is its form with reals in base
    /// 2.
    values: RwLock<IndexMap<Value, Value, FxBuildHasher>>,
    /// The result for each function number and pair of operands.
    results: RwLock<FxHashMap<(usize, Code, Code), Code>>,
    /// How many functions have been made.
    functions: AtomicUsize,
}

impl Codes {
    pub(crate) fn new(model: Arc<Model>) -> Self {
        Self { model, values: RwLock::default(), results: RwLock::default(), functions: AtomicUsize::new(0) }
    }

    pub(crate) fn function(&self, kind: FunctionKind, types: [TypeId; 3]) -> Function {
        Function { number: self.functions.fetch_add(1, atomic::Ordering::Relaxed), kind, types }
    }

    /// The code of a value in canonical form. A number that needs more than 64 bits is [`UNKNOWN`].
    pub fn encode(&self, ty: TypeId, value: &Value) -> Code {
        let number = |number: &num_bigint::BigInt| number.to_i64().filter(|&code| is_value(code)).unwrap_or(UNKNOWN);
        match (value, self.model.schema.kind(ty)) {
            (Value::Boolean(truth), Kind::Boolean) => Code::from(*truth),
            (Value::Integer(integer), Kind::Integer(_) | Kind::Enumerated(_)) => number(integer),
            (Value::Enumerated(name), Kind::Enumerated(members)) => {
                members.items.iter().find(|item| item.name == *name).map_or(UNKNOWN, |item| number(&item.number))
            }
            (_, Kind::Boolean | Kind::Integer(_) | Kind::Enumerated(_)) => UNKNOWN,
            _ if value.is_deferred() => UNKNOWN,
            _ => self.number_of(ty, value),
        }
    }

    /// Numbers a value that is not numeric. A real that the rules write as 0.5 is sent in base 2, and both forms must
    /// get the same code.
    fn number_of(&self, ty: TypeId, value: &Value) -> Code {
        let schema = &self.model.schema;
        let unconstrained = schema.built_in("REAL").filter(|_| matches!(value, Value::Real(_)));
        let mut key = value.clone();
        schema.make_reals_binary(unconstrained.unwrap_or(ty), &mut key);
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        let entry = values.entry(key);
        let code = entry.index() as Code;
        entry.or_insert_with(|| value.clone());
        code
    }

    /// The value that a code stands for, if it stands for one.
    pub fn decode(&self, ty: TypeId, code: Code) -> Option<Value> {
        match self.model.schema.kind(ty) {
            _ if !is_value(code) => None,
            Kind::Boolean => Some(Value::Boolean(code != 0)),
            Kind::Integer(_) => Some(Value::integer(code)),
            Kind::Enumerated(members) => {
                let item = members.items.iter().find(|item| item.number.to_i64() == Some(code));
                Some(item.map_or(Value::integer(code), |item| Value::Enumerated(item.name.clone())))
            }
            _ => {
                let values = self.values.read().unwrap_or_else(PoisonError::into_inner);
                values.get_index(code as usize).map(|(_, value)| value.clone())
            }
        }
    }

    /// A code in ASN.1 value notation, or the word `absent` or `unspecified`.
    pub fn text(&self, ty: TypeId, code: Code) -> String {
        let lack = || if code == ABSENT { "absent" } else { "unspecified" }.to_owned();
        self.decode(ty, code).map_or_else(lack, |value| self.model.value_to_string(ty, &value))
    }

    /// The code of the part of `value` that `selector` selects. It is [`UNKNOWN`] if several parts are selected.
    pub(crate) fn part(&self, ty: TypeId, value: &Value, selector: &ResolvedSelector, part_type: TypeId) -> Code {
        match selector.parts(&self.model.schema, ty, value)[..] {
            [] if value.is_deferred() => UNKNOWN,
            [] => ABSENT,
            [(_, part)] => self.encode(part_type, part),
            _ => UNKNOWN,
        }
    }

    pub(crate) fn call(&self, function: &Function, a: Code, b: Code) -> Code {
        if !is_value(a) || !is_value(b) {
            return missing_result(a, b);
        }
        let key = (function.number, a, b);
        let known = self.results.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        known.unwrap_or_else(|| {
            let result = self.compute(function, a, b).unwrap_or(UNKNOWN);
            self.results.write().unwrap_or_else(PoisonError::into_inner).insert(key, result);
            result
        })
    }

    fn compute(&self, function: &Function, a: Code, b: Code) -> Option<Code> {
        let model = &*self.model;
        let [first, second, result] = function.types;
        let value = self.decode(first, a)?;
        let other = || self.decode(second, b);
        let elements = |list: &Value| list.parts().map(|(_, element)| element.clone()).collect::<Vec<_>>();
        let changed = |operands: Vec<Value>, adds: bool| {
            let kept = elements(&value).into_iter().filter(|element| !operands.contains(element));
            let all = kept.chain(operands.iter().filter(|_| adds).cloned()).collect();
            self.encode(result, &model.schema.canonical(result, Value::List(all)))
        };
        Some(match &function.kind {
            FunctionKind::Part(selector) => self.part(first, &value, selector, result),
            FunctionKind::Wrap(alternatives) => self.encode(result, &value.within(alternatives)),
            FunctionKind::Size => value.size()? as Code,
            FunctionKind::Extreme(side) => {
                let codes = value.parts().map(|(_, element)| self.encode(result, element));
                if side.is_lt() { codes.min() } else { codes.max() }.unwrap_or(ABSENT)
            }
            FunctionKind::Has => elements(&value).contains(&other()?).into(),
            FunctionKind::Within(set) => set.contains(model, first, &value).into(),
            FunctionKind::Order => value.innermost().compare(other()?.innermost())? as Code,
            FunctionKind::Element(adds) => changed(vec![other()?], *adds),
            FunctionKind::Elements(adds) => changed(elements(&other()?), *adds),
        })
    }
}
