//! Makes up values: a simple value of any type, a numbered value for a name, and a wrong value for a fault.

use std::iter::once;

use num_traits::ToPrimitive;
use specline_asn1::{
    Cell, Component, ConstraintRule, Enclosing, Encoding, Extent, Kind, Name, Oid, Open, Role, Schema, ShapeId,
    Strictness, TypeId, Value,
};

/// The X.731 states in which an element is in service. They are the assumed starting values where none is stated.
pub const IN_SERVICE: [&str; 2] = ["unlocked", "enabled"];

/// The most nodes that are tried in the search for one value.
const BUDGET: u32 = 20_000;
/// How deeply a made-up value may nest.
const DEEPEST: usize = 30;
/// How many neighbours of a value are tried.
const MOST_NEIGHBOURS: usize = 64;

/// A simple value of a type, if one can be found.
pub fn value(schema: &Schema, ty: TypeId) -> Option<Value> {
    Inventor::new(schema, &Unguided).value(ty, None)
}

/// The first of `candidates` that is a value of the type, in its canonical form.
pub fn first_conforming(schema: &Schema, ty: TypeId, candidates: impl IntoIterator<Item = Value>) -> Option<Value> {
    let mut canonical = candidates.into_iter().map(|value| schema.canonical(ty, value));
    canonical.find(|value| schema.conform_in(Encoding::Ber, ty, value, Strictness::Known).is_ok())
}

/// The value of a naming attribute that stands for `number`.
pub fn numbered(schema: &Schema, ty: TypeId, number: u32) -> Option<Value> {
    let bare = [Value::integer(number), Value::Text(number.to_string()), Value::Octets(number.to_string().into())];
    let alternatives = schema.kind(ty).members().iter();
    let chosen =
        alternatives.flat_map(|member| bare.iter().map(|value| Value::choice(member.name.clone(), value.clone())));
    // If the type has no value that looks like a number, any value can stand for the first object.
    let plain = once(()).filter(|()| number == 1).filter_map(|()| value(schema, ty));
    first_conforming(schema, ty, bare.iter().cloned().chain(chosen).chain(plain))
}

/// Other values of the type, starting with those closest to `original`.
pub fn others(schema: &Schema, ty: TypeId, original: &Value) -> impl Iterator<Item = Value> {
    let alternatives = if let Kind::Choice(alternatives) = schema.kind(ty) { &alternatives.items[..] } else { &[] };
    let filled = move |ty| Inventor::new(schema, &Filling).value(ty, None);
    let chosen =
        alternatives.iter().filter_map(move |member| Some(Value::choice(member.name.clone(), filled(member.ty)?)));
    let distant = once(ty).flat_map(move |ty| value(schema, ty).into_iter().chain(filled(ty))).chain(chosen);
    let candidates = neighbours(schema, ty, original).into_iter().chain(distant);
    candidates.filter_map(move |value| first_conforming(schema, ty, [value])).filter(move |value| value != original)
}

/// Steers an [`Inventor`] to other values than the simplest.
pub trait Guide {
    /// Values to try first for a node of this type and name.
    fn suggest(&self, _ty: TypeId, _name: Option<&Name>) -> Vec<Value> {
        vec![]
    }

    /// How much an alternative of `choice` is preferred; the highest is tried first. `None` rules it out.
    fn rank(&self, _choice: TypeId, _alternative: &Component) -> Option<usize> {
        Some(0)
    }

    /// Whether a list that may be empty should still get an element.
    fn fills_lists(&self) -> bool {
        false
    }
}

struct Unguided;

impl Guide for Unguided {}

/// Makes values whose lists are not empty.
struct Filling;

impl Guide for Filling {
    fn fills_lists(&self) -> bool {
        true
    }
}

/// Searches for a value that conforms to a type.
pub struct Inventor<'i> {
    schema: &'i Schema,
    guide: &'i dyn Guide,
    /// The types of the enclosing nodes. A recursive type is not entered again.
    open: Vec<ShapeId>,
    /// How many more nodes may be tried.
    budget: u32,
}

impl<'i> Inventor<'i> {
    /// An inventor that follows `guide`.
    pub fn new(schema: &'i Schema, guide: &'i dyn Guide) -> Self {
        Self { schema, guide, open: vec![], budget: BUDGET }
    }

    /// A value for a node of this type. `name` is the name of its component or alternative.
    pub fn value(&mut self, ty: TypeId, name: Option<&Name>) -> Option<Value> {
        let schema = self.schema;
        self.budget = self.budget.checked_sub(1)?;
        if self.open.contains(&schema[ty].shape) || self.open.len() > DEEPEST {
            return None;
        }
        if let Some(suggested) = first_conforming(schema, ty, self.guide.suggest(ty, name)) {
            return Some(suggested);
        }
        self.open.push(schema[ty].shape);
        let listed = || schema.column_values(ty).into_iter().flat_map(|(values, _)| values).cloned();
        let made =
            self.by_kind(ty, name).or_else(|| first_conforming(schema, ty, listed().chain(schema.landmarks(ty))));
        self.open.pop();
        made
    }

