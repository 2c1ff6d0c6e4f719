//! Builds formulas over a tree's picks. They state facts about values, such as "this node is 3" or "these two nodes are
//! equal".

mod additions;
mod constraints;
mod contents;
mod sites;

use itertools::Itertools;
use num_bigint::{BigInt, BigUint};
use num_traits::One;
use specline_asn1::{End, Integers, Kind, Name, TypeId, Value};
use specline_case::fit;
use specline_gdmo::Model;
use specline_space::{Formula, NodeId, Numbers, Relation, Run, Term};

pub(crate) use self::additions::{demands, lacks_addition};
pub(crate) use self::sites::{Site, SiteContent};
use crate::domain::{Domain, Picks};
use crate::tree::{LineTree, Node, Shape};

/// Why a formula cannot be built.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FormulaError {
    /// It would take listing too many values.
    TooMany,
    /// A selector could mean two nodes of one trigger.
    TwoAtOnce,
}

pub(crate) type FormulaResult<T> = Result<T, FormulaError>;

/// A thing, with the formula that is true of the cases which have it.
type When<T> = (Formula, T);

const MAX_CASES: usize = 100_000;

/// Builds formulas about the trees of one test.
#[derive(Clone, Copy)]
pub(crate) struct FormulaBuilder<'t> {
    pub model: &'t Model,
    lines: &'t [LineTree],
}

fn pick(node: NodeId, pick: usize) -> Formula {
    Formula::Picks(node, vec![pick as u64..=pick as u64])
}

