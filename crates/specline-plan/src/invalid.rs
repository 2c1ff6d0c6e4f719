//! `VALUES INVALID`: a conforming case with exactly one thing wrong, for each thing that can be.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use specline_asn1::{End, Extent, Integers, Kind, Name, Open, Presence, Rule, Schema, Strictness, TypeId, Value, ber};
use specline_case::{Address, Case, Form, Phase, Step, part_type};
use specline_source::Outcome;
use specline_space::Formula;

use crate::tree::{At, Node, Shape};
use crate::{TestPlan, narrow};

/// A wrong value, and what is wrong with it.
type Flaw = (Value, Vec<Name>, String);

impl TestPlan<'_> {
    /// Whether `VALUES INVALID` stands alone, with no setting beside it that chooses conforming cases.
    pub(crate) fn asks_only_for_invalid(&self) -> bool {
        let settings = &self.instance.written.settings;
        settings.invalid.is_some() && settings.profiles.is_empty() && settings.cover.is_none() && self.groups.is_empty()
    }

    pub(crate) fn invalid_cases(&self) -> Outcome<Vec<Vec<(usize, Step)>>> {
        let mut cases = vec![];
        for (index, line) in
            self.lines.iter().enumerate().filter(|(_, line)| line.is_main() && !line.form.expects_error())
        {
            let Some(root) = &line.root else { continue };
            // What the line expects is about its conforming values.
            let refused = Arc::new(Form { expectations: vec![], ..Form::clone(&line.form) });
            let mut nodes = vec![];
            root.walk(false, &mut |path, node| nodes.push((path.to_vec(), node)));
            for (path, node) in nodes {
                let is_whole = matches!(node.shape, Shape::Leaf(_));
                if !is_whole && !matches!(node.shape, Shape::Record(_) | Shape::List { .. }) {
                    continue;
                }
                // A list that is to grow needs an element to repeat.
                let first = node
                    .shape
                    .children()
                    .next()
                    .filter(|_| matches!(node.shape, Shape::List { .. }))
                    .map(|(_, slot)| Formula::Held(slot.id));
                let filled = first.map(|first| self.witness(&first)).transpose()?.flatten();
                let Some(point) =
                    filled.map_or_else(|| self.witness(&Formula::Held(node.id)), |point| Ok(Some(point)))?
                else {
                    continue;
                };
                let steps = self.steps(&point);
                let earlier = steps.iter().map(|step| (step.form.syntax, step.value.clone())).collect_vec();
                let Some(value) = node.value(self.model, &point, &earlier) else { continue };
                let spare = self.spare_elements(node, &value);
                let limits = node.narrowing.as_deref().unwrap_or(&Rule::All);
                for (wrong, below, why) in (Flaws { schema: &self.model.schema, spare: &spare, goes_inside: is_whole })
                    .of(node.ty, limits, &value)
                {
                    let whole = root
                        .value_with(self.model, &point, &earlier, Some((node.id, &wrong)))
                        .map(|whole| self.model.schema.canonical(root.ty, encode_unnamed(&self.model.schema, whole)));
                    let subject = self.name_of(line, &[&path[..], &below].concat());
                    if whole.as_ref().is_some_and(|whole| self.is_noticeable(index, whole, limits)) {
                        let (form, invalid) = (Arc::clone(&refused), Some(format!("{subject} {why}")));
                        cases.push(self.ending_at(index, &steps, Step { form, at: None, value: whole, invalid }));
                    }
                }
            }
        }
        let id = |steps: &Vec<(usize, Step)>| {
            Case { test: self.test.clone(), steps: steps.iter().map(|(_, step)| step.clone()).collect() }.id(self.model)
        };
        Ok(cases.into_iter().unique_by(id).collect())
    }

    /// A missing component can leave bytes that are a good encoding of another value.
    fn is_noticeable(&self, line: usize, value: &Value, limits: &Rule) -> bool {
        let (schema, form) = (&self.model.schema, &self.lines[line].form);
        let Some(syntax) = form.syntax.filter(|_| matches!(limits, Rule::All) && !value.is_deferred()) else {
            return true;
        };
        let decoded = match form.operation.verb() {
            specline_case::Verb::Create => Ok(value.clone()),
            _ => ber::decode(schema, syntax, &ber::encode(schema, syntax, value)),
        };
        !decoded.is_ok_and(|decoded| form.conform(self.model, &decoded, Strictness::Received).is_ok())
    }

    /// Further elements for a list, which differ from those that it has as far as there are such.
    fn spare_elements(&self, node: &Node, value: &Value) -> Vec<Value> {
        let (Shape::List { slots, is_set: true, .. }, Value::List(held)) = (&node.shape, value) else { return vec![] };
        let is_bounded = node.narrowing.is_some() || self.model.schema.sizes(node.ty, Extent::Known).is_bounded();
        let others =
            slots.first().filter(|_| is_bounded).and_then(|slot| self.logic().cases(slot).ok()).unwrap_or_default();
        others.into_iter().map(|(_, value)| value).filter(|value| !held.contains(value)).collect()
    }

    /// What follows a refused trigger would test nothing, so the case ends there, but for cleaning up after the others.
    fn ending_at(&self, line: usize, steps: &[Step], refused: Step) -> Vec<(usize, Step)> {
        let mut kept = steps[..line].iter().cloned().chain([refused]).enumerate().collect_vec();
        let mut lost = self.lines[line..]
            .iter()
            .filter(|line| line.is_main())
            .filter_map(|line| line.form.label.clone())
            .collect_vec();
        for (index, later) in self.lines.iter().enumerate().filter(|(_, line)| line.form.phase == Phase::Teardown) {
            let is_lost = |reference: &str| lost.iter().any(|label| reference.split('.').next() == Some(label));
            let needs_lost = matches!(&later.at, At::Fixed(Some(Address::Deferred(reference))) if is_lost(reference))
                || later.form.closing().split(|c: char| " ()".contains(c)).any(is_lost)
                || later
                    .root
                    .iter()
                    .any(|root| root.any(&|node| node.references().iter().any(|reference| is_lost(reference))));
            if needs_lost { lost.extend(later.form.label.clone()) } else { kept.push((index, steps[index].clone())) }
        }
        kept
    }
}

