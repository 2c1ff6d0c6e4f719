//! Every value as one machine word, so that states are cheap to compare, pack and hash.
//!
//! An integer is itself, an enumeration item its number and a truth value 0 or 1. Any other value is numbered when it
//! is first seen; such codes say only whether two values are the same.

use std::cmp::Ordering;
use std::sync::atomic::{self, AtomicUsize};
use std::sync::{Arc, PoisonError, RwLock};

use indexmap::IndexMap;
use num_traits::ToPrimitive;
use rustc_hash::{FxBuildHasher, FxHashMap};
use specline_asn1::{End, Extent, Integers, Kind, Name, Resolved, Schema, Strictness, TypeId, Value};
use specline_case::ValueSet;
use specline_gdmo::Model;

pub type Code = i64;

/// A value that the rules do not give.
pub const UNKNOWN: Code = Code::MIN;
/// No value: a part that is left out, an attribute of an object that is not there, a timer that is stopped.
pub const ABSENT: Code = Code::MIN + 1;
pub const LEAST: Code = Code::MIN + 2;

#[inline]
pub fn is_value(code: Code) -> bool {
    code >= LEAST
}

/// What comes of an operation when one of these is no value. What is absent stays so, whatever the other may be.
#[inline]
pub(crate) fn missing_result(a: Code, b: Code) -> Code {
    if a == ABSENT || b == ABSENT { ABSENT } else { UNKNOWN }
}

/// A set of codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeSet(specline_numbers::Ranges<Code>);

impl CodeSet {
    pub fn new(integers: &Integers) -> Self {
        let code = |end: &End| match end {
            End::At(number) if let Some(code) = number.to_i64() => code.max(LEAST),
            End::At(number) if *number > 0.into() => Code::MAX,
            End::At(_) | End::Min => LEAST,
            End::Max => Code::MAX,
        };
        Self(integers.ranges().iter().map(|(lower, upper)| (code(lower), code(upper))).collect())
    }

    /// The codes of a type's values, if they are numbers in their own right.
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

    #[inline]
    pub fn contains(&self, code: Code) -> bool {
        self.0.contains(&code)
    }

    /// Its ranges, ascending.
    pub fn spans(&self) -> &[(Code, Code)] {
        self.0.spans()
    }

    pub fn count(&self) -> u128 {
        self.spans().iter().map(|&(lower, upper)| u128::from(upper.abs_diff(lower)) + 1).sum()
    }

    pub fn codes(&self) -> impl Iterator<Item = Code> + '_ {
        self.spans().iter().flat_map(|&(lower, upper)| lower..=upper)
    }

    /// Its least and greatest code.
    pub fn ends(&self) -> Option<(Code, Code)> {
        self.0.ends().map(|(&least, &greatest)| (least, greatest))
    }
}

/// Something done to one or two values that takes more than their codes.
#[derive(Debug)]
pub struct Function {
    /// Tells its results from those of others.
    number: usize,
    pub kind: FunctionKind,
    /// The types of its operands, and of its result.
    pub types: [TypeId; 3],
}

#[derive(Debug)]
pub enum FunctionKind {
    Part(Resolved),
    /// The same value in another type, inside these alternatives.
    Wrap(Vec<Name>),
    Size,
    /// A list's least element, or if `Greater` its greatest.
    Extreme(Ordering),
    /// Whether a list holds an element.
    Has,
    /// Whether a value is in a set.
    Within(ValueSet),
    /// -1, 0 or 1, for texts and reals.
    Order,
    /// A list with an element added, or if false taken out.
    Element(bool),
    /// A list with another's elements added, or if false taken out.
    Elements(bool),
}

/// The numbering of values, and what functions have made of them.
pub struct Codes {
    pub model: Arc<Model>,
    /// By its form with binary reals, each value as it was first seen.
    values: RwLock<IndexMap<Value, Value, FxBuildHasher>>,
    results: RwLock<FxHashMap<(usize, Code, Code), Code>>,
    functions: AtomicUsize,
}

impl Codes {
    pub(crate) fn new(model: Arc<Model>) -> Self {
        Self { model, values: RwLock::default(), results: RwLock::default(), functions: AtomicUsize::new(0) }
    }

    pub(crate) fn function(&self, kind: FunctionKind, types: [TypeId; 3]) -> Function {
        Function { number: self.functions.fetch_add(1, atomic::Ordering::Relaxed), kind, types }
    }

    /// The code of a canonical value. A number that no machine word holds is beyond what rules speak of.
    pub fn encode(&self, ty: TypeId, value: &Value) -> Code {
        let number = |number: &num_bigint::BigInt| number.to_i64().filter(|&code| is_value(code)).unwrap_or(UNKNOWN);
        match (value, self.model.schema.kind(ty)) {
            (Value::Boolean(truth), Kind::Boolean) => Code::from(*truth),
            (Value::Integer(own), Kind::Integer(_) | Kind::Enumerated(_)) => number(own),
            (Value::Enumerated(name), Kind::Enumerated(members)) => {
                members.items.iter().find(|item| item.name == *name).map_or(UNKNOWN, |item| number(&item.number))
            }
            (_, Kind::Boolean | Kind::Integer(_) | Kind::Enumerated(_)) => UNKNOWN,
            _ if value.is_deferred() => UNKNOWN,
            _ => self.number_of(ty, value),
        }
    }

    /// A real that the rules write as 0.5 crosses the wire in base 2, and both must have one code.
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

    /// A value in its notation.
    pub fn text(&self, ty: TypeId, code: Code) -> String {
        let lack = || if code == ABSENT { "absent" } else { "unspecified" }.to_owned();
        self.decode(ty, code).map_or_else(lack, |value| self.model.value_to_string(ty, &value))
    }

    /// The code of the one part of a value that a selector means. Rules say nothing of a value that has several.
    pub(crate) fn part(&self, ty: TypeId, value: &Value, selector: &Resolved, part_type: TypeId) -> Code {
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
        let (model, [first, second, result]) = (&*self.model, function.types);
        let (value, other) = (self.decode(first, a)?, || self.decode(second, b));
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
