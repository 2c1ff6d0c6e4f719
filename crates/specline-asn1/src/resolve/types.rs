//! Gives each type its name, tags and shape id. The shape itself is filled in later, by [`super::shapes`].

use std::sync::Arc;

use num_traits::ToPrimitive;
use specline_source::parse::whole;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, SourceFile, Span, Topic};

use super::library::PRELUDE;
use super::names::Target;
use super::{Closure, Env, Instance, PendingConstraint, Resolver, mib_types};
use crate::GovernorPath;
use crate::ast::{self, Body, Elements, Form, Reference, Shape, Tagging};
use crate::table::Relation;
use crate::{Constraint, ConstraintRule, Kind, Role, ShapeId, StringKind, Tag, Type, TypeId, TypeName, grammar};

impl Resolver {
    pub(super) fn add_built_in_types(&mut self) {
        let span = SourceFile::new("(built in)", "").span(0..0);
        let simple = [
            (Kind::Boolean, 1),
            (Kind::Integer([].into()), 2),
            (Kind::Bits([].into()), 3),
            (Kind::Octets, 4),
            (Kind::Null, 5),
            (Kind::Oid, 6),
            (Kind::Real, 9),
            (Kind::RelativeOid, 13),
        ];
        let simple = simple.into_iter().map(|(kind, number)| (kind.keyword(), kind, number));
        for (name, kind, number) in
            simple.chain(StringKind::names().map(|(name, kind)| (name, Kind::Text(kind), kind.tag_number())))
        {
            let ty = self.schema.add_shape(&span, kind, Some(Tag::universal(number)));
            self.schema.types[ty.0 as usize].name = Some(TypeName { module: None, name: name.into() });
            self.schema.built_in.insert(name, ty);
        }
    }

    /// Reports `cause`, and returns a broken type to use in place of the one that could not be resolved.
    pub(super) fn broken(&mut self, span: &Span, cause: Diagnostic) -> TypeId {
        self.problems.push(cause.clone());
        self.schema.add_shape(span, Kind::Broken(cause), None)
    }

    /// A new type that is a copy of `base` with a change.
    pub(super) fn derived(&mut self, base: TypeId, change: impl FnOnce(&mut Type)) -> TypeId {
        let mut ty = self.schema[base].clone();
        change(&mut ty);
        self.schema.add_type(ty)
    }

    pub(super) fn type_at(&mut self, instance: Instance, env: &Env, used_at: &Span) -> Outcome<TypeId> {
        self.memoized(
            |resolver| &mut resolver.types,
            instance,
            used_at,
            |resolver, assignment| {
                let name = assignment.name.text();
                let ty = match &assignment.body {
                    Body::Type(written) => resolver.ty(written, env)?,
                    Body::Set(governor, set) => {
                        let governor = resolver.ty(governor, env)?;
                        resolver.value_set(governor, &env.close(set))?
                    }
                    // The file is not at fault, so this error is reported only when a plan uses the type.
                    Body::Macro => {
                        let message = format!("`{name}` is written with a macro, and Specline does not expand macros");
                        let cause = Diagnostic::error(Topic::Meaning, &assignment.name, message)
                            .hint("give it as a plain type in a FIX file");
                        resolver.schema.add_shape(&assignment.name, Kind::Broken(cause), None)
                    }
                    _ => return Err(Diagnostic::error(Topic::Meaning, used_at, format!("`{name}` is not a type"))),
                };
                let convention = resolver.is_in_mib(env).then(|| mib_types::convention(assignment)).flatten();
                Ok(resolver.derived(ty, |ty| {
                    ty.convention = convention.or(ty.convention);
                    ty.role = role(name).or(ty.role);
                    ty.span = assignment.name.clone();
                    // An instance of a parameterised type gets no name, because the name alone would not identify it.
                    ty.name = env.bindings.is_none().then(|| TypeName {
                        module: Some(env.module).filter(|&module| module != PRELUDE),
                        name: name.into(),
                    });
                }))
            },
        )
    }

