//! Builds the nodes of records, choices and lists.

use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_asn1::{Component, Extent, Name, Presence, ResolvedSelector, TypeId};
use specline_case::Operation;
use specline_case::notation::Aspect;
use specline_gdmo::Field;
use specline_source::{Outcome, Topic};

use super::lists::ListRequest;
use super::variants::FixedParts;
use super::{Builder, Context, LogEntry, NoValue, NoValueCause, NodeOutcome};
use crate::narrow;
use crate::tree::{Node, Shape};

impl Builder<'_> {
    /// Whether the winning `PRESENT` or `ABSENT` clause makes a member present, and the index of that clause.
    pub(super) fn presence(&mut self, name: &Name) -> Option<(bool, usize)> {
        self.presence_among(name, |_| true)
    }

    /// Like [`Self::presence`], for a row of an object set. Only clauses that call the row by its name count. Those
    /// that name its component are about that component.
    pub(super) fn row_presence(&mut self, row: &Name) -> Option<(bool, usize)> {
        self.presence_among(row, |selector| selector.names_row(row))
    }

    fn presence_among(&mut self, name: &Name, counts: impl Fn(&ResolvedSelector) -> bool) -> Option<(bool, usize)> {
        self.path.push(name.clone());
        let mut candidates = self.clauses.at(&self.path, |aspect| matches!(aspect, Aspect::Presence(_)));
        self.path.pop();
        candidates.retain(|&index| counts(self.clauses.selector(index)));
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

    /// Builds a record, some of whose components may be built already.
    pub(super) fn components(&mut self, ty: TypeId, context: &Context, fixed: &FixedParts) -> NodeOutcome {
        let schema = &self.model.schema;
        let kind = schema.kind(ty);
        let mut parts = vec![];
        for member in kind.members() {
            let part = match fixed.iter().find(|(name, _)| *name == member.name) {
                Some((_, node)) => Ok(node.as_ref().map(|node| node.duplicate(self.tree))),
                None => self.component(ty, context, member)?,
            };
            let row = schema.row_name(kind, member, &self.governors).cloned();
            match part {
                Ok(node) => parts.extend(node.map(|node| (member.name.clone(), Node { row, ..node }))),
                Err(lack) => return Ok(Err(lack)),
            }
        }
        self.finish_record(ty, context, parts).map(Ok)
    }

    /// Builds one component of a record. The node is `None` if the component is always absent.
    pub(super) fn component(
        &mut self,
        ty: TypeId,
        context: &Context,
        member: &Component,
    ) -> Outcome<Result<Option<Node>, NoValue>> {
        let name = &member.name;
        match member.presence {
            Presence::Optional => {}
            Presence::Required if member.is_addition => {}
            Presence::Default(default) if let Err(cause) = &self.model.schema[default] => {
                return Err(cause.clone().related(&self.form.span, "the plan reaches it"));
            }
            _ => return Ok(self.part(ty, context, Some(member), member.ty)?.map(Some)),
        }
        let created = self.created_field(ty, name).map(|field| (self.must_be_given(field), field.access.at_creation()));
        let may_be_present = self.allows(ty, context, name, true);
        let may_be_absent = self.allows(ty, context, name, false);
        let is_kept = member.is_mandatory_addition() && self.keeps_additions();
        let stated = self.presence(name);
        let demanded = match stated {
            Some((present, clause))
                if !self.form.expects_error() && !(if present { may_be_present } else { may_be_absent }) =>
            {
                return Ok(Err(self.emptied(name, clause)));
            }
            Some((present, _)) => Some(present),
            None if !may_be_present || !may_be_absent => Some(may_be_present),
            None if self.lacks_due_addition(ty, member) => Some(false),
            None if is_kept && !self.settings.others_absent => Some(true),
            None => created.and_then(|(must, _)| must.then_some(true)),
        };
        let needs_naming = demanded.is_none() && (self.settings.others_absent || created.is_some());
        let may_be_named = created.is_none_or(|(_, is_settable)| is_settable || self.clauses.begin_with(name));
        let segment = self.segment(ty, member);
        if demanded == Some(false) || needs_naming && !(may_be_named && self.clauses.may_name(&segment, member.ty)) {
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
            Ok(node) if demanded.is_some() || created.is_some() || is_kept => return Ok(Ok(Some(node))),
            Ok(node) => return Ok(Ok(Some(Node::new(self.tree, member.ty, Shape::Optional(Box::new(node)))))),
            // At the `DEPTH` limit, PRESENT is ignored. It matches every level of a recursive type, so it could never
            // be met.
            Err(NoValue { why: NoValueCause::TooDeep, .. }) if may_be_absent && demanded.is_some() => {}
            Err(lack @ NoValue { why: NoValueCause::NeedsClause(..), .. }) if stated.is_some() => {
                return Err(self.explain(&lack));
            }
            Err(lack) if demanded.is_some() || is_named => return Ok(Err(lack)),
            Err(NoValue { why: NoValueCause::NotInObjectSet | NoValueCause::EmptyObjectSet, .. }) => {}
            Err(lack) => self.left_out(Some(&segment), &lack),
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
        if let Some(list) = schema.information_elements(ty)
            && let Some(built) = self.information_elements(ty, element, &list, context)?
        {
            return Ok(built);
        }
        let given = self.given_sizes(ty, context)?;
        let lengths = match &given {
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
        let clause = given.map(|(_, clause)| clause);
        self.list_of_lengths(&ListRequest { ty, element, is_set, context, clause }, lengths)
    }

    /// Builds the lists of these lengths, with a node for each element.
    pub(super) fn list_of_slots(&mut self, list: &ListRequest<'_>, mut lengths: Vec<usize>) -> NodeOutcome {
        let schema = &self.model.schema;
        let &ListRequest { ty, is_set, clause: given, .. } = list;
        let before = self.tree.len();
        let mut slots = vec![];
        if let Some(&longest) = lengths.last().filter(|&&longest| longest > 0) {
            match self.element(list, None)? {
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
            (true, given) => Err(self.lack(given.map_or(NoValueCause::Impossible, NoValueCause::Emptied))),
            _ => Ok(Node::new(self.tree, ty, Shape::List { lengths, slots, is_set })),
        })
    }
}