    fn by_kind(&mut self, ty: TypeId, name: Option<&Name>) -> Option<Value> {
        let schema = self.schema;
        let pick = |candidates: Vec<Value>| first_conforming(schema, ty, candidates);
        // A constraint on the whole value may demand more of a part than the part's own type does.
        let adjust = |draft: Value| {
            pick(vec![draft.clone()])
                .or_else(|| pick(adjusted_to_constraints(schema, ty, &draft)))
                .or_else(|| pick(neighbours(schema, ty, &draft)))
        };
        match schema.kind(ty) {
            Kind::Null => Some(Value::Null),
            Kind::Boolean => pick(vec![Value::Boolean(false), Value::Boolean(true)]),
            Kind::Enumerated(members) => {
                let is_member = |name: &Name| members.items.iter().any(|item| item.name == *name);
                let in_service = IN_SERVICE.into_iter().map(Name::from).filter(is_member);
                let all = members.items.iter().map(|item| item.name.clone());
                pick(in_service.chain(all).map(Value::Enumerated).collect())
            }
            Kind::Integer(named) => pick(named.iter().map(|item| Value::Integer(item.number.clone())).collect())
                .or_else(|| schema.stand_in(ty)),
            // X.660's arc for examples, which identifies nothing.
            Kind::Oid | Kind::RelativeOid => pick(vec![Value::Oid(Oid::new([2, 999]))]),
            Kind::Open => pick(vec![Value::Open(Open::Encoded(vec![5, 0]))]),
            Kind::Choice(_) if schema[ty].role == Some(Role::Filter) => {
                pick(vec![Value::choice("and", Value::List(vec![]))])
            }
            Kind::Choice(alternatives) => {
                let mut ranked: Vec<_> = alternatives
                    .items
                    .iter()
                    .filter_map(|member| Some((self.guide.rank(ty, member)?, member)))
                    .collect();
                ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
                ranked.into_iter().find_map(|(_, member)| {
                    let draft = Value::choice(member.name.clone(), self.value(member.ty, Some(&member.name))?);
                    let is_same_alternative = |value: &Value| value.member(&member.name).is_some();
                    adjust(draft).filter(is_same_alternative)
                })
            }
            Kind::Record { components, .. } => {
                [false, true].into_iter().find_map(|is_full| adjust(self.record(&components.items, is_full)?))
            }
            &Kind::List { element, .. } => {
                let least = schema.sizes(ty, Extent::Root).least()?.to_u16()?.into();
                let sizes = once(1).filter(|_| least == 0 && self.guide.fills_lists()).chain([least]);
                sizes.collect::<Vec<usize>>().into_iter().find_map(|size| {
                    adjust(Value::List((0..size).map(|_| self.value(element, name)).collect::<Option<_>>()?))
                })
            }
            _ if let Some(contained) = schema.contained(ty) => {
                adjust(Value::typed(contained.ty, self.value(contained.ty, name)?))
            }
            // Nobody can check contents that are opaque, so any string of a permitted size will do.
            _ if schema.contents_rule(ty).is_some() => {
                let sizes = schema.sizes(ty, Extent::Root);
                schema.stand_in_of_size(ty, sizes.nearest(&1.into())?.to_usize()?)
            }
            _ => schema.stand_in(ty),
        }
    }

    /// A SEQUENCE or SET. If `is_full`, it also gets its optional components. Otherwise it gets only those that the
    /// guide suggests.
    fn record(&mut self, components: &[Component], is_full: bool) -> Option<Value> {
        let schema = self.schema;
        let mut values = vec![];
        for component in components {
            let ty = component.ty;
            let name = Some(&component.name);
            let related = schema.related(ty, &Enclosing::default().within(components, &values));
            let value = match related.and_then(|cells| cells.into_iter().next()) {
                _ if component.may_be_missing() && !is_full => {
                    first_conforming(schema, ty, self.guide.suggest(ty, name))
                }
                Some(Cell::Value(only)) => Some(only),
                Some(Cell::Type(syntax)) if matches!(schema.kind(ty), Kind::Open) => {
                    self.value(syntax, name).map(|value| Value::typed(syntax, value))
                }
                Some(Cell::Type(set)) => self.value(set, name),
                None if let Some(contained) = schema.contained(ty)
                    && let [syntax, ..] =
                        schema.syntaxes(contained.ty, &Enclosing::default().within(components, &values))[..] =>
                {
                    self.value(syntax, name).map(|value| Value::typed(contained.ty, Value::typed(syntax, value)))
                }
                None => self.value(ty, name),
            };
            match value {
                Some(value) => values.push((component.name.clone(), value)),
                None if component.may_be_missing() => {}
                None => return None,
            }
        }
        Some(Value::Record(values))
    }
}