/// The formula "this leaf has one of these picks". It assumes that the leaf is held.
pub(crate) fn among(node: NodeId, domain: &Domain, picks: &Picks) -> Formula {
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

/// The formula "`term` is one of these integers".
pub(crate) fn within(term: &Term, integers: &Integers) -> Formula {
    let bound = |end: Option<&BigInt>, relation| {
        end.map(|end| Formula::Compare(term.clone(), relation, Term::Const(end.clone())))
    };
    Formula::or(integers.ranges().iter().map(|(lower, upper)| {
        Formula::and(bound(lower.finite(), Relation::Ge).into_iter().chain(bound(upper.finite(), Relation::Le)))
    }))
}

/// The formula "the number of these nodes that are present is one of `sizes`". It assumes that they are held.
pub(crate) fn count_within(nodes: &[Node], sizes: &Integers) -> Formula {
    let optional = nodes.iter().filter(|node| matches!(node.shape, Shape::Optional(_))).collect_vec();
    let fewest = BigInt::from(nodes.len() - optional.len());
    let forbidden = Integers::range(End::At(fewest.clone()), End::At(nodes.len().into())).without(sizes);
    if forbidden.is_empty() {
        return Formula::Const(true);
    }
    if forbidden.greatest() == Some(&fewest) {
        return Formula::or(optional.iter().map(|node| pick(node.id, 1)));
    }
    let zero_or_one = Numbers::new(vec![Run { first: BigInt::ZERO, step: BigInt::one(), count: 2u8.into() }]);
    let terms = optional.iter().map(|node| Term::Read(node.id, zero_or_one.clone()));
    within(&terms.fold(Term::Const(fewest), |sum, term| Term::Add(Box::new(sum), Box::new(term))), sizes)
}

/// The formula "the branch that `node` picks meets its own formula". If all the formulas are the same constant, the
/// result is that constant.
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

fn all(formulas: impl Iterator<Item = FormulaResult<Formula>>) -> FormulaResult<Formula> {
    formulas.process_results(|formulas| Formula::and(formulas))
}

fn any(formulas: impl Iterator<Item = FormulaResult<Formula>>) -> FormulaResult<Formula> {
    formulas.process_results(|formulas| Formula::or(formulas))
}

impl<'t> FormulaBuilder<'t> {
    pub(crate) fn new(model: &'t Model, lines: &'t [LineTree]) -> Self {
        Self { model, lines }
    }

    /// Every canonical value of a node, each with the formula that is true of the cases which have that value.
    pub(crate) fn cases(self, node: &Node) -> FormulaResult<Vec<(Formula, Value)>> {
        let schema = &self.model.schema;
        let held = Formula::Held(node.id);
        let combine = |wholes: Vec<(Formula, Vec<Value>)>, parts: Vec<(Formula, Option<Value>)>| {
            if wholes.len().saturating_mul(parts.len()) > MAX_CASES {
                return Err(FormulaError::TooMany);
            }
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
                    .ok_or(FormulaError::TooMany)?;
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
                node.shape.children().map(of).flatten_ok().collect::<FormulaResult<_>>()?
            }
            Shape::Record(parts) => {
                let records = parts.iter().try_fold(vec![(held, vec![])], |wholes, (name, part)| {
                    let mut options = present(part, &|value| Value::choice(name.clone(), value))?;
                    if matches!(part.shape, Shape::Optional(_)) {
                        options.push((pick(part.id, 0), None));
                    }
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
                    .collect::<FormulaResult<_>>()?
            }
            Shape::Elements { elements, sizes } => {
                let lists = elements.iter().try_fold(vec![(held, vec![])], |wholes, element| {
                    let mut options = present(element, &|value| value)?;
                    if matches!(element.shape, Shape::Optional(_)) {
                        options.push((pick(element.id, 0), None));
                    }
                    combine(wholes, options)
                })?;
                let lists = lists.into_iter().filter(|(_, values)| sizes.contains(&values.len().into()));
                lists.map(|(when, values)| (when, Value::List(values))).collect()
            }
            Shape::Copy(reference) if reference.line >= self.lines.len() => return Err(FormulaError::TooMany),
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
                    .collect::<FormulaResult<_>>()?
            }
        };
        if cases.len() > MAX_CASES {
            return Err(FormulaError::TooMany);
        }
        Ok(cases.into_iter().map(|(when, value)| (when, schema.canonical(node.ty, value))).collect())
    }

    pub(crate) fn site_cases(self, site: &Site<'_>) -> FormulaResult<Vec<(Formula, Value)>> {
        match &site.what {
            SiteContent::Node(node) => self.cases(node),
            SiteContent::Value(value) => Ok(vec![(site.held.clone(), value.clone())]),
        }
    }

    /// The formula "this node's value passes `test`". It assumes that the node is held. `integers` is the shortcut for
    /// ranges that [`Domain::select`] describes.
    pub(crate) fn passes(
        self,
        node: &Node,
        integers: &dyn Fn(&[Name]) -> Option<Integers>,
        test: &dyn Fn(&Value) -> bool,
    ) -> FormulaResult<Formula> {
        match &node.shape {
            Shape::Leaf(domain) => {
                Ok(among(node.id, domain, &domain.select(self.model, integers, test).ok_or(FormulaError::TooMany)?))
            }
            Shape::Choice(alternatives) => {
                let of = |(name, inner): &(Name, Node)| {
                    let path = |below: &[Name]| integers(&[std::slice::from_ref(name), below].concat());
                    self.passes(inner, &path, &|value| test(&Value::choice(name.clone(), value.clone())))
                };
                Ok(branching(node.id, alternatives.iter().map(of).collect::<FormulaResult<_>>()?))
            }
            _ => Ok(Formula::or(self.cases(node)?.into_iter().filter(|(_, value)| test(value)).map(|(when, _)| when))),
        }
    }

    /// The formula "this node has this canonical value", or "this node is absent" if `value` is `None`. It assumes that
    /// the node is held.
    pub(crate) fn has(self, node: &Node, value: Option<&Value>) -> FormulaResult<Formula> {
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
                branching(node.id, node.shape.children().map(of).collect::<FormulaResult<_>>()?)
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
            (Shape::Elements { elements, .. }, Some(Value::List(values)))
                if let Some(held) = node.elements_among(self.model, values) =>
            {
                all(elements.iter().zip(held).map(|(element, value)| self.has(element, value)))?
            }
            (Shape::Open(inner), Some(value @ Value::Open(_))) => {
                self.has(inner, value.parts().next().map(|(_, inner)| inner))?
            }
            (Shape::Copy(_), Some(value)) => self.passes(node, &|_| None, &|own| own == value)?,
            _ => Formula::Const(false),
        })
    }

    /// The formula "these two nodes have the same value". It assumes that both are held.
    pub(crate) fn equal(self, a: &Node, b: &Node) -> FormulaResult<Formula> {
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
            (Shape::Open(a), Shape::Open(b)) if a.ty == b.ty => self.equal(a, b),
            (Shape::Record(left), Shape::Record(right)) => {
                all(left.iter().chain(right).map(|(name, _)| name).unique().map(|name| {
                    let a = part(left, name);
                    let b = part(right, name);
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

    /// The number that a value of `ty` stands for. The value may be an integer or an enumeration item, also inside a
    /// CHOICE.
    pub(crate) fn number(self, ty: TypeId, value: &Value) -> Option<BigInt> {
        let kind = self.model.schema.kind(ty);
        match value {
            Value::Integer(number) => Some(number.clone()),
            Value::Enumerated(name) => kind.number_of(name).cloned(),
            Value::Choice(name, inner) => self.number(kind.member(name)?.ty, inner),
            _ => None,
        }
    }

    /// The terms that a node can stand for. Each comes with the formula that says in which cases it applies.
    pub(crate) fn numbers(self, node: &Node) -> FormulaResult<Vec<(Formula, Term)>> {
        match &node.shape {
            Shape::Leaf(domain) => {
                let (numbers, picks) = domain.numbers(|value| self.number(node.ty, value));
                let when = Formula::and([Formula::Held(node.id), among(node.id, domain, &picks)]);
                Ok(if picks.0.is_empty() { vec![] } else { vec![(when, Term::Read(node.id, numbers))] })
            }
            Shape::Choice(alternatives) => {
                alternatives.iter().map(|(_, inner)| self.numbers(inner)).flatten_ok().collect()
            }
            Shape::Open(inner) if self.model.schema.contained(node.ty).is_some() => self.numbers(inner),
            Shape::Copy(_) => Ok(self
                .cases(node)?
                .into_iter()
                .filter_map(|(when, value)| Some((when, Term::Const(self.number(node.ty, &value)?))))
                .collect()),
            _ => Ok(vec![]),
        }
    }
}
