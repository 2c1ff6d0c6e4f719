//! Checks a value against the structure and constraints of its type, and explains any violation.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Bound;

use itertools::Itertools;
use num_bigint::BigInt;
use specline_source::{Diagnostic, Span, Topic};

use crate::{
    Cell, Component, ComponentRule, ConstraintRule, Convention, Enclosing, Encoding, Kind, Name, Open, Presence, Real,
    Schema, TypeId, Value, ber, notation, time,
};

/// Which values of an extensible type are accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Only the values of the root, which stands before the extension marker.
    Root,
    /// The root and the additions that these definitions list. This is used for values that Specline sends.
    Known,
    /// Like `Known`, but a list may hold any information elements in any order, a string may hold octets that do not
    /// decode, and an `EXTERNAL` may lack its reference. Scripts are read so, since those of release 0.1 hold such values.
    Scripted,
    /// Also anything that a later version might add, and any spelling of a real or a time. This is used for values that
    /// Specline receives.
    Received,
}

/// Why a value is not a value of its type.
#[derive(Clone, Debug)]
pub struct Violation {
    /// The names of the components and alternatives that lead to the faulty part.
    pub path: Vec<Name>,
    /// What is wrong with that part.
    pub message: String,
    /// The constraint or definition that it breaks.
    pub source: Option<Span>,
    /// Whether the type's definition is broken. That error is reported at the definition, and not again for the value.
    pub is_inherited: bool,
    /// Whether it is about a value that another one carries: the contents of a string, or an `EXTERNAL` that does not
    /// say what it holds.
    pub is_about_contents: bool,
}

impl Violation {
    /// The violation of a constraint by a value, which is shown with these words.
    pub(crate) fn outside(shown: &str, broken: &crate::Constraint) -> Self {
        let message = format!("{shown} is outside the constraint {}", broken.text());
        Self { path: vec![], message, source: Some(broken.span.clone()), is_inherited: false, is_about_contents: false }
    }

    /// The violation as an error at `span`, where the value is written.
    pub fn at(&self, span: &Span) -> Diagnostic {
        let error = Diagnostic::error(Topic::Value, span, self.to_string());
        match &self.source {
            Some(source) => error.related(source, "the model says so here"),
            None => error,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path.iter().format("."))?;
        }
        f.write_str(&self.message)
    }
}

type Verdict = Result<(), Violation>;

fn violation(message: String, source: Option<&Span>) -> Verdict {
    Err(Violation { path: vec![], message, source: source.cloned(), is_inherited: false, is_about_contents: false })
}

fn about_contents(violation: Violation) -> Violation {
    Violation { is_about_contents: true, ..violation }
}

impl Schema {
    /// Checks a canonical value against the structure and all the constraints of `ty`.
    pub fn conform(&self, ty: TypeId, value: &Value, strictness: Strictness) -> Verdict {
        Judge::new(self, strictness).value(ty, value, &Enclosing::default())
    }

    /// Like [`Self::conform`], for a value that is to be sent in `encoding`. It also checks each `SIZE` beside a
    /// `CONTAINING`, which depends on the encoding. For a value that was received, decoding has checked those.
    pub fn conform_in(&self, encoding: Encoding, ty: TypeId, value: &Value, strictness: Strictness) -> Verdict {
        Judge { encoding: Some(encoding), ..Judge::new(self, strictness) }.value(ty, value, &Enclosing::default())
    }

    /// Checks values that are to be some of the elements of a list of type `list`.
    pub fn conform_elements(&self, list: TypeId, elements: &[Value], strictness: Strictness) -> Verdict {
        let Kind::List { element, .. } = *self.kind(list) else {
            return self.conform(list, &Value::List(elements.to_vec()), strictness);
        };
        let rules = self.constraints(list).flat_map(|constraint| {
            self.element_rules(&constraint.rule).into_iter().map(move |rule| (constraint, rule))
        });
        elements.iter().try_for_each(|value| self.conform(element, value, strictness))?;
        rules.into_iter().try_for_each(|(constraint, rule)| {
            match elements.iter().find(|value| !self.permits(rule, element, value, strictness)) {
                Some(value) => violation(
                    format!("{} is not a permitted element", notation::abridged(self, element, value)),
                    Some(&constraint.span),
                ),
                None => Ok(()),
            }
        })
    }

