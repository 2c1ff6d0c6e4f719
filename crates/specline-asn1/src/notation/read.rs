//! Reads a value of a known type: X.680's notation, and X.208's where that differs.

use itertools::Itertools;
use nom::Parser;
use specline_source::parse::{Parsed, braced_list, diagnose, expected, fatal, flag, nested, unexpected};
use specline_source::{Diagnostic, Dialect, Input, Phrase, SourceFile, TokenKind, Topic, listing, matching, nearest};

use super::literal;
use crate::grammar::value::starts_value_reference;
use crate::grammar::value_extent;
use crate::{
    Component, Enclosing, Kind, Name, NamedNumber, Open, Real, Schema, ShapeId, Strictness, TypeId, Value, ber,
};

/// Resolves the names in a value, according to where the value is written.
pub trait NameScope {
    /// The schema that holds the types.
    fn schema(&self) -> &Schema;

    /// Makes sure that the structure of `ty` is resolved.
    fn prepare(&mut self, _ty: TypeId) {}

    /// Whether a reference to a value could begin here.
    fn starts_reference(&self, input: Input<'_>) -> bool {
        starts_value_reference(input)
    }

    /// Reads a reference to a value. If several values have the name, the `wanted` type may decide between them.
    fn reference<'a>(&mut self, input: Input<'a>, wanted: Option<TypeId>) -> Parsed<'a, (TypeId, Value)>;

    /// Reads the type that stands before the colon in a value of an open type.
    fn ty<'a>(&mut self, input: Input<'a>) -> Parsed<'a, TypeId>;

    /// Reads a value in an extra notation that only this scope has, such as an object's name. `None` if none stands
    /// here.
    fn own_notation<'a>(&mut self, _ty: TypeId, _input: Input<'a>) -> Option<Parsed<'a, Value>> {
        None
    }

    /// Whether a name may be written in another letter case.
    fn ignores_case(&self) -> bool {
        false
    }
}

/// Reads one value of `ty`. It is neither canonical nor checked against constraints.
pub fn read<'a>(scope: &mut dyn NameScope, ty: TypeId, input: Input<'a>) -> Parsed<'a, Value> {
    Reader { scope, bare: vec![], tries: 0 }.value(ty, input, &Enclosing::default())
}

/// How many alternatives may be tried in all for values that do not name theirs. Without a limit, this could take
/// exponential time.
const MAX_TRIES: usize = 100_000;

struct Reader<'s> {
    scope: &'s mut dyn NameScope,
    /// The CHOICE types whose alternatives are being tried, each with the token's position. This stops endless
    /// recursion.
    bare: Vec<(ShapeId, u32)>,
    tries: usize,
}

