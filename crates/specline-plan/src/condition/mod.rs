//! Gives conditions their meaning. As in SQL, a comparison with an absent node is neither true nor false.

use std::cmp::Ordering;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::One;
use specline_asn1::{End, Integers, Kind, Name, TypeId, Value};
use specline_case::notation::Selector;
use specline_case::{Form, LineScope, Reference, Resolved, Term as SetTerm, ValueSet, fit, matches_in_type};
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};
use specline_space::{Formula, Relation, Term};

use crate::expression::{Condition, Expression};
use crate::logic::{Logic, Said, Site, Unsayable, What, within};

/// When a condition is true, and when it is false.
pub(crate) struct Truth {
    pub holds: Formula,
    pub fails: Formula,
}

impl Truth {
    /// From when each of some exclusive situations arises, and what is true in it.
    fn of(situations: impl IntoIterator<Item = (Formula, Formula)>) -> Self {
        let (holds, fails): (Vec<_>, Vec<_>) =
            situations.into_iter().map(|(when, truth)| (both(when.clone(), truth.clone()), both(when, !truth))).unzip();
        Self { holds: Formula::or(holds), fails: Formula::or(fails) }
    }

    fn negated(self) -> Self {
        Self { holds: self.fails, fails: self.holds }
    }
}

/// A test of a node's picks says by itself that the node is held.
fn both(when: Formula, truth: Formula) -> Formula {
    match (&when, &truth) {
        (Formula::Held(held), Formula::Picks(node, _)) if held == node => truth,
        _ => Formula::and([when, truth]),
    }
}

/// Reads the conditions of one line.
pub(crate) struct Conditions<'t> {
    pub logic: Logic<'t>,
    /// That line and those before it.
    pub forms: &'t [Arc<Form>],
}

/// One side of a comparison.
enum Operand<'e, 't> {
    Nodes(Vec<Site<'t>>, Vec<TypeId>),
    Value(&'e Phrase),
    Arithmetic,
}

impl<'t> Conditions<'t> {
    fn scope(&self) -> LineScope<'t> {
        LineScope { model: self.logic.model, earlier: &[] }
    }

    pub(crate) fn truth(&self, condition: &Condition) -> Outcome<Truth> {
        let each = |operands: &[Condition]| {
            operands
                .iter()
                .map(|operand| self.truth(operand).map(|truth| (truth.holds, truth.fails)))
                .collect::<Outcome<(Vec<_>, Vec<_>)>>()
        };
        Ok(match condition {
            Condition::Or(operands) => {
                each(operands).map(|(holds, fails)| Truth { holds: Formula::or(holds), fails: Formula::and(fails) })?
            }
            Condition::And(operands) => {
                each(operands).map(|(holds, fails)| Truth { holds: Formula::and(holds), fails: Formula::or(fails) })?
            }
            Condition::Not(inner) => self.truth(inner)?.negated(),
            // A plan's grammar gives no flag.
            Condition::Present(selector) | Condition::Flag(selector) => {
                let present = Formula::or(self.nodes(selector)?.0.into_iter().map(|site| site.held));
                Truth { fails: !present.clone(), holds: present }
            }
            Condition::In(tested, set) => self.membership(tested, set)?,
            Condition::Compare(left, relation, right) => self.comparison(left, *relation, right)?,
        })
    }

    /// The line that a selector speaks of, its spelling there, and the types that it can mean.
    pub(crate) fn resolve(&self, selector: &Selector) -> Outcome<(usize, Resolved, Vec<TypeId>)> {
        let (model, first) = (self.logic.model, selector.segments[0].text());
        let own = self.forms.len() - 1;
        let labelled =
            self.forms.iter().position(|form| form.label.as_deref() == Some(first)).filter(|_| !selector.anchored);
        let in_own_line = match self.forms[own].syntax {
            Some(root) => matches_in_type(&model.schema, root, self.forms[own].operation.name(model), selector),
            None => Err(Diagnostic::error(
                Topic::Meaning,
                &selector.span,
                "this line sends no value for a condition to read",
            )),
        };
        match labelled.filter(|_| selector.segments.len() > 1 || in_own_line.is_err()) {
            Some(line) => match Reference::resolve(model, &self.forms[line], line, selector)? {
                reference if reference.is_reply => Err(Diagnostic::error(
                    Topic::Meaning,
                    &selector.span,
                    "a condition chooses cases before any is sent, so it cannot read a reply",
                )
                .hint("test a reply with `EXPECT REPLY`")),
                reference => Ok((line, reference.selector, reference.types)),
            },
            None => in_own_line
                .map(|selection| (own, selection.resolved, selection.matches.iter().map(|found| found.ty).collect())),
        }
    }

    fn nodes(&self, selector: &Selector) -> Outcome<(Vec<Site<'t>>, Vec<TypeId>)> {
        let (line, resolved, types) = self.resolve(selector)?;
        Ok((said(self.logic.sites(line, &resolved), &selector.span)?, types))
    }

    /// `beside` holds the types on the other side, whose items and named numbers come before selectors.
    fn operand<'e>(&self, expression: &'e Expression, beside: &[TypeId]) -> Outcome<Operand<'e, 't>> {
        let schema = &self.logic.model.schema;
        match expression {
            Expression::Atom(phrase, None) => Ok(Operand::Value(phrase)),
            Expression::Atom(phrase, Some(selector)) => {
                let is_item = beside
                    .iter()
                    .any(|&ty| schema.kind(ty).named_numbers().iter().any(|item| *item.name == *phrase.span().text()));
                match self.resolve(selector) {
                    Ok(_) if !is_item => self.nodes(selector).map(|(sites, types)| Operand::Nodes(sites, types)),
                    Err(problem) if problem.topic != Topic::Undefined && selector.segments.len() > 1 => Err(problem),
                    _ => Ok(Operand::Value(phrase)),
                }
            }
            _ => Ok(Operand::Arithmetic),
        }
    }

