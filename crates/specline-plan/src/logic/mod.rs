//! Says things about a tree's values as formulas over its picks: that a node has a value, or equals another.

mod constraints;
mod sites;

use itertools::Itertools;
use num_bigint::{BigInt, BigUint};
use num_traits::One;
use specline_asn1::{Integers, Kind, Name, TypeId, Value};
use specline_case::fit;
use specline_gdmo::Model;
use specline_space::{Formula, NodeId, Numbers, Relation, Run, Term};

pub(crate) use self::sites::{Site, What};
use crate::domain::{Domain, Picks};
use crate::tree::{LineTree, Node, Shape};

/// Why something cannot be said.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unsayable {
    /// It would take listing too many values.
    TooMany,
    /// A selector could mean two nodes of one trigger.
    TwoAtOnce,
}

pub(crate) type Said<T> = Result<T, Unsayable>;

/// Something, and when a case has it.
type When<T> = (Formula, T);

const MAX_CASES: usize = 100_000;

#[derive(Clone, Copy)]
pub(crate) struct Logic<'t> {
    pub model: &'t Model,
    lines: &'t [LineTree],
}

fn pick(node: NodeId, pick: usize) -> Formula {
    Formula::Picks(node, vec![pick as u64..=pick as u64])
}

/// That a leaf, which is held, has one of these picks.
fn among(node: NodeId, domain: &Domain, picks: &Picks) -> Formula {
    let size = BigInt::from(domain.size().clone());
    if picks.0.ranges().len() == 1
        && picks.0.least() == Some(&BigInt::ZERO)
        && picks.0.greatest() == Some(&(size - 1u8))
    {
        return Formula::Const(true);
    }
    match picks.words().filter(|_| domain.size().bits() <= 64) {
        Some(ranges) if ranges.is_empty() => Formula::Const(false),
        Some(ranges) => Formula::Picks(node, ranges),
        None => {
            let own = Term::Read(
                node,
                Numbers::new(vec![Run { first: BigInt::ZERO, step: BigInt::one(), count: domain.size().clone() }]),
            );
            within(&own, &picks.0)
        }
    }
}

/// That a number is one of these.
pub(crate) fn within(term: &Term, integers: &Integers) -> Formula {
    let bound = |end: Option<&BigInt>, relation| {
        end.map(|end| Formula::Compare(term.clone(), relation, Term::Const(end.clone())))
    };
    Formula::or(integers.ranges().iter().map(|(lower, upper)| {
        Formula::and(bound(lower.finite(), Relation::Ge).into_iter().chain(bound(upper.finite(), Relation::Le)))
    }))
}

/// That the taken one of some branches meets its own formula. Where all do alike, the branching does not show.
fn branching(node: NodeId, formulas: Vec<Formula>) -> Formula {
    match formulas
        .iter()
        .map(|formula| if let Formula::Const(truth) = formula { Some(*truth) } else { None })
        .all_equal_value()
    {
        Ok(Some(truth)) => Formula::Const(truth),
        _ => Formula::or(
            formulas.into_iter().enumerate().map(|(index, formula)| Formula::and([pick(node, index), formula])),
        ),
    }
}

fn all(formulas: impl Iterator<Item = Said<Formula>>) -> Said<Formula> {
    formulas.process_results(|formulas| Formula::and(formulas))
}

fn any(formulas: impl Iterator<Item = Said<Formula>>) -> Said<Formula> {
    formulas.process_results(|formulas| Formula::or(formulas))
}

impl<'t> Logic<'t> {
    pub(crate) fn new(model: &'t Model, lines: &'t [LineTree]) -> Self {
        Self { model, lines }
    }