/// Adjusts the parts of a record or a choice to `WITH COMPONENTS`. Returns one candidate for each such constraint.
fn adjusted_to_constraints(schema: &Schema, ty: TypeId, draft: &Value) -> Vec<Value> {
    fn under(schema: &Schema, rule: &ConstraintRule, draft: &Value) -> Vec<Value> {
        match rule {
            ConstraintRule::Includes(other) => adjusted_to_constraints(schema, *other, draft),
            ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => {
                rules.iter().flat_map(|rule| under(schema, rule, draft)).collect()
            }
            ConstraintRule::Components(rules) => {
                let adjusted = |name: &Name, part: &Value| {
                    let rule = rules.iter().find(|own| own.name == *name).map(|own| &own.rule);
                    match (rule, part) {
                        (Some(ConstraintRule::Value(only)), _) => only.clone(),
                        (Some(rule), Value::Integer(near)) => {
                            schema.integers_of(rule, Extent::Root).nearest(near).map_or(part.clone(), Value::Integer)
                        }
                        _ => part.clone(),
                    }
                };
                match draft {
                    Value::Choice(name, part) => vec![Value::choice(name.clone(), adjusted(name, part))],
                    Value::Record(parts) => vec![Value::Record(
                        parts.iter().map(|(name, part)| (name.clone(), adjusted(name, part))).collect(),
                    )],
                    _ => vec![],
                }
            }
            _ => vec![],
        }
    }
    schema.constraints(ty).flat_map(|constraint| under(schema, &constraint.rule, draft)).collect()
}

/// Values that differ from this one in one place. They need not conform.
fn neighbours(schema: &Schema, ty: TypeId, original: &Value) -> Vec<Value> {
    let kind = schema.kind(ty);
    let mut near: Vec<Value> = match (original, kind) {
        (Value::Boolean(truth), _) => vec![Value::Boolean(!truth)],
        (Value::Integer(number), _) => vec![Value::Integer(number + 1), Value::Integer(number - 1)],
        (Value::Enumerated(_), _) => {
            kind.named_numbers().iter().map(|item| Value::Enumerated(item.name.clone())).collect()
        }
        (Value::Real(_), _) => vec![Value::Real(specline_asn1::Real::Zero)],
        (Value::Text(text), _) => {
            let rest: String = text.chars().skip(1).collect();
            ["b", "a", "B", "1", "2"].map(|first| Value::Text(format!("{first}{rest}"))).into()
        }
        (Value::Octets(octets), _) => {
            vec![Value::Octets(octets.iter().map(|octet| !octet).collect()), Value::Octets(vec![0])]
        }
        (Value::Bits(bits), _) => {
            vec![Value::Bits(bits.iter().map(|bit| !bit).collect()), Value::Bits(once(true).collect())]
        }
        (Value::Open(Open::Typed(own, inner)), Kind::Octets | Kind::Bits(_)) => {
            neighbours(schema, *own, inner).into_iter().map(|inner| Value::typed(*own, inner)).collect()
        }
        (Value::Oid(oid), _) => vec![Value::Oid(Oid::new([oid.arcs(), &[1]].concat()))],
        (Value::List(values), &Kind::List { element, .. }) => {
            let changed = values.first().map(|first| neighbours(schema, element, first)).unwrap_or_default();
            let changed = changed.into_iter().map(|first| [&[first], &values[1..]].concat());
            let shorter = values.split_last().map(|(_, rest)| rest.to_vec());
            let longer = leaf_or_name(schema, element).map(|more| [values, &[more][..]].concat());
            shorter.into_iter().chain(longer).chain(changed).map(Value::List).collect()
        }
        (Value::Record(values), _) => (0..values.len())
            .filter_map(|index| Some((index, kind.member(&values[index].0)?.ty)))
            .flat_map(|(index, ty)| {
                neighbours(schema, ty, &values[index].1).into_iter().map(move |part| {
                    let mut values = values.clone();
                    values[index].1 = part;
                    Value::Record(values)
                })
            })
            .take(MOST_NEIGHBOURS)
            .collect(),
        (Value::Choice(name, inner), _) => {
            let changed = kind.member(name).map(|member| neighbours(schema, member.ty, inner)).unwrap_or_default();
            let others = kind
                .members()
                .iter()
                .filter_map(|other| Some(Value::choice(other.name.clone(), leaf_or_name(schema, other.ty)?)));
            changed.into_iter().map(|inner| Value::choice(name.clone(), inner)).chain(others).collect()
        }
        _ => vec![],
    };
    near.truncate(MOST_NEIGHBOURS);
    near.extend(schema.landmarks(ty));
    near.extend(schema.second_stand_in(ty, &ConstraintRule::All, original));
    near.retain(|value| value != original);
    near
}

/// A value of a simple type, or an empty object name. Other structured types get `None`, because making them could
/// recurse into [`neighbours`] without end.
fn leaf_or_name(schema: &Schema, ty: TypeId) -> Option<Value> {
    match schema.kind(ty) {
        _ if schema[ty].role == Some(Role::ObjectInstance) => {
            Some(Value::choice("distinguishedName", Value::List(vec![])))
        }
        Kind::Record { .. } | Kind::Choice(_) | Kind::List { .. } => None,
        _ if schema.contained(ty).is_some() => None,
        _ => value(schema, ty),
    }
}
