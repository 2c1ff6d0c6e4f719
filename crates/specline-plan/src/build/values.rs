//! Applies the clauses that give a node its values, sizes or limits.

use std::ops::Bound;
use std::sync::Arc;

use num_traits::{One, ToPrimitive};
use specline_asn1::{ComponentRule, ConstraintRule, End, Extent, Integers, Kind, Name, Open, TypeId, Value, ber};
use specline_case::notation::Aspect;
use specline_case::{Reference, SetTerm, ValueSet, fit};
use specline_element::filter::Filter;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};

use super::clauses::has_size;
use super::set::{SetReader, integers_of_term, point_to_constraint};
use super::{Builder, Context, LogEntry, NoValue, NoValueCause};
use crate::domain::{Domain, Piece};
use crate::narrow;
use crate::tree::{Node, Shape};

/// A clause's set, as it was read for the type of one node.
enum Reading {
    Set(ValueSet),
    Earlier(Reference, Vec<Name>),
}

impl Builder<'_> {
    fn reading(&self, ty: TypeId, set: &Phrase) -> Option<Reading> {
        match Reference::whole(self.scope, set) {
            Some(reference) => {
                let reference = reference.ok()?;
                let alternatives = reference.types.iter().find_map(|&source| fit(&self.model.schema, ty, source))?;
                Some(Reading::Earlier(reference, alternatives))
            }
            None => ValueSet::read(self.scope, ty, set).ok().map(Reading::Set),
        }
    }

    /// Builds a node from the winning clause. `None` if no clause gives this node its values. `inner_root` is the
    /// syntax of an open type, if that is known.
    pub(super) fn given_values(
        &mut self,
        ty: TypeId,
        context: &Context,
        inner_root: Option<TypeId>,
    ) -> Outcome<Option<Result<Node, NoValue>>> {
        let schema = &self.model.schema;
        let mut candidates = self.clauses.at(&self.path, |aspect| matches!(aspect, Aspect::Values(_)));
        if inner_root.is_none() {
            candidates.extend(self.values_by_type(ty, context));
        }
        for (rank, &index) in candidates.iter().enumerate() {
            let Aspect::Values(set) = self.clauses[index].aspect.clone() else { continue };
            let mut inner =
                inner_root.into_iter().flat_map(|syntax| schema.levels(syntax)).chain(schema.levels(ty).skip(1));
            let reading = self.reading(ty, &set).filter(|_| {
                inner_root.is_none() || set.input().onward().take(4).any(|at| at.is(":")) && set.input().is_upper()
            });
            let Some(reading) = reading else {
                // Only an open type has this notation, so the clause cannot be meant for another node.
                if matches!(schema.kind(ty), Kind::Open) && set.input().is("ENCODED") {
                    ValueSet::read(self.scope, ty, &set)?;
                }
                if inner.any(|inner| self.reading(inner, &set).is_some()) {
                    return Ok(None);
                }
                continue;
            };
            if self.clauses.is_by_type(index)
                && let Some(built) = self.built_by_inner_clauses(ty, context)?
            {
                self.clauses.overridden.insert(index);
                return Ok(Some(built));
            }
            self.clauses.overridden.extend(&candidates[rank + 1..]);
            self.note_applied(index);
            let domain = match reading {
                Reading::Earlier(reference, alternatives) if reference.part.is_reply => {
                    Domain::of_values([reference.deferred().within(&alternatives)])
                }
                Reading::Earlier(reference, _) => {
                    return Ok(Some(Ok(Node::new(self.tree, ty, Shape::Copy(Arc::new(reference))))));
                }
                Reading::Set(mut set) => {
                    if let Some(syntax) = inner_root {
                        retype(self.model, &mut set, syntax);
                    }
                    self.check_filters(ty, &set)?;
                    let profiles = if schema.is_code(ty) || self.different_wanted.is_some() {
                        &[]
                    } else {
                        &self.settings.profiles[..]
                    };
                    SetReader { profiles, ..self.set_reader() }.domain(ty, &context.inherited, &set)?
                }
            };
            return Ok(Some(
                self.leaf(ty, domain).map_err(|lack| NoValue { why: NoValueCause::Emptied(index), ..lack }),
            ));
        }
        Ok(None)
    }

    /// The clauses by type that may give a node its values. One that names a built-in type, such as OBJECT IDENTIFIER,
    /// serves only where the model neither lists values nor has a default.
    fn values_by_type(&self, ty: TypeId, context: &Context) -> Vec<usize> {
        let schema = &self.model.schema;
        let mut clauses = self.clauses.of_type(ty, |aspect| matches!(aspect, Aspect::Values(_)));
        clauses.retain(|&clause| {
            self.clauses.type_name(clause) != schema.kind(ty).keyword()
                || context.default.is_none()
                    && narrow::listed(schema, &narrow::rule_of(schema, ty, &context.inherited)).is_none()
        });
        clauses
    }

    /// Builds a structure from its parts, if an ordinary clause acts on one of them. That outranks a clause by type.
    fn built_by_inner_clauses(&mut self, ty: TypeId, context: &Context) -> Outcome<Option<Result<Node, NoValue>>> {
        let has_size = !self.clauses.at(&self.path, |aspect| matches!(aspect, Aspect::Size(_))).is_empty();
        if !has_size && !self.clauses.has_positions() && !self.clauses.may_name(&Name::default(), ty) {
            return Ok(None);
        }
        let mark = self.log.len();
        let built = self.own_values(ty, context)?;
        if self.has_clause_since(mark) {
            return Ok(Some(built));
        }
        self.log.truncate(mark);
        Ok(None)
    }

    fn note_applied(&mut self, clause: usize) {
        let is_by_type = self.clauses.is_by_type(clause);
        self.log.push(if is_by_type { LogEntry::AppliedByType(clause) } else { LogEntry::Applied(clause) });
    }

    /// A filter may make only the tests that its attributes' `MATCHES FOR` allow.
    fn check_filters(&self, ty: TypeId, set: &ValueSet) -> Outcome<()> {
        for (term, span) in set.terms.iter().filter(|_| !self.form.expects_error()) {
            if let SetTerm::Value(value) = term
                && let Some(test) = Filter::unsupported_test_in(self.model, ty, value)
            {
                return Err(Diagnostic::error(Topic::Meaning, span, test.to_string())
                    .related(&test.attribute.head.label, "it is defined here")
                    .hint("to test that it is refused, add `EXPECT ERROR ANY`")
                    .hint("if the element does support the test, say so in a FIX file"));
            }
        }
        Ok(())
    }

    pub(super) fn set_reader(&self) -> SetReader<'_> {
        SetReader {
            model: self.model,
            profiles: &self.settings.profiles,
            encoding: self.settings.encoding,
            is_checked: !self.form.expects_error(),
        }
    }

    /// What a `LIMITS` clause demands of this node.
    pub(super) fn limits(&mut self, ty: TypeId) -> Outcome<ConstraintRule> {
        let schema = &self.model.schema;
        let is_limits = |aspect: &Aspect| matches!(aspect, Aspect::Limits(_));
        let mut candidates = self.clauses.at(&self.path, is_limits);
        candidates.extend(self.clauses.of_type(ty, is_limits));
        for (rank, &index) in candidates.iter().enumerate() {
            let Aspect::Limits(set) = &self.clauses[index].aspect else { continue };
            let rule = match (set.input().is("SIZE"), schema.built_in("INTEGER")) {
                (true, Some(integer)) if has_size(schema.kind(ty)) => {
                    let sizes = set.input().skip(1).phrase_to(set.input().at_end());
                    Some(ConstraintRule::Size(Box::new(as_rule(&ValueSet::read(self.scope, integer, &sizes)?, &[])?)))
                }
                _ => ValueSet::read(self.scope, ty, set).ok().map(|set| limits_rule(&set)).transpose()?,
            };
            if let Some(rule) = rule {
                self.clauses.overridden.extend(&candidates[rank + 1..]);
                self.note_applied(index);
                return Ok(rule);
            }
        }
        Ok(ConstraintRule::All)
    }

    /// The sizes that the winning `SIZE` clause gives a list or string, and the index of that clause.
    pub(super) fn given_sizes(&mut self, ty: TypeId, context: &Context) -> Outcome<Option<(Vec<usize>, usize)>> {
        let schema = &self.model.schema;
        let is_size = |aspect: &Aspect| matches!(aspect, Aspect::Size(_));
        let mut candidates = self.clauses.at(&self.path, is_size);
        candidates.retain(|&clause| !context.is_sized || self.clauses.names_element(clause, &self.path));
        candidates.extend(self.clauses.of_type(ty, is_size));
        let (Some(&index), Some(integer)) = (candidates.first(), schema.built_in("INTEGER")) else { return Ok(None) };
        let Aspect::Size(phrase) = &self.clauses[index].aspect else { return Ok(None) };
        let permitted = if self.form.expects_error() {
            Integers::at_least(0)
        } else {
            schema.sizes(ty, Extent::Known).intersection(&schema.sizes_of(&context.inherited, Extent::Known))
        };
        let possible = schema.possible_sizes(ty, &context.inherited, Extent::Known);
        let set = ValueSet::read_sizes(self.scope, integer, phrase, &possible)?;
        let span = phrase.span();
        if set.terms.is_empty() {
            return Err(Diagnostic::error(Topic::Value, &span, "the type has no greatest size")
                .hint("write a number, or narrow the type with `(name LIMITS SIZE 0..9)`"));
        }
        let reader = SetReader { profiles: &[], is_checked: true, ..self.set_reader() };
        let runs =
            reader.runs(&set, &[], &permitted).map_err(|problem| point_to_constraint(problem, self.model, ty))?;
        let domain = Domain::new(runs.into_iter().map(|run| Piece::Run(vec![], run)).collect());
        let size = |value| {
            if let Value::Integer(size) = value {
                size.to_usize().filter(|&size| size <= super::MAX_NODES)
            } else {
                None
            }
        };
        let sizes = domain.values(self.model).and_then(|sizes| sizes.map(size).collect::<Option<Vec<usize>>>());
        let sizes = sizes.ok_or_else(|| {
            Diagnostic::error(Topic::Limit, &span, format!("a size is past the limit of {}", super::MAX_NODES))
        })?;
        self.clauses.overridden.extend(&candidates[1..]);
        self.note_applied(index);
        if self.asks_for_max(index) && possible.greatest().is_none() {
            self.leave_out_greatest(None);
        }
        Ok(Some((sizes, index)))
    }
}

