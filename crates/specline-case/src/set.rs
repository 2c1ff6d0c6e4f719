//! The sets that clauses give: values, ranges, and object names with sets in them.

use nom::Parser;
use nom::combinator::cut;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use specline_asn1::notation::{self, NameScope, adapt, read_number};
use specline_asn1::{End, Integers, Kind, Name, Oid, Role, TypeId, Value, ber};
use specline_gdmo::grammar::label;
use specline_gdmo::{Model, ObjectName};
use specline_source::parse::{Parsed, after, bracketed, diagnose, expected, fatal, flag, token, whole};
use specline_source::{Diagnostic, Input, Outcome, Phrase, Span, TokenKind, Topic};

use crate::LineScope;
use crate::notation::suggest_upper_case;

/// `a | b EXCEPT c | d`, read for one type.
#[derive(Clone, Debug)]
pub struct ValueSet {
    /// The terms before `EXCEPT`, each with its place.
    pub terms: Vec<(SetTerm, Span)>,
    /// The terms after `EXCEPT`.
    pub except: Vec<(SetTerm, Span)>,
}

/// A part of a set.
#[derive(Clone, Debug)]
pub enum SetTerm {
    /// One canonical value.
    Value(Value),
    /// Integers.
    Range(Range),
    /// Object names. The fields are the alternatives that lead to the name's type, that type, and each step's
    /// attribute, syntax and values.
    Names(Vec<Name>, TypeId, Vec<(Oid, TypeId, ValueSet)>),
}

/// `lower..upper STEP step`
#[derive(Clone, Debug)]
pub struct Range {
    /// The alternatives that lead to the integer, where the set is a CHOICE's.
    pub alternatives: Vec<Name>,
    /// The integer's type.
    pub ty: TypeId,
    /// Its first number, or `MIN`.
    pub lower: End,
    /// Its last number, or `MAX`.
    pub upper: End,
    /// At least 1.
    pub step: BigInt,
}

impl ValueSet {
    /// Reads a whole phrase as a set of values of `ty`. Their constraints are not checked.
    pub fn read(scope: LineScope<'_>, ty: TypeId, phrase: &Phrase) -> Outcome<Self> {
        Reader { scope, in_name: false, sizes: None }.whole(ty, phrase)
    }

    /// Reads a set of sizes, which are of the type `integer`. A lone `MIN` or `MAX` is that end of `permitted`, and is
    /// left out if there is no such end.
    pub fn read_sizes(scope: LineScope<'_>, integer: TypeId, phrase: &Phrase, permitted: &Integers) -> Outcome<Self> {
        Reader { scope, in_name: false, sizes: Some(permitted) }.whole(integer, phrase)
    }

    /// Whether a set has the word `end`, which is `MIN` or `MAX`, as a term of its own.
    pub fn has_lone(phrase: &Phrase, end: &str) -> bool {
        phrase.input().onward().any(|at| at.is(end) && is_lone(at))
    }

    /// Whether the set contains a canonical value of `ty`. An object's name matches in both its distinguished and its
    /// local form.
    pub fn contains(&self, model: &Model, ty: TypeId, value: &Value) -> bool {
        let any = |terms: &[(SetTerm, Span)]| terms.iter().any(|(term, _)| term.contains(model, ty, value));
        any(&self.terms) && !any(&self.except)
    }
}

impl SetTerm {
    /// Whether two canonical values of `ty` mean the same.
    pub fn is_same(model: &Model, ty: TypeId, one: &Value, other: &Value) -> bool {
        model.schema.same(ty, one, other)
            || model.value_as_name(ty, one).is_some_and(|name| model.value_as_name(ty, other) == Some(name))
    }

