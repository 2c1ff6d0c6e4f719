//! Builds the nodes of records, choices and lists.

use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_asn1::{Component, Extent, Kind, Name, Presence, Schema, TypeId, Value};
use specline_case::Operation;
use specline_case::notation::Aspect;
use specline_gdmo::{Field, Model, ParameterContext};
use specline_source::{Outcome, Topic};

use super::{Builder, Context, LogEntry, NoValue, NoValueCause, NodeOutcome};
use crate::domain::Domain;
use crate::logic::FormulaBuilder;
use crate::narrow;
use crate::tree::{Node, Shape};

impl Builder<'_> {
    /// Whether the winning `PRESENT` or `ABSENT` clause makes a member present, and the index of that clause.
    fn presence(&mut self, name: &Name) -> Option<(bool, usize)> {
        self.path.push(name.clone());
        let candidates = self.clauses.at(&self.path, |aspect| matches!(aspect, Aspect::Presence(_)));
        self.path.pop();
        let (&winner, others) = candidates.split_first()?;
        self.clauses.overridden.extend(others);
        self.log.push(LogEntry::Applied(winner));
        Some((matches!(self.clauses[winner].aspect, Aspect::Presence(true)), winner))
    }

    fn allows(&self, ty: TypeId, context: &Context, member: &str, present: bool) -> bool {
        let schema = &self.model.schema;
        narrow::allows(schema, ty, &narrow::rule_of(schema, ty, &context.inherited), member, present)
    }

    fn emptied(&self, name: &Name, clause: usize) -> NoValue {
        NoValue { path: self.path.iter().chain([name]).cloned().collect(), why: NoValueCause::Emptied(clause) }
    }

    pub(super) fn choice(&mut self, ty: TypeId, context: &Context) -> NodeOutcome {
        let members = self.model.schema.kind(ty).members();
        let marks = members.iter().map(|member| self.presence(&member.name)).collect_vec();
        let any_marked = marks.iter().flatten().any(|(present, _)| *present);
        let mut alternatives = vec![];
        let mut lacks = vec![];
        for (member, &mark) in members.iter().zip(&marks) {
            let is_allowed =
                self.allows(ty, context, &member.name, true) || mark.is_some() && self.form.expects_error();
            match mark {
                Some((true, clause)) if !is_allowed => {
                    return Err(self
                        .explain(&self.emptied(&member.name, clause))
                        .hint("the type's constraints leave that alternative out"));
                }
                _ if mark.map_or(any_marked, |(present, _)| !present) || !is_allowed => continue,
                _ => {}
            }
            match self.part(ty, context, Some(member), member.ty)? {
                Ok(node) => alternatives.push((member.name.clone(), node)),
                Err(lack @ NoValue { why: NoValueCause::NeedsClause(..), .. }) if mark.is_some() => {
                    return Err(self.explain(&lack));
                }
                Err(lack) => {
                    self.left_out(Some(&member.name), &lack);
                    lacks.push(lack);
                }
            }
        }
        if alternatives.is_empty() {
            let blamed =
                marks.iter().flatten().map(|&(_, clause)| self.lack(NoValueCause::Emptied(clause))).next_back();
            let curable = lacks.into_iter().min_by_key(|lack| !matches!(lack.why, NoValueCause::NeedsClause(..)));
            return Ok(Err(curable.or(blamed).unwrap_or_else(|| self.lack(NoValueCause::Impossible))));
        }
        Ok(Ok(Node::new(self.tree, ty, Shape::Choice(alternatives))))
    }

    pub(super) fn record(&mut self, ty: TypeId, context: &Context) -> NodeOutcome {
        let members = self.model.schema.kind(ty).members();
        let governors = members.iter().flat_map(|member| governors_of(&self.model.schema, member.ty, 0)).collect_vec();
        match members.iter().find(|member| governors.contains(&&member.name)) {
            Some(governor) => self.variants(ty, context, governor),
            None => self.components(ty, context, None),
        }
    }

    /// Builds the record once for each value of `governor`, the component that decides the types of others.
    fn variants(&mut self, ty: TypeId, context: &Context, governor: &Component) -> NodeOutcome {
        let identifiers = match self.component(ty, context, governor)? {
            Ok(Some(node)) => {
                let cases = FormulaBuilder::new(self.model, &[]).cases(&node);
                let too_many = |_| {
                    self.error(
                        Topic::Limit,
                        format!(
                            "`{}` decides the types of other components, and has too many values for that",
                            governor.name
                        ),
                    )
                };
                let is_optional = matches!(node.shape, Shape::Optional(_));
                is_optional
                    .then_some(None)
                    .into_iter()
                    .chain(cases.map_err(too_many)?.into_iter().map(|(_, value)| Some(value)))
                    .collect_vec()
            }
            Ok(None) => vec![None],
            Err(lack) => return Ok(Err(lack)),
        };
        let mut variants = vec![];
        let mut first_lack = None;
        for identifier in identifiers {
            self.check_parameter(identifier.as_ref())?;
            let mark = self.log.len();
            let outer = self.governors.len();
            self.governors.extend(identifier.clone().map(|value| (governor.name.clone(), governor.ty, value)));
            let variant = self.components(ty, context, Some((&governor.name, identifier.as_ref())));
            self.governors.truncate(outer);
            match variant? {
                Ok(variant) => variants.push(variant),
                Err(lack) => {
                    self.log.truncate(mark);
                    self.decide(|builder| {
                        let identifier = identifier
                            .map_or("absent".to_owned(), |value| builder.model.value_to_string(governor.ty, &value));
                        format!(
                            "is left out where `{}` is {identifier}: `{}` then has no value",
                            governor.name,
                            lack.path.join(".")
                        )
                    });
                    first_lack.get_or_insert(lack);
                }
            }
        }
        Ok(match <[Node; 1]>::try_from(variants) {
            Ok([only]) => Ok(only),
            Err(none) if none.is_empty() => Err(first_lack.unwrap_or_else(|| self.lack(NoValueCause::Impossible))),
            Err(several) => Ok(Node::new(self.tree, ty, Shape::Variants(several))),
        })
    }

    /// An action's information may hold only the parameters whose `CONTEXT` puts them there.
    fn check_parameter(&self, identifier: Option<&Value>) -> Outcome<()> {
        let is_checked = matches!(self.form.operation, Operation::Action(..)) && !self.form.expects_error();
        if let Some(Value::Oid(identifier)) = identifier.map(Value::innermost)
            && is_checked
            && self.open.len() <= Model::PARAMETER_DEPTH + 1
            && let Some(misplaced) = self.model.misplaced_parameter(identifier, ParameterContext::ActionInfo)
        {
            return Err(self
                .error(Topic::Meaning, misplaced.to_string())
                .related(&misplaced.parameter.head.label, "it is defined here")
                .hint("to test that it is refused, add `EXPECT ERROR ANY`"));
        }
        Ok(())
    }

    /// Builds a record. `fixed` names a governor and gives its one value, which is `None` if the governor is absent.
    fn components(&mut self, ty: TypeId, context: &Context, fixed: Option<(&Name, Option<&Value>)>) -> NodeOutcome {
        let mut parts = vec![];
        for member in self.model.schema.kind(ty).members() {
            let part = match fixed.filter(|(name, _)| **name == member.name) {
                Some((_, value)) => {
                    value.map(|value| self.leaf(member.ty, Domain::of_values([value.clone()]))).transpose()
                }
                None => self.component(ty, context, member)?,
            };
            match part {
                Ok(node) => parts.extend(node.map(|node| (member.name.clone(), node))),
                Err(lack) => return Ok(Err(lack)),
            }
        }
        Ok(Ok(Node::new(self.tree, ty, Shape::Record(parts))))
    }

    /// Builds one component of a record. The node is `None` if the component is always absent.
    fn component(
        &mut self,
        ty: TypeId,
        context: &Context,
        member: &Component,
    ) -> Outcome<Result<Option<Node>, NoValue>> {
        let name = &member.name;
        match member.presence {
            Presence::Optional => {}
            Presence::Default(default) if let Err(cause) = &self.model.schema[default] => {
                return Err(cause.clone().related(&self.form.span, "the plan reaches it"));
            }
            _ => return Ok(self.part(ty, context, Some(member), member.ty)?.map(Some)),
        }
        let created = self.created_field(ty, name).map(|field| (self.must_be_given(field), field.access.at_creation()));
        let may_be_present = self.allows(ty, context, name, true);
        let may_be_absent = self.allows(ty, context, name, false);
        let stated = self.presence(name);
        let demanded = match stated {
            Some((present, clause))
                if !self.form.expects_error() && !(if present { may_be_present } else { may_be_absent }) =>
            {
                return Ok(Err(self.emptied(name, clause)));
            }
            Some((present, _)) => Some(present),
            None if !may_be_present || !may_be_absent => Some(may_be_present),
            None => created.and_then(|(must, _)| must.then_some(true)),
        };
        let needs_naming = demanded.is_none() && (self.settings.others_absent || created.is_some());
        let may_be_named = created.is_none_or(|(_, is_settable)| is_settable || self.clauses.begin_with(name));
        if demanded == Some(false) || needs_naming && !(may_be_named && self.clauses.may_name(name, member.ty)) {
            return Ok(Ok(None));
        }
        if let Some(field) = self
            .created_field(ty, name)
            .filter(|field| field.is_initialized && !field.access.at_creation() && !self.form.expects_error())
        {
            let error = self.error(
                Topic::Meaning,
                format!("CREATE cannot give `{name}`: it is {}, and the element sets it", field.access),
            );
            return Err(error
                .related(&field.span, "the package says so here")
                .hint("to test that it is refused, add `EXPECT ERROR ANY`"));
        }
        let mark = self.log.len();
        let is_named = needs_naming && created.is_some() && self.clauses.begin_with(name);
        match self.part(ty, context, Some(member), member.ty)? {
            Ok(_) if needs_naming && !self.has_clause_since(mark) => self.log.truncate(mark),
            Ok(node) if demanded.is_some() || created.is_some() => return Ok(Ok(Some(node))),
            Ok(node) => return Ok(Ok(Some(Node::new(self.tree, member.ty, Shape::Optional(Box::new(node)))))),
            // At the `DEPTH` limit, PRESENT is ignored. It matches every level of a recursive type, so it could never
            // be met.
            Err(NoValue { why: NoValueCause::TooDeep, .. }) if may_be_absent && demanded.is_some() => {}
            Err(lack @ NoValue { why: NoValueCause::NeedsClause(..), .. }) if stated.is_some() => {
                return Err(self.explain(&lack));
            }
            Err(lack) if demanded.is_some() || is_named => return Ok(Err(lack)),
            Err(lack) => self.left_out(Some(name), &lack),
        }
        Ok(Ok(None))
    }

    /// Whether the line is a CREATE that must give this attribute.
    fn must_be_given(&self, field: &Field) -> bool {
        let Operation::Create(class) = self.form.operation else { return false };
        self.form.like.is_none() && self.model.must_be_given(class, field)
    }

    pub(super) fn list(&mut self, ty: TypeId, element: TypeId, is_set: bool, context: &Context) -> NodeOutcome {
        let schema = &self.model.schema;
        let given = self.given_sizes(ty, context)?;
        let mut lengths = match &given {
            Some((lengths, _)) => lengths.clone(),
            None => {
                let sizes =
                    schema.sizes(ty, Extent::Root).intersection(&schema.sizes_of(&context.inherited, Extent::Root));
                let Some(least) = sizes.least() else { return Ok(Err(self.lack(NoValueCause::Impossible))) };
                let above_zero = sizes.intersection(&specline_asn1::Integers::at_least(1));
                let next = above_zero.least().filter(|&next| context.never_empty || *next == 1.into());
                let least = Some(least).filter(|&least| !context.never_empty || *least > 0.into() || next.is_none());
                let mut lengths = least.into_iter().chain(next).dedup().collect_vec();
                let required = sizes.intersection(&schema.sizes_of(&context.required, Extent::Root));
                if !context.never_empty && !lengths.iter().any(|length| required.contains(length)) {
                    lengths.extend(required.least());
                }
                lengths.into_iter().map(|length| length.to_usize().unwrap_or(usize::MAX)).collect()
            }
        };
        let before = self.tree.len();
        let mut slots = vec![];
        if let Some(&longest) = lengths.last().filter(|&&longest| longest > 0) {
            let inner = Context { is_sized: context.is_sized || given.is_some(), ..context.clone() };
            match self.part(ty, &inner, None, element)? {
                Ok(first) => {
                    self.charge((self.tree.len() - before).saturating_mul(longest - 1))?;
                    slots = (1..longest).map(|_| first.duplicate(self.tree)).collect();
                    slots.insert(0, first);
                }
                Err(lack @ NoValue { why: NoValueCause::NeedsClause(..), .. }) if given.is_some() => {
                    return Err(self.explain(&lack));
                }
                Err(lack)
                    if lengths[0] == 0
                        || matches!(lack.why, NoValueCause::TooDeep)
                            && given.is_some()
                            && schema.sizes(ty, Extent::Known).contains(&0.into()) =>
                {
                    self.left_out(None, &lack);
                    lengths = vec![0];
                }
                Err(lack) => return Ok(Err(lack)),
            }
        }
        Ok(match (lengths.is_empty(), given) {
            (true, given) => {
                Err(self.lack(given.map_or(NoValueCause::Impossible, |(_, clause)| NoValueCause::Emptied(clause))))
            }
            _ => Ok(Node::new(self.tree, ty, Shape::List { lengths, slots, is_set })),
        })
    }
}

/// The names of the components outside `ty` that decide the type of `ty`, or of something a few levels inside it.
fn governors_of(schema: &Schema, ty: TypeId, depth: usize) -> Vec<&Name> {
    let kind = schema.kind(ty);
    match (schema.governor_path(ty).first(), kind) {
        (Some(name), _) => vec![name],
        // Only a type written in place can refer to what is around it.
        _ if depth > 3 || schema[ty].name.is_some() => vec![],
        (_, &Kind::List { element, .. }) => governors_of(schema, element, depth + 1),
        _ => {
            let inner = kind.members().iter().flat_map(|member| governors_of(schema, member.ty, depth + 1));
            inner.filter(|name| matches!(kind, Kind::Choice(_)) || kind.member(name).is_none()).collect()
        }
    }
}