/// Converts each `Type : value` in a set to the syntax that the open type's identifier demands. Values that cannot be
/// converted are dropped.
fn retype(model: &Model, set: &mut ValueSet, syntax: TypeId) {
    for terms in [&mut set.terms, &mut set.except] {
        terms.retain_mut(|(term, _)| {
            let SetTerm::Value(Value::Open(Open::Typed(own, value))) = term else { return true };
            let decoded = ber::decode(&model.schema, syntax, &ber::encode(&model.schema, *own, value));
            let Ok(value) = decoded else { return false };
            *term = SetTerm::Value(Value::typed(syntax, value));
            true
        });
    }
}

fn limits_rule(set: &ValueSet) -> Outcome<ConstraintRule> {
    let alternatives = set
        .terms
        .first()
        .and_then(|(term, _)| integers_of_term(term))
        .map(|(alternatives, ..)| alternatives)
        .unwrap_or_default();
    let wrap =
        |rule, name: &Name| ConstraintRule::Components(vec![ComponentRule { name: name.clone(), rule, present: None }]);
    Ok(alternatives.iter().rev().fold(as_rule(set, &alternatives)?, wrap))
}

/// The part of a set that lies inside `alternatives`, as a constraint.
fn as_rule(set: &ValueSet, alternatives: &[Name]) -> Outcome<ConstraintRule> {
    let bound =
        |end: &End| end.finite().map_or(Bound::Unbounded, |number| Bound::Included(Value::Integer(number.clone())));
    let rule = |(term, span): &(SetTerm, Span)| match term {
        SetTerm::Range(range) if range.step.is_one() && range.alternatives == alternatives => {
            Ok(ConstraintRule::Range(bound(&range.lower), bound(&range.upper)))
        }
        SetTerm::Value(value) if let Some(inner) = value.inside(alternatives) => {
            Ok(ConstraintRule::Value(inner.clone()))
        }
        _ => Err(Diagnostic::error(Topic::Meaning, span, "limits are values and plain ranges, all of one alternative")),
    };
    let union = |terms: &[(SetTerm, Span)]| terms.iter().map(rule).collect::<Outcome<_>>().map(ConstraintRule::Union);
    Ok(ConstraintRule::Except(Box::new(union(&set.terms)?), Box::new(union(&set.except)?)))
}