    /// Whether a canonical value of `ty` is in it.
    pub fn contains(&self, model: &Model, ty: TypeId, value: &Value) -> bool {
        match self {
            Self::Value(own) => Self::is_same(model, ty, own, value),
            Self::Range(Range { alternatives, lower, upper, step, .. }) => {
                let Some(Value::Integer(number)) = value.inside(alternatives) else { return false };
                (lower..=upper).contains(&&End::At(number.clone()))
                    && lower.finite().is_none_or(|lower| ((number - lower) % step).is_zero())
            }
            Self::Names(alternatives, ty, steps) => {
                value.inside(alternatives).and_then(|value| model.value_as_name(*ty, value)).is_some_and(|name| {
                    name.0.len() == steps.len()
                        && name.0.iter().zip(steps).all(|(rdn, (attribute, syntax, set))| {
                            rdn.attribute == *attribute
                                && ber::decode(&model.schema, *syntax, &rdn.value)
                                    .is_ok_and(|value| set.contains(model, *syntax, &value))
                        })
                })
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'s> {
    scope: LineScope<'s>,
    /// Whether the set is the value of one step of a name. If so, a `|` or `EXCEPT` that is followed by another name
    /// belongs to the outer set.
    in_name: bool,
    /// In a set of sizes, those that the type permits.
    sizes: Option<&'s Integers>,
}

/// Whether the word here is no end of a range.
fn is_lone(input: Input<'_>) -> bool {
    [input.back(), input.skip(1)].iter().all(|beside| !matches!(beside.text(), ".." | "<"))
}

impl Reader<'_> {
    fn whole(self, ty: TypeId, phrase: &Phrase) -> Outcome<ValueSet> {
        whole(phrase, |input| self.set(ty, input)).map_err(|problem| {
            let word = problem.span.clone();
            suggest_upper_case(problem, &word)
        })
    }

    fn set<'a>(mut self, ty: TypeId, input: Input<'a>) -> Parsed<'a, ValueSet> {
        let (rest, terms) = self.union(ty, input)?;
        let (rest, except) =
            if self.continues(rest, "EXCEPT") { self.union(ty, rest.skip(1))? } else { (rest, vec![]) };
        Ok((rest, ValueSet { terms, except }))
    }

    fn continues(self, input: Input<'_>, operator: &str) -> bool {
        input.is(operator) && !(self.in_name && after_alternatives(input.skip(1)).is("/"))
    }