    fn types_of(&self, expression: &Expression) -> Vec<TypeId> {
        let Expression::Atom(_, Some(selector)) = expression else { return vec![] };
        self.resolve(selector).map(|(.., types)| types).unwrap_or_default()
    }

    fn comparison(&self, left: &Expression, relation: Relation, right: &Expression) -> Outcome<Truth> {
        let span = left.span().to(&right.span());
        let oriented = |truth: Truth| if relation == Relation::Ne { truth.negated() } else { truth };
        let is_equality = matches!(relation, Relation::Eq | Relation::Ne);
        match (self.operand(left, &[])?, self.operand(right, &self.types_of(left))?) {
            (Operand::Nodes(sites, types), Operand::Value(value)) => {
                self.with_value(sites, &types, relation, value, right)
            }
            (Operand::Value(value), Operand::Nodes(sites, types)) => {
                self.with_value(sites, &types, relation.mirrored(), value, left)
            }
            (Operand::Nodes(a, left_types), Operand::Nodes(b, right_types))
                if is_equality && self.are_alike(&left_types, &right_types) =>
            {
                let pair = |(a, b): (&Site<'t>, &Site<'t>)| {
                    let same = match (&a.what, &b.what) {
                        (What::Node(a), What::Node(b)) => self.logic.equal(a, b)?,
                        (What::Node(node), What::Value(value)) | (What::Value(value), What::Node(node)) => {
                            self.logic.has(node, Some(value))?
                        }
                        (What::Value(a), What::Value(b)) => Formula::Const(a == b),
                    };
                    Ok((Formula::and([a.held.clone(), b.held.clone()]), same))
                };
                said(pairs(&a, &b).and_then(|pairs| pairs.map(pair).collect::<Said<Vec<_>>>()), &span)
                    .map(Truth::of)
                    .map(oriented)
            }
            (Operand::Nodes(a, types), Operand::Nodes(b, others))
                if self.are_alike(&types, &others)
                    && types
                        .iter()
                        .all(|&ty| matches!(self.logic.model.schema.kind(ty), Kind::Text(_) | Kind::Real)) =>
            {
                let listed = |sites: &[Site<'t>]| {
                    said(
                        sites.iter().map(|site| self.logic.site_cases(site)).flatten_ok().collect::<Said<Vec<_>>>(),
                        &span,
                    )
                };
                let pair = |((when, a), (also, b)): (&(Formula, Value), &(Formula, Value))| {
                    Some((Formula::and([when.clone(), also.clone()]), Formula::Const(stands(relation, order(a, b)?))))
                };
                Ok(Truth::of(said(pairs(&listed(&a)?, &listed(&b)?), &span)?.filter_map(pair)))
            }
            _ => {
                let (a, b) = (self.numbers(left, &self.types_of(right))?, self.numbers(right, &self.types_of(left))?);
                let pair = |((when, a), (also, b)): (&(Formula, Term), &(Formula, Term))| {
                    (Formula::and([when.clone(), also.clone()]), Formula::Compare(a.clone(), relation, b.clone()))
                };
                Ok(Truth::of(said(pairs(&a, &b), &span)?.map(pair)))
            }
        }
    }

