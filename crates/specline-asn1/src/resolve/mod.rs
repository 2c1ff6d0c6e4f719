//! Resolves parsed modules into a [`Schema`].
//!
//! A type gets its id and its tags as soon as something refers to it. Its structure, constraints and defaults are
//! queued and resolved later. So recursive types need no special handling, and long chains of definitions need no deep
//! stack.

mod constraints;
mod finite;
mod imports;
mod inner_contents;
mod instructions;
mod library;
mod mib;
mod mib_types;
mod names;
mod objects;
mod shapes;
mod surroundings;
mod tables;
mod tags;
mod types;
mod validate;
mod values;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Phrase, Span, Topic, with_stack};

pub use self::imports::plain_oid;
use self::library::{Library, Place};
pub use self::library::{Nearness, ambiguous_module, nearest_of};
use self::objects::Object;
use crate::ast::{self, Body, Tagging};
use crate::{Definition, Module, ModuleInfo, Origin, Schema, ShapeId, TypeId, Value};

/// Resolves every definition. Returns the schema and the problems in the user's files, with each cause reported once.
pub fn resolve(modules: Vec<Module>, nearness: &dyn Nearness) -> (Schema, Vec<Diagnostic>) {
    let mut library = Library::new(modules, nearness);
    let mut resolver = Resolver { problems: std::mem::take(&mut library.problems), ..Resolver::default() };
    resolver.library = Rc::new(library);
    resolver.add_built_in_types();
    let library = Rc::clone(&resolver.library);
    for (id, entry) in library.entries() {
        let definitions = entry.module.assignments.iter().enumerate();
        let definitions =
            definitions.map(|(index, assignment)| (assignment.name.clone(), resolver.definition((id, index))));
        let definitions: Vec<_> = definitions.collect();
        let mib = resolver.mib(id, &definitions);
        resolver.schema.modules.push(ModuleInfo {
            copies: entry.copies.clone(),
            oid: entry.oid.clone(),
            origin: entry.module.origin,
            tag_default: entry.module.tagging.unwrap_or(Tagging::Explicit).keywords(),
            implies_extensibility: entry.module.extensible,
            definitions,
            is_mib: mib.is_some(),
            mib,
            texts: entry.module.assignments.iter().map(|assignment| assignment.text.span()).collect(),
            visible: entry.visible.clone(),
        });
    }
    resolver.drain_queues();
    let Resolver { mut schema, mut problems, defaults, .. } = resolver;
    inner_contents::give_shapes(&mut schema);
    validate::validate(&mut schema, &defaults, &mut problems);
    let built_in = || schema.modules.iter().filter(|module| module.origin == Origin::BuiltIn);
    problems.retain(|problem| !built_in().any(|module| Arc::ptr_eq(module.copies[0].file(), problem.span.file())));
    Diagnostic::sort_and_dedup(&mut problems);
    // An unknown name can fail twice in one place: as an item of its type, and as a reference. Keep one of the errors.
    problems.dedup_by(|a, b| a.topic == Topic::Undefined && b.topic == Topic::Undefined && a.span == b.span);
    (schema, Diagnostic::merge_repeats(&problems))
}

/// The environment of a piece of notation: its module, its tag default, and the actual parameters in force.
#[derive(Clone)]
struct Env {
    module: crate::ModuleId,
    tagging: Tagging,
    bindings: Option<Rc<[(Span, Closure)]>>,
    /// The innermost type that is written around the notation.
    surroundings: Option<Rc<surroundings::Surroundings>>,
}

/// A piece of notation together with its environment, so that it can be read later from somewhere else.
#[derive(Clone)]
struct Closure {
    phrase: Phrase,
    env: Env,
    /// For an actual parameter, the type or class that its dummy reference is declared with.
    governor: Option<Rc<(ast::Type, Env)>>,
}

/// A key for a [`Closure`]. Two closures with the same key mean the same.
type Identity = ((usize, u32, u32), usize);

impl Closure {
    fn identity(&self) -> Identity {
        (self.phrase.identity(), self.env.bindings.as_ref().map_or(0, |bindings| bindings.as_ptr() as usize))
    }
}

/// A definition, with its actual parameters if it has any.
type Instance = (Place, Vec<Identity>);

/// The result for each definition. `None` marks a definition that is being resolved: reaching it again means a cycle.
type Memo<T> = FxHashMap<Instance, Option<Outcome<T>>>;

struct PendingConstraint {
    written: Arc<ast::Constraint>,
    /// The type that the constraint applies to.
    parent: TypeId,
    env: Env,
}

#[derive(Clone)]
struct PendingDefault {
    ty: TypeId,
    value: Closure,
}

#[derive(Default)]
struct Resolver {
    library: Rc<Library>,
    schema: Schema,
    problems: Vec<Diagnostic>,
    types: Memo<TypeId>,
    values: Memo<(TypeId, Value)>,
    objects: Memo<Rc<Object>>,
    object_sets: Memo<Rc<objects::ObjectSet>>,
    /// The environment of each instance. This also keeps the bindings alive, because an [`Identity`] holds their
    /// address.
    instances: FxHashMap<Instance, Env>,
    /// The error for each undefined name in each module.
    undefined: FxHashMap<(crate::ModuleId, String), Diagnostic>,
    /// The shapes that are not filled in yet. `None` marks one that is being filled in.
    shapes: FxHashMap<ShapeId, Option<(Arc<ast::Shape>, Env)>>,
    constraints: Vec<PendingConstraint>,
    defaults: Vec<PendingDefault>,
    tables: FxHashMap<u32, tables::PendingTable>,
    /// The table of each object set, and of the fields through which other objects are reached from it.
    table_ids: FxHashMap<(Identity, String), u32>,
    depth: usize,
    /// How many parts have been copied by parameters and references. It is limited, so that a small file cannot cause
    /// an unbounded amount of work.
    expansion: usize,
}