    fn union<'a>(&mut self, ty: TypeId, mut input: Input<'a>) -> Parsed<'a, Vec<(SetTerm, Span)>> {
        let mut all = vec![];
        loop {
            let (rest, terms) = if input.is("(") {
                bracketed("(", |input| self.union(ty, input), ")").parse(input)?
            } else {
                self.terms(ty, input)
                    .map(|(rest, terms)| (rest, terms.into_iter().map(|term| (term, input.span_to(rest))).collect()))?
            };
            all.extend(terms);
            if !self.continues(rest, "|") {
                return Ok((rest, all));
            }
            input = rest.skip(1);
        }
    }

    fn terms<'a>(&mut self, ty: TypeId, input: Input<'a>) -> Parsed<'a, Vec<SetTerm>> {
        if let Some(names) = self.names(ty, input).filter(|_| !self.in_name) {
            return names.map(|(rest, names)| (rest, vec![names]));
        }
        if let Some(sizes) = self.sizes.filter(|_| matches!(input.text(), "MIN" | "MAX") && is_lone(input)) {
            let size = if input.is("MIN") { sizes.least() } else { sizes.greatest() };
            return Ok((input.skip(1), size.cloned().map(Value::Integer).map(SetTerm::Value).into_iter().collect()));
        }
        let (rest, first) = match flag(input, "MIN") {
            (rest, true) => (rest, None),
            _ => notation::read(&mut self.scope, ty, input).map(|(rest, value)| (rest, Some(value)))?,
        };
        match first {
            Some(value) if !rest.is("..") && !rest.is("<") => {
                Ok((rest, vec![SetTerm::Value(self.scope.schema().canonical(ty, value))]))
            }
            first => self.range(ty, first, input, rest),
        }
    }

    fn range<'a>(
        &mut self,
        ty: TypeId,
        first: Option<Value>,
        start: Input<'a>,
        input: Input<'a>,
    ) -> Parsed<'a, Vec<SetTerm>> {
        let schema = &self.scope.model.schema;
        let sample =
            first.clone().or_else(|| adapt(&mut self.scope, ty, schema.built_in("INTEGER")?, Value::integer(0)));
        let mut alternatives = vec![];
        let mut inner = ty;
        let mut part = sample.as_ref();
        while let Some(Value::Choice(name, value)) = part {
            alternatives.push(name.clone());
            inner = schema.kind(inner).member(name).map_or(inner, |member| member.ty);
            part = Some(&**value);
        }
        let kind = schema.kind(inner);
        let number = |value: &Value| match value {
            Value::Integer(number) => Some(number.clone()),
            Value::Enumerated(name) => kind.number_of(name).cloned(),
            _ => None,
        };
        if !matches!(kind, Kind::Integer(_) | Kind::Enumerated(_)) {
            let message = format!("{} has no ranges", schema.type_name(inner));
            let error = Diagnostic::error(Topic::Value, &start.span_to(input.skip(2)), message);
            return Err(fatal(error.hint("list the values, with `|` between them")));
        }
        let (rest, above) = flag(input, "<");
        let (rest, below) = flag(cut(token("..")).parse(rest)?.0, "<");
        let (rest, last) = match flag(rest, "MAX") {
            (rest, true) => (rest, None),
            _ => notation::read(&mut self.scope, inner, rest).map(|(rest, value)| (rest, Some(value)))?,
        };
        let (end, step) = after("STEP", read_number).parse(rest)?;
        let step = step.unwrap_or_else(BigInt::one);
        let lower = first
            .and_then(|first| number(first.innermost()))
            .map_or(End::Min, |lower| End::At(lower + u8::from(above)));
        let upper = last.as_ref().and_then(number).map_or(End::Max, |upper| End::At(upper - u8::from(below)));
        if !step.is_positive() {
            return expected(rest.skip(1), "a step of at least 1");
        }
        if lower > upper {
            let range = start.span_to(rest);
            let mut error = Diagnostic::error(Topic::Value, &range, "this range is empty");
            if !above && !below {
                let swapped = format!("{}..{}", input.skip(1).span_to(rest).text(), start.span_to(input).text());
                error = error.fix(&range, swapped);
            }
            return Err(fatal(error.hint("write the lesser end first")));
        }
        let Kind::Enumerated(items) = kind else {
            return Ok((end, vec![SetTerm::Range(Range { alternatives, ty: inner, lower, upper, step })]));
        };
        let range = SetTerm::Range(Range { alternatives: vec![], ty: inner, lower, upper, step });
        let within = items
            .items
            .iter()
            .filter(|item| range.contains(self.scope.model, inner, &Value::Integer(item.number.clone())));
        Ok((
            end,
            within.map(|item| SetTerm::Value(Value::Enumerated(item.name.clone()).within(&alternatives))).collect(),
        ))
    }

    /// `/a=1/b=1..4`, perhaps after the names of alternatives.
    fn names<'a>(&mut self, mut ty: TypeId, mut input: Input<'a>) -> Option<Parsed<'a, SetTerm>> {
        let model = self.scope.model;
        let mut alternatives = vec![];
        while input.skip(1).is(":") && model.schema[ty].role.is_none() {
            let alternative = model.schema.kind(ty).member(input.text())?;
            alternatives.push(alternative.name.clone());
            ty = alternative.ty;
            input = input.skip(2);
        }
        if !input.is("/") {
            return None;
        }
        let (path, ty) = name_taker(model, ty, 0)?;
        alternatives.extend(path);
        Some(self.steps(input).and_then(|(rest, steps)| {
            if steps.len() != 1 && model.schema[ty].role == Some(Role::RelativeName) {
                let message = "a relative name has only one step";
                return Err(fatal(Diagnostic::error(Topic::Value, &input.span_to(rest), message)));
            }
            Ok((rest, SetTerm::Names(alternatives, ty, steps)))
        }))
    }

    fn steps<'a>(self, mut input: Input<'a>) -> Parsed<'a, Vec<(Oid, TypeId, ValueSet)>> {
        let mut steps = vec![];
        if ObjectName::is_empty_at(input) {
            return Ok((input.skip(1), steps));
        }
        while input.is("/") {
            let (rest, (label, ())) = cut((label, token("="))).parse(input.skip(1))?;
            let (attribute, syntax) = self.scope.model.naming_attribute(&label).map_err(fatal)?;
            let (rest, set) =
                Reader { in_name: true, ..self }.set(syntax, rest).map_err(|failure| fatal(diagnose(failure)))?;
            steps.push((attribute, syntax, set));
            input = rest;
        }
        Ok((input, steps))
    }
}

/// The position after any `alternative :` that stand here.
pub(crate) fn after_alternatives(mut input: Input<'_>) -> Input<'_> {
    while input.kind() == TokenKind::Word && input.skip(1).is(":") {
        input = input.skip(2);
    }
    input
}

/// The alternatives that lead to the one type of names in a CHOICE, and that type.
fn name_taker(model: &Model, ty: TypeId, depth: usize) -> Option<(Vec<Name>, TypeId)> {
    match (model.schema[ty].role, model.schema.kind(ty)) {
        (Some(Role::ObjectInstance | Role::DistinguishedName | Role::RelativeName), _) => Some((vec![], ty)),
        (_, Kind::Choice(alternatives)) if depth < 4 => {
            let mut takers = alternatives.items.iter().filter_map(|alternative| {
                let (mut path, ty) = name_taker(model, alternative.ty, depth + 1)?;
                path.insert(0, alternative.name.clone());
                Some((path, ty))
            });
            takers.next().filter(|_| takers.next().is_none())
        }
        _ => None,
    }
}
