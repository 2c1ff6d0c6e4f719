//! Information object classes, objects and object sets (X.681), and the types and values that are taken from them.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use specline_source::parse::whole;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::library::Place;
use super::names::Target;
use super::{Closure, Env, Instance, Resolver};
use crate::ast::{self, Body, Elements, Field, FieldKind, Form, Reference};
use crate::table::{Relation, Row};
use crate::{Cell, Name, TypeId, Value, grammar};

#[derive(Clone)]
pub(super) struct ObjectClass {
    pub written: Arc<ast::ObjectClass>,
    env: Env,
}

pub(super) struct Object {
    pub class: ObjectClass,
    /// The name of its assignment, unless it is written in place.
    pub name: OnceCell<Name>,
    /// The setting of each field of the class, in order, with defaults filled in.
    pub settings: Vec<Option<Closure>>,
    pub row: OnceCell<Outcome<Row>>,
}

#[derive(Clone, Default)]
pub(super) struct ObjectSet {
    pub objects: Vec<Rc<Object>>,
    pub extensible: bool,
}

fn not_a(what: &str, span: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, span, format!("expected {what} here"))
}

impl ObjectClass {
    fn field(&self, name: &Span) -> Outcome<(usize, &Field)> {
        let fields = &self.written.fields;
        fields.iter().find_position(|field| field.name.text() == name.text()).ok_or_else(|| {
            Diagnostic::error(Topic::Undefined, name, format!("the class has no `{}`", name.text()))
                .suggest(name.text(), fields.iter().map(|field| field.name.text()))
        })
    }
}

impl Resolver {
    /// The class that `written` names, if it names one.
    pub(super) fn class_of(&mut self, written: &ast::Type, env: &Env) -> Option<ObjectClass> {
        match &written.form {
            Form::Reference(reference) if reference.fields.is_empty() => self.named_class(reference, env),
            _ => None,
        }
    }

    fn named_class(&mut self, reference: &Reference, env: &Env) -> Option<ObjectClass> {
        // A class's name has no small letters (X.681 7.1). This test also saves following every alias of every type.
        if reference.name.text().contains(char::is_lowercase) {
            return None;
        }
        let target = self.find(reference, env)?.ok()?;
        let class = self.deeper(&reference.name, |resolver| {
            Ok(match target {
                Target::Defined((place, _), inside) => resolver.class_at(place, &inside),
                Target::Bound(actual) => resolver.class_of(&whole(&actual.phrase, grammar::types::ty)?, &actual.env),
            })
        });
        class.ok()?
    }

    pub(super) fn class_at(&mut self, place: Place, env: &Env) -> Option<ObjectClass> {
        match &Rc::clone(&self.library).assignment(place).body {
            Body::Class(written) => Some(ObjectClass { written: Arc::clone(written), env: env.clone() }),
            Body::Type(alias) => self.class_of(alias, env),
            _ => None,
        }
    }

    pub(super) fn check_class(&mut self, place: Place, env: &Env) -> Outcome<()> {
        let Some(class) = self.class_at(place, env) else { return Ok(()) };
        for governor in class.written.fields.iter().filter_map(|field| field.governor.as_ref()) {
            if self.class_of(governor, &class.env).is_none() {
                self.ty(governor, &class.env)?;
            }
        }
        Ok(())
    }

    fn class_of_field(&mut self, class: &ObjectClass, field: &Field) -> Option<ObjectClass> {
        self.class_of(field.governor.as_ref()?, &class.env)
    }

    pub(super) fn object_at(&mut self, instance: Instance, env: &Env, used_at: &Span) -> Outcome<Rc<Object>> {
        self.memoized(
            |resolver| &mut resolver.objects,
            instance,
            used_at,
            |resolver, assignment| {
                let Body::Value(governor, phrase) = &assignment.body else { return Err(not_a("an object", used_at)) };
                let class = resolver.governing_class(governor, env, used_at)?;
                let object = resolver.object(&env.close(phrase), &class)?;
                object.name.get_or_init(|| assignment.name.text().into());
                Ok(object)
            },
        )
    }