/// The longest chain of definitions in which each waits for the next.
const MAX_CHAIN: usize = 2 * MAX_NESTING;

/// How many components, objects and parts of values may be copied by all references together.
const MAX_EXPANSION: usize = 2_000_000;

impl Resolver {
    fn definition(&mut self, place: Place) -> Definition {
        let library = Rc::clone(&self.library);
        let assignment = library.assignment(place);
        let name = &assignment.name;
        let env = self.env_of(place);
        match &assignment.body {
            Body::Macro => return Definition::Other("a macro"),
            Body::Type(_) if !assignment.parameters.is_empty() => return Definition::ParameterisedType,
            _ if !assignment.parameters.is_empty() => return Definition::Other("parameterised"),
            _ => {}
        }
        let instance = (place, vec![]);
        let governing_class = match &assignment.body {
            Body::Value(governor, _) | Body::Set(governor, _) => self.class_of(governor, &env),
            _ => None,
        };
        let (what, problem) = match (&assignment.body, governing_class) {
            (Body::Value(..), Some(_)) => (
                "an information object",
                self.object_at(instance, &env, name).and_then(|object| self.row(&object)).err(),
            ),
            (Body::Set(..), Some(_)) => ("an object set", self.object_set_at(instance, &env, name).err()),
            _ if self.class_at(place, &env).is_some() => {
                ("an information object class", self.check_class(place, &env).err())
            }
            // A macro's value need not be valid ASN.1, so an error in it is not reported here.
            (Body::MacroValue(_), _) => return Definition::Value(self.value_at(instance, &env, name)),
            (Body::Value(..) | Body::Broken(_), _)
                if !name.text().starts_with(char::is_uppercase) || matches!(assignment.body, Body::Value(..)) =>
            {
                let value = self.value_at(instance, &env, name);
                if !self.is_macro_value(place, &env) {
                    self.problems.extend(value.as_ref().err().cloned());
                }
                return Definition::Value(value);
            }
            _ => {
                let ty = self.type_at(instance, &env, name);
                return Definition::Type(ty.unwrap_or_else(|cause| self.broken(name, cause)));
            }
        };
        self.problems.extend(problem);
        Definition::Other(what)
    }

    /// Resolves the queued shapes, tables, constraints and defaults, in that order of priority. Each may queue more.
    fn drain_queues(&mut self) {
        let mut shapes = 0;
        let mut tables = 0;
        let mut constraints = 0;
        let mut defaults = 0;
        loop {
            if shapes < self.schema.shapes.len() {
                // This fails only for a cycle, which the definition that closes the cycle reports.
                let _ = self.complete_shape(ShapeId(shapes as u32));
                shapes += 1;
            } else if tables < self.schema.tables.len() {
                self.complete_table(tables as u32);
                tables += 1;
            } else if constraints < self.constraints.len() {
                self.complete_constraint(constraints);
                constraints += 1;
            } else if let Some(PendingDefault { ty, value }) = self.defaults.get(defaults).cloned() {
                let value = self.read_value(ty, &value);
                self.problems.extend(value.as_ref().err().cloned());
                self.schema.defaults.push(value);
                defaults += 1;
            } else {
                return;
            }
        }
    }

    fn env_of(&self, place: Place) -> Env {
        let tagging = self.library.assignment(place).tagging.or(self.library[place.0].module.tagging);
        Env { module: place.0, tagging: tagging.unwrap_or(Tagging::Explicit), bindings: None, surroundings: None }
    }

    /// Runs `work` one step further down a chain of definitions, or fails if the chain is too long.
    fn deeper<T>(&mut self, span: &Span, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth >= MAX_CHAIN {
            let message = format!("definitions depend on one another deeper than the limit of {MAX_CHAIN}");
            return Err(Diagnostic::error(Topic::Limit, span, message));
        }
        self.depth += 1;
        let result = with_stack(|| work(self));
        self.depth -= 1;
        result
    }

    /// Counts `amount` copied parts against [`MAX_EXPANSION`]. Every failure returns the same error.
    fn expand(&mut self, amount: usize, span: &Span) -> Outcome<()> {
        self.expansion += amount;
        if self.expansion <= MAX_EXPANSION {
            return Ok(());
        }
        let message = format!("parameters and references expand to more parts than the limit of {MAX_EXPANSION}");
        let key = (crate::ModuleId(u32::MAX), String::new());
        Err(self.undefined.entry(key).or_insert_with(|| Diagnostic::error(Topic::Limit, span, message)).clone())
    }

    /// Resolves a definition with `work`, or returns the earlier result. If the definition depends on itself, the error
    /// is at `used_at`.
    fn memoized<T: Clone>(
        &mut self,
        memo: fn(&mut Self) -> &mut Memo<T>,
        instance: Instance,
        used_at: &Span,
        work: impl FnOnce(&mut Self, &ast::Assignment) -> Outcome<T>,
    ) -> Outcome<T> {
        let library = Rc::clone(&self.library);
        let assignment = library.assignment(instance.0);
        match memo(self).get(&instance) {
            Some(Some(result)) => return result.clone(),
            Some(None) => {
                let message = format!("`{}` is defined only by itself", assignment.name.text());
                return Err(Diagnostic::error(Topic::Meaning, used_at, message)
                    .related(&assignment.name, "the circle begins here"));
            }
            None => memo(self).insert(instance.clone(), None),
        };
        let result = match &assignment.body {
            Body::Broken(cause) => Err(cause.clone()),
            _ => self.deeper(used_at, |resolver| work(resolver, assignment)),
        };
        memo(self).insert(instance, Some(result.clone()));
        result
    }
}