    /// The rules that a constraint on a list imposes on each of its elements.
    fn element_rules<'a>(&'a self, rule: &'a ConstraintRule) -> Vec<&'a ConstraintRule> {
        match rule {
            ConstraintRule::Elements(each) => vec![each],
            ConstraintRule::Intersection(rules) => rules.iter().flat_map(|rule| self.element_rules(rule)).collect(),
            ConstraintRule::Includes(other) => {
                let own = self.kind(*other).element();
                let own =
                    own.into_iter().flat_map(|element| self.constraints(element)).map(|constraint| &constraint.rule);
                own.chain(self.constraints(*other).flat_map(|constraint| self.element_rules(&constraint.rule)))
                    .collect()
            }
            _ => vec![],
        }
    }

    /// Whether `rule`, a constraint on `ty`, permits a canonical value.
    pub fn permits(&self, rule: &ConstraintRule, ty: TypeId, value: &Value, strictness: Strictness) -> bool {
        Judge::new(self, strictness).permits(rule, ty, value)
    }

    /// Whether a string of type `ty` may hold a character.
    pub fn has_character(&self, ty: TypeId, c: char, strictness: Strictness) -> bool {
        let judge = Judge::new(self, strictness);
        matches!(self.kind(ty), Kind::Text(kind) if kind.has(c))
            && self.constraints(ty).all(|constraint| judge.has_character(&constraint.rule, c, false))
    }

    /// Whether the `FROM` constraints in `rule` permit a character.
    pub(crate) fn permits_character(&self, rule: &ConstraintRule, c: char) -> bool {
        Judge::new(self, Strictness::Root).has_character(rule, c, false)
    }
}

#[derive(Clone, Copy)]
struct Judge<'a> {
    schema: &'a Schema,
    strictness: Strictness,
    /// The encoding that the value is to be sent in, if that is known.
    encoding: Option<Encoding>,
    /// Whether the value has just been decoded from a plain string, so that a string still plain in it must be wrong.
    is_decoded: bool,
}

impl<'a> Judge<'a> {
    fn new(schema: &'a Schema, strictness: Strictness) -> Self {
        Self { schema, strictness, encoding: None, is_decoded: false }
    }

    fn value(self, ty: TypeId, value: &Value, enclosing: &Enclosing<'_>) -> Verdict {
        let schema = self.schema;
        if let Some(cause) = schema.fault(ty) {
            let verdict = violation(format!("its definition is broken: {}", cause.message), Some(&cause.span));
            return verdict.map_err(|violation| Violation { is_inherited: true, ..violation });
        }
        if let Value::Deferred(_) = value {
            return Ok(());
        }
        self.structure(ty, value, enclosing)?;
        let shown = || notation::abridged(schema, ty, value);
        let is_waived = |span| self.strictness == Strictness::Scripted && schema.is_in_prelude(span);
        let mut constraints = schema.constraints(ty).filter(|constraint| !is_waived(&constraint.span));
        if let Some(broken) = constraints.find(|constraint| !self.permits(&constraint.rule, ty, value)) {
            if schema.is_in_prelude(&broken.span) {
                let message = "an EXTERNAL needs a `direct-reference` or an `indirect-reference`".to_owned();
                return violation(message, Some(&schema[ty].span)).map_err(about_contents);
            }
            return Err(Violation::outside(&shown(), broken));
        }
        // The receiver of BITS may ignore those that have no name (RFC 3417 8).
        if let (Value::Bits(bits), Kind::Bits(named)) = (value, schema.kind(ty))
            && schema[ty].convention == Some(Convention::Bits)
            && self.strictness != Strictness::Received
            && !named.is_empty()
            && let Some(bit) =
                bits.iter().positions(|is_set| is_set).find(|&bit| named.iter().all(|own| own.number != bit.into()))
        {
            return violation(format!("{} has the bit {bit}, which has no name", shown()), Some(&schema[ty].span));
        }
        if self.strictness != Strictness::Scripted {
            self.contents(ty, value, enclosing).map_err(about_contents)?;
        }
        if let Value::List(values) = value
            && self.strictness != Strictness::Scripted
            && let Some(Err(message)) = schema.information_elements(ty).map(|list| list.check(schema, values))
        {
            return violation(message, Some(&schema[ty].span));
        }
        if schema[ty].relation.is_some() { self.relation(ty, value, enclosing) } else { Ok(()) }
    }