    pub(super) fn object_set_at(&mut self, instance: Instance, env: &Env, used_at: &Span) -> Outcome<Rc<ObjectSet>> {
        self.memoized(
            |resolver| &mut resolver.object_sets,
            instance,
            used_at,
            |resolver, assignment| {
                let (governor, phrase) = match &assignment.body {
                    Body::Set(governor, phrase) => (governor, phrase),
                    // `ALIAS.&field` gets here if `ALIAS` names a class that is missing. Report the missing class.
                    Body::Type(alias) => {
                        return Err(resolver.ty(alias, env).err().unwrap_or_else(|| not_a("a class", used_at)));
                    }
                    _ => return Err(not_a("an object set", used_at)),
                };
                let class = resolver.governing_class(governor, env, used_at)?;
                resolver.object_set(&env.close(phrase), &class).map(Rc::new)
            },
        )
    }

    /// The class that `governor` names. If it names none, the error is the governor's own, if it has one.
    fn governing_class(&mut self, governor: &ast::Type, env: &Env, used_at: &Span) -> Outcome<ObjectClass> {
        self.class_of(governor, env)
            .ok_or_else(|| self.ty(governor, env).err().unwrap_or_else(|| not_a("an information object", used_at)))
    }

    fn object(&mut self, closure: &Closure, class: &ObjectClass) -> Outcome<Rc<Object>> {
        let Closure { phrase, env, .. } = closure;
        if !phrase.input().is("{") {
            let objects = self.referenced_objects(&whole(phrase, grammar::types::reference)?, env)?.objects;
            return objects.into_iter().exactly_one().map_err(|_| not_a("one object", &phrase.span()));
        }
        let given = whole(phrase, |input| grammar::class::object(input, &class.written))?;
        self.expand(class.written.fields.len(), &phrase.span())?;
        let setting = |(index, field): (usize, &Field)| match given.iter().find(|(given, _)| *given == index) {
            Some((_, setting)) => Ok(Some(env.close(setting))),
            None if field.optional || field.default.is_some() => {
                Ok(field.default.as_ref().map(|default| class.env.close(default)))
            }
            None => Err(Diagnostic::error(
                Topic::Value,
                &phrase.span(),
                format!("the object lacks `{}`", field.name.text()),
            )),
        };
        let settings = class.written.fields.iter().enumerate().map(setting).collect::<Outcome<_>>()?;
        Ok(Rc::new(Object { class: class.clone(), name: OnceCell::new(), settings, row: OnceCell::new() }))
    }

    pub(super) fn object_set(&mut self, closure: &Closure, class: &ObjectClass) -> Outcome<ObjectSet> {
        let Closure { phrase, env, .. } = closure;
        if phrase.input().is("{") {
            self.elements(&whole(phrase, grammar::constraint::set)?, env, class, &phrase.span())
        } else {
            self.referenced_objects(&whole(phrase, grammar::types::reference)?, env)
        }
    }

    fn elements(&mut self, elements: &Elements, env: &Env, class: &ObjectClass, span: &Span) -> Outcome<ObjectSet> {
        let mut of = |elements: &Elements| self.elements(elements, env, class, span);
        let sift = |mut set: ObjectSet, other: ObjectSet, keep: bool| {
            set.objects.retain(|object| other.objects.iter().any(|other| Rc::ptr_eq(object, other)) == keep);
            set
        };
        Ok(match elements {
            Elements::Union(parts) => union(parts.iter().map(of).collect::<Outcome<_>>()?),
            Elements::Intersection(parts) => {
                parts.iter().map(of).process_results(|sets| sets.reduce(|a, b| sift(a, b, true)))?.unwrap_or_default()
            }
            Elements::Except(kept, excluded) => sift(of(kept)?, of(excluded)?, false),
            Elements::Extensible { root, additions } => ObjectSet {
                extensible: true,
                ..union(root.iter().chain(additions).map(|side| of(side)).collect::<Outcome<_>>()?)
            },
            Elements::Value(phrase) if phrase.input().is("{") => {
                ObjectSet { objects: vec![self.object(&env.close(phrase), class)?], extensible: false }
            }
            Elements::Value(phrase) => self.referenced_objects(&whole(phrase, grammar::types::reference)?, env)?,
            Elements::Includes(ast::Type { form: Form::Reference(reference), .. }) => {
                self.referenced_objects(reference, env)?
            }
            _ => return Err(not_a("objects", span)),
        })
    }