    pub(super) fn value_set(&mut self, governor: TypeId, set: &Closure) -> Outcome<TypeId> {
        let elements = whole(&set.phrase, grammar::constraint::set)?;
        self.constrained(governor, &Arc::new(ast::Constraint { span: set.phrase.span(), elements }), &set.env)
    }

    pub(super) fn ty(&mut self, written: &ast::Type, env: &Env) -> Outcome<TypeId> {
        let ty = self.uninstructed(written, env)?;
        self.instructed(ty, written, env)
    }

    fn uninstructed(&mut self, written: &ast::Type, env: &Env) -> Outcome<TypeId> {
        let span = &written.span;
        let is_list = matches!(&written.form, Form::Shape(shape) if matches!(**shape, Shape::List { .. }));
        for bare in written.constraints.iter().filter(|own| !is_list && own.span.text().starts_with("SIZE")) {
            let warning = Diagnostic::warning(Topic::Syntax, &bare.span, "this constraint lacks its brackets");
            self.problems.push(warning.fix(&bare.span, format!("({})", bare.span.text())));
        }
        let base = match &written.form {
            _ if let Some(ty) = self.mib_type(written, env)? => ty,
            Form::Shape(shape) => self.shaped(span, shape, env),
            Form::Reference(reference) if reference.fields.is_empty() => self.referenced_type(reference, env)?,
            Form::Reference(reference) => return self.field_type(written, reference, env),
            Form::Associated(name) => {
                let place = self.library[PRELUDE].visible[*name].clone()?;
                self.type_at((place, vec![]), &self.env_of(place), span)?
            }
            Form::Tagged { class, number, mode, inner } => {
                let Some(number) = self.read_integer(&env.close(number))?.to_u32() else {
                    return Err(Diagnostic::error(
                        Topic::Value,
                        &number.span(),
                        "a tag number lies between 0 and 4294967295",
                    ));
                };
                let base = self.deeper(span, |resolver| resolver.ty(inner, env))?;
                let implicit =
                    mode.unwrap_or(env.tagging) != Tagging::Explicit && (mode.is_some() || !is_dummy(inner, env));
                self.tagged(base, Tag { class: *class, number }, implicit, span)?
            }
            Form::Selection { alternative, choice } => {
                let choice = self.deeper(span, |resolver| resolver.ty(choice, env))?;
                self.member_of(choice, alternative)?.ty
            }
        };
        written.constraints.iter().try_fold(base, |ty, constraint| self.constrained(ty, constraint, env))
    }

    pub(super) fn shaped(&mut self, span: &Span, shape: &Arc<Shape>, env: &Env) -> TypeId {
        // A shape with parts has no kind yet, and is queued. A CHOICE has no tag, which the number 0 stands for.
        let (kind, number) = match &**shape {
            Shape::Boolean => (Some(Kind::Boolean), 1),
            Shape::Integer(named) if named.is_empty() => {
                return self.derived(self.schema.built_in["INTEGER"], |ty| {
                    ty.name = None;
                    ty.span = span.clone();
                });
            }
            Shape::Integer(_) => (None, 2),
            Shape::Bits(_) => (None, 3),
            Shape::Octets => (Some(Kind::Octets), 4),
            Shape::Null => (Some(Kind::Null), 5),
            Shape::Oid => (Some(Kind::Oid), 6),
            Shape::Real => (Some(Kind::Real), 9),
            Shape::Enumerated(_) => (None, 10),
            Shape::RelativeOid => (Some(Kind::RelativeOid), 13),
            Shape::Record { is_set, .. } | Shape::List { is_set, .. } => (None, 16 + u32::from(*is_set)),
            Shape::Choice(_) => (None, 0),
            Shape::Any { defined_by } => {
                let open = self.open_type(span);
                let nearest = |name: &Span| GovernorPath { names: vec![name.text().into()], declared_at: None };
                let governors = defined_by.iter().map(nearest).collect();
                self.schema.types[open.0 as usize].relation =
                    Some(Arc::new(Relation { governors, ..Relation::default() }));
                return open;
            }
        };
        if kind.is_none() {
            self.shapes.insert(ShapeId(self.schema.shapes.len() as u32), Some((Arc::clone(shape), env.clone())));
        }
        self.schema.add_shape(span, kind.unwrap_or(Kind::Null), (number > 0).then_some(Tag::universal(number)))
    }

