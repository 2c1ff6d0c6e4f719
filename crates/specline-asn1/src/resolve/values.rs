//! Resolves the values that are written in modules.

use num_bigint::BigInt;
use specline_source::parse::{Parsed, fatal, whole};
use specline_source::{Diagnostic, Input, MAX_NESTING, Outcome, Span, TokenKind, Topic};

use super::library::Place;
use super::names::Target;
use super::{Closure, Env, Instance, Resolver};
use crate::ast::{Body, Form, Reference};
use crate::integers::MAX_DIGITS;
use crate::notation::{self, NameScope};
use crate::{Kind, Schema, TypeId, Value, grammar};

impl Resolver {
    pub(super) fn value_at(&mut self, instance: Instance, env: &Env, used_at: &Span) -> Outcome<(TypeId, Value)> {
        let place = instance.0;
        self.memoized(
            |resolver| &mut resolver.values,
            instance,
            used_at,
            |resolver, assignment| {
                let (ty, phrase) = match &assignment.body {
                    Body::Value(governor, phrase) if !resolver.is_macro_value(place, env) => {
                        (resolver.ty(governor, env)?, phrase)
                    }
                    // A macro's value is read as a number if it looks like one, and otherwise as an object identifier.
                    Body::Value(_, phrase) | Body::MacroValue(phrase) => {
                        let is_number = notation::read_number(phrase.input()).is_ok();
                        (resolver.schema.built_in[if is_number { "INTEGER" } else { "OBJECT IDENTIFIER" }], phrase)
                    }
                    _ => {
                        return Err(Diagnostic::error(
                            Topic::Meaning,
                            used_at,
                            format!("`{}` is not a value", assignment.name.text()),
                        ));
                    }
                };
                Ok((ty, resolver.read_value(ty, &env.close(phrase))?))
            },
        )
    }

    pub(super) fn is_macro_value(&mut self, place: Place, env: &Env) -> bool {
        let library = std::rc::Rc::clone(&self.library);
        let Body::Value(governor, _) = &library.assignment(place).body else { return false };
        let Form::Reference(reference) = &governor.form else { return false };
        let Some(Ok(Target::Defined((place, _), _))) = self.find(reference, env) else { return false };
        matches!(library.assignment(place).body, Body::Macro)
    }

    pub(super) fn read_value(&mut self, ty: TypeId, closure: &Closure) -> Outcome<Value> {
        let mut scope = InModule { resolver: self, env: &closure.env };
        let value = whole(&closure.phrase, |input| notation::read(&mut scope, ty, input));
        // The grammar has already accepted these tokens. So a syntax error here means that they do not fit the type.
        value.map_err(|problem| {
            if problem.topic == Topic::Syntax && closure.phrase.span().contains(&problem.span) {
                problem.with_topic(Topic::Value)
            } else {
                problem
            }
        })
    }

    pub(super) fn read_integer(&mut self, closure: &Closure) -> Outcome<BigInt> {
        match self.read_value(self.schema.built_in["INTEGER"], closure)? {
            Value::Integer(number) => Ok(number),
            _ => Err(Diagnostic::error(Topic::Value, &closure.phrase.span(), "expected a whole number")),
        }
    }

    pub(super) fn referenced_value(
        &mut self,
        reference: &Reference,
        env: &Env,
        wanted: Option<TypeId>,
    ) -> Outcome<(TypeId, Value)> {
        let name = &reference.name;
        let (ty, value) = match reference.fields[..] {
            [] => match self.target(reference, env)? {
                Target::Defined(instance, inside) => self.value_at(instance, &inside, name)?,
                Target::Bound(actual) => self.deeper(name, |resolver| {
                    let governor =
                        actual.governor.as_ref().map(|governor| resolver.ty(&governor.0, &governor.1)).transpose()?;
                    let ty = governor.or(wanted).unwrap_or(resolver.schema.built_in["INTEGER"]);
                    Ok((ty, resolver.read_value(ty, &actual)?))
                })?,
            },
            _ => self.deeper(name, |resolver| resolver.value_from_object(reference, env))?,
        };
        let (size, depth) = measure(&value);
        if depth > MAX_NESTING {
            return Err(Diagnostic::error(
                Topic::Limit,
                name,
                format!("values nest deeper than the limit of {MAX_NESTING}"),
            ));
        }
        self.expand(size - 1, name)?;
        Ok((ty, value))
    }
}

/// How many parts a value has, and how deep they nest.
fn measure(value: &Value) -> (usize, usize) {
    let own = if let Value::Text(text) = value { 1 + text.len() / 32 } else { 1 };
    value
        .parts()
        .map(|(_, part)| measure(part))
        .fold((own, 1), |(size, depth), part| (size + part.0, depth.max(part.1 + 1)))
}

struct InModule<'r> {
    resolver: &'r mut Resolver,
    env: &'r Env,
}

impl NameScope for InModule<'_> {
    fn schema(&self) -> &Schema {
        &self.resolver.schema
    }

    fn starts_reference(&self, input: Input<'_>) -> bool {
        let is_descriptor = || input.is_upper() && self.resolver.is_in_mib(self.env) && !input.is("NULL");
        grammar::value::starts_value_reference(input) || is_descriptor()
    }

    /// A MIB may write a number in hexadecimal or binary digits, as in `(0..'FF'H)`.
    fn own_notation<'a>(&mut self, ty: TypeId, input: Input<'a>) -> Option<Parsed<'a, Value>> {
        let radix = match input.kind() {
            _ if !matches!(self.schema().kind(ty), Kind::Integer(_)) || !self.resolver.is_in_mib(self.env) => {
                return None;
            }
            TokenKind::Hex => 16,
            TokenKind::Bits => 2,
            _ => return None,
        };
        let digits = input.text().split('\'').nth(1).filter(|digits| digits.len() <= MAX_DIGITS)?;
        Some(Ok((input.skip(1), Value::Integer(BigInt::parse_bytes(digits.as_bytes(), radix)?))))
    }

    fn prepare(&mut self, ty: TypeId) {
        let span = self.resolver.schema[ty].span.clone();
        // If the shape depends on itself, it is still the placeholder NULL. The value then fails to fit it.
        if let Ok(Kind::Octets | Kind::Bits(_)) = self.resolver.completed(ty, &span) {
            self.resolver.complete_contents(ty);
        }
        if let Some(table) = self.resolver.schema[ty]
            .relation
            .as_ref()
            .filter(|relation| !relation.governors.is_empty())
            .and_then(|relation| relation.table)
        {
            self.resolver.complete_table(table);
        }
    }

    fn reference<'a>(&mut self, input: Input<'a>, wanted: Option<TypeId>) -> Parsed<'a, (TypeId, Value)> {
        let (rest, reference) = grammar::types::reference(input)?;
        // The brackets around the reference also use stack, so they count toward the depth.
        self.resolver.depth += input.nesting();
        let value = self.resolver.referenced_value(&reference, self.env, wanted);
        self.resolver.depth -= input.nesting();
        Ok((rest, value.map_err(fatal)?))
    }

    fn ty<'a>(&mut self, input: Input<'a>) -> Parsed<'a, TypeId> {
        let (rest, written) = grammar::types::ty(input)?;
        let ty = self.resolver.ty(&written, self.env).map_err(fatal)?;
        // Prefer the built-in type, whose keyword is its name, so that the value can be written out again.
        Ok((rest, self.resolver.schema.built_in(&input.phrase_to(rest).to_string()).unwrap_or(ty)))
    }
}