    /// The objects that a reference means. It names an object or a set, and may go on through fields that hold objects.
    fn referenced_objects(&mut self, reference: &Reference, env: &Env) -> Outcome<ObjectSet> {
        let name = &reference.name;
        let is_set = name.text().starts_with(char::is_uppercase);
        let one = |object| ObjectSet { objects: vec![object], extensible: false };
        let mut set = match self.target(reference, env)? {
            Target::Defined(instance, inside) if is_set => {
                ObjectSet::clone(&*self.object_set_at(instance, &inside, name)?)
            }
            Target::Defined(instance, inside) => one(self.object_at(instance, &inside, name)?),
            Target::Bound(actual) => self.deeper(name, |resolver| {
                let governor = actual.governor.as_ref().ok_or_else(|| not_a("a parameter with a class", name))?;
                let class = resolver.governing_class(&governor.0, &governor.1, name)?;
                if is_set { resolver.object_set(&actual, &class) } else { resolver.object(&actual, &class).map(one) }
            })?,
        };
        self.expand(set.objects.len(), name)?;
        for field in &reference.fields {
            let mut parts = vec![ObjectSet { objects: vec![], extensible: set.extensible }];
            for object in &set.objects {
                parts.push(self.linked_objects(object, field)?);
            }
            set = union(parts);
        }
        Ok(set)
    }

    /// The objects that a field of `object` holds.
    pub(super) fn linked_objects(&mut self, object: &Object, field: &Span) -> Outcome<ObjectSet> {
        let (index, written) = object.class.field(field)?;
        let class =
            self.class_of_field(&object.class, written).ok_or_else(|| not_a("a field that holds objects", field))?;
        let Some(setting) = &object.settings[index] else { return Ok(ObjectSet::default()) };
        self.deeper(field, |resolver| match written.kind {
            FieldKind::Set => resolver.object_set(setting, &class),
            _ => Ok(ObjectSet { objects: vec![resolver.object(setting, &class)?], extensible: false }),
        })
    }

    /// The setting of a field as a cell, with its type. `None` for a field that holds objects.
    pub(super) fn cell(
        &mut self,
        class: &ObjectClass,
        field: &Field,
        setting: &Closure,
    ) -> Outcome<Option<(TypeId, Cell)>> {
        Ok(match (field.kind, &field.governor) {
            (FieldKind::Type, _) => {
                let ty = self.closed_type(setting).unwrap_or_else(|cause| self.broken(&setting.phrase.span(), cause));
                Some((ty, Cell::Type(ty)))
            }
            (FieldKind::One, Some(governor)) if self.class_of_field(class, field).is_none() => {
                let ty = self.ty(governor, &class.env)?;
                Some((ty, Cell::Value(self.read_value(ty, setting)?)))
            }
            (FieldKind::Set, Some(governor)) if self.class_of_field(class, field).is_none() => {
                let ty = self.ty(governor, &class.env)?;
                let set = self.value_set(ty, setting)?;
                Some((set, Cell::Type(set)))
            }
            _ => None,
        })
    }