    /// Every canonical value of a node, with when the case holds it.
    pub(crate) fn cases(self, node: &Node) -> Said<Vec<(Formula, Value)>> {
        let schema = &self.model.schema;
        let held = Formula::Held(node.id);
        let combine = |wholes: Vec<(Formula, Vec<Value>)>, parts: Vec<(Formula, Option<Value>)>| {
            (wholes.len().saturating_mul(parts.len()) <= MAX_CASES).then_some(()).ok_or(Unsayable::TooMany)?;
            let extend = |((when, values), (also, part)): (&When<Vec<Value>>, &When<Option<Value>>)| {
                (Formula::and([when.clone(), also.clone()]), values.iter().cloned().chain(part.clone()).collect())
            };
            Ok(wholes.iter().cartesian_product(&parts).map(extend).collect_vec())
        };
        let present = |node: &Node, wrap: &dyn Fn(Value) -> Value| {
            Ok(self.cases(node)?.into_iter().map(|(when, value)| (when, Some(wrap(value)))).collect_vec())
        };
        let cases: Vec<(Formula, Value)> = match &node.shape {
            Shape::Leaf(domain) => {
                let values = domain
                    .values(self.model)
                    .filter(|_| *domain.size() <= BigUint::from(MAX_CASES))
                    .ok_or(Unsayable::TooMany)?;
                return Ok(values.enumerate().map(|(index, value)| (pick(node.id, index), value)).collect());
            }
            Shape::Optional(inner) => return self.cases(inner),
            Shape::Open(inner) => {
                self.cases(inner)?.into_iter().map(|(when, value)| (when, Value::typed(inner.ty, value))).collect()
            }
            Shape::Choice(_) | Shape::Variants(_) => {
                let of = |(name, child): (Option<&Name>, &Node)| {
                    Ok(self
                        .cases(child)?
                        .into_iter()
                        .map(|(when, value)| (when, value.within(name.cloned().as_slice())))
                        .collect_vec())
                };
                node.shape.children().map(of).flatten_ok().collect::<Said<_>>()?
            }
            Shape::Record(parts) => {
                let records = parts.iter().try_fold(vec![(held, vec![])], |wholes, (name, part)| {
                    let mut options = present(part, &|value| Value::choice(name.clone(), value))?;
                    options.extend(matches!(part.shape, Shape::Optional(_)).then(|| (pick(part.id, 0), None)));
                    combine(wholes, options)
                })?;
                let component =
                    |value| if let Value::Choice(name, value) = value { Some((name, *value)) } else { None };
                records
                    .into_iter()
                    .map(|(when, values)| (when, Value::Record(values.into_iter().filter_map(component).collect())))
                    .collect()
            }
            Shape::List { lengths, slots, .. } => {
                let of_length = |(index, &length): (usize, &usize)| {
                    slots[..length].iter().try_fold(vec![(pick(node.id, index), vec![])], |wholes, slot| {
                        combine(wholes, present(slot, &|value| value)?)
                    })
                };
                lengths
                    .iter()
                    .enumerate()
                    .map(of_length)
                    .flatten_ok()
                    .map_ok(|(when, values)| (when, Value::List(values)))
                    .collect::<Said<_>>()?
            }
            Shape::Copy(reference) if reference.line >= self.lines.len() => return Err(Unsayable::TooMany),
            Shape::Copy(reference) => {
                let of_site = |site: Site<'t>| {
                    let alternatives = fit(schema, node.ty, site.ty).unwrap_or_default();
                    Ok(self
                        .site_cases(&site)?
                        .into_iter()
                        .map(|(when, value)| (Formula::and([held.clone(), when]), value.within(&alternatives)))
                        .collect_vec())
                };
                self.sites(reference.line, &reference.part.selector)?
                    .into_iter()
                    .map(of_site)
                    .flatten_ok()
                    .collect::<Said<_>>()?
            }
        };
        if cases.len() > MAX_CASES {
            return Err(Unsayable::TooMany);
        }
        Ok(cases.into_iter().map(|(when, value)| (when, schema.canonical(node.ty, value))).collect())
    }

    pub(crate) fn site_cases(self, site: &Site<'_>) -> Said<Vec<(Formula, Value)>> {
        match &site.what {
            What::Node(node) => self.cases(node),
            What::Value(value) => Ok(vec![(site.held.clone(), value.clone())]),
        }
    }

    /// That a node, which is held, passes a test. See [`Domain::select`] for `among`.
    pub(crate) fn passes(
        self,
        node: &Node,
        integers: &dyn Fn(&[Name]) -> Option<Integers>,
        test: &dyn Fn(&Value) -> bool,
    ) -> Said<Formula> {
        match &node.shape {
            Shape::Leaf(domain) => {
                Ok(among(node.id, domain, &domain.select(self.model, integers, test).ok_or(Unsayable::TooMany)?))
            }
            Shape::Choice(alternatives) => {
                let of = |(name, inner): &(Name, Node)| {
                    let path = |below: &[Name]| integers(&[std::slice::from_ref(name), below].concat());
                    self.passes(inner, &path, &|value| test(&Value::choice(name.clone(), value.clone())))
                };
                Ok(branching(node.id, alternatives.iter().map(of).collect::<Said<_>>()?))
            }
            _ => Ok(Formula::or(self.cases(node)?.into_iter().filter(|(_, value)| test(value)).map(|(when, _)| when))),
        }
    }

    /// That a node, which is held, has this canonical value, or with none that it is absent.
    pub(crate) fn has(self, node: &Node, value: Option<&Value>) -> Said<Formula> {
        let schema = &self.model.schema;
        Ok(match (&node.shape, value) {
            (Shape::Optional(_), None) => pick(node.id, 0),
            (Shape::Optional(inner), _) => Formula::and([pick(node.id, 1), self.has(inner, value)?]),
            (Shape::Leaf(domain), Some(value)) => {
                among(node.id, domain, &Picks(Integers::of(domain.pick_of(self.model, value).map(BigInt::from))))
            }
            (Shape::Record(parts), Some(value @ Value::Record(held)))
                if held.iter().all(|(name, _)| parts.iter().any(|(own, _)| own == name)) =>
            {
                let default = |name: &str| schema.default_of(schema.kind(node.ty).member(name)?);
                all(parts.iter().map(|(name, part)| self.has(part, value.member(name).or(default(name)))))?
            }
            (Shape::Choice(_) | Shape::Variants(_), Some(value)) => {
                let of = |(name, child): (Option<&Name>, &Node)| {
                    name.map_or(Some(value), |name| value.member(name))
                        .map_or(Ok(Formula::Const(false)), |inner| self.has(child, Some(inner)))
                };
                branching(node.id, node.shape.children().map(of).collect::<Said<_>>()?)
            }
            (Shape::List { lengths, slots, is_set }, Some(Value::List(elements)))
                if let Ok(index) = lengths.binary_search(&elements.len())
                    && (!is_set || elements.iter().all_unique()) =>
            {
                let places = |place: usize| if *is_set { &slots[..elements.len()] } else { &slots[place..=place] };
                let held = elements
                    .iter()
                    .enumerate()
                    .map(|(place, element)| any(places(place).iter().map(|slot| self.has(slot, Some(element)))));
                Formula::and([pick(node.id, index), all(held)?])
            }
            (Shape::Open(inner), Some(value @ Value::Open(_))) => {
                self.has(inner, value.parts().next().map(|(_, inner)| inner))?
            }
            (Shape::Copy(_), Some(value)) => self.passes(node, &|_| None, &|own| own == value)?,
            _ => Formula::Const(false),
        })
    }

    /// That two nodes, which are held, have the same value.
    pub(crate) fn equal(self, a: &Node, b: &Node) -> Said<Formula> {
        let presence = |node: Option<&'_ Node>| match node {
            Some(Node { shape: Shape::Optional(_), id, .. }) => pick(*id, 1),
            other => Formula::Const(other.is_some()),
        };
        fn inside(node: &Node) -> &Node {
            if let Shape::Optional(inner) = &node.shape { inner } else { node }
        }
        fn part<'n>(parts: &'n [(Name, Node)], name: &Name) -> Option<&'n Node> {
            parts.iter().find(|(own, _)| own == name).map(|(_, node)| node)
        }
        let is_integer = |node: &Node| matches!(self.model.schema.kind(node.ty), Kind::Integer(_));
        match (&a.shape, &b.shape) {
            (Shape::Leaf(_), Shape::Leaf(_)) if is_integer(a) && is_integer(b) => {
                let pairs = self.numbers(a)?.into_iter().cartesian_product(self.numbers(b)?);
                Ok(Formula::or(pairs.map(|((_, a), (_, b))| Formula::Compare(a, Relation::Eq, b))))
            }
            (Shape::Record(left), Shape::Record(right)) => {
                all(left.iter().chain(right).map(|(name, _)| name).unique().map(|name| {
                    let (a, b) = (part(left, name), part(right, name));
                    let same = a.zip(b).map_or(Ok(Formula::Const(false)), |(a, b)| self.equal(inside(a), inside(b)))?;
                    Ok(Formula::or([
                        Formula::and([!presence(a), !presence(b)]),
                        Formula::and([presence(a), presence(b), same]),
                    ]))
                }))
            }
            (Shape::Choice(left), Shape::Choice(right)) => any(left.iter().filter_map(|(name, a)| {
                let b = part(right, name)?;
                Some(self.equal(a, b).map(|same| Formula::and([Formula::Held(a.id), Formula::Held(b.id), same])))
            })),
            (Shape::List { lengths, slots, is_set }, Shape::List { lengths: other_lengths, slots: others, .. }) => {
                any(lengths.iter().enumerate().filter_map(|(index, &length)| {
                    let other_index = other_lengths.binary_search(&length).ok()?;
                    let places = |place: usize| if *is_set { &others[..length] } else { &others[place..=place] };
                    let matched = slots[..length]
                        .iter()
                        .enumerate()
                        .map(|(place, slot)| any(places(place).iter().map(|other| self.equal(slot, other))));
                    Some(all(matched).map(|same| Formula::and([pick(a.id, index), pick(b.id, other_index), same])))
                }))
            }
            _ => {
                let (listed, other) =
                    self.cases(a).map(|cases| (cases, b)).or_else(|_| self.cases(b).map(|cases| (cases, a)))?;
                any(listed.into_iter().map(|(when, value)| Ok(Formula::and([when, self.has(other, Some(&value))?]))))
            }
        }
    }

    /// The number that a value of `ty` stands for: an integer, bare in a CHOICE or not, or an enumeration's.
    pub(crate) fn number(self, ty: TypeId, value: &Value) -> Option<BigInt> {
        let kind = self.model.schema.kind(ty);
        match value {
            Value::Integer(number) => Some(number.clone()),
            Value::Enumerated(name) => kind.number_of(name).cloned(),
            Value::Choice(name, inner) => self.number(kind.member(name)?.ty, inner),
            _ => None,
        }
    }

    /// The numbers that a node can stand for, each with when it does.
    pub(crate) fn numbers(self, node: &Node) -> Said<Vec<(Formula, Term)>> {
        match &node.shape {
            Shape::Leaf(domain) => {
                let (numbers, picks) = domain.numbers(|value| self.number(node.ty, value));
                let when = Formula::and([Formula::Held(node.id), among(node.id, domain, &picks)]);
                Ok(if picks.0.is_empty() { vec![] } else { vec![(when, Term::Read(node.id, numbers))] })
            }
            Shape::Choice(alternatives) => {
                alternatives.iter().map(|(_, inner)| self.numbers(inner)).flatten_ok().collect()
            }
            Shape::Copy(_) => Ok(self
                .cases(node)?
                .into_iter()
                .filter_map(|(when, value)| Some((when, Term::Const(self.number(node.ty, &value)?))))
                .collect()),
            _ => Ok(vec![]),
        }
    }
}