    pub(super) fn open_type(&mut self, span: &Span) -> TypeId {
        self.schema.add_shape(span, Kind::Open, None)
    }

    pub(super) fn referenced_type(&mut self, reference: &Reference, env: &Env) -> Outcome<TypeId> {
        let name = &reference.name;
        match self.find(reference, env).transpose()? {
            Some(Target::Defined(instance, inside)) => self.type_at(instance, &inside, name),
            Some(Target::Bound(actual)) => self.deeper(name, |resolver| resolver.closed_type(&actual)),
            None => self.schema.built_in(name.text()).ok_or_else(|| self.undefined(name, env)),
        }
    }

    /// Reads an actual parameter or a field's setting as a type. A value set counts as a type.
    pub(super) fn closed_type(&mut self, closure: &Closure) -> Outcome<TypeId> {
        if !closure.phrase.input().is("{") {
            return self.ty(&whole(&closure.phrase, grammar::types::ty)?, &closure.env);
        }
        let governor = closure.governor.as_ref().map(|governor| self.ty(&governor.0, &governor.1));
        let governor = governor
            .unwrap_or_else(|| Err(Diagnostic::error(Topic::Meaning, &closure.phrase.span(), "expected a type")))?;
        self.value_set(governor, closure)
    }

    /// Adds a tag to `base`. On an untagged CHOICE or open type the tag is always explicit (X.680 31.2.7).
    pub(super) fn tagged(&mut self, base: TypeId, tag: Tag, implicit: bool, span: &Span) -> Outcome<TypeId> {
        if self.schema[base].wrappers.len() >= MAX_NESTING {
            return Err(Diagnostic::error(
                Topic::Limit,
                span,
                format!("tags nest deeper than the limit of {MAX_NESTING}"),
            ));
        }
        Ok(self.derived(base, |ty| match ty.wrappers.first_mut().or(ty.tag.as_mut()) {
            Some(outer) if implicit => *outer = tag,
            _ => ty.wrappers.insert(0, tag),
        }))
    }

    pub(super) fn constrained(&mut self, parent: TypeId, written: &Arc<ast::Constraint>, env: &Env) -> Outcome<TypeId> {
        if matches!(written.elements, Elements::All | Elements::Table { .. }) {
            return Ok(parent);
        }
        if self.schema[parent].constraints.len() >= MAX_NESTING {
            let message = format!("a type has more constraints than the limit of {MAX_NESTING}");
            return Err(Diagnostic::error(Topic::Limit, &written.span, message));
        }
        let index = self.constraints.len() as u32;
        self.constraints.push(PendingConstraint { written: Arc::clone(written), parent, env: env.clone() });
        self.schema.constraints.push(Constraint { span: written.span.clone(), rule: ConstraintRule::All });
        Ok(self.derived(parent, |ty| ty.constraints.push(index)))
    }
}

/// Whether `written` is a dummy reference. A module's default never tags one implicitly, because it might stand for a
/// CHOICE (X.683 8.3).
pub(super) fn is_dummy(written: &ast::Type, env: &Env) -> bool {
    let Form::Reference(reference) = &written.form else { return false };
    reference.fields.is_empty() && env.bound(reference.name.text()).is_some()
}

/// The role that a type's name suggests. Validation later removes the role if the type has the wrong structure.
fn role(name: &str) -> Option<Role> {
    Some(match name {
        "ObjectInstance" => Role::ObjectInstance,
        "DistinguishedName" | "RDNSequence" => Role::DistinguishedName,
        "RelativeDistinguishedName" => Role::RelativeName,
        "AE-title" | "AP-title" => Role::Title,
        "CMISFilter" => Role::Filter,
        _ => return None,
    })
}