    /// Splits a reference such as `object.&a.&b` into the objects that `object.&a` means and the last field, `&b`.
    fn owners<'r>(&mut self, reference: &'r Reference, env: &Env) -> Outcome<(ObjectSet, &'r Span)> {
        let (last, path) = reference.fields.split_last().ok_or_else(|| not_a("a field", &reference.name))?;
        Ok((self.referenced_objects(&Reference { fields: path.to_vec(), ..reference.clone() }, env)?, last))
    }

    pub(super) fn value_from_object(&mut self, reference: &Reference, env: &Env) -> Outcome<(TypeId, Value)> {
        let (owners, name) = self.owners(reference, env)?;
        let [object] = &owners.objects[..] else { return Err(not_a("one object", &reference.name)) };
        let (index, field) = object.class.field(name)?;
        match object.settings[index].as_ref().map(|setting| self.cell(&object.class, field, setting)).transpose()? {
            Some(Some((ty, Cell::Value(value)))) => Ok((ty, value)),
            _ => Err(not_a("a field that holds a value", name)),
        }
    }

    /// Resolves the type `CLASS.&field` with its table constraint, `object.&Type`, or `Objects.&field`.
    pub(super) fn field_type(&mut self, written: &ast::Type, reference: &Reference, env: &Env) -> Outcome<TypeId> {
        let mut relation = Relation::default();
        let ty = match self.named_class(reference, env) {
            Some(class) => self.class_field_type(written, reference, class, env, &mut relation)?,
            None => self
                .deeper(&written.span, |resolver| resolver.type_from_objects(written, reference, env, &mut relation))?,
        };
        let ty =
            if relation.column.is_some() { self.derived(ty, |ty| ty.relation = Some(Arc::new(relation))) } else { ty };
        written.constraints.iter().try_fold(ty, |ty, constraint| self.constrained(ty, constraint, env))
    }

    fn class_field_type(
        &mut self,
        written: &ast::Type,
        reference: &Reference,
        outer: ObjectClass,
        env: &Env,
        relation: &mut Relation,
    ) -> Outcome<TypeId> {
        let mut class = outer.clone();
        let (last, path) = reference.fields.split_last().ok_or_else(|| not_a("a field", &reference.name))?;
        for name in path {
            class = self
                .class_of_field(&class, class.field(name)?.1)
                .ok_or_else(|| not_a("a field that holds objects", name))?;
        }
        relation.column = Some(reference.fields.iter().map(Span::text).join(".").into());
        for constraint in &written.constraints {
            if let Elements::Table { objects, governors } = &constraint.elements {
                relation.governors = governors.iter().map(|at| env.governor(at)).collect();
                relation.table = Some(self.queue_table(env.close(objects), &outer, path));
            }
        }
        match &class.field(last)?.1.governor {
            Some(governor) => self.deeper(last, |resolver| resolver.ty(governor, &class.env)),
            None => Ok(self.open_type(&written.span)),
        }
    }

    fn type_from_objects(
        &mut self,
        written: &ast::Type,
        reference: &Reference,
        env: &Env,
        relation: &mut Relation,
    ) -> Outcome<TypeId> {
        let (owners, name) = self.owners(reference, env)?;
        let Some(first) = owners.objects.first() else { return Ok(self.open_type(&written.span)) };
        let (index, field) = first.class.field(name)?;
        match (&first.settings[index], &field.governor) {
            (Some(setting), None) if owners.objects.len() == 1 && field.kind == FieldKind::Type => {
                self.closed_type(setting)
            }
            (_, None) => Ok(self.open_type(&written.span)),
            (_, Some(governor)) => {
                let table = self.table(&owners, &[])?;
                relation.column = Some(name.text().into());
                relation.table = Some(self.schema.tables.len() as u32);
                self.schema.tables.push(table);
                self.ty(governor, &first.class.env)
            }
        }
    }
}

fn union(sets: Vec<ObjectSet>) -> ObjectSet {
    let extensible = sets.iter().any(|set| set.extensible);
    ObjectSet { objects: sets.into_iter().flat_map(|set| set.objects).unique_by(Rc::as_ptr).collect(), extensible }
}
