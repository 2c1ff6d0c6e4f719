//! Builds the formula which says that a node meets an ASN.1 constraint.

use specline_asn1::{ConstraintRule, Extent, Kind, Name, Presence, Strictness};
use specline_space::Formula;

use crate::tree::{Node, Shape};

use super::{FormulaBuilder, FormulaResult, all, any, branching, count_within};

impl FormulaBuilder<'_> {
    /// The formula "this node meets `rule`". It assumes that the node is held. A copy of an earlier value meets any
    /// rule here, because copies are checked separately.
    pub(crate) fn meets(self, node: &Node, rule: &ConstraintRule) -> FormulaResult<Formula> {
        let schema = &self.model.schema;
        let of = |rule: &ConstraintRule| self.meets(node, rule);
        Ok(match (rule, &node.shape) {
            (ConstraintRule::All | ConstraintRule::Broken(_), _) | (_, Shape::Copy(_)) => Formula::Const(true),
            (_, Shape::Leaf(_)) => {
                let integers = |alternatives: &[Name]| {
                    let (ty, rule) = crate::narrow::through(schema, node.ty, rule.clone(), alternatives);
                    matches!(schema.kind(ty), Kind::Integer(_)).then(|| schema.integers_of(&rule, Extent::Known))
                };
                self.passes(node, &integers, &|value| schema.permits(rule, node.ty, value, Strictness::Known))?
            }
            (_, Shape::Optional(inner)) => branching(node.id, vec![Formula::Const(true), self.meets(inner, rule)?]),
            (_, Shape::Variants(variants)) => branching(
                node.id,
                variants.iter().map(|variant| self.meets(variant, rule)).collect::<FormulaResult<_>>()?,
            ),
            (ConstraintRule::Union(rules), _) => any(rules.iter().map(of))?,
            (ConstraintRule::Intersection(rules), _) => all(rules.iter().map(of))?,
            (ConstraintRule::Except(kept, excluded), _) => Formula::and([of(kept)?, !of(excluded)?]),
            (ConstraintRule::Extensible(root, additions), _) => Formula::or([of(root)?, of(additions)?]),
            (ConstraintRule::Value(value), _) => self.has(node, Some(value))?,
            (&ConstraintRule::Includes(other), _) => {
                let own = all(schema.constraints(other).map(|constraint| of(&constraint.rule)))?;
                let parts = match schema.kind(other) {
                    _ if schema[other].shape == schema[node.ty].shape => ConstraintRule::All,
                    &Kind::List { element, .. } => {
                        ConstraintRule::Elements(Box::new(ConstraintRule::Includes(element)))
                    }
                    kind => ConstraintRule::Components(
                        schema
                            .kind(node.ty)
                            .members()
                            .iter()
                            .map(|member| {
                                let theirs = kind.member(&member.name);
                                let present = theirs.map_or(Some(false), |theirs| {
                                    (matches!(kind, Kind::Record { .. }) && !theirs.may_be_missing()).then_some(true)
                                });
                                specline_asn1::ComponentRule {
                                    name: member.name.clone(),
                                    rule: theirs
                                        .map_or(ConstraintRule::All, |theirs| ConstraintRule::Includes(theirs.ty)),
                                    present,
                                }
                            })
                            .collect(),
                    ),
                };
                Formula::and([own, of(&parts)?])
            }
            (ConstraintRule::Size(_), Shape::List { lengths, .. }) => {
                let sizes = schema.sizes_of(rule, Extent::Known);
                branching(
                    node.id,
                    lengths.iter().map(|&length| Formula::Const(sizes.contains(&length.into()))).collect(),
                )
            }
            (ConstraintRule::Size(_), Shape::Elements { elements, .. }) => {
                count_within(elements, &schema.sizes_of(rule, Extent::Known))
            }
            (ConstraintRule::Elements(each), Shape::List { slots, .. } | Shape::Elements { elements: slots, .. }) => {
                all(slots.iter().map(|slot| Ok(Formula::or([!Formula::Held(slot.id), self.meets(slot, each)?]))))?
            }
            (ConstraintRule::Components(rules), Shape::Choice(alternatives)) => {
                let taken = |(name, inner): &(Name, Node)| {
                    all(rules.iter().map(|rule| {
                        if rule.name != *name {
                            Ok(Formula::Const(rule.present != Some(true)))
                        } else if rule.present == Some(false) {
                            Ok(Formula::Const(false))
                        } else {
                            self.meets(inner, &rule.rule)
                        }
                    }))
                };
                branching(node.id, alternatives.iter().map(taken).collect::<FormulaResult<_>>()?)
            }
            (ConstraintRule::Components(rules), Shape::Record(parts)) => all(rules.iter().map(|rule| {
                let Some((_, part)) = parts.iter().find(|(name, _)| *name == rule.name) else {
                    return Ok(Formula::Const(rule.present != Some(true)));
                };
                let member = schema
                    .kind(node.ty)
                    .member(&rule.name)
                    .filter(|member| matches!(member.presence, Presence::Default(_)));
                let is_absent = self.has(part, member.and_then(|member| schema.default_of(member)))?;
                let presence = match rule.present {
                    Some(true) if member.is_none() => !is_absent,
                    Some(false) => is_absent,
                    _ => Formula::Const(true),
                };
                Ok(Formula::and([presence, self.meets(part, &rule.rule)?]))
            }))?,
            _ => Formula::Const(true),
        })
    }
}