impl Reader<'_> {
    fn value<'a>(&mut self, ty: TypeId, input: Input<'a>, enclosing: &Enclosing<'_>) -> Parsed<'a, Value> {
        self.scope.prepare(ty);
        if let Some(parsed) = self.scope.own_notation(ty, input) {
            return parsed;
        }
        let kind = self.scope.schema().kind(ty).clone();
        if let Some(named) = self.named(input, kind.named_numbers(), |named| &named.name) {
            match kind {
                Kind::Integer(_) => return Ok((input.skip(1), Value::Integer(named.number.clone()))),
                Kind::Enumerated(_) => return Ok((input.skip(1), Value::Enumerated(named.name.clone()))),
                _ => {}
            }
        }
        match &kind {
            Kind::Octets if let Some(parsed) = literal::conventional(self.scope.schema()[ty].convention, input) => {
                parsed.map(|(rest, octets)| (rest, Value::Octets(octets)))
            }
            Kind::Broken(cause) => Err(fatal(cause.clone())),
            Kind::Choice(alternatives) => self.choice(ty, &alternatives.items, input, enclosing),
            Kind::Open => self.open(ty, input, enclosing),
            Kind::Octets | Kind::Bits(_) if input.is("CONTAINING") => self.contained(ty, input, enclosing),
            _ if self.scope.starts_reference(input) => self.reference(ty, input),
            Kind::Record { components, .. } if input.is("{") => self.record(&components.items, input, enclosing),
            &Kind::List { element, .. } if input.is("{") => {
                braced_list(|input| self.value(element, input, enclosing)).map(Value::List).parse(input)
            }
            _ => literal::value(self.scope, &kind, input),
        }
    }

    fn named<'t, T>(&self, input: Input<'_>, items: &'t [T], name: impl Fn(&T) -> &Name) -> Option<&'t T> {
        if input.kind() != TokenKind::Word {
            return None;
        }
        match matching(input.text(), items, |item| name(item)).as_slice() {
            &[only] if self.scope.ignores_case() || &**name(only) == input.text() => Some(only),
            _ => None,
        }
    }

    fn reference<'a>(&mut self, ty: TypeId, input: Input<'a>) -> Parsed<'a, Value> {
        let found = self.scope.reference(input, Some(ty));
        let (rest, (own, value)) = found.map_err(|failure| fatal(self.no_value(ty, input, diagnose(failure))))?;
        match adapt(self.scope, ty, own, value) {
            Some(value) => Ok((rest, value)),
            None => {
                let (span, schema) = (input.span_to(rest), self.scope.schema());
                let (name, own, due) = (span.text(), schema.type_name(own), schema.type_name(ty));
                Err(fatal(Diagnostic::error(
                    Topic::Value,
                    &span,
                    format!("`{name}` is a value of {own}, not of {due}"),
                )))
            }
        }
    }

    /// Rewords the error for an unknown name where a value of `ty` is due, so that it suggests only such values.
    fn no_value(&mut self, ty: TypeId, input: Input<'_>, problem: Diagnostic) -> Diagnostic {
        if problem.topic != Topic::Undefined || problem.span != input.span() {
            return problem;
        }
        let mut defined: Vec<&str> = problem.fixes.iter().map(|edit| &*edit.replacement).collect();
        // Within definitions, looking a value up would resolve it out of turn.
        if self.scope.ignores_case() {
            defined.retain(|name| self.is_value_of(ty, name));
        }
        let schema = self.scope.schema();
        let kind = schema.kind(ty);
        // Within definitions, the constraints may not be resolved yet.
        let is_permitted = |named: &&NamedNumber| {
            let value = match kind {
                Kind::Integer(_) => Value::Integer(named.number.clone()),
                Kind::Enumerated(_) => Value::Enumerated(named.name.clone()),
                _ => return true,
            };
            !self.scope.ignores_case() || schema.conform(ty, &value, Strictness::Known).is_ok()
        };
        let numbers = kind.named_numbers().iter().filter(is_permitted).map(|named| &*named.name);
        let names: Vec<&str> = numbers.chain(kind.members().iter().map(|member| &*member.name)).collect();
        if names.is_empty() && defined.len() == problem.fixes.len() {
            return problem;
        }
        let message = format!("`{}` is not a value of {}", input.text(), schema.type_name(ty));
        let suggested = [nearest(input.text(), names.iter().copied()), defined].concat();
        let error = Diagnostic::error(Topic::Undefined, &input.span(), message).offer(input.text(), &suggested);
        let other_hints = problem.hints.iter().filter(|hint| !hint.starts_with("did you mean"));
        let error = other_hints.fold(error, |error, hint| error.hint(hint));
        if names.is_empty() { error } else { error.hint(format!("it has {}", listing(names, "and"))) }
    }

    /// Whether `name` is that of a defined value which `ty` permits.
    fn is_value_of(&mut self, ty: TypeId, name: &str) -> bool {
        let name = Phrase::lex(&SourceFile::new("", name), Dialect::Plan);
        let found = self.scope.reference(name.input(), Some(ty));
        let value = found.ok().and_then(|(_, (own, value))| adapt(self.scope, ty, own, value));
        let schema = self.scope.schema();
        value.is_some_and(|value| schema.conform(ty, &schema.canonical(ty, value), Strictness::Known).is_ok())
    }

    fn record<'a>(
        &mut self,
        components: &[Component],
        input: Input<'a>,
        enclosing: &Enclosing<'_>,
    ) -> Parsed<'a, Value> {
        let mut values: Vec<(Name, Value)> = vec![];
        // A component cannot be read before its governors are. One that comes before them is read last.
        let mut postponed = vec![];
        let mut read = |reader: &mut Self, input: Input<'a>| {
            let (rest, (name, value)) = reader.component(components, &values, input, enclosing)?;
            if values.iter().any(|(earlier, _)| *earlier == name) {
                return Err(fatal(Diagnostic::error(Topic::Value, &input.span(), format!("`{name}` is given twice"))));
            }
            values.push((name, value));
            Ok((rest, ()))
        };
        let component = |input: Input<'a>| {
            if !self.precedes_governor(components, input) {
                return read(self, input);
            }
            postponed.push(input);
            value_extent(input.skip(1))
        };
        let (rest, _) = braced_list(component).parse(input)?;
        for input in postponed {
            read(self, input)?;
        }
        values.sort_by_cached_key(|(name, _)| components.iter().position(|component| component.name == *name));
        Ok((rest, Value::Record(values)))
    }

    /// Whether the component that is named at `input` depends on a later one.
    fn precedes_governor(&self, components: &[Component], input: Input<'_>) -> bool {
        let Some(index) = components.iter().position(|component| input.is(&component.name)) else { return false };
        let schema = self.scope.schema();
        let later = &components[index + 1..];
        // Most records have no key at all, and then their parts need not be searched.
        let may_govern = |later: &Component| {
            schema[later.ty].relation.is_some() || !schema.governors(components[index].ty).is_empty()
        };
        later.iter().any(may_govern)
            && schema
                .outer_governors(components[index].ty)
                .iter()
                .any(|path| later.iter().any(|later| path.begins_at(later)))
    }

    fn component<'a>(
        &mut self,
        components: &[Component],
        earlier: &[(Name, Value)],
        input: Input<'a>,
        enclosing: &Enclosing<'_>,
    ) -> Parsed<'a, (Name, Value)> {
        let enclosing = enclosing.within(components, earlier);
        let is_given = |component: &&Component| earlier.iter().any(|(name, _)| *name == component.name);
        let named = self.named(input, components, |component| &component.name);
        if let Some(component) =
            named.filter(|named| named.is_named || !matches!(input.skip(1).text(), "," | "}" | ":"))
        {
            let (rest, value) = self.value(component.ty, input.skip(1), &enclosing)?;
            return Ok((rest, (component.name.clone(), value)));
        }
        for component in components.iter().filter(|component| !component.is_named && !is_given(component)) {
            self.count_try(input)?;
            if let Ok((rest, value)) = self.value(component.ty, input, &enclosing) {
                return Ok((rest, (component.name.clone(), value)));
            }
        }
        let names = || components.iter().map(|component| &*component.name);
        let error = misfit(input, "a component's name").suggest(input.text(), names());
        Err(fatal(error.hint(format!("the components are {}", listing(names(), "and")))))
    }

    fn count_try<'a>(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        self.tries += 1;
        if self.tries <= MAX_TRIES {
            return Ok((input, ()));
        }
        let message = format!("this value could be read in more ways than the limit of {MAX_TRIES}");
        Err(fatal(Diagnostic::error(Topic::Limit, &input.span(), message).hint("name each alternative")))
    }

    fn choice<'a>(
        &mut self,
        ty: TypeId,
        alternatives: &[Component],
        input: Input<'a>,
        enclosing: &Enclosing<'_>,
    ) -> Parsed<'a, Value> {
        let (after_name, has_colon) = flag(input.skip(1), ":");
        let ends = matches!(after_name.text(), "" | "," | "}" | ")" | "|");
        if let Some(alternative) =
            self.named(input, alternatives, |alternative| &alternative.name).filter(|_| has_colon || !ends)
        {
            let (rest, value) = nested(|input| self.value(alternative.ty, input, enclosing)).parse(after_name)?;
            return Ok((rest, Value::choice(alternative.name.clone(), value)));
        }
        let referenced = self.scope.starts_reference(input).then(|| self.reference(ty, input));
        if let Some(Ok((rest, value))) = &referenced
            && !rest.is(":")
        {
            return Ok((*rest, value.clone()));
        }
        let mut readings = self.bare_readings(ty, alternatives, input, enclosing)?.1;
        let names = || alternatives.iter().map(|alternative| &*alternative.name);
        match (readings.len(), referenced) {
            (1, _) => Ok(readings.swap_remove(0)),
            (0, Some(Err(failure))) if !has_colon || input.kind() != TokenKind::Word => Err(failure),
            (0, _) => {
                let error = misfit(input, &format!("an alternative of {}", self.scope.schema().type_name(ty)));
                let hint = format!("write `name : value`, with {} as the name", listing(names(), "or"));
                Err(fatal(error.suggest(input.text(), names()).hint(hint)))
            }
            _ => {
                let names = readings.iter().filter_map(|(_, value)| value.parts().next()?.0);
                let message = format!("this value fits {}", listing(names, "and"));
                Err(fatal(Diagnostic::error(Topic::Ambiguous, &input.span(), message).hint("write `name : value`")))
            }
        }
    }

    /// Reads a CHOICE value that does not name its alternative. Returns one reading for each alternative that accepts
    /// it.
    fn bare_readings<'a>(
        &mut self,
        ty: TypeId,
        alternatives: &[Component],
        input: Input<'a>,
        enclosing: &Enclosing<'_>,
    ) -> Parsed<'a, Vec<(Input<'a>, Value)>> {
        let attempt = (self.scope.schema()[ty].shape, input.position());
        let mut readings = vec![];
        if !self.bare.contains(&attempt) {
            self.bare.push(attempt);
            for alternative in alternatives {
                self.count_try(input)?;
                let reading = nested(|input| self.value(alternative.ty, input, enclosing)).parse(input).ok();
                let reading = reading.filter(|(rest, _)| !rest.is(":"));
                readings.extend(reading.map(|(rest, value)| (rest, Value::choice(alternative.name.clone(), value))));
            }
            self.bare.pop();
        }
        // Constraints can decide between alternatives, but only once they are all resolved. That is so in a plan, and
        // not yet inside a module.
        let schema = self.scope.schema();
        let conforms = |(_, value): &(Input<'a>, Value)| {
            schema.conform(ty, &schema.canonical(ty, value.clone()), Strictness::Known).is_ok()
        };
        if readings.len() > 1 && self.scope.ignores_case() && readings.iter().any(conforms) {
            readings.retain(conforms);
        }
        // A whole number that fits both an INTEGER and a REAL means the INTEGER.
        if readings.iter().any(|(_, value)| matches!(value.innermost(), Value::Integer(_))) {
            readings.retain(|(_, value)| !matches!(value.innermost(), Value::Real(_)));
        }
        Ok((input, readings))
    }

    /// Reads `CONTAINING value`.
    fn contained<'a>(&mut self, ty: TypeId, input: Input<'a>, enclosing: &Enclosing<'_>) -> Parsed<'a, Value> {
        let schema = self.scope.schema();
        let Some(contained) = schema.contained(ty) else {
            let message = match schema.contents_rule(ty).and_then(|rule| rule.ty.and(rule.encoded_by.as_ref())) {
                Some(rules) => format!("Specline does not have the encoding rules {rules} that this string uses"),
                None => format!("{} does not say what type it contains", schema.type_name(ty)),
            };
            let error = Diagnostic::error(Topic::Value, &input.span(), message);
            return Err(fatal(error.hint("give the string itself, in hexadecimal digits")));
        };
        let (rest, value) = nested(|input| self.value(contained.ty, input, enclosing)).parse(input.skip(1))?;
        Ok((rest, Value::typed(contained.ty, value)))
    }

    fn open<'a>(&mut self, ty: TypeId, input: Input<'a>, enclosing: &Enclosing<'_>) -> Parsed<'a, Value> {
        if let (rest, true) = flag(input, "ENCODED") {
            let (rest, is_raw) = flag(rest, "RAW");
            let (end, octets) = literal::octets(rest)?;
            return match ber::Reader::new(&octets).only() {
                Err(error) if !is_raw => {
                    let error = Diagnostic::error(Topic::Value, &rest.span(), format!("not BER: {error}"));
                    Err(fatal(error.hint("for octets in PER or OER, write `ENCODED RAW`")))
                }
                _ => Ok((end, Value::Open(Open::Encoded(octets)))),
            };
        }
        let syntaxes = self.scope.schema().syntaxes(ty, enclosing);
        let is_named = |syntax: &&TypeId| input.is(self.scope.schema().type_name(**syntax)) && input.skip(1).is(":");
        let stated = match syntaxes.iter().find(is_named).copied() {
            Some(syntax) => Some((input.skip(1), syntax)),
            None if input.is_upper() && !starts_value_reference(input) => self.scope.ty(input).ok(),
            None => None,
        };
        // X.208 has no colon after the type. So a type with nothing after it, such as `NULL`, is really a value.
        let stated = stated.filter(|(rest, _)| !matches!(rest.text(), "" | "," | "}" | ")" | "|"));
        let (rest, syntax) = match (stated, self.likeliest(&syntaxes, input)) {
            (Some((rest, syntax)), _) => (flag(rest, ":").0, syntax),
            (None, Some(syntax)) => (input, syntax),
            (None, None) if self.scope.starts_reference(input) => return self.reference(ty, input),
            (None, None) => return expected(input, "`Type : value`, since nothing gives this open type's syntax"),
        };
        let (rest, value) = nested(|input| self.value(syntax, input, &Enclosing::default())).parse(rest)?;
        Ok((rest, Value::typed(syntax, value)))
    }

    /// Of the syntaxes that an open type may have, the first of which a conforming value stands at `input`. If there is
    /// none, it is the first of all.
    fn likeliest(&mut self, syntaxes: &[TypeId], input: Input<'_>) -> Option<TypeId> {
        syntaxes.iter().copied().find_or_first(|&syntax| {
            if syntaxes.len() == 1 || self.count_try(input).is_err() {
                return true;
            }
            let read = nested(|input| self.value(syntax, input, &Enclosing::default())).parse(input);
            let schema = self.scope.schema();
            read.is_ok_and(|(_, value)| {
                schema.conform(syntax, &schema.canonical(syntax, value), Strictness::Known).is_ok()
            })
        })
    }
}