    /// Checks a component against its object set, and against the values of its governors.
    fn relation(self, ty: TypeId, value: &Value, enclosing: &Enclosing<'_>) -> Verdict {
        let schema = self.schema;
        let is_open = matches!(schema.kind(ty), Kind::Open);
        let permits = |cell: &Cell| is_open || schema.cell_permits(cell, value);
        let condition = match schema.related(ty, enclosing) {
            Some(cells) if cells.iter().any(permits) => return Ok(()),
            Some(_) => format!("where {}", schema.governors_in_words(ty, enclosing)),
            None => match schema.column_choices(ty) {
                Some((cells, false)) if !cells.iter().copied().any(permits) => "here".to_owned(),
                _ => return Ok(()),
            },
        };
        let shown = notation::abridged(schema, ty, value);
        violation(format!("the object set does not allow {shown} {condition}"), Some(&schema[ty].span))
    }

    /// Checks the contents of a plain string whose type says `CONTAINING`.
    fn contents(self, ty: TypeId, value: &Value, enclosing: &Enclosing<'_>) -> Verdict {
        let schema = self.schema;
        let (Value::Octets(_) | Value::Bits(_)) = value else { return Ok(()) };
        let Some(contained) = schema.contained(ty).filter(|contained| schema.fault(contained.ty).is_none()) else {
            return Ok(());
        };
        let why = match schema.read_contents(contained, value, enclosing) {
            Ok(_) if self.is_decoded => "it nests too deep".to_owned(),
            Ok(inner) => return Self { is_decoded: true, ..self }.value(contained.ty, &inner, enclosing),
            Err(error) => error.to_string(),
        };
        let shown = notation::abridged(schema, ty, value);
        let encoding = contained.encoding.unwrap_or_default().word().to_uppercase();
        let message = format!("{shown} is not the {encoding} of a {}: {why}", schema.type_name(contained.ty));
        violation(message, Some(&schema[ty].span))
    }

    /// The encoding of what a string of type `ty` contains, if its size is to be checked.
    fn encoding_inside(self, ty: TypeId) -> Option<Encoding> {
        let named = self.schema.contained(ty).and_then(|contained| contained.encoding);
        named.filter(|_| self.strictness != Strictness::Received).or(self.encoding)
    }

    /// The size that `SIZE` constrains. That of a contained value is the size of its encoding.
    fn size(self, ty: TypeId, value: &Value) -> Option<usize> {
        let encoding = self.schema.contained(ty).and_then(|_| self.encoding_inside(ty));
        match encoding.filter(|_| !value.is_deferred()) {
            Some(encoding) => encoding.plain_string(self.schema, ty, value).ok()?.size(),
            None => value.size(),
        }
    }