    fn are_alike(&self, left: &[TypeId], right: &[TypeId]) -> bool {
        left.iter()
            .cartesian_product(right)
            .any(|(&a, &b)| fit(&self.logic.model.schema, a, b).is_some_and(|path| path.is_empty()))
    }

    fn with_value(
        &self,
        sites: Vec<Site<'t>>,
        types: &[TypeId],
        relation: Relation,
        phrase: &Phrase,
        written: &Expression,
    ) -> Outcome<Truth> {
        let tested = self.tested(sites, types, phrase).map_err(|problem| {
            self.as_selector(written)
                .filter(|_| problem.topic == Topic::Undefined && problem.hints.is_empty())
                .unwrap_or(problem)
        })?;
        if matches!(relation, Relation::Eq | Relation::Ne) {
            let truth = self.in_sets(tested, &phrase.span())?;
            return Ok(if relation == Relation::Ne { truth.negated() } else { truth });
        }
        let mut situations = vec![];
        for (site, set) in tested {
            let [(SetTerm::Value(bound), _)] = &set.terms[..] else { return Err(unordered(&phrase.span())) };
            let order = |value: &Value| match self.logic.number(site.ty, value).zip(self.logic.number(site.ty, bound)) {
                Some((a, b)) => Some(a.cmp(&b)),
                None => order(value.innermost(), bound.innermost()),
            };
            order(bound).ok_or_else(|| unordered(&phrase.span()))?;
            let integers = self.logic.number(site.ty, bound).map(|bound| side(relation, bound));
            let is_true = |value: &Value| order(value).is_some_and(|order| stands(relation, order));
            let is_known = self.passes(
                &site,
                &|_| integers.as_ref().map(|_| Integers::all()),
                &|value| order(value).is_some(),
                &phrase.span(),
            )?;
            situations.push((
                both(site.held.clone(), is_known),
                self.passes(&site, &|_| integers.clone(), &is_true, &phrase.span())?,
            ));
        }
        Ok(Truth::of(situations))
    }

    /// The error that an atom has as a selector.
    fn as_selector(&self, expression: &Expression) -> Option<Diagnostic> {
        if let Expression::Atom(_, Some(selector)) = expression { self.resolve(selector).err() } else { None }
    }

    /// Each site with the set read at its type, or at its elements' where only they fit.
    fn tested(&self, mut sites: Vec<Site<'t>>, types: &[TypeId], set: &Phrase) -> Outcome<Vec<(Site<'t>, ValueSet)>> {
        let schema = &self.logic.model.schema;
        let read = |ty: TypeId| ValueSet::read(self.scope(), ty, set);
        let mut types = types.to_vec();
        for _ in 0..specline_source::MAX_NESTING {
            let readings = types
                .iter()
                .copied()
                .chain(sites.iter().map(|site| site.ty))
                .unique()
                .map(|ty| (ty, read(ty)))
                .collect_vec();
            if readings.iter().any(|(_, reading)| reading.is_ok()) {
                let of = |ty| readings.iter().find(|(own, _)| *own == ty)?.1.clone().ok();
                return Ok(sites.into_iter().filter_map(|site| of(site.ty).map(|set| (site, set))).collect());
            }
            let has_inside = readings.iter().any(|(ty, _)| matches!(schema.kind(*ty), Kind::List { .. } | Kind::Open));
            if let Some((_, Err(problem))) = readings.into_iter().next().filter(|_| !has_inside) {
                return Err(problem);
            }
            types = types
                .iter()
                .filter_map(|&ty| if let Kind::List { element, .. } = schema.kind(ty) { Some(*element) } else { None })
                .collect();
            sites = said(self.logic.elements(sites), &set.span())?;
        }
        Err(Diagnostic::error(Topic::Value, &set.span(), "this fits no node that the selector means"))
    }

