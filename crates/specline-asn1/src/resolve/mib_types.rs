//! Resolves the types that mean more in a MIB than in ASN.1 (RFC 2578 7.1 and 9).

use std::sync::Arc;

use specline_source::parse::{undelimit, whole};
use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::{Env, Resolver};
use crate::ast::{self, Assignment, Elements, Form, Numbered, Reference, Shape};
use crate::{Convention, Kind, TypeId, grammar};

impl Resolver {
    pub(super) fn is_in_mib(&self, env: &Env) -> bool {
        self.library[env.module].module.is_mib
    }

    /// The type before its constraints, if it is written in a MIB and means more there.
    pub(super) fn mib_type(&mut self, written: &ast::Type, env: &Env) -> Outcome<Option<TypeId>> {
        let span = &written.span;
        let ty = match &written.form {
            _ if !self.is_in_mib(env) => return Ok(None),
            Form::Shape(shape) => match &**shape {
                Shape::Integer(named) if !named.is_empty() => {
                    let integer = self.shaped(span, shape, env);
                    self.enumerated(integer, named, span, env)?
                }
                Shape::Integer(_) if written.constraints.iter().all(|own| has_open_end(&own.elements)) => {
                    self.plain_integer(span)?
                }
                _ => return Ok(None),
            },
            Form::Reference(reference) if reference.name.text() == "BITS" => self.bits(labels(reference)?, span, env),
            Form::Reference(reference) if !reference.arguments.is_empty() => self.relabelled(reference, span, env)?,
            _ => return Ok(None),
        };
        Ok(Some(ty))
    }

    fn bits(&mut self, named: Vec<Numbered>, span: &Span, env: &Env) -> TypeId {
        let bits = self.shaped(span, &Arc::new(Shape::Bits(named)), env);
        self.derived(bits, |ty| ty.convention = Some(Convention::Bits))
    }

    /// An INTEGER with no range, or with one up to `MAX`, ends where `Integer32` does.
    fn plain_integer(&mut self, span: &Span) -> Outcome<TypeId> {
        let place = self.library.in_smi("Integer32").expect("smi.asn defines it");
        let bounded = self.type_at((place, vec![]), &self.env_of(place), span)?;
        Ok(self.derived(bounded, |ty| {
            ty.name = None;
            ty.span = span.clone();
        }))
    }

    /// An INTEGER with named numbers has no other values.
    fn enumerated(&mut self, integer: TypeId, named: &[Numbered], span: &Span, env: &Env) -> Outcome<TypeId> {
        let elements =
            Elements::Union(named.iter().filter_map(|own| own.number.clone()).map(Elements::Value).collect());
        self.constrained(integer, &Arc::new(ast::Constraint { span: span.clone(), elements }), env)
    }

    /// A type with labels after it, as in `RowStatus { active(1) }`. They keep some of its own, or name plain numbers.
    fn relabelled(&mut self, reference: &Reference, span: &Span, env: &Env) -> Outcome<TypeId> {
        let named = labels(reference)?;
        let base = self.referenced_type(&Reference { arguments: vec![], ..reference.clone() }, env)?;
        match self.completed(base, span)? {
            Kind::Bits(_) => Ok(self.bits(named, span, env)),
            Kind::Integer(own) if !own.is_empty() => self.enumerated(base, &named, span, env),
            Kind::Integer(_) => {
                let narrowed = self.enumerated(base, &named, span, env)?;
                let labelled = self.shaped(span, &Arc::new(Shape::Integer(named)), env);
                let shape = self.schema[labelled].shape;
                Ok(self.derived(narrowed, |ty| ty.shape = shape))
            }
            kind => Err(Diagnostic::error(Topic::Meaning, span, format!("{} has no labels", kind.keyword()))),
        }
    }
}

/// Whether a range begins at `MIN` or ends at `MAX`.
fn has_open_end(elements: &Elements) -> bool {
    match elements {
        Elements::Union(parts) => parts.iter().any(has_open_end),
        Elements::Range { lower, upper } => lower.value.is_none() || upper.value.is_none(),
        _ => false,
    }
}

/// The labels in braces after a type's name. ASN.1's grammar has taken them for parameters.
fn labels(reference: &Reference) -> Outcome<Vec<Numbered>> {
    reference.arguments.iter().map(|label| whole(label, grammar::types::numbered)).collect()
}

/// The convention that a type assignment in a MIB defines, if it defines one.
pub(super) fn convention(assignment: &Assignment) -> Option<Convention> {
    let hint = assignment.text.input().onward().find(|at| at.is("DISPLAY-HINT")).map(|at| at.skip(1).text());
    Convention::of(assignment.name.text(), hint.filter(|hint| hint.starts_with('"')).map(undelimit).as_deref())
}