    fn structure(self, ty: TypeId, value: &Value, enclosing: &Enclosing<'_>) -> Verdict {
        let schema = self.schema;
        let kind = schema.kind(ty);
        let wrong = |message: String| violation(message, Some(&schema[ty].span));
        let whole = value;
        let member = |name: &Name, value: &Value, enclosing: &Enclosing<'_>| {
            let Some(member) = kind.member(name) else { return wrong(format!("there is no `{name}` in the type")) };
            self.value(member.ty, value, enclosing).map_err(|mut violation| {
                violation.path.insert(0, schema.segment(ty, whole, name).clone());
                violation
            })
        };
        match (kind, value) {
            (Kind::Record { .. }, Value::Record(values)) => {
                let is_held = |index: usize| value.member(&kind.members()[index].name).is_some();
                if let Some((missing, message)) = Component::first_missing(kind.members(), is_held) {
                    return violation(message, Some(&missing.span));
                }
                values
                    .iter()
                    .try_for_each(|(name, value)| member(name, value, &enclosing.within(kind.members(), values)))
            }
            (Kind::Choice(_), Value::Choice(name, value)) => member(name, value, enclosing),
            (Kind::Choice(alternatives), Value::Open(Open::Encoded(_)))
                if self.takes_unknown(alternatives.extensible) =>
            {
                Ok(())
            }
            (&Kind::List { element, .. }, Value::List(values)) => {
                values.iter().try_for_each(|value| self.value(element, value, enclosing))
            }
            (Kind::Open, Value::Open(Open::Typed(syntax, value))) => self.value(*syntax, value, &Enclosing::default()),
            (Kind::Octets | Kind::Bits(_), Value::Open(Open::Typed(own, value))) => {
                Self { encoding: self.encoding_inside(ty), ..self }
                    .value(*own, value, enclosing)
                    .map_err(about_contents)
            }
            (Kind::Open, Value::Open(Open::Encoded(octets))) => match schema.syntaxes(ty, enclosing).first() {
                Some(&syntax) => {
                    let why =
                        ber::decode(schema, syntax, octets).err().map_or("it nests too deep".into(), |e| e.to_string());
                    wrong(format!("it is not a {}, as its identifier demands: {why}", schema.type_name(syntax)))
                }
                None if self.encoding == Some(Encoding::Ber) => {
                    ber::Reader::new(octets).only().map(drop).or_else(|error| wrong(format!("it is not BER: {error}")))
                }
                None => Ok(()),
            },
            (Kind::Enumerated(items), Value::Enumerated(name))
                if items
                    .items
                    .iter()
                    .any(|item| item.name == *name && !(item.is_addition && self.strictness == Strictness::Root)) =>
            {
                Ok(())
            }
            (Kind::Enumerated(items), Value::Integer(_)) if self.takes_unknown(items.extensible) => Ok(()),
            (Kind::Enumerated(_), Value::Integer(_) | Value::Enumerated(_)) => {
                wrong(format!("{} is not in the enumeration", notation::abridged(schema, ty, value)))
            }
            (&Kind::Text(string), Value::Text(text)) => match text.chars().find(|&c| !string.has(c)) {
                Some(c) => wrong(format!("{} has no character `{}`", string.name(), c.escape_debug())),
                None if time::is_well_formed(string, text) => Ok(()),
                None => wrong(format!("{text:?} is not a time such as {:?}", string.stand_in().unwrap_or_default())),
            },
            (Kind::Oid, Value::Oid(oid)) if !oid.is_absolute() => {
                wrong(format!("{oid} is not a whole object identifier"))
            }
            (kind, _) if kind.is_plain_kind_of(value) => Ok(()),
            _ => wrong(format!("it is not a value of {}", schema.type_name(ty))),
        }
    }

    fn takes_unknown(self, extensible: bool) -> bool {
        extensible && self.strictness == Strictness::Received
    }

    /// Evaluates the set operators, which work alike on values and on characters. Returns `None` for any other rule.
    fn combine(self, rule: &ConstraintRule, operand: &dyn Fn(&ConstraintRule) -> bool) -> Option<bool> {
        Some(match rule {
            ConstraintRule::All | ConstraintRule::Broken(_) => true,
            ConstraintRule::Union(rules) => rules.iter().any(operand),
            ConstraintRule::Intersection(rules) => rules.iter().all(operand),
            ConstraintRule::Except(kept, excluded) => operand(kept) && !operand(excluded),
            ConstraintRule::Extensible(root, additions) => match self.strictness {
                Strictness::Root => operand(root),
                Strictness::Known | Strictness::Scripted => operand(root) || operand(additions),
                Strictness::Received => true,
            },
            ConstraintRule::Includes(other) => {
                self.schema.constraints(*other).all(|constraint| operand(&constraint.rule))
            }
            _ => return None,
        })
    }

    fn permits(self, rule: &ConstraintRule, ty: TypeId, value: &Value) -> bool {
        let schema = self.schema;
        if let Value::Deferred(_) = value {
            return true;
        }
        if let &ConstraintRule::Includes(other) = rule {
            return match value {
                Value::Open(Open::Typed(_, inner)) if matches!(schema.kind(ty), Kind::Open) => {
                    self.value(other, inner, &Enclosing::default()).is_ok()
                }
                Value::Open(Open::Encoded(octets)) => ber::decode(schema, other, octets).is_ok(),
                // The included type has a structure of its own, so its components may have constraints too.
                _ if schema[other].shape != schema[ty].shape => self.value(other, value, &Enclosing::default()).is_ok(),
                _ => schema.constraints(other).all(|constraint| self.permits(&constraint.rule, ty, value)),
            };
        }
        if let Some(verdict) = self.permits_received(rule, ty, value) {
            return verdict;
        }
        if let Some(verdict) = self.combine(rule, &|rule| self.permits(rule, ty, value)) {
            return verdict;
        }
        match (rule, value) {
            (ConstraintRule::Value(only), _) => only == value || only.compare(value) == Some(Ordering::Equal),
            (ConstraintRule::Range(lower, upper), _) => is_within(lower, upper, value),
            (ConstraintRule::Size(sizes), _) => self.size(ty, value).is_none_or(|size| {
                schema.built_in("INTEGER").is_some_and(|integer| self.permits(sizes, integer, &Value::integer(size)))
            }),
            (ConstraintRule::From(characters), Value::Text(text)) => {
                text.chars().all(|c| self.has_character(characters, c, true))
            }
            (ConstraintRule::Pattern(pattern), Value::Text(text)) => pattern.is_match(text),
            // Specline cannot make up plain contents. Those that it is given are checked by `contents`.
            (ConstraintRule::Containing(_), Value::Octets(_) | Value::Bits(_)) => self.strictness != Strictness::Root,
            (ConstraintRule::Elements(each), Value::List(values)) => match *schema.kind(ty) {
                Kind::List { element, .. } => values.iter().all(|value| self.permits(each, element, value)),
                _ => true,
            },
            (ConstraintRule::Components(rules), Value::Real(Real::Finite { mantissa, base, exponent })) => {
                self.permits_real_parts(rules, ty, mantissa, *base, *exponent)
            }
            (ConstraintRule::Components(rules), Value::Record(_) | Value::Choice(..)) => rules.iter().all(|rule| {
                let Some(member) = schema.kind(ty).member(&rule.name) else { return true };
                let stated = value.member(&rule.name);
                let held = stated.or(schema.default_of(member));
                let presence_holds = match (rule.present, member.presence) {
                    (Some(true), Presence::Default(_)) | (None, _) => true,
                    (Some(present), _) => stated.is_some() == present,
                };
                presence_holds && held.is_none_or(|held| self.permits(&rule.rule, member.ty, held))
            }),
            _ => true,
        }
    }

    /// Judges a received value, whose base, precision and spelling are the peer's choice. Returns `None` where the
    /// ordinary check applies.
    fn permits_received(self, rule: &ConstraintRule, ty: TypeId, value: &Value) -> Option<bool> {
        if self.strictness != Strictness::Received {
            return None;
        }
        let schema = self.schema;
        let is_time = matches!(*schema.kind(ty), Kind::Text(kind) if time::is_moment(kind));
        Some(match (rule, value) {
            // The excluded set is judged strictly. Judging it leniently would exclude more values, not fewer.
            (ConstraintRule::Except(kept, excluded), _) => {
                let strict = Self { strictness: Strictness::Known, ..self };
                self.permits(kept, ty, value) && !strict.permits(excluded, ty, value)
            }
            (ConstraintRule::Value(only), _) => schema.same(ty, only, value),
            (ConstraintRule::Range(lower, upper), Value::Real(_)) => {
                let is_at = |bound: &Bound<Value>| matches!(bound, Bound::Included(end) if schema.same(ty, end, value));
                is_within(lower, upper, value) || is_at(lower) || is_at(upper)
            }
            (ConstraintRule::Components(rules), Value::Real(real @ Real::Finite { .. })) => {
                real.readings().iter().any(|reading| self.permits_scaled_real(rules, ty, reading))
            }
            (ConstraintRule::Size(_) | ConstraintRule::From(_) | ConstraintRule::Pattern(_), _) if is_time => true,
            _ => return None,
        })
    }

    /// Whether the rules permit some way to write a real in its base: 100 is 1 × 10², 10 × 10¹, 100 × 10⁰ and so on.
    fn permits_scaled_real(self, rules: &[ComponentRule], ty: TypeId, real: &Real) -> bool {
        /// The mantissa of IEEE 754's quadruple precision has 113 bits.
        const MOST_ZEROS: i32 = 128;
        let Real::Finite { mantissa, base, exponent } = real else { return false };
        let mantissas = std::iter::successors(Some(mantissa.clone()), |mantissa| Some(mantissa * base));
        (0..=MOST_ZEROS)
            .zip(mantissas)
            .any(|(zeros, mantissa)| self.permits_real_parts(rules, ty, &mantissa, *base, exponent - zeros))
    }

    fn permits_real_parts(
        self,
        rules: &[ComponentRule],
        ty: TypeId,
        mantissa: &BigInt,
        base: u32,
        exponent: i32,
    ) -> bool {
        rules.iter().all(|rule| {
            let part = match &*rule.name {
                "mantissa" => Value::Integer(mantissa.clone()),
                "base" => Value::integer(base),
                _ => Value::integer(exponent),
            };
            self.permits(&rule.rule, ty, &part)
        })
    }

    fn has_character(self, rule: &ConstraintRule, c: char, under_from: bool) -> bool {
        match rule {
            ConstraintRule::From(characters) => self.has_character(characters, c, true),
            ConstraintRule::Value(Value::Text(characters)) => characters.contains(c),
            ConstraintRule::Range(lower, upper) => is_within(lower, upper, &Value::Text(c.to_string())),
            ConstraintRule::Except(kept, _) if !under_from => self.has_character(kept, c, false),
            _ => self
                .combine(rule, &|operand| {
                    self.has_character(operand, c, under_from && !matches!(rule, ConstraintRule::Includes(_)))
                })
                .unwrap_or(true),
        }
    }
}

impl Value {
    /// The order of two numbers or two texts. Other values have none.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(b)),
            (Self::Real(a), Self::Real(b)) => a.compare(b),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

fn is_within(lower: &Bound<Value>, upper: &Bound<Value>, value: &Value) -> bool {
    let passes = |bound: &Bound<Value>, side: Ordering| match bound {
        Bound::Unbounded => true,
        Bound::Included(end) => value.compare(end).is_some_and(|order| order != side.reverse()),
        Bound::Excluded(end) => value.compare(end) == Some(side),
    };
    passes(lower, Ordering::Greater) && passes(upper, Ordering::Less)
}