    fn passes(
        &self,
        site: &Site<'t>,
        integers: &dyn Fn(&[Name]) -> Option<Integers>,
        test: &dyn Fn(&Value) -> bool,
        span: &Span,
    ) -> Outcome<Formula> {
        match &site.what {
            What::Node(node) => said(self.logic.passes(node, integers, test), span),
            What::Value(value) => Ok(Formula::Const(test(value))),
        }
    }

    fn in_sets(&self, tested: Vec<(Site<'t>, ValueSet)>, span: &Span) -> Outcome<Truth> {
        let situation = |(site, set): (Site<'t>, ValueSet)| {
            let is_in = match (&site.what, &set.terms[..], &set.except[..]) {
                (What::Node(node), [(SetTerm::Value(value), _)], []) => said(self.logic.has(node, Some(value)), span)?,
                _ => self.passes(
                    &site,
                    &|alternatives| integers_of(&set, alternatives),
                    &|value| set.contains(self.logic.model, site.ty, value),
                    span,
                )?,
            };
            Ok((site.held, is_in))
        };
        tested.into_iter().map(situation).collect::<Outcome<Vec<_>>>().map(Truth::of)
    }

    fn membership(&self, tested: &Expression, set: &Phrase) -> Outcome<Truth> {
        if let Operand::Nodes(sites, types) = self.operand(tested, &[])? {
            return self.in_sets(self.tested(sites, &types, set)?, &set.span());
        }
        let numbers = self.numbers(tested, &[])?;
        let plain = self
            .logic
            .model
            .schema
            .built_in("INTEGER")
            .map(|integer| ValueSet::read(self.scope(), integer, set))
            .transpose()?;
        let integers = plain.and_then(|set| integers_of(&set, &[])).ok_or_else(|| {
            Diagnostic::error(
                Topic::Limit,
                &set.span(),
                "a stepped range here needs both its ends, and at most 100000 values",
            )
        })?;
        Ok(Truth::of(numbers.into_iter().map(|(when, term)| (when, within(&term, &integers)))))
    }

    /// The numbers that an expression can stand for, each with when it does.
    fn numbers(&self, expression: &Expression, beside: &[TypeId]) -> Outcome<Vec<(Formula, Term)>> {
        let (schema, span) = (&self.logic.model.schema, expression.span());
        let combine =
            |so_far: Vec<(Formula, Term)>, operand: &Expression, operator: fn(Box<Term>, Box<Term>) -> Term| {
                let apply = |((when, a), (also, b)): (&(Formula, Term), &(Formula, Term))| {
                    (Formula::and([when.clone(), also.clone()]), operator(Box::new(a.clone()), Box::new(b.clone())))
                };
                Ok(said(pairs(&so_far, &self.numbers(operand, beside)?), &span)?.map(apply).collect_vec())
            };
        let constant = |number: u8| vec![(Formula::Const(true), Term::Const(number.into()))];
        match (expression, self.operand(expression, beside)?) {
            (Expression::Sum(operands, _), _) => operands.iter().try_fold(constant(0), |sum, (adds, operand)| {
                combine(sum, operand, if *adds { Term::Add } else { Term::Sub })
            }),
            (Expression::Product(factors, _), _) => {
                factors.iter().try_fold(constant(1), |product, factor| combine(product, factor, Term::Mul))
            }
            (_, Operand::Nodes(sites, types)) => {
                fn is_numeric(schema: &specline_asn1::Schema, ty: TypeId, levels: usize) -> bool {
                    match schema.kind(ty) {
                        Kind::Integer(_) | Kind::Enumerated(_) | Kind::Open => true,
                        Kind::List { element, .. } => levels > 0 && is_numeric(schema, *element, levels - 1),
                        kind @ Kind::Choice(_) => {
                            levels > 0 && kind.members().iter().any(|member| is_numeric(schema, member.ty, levels - 1))
                        }
                        _ => false,
                    }
                }
                if !types.is_empty() && !types.iter().any(|&ty| is_numeric(schema, ty, 3)) {
                    let error = Diagnostic::error(
                        Topic::Meaning,
                        &span,
                        format!("`{}` is {}, not a whole number", span.text(), schema.type_name(types[0])),
                    );
                    return Err(error.hint(
                        "other nodes can be compared with a value, or with `=` and `/=` with a node of their own type",
                    ));
                }
                let of = |site: Site<'t>| match &site.what {
                    What::Node(node) => self.logic.numbers(node),
                    What::Value(value) => Ok(self
                        .logic
                        .number(site.ty, value)
                        .map(|number| (site.held, Term::Const(number)))
                        .into_iter()
                        .collect()),
                };
                said(
                    self.logic.elements(sites).and_then(|sites| sites.into_iter().map(of).flatten_ok().collect()),
                    &span,
                )
            }
            (_, Operand::Value(phrase)) => {
                let read = |ty: TypeId| {
                    self.logic.model.scope().unchecked_value(ty, phrase).map(|value| self.logic.number(ty, &value))
                };
                let readings = beside.iter().copied().chain(schema.built_in("INTEGER")).map(read);
                match readings
                    .reduce(Result::or)
                    .transpose()
                    .map_err(|problem| self.as_selector(expression).unwrap_or(problem))?
                    .flatten()
                {
                    Some(number) => Ok(vec![(Formula::Const(true), Term::Const(number))]),
                    None => Err(Diagnostic::error(Topic::Value, &span, "expected a whole number")),
                }
            }
            (_, Operand::Arithmetic) => Ok(vec![]),
        }
    }
}