fn misfit(input: Input<'_>, wanted: &str) -> Diagnostic {
    unexpected(input, wanted).with_topic(Topic::Value)
}

/// Converts a value of type `own` to a value of `ty`. It stays as it is if it fits. Otherwise it is wrapped in the only
/// alternative that accepts it.
pub fn adapt(scope: &mut dyn NameScope, ty: TypeId, own: TypeId, value: Value) -> Option<Value> {
    /// Enough for a name inside a choice of pointers inside a choice of termination points.
    const MAX_WRAPPING: usize = 4;
    wrap(scope, ty, own, value, MAX_WRAPPING)
}

fn wrap(scope: &mut dyn NameScope, ty: TypeId, own: TypeId, value: Value, levels: usize) -> Option<Value> {
    if scope.schema()[ty].shape == scope.schema()[own].shape || fits(scope, ty, &value) {
        return Some(value);
    }
    match (scope.schema().kind(ty).clone(), value) {
        (Kind::Real, Value::Integer(number)) => Real::new(number, 2, 0).map(Value::Real),
        (Kind::Open, value) => Some(Value::typed(own, value)),
        (Kind::Choice(alternatives), value) if levels > 0 => {
            let mut takers = alternatives
                .items
                .iter()
                .filter_map(|alternative| {
                    let wrapped = wrap(scope, alternative.ty, own, value.clone(), levels - 1)?;
                    let is_converted = matches!((&value, wrapped.innermost()), (Value::Integer(_), Value::Real(_)));
                    Some((is_converted, Value::choice(alternative.name.clone(), wrapped)))
                })
                .collect::<Vec<_>>();
            if takers.iter().any(|(is_converted, _)| !is_converted) {
                takers.retain(|(is_converted, _)| !is_converted);
            }
            takers.pop().filter(|_| takers.is_empty()).map(|(_, value)| value)
        }
        _ => None,
    }
}

/// Whether `value` has the structure of `ty`.
fn fits(scope: &mut dyn NameScope, ty: TypeId, value: &Value) -> bool {
    scope.prepare(ty);
    match (&scope.schema().kind(ty).clone(), value) {
        (kind @ Kind::Record { .. }, Value::Record(_)) | (kind @ Kind::Choice(_), Value::Choice(..)) => {
            value.parts().all(|(name, part)| {
                name.and_then(|name| kind.member(name)).is_some_and(|member| fits(scope, member.ty, part))
            })
        }
        (&Kind::List { element, .. }, Value::List(values)) => values.iter().all(|value| fits(scope, element, value)),
        (Kind::Enumerated(members), Value::Enumerated(name)) => members.items.iter().any(|item| item.name == *name),
        (Kind::Text(_), Value::Text(_)) | (Kind::Open, Value::Open(_)) => true,
        (Kind::Octets | Kind::Bits(_), Value::Open(Open::Typed(own, _))) => {
            let schema = scope.schema();
            schema.contained(ty).is_some_and(|contained| schema[contained.ty].shape == schema[*own].shape)
        }
        (kind, _) => kind.is_plain_kind_of(value),
    }
}