/// An open type's value of a type with no name can be written only while its identifier is whole, so it is encoded,
/// and making the value canonical decodes those that still can be.
fn encode_unnamed(schema: &Schema, value: Value) -> Value {
    let inner = |value| encode_unnamed(schema, value);
    match value {
        Value::Open(Open::Typed(ty, value)) if schema[ty].name.is_none() => {
            Value::Open(Open::Encoded(ber::encode(schema, ty, &schema.canonical(ty, *value))))
        }
        Value::Open(Open::Typed(ty, value)) => Value::typed(ty, inner(*value)),
        Value::Record(parts) => Value::Record(parts.into_iter().map(|(name, part)| (name, inner(part))).collect()),
        Value::List(elements) => Value::List(elements.into_iter().map(inner).collect()),
        Value::Choice(name, value) => Value::choice(name, inner(*value)),
        simple => simple,
    }
}

/// A longer list or string tests the link's limits more than the element's, and a suite of them fills memory.
const LONGEST_LIST: usize = 1025;
const LONGEST_STRING: usize = 65_537;

struct Flaws<'f> {
    schema: &'f Schema,
    spare: &'f [Value],
    /// Whether the value's parts have no nodes of their own, and so are dealt with here.
    goes_inside: bool,
}

impl Flaws<'_> {
    fn of(&self, ty: TypeId, limits: &Rule, value: &Value) -> Vec<Flaw> {
        let (schema, kind) = (self.schema, self.schema.kind(ty));
        let rule = narrow::rule_of(schema, ty, limits);
        // What an extension marker leaves open is not wrong.
        let is_wrong = |value: &Value| {
            schema.conform(ty, value, Strictness::Received).is_err()
                || !schema.permits(limits, ty, value, Strictness::Received)
        };
        let mut flaws: Vec<(Value, String)> = match (kind, value) {
            _ if schema[ty].role.is_some() => return vec![],
            (Kind::Integer(_), Value::Integer(_)) => {
                let permitted = schema.integers_of(&rule, Extent::Known);
                just_outside(&permitted)
                    .map(|number| (Value::Integer(number.clone()), format!("is {number}, outside {permitted}")))
                    .collect()
            }
            (Kind::Enumerated(members), Value::Enumerated(_)) => {
                let unknown = members.items.iter().map(|item| &item.number).max().map(|greatest| greatest + 1u8);
                let unknown = unknown.map(|number| {
                    (Value::Integer(number.clone()), format!("is {number}, which the enumeration lacks"))
                });
                let forbidden = members.items.iter().map(|item| {
                    (Value::Enumerated(item.name.clone()), format!("is {}, which is not permitted", item.name))
                });
                unknown.into_iter().chain(forbidden).collect()
            }
            (Kind::Record { .. }, Value::Record(parts)) => {
                let due = kind.members().iter().filter(|member| {
                    !matches!(member.presence, Presence::Default(_)) && value.member(&member.name).is_some()
                });
                due.map(|member| {
                    (
                        Value::Record(parts.iter().filter(|(name, _)| *name != member.name).cloned().collect()),
                        format!("lacks {}", member.name),
                    )
                })
                .collect()
            }
            (Kind::Real, Value::Real(_)) => {
                let outside = schema.reals_around(ty).filter(|real| is_wrong(real)).unique();
                outside
                    .map(|real| {
                        (
                            real.clone(),
                            format!("is {}, outside its range", specline_asn1::notation::to_string(schema, ty, &real)),
                        )
                    })
                    .collect()
            }
            _ if value.size().is_some() => {
                let permitted = schema.sizes_of(&rule, Extent::Known).intersection(&Integers::at_least(0));
                let sizes = just_outside(&permitted).filter_map(|size| size.to_usize()).filter(|&size| {
                    size <= if matches!(value, Value::List(_)) { LONGEST_LIST } else { LONGEST_STRING }
                });
                sizes
                    .filter_map(|size| {
                        Some((self.resized(ty, value, size)?, format!("has size {size}, outside {permitted}")))
                    })
                    .collect()
            }
            _ => vec![],
        };
        flaws.retain(|(value, _)| is_wrong(&schema.canonical(ty, value.clone())));
        flaws.into_iter().map(|(value, why)| (value, vec![], why)).chain(self.inside(ty, &rule, value)).collect()
    }

    fn inside(&self, ty: TypeId, rule: &Rule, value: &Value) -> Vec<Flaw> {
        let most = if !self.goes_inside {
            0
        } else if matches!(value, Value::List(_)) {
            1
        } else {
            usize::MAX
        };
        let of_part = |(index, (name, part)): (usize, (Option<&Name>, &Value))| {
            let limits = narrow::project(
                self.schema,
                ty,
                rule,
                name.map_or(narrow::Part::Element, |name| narrow::Part::Member(name)),
            );
            let flaws =
                part_type(self.schema, ty, value, name).map(|ty| self.of(ty, &limits, part)).unwrap_or_default();
            let lifted = |(wrong, path, why): Flaw| {
                let mut whole = value.clone();
                match &mut whole {
                    Value::Record(parts) => parts[index].1 = wrong,
                    Value::List(elements) => elements[index] = wrong,
                    Value::Choice(_, inner) | Value::Open(Open::Typed(_, inner)) => **inner = wrong,
                    _ => {}
                }
                (whole, name.cloned().into_iter().chain(path).collect(), why)
            };
            flaws.into_iter().map(lifted).collect_vec()
        };
        value.parts().take(most).enumerate().flat_map(of_part).collect()
    }

    fn resized(&self, ty: TypeId, value: &Value, size: usize) -> Option<Value> {
        let Value::List(held) = value else { return self.schema.filler(ty, size) };
        // A set that held an element twice would have a second thing wrong.
        let rounds = if matches!(self.schema.kind(ty), Kind::List { is_set: true, .. }) { 1 } else { size };
        let elements = itertools::repeat_n(held, rounds).flatten().chain(self.spare).take(size).cloned().collect_vec();
        (elements.len() == size).then_some(Value::List(elements))
    }
}

fn just_outside(permitted: &Integers) -> impl Iterator<Item = BigInt> + use<> {
    let gaps = permitted.complement();
    gaps.ranges()
        .iter()
        .flat_map(|(lower, upper)| [lower, upper])
        .filter_map(End::finite)
        .dedup()
        .cloned()
        .collect_vec()
        .into_iter()
}