fn pairs<'a, A, B>(a: &'a [A], b: &'a [B]) -> Said<impl Iterator<Item = (&'a A, &'a B)>> {
    const MAX_PAIRS: usize = 250_000;
    (a.len().saturating_mul(b.len()) <= MAX_PAIRS).then(|| a.iter().cartesian_product(b)).ok_or(Unsayable::TooMany)
}

pub(crate) fn said<T>(result: Said<T>, span: &Span) -> Outcome<T> {
    result.map_err(|why| match why {
        Unsayable::TooMany => Diagnostic::error(Topic::Limit, span, "this would take comparing too many values one by one").hint("narrow the nodes that it reads, or compare their parts"),
        Unsayable::TwoAtOnce => Diagnostic::error(Topic::Ambiguous, span, format!("a trigger could hold two nodes that `{}` means", span.text()))
            .hint("make the selector longer, as in `from.sN`; what is in a list can be read only while the list has at most one element"),
    })
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Real(a), Value::Real(b)) => a.compare(b),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

/// Whether two things in this order stand in an order relation.
fn stands(relation: Relation, order: Ordering) -> bool {
    side(relation, BigInt::ZERO).contains(&(order as i8).into())
}

fn unordered(span: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, span, "only numbers, enumerations and strings have an order")
}

/// The integers that stand in an order relation to `bound`.
fn side(relation: Relation, bound: BigInt) -> Integers {
    match relation {
        Relation::Lt => Integers::at_least(bound).complement(),
        Relation::Le => Integers::range(End::Min, End::At(bound)),
        Relation::Gt => Integers::at_least(bound + 1u8),
        _ => Integers::at_least(bound),
    }
}

/// The integers of a set that lie inside `alternatives`; none if a stepped range is too long to list.
fn integers_of(set: &ValueSet, alternatives: &[Name]) -> Option<Integers> {
    let of = |(term, _): &(SetTerm, Span)| match term {
        SetTerm::Range(range) if range.alternatives != alternatives => Some(Integers::default()),
        SetTerm::Range(range) if range.step.is_one() => Some(Integers::range(range.lower.clone(), range.upper.clone())),
        SetTerm::Range(range) => {
            let run = crate::domain::run(range.lower.finite()?, range.upper.finite()?, range.step.clone());
            Some(Integers::of(
                (0..u32::try_from(&run.count).ok().filter(|&count| count <= 100_000)?)
                    .map(|index| &run.first + &run.step * index),
            ))
        }
        SetTerm::Value(value) => match alternatives.iter().try_fold(value, |value, name| value.member(name)) {
            Some(Value::Integer(number)) => Some(Integers::of([number.clone()])),
            _ => Some(Integers::default()),
        },
        SetTerm::Names(..) => Some(Integers::default()),
    };
    let union = |terms: &[(SetTerm, Span)]| {
        terms
            .iter()
            .map(of)
            .collect::<Option<Vec<_>>>()
            .map(|sets| sets.iter().flat_map(|set| set.ranges().to_vec()).collect::<Integers>())
    };
    Some(union(&set.terms)?.without(&union(&set.except)?))
}
